//! What config files say about the nodes themselves: who they are, and where they keep their logs.

use serde::{Deserialize, Serialize};

/// The identity and directories of one node, from one file or container. A value that is missing
/// or a placeholder is `None` or empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeConfig {
    /// The path of the file, as it was given.
    pub file: String,
    /// The line of `log.dirs`, or else of the node's first key.
    pub line: usize,
    /// `node.id`, or else `broker.id`.
    pub node_id: Option<i32>,
    /// The id with which a container image formats its storage.
    pub cluster_id: Option<String>,
    /// `log.dirs`, or else `log.dir`.
    pub log_dirs: Vec<String>,
    /// `metadata.log.dir`.
    pub metadata_log_dir: Option<String>,
    /// `process.roles`: `broker`, `controller` or both.
    pub roles: Vec<String>,
    /// The node ids in `controller.quorum.voters`.
    pub voters: Vec<i32>,
    /// `controller.quorum.bootstrap.servers` is set.
    pub has_bootstrap_servers: bool,
    /// `zookeeper.connect` is set.
    pub zookeeper: bool,
    /// Neither `log.dirs` nor `log.dir` is set, and no image or operator sets one. Kafka then uses
    /// `/tmp/kafka-logs`.
    pub uses_default_log_dir: bool,
    /// The settings are a container's variables.
    pub in_container: bool,
    /// The container has a volume at or below `/tmp`.
    pub tmp_is_volume: bool,
}

/// Some brokers that are set up alike: a `KafkaNodePool` with the broker role, or the brokers of a
/// `Kafka` resource without pools.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BrokerPool {
    pub brokers: u32,
    /// The sum of one broker's volumes. `None` if the size of any volume is unknown.
    pub disk_bytes: Option<u64>,
    /// The file's name and the line: `kafka.yaml:8`.
    pub place: String,
    /// The name of the `KafkaNodePool`. `None` for the brokers of a `Kafka` resource.
    pub name: Option<String>,
    /// The name of the cluster, if the resource gives it.
    pub cluster: Option<String>,
}
