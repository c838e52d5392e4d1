//! Breaks in an idempotent producer's sequence numbers.

use crate::base::text::count;
use crate::findings::{Code, Evidence, Finding, Severity};
use crate::ingest::transactions::{History, SequenceGap};
use crate::model::Partition;

/// A producer's sequence numbers skip or go back.
pub const SEQUENCE_GAP: Code = Code {
    name: "sequence-gap",
    summary: "An idempotent producer's sequence numbers skip or go back",
    meaning: "Within one epoch, each batch of a producer starts at the sequence number after its \
              last. A broker checks this only while it remembers the producer. A skip means that \
              records which the producer sent are not in this log, as after an unclean leader \
              election; a step back means that some were written twice. Breaks that compaction, \
              deletion or damage can explain are not reported, nor is a new start at zero.",
    action: "Compare the replicas with `klogscan diff`, and look for a leader change or for \
             OutOfOrderSequenceException in the logs from that time.",
};

/// The first break in a partition, and the number of all breaks.
struct Breaks {
    first: SequenceGap,
    all: u64,
}

/// The finding about a partition's sequence gaps, if it has any.
pub fn find(partition: &Partition, history: &History) -> Option<Finding> {
    let first = *history.sequence_gaps.first()?;
    let finding = Finding::of(&Breaks { first, all: history.sequence_gap_count });
    Some(finding.in_partition(&partition.name).at_offset(first.offset))
}

impl Evidence for Breaks {
    fn code(&self) -> &'static Code {
        &SEQUENCE_GAP
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let SequenceGap { producer_id, producer_epoch, offset, expected_sequence, sequence } =
            self.first;
        let skipped = sequence.wrapping_sub(expected_sequence) & i32::MAX;
        let effect = match skipped < i32::MAX / 2 {
            true => format!("The log lacks {} that a producer sent.", count(skipped, "record")),
            false => "Some records are repeated.".to_owned(),
        };
        let more = match self.all {
            1 => String::new(),
            all => format!(" The log has {all} such breaks."),
        };
        format!(
            "{effect} At offset {offset}, producer {producer_id} (epoch {producer_epoch}) has \
             sequence {sequence} instead of {expected_sequence}.{more}"
        )
    }
}
