//! What a salvage could not copy.

use std::collections::BTreeSet;

use super::files::damage::{OFFSETS_OUT_OF_ORDER, UNREADABLE_BYTES};
use super::integrity::{OFFSETS_MISSING, TRANSACTION_IN_DOUBT};
use super::{Code, Evidence, Fix, Severity};
use crate::base::text::{count, list, offsets};

/// A batch with a good checksum that a broker could not load.
pub enum DroppedBatch {
    /// Its records cannot be decoded, for the reason in this sentence.
    Undecodable(String),
    /// It does not fit between its neighbours. `why` completes a sentence about the batch.
    Misplaced { claimed_offset: i64, why: &'static str },
}

impl Evidence for DroppedBatch {
    fn code(&self) -> &'static Code {
        match self {
            Self::Undecodable(_) => &UNREADABLE_BYTES,
            Self::Misplaced { .. } => &OFFSETS_OUT_OF_ORDER,
        }
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        match self {
            Self::Undecodable(why) => why.clone(),
            Self::Misplaced { claimed_offset, why } => {
                format!("The batch that claims offset {claimed_offset} {why}.")
            }
        }
    }
}

/// The producers that had a transaction open where offsets were lost.
pub struct TransactionsInDoubt(pub BTreeSet<i64>);

impl Evidence for TransactionsInDoubt {
    fn code(&self) -> &'static Code {
        &TRANSACTION_IN_DOUBT
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let producers = list(&self.0, 5);
        format!("The markers of these producers may be among the lost batches: {producers}.")
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(TRANSACTION_IN_DOUBT.action)]
    }
}

/// Offsets that no file of the input holds, although nothing compacts the log.
pub struct AbsentOffsets {
    /// The first and last offset of the first gap.
    pub first_gap: (i64, i64),
    pub total: u64,
}

impl Evidence for AbsentOffsets {
    fn code(&self) -> &'static Code {
        &OFFSETS_MISSING
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!(
            "The input lacks {}, and so does the copy. The first gap is at {}. A segment was \
             removed or cut short, unless the topic is compacted.",
            count(self.total, "offset"),
            offsets(self.first_gap)
        )
    }
}
