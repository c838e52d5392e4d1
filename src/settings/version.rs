//! Kafka releases, as far as defaults and ranges depend on them.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// A feature release such as 3.9. Bug-fix releases change no default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KafkaVersion {
    major: u8,
    minor: u8,
}

impl KafkaVersion {
    /// The release that is assumed when nothing tells another.
    pub const LATEST: Self = Self::new(4, 4);
    /// The oldest release whose rules are modelled. Older releases are treated like this one.
    pub const OLDEST: Self = Self::new(2, 8);
    /// The last release that runs with ZooKeeper.
    pub const LAST_WITH_ZOOKEEPER: Self = Self::new(3, 9);

    /// The release `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The feature release after this one.
    pub(super) fn next(self) -> Self {
        match (self.major, self.minor) {
            (0, 11..) | (1, 1..) | (2, 8..) | (3, 9..) | (_, u8::MAX) => {
                Self::new(self.major + 1, 0)
            }
            (major, minor) => Self::new(major, minor + 1),
        }
    }
}

/// Reads `3.9`, `3.9.1`, `v4`, and metadata versions such as `3.9-IV0`.
impl FromStr for KafkaVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.trim().trim_start_matches('v').split(['.', '-']);
        let major = parts.next().and_then(|part| part.parse().ok());
        match (major, parts.next().unwrap_or("0").parse()) {
            (Some(major @ 0..=5), Ok(minor)) => Ok(Self::new(major, minor)),
            (Some(6..=9), Ok(_)) => Err(format!(
                "`{text}` looks like a Confluent Platform version; name the Apache Kafka release \
                 in it (7.9 has 3.9, 8.0 has 4.0)"
            )),
            _ => Err(format!("`{text}` is not a Kafka release; write it as in 3.9 or 4.4.0")),
        }
    }
}

impl fmt::Display for KafkaVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl Serialize for KafkaVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
