//! The floor and the peak of one log under steady traffic, whatever the phase of the check.
//!
//! The log is smallest when a check comes in the very millisecond that the oldest segment becomes
//! deletable, and largest when a check came one millisecond before that.

use super::cycle::Cycle;
use super::retention::Retention;
use super::traffic::Traffic;
use crate::base::amount::{Amount, Span};
use crate::rules::retention::DeleteReason;

/// Bounds on a log that has been written to for longer than its retention.
#[derive(Clone, Copy, Debug)]
pub struct Steady {
    /// The limit that is reached first. `None` if the log grows without end.
    pub limited_by: Option<DeleteReason>,
    pub batches: Span,
    pub segments: Span,
    /// From a record's append to the deletion of its segment.
    pub lifetime_ms: Span,
    /// The longest time from a segment's first append to its last.
    pub roll_wait_ms: Amount,
}

impl Steady {
    /// Works out the bounds for traffic that is not idle.
    pub fn of(cycle: &Cycle, retention: &Retention, traffic: &Traffic) -> Self {
        let (expiry_ms, kept_batches) = (retention.expiry_ms(), retention.batches_kept(traffic));
        let late_ms = retention.check_ms.saturating_sub(1u64);
        let after_first = cycle.batches.max.min(cycle.emptied_after).saturating_sub(1u64);
        let roll_wait_ms = traffic.longest_ms(after_first).min(cycle.limit_ms);

        let fewest = traffic.fewest_in(expiry_ms).min(kept_batches);
        let most_by_time = traffic.most_in(expiry_ms + retention.check_ms);
        let most_by_size = kept_batches + traffic.most_in(retention.check_ms);
        let most = (after_first + most_by_time.min(most_by_size)).min(cycle.emptied_after);

        let until_deletable_ms =
            (roll_wait_ms + expiry_ms).min(traffic.longest_ms(after_first + kept_batches));
        let longest_ms = match retention.limits.bytes {
            Some(0) => late_ms,
            _ => (until_deletable_ms + late_ms)
                .min(traffic.longest_ms(cycle.emptied_after).saturating_sub(1u64)),
        };

        let kept_ms = retention.kept_ms(traffic);
        let reason = if kept_ms < expiry_ms { DeleteReason::Size } else { DeleteReason::Time };
        Self {
            limited_by: kept_ms.is_bounded().then_some(reason),
            batches: Span { min: fewest, max: most },
            segments: Span {
                min: fewest.parts_of(cycle.batches.max).max(Amount::ONE),
                max: segments_holding(most, cycle, cycle.batches.min),
            },
            lifetime_ms: Span { min: kept_ms, max: longest_ms },
            roll_wait_ms,
        }
    }
}

/// The segments that `batches` fill, if the oldest is the longest and the others hold `each`.
pub fn segments_holding(batches: Amount, cycle: &Cycle, each: Amount) -> Amount {
    // When checks empty the log, its oldest segment may as well be a short one.
    let oldest = if batches >= cycle.emptied_after { each } else { cycle.batches.max };
    batches.saturating_sub(oldest).parts_of(each) + 1u64
}
