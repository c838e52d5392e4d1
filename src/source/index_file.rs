//! Look-ups in an index file, without reading its megabytes of entries or padding.
//!
//! An index may be stale or damaged, so what it returns is a hint to check against the log.

use std::io;
use std::marker::PhantomData;
use std::path::Path;

use super::archive::real_path;
use super::{Disk, DiskFile};
use crate::format::index::{Entry, is_padding};
use crate::format::names::FileKind;
use crate::model::IndexFacts;

/// A file up to this size is read in one call.
const LOADED_SIZE: u64 = 4096;
/// Below this size, mapping a file costs more than the reads that it saves.
const MAPPED_SIZE: u64 = 1 << 20;
/// Entries in a row are read this many bytes at a time. A thread often needs only a few such pieces.
const PIECE_SIZE: usize = 16 << 10;

enum Bytes<'a> {
    Loaded(Vec<u8>),
    Mapped(&'a Disk, memmap2::Mmap),
    OnDemand(DiskFile<'a>),
}

/// An open `.index`, `.timeindex` or `.txnindex`.
pub struct IndexFile<'a, E> {
    bytes: Bytes<'a>,
    base_offset: i64,
    size_bytes: u64,
    entries: u64,
    entry: PhantomData<E>,
}

impl<'a, E: Entry> IndexFile<'a, E> {
    /// Opens the index of the segment at `base_offset`.
    pub fn open(disk: &'a Disk, path: &Path, base_offset: i64) -> io::Result<Self> {
        Self::open_sized(disk, path, base_offset, real_path(path).metadata()?.len())
    }

    /// Opens an index whose size a listing has already given.
    pub fn open_sized(
        disk: &'a Disk,
        path: &Path,
        base_offset: i64,
        size_bytes: u64,
    ) -> io::Result<Self> {
        if size_bytes == 0 {
            return Ok(Self::from_bytes(Vec::new(), base_offset));
        }
        let file = disk.open(path)?;
        if size_bytes <= LOADED_SIZE {
            return Ok(Self::from_bytes(file.read_range(0, size_bytes as usize)?, base_offset));
        }
        let at_rest = size_bytes >= MAPPED_SIZE && !disk.is_gentle() && is_stopped(path);
        // SAFETY: a broker truncates indexes, but it removes the clean-shutdown marker and takes
        // the lock before it touches any.
        let bytes = match at_rest.then(|| unsafe { file.map() }) {
            Some(Ok(map)) => Bytes::Mapped(disk, map),
            _ => Bytes::OnDemand(file),
        };
        Ok(Self::new(bytes, size_bytes, base_offset))
    }

    /// An index that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>, base_offset: i64) -> Self {
        let size_bytes = bytes.len() as u64;
        Self::new(Bytes::Loaded(bytes), size_bytes, base_offset)
    }

    fn new(bytes: Bytes<'a>, size_bytes: u64, base_offset: i64) -> Self {
        let slots = size_bytes / E::SIZE as u64;
        let mut index = Self { bytes, base_offset, size_bytes, entries: slots, entry: PhantomData };
        let is_entry = |slot| index.with_slots(slot, 1, |bytes| !is_padding(bytes));
        if slots > 0 && !is_entry(slots - 1) {
            // Entries are few beside the padding, so gallop up from the start.
            let bound = (0..u64::BITS).map(|bits| 1 << bits).find(|n| *n >= slots || !is_entry(*n));
            index.entries = partition_point(bound.unwrap_or(slots).min(slots), is_entry);
        }
        index
    }

    /// Gives `read` the bytes of some slots: fewer or none if the file has shrunk or cannot be read.
    fn with_slots<T>(&self, first: u64, count: usize, read: impl FnOnce(&[u8]) -> T) -> T {
        let (start, length) = (first * E::SIZE as u64, count * E::SIZE);
        let cut =
            |all: &[u8]| (start as usize).min(all.len())..(start as usize + length).min(all.len());
        match &self.bytes {
            Bytes::Loaded(all) => read(&all[cut(all)]),
            Bytes::Mapped(disk, all) => {
                disk.account(length as u64);
                read(&all[cut(all)])
            }
            Bytes::OnDemand(file) => read(&file.read_range(start, length).unwrap_or_default()),
        }
    }

    /// The number of entries before the padding.
    pub fn entries(&self) -> u64 {
        self.entries
    }

    /// Its size, entries and padding.
    pub fn facts(&self) -> IndexFacts {
        let padded = self.entries < self.size_bytes / E::SIZE as u64;
        IndexFacts { size_bytes: self.size_bytes, entries: Some(self.entries), padded }
    }

    /// The entry in a slot.
    pub fn get(&self, slot: u64) -> Option<E> {
        (slot < self.entries)
            .then(|| self.with_slots(slot, 1, |bytes| E::parse(bytes, self.base_offset)))?
    }

    /// The last entry before the padding.
    pub fn last(&self) -> Option<E> {
        self.get(self.entries.checked_sub(1)?)
    }

    /// How many entries `holds` is true of, given that those come first.
    pub fn count_where(&self, holds: impl Fn(&E) -> bool) -> u64 {
        partition_point(self.entries, |slot| self.get(slot).is_some_and(|entry| holds(&entry)))
    }

    /// The last of those entries.
    pub fn last_where(&self, holds: impl Fn(&E) -> bool) -> Option<E> {
        self.get(self.count_where(holds).checked_sub(1)?)
    }

    /// Every entry before the padding.
    pub fn iter(&self) -> impl Iterator<Item = E> {
        self.iter_from(0)
    }

    /// The entries from a slot on, read a piece at a time.
    pub fn iter_from(&self, slot: u64) -> impl Iterator<Item = E> {
        let step = PIECE_SIZE / E::SIZE;
        (slot..self.entries).step_by(step).flat_map(move |first| {
            let count = (self.entries - first).min(step as u64) as usize;
            self.with_slots(first, count, |bytes| {
                let slots = bytes.chunks_exact(E::SIZE);
                slots.filter_map(|slot| E::parse(slot, self.base_offset)).collect::<Vec<_>>()
            })
        })
    }
}

/// Whether the file lies in a log directory whose broker has shut down cleanly.
fn is_stopped(index: &Path) -> bool {
    let log_dir = index.parent().and_then(Path::parent);
    log_dir.is_some_and(|dir| dir.join(FileKind::CleanShutdown.name()).exists())
}

/// How many of `0..count` satisfy `holds`, given that those come first.
fn partition_point(count: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(middle) { low = middle + 1 } else { high = middle }
    }
    low
}
