//! The settings for log directories, internal topics and the metadata log.

use super::Guide;

/// In the order of `klogscan explain`.
pub const GUIDES: &[Guide] = &[
    Guide {
        name: "log.dirs",
        summary: "The directories in which the broker stores partitions",
        interaction: "A new partition is placed in the directory with the fewest partitions, \
                      whatever its free space. If log.dirs is not set, log.dir applies.",
        mistake: "Leaving it under /tmp, where the system deletes files. Do not use a volume's \
                  root either: the broker refuses to start if it finds lost+found there.",
    },
    Guide {
        name: "log.dir",
        summary: "The directory in which the broker stores partitions, if log.dirs is not set",
        interaction: "log.dirs overrides it.",
        mistake: "Leaving the default. The system deletes files under /tmp, and the broker then \
                  loses data or fails.",
    },
    Guide {
        name: "metadata.log.dir",
        summary: "The directory of the KRaft metadata log",
        interaction: "If this directory fails, the node shuts down, even if it has other log \
                      directories.",
        mistake: "Changing it, or the order of log.dirs, without moving __cluster_metadata-0.",
    },
    Guide {
        name: "num.partitions",
        summary: "The number of partitions of a topic that is created without a count",
        interaction: "Each partition has its own active segment and its own retention.bytes.",
        mistake: "Raising it and forgetting that retention.bytes applies to each partition. \
                  Existing topics do not change.",
    },
    Guide {
        name: "default.replication.factor",
        summary: "The number of replicas of a topic that is created without a count",
        interaction: "Each replica stores a full copy. It should be higher than \
                      min.insync.replicas.",
        mistake: "Leaving it at 1. The loss of one disk then loses the partition.",
    },
    Guide {
        name: "num.recovery.threads.per.data.dir",
        summary: "The threads that load each log directory at startup",
        interaction: "After an unclean shutdown, the same threads recover the segments from the \
                      recovery point on.",
        mistake: "Leaving it low on a broker with thousands of partitions. Recovery then takes \
                  much longer than the disk needs.",
    },
    Guide {
        name: "producer.id.expiration.ms",
        summary: "How long a partition remembers an idle producer id",
        interaction: "A producer id with an open transaction does not expire. Before Kafka 3.4, \
                      transactional.id.expiration.ms applied instead.",
        mistake: "Creating a new producer for each request. Every id stays in the broker's memory \
                  and in each producer snapshot for this long.",
    },
    Guide {
        name: "transactional.id.expiration.ms",
        summary: "How long the coordinator remembers an idle transactional id",
        interaction: "An id with an ongoing transaction does not expire. Before Kafka 3.4, it \
                      also applied to producer ids.",
        mistake: "Using a new transactional id for each run. __transaction_state and the \
                  coordinator's memory then grow.",
    },
    Guide {
        name: "transaction.max.timeout.ms",
        summary: "The longest transaction.timeout.ms that a producer may ask for",
        interaction: "An open transaction blocks read_committed consumers and compaction until it \
                      ends or times out.",
        mistake: "Aborting a transaction by hand while it is within its timeout. The producer can \
                  still commit it, and then only part of it is visible.",
    },
    Guide {
        name: "offsets.retention.minutes",
        summary: "How long the committed offsets of an inactive group are kept",
        interaction: "The time starts when the group has no members left. For a consumer without \
                      group membership, it starts at the last commit.",
        mistake: "Setting it shorter than retention.ms. A consumer that returns late has no \
                  offsets, and auto.offset.reset skips or repeats records.",
    },
    Guide {
        name: "offsets.topic.num.partitions",
        summary: "The number of partitions of __consumer_offsets",
        interaction: "A group's offsets are stored in the partition that its id hashes to. The \
                      setting applies only when the topic is created.",
        mistake: "Adding partitions to the topic later. Groups then hash to partitions that do \
                  not hold their offsets.",
    },
    Guide {
        name: "offsets.topic.segment.bytes",
        summary: "The segment size of __consumer_offsets",
        interaction: "It applies only when the topic is created. The active segment is never \
                      compacted, so each partition can hold this much uncompacted data.",
        mistake: "Changing it for an existing cluster. Set segment.bytes on __consumer_offsets \
                  instead.",
    },
    Guide {
        name: "transaction.state.log.segment.bytes",
        summary: "The segment size of __transaction_state",
        interaction: "It applies only when the topic is created. The active segment is never \
                      compacted, so each partition can hold this much uncompacted data.",
        mistake: "Changing it for an existing cluster. Set segment.bytes on __transaction_state \
                  instead.",
    },
    Guide {
        name: "share.coordinator.state.topic.segment.bytes",
        summary: "The segment size of __share_group_state",
        interaction: "It applies only when the topic is created. The active segment is never \
                      compacted, so each partition can hold this much uncompacted data.",
        mistake: "Changing it for an existing cluster. Set segment.bytes on __share_group_state \
                  instead.",
    },
    Guide {
        name: "transaction.state.log.min.isr",
        summary: "The min.insync.replicas of __transaction_state",
        interaction: "It applies only when the topic is created. With fewer in-sync replicas, \
                      transactions fail.",
        mistake: "Leaving it at 2 on a cluster with one broker.",
    },
    Guide {
        name: "share.coordinator.state.topic.min.isr",
        summary: "The min.insync.replicas of __share_group_state",
        interaction: "It applies only when the topic is created. With fewer in-sync replicas, \
                      writes of share group state fail.",
        mistake: "Leaving it at 2 on a cluster with one broker.",
    },
    Guide {
        name: "metadata.log.segment.bytes",
        summary: "The segment size of the KRaft metadata log",
        interaction: "A segment is deleted only after a snapshot covers all of it.",
        mistake: "Expecting log.segment.bytes to apply. The metadata log uses only the metadata.* \
                  settings.",
    },
    Guide {
        name: "metadata.log.segment.ms",
        summary: "The time after which the KRaft metadata log is rolled",
        interaction: "A segment is deleted only after it is rolled and a snapshot covers all of \
                      it.",
        mistake: "Expecting log.roll.ms to apply. The metadata log uses only the metadata.* \
                  settings.",
    },
    Guide {
        name: "metadata.max.retention.bytes",
        summary: "The size above which old KRaft snapshots and segments are deleted",
        interaction: "It counts the log and the snapshots together. The newest snapshot and the \
                      log after it are always kept.",
        mistake: "Deleting files of __cluster_metadata-0 by hand to free space. That can destroy \
                  the cluster's metadata.",
    },
    Guide {
        name: "metadata.max.retention.ms",
        summary: "The age at which old KRaft snapshots and segments are deleted",
        interaction: "The newest snapshot and the log after it are always kept. \
                      metadata.max.retention.bytes may delete them earlier.",
        mistake: "Expecting log.retention.hours to apply. The metadata log uses only the \
                  metadata.* settings.",
    },
];
