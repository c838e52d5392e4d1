//! The settings that Kafka gives its own logs, whatever the broker's defaults are.

use std::sync::Arc;

use super::keys::Spelling;
use super::source::{Candidate, Level, Origin};
pub use crate::format::names::METADATA_TOPIC;

/// Topic keys with their values. A value that is a broker key stands for that key's value.
const OWN: [(&str, &[(&str, &str)]); 5] = [
    (
        "__consumer_offsets",
        &[
            ("cleanup.policy", "compact"),
            ("compression.type", "producer"),
            ("segment.bytes", "offsets.topic.segment.bytes"),
        ],
    ),
    (
        "__transaction_state",
        &[
            ("cleanup.policy", "compact"),
            ("compression.type", "uncompressed"),
            ("min.insync.replicas", "transaction.state.log.min.isr"),
            ("segment.bytes", "transaction.state.log.segment.bytes"),
            ("unclean.leader.election.enable", "false"),
        ],
    ),
    (
        "__share_group_state",
        &[
            ("cleanup.policy", "delete"),
            ("compression.type", "producer"),
            ("min.insync.replicas", "share.coordinator.state.topic.min.isr"),
            ("retention.ms", "-1"),
            ("segment.bytes", "share.coordinator.state.topic.segment.bytes"),
        ],
    ),
    (
        "__remote_log_metadata",
        &[("cleanup.policy", "delete"), ("remote.storage.enable", "false"), ("retention.ms", "-1")],
    ),
    (
        METADATA_TOPIC,
        &[
            ("cleanup.policy", "delete"),
            ("max.message.bytes", "8388608"),
            ("retention.bytes", "-1"),
            ("retention.ms", "-1"),
            ("segment.bytes", "metadata.log.segment.bytes"),
            ("segment.ms", "metadata.log.segment.ms"),
        ],
    ),
];

/// Whether Kafka creates this topic itself.
pub fn is_internal(topic: &str) -> bool {
    OWN.iter().any(|(name, _)| *name == topic)
}

/// What an internal topic is created with, given the broker's values, strongest first.
pub(super) fn settings(topic: &str, broker: &[Arc<Candidate>]) -> Vec<Arc<Candidate>> {
    let own = OWN.iter().filter(|(name, _)| *name == topic).flat_map(|(_, own)| *own);
    own.filter_map(|(key, value)| {
        let key = Spelling::of_topic(key)?;
        let made =
            |value: &str| Candidate::new(key, value.into(), Level::Internal, Origin::BuiltIn);
        let Some(from) = Spelling::of_broker(value) else { return Some(made(value)) };
        let found = broker.iter().find(|candidate| candidate.key.index == from.index)?;
        Some(Candidate { source: format!("{value}: {}", found.source), ..made(&found.value) })
    })
    .map(Arc::new)
    .collect()
}
