//! Keys that stand together, and whom they are for when nothing around them says.

use super::container::Container;
use super::definition::dotted;
use super::intake::{Intake, Owner, Pair, is_placeholder, with_shell_default};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::keys::Spelling;
use crate::settings::misplaced::{is_about_storage, topic_key_for};
use crate::settings::{KafkaVersion, NodeConfig, Scope};

/// Keys that no broker runs without: with one of them, a file is taken to be whole.
pub const IDENTITY: [&str; 7] = [
    "node.id",
    "broker.id",
    "process.roles",
    "zookeeper.connect",
    "log.dirs",
    "listeners",
    "advertised.listeners",
];

/// Whether only a broker has this key.
pub fn is_broker_key(name: &str) -> bool {
    let of_logs = name.starts_with("log.") && !name.starts_with("log.level");
    (of_logs || IDENTITY.contains(&name) || Spelling::of_broker(name).is_some())
        && Spelling::of_topic(name).is_none()
}

/// The same, but in a folder only for a key of Kafka's, since applications have `log.*` keys too.
pub fn is_sure_broker_key(name: &str, in_folder: bool) -> bool {
    is_broker_key(name)
        && (!in_folder || Spelling::of(name).is_some() || IDENTITY[..5].contains(&name))
}

/// Whether a key is a topic's, and decides how long records are kept.
pub fn is_storage_key(name: &str) -> bool {
    Spelling::of_topic(name).is_some() && is_about_storage(name)
}

/// Whether the keys below this key of a tree are a broker's.
pub fn is_broker_section(key: &str) -> bool {
    pattern!(r"^((cp-)?kafka|broker|controller|configurationOverrides|overrideConfiguration|kafka_broker_custom_properties)$").is_match(key)
}

/// A broker's setting as Helm charts, Terraform providers and Ansible roles spell it:
/// `logRetentionHours`, `log_retention_hours`, `kafka_log_retention_hours`.
pub fn respelled(pair: &Pair) -> Option<Pair> {
    if pair.key.contains('.') || !pair.key.contains(|c: char| c == '_' || c.is_uppercase()) {
        return None;
    }
    let name = dotted(pair.key.trim_start_matches("kafka_"));
    let key = match name.as_str() {
        "max.message.bytes" if pair.key == "maxMessageBytes" => "message.max.bytes",
        "log.retention.check.intervals.ms" => "log.retention.check.interval.ms",
        name => Spelling::of_broker(name).map(|key| key.name).filter(|key| is_broker_key(key))?,
    };
    // Bitnami's chart removes underscores, which keep Helm from turning a number into a float.
    let digits = pattern!(r"^[_\d]+$").is_match(&pair.value);
    let value = if digits { pair.value.replace('_', "") } else { pair.value.clone() };
    Some(Pair { key: key.to_owned(), value, ..pair.clone() })
}

/// Whether only a topic has this key, or one that it misspells.
pub fn is_topic_key(name: &str) -> bool {
    let misspelt = || name.contains('.') && topic_key_for(name).is_some();
    Spelling::of_broker(name).is_none() && (Spelling::of_topic(name).is_some() || misspelt())
}

/// Whether a file's name says that a broker reads it.
pub fn is_broker_file(name: &str) -> bool {
    pattern!(r"(server|broker|controller|kafka)[\w-]*\.(properties|config)[^/\\]*$").is_match(name)
}

/// Adds a broker's start-up configuration.
pub fn broker(intake: &mut Intake<'_>, pairs: &[Pair], container: Option<Container>) -> Result<()> {
    let scope = Scope::Static(node_id(pairs));
    if pairs.iter().any(|pair| IDENTITY.contains(&pair.key.as_str())) {
        intake.whole(scope);
    }
    if pairs.iter().any(|pair| pair.key == "zookeeper.connect" && !pair.value.is_empty()) {
        intake.settings.version_hint = Some(KafkaVersion::LAST_WITH_ZOOKEEPER);
    }
    add_node(intake, pairs, container);
    intake.all_written(scope, pairs)
}

