//! The tool that manages a topic. Such a tool undoes a change made with `kafka-configs`, so a fix
//! has to be made in the tool's file.

use serde::{Deserialize, Serialize};

/// Where a topic is defined, and for which tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ManagedBy {
    pub tool: Tool,
    /// The path of the file, as it was given.
    pub file: String,
    /// The line where the topic's definition starts.
    pub line: usize,
    /// What the tool calls the definition, which may differ from the topic's name: the
    /// `metadata.name` of a Kubernetes resource, or a Terraform address such as `kafka_topic.orders`.
    pub resource: Option<String>,
    /// The Kubernetes namespace, if the resource names one.
    pub namespace: Option<String>,
}

/// A tool that creates topics from files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    /// A `KafkaTopic`, with its settings in `spec.config`.
    Strimzi,
    /// A resource or module with a `config` map of Kafka's keys.
    Terraform,
    /// An `aiven_kafka_topic`, whose `config` block has underscores in place of dots.
    TerraformAiven,
    /// Settings are in `spec.settings`, and the retention may be in `spec.retentionMinutes`.
    Topicctl,
    /// Settings are in `spec.configs`.
    Jikkou,
    /// Settings are in the topic's `config`, or in its plan.
    JulieOps,
    /// Settings are in the `options` of a task.
    Ansible,
    /// A nais `Topic`, with keys of its own in `spec.config`.
    Nais,
    /// Any other file that defines topics, such as Helm values or AsyncAPI. What applies the file,
    /// and whether it also alters existing topics, is unknown.
    #[serde(other)]
    Other,
}

impl Tool {
    /// The tool's name, for a sentence such as "orders is managed by Strimzi".
    pub fn name(self) -> &'static str {
        match self {
            Self::Strimzi => "Strimzi",
            Self::Terraform | Self::TerraformAiven => "Terraform",
            Self::Topicctl => "topicctl",
            Self::Jikkou => "Jikkou",
            Self::JulieOps => "JulieOps",
            Self::Ansible => "Ansible",
            Self::Nais => "nais",
            Self::Other => "another tool",
        }
    }
}
