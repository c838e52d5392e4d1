//! The `KAFKA_*` variables from which container images make `server.properties`.

use super::intake::{Intake, Pair};
use super::{group, paste};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::keys::Spelling;

/// The broker key that a variable stands for: `_` is a dot, `__` an underscore, `___` a hyphen.
pub fn key(variable: &str) -> Option<String> {
    let name = variable.strip_prefix("KAFKA_CFG_").or_else(|| variable.strip_prefix("KAFKA_"))?;
    let parts = name.replace("___", "-").to_ascii_lowercase();
    Some(parts.split("__").map(|part| part.replace('_', ".")).collect::<Vec<_>>().join("_"))
}

/// The variables on one line of an env file, a Dockerfile, a `docker run` or a `kubectl describe`.
pub fn on_line(text: &str, line: usize) -> Vec<Pair> {
    let assignment = pattern!(
        r#"(?x)(?:^|[\s=]) (?: "(KAFKA_\w+)=([^"]*)" | '(KAFKA_\w+)=([^']*)'
          | ["']?(KAFKA_\w+)["']? (?:=|\s+=\s*|:\s*)
            ("[^"]*"|'[^']*'|<[^>]*>|\S*(?:\ --config[=\ ]\S+)*) )"#
    );
    if !text.contains("KAFKA_") {
        return Vec::new();
    }
    let pair = |found: regex::Captures<'_>| {
        let (_, [variable, value]) = found.extract();
        Some(Pair::new(&key(variable)?, paste::unquoted(value), line))
    };
    assignment.captures_iter(text).filter_map(pair).collect()
}

/// Adds the variables of one container. `alone` says that there is no other, so that it need not
/// prove to be a broker: clients have `KAFKA_*` variables too.
pub fn read(intake: &mut Intake<'_>, pairs: &[Pair], alone: bool) -> Result<()> {
    for topics in pairs.iter().filter(|pair| pair.key == "create.topics") {
        create_topics(intake, topics)?;
    }
    let meant = |name: &str| {
        let for_topics = Spelling::of_topic(name).is_some() && Spelling::of_broker(name).is_none();
        group::is_broker_key(name) || (!intake.in_folder && (alone || for_topics))
    };
    if pairs.iter().any(|pair| meant(&pair.key)) { group::broker(intake, pairs) } else { Ok(()) }
}

/// `KAFKA_CREATE_TOPICS`: `NAME:PARTITIONS:REPLICAS[:POLICY][ --config=KEY=VALUE]`, and so on.
fn create_topics(intake: &mut Intake<'_>, topics: &Pair) -> Result<()> {
    let (text, line) = (topics.value.as_str(), topics.line);
    let heads: Vec<_> = pattern!(r"([\w.-]+):(\d+):(\d+)").captures_iter(text).collect();
    for (place, head) in heads.iter().enumerate() {
        let end = heads.get(place + 1).map_or(text.len(), |next| next.get_match().start());
        let rest = text[head.get_match().end()..end].trim_end_matches([',', ';', ' ', '\n']);
        let scope = intake.topic(&head[1], line);
        intake.counts(scope, [Some(&head[2]), Some(&head[3])], line);
        if let Some(policy) = pattern!(r"^:([a-z,]+)").captures(rest) {
            intake.written(scope, &Pair::new("cleanup.policy", &policy[1], line))?;
        }
        for setting in pattern!(r"([a-z]+(?:\.[a-z]+)+)=(\S*)").captures_iter(rest) {
            intake.written(scope, &Pair::new(&setting[1], &setting[2], line))?;
        }
    }
    Ok(())
}

/// Takes the release from a container image's tag.
pub fn image(intake: &mut Intake<'_>, image: &str) {
    let tag =
        pattern!(r"(?:(apache|bitnami\w*)/kafka(?:-native)?|/cp-(?:kafka|server)):(\d)\.(\d+)");
    let Some(found) = tag.captures(image) else { return };
    // Since 7.0, Confluent's major version is Kafka's plus four.
    match (found.get(1), &found[2]) {
        (Some(_), major) => intake.version(&format!("{major}.{}", &found[3])),
        (None, "7") => intake.version(&format!("3.{}", &found[3])),
        (None, "8") => intake.version(&format!("4.{}", &found[3])),
        _ => {}
    }
}