/// Notes who a node is and where it keeps its logs, if the settings say.
pub fn add_node(intake: &mut Intake<'_>, pairs: &[Pair], container: Option<Container>) {
    let find = |key: &str| {
        pairs.iter().rfind(|pair| pair.key == key && !["", "null"].contains(&&*pair.value))
    };
    // A damaged paste can run a value into the next line, which may hold a secret.
    let text = |key| {
        Some(with_shell_default(&find(key)?.value))
            .filter(|it| !is_placeholder(it) && !it.contains('='))
    };
    let items = |key| {
        text(key)
            .into_iter()
            .flat_map(|it| it.split(','))
            .map(|it| it.trim().to_owned())
            .filter(|it| !it.is_empty())
    };
    let dirs = find("log.dirs").or(find("log.dir"));
    let Some(first) = dirs
        .or(IDENTITY.iter().chain(&["cluster.id", "metadata.log.dir"]).find_map(|key| find(key)))
    else {
        return;
    };
    // A few lines of a file do not show that the rest lacks `log.dirs`.
    let is_complete = ["process.roles", "zookeeper.connect"].iter().any(|key| find(key).is_some());
    let origin = intake.origin(first);
    intake.settings.nodes.push(NodeConfig {
        file: origin.file().unwrap_or_default().to_owned(),
        line: first.line,
        node_id: node_id(pairs),
        cluster_id: text("cluster.id").filter(|_| container.is_some()).map(str::to_owned),
        log_dirs: items(dirs.map_or("", |pair| &pair.key)).collect(),
        metadata_log_dir: text("metadata.log.dir").map(str::to_owned),
        roles: items("process.roles").collect(),
        voters: items("controller.quorum.voters")
            .filter_map(|it| it.split_once('@')?.0.parse().ok())
            .collect(),
        has_bootstrap_servers: find("controller.quorum.bootstrap.servers").is_some(),
        zookeeper: find("zookeeper.connect").is_some(),
        uses_default_log_dir: dirs.is_none()
            && is_complete
            && container.is_none_or(Container::leaves_log_dir_unset),
        in_container: container.is_some(),
        tmp_is_volume: container.is_some_and(|it| it.tmp_is_volume),
    });
}

/// The broker that some settings belong to.
pub fn node_id(pairs: &[Pair]) -> Option<i32> {
    let ids = pairs.iter().rev().filter(|pair| IDENTITY[..2].contains(&pair.key.as_str()));
    ids.filter_map(|pair| with_shell_default(&pair.value).parse().ok()).find(|id| *id >= 0)
}

/// Adds keys of no stated owner. One broker key makes them all a broker's, where topic keys do
/// nothing. Topic keys alone are some topic's. `alone` says that they are all there is, so that
/// even keys which clients share, such as `compression.type`, must be meant.
pub fn unowned(intake: &mut Intake<'_>, pairs: &[Pair], alone: bool) -> Result<()> {
    let any = |test: &dyn Fn(&str) -> bool| pairs.iter().any(|pair| test(&pair.key));
    if any(&|name| is_sure_broker_key(name, intake.in_folder)) {
        return broker(intake, pairs, None);
    }
    if alone && !intake.in_folder {
        let is_meant = any(&is_topic_key) || any(&|name| Spelling::of_topic(name).is_some());
        return if is_meant { intake.all_written(Scope::UnnamedTopic, pairs) } else { Ok(()) };
    }
    // A stray fragment must not become the setting of every topic.
    if let Some(first) = pairs.iter().find(|pair| is_storage_key(&pair.key)) {
        let kept = pairs.iter().filter(|pair| is_topic_key(&pair.key)).cloned().collect();
        intake.loose(Owner::Nameless(String::new()), kept, intake.origin(first));
    }
    Ok(())
}
