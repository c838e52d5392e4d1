//! What brokers' own logs show: the first cause of each failure, and the errors that are not
//! recognized.

mod fault;
mod fixes;
mod recovery;
mod unrecognized;

pub use self::unrecognized::LOG_ERROR;
use super::{Code, Finding, Severity};
use crate::state::Inputs;
use crate::state::broker_logs::NodeLog;

/// The kinds of finding that only a log raises.
pub const CODES: &[&Code] = &[
    &fault::CLEANER_FAILED,
    &fault::DISK_FAILED,
    &fault::LOG_DIR_LOCKED,
    &fault::LOG_TRUNCATED,
    &fault::SEGMENT_MISSING,
    &fault::WINDOWS_FILE_LOCK,
    &recovery::CODE,
    &LOG_ERROR,
];

/// The findings of one node's logs, the earliest cause first.
pub fn of_node(node: &NodeLog<'_>) -> Vec<Finding> {
    fault::find(node)
        .into_iter()
        .chain(recovery::find(node))
        .chain(unrecognized::find(node))
        .collect()
}

/// Adds what the logs of a case show to the findings about its data. Where both show the same
/// fault, the finding about the data gets the quote.
pub fn add(inputs: &Inputs, logs: &[NodeLog<'_>], findings: &mut Vec<Finding>) {
    let brokers = || inputs.captures.iter().flat_map(|capture| &capture.brokers);
    let is_one_node = logs.len() <= 1 && brokers().count() <= 1;
    let of_data = findings.len();
    for node in logs {
        for mut found in of_node(node) {
            found.broker = node.node_id.filter(|_| !is_one_node);
            let is_same = |other: &&mut Finding| {
                let agree =
                    |a: Option<_>, b: Option<_>| a.zip(b).is_none_or(|(a, b): (&String, _)| a == b);
                other.code == found.code
                    && agree(other.partition.as_ref(), found.partition.as_ref())
                    && (other.broker.is_none()
                        || other.broker == found.broker
                        || fault::is_state(found.code))
            };
            if let Some(same) = findings[..of_data].iter_mut().find(is_same) {
                same.quote = same.quote.take().or(found.quote);
                continue;
            }
            // The data is newer than the log, and no longer shows the fault.
            let mut partitions = brokers().flat_map(|broker| broker.partitions());
            if fault::is_state(found.code)
                && partitions.any(|(_, it)| found.partition.as_ref() == Some(&it.name))
            {
                found.severity = Severity::Info;
            }
            findings.push(found);
        }
    }
}
