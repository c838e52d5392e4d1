//! The opening of a report: the verdict, the cause, the action, and what was not checked.

use std::collections::{HashMap, HashSet};

use super::block::{Block, Emphasis, Told, more};
use super::findings::quote_blocks;
use super::{Doc, Headline};
use crate::base::text::{grouped, list};
use crate::findings::{Conclusion, Finding, Severity, Unchecked};

/// The most `Unchecked` lines that a report shows by default.
const UNCHECKED_LINES: usize = 3;
/// A longer first sentence of a finding is not used as the verdict.
const MAX_VERDICT_CHARS: usize = 130;
/// The cause takes about three lines at 80 columns, so that the action follows soon.
const MAX_CAUSE_CHARS: usize = 190;

impl Doc {
    /// Opens the report with the worst of `found`: its first sentence is the verdict, and `Cause`
    /// and `Fix` follow. Returns false, and adds nothing, if there is no warning and no error.
    pub fn lead_with(&mut self, found: &[Finding]) -> bool {
        let Some(finding) = worst(found) else { return false };
        let subject = subject(finding, found);
        let mut message = sentences(&finding.message);
        let verdict = match message.first() {
            Some(first) if subject.len() + first.len() <= MAX_VERDICT_CHARS => {
                message.remove(0).to_owned()
            }
            _ => format!("{}.", finding.code.summary),
        };
        self.verdict(subject + &verdict);
        let cause =
            if message.is_empty() { sentences(finding.code.meaning) } else { message.clone() };
        let shown = fitting(&cause);
        self.line("Cause", cause[..shown].join(" "));
        self.fix_of(finding);
        let message = shown >= message.len();
        self.told = Some((finding.clone(), Told { message, quote: true, first_fix: true }));
        true
    }

    /// Adds the message of a finding as the `Cause` of a verdict that the view has worded, and its fix.
    pub fn cause_of(&mut self, finding: &Finding) {
        self.line("Cause", &finding.message);
        self.fix_of(finding);
        self.told = Some((finding.clone(), Told { message: true, quote: true, first_fix: true }));
    }

    /// Adds the first fix of a finding, or else the general advice for its code. The list of
    /// findings does not repeat that fix.
    pub fn fix_of(&mut self, finding: &Finding) {
        quote_blocks(finding).into_iter().for_each(|block| self.push(block));
        match finding.fixes.first() {
            Some(fix) => self.fix(fix),
            None => {
                let advice = sentences(finding.code.action);
                self.line("Fix", advice[..fitting(&advice)].join(" "));
            }
        }
        self.told = Some((finding.clone(), Told { message: false, quote: true, first_fix: true }));
    }

    /// Finishes a report. Replaces an all-clear verdict that `conclusion` does not support, and
    /// lists what was not checked at the end of the opening.
    pub fn conclude(&mut self, conclusion: &Conclusion) {
        if self.verdict.as_ref().is_none_or(|headline| headline.is_all_clear) {
            self.correct_all_clear(conclusion);
        }
        let lines = unchecked_lines(conclusion.unchecked(), self.limit(UNCHECKED_LINES));
        self.sections[0].blocks.extend(lines);
        let Some((finding, told)) = &self.told else { return };
        for block in self.sections.iter_mut().flat_map(|section| &mut section.blocks) {
            if let Block::Findings(group) = block {
                group.mark_told(finding, *told);
            }
        }
    }

