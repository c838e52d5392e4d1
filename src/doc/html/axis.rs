//! The time axis that drawings share, and the lines that cross it.

use std::ops::Range;

use super::escape;
use crate::doc::drawing::{Clock, Mark, share, ticks};

/// The width of every drawing, in its own units.
pub const WIDTH: f64 = 1000.0;
/// About the widest that a character of a label is.
const CHARACTER_WIDTH: f64 = 8.0;
const MAX_TICKS: i64 = 8;

/// A period laid over a range of x coordinates.
pub struct Axis {
    pub times: Range<i64>,
    pub places: Range<f64>,
    pub clock: Clock,
}

impl Axis {
    /// Where a time lies. One beyond the axis lies at its end.
    pub fn x(&self, at_ms: i64) -> f64 {
        self.places.start + share(&self.times, at_ms) * (self.places.end - self.places.start)
    }

    /// Lines over the heights `ys` at round times, with their labels below.
    pub fn grid(&self, ys: &Range<f64>) -> String {
        let tick = |(at_ms, label): (i64, String)| {
            let (x, y) = (self.x(at_ms), ys.end + 16.0);
            line("grid", x, ys) + &format!("<text x={x:.1} y={y} text-anchor=middle>{label}</text>")
        };
        ticks(&self.times, self.clock, MAX_TICKS).into_iter().map(tick).collect()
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
