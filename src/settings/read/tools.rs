//! Topic definitions of topicctl, Jikkou, JulieOps and nais.

use super::definition::{Definition, dotted};
use super::intake::{Intake, Owner, Pair};
use super::shared::Shared;
use super::tree;
use crate::base::error::Result;
use crate::base::pattern;
use crate::base::yaml::Node;
use crate::settings::keys::Spelling;
use crate::settings::misplaced::is_about_storage;
use crate::settings::{Tool, UnknownCause};

fn missing(what: &str, name: &str) -> (Option<Spelling>, UnknownCause) {
    let name = if pattern!(r"^[\w.-]{1,80}$").is_match(name) { name } else { "that it names" };
    (None, UnknownCause::Missing(format!("the {what} {name}")))
}

/// Reads a file of topicctl. Returns false if `root` is something else.
pub fn topicctl(intake: &mut Intake<'_>, root: &Node) -> Result<bool> {
    let (Some(meta), Some(spec)) = (root.get("meta"), root.get("spec")) else { return Ok(false) };
    let Some(name) = meta.field(&["name"]) else { return Ok(false) };
    // Its cluster and ACL files have the same two parts.
    if spec.get("bootstrapAddrs").or(spec.get("acls")).is_some() {
        return Ok(true);
    }
    let cluster = meta.field(&["cluster"]);
    Definition { start: root, cluster, ..Definition::new(Tool::Topicctl, name, spec) }
        .add(intake)?;
    Ok(true)
}

/// Reads a nais `Topic`. Its operator fills in what `spec.config` leaves out.
pub fn nais(intake: &mut Intake<'_>, resource: &Node) -> Result<()> {
    let metadata = |key| resource.get("metadata")?.field(&[key]);
    let (name, spec) = (metadata("name").unwrap_or(""), resource.get("spec").unwrap_or(resource));
    let defaults = [
        ("partitions", "1"),
        ("replication", "3"),
        ("cleanup.policy", "delete"),
        ("retention.bytes", "-1"),
    ];
    let inherited = defaults.iter().map(|(key, value)| Pair::at(key, value, resource)).collect();
    let (resource_name, namespace, cluster) =
        (metadata("name"), metadata("namespace"), spec.field(&["pool"]));
    Definition {
        start: resource,
        inherited,
        resource: resource_name,
        namespace,
        cluster,
        ..Definition::new(Tool::Nais, name, spec)
    }
    .add(intake)
}

pub fn is_jikkou(root: &Node) -> bool {
    root.field(&["apiVersion"]).is_some_and(|api| api.contains("jikkou.io"))
}

/// The config maps of a Jikkou document, by name.
pub fn jikkou_config_maps(root: &Node) -> Vec<(&str, &Node)> {
    let maps = match root.field(&["kind"]).filter(|_| is_jikkou(root)) {
        Some("ConfigMap") => std::slice::from_ref(root),
        Some("ConfigMapList") => root.get("items").map_or(&[][..], Node::items),
        _ => &[],
    };
    maps.iter()
        .filter_map(|map| Some((map.get("metadata")?.field(&["name"])?, map.get("data")?)))
        .collect()
}

