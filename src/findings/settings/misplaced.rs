//! Keys that mean nothing where they stand.

use crate::findings::{Action, Code, Evidence, Fix, Severity};
use crate::settings::{Guess, Misplaced, human};

pub const TOPIC_KEY_AT_BROKER_LEVEL: Code = Code {
    name: "topic-key-at-broker-level",
    summary: "A topic's key is set on a broker, where it has no effect",
    meaning: "Most settings have one name on a topic and another on a broker: segment.ms is \
              log.roll.ms, and retention.ms is log.retention.ms. A broker ignores unknown keys \
              without an error, so topics keep the default. klogscan ignores the key too.",
    action: "Rename the key to the broker's key, which the finding names, and restart the broker. \
             Or set it without a restart, as a cluster-wide default or on each topic.",
};

pub const UNKNOWN_SETTING: Code = Code {
    name: "unknown-setting",
    summary: "A key is misspelt, or Kafka does not have it at this level",
    meaning: "A broker ignores an unknown key in its own configuration, so the default stays in \
              force. On a topic, Kafka refuses the key and the rest of that request. Vendors' \
              builds have their own keys, so a key that is unlike Kafka's is only a note.",
    action: "Use the key that the finding suggests.",
};

impl Evidence for Misplaced {
    fn code(&self) -> &'static Code {
        match self {
            Self::TopicKeyOnBroker { .. } => &TOPIC_KEY_AT_BROKER_LEVEL,
            _ => &UNKNOWN_SETTING,
        }
    }

    fn severity(&self) -> Severity {
        match self {
            Self::OnTopic { guess: Guess::VendorKey, .. } => Severity::Info,
            Self::OnTopic { .. } => Severity::Error,
            _ => Severity::Warning,
        }
    }

    fn message(&self) -> String {
        match self {
            Self::TopicKeyOnBroker { key, .. } => {
                let instead = match key.key().synonyms.first() {
                    Some(right) => format!("The broker's key is {right}."),
                    None => "Brokers have no key for it: set it on each topic.".into(),
                };
                format!("{} is a topic key, and has no effect on a broker. {instead}", key.name)
            }
            Self::MisspeltOnBroker { name, meant } => {
                format!(
                    "{name} is not a key that Kafka knows, so it has no effect. Did you mean {meant}?"
                )
            }
            Self::OnTopic { name, topic, guess } => {
                let of = topic.as_ref().map_or(String::new(), |topic| format!(" of {topic}"));
                let hint = match guess {
                    Guess::Meant(meant) => format!(" Did you mean {meant}?"),
                    Guess::BrokerKey => " Only a broker has this key.".into(),
                    Guess::AboutStorage | Guess::VendorKey => String::new(),
                };
                format!(
                    "{name} in the settings{of} is not a topic key, so Apache Kafka refuses it.{hint}"
                )
            }
        }
    }

    fn fixes(&self) -> Vec<Fix> {
        let Self::TopicKeyOnBroker { key, value: Some(value) } = self else { return Vec::new() };
        let Some(right) = key.key().synonyms.first() else { return Vec::new() };
        let dynamic = Fix::new(
            format!(
                "Or make {} the default of all topics, without a restart.",
                human(key.key(), value)
            ),
            Action::alter_brokers(None, right, Some(value.clone())),
        );
        let rename =
            Fix::advice(format!("Write {right}={value} in its place, and restart the broker."));
        vec![rename.with_risk(dynamic.risk), dynamic]
    }
}
