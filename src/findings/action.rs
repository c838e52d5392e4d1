//! Changes to settings, as commands and patches that can be pasted.

use crate::base::text::{printable, shell_word};
use crate::findings::Fix;

/// A topic key and its new value. `None` deletes the override, so that the topic inherits again.
pub type Change<'a> = (&'a str, Option<String>);

/// The start of a command line for one of Kafka's tools, such as `kafka-configs`.
pub fn tool(name: &str) -> String {
    format!("{name}.sh --bootstrap-server \"$BOOTSTRAP\"")
}

/// A flag and its quoted value. One that starts with a hyphen is joined on, or the tool would take
/// it for another flag.
pub fn option(flag: &str, value: &str) -> String {
    format!("{flag}{}{}", if value.starts_with('-') { '=' } else { ' ' }, shell_word(value))
}

/// The command that shows a topic's running settings, which `--config` reads.
pub fn describe_topic(topic: &str) -> String {
    format!("{} --describe --all {}", tool("kafka-configs"), topic_entity(topic))
}

/// Changes a topic's settings, with `kafka-configs` and as a patch to its Strimzi `KafkaTopic`.
pub fn alter_topic(summary: impl Into<String>, topic: &str, changes: &[Change<'_>]) -> Fix {
    let mut patch = format!("# KafkaTopic of {}\nspec:\n  config:", printable(topic));
    for (key, value) in changes {
        // Quoted, since Helm turns a large bare number into a float.
        let value = value.as_deref().map_or(serde_json::Value::Null, Into::into);
        patch += &format!("\n    {key}: {value}");
    }
    Fix { strimzi: Some(patch), ..Fix::command(summary, alter(&topic_entity(topic), changes)) }
}

/// Changes the dynamic settings of one broker, or the default for all. It takes broker keys.
pub fn alter_brokers(
    summary: impl Into<String>,
    broker: Option<i32>,
    changes: &[Change<'_>],
) -> Fix {
    let entity = broker.map_or("--entity-default".into(), |id| format!("--entity-name {id}"));
    Fix::command(summary, alter(&format!("--entity-type brokers {entity}"), changes))
}

fn topic_entity(topic: &str) -> String {
    format!("--entity-type topics {}", option("--entity-name", topic))
}

fn alter(entity: &str, changes: &[Change<'_>]) -> String {
    let (mut added, mut deleted) = (Vec::new(), Vec::new());
    for (key, value) in changes {
        match value {
            Some(list) if list.contains(',') || list.is_empty() => {
                added.push(format!("{key}=[{list}]"))
            }
            Some(value) => added.push(format!("{key}={value}")),
            None => deleted.push(key.to_string()),
        }
    }
    let mut command = format!("{} --alter {entity}", tool("kafka-configs"));
    for (flag, items) in [("--add-config", added), ("--delete-config", deleted)] {
        if !items.is_empty() {
            command += &format!(" {}", option(flag, &items.join(",")));
        }
    }
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_bracketed_and_odd_names_survive() {
        let changes = [("cleanup.policy", Some("compact,delete".into())), ("segment.ms", None)];
        let fix = alter_topic("", "-a", &changes);
        assert!(fix.command.unwrap().ends_with(
            "--entity-name=-a --add-config 'cleanup.policy=[compact,delete]' --delete-config \
             segment.ms"
        ));
        let patch = fix.strimzi.unwrap();
        assert!(patch.ends_with("    cleanup.policy: \"compact,delete\"\n    segment.ms: null"));
    }
}
