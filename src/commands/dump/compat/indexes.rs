//! The lines of an `.index` or `.timeindex`, each entry checked against the log.
//!
//! Kafka takes every slot of the file for an entry, and stops at the second that is at the base
//! offset. So it prints the first slot of an index that is all padding.

use std::io;
use std::path::{Path, PathBuf};

use super::complaints::Kind;
use super::log::{Frame, Frames};
use super::{Tool, base_offset, shown, unreadable};
use crate::base::error::{Error, Result};
use crate::format::batch::NO_TIMESTAMP;
use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::format::names::FileKind;
use crate::format::record::Decoder;
use crate::ingest::locate::name_of;
use crate::source::index_file::IndexFile;

/// An index as Kafka sees it, padding and all.
struct Slots<'a, E> {
    index: IndexFile<'a, E>,
    count: u64,
    base_offset: i64,
    /// What a slot of padding reads as.
    zero: Option<E>,
}

impl<E: Entry> Slots<'_, E> {
    fn get(&self, slot: u64) -> Option<E> {
        self.index.get(slot).or(self.zero).filter(|_| slot < self.count)
    }

    fn shown(&self, offset: fn(&E) -> i64) -> impl Iterator<Item = E> {
        let padding = self.zero.filter(|_| self.index.entries() < self.count);
        let entries = self.index.iter().chain(padding).enumerate();
        entries
            .take_while(move |(slot, entry)| *slot == 0 || offset(entry) != self.base_offset)
            .map(|(_, entry)| entry)
    }

    /// The tests that a broker makes of both kinds of index when it starts.
    fn insanity(&self, offset: fn(&E) -> i64) -> Option<&'static str> {
        let last = self.get(self.count.wrapping_sub(1));
        if last.is_some_and(|last| offset(&last) < self.base_offset) {
            Some("its last offset is less than its base offset")
        } else if !self.index.facts().size_bytes.is_multiple_of(E::SIZE as u64) {
            Some("its length is not a whole number of entries")
        } else {
            None
        }
    }
}

