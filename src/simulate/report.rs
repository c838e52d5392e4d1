//! What a simulation found. Times count from the scenario's start.

use serde::Serialize;

use crate::rules::retention::DeleteReason;
use crate::rules::roll::RollReason;

/// The outcome of a scenario.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub rolls: Vec<Roll>,
    pub deletions: Vec<Deletion>,
    /// The most that the live `.log` files held together.
    pub peak_log_bytes: u64,
    pub peak_segments: usize,
    /// From append to deletion, over the deleted records.
    pub longest_lifetime_ms: Option<i64>,
    pub shortest_lifetime_ms: Option<i64>,
    pub log_start_offset: i64,
    pub log_end_offset: i64,
    pub rejected_batches: u64,
    /// Every segment that there was, oldest first.
    pub segments: Vec<SegmentLife>,
}

/// A new active segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Roll {
    pub at_ms: i64,
    /// The new segment's.
    pub base_offset: i64,
    pub reason: RollReason,
}

/// A segment that a retention check took out of the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Deletion {
    pub at_ms: i64,
    pub base_offset: i64,
    pub size_bytes: u64,
    pub reason: DeleteReason,
}

/// One segment from creation to removal. `None` is a step that had not come by the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SegmentLife {
    pub base_offset: i64,
    pub size_bytes: u64,
    pub created_at_ms: i64,
    pub first_append_ms: Option<i64>,
    pub last_append_ms: Option<i64>,
    pub closed_at_ms: Option<i64>,
    pub roll_reason: Option<RollReason>,
    pub deleted_at_ms: Option<i64>,
    pub delete_reason: Option<DeleteReason>,
    /// When its `.deleted` files leave the disk, which may be after the end.
    pub removed_at_ms: Option<i64>,
    /// When its first record would go if `retention.ms`, as it was then, were exact.
    pub expected_gone_ms: Option<i64>,
}
