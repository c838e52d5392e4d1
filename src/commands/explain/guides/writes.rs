//! The settings for batches, flushing and replication.

use super::Guide;

/// In the order of `klogscan explain`.
pub const GUIDES: &[Guide] = &[
    Guide {
        name: "max.message.bytes",
        summary: "The largest batch that the broker accepts, after compression",
        interaction: "A batch must also fit in segment.bytes. Producers have their own limit, \
                      max.request.size.",
        mistake: "Writing max.message.bytes in server.properties. The broker's key is \
                  message.max.bytes.",
    },
    Guide {
        name: "max.decompressed.message.bytes",
        summary: "The largest record that the broker accepts, after decompression",
        interaction: "max.message.bytes limits the compressed batch. This limit also applies \
                      during compaction and timestamp lookups.",
        mistake: "Lowering it below the size of stored records. Compaction and timestamp lookups \
                  then fail for those partitions.",
    },
    Guide {
        name: "compression.type",
        summary: "The codec in which batches are stored",
        interaction: "producer keeps the producer's codec. Any other value makes the broker \
                      recompress batches that use a different codec. retention.bytes and \
                      segment.bytes count compressed bytes.",
        mistake: "Setting a codec that differs from the producer's. That costs CPU on the broker, \
                  and does not change stored segments.",
    },
    Guide {
        name: "compression.gzip.level",
        summary: "The level at which the broker compresses with gzip",
        interaction: "It applies only when compression.type is gzip and the broker recompresses a \
                      batch.",
        mistake: "Expecting it to affect batches that the producer has already compressed with \
                  this codec.",
    },
    Guide {
        name: "compression.lz4.level",
        summary: "The level at which the broker compresses with lz4",
        interaction: "It applies only when compression.type is lz4 and the broker recompresses a \
                      batch.",
        mistake: "Expecting it to affect batches that the producer has already compressed with \
                  this codec.",
    },
    Guide {
        name: "compression.zstd.level",
        summary: "The level at which the broker compresses with zstd",
        interaction: "It applies only when compression.type is zstd and the broker recompresses a \
                      batch.",
        mistake: "Expecting it to affect batches that the producer has already compressed with \
                  this codec.",
    },
    Guide {
        name: "flush.messages",
        summary: "The number of records after which the broker forces a log to disk",
        interaction: "By default Kafka leaves flushing to the operating system, and relies on \
                      replicas. flush.ms is the same limit in time.",
        mistake: "Setting it to 1 for durability. That slows writes greatly. Use acks=all and \
                  min.insync.replicas instead.",
    },
    Guide {
        name: "flush.ms",
        summary: "The time after which the broker forces a log to disk",
        interaction: "A background task checks the limit every log.flush.scheduler.interval.ms, \
                      which by default is never.",
        mistake: "Setting it without log.flush.scheduler.interval.ms. The limit is then never \
                  checked.",
    },
    Guide {
        name: "min.insync.replicas",
        summary: "The in-sync replicas that a write with acks=all needs",
        interaction: "With fewer in-sync replicas, such writes fail with NOT_ENOUGH_REPLICAS. The \
                      usual choice is 2, with a replication factor of 3.",
        mistake: "Setting it to the replication factor, so that every broker restart stops \
                  writes. With 1, an acknowledged record may exist on only one disk.",
    },
    Guide {
        name: "unclean.leader.election.enable",
        summary: "Whether an out-of-sync replica may become the leader",
        interaction: "It applies when no in-sync replica is available. The other replicas then \
                      truncate their logs to match the new leader.",
        mistake: "Turning it on to bring a partition online before checking which replica has the \
                  most records. Acknowledged records can be lost for good.",
    },
    Guide {
        name: "leader.replication.throttled.replicas",
        summary: "The replicas whose replication is throttled on the leader",
        interaction: "The broker setting leader.replication.throttled.rate gives the rate. \
                      kafka-reassign-partitions sets both for --throttle.",
        mistake: "Leaving the throttle in place after a reassignment. Run \
                  kafka-reassign-partitions with --verify to remove it.",
    },
    Guide {
        name: "follower.replication.throttled.replicas",
        summary: "The replicas whose replication is throttled on the follower",
        interaction: "The broker setting follower.replication.throttled.rate gives the rate. \
                      kafka-reassign-partitions sets both for --throttle.",
        mistake: "Leaving the throttle in place after a reassignment. Run \
                  kafka-reassign-partitions with --verify to remove it.",
    },
    Guide {
        name: "errors.deadletterqueue.group.enable",
        summary: "Whether share groups may use this topic as a dead-letter queue",
        interaction: "Undeliverable records are then written to this topic, and are kept for its \
                      own retention.ms.",
        mistake: "Naming a topic as the dead-letter queue without this setting. Kafka rejects \
                  that.",
    },
    Guide {
        name: "message.format.version",
        summary: "The record format that the broker writes",
        interaction: "From inter.broker.protocol.version 3.0 on, it is ignored and format v2 is \
                      always written. Stored segments keep their format.",
        mistake: "Keeping an old value after an upgrade. Before 3.0, the broker then converts \
                  every batch, and idempotent and transactional writes fail.",
    },
    Guide {
        name: "message.downconversion.enable",
        summary: "Whether the broker converts batches for old consumers",
        interaction: "If it is false, a consumer that needs an older record format gets \
                      UNSUPPORTED_VERSION.",
        mistake: "Leaving old consumers connected. The conversion costs the broker CPU and memory \
                  on every fetch.",
    },
];
