//! Findings as text: ranked, and grouped by code so that 4,000 alike take a few lines.

use anstyle::Style;

use super::page::{DIM, Page, severity_style};
use crate::base::text::{count, list};
use crate::base::units::size;
use crate::findings::{Finding, Fix, Severity};

/// How many findings of one code are spelled out, unless all are asked for.
const SHOWN_PER_CODE: usize = 3;
const INDENT: usize = 2;

/// Groups findings by code and severity, the gravest and largest first.
pub fn grouped(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut ranked: Vec<&Finding> = findings.iter().collect();
    ranked.sort_by_key(|finding| finding.rank());
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in ranked {
        let kind = |finding: &Finding| (finding.code.name, finding.severity);
        match groups.iter_mut().find(|group| kind(group[0]) == kind(finding)) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

/// Adds a section of findings. Without `all`, each code shows its largest few, and the fixes of
/// the first; among many codes, mere notes go without their fixes.
pub fn findings(page: &mut Page, findings: &[Finding], all: bool) {
    let groups = grouped(findings);
    let busy = groups.len() > SHOWN_PER_CODE;
    for group in groups {
        let first = group[0];
        page.gap();
        let times =
            if group.len() > 1 { format!(" ({} times)", group.len()) } else { String::new() };
        let title = format!("{}: {}{times}", first.severity.name(), first.code.name);
        page.styled(severity_style(first.severity), 0, &title);

        let (shown, rest) =
            group.split_at(if all { group.len() } else { group.len().min(SHOWN_PER_CODE) });
        for (number, finding) in shown.iter().enumerate() {
            one(page, finding);
            if all || (number == 0 && !(busy && first.severity == Severity::Info)) {
                finding.fixes.iter().for_each(|way_out| fix(page, way_out));
            }
        }
        if !rest.is_empty() {
            page.styled(DIM, INDENT, &summary_of(rest));
        }
    }
}

fn one(page: &mut Page, finding: &Finding) {
    let subject = finding.subject().map_or(String::new(), |name| format!("{name}: "));
    page.styled(Style::new(), INDENT, &format!("{subject}{}", finding.message));
    if let Some(file) = &finding.file {
        let position = finding.position.map_or(String::new(), |at| format!(", position {at}"));
        page.styled(DIM, INDENT, &format!("in {file}{position}"));
    }
}

/// Adds one way out, with its commands.
pub fn fix(page: &mut Page, fix: &Fix) {
    page.labelled(DIM, "  > ", &fix.summary);
    if let Some(command) = &fix.command {
        page.command(4, command);
    }
    if let Some(patch) = &fix.strimzi {
        page.styled(DIM, 4, "Strimzi reverts that command. There, change the KafkaTopic:");
        page.code(4, patch);
    }
}

fn summary_of(rest: &[&Finding]) -> String {
    let bytes = rest.iter().filter_map(|finding| finding.bytes).fold(0, u64::saturating_add);
    let mut names: Vec<&str> = rest.iter().filter_map(|f| f.partition.as_deref()).collect();
    names.dedup();
    let held = if bytes > 0 { format!(" ({})", size(bytes)) } else { String::new() };
    let places = if names.is_empty() { String::new() } else { format!(", in {}", list(names, 4)) };
    format!("And {}{held}{places}. --json lists every one.", count(rest.len(), "more finding"))
}
