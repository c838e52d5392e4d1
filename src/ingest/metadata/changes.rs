//! What a run of metadata records leaves behind: the last word on each topic, setting and partition.
//!
//! Each fact carries the offset of its record, so runs merge in any order, and their size follows
//! the cluster's and not the log's.

use std::collections::BTreeMap;

use crate::format::schema::{InternalTopic, Struct, Undecoded};
use crate::model::metadata::{Assignment, ClusterMetadata, ConfigValue, TopicMetadata};
use crate::settings::Scope;

/// The leader in a `PartitionChangeRecord` that leaves it as it is.
const SAME_LEADER: i32 = -2;

/// Where and when a record was written.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub offset: i64,
    /// The first offset of its batch.
    pub batch_offset: i64,
    pub time_ms: Option<i64>,
}

/// A value and the record that gave it.
#[derive(Clone, Debug)]
pub struct Stamped<T> {
    pub stamp: Stamp,
    pub value: T,
}

/// What a setting is set on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Topic(String),
    Broker(i32),
    Cluster,
}

/// The last word on one topic id.
#[derive(Debug, Default)]
pub struct TopicChanges {
    /// From the record that created it.
    pub name: Option<Stamped<String>>,
    /// The offset of the record that removed it. Ids are never used again, so this is final.
    pub removed_at: Option<i64>,
    pub partitions: BTreeMap<i32, PartitionChanges>,
}

/// The last word on one partition. A change record gives only the fields that changed.
#[derive(Debug, Default)]
pub struct PartitionChanges {
    pub replicas: Option<Stamped<Vec<i32>>>,
    pub isr: Option<Stamped<Vec<i32>>>,
    pub leader: Option<Stamped<i32>>,
}

/// The outcome of some records.
#[derive(Debug, Default)]
pub struct Changes {
    /// By id.
    pub topics: BTreeMap<String, TopicChanges>,
    /// A value of `None` was removed.
    pub configs: BTreeMap<(Resource, String), Stamped<Option<String>>>,
    pub metadata_version: Option<Stamped<i16>>,
    /// A record about a partition could not be decoded, so no assignment is certain.
    pub partitions_unknown: bool,
}

impl Changes {
    /// Takes in a record of the type `name`, later than any before it. Only the types that matter
    /// are decoded. It fails if the settings may depend on a record that cannot be.
    pub fn read(&mut self, name: &str, value: &[u8], stamp: Stamp) -> Result<(), Undecoded> {
        let decode = || InternalTopic::ClusterMetadata.framed(value);
        match name {
            "TopicRecord" | "RemoveTopicRecord" | "ConfigRecord" | "FeatureLevelRecord" => {
                self.apply(name, &decode()?.data, stamp);
            }
            "PartitionRecord" | "PartitionChangeRecord" => {
                let applied =
                    decode().ok().and_then(|record| self.apply(name, &record.data, stamp));
                self.partitions_unknown |= applied.is_none();
            }
            _ => {}
        }
        Ok(())
    }

    fn apply(&mut self, name: &str, record: &Struct, stamp: Stamp) -> Option<()> {
        match name {
            "TopicRecord" => {
                self.topic(record)?.name = stamp.on(record.text("name").map(str::to_owned));
            }
            "RemoveTopicRecord" => {
                let topic = self.topic(record)?;
                topic.removed_at = Some(stamp.offset);
                topic.partitions.clear();
            }
            "ConfigRecord" => {
                let value = record.text("value").map(str::to_owned);
                self.configs.insert(setting(record)?, Stamped { stamp, value });
            }
            "FeatureLevelRecord" if record.text("name")? == "metadata.version" => {
                self.metadata_version = stamp.on(record.int("featureLevel")?.try_into().ok());
            }
            "PartitionRecord" | "PartitionChangeRecord" => {
                let change = PartitionChanges {
                    replicas: stamp.on(record.int32s("replicas")),
                    isr: stamp.on(record.int32s("isr")),
                    leader: stamp.on(record.int32("leader").filter(|id| *id != SAME_LEADER)),
                };
                let number = record.int32("partitionId")?;
                self.topic(record)?.partitions.entry(number).or_default().merge(change);
            }
            _ => {}
        }
        Some(())
    }

    fn topic(&mut self, record: &Struct) -> Option<&mut TopicChanges> {
        Some(self.topics.entry(record.uuid("topicId")?).or_default())
    }

    /// Keeps the later of each fact; at the same offset, that of `other`.
    pub fn merge(&mut self, other: Self) {
        for (id, theirs) in other.topics {
            let ours = self.topics.entry(id).or_default();
            ours.removed_at = ours.removed_at.or(theirs.removed_at);
            keep_later(&mut ours.name, theirs.name);
            for (number, partition) in theirs.partitions {
                ours.partitions.entry(number).or_default().merge(partition);
            }
        }
        for (key, theirs) in other.configs {
            if self.configs.get(&key).is_none_or(|ours| ours.stamp.offset <= theirs.stamp.offset) {
                self.configs.insert(key, theirs);
            }
        }
        keep_later(&mut self.metadata_version, other.metadata_version);
        self.partitions_unknown |= other.partitions_unknown;
    }

