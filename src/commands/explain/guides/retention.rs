//! The settings for rolling, retention and timestamps.

use super::Guide;

/// In the order of `klogscan explain`.
pub const GUIDES: &[Guide] = &[
    Guide {
        name: "cleanup.policy",
        summary: "Whether old records are deleted, compacted, or both",
        interaction: "delete removes whole segments by retention.ms and retention.bytes. compact \
                      keeps the last value of each key. compact,delete does both, and then the \
                      cleaner also runs the retention check.",
        mistake: "Setting retention.ms on a topic whose policy is only compact: the limit is \
                  ignored. Do not add delete to __consumer_offsets, _schemas or a changelog, \
                  since that deletes the last value of old keys.",
    },
    Guide {
        name: "retention.ms",
        summary: "How long a segment is kept after its newest record",
        interaction: "Kafka deletes whole segments, oldest first, so a record can live for \
                      segment.ms + retention.ms + log.retention.check.interval.ms. The limit \
                      needs delete in cleanup.policy. If retention.bytes is also set, the first \
                      limit that is reached applies. -1 means no limit.",
        mistake: "Expecting each record to be deleted at this age. With the default segment.ms of \
                  7d, a slow topic keeps records up to 7d longer. One record with a future \
                  timestamp also keeps every later segment.",
    },
    Guide {
        name: "retention.bytes",
        summary: "The size above which a partition's oldest segments are deleted",
        interaction: "A segment is deleted only if the rest of the partition still reaches this \
                      size. The peak is therefore retention.bytes + segment.bytes + the writes \
                      between two retention checks. The limit needs delete in cleanup.policy. -1 \
                      means no limit.",
        mistake: "Using it as a cap for a topic or a disk. It applies to each replica of each \
                  partition, and it is a minimum size, not a maximum.",
    },
    Guide {
        name: "segment.ms",
        summary: "The time after which the active segment is rolled",
        interaction: "The roll happens only during a write, and compares the new batch's \
                      timestamp with that of the segment's first batch. segment.bytes may roll \
                      the segment earlier, and so may max.compaction.lag.ms on a compacted topic. \
                      Records can outlive retention.ms by this long.",
        mistake: "Leaving it at 7d with a much shorter retention.ms. Set it to about a tenth of \
                  retention.ms. In server.properties, segment.ms is ignored: the broker's key is \
                  log.roll.ms.",
    },
    Guide {
        name: "segment.bytes",
        summary: "The size at which the active segment is rolled",
        interaction: "segment.ms may roll the segment earlier. Retention deletes whole segments, \
                      so a partition can exceed retention.bytes by this much. Each segment costs \
                      the broker one open file and up to two memory maps.",
        mistake: "Lowering it on a busy topic until the broker runs out of open files or memory \
                  maps. A batch that is larger than segment.bytes is rejected, so keep it above \
                  max.message.bytes.",
    },
    Guide {
        name: "internal.segment.bytes",
        summary: "A segment size for Kafka's own tests",
        interaction: "It replaces segment.bytes, and has no minimum of 1 MiB.",
        mistake: "Using it in production. Tiny segments exhaust the broker's open files and \
                  memory maps.",
    },
    Guide {
        name: "segment.jitter.ms",
        summary: "The most time that is randomly subtracted from segment.ms",
        interaction: "Each segment draws its own jitter, so that partitions do not all roll at \
                      the same moment. The jitter is always less than segment.ms.",
        mistake: "Setting it close to segment.ms. Some segments then roll almost at once, and \
                  segments are half as long on average.",
    },
    Guide {
        name: "segment.index.bytes",
        summary: "The largest size of a segment's offset index and time index",
        interaction: "A full index rolls the segment. index.interval.bytes decides how fast the \
                      indexes fill. The active segment's two indexes have this full length, but \
                      are sparse files on most filesystems.",
        mistake: "Lowering it to save disk space. A small index rolls segments long before \
                  segment.bytes is reached.",
    },
    Guide {
        name: "index.interval.bytes",
        summary: "The bytes of log between two index entries",
        interaction: "A smaller interval makes larger indexes. When an index reaches \
                      segment.index.bytes, the segment is rolled.",
        mistake: "Setting it very low on a topic with small batches. The index fills up and rolls \
                  the segment early.",
    },
    Guide {
        name: "preallocate",
        summary: "Whether a new segment file is created at its full size",
        interaction: "The active segment is as long as segment.bytes and ends in zeros. It is \
                      trimmed when it is rolled, and at a clean shutdown.",
        mistake: "Reading the file's length as data. On a filesystem without sparse files, every \
                  partition also takes a full segment of disk space.",
    },
    Guide {
        name: "file.delete.delay.ms",
        summary: "How long a deleted segment's files stay on disk",
        interaction: "Retention and compaction rename the files to *.deleted, and the broker \
                      removes them after this delay. The directory of a deleted topic waits for \
                      the same delay.",
        mistake: "Expecting free space right after the retention check. The space is freed only \
                  after this delay.",
    },
    Guide {
        name: "message.timestamp.type",
        summary: "Whether the producer or the broker sets a record's timestamp",
        interaction: "retention.ms and segment.ms use this timestamp. With LogAppendTime the \
                      broker's clock replaces the producer's, and the message.timestamp.*.max.ms \
                      limits are ignored.",
        mistake: "Keeping CreateTime when old data is copied or replayed. The records are already \
                  expired when they arrive. A change affects only new records.",
    },
    Guide {
        name: "message.timestamp.before.max.ms",
        summary: "How far in the past a record's timestamp may be",
        interaction: "The broker rejects a batch with an older timestamp. The limit applies only \
                      if message.timestamp.type is CreateTime.",
        mistake: "Setting it on a topic that receives mirrored or replayed data. Those writes \
                  then fail with INVALID_TIMESTAMP.",
    },
    Guide {
        name: "message.timestamp.after.max.ms",
        summary: "How far in the future a record's timestamp may be",
        interaction: "The broker rejects a batch with a later timestamp. The limit applies only \
                      if message.timestamp.type is CreateTime.",
        mistake: "Leaving it unlimited, as before Kafka 4.0. One future timestamp stops \
                  retention.ms for its segment and every later one. Setting the limit does not \
                  remove records that are already stored.",
    },
    Guide {
        name: "message.timestamp.difference.max.ms",
        summary: "How far a record's timestamp may be from the broker's clock",
        interaction: "It limits both past and future timestamps. Kafka 3.6 added \
                      message.timestamp.before.max.ms and message.timestamp.after.max.ms to \
                      replace it.",
        mistake: "Setting it low to reject future timestamps. That also rejects replayed and \
                  delayed records.",
    },
    Guide {
        name: "log.retention.check.interval.ms",
        summary: "How often the broker looks for segments to delete",
        interaction: "A segment can stay this long after it expires. Topics with compact in \
                      cleanup.policy are checked by the cleaner instead.",
        mistake: "Expecting a lower retention.ms to free space at once. Wait for this interval, \
                  and then for file.delete.delay.ms.",
    },
];
