//! One document model for all reports, with text, Markdown and HTML back ends.
//!
//! A view fills a [`Doc`] with unescaped text and knows nothing about the medium. The back ends
//! escape the text, choose the layout, and say what they left out.

mod block;
pub mod cluster;
pub mod drawing;
mod findings;
pub mod html;
mod markdown;
mod opening;
mod table;
pub mod text;

use self::block::{Block, Emphasis, Role, Section, Told};
use self::drawing::{Areas, Paint, Timeline};
pub use self::opening::worst;
pub use self::table::Table;
use crate::findings::{Finding, Fix};

/// The most lines of text that a report on one partition or one plan takes by default.
pub const SHORT_REPORT: usize = 30;
/// The most lines of text that any other report takes by default.
pub const LONG_REPORT: usize = 50;
/// No back end shows more findings of one kind than this, unless all are asked for.
const MAX_FINDINGS_OF_KIND: usize = 1000;

/// A report: a verdict, an opening with the cause and the action, and then sections.
///
/// The opening is everything that is added before the first section. Keep it to a few lines, since
/// it is the last part that is cut to fit the line budget.
pub struct Doc {
    verdict: Option<Headline>,
    /// The first one is the opening.
    sections: Vec<Section>,
    tiles: Vec<(String, String)>,
    /// The finding that the opening is about.
    told: Option<(Finding, Told)>,
    budget: usize,
    all: bool,
}

struct Headline {
    text: String,
    is_all_clear: bool,
}

impl Doc {
    /// An empty report. With `all`, as for `--all`, no row or finding is left out.
    pub fn new(all: bool) -> Self {
        let sections = vec![Section::new(Role::Main, "")];
        Self { verdict: None, sections, tiles: Vec::new(), told: None, budget: LONG_REPORT, all }
    }

    /// Whether the user asked for everything.
    pub fn shows_all(&self) -> bool {
        self.all
    }

    /// Whether the verdict has been set.
    pub fn has_verdict(&self) -> bool {
        self.verdict.is_some()
    }

    /// Sets the most lines that the text may take: [`SHORT_REPORT`], or `usize::MAX` if a flag
    /// asked for a long list. The default is [`LONG_REPORT`].
    pub fn budget(&mut self, lines: usize) {
        self.budget = lines;
    }

    /// Sets the verdict: one short sentence with the worst news. It always comes first, and is all
    /// that `--quiet` prints. After the first call, further calls add a line labelled `Also`.
    pub fn verdict(&mut self, text: impl Into<String>) {
        self.headline(Headline { text: text.into(), is_all_clear: false });
    }

    /// Sets a verdict that says that nothing is wrong. [`Doc::conclude`] moves it to second place
    /// if the report has a failure or a gap.
    pub fn all_clear(&mut self, text: impl Into<String>) {
        self.headline(Headline { text: text.into(), is_all_clear: true });
    }

    fn headline(&mut self, headline: Headline) {
        match self.verdict {
            None => self.verdict = Some(headline),
            Some(_) => self.line("Also", headline.text),
        }
    }

    /// Starts a section with a title.
    pub fn heading(&mut self, title: impl Into<String>) {
        self.sections.push(Section::new(Role::Main, title).titled());
    }

    /// Starts a section with a title, which is among the first to be left out to fit the budget.
    pub fn details(&mut self, title: impl Into<String>) {
        self.sections.push(Section::new(Role::Detail, title).titled());
    }

    /// Starts a section that has no title in text. A page uses `name` as its title, and so does
    /// the note on what was left out.
    pub fn section(&mut self, name: impl Into<String>) {
        self.sections.push(Section::new(Role::Main, name));
    }

    /// Starts the closing notes on method, which are left out like [`details`](Self::details).
    pub fn footer(&mut self) {
        self.sections.push(Section::new(Role::Detail, "Notes"));
    }

    /// Adds an empty line.
    pub fn gap(&mut self) {
        self.push(Block::Gap);
    }

    /// Adds a paragraph.
    pub fn text(&mut self, text: impl Into<String>) {
        self.push(Block::Paragraph(Emphasis::Plain, text.into()));
    }

    /// Adds a bold paragraph.
    pub fn alarm(&mut self, text: impl Into<String>) {
        self.push(Block::Paragraph(Emphasis::Strong, text.into()));
    }

