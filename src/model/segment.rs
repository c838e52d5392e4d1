//! The facts of one segment.

use serde::{Deserialize, Serialize};

use crate::format::damage::Damage;
use crate::format::index::TimeEntry;
use crate::format::names::FileKind;

/// One `.log` file and its indexes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Segment {
    /// From the file's name. If the name has no offset, the first batch's offset.
    pub base_offset: i64,
    /// The file's name, if it is not the one that Kafka would give it.
    pub file_name: Option<String>,
    /// The length of the `.log` file.
    pub size_bytes: u64,
    pub mtime_ms: Option<i64>,
    /// `None` if the file is missing.
    pub offset_index: Option<IndexFacts>,
    /// `None` if the file is missing.
    pub time_index: Option<IndexFacts>,
    /// The last entry of the time index, not counting padding.
    pub last_time_entry: Option<TimeEntry>,
    pub log: LogFacts,
}

impl Segment {
    /// The name of the `.log` file.
    pub fn log_name(&self) -> String {
        self.file_name.clone().unwrap_or_else(|| FileKind::Log.name_at(self.base_offset))
    }

    /// The bytes of the `.log` file that are not preallocated space.
    pub fn data_bytes(&self) -> u64 {
        self.size_bytes.saturating_sub(self.log.padding_bytes)
    }

    /// The records' largest timestamp.
    pub fn max_timestamp(&self) -> Option<i64> {
        self.log.peak.map(|peak| peak.timestamp)
    }

    /// Whether either index still has the zeros that a running broker pads it with.
    pub fn has_padded_index(&self) -> bool {
        [self.offset_index, self.time_index].iter().flatten().any(|index| index.padded)
    }
}

/// The shape of an `.index` or `.timeindex` file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexFacts {
    pub size_bytes: u64,
    /// Not counting padding. `None` if the file was not read.
    pub entries: Option<u64>,
    /// Its last slot is zeros.
    pub padded: bool,
}

/// How much of a `.log` file was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// None of it: only its name, size and mtime are known.
    #[default]
    Unread,
    /// The first and last batches were read. The indexes supply the rest.
    Edges,
    /// Every batch.
    Whole,
}

/// What the good batches of a `.log` file show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogFacts {
    pub coverage: Coverage,
    pub first: Option<FirstBatch>,
    pub last_offset: Option<i64>,
    /// The largest timestamp of the last batch.
    pub last_timestamp: Option<i64>,
    /// The smallest timestamp seen. Below depth `records`, only the first record of each batch is
    /// seen.
    pub min_timestamp: Option<i64>,
    pub peak: Option<Peak>,
    /// Only when every batch was read.
    pub counts: Option<Counts>,
    /// The batches whose timestamps are well after the file's mtime.
    pub ahead: Option<Box<Ahead>>,
    /// Only for commands that forecast traffic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Box<super::Timeline>>,
    /// The zeros that end a preallocated file.
    pub padding_bytes: u64,
    /// The first few places of damage.
    pub damage: Vec<Damage>,
    /// The number of further damaged places, which are not listed.
    pub more_damage: u64,
}

/// The first batch of a segment. It caused the previous roll, and `segment.ms` counts from its
/// timestamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FirstBatch {
    pub base_offset: i64,
    pub last_offset: i64,
    pub size_bytes: u64,
    /// Its first record's.
    pub first_timestamp: Option<i64>,
    pub max_timestamp: Option<i64>,
}

/// The largest timestamp of a segment, and the first batch that carries it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Peak {
    pub timestamp: i64,
    /// The record's offset if `exact`, and otherwise the last offset of its batch.
    pub offset: i64,
    pub exact: bool,
    pub position: u64,
    pub producer_id: Option<i64>,
}

/// Batches with a timestamp that was in the future when their file was last written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ahead {
    pub batches: u64,
    /// The number of records with a future timestamp if `exact`, and otherwise of all records in
    /// these batches.
    pub records: u64,
    pub exact: bool,
    pub first_offset: i64,
    pub last_offset: i64,
    /// The largest timestamp of the segment's other batches.
    pub others_max_timestamp: Option<i64>,
}

/// Sums over good batches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub batches: u64,
    /// Control records too.
    pub records: u64,
    pub bytes: u64,
    pub largest_batch_bytes: u64,
    /// Batches by codec id.
    pub codecs: [u64; 5],
    /// Batches by format version.
    pub formats: [u64; 3],
    pub batches_without_timestamp: u64,
    /// For the batches that were decompressed: their size on disk, and their uncompressed size.
    pub opened_bytes: (u64, u64),
    /// Some batch is part of a transaction. Bundles keep [`super::Partition::transactions`] instead.
    #[serde(skip)]
    pub transactional: bool,
}

impl Counts {
    /// Adds the counts of more batches.
    pub fn add(&mut self, other: &Self) {
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        add(&mut self.batches, other.batches);
        add(&mut self.records, other.records);
        self.transactional |= other.transactional;
        add(&mut self.bytes, other.bytes);
        add(&mut self.batches_without_timestamp, other.batches_without_timestamp);
        add(&mut self.opened_bytes.0, other.opened_bytes.0);
        add(&mut self.opened_bytes.1, other.opened_bytes.1);
        self.largest_batch_bytes = self.largest_batch_bytes.max(other.largest_batch_bytes);
        let sums = self.codecs.iter_mut().chain(&mut self.formats);
        sums.zip(other.codecs.iter().chain(&other.formats)).for_each(|(sum, more)| add(sum, *more));
    }
}
