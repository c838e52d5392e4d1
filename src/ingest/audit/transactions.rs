//! Follows transactions through the parts of a log, and tests the `.txnindex` against them.
//!
//! A part cannot know what was open before it. So each producer's first marker in it is judged only
//! when the part is joined to those before.

use std::collections::{BTreeMap, BTreeSet};

use super::faults::Faults;
use super::indexes::{Cursor, Slot, Tested, position_of};
use crate::format::batch::Batch;
use crate::format::index::AbortedTxn;
use crate::format::record::{Decoder, TxnMarker};
use crate::rules::recovery::OpenTxn;
use crate::source::index_file::IndexFile;

/// No more producers than this are followed through one segment, which bounds the memory.
const MAX_PRODUCERS: usize = 8192;
/// The size of the cache in front of the set of producers without transactions.
const RECENT: usize = 64;

/// A marker, with the `.txnindex` entry at its offset if that names its producer.
#[derive(Clone, Copy, Debug)]
struct Marker {
    offset: i64,
    commit: bool,
    /// The slot of the entry, and the first offset that it gives.
    entry: Option<(u64, i64)>,
}

/// What one producer did in a stretch of the log.
#[derive(Clone, Copy, Debug, Default)]
struct Activity {
    /// Its first transactional batch, if that came before any marker.
    lead: Option<i64>,
    first_marker: Option<Marker>,
    /// The transaction that it began after its last marker.
    open: Option<i64>,
}

/// The transactions of a stretch of one segment.
#[derive(Debug, Default)]
pub struct Transactions {
    producers: BTreeMap<i64, Activity>,
    pub ids: ProducerIds,
    /// Some transactional producers were not followed.
    pub crowded: bool,
    pub faults: TxnFaults,
}

/// Disagreements with the `.txnindex`.
#[derive(Debug, Default)]
pub struct TxnFaults {
    /// Aborts without an entry.
    pub missing: Faults,
    /// Entries whose first offset is not that of the producer's first batch. Compaction explains that.
    pub first_offsets: Faults,
}

/// Who has written with transactions, and who without. Nobody may do both at once.
#[derive(Debug, Default)]
pub struct ProducerIds {
    transactional: BTreeSet<i64>,
    plain: BTreeSet<i64>,
    incomplete: bool,
    /// A producer's control batch holds no marker.
    odd_control: bool,
}

impl ProducerIds {
    fn add(&mut self, producer_id: i64, transactional: bool) {
        let ids = if transactional { &mut self.transactional } else { &mut self.plain };
        if ids.len() < MAX_PRODUCERS {
            ids.insert(producer_id);
        } else {
            self.incomplete = true;
        }
    }

    /// Adds the producers that a snapshot has in a transaction.
    pub fn add_open(&mut self, open: &[OpenTxn]) {
        open.iter().for_each(|txn| self.add(txn.producer_id, true));
    }

    /// Adds those of another stretch.
    pub fn append(&mut self, other: Self) {
        other.transactional.into_iter().for_each(|id| self.add(id, true));
        other.plain.into_iter().for_each(|id| self.add(id, false));
        self.incomplete |= other.incomplete;
        self.odd_control |= other.odd_control;
    }

    /// Whether a replay of these producers surely meets none of Kafka's errors, given whether the
    /// offsets are `in_order`.
    pub fn are_regular(&self, in_order: bool) -> bool {
        let apart = self.plain.is_empty()
            || !self.incomplete && self.plain.is_disjoint(&self.transactional);
        !self.odd_control && (self.transactional.is_empty() || in_order && apart)
    }
}

impl TxnFaults {
    /// Judges a marker that ends the transaction begun at `first_offset`, if one is known.
    fn judge(
        &mut self,
        producer_id: i64,
        first_offset: Option<i64>,
        marker: Marker,
        known_from: i64,
    ) {
        let Marker { offset, commit, entry } = marker;
        let subject =
            || format!("the transaction that producer {producer_id} aborted at offset {offset}");
        match (entry, first_offset) {
            (None, Some(first)) if !commit => self.missing.add(None, Some(offset), || {
                format!(
                    "It has no entry for {}, so read_committed consumers get its records from \
                     offset {first} on.",
                    subject()
                )
            }),
            (Some((slot, indexed)), first) if Some(indexed) != first => {
                let unseen = (0..known_from).contains(&indexed)
                    && first.is_none_or(|first| first >= known_from);
                if unseen {
                    return;
                }
                let found = first.map_or("the producer has no batch there".into(), |first| {
                    format!("it starts at {first}")
                });
                self.first_offsets.add(position_of::<AbortedTxn>(slot), Some(offset), || {
                    format!("Entry {slot} starts {} at offset {indexed}, but {found}.", subject())
                });
            }
            _ => {}
        }
    }
}

impl Transactions {
    fn activity(&mut self, producer_id: i64) -> Option<&mut Activity> {
        if self.producers.len() >= MAX_PRODUCERS && !self.producers.contains_key(&producer_id) {
            (self.crowded, self.ids.incomplete) = (true, true);
            return None;
        }
        Some(self.producers.entry(producer_id).or_insert_with(|| {
            self.ids.add(producer_id, true);
            Activity::default()
        }))
    }

    /// Adds what a producer did next.
    fn extend(&mut self, producer_id: i64, later: Activity) {
        let Some(known) = self.activity(producer_id) else { return };
        match (known.first_marker, later.first_marker) {
            (None, _) => *known = Activity { lead: known.lead.or(later.lead), ..later },
            (Some(_), None) => known.open = known.open.or(later.lead),
            (Some(_), Some(marker)) => {
                let first_offset = std::mem::replace(&mut known.open, later.open).or(later.lead);
                self.faults.judge(producer_id, first_offset, marker, i64::MIN);
            }
        }
    }

