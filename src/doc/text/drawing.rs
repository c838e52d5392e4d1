//! Drawings made of characters. Each paint has its own character, so no colour is needed.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, INDENT, PLAIN, shorten};
use crate::base::text::printable;
use crate::base::units::size;
use crate::doc::block::Block;
use crate::doc::drawing::{Areas, Clock, Mark, Paint, Timeline, share, ticks};

/// The widest label of a row.
const LABEL_WIDTH: usize = 22;
/// The number of lines of a drawing of sizes.
const AREA_LINES: usize = 4;

type Cell = (char, Style);

const BLANK: Cell = (' ', PLAIN);

/// The lines of a legend or a drawing.
pub fn lines(block: &Block, width: usize) -> Vec<String> {
    match block {
        Block::Legend(entries) => legend(entries, width),
        Block::Timeline(drawing) => timeline(drawing, width),
        Block::Areas(drawing) => areas(drawing, width),
        _ => Vec::new(),
    }
}

fn cell_of(paint: Paint) -> Cell {
    match paint {
        Paint::Kept | Paint::Series(_) => ('▒', AnsiColor::Blue.on_default()),
        Paint::Active => ('░', AnsiColor::Green.on_default()),
        Paint::Late => ('█', AnsiColor::Yellow.on_default()),
        Paint::Due => ('x', AnsiColor::Red.on_default()),
        Paint::Idle => ('·', DIM),
    }
}

fn legend(entries: &[(Paint, String)], width: usize) -> Vec<String> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (paint, name) in entries {
        let ((glyph, style), name) = (cell_of(*paint), printable(name));
        let needed = name.width() + 4;
        if lines.last().is_none_or(|(used, _)| used + needed > width) {
            lines.push((0, String::new()));
        }
        let (used, line) = lines.last_mut().expect("a line was just added");
        *used += needed;
        *line += &format!("  {style}{glyph}{style:#} {DIM}{name}{DIM:#}");
    }
    lines.into_iter().map(|(_, line)| line).collect()
}

/// A period laid over a row of cells, to the right of a column of labels.
struct Axis {
    times: Range<i64>,
    clock: Clock,
    label_width: usize,
    cells: usize,
}

impl Axis {
    fn cell(&self, at_ms: i64) -> usize {
        ((share(&self.times, at_ms) * self.cells as f64) as usize).min(self.cells - 1)
    }

    fn visible<'a>(&self, marks: &'a [Mark]) -> impl Iterator<Item = &'a Mark> {
        marks.iter().filter(|mark| (self.times.start..=self.times.end).contains(&mark.at_ms))
    }

    fn line(&self, label: &str, cells: &[Cell], figure: &str) -> String {
        let label = shorten(&printable(label), self.label_width);
        let mut line = format!("{:1$}{label} ", "", INDENT + self.label_width - label.width());
        let last = cells.iter().rposition(|cell| cell.0 != ' ').map_or(0, |last| last + 1);
        let used = if figure.is_empty() { last } else { cells.len() };
        for run in cells[..used].chunk_by(|a, b| a.1 == b.1) {
            let (style, glyphs) = (run[0].1, run.iter().map(|cell| cell.0).collect::<String>());
            line += &format!("{style}{glyphs}{style:#}");
        }
        format!("{line} {}", printable(figure)).trim_end().to_owned()
    }

    /// The labels of the marks, each beside an arrow at its time.
    fn marks(&self, marks: &[Mark]) -> Option<String> {
        let mut row = vec![BLANK; self.cells];
        self.visible(marks).for_each(|mark| row[self.cell(mark.at_ms)] = ('▼', BOLD));
        for mark in self.visible(marks) {
            let (cell, label) = (self.cell(mark.at_ms), printable(&mark.label));
            let (left, right) = (cell.checked_sub(label.width() + 1), Some(cell + 2));
            let sides = if mark.is_limit { [left, right] } else { [right, left] };
            sides.into_iter().flatten().any(|start| write(&mut row, start, &label, PLAIN));
        }
        self.visible(marks).next().map(|_| self.line("", &row, ""))
    }

    fn ticks(&self) -> String {
        let mut row = vec![BLANK; self.cells];
        for (at_ms, label) in ticks(
            &self.times,
            self.clock,
            self.cells as i64 / if self.clock == Clock::Dates { 13 } else { 8 },
        ) {
            write(&mut row, self.cell(at_ms), &format!("╵{label}"), DIM);
        }
        self.line(if self.clock == Clock::Dates { "UTC" } else { "" }, &row, "")
    }
}

