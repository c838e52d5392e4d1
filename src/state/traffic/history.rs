//! The bytes written to a partition over time, by the clock and not by the records' event times.

use std::ops::Range;

use super::WEEK;
use crate::base::units::{DAY, HOUR, MINUTE, SECOND};
use crate::model::{Partition, Segment, Timeline, TimelinePoint};
use crate::state::BrokerView;
use crate::state::clock::is_date;

/// A timestamp this close to the file's mtime is taken as the time of writing.
const SKEW_MS: i64 = HOUR;
/// Files that were all modified within this time were probably written by a copy.
const COPY_MS: i64 = 10 * MINUTE;
/// The longest silence at the end of a capture that may be a weekend, and not the age of a copy.
const WEEKEND_MS: i64 = 3 * DAY;

/// What a whole broker's files say about time.
#[derive(Clone, Copy, Debug)]
pub struct CaptureClock {
    now_ms: i64,
    /// The last sign that the broker was running. A partition without writes until then was idle.
    alive_until_ms: Option<i64>,
    /// The mtimes are the broker's own, and not those of a copy.
    mtimes_kept: bool,
}

impl CaptureClock {
    /// Compares all partitions of a broker, so that an old copy gives the same history.
    pub fn of(node: &BrokerView<'_>) -> Self {
        let partitions = || node.broker.partitions().map(|(_, partition)| partition);
        let mtimes_kept = node.broker.dirs.iter().any(|dir| dir.locked)
            || partitions().any(|partition| mtimes_are_spread(&partition.segments));
        let segments = partitions().flat_map(|partition| &partition.segments);
        let newest_record =
            segments.filter_map(|it| it.log.last_timestamp).filter(|ms| is_date(*ms));
        let alive_until_ms = match mtimes_kept {
            true => node.capture.newest_mtime_ms,
            false => newest_record.filter(|ms| *ms <= node.now_ms).max(),
        };
        Self { now_ms: node.now_ms, alive_until_ms, mtimes_kept }
    }
}

/// Whether the segments were modified one after another, over more time than a copy takes.
fn mtimes_are_spread(segments: &[Segment]) -> bool {
    let mtimes = || segments.iter().filter_map(|segment| segment.mtime_ms);
    let span_ms =
        mtimes().next_back().zip(mtimes().next()).map(|(new, old)| new.saturating_sub(old));
    let reversals = mtimes().zip(mtimes().skip(1)).filter(|(old, new)| new < old).count();
    span_ms > Some(COPY_MS) && reversals * 10 < segments.len()
}

/// Cumulative bytes over time.
#[derive(Clone, Debug, Default)]
pub struct WriteHistory {
    /// A time, and the bytes written until then. Both never fall.
    points: Vec<(i64, f64)>,
    /// The bytes of one-time loads of old records, which are not counted as traffic.
    pub backfill_bytes: u64,
    /// How far the records' timestamps are usually behind the clock. Negative if they are ahead.
    pub timestamp_lag_ms: i64,
    /// The longest time over which only a total is known.
    pub resolution_ms: i64,
    /// The mtimes are those of a copy, so nothing confirms that timestamps are write times.
    pub unconfirmed: bool,
}

impl WriteHistory {
    /// The history in a partition's segments. `None` if they do not show when they were written.
    pub fn of_partition(partition: &Partition, clock: &CaptureClock) -> Option<Self> {
        // What the cleaner has been through no longer shows how much was written.
        let first_dirty = partition.checkpoints.first_dirty.unwrap_or(0);
        let written = |it: &&Segment| it.base_offset >= first_dirty && it.data_bytes() > 0;
        let segments: Vec<&Segment> = partition.segments.iter().filter(written).collect();
        let lag_ms = if clock.mtimes_kept { usual_lag_ms(&segments) } else { 0 };
        let mut builder =
            HistoryBuilder { clock, lag_ms, history: Self::default(), old: Vec::new() };
        segments.iter().for_each(|segment| builder.add(segment));

        let mut history = builder.history;
        (history.timestamp_lag_ms, history.unconfirmed) =
            (lag_ms, !clock.mtimes_kept && segments.len() > 1);
        let (first_ms, &(last_ms, bytes)) = (history.points.first()?.0, history.points.last()?);
        let mut end_ms = clock.alive_until_ms.unwrap_or(last_ms).min(clock.now_ms).max(last_ms);
        let completes_week =
            end_ms - first_ms < WEEK && clock.now_ms.saturating_sub(first_ms) >= WEEK;
        if completes_week && clock.now_ms - end_ms < WEEKEND_MS && history.has_silent_nights() {
            end_ms = clock.now_ms;
        }
        history.points.push((end_ms, bytes));
        history.without_backfills(&builder.old)
    }

