//! The settings for tiered storage.

use super::Guide;

/// In the order of `klogscan explain`.
pub const GUIDES: &[Guide] = &[
    Guide {
        name: "remote.storage.enable",
        summary: "Whether closed segments are uploaded to remote storage",
        interaction: "local.retention.ms and local.retention.bytes then limit the broker's disk. \
                      retention.ms and retention.bytes limit both tiers together. The broker \
                      needs remote.log.storage.system.enable, and the topic must not be \
                      compacted.",
        mistake: "Lowering retention.ms to free local disk space. That deletes remote data too. \
                  Lower local.retention.ms instead.",
    },
    Guide {
        name: "local.retention.ms",
        summary: "How long a segment of a tiered topic stays on the broker's disk",
        interaction: "A segment is deleted locally only after it has been uploaded. -2 means the \
                      value of retention.ms, which it must not exceed.",
        mistake: "Leaving it at -2. The broker then keeps everything locally, and tiering saves \
                  no disk space.",
    },
    Guide {
        name: "local.retention.bytes",
        summary: "The size of a tiered partition on the broker's disk",
        interaction: "A segment is deleted locally only after it has been uploaded. -2 means the \
                      value of retention.bytes, which it must not exceed.",
        mistake: "Relying on it while uploads fail. Segments that are not uploaded stay, and the \
                  disk fills up.",
    },
    Guide {
        name: "remote.log.copy.disable",
        summary: "Whether a tiered topic stops uploading segments",
        interaction: "Segments that are already remote stay readable. Local retention no longer \
                      applies: retention.ms and retention.bytes limit both tiers.",
        mistake: "Forgetting that new data now stays on the broker's disk for the whole of \
                  retention.ms.",
    },
    Guide {
        name: "remote.log.delete.on.disable",
        summary: "Whether turning tiering off deletes the remote segments",
        interaction: "Kafka requires it to be true when remote.storage.enable is changed from \
                      true to false.",
        mistake: "Using it to pause uploads. It deletes all records that are only in remote \
                  storage. Use remote.log.copy.disable instead.",
    },
    Guide {
        name: "remote.copy.lag.ms",
        summary: "How old a closed segment's newest record must be before the upload",
        interaction: "A segment is uploaded when either this lag or remote.copy.lag.bytes is \
                      reached. 0 uploads at once, and -1 means the value of local.retention.ms.",
        mistake: "Setting only remote.copy.lag.bytes. While this setting is 0, segments are still \
                  uploaded at once.",
    },
    Guide {
        name: "remote.copy.lag.bytes",
        summary: "How much newer data must follow a closed segment before the upload",
        interaction: "A segment is uploaded when either this lag or remote.copy.lag.ms is \
                      reached. 0 uploads at once, and -1 means the value of \
                      local.retention.bytes.",
        mistake: "Expecting it to delay uploads while remote.copy.lag.ms is 0.",
    },
    Guide {
        name: "remote.log.storage.system.enable",
        summary: "Whether the broker supports tiered storage",
        interaction: "Each topic also needs remote.storage.enable. The broker records its uploads \
                      in __remote_log_metadata.",
        mistake: "Turning it off while a topic is still tiered. The broker then fails to start.",
    },
];
