//! A change of settings as an edit to the file that manages them.

use serde::Serialize;
use serde_json::Value;

use super::Change;
use crate::base::text::printable;
use crate::settings::{ManagedBy, Tool};

/// An edit to a file that an operator or Terraform applies.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Patch {
    /// A sentence that names the file and says why a command will not do.
    pub instruction: String,
    pub file: String,
    /// `yaml` or `hcl`, as Markdown names a code block's language.
    pub language: &'static str,
    pub text: String,
}

impl Patch {
    /// The edit to a topic's definition.
    pub(super) fn of_topic(managed_by: &ManagedBy, changes: &[Change]) -> Self {
        let ManagedBy { tool, file, line, resource, .. } = managed_by;
        let (language, text) = match tool {
            Tool::Strimzi => ("yaml", yaml(&["spec", "config"], changes)),
            Tool::Topicctl => ("yaml", yaml(&["spec", "settings"], changes)),
            Tool::Jikkou => ("yaml", yaml(&["spec", "configs"], changes)),
            Tool::JulieOps => ("yaml", yaml(&["config"], changes)),
            Tool::Ansible => ("yaml", yaml(&["options"], changes)),
            Tool::Nais | Tool::Other => ("yaml", yaml(&[], changes)),
            Tool::Terraform => ("hcl", hcl("config = {", changes, quoted)),
            Tool::TerraformAiven => ("hcl", hcl("config {", changes, |key| key.replace('.', "_"))),
        };
        let place = match resource {
            Some(name) => format!("{name} in {file}:{line}"),
            None => format!("the topic in {file}:{line}"),
        };
        let sets_retention = changes.iter().any(|(key, _)| key == "retention.ms");
        let instruction = match tool {
            Tool::Other => format!("Also edit {place}, or the file may undo the change."),
            Tool::Nais => format!("Edit {place}, with the keys and units that nais uses."),
            Tool::Topicctl if sets_retention => {
                format!("Edit {place}, and remove retentionMinutes if it is set.")
            }
            _ => format!("Edit {place}, since {} would undo a kafka-configs change.", tool.name()),
        };
        Self { instruction, file: file.clone(), language, text }
    }

    /// The edit to Strimzi's `Kafka` resource. `place` is where its brokers are defined.
    pub(super) fn of_strimzi_brokers(place: &str, changes: &[Change]) -> Self {
        Self {
            instruction: format!(
                "Edit the Kafka resource of the brokers in {place}, since Strimzi would undo a \
                 kafka-configs change."
            ),
            file: place.rsplit_once(':').map_or(place, |(file, _)| file).to_owned(),
            language: "yaml",
            text: yaml(&["spec", "kafka", "config"], changes),
        }
    }
}

/// A change as a merge patch for a `KafkaTopic`, in which `null` removes a key.
pub(super) fn strimzi_merge_patch(topic: &str, changes: &[Change]) -> String {
    let mut patch = format!("# KafkaTopic of {}\nspec:\n  config:", printable(topic));
    for (key, value) in changes {
        patch += &format!("\n    {key}: {}", value.as_deref().map_or("null".into(), quoted));
    }
    patch
}

/// Values are quoted, because Helm turns a large bare number into a float.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn yaml(parents: &[&str], changes: &[Change]) -> String {
    let heads = parents.iter().map(|name| format!("{name}:"));
    let entries = changes.iter().map(|(key, value)| match value {
        Some(value) => format!("{key}: {}", quoted(value)),
        None => format!("# remove {key}"),
    });
    let indent = |(row, line): (usize, String)| "  ".repeat(row.min(parents.len())) + &line;
    heads.chain(entries).enumerate().map(indent).collect::<Vec<_>>().join("\n")
}

fn hcl(opening: &str, changes: &[Change], name: fn(&str) -> String) -> String {
    let entries = changes.iter().map(|(key, value)| match value {
        Some(value) => format!("\n  {} = {}", name(key), quoted(value)),
        None => format!("\n  # remove {}", name(key)),
    });
    format!("{opening}{}\n}}", entries.collect::<String>())
}
