//! The definition of one topic, in whatever words a tool uses for its parts.

use super::intake::{Intake, Owner, Pair, is_placeholder, reference_in};
use super::{describe, tree};
use crate::base::error::Result;
use crate::base::pattern;
use crate::base::units::{DAY, HOUR, MINUTE, SECOND};
use crate::base::yaml::Node;
use crate::settings::keys::Spelling;
use crate::settings::misplaced::is_about_storage;
use crate::settings::strict::split_pairs;
use crate::settings::{ManagedBy, Scope, Tool, UnknownCause, Unread};

pub const NAME: &[&str] = &["topicName", "topic_name", "topic", "name"];
pub const CONFIG: &[&str] = &[
    "config",
    "configs",
    "configuration",
    "settings",
    "options",
    "properties",
    "topic_config",
    "topicConfig",
    "topicConfiguration",
    "config_entries",
    "configEntries",
];
pub const PARTITIONS: &[&str] = &[
    "partitions",
    "partitionCount",
    "partitions_count",
    "partitionsCount",
    "partition_count",
    "numPartitions",
    "num_partitions",
    "num.partitions",
];
const REPLICAS: &[&str] = &[
    "replicas",
    "replicationFactor",
    "replication_factor",
    "replica_factor",
    "replication",
    "replication.factor",
];
/// Parts of a definition whose keys are not the topic's settings.
const OTHER_PARTS: &[&str] =
    &["metadata", "labels", "annotations", "tags", "tag", "lifecycle", "status", "schemas"];

/// A topic as a file defines it.
pub struct Definition<'a> {
    pub tool: Tool,
    /// Empty or a placeholder if it is unknown.
    pub name: &'a str,
    /// The map that holds the counts and the settings.
    pub body: &'a Node,
    /// Where the definition starts.
    pub start: &'a Node,
    /// Settings from elsewhere, which the topic's own settings beat.
    pub inherited: Vec<Pair>,
    /// Keys, or with `None` all unlisted keys, whose value is unknown.
    pub unknown: Vec<(Option<Spelling>, UnknownCause)>,
    pub resource: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub cluster: Option<&'a str>,
}

impl<'a> Definition<'a> {
    pub fn new(tool: Tool, name: &'a str, body: &'a Node) -> Self {
        let (inherited, unknown) = (Vec::new(), Vec::new());
        Self {
            tool,
            name,
            body,
            start: body,
            inherited,
            unknown,
            resource: None,
            namespace: None,
            cluster: None,
        }
    }

    /// Whether the tool passes its keys to Kafka as they are written.
    fn takes_kafka_keys(&self) -> bool {
        !matches!(self.tool, Tool::TerraformAiven | Tool::Nais | Tool::Other)
    }

    /// Adds the topic.
    pub fn add(mut self, intake: &mut Intake<'_>) -> Result<()> {
        let mut pairs = self.settings();
        let mut count = |names: &[&str]| {
            let in_config = !self.takes_kafka_keys() || self.tool == Tool::JulieOps;
            let listed =
                pairs.extract_if(.., |pair| in_config && names.contains(&&*pair.key)).last();
            self.body.field(names).map(str::to_owned).or(listed.map(|pair| pair.value))
        };
        let counts = [count(PARTITIONS), count(REPLICAS)];
        let origin = intake.origin_of(self.start);
        let scope = intake.topic(self.name, self.start.line());
        if scope == Scope::UnnamedTopic {
            let name = self.name.to_owned();
            intake.loose(
                if self.unknown.is_empty() { Owner::Nameless(name) } else { Owner::Unlisted(name) },
                pairs,
                origin,
            );
            return Ok(());
        }
        intake.counts(scope, counts.each_ref().map(Option::as_deref), self.body.line());
        intake.all_written(scope, &pairs)?;
        for entry in CONFIG
            .iter()
            .filter_map(|key| self.body.get(key))
            .flat_map(Node::items)
            .filter(|entry| entry.get("source").is_some())
        {
            describe::entry(intake, entry, self.name);
        }
        for (key, cause) in self.unknown {
            intake.unknown(scope, key, origin.clone(), cause);
        }
        // These tools remove any override that the file does not list.
        if matches!(self.tool, Tool::Strimzi | Tool::Terraform | Tool::Jikkou | Tool::JulieOps) {
            intake.whole(scope);
        }
        let topic = intake.settings.topic_mut(self.name);
        let (resource, namespace) =
            (self.resource.map(str::to_owned), self.namespace.map(str::to_owned));
        let file = origin.file().unwrap_or_default().to_owned();
        topic.managed_by =
            Some(ManagedBy { tool: self.tool, file, line: self.start.line(), resource, namespace });
        if self.cluster.is_some_and(|own| {
            topic.cluster.replace(own.to_owned()).is_some_and(|other| other != own)
        }) {
            intake
                .settings
                .remarks
                .push(origin.remark(Unread::TwoClusters { what: self.name.to_owned() }));
        }
        Ok(())
    }

