//! Findings about records that stay too long, or are deleted too soon.

mod contradiction;
mod event_time;
mod expired;
mod fixes;
pub mod future;
pub mod ignored_limit;
mod no_timestamp;
pub mod overdue;
pub mod repartition;
mod siblings;
mod size_limit;
mod timestamp_unit;
mod unchecked;
pub mod uploads;
mod watermark;

pub use fixes::ask_broker;
pub use unchecked::unchecked;

use super::{Code, Evidence, Finding, Severity};
use crate::base::units::HOUR;
use crate::settings::Certainty;
use crate::state::{Assessment, BrokerView, PartitionView};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &contradiction::CODE,
    &event_time::CODE,
    &expired::AGE_UNKNOWN,
    &expired::CODE,
    &future::CODE,
    &ignored_limit::CODE,
    &no_timestamp::CODE,
    &overdue::CODE,
    &repartition::CODE,
    &siblings::CODE,
    &size_limit::CODE,
    &timestamp_unit::CODE,
    &uploads::LOCAL_RETENTION_EXCEEDED,
    &uploads::UPLOAD_STALLED,
    &watermark::CODE,
];

/// The retention findings on one broker. `assessments` are those of its partitions.
pub fn of_node(node: &BrokerView<'_>, assessments: &[Assessment<'_>]) -> Vec<Finding> {
    let activity = overdue::LastActivity::of(assessments);
    let mut findings = Vec::new();
    for assessment in assessments.iter().filter(|assessment| assessment.is_judged()) {
        let (log, in_force) = (&assessment.log, assessment.in_force());
        let found = [
            expired::find(assessment),
            expired::find_unknown_age(log),
            future::find(log),
            timestamp_unit::find(log),
            event_time::find(in_force),
            no_timestamp::find(log),
            overdue::find(in_force, &activity),
            watermark::find(log),
            ignored_limit::find(log),
            uploads::find(log),
            size_limit::find(log),
            repartition::find(node, log),
            contradiction::find(in_force),
        ];
        findings.extend(found.into_iter().flatten());
    }
    findings.extend(siblings::find(assessments));
    findings
}

/// Whether records are further past their retention than those of a healthy partition.
fn is_far_past(over_ms: i64, retention_ms: i64) -> bool {
    over_ms > HOUR && over_ms > retention_ms / 2
}

/// A warning, or only a note if the retention that it rests on is likely to be wrong. That is so
/// when the metadata log is unreadable, or when the cleaner has been through a log that no source
/// calls compacted.
fn warning_if_trusted(log: &PartitionView<'_>) -> Severity {
    let seems_compacted = !log.config().compact && log.partition.checkpoints.first_dirty.is_some();
    match log.certainty() {
        Certainty::Unknown => Severity::Info,
        Certainty::Assumed if seems_compacted => Severity::Info,
        _ => Severity::Warning,
    }
}

/// A finding about the segment at `index`.
fn in_segment(evidence: &impl Evidence, log: &PartitionView<'_>, index: usize) -> Finding {
    let (partition, segment) = (log.partition, &log.partition.segments[index]);
    let finding = Finding::of(evidence).in_partition(&partition.name);
    finding.in_file(partition.file(&segment.log_name())).at_offset(segment.base_offset)
}
