//! How fast a partition has lately been written.

use serde::Serialize;

use super::clock::is_date;
use crate::base::units::{DAY, HOUR, MINUTE, SECOND};
use crate::model::{Counts, Partition, Segment};

/// The newest segments that span this long are measured, to even out a daily cycle.
const WINDOW_MS: i64 = DAY;

/// An average over the newest segments.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    pub bytes_per_second: f64,
    pub offsets_per_second: f64,
    /// The mean size of a batch, if any batch was read.
    pub batch_bytes: Option<u64>,
    /// The time that was measured.
    pub from_ms: i64,
    pub until_ms: i64,
    /// The records' timestamps were no use, so the files' mtimes were taken.
    pub from_mtimes: bool,
}

impl Rate {
    /// `None` if too little was written to tell: less than two batches, or less than a second.
    pub fn of(partition: &Partition) -> Option<Self> {
        // What the cleaner has been through no longer shows how much was written.
        let dirty = partition.checkpoints.first_dirty.unwrap_or(0);
        let first = partition.segments.partition_point(|segment| segment.base_offset < dirty);
        let written = partition.segments.iter().rposition(|segment| segment.data_bytes() > 0)?;
        let segments = partition.segments.get(first..=written)?;
        Self::measure(segments, false).or_else(|| Self::measure(segments, true))
    }

    fn measure(segments: &[Segment], from_mtimes: bool) -> Option<Self> {
        let last = segments.last()?;
        let until_ms =
            if from_mtimes { last.mtime_ms } else { believable(last, last.log.last_timestamp) }?;
        // A point from which to measure: its time, the bytes of the segment after it, and its offset.
        let start = |segment: &Segment| match (from_mtimes, segment.log.first) {
            (true, _) => {
                Some((segment.mtime_ms?, 0, segment.log.last_offset.unwrap_or(segment.base_offset)))
            }
            (false, first) => first.and_then(|first| {
                let rest = segment.data_bytes().saturating_sub(first.size_bytes);
                Some((believable(segment, first.max_timestamp)?, rest, first.last_offset))
            }),
        };
        let (mut later_bytes, mut window) = (0u64, None);
        for (index, segment) in segments.iter().enumerate().rev() {
            if let Some((from_ms, rest, offset)) = start(segment).filter(|start| start.0 < until_ms)
            {
                window = Some((from_ms, later_bytes.saturating_add(rest), offset, index));
                if until_ms.saturating_sub(from_ms) >= WINDOW_MS {
                    break;
                }
            }
            later_bytes = later_bytes.saturating_add(segment.data_bytes());
        }
        let (from_ms, bytes, offset, index) = window?;
        let seconds = until_ms.saturating_sub(from_ms) as f64 / SECOND as f64;
        let offsets =
            last.log.last_offset.unwrap_or(last.base_offset).saturating_sub(offset).max(0);
        (seconds >= 1.0 && bytes > 0).then(|| Self {
            bytes_per_second: bytes as f64 / seconds,
            offsets_per_second: offsets as f64 / seconds,
            batch_bytes: batch_bytes(&segments[index..]),
            from_ms,
            until_ms,
            from_mtimes,
        })
    }

    /// The bytes a second, averaged on to `until_ms` in case writes have stopped. `None` if all that
    /// was measured is one short burst.
    pub fn sustained(&self, until_ms: i64) -> Option<f64> {
        let span_ms = until_ms.max(self.until_ms).saturating_sub(self.from_ms);
        let written = self.bytes_per_second * self.until_ms.saturating_sub(self.from_ms) as f64;
        (span_ms >= MINUTE).then(|| written / span_ms as f64)
    }

    /// How long it takes to write `bytes`.
    pub fn time_for(&self, bytes: u64) -> i64 {
        (bytes as f64 / self.bytes_per_second * SECOND as f64).ceil() as i64
    }
}

/// A timestamp that can be the time at which its record was written.
fn believable(segment: &Segment, timestamp: Option<i64>) -> Option<i64> {
    let latest = segment.mtime_ms.filter(|mtime| is_date(*mtime)).map(|mtime| mtime + HOUR);
    timestamp.filter(|timestamp| match latest {
        Some(latest) => is_date(*timestamp) && *timestamp <= latest,
        None => *timestamp < super::clock::DATES.end,
    })
}

/// The mean over all batches where they were counted, and otherwise over each segment's first.
fn batch_bytes(segments: &[Segment]) -> Option<u64> {
    let mut sum = Counts::default();
    for segment in segments {
        let sample = |bytes| Counts { batches: 1, bytes, ..Counts::default() };
        let counts = segment.log.counts.or(segment.log.first.map(|first| sample(first.size_bytes)));
        sum.add(&counts.unwrap_or_default());
    }
    sum.bytes.checked_div(sum.batches)
}
