//! The facts of log directories, of the brokers that own them, and of one look at them.

use std::sync::Arc;

use globset::GlobSet;
use serde::{Deserialize, Serialize};

use super::attachment::Attachment;
use super::history::Journal;
use super::metadata::{ClusterMetadata, DirectoryId};
use super::offsets::GroupOffsets;
use super::remote::RemoteMetadataLog;
use super::{Checkpoints, FileProblem, ListingFacts, Location, Partition, Usage};
use crate::format::checkpoint::{MetaProperties, parse_id};
use crate::settings::Saved;

/// How closely a scan reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    /// The indexes and the two ends of each segment.
    Edges,
    /// Every batch's header and checksum.
    Batches,
    /// Every record too.
    Records,
}

/// What kind of input the facts were taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Files on this machine, which can be opened again by their paths.
    Directory,
    Archive,
    /// Names, sizes and mtimes only.
    Listing,
    Bundle,
}

/// One look at some of Kafka's files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capture {
    pub origin: Origin,
    /// The path that an archive, a bundle or a listing was read from.
    #[serde(skip)]
    pub source: String,
    /// The limits of a listing.
    pub listing: Option<ListingFacts>,
    /// The settings that were given when a bundle was made.
    pub settings: Option<Saved>,
    /// When the files were copied or listed. `None` for a directory, which is judged by the clock.
    pub captured_ms: Option<i64>,
    /// The newest mtime of any file.
    pub newest_mtime_ms: Option<i64>,
    pub depth: Depth,
    pub bytes_read: u64,
    pub brokers: Vec<Broker>,
    /// Problems with the input as a whole, such as a folder that cannot be listed.
    pub problems: Vec<FileProblem>,
    /// The logs, settings and tool output that came with the data, or instead of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
}

impl Capture {
    /// A capture that has no data.
    pub fn of_attachments(attachments: Vec<Attachment>) -> Self {
        let ends = attachments.iter().filter_map(|it| Some(it.log()?.period_ms?.1));
        Self {
            origin: Origin::Listing,
            source: String::new(),
            listing: None,
            settings: None,
            captured_ms: ends.max(),
            newest_mtime_ms: None,
            depth: Depth::Edges,
            bytes_read: 0,
            brokers: Vec::new(),
            problems: Vec::new(),
            attachments,
        }
    }
}

/// The log directories of one node.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Broker {
    pub node_id: Option<i32>,
    pub cluster_id: Option<String>,
    pub dirs: Vec<LogDir>,
    /// `None` if no KRaft metadata log was found.
    pub metadata: Option<ClusterMetadata>,
    /// The leaders and replicas from `kafka-topics --describe`, if the user gave its output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub described: Option<Arc<ClusterMetadata>>,
    /// The topics that `--topic` chose. `None` is all topics.
    #[serde(skip)]
    pub topic_filter: Option<GlobSet>,
    /// The changes in the metadata log. Only `history` and `bundle` read them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub journal: Option<Journal>,
    /// `None` if `__consumer_offsets` was not read.
    pub offsets: Option<GroupOffsets>,
    /// Its replicas of `__remote_log_metadata`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remote_metadata: Vec<RemoteMetadataLog>,
}

impl Broker {
    /// Every partition that was asked for, with its log directory.
    pub fn partitions(&self) -> impl Iterator<Item = (&LogDir, &Partition)> {
        self.dirs
            .iter()
            .flat_map(|dir| dir.partitions.iter().map(move |partition| (dir, partition)))
    }
}

/// A directory of partition directories.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LogDir {
    pub path: String,
    /// Where its files can be opened.
    #[serde(skip)]
    pub location: Location,
    /// It holds a broker's own files, such as checkpoints. If not, it is just the folder that some
    /// partitions were copied to.
    pub is_brokers: bool,
    /// All of its partitions were asked for.
    pub whole: bool,
    pub meta: Option<MetaProperties>,
    /// It has the clean-shutdown marker.
    pub clean_shutdown: bool,
    /// The size of that marker. It is empty before Kafka 3.7.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shutdown_marker_bytes: Option<u64>,
    /// A process holds its `.lock`: a broker is running on it.
    pub locked: bool,
    /// The newest mtime of its own files, which a running broker rewrites every few seconds.
    pub checkpoint_mtime_ms: Option<i64>,
    pub volume: Option<Volume>,
    /// Those that were asked for, by topic and number.
    pub partitions: Vec<Partition>,
    /// The names of its directories that are not partitions.
    pub foreign_dirs: Vec<String>,
    /// The partitions that its checkpoint files list, and that no log directory of the node has.
    #[serde(default)]
    pub missing_partitions: Vec<MissingPartition>,
    /// It holds a `__cluster_metadata-0`, whether or not that was asked for.
    #[serde(default)]
    pub has_metadata_log: bool,
    /// It holds an offset checkpoint file, so it is in `log.dirs` and a broker has run on it.
    #[serde(default)]
    pub has_checkpoints: bool,
    /// The disk that its own files take, without the partitions.
    pub usage: Usage,
    pub problems: Vec<FileProblem>,
}

/// A partition that a checkpoint file lists, but whose directory is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingPartition {
    pub topic: String,
    pub partition: i32,
    pub checkpoints: Checkpoints,
}

impl MissingPartition {
    /// The name that its directory had.
    pub fn name(&self) -> String {
        format!("{}-{}", self.topic, self.partition)
    }
}

impl LogDir {
    /// The `directory.id` in its `meta.properties`.
    pub fn directory_id(&self) -> Option<DirectoryId> {
        parse_id(self.meta.as_ref()?.directory_id.as_ref()?).map(DirectoryId)
    }

    /// Whether a broker is running on it, or was when it was copied or killed.
    pub fn may_be_running(&self) -> bool {
        self.locked || (self.is_brokers && !self.clean_shutdown)
    }

    /// The newest mtime of any file.
    pub fn newest_mtime_ms(&self) -> Option<i64> {
        let partitions =
            self.partitions.iter().filter_map(|partition| Some(partition.mtime_range_ms?.1));
        partitions.chain(self.checkpoint_mtime_ms).max()
    }
}

/// The filesystem under a log directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Volume {
    /// Equal for directories on the same filesystem of one machine.
    pub id: Option<u64>,
    pub total_bytes: u64,
    pub used_bytes: u64,
    /// What a user other than root can still write.
    pub free_bytes: u64,
}
