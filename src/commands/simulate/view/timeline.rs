//! A simulation drawn along a time axis: each segment's life, and the size of the log.

use std::ops::Range;

use anstyle::{AnsiColor, Style};

use super::{life_ms, longest_life};
use crate::base::units::{DAY, HOUR, MINUTE, SECOND, duration, size};
use crate::doc::page::{BOLD, DIM, Page, WIDTH};
use crate::sim::{Report, SegmentLife};

/// The columns for a row's label, and for the drawing. The rest is for a note at the row's end.
const LABEL: usize = 13;
const CELLS: usize = WIDTH - LABEL - 13;
const CHART_ROWS: u128 = 4;

/// A character and its style. Each differs in shape too, so that the drawing needs no colour.
type Cell = (char, Style);

const BLANK: Cell = (' ', Style::new());
const OPEN: Cell = ('█', AnsiColor::Green.on_default());
const CLOSED: Cell = ('▒', AnsiColor::Blue.on_default());
const LINGERING: Cell = ('░', DIM);
const EXPECTED: Cell = ('│', AnsiColor::Yellow.on_default().bold());
const GOES_ON: Cell = ('›', Style::new());

/// Maps a span of time to the cells of a row.
struct Axis(Range<i64>);

impl Axis {
    fn cell(&self, at_ms: i64) -> usize {
        let Range { start, end } = self.0;
        let share = (at_ms.clamp(start, end) - start) as u128 * CELLS as u128;
        ((share / (end - start).max(1) as u128) as usize).min(CELLS - 1)
    }

    /// Fills the cells from one time to another, and at least one.
    fn paint(&self, row: &mut [Cell], from_ms: i64, to_ms: i64, cell: Cell) {
        row[self.cell(from_ms)..=self.cell(to_ms.max(from_ms))].fill(cell);
    }

    /// Adds a row of round times.
    fn draw(&self, page: &mut Page) {
        const STEPS: [(i64, &[i64]); 5] = [
            (1, &[1, 5, 10, 50, 100, 500]),
            (SECOND, &[1, 2, 5, 10, 30]),
            (MINUTE, &[1, 2, 5, 10, 15, 30]),
            (HOUR, &[1, 2, 3, 6, 12]),
            (DAY, &[1, 2, 5, 10, 30, 60, 365]),
        ];
        let least_ms = (self.0.end - self.0.start) / 7;
        let mut steps =
            STEPS.iter().flat_map(|(unit, counts)| counts.iter().map(move |n| n * unit));
        let step_ms = steps.find(|step| *step > least_ms).unwrap_or(least_ms);
        let first_ms = (self.0.start as u64).next_multiple_of(step_ms as u64);
        let mut line = String::new();
        for at_ms in (first_ms..=self.0.end as u64).step_by(step_ms as usize).map(|ms| ms as i64) {
            let (cell, label) = (self.cell(at_ms), tick_label(at_ms, step_ms));
            let gap = cell.checked_sub(line.chars().count());
            if let Some(gap) = gap.filter(|_| LABEL + cell + label.len() < WIDTH) {
                line += &format!("{:gap$}╷{label} ", "");
            }
        }
        page.raw(&format!("{:LABEL$}{DIM}{}{DIM:#}", "", line.trim_end()));
    }
}

/// A tick's time. Late in a long run, its two largest units would not tell it from the next tick's.
fn tick_label(at_ms: i64, step_ms: i64) -> String {
    let coarsest = [DAY, HOUR, MINUTE, SECOND, 1].into_iter().position(|unit| at_ms >= unit);
    match coarsest {
        Some(0) if step_ms >= DAY => format!("{}d", at_ms / DAY),
        Some(0) if step_ms < HOUR || at_ms >= 100 * DAY => super::elapsed(at_ms),
        Some(1) if step_ms < MINUTE => super::elapsed(at_ms),
        Some(2) if step_ms < SECOND => super::elapsed(at_ms),
        _ => duration(at_ms),
    }
}

fn line(page: &mut Page, label: &str, cells: &[Cell], note: &str) {
    let used = cells.iter().rposition(|cell| *cell != BLANK).map_or(0, |last| last + 1);
    let mut text = format!("{label:>width$} ", width = LABEL - 1);
    for run in cells[..used].chunk_by(|a, b| a.1 == b.1) {
        let (style, glyphs) = (run[0].1, run.iter().map(|cell| cell.0).collect::<String>());
        text += &format!("{style}{glyphs}{style:#}");
    }
    page.raw(format!("{text} {note}").trim_end());
}

