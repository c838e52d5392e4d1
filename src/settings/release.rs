//! The releases that a broker may be running, as far as the input shows.

use std::fmt;

use super::KafkaVersion;

/// A range of Kafka releases. `--kafka-version` gives a single release, but a disk often shows only
/// a range: a ZooKeeper log directory looks the same in 2.8 and in 3.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Release {
    /// The oldest release that fits the input.
    pub oldest: KafkaVersion,
    /// The newest release that fits the input.
    pub newest: KafkaVersion,
    /// The release whose defaults apply where one answer is needed.
    pub likely: KafkaVersion,
}

impl Release {
    /// Nothing is known: any supported release, and probably the latest.
    pub const ANY: Self = Self::between(KafkaVersion::OLDEST, KafkaVersion::LATEST);

    /// One release.
    pub const fn exactly(version: KafkaVersion) -> Self {
        Self::between(version, version)
    }

    /// A range, including both ends. The newest release is taken as the likely one.
    pub const fn between(oldest: KafkaVersion, newest: KafkaVersion) -> Self {
        Self { oldest, newest, likely: newest }
    }

    /// `version` or any later release, and probably `version` itself.
    pub fn at_least(version: KafkaVersion) -> Self {
        Self { oldest: version, newest: version.max(KafkaVersion::LATEST), likely: version }
    }

    /// The releases that are also in `other`. If there is none, `other` is taken to be wrong.
    pub fn narrowed(self, other: Self) -> Self {
        let (oldest, newest) = (self.oldest.max(other.oldest), self.newest.min(other.newest));
        if oldest > newest {
            self
        } else {
            Self { oldest, newest, likely: self.likely.clamp(oldest, newest) }
        }
    }

    /// Whether the range is a single release.
    pub fn is_exact(self) -> bool {
        self.oldest == self.newest
    }

    /// Whether the broker has something that came with the release `since`. `None` if some releases
    /// of the range have it and others do not.
    pub fn has(self, since: KafkaVersion) -> Option<bool> {
        match (self.oldest >= since, self.newest >= since) {
            (oldest, newest) if oldest == newest => Some(oldest),
            _ => None,
        }
    }

    /// Every release of the range, oldest first.
    pub fn versions(self) -> impl Iterator<Item = KafkaVersion> {
        std::iter::successors(Some(self.oldest), move |version| {
            (*version < self.newest).then(|| version.next())
        })
    }

    /// Applies a rule to every release of the range, and groups neighbours that agree, oldest
    /// first. A single entry means that the whole range agrees.
    pub fn outcomes<T: PartialEq>(self, mut rule: impl FnMut(KafkaVersion) -> T) -> Vec<(Self, T)> {
        let mut outcomes: Vec<(Self, T)> = Vec::new();
        for version in self.versions() {
            let outcome = rule(version);
            match outcomes.last_mut() {
                Some((range, same)) if *same == outcome => {
                    *range = Self::between(range.oldest, version);
                }
                _ => outcomes.push((Self::exactly(version), outcome)),
            }
        }
        outcomes
    }
}

/// `3.9`, or `2.8 to 3.6`.
impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_exact() {
            true => write!(f, "{}", self.oldest),
            false => write!(f, "{} to {}", self.oldest, self.newest),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_names_each_outcome() {
        let change = KafkaVersion::new(3, 7);
        let outcomes = Release::ANY.outcomes(|version| version >= change);
        let named: Vec<_> = outcomes.iter().map(|(range, has)| format!("{range}: {has}")).collect();
        assert_eq!(named, ["2.8 to 3.6: false", "3.7 to 4.4: true"]);
        assert_eq!(Release::ANY.has(change), None);
        assert_eq!(Release::at_least(change).has(change), Some(true));
    }
}
