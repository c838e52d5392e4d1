//! What `simulate` and `write` notice while they play a scenario or write records.

use super::groups::LOST_RECORDS;
use super::{Code, Evidence, Fix, Severity};
use crate::base::text::{count, grouped};
use crate::base::units::duration;
use crate::rules::append::Refusal;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&BATCHES_REFUSED, &MARKERS_MISSING];

const BATCHES_REFUSED: Code = Code {
    name: "batches-refused",
    summary: "The broker would refuse some of a scenario's batches",
    meaning: "A broker refuses a batch that is larger than max.message.bytes or segment.bytes, a \
              record without a key on a compacted topic, and a timestamp outside the topic's \
              limits. The producer gets an error. The batch takes no offsets, rolls no segment \
              and is not written.",
    action: "If the scenario is meant to show this, do nothing. Otherwise change the stream, or \
             the setting that the finding names. Since Kafka 4.0, a timestamp may be at most one \
             hour ahead unless message.timestamp.after.max.ms is raised.",
};

const MARKERS_MISSING: Code = Code {
    name: "markers-missing",
    summary: "Records were written back without the markers that end their transactions",
    meaning: "A dump leaves out control records unless it is run with --control. When such a dump \
              is written back, its transactions stay open, and read_committed consumers stop at \
              the first open transaction.",
    action: "Dump again with --control. If the transactions are meant to stay open, do nothing.",
};

/// The batches that the broker refused for one reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct BatchesRefused {
    pub reason: Refusal,
    pub batches: u64,
}

impl Evidence for BatchesRefused {
    fn code(&self) -> &'static Code {
        &BATCHES_REFUSED
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!("The broker refused {} {}.", count(self.batches, "batch"), self.reason.label())
    }
}

/// Retention deleted records before a simulated consumer had read them.
#[derive(Clone, Copy, Debug)]
pub struct ConsumerOvertaken<'a> {
    pub consumer: &'a str,
    pub lost_records: i64,
    /// Counted from the start of the scenario.
    pub first_loss_ms: i64,
}

impl Evidence for ConsumerOvertaken<'_> {
    fn code(&self) -> &'static Code {
        &LOST_RECORDS
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let (records, time) = (count(self.lost_records, "record"), duration(self.first_loss_ms));
        format!("{} loses {records}, the first {time} into the run.", self.consumer)
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice("Keep records longer than the outage plus the time to catch up.")]
    }
}

/// Transactional records were written without any marker.
#[derive(Clone, Copy, Debug)]
pub struct MarkersMissing {
    pub last_stable_offset: i64,
}

impl Evidence for MarkersMissing {
    fn code(&self) -> &'static Code {
        &MARKERS_MISSING
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!(
            "The records are transactional, but the input has no transaction markers. \
             read_committed consumers will stop at offset {}.",
            grouped(self.last_stable_offset)
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice("Make the dump with `klogscan dump --json --control`.")]
    }
}
