//! Which batches get index entries, and how many entries an index holds.

use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::settings::LogConfig;

/// The index settings, in the units that the rules compare.
#[derive(Clone, Copy, Debug)]
pub struct IndexLimits {
    /// The offset index is full at this many entries.
    pub offset_entries: u64,
    /// The time index is full at this many: one below its capacity, to keep a slot for the entry
    /// that closes the segment.
    pub time_entries: u64,
    pub interval_bytes: u64,
    /// The lengths of the active segment's `.index` and `.timeindex` while a broker runs.
    pub preallocated_bytes: (u64, u64),
}

impl IndexLimits {
    /// Reads the limits from the settings.
    pub fn of(config: &LogConfig) -> Self {
        let bytes = config.segment_index_bytes.max(0) as u64;
        let (offset_size, time_size) = (OffsetEntry::SIZE as u64, TimeEntry::SIZE as u64);
        let (offset_slots, time_slots) = (bytes / offset_size, bytes / time_size);
        Self {
            offset_entries: offset_slots,
            time_entries: time_slots.saturating_sub(1),
            interval_bytes: config.index_interval_bytes.max(0) as u64,
            preallocated_bytes: (offset_slots * offset_size, time_slots * time_size),
        }
    }

    /// When all batches have `batch_bytes`, one in this many gets an index entry.
    pub fn batches_per_entry(&self, batch_bytes: u64) -> u64 {
        (self.interval_bytes / batch_bytes.max(1)).saturating_add(1)
    }

    /// The log bytes from one index entry to the next, when all batches have `batch_bytes`.
    pub fn bytes_per_entry(&self, batch_bytes: u64) -> u64 {
        self.batches_per_entry(batch_bytes).saturating_mul(batch_bytes)
    }
}

/// Follows the appends to one segment and yields the entries that Kafka would write.
#[derive(Clone, Copy, Debug, Default)]
pub struct Indexer {
    bytes_since_entry: u64,
    /// The largest timestamp so far, with the last offset of the first batch that carried it.
    largest: Option<TimeEntry>,
    last_indexed_timestamp: Option<i64>,
}

impl Indexer {
    /// Notes a batch of `size_bytes` that ends at `at.offset` and starts at byte `at.position`.
    #[inline]
    pub fn append(
        &mut self,
        limits: &IndexLimits,
        at: OffsetEntry,
        size_bytes: u64,
        max_timestamp: i64,
    ) -> (Option<OffsetEntry>, Option<TimeEntry>) {
        if max_timestamp > self.largest_timestamp().unwrap_or(-1) {
            self.largest = Some(TimeEntry { timestamp: max_timestamp, offset: at.offset });
        }
        let indexed = self.bytes_since_entry > limits.interval_bytes;
        self.bytes_since_entry = size_bytes + if indexed { 0 } else { self.bytes_since_entry };
        if indexed { (Some(at), self.time_entry()) } else { (None, None) }
    }

    /// The next time index entry, if the largest timestamp has risen since the previous entry.
    /// Kafka also tries to add one at a roll, at a clean shutdown and at the end of a recovery.
    #[inline]
    pub fn time_entry(&mut self) -> Option<TimeEntry> {
        let entry = self.largest.filter(|e| Some(e.timestamp) > self.last_indexed_timestamp)?;
        self.last_indexed_timestamp = Some(entry.timestamp);
        Some(entry)
    }

    /// The largest timestamp appended, if any batch had one.
    #[inline]
    pub fn largest_timestamp(&self) -> Option<i64> {
        self.largest.map(|entry| entry.timestamp)
    }
}
