//! What one pass of the cleaner does with each batch and record.
//!
//! A pass first maps each key in the cleanable range to its last offset in that range, ignoring
//! aborted records. It then copies the log from its start up to the first uncleanable offset.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::format::batch::Header;
use crate::format::index::AbortedTxn;
use crate::format::record::{Record, TxnMarker};
use crate::format::snapshot::ProducerEntry;

/// Follows transactions through a log, as `CleanedTransactionMetadata` does.
#[derive(Clone, Debug, Default)]
pub struct Transactions {
    /// The first offset and producer id of each aborted transaction not yet reached, the nearest
    /// last.
    ahead: Vec<(i64, i64)>,
    /// The producers inside an aborted transaction, and whether a batch of that transaction has
    /// been seen.
    aborting: HashMap<i64, bool>,
    /// The producers that have written a batch since their last commit marker, unless that batch is
    /// known to be aborted.
    committing: HashSet<i64>,
}

impl Transactions {
    /// Starts with the entries of the `.txnindex` files. Like the broker, ignores entries that end
    /// below the log start offset.
    pub fn new(aborted: &[AbortedTxn], log_start_offset: i64) -> Self {
        let known = aborted.iter().filter(|txn| txn.last_offset >= log_start_offset);
        let mut ahead: Vec<_> = known.map(|txn| (txn.first_offset, txn.producer_id)).collect();
        ahead.sort_unstable_by_key(|txn| Reverse(*txn));
        Self { ahead, ..Self::default() }
    }

    /// Processes the next batch, and returns whether it can be discarded: it is aborted data, or a
    /// marker whose transaction has no batch left.
    pub fn is_dead(&mut self, header: &Header, marker: Option<TxnMarker>) -> bool {
        while let Some((_, producer)) = self.ahead.pop_if(|(first, _)| *first <= header.last_offset)
        {
            self.aborting.entry(producer).or_insert(false);
        }
        let producer = header.producer_id;
        match marker {
            Some(marker) if marker.commit => !self.committing.remove(&producer),
            Some(_) => self.aborting.remove(&producer) != Some(true),
            None if header.is_control() => header.record_count == 0,
            None if !header.is_transactional() => false,
            None => match self.aborting.get_mut(&producer) {
                Some(met) => {
                    *met = true;
                    true
                }
                None => {
                    self.committing.insert(producer);
                    false
                }
            },
        }
    }
}

/// Why a pass removes a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// The cleanable range has a later record for its key.
    Superseded,
    Aborted,
    Keyless,
    /// A tombstone that is past its delete horizon.
    Tombstone,
    /// A marker whose transaction has no batch left, and that is past its delete horizon.
    Marker,
}

/// The time and settings of one pass.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub now_ms: i64,
    /// The mtime of the last clean segment minus `delete.retention.ms`, or 0 if no segment is
    /// clean.
    pub legacy_horizon_ms: i64,
    /// The broker stamps a delete horizon into v2 batches, as releases from 3.1 on do.
    pub stamps_horizons: bool,
}

impl Pass {
    /// Whether the tombstones or the marker in a batch are past their delete horizon.
    pub fn is_past_horizon(&self, header: &Header, segment_mtime_ms: i64) -> bool {
        if self.stamps_horizons && header.magic >= 2 {
            header.delete_horizon_ms().is_some_and(|horizon_ms| self.now_ms >= horizon_ms)
        } else {
            segment_mtime_ms <= self.legacy_horizon_ms
        }
    }
}

/// The facts about a batch that decide whether its records are removed.
#[derive(Clone, Copy, Debug)]
pub struct BatchState {
    pub control: bool,
    /// See [`Transactions::is_dead`].
    pub dead: bool,
    /// See [`Pass::is_past_horizon`].
    pub past_horizon: bool,
}

impl BatchState {
    /// Why a record is removed, if it is. `mapped` is its key's last offset in the cleanable range.
    pub fn removal(&self, record: &Record<'_>, mapped: Option<i64>) -> Option<Removal> {
        match () {
            () if self.control => (self.dead && self.past_horizon).then_some(Removal::Marker),
            () if self.dead => Some(Removal::Aborted),
            () if record.key.is_none() => Some(Removal::Keyless),
            () if mapped > Some(record.offset) => Some(Removal::Superseded),
            () => (record.value.is_none() && self.past_horizon).then_some(Removal::Tombstone),
        }
    }
}

/// Whether a batch that loses all its records keeps its header. The broker needs the last batch of
/// an active `producer`, and consumers need the batch that ends at the high watermark.
pub fn leaves_header(header: &Header, producer: Option<&ProducerEntry>, watermark: i64) -> bool {
    let is_last = |producer: &ProducerEntry| match producer.last_offset {
        0.. => header.last_offset == producer.last_offset,
        _ => header.is_control() && header.producer_epoch == producer.producer_epoch,
    };
    producer.is_some_and(is_last) || header.last_offset.checked_add(1) == Some(watermark)
}
