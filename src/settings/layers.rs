//! All that is known about a cluster's settings, in layers by whom each value applies to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::keys::Spelling;
use super::source::{Candidate, Level, Origin, Precedence};
use super::unusable::Unusable;
use super::{BrokerPool, KafkaVersion, ManagedBy, Misplaced, NodeConfig, Release, Remark, value};

/// Whom a value applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope<'a> {
    /// An override of one topic.
    Topic(&'a str),
    /// An override of a topic whose name the paste has lost. It applies to all but internal ones.
    UnnamedTopic,
    /// A dynamic setting of one broker, or of whichever broker answered a tool.
    Broker(Option<i32>),
    /// A dynamic default for all brokers.
    Cluster,
    /// A broker's start-up configuration, with its node id if that is given.
    Static(Option<i32>),
    /// A default, as a running broker reported it.
    Default,
}

impl<'a> Scope<'a> {
    /// The topic's name, if it has one.
    pub(super) fn topic(self) -> Option<&'a str> {
        if let Self::Topic(name) = self { Some(name) } else { None }
    }

    /// Whether it takes topic keys rather than broker keys.
    pub(super) fn is_topic(self) -> bool {
        matches!(self, Self::Topic(_) | Self::UnnamedTopic)
    }

    /// The key called `name`, if it means anything here.
    pub(super) fn key(self, name: &str) -> Option<Spelling> {
        match self {
            Self::Topic(_) | Self::UnnamedTopic => Spelling::of_topic(name),
            Self::Default => Spelling::of_broker(name).or_else(|| Spelling::of_topic(name)),
            _ => Spelling::of_broker(name),
        }
    }

    /// Whether a key from the disk is worth adding: one of the table's, even at the wrong level.
    pub fn knows(self, name: &str) -> bool {
        self.key(name).is_some() || Spelling::of_topic(name).is_some()
    }

    /// A value that a file gives here.
    pub(super) fn candidate(
        self,
        key: Spelling,
        value: String,
        origin: Origin,
        precedence: Precedence,
    ) -> Candidate {
        let unnamed = self == Self::UnnamedTopic;
        Candidate { precedence, unnamed, ..Candidate::new(key, value, self.level(), origin) }
    }

    pub(super) fn level(self) -> Level {
        match self {
            Self::Topic(_) | Self::UnnamedTopic => Level::Topic,
            Self::Broker(_) => Level::Broker,
            Self::Cluster => Level::Cluster,
            Self::Static(_) => Level::Static,
            Self::Default => Level::Default,
        }
    }
}

/// What the disk told about topic overrides and dynamic defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DiskSettings {
    /// There is no metadata log: ZooKeeper, a lone partition, or no PATH at all.
    #[default]
    Absent,
    /// The metadata log was replayed.
    Complete,
    /// There is a metadata log, but it could not be read, or not all of it.
    Unreadable,
}

/// The values of one scope.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    pub values: Vec<Arc<Candidate>>,
    /// What files set here to a value that is unknown, or that Kafka refuses.
    pub unusable: Vec<Unusable>,
    /// Settings, by index, that a file shows or makes unset here, whatever the disk says.
    pub unset: Vec<usize>,
    /// Settings, by index, that the metadata log shows being removed, and when.
    pub removed_ms: Vec<(usize, i64)>,
    /// A file gave the whole of this layer, so what it leaves out is not set.
    pub whole: bool,
}

impl Layer {
    /// Notes that a broker's report shows no value here, whatever the disk has.
    pub fn show_unset(&mut self, index: usize) {
        if !self.unset.contains(&index) {
            self.unset.push(index);
        }
        self.values.retain(|old| old.key.index != index || old.origin != Origin::Disk);
    }

    /// Removes a setting, as `--delete-config` does.
    pub fn delete(&mut self, index: usize) {
        self.show_unset(index);
        self.values.retain(|old| old.key.index != index);
        self.unusable.retain(|old| old.key.is_none_or(|key| key.index != index));
    }
}

