//! What the KRaft metadata log says about topics and brokers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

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
}

/// Dynamic settings by key. Only keys that bear on the logs are kept, so none is a secret.
pub type Configs = BTreeMap<String, ConfigValue>;

/// One dynamic setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfigValue {
    pub value: String,
    /// It has had this value since this time, or longer.
    pub since_ms: Option<i64>,
}

/// One topic that exists.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TopicMetadata {
    pub id: String,
    pub configs: Configs,
    /// No override has been set or removed after this time.
    pub configs_changed_ms: Option<i64>,
    pub partitions: BTreeMap<i32, Assignment>,
}

/// Where one partition lives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub replicas: Vec<i32>,
    pub isr: Vec<i32>,
    /// -1 if there is none.
    pub leader: i32,
}
