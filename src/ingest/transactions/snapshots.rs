//! The producer state that a broker holds for a partition: the newest good snapshot, and the
//! batches after it.

use super::sample::{IdSample, MAX_IDS};
use crate::format::names::FileKind;
use crate::format::snapshot::ProducerEntry;
use crate::ingest::replay::{Faults, Replay};
use crate::model::Partition;
use crate::rules::producer_state::ProducerState;
use crate::source::{Disk, PartitionFiles};

/// The producers of a partition at some offset.
#[derive(Debug, Default)]
pub struct CurrentProducers {
    /// Every producer with an open transaction, and the others if they are in `sample`.
    pub state: ProducerState,
    pub sample: IdSample,
    /// The damage among the batches that were replayed.
    pub faults: Faults,
    /// The offset of the snapshot that the state was loaded from, or 0.
    pub snapshot_offset: i64,
}

impl CurrentProducers {
    fn wants(&self, producer_id: i64, in_transaction: bool) -> bool {
        in_transaction || self.sample.has(producer_id)
    }

    /// Keeps the state within [`MAX_IDS`], not counting open transactions.
    fn bound(&mut self) {
        if self.state.producers().len() <= MAX_IDS + 2 * self.state.open_count() {
            return;
        }
        let sampled = self.state.producers().filter(|it| self.sample.has(it.producer_id)).count();
        if sampled > MAX_IDS / 4 * 3 {
            self.sample.narrow();
        }
        let sample = self.sample;
        self.state.forget(|producer| !sample.has(producer.producer_id));
    }
}

/// The producer snapshots of a partition.
pub struct Snapshots<'a> {
    files: PartitionFiles<'a>,
    partition: &'a Partition,
    /// In rising order, without those past the log end, which a broker discards.
    offsets: Vec<i64>,
}

impl<'a> Snapshots<'a> {
    /// Finds the snapshots, without reading any.
    pub fn list(disk: &'a Disk, partition: &'a Partition) -> Self {
        let files = PartitionFiles::of(disk, partition);
        let start = partition.segments.first().map_or(0, |first| first.base_offset);
        let in_log = start..=partition.log_end_offset().unwrap_or(i64::MAX);
        let offset_of = |name: &String| {
            let offset = name.split('.').next()?.parse().ok().filter(|it| in_log.contains(it))?;
            (*name == FileKind::ProducerSnapshot.name_at(offset)).then_some(offset)
        };
        let names = files.names().unwrap_or_default();
        let mut offsets: Vec<i64> = names.iter().filter_map(offset_of).collect();
        offsets.sort_unstable();
        Self { files, partition, offsets }
    }

    /// `None` if the snapshot is corrupt or cannot be read. A broker then takes an older one.
    fn read(&self, offset: i64) -> Option<CurrentProducers> {
        let mut current = CurrentProducers { snapshot_offset: offset, ..Default::default() };
        let read =
            self.files.producer_snapshot(&FileKind::ProducerSnapshot.name_at(offset), |it| {
                if current.wants(it.producer_id, it.current_txn_first_offset.is_some()) {
                    current.state.load(it);
                    current.bound();
                }
            });
        matches!(read, Ok(Ok(()))).then_some(current)
    }

    fn open_at(&self, offset: i64) -> Option<Vec<ProducerEntry>> {
        Some(self.read(offset)?.state.open_transactions().copied().collect())
    }

    /// The producers with an open transaction in the oldest good snapshot.
    pub fn open_in_oldest(&self) -> Vec<ProducerEntry> {
        self.offsets.iter().find_map(|offset| self.open_at(*offset)).unwrap_or_default()
    }

    /// The producers with an open transaction before the first batch, if a snapshot shows them.
    pub fn open_at_start(&self) -> Vec<ProducerEntry> {
        let first = self.partition.segments.first();
        first.and_then(|first| self.open_at(first.base_offset)).unwrap_or_default()
    }

    /// The state in the newest good snapshot.
    pub fn newest(&self) -> CurrentProducers {
        self.offsets.iter().rev().find_map(|offset| self.read(*offset)).unwrap_or_default()
    }

    /// The state at the log end.
    pub fn current(&self) -> CurrentProducers {
        let mut current = self.newest();
        self.replay(&mut current, |_| true);
        current
    }

    /// Applies the batches after the snapshot while `go_on` holds. Returns the offset at which it
    /// stopped, or `None` at the log end.
    pub fn replay(
        &self,
        current: &mut CurrentProducers,
        go_on: impl Fn(&ProducerState) -> bool,
    ) -> Option<i64> {
        let from = current.snapshot_offset;
        if Some(from) == self.partition.log_end_offset() {
            return None;
        }
        let mut replay = Replay::near(self.files.disk(), self.partition, from);
        let mut next = Some(from);
        while next.is_some() && go_on(&current.state) {
            next = replay.next_with(|visit| {
                let header = visit.batch.header;
                if header.last_offset >= from
                    && current.wants(header.producer_id, header.is_transactional())
                {
                    current.state.apply(&header, visit.marker());
                    current.bound();
                }
                header.last_offset.saturating_add(1)
            });
        }
        current.faults = replay.faults;
        next
    }
}
