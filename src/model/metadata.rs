//! What the KRaft metadata log says about topics and brokers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::format::checkpoint::{encode_id, parse_id};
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

/// The release that a level of `metadata.version` belongs to.
pub fn release_of(level: i16) -> Option<KafkaVersion> {
    RELEASES.iter().rev().find(|(first, _)| *first <= level).map(|(_, release)| *release)
}

/// The cluster's metadata, as one node last saw it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClusterMetadata {
    /// Why the replay is incomplete, if it is. The settings are then unknown.
    pub unreadable: Option<String>,
    /// The log has no record at all, as on a node that was formatted and has not yet joined.
    #[serde(default)]
    pub is_empty: bool,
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
    /// How many topics were left out. If any were, a topic that is absent may still exist.
    #[serde(default)]
    pub omitted_topics: u32,
    /// The topics that a narrowed replay looked for. One that is absent does not exist.
    #[serde(skip)]
    pub searched_topics: BTreeSet<String>,
    /// The ids of the topics that the replayed records deleted.
    #[serde(default)]
    pub deleted_topic_ids: BTreeSet<String>,
    /// Where this copy ends. `None` in a bundle that was made before the fields below existed.
    #[serde(default)]
    pub end: Option<LogEnd>,
    /// The time of the record at offset 0, if it was read. A reformatted cluster has a new one.
    #[serde(default)]
    pub created_ms: Option<i64>,
    /// The registered brokers, by node id.
    #[serde(default)]
    pub brokers: BTreeMap<i32, Registration>,
    /// The controllers.
    #[serde(default)]
    pub quorum: Quorum,
    /// The controller tracks eligible leader replicas (KIP-966).
    #[serde(default)]
    pub elr_enabled: bool,
}

/// The end of one copy of the metadata log. Raft prefers the greater of two, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LogEnd {
    /// The Raft epoch of the last batch.
    pub epoch: i32,
    /// The offset after the last record.
    pub offset: i64,
}

/// What the controller knows about one broker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Registration {
    /// The controller has lost contact with the broker, or the broker has shut down.
    pub fenced: bool,
    /// When `fenced` last changed, if the replayed records go back that far.
    pub fenced_changed_ms: Option<i64>,
    pub in_controlled_shutdown: bool,
    /// It registered as a ZooKeeper broker, during a migration.
    pub is_zookeeper_broker: bool,
    /// Its log directories that are online. Empty before Kafka 3.7.
    pub directories: Vec<DirectoryId>,
    /// The log directories that take no new replicas.
    pub cordoned: Vec<DirectoryId>,
    /// The highest level of `metadata.version` that its software supports, which shows its release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_metadata_version: Option<i16>,
}

/// The controllers of a cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Quorum {
    /// The node ids of the voters, in ascending order. Empty if no replayed record names them.
    pub voters: Vec<i32>,
    /// The voter that led the quorum when this copy ends.
    pub leader: Option<i32>,
    /// In a dynamic quorum (KIP-853), the `directory.id` that each voter must have. Empty if the
    /// voters are set by `controller.quorum.voters`.
    #[serde(default)]
    pub directories: BTreeMap<i32, DirectoryId>,
}

/// The `directory.id` of a log directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct DirectoryId(pub [u8; 16]);

impl DirectoryId {
    /// Whether this is one of Kafka's placeholders: migrating, unassigned or lost.
    pub fn is_reserved(self) -> bool {
        u128::from_be_bytes(self.0) < 100
    }
}

impl fmt::Display for DirectoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&encode_id(&self.0))
    }
}

impl From<DirectoryId> for String {
    fn from(id: DirectoryId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for DirectoryId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        parse_id(&text).map(Self).ok_or("a directory id is not 16 bytes of base64")
    }
}

/// What one copy of the metadata says about a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup<'a> {
    Assigned(&'a Assignment),
    /// The partition does not exist.
    Absent,
    /// The copy is damaged, or the partition was left out of it.
    Unknown,
}

impl<'a> Lookup<'a> {
    /// The assignment, if the partition is known to exist.
    pub fn assignment(self) -> Option<&'a Assignment> {
        if let Self::Assigned(assignment) = self { Some(assignment) } else { None }
    }
}

impl ClusterMetadata {
    /// Whether the whole log could be replayed.
    pub fn is_complete(&self) -> bool {
        self.unreadable.is_none()
    }

    /// Whether this copy can say if a topic exists.
    pub fn covers(&self, topic: &str) -> bool {
        self.omitted_topics == 0
            || self.topics.contains_key(topic)
            || self.searched_topics.contains(topic)
    }

    /// Looks a partition up by its topic's name.
    pub fn lookup(&self, topic: &str, partition: i32) -> Lookup<'_> {
        if !self.is_complete() || !self.covers(topic) {
            return Lookup::Unknown;
        }
        let Some(topic) = self.topics.get(topic) else { return Lookup::Absent };
        match (topic.partitions.get(&partition), topic.partition_count()) {
            (Some(assignment), _) => Lookup::Assigned(assignment),
            (None, count @ 1..) if partition as usize >= count => Lookup::Absent,
            (None, _) => Lookup::Unknown,
        }
    }

    /// The release that `metadata.version` belongs to. The broker is of that release or a later one.
    pub fn release(&self) -> Option<KafkaVersion> {
        release_of(self.metadata_version?)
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
    ///
    /// They are boxed because a map reserves room for eleven values, and a bundle has few per topic.
    pub partitions: BTreeMap<i32, Box<Assignment>>,
    /// How many partitions were left out, because they were not asked for or are on other brokers.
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
    /// The eligible leader replicas: out of the ISR, but known to have every committed record.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub elr: Box<[i32]>,
    /// The last leader, which is elected when both the ISR and the ELR are empty.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub last_known_elr: Box<[i32]>,
    /// The replicas that a reassignment is adding.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub adding: Box<[i32]>,
    /// The replicas that a reassignment is removing.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub removing: Box<[i32]>,
    /// The log directory of each replica, in the order of `replicas`. Empty before Kafka 3.7.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub directories: Box<[DirectoryId]>,
    /// The time of the last unclean election among the replayed records.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unclean_election_ms: Option<i64>,
}

impl Assignment {
    /// The leader's node id, if the partition has a leader.
    pub fn leader(&self) -> Option<i32> {
        (self.leader >= 0).then_some(self.leader)
    }

    /// The log directory that holds the replica of `broker`, if the controller knows it.
    pub fn directory_of(&self, broker: i32) -> Option<DirectoryId> {
        let place = self.replicas.iter().position(|replica| *replica == broker)?;
        self.directories.get(place).copied().filter(|id| !id.is_reserved())
    }
}
