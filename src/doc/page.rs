//! A text report under construction: wrapped to 100 columns, escaped, and styled for a terminal.
//!
//! Styles are always written as ANSI codes. The output stream strips them for pipes and `NO_COLOR`.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Padding};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::base::text::{count, printable};
use crate::findings::Severity;

/// No line is wider than this, except one word of a command, which must survive being pasted.
pub const WIDTH: usize = 100;
/// For headings and the answer.
pub const BOLD: Style = Style::new().bold();
/// For notes on method and for column titles.
pub const DIM: Style = Style::new().dimmed();
/// For commands to paste.
const COMMAND: Style = AnsiColor::Cyan.on_default();
const COLUMN_GAP: usize = 2;

/// The style that marks a severity.
pub fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Info => AnsiColor::Blue.on_default(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
        Severity::Error => AnsiColor::Red.on_default().bold(),
    }
}

/// Text for people. Every method but [`Page::raw`] escapes what it is given.
#[derive(Debug, Default)]
pub struct Page(String);

impl Page {
    /// A paragraph.
    pub fn text(&mut self, text: &str) {
        self.styled(Style::new(), 0, text);
    }

    /// A dimmed paragraph.
    pub fn note(&mut self, text: &str) {
        self.styled(DIM, 0, text);
    }

    /// A bold line, set off from what comes before.
    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.styled(BOLD, 0, text);
    }

    /// A paragraph in a style, indented by `indent` columns.
    pub fn styled(&mut self, style: Style, indent: usize, text: &str) {
        for line in wrap(text, WIDTH - indent) {
            self.raw(&format!("{:indent$}{style}{line}{style:#}", ""));
        }
    }

    /// A paragraph that hangs from a label, such as a bullet or a severity.
    pub fn labelled(&mut self, style: Style, label: &str, text: &str) {
        let label = printable(label);
        let indent = label.width().min(WIDTH / 2);
        for (number, line) in wrap(text, WIDTH - indent).iter().enumerate() {
            match number {
                0 => self.raw(&format!("{style}{label}{style:#}{line}")),
                _ => self.raw(&format!("{:indent$}{line}", "")),
            }
        }
    }

    /// A command or snippet, whose own line breaks are kept.
    pub fn code(&mut self, indent: usize, code: &str) {
        for line in code.lines() {
            self.raw(&format!("{:indent$}{COMMAND}{}{COMMAND:#}", "", printable(line)));
        }
    }

    /// Shell commands, one a line. A long one is continued before a flag, so that it can still be
    /// pasted.
    pub fn command(&mut self, indent: usize, commands: &str) {
        for command in commands.lines() {
            let mut line = String::new();
            for part in shell_parts(command) {
                if !line.is_empty() && indent + line.width() + part.width() + " \\".len() > WIDTH {
                    self.code(indent, &format!("{line} \\"));
                    line = " ".to_owned();
                }
                line += part;
            }
            self.code(indent, &line);
        }
    }

    /// A table. A title that starts with `>` aligns its column to the right. If it is too wide, the
    /// widest left-aligned columns lose the middle of their longest cells.
    pub fn table(&mut self, titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let right = |column: &usize| titles[*column].starts_with('>');
        let head = titles.iter().map(|title| title.trim_start_matches('>').to_owned()).collect();
        let escape = |row: Vec<String>| row.iter().map(|c| printable(c).into_owned()).collect();
        let rows: Vec<Vec<String>> = std::iter::once(head).chain(rows).map(escape).collect();

        let widest = |column| {
            rows.iter().filter_map(|row| row.get(column)).map(|c: &String| c.width()).max()
        };
        let mut widths: Vec<usize> = (0..titles.len()).map(|c| widest(c).unwrap_or(0)).collect();
        let gaps = COLUMN_GAP * titles.len().saturating_sub(1);
        for _ in WIDTH..widths.iter().sum::<usize>() + gaps {
            let column = (0..titles.len()).filter(|c| !right(c)).max_by_key(|c| widths[*c]);
            let Some(column) = column.filter(|column| widths[*column] > 8) else { break };
            widths[column] -= 1;
        }

        let mut builder = Builder::new();
        for row in &rows {
            builder.push_record(row.iter().zip(&widths).map(|(cell, width)| shorten(cell, *width)));
        }
        let mut table = builder.build();
        table.with(tabled::settings::Style::empty()).with(Padding::new(0, COLUMN_GAP, 0, 0));
        for column in (0..titles.len()).filter(right) {
            table.modify(Columns::one(column), Alignment::right());
        }
        for (number, line) in table.to_string().lines().enumerate() {
            let style = if number == 0 { DIM } else { Style::new() };
            self.raw(&format!("{style}{}{style:#}", line.trim_end()));
        }
    }

    /// A table of the first `most` rows, and a note on the rest.
    pub fn first_rows(&mut self, titles: &[&str], rows: Vec<Vec<String>>, most: usize) {
        let rest = rows.len().saturating_sub(most);
        self.table(titles, rows.into_iter().take(most));
        if rest > 0 {
            self.note(&format!("And {}, which --all lists.", count(rest, "more row")));
        }
    }

    /// One empty line, unless the page is empty or already ends with one.
    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// A line that the caller has escaped, fitted and styled, such as a drawing.
    pub fn raw(&mut self, line: &str) {
        writeln!(self.0, "{line}").expect("writing to a string cannot fail");
    }

    /// The finished text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Cuts a command before each space that is outside quotes and leads to a flag or a redirection.
fn shell_parts(command: &str) -> Vec<&str> {
    let (mut parts, mut start, mut quote, mut escaped) = (Vec::new(), 0, None, false);
    for (index, c) in command.char_indices() {
        match (c, quote) {
            _ if std::mem::take(&mut escaped) => {}
            ('\\', None | Some('"')) => escaped = true,
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            (' ', None) if command[index + 1..].starts_with(['-', '>', '|', '&']) => {
                parts.push(&command[start..index]);
                start = index;
            }
            _ => {}
        }
    }
    parts.push(&command[start..]);
    parts
}

/// Breaks only at spaces, so that names and keys stay whole for `grep`.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}

/// Cuts the middle out of `text` until it fits, keeping the end, where a partition's number is.
pub fn shorten(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let take = |chars: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|r| room = r).is_some();
        chars.take_while(fits).collect()
    };
    let tail = width / 3;
    let start = take(&mut text.chars(), width.saturating_sub(tail + 1));
    let end = take(&mut text.chars().rev(), tail);
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}
