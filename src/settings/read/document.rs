//! Finding settings in a tree: Strimzi resources, Kubernetes and compose environments, Helm values,
//! Terraform, and the JSON of admin tools.

use super::describe::{self, Entity, Section};
use super::intake::{Intake, Pair};
use super::{asyncapi, env, group, lines, tree};
use crate::base::error::Result;
use crate::base::pattern;
use crate::base::yaml::{Content, Node};
use crate::settings::keys::Spelling;
use crate::settings::{Scope, Tool};

/// What the tools call the parts of a topic's definition.
const NAME: &[&str] = &["topicName", "topic_name", "topic", "name"];
const CONFIG: &[&str] = &["config", "configs", "configuration", "settings", "topic_config"];
const PARTITIONS: &[&str] =
    &["partitions", "partitionCount", "partitions_count", "partition_count", "numPartitions"];
const REPLICAS: &[&str] = &["replicas", "replicationFactor", "replication_factor", "replication"];
/// Keys below which the settings are a client's or stale, if they are settings at all.
const NOT_SETTINGS: &[&str] =
    &["annotations", "managedFields", "status", "producer", "consumer", "zookeeper", "synonyms"];
/// Keys below which the settings are a broker's.
const OF_BROKERS: &[&str] =
    &["kafka", "broker", "controller", "configurationOverrides", "overrideConfiguration"];

/// Where a node is.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    /// The key that it is under.
    key: &'a str,
    /// The key above that.
    parent: &'a str,
    /// The name that the nearest map above gives itself.
    name: &'a str,
    depth: usize,
}

/// Adds all that one document says.
pub fn read(intake: &mut Intake<'_>, root: &Node) -> Result<()> {
    if root.get("asyncapi").is_some() {
        return asyncapi::read(intake, root);
    }
    visit(intake, root, Place::default())
}

fn visit(intake: &mut Intake<'_>, node: &Node, place: Place<'_>) -> Result<()> {
    match &node.content {
        Content::Scalar(text) if place.key == "image" => env::image(intake, text),
        Content::Scalar(text) if text.trim_end().contains('\n') || is_embedded(place.key, text) => {
            lines::read(intake, text, node.line(), Some(place.key))?;
        }
        Content::Scalar(_) | Content::Null => {}
        Content::List(_) => list(intake, node, place)?,
        Content::Map(_) => match node.field(&["kind"]) {
            Some("KafkaTopic") => strimzi_topic(intake, node)?,
            Some("Kafka") => strimzi_cluster(intake, node)?,
            Some("Secret" | "CustomResourceDefinition") => {}
            Some(kind) if pattern!("^Kafka(Connect|Mirror|Bridge|User)").is_match(kind) => {}
            _ => map(intake, node, place)?,
        },
    }
    Ok(())
}

/// Whether a one-line string is a command, or a block of properties that has only one.
fn is_embedded(key: &str, text: &str) -> bool {
    let property =
        text.split_once('=').is_some_and(|(name, _)| Spelling::of(name.trim()).is_some());
    text.contains("kafka-") || (property && !key.starts_with("KAFKA_"))
}

fn strimzi_topic(intake: &mut Intake<'_>, resource: &Node) -> Result<()> {
    let spec = resource.get("spec").unwrap_or(resource);
    let name = spec.field(NAME).or_else(|| resource.get("metadata")?.field(&["name"]));
    let scope = topic(intake, spec, name.unwrap_or(""))?;
    let metadata = |key| resource.get("metadata")?.field(&[key]);
    intake.managed(scope, Tool::Strimzi, resource.line(), metadata("name"), metadata("namespace"));
    intake.whole(scope);
    Ok(())
}

fn strimzi_cluster(intake: &mut Intake<'_>, resource: &Node) -> Result<()> {
    intake.whole(Scope::Static(None));
    let Some(kafka) = resource.at(&["spec", "kafka"]) else { return Ok(()) };
    intake.version(kafka.field(&["version"]).unwrap_or(""));
    group::broker(intake, &kafka.get("config").map(pairs).unwrap_or_default())
}

