//! Drawings as data. The text back end draws them with characters, and the HTML back end as SVG.

use std::ops::Range;

use crate::base::units::{DAY, HOUR, MINUTE, SECOND, duration, short_time};

/// The colour of a bar or an area. In text, each one also has its own character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paint {
    /// Within retention.
    Kept,
    /// Being written.
    Active,
    /// Expired, but still on disk.
    Late,
    /// About to be deleted.
    Due,
    /// Not subject to retention.
    Idle,
    /// One of six colours without a meaning. The last is grey.
    Series(usize),
}

/// How the times on an axis are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// They are epoch milliseconds.
    Dates,
    /// They count from zero, in either direction.
    Elapsed,
}

/// A vertical line at a time.
pub struct Mark {
    pub at_ms: i64,
    pub label: String,
    /// The line is a limit, whose label is drawn on its left.
    pub is_limit: bool,
}

impl Mark {
    /// A moment, such as now.
    pub fn moment(at_ms: i64, label: impl Into<String>) -> Self {
        Self { at_ms, label: label.into(), is_limit: false }
    }

    /// A limit, such as a deadline.
    pub fn limit(at_ms: i64, label: impl Into<String>) -> Self {
        Self { is_limit: true, ..Self::moment(at_ms, label) }
    }
}

/// Rows of bars along a time axis.
pub struct Timeline {
    /// For screen readers.
    pub description: String,
    pub times: Range<i64>,
    pub clock: Clock,
    pub rows: Vec<Row>,
    /// A period that a page shades.
    pub window: Option<Range<i64>>,
    pub marks: Vec<Mark>,
}

/// One row of a timeline, between a label on the left and a figure on the right.
#[derive(Default)]
pub struct Row {
    pub label: String,
    pub figure: String,
    /// The tooltip on a page.
    pub hint: String,
    pub bars: Vec<(Paint, Range<i64>)>,
    /// The time of a record that a page points at, and its label.
    pub pin: Option<(i64, String)>,
}

/// Bytes over time, as stacked areas.
pub struct Areas {
    /// For screen readers.
    pub description: String,
    pub clock: Clock,
    /// The times of the samples, in order.
    pub times: Vec<i64>,
    /// From the bottom up: the bytes that each layer adds at each of those times.
    pub layers: Vec<(Paint, Vec<f64>)>,
    /// A horizontal line, and its label.
    pub limit: Option<(u64, String)>,
    pub marks: Vec<Mark>,
}

impl Areas {
    /// The period from the first sample to the last.
    pub(super) fn period(&self) -> Range<i64> {
        self.times.first().zip(self.times.last()).map_or(0..1, |(first, last)| *first..*last)
    }

    /// The bytes of all layers at one sample.
    pub(super) fn total(&self, sample: usize) -> f64 {
        self.layers.iter().map(|(_, bytes)| bytes[sample]).sum()
    }

    /// The largest total, and at least 1.
    pub(super) fn peak(&self) -> f64 {
        (0..self.times.len()).map(|sample| self.total(sample)).fold(1.0, f64::max)
    }
}

/// How far through `times` a time is, from 0 to 1.
pub(super) fn share(times: &Range<i64>, at_ms: i64) -> f64 {
    let span = (times.end as f64 - times.start as f64).max(1.0);
    ((at_ms as f64 - times.start as f64) / span).clamp(0.0, 1.0)
}

/// Up to `most` round times within `times`, each with its label.
pub(super) fn ticks(times: &Range<i64>, clock: Clock, most: i64) -> Vec<(i64, String)> {
    const YEAR: i64 = 365 * DAY;
    const STEPS: [(i64, &[i64]); 5] = [
        (1, &[1, 10, 100]),
        (SECOND, &[1, 5, 15, 30]),
        (MINUTE, &[1, 2, 5, 10, 15, 30]),
        (HOUR, &[1, 2, 3, 6, 12]),
        (DAY, &[1, 2, 3, 7, 14, 30, 60, 90, 180, 365]),
    ];
    let least = times.end.saturating_sub(times.start) / most.max(1);
    let mut steps = STEPS.iter().flat_map(|(unit, counts)| counts.iter().map(move |n| n * unit));
    let step = steps.find(|step| *step > least).unwrap_or((least / YEAR + 1).saturating_mul(YEAR));
    let first = times.start.saturating_add(times.start.saturating_neg().rem_euclid(step));
    std::iter::successors(Some(first), |tick| tick.checked_add(step))
        .take_while(|tick| *tick <= times.end)
        .take(most as usize + 1)
        .map(|at_ms| (at_ms, tick_label(at_ms, step, clock)))
        .collect()
}

fn tick_label(at_ms: i64, step: i64, clock: Clock) -> String {
    let time = short_time(at_ms);
    match (clock, time.split_once(' ')) {
        (Clock::Elapsed, _) => elapsed_label(at_ms),
        (_, Some((date, _))) if date.contains('-') && step >= DAY => date.to_owned(),
        (_, Some((_, clock))) if clock.contains(':') && step < MINUTE => {
            format!("{clock}:{:02}", at_ms.rem_euclid(MINUTE) / SECOND)
        }
        (_, Some((_, clock))) if clock.contains(':') => time[time.len() - 11..].to_owned(),
        _ => time,
    }
}

/// A duration in all of its units. The two largest may be the same for adjacent ticks.
fn elapsed_label(at_ms: i64) -> String {
    let mut rest = at_ms.saturating_abs();
    let mut parts = Vec::new();
    for (unit, name) in [(DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s"), (1, "ms")] {
        parts.extend((rest >= unit).then(|| format!("{}{name}", rest / unit)));
        rest %= unit;
    }
    let sign = if at_ms < 0 { "-" } else { "" };
    if parts.is_empty() { duration(0) } else { format!("{sign}{}", parts.join(" ")) }
}
