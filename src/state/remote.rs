//! The remote tier of a partition, and whether its uploads keep up.

use std::fmt;

use serde::Serialize;

use super::PartitionView;
use crate::base::units::HOUR;
use crate::model::remote::{RemoteLog, RemoteLookup, UnfinishedUploads};
use crate::model::{LogDir, Partition};
use crate::rules::retention::{LogState, awaiting_upload, retain};
use crate::rules::tiering;
use crate::settings::{Certainty, Level, Resolved};

/// A leader retries every 30 seconds. One attempt may be running, and one failure is no stall.
const STALLED_ATTEMPTS: u64 = 3;
/// Without failed attempts, uploads have stalled if a closed segment has waited this long.
const STALLED_MS: i64 = HOUR;

/// What a partition has in remote storage.
#[derive(Clone, Copy, Debug)]
pub enum RemoteTier<'a> {
    /// The partition is not tiered.
    None,
    Known(&'a RemoteLog),
    Unknown(RemoteUnknown),
}

/// Why the contents of a remote tier are unknown. It displays as a clause without a full stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemoteUnknown {
    /// The partition of `__remote_log_metadata` with this number is not in the input.
    MetadataMissing(Option<i32>),
    MetadataDamaged(i32),
    /// The remote segments on record do not reach the first local segment.
    MetadataStale,
    /// Confluent's own tiered storage, whose files klogscan cannot read.
    Confluent,
}

impl fmt::Display for RemoteUnknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TOPIC: &str = "__remote_log_metadata";
        match self {
            Self::MetadataMissing(Some(number)) => {
                write!(f, "{TOPIC}-{number} is not in the input")
            }
            Self::MetadataMissing(None) => write!(f, "{TOPIC} is not in the input"),
            Self::MetadataDamaged(number) => write!(f, "{TOPIC}-{number} is damaged or unreadable"),
            Self::MetadataStale => write!(f, "the copy of {TOPIC} is older than the partition"),
            Self::Confluent => {
                write!(f, "klogscan cannot read Confluent's tiered storage metadata")
            }
        }
    }
}

/// The `remote` field of a partition in JSON.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RemoteSummary {
    pub segments: usize,
    pub bytes: u64,
    pub first_offset: Option<i64>,
    pub last_offset: Option<i64>,
    /// The largest timestamp of the oldest segment. Kafka does not record the smallest.
    pub oldest_timestamp: Option<i64>,
    pub newest_timestamp: Option<i64>,
}

/// Uploads that have stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UploadStall {
    /// The first offset that is not in remote storage.
    pub from_offset: i64,
    /// `None` if the leader has not even tried.
    pub failures: Option<UnfinishedUploads>,
}

impl<'a> RemoteTier<'a> {
    /// Works out the remote tier from the settings, or from the files where the settings are unsure.
    pub(super) fn of(dir: &LogDir, partition: &'a Partition, settings: &Resolved) -> Self {
        if partition.has_confluent_tier_state {
            return Self::Unknown(RemoteUnknown::Confluent);
        }
        let first_local = partition.segments.first().map_or(0, |segment| segment.base_offset);
        let start = partition.checkpoints.log_start;
        // Kafka checkpoints a start below the first segment only for a tiered log. A running
        // broker's checkpoint can also be stale, but an untiered log is never listed with 0.
        let files_show_tier = start
            .is_some_and(|start| start < first_local && (start == 0 || !dir.may_be_running()))
            || matches!(&partition.remote, RemoteLookup::Found(log) if !log.segments.is_empty());
        let unsure = settings.certainty(&["remote.storage.enable"]) != Certainty::Known;
        if !(tiering::has_remote_tier(&settings.log) || (unsure && files_show_tier)) {
            return Self::None;
        }
        match &partition.remote {
            RemoteLookup::Found(log) => {
                let covered_end = log.last_offset().map(|last| last.saturating_add(1)).max(start);
                // With an empty remote tier, a stale checkpoint explains the gap as well.
                match covered_end.is_some_and(|end| end < first_local) {
                    true if !log.segments.is_empty() || log.last_upload_ms.is_none() => {
                        Self::Unknown(RemoteUnknown::MetadataStale)
                    }
                    _ => Self::Known(log),
                }
            }
            RemoteLookup::Missing { metadata_partition } => {
                Self::Unknown(RemoteUnknown::MetadataMissing(*metadata_partition))
            }
            RemoteLookup::Damaged { metadata_partition } => {
                Self::Unknown(RemoteUnknown::MetadataDamaged(*metadata_partition))
            }
        }
    }

