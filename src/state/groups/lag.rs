//! How far one group is behind in one partition, and how long retention gives it.

use std::sync::Arc;

use serde::Serialize;

use super::source_log::{LONGEST_NOTICE_MS, RISK_PARTS, SourceLog};
use crate::base::units::MINUTE;
use crate::model::offsets::{Commit, Group, NextRecord};
use crate::rules::group_offsets::expires_at_ms;
use crate::rules::retention::DeleteReason;
use crate::state::remote::RemoteUnknown;

/// In a copy of a running broker, `__consumer_offsets` may be this much newer than a partition.
const COPY_TIME_MS: i64 = 60 * MINUTE;

/// Where a group stands in a partition, from the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The partition is not among the files.
    #[default]
    NotHere,
    /// The commit is for an earlier topic of this name.
    EarlierTopic,
    CaughtUp,
    /// The commit is past the log's end: it is newer than the files, or the log was truncated.
    PastEnd,
    Lagging,
    AtRisk,
    Lost,
}

/// One commit against its partition. What depends on the log is `None` without it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Lag {
    pub group: Arc<str>,
    pub topic: Arc<str>,
    pub partition: i32,
    pub committed_offset: i64,
    /// The log end offset less the commit, as Kafka's tool counts it. Lost records are among them.
    pub lag: Option<i64>,
    /// The offsets that were deleted unread.
    pub lost_records: Option<i64>,
    /// From when a check deletes the next unread record, if nothing more is written or read.
    pub at_risk_from_ms: Option<i64>,
    pub status: Status,
    /// The age of the next unread record.
    pub lag_ms: Option<i64>,
    /// That record was not looked up, so its age is interpolated within its segment.
    pub lag_ms_estimated: bool,
    /// The unread offsets that the first check to take any deletes.
    pub at_risk_records: Option<i64>,
    /// About when `retention.bytes` takes that record, if writes go on at their recent rate.
    pub size_limit_at_ms: Option<i64>,
    /// The retention settings are assumed, because no source shows them.
    pub retention_assumed: bool,
    /// The outlook without the values of `--set`, if they change it.
    pub without_set: Option<Outlook>,
    pub committed_at_ms: Option<i64>,
    pub members: Option<u64>,
    /// When `offsets.retention.minutes` lets the coordinator delete the commit of an empty group.
    pub commit_expires_at_ms: Option<i64>,
    pub log_start_offset: Option<i64>,
    pub log_end_offset: Option<i64>,
    /// The node that holds the commit, and the one that holds the log.
    pub offsets_broker: Option<i32>,
    pub log_broker: Option<i32>,
    /// The partition's leader, if the commit was compared with another replica.
    pub other_leader: Option<i32>,
    /// The replica that the commit was compared with.
    pub path: Option<Arc<str>>,
    /// The time at which the log was evaluated.
    #[serde(skip)]
    pub now_ms: i64,
    /// Set if the group has so little time left that it is worth a warning.
    #[serde(skip)]
    pub threat: Option<Threat>,
    /// The commit is past the log end, and the times of the files do not explain that.
    #[serde(skip)]
    pub log_was_truncated: bool,
    /// Set if the group's next record is not on this disk, and the remote tier is unknown.
    #[serde(skip)]
    pub remote_unknown: Option<RemoteUnknown>,
}

/// What the settings decide of a [`Lag`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Outlook {
    pub status: Status,
    pub at_risk_from_ms: Option<i64>,
    pub size_limit_at_ms: Option<i64>,
}

/// What is about to take a group's unread records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threat {
    /// The next check, by the setting of this name.
    Due(&'static str),
    /// The time limit, at this time.
    Time(i64),
    /// The size limit, at about this time.
    Size(i64),
}

impl Lag {
    /// Compares a commit with the log of its partition, if that is in the input.
    pub(super) fn new(commit: &Commit, log: Option<&SourceLog<'_>>) -> Self {
        let mut lag = Self {
            group: commit.group.clone(),
            topic: commit.topic.clone(),
            partition: commit.partition,
            committed_offset: commit.offset,
            committed_at_ms: commit.committed_ms,
            ..Self::default()
        };
        if let Some(log) = log {
            lag.measure(commit, log);
        }
        lag
    }

    /// Adds what the coordinator knows of the group. `retention_ms` is its limit for commits.
    pub(super) fn in_group(self, group: Option<&Group>, retention_ms: Option<i64>) -> Self {
        let empty = group.filter(|group| group.members == 0);
        let expiry =
            || Some(expires_at_ms(self.committed_at_ms?, empty?.empty_since_ms, retention_ms?));
        Self { members: group.map(|group| group.members), commit_expires_at_ms: expiry(), ..self }
    }

    /// Its status and its deadlines.
    pub fn outlook(&self) -> Outlook {
        let Self { status, at_risk_from_ms, size_limit_at_ms, .. } = *self;
        Outlook { status, at_risk_from_ms, size_limit_at_ms }
    }

