//! What a scan can notice. Each file holds a kind of finding, with its explanation.

use std::collections::HashSet;

use super::files::{damage, directory, leftovers, time_index, topic_id};
use super::retention::{
    contradiction, expired, future, overdue, policy, siblings, timestamps, watermark,
};
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::settings::Certainty;
use crate::state::{Assessment, BrokerView, Inputs, PartitionView};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &expired::CODE,
    &future::CODE,
    &timestamps::WRONG_UNIT,
    &timestamps::OLD_EVENT_TIME,
    &timestamps::NO_TIMESTAMP,
    &overdue::CODE,
    &watermark::CODE,
    &policy::COMPACT_ONLY,
    &policy::AWAITING_UPLOAD,
    &policy::ABOVE_SIZE_LIMIT,
    &siblings::CODE,
    &contradiction::CODE,
    &time_index::CODE,
    &damage::CRC_MISMATCH,
    &damage::TORN_TAIL,
    &damage::UNREADABLE_BYTES,
    &damage::OFFSETS_OUT_OF_ORDER,
    &damage::DECOMPRESSION_CAP,
    &directory::CHECKPOINT_CORRUPT,
    &directory::UNREADABLE_FILE,
    &directory::ARCHIVE_INCOMPLETE,
    &directory::FOREIGN_FILE,
    &directory::FOREIGN_DIRECTORY,
    &directory::UNCLEAN_SHUTDOWN,
    &directory::SETTINGS_UNKNOWN,
    &leftovers::CODE,
    &topic_id::CODE,
];

/// Whether a finding says why records stay too long or go too soon.
pub fn is_about_retention(finding: &Finding) -> bool {
    CODES
        .iter()
        .take_while(|code| **code != &damage::CRC_MISMATCH)
        .any(|code| *code == finding.code)
}

/// All that a scan finds on one node.
pub fn of_node(node: &BrokerView<'_>, verdicts: &[Assessment<'_>]) -> Vec<Finding> {
    let mut findings = of_files(node, verdicts);
    let life = overdue::Life::of(verdicts);
    for verdict in verdicts.iter().filter(|verdict| verdict.is_judged()) {
        let log = &verdict.log;
        let found = [
            expired::find(verdict),
            future::find(log),
            timestamps::wrong_unit(log),
            timestamps::old_event_time(verdict.in_force()),
            timestamps::no_timestamp(log),
            overdue::find(verdict, &life),
            watermark::find(log),
            policy::compact_only(log),
            policy::awaiting_upload(log),
            policy::above_size_limit(log),
            contradiction::find(verdict.in_force()),
        ];
        findings.extend(found.into_iter().flatten());
    }
    findings.extend(siblings::find(verdicts));
    let served = || verdicts.iter().map(|verdict| &verdict.log).filter(|log| log.is_served());
    findings.extend(served().flat_map(super::producers::transactions::find_all));
    findings.extend(super::cleaner::find_in(node, served()));
    findings
}

/// The findings on one node that are about the state of its files, and not about retention.
pub fn of_files(node: &BrokerView<'_>, verdicts: &[Assessment<'_>]) -> Vec<Finding> {
    let mut findings = directory::of_node(node);
    for verdict in verdicts {
        findings.extend(damage::find(&verdict.log));
        findings.extend(time_index::find(&verdict.log));
        findings.extend(leftovers::find(node.broker, &verdict.log));
    }
    // A listing does not show what is in partition.metadata.
    if node.capture.listing.is_none() {
        findings.extend(topic_id::find(node.broker));
    }
    findings
}

/// What is wrong with the inputs themselves: paths, archives and settings.
pub fn of_case(case: &Inputs, nodes: &[BrokerView<'_>]) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        nodes.iter().flat_map(|node| node.settings.findings(node.broker.node_id)).collect();
    // Every node has the user's files among its settings.
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.message.clone()));
    findings.extend(
        case.captures.iter().flat_map(|capture| &capture.problems).map(directory::of_problem),
    );
    findings
}

impl PartitionView<'_> {
    /// A finding about this partition.
    pub(super) fn finding(
        &self,
        code: &'static Code,
        severity: Severity,
        message: String,
    ) -> Finding {
        Finding::new(code, severity, message).in_partition(&self.partition.name)
    }

    /// A finding about one of its segments.
    pub(super) fn finding_in(
        &self,
        index: usize,
        code: &'static Code,
        severity: Severity,
        message: String,
    ) -> Finding {
        self.finding(code, severity, message)
            .in_file(self.partition.file(&self.partition.segments[index].log_name()))
    }

    /// A change to the topic's settings, if the directory names a topic.
    pub(super) fn alter(&self, summary: String, changes: &[(&str, Option<String>)]) -> Option<Fix> {
        Some(Fix::new(
            summary,
            Action::alter_topic(self.partition.topic.as_deref()?, changes.iter().cloned()),
        ))
    }

    /// How to learn the settings that the broker really runs with.
    pub(super) fn ask_broker(&self) -> Option<Fix> {
        let summary = "Ask the broker for its running settings, and give the output to --config.";
        Some(Fix::new(summary, Action::describe_configs(Some(self.partition.topic.as_deref()?))))
    }

    /// `severity`, unless the retention that it rests on is likely to be wrong: the metadata log is
    /// unreadable, or the cleaner has been here although no source says that the topic is compacted.
    pub(super) fn if_trusted(&self, severity: Severity) -> Severity {
        let seems_compacted =
            !self.config().compact && self.partition.checkpoints.first_dirty.is_some();
        match self.certainty() {
            Certainty::Unknown => Severity::Info,
            Certainty::Assumed if seems_compacted => Severity::Info,
            _ => severity,
        }
    }
}
