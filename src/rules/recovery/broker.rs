//! The checks that a broker makes at startup besides loading each log, as in Kafka's `LogManager`
//! and `KafkaRaftLog`.

use super::Effect;
use crate::format::names::FileKind;

/// The topic id that the metadata log always has.
pub const METADATA_TOPIC_ID: &str = "AAAAAAAAAAAAAAAAAAAAAQ";

/// The effect on startup if the broker cannot parse a file of this kind.
///
/// Kafka reports a malformed checkpoint as a disk failure, even where its log message says that it
/// will continue without the file.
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

/// Why a KRaft broker renames a partition's directory to `*-stray`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stray {
    NoTopicId,
    /// The metadata has no partition of this number under the log's topic id.
    UnknownTopicId,
    /// The partition's replicas are on other brokers.
    NotAssigned,
}

/// Whether a KRaft broker treats a log as a stray. `replicas` returns the brokers that the metadata
/// lists for this partition under a topic id.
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

/// The end offset of the metadata log after it is compared with its newest snapshot. A log that
/// ends before the snapshot is discarded in favour of the snapshot. `None` if no snapshot covers
/// the offsets before the log start, which stops the broker.
pub fn metadata_log_end(
    (start_offset, end_offset): (i64, i64),
    snapshot_end: Option<i64>,
) -> Option<i64> {
    let snapshot_end = snapshot_end.unwrap_or(0);
    (snapshot_end >= start_offset).then_some(end_offset.max(snapshot_end))
}
