//! The checks that a broker makes at startup besides loading each log, as in Kafka's `LogManager`
//! and `KafkaRaftLog`.

use super::Effect;
use crate::format::names::FileKind;
use crate::settings::{KafkaVersion, Release};

/// The topic id that the metadata log always has.
pub const METADATA_TOPIC_ID: &str = "AAAAAAAAAAAAAAAAAAAAAQ";

/// From this release on, a KRaft broker renames a stray instead of deleting it, and treats a log
/// without a topic id as a stray.
const RENAMES_STRAYS: KafkaVersion = KafkaVersion::new(3, 7);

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

/// What a KRaft broker does with the directory of a stray.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StrayFate {
    Renamed,
    Deleted,
    /// The broker may be of a release from before the change, or from after it.
    RenamedOrDeleted,
}

impl StrayFate {
    /// The fate of a stray on a broker of this release.
    pub fn in_release(release: Release) -> Self {
        match release.has(RENAMES_STRAYS) {
            Some(true) => Self::Renamed,
            Some(false) => Self::Deleted,
            None => Self::RenamedOrDeleted,
        }
    }
}

/// Why a KRaft broker gives up a partition's directory.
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
    release: Release,
    replicas: impl FnOnce(&str) -> Option<&'a [i32]>,
) -> Option<Stray> {
    match topic_id.map(replicas) {
        None => (release.has(RENAMES_STRAYS) != Some(false)).then_some(Stray::NoTopicId),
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
