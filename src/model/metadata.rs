//! What the KRaft metadata log says about topics and brokers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::settings::KafkaVersion;

/// The first level of `metadata.version` that each release brought.
const RELEASES: [(i16, KafkaVersion); 16] = [
    (1, KafkaVersion::new(3, 0)),
    (2, KafkaVersion::new(3, 1)),
    (3, KafkaVersion::new(3, 2)),
    (4, KafkaVersion::new(3, 3)),
    (8, KafkaVersion::new(3, 4)),
    (9, KafkaVersion::new(3, 5)),
    (12, KafkaVersion::new(3, 6)),
    (15, KafkaVersion::new(3, 7)),
    (20, KafkaVersion::new(3, 8)),
    (21, KafkaVersion::new(3, 9)),
    (22, KafkaVersion::new(4, 0)),
    (26, KafkaVersion::new(4, 1)),
    (28, KafkaVersion::new(4, 2)),
    (30, KafkaVersion::new(4, 3)),
    (31, KafkaVersion::new(4, 4)),
    (34, KafkaVersion::new(4, 5)),
];

/// The cluster's metadata, as one node last saw it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClusterMetadata {
    /// Why the replay is incomplete, if it is. The settings are then unknown.
    pub unreadable: Option<String>,
    /// The level of the `metadata.version` feature.
    pub metadata_version: Option<i16>,
    pub topics: BTreeMap<String, TopicMetadata>,
    /// Dynamic defaults for every broker.
    pub cluster_configs: Configs,
    /// Dynamic settings of single brokers.
    pub broker_configs: BTreeMap<i32, Configs>,
    /// Cluster-wide defaults that the log shows being removed.
    #[serde(default)]
    pub removed_cluster_configs: Removals,
    /// Settings of single brokers that the log shows being removed.
    #[serde(default)]
    pub removed_broker_configs: BTreeMap<i32, Removals>,
    /// The time of the newest record replayed. Later changes are not known to this node.
    #[serde(default)]
    pub as_of_ms: Option<i64>,
    /// Every change after this time was seen, with its own time. Of earlier ones, only the outcome
    /// is known. `None` if the log goes back to the cluster's start.
    #[serde(default)]
    pub history_from_ms: Option<i64>,
    /// How many topics a bundle left out. If any, a topic that is absent may well exist.
    #[serde(default)]
    pub omitted_topics: u32,
}

impl ClusterMetadata {
    /// The release that `metadata.version` belongs to. The broker is of that release or a later one.
    pub fn release(&self) -> Option<KafkaVersion> {
        let level = self.metadata_version?;
        RELEASES.iter().rev().find(|(first, _)| *first <= level).map(|(_, release)| *release)
    }
}

/// When each key was removed.
pub type Removals = BTreeMap<String, i64>;

/// Dynamic settings by key. Only keys that bear on the logs are kept, so none is a secret.
pub type Configs = BTreeMap<String, ConfigValue>;

/// One dynamic setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfigValue {
    pub value: String,
    /// It has had this value since this time, or longer.
    pub since_ms: Option<i64>,
    /// `since_ms` is the time of the record that set it, and not just that of a snapshot.
    #[serde(default)]
    pub since_is_exact: bool,
}

/// One topic that exists.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TopicMetadata {
    pub id: String,
    pub configs: Configs,
    /// No override has been set or removed after this time.
    pub configs_changed_ms: Option<i64>,
    /// Overrides that the log shows being removed.
    #[serde(default)]
    pub removed_configs: Removals,
    /// When it was created, if the log goes back that far.
    #[serde(default)]
    pub created_ms: Option<i64>,
    /// Empty if a record about partitions was of an unknown version.
    pub partitions: BTreeMap<i32, Assignment>,
    /// How many partitions a bundle left out, as they are on other brokers.
    #[serde(default)]
    pub omitted_partitions: u32,
}

impl TopicMetadata {
    /// How many partitions the topic has in the whole cluster; 0 if that is not known.
    pub fn partition_count(&self) -> usize {
        self.partitions.len().saturating_add(self.omitted_partitions as usize)
    }
}

/// Where one partition lives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub replicas: Vec<i32>,
    pub isr: Vec<i32>,
    /// -1 if there is none.
    pub leader: i32,
}
