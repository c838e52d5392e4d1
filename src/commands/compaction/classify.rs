//! Two reads of a log that give each record its fate: the first maps keys, and the second judges.

use serde::Serialize;

use crate::format::batch::{HEADER_SIZE, Header};
use crate::format::record::Record;
use crate::ingest::keys::{KeyHash, KeyTable};
use crate::ingest::replay::{Faults, Replay, Visit, aborted_transactions};
use crate::ingest::transactions::Snapshots;
use crate::rules::cleaner::pass::{BatchState, Removal, Transactions, leaves_header};
use crate::rules::producer_state::ProducerState;
use crate::source::Disk;
use crate::state::cleaner::CleanerView;

/// What is kept of a key that is in the cleanable range, or has a tombstone. Offsets are stored
/// plainly, with -1 for none, to keep it small.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    /// Its last offset in the cleanable range.
    mapped: i64,
    /// The offset of its last committed record, if that is a tombstone.
    erased_by: i64,
    /// A value that the tombstone erases has been met.
    has_value: bool,
}

impl Default for Key {
    fn default() -> Self {
        Self { mapped: -1, erased_by: -1, has_value: false }
    }
}

impl Key {
    /// Whether the cleaner's own map would hold it.
    pub fn is_mapped(&self) -> bool {
        self.mapped >= 0
    }

    /// Whether it is erased, and still has a value on disk.
    pub fn is_erased_with_value(&self) -> bool {
        self.has_value
    }
}

/// How far a tombstone has come on its way out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It waits for a roll.
    Active,
    /// Its segment is closed, but beyond the first uncleanable offset.
    Held,
    /// It waits for its first pass.
    Dirty,
    /// It has been through a pass, and stays for `delete.retention.ms`.
    Kept,
    /// The next pass removes it, but it brings no pass about.
    Expired,
}

/// One record and its fate.
#[derive(Debug)]
pub struct Judged<'a> {
    pub record: &'a Record<'a>,
    pub header: &'a Header,
    pub segment: usize,
    /// It is data, outside a transaction or in one that committed.
    pub committed: bool,
    /// What a pass now would do, whether or not the cleaner would choose the log.
    pub removal: Option<Removal>,
    /// For a committed tombstone.
    pub stage: Option<Stage>,
    /// For a value: the tombstone that is the last word on its key.
    pub erased_by: Option<i64>,
}

impl Judged<'_> {
    /// When it leaves the log, if nothing more is written. Of later passes, only the one that takes
    /// in its key's tombstone is foreseen.
    pub fn goes_at_ms(&self, cleaner: &CleanerView<'_>) -> Option<i64> {
        let by_offset =
            self.removal.map(|_| cleaner.selection.first_dirty_offset).or(self.erased_by);
        cleaner.gone_at_ms(self.segment, by_offset)
    }
}

/// Judges the records of one log.
pub struct Judge<'a> {
    disk: &'a Disk,
    cleaner: &'a CleanerView<'a>,
    producers: ProducerState,
    transactions: Transactions,
    /// Chooses the records whose keys are mapped. The fate of any other record is not worked out.
    is_wanted: &'a (dyn Fn(&Record<'_>) -> bool + Sync),
}

impl<'a> Judge<'a> {
    /// Reads the log's transaction indexes.
    pub fn new(disk: &'a Disk, cleaner: &'a CleanerView<'a>) -> Self {
        let log = cleaner.log;
        let mut producers = Snapshots::list(disk, log.partition).current().state;
        producers.expire(log.now_ms, log.settings.longest_producer_id_expiration_ms());
        let transactions = transactions_from(disk, cleaner, 0);
        Self { disk, cleaner, producers, transactions, is_wanted: &|_| true }
    }

