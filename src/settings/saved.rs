//! What `--config` gave, in a form that a bundle can carry.
//!
//! It holds only known keys with checked values, and so no secret. Fields are never renamed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::keys::{KEYS, Spelling};
use super::layers::Layer;
use super::source::{Attestation, Origin, Precedence};
use super::unusable::{Fault, Unusable};
use super::{
    BrokerPool, ManagedBy, NodeConfig, Remark, RemarkKind, SavedRemark, Scope, Settings,
    UnknownCause, value,
};

/// The settings from files, without `--set` and without the disk's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    layers: Vec<SavedLayer>,
    version: Option<String>,
    version_hint: Option<String>,
    /// The code, severity and message of each remark about the files.
    remarks: Vec<SavedRemark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nodes: Vec<NodeConfig>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pools: Vec<BrokerPool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Owner {
    Topic {
        name: String,
        partitions: Option<u32>,
        replicas: Option<u32>,
        file: String,
        line: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        managed_by: Option<ManagedBy>,
    },
    UnnamedTopic,
    Broker(Option<i32>),
    Cluster,
    Static(Option<i32>),
    Default,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedLayer {
    owner: Owner,
    values: Vec<SavedValue>,
    /// The keys that a file shows or makes unset.
    unset: Vec<String>,
    whole: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unknown: Vec<SavedUnknown>,
}

/// A value that could not be evaluated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedUnknown {
    key: Option<String>,
    file: String,
    line: usize,
    cause: UnknownCause,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedValue {
    key: String,
    /// In the unit of `key`.
    value: String,
    file: String,
    line: usize,
    standing: Attestation,
    /// Its place among all the values given: a later one beats an earlier one.
    order: u32,
}

impl Saved {
    /// Keeps only what the metadata log cannot have: static settings, and who manages a topic.
    pub fn drop_dynamic_values(&mut self) {
        self.layers.retain_mut(|layer| match &layer.owner {
            Owner::Static(_) | Owner::Default => true,
            Owner::Topic { managed_by: Some(_), .. } => {
                (layer.values, layer.unset, layer.unknown) = Default::default();
                layer.whole = false;
                true
            }
            _ => false,
        });
    }

    /// Replaces the names of topics and files, and drops whatever else can hold a name or a path.
    pub fn rename(&mut self, topic: impl Fn(&str) -> String, file: impl Fn(&str) -> String) {
        self.remarks.clear();
        self.nodes.clear();
        for pool in &mut self.pools {
            (pool.name, pool.cluster, pool.place) = (None, None, file(&pool.place));
        }
        for layer in &mut self.layers {
            if let Owner::Topic { name, file: named_in, managed_by, .. } = &mut layer.owner {
                (*name, *named_in, *managed_by) = (topic(name), file(named_in), None);
            }
            for unknown in &mut layer.unknown {
                (unknown.file, unknown.cause) =
                    (file(&unknown.file), UnknownCause::Placeholder(None));
            }
            layer.values.iter_mut().for_each(|value| value.file = file(&value.file));
        }
    }
}

impl Settings {
    /// What files and `--kafka-version` have given. `word` turns a remark into text.
    pub fn save(&self, word: impl Fn(&Remark) -> Option<SavedRemark>) -> Saved {
        let topics = self.topics().filter_map(|(name, topic)| {
            let Some(Origin::File { name: file, line, .. }) = &topic.named_at else { return None };
            let (partitions, replicas) = (topic.partitions, topic.replicas);
            let owner = Owner::Topic {
                name: name.into(),
                partitions,
                replicas,
                file: file.to_string(),
                line: *line,
                managed_by: topic.managed_by.clone(),
            };
            Some((owner, &topic.layer))
        });
        let brokers = self.brokers.iter().map(|(id, layer)| (Owner::Broker(*id), layer));
        let statics = self.statics.iter().map(|(id, layer)| (Owner::Static(*id), layer));
        let shared = [
            (Owner::UnnamedTopic, &self.unnamed_topic),
            (Owner::Cluster, &self.cluster),
            (Owner::Default, &self.defaults),
        ];
        let used = |(_, layer): &(Owner, &Layer)| {
            layer.whole
                || !layer.values.is_empty()
                || !layer.unset.is_empty()
                || !layer.unusable.is_empty()
        };
        let layers = brokers.chain(statics).chain(shared).filter(used).chain(topics);
        // An unknown value is saved as such, and reported again when the bundle is read.
        let refused = self
            .unusable_values()
            .into_iter()
            .filter(|it| matches!(it.kind, RemarkKind::Invalid(_)));
        let of_files =
            self.remarks.iter().filter(|it| it.origin != Origin::Disk).cloned().chain(refused);
        Saved {
            layers: layers.map(|(owner, layer)| SavedLayer::new(owner, layer)).collect(),
            version: self.version_source().map(|_| self.version().to_string()),
            version_hint: self.version_hint.map(|version| version.to_string()),
            remarks: of_files.filter_map(|remark| word(&remark)).collect(),
            nodes: self.nodes.clone(),
            pools: self.pools.clone(),
        }
    }

    /// Adds the files of `other`, which lose to the files that were given here.
    pub fn add_below(&mut self, other: &Self, word: impl Fn(&Remark) -> Option<SavedRemark>) {
        if self.described.is_empty() {
            self.described = other.described.clone();
        }
        self.restore(&other.save(word));
    }

    /// Adds saved settings. At one level they beat the disk, and lose to the files of this run.
    /// Whatever this version of klogscan does not know is passed over.
    pub fn restore(&mut self, saved: &Saved) {
        let parsed = |version: &Option<String>| version.as_ref()?.parse().ok();
        if let Some(version) = parsed(&saved.version) {
            self.infer_version(version, "the input");
        }
        self.version_hint = self.version_hint.or(parsed(&saved.version_hint));
        self.remarks.extend(
            saved.remarks.iter().map(|it| Origin::BuiltIn.remark(RemarkKind::Saved(it.clone()))),
        );
        // A single given file is about the node at hand, even if its id is wrong.
        let given: Vec<Option<i32>> = self.nodes.iter().map(|node| node.node_id).collect();
        let is_new = |node: &&NodeConfig| {
            given.is_empty() || (given.len() > 1 && !given.contains(&node.node_id))
        };
        self.nodes.extend(saved.nodes.iter().filter(is_new).cloned());
        if self.pools.is_empty() {
            self.pools.clone_from(&saved.pools);
        }
        saved.layers.iter().for_each(|layer| self.restore_layer(layer));
    }

    fn restore_layer(&mut self, saved: &SavedLayer) {
        let scope = match &saved.owner {
            Owner::Topic { name, partitions, replicas, file, line, managed_by } => {
                self.add_topic_from_disk(name, *partitions, *replicas);
                let topic = self.topic_mut(name);
                topic.named_at.get_or_insert(Origin::written(file.as_str(), *line));
                topic.managed_by = topic.managed_by.take().or(managed_by.clone());
                Scope::Topic(name)
            }
            Owner::UnnamedTopic => Scope::UnnamedTopic,
            Owner::Broker(id) => Scope::Broker(*id),
            Owner::Cluster => Scope::Cluster,
            Owner::Static(id) => Scope::Static(*id),
            Owner::Default => Scope::Default,
        };
        let layer = self.layer(scope);
        for unknown in &saved.unknown {
            let key = unknown.key.as_deref().and_then(|name| scope.key(name));
            let is_given = |key: Spelling| {
                layer.values.iter().any(|it| it.key.name == key.name && it.origin != Origin::Disk)
            };
            if !key.is_some_and(is_given) {
                let (origin, fault) = (
                    Origin::written(unknown.file.as_str(), unknown.line),
                    Fault::Unknown(unknown.cause.clone()),
                );
                layer.unusable.push(Unusable { key, level: scope.level(), origin, fault });
            }
        }
        for saved in &saved.values {
            // A broker's report can give a static value under the topic's key.
            let key = scope.key(&saved.key).or_else(|| Spelling::of_topic(&saved.key));
            let Some(key) = key.filter(|key| !layer.unset.contains(&key.index)) else { continue };
            let Ok(value) = value::parse(key, &saved.value, None) else { continue };
            let origin = Origin::File {
                name: saved.file.as_str().into(),
                line: saved.line,
                standing: saved.standing,
            };
            layer.values.push(Arc::new(scope.candidate(
                key,
                value,
                origin,
                Precedence::Saved(saved.order),
            )));
        }
        layer.whole |= saved.whole;
        saved
            .unset
            .iter()
            .filter_map(|name| Spelling::of(name))
            .for_each(|key| layer.show_unset(key.index));
    }
}

impl SavedLayer {
    fn new(owner: Owner, layer: &Layer) -> Self {
        let values = layer.values.iter().filter_map(|value| {
            let Origin::File { name, line, standing } = &value.origin else { return None };
            let (Precedence::Given(order) | Precedence::Saved(order)) = value.precedence else {
                return None;
            };
            let (key, file) = (value.key.name.to_owned(), name.to_string());
            Some(SavedValue {
                key,
                value: value.written(),
                file,
                line: *line,
                standing: *standing,
                order,
            })
        });
        let unset = layer.unset.iter().map(|index| KEYS[*index].name.to_owned()).collect();
        let unknown = layer.unusable.iter().filter_map(|it| {
            let (Origin::File { name, line, .. }, Fault::Unknown(cause)) = (&it.origin, &it.fault)
            else {
                return None;
            };
            Some(SavedUnknown {
                key: it.key.map(|key| key.name.to_owned()),
                file: name.to_string(),
                line: *line,
                cause: cause.clone(),
            })
        });
        Self {
            owner,
            values: values.collect(),
            unset,
            whole: layer.whole,
            unknown: unknown.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_settings_resolve_alike_and_lose_to_new_files() {
        let mut original = Settings::default();
        let paste = "log.retention.hours=2\nsegment.ms=5\nssl.key.password=hunter2\n\
                     kafka-topics --create --topic t --partitions 3 --config segment.ms=9 --config retention.bytes=$N";
        original.read_text("old", paste).unwrap();
        let json = serde_json::to_string(&original.save(|_| Some(Default::default()))).unwrap();
        assert!(!json.contains("hunter2"));
        let saved: Saved = serde_json::from_str(&json).unwrap();

        let mut restored = Settings::default();
        restored.restore(&saved);
        let resolved = |settings: &Settings| {
            serde_json::to_string(&settings.resolve(Some("t"), None)).unwrap()
        };
        assert_eq!(resolved(&restored), resolved(&original));
        assert_eq!(restored.topic("t").unwrap().partitions, Some(3));
        assert!(restored.resolve(Some("t"), None).get("retention.bytes").unwrap().is_unreadable());
        assert_eq!(restored.remarks(None).len(), 2);

        let mut newer = Settings::default();
        newer.read_text("new", "log.retention.hours=1").unwrap();
        newer.restore(&saved);
        assert_eq!(newer.resolve(None, None).log.retention_ms, 3_600_000);
    }
}