/// One row for each of `shown`, then the longest life among them beside the expected one.
pub fn segments(page: &mut Page, report: &Report, shown: &[SegmentLife]) {
    let end =
        |segment: &SegmentLife| segment.removed_at_ms.unwrap_or(i64::MAX).min(report.duration_ms);
    let Some((first, end_ms)) = shown.first().zip(shown.iter().map(end).max()) else { return };
    let axis = Axis(first.created_at_ms..end_ms);
    axis.draw(page);
    for segment in shown {
        line(page, &segment.base_offset.to_string(), &life(&axis, segment), "");
    }

    let longest = &shown[longest_life(shown, report)];
    if let Some((from_ms, lived_ms)) = longest.first_append_ms.zip(life_ms(longest, report)) {
        if let Some(gone_ms) = longest.expected_gone_ms {
            let window = window(&axis, from_ms..gone_ms, gone_ms <= end_ms, EXPECTED.1);
            line(page, "expected", &window, &duration(gone_ms - from_ms));
        }
        let window =
            window(&axis, from_ms..from_ms + lived_ms, longest.deleted_at_ms.is_some(), BOLD);
        line(page, "real", &window, &duration(lived_ms));
    }
    let keys = [
        (OPEN, "open"),
        (CLOSED, "closed"),
        (LINGERING, "delete delay"),
        (EXPECTED, "its first record is retention.ms old"),
    ];
    let legend = keys
        .map(|((glyph, style), meaning)| format!("{style}{glyph}{style:#} {DIM}{meaning}{DIM:#}"));
    page.raw(&format!("{:LABEL$}{}", "", legend.join("   ")));
}

fn life(axis: &Axis, segment: &SegmentLife) -> Vec<Cell> {
    let mut row = vec![BLANK; CELLS];
    let phases = [
        (segment.deleted_at_ms, segment.removed_at_ms, LINGERING),
        (segment.closed_at_ms, segment.deleted_at_ms, CLOSED),
        (Some(segment.created_at_ms), segment.closed_at_ms, OPEN),
    ];
    for (from_ms, to_ms, cell) in phases {
        from_ms
            .into_iter()
            .for_each(|from_ms| axis.paint(&mut row, from_ms, to_ms.unwrap_or(i64::MAX), cell));
    }
    let expected =
        segment.expected_gone_ms.filter(|at_ms| *at_ms <= axis.0.end).map(|ms| axis.cell(ms));
    // The mark must not hide the whole of a short life.
    if let Some(cell) = expected.filter(|cell| *cell > axis.cell(segment.created_at_ms)) {
        row[cell] = EXPECTED;
    }
    row.extend(segment.deleted_at_ms.is_none().then_some(GOES_ON));
    row
}

fn window(axis: &Axis, span_ms: Range<i64>, ends: bool, style: Style) -> Vec<Cell> {
    let mut row = vec![BLANK; CELLS];
    axis.paint(&mut row, span_ms.start, span_ms.end, ('─', style));
    row[axis.cell(span_ms.start)].0 = '├';
    row[axis.cell(span_ms.end)].0 = if ends { '┤' } else { GOES_ON.0 };
    row
}

/// The peak size of the log in each column, over the whole run.
pub fn disk(page: &mut Page, report: &Report) {
    const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let axis = Axis(0..report.duration_ms);
    let mut peaks = [0; CELLS];
    let mut from_ms = 0;
    for sample in &report.disk {
        for peak in &mut peaks[axis.cell(from_ms)..=axis.cell(sample.at_ms.max(from_ms + 1) - 1)] {
            *peak = sample.peak_log_bytes.max(*peak);
        }
        from_ms = sample.at_ms;
    }
    let top = u128::from(report.peak_log_bytes.max(1));
    for row in (0..CHART_ROWS).rev() {
        let cell = |bytes: u64| match (u128::from(bytes) * CHART_ROWS * 8)
            .div_ceil(top)
            .saturating_sub(row * 8)
            .min(8)
        {
            0 => BLANK,
            eighths => (EIGHTHS[eighths as usize], CLOSED.1),
        };
        let label = if row + 1 == CHART_ROWS { size(report.peak_log_bytes) } else { String::new() };
        line(page, &label, &peaks.map(cell), "");
    }
    axis.draw(page);

    if !report.changes_at_ms.is_empty() {
        let mut row = [BLANK; CELLS];
        report.changes_at_ms.iter().for_each(|at_ms| row[axis.cell(*at_ms)] = ('▲', EXPECTED.1));
        line(page, "new settings", &row, "");
    }
    for (from_ms, until_ms) in
        report.consumers.iter().filter_map(|c| c.down_from_ms.zip(c.down_until_ms))
    {
        line(
            page,
            "outage",
            &window(&axis, from_ms..until_ms, until_ms <= report.duration_ms, BOLD),
            "",
        );
    }
}