    /// The history in samples of a rate, in bytes per second. Each covers the time before it.
    pub fn of_rates(samples: &[(i64, f64)]) -> Option<Self> {
        let samples: Vec<_> = samples.iter().filter(|(at_ms, _)| is_date(*at_ms)).collect();
        let [(first_ms, _), (second_ms, _), ..] = samples[..] else { return None };
        let step_ms = second_ms - first_ms;
        let mut history = Self { resolution_ms: step_ms, ..Self::default() };
        let mut point = (first_ms - step_ms.max(0), 0.0);
        history.points.push(point);
        for &(at_ms, rate) in samples {
            let ms = (at_ms - point.0).max(0);
            point = (point.0 + ms, point.1 + rate * ms as f64 / SECOND as f64);
            history.points.push(point);
        }
        Some(history)
    }

    /// The time that the history covers.
    pub fn times(&self) -> Range<i64> {
        let time = |point: Option<&(i64, f64)>| point.map_or(0, |point| point.0);
        time(self.points.first()).max(time(self.points.last()) - Timeline::KEPT_MS)
            ..time(self.points.last())
    }

    /// The bytes written in a range of time.
    pub fn bytes_in(&self, times: Range<i64>) -> f64 {
        self.written_by(times.end) - self.written_by(times.start)
    }

    /// Cuts a range of time wherever the rate changes.
    pub(super) fn pieces(&self, times: Range<i64>) -> impl Iterator<Item = Range<i64>> {
        let after = self.points.partition_point(|point| point.0 <= times.start);
        let inner = self.points[after..].iter().map(|point| point.0);
        let ends = inner.take_while(move |at_ms| *at_ms < times.end).chain([times.end]);
        let pieces = ends.scan(times.start, |start, end| Some(std::mem::replace(start, end)..end));
        pieces.filter(|piece| !piece.is_empty())
    }

    fn written_by(&self, at_ms: i64) -> f64 {
        super::shape::interpolate(&self.points, at_ms)
    }

    fn has_silent_nights(&self) -> bool {
        let times = self.times();
        let mean = self.bytes_in(times.clone()) / (times.end - times.start) as f64;
        self.pieces(times).any(|piece| {
            let ms = piece.end - piece.start;
            ms > 6 * HOUR && self.bytes_in(piece) < 0.02 * mean * ms as f64
        })
    }

    /// Replaces what was written during `backfills` by the usual traffic of those hours.
    fn without_backfills(mut self, backfills: &[Range<i64>]) -> Option<Self> {
        let all = self.points.first()?.0..self.points.last()?.0;
        let old_ms: i64 = backfills.iter().map(|span| span.end - span.start).sum();
        let other_ms = all.end - all.start - old_ms;
        if backfills.is_empty() || (old_ms > other_ms && old_ms > 2 * DAY) {
            // Late records that arrive for days on end are part of the traffic.
            return Some(self);
        }
        let old_bytes: f64 = backfills.iter().map(|span| self.bytes_in(span.clone())).sum();
        if other_ms < old_ms.max(1) || old_bytes >= self.bytes_in(all.clone()) {
            return Some(Self { backfill_bytes: old_bytes as u64, ..Self::default() });
        }
        let mean = (self.bytes_in(all.clone()) - old_bytes) / other_ms as f64;
        let overlaps = |times: &Range<i64>| {
            let next = backfills.partition_point(|span| span.end <= times.start);
            backfills.get(next).is_some_and(|span| span.start < times.end)
        };
        let usual_bytes = |piece: &Range<i64>| {
            let alike = [-WEEK, WEEK, -DAY, DAY].map(|ms| piece.start + ms..piece.end + ms);
            let mut known =
                alike.into_iter().filter(|it| it.start >= all.start && it.end <= all.end);
            let same_hours = known.find(|times| !overlaps(times)).map(|times| self.bytes_in(times));
            same_hours.unwrap_or(mean * (piece.end - piece.start) as f64)
        };
        let (mut points, mut total) = (vec![(all.start, 0.0)], 0.0);
        for piece in self.pieces(all.clone()) {
            let own = self.bytes_in(piece.clone());
            total += if overlaps(&piece) { usual_bytes(&piece).min(own) } else { own };
            points.push((piece.end, total));
        }
        self.backfill_bytes = (self.bytes_in(all) - total) as u64;
        Some(Self { points, ..self })
    }
}

/// How far a segment's newest records are behind its mtime. One odd timestamp does not count.
fn lag_ms(segment: &Segment) -> Option<i64> {
    let mtime_ms = segment.mtime_ms.filter(|ms| is_date(*ms))?;
    let newest = [segment.log.last_timestamp, segment.max_timestamp()].into_iter().flatten();
    newest.filter(|ms| is_date(*ms)).map(|ms| mtime_ms - ms).min_by_key(|lag| lag.abs())
}

