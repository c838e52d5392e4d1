//! The replica that consumers read, and when retention takes each of its segments from them.

use std::sync::Arc;

use crate::base::units::DAY;
use crate::model::Partition;
use crate::rules::retention::{self, DeleteReason, DeletionForecast, Limits};
use crate::settings::Certainty;
use crate::state::PartitionView;
use crate::state::forecast::Forecast;
use crate::state::remote::RemoteUnknown;

/// A group is at risk within the last one of this many parts of the retention...
pub const RISK_PARTS: i64 = 4;
/// ...but never while it has more time than this.
pub const LONGEST_NOTICE_MS: i64 = DAY;

/// What the commits of one partition are compared with. It is worked out once for all groups.
#[derive(Debug)]
pub struct SourceLog<'a> {
    pub partition: &'a Partition,
    pub path: Arc<str>,
    pub broker: Option<i32>,
    /// The leader, if that is known to be another broker than this replica's.
    pub other_leader: Option<i32>,
    pub now_ms: i64,
    /// The broker ran while its files were read, or did not stop cleanly before they were copied.
    pub may_be_live_copy: bool,
    /// The log start offset over both tiers.
    pub start_offset: Option<i64>,
    pub remote_unknown: Option<RemoteUnknown>,
    pub retention_assumed: bool,
    pub retention_ms: Option<i64>,
    /// The segments that hold records, over both tiers and oldest first.
    segments: Vec<ExpiringSegment>,
}

/// A segment, and when consumers lose it.
#[derive(Clone, Copy, Debug)]
pub struct ExpiringSegment {
    /// The offset after its last record.
    end_offset: i64,
    /// The timestamp that its age counts from.
    pub timestamp_ms: i64,
    pub deletion: DeletionForecast,
    /// The log start offset after the check that deletes this segment.
    pub start_after: Option<i64>,
    /// About when the size limit deletes it, if writes go on at their recent rate.
    pub size_limit_at_ms: Option<i64>,
    /// The later segments already fill most of the size limit.
    pub is_near_size_limit: bool,
}

impl<'a> SourceLog<'a> {
    /// `leader` is the partition's leader, if the metadata log names one.
    pub fn of(log: &PartitionView<'a>, leader: Option<i32>) -> Self {
        let broker = log.dir.meta.as_ref().and_then(|meta| meta.node_id);
        let mut limits = if log.remote.exists() { Limits::total(log.config()) } else { log.limits };
        // Without the sizes of the remote segments, only the time limit can be applied.
        limits.bytes = limits.bytes.filter(|_| log.remote.unknown().is_none());
        Self {
            partition: log.partition,
            path: log.partition.path.as_str().into(),
            broker,
            other_leader: leader.filter(|leader| broker.is_some_and(|own| own != *leader)),
            now_ms: log.now_ms,
            may_be_live_copy: !log.dir.clean_shutdown,
            start_offset: log.log_start_offset(),
            remote_unknown: log.remote.unknown(),
            retention_assumed: log.certainty() != Certainty::Known,
            retention_ms: limits.ms,
            segments: expiring_segments(log, &limits),
        }
    }

    /// The first segment that has a record at or after `offset`.
    pub fn segment_from(&self, offset: i64) -> Option<&ExpiringSegment> {
        self.segments.get(self.segments.partition_point(|it| it.end_offset <= offset))
    }

    /// The timestamp at `offset`, if a local segment's timestamps rise evenly with its offsets.
    pub fn interpolate(&self, offset: i64) -> Option<i64> {
        let segments = &self.partition.segments;
        let from = segments.partition_point(|it| it.base_offset <= offset).checked_sub(1)?;
        let segment = segments[from..].iter().find(|it| it.log.last_offset >= Some(offset))?;
        let first = segment.log.first?;
        let (from_ms, until_ms) = (first.first_timestamp?, segment.log.last_timestamp?);
        let span = segment.log.last_offset?.saturating_sub(first.base_offset).max(1);
        let share = offset.saturating_sub(first.base_offset).clamp(0, span) as f64 / span as f64;
        Some(from_ms.saturating_add((until_ms.saturating_sub(from_ms) as f64 * share) as i64))
    }
}

fn expiring_segments(log: &PartitionView<'_>, limits: &Limits) -> Vec<ExpiringSegment> {
    let whole = log.whole_log().filter(|_| log.remote.exists());
    let state = whole.as_ref().map_or_else(|| log.state(), |whole| whole.state());
    let is_tiered = log.remote.exists();
    let deletions = match is_tiered {
        true => retention::fates(&state, limits, log.now_ms),
        false => log.fates.clone(),
    };
    let forecast = limits.bytes.filter(|_| !is_tiered).map(|_| Forecast::of(log));
    let size_limit_at_ms = |index: usize| {
        let forecast = forecast.as_ref()?;
        let at_ms = forecast.deletions[index].filter(|it| it.reason == DeleteReason::Size)?.at_ms;
        let quiet_ms = log.now_ms.saturating_sub(forecast.rate?.until_ms);
        (quiet_ms <= at_ms.saturating_sub(log.now_ms)).then_some(at_ms)
    };

    let mut found = Vec::new();
    let (mut later_bytes, mut later): (u64, Option<ExpiringSegment>) = (0, None);
    for (index, (segment, deletion)) in state.segments.iter().zip(deletions).enumerate().rev() {
        let own_end = match is_tiered {
            true => state.end_offset(index),
            false => log.state_end(index),
        };
        let last = log.partition.segments.get(index).filter(|_| !is_tiered);
        let together = later.filter(|it| it.deletion.deletable_at_ms == deletion.deletable_at_ms);
        let room = |limit: u64| limit.saturating_sub(later_bytes) <= limit / RISK_PARTS as u64;
        let expiring = ExpiringSegment {
            end_offset: last
                .and_then(|it| it.log.last_offset)
                .map_or(own_end, |it| it.saturating_add(1)),
            timestamp_ms: segment.timestamp_ms,
            deletion,
            start_after: together
                .map_or(Some(own_end).filter(|end| *end < i64::MAX), |it| it.start_after),
            size_limit_at_ms: size_limit_at_ms(index),
            is_near_size_limit: limits.bytes.is_some_and(room),
        };
        found.extend((segment.size_bytes > 0).then_some(expiring));
        (later_bytes, later) = (later_bytes.saturating_add(segment.size_bytes), Some(expiring));
    }
    found.reverse();
    found
}
