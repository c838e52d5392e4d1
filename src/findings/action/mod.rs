//! Proposed changes as data, what they cost, and how to type them.
//!
//! A detector builds an [`Action`] and wraps it in a [`Fix`]. [`Advisor::settle`] then applies the
//! action to the inputs through `rules`, and words it for the broker's release and for the tool that
//! manages the topic. No other code builds a command.

mod advisor;
mod archived;
mod cost;
mod fix;
mod fixes;
mod guard;
mod loss;
mod patch;
mod wording;

pub use advisor::Advisor;
pub use cost::{Cost, Risk};
pub use fix::Fix;
pub use fixes::{Fixes, FixesPool};
pub use guard::Protection;
pub use patch::Patch;
pub use wording::option;

use serde::Serialize;

/// A key and its new value. `None` deletes the override, so that the inherited value applies again.
pub type Change = (String, Option<String>);

/// Something that the user can run.
///
/// Paths are written as in the model, which is how the user gave them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// Sets or deletes overrides of a topic.
    AlterTopic { topic: String, changes: Vec<Change> },
    /// Sets or deletes dynamic settings of one broker, or with `None` the default for all brokers.
    AlterBrokers { broker: Option<i32>, changes: Vec<Change> },
    /// Moves the log start offset up to `before`, on every replica and in both tiers.
    DeleteRecords { topic: String, partition: i32, before: i64 },
    /// Writes an abort marker for the open transaction that starts at `first_offset`.
    AbortTransaction {
        topic: String,
        partition: i32,
        first_offset: i64,
        producer_id: i64,
        producer_epoch: i16,
        coordinator_epoch: i32,
        /// The records that the transaction has in the partition, if they are known.
        records: Option<u64>,
    },
    /// Moves a stopped group's commit to the log start offset.
    ResetToEarliest { group: String, topic: String, partition: i32 },
    /// Has a running broker copy replicas, given as topic and partition, to another log directory.
    MoveReplicas { broker: i32, log_dir: String, replicas: Vec<(String, i32)> },
    /// Moves partition directories to another log directory of the same stopped broker.
    MoveDirectories { paths: Vec<String>, log_dir: String },
    /// Removes partition directories: strays, orphans, or replicas that the broker can fetch again.
    RemoveDirectories { paths: Vec<String> },
    /// Removes the `.deleted` and `.cleaned` files in `littered`, and the `-delete` directories in
    /// `deleted`, while the broker is stopped.
    RemoveLeftovers { littered: Vec<String>, deleted: Vec<String> },
    /// Renames a file other than a segment to a name that the broker ignores.
    SetAside { path: String },
    /// Removes a segment's offset index, so that the next start recovers the segment.
    RemoveIndex { path: String },
    /// Writes a `partition.metadata` file.
    WriteTopicId { path: String, topic_id: String },
    /// Forces the election of a partition without a leader. The controller chooses the first live
    /// replica, which is `leader`. `lost_records` are those that only other replicas have.
    ElectUnclean { topic: String, partition: i32, leader: i32, lost_records: Option<u64> },
    /// Gives directories and all their files to the broker's user, and lets that user write them.
    TakeOwnership { paths: Vec<String>, user: u32, group: u32 },
    /// Replaces the metadata log of stopped nodes with a copy of `source`, and keeps each old one
    /// beside its log directory. Gives the `*-stray` directories in `strays` their old names back.
    RestoreMetadataLog { source: String, targets: Vec<MetadataTarget>, strays: Vec<String> },
    /// Changes nothing that exists.
    Inspect { inspection: Inspection },
}

/// A log directory that gets another node's metadata log.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct MetadataTarget {
    pub log_dir: String,
    /// It has a metadata log, which must make way.
    pub has_log: bool,
    /// The `directory.id` by which a dynamic quorum knows this voter, if it now has another.
    pub directory_id: Option<String>,
}

/// A command that only reads, or that writes only to a new path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Inspection {
    /// The running settings of one topic or of all topics, in a form that `--config` reads.
    TopicConfigs { topic: Option<String> },
    /// The leaders, replicas and in-sync replicas of a topic.
    Replicas { topic: String },
    /// The broker's own search for hanging transactions in a partition.
    HangingTransactions { topic: String, partition: i32 },
    /// Runs of klogscan, each given as its arguments.
    Klogscan(Vec<Vec<String>>),
    /// A look at the broker's host, about the log directory at `path`.
    Host { probe: Probe, path: String },
}

/// What to look at on a broker's host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    /// The ids in `meta.properties`.
    Identity,
    /// The process that holds `.lock`.
    LockHolder,
    /// `vm.max_map_count`, and the number of indexes.
    MapLimit,
    /// The file system, and its mount options.
    Mount,
}

impl Action {
    /// Sets one override of a topic.
    pub fn set(topic: &str, key: &str, value: impl ToString) -> Self {
        Self::alter_topic(topic, [(key, Some(value.to_string()))])
    }

    /// Sets or deletes several overrides of a topic.
    pub fn alter_topic<'k>(
        topic: &str,
        changes: impl IntoIterator<Item = (&'k str, Option<String>)>,
    ) -> Self {
        let changes = changes.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        Self::AlterTopic { topic: topic.to_owned(), changes }
    }

    /// Sets or deletes one dynamic broker setting.
    pub fn alter_brokers(broker: Option<i32>, key: &str, value: Option<String>) -> Self {
        Self::AlterBrokers { broker, changes: vec![(key.to_owned(), value)] }
    }

    /// Shows the running settings of one topic, or of all topics.
    pub fn describe_configs(topic: Option<&str>) -> Self {
        Inspection::TopicConfigs { topic: topic.map(str::to_owned) }.into()
    }

    /// Shows the replicas of a topic.
    pub fn describe_replicas(topic: &str) -> Self {
        Inspection::Replicas { topic: topic.to_owned() }.into()
    }

    /// Runs klogscan once with these arguments.
    pub fn klogscan<A: ToString>(arguments: impl IntoIterator<Item = A>) -> Self {
        let arguments = arguments.into_iter().map(|argument| argument.to_string()).collect();
        Inspection::Klogscan(vec![arguments]).into()
    }
}

impl From<Inspection> for Action {
    fn from(inspection: Inspection) -> Self {
        Self::Inspect { inspection }
    }
}
