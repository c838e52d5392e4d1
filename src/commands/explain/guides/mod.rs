//! What each storage setting does, in words. Defaults and ranges come from the table of settings.

mod broker;
mod compaction;
mod retention;
mod tiering;
mod writes;

/// The text that explains one setting.
#[derive(Debug)]
pub struct Guide {
    /// The topic key, or the broker key of a setting that topics do not have.
    pub name: &'static str,
    /// One line, without a full stop.
    pub summary: &'static str,
    /// How the setting works together with the others.
    pub interaction: &'static str,
    /// The most common mistake, and its effect.
    pub mistake: &'static str,
}

/// The defaults of the broker settings that are explained, but that no rule reads.
pub const UNREAD_DEFAULTS: &[(&str, &str)] = &[
    ("log.cleaner.io.max.bytes.per.second", "no limit"),
    ("log.cleaner.io.buffer.size", "524288 (512 KiB)"),
    ("remote.log.storage.system.enable", "false"),
    ("log.dirs", "the value of log.dir"),
    ("log.dir", "/tmp/kafka-logs"),
    ("metadata.log.dir", "the first of log.dirs"),
    ("offsets.topic.num.partitions", "50"),
];

/// Every guide.
pub fn all() -> impl Iterator<Item = &'static Guide> {
    [retention::GUIDES, compaction::GUIDES, tiering::GUIDES, writes::GUIDES, broker::GUIDES]
        .into_iter()
        .flatten()
}
