//! Keys that stand together, and whom they are for when nothing around them says.

use super::intake::{Intake, Pair};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::keys::Spelling;
use crate::settings::strict::topic_key_for;
use crate::settings::{KafkaVersion, Scope};

/// Keys that no broker runs without: with one of them, a file is taken to be whole.
const IDENTITY: [&str; 7] = [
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

/// Whether only a topic has this key, or one that it misspells.
fn is_topic_key(name: &str) -> bool {
    let misspelt = || name.contains('.') && topic_key_for(name).is_some();
    Spelling::of_broker(name).is_none() && (Spelling::of_topic(name).is_some() || misspelt())
}

/// Whether a file's name says that a broker reads it.
pub fn is_broker_file(name: &str) -> bool {
    pattern!(r"(server|broker|controller|kafka)[\w-]*\.(properties|config)[^/\\]*$").is_match(name)
}

/// Adds a broker's start-up configuration.
pub fn broker(intake: &mut Intake<'_>, pairs: &[Pair]) -> Result<()> {
    let scope = Scope::Static(node_id(pairs));
    if pairs.iter().any(|pair| IDENTITY.contains(&pair.key.as_str())) {
        intake.whole(scope);
    }
    if pairs.iter().any(|pair| pair.key == "zookeeper.connect" && !pair.value.is_empty()) {
        intake.settings.version_hint = Some(KafkaVersion::LAST_WITH_ZOOKEEPER);
    }
    pairs.iter().try_for_each(|pair| intake.written(scope, pair))
}

/// The broker that some settings belong to.
pub fn node_id(pairs: &[Pair]) -> Option<i32> {
    let ids = pairs.iter().rev().filter(|pair| IDENTITY[..2].contains(&pair.key.as_str()));
    ids.filter_map(|pair| pair.value.parse().ok()).find(|id| *id >= 0)
}

/// Adds keys of no stated owner. One broker key makes them all a broker's, where topic keys do
/// nothing. Topic keys alone are some topic's. `alone` says that they are all there is, so that
/// even keys which clients share, such as `compression.type`, must be meant.
pub fn unowned(intake: &mut Intake<'_>, pairs: &[Pair], alone: bool) -> Result<()> {
    let any = |test: &dyn Fn(&str) -> bool| pairs.iter().any(|pair| test(&pair.key));
    // Applications have `log.*` keys too, so in a folder it takes one of Kafka's.
    let sure = |name: &str| {
        !intake.in_folder || Spelling::of(name).is_some() || IDENTITY[..4].contains(&name)
    };
    if any(&|name| is_broker_key(name) && sure(name)) {
        return broker(intake, pairs);
    }
    // In a folder, a stray fragment must not become the setting of every topic.
    let known = |name: &str| alone && Spelling::of_topic(name).is_some();
    if !intake.in_folder && (any(&is_topic_key) || any(&known)) {
        pairs.iter().try_for_each(|pair| intake.written(Scope::UnnamedTopic, pair))?;
    }
    Ok(())
}
