//! The part of a scenario that only the writer uses: names, the broker's state, and damage.

use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};

/// The longest name that a topic can have.
pub const MAX_TOPIC_LENGTH: usize = 249;

/// Whether Kafka accepts `name` for a topic. Such a name cannot lead out of a directory.
pub fn is_topic_name(name: &str) -> bool {
    let legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    name.chars().all(legal) && name.len() <= MAX_TOPIC_LENGTH && !matches!(name, "" | "." | "..")
}

/// Where a scenario's files are written, and the state in which they are left.
#[derive(Clone, Debug)]
pub struct Layout {
    pub topic: String,
    /// Each gets the same traffic, under a seed of its own.
    pub partitions: RangeInclusive<i32>,
    pub topic_id: Option<String>,
    /// The output is a whole log directory, with the files that lie beside the partitions.
    pub log_dir: bool,
    /// The broker has not shut down.
    pub running: bool,
    /// The cluster id and the node id, for a `meta.properties`.
    pub node: Option<(String, i32)>,
    /// The topic's settings at the end, as they were written. No file holds them.
    pub settings: Vec<(String, String)>,
    /// The faults are applied to the first partition.
    pub faults: Vec<Fault>,
}

/// Damage to do once the files are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The base offset of the segment to damage. With `None`, the kind of fault and the seed choose
    /// it.
    pub segment: Option<i64>,
}

/// The kinds of damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    TornTail,
    ZeroTail,
    GarbageTail,
    FlippedBit,
    ZeroedPage,
    BadLength,
    OffsetsBackwards,
    MissingSegment,
    StaleIndex,
    PaddedIndex,
    MissingIndex,
    ShortTimeIndex,
    ShortSnapshot,
    CorruptSnapshot,
    CorruptCheckpoint,
    EmptyMetadata,
    LeftoverFiles,
    ForeignDirectory,
}

/// Each kind of fault in the order of the enum, with its name and what it does.
pub const FAULTS: [(FaultKind, &str, &str); 18] = [
    (FaultKind::TornTail, "torn-tail", "The log ends inside its last batch"),
    (FaultKind::ZeroTail, "zero-tail", "Zeros follow the last batch"),
    (FaultKind::GarbageTail, "garbage-tail", "Random bytes follow the last batch"),
    (FaultKind::FlippedBit, "flipped-bit", "One bit of a batch's records is changed"),
    (FaultKind::ZeroedPage, "zeroed-page", "One 4 KiB page of a segment is zeros"),
    (FaultKind::BadLength, "bad-length", "A batch claims to be longer than its file"),
    (FaultKind::OffsetsBackwards, "offsets-backwards", "A batch repeats earlier offsets"),
    (FaultKind::MissingSegment, "missing-segment", "A segment in the middle of the log is gone"),
    (FaultKind::StaleIndex, "stale-index", "An offset index points beside its batches"),
    (FaultKind::PaddedIndex, "padded-index", "A closed segment's indexes still end in zeros"),
    (FaultKind::MissingIndex, "missing-index", "A segment has neither of its indexes"),
    (FaultKind::ShortTimeIndex, "short-time-index", "A time index has lost its last entries"),
    (FaultKind::ShortSnapshot, "short-snapshot", "The newest producer snapshot is cut short"),
    (FaultKind::CorruptSnapshot, "corrupt-snapshot", "The newest snapshot fails its checksum"),
    (FaultKind::CorruptCheckpoint, "corrupt-checkpoint", "The leader epoch file is all zeros"),
    (FaultKind::EmptyMetadata, "empty-metadata", "partition.metadata is empty"),
    (FaultKind::LeftoverFiles, "leftover-files", "The cleaner has left a .cleaned file"),
    (FaultKind::ForeignDirectory, "foreign-directory", "lost+found lies beside the partitions"),
];

impl FaultKind {
    /// Its name in scenarios, flags and reports.
    pub fn name(self) -> &'static str {
        FAULTS[self as usize].1
    }

    /// What it does, as a sentence without its full stop.
    pub fn summary(self) -> &'static str {
        FAULTS[self as usize].2
    }
}

impl Serialize for FaultKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