    /// The name of the partition, as `orders-0`.
    pub fn partition_name(&self) -> String {
        format!("{}-{}", self.topic, self.partition)
    }

    fn measure(&mut self, commit: &Commit, log: &SourceLog<'_>) {
        let partition = log.partition;
        let Some(local_start) = partition.log_start_offset() else { return };
        (self.path, self.now_ms) = (Some(log.path.clone()), log.now_ms);
        (self.log_broker, self.other_leader) = (log.broker, log.other_leader);
        (self.log_start_offset, self.log_end_offset) =
            (log.start_offset, partition.log_end_offset());
        let ids = commit.topic_id.as_deref().zip(partition.topic_id.as_deref());
        if ids.is_some_and(|(then, now)| then != now) {
            self.status = Status::EarlierTopic;
            return;
        }
        let past_commit = |offset: i64| offset.saturating_sub(commit.offset).max(0);
        let is_local = commit.offset >= local_start;
        self.lag = self.log_end_offset.map(past_commit);
        self.lost_records = self.log_start_offset.map(past_commit).or(is_local.then_some(0));
        self.retention_assumed = log.retention_assumed;
        self.remote_unknown = log.remote_unknown.filter(|_| !is_local);

        let end = self.log_end_offset.unwrap_or(i64::MAX);
        // The next record is looked up among the local segments only.
        let is_remote = !is_local && log.start_offset != Some(local_start);
        let next = match commit.next_record.filter(|_| !is_remote) {
            Some(NextRecord::At { offset, .. } | NextRecord::NoneBefore(offset)) => offset,
            None => commit.offset,
        };
        let next = next.max(commit.offset).max(log.start_offset.unwrap_or(i64::MIN));
        if next >= end {
            self.lag_ms = Some(0);
        } else if self.remote_unknown.is_none() {
            self.forecast(commit, log, next);
        }
        self.log_was_truncated = commit.offset > end && !may_be_newer(commit, log);
        self.status = match () {
            () if self.lost_records > Some(0) => Status::Lost,
            () if self.threat.is_some() => Status::AtRisk,
            () if commit.offset > end => Status::PastEnd,
            () if next >= end && is_local => Status::CaughtUp,
            () => Status::Lagging,
        };
    }

    /// Dates the unread record at `next` or after, and works out when it is deleted.
    fn forecast(&mut self, commit: &Commit, log: &SourceLog<'_>, next: i64) {
        let Some(segment) = log.segment_from(next) else { return };
        let is_remote = log.partition.segments.first().is_some_and(|it| next < it.base_offset);
        let timestamp = match commit.next_record {
            Some(NextRecord::At { offset, timestamp }) if offset == next => timestamp,
            _ => {
                let estimate =
                    if is_remote { Some(segment.timestamp_ms) } else { log.interpolate(next) };
                estimate.inspect(|_| self.lag_ms_estimated = true)
            }
        };
        self.lag_ms = timestamp.map(|timestamp| log.now_ms.saturating_sub(timestamp).max(0));

        let deletion = segment.deletion;
        self.at_risk_from_ms = deletion.deletable_at_ms;
        self.at_risk_records = deletion
            .deletable_at_ms
            .and(segment.start_after)
            .map(|start| start.saturating_sub(next));
        self.size_limit_at_ms = segment.size_limit_at_ms;

        let soon = |at_ms: &i64, notice_ms: i64| {
            at_ms.saturating_sub(log.now_ms) <= notice_ms.min(LONGEST_NOTICE_MS)
        };
        // A record that is already past the limit is left only because segments are deleted whole.
        let is_expired = log.retention_ms.is_some_and(|limit_ms| self.lag_ms > Some(limit_ms));
        let notice_ms =
            if is_expired { i64::MAX } else { log.retention_ms.unwrap_or(0) / RISK_PARTS };
        let by_time = deletion.deletable_at_ms.filter(|at_ms| soon(at_ms, notice_ms));
        let by_size = segment
            .size_limit_at_ms
            .filter(|at_ms| segment.is_near_size_limit && soon(at_ms, i64::MAX));
        self.threat = match (deletion.reason, by_size) {
            (Some(DeleteReason::Size), _) => Some(Threat::Due("retention.bytes")),
            _ if deletion.due => Some(Threat::Due("retention.ms")),
            (_, Some(at_ms)) if by_time.is_none_or(|time| at_ms < time) => {
                Some(Threat::Size(at_ms))
            }
            _ => by_time.map(Threat::Time),
        };
    }
}

/// Whether a commit past the log end may just be newer than this copy of the partition.
fn may_be_newer(commit: &Commit, log: &SourceLog<'_>) -> bool {
    let Some((committed_ms, written_ms)) = commit.committed_ms.zip(log.partition.newest_mtime_ms())
    else {
        return true;
    };
    let is_during_copy = (0..COPY_TIME_MS).contains(&committed_ms.saturating_sub(written_ms));
    log.other_leader.is_some() || (log.may_be_live_copy && is_during_copy)
}
