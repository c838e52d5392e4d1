//! Walks a tree, and hands each part to the reader for its tool. What is left is searched for
//! container environments, Helm values and the topic lists of tools that klogscan does not know.

use super::container::{Container, key};
use super::definition::{self, CONFIG, Definition, NAME, PARTITIONS};
use super::intake::{Intake, Owner, Pair, is_placeholder};
use super::shared::Shared;
use super::sources::Source;
use super::{ansible, asyncapi, describe, env, group, lines, spring, strimzi, tools, tree};
use crate::base::error::Result;
use crate::base::pattern;
use crate::base::yaml::{self, Content, MAX_DEPTH, Node};
use crate::settings::Tool;
use crate::settings::keys::Spelling;
use crate::settings::misplaced::is_about_storage;

/// Keys below which the settings are a client's or stale, if they are settings at all.
const NOT_SETTINGS: &[&str] =
    &["annotations", "managedFields", "status", "producer", "consumer", "zookeeper", "synonyms"];

impl Shared {
    pub fn collect(sources: &[Source]) -> Self {
        let mut shared = Self { ansible: ansible::Tasks::expand(sources), ..Self::default() };
        let owned = |(name, node): (&str, &Node)| (name.to_owned(), node.clone());
        for (place, source) in sources.iter().enumerate() {
            for root in source.documents() {
                shared.config_maps.extend(tools::jikkou_config_maps(root).into_iter().map(owned));
                let plans = tools::julie_plans(root);
                if plans
                    .iter()
                    .flat_map(|(_, config)| config.entries())
                    .any(|(key, _)| key.contains('.'))
                {
                    shared.plans.extend(plans.into_iter().map(owned));
                    shared.suppliers.push(place);
                }
            }
        }
        shared
    }

    /// Whether a source is of use even if it defines nothing itself.
    pub fn is_supplier(&self, place: usize) -> bool {
        self.suppliers.contains(&place) || self.ansible.suppliers.contains(&place)
    }
}

/// Adds all that one document says.
pub fn read(intake: &mut Intake<'_>, root: &Node, shared: &Shared) -> Result<()> {
    Walk::new(intake, shared).document(root)
}

/// Where a node is.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    /// The name that the nearest map above gives itself.
    name: &'a str,
    container: Option<Container>,
}

/// A walk through one document.
pub struct Walk<'a, 'i> {
    intake: &'a mut Intake<'i>,
    shared: &'a Shared,
    /// The keys from the root down to the current node.
    path: Vec<String>,
    /// The Terraform address of the resource or module that is being read.
    address: Option<&'a str>,
}

impl<'a, 'i> Walk<'a, 'i> {
    fn new(intake: &'a mut Intake<'i>, shared: &'a Shared) -> Self {
        Self { intake, shared, path: Vec::new(), address: None }
    }

    /// Reads the arguments of a Terraform resource or module. `key` is its type or its address.
    pub fn arguments(
        intake: &'a mut Intake<'i>,
        shared: &'a Shared,
        key: &str,
        address: &'a str,
        node: &Node,
    ) -> Result<()> {
        let mut walk = Self { address: Some(address), ..Self::new(intake, shared) };
        walk.below(key, node, Place::default())
    }

    fn document(&mut self, root: &Node) -> Result<()> {
        if root.get("asyncapi").is_some() {
            return asyncapi::read(self.intake, root);
        }
        if tools::is_jikkou(root) {
            return tools::jikkou(self.intake, root, self.shared);
        }
        if root.entries().any(|(key, _)| key == "spring" || key.starts_with("spring.")) {
            let leaves = tree::leaves(root).into_iter().map(|(key, pair)| Pair { key, ..pair });
            spring::read(self.intake, &leaves.collect::<Vec<_>>())?;
        }
        let is_plans_file = root.pairs().len() == 1 && !tools::julie_plans(root).is_empty();
        if is_plans_file
            || tools::topicctl(self.intake, root)?
            || tools::julie(self.intake, root, self.shared)?
        {
            return Ok(());
        }
        self.visit(root, Place::default())
    }

    /// The key that the current node is under, or with `up` a key further above.
    fn key(&self, up: usize) -> &str {
        self.path.iter().rev().nth(up).map_or("", String::as_str)
    }

    fn below(&mut self, key: &str, node: &Node, place: Place<'_>) -> Result<()> {
        self.path.push(key.to_owned());
        let result = self.visit(node, place);
        self.path.pop();
        result
    }

