//! Keys that mean nothing where they stand: another level's, or misspelt.

use super::codes::{TOPIC_KEY_AT_BROKER_LEVEL, UNKNOWN_SETTING};
use super::keys::Spelling;
use super::strict::topic_key_for;
use super::{Origin, Scope, value};
use crate::base::pattern;
use crate::base::text::closest;
use crate::findings::{Action, Finding, Fix, Severity};

/// What to say about a key that `scope` does not have. Most of a broker's keys are simply not about
/// logs, and get no finding.
pub fn finding(scope: Scope<'_>, name: &str, written: &str, origin: &Origin) -> Option<Finding> {
    // Anything else may be a piece of some secret, and is not repeated.
    if !pattern!(r"^[A-Za-z][A-Za-z0-9.,_-]{0,80}$").is_match(name) {
        return None;
    }
    let finding = match Spelling::of_topic(name) {
        _ if scope.is_topic() => on_topic(scope, name),
        Some(key) => Some(topic_key_on_broker(key, written)),
        None => misspelt_on_broker(name),
    };
    finding.map(|finding| origin.mark(finding))
}

fn on_topic(scope: Scope<'_>, name: &str) -> Option<Finding> {
    let topic =
        if let Scope::Topic(topic) = scope { format!(" of {topic}") } else { String::new() };
    let start = format!("{name} in the settings{topic} is not a topic key");
    let (severity, message) = match topic_key_for(name) {
        Some(meant) => {
            (Severity::Error, format!("{start}, so Kafka refuses it. Did you mean {meant}?"))
        }
        None if Spelling::of_broker(name).is_some() => {
            (Severity::Error, format!("{start}, so Kafka refuses it. Only a broker has it."))
        }
        None if name.starts_with("confluent.") || !name.contains('.') => return None,
        None => (Severity::Info, format!("{start} of Apache Kafka, which refuses it.")),
    };
    Some(Finding::new(&UNKNOWN_SETTING, severity, message))
}

fn topic_key_on_broker(key: Spelling, written: &str) -> Finding {
    let name = key.name;
    let found = |rest: String| {
        let message = format!("{name} is a topic key, and has no effect on a broker. {rest}");
        Finding::new(&TOPIC_KEY_AT_BROKER_LEVEL, Severity::Warning, message)
    };
    let Some(right) = key.key().synonyms.first() else {
        return found("Brokers have no key for it: set it on each topic.".into());
    };
    let finding = found(format!("The broker's key is {right}."));
    let Ok(value) = value::parse(key, written, None) else { return finding };
    let rename = format!("Write {right}={value} in its place, and restart the broker.");
    let summary = format!(
        "Or make {} the default of all topics at once, without a restart.{}",
        value::human(key.key(), &value),
        if name.contains("retention") || name == "cleanup.policy" {
            " That can delete data at the next check."
        } else {
            ""
        }
    );
    let dynamic = Fix::new(summary, Action::alter_brokers(None, right, Some(value)));
    finding.with_fix(Fix::advice(rename)).with_fix(dynamic)
}

fn misspelt_on_broker(name: &str) -> Option<Finding> {
    let dotted = name.to_ascii_lowercase().replace([',', '_', '-'], ".");
    let prefixed = Spelling::of_broker(&format!("log.{dotted}")).map(|key| key.name);
    // `log.segment.ms` is the topic's key with the broker's prefix.
    let as_topic =
        || Spelling::of_topic(dotted.strip_prefix("log.")?)?.key().synonyms.first().copied();
    let near = || closest(&dotted, Spelling::broker_keys().map(|key| key.name));
    let of_topic = || Spelling::of_topic(topic_key_for(&dotted)?)?.key().synonyms.first().copied();
    let meant = prefixed.or_else(as_topic).or_else(near).or_else(of_topic)?;
    let message =
        format!("{name} is not a key that Kafka knows, so it has no effect. Did you mean {meant}?");
    Some(Finding::new(&UNKNOWN_SETTING, Severity::Warning, message))
}
