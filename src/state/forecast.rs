//! When the active segment will roll and each segment go, if writes continue as they have been.

use serde::Serialize;

use super::{PartitionView, Rate};
use crate::format::index::{Entry, OffsetEntry};
use crate::model::IndexFacts;
use crate::rules::next_roll::Filling;
use crate::rules::retention::DeleteReason;
use crate::rules::roll::{RollLimits, RollReason};

/// The next roll.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Roll {
    pub at_ms: i64,
    pub reason: RollReason,
}

/// The first time at which a check would delete a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Deletion {
    pub at_ms: i64,
    pub reason: DeleteReason,
}

/// An estimate that takes each new record to be stamped with the time of its writing.
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    /// `None` if the rate could not be measured. Only the limits of time are then foreseen.
    pub rate: Option<Rate>,
    pub roll: Option<Roll>,
    /// Parallel to the segments. `None` is never.
    pub deletions: Vec<Option<Deletion>>,
}

impl Forecast {
    /// Looks ahead from the log's own time.
    pub fn of(log: &PartitionView<'_>) -> Self {
        let rate = Rate::of(log.partition);
        let roll = next_roll(log, rate.as_ref());
        let mut deletions: Vec<Option<Deletion>> = Vec::with_capacity(log.states.len());
        let stalled_at = log.upload_stall().map(|stall| stall.from_offset);
        let mut later_bytes = log.partition.log_bytes();
        for (index, (state, fate)) in log.states.iter().zip(&log.fates).enumerate() {
            later_bytes = later_bytes.saturating_sub(state.size_bytes);
            let own = match fate.reason.filter(|_| fate.due) {
                Some(reason) => Some(Deletion { at_ms: log.now_ms, reason }),
                None if stalled_at.is_some_and(|offset| log.state_end(index) > offset) => None,
                None => deletion(log, index, later_bytes, rate.as_ref(), roll),
            };
            // No pass goes past a segment that it cannot delete.
            deletions.push(match deletions.last() {
                Some(before) => before
                    .zip(own)
                    .map(|(before, own)| if own.at_ms < before.at_ms { before } else { own }),
                None => own,
            });
        }
        Self { rate, roll, deletions }
    }
}

fn next_roll(log: &PartitionView<'_>, rate: Option<&Rate>) -> Option<Roll> {
    let active = log.partition.segments.last()?;
    // A segment that is empty, or about to be deleted, starts its time with the next write.
    let segment = if active.data_bytes() == 0 || log.fates.last()?.due {
        Filling { first_timestamp: Some(log.now_ms), ..Filling::default() }
    } else {
        let entries = |index: IndexFacts| {
            index.entries.unwrap_or(index.size_bytes / OffsetEntry::SIZE as u64)
        };
        Filling {
            size_bytes: active.data_bytes(),
            first_timestamp: active.log.first.and_then(|first| first.max_timestamp),
            index_entries: active.offset_index.map_or(0, entries),
        }
    };
    let limits = RollLimits::of(log.config());
    let by_bytes = rate.map(|rate| {
        let (bytes, reason) = segment.room(&limits, rate.batch_bytes);
        Roll { at_ms: log.now_ms.saturating_add(rate.time_for(bytes)), reason }
    });
    let by_time = segment
        .roll_time_ms(&limits)
        .map(|at_ms| Roll { at_ms: at_ms.max(log.now_ms), reason: RollReason::Time });
    let rolls = by_bytes.into_iter().chain(by_time);
    rolls.filter(|roll| roll.at_ms < i64::MAX).min_by_key(|roll| roll.at_ms)
}

/// When a segment that is not yet due meets a limit, with `later_bytes` after it so far.
fn deletion(
    log: &PartitionView<'_>,
    index: usize,
    later_bytes: u64,
    rate: Option<&Rate>,
    roll: Option<Roll>,
) -> Option<Deletion> {
    let state = &log.states[index];
    let (newest_ms, closed_ms) = match log.is_active(index) {
        false => (state.timestamp_ms, log.now_ms),
        true => {
            let roll = roll?;
            let takes_more = roll.at_ms > log.now_ms && !outwaits_retention(log, rate);
            let own_ms = if state.size_bytes == 0 { log.now_ms } else { state.timestamp_ms };
            (if takes_more { own_ms.max(roll.at_ms - 1) } else { own_ms }, roll.at_ms)
        }
    };
    let by_time = log.limits.expiry_ms(newest_ms).map(|at_ms| (at_ms, DeleteReason::Time));
    let by_size = log.limits.bytes.zip(rate).map(|(limit, rate)| {
        (
            closed_ms.saturating_add(rate.time_for(limit.saturating_sub(later_bytes))),
            DeleteReason::Size,
        )
    });
    let (at_ms, reason) = by_size.into_iter().chain(by_time).min_by_key(|(at_ms, _)| *at_ms)?;
    Some(Deletion { at_ms: at_ms.max(log.now_ms), reason })
}

/// Whether writes are so far apart that the active segment expires between two of them.
fn outwaits_retention(log: &PartitionView<'_>, rate: Option<&Rate>) -> bool {
    let gap_ms = rate.and_then(|rate| Some(rate.time_for(rate.batch_bytes?)));
    let wait_ms = log
        .limits
        .ms
        .map(|ms| ms.saturating_add(crate::rules::retention::check_interval_ms(log.config())));
    gap_ms.zip(wait_ms).is_some_and(|(gap_ms, wait_ms)| gap_ms > wait_ms)
}
