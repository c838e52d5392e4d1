//! The indexes that a recovery or a split writes, and the errors that writing them can raise.

use super::Proof;
use super::frames::{Frame, Frames};
use super::state::{Index, Interruption};
use crate::format::batch::Header;
use crate::format::index::{OffsetEntry, TimeEntry};
use crate::format::walker::Input;
use crate::rules::index::{IndexLimits, Indexer};

/// The offset and time index of a segment being rebuilt, with the checks that Kafka makes on each
/// append.
pub struct NewIndexes {
    limits: IndexLimits,
    indexer: Indexer,
    entries: Vec<OffsetEntry>,
    time_entries: u64,
    last_time_offset: i64,
    /// The last offset so far. `None` once a batch was out of order.
    ordered_to: Option<i64>,
}

impl NewIndexes {
    /// Empty indexes.
    pub fn new(limits: IndexLimits) -> Self {
        Self {
            limits,
            indexer: Indexer::default(),
            entries: Vec::new(),
            time_entries: 0,
            last_time_offset: i64::MIN,
            ordered_to: Some(i64::MIN),
        }
    }

    /// Whether the indexes have room for all entries of a segment, for any batch boundaries.
    pub fn surely_hold(&self, proof: &Proof) -> bool {
        let most = proof.batches.min(proof.data_bytes / (self.limits.interval_bytes + 1));
        most <= self.limits.time_entries.min(self.limits.offset_entries)
    }

    /// Notes the next batch.
    pub fn append(
        &mut self,
        frames: &Frames<impl Input>,
        frame: &Frame,
        header: &Header,
    ) -> Result<(), Interruption> {
        let ordered = self.ordered_to.filter(|last| *last < header.base_offset);
        self.ordered_to = ordered.map(|_| header.last_offset);
        let at = OffsetEntry { offset: header.last_offset, position: frame.position };
        let (entry, time_entry) =
            self.indexer.append(&self.limits, at, frame.size_bytes as u64, header.max_timestamp);
        if entry.is_none() {
            return Ok(());
        }
        let full = || {
            let why = "rebuilding its indexes needs more room than segment.index.bytes gives";
            Err(frames.failure(frame.position, why).into())
        };
        if self.entries.len() as u64 >= self.limits.offset_entries {
            return full();
        }
        if self.entries.last().is_some_and(|last| last.offset >= at.offset) {
            return Err(backwards(frames, frame.position));
        }
        self.entries.push(at);
        if self.time_entries >= self.limits.time_entries {
            return full();
        }
        self.append_time(time_entry, frames, frame.position)
    }

    /// Adds the time entry that closes a segment of `size_bytes`.
    pub fn close(
        &mut self,
        frames: &Frames<impl Input>,
        size_bytes: u64,
    ) -> Result<(), Interruption> {
        let entry = self.indexer.time_entry();
        self.append_time(entry, frames, size_bytes)
    }

    fn append_time(
        &mut self,
        entry: Option<TimeEntry>,
        frames: &Frames<impl Input>,
        position: u64,
    ) -> Result<(), Interruption> {
        let Some(entry) = entry else { return Ok(()) };
        if entry.offset < self.last_time_offset {
            return Err(backwards(frames, position));
        }
        (self.time_entries, self.last_time_offset) = (self.time_entries + 1, entry.offset);
        Ok(())
    }

    /// The offset index.
    pub fn finish(self) -> Index {
        Index::Built(match self.ordered_to {
            Some(_) => self.entries.last().copied().into_iter().collect(),
            None => self.entries,
        })
    }
}

fn backwards(frames: &Frames<impl Input>, position: u64) -> Interruption {
    Interruption::Backwards(
        frames.failure(position, "its offsets go backwards, so it cannot be indexed"),
    )
}