/// Reads a Jikkou `KafkaTopic` or `KafkaTopicList`. Other kinds hold no topic's settings.
pub fn jikkou(intake: &mut Intake<'_>, root: &Node, shared: &Shared) -> Result<()> {
    intake.recognised = true;
    let topics = match root.field(&["kind"]) {
        Some("KafkaTopic") => std::slice::from_ref(root),
        // Early releases list the topics under `spec.topics`.
        Some("KafkaTopicList") => {
            root.get("items").or(root.at(&["spec", "topics"])).map_or(&[][..], Node::items)
        }
        _ => return Ok(()),
    };
    for topic in topics {
        let is_deleted = |node: &Node| {
            node.at(&["metadata", "annotations", "jikkou.io/delete"]).and_then(Node::text)
                == Some("true")
        };
        if is_deleted(topic) || is_deleted(root) {
            continue;
        }
        let (spec, name) = (
            topic.get("spec").unwrap_or(topic),
            topic.get("metadata").unwrap_or(topic).field(&["name"]),
        );
        let mut definition =
            Definition { start: topic, ..Definition::new(Tool::Jikkou, name.unwrap_or(""), spec) };
        let references = spec.entries().filter(|(key, _)| dotted(key) == "config.map.refs");
        for name in references
            .flat_map(|(_, list)| list.items().iter().chain([list]))
            .filter_map(Node::text)
        {
            match shared.config_maps.get(name) {
                Some(data) => definition.inherited.extend(tree::pairs(data)),
                None => definition.unknown.push(missing("config map", name)),
            }
        }
        // Early releases let the topic's own value win. Later releases let the config map win.
        let own = spec.get("configs").map(tree::pairs).unwrap_or_default();
        for pair in &definition.inherited {
            let disagrees = own
                .iter()
                .chain(&definition.inherited)
                .any(|it| it.key == pair.key && it.value != pair.value);
            let key = Spelling::of_topic(&pair.key).filter(|_| disagrees);
            definition.unknown.extend(key.map(|key| (Some(key), UnknownCause::Ambiguous)));
        }
        definition.add(intake)?;
    }
    Ok(())
}

/// The plans of a JulieOps plans file, by name.
pub fn julie_plans(root: &Node) -> Vec<(&str, &Node)> {
    let plans = root.get("plans").into_iter().flat_map(Node::entries);
    plans.filter_map(|(name, plan)| Some((name, plan.get("config")?))).collect()
}

/// Reads a JulieOps descriptor. Returns false if `root` is something else.
pub fn julie(intake: &mut Intake<'_>, root: &Node, shared: &Shared) -> Result<bool> {
    let projects = root.get("projects").or(root.get("special_topics"));
    let Some(context) = root.field(&["context"]).filter(|_| projects.is_some()) else {
        return Ok(false);
    };
    intake.recognised = true;
    let items = |node: Option<&'_ Node>| node.map(|node| node.items().to_vec()).unwrap_or_default();
    // By default a name is the context, the other top-level fields, the project, the topic and its data type.
    let others =
        root.entries().filter(|(key, _)| *key != "context").filter_map(|(_, value)| value.text());
    let prefix: String = [context].into_iter().chain(others).flat_map(|part| [part, "."]).collect();
    let mut topics: Vec<_> =
        items(root.get("special_topics")).into_iter().map(|topic| (String::new(), topic)).collect();
    for project in items(root.get("projects")) {
        let prefix = format!("{prefix}{}.", project.field(&["name"]).unwrap_or("${name}"));
        topics
            .extend(items(project.get("topics")).into_iter().map(|topic| (prefix.clone(), topic)));
        for (_, part) in
            project.entries().filter(|(key, _)| !["topics", "connectors"].contains(key))
        {
            let pairs: Vec<Pair> = tree::leaves(part)
                .into_iter()
                .map(|(_, pair)| pair)
                .filter(|pair| is_about_storage(&pair.key))
                .collect();
            if !pairs.is_empty() {
                intake.loose(Owner::Unknown, pairs, intake.origin_of(part));
            }
        }
    }
    for (prefix, topic) in &topics {
        let data_type = topic.field(&["dataType"]).map_or(String::new(), |name| format!(".{name}"));
        let name = format!("{prefix}{}{data_type}", topic.field(&["name"]).unwrap_or("${name}"));
        let mut definition = Definition::new(Tool::JulieOps, &name, topic);
        if let Some(plan) = topic.field(&["plan"]) {
            match shared.plans.get(plan) {
                Some(config) => definition.inherited = tree::pairs(config),
                None => definition.unknown.push(missing("plan", plan)),
            }
        }
        definition.add(intake)?;
    }
    Ok(true)
}
