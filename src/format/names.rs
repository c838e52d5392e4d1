//! What the name of a file or directory says about it.

use serde::{Deserialize, Serialize};

/// The topic of the KRaft metadata log.
pub const METADATA_TOPIC: &str = "__cluster_metadata";
/// The topic in which groups commit their offsets.
pub const OFFSETS_TOPIC: &str = "__consumer_offsets";
/// The topic in which Schema Registry keeps its schemas, unless `kafkastore.topic` names another.
pub const SCHEMAS_TOPIC: &str = "_schemas";
/// The one directory in a log directory that is not a partition's.
pub const REMOTE_INDEX_CACHE: &str = "remote-log-index-cache";
/// Ends the name of a metadata log that the printed recovery steps have set aside.
pub const OLD_METADATA_ENDING: &str = ".old-metadata";

/// Whether Confluent's tiered storage writes a file of this name into a partition.
pub fn is_tier_state(name: &str) -> bool {
    name.ends_with(".tierstate")
}

/// The kinds of file that a broker keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Log,
    OffsetIndex,
    TimeIndex,
    TxnIndex,
    ProducerSnapshot,
    /// `OFFSET-EPOCH.checkpoint` or `bootstrap.checkpoint`: batches of KRaft metadata.
    MetadataSnapshot,
    LeaderEpochs,
    PartitionMetadata,
    QuorumState,
    /// `recovery-point-offset-checkpoint`
    RecoveryPoints,
    /// `log-start-offset-checkpoint`
    LogStartOffsets,
    /// `replication-offset-checkpoint`
    HighWatermarks,
    /// `cleaner-offset-checkpoint`
    CleanerOffsets,
    MetaProperties,
    CleanShutdown,
    Lock,
}

/// Each kind's whole name; or its ending, for those that are named after an offset.
const NAMES: [(FileKind, &str); 16] = [
    (FileKind::Log, ".log"),
    (FileKind::OffsetIndex, ".index"),
    (FileKind::TimeIndex, ".timeindex"),
    (FileKind::TxnIndex, ".txnindex"),
    (FileKind::ProducerSnapshot, ".snapshot"),
    (FileKind::MetadataSnapshot, ".checkpoint"),
    (FileKind::LeaderEpochs, "leader-epoch-checkpoint"),
    (FileKind::PartitionMetadata, "partition.metadata"),
    (FileKind::QuorumState, "quorum-state"),
    (FileKind::RecoveryPoints, "recovery-point-offset-checkpoint"),
    (FileKind::LogStartOffsets, "log-start-offset-checkpoint"),
    (FileKind::HighWatermarks, "replication-offset-checkpoint"),
    (FileKind::CleanerOffsets, "cleaner-offset-checkpoint"),
    (FileKind::MetaProperties, "meta.properties"),
    (FileKind::CleanShutdown, ".kafka_cleanshutdown"),
    (FileKind::Lock, ".lock"),
];

impl FileKind {
    /// The file's whole name, or its ending if it is named after an offset.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// The name of this kind of file for the segment at `base_offset`.
    pub fn name_at(self, base_offset: i64) -> String {
        format!("{base_offset:020}{}", self.name())
    }

    /// Whether files of this kind are named after an offset.
    pub fn is_numbered(self) -> bool {
        self <= Self::MetadataSnapshot
    }

    /// Whether it lies in a log directory itself, beside the partitions.
    pub fn marks_log_dir(self) -> bool {
        self >= Self::RecoveryPoints
    }
}

/// The step in which a file was left, by the last ending of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Part of the log.
    Live,
    /// Waiting out `file.delete.delay.ms`.
    Deleted,
    /// The cleaner's unfinished output.
    Cleaned,
    /// The cleaner's finished output, which may be the only copy.
    Swap,
    /// A checkpoint or snapshot that was being written.
    Temporary,
}

const STAGES: [(Stage, &str); 5] = [
    (Stage::Deleted, ".deleted"),
    (Stage::Cleaned, ".cleaned"),
    (Stage::Swap, ".swap"),
    (Stage::Temporary, ".tmp"),
    (Stage::Temporary, ".part"),
];