/// A topic that some source names.
#[derive(Clone, Debug, Default)]
pub struct Topic {
    /// The number of partitions, where a source gives it.
    pub partitions: Option<u32>,
    /// The replication factor, where a source gives it.
    pub replicas: Option<u32>,
    /// A file gives the partition count or the replication factor, but its value is unknown.
    pub counts_unknown: bool,
    /// The cluster that a file defines it for.
    pub(super) cluster: Option<String>,
    /// Where a file first names it. `None` if only the disk does.
    pub named_at: Option<Origin>,
    /// The tool whose file defines it.
    pub managed_by: Option<ManagedBy>,
    pub(super) layer: Layer,
}

/// Layers of values with their sources. Files, flags and the disk may be added in any order.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub(super) flags: Vec<Arc<Candidate>>,
    /// The brokers of a cluster share these until one of them differs.
    pub(super) topics: Arc<BTreeMap<String, Topic>>,
    pub(super) unnamed_topic: Layer,
    pub(super) brokers: BTreeMap<Option<i32>, Layer>,
    pub(super) cluster: Layer,
    pub(super) statics: BTreeMap<Option<i32>, Layer>,
    pub(super) defaults: Layer,
    pub(super) disk: DiskSettings,
    pub(super) nodes: Vec<NodeConfig>,
    pub(super) described: Arc<Vec<super::described::DescribedPartition>>,
    pub(super) pools: Vec<BrokerPool>,
    /// The release, and who said so.
    release: Option<(Release, String)>,
    /// A release that the keys in a file suggest, used only if nothing names one.
    pub(super) version_hint: Option<KafkaVersion>,
    /// What the readers had to say about their input.
    pub(super) remarks: Vec<Remark>,
    /// How many values files and flags have given.
    pub(super) given: u32,
}

impl Settings {
    /// Adds a value from the metadata log, with the time of its record if that is known. `None`
    /// says that the key was removed at that time. Keys that klogscan does not know are dropped.
    pub fn add_from_disk(
        &mut self,
        scope: Scope<'_>,
        key: &str,
        value: Option<&str>,
        changed_ms: Option<i64>,
    ) {
        let Some(key) = scope.key(key) else {
            // Kafka stores any key on a broker, and never reads a topic's there.
            let stray = value.filter(|_| !scope.is_topic() && Spelling::of_topic(key).is_some());
            let misplaced = stray.and_then(|value| Misplaced::find(scope, key, value));
            self.remarks.extend(misplaced.map(|it| Origin::Disk.remark(it)));
            return;
        };
        let layer = self.layer(scope);
        layer.values.retain(|old| old.origin != Origin::Disk || old.key.name != key.name);
        match value.map(|written| value::parse(key, written, None)) {
            None => layer.removed_ms.extend(changed_ms.map(|at_ms| (key.index, at_ms))),
            Some(Ok(value)) if !layer.unset.contains(&key.index) => {
                let candidate = Candidate::new(key, value, scope.level(), Origin::Disk);
                layer.values.push(Arc::new(Candidate { changed_ms, ..candidate }));
            }
            Some(_) => {}
        }
    }

    /// Names a topic that the disk has. Counts that a file has given are kept.
    pub fn add_topic_from_disk(
        &mut self,
        name: &str,
        partitions: Option<u32>,
        replicas: Option<u32>,
    ) {
        let topic = self.topic_mut(name);
        topic.partitions = topic.partitions.or(partitions);
        topic.replicas = topic.replicas.or(replicas);
    }

    /// Says how much the disk told.
    pub fn set_disk(&mut self, disk: DiskSettings) {
        self.disk = disk;
    }

    /// How much the disk told.
    pub fn disk(&self) -> DiskSettings {
        self.disk
    }

