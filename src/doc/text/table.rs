//! Lays out a table within a width.

use tabled::builder::Builder;
use tabled::settings::object::{Columns, Rows};
use tabled::settings::{Alignment, Padding, Style};
use unicode_width::UnicodeWidthStr;

use super::{DIM, PLAIN, shorten, wrap};
use crate::base::text::printable;
use crate::doc::Table;

const COLUMN_GAP: usize = 2;
/// A column is narrowed to this before optional columns are left out.
const COMFORTABLE_WIDTH: usize = 28;
/// A column is never narrowed below this.
const MIN_WIDTH: usize = 10;

/// The lines of the titles and the first `shown` rows.
pub fn lines(table: &Table, shown: usize, width: usize) -> Vec<String> {
    let escape = |row: &Vec<String>| row.iter().map(|cell| printable(cell).into_owned()).collect();
    let rows: Vec<Vec<String>> = table.rows.iter().take(shown).map(escape).collect();
    let widths = column_widths(table, &rows, width);

    let mut builder = Builder::new();
    let title = |(index, width): &(usize, usize)| wrap(&table.columns[*index].title, *width);
    let title_lines = widths.iter().map(|column| title(column).len()).max().unwrap_or(1);
    builder.push_record(widths.iter().map(|column| title(column).join("\n")));
    for row in &rows {
        builder.push_record(widths.iter().map(
            |(index, width)| match table.columns[*index].wraps {
                true => wrap(&row[*index], *width).join("\n"),
                false => shorten(&row[*index], *width),
            },
        ));
    }
    let mut grid = builder.build();
    grid.with(Style::empty()).with(Padding::new(0, COLUMN_GAP, 0, 0));
    grid.with(tabled::settings::formatting::AlignmentStrategy::PerLine);
    grid.modify(Rows::first(), Alignment::bottom());
    for (place, (index, _)) in widths.iter().enumerate() {
        if table.columns[*index].is_right_aligned {
            grid.modify(Columns::one(place), Alignment::right());
        }
    }
    let styled = |(number, line): (usize, &str)| {
        let style = if number < title_lines { DIM } else { PLAIN };
        format!("{style}{}{style:#}", line.trim_end())
    };
    grid.to_string().lines().enumerate().map(styled).collect()
}

/// The index and the width of each column that is shown.
///
/// A table that is too wide loses, in this order: the excess of very wide text columns, optional
/// columns, the single line of its titles, the middle of its text cells, and its last columns.
fn column_widths(table: &Table, rows: &[Vec<String>], width: usize) -> Vec<(usize, usize)> {
    let cells = |index: usize| rows.iter().map(|row| row[index].width()).max().unwrap_or(0);
    let title = |index: usize| table.columns[index].title.as_str();
    let natural = |index: usize| cells(index).max(title(index).width());
    let longest_word = |index| title(index).split(' ').map(|word| word.width()).max().unwrap_or(0);
    let text_floor = |index: usize, floor: usize| match table.columns[index].is_right_aligned {
        true => cells(index),
        false => cells(index).min(floor),
    };
    let wrapped = |index, floor| text_floor(index, floor).max(longest_word(index));

    let mut shown: Vec<usize> = (0..table.columns.len()).collect();
    loop {
        let mut widths: Vec<(usize, usize)> = shown.iter().map(|at| (*at, natural(*at))).collect();
        let comfortable = |index| text_floor(index, COMFORTABLE_WIDTH).max(title(index).width());
        let optional = shown.iter().rposition(|index| table.columns[*index].is_optional);
        let fits = narrow(&mut widths, width, comfortable)
            || optional.is_none()
                && (narrow(&mut widths, width, |index| wrapped(index, COMFORTABLE_WIDTH))
                    || narrow(&mut widths, width, |index| wrapped(index, MIN_WIDTH)));
        if fits || shown.len() == 1 {
            return widths;
        }
        shown.remove(optional.unwrap_or(shown.len() - 1));
    }
}

/// Narrows the widest columns, each down to its `floor`. Returns whether they then fit in `width`.
fn narrow(widths: &mut [(usize, usize)], width: usize, floor: impl Fn(usize) -> usize) -> bool {
    let floors: Vec<usize> = widths.iter().map(|(index, _)| floor(*index)).collect();
    let total = widths.iter().map(|(_, width)| width + COLUMN_GAP).sum::<usize>();
    (width + COLUMN_GAP..total).all(|_| {
        let columns = widths.iter_mut().zip(&floors).filter(|((_, width), floor)| width > *floor);
        columns.map(|((_, width), _)| width).max().map(|width| *width -= 1).is_some()
    })
}
