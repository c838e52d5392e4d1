//! What a scan can notice. Each file holds a kind of finding, with its explanation.

use std::collections::HashSet;

use super::files::{damage, directory, leftovers, time_index, topic_id};
use super::retention;
use crate::findings::{Code, Finding};
use crate::state::{Assessment, BrokerView, Inputs};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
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
    retention::CODES.contains(&finding.code) || finding.code == &time_index::CODE
}

/// All that a scan finds on one node.
pub fn of_node(node: &BrokerView<'_>, verdicts: &[Assessment<'_>]) -> Vec<Finding> {
    let mut findings = of_files(node, verdicts);
    findings.extend(retention::of_node(node, verdicts));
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