    /// Adds a dimmed paragraph.
    pub fn note(&mut self, text: impl Into<String>) {
        self.push(Block::Paragraph(Emphasis::Dim, text.into()));
    }

    /// Adds a labelled line, such as `Cause`. The labels of adjacent lines are aligned.
    pub fn line(&mut self, label: impl Into<String>, text: impl Into<String>) {
        self.push(Block::line(label, text));
    }

    /// Adds an item of a list, with an optional dimmed line of detail.
    pub fn item(&mut self, text: impl Into<String>, detail: Option<String>) {
        self.push(Block::Item { subject: None, text: text.into(), detail });
    }

    /// Adds shell commands, one on each line. A long command is continued with `\`.
    pub fn command(&mut self, commands: impl Into<String>) {
        self.push(Block::Command(commands.into()));
    }

    /// Adds a `Fix` line with its command. A fix that deletes data gets a warning above the command.
    pub fn fix(&mut self, fix: &Fix) {
        findings::fix_blocks("Fix", fix).into_iter().for_each(|block| self.push(block));
    }

    /// Ends a report on partial evidence with the command that would settle the question. It is
    /// never left out.
    pub fn next_step(&mut self, step: &Fix) {
        let blocks = findings::fix_blocks("Next", step);
        self.sections.push(Section { blocks, ..Section::new(Role::Closing, "Next step") });
    }

    /// Adds a table, unless it has no rows. [`Table::new`] describes `titles`.
    pub fn table(&mut self, titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        self.add_table(Table::new(titles, rows));
    }

    /// Adds a table that has a row limit or a noun for its rows, unless it has no rows.
    pub fn add_table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.push(Block::Table(table));
        }
    }

    /// How many items of a list to show: `few`, or all of them under `--all`.
    pub fn limit(&self, few: usize) -> usize {
        if self.all { usize::MAX } else { few }
    }

    /// Adds "And N more" if a list of `total` items was cut to `shown`.
    pub fn more(&mut self, total: usize, shown: usize, noun: &str) {
        if total > shown {
            self.note(block::more(total - shown, noun, "", "--all"));
        }
    }

    /// Adds a row of key figures. Only a page shows it.
    pub fn tiles(&mut self, tiles: &[(&str, String)]) {
        self.tiles.extend(tiles.iter().map(|(name, figure)| ((*name).to_owned(), figure.clone())));
    }

    /// Adds the legend of a drawing.
    pub fn legend(&mut self, entries: &[(Paint, &str)]) {
        self.push(Block::Legend(entries.iter().map(|(it, name)| (*it, (*name).into())).collect()));
    }

    /// Adds a drawing of bars along a time axis.
    pub fn timeline(&mut self, timeline: Timeline) {
        self.push(Block::Timeline(timeline));
    }

    /// Adds a drawing of sizes over time.
    pub fn areas(&mut self, areas: Areas) {
        self.push(Block::Areas(areas));
    }

    /// Adds blocks that a page folds away behind `summary`. Text shows them only under `--all`.
    /// `fill` must not start a section.
    pub fn folded(&mut self, summary: impl Into<String>, fill: impl FnOnce(&mut Self)) {
        let mut inner = Self::new(self.all);
        fill(&mut inner);
        let blocks = inner.sections.into_iter().flat_map(|section| section.blocks).collect();
        self.push(Block::Folded { summary: summary.into(), blocks });
    }

    /// Adds the findings as a section of their own, grouped by code and the most severe first.
    /// Start another section before adding more blocks.
    pub fn findings<'a>(&mut self, found: impl IntoIterator<Item = &'a Finding>) {
        let mut section = Section::new(Role::Findings, "Findings");
        section.blocks = findings::grouped(found, self.limit(MAX_FINDINGS_OF_KIND))
            .into_iter()
            .map(Block::Findings)
            .collect();
        self.sections.extend([section, Section::new(Role::Main, "Notes")]);
    }

    fn push(&mut self, block: Block) {
        self.sections.last_mut().expect("the opening always exists").blocks.push(block);
    }

    fn is_all_clear(&self) -> bool {
        self.verdict.as_ref().is_some_and(|headline| headline.is_all_clear)
    }

    fn verdict_text(&self) -> &str {
        self.verdict.as_ref().map_or("", |headline| &headline.text)
    }
}