    /// Every setting under Kafka's name for it, weakest first. Notes what is not understood.
    fn settings(&mut self) -> Vec<Pair> {
        let mut own = Vec::new();
        for (key, child) in self.body.entries().filter(|(key, _)| !OTHER_PARTS.contains(key)) {
            let is_topicctl_retention = self.tool == Tool::Topicctl && key == "retentionMinutes";
            let translated = tree::pair(key, child).and_then(|pair| translate(&pair));
            match translated {
                _ if CONFIG.contains(&key) => self.config(child, &mut own),
                // For topicctl, 0 means that the key is not set.
                Some(pair) if is_topicctl_retention => {
                    own.extend((pair.value != "0").then_some(pair))
                }
                Some(pair) if self.tool == Tool::Other || self.tool == Tool::Ansible => {
                    own.push(pair)
                }
                _ if is_placeholder(key) => self.note_placeholder(key),
                _ => self.note_storage_keys(key, child),
            }
        }
        let mut pairs = std::mem::take(&mut self.inherited);
        pairs.retain(|pair| own.iter().all(|own| own.key != pair.key));
        pairs.append(&mut own);
        pairs
    }

    /// Reads a map of settings, a list of them, or `a=1,b=2`.
    fn config(&mut self, config: &Node, pairs: &mut Vec<Pair>) {
        if let Some(text) = config.text().filter(|text| !text.trim().is_empty()) {
            for (_, key, value) in
                text.lines().filter(|line| !line.trim().is_empty()).flat_map(split_pairs)
            {
                match value.filter(|_| !is_placeholder(key)) {
                    Some(value) => pairs.push(Pair::at(key, value, config)),
                    None => self.note_placeholder(key),
                }
            }
        }
        for item in config.items().iter().filter(|item| item.get("source").is_none()) {
            match item.field(&["name", "key"]).zip(item.get("value")) {
                Some((key, value)) => pairs.extend(tree::pair(key, value)),
                None => self.config(item, pairs),
            }
        }
        if config.pairs().iter().any(|(key, _)| key.text().is_none()) {
            self.note_placeholder("");
        }
        for (key, child) in config.entries() {
            match tree::pair(key, child) {
                _ if is_placeholder(key) || key == "<<" => self.note_placeholder(key),
                Some(pair) if self.takes_kafka_keys() => pairs.push(pair),
                Some(pair) => match translate(&pair) {
                    Some(translated) => pairs.push(translated),
                    None if is_about_storage(key) && !key.contains('.') => {
                        self.note_storage_keys(key, child)
                    }
                    None => pairs.push(pair),
                },
                None => self.note_storage_keys(key, child),
            }
        }
    }

    fn note_placeholder(&mut self, text: &str) {
        self.unknown.push((None, UnknownCause::Placeholder(reference_in(text))));
    }

    /// Notes a storage key at or below a part of the definition that is not otherwise read.
    fn note_storage_keys(&mut self, key: &str, node: &Node) {
        if is_about_storage(key) && pattern!(r"^[\w.-]{1,80}$").is_match(key) {
            self.unknown.push((None, UnknownCause::Key(key.to_owned())));
        } else {
            node.entries().for_each(|(key, child)| self.note_storage_keys(key, child));
            node.items().iter().for_each(|item| self.note_storage_keys("", item));
        }
    }
}

/// `retentionMs` or `retention_ms` with dots.
pub fn dotted(name: &str) -> String {
    pattern!("([a-z])([A-Z])")
        .replace_all(name, "$1.$2")
        .replace(['_', '-'], ".")
        .to_ascii_lowercase()
}

/// A tool's spelling of a topic setting as Kafka's: `cleanupPolicy`, `retention_ms`, `retentionHours`.
pub fn translate(pair: &Pair) -> Option<Pair> {
    let name = match dotted(&pair.key) {
        _ if pair.key.contains('.') => Spelling::of_topic(&pair.key)?.name.to_owned(),
        name if name == "minimum.in.sync.replicas" || name == "min.in.sync.replicas" => {
            "min.insync.replicas".to_owned()
        }
        name => name,
    };
    if Spelling::of_topic(&name).is_some() {
        return Some(Pair { key: name, ..pair.clone() });
    }
    let (stem, unit) = name.rsplit_once('.')?;
    let units = [("seconds", SECOND), ("minutes", MINUTE), ("hours", HOUR), ("days", DAY)];
    let (_, factor) = units.into_iter().find(|(known, _)| *known == unit)?;
    let key = Spelling::of_topic(&format!("{stem}.ms"))?.name.to_owned();
    let value = match pair.value.parse::<i64>() {
        Ok(special @ ..0) => special.to_string(),
        Ok(number) => number.checked_mul(factor)?.to_string(),
        Err(_) => Some(pair.value.clone()).filter(|value| is_placeholder(value))?,
    };
    Some(Pair { key, value, ..pair.clone() })
}
