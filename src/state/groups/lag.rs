//! How far one group is behind in one partition, and how long retention gives it.

use std::borrow::Cow;

use serde::Serialize;

use crate::base::units::DAY;
use crate::model::Segment;
use crate::model::offsets::{Commit, NextRecord};
use crate::rules::retention::{self, DeleteReason, DeletionForecast, Limits};
use crate::settings::Certainty;
use crate::state::PartitionView;
use crate::state::forecast::Forecast;

/// A group is at risk within the last one of this many parts of the retention...
const RISK_PARTS: i64 = 4;
/// ...but never while it has more time than this.
const LONGEST_NOTICE_MS: i64 = DAY;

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
    /// The commit is past the log's end: it is newer than the files, or the log was cut.
    PastEnd,
    Lagging,
    AtRisk,
    Lost,
}

/// One commit against its partition. What depends on the log is `None` without it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Lag {
    pub group: String,
    pub topic: String,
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
    /// The retention settings are assumed, for want of a source that shows them.
    pub retention_assumed: bool,
    /// The outlook without the values of `--set`, if they change it.
    pub without_set: Option<Outlook>,
    pub committed_at_ms: Option<i64>,
    pub members: Option<u64>,
    pub log_start_offset: Option<i64>,
    pub log_end_offset: Option<i64>,
    /// The node that holds the commit, and the one that holds the log.
    pub offsets_broker: Option<i32>,
    pub log_broker: Option<i32>,
    /// The replica that it was set against.
    pub path: Option<String>,
    /// The time that the log was judged at.
    #[serde(skip)]
    pub now_ms: i64,
    /// Set if the group has so little time left that it is worth a warning.
    #[serde(skip)]
    pub threat: Option<Threat>,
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
    /// Sets a commit against the log of its partition, if that is at hand.
    pub fn new(commit: &Commit, log: Option<&PartitionView<'_>>) -> Self {
        let mut lag = Self {
            group: commit.group.to_string(),
            topic: commit.topic.to_string(),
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

    /// Its status and its deadlines.
    pub fn outlook(&self) -> Outlook {
        let Self { status, at_risk_from_ms, size_limit_at_ms, .. } = *self;
        Outlook { status, at_risk_from_ms, size_limit_at_ms }
    }

    fn measure(&mut self, commit: &Commit, log: &PartitionView<'_>) {
        let partition = log.partition;
        let Some(local_start) = partition.log_start_offset() else { return };
        (self.path, self.now_ms) = (Some(partition.path.clone()), log.now_ms);
        self.log_broker = log.dir.meta.as_ref().and_then(|meta| meta.node_id);
        // Below a tiered log's first segment, records may live on in the remote tier.
        let tiered = log.config().remote_storage_enable;
        self.log_start_offset =
            if tiered { partition.checkpoints.log_start } else { Some(local_start) };
        self.log_end_offset = partition.log_end_offset();
        let ids = commit.topic_id.as_deref().zip(partition.topic_id.as_deref());
        if ids.is_some_and(|(then, now)| then != now) {
            self.status = Status::EarlierTopic;
            return;
        }
        let past_commit = |offset: i64| offset.saturating_sub(commit.offset).max(0);
        self.lag = self.log_end_offset.map(past_commit);
        let on_disk = (commit.offset >= local_start).then_some(0);
        self.lost_records = self.log_start_offset.map(past_commit).or(on_disk);
        self.retention_assumed = log.certainty() != Certainty::Known;

        let end = self.log_end_offset.unwrap_or(i64::MAX);
        let next = match commit.next_record {
            Some(NextRecord::At { offset, .. }) => offset,
            Some(NextRecord::NoneBefore(offset)) => offset,
            None => commit.offset,
        };
        let next = next.max(commit.offset).max(local_start);
        if next >= end {
            self.lag_ms = Some(0);
        } else if on_disk.is_some() || !tiered {
            self.forecast(commit, log, next);
        }
        self.status = match () {
            () if self.lost_records > Some(0) => Status::Lost,
            () if self.threat.is_some() => Status::AtRisk,
            () if commit.offset > end => Status::PastEnd,
            () if next >= end && on_disk.is_some() => Status::CaughtUp,
            () => Status::Lagging,
        };
    }

    /// Dates the unread record at `next` or after, and says when it goes.
    fn forecast(&mut self, commit: &Commit, log: &PartitionView<'_>, next: i64) {
        let segments = &log.partition.segments;
        let holds_more = |index: &usize| {
            let segment = &segments[*index];
            segment.data_bytes() > 0 && segment.log.last_offset.is_none_or(|last| last >= next)
        };
        let Some(index) = log.segment_of(next).and_then(|i| (i..segments.len()).find(holds_more))
        else {
            return;
        };
        let timestamp = match commit.next_record {
            Some(NextRecord::At { offset, timestamp }) if offset == next => timestamp,
            _ => interpolate(&segments[index], next).inspect(|_| self.lag_ms_estimated = true),
        };
        self.lag_ms = timestamp.map(|timestamp| log.now_ms.saturating_sub(timestamp).max(0));

        let (limits, fates) = final_fates(log);
        let fate = fates[index];
        self.at_risk_from_ms = fate.deletable_at_ms;
        let together = |other: &&DeletionForecast| other.deletable_at_ms == fate.deletable_at_ms;
        let last = index + fates[index + 1..].iter().take_while(together).count();
        let known_end = Some(log.state_end(last)).filter(|end| *end < i64::MAX);
        self.at_risk_records =
            fate.deletable_at_ms.and(known_end).map(|end| end.saturating_sub(next));

        let by_size = size_forecast(log, &limits, index);
        self.size_limit_at_ms = by_size.map(|(at_ms, _)| at_ms);
        let soon = |at_ms: &i64, notice_ms: i64| {
            at_ms.saturating_sub(log.now_ms) <= notice_ms.min(LONGEST_NOTICE_MS)
        };
        // A record that is already past the limit is there only because segments go whole.
        let overstays = limits.ms.is_some_and(|limit_ms| self.lag_ms > Some(limit_ms));
        let notice_ms = if overstays { i64::MAX } else { limits.ms.unwrap_or(0) / RISK_PARTS };
        let by_time = fate.deletable_at_ms.filter(|at_ms| soon(at_ms, notice_ms));
        let by_size = by_size.filter(|(at_ms, near)| *near && soon(at_ms, LONGEST_NOTICE_MS));
        self.threat = match (fate.reason, by_size) {
            (Some(DeleteReason::Size), _) => Some(Threat::Due("retention.bytes")),
            _ if fate.due => Some(Threat::Due("retention.ms")),
            (_, Some((at_ms, _))) if by_time.is_none_or(|time| at_ms < time) => {
                Some(Threat::Size(at_ms))
            }
            _ => by_time.map(Threat::Time),
        };
    }
}

/// The limits after which records can no longer be read, and each segment's fate under them. For a
/// tiered log that is the total time limit: what counts against its size limit is not on this disk.
fn final_fates<'a>(log: &'a PartitionView<'_>) -> (Limits, Cow<'a, [DeletionForecast]>) {
    let config = log.config();
    if !config.remote_storage_enable {
        return (log.limits, log.fates.as_slice().into());
    }
    let ms = Some(config.retention_ms).filter(|ms| config.delete && *ms >= 0);
    let limits = Limits { ms, bytes: None, tiered: false };
    (limits, retention::fates(&log.state(), &limits, log.now_ms).into())
}

