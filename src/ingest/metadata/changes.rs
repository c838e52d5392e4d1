//! The state that a run of metadata records leaves: the latest value of each topic and setting.
//!
//! Each value carries the offset of its record, so runs merge in any order. Memory grows with the
//! size of the cluster, and not with the length of the log.

use std::collections::BTreeMap;

use super::nodes::NodeChanges;
use super::partitions::PartitionChanges;
use super::selection::Selection;
use super::stamp::{Stamp, Stamped, keep_later};
use crate::format::schema::{self, InternalTopic, Struct, Undecoded};
use crate::model::metadata::{ClusterMetadata, ConfigValue, TopicMetadata};
use crate::settings::Scope;

/// What a setting is set on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    Topic(String),
    Broker(i32),
    Cluster,
}

/// The latest state of one topic id.
#[derive(Debug, Default)]
pub struct TopicChanges {
    /// From the record that created it.
    pub name: Option<Stamped<String>>,
    /// The offset of the record that removed it. Ids are never used again, so this is final.
    pub removed_at: Option<i64>,
    pub partitions: BTreeMap<i32, PartitionChanges>,
}

/// The outcome of some records.
#[derive(Debug, Default)]
pub struct Changes {
    /// By id.
    pub topics: BTreeMap<String, TopicChanges>,
    /// A value of `None` was removed.
    pub configs: BTreeMap<(Resource, String), Stamped<Option<String>>>,
    pub metadata_version: Option<Stamped<i16>>,
    pub elr_version: Option<Stamped<i16>>,
    /// The offset of the last `ClearElrRecord` for each topic. The empty name stands for all topics.
    pub elr_cleared_at: BTreeMap<String, i64>,
    pub nodes: NodeChanges,
    /// A record about a partition could not be decoded, so no assignment is certain.
    pub partitions_unknown: bool,
}

impl Changes {
    /// Takes in a record of the type `name`, later than any before it. Only the types that matter
    /// are decoded. It fails if the settings may depend on a record that cannot be decoded.
    pub fn read(
        &mut self,
        name: &str,
        value: &[u8],
        stamp: Stamp,
        selection: &mut Selection,
    ) -> Result<(), Undecoded> {
        let decode = || InternalTopic::ClusterMetadata.framed(value);
        match name {
            "TopicRecord" | "RemoveTopicRecord" | "ConfigRecord" | "FeatureLevelRecord" => {
                self.apply(name, &decode()?.data, stamp, selection);
            }
            "PartitionRecord" | "PartitionChangeRecord"
                if schema::partition_of(value)
                    .is_some_and(|(id, number)| !selection.keeps_partition(id, number)) => {}
            "PartitionRecord" | "PartitionChangeRecord" | "ClearElrRecord" => {
                let applied = decode()
                    .ok()
                    .and_then(|record| self.apply(name, &record.data, stamp, selection));
                self.partitions_unknown |= applied.is_none();
            }
            _ => self.nodes.read(name, value, stamp),
        }
        Ok(())
    }

    fn apply(
        &mut self,
        name: &str,
        record: &Struct,
        stamp: Stamp,
        selection: &mut Selection,
    ) -> Option<()> {
        match name {
            "TopicRecord" => {
                let name = record.text("name")?;
                if selection.add_topic(name, &record.uuid("topicId")?) {
                    self.topic(record)?.name = stamp.on(Some(name.to_owned()));
                }
            }
            "RemoveTopicRecord" if selection.keeps_id(&record.uuid("topicId")?) => {
                let topic = self.topic(record)?;
                topic.removed_at = Some(stamp.offset);
                topic.partitions.clear();
            }
            "ConfigRecord" => {
                let setting = setting(record)?;
                if !matches!(&setting.0, Resource::Topic(name) if !selection.keeps_topic(name)) {
                    let value = record.text("value").map(str::to_owned);
                    self.configs.insert(setting, Stamped { stamp, value });
                }
            }
            "FeatureLevelRecord" => {
                let level = stamp.on(record.int("featureLevel")?.try_into().ok());
                match record.text("name")? {
                    "metadata.version" => self.metadata_version = level,
                    "eligible.leader.replicas.version" => self.elr_version = level,
                    _ => {}
                }
            }
            "PartitionRecord" | "PartitionChangeRecord" => {
                let change = PartitionChanges::of(record, stamp, name == "PartitionRecord");
                let number = record.int32("partitionId")?;
                self.topic(record)?.partitions.entry(number).or_default().merge(change);
            }
            "ClearElrRecord" => {
                let topic = record.text("topicName")?;
                if topic.is_empty() || selection.keeps_topic(topic) {
                    self.elr_cleared_at.insert(topic.to_owned(), stamp.offset);
                }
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
        keep_later(&mut self.elr_version, other.elr_version);
        for (topic, theirs) in other.elr_cleared_at {
            let ours = self.elr_cleared_at.entry(topic).or_insert(theirs);
            *ours = theirs.max(*ours);
        }
        self.nodes.merge(other.nodes);
        self.partitions_unknown |= other.partitions_unknown;
    }

    /// The state of a cluster whose whole story these changes are. What has no time of its own has
    /// been so since `history_from_ms` or longer.
    pub fn into_model(self, history_from_ms: Option<i64>) -> ClusterMetadata {
        let metadata_version = self.metadata_version.map(|level| level.value);
        let (brokers, quorum) = self.nodes.into_model();
        let mut model = ClusterMetadata {
            metadata_version,
            history_from_ms,
            brokers,
            quorum,
            elr_enabled: self.elr_version.is_some_and(|level| level.value > 0),
            ..Default::default()
        };
        // Settings go by a topic's name, and count from this offset on: they are lost when a topic of
        // that name is removed. Kafka 3.3 writes a new topic's settings before the topic, in its batch.
        let mut settings_from = BTreeMap::new();
        for (id, topic) in self.topics {
            model.deleted_topic_ids.extend(topic.removed_at.map(|_| id.clone()));
            let Some(Stamped { stamp, value: name }) = topic.name else { continue };
            let from = settings_from.entry(name.clone()).or_insert(i64::MIN);
            *from = topic.removed_at.unwrap_or(stamp.batch_offset).max(*from);
            if topic.removed_at.is_some() {
                continue;
            }
            let cleared = |name: &str| self.elr_cleared_at.get(name).copied();
            let cleared_at = cleared("").max(cleared(&name));
            let partitions = topic.partitions.into_iter().filter(|_| !self.partitions_unknown);
            let topic = TopicMetadata {
                id,
                created_ms: stamp.time_ms,
                configs_changed_ms: stamp.time_ms.or(history_from_ms),
                partitions: partitions
                    .map(|(n, changes)| (n, changes.into_model(cleared_at).into()))
                    .collect(),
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

/// What a `ConfigRecord` sets, if that is one of the settings of a log. No other value is kept,
/// since it could be a secret.
pub fn setting(record: &Struct) -> Option<(Resource, String)> {
    let (name, key) = (record.text("resourceName")?, record.text("name")?);
    let (resource, scope) = match record.int("resourceType")? {
        2 => (Resource::Topic(name.to_owned()), Scope::Topic(name)),
        4 if name.is_empty() => (Resource::Cluster, Scope::Cluster),
        4 => (Resource::Broker(name.parse().ok()?), Scope::Cluster),
        _ => return None,
    };
    scope.knows(key).then(|| (resource, key.to_owned()))
}
