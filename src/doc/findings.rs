//! Turns findings and fixes into blocks, once for all back ends.

use std::collections::HashSet;

use super::block::{Block, Counted, Emphasis, Group, Told, more};
use crate::base::text::{count, list};
use crate::base::units::size;
use crate::findings::{Code, Finding, Fix, Severity};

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
///
/// Past the first `in_full` of a group, a finding is only counted, so its text is not copied.
pub fn grouped<'a>(findings: impl IntoIterator<Item = &'a Finding>, in_full: usize) -> Vec<Group> {
    let mut ranked: Vec<&Finding> = findings.into_iter().collect();
    ranked.sort_by_key(|finding| finding.rank());
    let kind = |finding: &Finding| (finding.code.name, finding.severity);
    let mut groups: Vec<Group> = Vec::new();
    for finding in ranked {
        match groups.iter_mut().find(|group| kind(&group.findings[0]) == kind(finding)) {
            Some(group) if group.findings.len() < in_full => group.findings.push(finding.clone()),
            Some(group) => group.counted.add(finding),
            None => groups.push(Group {
                findings: vec![finding.clone()],
                counted: Counted::default(),
                told: Told::default(),
            }),
        }
    }
    groups
}

impl Counted {
    fn add(&mut self, finding: &Finding) {
        self.findings += 1;
        self.bytes = self.bytes.saturating_add(finding.bytes.unwrap_or(0));
        let is_new = |name: &&str| !self.partitions.contains(*name);
        let name = finding.partition.as_deref().filter(is_new);
        self.partitions.extend(name.map(Box::from));
    }
}

impl Group {
    /// The code that the findings share.
    pub fn code(&self) -> &'static Code {
        self.findings[0].code
    }

    /// The severity that the findings share.
    pub fn severity(&self) -> Severity {
        self.findings[0].severity
    }

    /// The number of findings, which is at least 1.
    pub fn size(&self) -> usize {
        self.findings.len() + self.counted.findings
    }

    /// Whether `extent` leaves out a message or a fix of the first finding that the opening lacks.
    pub fn loses_details(&self, extent: Extent) -> bool {
        let fixes = extent.fixes.max(usize::from(self.told.first_fix));
        (extent.findings == 0 && !self.told.message) || fixes < self.findings[0].fixes.len()
    }

    /// Whether the opening shows the fix of the first finding.
    pub fn is_told(&self) -> bool {
        self.told.first_fix
    }

    /// Records what the opening shows of `finding`, if it is in this group, and moves it to the front.
    pub fn mark_told(&mut self, finding: &Finding, told: Told) {
        if let Some(place) = self.findings.iter().position(|own| own == finding) {
            self.findings[..=place].rotate_right(1);
            self.told = told;
        }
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
        const NAMED: usize = 2;
        let (mut seen, counted) = (HashSet::new(), &self.counted.partitions);
        let whole = self.findings.iter().skip(first).filter_map(|it| it.partition.as_deref());
        let mut names: Vec<&str> = whole.filter(|name| seen.insert(*name)).collect();
        let total = counted.len() + names.iter().filter(|name| !counted.contains(**name)).count();
        names.extend(counted.iter().map(|it| &**it).filter(|it| !seen.contains(it)).take(NAMED));
        let names = names.into_iter().chain(std::iter::repeat("")).take(total);
        if total == 0 { String::new() } else { format!(" in {}", list(names, NAMED)) }
    }

    /// The blocks of each finding that is shown.
    pub fn each(&self, extent: Extent) -> impl Iterator<Item = Vec<Block>> {
        self.findings.iter().take(extent.findings).enumerate().map(move |(index, finding)| {
            let told = if index == 0 { self.told } else { Told::default() };
            let (subject, text) = match told.message {
                true => (None, String::new()),
                false => (finding.subject(), finding.message.clone()),
            };
            let mut blocks = vec![Block::Item { subject, text, detail: place(finding) }];
            blocks.extend(quote_blocks(finding).into_iter().filter(|_| !told.quote));
            let fixes = if index < extent.with_fixes { extent.fixes } else { 0 };
            for (index, fix) in
                finding.fixes.iter().enumerate().take(fixes).skip(usize::from(told.first_fix))
            {
                let label = if index == 0 { "Fix" } else { "Or" };
                blocks.extend(fix_blocks(label, fix));
            }
            blocks
        })
    }

    /// The note on the findings after the first `shown`. `flag` shows them.
    pub fn rest(&self, shown: usize, flag: &str) -> Option<Block> {
        let whole = self.findings.get(shown..).unwrap_or_default();
        let rest = Some(whole.len() + self.counted.findings).filter(|rest| *rest > 0)?;
        let bytes = whole.iter().filter_map(|it| it.bytes);
        let bytes = bytes.fold(self.counted.bytes, u64::saturating_add);
        let held = if bytes > 0 { format!(" ({})", size(bytes)) } else { String::new() };
        let text = more(rest, "finding", &(held + &self.places(shown)), flag);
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

/// The lines of a broker's log that show a finding, after their file and line number.
pub fn quote_blocks(finding: &Finding) -> Vec<Block> {
    let Some(quote) = &finding.quote else { return Vec::new() };
    let name = quote.file.rsplit('/').next().unwrap_or(&quote.file);
    let quoted = |text: &String| Block::Line {
        label: String::new(),
        emphasis: Emphasis::Dim,
        text: text.clone(),
    };
    let place = Block::line("Log", format!("{name}, line {}:", quote.line));
    [place].into_iter().chain(quote.lines.iter().map(quoted)).collect()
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
