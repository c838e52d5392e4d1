//! The back end for terminals: wrapped to a width, and cut to a line budget.
//!
//! Styles are always written as ANSI codes. The output stream strips them for pipes and `NO_COLOR`.

mod budget;
mod drawing;
mod table;
mod wrap;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use self::budget::{Cuts, GroupForm};
pub use self::wrap::{shorten, wrap};
use super::Doc;
use super::block::{Block, Emphasis, Group, Role, more};
use crate::base::text::{list, printable};
use crate::findings::Severity;

/// The width of a report that is not printed to a terminal, and the widest that a paragraph gets.
pub const DEFAULT_WIDTH: usize = 100;
const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const CODE: Style = AnsiColor::Cyan.on_default();
const DANGER: Style = AnsiColor::Red.on_default().bold();
const INDENT: usize = 2;

impl Doc {
    /// Renders the report for a terminal with `width` columns. Only a single word of a command may
    /// exceed the width, since it must survive being pasted.
    pub fn to_text(&self, width: usize) -> String {
        let render = |cuts: &Cuts| self.lines(width, cuts);
        let cuts = match self.all {
            true => Cuts::none(self),
            false => Cuts::fitting(self, |cuts| render(cuts).len() <= self.budget),
        };
        render(&cuts).iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// Renders only the verdict. Without a `width`, it takes one line.
    pub fn to_verdict(&self, width: Option<usize>) -> String {
        let lines = wrap(self.verdict_text(), width.unwrap_or(usize::MAX));
        lines.iter().map(|line| format!("{BOLD}{line}{BOLD:#}\n")).collect()
    }

    fn lines(&self, width: usize, cuts: &Cuts) -> Vec<String> {
        let mut out = Lines { lines: Vec::new(), width, cuts, all: self.all, groups: 0 };
        if self.verdict.is_some() {
            out.hanging(String::new(), 0, BOLD, self.verdict_text());
        }
        let opening = &self.sections[0].blocks;
        out.blocks(&opening[..opening.len().min(cuts.opening)]);
        let mut left_out: Vec<String> = Vec::new();
        left_out.extend((opening.len() > cuts.opening).then(|| "more of the summary".to_owned()));
        for (index, section) in self.sections.iter().enumerate().skip(1) {
            if section.is_empty() {
                continue;
            }
            if cuts.hidden[index] {
                left_out.push(section.name.clone());
                continue;
            }
            out.gap();
            if section.is_titled {
                out.hanging(String::new(), 0, BOLD, &section.name);
            }
            out.blocks(&section.blocks);
            if section.role == Role::Findings {
                out.named_groups(&section.blocks);
            }
        }
        left_out.extend(cuts.hides_finding_details(self).then(|| "Finding details".to_owned()));
        left_out.dedup();
        if !left_out.is_empty() {
            const ADVICE: &str = ". --all shows everything.";
            let mut names: Vec<_> = left_out.iter().map(|name| short_name(name)).collect();
            names.dedup();
            let room = out.text_width() - ADVICE.len();
            let note = |most| format!("Left out: {}", list(&names, most));
            let fitting = (2..=left_out.len()).rev().map(note).find(|note| note.width() <= room);
            let last = self
                .sections
                .iter()
                .zip(&cuts.hidden)
                .rfind(|(it, hidden)| !it.is_empty() && !**hidden);
            if !last.is_some_and(|(it, _)| {
                matches!(it.blocks.last(), Some(Block::Paragraph(Emphasis::Dim, _)))
            }) {
                out.gap();
            }
            out.hanging(String::new(), 0, DIM, &(fitting.unwrap_or_else(|| note(1)) + ADVICE));
        }
        while out.lines.last().is_some_and(String::is_empty) {
            out.lines.pop();
        }
        out.lines
    }
}

/// A section's name up to its first comma or colon, starting in lower case.
fn short_name(name: &str) -> String {
    let mut chars = name.split([',', ':']).next().unwrap_or(name).chars();
    chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect()
}

/// A legend or a drawing without styles, for Markdown.
pub(super) fn plain_drawing(block: &Block) -> String {
    anstream::adapter::strip_str(&drawing::lines(block, 80).join("\n")).to_string()
}

/// The lines of a report, as they are laid out.
struct Lines<'a> {
    lines: Vec<String>,
    width: usize,
    cuts: &'a Cuts,
    all: bool,
    /// The number of groups of findings that have been laid out.
    groups: usize,
}

