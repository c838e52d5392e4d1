//! What a walk through every batch shows: aborted transactions, and breaks in a producer's sequence.

use std::collections::{HashMap, VecDeque};

use serde::Serialize;

use super::sample::{IdSample, MAX_IDS};
use super::snapshots::Snapshots;
use crate::format::batch::Header;
use crate::ingest::replay::{Faults, Replay, Visit};
use crate::model::Partition;
use crate::rules::producer_state::ProducerState;
use crate::source::Disk;

/// How many aborted ranges and sequence gaps are listed for a partition. The rest are counted.
const MAX_LISTED: usize = 1000;

/// The transactions and sequences of one partition.
#[derive(Debug, Default, Serialize)]
pub struct History {
    pub committed_transactions: u64,
    pub aborted_transactions: u64,
    /// The batches of aborted transactions, which stay until retention or the cleaner takes them.
    pub aborted_bytes: u64,
    /// The newest of them, in the order of their markers.
    pub aborted: VecDeque<Aborted>,
    pub sequence_gap_count: u64,
    /// The oldest of them.
    pub sequence_gaps: Vec<SequenceGap>,
}

/// A transaction that was aborted. Batches of other producers may lie within its range.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Aborted {
    pub producer_id: i64,
    pub first_offset: i64,
    /// The marker's.
    pub last_offset: i64,
    /// What is on disk of its own.
    pub records: u64,
    pub bytes: u64,
}

/// A batch that does not go on from its producer's last.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SequenceGap {
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub offset: i64,
    pub expected_sequence: i32,
    pub sequence: i32,
}

/// One producer id in the log.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    /// The timestamp of its first batch on disk.
    pub first_ms: i64,
    /// That batch is the first that it sent, and the only one here.
    pub one_shot: bool,
    epoch: i16,
    last_sequence: i32,
    last_offset: i64,
}

/// The producer ids in a log.
#[derive(Debug, Default)]
pub struct SeenIds {
    pub by_id: HashMap<i64, Seen>,
    /// The ids that were followed.
    pub sample: IdSample,
}

#[derive(Default)]
struct Walk {
    history: History,
    ids: SeenIds,
    /// Of transactional producers only.
    state: ProducerState,
    /// The records and bytes of each open transaction.
    open: HashMap<i64, (u64, u64)>,
    next_offset: i64,
    /// Batches below this offset may have lost neighbours to the cleaner or to damage.
    whole_from: i64,
}

impl History {
    /// Walks the log.
    pub fn read(
        disk: &Disk,
        partition: &Partition,
        snapshots: &Snapshots<'_>,
    ) -> (Self, SeenIds, Faults) {
        let open = snapshots.open_at_start().into_iter();
        let mut walk = Walk { state: open.collect(), ..Walk::default() };
        let faults = Replay::new(disk, partition).for_each(|visit| walk.batch(visit));
        (walk.history, walk.ids, faults)
    }
}

impl Walk {
    fn batch(&mut self, visit: &mut Visit<'_>) {
        let header = visit.batch.header;
        if header.base_offset != self.next_offset {
            self.whole_from = self.whole_from.max(header.base_offset).max(self.next_offset);
        }
        self.next_offset = header.last_offset.saturating_add(1);
        if header.producer_id < 0 {
            return;
        }
        if header.is_transactional() {
            self.transaction(visit);
        }
        if !header.is_control() && self.ids.sample.has(header.producer_id) {
            self.sequence(&header);
        }
    }

    fn transaction(&mut self, visit: &mut Visit<'_>) {
        let header = visit.batch.header;
        if !header.is_control() {
            let (records, bytes) = self.open.entry(header.producer_id).or_default();
            *records += header.record_count.max(0) as u64;
            *bytes += header.size_bytes as u64;
        }
        let Some(ended) = self.state.apply(&header, visit.marker()) else { return };
        let (records, bytes) = self.open.remove(&ended.producer_id).unwrap_or_default();
        let history = &mut self.history;
        if ended.committed {
            history.committed_transactions += 1;
        } else {
            history.aborted_transactions += 1;
            history.aborted_bytes += bytes;
            if history.aborted.len() == MAX_LISTED {
                history.aborted.pop_front();
            }
            let (first_offset, last_offset) = (ended.first_offset, ended.last_offset);
            let producer_id = ended.producer_id;
            history.aborted.push_back(Aborted {
                producer_id,
                first_offset,
                last_offset,
                records,
                bytes,
            });
        }
        // Only open transactions matter here, and the state must not grow with the log.
        if self.state.producers().len() > 2 * self.open.len() + MAX_LISTED {
            self.state.forget(|_| true);
        }
    }

    fn sequence(&mut self, header: &Header) {
        let now = Seen {
            first_ms: header.max_timestamp,
            one_shot: header.base_sequence == 0 && header.producer_epoch == 0,
            epoch: header.producer_epoch,
            last_sequence: header.sequence_at(header.last_offset),
            last_offset: header.last_offset,
        };
        let Some(before) = self.ids.by_id.get_mut(&header.producer_id) else {
            let SeenIds { by_id, sample } = &mut self.ids;
            by_id.insert(header.producer_id, now);
            if by_id.len() > MAX_IDS {
                sample.narrow();
                *by_id = by_id.drain().filter(|(id, _)| sample.has(*id)).collect();
            }
            return;
        };
        let expected_sequence = before.last_sequence.wrapping_add(1) & i32::MAX;
        let comparable = before.epoch == now.epoch && before.last_offset >= self.whole_from;
        if comparable && header.base_sequence > 0 && header.base_sequence != expected_sequence {
            self.history.sequence_gap_count += 1;
            if self.history.sequence_gaps.len() < MAX_LISTED {
                self.history.sequence_gaps.push(SequenceGap {
                    producer_id: header.producer_id,
                    producer_epoch: now.epoch,
                    offset: header.base_offset,
                    expected_sequence,
                    sequence: header.base_sequence,
                });
            }
        }
        *before = Seen { first_ms: before.first_ms, one_shot: false, ..now };
    }
}
