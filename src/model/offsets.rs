//! The offsets that consumer groups have committed. Only names and numbers are kept from the
//! records.

use std::sync::Arc;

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
    pub group: Arc<str>,
    pub topic: Arc<str>,
    pub partition: i32,
    pub offset: i64,
    pub committed_ms: Option<i64>,
    /// The topic id at the time of the commit. Only recent brokers record it.
    pub topic_id: Option<Arc<str>>,
    /// The partition of `__consumer_offsets` that holds it. `None` if the user gave it.
    pub log_partition: Option<i32>,
    /// `None` unless the topic's own log was read.
    pub next_record: Option<NextRecord>,
}

/// What a group would be served next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NextRecord {
    /// A record of data.
    At { offset: i64, timestamp: Option<i64> },
    /// No record is unread below this offset, which was the log end offset. Only transaction
    /// markers may be unread.
    NoneBefore(i64),
}

/// One group's share of `__consumer_offsets`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub name: Arc<str>,
    /// The partition of `__consumer_offsets` that holds it.
    pub log_partition: i32,
    /// The number of members in the coordinator's last record for the group.
    pub members: u64,
    /// When the last member left a classic group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub empty_since_ms: Option<i64>,
    /// Its records on disk, superseded ones too.
    pub records: u64,
    /// The group's share of the bytes of the batches that hold those records.
    pub bytes: u64,
}

/// One partition of `__consumer_offsets`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OffsetsLog {
    pub partition: i32,
    /// The offset after the last batch that was read.
    pub end_offset: i64,
    /// The highest leader epoch of those batches.
    #[serde(default)]
    pub leader_epoch: i32,
    /// Damaged places, and commits that could not be decoded. Each may hide a newer commit.
    pub faults: u64,
    /// A file or the directory could not be read to its end.
    #[serde(default)]
    pub unreadable: bool,
}
