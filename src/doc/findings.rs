//! Turns findings, fixes and unchecked parts into blocks, once for all back ends.

use super::block::{Block, Emphasis, more};
use super::{Doc, Headline};
use crate::base::text::{count, list};
use crate::base::units::size;
use crate::findings::{Code, Conclusion, Finding, Fix, Severity, Unchecked};

/// The most `Unchecked` lines that a report shows by default.
const UNCHECKED_LINES: usize = 3;

/// The findings of one code and severity, the largest first.
pub struct Group(Vec<Finding>);

/// How much of a group is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The number of findings whose message is shown.
    pub findings: usize,
    /// The number of those whose fixes are shown.
    pub with_fixes: usize,
    /// The number of fixes shown for each.
    pub fixes: usize,
}

impl Extent {
    /// Every finding with every fix.
    pub const ALL: Self = Self { findings: usize::MAX, with_fixes: usize::MAX, fixes: usize::MAX };

    /// The first few findings, and the fixes of the first.
    pub const fn first(findings: usize) -> Self {
        Self { findings, with_fixes: 1, ..Self::ALL }
    }
}

/// Groups findings by code and severity, the most severe and largest first.
pub fn grouped<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Group> {
    let mut ranked: Vec<&Finding> = findings.into_iter().collect();
    ranked.sort_by_key(|finding| finding.rank());
    let kind = |finding: &Finding| (finding.code.name, finding.severity);
    let mut groups: Vec<Group> = Vec::new();
    for finding in ranked {
        match groups.iter_mut().find(|group| kind(&group.0[0]) == kind(finding)) {
            Some(group) => group.0.push(finding.clone()),
            None => groups.push(Group(vec![finding.clone()])),
        }
    }
    groups
}

impl Group {
    /// The code that the findings share.
    pub fn code(&self) -> &'static Code {
        self.0[0].code
    }

    /// The severity that the findings share.
    pub fn severity(&self) -> Severity {
        self.0[0].severity
    }

    /// The number of findings, which is at least 1.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// The number of fixes of the first finding.
    pub fn first_fixes(&self) -> usize {
        self.0[0].fixes.len()
    }

    /// The code, with the number of findings if there are several.
    pub fn title(&self) -> String {
        match self.size() {
            1 => self.code().name.to_owned(),
            many => format!("{} ({})", self.code().name, count(many, "time")),
        }
    }

    /// The partitions of the findings from position `first` on, as ` in a, b and 7 more`.
    pub fn places(&self, first: usize) -> String {
        let mut names: Vec<&str> =
            self.0[first..].iter().filter_map(|it| it.partition.as_deref()).collect();
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(*name));
        if names.is_empty() { String::new() } else { format!(" in {}", list(names, 2)) }
    }

    /// The blocks of each finding that is shown.
    pub fn each(&self, extent: Extent) -> impl Iterator<Item = Vec<Block>> {
        self.0.iter().take(extent.findings).enumerate().map(move |(index, finding)| {
            let (subject, text) = (finding.subject(), finding.message.clone());
            let mut blocks = vec![Block::Item { subject, text, detail: place(finding) }];
            let fixes = if index < extent.with_fixes { extent.fixes } else { 0 };
            for (index, fix) in finding.fixes.iter().take(fixes).enumerate() {
                let label = if index == 0 { "Fix" } else { "Or" };
                blocks.extend(fix_blocks(label, fix));
            }
            blocks
        })
    }

    /// The note on the findings after the first `shown`. `flag` shows them.
    pub fn rest(&self, shown: usize, flag: &str) -> Option<Block> {
        let rest = self.0.get(shown..).filter(|rest| !rest.is_empty())?;
        let bytes = rest.iter().filter_map(|finding| finding.bytes).fold(0, u64::saturating_add);
        let held = if bytes > 0 { format!(" ({})", size(bytes)) } else { String::new() };
        let text = more(rest.len(), "finding", &(held + &self.places(shown)), flag);
        Some(Block::Item { subject: None, text: String::new(), detail: Some(text) })
    }

    /// The blocks of the findings that are shown, and the note on the others.
    pub fn blocks(&self, extent: Extent) -> Vec<Block> {
        self.each(extent).flatten().chain(self.rest(extent.findings, "--all")).collect()
    }
}

fn place(finding: &Finding) -> Option<String> {
    let position = finding.position.map_or(String::new(), |at| format!(", position {at}"));
    finding.file.as_ref().map(|file| format!("in {file}{position}"))
}

/// A labelled line for the fix, its warning, and its command or its edit of a file.
pub fn fix_blocks(label: &str, fix: &Fix) -> Vec<Block> {
    let instruction = fix.patch.as_ref().map_or(String::new(), |it| format!(" {}", it.instruction));
    let mut blocks = vec![Block::line(label, format!("{}{instruction}", fix.summary))];
    let warning = |text| Block::Line { label: "Warning".into(), emphasis: Emphasis::Danger, text };
    blocks.extend(fix.warning.clone().map(warning));
    blocks.extend(fix.command.clone().map(Block::Command));
    let patch = fix.patch.as_ref();
    blocks.extend(patch.map(|it| Block::Code { language: it.language, text: it.text.clone() }));
    blocks
}

impl Doc {
    /// Finishes a report. Lists what was not checked at the end of the opening, and replaces an
    /// all-clear verdict that `conclusion` does not support.
    pub fn conclude(&mut self, conclusion: &Conclusion) {
        let gap = conclusion.unchecked().iter().find(|entry| entry.is_gap());
        let worse = match (conclusion.failures().next(), gap) {
            (Some(failure), _) => Some(match failure.subject() {
                Some(subject) => format!("{subject}: {}.", failure.code.summary),
                None => format!("{}.", failure.code.summary),
            }),
            (None, Some(gap)) => Some(format!("Unknown: could not check {}.", gap.what)),
            (None, None) => None,
        };
        if let Some(text) = worse.filter(|_| self.verdict.as_ref().is_none_or(|it| it.is_all_clear))
        {
            let demoted = self.verdict.replace(Headline { text, is_all_clear: false });
            let demoted = demoted.map(|headline| Block::line("Otherwise", headline.text));
            self.sections[0].blocks.splice(0..0, demoted);
        }
        let lines = unchecked_lines(conclusion.unchecked(), self.limit(UNCHECKED_LINES));
        self.sections[0].blocks.extend(lines);
    }
}

/// One line for each reason, up to `most` lines.
fn unchecked_lines(entries: &[Unchecked], most: usize) -> Vec<Block> {
    let mut reasons: Vec<Vec<&Unchecked>> = Vec::new();
    let mut places = std::collections::HashMap::new();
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