/// Writes `text` into `row` at `start` if those cells are free. Returns whether they were.
fn write(row: &mut [Cell], start: usize, text: &str, style: Style) -> bool {
    let end = start + text.chars().count();
    let is_free =
        row.get(start.saturating_sub(1)..end).is_some_and(|it| it.iter().all(|c| *c == BLANK));
    if is_free {
        row[start..end].iter_mut().zip(text.chars()).for_each(|(cell, c)| *cell = (c, style));
    }
    is_free
}

fn timeline(drawing: &Timeline, width: usize) -> Vec<String> {
    let widest = |text: fn(&crate::doc::drawing::Row) -> &str| {
        drawing.rows.iter().map(|row| printable(text(row)).width()).max().unwrap_or(0)
    };
    let label_width = widest(|row| &row.label).clamp(3, LABEL_WIDTH);
    let cells = width.saturating_sub(INDENT + label_width + widest(|row| &row.figure) + 2).max(10);
    let axis = Axis { times: drawing.times.clone(), clock: drawing.clock, label_width, cells };
    let mut lines: Vec<String> = axis.marks(&drawing.marks).into_iter().collect();
    for row in &drawing.rows {
        let mut cells = vec![BLANK; axis.cells];
        axis.visible(&drawing.marks).for_each(|mark| cells[axis.cell(mark.at_ms)] = ('│', DIM));
        for (paint, times) in &row.bars {
            let first = axis.cell(times.start);
            cells[first..=axis.cell(times.end).max(first)].fill(cell_of(*paint));
        }
        lines.push(axis.line(&row.label, &cells, &row.figure));
    }
    lines.push(axis.ticks());
    lines
}

/// Draws the largest total in each column. The layers are not distinguished.
fn areas(drawing: &Areas, width: usize) -> Vec<String> {
    const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let (peak, label_width) = (drawing.peak(), "1,023 KiB".len());
    let cells = width - INDENT - label_width - 1;
    let axis = Axis { times: drawing.period(), clock: drawing.clock, label_width, cells };
    let mut peaks = vec![0.0; cells];
    for (sample, at_ms) in drawing.times.iter().enumerate() {
        let before = sample.saturating_sub(1);
        let (first, last) = (axis.cell(drawing.times[before]), axis.cell(*at_ms));
        let (from, to) = (drawing.total(before), drawing.total(sample));
        for (step, peak) in peaks[first..=last.max(first)].iter_mut().enumerate() {
            let share = (step + 1) as f64 / (last.saturating_sub(first) + 1) as f64;
            *peak = f64::max(*peak, from + (to - from) * share);
        }
    }
    let mut lines: Vec<String> = axis.marks(&drawing.marks).into_iter().collect();
    for level in (0..AREA_LINES).rev() {
        let cell = |bytes: &f64| {
            let eighths = (bytes / peak * (AREA_LINES * 8) as f64).ceil() as usize;
            (EIGHTHS[eighths.saturating_sub(level * 8).min(8)], cell_of(Paint::Kept).1)
        };
        let label = match level {
            0 => size(0),
            _ if level + 1 == AREA_LINES => size(peak as u64),
            _ => String::new(),
        };
        lines.push(axis.line(&label, &peaks.iter().map(cell).collect::<Vec<_>>(), ""));
    }
    lines.push(axis.ticks());
    lines
}
