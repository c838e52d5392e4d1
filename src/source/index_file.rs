//! Look-ups in an index file, without reading its megabytes of entries or padding.
//!
//! An index may be stale or damaged, so what it returns is a hint to check against the log.

use std::io;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use super::{Disk, DiskFile};
use crate::format::index::{AbortedTxn, Entry, OffsetEntry, TimeEntry, is_padding};
use crate::format::names::FileKind;
use crate::model::IndexFacts;

/// A file up to this size is read in one call.
const LOADED_SIZE: u64 = 8 << 10;
/// A look-up reads this much, since its next steps are often nearby.
const PAGE_SIZE: usize = 4096;
/// Below this size, mapping a file costs more than the reads that it saves.
const MAPPED_SIZE: u64 = 1 << 20;
/// Entries in a row are read this many bytes at a time. A thread often needs only a few such pieces.
const PIECE_SIZE: usize = 16 << 10;

/// An entry of one of a segment's three indexes.
pub trait IndexEntry: Entry {
    /// The kind of file that holds such entries.
    const KIND: FileKind;
}

impl IndexEntry for OffsetEntry {
    const KIND: FileKind = FileKind::OffsetIndex;
}

impl IndexEntry for TimeEntry {
    const KIND: FileKind = FileKind::TimeIndex;
}

impl IndexEntry for AbortedTxn {
    const KIND: FileKind = FileKind::TxnIndex;
}

enum Bytes<'a> {
    Loaded(Vec<u8>),
    Mapped(&'a Disk, memmap2::Mmap),
    /// With the page that the last look-up of a single slot has read, and its position.
    OnDemand(DiskFile<'a>, Mutex<Option<(u64, Vec<u8>)>>),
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
    /// Reads `file` as an index of the segment at `base_offset`.
    pub fn of(file: DiskFile<'a>, base_offset: i64) -> io::Result<Self> {
        let size_bytes = file.length();
        if size_bytes <= LOADED_SIZE {
            return Ok(Self::from_bytes(file.read_small()?, base_offset));
        }
        let bytes = match (size_bytes >= MAPPED_SIZE).then(|| file.map()).flatten() {
            Some(map) => Bytes::Mapped(file.disk(), map),
            None => Bytes::OnDemand(file, Mutex::default()),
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
            Bytes::OnDemand(file, last_page) if count == 1 => {
                let page_size = PAGE_SIZE / E::SIZE * E::SIZE;
                let within = (start % page_size as u64) as usize;
                let position = start - within as u64;
                let mut last_page = last_page.lock().unwrap_or_else(PoisonError::into_inner);
                last_page.take_if(|(cached, _)| *cached != position);
                let (_, page) = last_page.get_or_insert_with(|| {
                    let length = (self.size_bytes - position).min(page_size as u64) as usize;
                    (position, file.read_range(position, length).unwrap_or_default())
                });
                read(page.get(within..within + length).unwrap_or_default())
            }
            Bytes::OnDemand(file, _) => read(&file.read_range(start, length).unwrap_or_default()),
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

/// How many of `0..count` satisfy `holds`, given that those come first.
fn partition_point(count: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(middle) { low = middle + 1 } else { high = middle }
    }
    low
}