    fn visit(&mut self, node: &Node, place: Place<'_>) -> Result<()> {
        if let Some(topics) = self.shared.ansible.topics_of(node) {
            return topics.iter().try_for_each(|topic| ansible::add(self.intake, topic));
        }
        let (kind, api) = (node.field(&["kind"]), node.field(&["apiVersion"]).unwrap_or(""));
        match (&node.content, kind, node.at(&["spec", "kafka"])) {
            (Content::Null, ..) => Ok(()),
            (Content::Scalar(text), ..) => self.scalar(node, text),
            (Content::List(_), ..) => self.list(node, place),
            (_, Some("KafkaTopic"), _) => strimzi::topic(self.intake, node),
            (_, Some("Kafka"), Some(kafka)) => strimzi::cluster(self.intake, node, kafka),
            (_, Some("KafkaNodePool"), _) => {
                strimzi::node_pool(self.intake, node);
                Ok(())
            }
            (_, Some("Topic"), _) if api.contains("nais.io") => tools::nais(self.intake, node),
            (_, Some("Secret" | "CustomResourceDefinition"), _) => Ok(()),
            (_, Some(kind), _) if pattern!("^Kafka(Connect|Mirror|Bridge|User)").is_match(kind) => {
                Ok(())
            }
            _ => self.map(node, place),
        }
    }

    /// Reads a string that holds a command, properties or another YAML document.
    fn scalar(&mut self, node: &Node, text: &str) -> Result<()> {
        let key = self.key(0).to_owned();
        let is_multiline = text.trim_end().contains('\n');
        if key == "image" {
            env::image_version(self.intake, text);
        } else if is_placeholder(text)
            && !is_multiline
            && pattern!(r"(?i)^(kafka_?)?topics$").is_match(&key)
            && self.address.is_some()
        {
            self.intake.loose(
                Owner::Unlisted(text.to_owned()),
                Vec::new(),
                self.intake.origin_of(node),
            );
        } else if is_multiline
            && self.path.len() < MAX_DEPTH
            && tree::looks_like(text)
            && pattern!(r"(?i-u)kafka|topic|retention|segment|cleanup").is_match(text)
            && let Ok(documents) =
                yaml::parse(&self.intake.name, &("\n".repeat(node.line().saturating_sub(1)) + text))
        {
            self.path.push(String::new());
            let result = documents.iter().try_for_each(|root| self.document(root));
            self.path.pop();
            return result;
        } else if is_multiline || is_embedded(&key, text) {
            return lines::read(self.intake, text, node.line(), Some(&key));
        }
        Ok(())
    }

