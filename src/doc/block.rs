//! The parts of a document, which each back end renders.

use std::collections::BTreeSet;

use super::Table;
use super::drawing::{Areas, Paint, Timeline};
use crate::base::text::count;
use crate::findings::Finding;

/// How much a piece of text stands out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emphasis {
    Plain,
    Strong,
    Dim,
    /// A warning that data will be deleted.
    Danger,
}

/// One part of a document. Its text is not escaped yet.
pub enum Block {
    Gap,
    Paragraph(Emphasis, String),
    /// A paragraph that hangs from a label.
    Line {
        label: String,
        emphasis: Emphasis,
        text: String,
    },
    /// An item of a list.
    Item {
        subject: Option<String>,
        text: String,
        detail: Option<String>,
    },
    /// Shell commands, one on each line.
    Command(String),
    /// A snippet of a file, whose lines are never wrapped.
    Code {
        language: &'static str,
        text: String,
    },
    Table(Table),
    Legend(Vec<(Paint, String)>),
    Timeline(Timeline),
    Areas(Areas),
    Folded {
        summary: String,
        blocks: Vec<Block>,
    },
    /// The findings of one code.
    Findings(Group),
}

impl Block {
    /// A labelled line without emphasis.
    pub fn line(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self::Line { label: label.into(), emphasis: Emphasis::Plain, text: text.into() }
    }

    /// Whether the block can be separated from the one before it. A command and its warning cannot.
    pub fn starts_a_point(&self) -> bool {
        !matches!(
            self,
            Self::Command(_)
                | Self::Code { .. }
                | Self::Folded { .. }
                | Self::Line { emphasis: Emphasis::Danger, .. }
        )
    }
}

/// Decides when a section is left out to fit a line budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Left out first.
    Detail,
    Main,
    /// Shortened, but never left out.
    Findings,
    /// Never left out.
    Closing,
}

/// Blocks that are shown or left out together.
pub struct Section {
    pub role: Role,
    pub name: String,
    /// Text and Markdown print the name as a heading. A page always does.
    pub is_titled: bool,
    pub blocks: Vec<Block>,
}

impl Section {
    /// An empty section whose name is not printed as a heading.
    pub fn new(role: Role, name: impl Into<String>) -> Self {
        Self { role, name: name.into(), is_titled: false, blocks: Vec::new() }
    }

    /// Prints the name as a heading.
    pub fn titled(self) -> Self {
        Self { is_titled: true, ..self }
    }

    /// Whether there is nothing to show below the heading.
    pub fn is_empty(&self) -> bool {
        self.blocks.iter().all(|block| matches!(block, Block::Gap))
    }
}

/// The note on `hidden` items that were left out. `about` follows the noun, and `flag` shows them.
pub fn more(hidden: usize, noun: &str, about: &str, flag: &str) -> String {
    let them = if hidden == 1 { "it" } else { "them" };
    format!("And {}{about}. {flag} shows {them}.", count(hidden, &format!("more {noun}")))
}

/// The findings of one code and severity, the largest first.
pub struct Group {
    pub(super) findings: Vec<Finding>,
    pub(super) counted: Counted,
    /// What the opening has already said about the first finding.
    pub(super) told: Told,
}

/// The parts of a finding that the opening of a report shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Told {
    pub message: bool,
    pub quote: bool,
    pub first_fix: bool,
}

/// The findings of a group that are only counted.
#[derive(Default)]
pub(super) struct Counted {
    pub findings: usize,
    pub bytes: u64,
    pub partitions: BTreeSet<Box<str>>,
}
