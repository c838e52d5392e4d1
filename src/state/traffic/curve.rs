//! Disk use over time, on a grid that all replicas share so that their curves can be added.

use super::WEEK;
use crate::base::units::{DAY, HOUR};

/// The times of a forecast, counted from today: hours at first, then days, then months.
#[derive(Clone, Debug)]
pub struct Grid {
    times_ms: Vec<i64>,
}

impl Grid {
    /// The part of a forecast that has a point for every hour.
    pub const HOURLY_MS: i64 = 8 * WEEK;
    /// No forecast looks further ahead.
    pub const LONGEST_MS: i64 = 100 * 365 * DAY;

    /// A grid from today to [`Self::LONGEST_MS`] that has a point at `horizon_ms`.
    pub fn new(horizon_ms: i64) -> Self {
        let step_ms = |at_ms| match at_ms {
            ..Self::HOURLY_MS => HOUR,
            _ if at_ms < 730 * DAY => DAY,
            _ => 30 * DAY,
        };
        let next = |at_ms: &i64| (*at_ms < Self::LONGEST_MS).then(|| at_ms + step_ms(*at_ms));
        let mut times_ms: Vec<i64> = std::iter::successors(Some(0), next).collect();
        if let Err(place) = times_ms.binary_search(&horizon_ms) {
            times_ms.insert(place, horizon_ms);
        }
        Self { times_ms }
    }

    /// The `index`th time. A curve that was made without this grid can be longer than it.
    fn time_at(&self, index: usize) -> i64 {
        self.times_ms[index.min(self.times_ms.len() - 1)]
    }

    /// The times up to the first that is not before `end_ms`.
    pub fn until(&self, end_ms: i64) -> &[i64] {
        let last = self.times_ms.partition_point(|at_ms| *at_ms < end_ms);
        &self.times_ms[..self.times_ms.len().min(last + 1)]
    }
}

/// For each time of a [`Grid`], the most bytes since the time before. The last value holds from
/// then on.
#[derive(Clone, Debug, Default)]
pub struct Curve(Vec<f64>);

impl FromIterator<f64> for Curve {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Curve {
    /// Bytes that never change.
    pub fn level(bytes: f64) -> Self {
        Self(vec![bytes])
    }

    /// The highest value.
    pub fn peak(&self) -> f64 {
        self.0.iter().copied().fold(0.0, f64::max)
    }

    /// The value at the grid's `index`th time.
    pub fn at(&self, index: usize) -> f64 {
        self.0.get(index).or(self.0.last()).copied().unwrap_or(0.0)
    }

    /// Adds `weight` times `other`.
    pub fn add(&mut self, other: &Self, weight: f64) {
        let (own_last, other_last) = (self.at(usize::MAX), other.at(usize::MAX) * weight);
        self.0.resize(self.0.len().max(other.0.len()), own_last);
        let (both, rest) = self.0.split_at_mut(other.0.len());
        both.iter_mut().zip(&other.0).for_each(|(sum, more)| *sum += more * weight);
        rest.iter_mut().for_each(|sum| *sum += other_last);
    }

    /// Lowers every value above `bytes` to it.
    pub fn cap(&mut self, bytes: f64) {
        self.0.iter_mut().for_each(|value| *value = value.min(bytes));
    }

    /// The time from which the value no longer changes.
    pub fn settles_ms(&self, grid: &Grid) -> i64 {
        grid.time_at(self.0.len().saturating_sub(1))
    }

    /// The first time at which the curve exceeds `bytes`.
    pub fn exceeds_ms(&self, grid: &Grid, bytes: f64) -> Option<i64> {
        let index = self.0.iter().position(|value| *value > bytes)?;
        let Some(before) = index.checked_sub(1) else { return Some(0) };
        let share = (bytes - self.0[before]) / (self.0[index] - self.0[before]);
        let (from_ms, until_ms) = (grid.time_at(before), grid.time_at(index));
        Some(from_ms + (share * (until_ms - from_ms) as f64) as i64)
    }
}
