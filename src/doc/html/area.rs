//! Bytes over time, as areas one on top of the other.

use std::ops::Range;

use super::axis::{Axis, Clock, Mark, WIDTH, figure};
use super::{Paint, escape};
use crate::base::units::size;

const YS: Range<f64> = 22.0..212.0;
const XS: Range<f64> = 70.0..WIDTH - 40.0;

/// A drawing of sizes.
pub struct Areas {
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
    /// The drawing, as an element.
    pub fn markup(&self) -> String {
        let ends = self.times.first().zip(self.times.last());
        let times = ends.map_or(0..1, |(first, last)| *first..*last);
        let axis = Axis { times, places: XS, clock: self.clock };
        let total = |sample: usize| self.layers.iter().map(|(_, bytes)| bytes[sample]).sum::<f64>();
        let peak = (0..self.times.len()).map(total).fold(1.0, f64::max);
        // A limit far above the data would flatten it.
        let limit = self.limit.as_ref().filter(|(bytes, _)| *bytes as f64 <= 4.0 * peak);
        let top = 1.05 * limit.map_or(peak, |(bytes, _)| peak.max(*bytes as f64));
        let y = |bytes: f64| YS.end - bytes / top * (YS.end - YS.start);

        let mut parts = axis.grid(&YS);
        let step = (top / 5.0).log2().ceil().exp2().max(1.0);
        for bytes in (0..).map(|steps| f64::from(steps) * step).take_while(|bytes| *bytes <= top) {
            let (x, label) = (XS.start - 8.0, size(bytes as u64));
            parts += &level("grid", y(bytes));
            parts += &format!("<text x={x} y={:.1} text-anchor=end>{label}</text>", y(bytes) + 4.0);
        }
        let mut floor = vec![0.0; self.times.len()];
        for (paint, bytes) in &self.layers {
            let roof: Vec<f64> = floor.iter().zip(bytes).map(|(below, own)| below + own).collect();
            let edge = self.times.iter().zip(&roof).chain(self.times.iter().zip(&floor).rev());
            let points: String = edge
                .map(|(at_ms, bytes)| format!("{:.1},{:.1} ", axis.x(*at_ms), y(*bytes)))
                .collect();
            parts += &format!("<polygon class=\"area {}\" points=\"{points}\" />", paint.class());
            floor = roof;
        }
        if let Some((bytes, label)) = limit {
            let (x, y, label) = (XS.start + 8.0, y(*bytes as f64), escape(label));
            parts += &level("limit", y);
            parts += &format!("<text class=\"strong halo\" x={x} y={:.1}>{label}</text>", y - 6.0);
        }
        parts += &axis.marks(&self.marks, &YS);
        figure(YS.end + 22.0, &self.description, &parts)
    }
}

fn level(class: &str, y: f64) -> String {
    format!("<line class={class} x1={} x2={} y1={y:.1} y2={y:.1} />", XS.start, XS.end)
}