    /// Whether the partition is tiered, or may be.
    pub fn exists(self) -> bool {
        !matches!(self, Self::None)
    }

    /// The remote log, if the partition is tiered and its metadata was read.
    pub fn known(self) -> Option<&'a RemoteLog> {
        if let Self::Known(log) = self { Some(log) } else { None }
    }

    /// Why the remote log is unknown, if it is.
    pub fn unknown(self) -> Option<RemoteUnknown> {
        if let Self::Unknown(why) = self { Some(why) } else { None }
    }

    /// The totals of the remote log, if it is known.
    pub fn summary(self) -> Option<RemoteSummary> {
        let log = self.known()?;
        let timestamps = || log.segments.iter().map(|segment| segment.max_timestamp);
        Some(RemoteSummary {
            segments: log.segments.len(),
            bytes: log.bytes(),
            first_offset: log.first_offset(),
            last_offset: log.last_offset(),
            oldest_timestamp: timestamps().next(),
            newest_timestamp: timestamps().max(),
        })
    }
}

impl PartitionView<'_> {
    /// Kafka's log start offset: the first offset that a consumer can read, from either tier.
    /// `None` if that is unknown. The first offset on this disk is `partition.log_start_offset()`.
    pub fn log_start_offset(&self) -> Option<i64> {
        let local = self.partition.log_start_offset()?;
        let checkpoint = self.partition.checkpoints.log_start;
        match self.remote {
            RemoteTier::None => Some(local),
            RemoteTier::Known(log) => {
                Some(log.first_offset().unwrap_or(local).min(local)).max(checkpoint)
            }
            RemoteTier::Unknown(_) => {
                checkpoint.or((local == 0 || self.is_tiered_only_by_flag()).then_some(local))
            }
        }
    }

    /// Whether `--set` turns tiering on, so that nothing need be in remote storage today.
    pub fn is_tiered_only_by_flag(&self) -> bool {
        let setting = self.settings.get("remote.storage.enable");
        setting.is_some_and(|setting| setting.winner.level == Level::Set)
            && !self.partition.has_confluent_tier_state
    }

    /// The first offset that still has to be uploaded. `None` unless the leader uploads this log
    /// and the remote tier is known.
    pub fn uploaded_end(&self) -> Option<i64> {
        let log = self.remote.known().filter(|_| self.limits.tiered)?;
        log.last_offset().map(|last| last.saturating_add(1)).max(self.log_start_offset())
    }

    /// `state`, in which the segments that are not uploaded cannot be deleted.
    pub(super) fn awaiting_upload<'s>(&self, state: LogState<'s>) -> LogState<'s> {
        self.uploaded_end().map_or(state, |end| awaiting_upload(state, end))
    }

    /// How many segments a check now would delete if all of them were uploaded.
    pub fn due_if_uploaded(&self) -> usize {
        retain(&self.state(), &self.limits, self.now_ms).len()
    }

    /// Whether uploads have stopped: they fail again and again, or the leader does not start them.
    pub fn upload_stall(&self) -> Option<UploadStall> {
        let (remote, from_offset) = self.remote.known().zip(self.uploaded_end())?;
        let failures = remote.unfinished.filter(|uploads| uploads.attempts >= STALLED_ATTEMPTS);
        (failures.is_some() || self.waits_too_long(remote, from_offset))
            .then_some(UploadStall { from_offset, failures })
    }

    /// Whether an expired segment was closed long before the broker was last seen running, and no
    /// upload has finished since. A follower's segments can end at other offsets than the leader's,
    /// so only a segment that has no uploaded part counts.
    fn waits_too_long(&self, remote: &RemoteLog, from_offset: i64) -> bool {
        let index = self.states.partition_point(|state| state.base_offset < from_offset);
        let closed_by_ms = self.partition.segments.get(index + 1).and_then(|next| next.mtime_ms);
        let Some((closed_by_ms, seen_ms)) = closed_by_ms.zip(self.dir.checkpoint_mtime_ms) else {
            return false;
        };
        let changed_ms = self.settings.governing().filter_map(|setting| setting.changed_ms).max();
        let since_ms = remote.last_upload_ms.max(changed_ms).unwrap_or(0).max(closed_by_ms);
        index < self.due_if_uploaded()
            && seen_ms.min(self.now_ms).saturating_sub(since_ms) > STALLED_MS
    }
}
