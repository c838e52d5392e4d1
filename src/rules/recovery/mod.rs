//! Predicts what a broker does to a partition's directory at startup, following Kafka 4.4's
//! `LogLoader`.
//!
//! [`load`] runs the same steps on an in-memory model of the directory, and changes no file. It
//! reads only the bytes that the broker would read, and skips those that a [`Proof`] already
//! covers.

pub mod broker;
mod frames;
mod indexes;
mod listing;
mod loader;
mod producers;
mod segment;
mod split;
mod state;

use std::fmt::Display;
use std::io;

pub use listing::{File, Listing};
pub use loader::{complete_swaps, load, recovers_from};

use super::index::IndexLimits;
use crate::format::walker::Input;

/// The contents of the files that a [`Listing`] names.
pub trait Directory {
    /// An open file.
    type Reader: Input;

    /// The length of a file.
    fn size(&self, file: File) -> io::Result<u64>;

    /// Opens a file that has `size_bytes`.
    fn open(&self, file: File, size_bytes: u64) -> io::Result<Self::Reader>;

    /// The open transactions in a producer snapshot, or `None` if it is corrupt.
    fn open_transactions(&self, snapshot: File) -> io::Result<Option<Vec<OpenTxn>>>;

    /// What an earlier read has established about the segment at `base_offset`.
    fn proof(&self, base_offset: i64) -> Option<Proof>;
}

/// A transaction that no marker has ended yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenTxn {
    pub producer_id: i64,
    pub first_offset: i64,
}

/// The result of an earlier read: the `.log` file contains only valid batches, in order and in
/// range, with valid producer state. Recovery need not read that file again.
#[derive(Clone, Copy, Debug)]
pub struct Proof {
    pub next_offset: i64,
    pub batches: u64,
    /// The position where the zeros of a preallocated file begin, or else the file's length.
    pub data_bytes: u64,
    /// Every entry of the `.index` and `.txnindex` matches the batches too.
    pub indexes_true: bool,
}

/// What the broker knows before it opens a log.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub clean_shutdown: bool,
    /// This field and the next come from the checkpoint files. They are 0 if the partition has no
    /// line there.
    pub recovery_point: i64,
    pub log_start_offset: i64,
    /// The directory's name ends in `-delete`.
    pub deleting: bool,
    pub index: IndexLimits,
}

impl Start {
    /// A start that recovers every segment, as the metadata log's always does.
    pub fn full_recovery(self) -> Self {
        Self { clean_shutdown: false, recovery_point: 0, log_start_offset: 0, ..self }
    }
}

/// The result of loading a log, and the steps that the load took.
#[derive(Clone, Debug)]
pub struct Load {
    /// The log's first and next offset.
    pub offsets: Result<(i64, i64), Failure>,
    /// The bytes by which the `.log` files shrink, including deleted files.
    pub truncated_bytes: u64,
    pub steps: Steps,
}

impl Load {
    /// A load that fails before it has touched a segment.
    pub fn failed(failure: Failure) -> Self {
        Self { offsets: Err(failure), truncated_bytes: 0, steps: Steps::default() }
    }
}

/// The changes that a load makes. Segments are identified by their base offsets, in ascending
/// order.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    /// Segments that are read in full and get new indexes.
    pub recovered: Vec<i64>,
    /// Segments that are recovered only because the `.index` is missing or the `.txnindex` is
    /// invalid.
    pub reindexed: Vec<i64>,
    pub cuts: Vec<Cut>,
    /// Segments that are deleted because they follow a truncated segment.
    pub dropped: Vec<i64>,
    /// Segments that are split because their offsets overflow their indexes.
    pub split: Vec<i64>,
    /// `.log.swap` files that become segments.
    pub swapped: Vec<i64>,
    /// Segments that the swap files replace.
    pub replaced: Vec<i64>,
    /// The log ends before its start offset, so every segment is deleted.
    pub emptied: bool,
}

/// A segment that is truncated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    pub file: File,
    pub position: u64,
    /// The cause is an index entry whose offset would decrease, and not a corrupt batch.
    pub backwards: bool,
}

/// Why a log, or a log directory, is not loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The name of the file at fault.
    pub file: String,
    pub position: Option<u64>,
    /// A clause about that file, without a full stop.
    pub why: String,
    pub effect: Effect,
}

/// What a failure means for the broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It exits.
    Exit,
    /// The broker takes the log directory offline. It exits if that directory was its last or holds
    /// the metadata log.
    DirOffline,
    /// klogscan could not read the file, so the effect is unknown.
    Unknown,
}

impl Failure {
    /// A failure that makes the broker exit.
    pub fn exit(file: impl Display, position: Option<u64>, why: impl Display) -> Self {
        Self { file: file.to_string(), position, why: why.to_string(), effect: Effect::Exit }
    }

    /// A failure of klogscan to read a file.
    pub fn unknown(file: impl Display, cause: impl Display) -> Self {
        let why = format!("it could not be read: {cause}");
        Self { effect: Effect::Unknown, ..Self::exit(file, None, why) }
    }
}
