//! The facts of one partition directory.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::remote::RemoteLookup;
use super::transactions::Transactions;
use super::{Location, Segment};
use crate::format::checkpoint::EpochStart;
use crate::format::names::{DirState, FileKind, METADATA_TOPIC, Stage};

/// One replica of a partition, or any other folder of segments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Partition {
    /// The directory's name.
    pub name: String,
    /// The directory's path, as the user would write it.
    pub path: String,
    /// Where its files can be opened.
    #[serde(skip)]
    pub location: Location,
    /// `None` if the name is not a partition's.
    pub topic: Option<String>,
    pub partition: Option<i32>,
    pub state: DirState,
    /// From `partition.metadata`.
    pub topic_id: Option<String>,
    /// In the order of their base offsets. The last is the active one.
    pub segments: Vec<Segment>,
    /// Set if the user named single files. Only the segments at these base offsets were read in
    /// full and are shown. The other segments are listed because they decide when those are
    /// deleted.
    pub only_segments: Option<Vec<i64>>,
    pub checkpoints: Checkpoints,
    /// The last entry of `leader-epoch-checkpoint`.
    pub last_epoch: Option<EpochStart>,
    /// The entries before `last_epoch`. Older bundles lack them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_epochs: Vec<EpochStart>,
    /// How many producers the newest producer snapshot holds.
    pub snapshot_producers: Option<u64>,
    /// Its open transactions. `None` if they were not searched for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transactions: Option<Box<Transactions>>,
    /// The snapshots of a KRaft metadata log.
    pub metadata_snapshots: Vec<MetadataSnapshot>,
    /// It has `.tierstate` files, which Confluent's tiered storage writes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_confluent_tier_state: bool,
    /// Its remote log. A bundle does not store this, since it depends on the other inputs.
    #[serde(skip)]
    pub remote: RemoteLookup,
    /// Files that are no longer, or not yet, part of the log.
    pub leftovers: Vec<Leftover>,
    /// The disk that all of its files take, leftovers too.
    pub usage: Usage,
    /// The oldest and the newest mtime of its files.
    pub mtime_range_ms: Option<(i64, i64)>,
    /// The user who owns all of its files on the local disk, and may read and write them.
    #[serde(skip)]
    pub file_owner: Option<u32>,
    pub problems: Vec<FileProblem>,
}

impl Partition {
    /// The path of a file in this directory.
    pub fn file(&self, name: &str) -> String {
        Path::new(&self.path).join(name).display().to_string()
    }

    /// Whether this is the KRaft metadata log, which topic retention never touches.
    pub fn is_metadata_log(&self) -> bool {
        self.topic.as_deref() == Some(METADATA_TOPIC)
    }

    /// Whether these are separate files of batches, whose names do not make them one log.
    pub fn is_loose_files(&self) -> bool {
        self.segments.len() > 1 && self.segments.iter().all(|segment| segment.file_name.is_some())
    }

    /// The segments that the user asked for, each with its index in `segments`.
    pub fn chosen_segments(&self) -> impl Iterator<Item = (usize, &Segment)> {
        self.segments.iter().enumerate().filter(|(_, segment)| {
            self.only_segments.as_ref().is_none_or(|only| only.contains(&segment.base_offset))
        })
    }

    /// The bytes of its batches: the size that `retention.bytes` limits.
    pub fn log_bytes(&self) -> u64 {
        self.segments.iter().map(Segment::data_bytes).fold(0, u64::saturating_add)
    }

    /// The first offset that a consumer can read from this disk.
    pub fn log_start_offset(&self) -> Option<i64> {
        Some(self.segments.first()?.base_offset.max(self.checkpoints.log_start.unwrap_or(0)))
    }

    /// The offset that the next record gets. `None` if the active segment could not be read.
    pub fn log_end_offset(&self) -> Option<i64> {
        let active = self.segments.last()?;
        let known = active.size_bytes == 0 || active.log.coverage != super::Coverage::Unread;
        known.then(|| {
            active.log.last_offset.map_or(active.base_offset, |last| last.saturating_add(1))
        })
    }

    /// Where each leader epoch starts, oldest first. `None` if they are not known for the whole log.
    pub fn leader_epochs(&self) -> Option<Vec<EpochStart>> {
        let Some(last) = self.last_epoch else {
            return (self.log_bytes() == 0).then(Vec::new);
        };
        let covers_log = Some(last.start_offset) <= self.log_start_offset();
        (covers_log || !self.earlier_epochs.is_empty())
            .then(|| self.earlier_epochs.iter().copied().chain([last]).collect())
    }

    /// The newest mtime of its segments.
    pub fn newest_mtime_ms(&self) -> Option<i64> {
        self.segments.iter().filter_map(|segment| segment.mtime_ms).max()
    }
}

/// This partition's lines in the log directory's checkpoint files. A running broker rewrites those
/// files every few seconds or every minute, so the values can be out of date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoints {
    pub log_start: Option<i64>,
    pub high_watermark: Option<i64>,
    pub recovery_point: Option<i64>,
    pub first_dirty: Option<i64>,
}

/// A `.checkpoint` file of the metadata log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MetadataSnapshot {
    pub end_offset: i64,
    pub size_bytes: u64,
    pub mtime_ms: Option<i64>,
}

/// The leftover files of a partition that have the same suffix, such as `.deleted`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leftover {
    /// `Live` means indexes whose `.log` file is missing.
    pub stage: Stage,
    pub files: u64,
    pub usage: Usage,
    pub newest_mtime_ms: Option<i64>,
}

/// Three measures of the disk that some files take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Their lengths, as `ls` shows them.
    pub apparent_bytes: u64,
    /// Their allocated blocks, as `du` shows them. `None` if the input does not record them.
    pub allocated_bytes: Option<u64>,
    /// Their lengths without the zeros that Kafka preallocates.
    pub used_bytes: u64,
}

impl Default for Usage {
    fn default() -> Self {
        Self { apparent_bytes: 0, allocated_bytes: Some(0), used_bytes: 0 }
    }
}

impl Usage {
    /// The best estimate of the space that removing the files frees.
    pub fn disk_bytes(&self) -> u64 {
        self.allocated_bytes.unwrap_or(self.used_bytes)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.apparent_bytes = self.apparent_bytes.saturating_add(other.apparent_bytes);
        self.used_bytes = self.used_bytes.saturating_add(other.used_bytes);
        let both = self.allocated_bytes.zip(other.allocated_bytes);
        self.allocated_bytes = both.map(|(own, more)| own.saturating_add(more));
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        let mut total = Self::default();
        usages.for_each(|usage| total += usage);
        total
    }
}

/// A file, other than the batches of a `.log`, that could not be read or understood.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileProblem {
    pub path: String,
    /// `None` for a directory or an archive.
    pub kind: Option<FileKind>,
    /// The system refused to read it, so nothing is known of its content.
    pub unreadable: bool,
    pub position: Option<u64>,
    /// A clause without a full stop, such as "line 2 is not a count of entries".
    pub why: String,
}

impl FileProblem {
    /// A file or directory that the system refused to read.
    pub fn unreadable(path: &Path, kind: Option<FileKind>, why: impl ToString) -> Self {
        let path = path.display().to_string();
        Self { path, kind, unreadable: true, position: None, why: why.to_string() }
    }

    /// A file whose name or content is not what Kafka expects.
    pub fn malformed(
        path: &Path,
        kind: Option<FileKind>,
        position: Option<u64>,
        why: impl ToString,
    ) -> Self {
        Self { unreadable: false, position, ..Self::unreadable(path, kind, why) }
    }
}
