//! Runs the detectors of a scan.

use std::collections::HashSet;

use super::files::{abandoned, damage, directory, leftovers, time_index, topic_id, volume};
use super::handles::{Handle, TooManyHandles};
use super::{retention, traps};
use crate::findings::{Code, Finding};
use crate::format::names::DirState;
use crate::state::cluster::captures::broker_name;
use crate::state::{Assessment, BrokerView, Inputs};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &abandoned::CODE,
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
    &volume::VOLUME_FULL,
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
    findings.extend(volume::find(node));
    findings.extend(too_many_handles(node));
    findings
}

/// Compares the segments of a broker with the usual limits of the operating system.
fn too_many_handles(node: &BrokerView<'_>) -> Vec<Finding> {
    let partitions = node.broker.partitions().map(|(_, partition)| partition);
    let open = partitions.filter(|it| matches!(it.state, DirState::Live | DirState::Future));
    let segments = open.map(|partition| partition.segments.len() as u64).sum::<u64>();
    let name = broker_name(node.broker);
    let detect = |handle| TooManyHandles::detect(handle, &name, segments.into(), None);
    [Handle::File, Handle::Map].into_iter().filter_map(detect).map(|it| Finding::of(&it)).collect()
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
    let mut findings: Vec<Finding> = nodes
        .iter()
        .flat_map(|node| crate::findings::settings::of(&node.settings, node.broker.node_id))
        .collect();
    if nodes.is_empty() {
        findings.extend(crate::findings::settings::of(&case.settings, None));
        for (name, _) in case.settings.topics() {
            findings.extend(traps::of_config(Some(name), &case.settings.resolve(Some(name), None)));
        }
    }
    // Every node has the user's files among its settings.
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.message.clone()));
    findings.extend(
        case.captures.iter().flat_map(|capture| &capture.problems).map(directory::of_problem),
    );
    findings
}
