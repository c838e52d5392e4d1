//! Builds a segment's [`Timeline`] from its two indexes, or from its batches as they pass by.

use rayon::prelude::*;

use crate::base::units::{HOUR, MINUTE};
use crate::format::index::{OffsetEntry, TimeEntry};
use crate::model::{Partition, Segment, Timeline, TimelinePoint};
use crate::source::index_file::IndexFile;
use crate::source::{Disk, PartitionFiles};

/// A timeline may be off by this time, or by this part of the segment's size.
const TOLERANCE: (i64, u64) = (MINUTE, 2048);
/// A segment that was written in less time needs no points between its two ends.
const BRIEF_MS: i64 = 10 * MINUTE;
/// A batch is backfilled if its timestamp is this far behind the largest one before it.
const BACKFILL_MS: i64 = HOUR;
/// A time index with more entries is sampled instead of being read whole.
const MAX_READ_ENTRIES: u64 = 8192;
/// The most batch headers that are read from one segment to look for a backfill.
const MAX_PROBES: usize = 32;
/// The size of the read for one batch header.
const PROBE_BYTES: usize = 512;
/// Hostile timestamps cannot make a timeline longer than this.
const MAX_POINTS: usize = 4096;

/// Keeps only the points at which the write rate changes (the "swinging door" method).
pub struct TimelineBuilder {
    kept: Vec<TimelinePoint>,
    latest: Option<TimelinePoint>,
    /// The rates from the last kept point that pass close to every point since.
    slopes: (f64, f64),
    tolerance_bytes: f64,
    /// Of the bytes since `latest`, those of backfilled batches.
    backfilled_bytes: u64,
}

impl TimelineBuilder {
    /// A builder for a `.log` file of `size_bytes`.
    pub fn new(size_bytes: u64) -> Self {
        Self {
            kept: Vec::new(),
            latest: None,
            slopes: (0.0, f64::INFINITY),
            tolerance_bytes: (size_bytes / TOLERANCE.1) as f64,
            backfilled_bytes: 0,
        }
    }

    /// Notes the next batch of the file.
    pub fn batch(&mut self, max_timestamp: i64, position: u64, size_bytes: u64) {
        match self.latest {
            _ if max_timestamp < 0 => {}
            Some(latest) if max_timestamp <= latest.timestamp => {
                if latest.timestamp - max_timestamp > BACKFILL_MS {
                    self.backfilled_bytes += size_bytes;
                }
            }
            _ => self.point(max_timestamp, position),
        }
    }

    /// Ends the timeline at `end`, the position after the last batch.
    pub fn finish(mut self, end: u64) -> Option<Box<Timeline>> {
        self.point(self.latest?.timestamp, end);
        self.kept.extend(self.latest);
        self.kept.shrink_to_fit();
        Some(Box::new(Timeline(self.kept)))
    }

    fn point(&mut self, timestamp: i64, position: u64) {
        let backfilled_bytes = std::mem::take(&mut self.backfilled_bytes);
        let mut point = TimelinePoint { timestamp, position, backfilled: false };
        let Some((latest, &anchor)) = self.latest.zip(self.kept.last()) else {
            self.kept.push(point);
            self.latest = Some(point);
            return;
        };
        if timestamp < latest.timestamp || position < latest.position {
            return;
        }
        point.backfilled = backfilled_bytes > (position - latest.position) / 2;
        let from = |anchor: TimelinePoint| {
            ((timestamp - anchor.timestamp) as f64, (position - anchor.position) as f64)
        };
        let (mut ms, mut bytes) = from(anchor);
        let on_line = (self.slopes.0..=self.slopes.1).contains(&(bytes / ms.max(1.0)));
        let turns = !on_line || point.backfilled != latest.backfilled;
        if turns && latest != anchor && self.kept.len() < MAX_POINTS {
            self.kept.push(latest);
            self.slopes = (0.0, f64::INFINITY);
            (ms, bytes) = from(latest);
        }
        let slack_ms = TOLERANCE.0 as f64;
        let least = (bytes - self.tolerance_bytes) / (ms + slack_ms);
        let most = (bytes + self.tolerance_bytes + 1.0) / (ms - slack_ms).max(0.0);
        self.slopes = (self.slopes.0.max(least), self.slopes.1.min(most));
        self.latest = Some(point);
    }
}

