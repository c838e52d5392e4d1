//! What a full read of a partition has shown: side files that disagree with the log, and damage.

use super::files::damage::{TORN_TAIL, of_damage};
use super::files::time_index;
use super::integrity::{EPOCH_MISMATCH, INDEX_MISMATCH, SNAPSHOT_CORRUPT};
use super::{Code, Evidence, Finding, Severity};
use crate::base::text::count;
use crate::ingest::audit::metadata::SnapshotDamage;
use crate::ingest::audit::{Audit, Mismatch, Subject};
use crate::model::Partition;

/// A finding for each file that the audit of `partition` found wrong.
pub fn of_audit(partition: &Partition, audit: &Audit) -> Vec<Finding> {
    let snapshots = audit.damaged_snapshots.iter().map(|(name, damage)| match damage {
        SnapshotDamage::Batch(damage) => (name, of_damage(damage)),
        SnapshotDamage::NoFooter(end) => (name, Finding::of(&NoFooter).at_position(*end)),
    });
    let mismatches = audit.mismatches.iter().map(|it| {
        (&it.file, Finding::of(it).at_position(it.first.position).at_offset(it.first.offset))
    });
    let place = |(name, finding): (&String, Finding)| {
        finding.in_partition(&partition.name).in_file(partition.file(name))
    };
    snapshots.chain(mismatches).map(place).collect()
}

impl Evidence for Mismatch {
    fn code(&self) -> &'static Code {
        match self.subject {
            Subject::Index => &INDEX_MISMATCH,
            Subject::TimeIndex => &time_index::CODE,
            Subject::ProducerSnapshot => &SNAPSHOT_CORRUPT,
            Subject::BatchEpochs | Subject::EpochCheckpoint => &EPOCH_MISMATCH,
        }
    }

    fn severity(&self) -> Severity {
        let is_minor = self.is_open || self.subject == Subject::EpochCheckpoint;
        if is_minor { Severity::Warning } else { Severity::Error }
    }

    fn message(&self) -> String {
        let first = &self.first.message;
        match self.count - 1 {
            0 => first.clone(),
            more => format!("{first} The file has {}.", count(more, "more such fault")),
        }
    }
}

/// A metadata snapshot whose last batch is not its footer.
struct NoFooter;

impl Evidence for NoFooter {
    fn code(&self) -> &'static Code {
        &TORN_TAIL
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        "The snapshot does not end with its footer, so it has been cut short.".into()
    }
}
