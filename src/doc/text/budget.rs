//! Chooses what to leave out so that a report fits its line budget.

use std::ops::Range;

use crate::doc::block::{Block, Group, Role};
use crate::doc::findings::Extent;
use crate::doc::{Doc, LONG_REPORT};
use crate::findings::Severity;

/// How the findings of one code are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupForm {
    /// A title, then messages and fixes.
    Details(Extent),
    /// The code, its partitions and its summary on one line.
    OneLine,
    /// Only the code, in a list with others.
    Named,
}

impl GroupForm {
    /// Whether a message is shown.
    pub fn has_details(self) -> bool {
        matches!(self, Self::Details(_))
    }

    /// Higher for shorter forms.
    fn rank(self) -> u8 {
        match self {
            Self::Details(_) => 0,
            Self::OneLine => 1,
            Self::Named => 2,
        }
    }
}

const SEVERAL: GroupForm = GroupForm::Details(Extent::first(3));
const ONE: GroupForm = GroupForm::Details(Extent::first(1));
const ONE_FIX: GroupForm = GroupForm::Details(Extent { fixes: 1, ..Extent::first(1) });
const NO_FIX: GroupForm = GroupForm::Details(Extent { fixes: 0, ..Extent::first(1) });

/// What is left out of a report.
#[derive(Clone, Debug)]
pub struct Cuts {
    /// The most rows of any table.
    pub rows: usize,
    /// The form of each group of findings, in the order of the document.
    pub groups: Vec<GroupForm>,
    /// For each section, whether it is left out.
    pub hidden: Vec<bool>,
    /// The most blocks of the opening.
    pub opening: usize,
}

/// One way to make a report shorter.
#[derive(Clone, Copy)]
enum Cut {
    Rows(usize),
    Group(usize, GroupForm),
    Section(usize),
    Opening(usize),
}

impl Cuts {
    /// Leaves nothing out.
    pub fn none(doc: &Doc) -> Self {
        Self {
            rows: usize::MAX,
            groups: groups(doc).map(|_| GroupForm::Details(Extent::ALL)).collect(),
            hidden: vec![false; doc.sections.len()],
            opening: usize::MAX,
        }
    }

    /// Cuts the least important parts until the report `fits`.
    pub fn fitting(doc: &Doc, fits: impl Fn(&Self) -> bool) -> Self {
        let mut cuts = Self { rows: doc.budget, ..Self::none(doc) };
        cuts.groups.fill(SEVERAL);
        for cut in order_of_cuts(doc) {
            if fits(&cuts) {
                break;
            }
            match cut {
                Cut::Rows(rows) => cuts.rows = cuts.rows.min(rows),
                // A cut never makes a group longer again.
                Cut::Group(index, form) if form.rank() < cuts.groups[index].rank() => {}
                Cut::Group(index, form) => cuts.groups[index] = form,
                Cut::Section(index) => cuts.hidden[index] = true,
                Cut::Opening(blocks) => cuts.opening = blocks,
            }
        }
        // The last cut may have freed enough lines for a small section that was cut before it.
        for index in 0..cuts.hidden.len() {
            if std::mem::take(&mut cuts.hidden[index]) {
                cuts.hidden[index] = !fits(&cuts);
            }
        }
        cuts
    }

    /// Whether a message or a fix is left out without a note of its own.
    pub fn hides_finding_details(&self, doc: &Doc) -> bool {
        groups(doc).zip(&self.groups).any(|(group, form)| match form {
            GroupForm::Details(extent) => group.loses_details(*extent),
            GroupForm::OneLine | GroupForm::Named => {
                group.loses_details(Extent { findings: 0, with_fixes: 0, fixes: 0 })
            }
        })
    }
}

fn groups(doc: &Doc) -> impl Iterator<Item = &Group> {
    doc.sections.iter().flat_map(|section| &section.blocks).filter_map(|block| match block {
        Block::Findings(group) => Some(group),
        _ => None,
    })
}

/// Every possible cut, from the one that loses least to the one that loses most.
fn order_of_cuts(doc: &Doc) -> Vec<Cut> {
    let severities: Vec<Severity> = groups(doc).map(Group::severity).collect();
    let all = severities.len();
    // Groups are sorted by severity, so the notes (severity `info`) are at the end.
    let problems = severities.iter().filter(|severity| **severity > Severity::Info).count();
    let errors = severities.iter().filter(|severity| **severity == Severity::Error).count();
    let shrink = |range: Range<usize>, form| range.rev().map(move |at| Cut::Group(at, form));
    let hide = |role: Role| {
        let sections = (1..doc.sections.len()).rev();
        sections
            .filter(move |at| doc.sections[*at].role == role && !doc.sections[*at].is_empty())
            .map(Cut::Section)
    };
    let rows = |range: Range<usize>| range.rev().map(Cut::Rows);
    let told = groups(doc).position(Group::is_told).map_or(0..0, |at| at..at + 1);
    let mut main_sections: Vec<Cut> = hide(Role::Main).collect();
    let first_section = main_sections.pop();

    let mut cuts: Vec<Cut> = shrink(0..all, ONE).collect();
    cuts.extend(shrink(problems..all, NO_FIX));
    cuts.extend(rows(12..LONG_REPORT));
    cuts.extend(hide(Role::Detail));
    cuts.extend(shrink(problems..all, GroupForm::OneLine));
    cuts.extend(shrink(0..problems, ONE_FIX));
    cuts.extend(shrink(told.clone(), GroupForm::OneLine));
    cuts.extend(rows(6..12));
    cuts.extend(shrink(1..problems, NO_FIX));
    cuts.extend(shrink(errors.max(2)..problems, GroupForm::OneLine));
    cuts.extend(rows(3..6));
    cuts.extend(shrink(errors.max(1)..problems, GroupForm::OneLine));
    cuts.extend(shrink(3..errors, GroupForm::OneLine));
    cuts.extend(shrink(problems.max(1)..all, GroupForm::Named));
    cuts.extend(main_sections);
    cuts.extend(shrink(1..problems, GroupForm::OneLine));
    cuts.extend(shrink(1..problems, GroupForm::Named));
    cuts.extend(shrink(0..all.min(1), GroupForm::OneLine));
    cuts.extend(first_section);
    let opening = doc.sections[0].blocks.iter().enumerate().take(doc.budget).rev();
    cuts.extend(
        opening.filter(|(_, block)| block.starts_a_point()).map(|(at, _)| Cut::Opening(at)),
    );
    cuts
}
