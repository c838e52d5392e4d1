//! What consumer groups have committed. Of the records' content, only names and numbers are kept.

use serde::{Deserialize, Serialize};

/// The state of the `__consumer_offsets` partitions on one broker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GroupOffsets {
    /// By group, topic and partition.
    pub commits: Vec<Commit>,
    /// Every group that has records here, even if it has since been deleted.
    #[serde(default)]
    pub groups: Vec<Group>,
    /// The partitions of `__consumer_offsets` that were read.
    #[serde(default)]
    pub logs: Vec<OffsetsLog>,
}

/// The next offset that a group will read from a partition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub group: String,
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    pub committed_ms: Option<i64>,
    /// The id that the topic had then, which only recent brokers record.
    pub topic_id: Option<String>,
    /// The partition of `__consumer_offsets` that holds it. `None` if the user gave it.
    pub log_partition: Option<i32>,
    /// `None` unless the topic's own log was looked into.
    pub next_record: Option<NextRecord>,
}

/// What a group would be served next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NextRecord {
    /// A record of data.
    At { offset: i64, timestamp: Option<i64> },
    /// Nothing below this offset, which was the log's end: at most transaction markers are unread.
    NoneBefore(i64),
}

/// One group's part in `__consumer_offsets`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    /// The partition of `__consumer_offsets` that holds it.
    pub log_partition: i32,
    /// How many members it had when the coordinator last wrote.
    pub members: u64,
    /// Its records on disk, superseded ones too.
    pub records: u64,
    /// Its share of the batches that hold those.
    pub bytes: u64,
}

/// One partition of `__consumer_offsets`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OffsetsLog {
    pub partition: i32,
    /// The offset after the last batch read. Of two replicas, the one that reaches further counts.
    pub end_offset: i64,
    /// Damaged places, and commits that could not be decoded. Each may hide a newer commit.
    pub faults: u64,
}
