//! The output of `kafka-configs --describe` and `kafka-topics --describe`.
//!
//! `--all` and `kafka-topics` mix inherited values with overrides. Only the `synonyms={...}` list
//! tells them apart, so where it is present it is read in place of the value.

use super::intake::{Intake, Owner, Pair};
use super::tree;
use crate::base::pattern;
use crate::base::yaml::Node;
use crate::settings::described::DescribedPartition;
use crate::settings::keys::Spelling;
use crate::settings::source::Attestation;
use crate::settings::strict::{split_pairs, unbracketed};
use crate::settings::{Scope, Unread};

/// What a tool was asked about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entity {
    /// A topic. Its name is empty if the paste has lost it.
    Topic(String),
    Broker(Option<i32>),
    Cluster,
    /// A user, a group, a logger: nothing that governs a log.
    Other,
}

impl Entity {
    /// The entity of a type, in the singular or plural, and a name. No name is the default.
    pub fn new(kind: &str, name: Option<&str>) -> Self {
        match (kind.trim_end_matches('s'), name) {
            ("topic", name) => Self::Topic(name.unwrap_or("").to_owned()),
            ("broker", None | Some("" | "<default>")) => Self::Cluster,
            ("broker", Some(id)) => Self::Broker(id.parse().ok()),
            _ => Self::Other,
        }
    }

