//! The producer state that a broker holds for a partition: its newest good snapshot, and the
//! batches after that.

use crate::format::names::FileKind;
use crate::format::snapshot::{self, ProducerEntry};
use crate::ingest::replay::{Faults, Replay};
use crate::model::Partition;
use crate::rules::producer_state::ProducerState;
use crate::source::{Disk, PartitionFiles};

/// The producer snapshots of a partition.
pub struct Snapshots<'a> {
    disk: &'a Disk,
    partition: &'a Partition,
    /// In rising order, without those past the log end, which a broker discards.
    offsets: Vec<i64>,
}

impl<'a> Snapshots<'a> {
    /// Finds the snapshots, without reading any.
    pub fn list(disk: &'a Disk, partition: &'a Partition) -> Self {
        let folder = PartitionFiles::of(disk, partition).list().unwrap_or_default();
        let start = partition.segments.first().map_or(0, |first| first.base_offset);
        let in_log = start..=partition.log_end_offset().unwrap_or(i64::MAX);
        let offsets = folder.numbered(FileKind::ProducerSnapshot).into_iter().map(|(at, _)| at);
        let offsets = offsets.filter(|offset| in_log.contains(offset)).collect();
        Self { disk, partition, offsets }
    }

    /// `None` if it is corrupt or cannot be read.
    fn read(&self, offset: i64) -> Option<Vec<ProducerEntry>> {
        let name = FileKind::ProducerSnapshot.name_at(offset);
        snapshot::parse(&PartitionFiles::of(self.disk, self.partition).read_small(&name).ok()?).ok()
    }

    /// The producers in the oldest good snapshot.
    pub fn oldest(&self) -> Vec<ProducerEntry> {
        self.offsets.iter().find_map(|offset| self.read(*offset)).unwrap_or_default()
    }

    /// The producers just before the first batch on disk, where a snapshot tells.
    pub fn at_start(&self) -> Vec<ProducerEntry> {
        let first = self.partition.segments.first();
        first.and_then(|first| self.read(first.base_offset)).unwrap_or_default()
    }

    /// The state at the log end, and the damage among the batches that had to be read.
    pub fn current(&self) -> (ProducerState, Faults) {
        let newest = self.offsets.iter().rev().find_map(|at| Some((*at, self.read(*at)?)));
        let (from, entries) = newest.unwrap_or_default();
        let mut state: ProducerState = entries.into_iter().collect();
        if Some(from) == self.partition.log_end_offset() {
            return (state, Faults::default());
        }
        let faults = Replay::near(self.disk, self.partition, from).for_each(|visit| {
            if visit.batch.header.last_offset >= from {
                let marker = visit.marker();
                state.apply(&visit.batch.header, marker);
            }
        });
        (state, faults)
    }
}

/// The last stable offset. A transaction whose start has been deleted holds it at the log start.
pub fn last_stable_offset(
    partition: &Partition,
    state: &ProducerState,
    high_watermark: i64,
) -> i64 {
    state.last_stable_offset(high_watermark).max(partition.log_start_offset().unwrap_or(0))
}