    /// The state of a cluster whose whole story these changes are. What has no time of its own has
    /// been so since `history_from_ms` or longer.
    pub fn into_model(self, history_from_ms: Option<i64>) -> ClusterMetadata {
        let metadata_version = self.metadata_version.map(|level| level.value);
        let mut model = ClusterMetadata { metadata_version, history_from_ms, ..Default::default() };
        // Settings go by a topic's name, and count from this offset on: they are lost when a topic of
        // that name is removed. Kafka 3.3 writes a new topic's settings before the topic, in its batch.
        let mut settings_from = BTreeMap::new();
        for (id, topic) in self.topics {
            let Some(Stamped { stamp, value: name }) = topic.name else { continue };
            let from = settings_from.entry(name.clone()).or_insert(i64::MIN);
            *from = topic.removed_at.unwrap_or(stamp.batch_offset).max(*from);
            if topic.removed_at.is_some() {
                continue;
            }
            let partitions = topic.partitions.into_iter().filter(|_| !self.partitions_unknown);
            let topic = TopicMetadata {
                id,
                created_ms: stamp.time_ms,
                configs_changed_ms: stamp.time_ms.or(history_from_ms),
                partitions: partitions.map(|(n, changes)| (n, changes.into_model())).collect(),
                ..Default::default()
            };
            model.topics.insert(name, topic);
        }
        for ((resource, key), setting) in self.configs {
            let outlived = |name| settings_from.get(name) > Some(&setting.stamp.offset);
            if !matches!(&resource, Resource::Topic(name) if outlived(name)) {
                add_setting(&mut model, &resource, key, setting);
            }
        }
        model
    }
}

fn add_setting(
    model: &mut ClusterMetadata,
    resource: &Resource,
    key: String,
    Stamped { stamp, value }: Stamped<Option<String>>,
) {
    let (configs, removed) = match resource {
        Resource::Topic(name) => {
            let Some(topic) = model.topics.get_mut(name) else { return };
            topic.configs_changed_ms = topic.configs_changed_ms.max(stamp.time_ms);
            (&mut topic.configs, &mut topic.removed_configs)
        }
        Resource::Broker(id) => (
            model.broker_configs.entry(*id).or_default(),
            model.removed_broker_configs.entry(*id).or_default(),
        ),
        Resource::Cluster => (&mut model.cluster_configs, &mut model.removed_cluster_configs),
    };
    let (since_ms, since_is_exact) =
        (stamp.time_ms.or(model.history_from_ms), stamp.time_ms.is_some());
    match value {
        Some(value) => drop(configs.insert(key, ConfigValue { value, since_ms, since_is_exact })),
        None => removed.extend(stamp.time_ms.map(|at_ms| (key, at_ms))),
    }
}

impl PartitionChanges {
    fn into_model(self) -> Assignment {
        let brokers =
            |list: Option<Stamped<Vec<i32>>>| list.map(|list| list.value).unwrap_or_default();
        let leader = self.leader.map_or(-1, |leader| leader.value);
        Assignment { replicas: brokers(self.replicas), isr: brokers(self.isr), leader }
    }

    fn merge(&mut self, other: Self) {
        keep_later(&mut self.replicas, other.replicas);
        keep_later(&mut self.isr, other.isr);
        keep_later(&mut self.leader, other.leader);
    }
}

impl Stamp {
    /// The stamp of a snapshot's records. Any record of the log beats it, even one from before the
    /// snapshot: the last word in a log that reaches the snapshot is also what the snapshot says,
    /// and it comes with its time.
    pub const SNAPSHOT: Self = Self { offset: -1, batch_offset: -1, time_ms: None };

    fn on<T>(self, value: Option<T>) -> Option<Stamped<T>> {
        value.map(|value| Stamped { stamp: self, value })
    }
}

fn keep_later<T>(ours: &mut Option<Stamped<T>>, theirs: Option<Stamped<T>>) {
    let offset = |fact: &Option<Stamped<T>>| fact.as_ref().map(|fact| fact.stamp.offset);
    if offset(ours) <= offset(&theirs) {
        *ours = theirs;
    }
}

/// What a `ConfigRecord` sets, if that is one of the settings of a log. No other value is kept,
/// since it could be a secret.
fn setting(record: &Struct) -> Option<(Resource, String)> {
    let (name, key) = (record.text("resourceName")?, record.text("name")?);
    let (resource, scope) = match record.int("resourceType")? {
        2 => (Resource::Topic(name.to_owned()), Scope::Topic(name)),
        4 if name.is_empty() => (Resource::Cluster, Scope::Cluster),
        4 => (Resource::Broker(name.parse().ok()?), Scope::Cluster),
        _ => return None,
    };
    scope.knows(key).then(|| (resource, key.to_owned()))
}
