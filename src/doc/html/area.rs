//! Bytes over time, as areas one on top of the other.

use std::ops::Range;

use super::axis::{Axis, WIDTH, figure};
use super::{class, escape};
use crate::base::units::size;
use crate::doc::drawing::Areas;

const YS: Range<f64> = 22.0..212.0;
const XS: Range<f64> = 70.0..WIDTH - 40.0;

/// The drawing, as an element.
pub fn markup(areas: &Areas) -> String {
    let axis = Axis { times: areas.period(), places: XS, clock: areas.clock };
    let peak = areas.peak();
    // A limit far above the data would flatten it.
    let limit = areas.limit.as_ref().filter(|(bytes, _)| *bytes as f64 <= 4.0 * peak);
    let top = 1.05 * limit.map_or(peak, |(bytes, _)| peak.max(*bytes as f64));
    let y = |bytes: f64| YS.end - bytes / top * (YS.end - YS.start);

    let mut parts = axis.grid(&YS);
    let step = (top / 5.0).log2().ceil().exp2().max(1.0);
    for bytes in (0..).map(|steps| f64::from(steps) * step).take_while(|bytes| *bytes <= top) {
        let (x, label) = (XS.start - 8.0, size(bytes as u64));
        parts += &level("grid", y(bytes));
        parts += &format!("<text x={x} y={:.1} text-anchor=end>{label}</text>", y(bytes) + 4.0);
    }
    let mut floor = vec![0.0; areas.times.len()];
    for (paint, bytes) in &areas.layers {
        let roof: Vec<f64> = floor.iter().zip(bytes).map(|(below, own)| below + own).collect();
        let edge = areas.times.iter().zip(&roof).chain(areas.times.iter().zip(&floor).rev());
        let points: String =
            edge.map(|(at_ms, bytes)| format!("{:.1},{:.1} ", axis.x(*at_ms), y(*bytes))).collect();
        parts += &format!("<polygon class=\"area {}\" points=\"{points}\" />", class(*paint));
        floor = roof;
    }
    if let Some((bytes, label)) = limit {
        let (x, y, label) = (XS.start + 8.0, y(*bytes as f64), escape(label));
        parts += &level("limit", y);
        parts += &format!("<text class=\"strong halo\" x={x} y={:.1}>{label}</text>", y - 6.0);
    }
    parts += &axis.marks(&areas.marks, &YS);
    figure(YS.end + 22.0, &areas.description, &parts)
}

fn level(class: &str, y: f64) -> String {
    format!("<line class={class} x1={} x2={} y1={y:.1} y2={y:.1} />", XS.start, XS.end)
}
