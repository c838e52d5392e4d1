//! One value of one setting, and where it comes from.

use std::sync::Arc;

use super::keys::Spelling;
use super::value;

/// Kafka's order of precedence, weakest first, with the two places that `--set` takes in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Default,
    /// `server.properties`, or the environment that makes it.
    Static,
    /// The dynamic default for all brokers.
    Cluster,
    /// The dynamic setting of one broker.
    Broker,
    /// A broker key in `--set`. Topic overrides still beat it, as they would in Kafka.
    SetOnBroker,
    /// What Kafka gives an internal topic when it creates it.
    Internal,
    Topic,
    /// A topic key in `--set`.
    Set,
}

/// What decides between values of one level and key, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    /// Kafka's own, or the disk's.
    Found,
    /// The nth value given when a bundle was made.
    Saved(u32),
    /// The nth value given in this run.
    Given(u32),
}

/// How a file knows a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Attestation {
    /// Somebody wrote it down. It may never have reached a broker.
    Written,
    /// A running broker reported it.
    Reported,
    /// A running broker reported it for a topic, without saying whether it is inherited.
    Effective,
}

/// Who told klogscan a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Kafka's code.
    BuiltIn,
    /// The KRaft metadata log.
    Disk,
    /// `--set`.
    Flag,
    /// A line of a `--config` file.
    File { name: Arc<str>, line: usize, standing: Attestation },
}

impl Origin {
    /// How a file knows the value, if a file gave it.
    pub fn standing(&self) -> Option<Attestation> {
        match self {
            Self::File { standing, .. } => Some(*standing),
            _ => None,
        }
    }

    /// The path of the file, if a file gave the value.
    pub fn file(&self) -> Option<&str> {
        if let Self::File { name, .. } = self { Some(name) } else { None }
    }

    /// A line that somebody wrote. Line 0 stands for a whole file or folder.
    pub fn written(name: impl Into<Arc<str>>, line: usize) -> Self {
        Self::File { name: name.into(), line, standing: Attestation::Written }
    }

    /// `server.properties:12`, `metadata log` or `--set`.
    pub fn place(&self) -> String {
        match self {
            Self::BuiltIn => "Kafka".into(),
            Self::Disk => "metadata log".into(),
            Self::Flag => "--set".into(),
            Self::File { name, line: 0, .. } => name.to_string(),
            Self::File { name, line, .. } => {
                format!("{}:{line}", name.rsplit(['/', '\\']).next().unwrap_or(name))
            }
        }
    }
}

/// A value that some source gives to a setting. It may be in force, or beaten.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The key under which it was written, such as `log.retention.hours`.
    pub key: Spelling,
    /// The value as Kafka reports the setting: in milliseconds, even if `key` counts hours.
    pub value: String,
    pub level: Level,
    pub origin: Origin,
    /// The level and the origin in words: `topic override (metadata log)`.
    pub source: String,
    /// When the metadata log recorded it, if that is known.
    pub changed_ms: Option<i64>,
    pub(super) precedence: Precedence,
    /// It is for a topic that a paste does not name, and so loses to a file that names the topic.
    pub(super) unnamed: bool,
}

impl Candidate {
    pub(super) fn new(key: Spelling, value: String, level: Level, origin: Origin) -> Self {
        let mut candidate = Self {
            key,
            value,
            level,
            origin,
            source: String::new(),
            changed_ms: None,
            precedence: Precedence::Found,
            unnamed: false,
        };
        candidate.source = candidate.describe();
        candidate
    }

    fn describe(&self) -> String {
        let name = self.key.name;
        let renamed = if name == self.key.key().name { String::new() } else { format!(" {name}") };
        let level = match self.level {
            Level::Default if self.origin == Origin::BuiltIn => return "default".into(),
            Level::Default => return format!("default ({})", self.origin.place()),
            Level::Set | Level::SetOnBroker => return format!("--set{renamed}"),
            Level::Internal => return "Kafka's setting for this internal log".into(),
            Level::Static => "static setting",
            Level::Cluster => "dynamic cluster default",
            Level::Broker => "dynamic broker setting",
            Level::Topic if self.may_be_inherited() => "topic's own or inherited",
            Level::Topic => "topic override",
        };
        format!("{level}{renamed} ({})", self.origin.place())
    }

    /// Whether a broker reported it for a topic without saying that it is the topic's own.
    pub fn may_be_inherited(&self) -> bool {
        self.origin.standing() == Some(Attestation::Effective)
    }

    /// Whether the user gave it, so that no broker is known to have accepted it.
    pub fn is_proposed(&self) -> bool {
        self.origin == Origin::Flag || self.origin.standing() == Some(Attestation::Written)
    }

    /// The value in the unit of its own key: `72` for `log.retention.hours`.
    pub fn written(&self) -> String {
        match self.value.parse::<i64>() {
            Ok(number) if number > 0 => (number / self.key.factor()).to_string(),
            _ => self.value.clone(),
        }
    }

    /// The value in human units: `3d`, `1 GiB`, `no limit`.
    pub fn human(&self) -> String {
        value::human(self.key.key(), &self.value)
    }

    /// A sort key: by setting, and then the strongest first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        use std::cmp::Reverse;
        // A default that a broker reported beats the table's, whichever synonym it is under.
        let built_in = self.origin == Origin::BuiltIn;
        let tie = (self.precedence == Precedence::Found, self.unnamed, Reverse(self.precedence));
        (self.key.index, Reverse(self.level), built_in, self.key.synonym, tie)
    }
}
