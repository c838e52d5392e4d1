//! The settings for the log cleaner.

use super::Guide;

/// In the order of `klogscan explain`.
pub const GUIDES: &[Guide] = &[
    Guide {
        name: "delete.retention.ms",
        summary: "How long a tombstone is kept after it was first compacted",
        interaction: "The time starts when the cleaner first processes the tombstone, not when it \
                      is written. A later pass of the cleaner removes the tombstone. The same \
                      applies to transaction markers.",
        mistake: "Setting it shorter than a consumer needs to read the whole topic. That consumer \
                  can miss the tombstone and keep the deleted key.",
    },
    Guide {
        name: "min.compaction.lag.ms",
        summary: "How long a record is safe from compaction",
        interaction: "The cleaner stops at the first segment whose newest record is younger than \
                      this. It must not exceed max.compaction.lag.ms.",
        mistake: "Overlooking timestamps. With a lag above 0, one future timestamp stops \
                  compaction from its segment on.",
    },
    Guide {
        name: "max.compaction.lag.ms",
        summary: "How long a record may wait before it is eligible for compaction",
        interaction: "It overrides min.cleanable.dirty.ratio. If it is lower than segment.ms, it \
                      also rolls the active segment, which is never compacted.",
        mistake: "Treating it as a deadline for erasure. The active segment rolls only during a \
                  write, so an idle partition keeps its old values.",
    },
    Guide {
        name: "min.cleanable.dirty.ratio",
        summary: "The share of a log that must be uncompacted before the cleaner runs",
        interaction: "The active segment does not count. max.compaction.lag.ms starts the cleaner \
                      whatever the ratio is. A lower ratio saves disk space and costs more I/O.",
        mistake: "Expecting old values to be removed soon from a large log. With 0.5, the log \
                  must first double in size.",
    },
    Guide {
        name: "log.cleaner.enable",
        summary: "Whether the broker runs the log cleaner",
        interaction: "The cleaner compacts logs, and also applies retention to topics with \
                      cleanup.policy=compact,delete.",
        mistake: "Turning it off. __consumer_offsets then grows without limit, and nothing is \
                  deleted from compact,delete topics.",
    },
    Guide {
        name: "log.cleaner.backoff.ms",
        summary: "How long the cleaner sleeps when no log needs cleaning",
        interaction: "It is also how often an idle cleaner applies retention to compact,delete \
                      topics.",
        mistake: "Lowering it to get more compaction. min.cleanable.dirty.ratio and the active \
                  segment decide what is compacted.",
    },
    Guide {
        name: "log.cleaner.threads",
        summary: "The number of cleaner threads",
        interaction: "Each thread cleans one partition at a time. The threads share \
                      log.cleaner.dedupe.buffer.size equally.",
        mistake: "Adding threads without raising the buffer size. Each pass then covers fewer \
                  keys.",
    },
    Guide {
        name: "log.cleaner.dedupe.buffer.size",
        summary: "The memory for the cleaner's map of keys, shared by all its threads",
        interaction: "A key takes 24 bytes, and the map is filled to 90%. If the uncompacted keys \
                      do not fit, the cleaner needs several passes.",
        mistake: "Leaving it at the default with tens of millions of keys in a partition. The \
                  cleaner then rewrites the log many times.",
    },
    Guide {
        name: "log.cleaner.io.max.bytes.per.second",
        summary: "The limit on the cleaner's reads and writes together",
        interaction: "All cleaner threads share the limit.",
        mistake: "Setting it below the write rate of the compacted topics. The cleaner then never \
                  catches up.",
    },
    Guide {
        name: "log.cleaner.io.buffer.size",
        summary: "The memory for the cleaner's I/O buffers, shared by all its threads",
        interaction: "A buffer grows by itself when a batch does not fit.",
        mistake: "Confusing it with log.cleaner.dedupe.buffer.size, which decides how many keys \
                  one pass covers.",
    },
];
