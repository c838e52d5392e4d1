//! Parts of a `--config` input that could not be used. A half-read file must not pass a gate, so
//! anything that may hide a storage setting is an error, and makes the verdict unknown.

use super::for_topic;
use crate::base::text::list;
use crate::findings::{Code, Evidence, Severity, Unchecked};
use crate::settings::{UnknownCause, Unread};

pub const SKIPPED_INPUT: Code = Code {
    name: "skipped-input",
    summary: "Part of a --config input could not be used",
    meaning: "A value depends on a variable or a file that was not given, a storage key is not \
              understood, or settings belong to no known topic. The value is then unknown, not \
              the default, and the verdict is unknown too. A skipped line that cannot hold a \
              storage setting is only a note.",
    action: "Give the missing file with another --config, or the rendered file, as from `helm \
             template` or `docker compose config`. Or give the value with --set.",
};

/// What is unknown, the reason as a clause, and what to do about it.
fn parts(unread: &Unread) -> (String, String, &'static str) {
    let depends = |reference: &Option<String>| match reference {
        Some(name) => format!("it depends on {name}, which could not be evaluated"),
        None => "it is missing, a placeholder or an expression".to_owned(),
    };
    const RENDER: &str = "Give the file that defines it, or the rendered file.";
    const DESCRIBE: &str = "Give the output of kafka-configs --describe instead.";
    match unread {
        Unread::Value { topic, key, cause } => {
            let what = key.map_or("the configuration".into(), |key| format!("the value of {key}"))
                + &for_topic(topic.as_deref());
            match cause {
                UnknownCause::Placeholder(reference) if key.is_some() => (what, depends(reference), "Give the file that defines it, or use --set."),
                UnknownCause::Placeholder(reference) => (what, depends(reference), RENDER),
                UnknownCause::Key(name) => (what, format!("the key {name} is not understood"), DESCRIBE),
                UnknownCause::Missing(name) => (what, format!("{name} was not given"), "Add it with another --config."),
                UnknownCause::Ambiguous => (what, "the topic and its config maps disagree, and the winner depends on the release of Jikkou".into(), "Set the key in one place."),
            }
        }
        Unread::Count { topic } => (
            format!("the partition count or replication factor of {topic}"),
            "it is not a positive number".into(),
            RENDER,
        ),
        Unread::BrokerCount => {
            ("the number of brokers".into(), "it is not a number".into(), RENDER)
        }
        Unread::NoOwner { keys } => (
            format!("the effect of {}", list(keys, 3)),
            "the file does not show which topic or broker it is for".into(),
            DESCRIBE,
        ),
        Unread::TopicName { reference } => {
            ("the name of a topic".into(), depends(reference), RENDER)
        }
        Unread::TwoClusters { what } => (
            format!("the definition of {what}"),
            "the files describe more than one cluster".into(),
            "Give the files of one cluster.",
        ),
        Unread::Reference => (
            "part of the file".into(),
            "a $ref leads outside the file or nowhere".into(),
            "`asyncapi bundle` makes one file of several.",
        ),
        Unread::Lines { numbers, key } => {
            let why = key.map_or("it is in no known form".into(), |key| {
                format!("it mentions {key} in no known form")
            });
            (
                format!("the meaning of line {}", list(numbers, 5)),
                why,
                "Write each setting as KEY=VALUE.",
            )
        }
        Unread::PartitionLine => (
            "the state of a partition".into(),
            "its line lacks the leader, the replicas or the ISR".into(),
            "Redirect the output to a file, so that no terminal wraps it.",
        ),
        Unread::EmptyFolder => (
            "the configuration".into(),
            "no file in this folder holds Kafka settings".into(),
            "Check the path.",
        ),
        Unread::AsCreated => (
            "any later change".into(),
            "this line shows a topic as it was created".into(),
            DESCRIBE,
        ),
    }
}

impl Evidence for Unread {
    fn code(&self) -> &'static Code {
        &SKIPPED_INPUT
    }

    fn severity(&self) -> Severity {
        match self {
            Self::Lines { key: None, .. } | Self::AsCreated => Severity::Info,
            Self::PartitionLine => Severity::Warning,
            _ => Severity::Error,
        }
    }

    fn message(&self) -> String {
        match self {
            Self::Lines { numbers, key: None } => {
                format!("Not understood, and skipped: line {}.", list(numbers, 5))
            }
            Self::AsCreated => {
                "This shows a topic as it was created, without any later change.".into()
            }
            _ => {
                let (what, why, fix) = parts(self);
                format!(
                    "{}{} is unknown, because {why}. {fix}",
                    what[..1].to_uppercase(),
                    &what[1..]
                )
            }
        }
    }

    fn gap(&self) -> Option<Unchecked> {
        let (what, why, _) = parts(self);
        (self.severity() > Severity::Info).then(|| Unchecked::gap(what, why))
    }
}
