//! Values that a file gives and that cannot be used. They stay in their layer, because they matter
//! only if no later or stronger value replaces them.

use super::keys::Spelling;
use super::{Candidate, Level, Origin, UnknownCause};

/// A value that is unknown, or that Kafka refuses.
#[derive(Clone, Debug)]
pub(super) struct Unusable {
    /// `None` stands for every key that the layer does not set.
    pub key: Option<Spelling>,
    pub level: Level,
    pub origin: Origin,
    pub fault: Fault,
}

#[derive(Clone, Debug)]
pub(super) enum Fault {
    Unknown(UnknownCause),
    /// `value` is `None` if it could hold a secret. `why` completes the sentence "KEY ...".
    Refused {
        value: Option<String>,
        why: String,
    },
}

impl Unusable {
    /// Whether it is an unknown value that would beat `winner`.
    pub fn hides(&self, winner: &Candidate) -> bool {
        matches!(self.fault, Fault::Unknown(_))
            && match self.key {
                None => {
                    self.level > winner.level
                        && (self.level < Level::Topic || winner.key.key().topic)
                }
                Some(key) if key.index != winner.key.index => false,
                Some(key) => {
                    self.level > winner.level
                        || (self.level == winner.level && key.synonym <= winner.key.synonym)
                }
            }
    }
}
