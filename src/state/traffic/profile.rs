//! What repeats in a write history: the shape of a day or a week, and the trend.

use std::ops::Range;

use serde::Serialize;

use super::shape::Shape;
use super::{WEEK, WriteHistory};
use crate::base::units::{DAY, HOUR, MINUTE};

/// Traffic that strays from its mean rate by fewer minutes of writes than this counts as even.
const EVEN_MS: f64 = 4.0 * MINUTE as f64;
/// A smaller rise from one week to the next is taken for noise.
const LEAST_TREND: f64 = 0.01;
/// Weeks that differ by more than this, and in no one direction, are all repeated in turn.
const IRREGULAR: f64 = 0.1;

/// The longest cycle that a history shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cycle {
    /// The history is shorter than a day.
    None,
    Daily,
    Weekly,
}

/// The history that a profile was built from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Basis {
    pub from_ms: i64,
    pub until_ms: i64,
    pub cycle: Cycle,
    /// The longest time over which only a total is known, for lack of indexes.
    pub resolution_ms: i64,
    /// The weekly rise of the rate, as a fraction of today's rate.
    pub trend_per_week: f64,
    /// The bytes of one-time loads of old records, which are not counted as traffic.
    pub backfill_bytes: u64,
    /// How far the records' timestamps are usually behind the clock. Negative if they are ahead.
    pub timestamp_lag_ms: i64,
    /// The mtimes are those of a copy, so nothing confirms that timestamps are write times.
    pub timestamps_unconfirmed: bool,
}

/// Traffic that repeats.
#[derive(Clone, Debug)]
pub struct Profile {
    /// `None` if the profile was given and not measured.
    pub basis: Option<Basis>,
    /// The mean rate today.
    pub bytes_per_ms: f64,
    /// `None` for even traffic.
    pub(super) shape: Option<Shape>,
    /// With less than a week of history, the other end of the range of possible traffic.
    pub alternative: Option<Box<Profile>>,
}

impl Profile {
    /// Finds what repeats. `step_bytes` is the least that the history can tell apart, such as one
    /// batch. `None` if the history covers no time.
    pub fn of(history: &WriteHistory, step_bytes: u64) -> Option<Self> {
        let times = history.times();
        let (end_ms, span_ms) = (times.end, Some(times.end - times.start).filter(|ms| *ms > 0)?);
        let noise_bytes = 2.0 * step_bytes as f64;
        let last =
            |period_ms: i64, back: i64| end_ms - (back + 1) * period_ms..end_ms - back * period_ms;
        let trend = if span_ms >= WEEK { weekly_trend(history, noise_bytes) } else { 0.0 };
        let repeating =
            |ranges: &[Range<i64>]| Self::repeating(history, ranges, trend, noise_bytes);

        let (cycle, profile) = if span_ms >= WEEK {
            let weeks: Vec<_> = (0..span_ms / WEEK).rev().map(|back| last(WEEK, back)).collect();
            let totals: Vec<_> = weeks.iter().map(|week| history.bytes_in(week.clone())).collect();
            let all = trend == 0.0 && is_irregular(&totals);
            (Cycle::Weekly, repeating(&weeks[if all { 0 } else { weeks.len() - 1 }..]))
        } else if span_ms >= DAY {
            // The days that were not seen are like the busiest day seen, or like the quietest.
            let seen: Vec<_> = (0..span_ms / DAY).rev().map(|back| last(DAY, back)).collect();
            let mut ranked = seen.clone();
            ranked.sort_by(|a, b| {
                history.bytes_in(a.clone()).total_cmp(&history.bytes_in(b.clone()))
            });
            let week_with = |day: &Range<i64>| {
                repeating(&[vec![day.clone(); 7 - seen.len()], seen.clone()].concat())
            };
            let alternative = Some(Box::new(week_with(&ranked[0])));
            (Cycle::Daily, Self { alternative, ..week_with(&ranked[ranked.len() - 1]) })
        } else {
            let mean = history.bytes_in(times.clone()) / span_ms as f64;
            let hours = (0..span_ms / HOUR).map(|back| history.bytes_in(last(HOUR, back)));
            let busiest = Self::even((hours.fold(0.0, f64::max) / HOUR as f64).max(mean));
            (Cycle::None, Self { alternative: Some(Box::new(busiest)), ..Self::even(mean) })
        };
        let basis = Basis {
            from_ms: times.start,
            until_ms: end_ms,
            cycle,
            resolution_ms: history.resolution_ms,
            trend_per_week: trend,
            backfill_bytes: history.backfill_bytes,
            timestamp_lag_ms: history.timestamp_lag_ms,
            timestamps_unconfirmed: history.unconfirmed,
        };
        Some(Self { basis: Some(basis), ..profile })
    }

