//! Looks up the record that each group would read next, at the cost of a few small reads.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::format::index::OffsetEntry;
use crate::format::names::DirState;
use crate::format::walker::Event;
use crate::model::offsets::{Commit, NextRecord};
use crate::model::{Broker, Partition, Segment};
use crate::source::{Disk, PartitionFiles};

/// The size of each read: an index interval and a batch or two.
const READ_AHEAD: usize = 16 << 10;
/// Where the index leaves more than this to search, the look-up is given up.
const SEARCH_BYTES: u64 = 4 << 20;
/// The most commits that are looked up. The age of the others' next record is estimated.
const MAX_LOOKUPS: usize = 5000;

/// Fills in [`Commit::next_record`] for the commits of `brokers`, whose files must be on `disk`, and
/// for the commits that the user has `given`.
pub fn find_next_records(disk: &Disk, brokers: &mut [Broker], given: &mut [Commit]) {
    let mut commits: Vec<&mut Commit> = given.iter_mut().collect();
    let mut replicas: HashMap<(&str, i32), Vec<&Partition>> = HashMap::new();
    for Broker { dirs, offsets, .. } in brokers {
        commits.extend(offsets.iter_mut().flat_map(|offsets| &mut offsets.commits));
        let live =
            dirs.iter().flat_map(|dir| &dir.partitions).filter(|p| p.state == DirState::Live);
        for partition in live {
            if let Some(name) = partition.topic.as_deref().zip(partition.partition) {
                replicas.entry(name).or_default().push(partition);
            }
        }
    }
    let longest = |commit: &Commit| {
        let known = replicas.get(&(&*commit.topic, commit.partition))?;
        known.iter().copied().max_by_key(|replica| replica.log_end_offset())
    };
    commits.retain(|commit| {
        let end = longest(commit).and_then(Partition::log_end_offset);
        commit.next_record.is_none() && end > Some(commit.offset)
    });
    // A group that is nearly caught up may have only transaction markers left, which only a
    // look-up shows. For the others an estimate does.
    commits.sort_by_cached_key(|it| {
        longest(it).and_then(Partition::log_end_offset).map(|end| end.saturating_sub(it.offset))
    });
    commits.truncate(MAX_LOOKUPS);
    commits.into_par_iter().for_each(|commit| {
        commit.next_record = longest(commit).and_then(|log| next_record(disk, log, commit.offset));
    });
}

/// `None` if finding it would take more than a few small reads.
fn next_record(disk: &Disk, partition: &Partition, committed: i64) -> Option<NextRecord> {
    let (from, end) = (committed.max(partition.log_start_offset()?), partition.log_end_offset()?);
    let has_more = |segment: &&Segment| segment.log.last_offset.is_none_or(|last| last >= from);
    let mut budget = SEARCH_BYTES;
    for segment in partition.segments.iter().filter(has_more).filter(|_| from < end) {
        if let Some(found) = search(disk, partition, segment, from, &mut budget)? {
            return Some(found);
        }
    }
    Some(NextRecord::NoneBefore(end))
}

/// The first record of data at or after `from`, if the segment has one. The outer `None` gives up.
fn search(
    disk: &Disk,
    partition: &Partition,
    segment: &Segment,
    from: i64,
    budget: &mut u64,
) -> Option<Option<NextRecord>> {
    let files = PartitionFiles::of(disk, partition);
    let index = files.index::<OffsetEntry>(segment.base_offset).ok();
    let mut hint = index.and_then(|index| index.last_where(|entry| entry.offset <= from));
    let mut walker = files.open(&segment.log_name()).ok()?.walk_in_steps(READ_AHEAD);
    walker.seek(hint.map_or(0, |entry| entry.position), None);
    let mut decoder = disk.decoder();
    while let Some(event) = walker.next_event() {
        let batch = match event {
            Event::Batch(batch) => batch,
            Event::Damage(_) => return None,
            Event::Padding { .. } => break,
        };
        if hint.take().is_some_and(|entry| batch.header.base_offset > entry.offset) {
            return None;
        }
        if batch.header.last_offset >= from && !batch.header.is_control() {
            let mut records = decoder.records(&batch).ok()?.flatten();
            if let Some(record) = records.find(|record| record.offset >= from) {
                let timestamp = Some(record.timestamp).filter(|ms| *ms >= 0);
                return Some(Some(NextRecord::At { offset: record.offset, timestamp }));
            }
        }
        *budget = budget.checked_sub(batch.bytes.len() as u64)?;
    }
    hint.is_none().then_some(None)
}
