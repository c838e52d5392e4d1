//! What a start does beyond loading each log: Kafka's `LogManager` and `KafkaRaftLog`.

use super::Effect;
use crate::format::names::FileKind;

/// The topic id that the metadata log always has.
pub const METADATA_TOPIC_ID: &str = "AAAAAAAAAAAAAAAAAAAAAQ";

/// What a file of this kind does to a start if the broker cannot parse it.
///
/// Kafka reports a malformed checkpoint as a failure of the disk, even where it then logs that it
/// will do without the file.
pub fn effect_of_malformed(kind: FileKind) -> Option<Effect> {
    match kind {
        FileKind::MetaProperties | FileKind::QuorumState => Some(Effect::Exit),
        FileKind::LeaderEpochs
        | FileKind::PartitionMetadata
        | FileKind::RecoveryPoints
        | FileKind::LogStartOffsets
        | FileKind::HighWatermarks
        | FileKind::CleanerOffsets => Some(Effect::DirOffline),
        _ => None,
    }
}

/// Why a KRaft broker sets a log aside as a stray.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stray {
    NoTopicId,
    /// The metadata has no partition of this number under the log's topic id.
    UnknownTopicId,
    /// The partition's replicas are on other brokers.
    NotAssigned,
}

/// Whether a KRaft broker sets a log aside. `replicas` gives the brokers that the metadata lists for
/// this partition under a topic id.
pub fn stray<'a>(
    topic_id: Option<&str>,
    node_id: i32,
    replicas: impl FnOnce(&str) -> Option<&'a [i32]>,
) -> Option<Stray> {
    match topic_id.map(replicas) {
        None => Some(Stray::NoTopicId),
        Some(None) => Some(Stray::UnknownTopicId),
        Some(Some(replicas)) => (!replicas.contains(&node_id)).then_some(Stray::NotAssigned),
    }
}

/// The end of the metadata log once it has been set against the end of its newest snapshot. A log
/// that falls short of the snapshot is dropped for it. `None` if no snapshot covers the offsets
/// before the log's start, which stops the broker.
pub fn metadata_log_end(
    (start_offset, end_offset): (i64, i64),
    snapshot_end: Option<i64>,
) -> Option<i64> {
    let snapshot_end = snapshot_end.unwrap_or(0);
    (snapshot_end >= start_offset).then_some(end_offset.max(snapshot_end))
}