/// A file name that Kafka would recognise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileName {
    pub kind: FileKind,
    pub stage: Stage,
    /// The offset in the name. A segment that someone renamed has none.
    pub offset: Option<i64>,
}

impl FileName {
    /// `None` for a file that is not Kafka's.
    pub fn parse(name: &str) -> Option<Self> {
        let staged = |name| {
            STAGES.iter().find_map(|(stage, end)| Some((*stage, str::strip_suffix(name, end)?)))
        };
        let (stage, mut name) = staged(name).unwrap_or((Stage::Live, name));
        while let Some((_, shorter)) = staged(name) {
            name = shorter;
        }
        NAMES.iter().find_map(|&(kind, ending)| {
            let stem =
                name.strip_suffix(ending).filter(|stem| kind.is_numbered() != stem.is_empty())?;
            let digits =
                if kind == FileKind::MetadataSnapshot { stem.split('-').next()? } else { stem };
            let offset =
                digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()));
            Some(Self { kind, stage, offset })
        })
    }
}

/// What a partition directory is to the broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DirState {
    /// A replica that it serves.
    Live,
    /// Removed, and waiting out the delete delay.
    Delete,
    /// A copy on its way from another volume.
    Future,
    /// Set aside, and kept until someone removes it.
    Stray,
}

/// `TOPIC-PARTITION`, or `TOPIC-PARTITION.ID-STATE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirName {
    /// Kafka cuts it short if a name with a state would be too long.
    pub topic: String,
    pub partition: i32,
    pub state: DirState,
}

impl DirName {
    /// `None` for a name that stops a broker's start.
    pub fn parse(name: &str) -> Option<Self> {
        let (stem, last) = name.rsplit_once('-')?;
        let state = match last {
            "delete" => DirState::Delete,
            "future" => DirState::Future,
            "stray" => DirState::Stray,
            _ => DirState::Live,
        };
        let (topic, partition) = match state {
            DirState::Live => (stem, last),
            _ => stem.rsplit_once('.').filter(|(_, id)| !id.is_empty())?.0.rsplit_once('-')?,
        };
        let partition = partition.parse().ok().filter(|_| !topic.is_empty())?;
        Some(Self { topic: topic.to_owned(), partition, state })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_names() {
        let parts = |name| FileName::parse(name).map(|name| (name.kind, name.stage, name.offset));
        assert_eq!(parts("00000000000000000061.log"), Some((FileKind::Log, Stage::Live, Some(61))));
        assert_eq!(parts("07.timeindex.swap"), Some((FileKind::TimeIndex, Stage::Swap, Some(7))));
        assert_eq!(parts("07.log.cleaned.deleted"), Some((FileKind::Log, Stage::Deleted, Some(7))));
        assert_eq!(
            parts("0133-01.checkpoint"),
            Some((FileKind::MetadataSnapshot, Stage::Live, Some(133)))
        );
        assert_eq!(parts("copy.log"), Some((FileKind::Log, Stage::Live, None)));
        assert_eq!(parts("Cargo.lock"), None);
        for (kind, name) in NAMES {
            assert_eq!(kind.name(), name);
        }
    }

    #[test]
    fn directory_names() {
        let parts =
            |name| DirName::parse(name).map(|name| (name.topic, name.partition, name.state));
        assert_eq!(
            parts("eu-west.orders.v2-1-0"),
            Some(("eu-west.orders.v2-1".into(), 0, DirState::Live))
        );
        assert_eq!(parts("-a.b-12.05aa0589-stray"), Some(("-a.b".into(), 12, DirState::Stray)));
        assert_eq!(parts("to-delete-3"), Some(("to-delete".into(), 3, DirState::Live)));
        for foreign in ["lost+found", "orders-0-delete", "-0", "orders-", "orders-0.bak"] {
            assert_eq!(parts(foreign), None, "{foreign}");
        }
    }
}
