//! What a simulation found. Times count from the scenario's start.

use serde::Serialize;

use crate::findings::Finding;
use crate::findings::scenario::{BatchesRefused, ConsumerOvertaken};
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
    /// From append to deletion from the last tier, over the deleted records.
    pub longest_lifetime_ms: Option<i64>,
    pub shortest_lifetime_ms: Option<i64>,
    /// Over both tiers.
    pub log_start_offset: i64,
    /// Only for a tiered log, like `remote`. The other figures of size are those of the local log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_log_start_offset: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<RemoteOutcome>,
    pub log_end_offset: i64,
    pub rejected_batches: u64,
    /// The same batches by reason.
    pub rejections: Vec<BatchesRefused>,
    /// The batches that went into the log, with the markers of transactions.
    pub appended_batches: u64,
    /// The clock at time 0.
    pub start_ms: i64,
    pub duration_ms: i64,
    /// The limits at the start, where the cleanup policy applies them.
    pub retention_ms: Option<i64>,
    pub retention_bytes: Option<u64>,
    /// The policy has `compact`, and `log.cleaner.enable` is false, so nothing applies retention.
    #[serde(skip)]
    pub is_unchecked: bool,
    /// When the settings changed.
    pub changes_at_ms: Vec<i64>,
    /// The peak including the `.log.deleted` files that wait for `file.delete.delay.ms`.
    pub peak_disk_bytes: u64,
    /// From append to the removal of the file, over the deleted records.
    pub longest_on_disk_ms: Option<i64>,
    /// How long the oldest record that is left has been in the log at the end.
    pub oldest_record_age_ms: Option<i64>,
    pub consumers: Vec<ConsumerOutcome>,
    /// Every segment that there was, oldest first.
    pub segments: Vec<SegmentLife>,
    /// The size of the log at up to 200 even steps.
    pub disk: Vec<DiskSample>,
}

impl Report {
    /// The segments that are still in the log at the end.
    pub fn live_segments(&self) -> &[SegmentLife] {
        &self.segments[self.deletions.len()..]
    }

    /// The consumers that lost records, and the batches that the broker refused.
    pub fn findings(&self) -> Vec<Finding> {
        let overtaken = self.consumers.iter().filter_map(|outcome| {
            let (consumer, lost_records) = (&outcome.name, outcome.lost_records);
            let first_loss_ms = outcome.first_loss_at_ms?;
            Some(Finding::of(&ConsumerOvertaken { consumer, lost_records, first_loss_ms }))
        });
        overtaken.chain(self.rejections.iter().map(Finding::of)).collect()
    }
}

/// The remote tier at the end of a run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RemoteOutcome {
    pub segments: usize,
    pub bytes: u64,
    pub peak_bytes: u64,
    pub deletions: Vec<Deletion>,
    /// The limits on both tiers at the start.
    pub retention_ms: Option<i64>,
    pub retention_bytes: Option<u64>,
}

/// The size of the log at one time, and its peaks since the sample before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct DiskSample {
    pub at_ms: i64,
    pub log_bytes: u64,
    pub peak_log_bytes: u64,
    pub peak_disk_bytes: u64,
}

/// The outcome for one consumer. It counts offsets, so a transaction marker counts as one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ConsumerOutcome {
    pub name: String,
    pub down_from_ms: Option<i64>,
    pub down_until_ms: Option<i64>,
    /// The records that were deleted before it read them.
    pub lost_records: i64,
    pub first_loss_at_ms: Option<i64>,
    /// The consumer's largest lag, in records.
    pub peak_lag: i64,
    pub final_lag: i64,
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

/// One segment from creation to removal. `None` marks a step that had not happened by the end.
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
    /// When the segment's first record would be deleted if `retention.ms`, at its value then, were
    /// exact.
    pub expected_gone_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uploaded_at_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote_deleted_at_ms: Option<i64>,
}

impl SegmentLife {
    /// When consumers lose its records.
    pub fn gone_at_ms(&self) -> Option<i64> {
        if self.uploaded_at_ms.is_some() { self.remote_deleted_at_ms } else { self.deleted_at_ms }
    }
}