impl Lines<'_> {
    fn text_width(&self) -> usize {
        self.width.min(DEFAULT_WIDTH)
    }

    fn blocks(&mut self, blocks: &[Block]) {
        let is_labelled = |block: &Block| {
            matches!(block, Block::Line { .. } | Block::Command(_) | Block::Code { .. })
        };
        for run in blocks.chunk_by(|a, b| is_labelled(a) && is_labelled(b)) {
            let widths = run.iter().filter_map(|block| match block {
                Block::Line { label, .. } => Some(printable(label).width()),
                _ => None,
            });
            let label_width = widths.filter(|width| *width <= self.width / 2).max().unwrap_or(0);
            run.iter().for_each(|block| self.block(block, label_width));
        }
    }

    fn block(&mut self, block: &Block, label_width: usize) {
        let margin = " ".repeat(INDENT);
        match block {
            Block::Gap => self.gap(),
            Block::Paragraph(emphasis, text) => {
                self.hanging(String::new(), 0, style_of(*emphasis), text);
            }
            Block::Line { label, emphasis, text } => {
                let label = shorten(&printable(label), label_width.max(self.width / 2));
                let width = label_width.max(label.width());
                let style = if *emphasis == Emphasis::Danger { DANGER } else { BOLD };
                let padding = " ".repeat(width - label.width() + 2);
                let start = format!("{margin}{style}{label}{style:#}{padding}");
                self.hanging(start, INDENT + width + 2, style_of(*emphasis), text);
            }
            Block::Item { subject, text, detail } => {
                let subject = subject.as_ref().map_or(String::new(), |name| format!("{name}: "));
                if !text.is_empty() {
                    self.hanging(margin.clone(), INDENT, PLAIN, &(subject + text));
                }
                detail.iter().for_each(|detail| self.hanging(margin.clone(), INDENT, DIM, detail));
            }
            Block::Command(commands) => {
                let room = self.width - 2 * INDENT;
                commands
                    .lines()
                    .flat_map(|it| wrap::command(it, room))
                    .for_each(|it| self.code(&it));
            }
            Block::Code { text, .. } => text.lines().for_each(|line| self.code(line)),
            Block::Table(table) => {
                let most = if self.all { usize::MAX } else { table.limit.min(self.cuts.rows) };
                // The note on one hidden row would take that row's line.
                let shown = if table.rows.len() - 1 <= most { table.rows.len() } else { most };
                self.lines.extend(table::lines(table, shown, self.width));
                if table.rows.len() > shown {
                    let note = more(table.rows.len() - shown, table.noun, "", "--all");
                    self.hanging(String::new(), 0, DIM, &note);
                }
            }
            Block::Legend(_) | Block::Timeline(_) | Block::Areas(_) => {
                self.lines.extend(drawing::lines(block, self.text_width()));
            }
            Block::Folded { summary, blocks } if self.all => {
                self.hanging(margin.repeat(2), 2 * INDENT, DIM, summary);
                self.blocks(blocks);
            }
            Block::Folded { .. } => {}
            Block::Findings(group) => self.group(group),
        }
    }

    fn group(&mut self, group: &Group) {
        let title = format!("{}: {}", group.severity().name(), group.title());
        let style = severity_style(group.severity());
        let follows_details = self.groups > 0 && self.cuts.groups[self.groups - 1].has_details();
        let form = self.cuts.groups[self.groups];
        self.groups += 1;
        if follows_details {
            self.gap();
        }
        match form {
            GroupForm::Details(extent) => {
                if self.groups > 1 {
                    self.gap();
                }
                let lines = self.lines.len();
                self.hanging(String::new(), 0, style, &title);
                self.blocks(&group.blocks(extent));
                if self.lines.len() == lines + 1 {
                    self.lines[lines] += " (see above)";
                }
            }
            GroupForm::OneLine => {
                let room = self.width.saturating_sub(title.width());
                let places = group.places(0);
                let summary = group.code().summary;
                let rests = [format!("{places}: {summary}."), format!(": {summary}."), places];
                let mut rests = rests.iter().map(|rest| printable(rest));
                let rest =
                    rests.find(|it| !it.is_empty() && it.width() <= room).unwrap_or_default();
                self.lines.push(format!("{style}{title}{style:#}{rest}"));
            }
            GroupForm::Named => {}
        }
    }

    /// Lists the codes of the groups in `blocks` that got no line of their own.
    fn named_groups(&mut self, blocks: &[Block]) {
        let forms = &self.cuts.groups[self.groups - blocks.len()..];
        let named = blocks.iter().zip(forms).filter_map(|pair| match pair {
            (Block::Findings(group), GroupForm::Named) => Some(group.title()),
            _ => None,
        });
        let named = list(named, 5);
        if !named.is_empty() {
            self.hanging(String::new(), 0, PLAIN, &format!("Also: {named}."));
        }
    }

    /// Adds a paragraph whose first line begins with `start`, which is `indent` columns wide.
    fn hanging(&mut self, mut start: String, indent: usize, style: Style, text: &str) {
        for line in wrap(text, self.text_width() - indent) {
            self.lines.push(format!("{start}{style}{line}{style:#}"));
            start = " ".repeat(indent);
        }
    }

    fn code(&mut self, line: &str) {
        self.lines.push(format!("{:1$}{CODE}{2}{CODE:#}", "", 2 * INDENT, printable(line)));
    }

    /// Adds one empty line, unless there is no line yet or the last one is empty.
    fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }
}

fn style_of(emphasis: Emphasis) -> Style {
    match emphasis {
        Emphasis::Plain => PLAIN,
        Emphasis::Strong => BOLD,
        Emphasis::Dim => DIM,
        Emphasis::Danger => DANGER,
    }
}

fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Info => AnsiColor::Blue.on_default(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
        Severity::Error => DANGER,
    }
}
