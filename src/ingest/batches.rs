//! Reads every batch of a segment, on several threads if it is large.

use std::ops::Range;

use rayon::prelude::*;

use super::segment_file::SegmentFile;
use super::tally::append;
use crate::format::index::OffsetEntry;
use crate::format::walker::Step;
use crate::model::{Coverage, Depth, LogFacts};
use crate::source::index_file::IndexFile;

/// The share of a segment that one task reads. It does not depend on the number of threads, and so
/// neither does the result.
const PART_BYTES: u64 = 16 << 20;

/// Sees the events of one part of a walk, on the thread that reads it.
pub trait Observer {
    /// What it has learnt.
    type Output: Send;

    /// Takes the next step.
    fn note(&mut self, step: &Step<'_>);

    /// Ends the part.
    fn finish(self) -> Self::Output;
}

/// Sees nothing, and costs nothing.
impl Observer for () {
    type Output = ();

    #[inline(always)]
    fn note(&mut self, _: &Step<'_>) {}

    fn finish(self) {}
}

/// What the walk through a part has given.
struct Part<T> {
    facts: LogFacts,
    /// The position at which it ended.
    end: u64,
    observed: T,
}

/// Walks the whole file. Entries of its offset index propose where to cut it into parts, and a cut
/// is trusted only if the walk before it ends exactly there.
///
/// `observer` is asked for one [`Observer`] for each part, given its start. Their outputs are
/// returned in the order of the file, and cover every event once.
pub fn read<O: Observer>(
    file: &SegmentFile<'_>,
    index: Option<&IndexFile<'_, OffsetEntry>>,
    depth: Depth,
    observer: impl Fn(u64) -> O + Sync,
) -> (LogFacts, Vec<O::Output>) {
    let walk = |range: Range<u64>, last_offset| {
        let observer = observer(range.start);
        walk(file, range, last_offset, depth, observer)
    };
    let ranges = index.map_or_else(Vec::new, |index| ranges(index, file.size_bytes));
    if ranges.len() < 2 {
        let part = walk(0..file.size_bytes, None);
        return (part.facts, vec![part.observed]);
    }
    let parts: Vec<_> =
        ranges.par_iter().with_max_len(1).map(|range| walk(range.clone(), None)).collect();

    let mut parts = parts.into_iter();
    let Part { mut facts, end: mut position, observed } =
        parts.next().expect("there are two parts or more");
    let mut outputs = vec![observed];
    for (part, range) in parts.zip(&ranges[1..]) {
        let joins = |Part { facts: next, .. }: &Part<_>| {
            let begins_well =
                next.damage.first().is_none_or(|damage| damage.position > range.start);
            position == range.start
                && begins_well
                && next.first.map(|first| first.base_offset) > facts.last_offset
        };
        let next = if joins(&part) { part } else { walk(position..range.end, facts.last_offset) };
        append(&mut facts, next.facts);
        outputs.push(next.observed);
        position = next.end;
    }
    (facts, outputs)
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

fn walk<O: Observer>(
    file: &SegmentFile<'_>,
    range: Range<u64>,
    last_offset: Option<i64>,
    depth: Depth,
    mut observer: O,
) -> Part<O::Output> {
    let mut walker = file.walker();
    walker.seek(range.start, last_offset);
    walker.stop_at(range.end);
    let mut tally = file.tally(depth);
    walker.for_each(|step| {
        tally.step(step, file.size_bytes);
        observer.note(step);
    });
    let (facts, end) = (tally.finish(Coverage::Whole), walker.position());
    Part { facts, end, observed: observer.finish() }
}
