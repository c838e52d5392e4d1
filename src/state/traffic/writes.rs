//! The writes that a partition will get: its profile, continued and scaled by any growth.

use std::str::FromStr;

use serde::Serialize;

use super::shape::Shape;
use super::{Profile, WEEK};
use crate::base::units::{DAY, parse_duration};

/// A rate that changes over time is held level for a day, or for this part of the horizon.
const LEVELS: i64 = 400;
/// Compound growth stops at this factor, so that the arithmetic stays finite.
const MAX_FACTOR: f64 = 1e12;

/// More traffic than today, at once or over time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Growth {
    /// 0.4 for 40%.
    pub fraction: f64,
    /// The time in which the rate compounds by that fraction. `None` is at once.
    pub every_ms: Option<i64>,
}

/// Parses `40%` or `5%/month`.
impl FromStr for Growth {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (percent, period) =
            text.split_once('/').map_or((text, None), |(a, b)| (a, Some(b.trim())));
        let parse = || {
            let percent: f64 = percent.trim().strip_suffix('%')?.trim_end().parse().ok()?;
            let every_ms = match period {
                Some(unit) if unit.starts_with(char::is_alphabetic) => {
                    Some(parse_duration(&format!("1{unit}")).ok()?)
                }
                Some(period) => Some(parse_duration(period).ok()?),
                None => None,
            };
            let sane = (0.0..1e9).contains(&percent) && every_ms.is_none_or(|ms| ms >= DAY);
            sane.then_some(Self { fraction: percent / 100.0, every_ms })
        };
        parse().ok_or_else(|| {
            format!(
                "`{text}` is not a growth; write 40% for a rise at once, or 5%/month for a rise \
                 per day, week, month or year"
            )
        })
    }
}

impl Growth {
    /// The factor that applies from today on.
    pub fn at_once(&self) -> f64 {
        self.factor_at(0)
    }

    fn factor_at(&self, ms: i64) -> f64 {
        let periods = self.every_ms.map_or(1.0, |every_ms| ms as f64 / every_ms as f64);
        (1.0 + self.fraction).powf(periods).min(MAX_FACTOR)
    }
}

/// Bytes over time. Times count from today, and earlier times have today's traffic.
#[derive(Clone, Debug)]
pub struct Writes<'a> {
    /// The mean rate today.
    pub bytes_per_ms: f64,
    /// How far timestamps are behind the clock.
    pub timestamp_lag_ms: i64,
    shape: Option<&'a Shape>,
    now_ms: i64,
    step_ms: i64,
    /// For each step of time, the multiple of today's rate. The last holds from then on.
    levels: Vec<f64>,
    /// For each step, the bytes written before it.
    before: Vec<f64>,
}

impl<'a> Writes<'a> {
    /// Continues `profile` from `now_ms` at a mean of `bytes_per_ms`, times `factor`. The trend and
    /// `growth` raise the rate until `horizon_ms`.
    pub fn new(
        (bytes_per_ms, factor): (f64, f64),
        profile: Option<&'a Profile>,
        growth: Option<Growth>,
        now_ms: i64,
        horizon_ms: i64,
    ) -> Self {
        let basis = profile.and_then(|profile| profile.basis);
        let trend_per_ms = basis.map_or(0.0, |basis| basis.trend_per_week / WEEK as f64);
        let rises = trend_per_ms > 0.0 || growth.is_some_and(|growth| growth.every_ms.is_some());
        let step_ms = (horizon_ms / LEVELS).max(DAY);
        let level = |step: i64| {
            let ms = (step * step_ms + step_ms / 2).min(horizon_ms);
            factor * (1.0 + trend_per_ms * ms as f64) * growth.map_or(1.0, |it| it.factor_at(ms))
        };
        let mut writes = Self {
            bytes_per_ms,
            timestamp_lag_ms: basis.map_or(0, |basis| basis.timestamp_lag_ms),
            shape: profile.and_then(|profile| profile.shape.as_ref()),
            now_ms: now_ms.clamp(0, i64::MAX / 4),
            step_ms,
            levels: (0..=if rises { horizon_ms / step_ms + 1 } else { 0 }).map(level).collect(),
            before: vec![0.0],
        };
        for step in 1..writes.levels.len() {
            let start_ms = (step as i64 - 1) * step_ms;
            let bytes =
                writes.levels[step - 1] * writes.at_todays_rate(start_ms, start_ms + step_ms);
            writes.before.push(writes.before[step - 1] + bytes);
        }
        writes
    }

    /// Whether the rate keeps rising until the horizon.
    pub fn rises(&self) -> bool {
        self.levels.len() > 1
    }

    /// The length of the cycle, or zero for even traffic.
    pub fn period_ms(&self) -> i64 {
        self.shape.map_or(0, |shape| shape.period_ms)
    }

    /// The multiple of today's mean rate at a time from today on.
    pub fn level_at(&self, ms: i64) -> f64 {
        self.levels[self.step_of(ms)]
    }

    /// The bytes written from today until `ms`. Negative for a time before today.
    pub fn written_by(&self, ms: i64) -> f64 {
        if ms <= 0 {
            return -self.at_todays_rate(ms, 0);
        }
        let step = self.step_of(ms);
        self.before[step] + self.levels[step] * self.at_todays_rate(step as i64 * self.step_ms, ms)
    }

    /// The first time after `ms` at which the rate may change.
    pub fn next_change_ms(&self, ms: i64) -> i64 {
        let step = self.step_of(ms) + 1;
        let by_level = if step < self.levels.len() { step as i64 * self.step_ms } else { i64::MAX };
        let by_shape = self.shape.map(|shape| shape.next_change_ms(self.now_ms + ms) - self.now_ms);
        by_level.min(by_shape.unwrap_or(i64::MAX))
    }

    /// The highest mean rate over a window of `window_ms` that ends by `horizon_ms`, as a multiple
    /// of today's mean rate. A longer window starts today.
    pub fn busiest(&self, window_ms: i64, horizon_ms: i64) -> f64 {
        let window_ms = window_ms.max(1);
        let level = self.level_at(horizon_ms.max(window_ms) - window_ms / 2);
        level * self.shape.map_or(1.0, |shape| shape.busiest(window_ms))
    }

    fn step_of(&self, ms: i64) -> usize {
        ((ms.max(0) / self.step_ms) as usize).min(self.levels.len() - 1)
    }

    fn at_todays_rate(&self, from_ms: i64, until_ms: i64) -> f64 {
        let worth_ms = match self.shape {
            Some(it) => {
                it.written_by(self.now_ms + until_ms) - it.written_by(self.now_ms + from_ms)
            }
            None => (until_ms - from_ms) as f64,
        };
        self.bytes_per_ms * worth_ms
    }
}
