//! How far the timestamps and mtimes of a partition can be believed.

use std::ops::Range;

use crate::base::units::{HOUR, MINUTE};
use crate::model::{Partition, Segment};

/// Epoch milliseconds from 2001 to 2286: those of thirteen digits.
pub const DATES: Range<i64> = 1_000_000_000_000..10_000_000_000_000;
/// Files that were all written within this time were probably written by a copy.
const COPY_MS: i64 = 10 * MINUTE;

/// Whether a number can be a time of this era in epoch milliseconds.
pub fn is_date(ms: i64) -> bool {
    DATES.contains(&ms)
}

/// A unit that producers mistake for milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrongUnit {
    Seconds,
    Microseconds,
    Nanoseconds,
}

impl WrongUnit {
    /// The unit in which `timestamp` is a date, and that date; `None` if no other unit fits.
    pub fn of(timestamp: i64) -> Option<(Self, i64)> {
        let readings = [
            (Self::Seconds, timestamp.saturating_mul(1000)),
            (Self::Microseconds, timestamp / 1000),
            (Self::Nanoseconds, timestamp / 1_000_000),
        ];
        // The upper half of the range would take in timestamps that are merely far ahead.
        readings.into_iter().find(|(_, ms)| is_date(*ms) && *ms < DATES.end / 2)
    }

    /// Its name, in the plural.
    pub fn name(self) -> &'static str {
        match self {
            Self::Seconds => "seconds",
            Self::Microseconds => "microseconds",
            Self::Nanoseconds => "nanoseconds",
        }
    }
}

/// The latest time at which a segment can have been written, when judging at `now_ms`.
pub fn written_by(segment: &Segment, now_ms: i64) -> i64 {
    let mtime_ms = segment.mtime_ms.filter(|mtime| is_date(*mtime));
    // An mtime after the time of judging is a copy's, unless the last record bears it out.
    mtime_ms.map_or(now_ms, |mtime| if mtime_matches(segment) { mtime } else { mtime.min(now_ms) })
}

/// Whether some segment was last written when its last record says, which a copy that lost its
/// mtimes would not show.
pub fn mtimes_match_records(partition: &Partition) -> bool {
    partition.segments.iter().any(mtime_matches)
}

fn mtime_matches(segment: &Segment) -> bool {
    let times = segment.mtime_ms.zip(segment.log.last_timestamp);
    times.is_some_and(|(mtime, timestamp)| mtime.abs_diff(timestamp) < HOUR as u64)
}

/// Whether the mtimes may be those of a copy: all of the partition's files have nearly the same, or
/// they lie after the time of judging.
pub fn mtimes_look_copied(partition: &Partition, now_ms: i64) -> bool {
    let alike = partition
        .mtime_range_ms
        .is_some_and(|(oldest, newest)| newest.saturating_sub(oldest) < COPY_MS);
    alike || partition.newest_mtime_ms().is_some_and(|mtime| mtime > now_ms.saturating_add(HOUR))
}
