//! A broker whose log cleaner does not run.

use crate::findings::action::Risk;
use crate::findings::{Code, Evidence, Fix, Severity};
use crate::settings::{Candidate, Resolved};

pub const CLEANER_DISABLED: Code = Code {
    name: "cleaner-disabled",
    summary: "The log cleaner is switched off, so compacted topics grow without limit",
    meaning: "With log.cleaner.enable=false or log.cleaner.threads=0, no compacted log shrinks, \
              whatever log.retention.* says. That includes __consumer_offsets, which grows with \
              every commit. Retention stops too for topics with compact,delete, because the \
              cleaner's thread applies it.",
    action: "Remove the setting and restart the broker. Do not set cleanup.policy=delete on \
             __consumer_offsets instead.",
};

/// The setting that switches the cleaner off.
pub(super) struct CleanerOff<'a>(pub &'a Candidate);

pub(super) fn detect(broker: &Resolved) -> Option<CleanerOff<'_>> {
    let off = |key, value| broker.get(key).filter(|it| it.known_value() == Some(value));
    off("log.cleaner.enable", "false")
        .or(off("log.cleaner.threads", "0"))
        .map(|it| CleanerOff(&it.winner))
}

impl Evidence for CleanerOff<'_> {
    fn code(&self) -> &'static Code {
        &CLEANER_DISABLED
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!(
            "The log cleaner is off ({}={}). __consumer_offsets and every other compacted topic \
             grow without limit, whatever the retention is.",
            self.0.key.name, self.0.value
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let on = if self.0.value == "0" { "1" } else { "true" };
        let summary = format!(
            "Set {}={on} and restart the broker. The cleaner then removes overwritten values, and \
             applies the retention of compact,delete topics.",
            self.0.key.name
        );
        vec![Fix::advice(summary).with_risk(Risk::ChangesBehavior)]
    }
}
