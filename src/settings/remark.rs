//! What is wrong with the settings themselves, as data. `findings::settings` words it.

use std::sync::Arc;

use super::{Candidate, Misplaced, Origin, Release};

/// One problem, and the place that it is about.
#[derive(Clone, Debug)]
pub struct Remark {
    pub origin: Origin,
    pub kind: RemarkKind,
}

/// The families of problem.
#[derive(Clone, Debug)]
pub enum RemarkKind {
    Misplaced(Misplaced),
    Invalid(Invalid),
    Overruled(Overruled),
    Ignored(Ignored),
    Unread(Unread),
    /// The code, severity and message that a bundle has kept.
    Saved(SavedRemark),
}

/// The code, severity and message of a finding.
pub type SavedRemark = (String, String, String);

/// A value that Kafka refuses. Each `why` completes the sentence "KEY ...".
#[derive(Clone, Debug)]
pub enum Invalid {
    /// No release accepts it, so it is left out. `value` is `None` if it could hold a secret.
    Value { key: &'static str, value: Option<String>, why: String },
    /// Some releases refuse it. Each part of the range has its reason, or `None` if it accepts.
    InRelease { value: Arc<Candidate>, outcomes: Vec<(Release, Option<String>)>, release: Release },
    /// Values that are refused together. `why` is a whole clause.
    Conflict { topic: Option<String>, why: String },
    /// `key=value # comment`. In a paste, the comment may have been added afterwards.
    TrailingComment { key: String, in_paste: bool },
}

/// A value that is not the one in force.
#[derive(Clone, Debug)]
pub enum Overruled {
    /// A stronger source sets the same thing.
    Shadowed { beaten: Arc<Candidate>, winner: Arc<Candidate>, broker: Option<i32> },
    /// A broker's value, where these topics have overrides.
    NotInherited { beaten: Arc<Candidate>, topics: Vec<String> },
    /// A file's value, where the broker is known to have another.
    NotRunning {
        written: Arc<Candidate>,
        running: Arc<Candidate>,
        topic: Option<String>,
        is_used: bool,
    },
}

/// Something that is written down and never reaches Kafka.
#[derive(Clone, Debug)]
pub enum Ignored {
    CommentedOut {
        keys: Vec<String>,
    },
    /// The container image does not read this variable.
    Variable {
        name: String,
        image: &'static str,
        instead: Option<String>,
    },
    /// An annotation tells the operator to leave the topic alone.
    Unmanaged {
        topic: String,
        annotation: &'static str,
    },
}

/// A part of the input that klogscan could not use.
#[derive(Clone, Debug)]
pub enum Unread {
    /// The value of `key`, or with `None` of every key that is not listed, is unknown.
    Value { topic: Option<String>, key: Option<&'static str>, cause: UnknownCause },
    /// A topic's partition count or replication factor.
    Count { topic: String },
    /// The `replicas` of a node pool.
    BrokerCount,
    /// Storage settings that belong to no known topic or broker.
    NoOwner { keys: Vec<String> },
    /// A topic's name, or a whole list of topics, depends on something that was not given.
    TopicName { reference: Option<String> },
    /// One name is defined for two clusters, whose values would be mixed.
    TwoClusters { what: String },
    /// A `$ref` that leads outside the file or nowhere.
    Reference,
    /// Lines in no known form. `key` is a storage key that one of them mentions.
    Lines { numbers: Vec<usize>, key: Option<&'static str> },
    /// A line of `kafka-topics --describe` that is cut short.
    PartitionLine,
    /// A folder without any file of settings.
    EmptyFolder,
    /// A `Created log` line, which does not show later changes.
    AsCreated,
}

/// Why a value is unknown.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UnknownCause {
    /// It is empty, or a placeholder or expression. Holds the variable's name, if there is one.
    Placeholder(Option<String>),
    /// The definition has a storage key that klogscan does not understand.
    Key(String),
    /// It refers to something that was not given, such as "the plan gold".
    Missing(String),
    /// A Jikkou topic and its config maps give different values.
    Ambiguous,
}

macro_rules! remark_kinds {
    ($($kind:ident),*) => {$(
        impl From<$kind> for RemarkKind {
            fn from(kind: $kind) -> Self {
                Self::$kind(kind)
            }
        }
    )*};
}
remark_kinds!(Misplaced, Invalid, Overruled, Ignored, Unread);

impl Origin {
    pub(super) fn remark(&self, kind: impl Into<RemarkKind>) -> Remark {
        Remark { origin: self.clone(), kind: kind.into() }
    }
}