/// The lag that the segments had for most of the time. Zero if that is only clock skew.
fn usual_lag_ms(segments: &[&Segment]) -> i64 {
    let lasted = |pair: &[&Segment]| {
        let ms = pair[1].mtime_ms?.saturating_sub(pair[0].mtime_ms?).clamp(0, Timeline::KEPT_MS);
        Some((lag_ms(pair[1])?, ms))
    };
    let mut lags: Vec<(i64, i64)> = segments.windows(2).filter_map(lasted).collect();
    lags.sort_unstable();
    let mut left_ms = lags.iter().map(|(_, ms)| ms).sum::<i64>() / 2;
    let median = lags.iter().find(|(_, ms)| {
        left_ms -= ms;
        left_ms < 0
    });
    let only = || lag_ms(segments.first()?);
    median.map(|(lag, _)| *lag).or_else(only).filter(|lag| lag.abs() > SKEW_MS).unwrap_or(0)
}

struct HistoryBuilder<'a> {
    clock: &'a CaptureClock,
    lag_ms: i64,
    history: WriteHistory,
    /// When backfills were written, in order.
    old: Vec<Range<i64>>,
}

impl HistoryBuilder<'_> {
    fn add(&mut self, segment: &Segment) {
        let before = self.history.points.last().copied();
        let (base_bytes, size) = (before.map_or(0.0, |point| point.1), segment.data_bytes());
        let mtime_ms = segment.mtime_ms.filter(|ms| is_date(*ms));
        let latest_ms = mtime_ms.unwrap_or(self.clock.now_ms).saturating_add(SKEW_MS);
        let mtime_ms = mtime_ms.filter(|_| self.clock.mtimes_kept);
        let extra_lag_ms = mtime_ms.and(lag_ms(segment)).map_or(0, |lag| lag - self.lag_ms);

        let mut written = 0;
        for point in timeline(segment).iter().filter(|_| extra_lag_ms.abs() <= SKEW_MS) {
            let at_ms = point.timestamp.saturating_add(self.lag_ms);
            if !is_date(at_ms) || at_ms > latest_ms {
                break;
            }
            let too_early = before.is_some_and(|before| at_ms < before.0 - SKEW_MS);
            if too_early && point.position == 0 {
                // The segment opens with old records, so only its mtime dates its bytes.
                let end_ms = mtime_ms.or(segment.max_timestamp().filter(|ms| *ms <= latest_ms));
                return self.push(end_ms.unwrap_or(at_ms), base_bytes + size as f64, true);
            }
            written = point.position.clamp(written, size);
            self.push(at_ms, base_bytes + written as f64, point.backfilled);
        }
        let last_ms = segment.log.last_timestamp.filter(|ms| is_date(*ms) && *ms <= latest_ms);
        let end_ms = mtime_ms.or(last_ms).or(before.map(|point| point.0));
        if let Some(end_ms) = end_ms.filter(|_| written < size) {
            self.push(end_ms, base_bytes + size as f64, extra_lag_ms > SKEW_MS);
        }
        if segment.log.timeline.is_none() {
            let first_ms = segment.log.first.and_then(|first| first.max_timestamp);
            let start_ms = first_ms.filter(|_| written > 0).or(before.map(|point| point.0));
            let span_ms = end_ms.zip(start_ms).map_or(0, |(end, start)| end.saturating_sub(start));
            self.history.resolution_ms = self.history.resolution_ms.max(span_ms);
        }
    }

    fn push(&mut self, at_ms: i64, bytes: f64, backfilled: bool) {
        let points = &mut self.history.points;
        let Some(&(start_ms, start_bytes)) = points.last() else {
            return points.push((at_ms, bytes));
        };
        // Bytes take at least a millisecond, so that every piece has a rate.
        let end_ms = at_ms.max(start_ms + i64::from(bytes > start_bytes));
        points.push((end_ms, bytes));
        match self.old.last_mut() {
            _ if !backfilled => {}
            Some(span) if span.end == start_ms => span.end = end_ms,
            _ => self.old.push(start_ms..end_ms),
        }
    }
}

/// A segment's timeline, or else its two ends.
fn timeline(segment: &Segment) -> Vec<TimelinePoint> {
    if let Some(timeline) = &segment.log.timeline {
        return timeline.0.clone();
    }
    let first_ms = segment.log.first.and_then(|first| first.max_timestamp);
    let ends = [(first_ms, 0), (first_ms.and(segment.max_timestamp()), segment.data_bytes())];
    ends.into_iter().filter_map(|(ms, position)| Some((ms?, position, false).into())).collect()
}
