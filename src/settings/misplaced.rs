//! Keys that mean nothing where they stand: another level's, or misspelt.

use super::keys::Spelling;
use super::{Scope, value};
use crate::base::pattern;
use crate::base::text::closest;

/// A key that its scope does not have.
#[derive(Clone, Debug)]
pub enum Misplaced {
    /// A topic key on a broker, with its value if that is valid.
    TopicKeyOnBroker {
        key: Spelling,
        value: Option<String>,
    },
    MisspeltOnBroker {
        name: String,
        meant: &'static str,
    },
    /// Kafka refuses any unknown key on a topic.
    OnTopic {
        name: String,
        topic: Option<String>,
        guess: Guess,
    },
}

/// What an unknown key of a topic may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guess {
    Meant(&'static str),
    BrokerKey,
    /// It has a word such as "retention", but resembles no key.
    AboutStorage,
    VendorKey,
}

impl Misplaced {
    /// Classifies a key that `scope` does not have. Most of a broker's keys are not about logs, and
    /// give `None`.
    pub(super) fn find(scope: Scope<'_>, name: &str, written: &str) -> Option<Self> {
        // Anything else may be a piece of some secret, and is not repeated.
        if !pattern!(r"^[A-Za-z][A-Za-z0-9.,_-]{0,80}$").is_match(name) {
            return None;
        }
        if scope.is_topic() {
            let topic = scope.topic().map(str::to_owned);
            return Some(Self::OnTopic { name: name.to_owned(), topic, guess: guess(name)? });
        }
        Some(match Spelling::of_topic(name) {
            Some(key) => {
                Self::TopicKeyOnBroker { key, value: value::parse(key, written, None).ok() }
            }
            None => Self::MisspeltOnBroker { name: name.to_owned(), meant: broker_key_for(name)? },
        })
    }
}

fn guess(name: &str) -> Option<Guess> {
    match topic_key_for(name) {
        Some(meant) => Some(Guess::Meant(meant)),
        None if Spelling::of_broker(name).is_some() => Some(Guess::BrokerKey),
        None if name.starts_with("confluent.") => None,
        None if is_about_storage(name) => Some(Guess::AboutStorage),
        None => name.contains('.').then_some(Guess::VendorKey),
    }
}

/// Whether a key, in any tool's spelling, seems to decide how long records are kept.
pub(super) fn is_about_storage(name: &str) -> bool {
    pattern!(r"(?i)retention|clean_?up.?polic|^compact|segment.?(ms|bytes|size|hours)|^ttl")
        .is_match(name)
}

/// The topic key that `name` misspells, or that it is the broker's name for.
pub(super) fn topic_key_for(name: &str) -> Option<&'static str> {
    let of_broker = |broker_key: &str| {
        let key = Spelling::of_broker(broker_key)?.key();
        (key.topic && key.name != name).then_some(key.name)
    };
    let others = Spelling::topic_keys().map(|key| key.name).filter(|other| *other != name);
    let misspelt = || closest(&name.to_ascii_lowercase().replace(['_', '-'], "."), others);
    of_broker(name).or_else(|| of_broker(&format!("log.{name}"))).or_else(misspelt)
}

fn broker_key_for(name: &str) -> Option<&'static str> {
    let dotted = name.to_ascii_lowercase().replace([',', '_', '-'], ".");
    let prefixed = Spelling::of_broker(&format!("log.{dotted}")).map(|key| key.name);
    // `log.segment.ms` is the topic's key with the broker's prefix.
    let as_topic =
        || Spelling::of_topic(dotted.strip_prefix("log.")?)?.key().synonyms.first().copied();
    let near = || closest(&dotted, Spelling::broker_keys().map(|key| key.name));
    let of_topic = || Spelling::of_topic(topic_key_for(&dotted)?)?.key().synonyms.first().copied();
    // `log.retention.days` and `log.retention.seconds` do not exist.
    let other_unit = || {
        let stem = pattern!(r"\.(days?|weeks?|seconds?|secs?|minutes?|mins?|hours?)$")
            .replace(&dotted, ".ms");
        Some(Spelling::of_broker(&stem)?.name).filter(|key| key.starts_with("log."))
    };
    prefixed.or_else(as_topic).or_else(near).or_else(of_topic).or_else(other_unit)
}
