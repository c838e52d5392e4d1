//! Findings: what klogscan noticed, how much it matters, and the way out.

use serde::{Serialize, Serializer};

use super::Fix;
use super::action::Fixes;
use super::verdict::Unchecked;
use crate::model::broker_log::Quote;

/// A kind of finding, with the text that `klogscan explain` and the manual show.
///
/// Each is a constant beside the logic that raises it, and is listed in `registry`.
#[derive(Debug, PartialEq, Eq)]
pub struct Code {
    /// The stable name that scripts match, in kebab case.
    pub name: &'static str,
    /// One line, without a full stop.
    pub summary: &'static str,
    /// What it means and why it matters, as one paragraph.
    pub meaning: &'static str,
    /// What to do, as one paragraph.
    pub action: &'static str,
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

/// How much a finding matters. A healthy directory raises nothing above `Info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Error,
}

impl Severity {
    /// The name used in JSON and text alike.
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// The facts that a detector found. Each kind is a struct that words its own message and fixes.
pub trait Evidence {
    /// The kind of finding.
    fn code(&self) -> &'static Code;

    /// How much this case matters.
    fn severity(&self) -> Severity;

    /// How bad this case is, on a scale of the finding's own. The review of a change compares the
    /// degrees before and after, to tell whether the change makes a problem worse.
    fn degree(&self) -> u64 {
        0
    }

    /// Whole sentences that give the evidence, the most important first.
    fn message(&self) -> String;

    /// The ways to fix it.
    fn fixes(&self) -> Vec<Fix> {
        Vec::new()
    }

    /// What was left unexamined. A finding with a gap makes the verdict unknown instead of
    /// failing it.
    fn gap(&self) -> Option<Unchecked> {
        None
    }
}

/// One thing noticed. Its text is raw: each renderer escapes it for its own medium.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub code: &'static Code,
    pub severity: Severity,
    /// Whole sentences that give the evidence.
    pub message: String,
    /// The node that it is on, in a report on several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broker: Option<i32>,
    /// The topic, if the finding is about all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// The name of the partition's directory.
    pub partition: Option<String>,
    pub file: Option<String>,
    /// The byte position in `file`.
    pub position: Option<u64>,
    pub offset: Option<i64>,
    /// The bytes held or at stake, by which findings of one severity are ranked.
    pub bytes: Option<u64>,
    /// When it ends by itself, if that is known.
    pub ends_at_ms: Option<i64>,
    /// The records that are lost or at stake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records: Option<u64>,
    /// The lines of a broker's log that show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<Quote>,
    pub fixes: Fixes,
    /// What was left unexamined, if this finding reports a gap in the evidence.
    #[serde(skip)]
    pub gap: Option<Box<Unchecked>>,
    /// See [`Evidence::degree`].
    #[serde(skip)]
    pub degree: u64,
}

impl Finding {
    /// A finding that is not yet tied to a place.
    fn new(code: &'static Code, severity: Severity, message: impl Into<String>) -> Self {
        Self {
            code,
            severity,
            message: message.into(),
            broker: None,
            topic: None,
            partition: None,
            file: None,
            position: None,
            offset: None,
            bytes: None,
            ends_at_ms: None,
            records: None,
            quote: None,
            fixes: Fixes::default(),
            gap: None,
            degree: 0,
        }
    }

    /// Words the evidence, as a finding that is not yet tied to a place.
    pub fn of(evidence: &impl Evidence) -> Self {
        // A copy has no spare room, which counts in a report with 400,000 findings.
        let finding = Self::new(evidence.code(), evidence.severity(), evidence.message().as_str());
        let (gap, degree) = (evidence.gap().map(Box::new), evidence.degree());
        Self { fixes: evidence.fixes().into(), gap, degree, ..finding }
    }

    /// The entry of `unchecked` for this finding, if it reports a gap.
    pub fn unchecked(&self) -> Option<Unchecked> {
        let mut entry = self.gap.as_deref()?.clone();
        entry.partition = entry.partition.or_else(|| self.partition.clone());
        Some(entry)
    }

    /// Gives the number of records that are lost or at stake.
    pub fn with_records(self, records: impl Into<Option<u64>>) -> Self {
        Self { records: records.into(), ..self }
    }

    /// Names the partition's directory.
    pub fn in_partition(self, name: impl Into<String>) -> Self {
        Self { partition: Some(name.into()), ..self }
    }

    /// Names the file.
    pub fn in_file(self, file: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// Gives the byte position in the file.
    pub fn at_position(self, position: impl Into<Option<u64>>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Gives the Kafka offset.
    pub fn at_offset(self, offset: impl Into<Option<i64>>) -> Self {
        Self { offset: offset.into(), ..self }
    }

    /// Gives the bytes held or at stake.
    pub fn holding(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    /// Gives the time at which it ends by itself.
    pub fn ending(self, at_ms: impl Into<Option<i64>>) -> Self {
        Self { ends_at_ms: at_ms.into(), ..self }
    }

    /// Where it is, to put before the message: `orders-0 on broker 2`.
    pub fn subject(&self) -> Option<String> {
        let broker = self.broker.map(|id| format!("broker {id}"));
        self.partition
            .iter()
            .cloned()
            .chain(broker)
            .reduce(|partition, broker| format!("{partition} on {broker}"))
    }

    /// Sorts by [`Self::rank`], without the copy of half the list that a plain stable sort makes.
    pub fn sort(findings: &mut [Self]) {
        if !findings.is_sorted_by_key(Self::rank) {
            findings.sort_by_cached_key(Self::rank);
        }
    }

    /// A sort key: the gravest first, then by the bytes at stake.
    pub fn rank(&self) -> impl Ord + use<> {
        std::cmp::Reverse((self.severity, self.bytes))
    }
}