/// About when enough will have been written after a segment for the size limit to take it, and
/// whether little of the limit is left. `None` for a log that has gone quiet.
fn size_forecast(log: &PartitionView<'_>, limits: &Limits, index: usize) -> Option<(i64, bool)> {
    let limit = limits.bytes?;
    let forecast = Forecast::of(log);
    let at_ms = forecast.deletions[index].filter(|it| it.reason == DeleteReason::Size)?.at_ms;
    let quiet_ms = log.now_ms.saturating_sub(forecast.rate?.until_ms);
    let room = limit.saturating_sub(log.bytes_of(index + 1..log.states.len()));
    (quiet_ms <= at_ms.saturating_sub(log.now_ms))
        .then_some((at_ms, room <= limit / RISK_PARTS as u64))
}

/// The timestamp at `offset`, taking a segment's timestamps to rise evenly with its offsets.
fn interpolate(segment: &Segment, offset: i64) -> Option<i64> {
    let first = segment.log.first?;
    let (from_ms, until_ms) = (first.first_timestamp?, segment.log.last_timestamp?);
    let span = segment.log.last_offset?.saturating_sub(first.base_offset).max(1);
    let share = offset.saturating_sub(first.base_offset).clamp(0, span) as f64 / span as f64;
    Some(from_ms.saturating_add((until_ms.saturating_sub(from_ms) as f64 * share) as i64))
}