fn from_indexes(files: &PartitionFiles<'_>, segment: &Segment) -> Option<Box<Timeline>> {
    let (facts, data_bytes) = (&segment.log, segment.data_bytes());
    let (first_ms, peak) = (facts.first?.max_timestamp?, facts.peak?);
    if first_ms < 0 || peak.timestamp.saturating_sub(first_ms) < BRIEF_MS {
        return None;
    }
    let offsets = &files.index::<OffsetEntry>(segment.base_offset).ok()?;
    let times = &files.index::<TimeEntry>(segment.base_offset).ok()?;
    let timestamp_at = |position| {
        let mut walker = files.open(&segment.log_name()).ok()?.walk_in_steps(PROBE_BYTES);
        Some(walker.header_at(position)?.max_timestamp)
    };
    let mut builder = TimelineBuilder::new(data_bytes);
    builder.point(first_ms, 0);
    let end = Sample {
        slots: (times.entries(), offsets.entries()),
        timestamp: peak.timestamp,
        position: data_bytes,
    };
    let mut previous = Sample { slots: (0, 0), timestamp: first_ms, position: 0 };
    let (mut probes, mut backfilled) = (0..MAX_PROBES, None);
    for sample in samples(offsets, times).into_iter().filter(|it| it.position < data_bytes) {
        let stalled = sample.stalls_since(&previous);
        // One batch is read for each run of entries in which the timestamps did not rise.
        let mut probe = || {
            probes.next()?;
            let middle = offsets.get(previous.slots.1.midpoint(sample.slots.1))?;
            Some(previous.timestamp.saturating_sub(timestamp_at(middle.position)?) > BACKFILL_MS)
        };
        backfilled = if stalled { backfilled.or_else(&mut probe) } else { None };
        builder.backfilled_bytes = if backfilled == Some(true) { u64::MAX } else { 0 };
        builder.point(sample.timestamp.min(peak.timestamp), sample.position);
        previous = sample;
    }
    let ends_old = |last_ms: i64| peak.timestamp.saturating_sub(last_ms) > BACKFILL_MS;
    if end.stalls_since(&previous) && facts.last_timestamp.is_some_and(ends_old) {
        builder.backfilled_bytes = u64::MAX;
    }
    builder.point(end.timestamp, end.position);
    builder.finish(data_bytes)
}

/// A time index entry, with the position of its batch.
#[derive(Clone, Copy)]
struct Sample {
    /// The entries before it in the time index, and in the offset index.
    slots: (u64, u64),
    timestamp: i64,
    position: u64,
}

impl Sample {
    /// Whether most batches since `earlier` failed to raise the largest timestamp.
    fn stalls_since(&self, earlier: &Self) -> bool {
        let time_entries = self.slots.0.saturating_sub(earlier.slots.0);
        self.slots.1.saturating_sub(earlier.slots.1) > 2 * time_entries.max(1)
    }
}

fn samples(offsets: &IndexFile<'_, OffsetEntry>, times: &IndexFile<'_, TimeEntry>) -> Vec<Sample> {
    let sample =
        |slots, time: TimeEntry, position| Sample { slots, timestamp: time.timestamp, position };
    if times.entries().max(offsets.entries()) <= MAX_READ_ENTRIES {
        let offsets: Vec<OffsetEntry> = offsets.iter().collect();
        let placed = times.iter().zip(0..).filter_map(|(time, time_slot)| {
            let slot = offsets.partition_point(|it| it.offset <= time.offset).checked_sub(1)?;
            Some(sample((time_slot, slot as u64), time, offsets[slot].position))
        });
        return placed.collect();
    }
    let mut chosen = Vec::new();
    let last_slot = times.entries().saturating_sub(1);
    if let Some((first, last)) = times.get(0).zip(times.last()) {
        chosen.push((0, first));
        bisect(times, (0, first), (last_slot, last), &mut chosen);
    }
    // While timestamps rise, the two indexes keep the same distance between their slots.
    let mut lead = 0;
    let placed = chosen.into_iter().filter_map(|(time_slot, time)| {
        let entry = match offsets.get(time_slot + lead) {
            Some(entry) if entry.offset == time.offset => entry,
            _ => {
                let slot = offsets.count_where(|it| it.offset <= time.offset).checked_sub(1)?;
                lead = slot.saturating_sub(time_slot);
                offsets.get(slot)?
            }
        };
        Some(sample((time_slot, time_slot + lead), time, entry.position))
    });
    placed.collect()
}

/// Adds entries after `low` up to `high`, more of them where the rate changes.
fn bisect(
    times: &IndexFile<'_, TimeEntry>,
    low: (u64, TimeEntry),
    high: (u64, TimeEntry),
    chosen: &mut Vec<(u64, TimeEntry)>,
) {
    let span_ms = high.1.timestamp.saturating_sub(low.1.timestamp);
    let wide = span_ms > BRIEF_MS && high.0 - low.0 > (times.entries() / TOLERANCE.1).max(1);
    let slot = low.0.midpoint(high.0);
    if let Some(entry) = wide.then(|| times.get(slot)).flatten() {
        let off_ms = entry.timestamp.abs_diff(low.1.timestamp.midpoint(high.1.timestamp));
        if span_ms > 3 * HOUR || off_ms > 2 * TOLERANCE.0 as u64 {
            bisect(times, low, (slot, entry), chosen);
            return bisect(times, (slot, entry), high, chosen);
        }
    }
    chosen.push(high);
}

/// Adds a timeline to the recent segments of a partition that has been read. A segment whose
/// indexes cannot be read gets none, and is then dated by its two ends.
pub fn add(disk: &Disk, partition: &mut Partition) {
    let files = PartitionFiles::of(disk, partition);
    let last_ms = |segment: &Segment| segment.log.last_timestamp.or(segment.max_timestamp());
    let newest_ms = partition.segments.iter().rev().find_map(last_ms).unwrap_or(0);
    let is_recent = |segment: &&mut Segment| {
        segment.max_timestamp() >= Some(newest_ms.saturating_sub(Timeline::KEPT_MS))
    };
    partition.segments.par_iter_mut().filter(is_recent).for_each(|segment| {
        segment.log.timeline = from_indexes(&files, segment);
    });
}
