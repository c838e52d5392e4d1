//! The files of one segment.

use std::path::{Path, PathBuf};

use super::files::{NewFile, write_file};
use super::spool::Spool;
use crate::base::error::Result;
use crate::format::batch::Batch;
use crate::format::index::{AbortedTxn, Entry, OffsetEntry};
use crate::format::names::FileKind;
use crate::rules::index::{IndexLimits, Indexer};
use crate::settings::LogConfig;

const INDEX_BUFFER_BYTES: usize = 16 << 10;

/// Writes a segment's batches, and the index entries that a broker would give them.
#[derive(Debug)]
pub struct SegmentWriter {
    pub base_offset: i64,
    pub size_bytes: u64,
    limits: IndexLimits,
    /// The length of the `.log` file while the segment is open, under `preallocate`.
    preallocated_bytes: u64,
    indexer: Indexer,
    modified_ms: i64,
    log: Spool,
    offset_index: NewFile,
    time_index: NewFile,
    /// A segment has a `.txnindex` only if it has an aborted transaction.
    txn_index: (PathBuf, Vec<u8>),
    scratch: Vec<u8>,
}

impl SegmentWriter {
    /// Creates an empty segment in `dir`.
    pub fn create(dir: &Path, base_offset: i64, config: &LogConfig, now_ms: i64) -> Result<Self> {
        let path = |kind: FileKind| dir.join(kind.name_at(base_offset));
        Ok(Self {
            base_offset,
            size_bytes: 0,
            limits: IndexLimits::of(config),
            preallocated_bytes: if config.preallocate {
                config.segment_bytes.max(0) as u64
            } else {
                0
            },
            indexer: Indexer::default(),
            modified_ms: now_ms,
            log: Spool::create(path(FileKind::Log))?,
            offset_index: NewFile::create(path(FileKind::OffsetIndex), INDEX_BUFFER_BYTES)?,
            time_index: NewFile::create(path(FileKind::TimeIndex), INDEX_BUFFER_BYTES)?,
            txn_index: (path(FileKind::TxnIndex), Vec::new()),
            scratch: Vec::new(),
        })
    }

    /// Appends a batch at `now_ms`.
    #[inline]
    pub fn append(&mut self, batch: &Batch<'_>, now_ms: i64) -> Result<()> {
        let at = OffsetEntry { offset: batch.header.last_offset, position: self.size_bytes };
        let size_bytes = batch.bytes.len() as u64;
        let (offset_entry, time_entry) =
            self.indexer.append(&self.limits, at, size_bytes, batch.header.max_timestamp);
        if let Some(entry) = offset_entry {
            self.offset_index.write(encoded(entry, self.base_offset, &mut self.scratch))?;
        }
        if let Some(entry) = time_entry {
            self.time_index.write(encoded(entry, self.base_offset, &mut self.scratch))?;
        }
        self.size_bytes += size_bytes;
        self.modified_ms = now_ms;
        self.log.write(batch.bytes)
    }

    /// Notes a transaction that a marker in this segment aborted.
    pub fn abort(&mut self, entry: AbortedTxn) {
        entry.encode(self.base_offset, &mut self.txn_index.1);
    }

    /// Ends the segment as a roll or a clean shutdown does.
    pub fn close(mut self, now_ms: i64) -> Result<()> {
        if let Some(entry) = self.indexer.time_entry() {
            self.time_index.write(encoded(entry, self.base_offset, &mut self.scratch))?;
        }
        self.end((0, 0, 0), now_ms)
    }

    /// Leaves the segment as a running broker has it.
    pub fn leave_open(self) -> Result<()> {
        let (offset_bytes, time_bytes) = self.limits.preallocated_bytes;
        let (lengths, now_ms) =
            ((self.preallocated_bytes, offset_bytes, time_bytes), self.modified_ms);
        self.end(lengths, now_ms)
    }

    /// `lengths` are the minimum lengths of the log, the offset index and the time index.
    fn end(self, lengths: (u64, u64, u64), now_ms: i64) -> Result<()> {
        self.log.finish()?.close(lengths.0, self.modified_ms)?;
        self.offset_index.close(lengths.1, now_ms)?;
        self.time_index.close(lengths.2, now_ms)?;
        let (path, entries) = self.txn_index;
        if entries.is_empty() { Ok(()) } else { write_file(path, entries, self.modified_ms) }
    }
}

fn encoded(entry: impl Entry, base_offset: i64, scratch: &mut Vec<u8>) -> &[u8] {
    scratch.clear();
    entry.encode(base_offset, scratch);
    scratch
}
