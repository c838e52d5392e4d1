//! What the broker remembers of producers and their transactions.
//!
//! This follows `ProducerStateManager` as it replays a log: it accepts every batch, and validates
//! neither sequences nor epochs.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::units::MINUTE;
use crate::format::batch::{Header, NO_TIMESTAMP};
use crate::format::index::AbortedTxn;
use crate::format::record::TxnMarker;
use crate::format::snapshot::ProducerEntry;

/// The default of `producer.id.expiration.check.interval.ms`.
pub const EXPIRY_CHECK_INTERVAL_MS: i64 = 10 * MINUTE;

/// The producers of one partition.
#[derive(Clone, Debug, Default)]
pub struct ProducerState {
    producers: BTreeMap<i64, ProducerEntry>,
    /// The first offset and the producer id of each open transaction.
    open: BTreeSet<(i64, i64)>,
}

/// A transaction that a marker has just ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompletedTxn {
    pub producer_id: i64,
    pub first_offset: i64,
    /// The marker's offset.
    pub last_offset: i64,
    pub committed: bool,
    /// The first offset of the oldest transaction that is still open, or else the offset after the
    /// marker.
    pub last_stable_offset: i64,
}

impl CompletedTxn {
    /// The entry that it adds to the `.txnindex` of the marker's segment, if it was aborted.
    pub fn index_entry(&self) -> Option<AbortedTxn> {
        let Self { producer_id, first_offset, last_offset, last_stable_offset, .. } = *self;
        let entry =
            AbortedTxn { version: 0, producer_id, first_offset, last_offset, last_stable_offset };
        (!self.committed).then_some(entry)
    }
}

/// Whether the broker forgets a producer at `now_ms`, under `producer.id.expiration.ms`.
pub fn is_expired(producer: &ProducerEntry, now_ms: i64, expiration_ms: i64) -> bool {
    producer.current_txn_first_offset.is_none()
        && now_ms.saturating_sub(producer.timestamp) >= expiration_ms
}

/// The state that a snapshot holds.
impl FromIterator<ProducerEntry> for ProducerState {
    fn from_iter<T: IntoIterator<Item = ProducerEntry>>(entries: T) -> Self {
        let mut state = Self::default();
        entries.into_iter().for_each(|producer| state.load(producer));
        state
    }
}

impl ProducerState {
    /// Applies the next batch of the log. `marker` is the content of a control batch, unless the
    /// cleaner has emptied that batch. A marker without an open transaction completes nothing.
    #[inline]
    pub fn apply(&mut self, header: &Header, marker: Option<TxnMarker>) -> Option<CompletedTxn> {
        if header.producer_id < 0 {
            None
        } else if header.is_control() {
            self.apply_marker(header, marker?)
        } else {
            self.apply_data(header);
            None
        }
    }

    fn apply_data(&mut self, header: &Header) {
        let producer = touch(&mut self.producers, header);
        producer.last_sequence = header.sequence_at(header.last_offset);
        producer.last_offset = header.last_offset;
        producer.offset_delta = header.last_offset.wrapping_sub(header.base_offset) as i32;
        if header.is_transactional() && producer.current_txn_first_offset.is_none() {
            producer.current_txn_first_offset = Some(header.base_offset);
            self.open.insert((header.base_offset, header.producer_id));
        }
    }

    fn apply_marker(&mut self, header: &Header, marker: TxnMarker) -> Option<CompletedTxn> {
        let producer = touch(&mut self.producers, header);
        producer.coordinator_epoch = marker.coordinator_epoch;
        let first_offset = producer.current_txn_first_offset.take()?;
        self.open.remove(&(first_offset, header.producer_id));
        Some(CompletedTxn {
            producer_id: header.producer_id,
            first_offset,
            last_offset: header.base_offset,
            committed: marker.commit,
            last_stable_offset: self.last_stable_offset(header.base_offset.saturating_add(1)),
        })
    }

    /// The offset up to which `read_committed` consumers may read: the start of the oldest open
    /// transaction, or else `high_watermark`.
    pub fn last_stable_offset(&self, high_watermark: i64) -> i64 {
        self.open
            .first()
            .map_or(high_watermark, |(first_offset, _)| high_watermark.min(*first_offset))
    }

