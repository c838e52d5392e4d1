//! Bars along a time axis, one row below the other.

use super::axis::{Axis, WIDTH, figure};
use super::{class, escape};
use crate::doc::drawing::{Row, Timeline};
use crate::doc::text::shorten;

const ROW_HEIGHT: f64 = 19.0;
const BAR_HEIGHT: f64 = 12.0;
/// The room above the rows for the labels of marks, and below them for those of the axis.
const MARGIN: f64 = 22.0;
const LABEL_WIDTH: f64 = 150.0;
const LABEL_CHARACTERS: usize = 20;
const FIGURE_WIDTH: f64 = 90.0;
/// A bar is never thinner than this, however short its time.
const THINNEST: f64 = 3.0;

/// The drawing, as an element.
pub fn markup(timeline: &Timeline) -> String {
    let places = LABEL_WIDTH..WIDTH - FIGURE_WIDTH;
    let axis = Axis { times: timeline.times.clone(), places, clock: timeline.clock };
    // A row with a pin has a line to itself for the pin's label.
    let lines = timeline.rows.len() + timeline.rows.iter().filter(|row| row.pin.is_some()).count();
    let ys = MARGIN..MARGIN + lines as f64 * ROW_HEIGHT + 8.0;
    let mut parts = axis.grid(&ys);
    if let Some(window) = &timeline.window {
        let (x, height) = (axis.x(window.start), ys.end - ys.start);
        let width = axis.x(window.end) - x;
        parts +=
            &format!("<rect class=window x={x:.1} y={MARGIN} width={width:.1} height={height} />");
    }
    parts += &axis.marks(&timeline.marks, &ys);
    let mut middle = MARGIN + 4.0 - ROW_HEIGHT / 2.0;
    for row in &timeline.rows {
        middle += ROW_HEIGHT * if row.pin.is_some() { 2.0 } else { 1.0 };
        parts += &row_markup(row, &axis, middle);
    }
    figure(ys.end + MARGIN, &timeline.description, &parts)
}

fn row_markup(row: &Row, axis: &Axis, middle: f64) -> String {
    let (top, baseline) = (middle - BAR_HEIGHT / 2.0, middle + 4.0);
    let mut parts = format!(
        "<g><title>{}</title><text x=0 y={baseline}>{}</text><text x={WIDTH} y={baseline} \
             text-anchor=end>{}</text>",
        escape(&row.hint),
        escape(&shorten(&row.label, LABEL_CHARACTERS)),
        escape(&row.figure),
    );
    for (paint, times) in &row.bars {
        let (x, class) = (axis.x(times.start), class(*paint));
        let width = (axis.x(times.end) - x).max(THINNEST);
        parts += &format!(
            "<rect class=\"bar {class}\" x={x:.1} y={top} width={width:.1} \
                 height={BAR_HEIGHT} rx=2 />"
        );
    }
    if let Some((at_ms, label)) = &row.pin {
        let x = axis.x(*at_ms);
        let from = row.bars.last().map_or(x, |(_, times)| axis.x(times.end)).min(x);
        let (anchor, text_x) = if x > WIDTH / 2.0 { ("end", x + 7.0) } else { ("start", x - 7.0) };
        parts += &format!(
            "<line class=tie x1={from:.1} x2={x:.1} y1={middle} y2={middle} /><path class=pin \
                 d=\"M{x:.1} {} l8 8 -8 8 -8 -8z\" /><text class=\"strong halo\" x={text_x:.1} \
                 y={} text-anchor={anchor}>{}</text>",
            middle - 8.0,
            baseline - ROW_HEIGHT + 1.0,
            escape(label),
        );
    }
    parts + "</g>"
}