    /// Where its dynamic settings go.
    pub fn scope(&self, intake: &mut Intake<'_>, line: usize) -> Option<Scope<'_>> {
        match self {
            Self::Topic(name) => Some(intake.topic(name, line)),
            Self::Broker(id) => Some(Scope::Broker(*id)),
            Self::Cluster => Some(Scope::Cluster),
            Self::Other => None,
        }
    }
}

/// The heading, or the command, that the following lines belong to.
#[derive(Clone, Debug)]
pub struct Section {
    pub entity: Entity,
    /// It lists inherited values too.
    pub all: bool,
}

/// Reads a heading of `kafka-configs`. In its ZooKeeper form, the values follow on the same line.
pub fn heading(intake: &mut Intake<'_>, text: &str, line: usize) -> Option<Section> {
    let heading = pattern!(
        r"(?x)^\s* (?:(All|Dynamic|Default|Quota|SCRAM\ credential)\ c|C)onfigs\ for
          \ (?:the\ )?(?:default\ )? ([\w-]+)\ ?(.*?)\ ?\bare\b:? (.*)"
    );
    let found = text.contains("onfigs for ").then(|| heading.captures(text))??;
    // The oldest releases print `Configs for topics:orders are`.
    let name = Some(found[3].trim_start_matches(':').trim_matches('\''))
        .filter(|name| *name != "in the cluster");
    let all = found.get(1).is_some_and(|kind| kind.as_str() == "All");
    let section = Section { entity: Entity::new(&found[2], name), all };
    intake.recognised = true;
    if let Some(scope) = section.entity.scope(intake, line) {
        intake.whole(scope);
        if let (Scope::Broker(id), true) = (scope, all) {
            intake.whole(Scope::Cluster);
            intake.whole(Scope::Static(id));
        }
        list(intake, scope, &found[4], line, Attestation::Reported);
    }
    Some(section)
}

/// Reads a line of `kafka-topics --describe`, if it is one.
pub fn topic_line(intake: &mut Intake<'_>, text: &str, line: usize) -> bool {
    let Some(found) = pattern!(r"^\s*Topic: ?(\S+)\s+(?:TopicId|Partition)").captures(text) else {
        return false;
    };
    let scope = intake.topic(&found[1], line);
    if pattern!(r"\sPartition: ").is_match(text) {
        match DescribedPartition::parse(&found[1], text) {
            Some(partition) => intake.settings.add_described(partition),
            None => intake.remark(line, Unread::PartitionLine),
        }
    }
    if let Some(counts) =
        pattern!(r"PartitionCount: ?(\d+)\s+ReplicationFactor: ?(\d+)").captures(text)
    {
        intake.counts(scope, [Some(&counts[1]), Some(&counts[2])], line);
    }
    if let Some((_, configs)) = text.split_once("Configs:") {
        intake.whole(scope);
        let configs = configs.split("MarkedForDeletion").next().unwrap_or(configs);
        list(intake, scope, configs, line, Attestation::Effective);
    }
    true
}

fn list(intake: &mut Intake<'_>, scope: Scope<'_>, text: &str, line: usize, standing: Attestation) {
    for (_, key, value) in split_pairs(text) {
        if let Some(value) = value {
            intake.reported(scope, &Pair::new(key, value, line), standing);
        }
    }
}

/// Whether a line is one value of `kafka-configs`, even without its heading.
pub fn has_suffix(text: &str) -> bool {
    text.contains(" sensitive=") || text.contains(" synonyms={")
}

/// Reads one value of `kafka-configs`, with or without its suffixes.
pub fn value_line(intake: &mut Intake<'_>, section: Option<&Section>, text: &str, line: usize) {
    let Some((key, rest)) = text.split_once('=') else { return };
    intake.recognised = true;
    let Some(known) = Spelling::of(key.trim()) else { return };
    let end = [" sensitive=", " synonyms="].iter().filter_map(|suffix| rest.find(suffix)).min();
    let pair = Pair::new(key, unbracketed(&rest[..end.unwrap_or(rest.len())]), line);
    let synonyms = rest.split_once("synonyms={").and_then(|(_, list)| list.split_once('}'));
    let synonyms = synonyms.map(|(list, _)| {
        let sources = list.split(", ").filter_map(|item| {
            let (source, pair) = item.split_once(':')?;
            let (key, value) = pair.split_once('=')?;
            Some((source, Pair::new(key, value, line)))
        });
        sources.collect::<Vec<_>>()
    });
    let entity =
        if known.synonym.is_none() { Entity::Topic(String::new()) } else { Entity::Broker(None) };
    let lost = Section { entity, all: true };
    value(intake, section.unwrap_or(&lost), &pair, synonyms.as_deref());
}

/// Adds one described value. `synonyms` are its sources, under Kafka's names for them.
pub fn value(
    intake: &mut Intake<'_>,
    section: &Section,
    pair: &Pair,
    synonyms: Option<&[(&str, Pair)]>,
) {
    let Some(scope) = section.entity.scope(intake, pair.line) else { return };
    let Some(key) = scope.key(&pair.key) else { return };
    let broker = if let Scope::Broker(id) = scope { id } else { None };
    match synonyms {
        None | Some([]) if !section.all => intake.reported(scope, pair, Attestation::Reported),
        None if scope.is_topic() => intake.reported(scope, pair, Attestation::Effective),
        // Kafka lists no synonym when the value comes from a key in hours or minutes.
        None | Some([]) => intake.reported_or_default(broker, key, pair),
        Some(synonyms) => {
            for (source, pair) in synonyms {
                let scope = match *source {
                    "DYNAMIC_TOPIC_CONFIG" if scope.is_topic() => scope,
                    "DYNAMIC_BROKER_CONFIG" => Scope::Broker(broker),
                    "DYNAMIC_DEFAULT_BROKER_CONFIG" => Scope::Cluster,
                    "STATIC_BROKER_CONFIG" => Scope::Static(broker),
                    "DEFAULT_CONFIG" => Scope::Default,
                    _ => continue,
                };
                intake.reported(scope, pair, Attestation::Reported);
            }
        }
    }
    let Some(synonyms) =
        synonyms.filter(|list| scope.is_topic() && (section.all || !list.is_empty()))
    else {
        return;
    };
    for (source, scope) in [
        ("DYNAMIC_TOPIC_CONFIG", scope),
        ("DYNAMIC_BROKER_CONFIG", Scope::Broker(None)),
        ("DYNAMIC_DEFAULT_BROKER_CONFIG", Scope::Cluster),
    ] {
        if synonyms.iter().all(|(listed, _)| *listed != source) {
            intake.settings.layer(scope).show_unset(key.index);
        }
    }
}

/// Reads an admin tool's `{name, value, source}`, if the node is one.
pub fn entry(intake: &mut Intake<'_>, node: &Node, topic: &str) -> bool {
    fn parts(node: &Node) -> Option<(Option<&str>, Pair)> {
        let name = node.field(&["name", "configName", "key"])?;
        let text = tree::value(node.get("value").or_else(|| node.get("configValue"))?)?;
        Some((node.field(&["source", "configSource"]), Pair::new(name, &text, node.line())))
    }
    let Some((source, pair)) = parts(node) else { return false };
    let Some(key) = Spelling::of(&pair.key) else { return pair.key.contains('.') };
    // Helm's `set` blocks and the like have a name and a value too, but no broker vouches for them.
    if crate::settings::value::parse(key, &pair.value, None).is_err()
        && source.is_none()
        && pair.value != "null"
    {
        intake.loose(Owner::Unknown, vec![pair], intake.origin_of(node));
        return true;
    }
    let entity = match key.synonym {
        None => Entity::Topic(node.field(&["topic_name", "topic"]).unwrap_or(topic).to_owned()),
        Some(_) => Entity::Broker(node.field(&["broker_id"]).and_then(|id| id.parse().ok())),
    };
    let listed = node.get("synonyms").map_or(&[][..], Node::items).iter();
    let mut synonyms: Vec<_> =
        listed.filter_map(parts).filter_map(|(s, pair)| Some((s?, pair))).collect();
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
    value(intake, &Section { entity, all: true }, &pair, sourced.then_some(&synonyms));
    true
}
