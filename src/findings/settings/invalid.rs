//! Values that Kafka refuses.

use super::for_topic;
use crate::findings::{Code, Evidence, Severity};
use crate::settings::{Candidate, Invalid, KafkaVersion, Release};

pub const INVALID_SETTING: Code = Code {
    name: "invalid-setting",
    summary: "Kafka would refuse this setting",
    meaning: "The value has the wrong type, is out of range for this release, or conflicts with \
              another. A broker with such a value in its file does not start, and a topic is not \
              created or altered. Kafka accepts no units, quotes or brackets. Nor does it accept \
              2.197152e+07, which Helm makes of a large unquoted number. klogscan leaves out a \
              value that no release accepts, and uses a value that another release accepts.",
    action: "Correct the value. In Helm values, put large numbers in quotes. If the broker runs \
             another release, name it with --kafka-version.",
};

/// A broker refuses a value out of range, but ignores a key that it does not know.
fn is_ignored(value: &Candidate, version: KafkaVersion) -> bool {
    value.key.synonym.is_some() && !value.key.exists_in(version)
}

impl Evidence for Invalid {
    fn code(&self) -> &'static Code {
        &INVALID_SETTING
    }

    fn severity(&self) -> Severity {
        match self {
            Self::InRelease { value, outcomes, release } => {
                let refusing =
                    || outcomes.iter().filter(|(_, why)| why.is_some()).map(|(range, _)| range);
                if refusing().filter(|range| !is_ignored(value, range.newest)).count()
                    == outcomes.len()
                {
                    Severity::Error
                } else if refusing()
                    .any(|range| (range.oldest..=range.newest).contains(&release.likely))
                {
                    Severity::Warning
                } else {
                    Severity::Info
                }
            }
            Self::TrailingComment { in_paste: true, .. } => Severity::Warning,
            _ => Severity::Error,
        }
    }

    fn message(&self) -> String {
        match self {
            Self::Value { key, value: Some(value), why } => {
                format!("Kafka refuses {key}={value}, which {why}. The value is left out here.")
            }
            Self::Value { key, value: None, why } => format!(
                "Kafka refuses the value of {key}, which {why}. The value is left out here."
            ),
            Self::InRelease { value, outcomes, release } => {
                let sentence = |(range, why): &(Release, Option<String>)| match why {
                    None => format!("Kafka {range} accepts it."),
                    Some(why) => {
                        let verb =
                            if is_ignored(value, range.newest) { "ignores" } else { "refuses" };
                        format!(
                            "Kafka {range} {verb} {}={}, which {why}.",
                            value.key.name,
                            value.written()
                        )
                    }
                };
                let (refusing, accepting): (Vec<_>, Vec<_>) =
                    outcomes.iter().partition(|(_, why)| why.is_some());
                let ask = (!accepting.is_empty() && !release.is_exact())
                    .then(|| "Name the release with --kafka-version.".to_owned());
                refusing
                    .into_iter()
                    .chain(accepting)
                    .map(sentence)
                    .chain(ask)
                    .collect::<Vec<_>>()
                    .join(" ")
            }
            Self::Conflict { topic, why } => {
                format!("Kafka refuses these settings{}: {why}.", for_topic(topic.as_deref()))
            }
            Self::TrailingComment { key, in_paste: true } => format!(
                "A properties file has no trailing comments. If the comment after {key} is in the \
                 real file, Kafka reads it as part of the value and does not start."
            ),
            Self::TrailingComment { key, in_paste: false } => format!(
                "Kafka refuses the value of {key}, because a properties file has no trailing \
                 comments. Move the comment to its own line."
            ),
        }
    }
}