impl<'a> Tool<'a> {
    fn slots<E: Entry>(&self, path: &Path) -> Result<Slots<'a, E>> {
        let base_offset = base_offset(path).ok_or_else(|| {
            Error::new(format_args!("{} is not named after a base offset", path.display()))
                .with_help("Without --files, `klogscan dump` shows its entries all the same.")
        })?;
        let index = self
            .disk
            .open(path)
            .and_then(|file| IndexFile::of(file, base_offset))
            .map_err(unreadable(path))?;
        let count = index.facts().size_bytes / E::SIZE as u64;
        Ok(Slots { index, count, base_offset, zero: E::parse(&vec![0; E::SIZE], base_offset) })
    }

    /// The segment of an index. If it is missing, Kafka throws; here the entries go unchecked.
    fn segment_of(&mut self, index: &Path) -> Result<Option<Frames<'a>>> {
        let path = sibling(index, FileKind::Log);
        if path.is_file() {
            return Ok(Some(Frames::open(self.disk, &path, None).map_err(unreadable(&path))?));
        }
        writeln!(
            self.messages,
            "klogscan: There is no {} to check the index against.",
            shown(&path)
        )?;
        Ok(None)
    }

    fn sanity(&mut self, path: &Path, insanity: Option<&str>) -> Result<()> {
        match insanity {
            None => Ok(writeln!(self.out, "{} passed sanity check.", shown(path))?),
            Some(why) => self.fault(path, format_args!("Corrupt index found: {why}.")),
        }
    }

    pub(super) fn offset_index(&mut self, path: &Path) -> Result<()> {
        let slots = self.slots::<OffsetEntry>(path)?;
        if slots.count == 0 {
            return Ok(writeln!(self.out, "{} is empty.", shown(path))?);
        } else if self.options.index_sanity_check {
            return self.sanity(path, slots.insanity(|entry| entry.offset));
        }
        let (mut log, mut mismatches) = (self.segment_of(path)?, Vec::new());
        for OffsetEntry { offset, position } in slots.shown(|entry| entry.offset) {
            match log.as_mut().map(|log| log.at(position)).transpose().map_err(unreadable(path))? {
                Some(Frame::Batch(header)) if header.last_offset != offset => {
                    mismatches.push((offset, header.last_offset));
                }
                None | Some(Frame::Batch(_)) => {}
                // The padding of an empty segment's index.
                Some(_) if slots.index.entries() == 0 => break,
                Some(_) => {
                    self.fault(
                        path,
                        format_args!(
                            "No batch starts at byte {position}, where offset {offset} is indexed."
                        ),
                    )?;
                    break;
                }
            }
            if !self.options.verify_index_only {
                writeln!(self.out, "offset: {offset} position: {position}")?;
            }
        }
        self.complaints.add(Kind::IndexMismatch, path, mismatches);
        Ok(())
    }

    pub(super) fn time_index(&mut self, path: &Path) -> Result<()> {
        let slots = self.slots::<TimeEntry>(path)?;
        if self.options.index_sanity_check {
            let ends = slots.get(0).zip(slots.get(slots.count.wrapping_sub(1)));
            let backwards = ends.is_some_and(|(first, last)| last.timestamp < first.timestamp);
            let why = backwards.then_some("its last timestamp is less than its first");
            return self.sanity(path, why.or(slots.insanity(|entry| entry.offset)));
        }
        let mut log = self.segment_of(path)?;
        let offsets = self.disk.open(&sibling(path, FileKind::OffsetIndex));
        let offsets =
            offsets.and_then(|file| IndexFile::<OffsetEntry>::of(file, slots.base_offset)).ok();
        let (mut mismatches, mut disorder, mut not_found) = (Vec::new(), Vec::new(), Vec::new());
        let (mut previous, mut decoder) = (NO_TIMESTAMP, self.disk.decoder());
        // Where the last search ended, so that a missing offset index does not make this quadratic.
        let mut resume = OffsetEntry { offset: i64::MIN, position: 0 };
        for TimeEntry { timestamp, offset } in slots.shown(|entry| entry.offset) {
            if let Some(log) = &mut log {
                let indexed = offsets
                    .as_ref()
                    .and_then(|index| index.last_where(|entry| entry.offset <= offset));
                let start = indexed.or(Some(resume).filter(|resume| resume.offset <= offset));
                resume = OffsetEntry { offset, position: start.map_or(0, |entry| entry.position) };
                match largest_timestamp(log, &mut resume, &mut decoder).map_err(unreadable(path))? {
                    Ok(largest) => {
                        mismatches.extend((largest != timestamp).then_some((timestamp, largest)));
                        disorder.extend((previous >= timestamp).then_some((timestamp, previous)));
                    }
                    Err(found) => not_found.push((offset, found)),
                }
            }
            if !self.options.verify_index_only {
                writeln!(self.out, "timestamp: {timestamp} offset: {offset}")?;
            }
            previous = timestamp;
        }
        self.complaints.add(Kind::TimestampMismatch, path, mismatches);
        self.complaints.add(Kind::TimestampOutOfOrder, path, disorder);
        self.complaints.add(Kind::OffsetNotFound, path, not_found);
        Ok(())
    }
}

/// Another file of the same segment, at the same stage, such as `.deleted`.
fn sibling(path: &Path, kind: FileKind) -> PathBuf {
    let name = name_of(path);
    let mut parts: Vec<&str> = name.split('.').collect();
    if let Some(ending) = parts.get_mut(1) {
        *ending = kind.name().trim_start_matches('.');
    }
    path.with_file_name(parts.join("."))
}

/// Moves `place` on to the first batch that reaches its offset. If that batch ends at the offset,
/// gives its records' largest timestamp; otherwise where it does end, or -1 if there is none.
fn largest_timestamp(
    log: &mut Frames,
    place: &mut OffsetEntry,
    decoder: &mut Decoder,
) -> io::Result<Result<i64, i64>> {
    while let Frame::Batch(header) = log.at(place.position)? {
        if header.last_offset > place.offset {
            return Ok(Err(header.last_offset));
        } else if header.last_offset == place.offset {
            let Some(batch) = log.batch(header, place.position)? else { break };
            let records = decoder.records(&batch).into_iter().flatten().flatten();
            return Ok(Ok(records.map(|record| record.timestamp).fold(NO_TIMESTAMP, i64::max)));
        }
        place.position += header.size_bytes as u64;
    }
    Ok(Err(-1))
}