    /// The costliest day whose peak rate is `factor` times its mean: all writes come at that rate.
    pub fn with_daily_peak(factor: f64) -> Self {
        let peak_ms = ((DAY as f64 / factor) as i64).clamp(1, DAY);
        let shape = Shape::new(0, [(peak_ms, 1.0), (DAY - peak_ms, 0.0)].into_iter());
        Self { shape: shape.map(|(shape, _)| shape), ..Self::even(0.0) }
    }

    /// Whether the rate is the same at every hour, and timestamps follow the clock.
    pub fn is_even(&self) -> bool {
        self.shape.is_none() && self.basis.is_none_or(|basis| basis.timestamp_lag_ms == 0)
    }

    fn even(bytes_per_ms: f64) -> Self {
        Self { basis: None, bytes_per_ms, shape: None, alternative: None }
    }

    /// Joins ranges of the history into one period, at today's level of the trend.
    fn repeating(history: &WriteHistory, ranges: &[Range<i64>], trend: f64, noise: f64) -> Self {
        let end_ms = history.times().end;
        let pieces = ranges.iter().flat_map(|range| history.pieces(range.clone())).map(|piece| {
            let age_ms = end_ms - piece.start.midpoint(piece.end);
            let level = 1.0 - trend * age_ms as f64 / WEEK as f64;
            (piece.end - piece.start, history.bytes_in(piece) / level)
        });
        let Some((shape, mean)) = Shape::new(end_ms, pieces) else { return Self::even(0.0) };
        let uneven = shape.unevenness_ms() > EVEN_MS + noise / mean;
        Self { shape: uneven.then_some(shape), ..Self::even(mean) }
    }
}

/// Whether weekly totals differ widely and neither only rise nor only fall, as with a monthly load.
fn is_irregular(totals: &[f64]) -> bool {
    let moves = |sign: f64| {
        totals.windows(2).any(|pair| sign * (pair[1] - pair[0]) > IRREGULAR * pair[0].max(pair[1]))
    };
    moves(1.0) && moves(-1.0)
}

/// The weekly rise of the rate as a fraction of today's rate, by a straight line.
///
/// Each day is compared with the same day a week earlier, which cancels the weekly shape. A rise
/// counts only if nearly all days agree. A fall is never continued, so that the forecast stays safe.
fn weekly_trend(history: &WriteHistory, noise_bytes: f64) -> f64 {
    let times = history.times();
    let day = |back: i64| history.bytes_in(times.end - (back + 1) * DAY..times.end - back * DAY);
    // A history of exactly eight days ends a little after its first record's time of day.
    let days = (times.end - times.start + HOUR) / DAY;
    let pairs: Vec<(i64, f64, f64)> = (0..days - 7)
        .map(|back| (back, day(back), day(back + 7)))
        .filter(|(back, new, old)| new.max(*old) > 10.0 * noise_bytes && back + 7 < days)
        .collect();
    let rose = |new: f64, old: f64| new > old * (1.0 + LEAST_TREND) + noise_bytes;
    let rising = pairs.iter().filter(|(_, new, old)| *old > 0.0 && rose(*new, *old)).count();
    // With few pairs, the days in between must rise too, or one busy day would pass as a trend.
    let steps = (0..days - 1).filter(|back| day(*back) > day(back + 1)).count() as i64;
    let confirmed = pairs.len() >= 7 || steps * 7 >= (days - 1) * 4;
    if pairs.is_empty() || rising * 7 < pairs.len() * 6 || !confirmed {
        return 0.0;
    }
    // For a line of slope g that is at 1 today, new ÷ old = (1 − g × age) ÷ (1 − g × (age + 1)).
    let mut slopes: Vec<f64> = pairs
        .iter()
        .map(|(back, new, old)| (new - old) / (new + (new - old) * (*back as f64 + 0.5) / 7.0))
        .filter(|slope| slope.is_finite())
        .collect();
    slopes.sort_by(f64::total_cmp);
    slopes.get(slopes.len() / 2).map_or(0.0, |slope| slope.clamp(0.0, 0.9))
}
