//! How many batches fit in a segment under each of the limits in [`RollLimits`].

use serde::Serialize;

use super::retention::Retention;
use super::traffic::Traffic;
use crate::base::amount::{Amount, Span};
use crate::rules::index::IndexLimits;
use crate::rules::roll::{RollLimits, RollReason};

/// When one limit would roll the segment, if no other came first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Trigger {
    #[serde(rename = "trigger")]
    pub reason: RollReason,
    /// The batches in a segment; on average, where jitter or the phase of the check varies them.
    pub batches: Amount,
    pub every_ms: Amount,
    pub segment_bytes: Amount,
}

/// How a partition rolls at a steady rate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Roll {
    /// The limit that is reached first. `None` if nothing is written or the rate is unknown.
    pub trigger: Option<RollReason>,
    pub every_ms: Amount,
    pub segment_bytes: Amount,
    /// Every limit that could roll the segment, the soonest first.
    pub triggers: Vec<Trigger>,
}

impl Roll {
    /// No roll is foreseen.
    pub const NEVER: Self = Self {
        trigger: None,
        every_ms: Amount::UNBOUNDED,
        segment_bytes: Amount::UNBOUNDED,
        triggers: Vec::new(),
    };
}

/// The life of a segment under steady traffic.
#[derive(Clone, Debug)]
pub struct Cycle {
    pub roll: Roll,
    /// The batches in a segment that an append closes.
    pub batches: Span,
    /// The same on average, which differs under jitter.
    pub mean_batches: Amount,
    /// The time limit, which no segment's timestamps span more than.
    pub limit_ms: Amount,
    /// The most batches that can be written before a check finds all expired and empties the log.
    pub emptied_after: Amount,
}

impl Cycle {
    /// Works out the cycle for traffic that is not idle.
    pub fn of(limits: &RollLimits, retention: &Retention, traffic: &Traffic) -> Self {
        let index = &limits.index;
        let by_size =
            Span::exactly(Amount::from(limits.bytes / traffic.batch_bytes).max(Amount::ONE));
        let by_offsets =
            Span::exactly(index_filled_by(index.offset_entries.into(), index, traffic));
        let by_times = time_index_filled_by(index, traffic);
        let by_time = batches_in_time(limits, traffic);

        let spans = [by_size, by_time, by_offsets, by_times];
        let least = |end: fn(&Span) -> Amount| spans.iter().map(end).fold(by_size.max, Amount::min);
        let batches = Span { min: least(|span| span.min), max: least(|span| span.max) };
        let jittered =
            |most| mean_batches_in_time(limits, traffic, most).clamp(by_time.min.min(most), most);
        let mean_batches = jittered(batches.max);

        let (emptied_after, mean_emptied_after) = emptying(retention, traffic);
        let trigger = |reason, batches: Amount| Trigger {
            reason,
            batches,
            every_ms: traffic.longest_ms(batches),
            segment_bytes: batches * traffic.batch_bytes,
        };
        // In a tie retention wins, since it acts between appends. The rest are in Kafka's order.
        let mut triggers = vec![
            trigger(RollReason::Retention, mean_emptied_after),
            trigger(RollReason::Size, by_size.max),
            trigger(RollReason::Time, jittered(by_time.max)),
            trigger(RollReason::OffsetIndexFull, by_offsets.max),
            trigger(RollReason::TimeIndexFull, by_times.max),
        ];
        triggers.retain(|trigger| trigger.batches.is_bounded());
        triggers.sort_by_key(|trigger| trigger.batches);
        let first = trigger(triggers[0].reason, mean_batches.min(mean_emptied_after));
        let roll = Roll {
            trigger: Some(first.reason),
            every_ms: first.every_ms,
            segment_bytes: first.segment_bytes,
            triggers,
        };
        Self { roll, batches, mean_batches, limit_ms: limits.ms.into(), emptied_after }
    }

    /// The same segments once uploaded, where local checks no longer reach them.
    pub fn in_remote_storage(&self) -> Self {
        let cut = |batches: Amount| batches.min(self.emptied_after);
        Self {
            roll: Roll::NEVER,
            batches: Span { min: cut(self.batches.min), max: cut(self.batches.max) },
            mean_batches: cut(self.mean_batches),
            limit_ms: self.limit_ms,
            emptied_after: Amount::UNBOUNDED,
        }
    }
}

/// The batches in a segment whose last one makes entry number `entries`. The first makes none.
fn index_filled_by(entries: Amount, index: &IndexLimits, traffic: &Traffic) -> Amount {
    entries * index.batches_per_entry(traffic.batch_bytes) + 1u64
}

/// The time index skips an entry whose timestamp has not risen, so it takes one a millisecond
/// at most.
fn time_index_filled_by(index: &IndexLimits, traffic: &Traffic) -> Span {
    let entries = Amount::from(index.time_entries);
    let step = Amount::from(index.batches_per_entry(traffic.batch_bytes));
    if entries <= Amount::ONE || traffic.shortest_ms(step) >= Amount::ONE {
        return Span::exactly(index_filled_by(entries, index, traffic));
    }
    let fewest =
        traffic.fewest_in(entries.saturating_sub(2u64)).scaled_down(1, step.long() as u64) + 2u64;
    let most = traffic.most_in(entries.saturating_sub(1u64)).parts_of(step) + 1u64;
    Span {
        min: index_filled_by(fewest, index, traffic),
        max: index_filled_by(most, index, traffic),
    }
}

