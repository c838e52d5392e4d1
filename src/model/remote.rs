//! What `__remote_log_metadata` says about the remote tier.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// One broker's replica of one partition of `__remote_log_metadata`, replayed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RemoteMetadataLog {
    pub partition: i32,
    /// The offset after its last record. The replica with the highest is the most recent.
    pub end_offset: i64,
    /// Some of its records could not be read, so any of `logs` may be wrong.
    pub damaged: bool,
    /// The remote logs that this partition has records about.
    pub logs: Vec<Arc<RemoteLog>>,
}

/// The part of one topic partition that is in remote storage. It has a topic id but no name, so a
/// bundle has no name to hide here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteLog {
    pub topic_id: String,
    pub partition: i32,
    /// Uploaded and not being deleted, by first offset. After a change of leader they can overlap.
    pub segments: Vec<RemoteSegment>,
    /// When the newest upload finished.
    pub last_upload_ms: Option<i64>,
    /// The uploads that were started after that one, and never finished.
    pub unfinished: Option<UnfinishedUploads>,
}

/// One segment in remote storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RemoteSegment {
    pub first_offset: i64,
    pub last_offset: i64,
    pub size_bytes: u64,
    pub max_timestamp: i64,
}

/// Attempts to upload the next segment. One of them may still be running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnfinishedUploads {
    pub attempts: u64,
    pub first_ms: i64,
    pub last_ms: i64,
}

impl RemoteLog {
    /// The first offset of the oldest segment.
    pub fn first_offset(&self) -> Option<i64> {
        self.segments.first().map(|segment| segment.first_offset)
    }

    /// The highest offset that has been uploaded.
    pub fn last_offset(&self) -> Option<i64> {
        self.segments.iter().map(|segment| segment.last_offset).max()
    }

    /// The size of the segments, without their indexes.
    pub fn bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.size_bytes).fold(0, u64::saturating_add)
    }
}

/// What all the inputs together say about one partition's remote log.
#[derive(Clone, Debug)]
pub enum RemoteLookup {
    /// The partition of `__remote_log_metadata` that describes it was read.
    Found(Arc<RemoteLog>),
    /// That partition is not in the input. Its number is known if the cluster's metadata is.
    Missing { metadata_partition: Option<i32> },
    /// Every replica of that partition in the input is damaged or unreadable.
    Damaged { metadata_partition: i32 },
}

impl Default for RemoteLookup {
    fn default() -> Self {
        Self::Missing { metadata_partition: None }
    }
}