/// Adds a topic's definition.
fn topic<'n>(intake: &mut Intake<'_>, node: &Node, name: &'n str) -> Result<Scope<'n>> {
    let scope = intake.topic(name, node.line());
    intake.counts(scope, [node.field(PARTITIONS), node.field(REPLICAS)], node.line());
    for config in CONFIG.iter().filter_map(|key| node.get(key)) {
        for mut pair in pairs(config) {
            // Some Terraform providers write `retention_ms`.
            let dotted = pair.key.replace('_', ".");
            if !pair.key.contains('.') && Spelling::of_topic(&dotted).is_some() {
                pair.key = dotted;
            }
            intake.written(scope, &pair)?;
        }
        config.items().iter().for_each(|entry| _ = described(intake, entry, name));
    }
    Ok(scope)
}

/// The name of the topic that a map defines, if it defines one.
fn topic_name<'n>(node: &'n Node, place: Place<'n>) -> Option<&'n str> {
    let listed = |key: &str| pattern!("(?i)topics$").is_match(key);
    let name = node.field(NAME).or(listed(place.parent).then_some(place.key));
    let keys: Vec<_> = CONFIG.iter().filter_map(|key| node.get(key)).flat_map(pairs).collect();
    let of_topics = |pair: &Pair| {
        let name = pair.key.replace('_', ".");
        Spelling::of_topic(&name).is_some() && Spelling::of_broker(&name).is_none()
    };
    let counted = node.field(PARTITIONS).is_some();
    let of_broker =
        OF_BROKERS.contains(&place.key) || keys.iter().any(|pair| group::is_broker_key(&pair.key));
    let defined = counted || (!of_broker && keys.iter().any(of_topics));
    match name {
        None if place.key == "spec" && defined => Some(place.name),
        _ => name.filter(|_| defined || (listed(place.key) && node.field(&["value"]).is_none())),
    }
}

fn map(intake: &mut Intake<'_>, node: &Node, place: Place<'_>) -> Result<()> {
    if described(intake, node, place.name) {
        return Ok(());
    }
    if let Some(name) = topic_name(node, place).filter(|name| !name.is_empty() || !intake.in_folder)
    {
        return topic(intake, node, name).map(drop);
    }
    let (mut variables, mut settings) = (Vec::new(), Vec::new());
    let mut helm_values = false;
    for pair in pairs(node) {
        if let Some(key) = env::key(&pair.key) {
            variables.push(Pair { key, ..pair });
        } else if let Some(key) = helm_key(&pair.key) {
            helm_values = true;
            settings.push(Pair { key: key.into(), ..pair });
        } else if pair.key.contains(['.', ',']) || pair.key == "preallocate" {
            settings.push(pair);
        }
    }
    env::read(intake, &variables, place.depth == 0)?;
    let below_broker = OF_BROKERS.contains(&place.key)
        || (OF_BROKERS.contains(&place.parent) && place.key == "config");
    let known = settings.iter().any(|pair| Spelling::of(&pair.key).is_some());
    if helm_values
        || (below_broker && known)
        || (place.depth == 0 && known && group::is_broker_file(&intake.name))
    {
        group::broker(intake, &settings)?;
    } else {
        group::unowned(intake, &settings, place.depth == 0)?;
    }
    let name = node.field(&NAME[..3]).or_else(|| node.get("metadata")?.field(&["name"]));
    for (key, child) in node.entries().filter(|(key, _)| !NOT_SETTINGS.contains(key)) {
        let name = name.unwrap_or(place.name);
        visit(intake, child, Place { key, parent: place.key, name, depth: place.depth + 1 })?;
    }
    Ok(())
}

