//! Learns a segment's boundaries and largest timestamp from its indexes and its two ends.
//!
//! Each index entry that is relied on is checked against the batch that it names. If one does not
//! fit, the caller walks the whole segment.

use super::segment_file::SegmentFile;
use super::tally::{Tally, append};
use crate::format::batch::Header;
use crate::format::index::{OffsetEntry, TimeEntry};
use crate::format::walker::Event;
use crate::model::{Coverage, Depth, LogFacts, Peak};
use crate::source::LogWalker;
use crate::source::index_file::IndexFile;

/// The size of each read: an index interval and a batch or two.
const READ_AHEAD: usize = 8 << 10;
/// A file up to this size is read with one request instead of two.
const ONE_READ: usize = 3 * READ_AHEAD;
/// Of a larger batch only the header is read, unless it is in the tail.
const WHOLE_BATCH: usize = 32 << 10;
/// How far past an index entry to look for the batch that the time index names.
const SEARCH_BYTES: usize = 40 << 10;

/// The facts, given the last entry of each index. `None` if the indexes are implausible. The time
/// index of the `active` segment lacks its closing entry.
pub fn read(
    file: &SegmentFile<'_>,
    index: &IndexFile<'_, OffsetEntry>,
    last_entry: Option<OffsetEntry>,
    time_entry: Option<TimeEntry>,
    active: bool,
) -> Option<LogFacts> {
    let is_small = file.size_bytes <= ONE_READ as u64;
    let mut walker = file.sampler(if is_small { ONE_READ } else { READ_AHEAD });
    let Some(last_entry) = last_entry.filter(|entry| entry.position > 0) else {
        if file.size_bytes > SEARCH_BYTES as u64 {
            walker = file.walker();
        }
        let mut tally = file.tally(Depth::Edges);
        tally.walk(&mut walker, file.size_bytes);
        return Some(tally.finish(Coverage::Edges));
    };

    let first = walker.header_at(0)?;
    let mut facts = sample(file, &mut walker, &first, 0)?;
    let (indexed, tail) = tail(file, &mut walker, last_entry, &first)?;

    let timestamp = |facts: &LogFacts| facts.peak.map(|peak| peak.timestamp);
    let must_cover =
        if active { Some(indexed.max_timestamp).filter(|t| *t >= 0) } else { timestamp(&tail) };
    if time_entry.map(|entry| entry.timestamp) < must_cover.max(timestamp(&facts)) {
        return None;
    }
    if let Some(entry) =
        time_entry.filter(|entry| Some(entry.timestamp) > timestamp(&facts).max(timestamp(&tail)))
    {
        append(&mut facts, peak(file, &mut walker, index, entry, last_entry.position)?);
    }
    append(&mut facts, tail);
    Some(facts)
}

/// The header that the last index entry points at, and the facts from there to the end.
fn tail(
    file: &SegmentFile<'_>,
    walker: &mut LogWalker<'_>,
    entry: OffsetEntry,
    first: &Header,
) -> Option<(Header, LogFacts)> {
    let mut tally = file.tally(Depth::Edges);
    walker.seek(entry.position, Some(first.last_offset));
    let event = walker.next_event()?;
    let Event::Batch(batch) = &event else { return None };
    let header = batch.header;
    tally.note(&event, file.size_bytes);
    tally.walk(walker, file.size_bytes);
    let facts = tally.finish(Coverage::Edges);
    // Older brokers index the first offset of an append, or the last of several batches.
    let fits = (header.is_wrapper() || entry.offset >= header.base_offset)
        && Some(entry.offset) <= facts.last_offset;
    fits.then_some((header, facts))
}

/// The facts of the batch that carries the time index's last timestamp, before position `end`.
fn peak(
    file: &SegmentFile<'_>,
    walker: &mut LogWalker<'_>,
    index: &IndexFile<'_, OffsetEntry>,
    entry: TimeEntry,
    end: u64,
) -> Option<LogFacts> {
    let mut position =
        index.last_where(|floor| floor.offset <= entry.offset).map_or(0, |floor| floor.position);
    let mut searched = 0;
    while searched < SEARCH_BYTES {
        let header = walker.header_at(position).filter(|_| position < end)?;
        if header.max_timestamp == entry.timestamp {
            return sample(file, walker, &header, position);
        }
        if header.last_offset > entry.offset {
            return None;
        }
        position += header.size_bytes as u64;
        searched += header.size_bytes.min(READ_AHEAD);
    }
    // The index is too sparse to check within the budget, so it is taken at its word.
    let peak = Peak {
        timestamp: entry.timestamp,
        offset: entry.offset,
        exact: false,
        position,
        producer_id: None,
    };
    Some(LogFacts { peak: Some(peak), ..LogFacts::default() })
}

/// The facts of the one batch at `position`, or `None` if it is damaged.
fn sample(
    file: &SegmentFile<'_>,
    walker: &mut LogWalker<'_>,
    header: &Header,
    position: u64,
) -> Option<LogFacts> {
    let mut tally: Tally = file.tally(Depth::Edges);
    if header.size_bytes > WHOLE_BATCH && !header.is_wrapper() {
        tally.header(header, position);
    } else {
        walker.seek(position, None);
        let event = walker.next_event().filter(|event| matches!(event, Event::Batch(_)))?;
        tally.note(&event, file.size_bytes);
    }
    Some(tally.finish(Coverage::Edges))
}