    /// Names the release, unless an earlier and so better source has. `source` completes "Kafka
    /// 3.9, from ...".
    pub fn infer_version(&mut self, version: KafkaVersion, source: &str) {
        self.infer_release(Release::exactly(version), source);
    }

    /// The same, for a source that shows only a range of releases.
    pub fn infer_release(&mut self, release: Release, source: &str) {
        self.release.get_or_insert_with(|| (release, source.to_owned()));
    }

    /// The releases that the broker may be running.
    pub fn release(&self) -> Release {
        let hinted =
            || self.version_hint.map(|newest| Release::between(KafkaVersion::OLDEST, newest));
        self.release.as_ref().map(|(release, _)| *release).or_else(hinted).unwrap_or(Release::ANY)
    }

    /// The release whose defaults and ranges apply.
    pub fn version(&self) -> KafkaVersion {
        self.release().likely
    }

    /// Who named the release, or `None` if it is assumed.
    pub fn version_source(&self) -> Option<&str> {
        self.release.as_ref().map(|(_, source)| source.as_str())
    }

    /// Whether `--set` gave anything.
    pub fn has_overrides(&self) -> bool {
        !self.flags.is_empty()
    }

    /// The settings as they are without `--set`.
    pub fn without_overrides(&self) -> Self {
        Self { flags: Vec::new(), ..self.clone() }
    }

    /// The topics named anywhere, in order of name.
    pub fn topics(&self) -> impl Iterator<Item = (&str, &Topic)> {
        self.topics.iter().map(|(name, topic)| (name.as_str(), topic))
    }

    /// One topic, if it is named anywhere.
    pub fn topic(&self, name: &str) -> Option<&Topic> {
        self.topics.get(name)
    }

    /// The nodes that files describe, one for each file or container.
    pub fn node_configs(&self) -> &[NodeConfig] {
        &self.nodes
    }

    /// The brokers that Strimzi resources ask for.
    pub fn broker_pools(&self) -> &[BrokerPool] {
        &self.pools
    }

    /// Every layer but the defaults.
    pub(super) fn layers(&self) -> impl Iterator<Item = &Layer> {
        let topics = self.topics.values().map(|topic| &topic.layer);
        let brokers = self.statics.values().chain(self.brokers.values());
        brokers.chain([&self.cluster, &self.unnamed_topic]).chain(topics)
    }

    pub(super) fn topic_mut(&mut self, name: &str) -> &mut Topic {
        Arc::make_mut(&mut self.topics).entry(name.to_owned()).or_default()
    }

    pub(super) fn layer(&mut self, scope: Scope<'_>) -> &mut Layer {
        match scope {
            Scope::Topic(name) => &mut self.topic_mut(name).layer,
            Scope::UnnamedTopic => &mut self.unnamed_topic,
            Scope::Broker(id) => self.brokers.entry(id).or_default(),
            Scope::Cluster => &mut self.cluster,
            Scope::Static(id) => self.statics.entry(id).or_default(),
            Scope::Default => &mut self.defaults,
        }
    }

    /// Adds a checked value from a file. It replaces the file's own earlier value for that key,
    /// unless that is the same.
    pub(super) fn add(&mut self, scope: Scope<'_>, key: Spelling, value: String, origin: Origin) {
        self.given += 1;
        let precedence = Precedence::Given(self.given);
        let Layer { values, unusable, .. } = self.layer(scope);
        unusable.retain(|old| old.key.is_none_or(|old| old.name != key.name));
        let repeats =
            |old: &Arc<Candidate>| old.key.name == key.name && old.origin.file() == origin.file();
        if values.iter().rfind(|old| repeats(old)).is_some_and(|old| old.value == value) {
            return;
        }
        // The one before the last is kept, to be reported as beaten.
        if values.iter().filter(|old| repeats(old)).count() > 1 {
            let oldest = values.iter().position(repeats);
            oldest.map(|oldest| values.remove(oldest));
        }
        values.push(Arc::new(scope.candidate(key, value, origin, precedence)));
    }
}