    fn correct_all_clear(&mut self, conclusion: &Conclusion) {
        let failures: Vec<Finding> = conclusion.failures().cloned().collect();
        let mut lead = Self::new(self.all);
        if !lead.lead_with(&failures) {
            let Some(gap) = conclusion.unchecked().iter().find(|it| it.is_gap()) else { return };
            let of = gap.partition.as_ref().filter(|name| !gap.what.contains(*name));
            let of = of.map_or(String::new(), |name| format!(" of {name}"));
            lead.verdict(format!("Unknown: could not check {}{of}.", gap.what));
        }
        let label = if failures.is_empty() { "So far" } else { "Otherwise" };
        let demoted = std::mem::replace(&mut self.verdict, lead.verdict);
        let demoted = demoted.map(|Headline { text, .. }| Block::line(label, text));
        self.sections[0]
            .blocks
            .splice(0..0, lead.sections.remove(0).blocks.into_iter().chain(demoted));
        self.told = lead.told.or(self.told.take());
    }
}

/// The most severe finding above `info`. Of equally severe ones, a problem precedes a gap.
pub fn worst(found: &[Finding]) -> Option<&Finding> {
    let problems = found.iter().filter(|finding| finding.severity > Severity::Info);
    problems.min_by_key(|it| (std::cmp::Reverse(it.severity), it.gap.is_some(), it.rank()))
}

/// The start of a verdict, as `orders-0 (and 2 more partitions): `. It is empty if the message
/// already names its subject.
fn subject(finding: &Finding, found: &[Finding]) -> String {
    let alike =
        found.iter().filter(|it| (it.code, it.severity) == (finding.code, finding.severity));
    let partitions: HashSet<_> = alike.filter_map(|it| it.partition.as_ref()).collect();
    let name = finding.partition.as_ref();
    let is_named = name.is_some_and(|name| finding.message.starts_with(name));
    match (finding.subject(), partitions.len()) {
        (Some(subject), many @ 2..) => format!("{subject} (and {} more): ", grouped(many - 1)),
        (Some(subject), _) if !is_named => format!("{subject}: "),
        _ => String::new(),
    }
}

/// Splits a message for layout. A sentence ends at a full stop that a space follows.
fn sentences(text: &str) -> Vec<&str> {
    text.split_inclusive(". ").map(str::trim_end).collect()
}

/// How many of the first `sentences` fit in a labelled line. The first one always counts.
fn fitting(sentences: &[&str]) -> usize {
    let mut chars = 0;
    let fits = |sentence: &&&str| {
        let is_first = chars == 0;
        chars += sentence.len() + 1;
        is_first || chars <= MAX_CAUSE_CHARS
    };
    sentences.iter().take_while(fits).count()
}

/// One line for each reason, up to `most` lines.
fn unchecked_lines(entries: &[Unchecked], most: usize) -> Vec<Block> {
    let mut reasons: Vec<Vec<&Unchecked>> = Vec::new();
    let mut places = HashMap::new();
    for entry in entries {
        let place = *places.entry((&entry.why, entry.is_gap())).or_insert(reasons.len());
        reasons.resize_with(reasons.len().max(place + 1), Vec::new);
        reasons[place].push(entry);
    }
    let line = |(index, same): (usize, &Vec<&Unchecked>)| {
        let mut what: Vec<&str> = same.iter().map(|entry| entry.what.as_str()).collect();
        what.dedup();
        let mut names: Vec<&str> = same.iter().filter_map(|it| it.partition.as_deref()).collect();
        names.dedup();
        names.retain(|name| !what[0].contains(name) && what.len() == 1);
        let of = if names.is_empty() { String::new() } else { format!(" of {}", list(names, 2)) };
        Block::Line {
            label: if index == 0 { "Unchecked" } else { "" }.to_owned(),
            emphasis: if same[0].is_gap() { Emphasis::Plain } else { Emphasis::Dim },
            text: format!("{}{of}: {}.", list(what, most.max(2) - 1), same[0].why),
        }
    };
    let shown = if reasons.len() > most { most - 1 } else { most };
    let mut lines: Vec<Block> = reasons.iter().enumerate().take(shown).map(line).collect();
    if reasons.len() > shown {
        let text = more(reasons.len() - shown, "reason", "", "--all");
        lines.push(Block::Line { label: String::new(), emphasis: Emphasis::Dim, text });
    }
    lines
}
