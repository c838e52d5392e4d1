//! Pass, fail or unknown, and the list of what was not examined.

use serde::Serialize;

/// The answer to "is it fine?". The order is from the best news to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Everything that the question needs was examined, and no problem was found.
    Pass,
    /// No problem was found, but something that the question needs was not examined.
    Unknown,
    /// A problem was found.
    Fail,
}

impl FromIterator<Self> for Verdict {
    /// Combines the verdicts of parts. The result is a pass only if every part passed.
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().max().unwrap_or(Self::Pass)
    }
}

/// Something that a verdict depends on, and that was not examined.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Unchecked {
    /// A noun phrase or a path, such as "consumer groups".
    pub what: String,
    /// A clause without a full stop, such as "__consumer_offsets is not in the input".
    pub why: String,
    /// The name of the partition's directory, if only one partition is concerned.
    pub partition: Option<String>,
    #[serde(skip)]
    verdict: Verdict,
}

impl Unchecked {
    /// An input that could not be read or understood, or a missing fact that the question needs.
    /// The verdict cannot be a pass.
    pub fn gap(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into(), partition: None, verdict: Verdict::Unknown }
    }

    /// An optional input that was not given, or an assumption that the manual states. It is listed,
    /// and the verdict can still be a pass.
    pub fn assumed(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { verdict: Verdict::Pass, ..Self::gap(what, why) }
    }

    /// Names the partition's directory.
    pub fn in_partition(self, name: impl Into<String>) -> Self {
        Self { partition: Some(name.into()), ..self }
    }

    /// Whether this rules out a pass.
    pub fn is_gap(&self) -> bool {
        self.verdict != Verdict::Pass
    }

    /// The best verdict that a report with this entry can have.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }
}
