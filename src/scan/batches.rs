//! Reads every batch of a segment, on several threads if it is large.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use super::local::SegmentFile;
use super::tally::append;
use crate::format::index::OffsetEntry;
use crate::model::{Coverage, Depth, LogFacts};
use crate::source::index_file::IndexFile;
use crate::source::window::CHUNK;

/// The share of a segment that one task reads. It does not depend on the number of threads, and so
/// neither does the result.
const PART_BYTES: u64 = 16 << 20;

/// The facts of a part, and the position at which its walk ended.
type Part = (LogFacts, u64);

/// Walks the whole file. Entries of its offset index propose where to cut it into parts, and a cut
/// is trusted only if the walk before it ends exactly there.
pub fn read(
    file: &SegmentFile<'_>,
    index: Option<&IndexFile<'_, OffsetEntry>>,
    depth: Depth,
) -> io::Result<LogFacts> {
    let ranges = index.map_or_else(Vec::new, |index| ranges(index, file.size_bytes));
    if ranges.len() < 2 {
        return Ok(walk(file, 0..file.size_bytes, None, depth)?.0);
    }
    let parts: Vec<io::Result<Part>> = ranges
        .par_iter()
        .with_max_len(1)
        .map(|range| walk(file, range.clone(), None, depth))
        .collect();

    let mut parts = parts.into_iter();
    let (mut facts, mut position) = parts.next().expect("there are two parts or more")?;
    for (part, range) in parts.zip(&ranges[1..]) {
        let joins = |(next, _): &Part| {
            let begins_well =
                next.damage.first().is_none_or(|damage| damage.position > range.start);
            position == range.start
                && begins_well
                && next.first.map(|first| first.base_offset) > facts.last_offset
        };
        let (next, end) = match part.ok().filter(joins) {
            Some(part) => part,
            None => walk(file, position..range.end, facts.last_offset, depth)?,
        };
        append(&mut facts, next);
        position = end;
    }
    Ok(facts)
}

fn ranges(index: &IndexFile<'_, OffsetEntry>, size_bytes: u64) -> Vec<Range<u64>> {
    let parts = (size_bytes / PART_BYTES).min(index.entries());
    let mut ranges = Vec::new();
    let mut start = 0;
    for entry in (1..parts).filter_map(|part| index.get(index.entries() / parts * part)) {
        if start < entry.position && entry.position < size_bytes {
            ranges.push(start..entry.position);
            start = entry.position;
        }
    }
    ranges.push(start..size_bytes);
    ranges
}

fn walk(
    file: &SegmentFile<'_>,
    range: Range<u64>,
    last_offset: Option<i64>,
    depth: Depth,
) -> io::Result<Part> {
    let mut walker = file.walker(CHUNK)?;
    walker.seek(range.start, last_offset);
    walker.stop_at(range.end);
    let mut tally = file.tally(depth);
    tally.walk(&mut walker, file.size_bytes);
    Ok((tally.finish(Coverage::Whole), walker.position()))
}
