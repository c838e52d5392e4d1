//! The time axis that drawings share, and the lines that cross it.

use std::ops::Range;

use super::escape;
use crate::base::units::{DAY, HOUR, MINUTE, SECOND, duration, short_time};

/// The width of every drawing, in its own units.
pub const WIDTH: f64 = 1000.0;
/// About the widest that a character of a label is.
const CHARACTER_WIDTH: f64 = 8.0;
const MAX_TICKS: i64 = 8;
const YEAR: i64 = 365 * DAY;
const STEPS: [i64; 22] = [
    1,
    10,
    100,
    SECOND,
    5 * SECOND,
    15 * SECOND,
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    30 * DAY,
    90 * DAY,
    YEAR,
];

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
    /// It is a limit, and not just a moment.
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

/// A stretch of time, laid over a stretch of the drawing.
pub struct Axis {
    pub times: Range<i64>,
    pub places: Range<f64>,
    pub clock: Clock,
}

impl Axis {
    /// Where a time lies. One beyond the axis lies at its end.
    pub fn x(&self, at_ms: i64) -> f64 {
        let span = (self.times.end as f64 - self.times.start as f64).max(1.0);
        let share = ((at_ms as f64 - self.times.start as f64) / span).clamp(0.0, 1.0);
        self.places.start + share * (self.places.end - self.places.start)
    }

    /// Lines over the heights `ys` at round times, with their labels below.
    pub fn grid(&self, ys: &Range<f64>) -> String {
        let Range { start, end } = self.times;
        let least = end.saturating_sub(start) / MAX_TICKS;
        let years = (least / YEAR + 1).saturating_mul(YEAR);
        let step = STEPS.into_iter().find(|step| *step > least).unwrap_or(years);
        let first = start.saturating_add(start.saturating_neg().rem_euclid(step));
        let ticks = std::iter::successors(Some(first), |tick| tick.checked_add(step));
        let tick = |at_ms: i64| {
            let (x, label) = (self.x(at_ms), self.label(at_ms, step));
            let y = ys.end + 16.0;
            line("grid", x, ys) + &format!("<text x={x:.1} y={y} text-anchor=middle>{label}</text>")
        };
        ticks.take_while(|tick| *tick <= end).take(2 * MAX_TICKS as usize).map(tick).collect()
    }

    fn label(&self, at_ms: i64, step: i64) -> String {
        let time = short_time(at_ms);
        match (self.clock, time.split_once(' ')) {
            (Clock::Elapsed, _) => duration(at_ms),
            (_, Some((date, _))) if date.contains('-') && step >= DAY => date.to_owned(),
            (_, Some((_, clock))) if clock.contains(':') && step < MINUTE => {
                format!("{clock}:{:02}", at_ms.rem_euclid(MINUTE) / SECOND)
            }
            (_, Some((_, clock))) if clock.contains(':') => time[time.len() - 11..].to_owned(),
            _ => time,
        }
    }

    /// A line for each mark that is on the axis, with its label above unless another is in the way.
    /// That of a limit lies to its left, and that of a moment to its right.
    pub fn marks(&self, marks: &[Mark], ys: &Range<f64>) -> String {
        let is_on_axis = |mark: &&Mark| (self.times.start..=self.times.end).contains(&mark.at_ms);
        let mut taken: Vec<Range<f64>> = Vec::new();
        let mut markup = String::new();
        for mark in marks.iter().filter(is_on_axis) {
            let (x, width) = (self.x(mark.at_ms), mark.label.len() as f64 * CHARACTER_WIDTH);
            let (class, anchor, room) = match mark.is_limit {
                true => ("limit", "end", x - width..x - 2.0),
                false => ("rule", "start", x + 2.0..x + width),
            };
            markup += &line(class, x, ys);
            if taken.iter().all(|other| other.end < room.start || room.end < other.start) {
                let x = if mark.is_limit { room.end } else { room.start };
                let (y, label) = (ys.start - 6.0, escape(&mark.label));
                markup += &format!(
                    "<text class=strong x={x:.1} y={y} text-anchor={anchor}>{label}</text>"
                );
                taken.push(room);
            }
        }
        markup
    }
}

fn line(class: &str, x: f64, ys: &Range<f64>) -> String {
    format!("<line class={class} x1={x:.1} x2={x:.1} y1={} y2={} />", ys.start, ys.end)
}

/// Wraps the parts of a drawing. `description` is for those who cannot see it.
pub fn figure(height: f64, description: &str, parts: &str) -> String {
    format!(
        "<figure><svg viewBox=\"0 0 {WIDTH} {height}\" role=img \
         aria-label=\"{}\">{parts}</svg></figure>",
        escape(description)
    )
}
