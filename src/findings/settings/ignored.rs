//! Settings that are written down and never reach Kafka.

use crate::base::text::list;
use crate::findings::{Code, Evidence, Severity};
use crate::settings::Ignored;

pub const COMMENTED_OUT_SETTING: Code = Code {
    name: "commented-out-setting",
    summary: "A setting appears only as a comment",
    meaning: "The stock server.properties shows log.retention.bytes and others behind a #. In the \
              output of grep, such a line is easily mistaken for the value in force.",
    action: "If the setting should apply, remove the # and restart the broker.",
};

pub const IGNORED_SETTING: Code = Code {
    name: "ignored-setting",
    summary: "The container image or the operator does not pass a setting to Kafka",
    meaning: "Each image has its own variables. Apache's and Confluent's read KAFKA_*, and make an \
              unknown key of KAFKA_CFG_*. Bitnami's reads KAFKA_CFG_*, and only a short list \
              without CFG_. An operator skips a resource that is annotated as unmanaged or \
              paused. klogscan ignores these settings too.",
    action: "Rename the variable as the finding says, or remove the annotation. If the value then \
             shortens a retention, the next check deletes data: run klogscan plan first.",
};

impl Evidence for Ignored {
    fn code(&self) -> &'static Code {
        match self {
            Self::CommentedOut { .. } => &COMMENTED_OUT_SETTING,
            _ => &IGNORED_SETTING,
        }
    }

    fn severity(&self) -> Severity {
        match self {
            Self::CommentedOut { .. } => Severity::Info,
            _ => Severity::Warning,
        }
    }

    fn message(&self) -> String {
        match self {
            Self::CommentedOut { keys } => {
                format!("Commented out, and so without effect: {}.", list(keys, 5))
            }
            Self::Variable { name, image, instead } => {
                let instead = instead
                    .as_ref()
                    .map_or(String::new(), |right| format!(" Write {right} instead."));
                format!("{name} has no effect, because the {image} image ignores it.{instead}")
            }
            Self::Unmanaged { topic, annotation } => format!(
                "The settings of {topic} in this file have no effect, because the annotation \
                 {annotation} makes the operator skip the topic."
            ),
        }
    }
}
