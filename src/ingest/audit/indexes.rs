//! Tests each entry of the `.index` and the `.timeindex` against the batches as they pass.
//!
//! A valid index differs from a rebuilt one after a restart, on a follower, after cleaning and in
//! older releases. So the test is that each entry is true, not that a given entry is there.

use std::ops::Range;

use super::faults::Faults;
use crate::format::batch::{Batch, Header};
use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::source::index_file::IndexFile;

/// An entry and its slot.
pub type Slot<E> = (u64, E);

/// The entries of an index, in turn.
pub struct Cursor<'a, E> {
    rest: Box<dyn Iterator<Item = E> + 'a>,
    pub next: Option<E>,
    /// From the first slot to the one that holds `next`.
    pub slots: Range<u64>,
}

impl<'a, E: Entry + 'a> Cursor<'a, E> {
    /// A cursor past the entries that are `before` this part of the segment, if any can be.
    pub fn new(index: Option<&'a IndexFile<'a, E>>, before: Option<impl Fn(&E) -> bool>) -> Self {
        let slot = index.zip(before).map_or(0, |(index, before)| index.count_where(before));
        let mut rest: Box<dyn Iterator<Item = E>> = match index {
            Some(index) if slot < index.entries() => Box::new(index.iter_from(slot)),
            _ => Box::new(std::iter::empty()),
        };
        Self { next: rest.next(), rest, slots: slot..slot }
    }

    /// The next entry, if it is due.
    #[inline]
    pub fn take_if(&mut self, due: impl FnOnce(&E) -> bool) -> Option<Slot<E>> {
        let entry = self.next.filter(due)?;
        self.next = self.rest.next();
        self.slots.end += 1;
        Some((self.slots.end - 1, entry))
    }
}

/// The byte position of a slot.
pub fn position_of<E: Entry>(slot: u64) -> Option<u64> {
    Some(slot * E::SIZE as u64)
}

/// What one part of a segment has shown of an index.
#[derive(Debug, Default)]
pub struct Tested {
    /// `None` if the part has no batch to place it by.
    pub slots: Option<Range<u64>>,
    pub faults: Faults,
}

/// Joins the parts. A slot that none of them reached lies out of order, or past the log's end.
/// `open_ends` tells for each part whether its start and its end leave the offsets in doubt.
pub fn join<E: Entry>(
    index: &IndexFile<'_, E>,
    parts: impl Iterator<Item = (Tested, (bool, bool))>,
) -> (Faults, Faults) {
    let (mut faults, mut reached, mut in_doubt) = (Faults::default(), 0, false);
    for (part, (open_start, open_end)) in parts {
        if let Some(slots) = part.slots {
            if slots.start > reached && !in_doubt && !open_start {
                let say = || format!("Entry {reached} is out of order.");
                faults.add(position_of::<E>(reached), None, say);
            }
            reached = slots.end;
        }
        faults.append(part.faults);
        in_doubt = open_end;
    }
    let facts = index.facts();
    if !facts.size_bytes.is_multiple_of(E::SIZE as u64) && !facts.padded {
        faults.add(position_of::<E>(index.entries()), None, || "It ends inside an entry.".into());
    }
    let mut beyond = Faults::default();
    if reached < index.entries() && !in_doubt {
        let all = index.entries();
        let say = || format!("Entry {reached} of {all} points past the last batch of the segment.");
        beyond.add(position_of::<E>(reached), None, say);
    }
    (faults, beyond)
}

/// An offset entry is true if a batch starts at its position, and its offset is in that batch or
/// ends one that follows before the next entry. That is how an append of several batches is indexed.
pub struct OffsetTest<'a> {
    cursor: Cursor<'a, OffsetEntry>,
    /// The entry whose position has been passed, but not yet its offset.
    waiting: Option<Slot<OffsetEntry>>,
    /// Nothing is to be done before a batch reaches one of these.
    due: OffsetEntry,
    faults: Faults,
}

impl<'a> OffsetTest<'a> {
    /// The test of the part that begins at `start`.
    pub fn new(index: Option<&'a IndexFile<'a, OffsetEntry>>, start: u64) -> Self {
        let before = (start > 0).then_some(|entry: &OffsetEntry| entry.position < start);
        let due = OffsetEntry { offset: i64::MAX, position: 0 };
        Self { cursor: Cursor::new(index, before), waiting: None, due, faults: Faults::default() }
    }

    /// Takes a batch, which follows one that ended at `previous`.
    #[inline(always)]
    pub fn batch(&mut self, batch: &Batch<'_>, previous: i64) {
        if batch.position >= self.due.position || batch.header.last_offset >= self.due.offset {
            self.step(batch.position, &batch.header, previous);
        }
    }

    #[inline(never)]
    fn step(&mut self, position: u64, header: &Header, previous: i64) {
        self.reject_before(position);
        while let Some(slot) = self.cursor.take_if(|entry| entry.position == position) {
            self.give_up_waiting();
            self.waiting = Some(slot);
        }
        if let Some((slot, entry)) = self.waiting.take_if(|(_, e)| e.offset <= header.last_offset) {
            let (first, last) = (header.base_offset, header.last_offset);
            // The cleaner indexes the last record that it kept, and old releases an append's first.
            let thinned = i64::from(header.record_count) <= last.wrapping_sub(first);
            let fits = match entry.offset {
                offset if offset == last => true,
                offset if header.is_wrapper() => offset > previous,
                offset => {
                    offset == first && entry.position == position || offset >= first && thinned
                }
            };
            if !fits {
                self.reject((slot, entry), "no batch from there on ends at that offset");
            }
        }
        self.due = OffsetEntry {
            offset: self.waiting.map_or(i64::MAX, |(_, entry)| entry.offset),
            position: self.cursor.next.map_or(u64::MAX, |entry| entry.position),
        };
    }