    /// The producers with an open transaction, the oldest transaction first.
    pub fn open_transactions(&self) -> impl Iterator<Item = &ProducerEntry> {
        self.open.iter().filter_map(|(_, producer_id)| self.producers.get(producer_id))
    }

    /// Every producer, in the order of their ids: what a snapshot taken now holds.
    pub fn producers(&self) -> impl ExactSizeIterator<Item = &ProducerEntry> {
        self.producers.values()
    }

    /// The entry of one producer.
    pub fn get(&self, producer_id: i64) -> Option<&ProducerEntry> {
        self.producers.get(&producer_id)
    }

    /// How many transactions are open.
    pub fn open_count(&self) -> usize {
        self.open.len()
    }

    /// Adds an entry of a snapshot.
    pub fn load(&mut self, producer: ProducerEntry) {
        self.open.extend(producer.current_txn_first_offset.map(|at| (at, producer.producer_id)));
        self.producers.insert(producer.producer_id, producer);
    }

    /// Forgets the producers that `unwanted` chooses, except those with an open transaction.
    pub fn forget(&mut self, unwanted: impl Fn(&ProducerEntry) -> bool) {
        self.producers.retain(|_, it| it.current_txn_first_offset.is_some() || !unwanted(it));
    }

    /// Forgets the producers that [have expired](is_expired).
    pub fn expire(&mut self, now_ms: i64, expiration_ms: i64) {
        self.forget(|producer| is_expired(producer, now_ms, expiration_ms));
    }
}

/// The entry of a batch's producer, with the batch's epoch and time. A new epoch forgets the batches
/// of the old one.
fn touch<'a>(
    producers: &'a mut BTreeMap<i64, ProducerEntry>,
    header: &Header,
) -> &'a mut ProducerEntry {
    let fresh = ProducerEntry {
        producer_id: header.producer_id,
        producer_epoch: header.producer_epoch,
        last_sequence: -1,
        last_offset: -1,
        offset_delta: 0,
        timestamp: NO_TIMESTAMP,
        coordinator_epoch: -1,
        current_txn_first_offset: None,
    };
    let producer = producers.entry(header.producer_id).or_insert(fresh);
    if producer.producer_epoch != header.producer_epoch {
        let ProducerEntry { coordinator_epoch, current_txn_first_offset, .. } = *producer;
        *producer = ProducerEntry { coordinator_epoch, current_txn_first_offset, ..fresh };
    }
    producer.timestamp = header.max_timestamp;
    producer
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::encode::BatchSpec;

    fn header(producer_id: i64, offset: i64, control: bool) -> Header {
        let spec = BatchSpec {
            base_offset: offset,
            last_offset: offset,
            producer_id,
            producer_epoch: 0,
            transactional: true,
            control,
            ..BatchSpec::default()
        };
        spec.header(1, (100, 100), 78)
    }

    const ABORT: Option<TxnMarker> = Some(TxnMarker { commit: false, coordinator_epoch: 0 });

    #[test]
    fn an_older_open_transaction_holds_the_stable_offset() {
        let mut state = ProducerState::default();
        state.apply(&header(1, 10, false), None);
        state.apply(&header(2, 11, false), None);
        let younger = state.apply(&header(2, 12, true), ABORT).unwrap();
        assert_eq!((younger.first_offset, younger.last_stable_offset), (11, 10));
        assert_eq!(state.apply(&header(2, 13, true), ABORT), None);

        let mut loaded: ProducerState = state.producers().copied().collect();
        assert_eq!(loaded.last_stable_offset(14), 10);
        assert_eq!(loaded.apply(&header(1, 14, true), ABORT).unwrap().last_stable_offset, 15);
    }

    #[test]
    fn a_producer_in_a_transaction_never_expires() {
        let mut state = ProducerState::default();
        state.apply(&header(1, 0, false), None);
        state.apply(&header(2, 1, true), ABORT);
        state.expire(149, 50);
        assert_eq!(state.producers().len(), 2);
        state.expire(150, 50);
        assert_eq!(state.producers().map(|p| p.producer_id).collect::<Vec<_>>(), [1]);
    }
}