/// Reads a list: of variables, of a command's words, or of anything else.
fn list(intake: &mut Intake<'_>, node: &Node, place: Place<'_>) -> Result<()> {
    let words: Option<Vec<&str>> = node.items().iter().map(|item| item.text()).collect();
    if let Some(words) = words.filter(|words| words.iter().any(|word| word.starts_with("--"))) {
        return lines::read(intake, &shell_words::join(words), node.line(), Some(place.key));
    }
    let mut variables = Vec::new();
    for item in node.items() {
        let assignment = item.text().and_then(|text| text.split_once('='));
        let named = || Some((item.field(&["name"])?, item.field(&["value"]).unwrap_or("")));
        match assignment.or_else(named).and_then(|(name, value)| Some((env::key(name)?, value))) {
            Some((key, value)) => {
                variables.push(Pair::new(&key, super::paste::unquoted(value), item.line()))
            }
            None => visit(intake, item, Place { depth: place.depth + 1, ..place })?,
        }
    }
    env::read(intake, &variables, place.depth == 0)
}

/// Reads an admin tool's `{name, value, source}`, if the node is one.
fn described(intake: &mut Intake<'_>, node: &Node, topic: &str) -> bool {
    fn entry(node: &Node) -> Option<(Option<&str>, Pair)> {
        let name = node.field(&["name", "configName", "key"])?;
        let value = tree::value(node.get("value").or_else(|| node.get("configValue"))?)?;
        Some((node.field(&["source", "configSource"]), Pair::new(name, &value, node.line())))
    }
    let Some((source, pair)) = entry(node) else { return false };
    let Some(key) = Spelling::of(&pair.key) else { return pair.key.contains('.') };
    let entity = match key.synonym {
        None => Entity::Topic(node.field(&["topic_name", "topic"]).unwrap_or(topic).to_owned()),
        Some(_) => Entity::Broker(node.field(&["broker_id"]).and_then(|id| id.parse().ok())),
    };
    let listed = node.get("synonyms").map_or(&[][..], Node::items).iter();
    let mut synonyms: Vec<_> =
        listed.filter_map(|item| entry(item)).filter_map(|(s, pair)| Some((s?, pair))).collect();
    if let Some(source) = source.filter(|source| synonyms.is_empty() && source.ends_with("_CONFIG"))
    {
        let inherited = key.synonym.is_none() && source != "DYNAMIC_TOPIC_CONFIG";
        let name = key.key().synonyms.first().filter(|_| inherited).unwrap_or(&key.name);
        // A "default" that is not Kafka's comes from a key in hours: no synonyms says just that.
        if source != "DEFAULT_CONFIG" {
            synonyms.push((source, Pair::new(name, &pair.value, pair.line)));
        }
    }
    let sourced = !synonyms.is_empty() || source == Some("DEFAULT_CONFIG");
    describe::value(intake, &Section { entity, all: true }, &pair, sourced.then_some(&synonyms));
    true
}

/// The entries of a map that could be settings. Helm charts put `_` before a large number, to keep
/// it from becoming a float.
pub fn pairs(node: &Node) -> Vec<Pair> {
    let pair = |(key, child): (&str, &Node)| {
        let value = tree::value(child)?;
        let number = value.strip_prefix('_').filter(|digits| digits.parse::<i64>().is_ok());
        Some(Pair::new(key, number.unwrap_or(value.trim_end_matches(',')), child.line()))
    };
    node.entries().filter_map(pair).collect()
}

/// The broker key that a Helm chart writes in camel case.
fn helm_key(name: &str) -> Option<&'static str> {
    match name {
        "maxMessageBytes" => Some("message.max.bytes"),
        "logRetentionCheckIntervalMs" | "logRetentionCheckIntervalsMs" => {
            Some("log.retention.check.interval.ms")
        }
        _ if name.contains('.') || !name.contains(char::is_uppercase) => None,
        _ => {
            let dotted = pattern!("[A-Z]").replace_all(name, ".$0").to_ascii_lowercase();
            Spelling::of_broker(&dotted).map(|key| key.name).filter(|key| group::is_broker_key(key))
        }
    }
}