    /// Passes over damage. Entries that point into it are not the index's fault.
    pub fn damage(&mut self, bytes: Range<u64>) {
        self.waiting = None;
        self.reject_before(bytes.start);
        while self.cursor.take_if(|entry| entry.position < bytes.end).is_some() {}
    }

    fn reject_before(&mut self, position: u64) {
        while let Some(slot) = self.cursor.take_if(|entry| entry.position < position) {
            self.reject(slot, "no batch starts there, or the entry is out of order");
        }
    }

    fn give_up_waiting(&mut self) {
        if let Some(slot) = self.waiting.take() {
            self.reject(slot, "the batches from there on do not reach that offset in time");
        }
    }

    #[cold]
    fn reject(&mut self, (slot, OffsetEntry { offset, position }): Slot<OffsetEntry>, why: &str) {
        let say =
            || format!("Entry {slot} puts offset {offset} at position {position}, but {why}.");
        self.faults.add(position_of::<OffsetEntry>(slot), Some(offset), say);
    }

    /// Ends the part at `end`. In a file that is still `growing`, the last append may be partial.
    pub fn finish(mut self, end: u64, growing: bool) -> Tested {
        if !growing {
            self.give_up_waiting();
        }
        self.reject_before(end);
        Tested { slots: Some(self.cursor.slots), faults: self.faults }
    }
}

/// A time entry is true if the batch that holds its offset has that timestamp as its largest, and no
/// earlier batch has a larger one.
pub struct TimeTest<'a> {
    index: Option<&'a IndexFile<'a, TimeEntry>>,
    /// Placed by the first batch, unless the part begins the file.
    cursor: Option<Cursor<'a, TimeEntry>>,
    due_offset: i64,
    /// The batch to come follows damage.
    after_damage: bool,
    /// The largest timestamp of this part so far.
    pub largest: i64,
    /// The first entry tested, which must not be below the timestamps of earlier parts.
    pub first: Option<Slot<TimeEntry>>,
    faults: Faults,
}

impl<'a> TimeTest<'a> {
    /// The test of the part that begins at `start`.
    pub fn new(index: Option<&'a IndexFile<'a, TimeEntry>>, start: u64) -> Self {
        Self {
            index,
            cursor: (start == 0).then(|| Cursor::new(index, None::<fn(&TimeEntry) -> bool>)),
            due_offset: i64::MIN,
            after_damage: false,
            largest: i64::MIN,
            first: None,
            faults: Faults::default(),
        }
    }

    /// Takes a batch, which follows one that ended at `previous`.
    #[inline(always)]
    pub fn batch(&mut self, header: &Header, previous: i64) {
        if header.last_offset >= self.due_offset {
            self.step(header, previous);
        }
        self.largest = self.largest.max(header.max_timestamp);
    }

    #[inline(never)]
    fn step(&mut self, header: &Header, previous: i64) {
        let before = |entry: &TimeEntry| entry.offset < header.base_offset;
        let cursor = self.cursor.get_or_insert_with(|| Cursor::new(self.index, Some(before)));
        if std::mem::take(&mut self.after_damage) {
            while cursor.take_if(before).is_some() {}
        }
        while let Some((slot, entry)) = cursor.take_if(|entry| entry.offset <= header.last_offset) {
            let found = header.max_timestamp;
            let least =
                if header.is_wrapper() { previous.saturating_add(1) } else { header.base_offset };
            if entry.offset < least {
                reject_time(&mut self.faults, (slot, entry), || {
                    "no batch has that offset here".into()
                });
            } else if entry.timestamp != found {
                reject_time(&mut self.faults, (slot, entry), || format!("that batch has {found}"));
            } else {
                self.first.get_or_insert((slot, entry));
                reject_if_below(&mut self.faults, (slot, entry), self.largest);
            }
        }
        self.due_offset = cursor.next.map_or(i64::MAX, |entry| entry.offset);
    }

    /// Passes over damage. Entries for the offsets lost in it are not the index's fault.
    pub fn damage(&mut self) {
        (self.after_damage, self.due_offset) = (true, i64::MIN);
    }

    /// Ends the part.
    pub fn finish(self) -> Tested {
        Tested { slots: self.cursor.map(|cursor| cursor.slots), faults: self.faults }
    }
}

/// Rejects a time entry if an earlier batch has a timestamp as late as `earlier`, beyond its own.
pub fn reject_if_below(faults: &mut Faults, slot: Slot<TimeEntry>, earlier: i64) {
    if slot.1.timestamp < earlier {
        reject_time(faults, slot, || format!("an earlier batch has {earlier}"));
    }
}

#[cold]
fn reject_time(faults: &mut Faults, (slot, entry): Slot<TimeEntry>, why: impl FnOnce() -> String) {
    let TimeEntry { timestamp, offset } = entry;
    faults.add(position_of::<TimeEntry>(slot), Some(offset), || {
        format!(
            "Entry {slot} gives {timestamp} as the largest timestamp up to offset {offset}, but \
             {}.",
            why()
        )
    });
}
