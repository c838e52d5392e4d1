//! One replica's records in order, each boiled down to what a comparison needs.

use std::collections::{HashSet, VecDeque};

use twox_hash::XxHash3_128;

use crate::format::batch::Header;
use crate::format::record::Record;
use crate::ingest::keys::KeyHash;
use crate::ingest::replay::{Faults, Replay, Visit, aborted_transactions};
use crate::model::Partition;
use crate::rules::cleaner::pass::Transactions;
use crate::source::Disk;

/// What a record is to the cleaner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    Tombstone,
    Keyless,
    Aborted,
    Marker,
}

/// One record. Batching, compression and format leave no trace in it, as the cleaner changes those.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub offset: i64,
    pub leader_epoch: i32,
    /// Of its key, value, headers, timestamp and producer.
    pub content: u128,
    pub key: KeyHash,
    pub role: Role,
    /// Its producer, if it is part of a transaction.
    pub transaction: Option<i64>,
}

/// All of a cursor but its reader, so that it can be changed while a batch is borrowed.
struct Queue {
    items: VecDeque<Item>,
    /// The least offset that may come next. A record that goes back is damage, and is left out.
    from: i64,
    transactions: Transactions,
    /// The producers with records behind the cursor that no marker has ended.
    open: HashSet<i64>,
    scratch: Vec<u8>,
}

/// A place in one replica.
pub struct Cursor<'a> {
    replay: Replay<'a>,
    queue: Queue,
    ended: bool,
    /// How many faults lay before the last record passed.
    faults_passed: u64,
}

impl<'a> Cursor<'a> {
    /// A cursor before the first record at or after `from`.
    pub fn new(disk: &'a Disk, partition: &'a Partition, from: i64) -> Self {
        let aborted = aborted_transactions(disk, partition, 0);
        let (items, open, scratch) = Default::default();
        let transactions = Transactions::new(&aborted, from);
        let queue = Queue { items, from, transactions, open, scratch };
        Self { replay: Replay::near(disk, partition, from), queue, ended: false, faults_passed: 0 }
    }

    /// Moves both cursors past batches that are the same byte for byte, without opening them.
    pub fn skip_identical(&mut self, other: &mut Self) {
        while self.queue.items.is_empty() && other.queue.items.is_empty() {
            let (own_queue, other_queue) = (&mut self.queue, &mut other.queue);
            let same = self.replay.next_with(|own| {
                let same = other.replay.next_with(|theirs| {
                    let same = own.batch.bytes == theirs.batch.bytes;
                    other_queue.take(theirs, same);
                    same
                });
                own_queue.take(own, same == Some(true));
                same
            });
            if same.flatten() != Some(true) {
                break;
            }
            self.faults_passed = self.replay.faults.count;
            other.faults_passed = other.replay.faults.count;
        }
    }

    /// The next record, without passing it.
    pub fn peek(&mut self) -> Option<Item> {
        while self.queue.items.is_empty() && !self.ended {
            self.ended = self.replay.next_with(|visit| self.queue.take(visit, false)).is_none();
        }
        self.queue.items.front().copied()
    }

    /// Passes the next record.
    pub fn advance(&mut self) {
        if let Some(item) = self.queue.items.pop_front() {
            self.queue.follow(item.transaction, item.role == Role::Marker);
            self.faults_passed = self.replay.faults.count;
        }
    }

    /// Whether damage lies between the last record passed and the next.
    pub fn is_at_damage(&self) -> bool {
        self.replay.faults.count > self.faults_passed
    }

    /// Whether a producer has records behind the cursor that no marker has ended.
    pub fn has_open(&self, producer_id: i64) -> bool {
        self.queue.open.contains(&producer_id)
    }

    /// The damage met.
    pub fn into_faults(self) -> Faults {
        self.replay.faults
    }
}

impl Queue {
    /// Takes the next batch: its records, unless it is to be skipped.
    fn take(&mut self, visit: &mut Visit<'_>, skip: bool) {
        let (header, marker) = (visit.batch.header, visit.marker());
        let dead = self.transactions.is_dead(&header, marker);
        let transaction = header.is_transactional().then_some(header.producer_id);
        if skip {
            self.from = self.from.max(header.last_offset.saturating_add(1));
            return self
                .follow(transaction.filter(|_| header.record_count > 0), header.is_control());
        }
        visit.records(|record| {
            let role = match (record.key, record.value) {
                _ if header.is_control() => Role::Marker,
                _ if dead => Role::Aborted,
                (None, _) => Role::Keyless,
                (_, None) => Role::Tombstone,
                _ => Role::Value,
            };
            let item = Item {
                offset: record.offset,
                leader_epoch: header.leader_epoch,
                content: content(&header, record, &mut self.scratch),
                key: record.key.map_or(KeyHash::NO_KEY, KeyHash::of),
                role,
                transaction,
            };
            if record.offset >= self.from {
                self.items.push_back(item);
                self.from = record.offset.saturating_add(1);
            }
        });
    }

    fn follow(&mut self, transaction: Option<i64>, is_marker: bool) {
        match transaction {
            Some(producer_id) if is_marker => self.open.remove(&producer_id),
            Some(producer_id) => self.open.insert(producer_id),
            None => false,
        };
    }
}

fn content(header: &Header, record: &Record<'_>, scratch: &mut Vec<u8>) -> u128 {
    scratch.clear();
    scratch.extend(record.timestamp.to_le_bytes());
    scratch.extend(header.producer_id.to_le_bytes());
    scratch.extend(header.producer_epoch.to_le_bytes());
    scratch.extend([u8::from(header.is_control()), u8::from(header.is_transactional())]);
    let headers = record.headers.flat_map(|(name, value)| [Some(name), value]);
    for field in [record.key, record.value].into_iter().chain(headers) {
        scratch.extend(field.map_or(-1, |bytes| bytes.len() as i64).to_le_bytes());
        scratch.extend_from_slice(field.unwrap_or_default());
    }
    XxHash3_128::oneshot(scratch)
}