/// The batches stamped within the time limit of the first, with the largest jitter and with none.
fn batches_in_time(limits: &RollLimits, traffic: &Traffic) -> Span {
    let limit_ms = Amount::from(limits.ms);
    Span {
        min: traffic.fewest_in(limit_ms.saturating_sub(limits.jitter_bound_ms.max(1) - 1)) + 1u64,
        max: traffic.most_in(limit_ms + 1u64),
    }
}

/// The mean over all jitters, for segments that something else closes at `most` batches.
fn mean_batches_in_time(limits: &RollLimits, traffic: &Traffic, most: Amount) -> Amount {
    if limits.jitter_bound_ms <= 1 || !Amount::from(limits.ms).is_bounded() {
        return most;
    }
    let (limit_ms, jitter_ms) = (limits.ms as f64, limits.jitter_bound_ms as f64);
    let cap_ms = (most.float() * traffic.gap_ms()).min(limit_ms);
    // The draws leave limits spread evenly from `shortest_ms` to `limit_ms`.
    let shortest_ms = (limit_ms - jitter_ms).clamp(0.0, cap_ms);
    let below_cap_ms = cap_ms - shortest_ms;
    let at_cap_ms = (limit_ms - cap_ms).min(jitter_ms);
    let mean_ms = (below_cap_ms * (shortest_ms + cap_ms) / 2.0 + at_cap_ms * cap_ms) / jitter_ms;
    Amount::near(mean_ms / traffic.gap_ms()).max(Amount::ONE)
}

/// How many batches are written between two checks that delete the active segment: at most, and
/// on average. That takes a size limit of zero, or a check in the part of a gap between two
/// batches in which the earlier has expired.
fn emptying(retention: &Retention, traffic: &Traffic) -> (Amount, Amount) {
    if retention.limits.bytes == Some(0) {
        return (traffic.most_in(retention.check_ms), traffic.most_in(retention.check_ms));
    }
    let never = (Amount::UNBOUNDED, Amount::UNBOUNDED);
    let (Some(expiry_ms), Some(check_ms)) = (retention.expiry_ms().get(), retention.check_ms.get())
    else {
        return never;
    };
    // In a unit of time that makes the gap between batches a whole number.
    let (units_per_ms, gap) = traffic.cadence();
    let in_units = |ms: u64| u128::from(ms) * u128::from(units_per_ms);
    let (check, expired) =
        (in_units(check_ms), u128::from(gap).saturating_sub(in_units(expiry_ms)));
    if expired == 0 {
        return never;
    }
    let mean = Amount::near(check as f64 / expired as f64).max(Amount::ONE);
    (arcs_to_cover(check, u128::from(gap) % check, expired), mean)
}

/// How many arcs of length `arc`, each starting `step` after the last, cover a circle.
///
/// By the three-distance theorem, the spaces between their starts shrink as in Euclid's algorithm.
fn arcs_to_cover(circle: u128, step: u128, arc: u128) -> Amount {
    // The length of each kind of space, and how many there are.
    let (mut long, mut short) = ((circle, 1), (step, 0));
    while long.0 > arc {
        if short.0 == 0 {
            return Amount::UNBOUNDED;
        }
        let cuts = (long.0 - arc.max(short.0)).div_ceil(short.0).max(1);
        long.0 -= cuts * short.0;
        short.1 += cuts * long.1;
        if long.0 < short.0 {
            (long, short) = (short, long);
        }
    }
    u64::try_from(long.1 + short.1).ok().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::units::{HOUR, MINUTE};
    use crate::settings::LogConfig;

    fn roll(config: LogConfig, rate: &str, batch_bytes: u64) -> Roll {
        let traffic = Traffic::new(rate.parse().unwrap(), batch_bytes);
        let retention = Retention::local(&config, Some(&traffic));
        Cycle::of(&RollLimits::of(&config), &retention, &traffic).roll
    }

    #[test]
    fn a_batch_a_minute_rolls_an_hourly_segment_at_the_62nd() {
        let roll = roll(LogConfig { segment_ms: HOUR, ..LogConfig::default() }, "1/min", 144);
        assert_eq!(roll.trigger, Some(RollReason::Time));
        assert_eq!((roll.every_ms, roll.segment_bytes), ((61 * MINUTE).into(), 8784u64.into()));
    }

    #[test]
    fn the_time_index_fills_first_unless_batches_share_timestamps() {
        let config = LogConfig { index_interval_bytes: 0, ..LogConfig::default() };
        let first = |rate| roll(config, rate, 100).triggers[0];
        let (slow, fast) = (first("1000/s"), first("2000/s"));
        assert_eq!((slow.reason, slow.batches), (RollReason::TimeIndexFull, 873_813u64.into()));
        assert_eq!((fast.reason, fast.batches), (RollReason::OffsetIndexFull, 1_310_721u64.into()));
    }

    #[test]
    fn retention_rolls_a_log_whose_writes_are_rare() {
        let roll =
            roll(LogConfig { retention_ms: 10 * MINUTE, ..LogConfig::default() }, "1/h", 144);
        assert_eq!((roll.trigger, roll.every_ms), (Some(RollReason::Retention), HOUR.into()));
    }

    #[test]
    fn arcs_are_counted_as_by_laying_them_down() {
        for circle in 1..30u32 {
            for (step, arc) in (0..circle).flat_map(|step| (1..=circle).map(move |arc| (step, arc)))
            {
                let covers = |arcs: &u32| {
                    let hit =
                        |at| (0..*arcs).any(|k| (at + circle - k * step % circle) % circle < arc);
                    (0..circle).all(hit)
                };
                let expected = Amount::from((1..=circle).find(covers).map(u64::from));
                let counted = arcs_to_cover(circle.into(), step.into(), arc.into());
                assert_eq!(counted, expected, "{circle} {step} {arc}");
            }
        }
    }
}