    /// Maps only the keys of some records, so that the others take no memory.
    pub fn only(self, is_wanted: &'a (dyn Fn(&Record<'_>) -> bool + Sync)) -> Self {
        Self { is_wanted, ..self }
    }

    /// Gives `each` the records in the table's slice, which may narrow first. Returns about how
    /// many bytes their removal frees, and the damage met.
    pub fn run(
        &self,
        table: &mut KeyTable<Key>,
        mut each: impl FnMut(&Judged<'_>),
    ) -> (f64, Faults) {
        self.map_keys(table);
        let (mut transactions, mut freed) = (self.transactions.clone(), 0.0);
        let faults = Replay::new(self.disk, self.cleaner.log.partition).for_each(|visit| {
            let marker = visit.marker();
            let dead = transactions.is_dead(&visit.batch.header, marker);
            freed += self.judge_batch(visit, dead, table, &mut each);
        });
        (freed, faults)
    }

    fn map_keys(&self, table: &mut KeyTable<Key>) {
        let (disk, cleaner) = (self.disk, self.cleaner);
        let first_dirty = cleaner.selection.first_dirty_offset;
        let cleanable = first_dirty..cleaner.pass_end().unwrap_or(first_dirty);
        // The cleaner follows transactions afresh from where the index sends it, which can be in
        // the middle of a segment.
        let mut near = Replay::near(disk, cleaner.log.partition, first_dirty);
        let start =
            near.next_with(|visit| (visit.segment, visit.batch.position)).unwrap_or_default();
        let mut as_mapped = transactions_from(disk, cleaner, start.0);
        let mut transactions = self.transactions.clone();
        Replay::new(disk, cleaner.log.partition).for_each(|visit| {
            let (header, marker) = (visit.batch.header, visit.marker());
            let committed = !transactions.is_dead(&header, marker) && !self.is_undecided(&header);
            let maps = (visit.segment, visit.batch.position) >= start
                && !as_mapped.is_dead(&header, marker);
            if header.is_control() || !(committed || maps) {
                return;
            }
            visit.records(|record| {
                let key = record.key.filter(|_| (self.is_wanted)(record));
                let Some(hash) = key.map(KeyHash::of) else { return };
                let maps = maps && cleanable.contains(&record.offset);
                let erases = committed && record.value.is_none();
                let key = if maps || erases { table.entry(hash) } else { table.get_mut(hash) };
                let Some(key) = key else { return };
                if maps {
                    key.mapped = record.offset;
                }
                if committed {
                    key.erased_by = if erases { record.offset } else { -1 };
                }
            });
        });
    }

    /// Whether a batch belongs to a transaction that is still open.
    fn is_undecided(&self, header: &Header) -> bool {
        let open = || self.producers.get(header.producer_id)?.current_txn_first_offset;
        header.is_transactional() && open().is_some_and(|first| first <= header.base_offset)
    }

    fn judge_batch(
        &self,
        visit: &mut Visit<'_>,
        dead: bool,
        table: &mut KeyTable<Key>,
        each: &mut impl FnMut(&Judged<'_>),
    ) -> f64 {
        let (cleaner, header, segment) = (self.cleaner, visit.batch.header, visit.segment);
        let header = &header;
        let past_horizon = cleaner.pass.is_past_horizon(header, cleaner.mtime_ms(segment));
        let state = BatchState { control: header.is_control(), dead, past_horizon };
        let committed = !state.control && !dead && !self.is_undecided(header);
        let in_pass = Some(header.last_offset) < cleaner.pass_end();
        let (mut all_bytes, mut removed_bytes) = (0, 0);
        visit.records(|record| {
            all_bytes += record.bytes.len();
            let named = record.key.filter(|_| !state.control);
            let hash = named.map_or_else(|| hash_at(record.offset), KeyHash::of);
            if !table.covers(hash) {
                return;
            }
            let mut key = named.and_then(|_| table.get_mut(hash));
            let mapped = key.as_ref().map(|key| key.mapped);
            let removal = state.removal(record, mapped).filter(|_| in_pass);
            removed_bytes += removal.map_or(0, |_| record.bytes.len());
            let erased = key.take_if(|key| key.erased_by >= 0 && record.value.is_some());
            let erased_by = erased.map(|key| {
                key.has_value = true;
                key.erased_by
            });
            let is_tombstone = committed && named.is_some() && record.value.is_none();
            let stage = is_tombstone.then(|| self.stage(record.offset, segment, past_horizon));
            each(&Judged { record, header, segment, committed, removal, stage, erased_by });
        });
        let counts_here = all_bytes > 0 || table.covers(hash_at(header.base_offset));
        if in_pass && counts_here { self.freed(header, removed_bytes, all_bytes) } else { 0.0 }
    }

    /// Compressed records are taken to shrink alike.
    fn freed(&self, header: &Header, removed_bytes: usize, all_bytes: usize) -> f64 {
        let body_bytes = header.size_bytes - if header.magic < 2 { 0 } else { HEADER_SIZE };
        if removed_bytes < all_bytes {
            return body_bytes as f64 * removed_bytes as f64 / all_bytes as f64;
        }
        let producer = self.producers.get(header.producer_id);
        let stays = leaves_header(header, producer, self.cleaner.high_watermark);
        (if stays { body_bytes } else { header.size_bytes }) as f64
    }

    fn stage(&self, offset: i64, segment: usize, past_horizon: bool) -> Stage {
        let selection = &self.cleaner.selection;
        match () {
            () if self.cleaner.log.is_active(segment) => Stage::Active,
            () if offset >= selection.first_uncleanable_offset => Stage::Held,
            () if past_horizon => Stage::Expired,
            () if offset >= selection.first_dirty_offset => Stage::Dirty,
            () => Stage::Kept,
        }
    }
}

fn transactions_from(disk: &Disk, cleaner: &CleanerView<'_>, segment: usize) -> Transactions {
    let partition = cleaner.log.partition;
    let aborted = aborted_transactions(disk, partition, segment);
    Transactions::new(&aborted, partition.log_start_offset().unwrap_or(0))
}

/// Puts what has no key into one slice or another, so that it is counted once.
fn hash_at(offset: i64) -> KeyHash {
    KeyHash::of(&offset.to_le_bytes())
}