    /// The name of the topic that a map defines, if it defines one.
    fn topic_name<'n>(&'n self, node: &'n Node, place: Place<'n>) -> Option<&'n str> {
        let listed = |key: &str| pattern!("(?i)topics$").is_match(key);
        let configs =
            || CONFIG.iter().filter_map(|key| node.get(key)).chain([node]).flat_map(tree::pairs);
        let only_topics_have = |pair: Pair| {
            definition::translate(&pair).is_some_and(|it| Spelling::of_broker(&it.key).is_none())
        };
        // Flat keys such as `retentionDays` are common outside Kafka too.
        let has_kafka_key = || {
            CONFIG.iter().filter_map(|key| node.get(key)).flat_map(tree::pairs).any(|pair| {
                Spelling::of_topic(&pair.key.replace('_', ".")).is_some() && only_topics_have(pair)
            })
        };
        let of_broker = || {
            group::is_broker_section(self.key(0))
                || configs().any(|pair| {
                    group::is_broker_key(&pair.key) && !PARTITIONS.contains(&&*pair.key)
                })
        };
        let is_counted = node.field(&PARTITIONS[..PARTITIONS.len() - 2]).is_some();
        let is_defined = is_counted || (has_kafka_key() && !of_broker());
        let is_in_list = listed(self.key(0)) && node.field(&["value"]).is_none();
        match node.field(NAME) {
            Some(name) => (is_defined
                || is_in_list
                || (listed(self.key(1)) && configs().any(only_topics_have)))
            .then_some(name),
            None if listed(self.key(1)) && !CONFIG.contains(&self.key(0)) => {
                let is_template =
                    pattern!(r"(?i)^_?(defaults?|common|global)$").is_match(self.key(0));
                (!is_template && (is_defined || configs().any(only_topics_have)))
                    .then(|| self.key(0))
            }
            None => {
                (is_defined && ["spec", "forProvider"].contains(&self.key(0))).then_some(place.name)
            }
        }
    }

    fn map(&mut self, node: &Node, place: Place<'_>) -> Result<()> {
        if describe::entry(self.intake, node, place.name) {
            return Ok(());
        }
        if let Some(name) = self.topic_name(node, place).map(str::to_owned) {
            return Definition {
                resource: self.address,
                ..Definition::new(Tool::Other, &name, node)
            }
            .add(self.intake);
        }
        let name = node.field(&NAME[..3]).or_else(|| node.get("metadata")?.field(&["name"]));
        let place = Place {
            name: name.unwrap_or(place.name),
            container: Container::of(node).or(place.container),
        };
        let (variables, others): (Vec<_>, Vec<_>) =
            tree::pairs(node).into_iter().partition(|pair| key(&pair.key).is_some());
        env::read(self.intake, &variables, self.path.is_empty(), place.container)?;
        self.settings(node, others)?;
        // Compose applies an extension field only where a service refers to it.
        let is_extension = |key: &str| key.starts_with("x-") && node.get("services").is_some();
        let mut children =
            node.entries().filter(|(key, _)| !NOT_SETTINGS.contains(key) && !is_extension(key));
        children.try_for_each(|(key, child)| self.below(key, child, place))
    }

    /// Reads the keys of a map that is no topic's definition.
    fn settings(&mut self, node: &Node, pairs: Vec<Pair>) -> Result<()> {
        let in_broker_section = group::is_broker_section(self.key(0))
            || (group::is_broker_section(self.key(1)) && CONFIG.contains(&self.key(0)))
            || (self.path.is_empty() && group::is_broker_file(&self.intake.name));
        let above = |wanted: &regex::Regex| self.path.iter().any(|key| wanted.is_match(key));
        let is_root = self.path.is_empty() && !self.intake.in_folder;
        let is_about_kafka = is_root || above(pattern!("(?i)kafka|broker|controller|msk"));
        let (mut settings, mut rest) = (Vec::new(), Vec::new());
        for mut pair in pairs {
            // A fragment of JSON is read as YAML, which leaves its commas on the values.
            pair.value.truncate(pair.value.trim_end_matches(',').len());
            let is_prefixed = pair.key.starts_with("kafka_");
            match group::respelled(&pair) {
                Some(pair)
                    if pair.key.starts_with("log.")
                        && (is_about_kafka
                            || is_prefixed
                            || self.intake.is_about_kafka_by_name()) =>
                {
                    settings.push(pair)
                }
                // Clients have keys such as `messageMaxBytes` too.
                Some(pair) if in_broker_section || is_root || is_prefixed => settings.push(pair),
                Some(respelled) if respelled.key.starts_with("log.") && !self.intake.in_folder => {
                    rest.push(pair)
                }
                None if pair.key.contains(['.', ',']) || pair.key == "preallocate" => {
                    settings.push(pair)
                }
                _ if is_about_storage(&pair.key)
                    && (in_broker_section || above(pattern!("(?i)topic"))) =>
                {
                    rest.push(pair)
                }
                _ => {}
            }
        }
        let is_known = |pair: &Pair| Spelling::of(&pair.key).is_some();
        let only_brokers_have = |pair: &Pair| {
            group::is_sure_broker_key(&pair.key, self.intake.in_folder)
                && (pair.key != "message.max.bytes" || is_root)
        };
        if (in_broker_section && settings.iter().any(is_known))
            || settings.iter().any(only_brokers_have)
        {
            group::broker(self.intake, &settings, None)?;
        } else if self
            .path
            .iter()
            .all(|key| key == "spec" || key == "topic" || CONFIG.contains(&&**key))
            && settings
                .iter()
                .any(|pair| group::is_topic_key(&pair.key) || (is_root && is_known(pair)))
        {
            self.intake.loose(
                Owner::Nameless(String::new()),
                settings,
                self.intake.origin_of(node),
            );
        } else {
            rest.extend(settings.into_iter().filter(|pair| group::is_storage_key(&pair.key)));
        }
        if let Some(first) = rest.first() {
            let origin = self.intake.origin(first);
            self.intake.loose(Owner::Unknown, rest, origin);
        }
        Ok(())
    }

    /// Reads a list: of variables, of a command's words, or of anything else.
    fn list(&mut self, node: &Node, place: Place<'_>) -> Result<()> {
        let words: Option<Vec<&str>> = node.items().iter().map(|item| item.text()).collect();
        if let Some(words) = words
            .filter(|words| words.iter().any(|word| word.starts_with("--") && !word.contains('\n')))
        {
            let key = self.key(0).to_owned();
            return lines::read(self.intake, &shell_words::join(words), node.line(), Some(&key));
        }
        let mut variables = Vec::new();
        for item in node.items() {
            let assignment = item.text().map(|text| text.split_once('=').unwrap_or((text, "")));
            let named = || Some((item.field(&["name"])?, item.field(&["value"]).unwrap_or("")));
            match assignment.or_else(named).filter(|(name, _)| key(name).is_some()) {
                // A container gets the quotes too. Without an image, this may be a list for a shell.
                Some((name, value)) if place.container.is_some() => {
                    variables.push(Pair::at(name, value, item))
                }
                Some((name, value)) => {
                    variables.push(Pair::at(name, super::paste::unquoted(value), item))
                }
                None => self.visit(item, place)?,
            }
        }
        env::read(self.intake, &variables, self.path.is_empty(), place.container)
    }
}

/// Whether a one-line string is a command, or a block of properties that has only one.
fn is_embedded(key: &str, text: &str) -> bool {
    let property =
        text.split_once('=').is_some_and(|(name, _)| Spelling::of(name.trim()).is_some());
    text.contains("kafka-") || (property && !key.starts_with("KAFKA_"))
}
