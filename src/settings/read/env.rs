//! The `KAFKA_*` variables from which container images make `server.properties`.

use super::container::{BITNAMI_RENAMED, Container, Image, key};
use super::intake::{Intake, Pair};
use super::{group, paste};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::Ignored;
use crate::settings::keys::Spelling;

/// The variables on one line of an env file, a Dockerfile, a `docker run` or a `kubectl describe`.
pub fn on_line(text: &str, line: usize) -> Vec<Pair> {
    let assignment = pattern!(
        r#"(?x)(?:^|[\s=]) (?: "(KAFKA_\w+|CLUSTER_ID)=([^"]*)" | '(KAFKA_\w+|CLUSTER_ID)=([^']*)'
          | ["']?(KAFKA_\w+|CLUSTER_ID)["']? (?:=|\s+=\s*|:\s*)
            ("[^"]*"|'[^']*'|<[^>]*>|\S*(?:\ --config[=\ ]\S+)*) )"#
    );
    if !text.contains("KAFKA_") && !text.contains("CLUSTER_ID") {
        return Vec::new();
    }
    let pair = |found: regex::Captures<'_>| {
        let (_, [variable, value]) = found.extract();
        Pair::new(variable, paste::unquoted(value), line)
    };
    assignment.captures_iter(text).map(pair).collect()
}

/// Adds the variables of one container. `alone` says that there is no other, so that it need not
/// prove to be a broker: clients have `KAFKA_*` variables too.
pub fn read(
    intake: &mut Intake<'_>,
    variables: &[Pair],
    alone: bool,
    container: Option<Container>,
) -> Result<()> {
    let image = container.and_then(|it| it.image);
    let mut pairs = Vec::new();
    let mut ordered: Vec<&Pair> = variables.iter().collect();
    // Bitnami's image copies a variable without `CFG_` over the variable with it.
    ordered.sort_by_key(|it| image == Some(Image::Bitnami) && !it.key.starts_with("KAFKA_CFG_"));
    for variable in ordered {
        let renamed = BITNAMI_RENAMED
            .iter()
            .find(|(old, _)| image == Some(Image::Bitnami) && *old == variable.key);
        let Some(key) = renamed.map(|(_, key)| key.to_string()).or_else(|| key(&variable.key))
        else {
            continue;
        };
        match image.filter(|image| !image.reads(&variable.key, &key)) {
            None => pairs.push(Pair { key, ..variable.clone() }),
            Some(image)
                if Spelling::of(&key).is_some() || key == "log.dirs" || key == "create.topics" =>
            {
                intake.recognised = true;
                let broker_key =
                    Spelling::of_topic(&key).and_then(|it| it.key().synonyms.first().copied());
                let (name, instead) =
                    (variable.key.clone(), image.variable(broker_key.unwrap_or(&key)));
                intake.remark(
                    variable.line,
                    Ignored::Variable { name, image: image.name(), instead },
                );
            }
            Some(_) => {}
        }
    }
    for topics in pairs.iter().filter(|pair| pair.key == "create.topics") {
        create_topics(intake, topics)?;
    }
    let meant = |name: &str| {
        let for_topics = Spelling::of_topic(name).is_some() && Spelling::of_broker(name).is_none();
        group::is_broker_key(name)
            || (!intake.in_folder && name != "cluster.id" && (alone || for_topics))
            || image.is_some()
    };
    if pairs.iter().any(|pair| meant(&pair.key)) {
        group::broker(intake, &pairs, Some(container.unwrap_or_default()))
    } else {
        Ok(())
    }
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
pub fn image_version(intake: &mut Intake<'_>, image: &str) {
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
