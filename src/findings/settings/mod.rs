//! Findings about the settings themselves: refused, misplaced, overruled, ignored or unreadable.

mod ignored;
mod invalid;
mod misplaced;
mod overruled;
mod unread;

use super::origin::at;
use super::{Code, Finding, Severity, Unchecked, traps};
use crate::settings::{Remark, RemarkKind, SavedRemark, Settings};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &ignored::COMMENTED_OUT_SETTING,
    &ignored::IGNORED_SETTING,
    &invalid::INVALID_SETTING,
    &misplaced::TOPIC_KEY_AT_BROKER_LEVEL,
    &misplaced::UNKNOWN_SETTING,
    &overruled::CONFIG_NOT_RUNNING,
    &overruled::SHADOWED_SETTING,
    &unread::SKIPPED_INPUT,
];

/// Everything that the settings alone show, as `broker` sees them: mistakes in the files, and the
/// traps that need neither a disk nor a write rate. Ask once the disk's settings have been added.
pub fn of(settings: &Settings, broker: Option<i32>) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        settings.remarks(broker).iter().filter_map(of_remark).collect();
    findings.extend(traps::of_cluster(settings, broker));
    findings
}

/// A remark as a bundle keeps it.
pub fn saved(remark: &Remark) -> Option<SavedRemark> {
    of_remark(remark).map(|it| (it.code.name.into(), it.severity.name().into(), it.message))
}

fn of_remark(remark: &Remark) -> Option<Finding> {
    let finding = match &remark.kind {
        RemarkKind::Misplaced(evidence) => Finding::of(evidence),
        RemarkKind::Invalid(evidence) => Finding::of(evidence),
        RemarkKind::Overruled(evidence) => Finding::of(evidence),
        RemarkKind::Ignored(evidence) => Finding::of(evidence),
        RemarkKind::Unread(evidence) => Finding::of(evidence),
        RemarkKind::Saved(saved) => return Restored::of(saved).as_ref().map(Finding::of),
    };
    Some(at(&remark.origin, finding))
}

/// A finding that was made when a bundle was written.
struct Restored<'a> {
    code: &'static Code,
    severity: Severity,
    message: &'a str,
}

impl<'a> Restored<'a> {
    fn of((code, severity, message): &'a SavedRemark) -> Option<Self> {
        let mut severities = [Severity::Info, Severity::Warning, Severity::Error].into_iter();
        let code = CODES.iter().find(|known| known.name == code)?;
        Some(Self { code, severity: severities.find(|known| known.name() == severity)?, message })
    }
}

impl super::Evidence for Restored<'_> {
    fn code(&self) -> &'static Code {
        self.code
    }

    fn severity(&self) -> Severity {
        self.severity
    }

    fn message(&self) -> String {
        self.message.to_owned()
    }

    fn gap(&self) -> Option<Unchecked> {
        let is_gap = *self.code == unread::SKIPPED_INPUT && self.severity > Severity::Info;
        is_gap.then(|| {
            Unchecked::gap("the bundle's settings", "part of a --config file was not understood")
        })
    }
}

/// ` for orders`, or nothing.
fn for_topic(topic: Option<&str>) -> String {
    topic.map_or(String::new(), |topic| format!(" for {topic}"))
}
