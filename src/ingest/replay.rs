//! Reads a partition's batches again, in order and across its segments.

use crate::format::batch::Batch;
use crate::format::damage::{Cause, Damage};
use crate::format::index::AbortedTxn;
use crate::format::names::FileKind;
use crate::format::record::{Decoder, Record, TxnMarker};
use crate::model::{Capture, Origin, Partition};
use crate::source::folder::live_offset;
use crate::source::{BatchCursor, Disk, Met, PartitionFiles};

/// How many places of damage are kept. The rest are only counted.
const FAULTS_KEPT: usize = 16;

/// Whether the files of a capture can be opened, if it was read with `needs_files`.
pub fn has_files(capture: &Capture) -> bool {
    matches!(capture.origin, Origin::Directory | Origin::Archive)
}

/// The entries of the `.txnindex` files from one segment on: all that the broker knows of aborts.
pub fn aborted_transactions(disk: &Disk, partition: &Partition, from: usize) -> Vec<AbortedTxn> {
    let (files, mut aborted) = (PartitionFiles::of(disk, partition), Vec::new());
    let first = partition.segments.get(from).map_or(i64::MAX, |segment| segment.base_offset);
    let names = files.names().unwrap_or_default();
    let offsets = |kind| names.iter().filter_map(move |name| live_offset(name, kind));
    // The cleaner may have merged that segment into an earlier one since the model was read.
    let first = offsets(FileKind::Log).filter(|offset| *offset <= first).max().unwrap_or(first);
    let mut offsets: Vec<i64> = offsets(FileKind::TxnIndex).filter(|at| *at >= first).collect();
    offsets.sort_unstable();
    for base_offset in offsets {
        if let Ok(index) = files.index::<AbortedTxn>(base_offset) {
            // A hole reads as entries, but a marker comes after the batch that it aborts.
            aborted.extend(index.iter().filter(|entry| entry.last_offset != 0));
        }
    }
    aborted
}

/// The damage that a replay has met.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// The first few, each with the place of its segment.
    kept: Vec<(usize, Damage)>,
    /// All of them, but for a last write that was cut short, which was never acknowledged.
    pub count: u64,
    /// A running broker has compacted or deleted batches since the model was read. That is no
    /// damage, but the checkpoints and snapshots of the model no longer fit the batches.
    pub rewritten: bool,
}

impl Faults {
    /// Whether the system refused to read a file, and no file that was read has damage.
    pub fn is_only_unread(&self) -> bool {
        let is_refused = |it: &(usize, Damage)| matches!(it.1.cause, Cause::ReadFailed { .. });
        !self.kept.is_empty() && self.kept.iter().all(is_refused)
    }

    fn add(&mut self, segment: usize, damage: Damage, counts: bool) {
        self.count += u64::from(counts);
        if self.kept.len() < FAULTS_KEPT {
            self.kept.push((segment, damage));
        }
    }

    /// Whether every byte was a good batch, or padding.
    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// The first offset of each place that was kept, where it is known.
    pub fn offsets(&self) -> impl Iterator<Item = i64> {
        self.kept.iter().filter_map(|(_, damage)| damage.first_offset())
    }

    /// The places that were kept, each with the index of its segment.
    pub fn places(&self) -> &[(usize, Damage)] {
        &self.kept
    }
}

/// Whether the damage is a last write that was cut short, and so was never acknowledged.
pub fn is_last_write(partition: &Partition, segment: usize, damage: &Damage) -> bool {
    damage.cause == Cause::TornTail && segment + 1 == partition.segments.len()
}

/// One good batch, with the means to open it.
pub struct Visit<'a> {
    /// The place of its segment.
    pub segment: usize,
    pub batch: Batch<'a>,
    decoder: &'a mut Decoder,
    faults: &'a mut Faults,
}

impl Visit<'_> {
    /// The marker, if this is a control batch that has one.
    pub fn marker(&mut self) -> Option<TxnMarker> {
        TxnMarker::of(&self.batch, self.decoder)
    }

    /// Gives `each` the records that can be decoded. The others count as damage.
    pub fn records(&mut self, mut each: impl FnMut(&Record<'_>)) {
        let mut failure = None;
        match self.decoder.records(&self.batch) {
            Ok(records) => records.for_each(|record| match record {
                Ok(record) => each(&record),
                Err(error) => failure = Some(error),
            }),
            Err(error) => failure = Some(error),
        }
        if let Some(error) = failure {
            self.faults.add(self.segment, Damage::in_records(&self.batch, &error), true);
        }
    }
}

/// A walk through a partition, as far as it reached when it was scanned.
pub struct Replay<'a> {
    cursor: BatchCursor<'a>,
    partition: &'a Partition,
    decoder: Decoder,
    pub faults: Faults,
}

impl<'a> Replay<'a> {
    /// Starts at the first batch on disk.
    pub fn new(disk: &'a Disk, partition: &'a Partition) -> Self {
        Self::near(disk, partition, i64::MIN)
    }

    /// Starts where the broker would to find `offset`: at its batch, or a little before it.
    pub fn near(disk: &'a Disk, partition: &'a Partition, offset: i64) -> Self {
        let cursor = BatchCursor::new(PartitionFiles::of(disk, partition), partition, offset);
        Self { cursor, partition, decoder: disk.decoder(), faults: Faults::default() }
    }

    /// Gives `visit` the next good batch. `None` at the end of the log.
    pub fn next_with<T>(&mut self, visit: impl FnOnce(&mut Visit<'_>) -> T) -> Option<T> {
        let (mut visit, decoder, faults) = (Some(visit), &mut self.decoder, &mut self.faults);
        loop {
            let visited = self.cursor.next_with(|met| match met {
                Met::Batch(segment, batch) => {
                    visit.take().map(|visit| visit(&mut Visit { segment, batch, decoder, faults }))
                }
                Met::Damage(segment, damage) => {
                    let counts = !is_last_write(self.partition, segment, &damage);
                    faults.add(segment, damage, counts);
                    None
                }
            });
            faults.rewritten = self.cursor.was_rewritten();
            if let Some(result) = visited? {
                return Some(result);
            }
        }
    }

    /// Gives `visit` every batch that is left, and returns the damage met.
    pub fn for_each(mut self, mut visit: impl FnMut(&mut Visit<'_>)) -> Faults {
        while self.next_with(&mut visit).is_some() {}
        self.faults
    }
}