    /// Adds the next part of the segment.
    pub fn append(&mut self, later: Self) {
        later.producers.into_iter().for_each(|(id, activity)| self.extend(id, activity));
        self.ids.append(later.ids);
        self.crowded |= later.crowded;
        self.faults.missing.append(later.faults.missing);
        self.faults.first_offsets.append(later.faults.first_offsets);
    }
}

/// The transactions that are open between two segments.
#[derive(Debug, Default)]
pub struct Open {
    /// The first offset of each producer's transaction.
    pub first_offsets: BTreeMap<i64, i64>,
    /// Transactions that began before this offset may be unknown.
    pub known_from: i64,
}

impl Open {
    /// Goes through a segment, and judges the markers that waited for this.
    pub fn pass(&mut self, segment: &mut Transactions) {
        for (producer_id, activity) in std::mem::take(&mut segment.producers) {
            let mut open = self.first_offsets.remove(&producer_id).or(activity.lead);
            if let Some(marker) = activity.first_marker {
                segment.faults.judge(producer_id, open, marker, self.known_from);
                open = activity.open;
            }
            self.first_offsets.extend(open.map(|first_offset| (producer_id, first_offset)));
        }
    }
}

/// Follows one part.
pub struct TxnTest<'a> {
    transactions: Transactions,
    index: Option<&'a IndexFile<'a, AbortedTxn>>,
    /// Placed by the first batch, unless the part begins the file.
    cursor: Option<Cursor<'a, AbortedTxn>>,
    faults: Faults,
    /// The producer of the last transactional batch, if no marker has come since.
    in_transaction: i64,
    recent_plain: [i64; RECENT],
    decoder: Option<Decoder>,
}

impl<'a> TxnTest<'a> {
    /// The test of a part, which [`Self::begin`] places.
    pub fn new(index: Option<&'a IndexFile<'a, AbortedTxn>>) -> Self {
        Self {
            transactions: Transactions::default(),
            index,
            cursor: None,
            faults: Faults::default(),
            in_transaction: -1,
            recent_plain: [-1; RECENT],
            decoder: None,
        }
    }

    /// Starts at the entries from `offset` on, or at the first.
    pub fn begin(&mut self, offset: Option<i64>) {
        let before = offset.map(|offset| move |entry: &AbortedTxn| entry.last_offset < offset);
        self.cursor = Some(Cursor::new(self.index, before));
    }

    /// Takes a batch that has a producer.
    #[inline(always)]
    pub fn batch(&mut self, batch: &Batch<'_>) {
        let (header, producer_id) = (&batch.header, batch.header.producer_id);
        if header.is_control() {
            self.control(batch);
        } else if !header.is_transactional() {
            let recent = &mut self.recent_plain[producer_id as usize % RECENT];
            if std::mem::replace(recent, producer_id) != producer_id {
                self.transactions.ids.add(producer_id, false);
            }
        } else if std::mem::replace(&mut self.in_transaction, producer_id) != producer_id {
            let activity = Activity { lead: Some(header.base_offset), ..Activity::default() };
            self.transactions.extend(producer_id, activity);
        }
    }

    #[inline(never)]
    fn control(&mut self, batch: &Batch<'_>) {
        let (producer_id, offset) = (batch.header.producer_id, batch.header.base_offset);
        self.in_transaction = -1;
        self.reject_before(offset);
        let entry =
            self.cursor.as_mut().and_then(|c| c.take_if(|entry| entry.last_offset == offset));
        let Some(TxnMarker { commit, .. }) =
            TxnMarker::of(batch, self.decoder.get_or_insert_default())
        else {
            self.transactions.ids.odd_control |= batch.header.record_count != 0;
            return;
        };
        match entry {
            Some(slot) if slot.1.version != 0 => self.reject(slot, "its version is not 0"),
            Some(slot) if commit => self.reject(slot, "the marker there commits it"),
            Some(slot) if slot.1.producer_id != producer_id => {
                self.reject(slot, "the marker there is another producer's");
            }
            Some(slot) if slot.1.last_stable_offset < 0 => {
                self.reject(slot, "its last stable offset is negative");
            }
            _ => {}
        }
        let entry = entry.filter(|_| !commit).map(|(slot, entry)| (slot, entry.first_offset));
        let first_marker = Some(Marker { offset, commit, entry });
        self.transactions.extend(producer_id, Activity { first_marker, ..Activity::default() });
    }

    fn reject_before(&mut self, offset: i64) {
        let passed = |entry: &AbortedTxn| entry.last_offset < offset;
        while let Some(slot) = self.cursor.as_mut().and_then(|cursor| cursor.take_if(passed)) {
            self.reject(slot, "there is no marker at that offset");
        }
    }

    #[cold]
    fn reject(&mut self, (slot, entry): Slot<AbortedTxn>, why: &str) {
        let AbortedTxn { producer_id, last_offset, .. } = entry;
        self.faults.add(position_of::<AbortedTxn>(slot), Some(last_offset), || {
            format!(
                "Entry {slot} has producer {producer_id} abort a transaction at offset \
                 {last_offset}, but {why}."
            )
        });
    }

    /// Ends the part after the batch that ends at `last_offset`.
    pub fn finish(mut self, last_offset: i64) -> (Tested, Transactions) {
        self.reject_before(last_offset.saturating_add(1));
        let slots = self.cursor.map(|cursor| cursor.slots);
        (Tested { slots, faults: self.faults }, self.transactions)
    }
}
