//! What the loader keeps of a segment, and what can interrupt its recovery.

use super::{Failure, File, Proof};
use crate::format::index::OffsetEntry;

/// A segment as the broker represents it in memory.
#[derive(Clone, Debug)]
pub struct Segment {
    pub base_offset: i64,
    /// The segment consists of `size_bytes` from `start` in this file.
    pub file: File,
    pub start: u64,
    pub size_bytes: u64,
    pub index: Index,
    pub proof: Option<Proof>,
}

/// Where a segment's offset index is.
#[derive(Clone, Debug)]
pub enum Index {
    /// In a file. Every slot counts as an entry, even a slot of zeros.
    Stored(File),
    /// Rebuilt during this load. If the batches are in order, only the last entry is kept, since
    /// the others do not change the result of any lookup.
    Built(Vec<OffsetEntry>),
}

/// Why the recovery of a segment ends early.
#[derive(Debug)]
pub enum Interruption {
    /// An index entry would have a lower offset than the previous entry.
    Backwards(Failure),
    /// A batch's last offset is below the base offset, or 2^31 or more above it.
    Overflow {
        position: u64,
    },
    Failed(Failure),
}

impl From<Failure> for Interruption {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}
