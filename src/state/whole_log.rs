//! A partition over both tiers, with each offset once: what consumers can read, and for how long.

use std::borrow::Cow;
use std::ops::Range;

use super::PartitionView;
use super::remote::RemoteTier;
use crate::rules::retention::{
    DeletionForecast, Limits, LogState, SegmentState, awaiting_upload, fates, retain,
};
use crate::rules::tiering;
use crate::settings::LogConfig;

/// The remote segments of a partition, followed by the local segments that are not uploaded. For a
/// partition that is not tiered, these are just its local segments.
#[derive(Clone, Debug)]
pub struct WholeLog<'a> {
    log: &'a PartitionView<'a>,
    segments: Cow<'a, [SegmentState]>,
}

impl PartitionView<'_> {
    /// The partition over both tiers. `None` if its remote tier is unknown.
    pub fn whole_log(&self) -> Option<WholeLog<'_>> {
        let remote = match self.remote {
            RemoteTier::None => {
                return Some(WholeLog { log: self, segments: (&self.states).into() });
            }
            RemoteTier::Unknown(_) => return None,
            RemoteTier::Known(remote) => remote,
        };
        let (mut segments, mut end) = (Vec::new(), i64::MIN);
        for segment in &remote.segments {
            segments.push(SegmentState {
                base_offset: segment.first_offset.max(end),
                size_bytes: segment.size_bytes,
                timestamp_ms: segment.max_timestamp,
            });
            end = end.max(segment.last_offset.saturating_add(1));
        }
        for (index, state) in self.states.iter().enumerate() {
            if self.state_end(index) > end || self.is_active(index) {
                segments.push(SegmentState { base_offset: state.base_offset.max(end), ..*state });
            }
        }
        Some(WholeLog { log: self, segments: segments.into() })
    }

    /// How many records have offsets in this range. Where they were not counted, as in the remote
    /// tier, every offset counts as a record, which is too many only after compaction.
    pub fn records_in(&self, offsets: Range<i64>) -> u64 {
        let gaps = self.partition.segments.iter().enumerate().filter_map(|(index, segment)| {
            let (base, end) = (segment.base_offset, self.state_end(index));
            let inside = offsets.start <= base && end <= offsets.end;
            let counts = segment.log.counts.filter(|_| inside && segment.log.damage.is_empty())?;
            Some(end.abs_diff(base).saturating_sub(counts.records))
        });
        gaps.fold(offsets.end.saturating_sub(offsets.start).max(0) as u64, u64::saturating_sub)
    }
}

impl WholeLog<'_> {
    /// What the limits on both tiers apply to. Uploads are taken to keep up unless they have
    /// stalled, and a segment that cannot be uploaded cannot be deleted.
    pub fn state(&self) -> LogState<'_> {
        let local = self.log.foreseen_state();
        let state = LogState {
            segments: &self.segments,
            size_bytes: self.segments.iter().map(|it| it.size_bytes).fold(0, u64::saturating_add),
            log_start_offset: self.log.log_start_offset().unwrap_or(0),
            ..local
        };
        let stall = self.log.upload_stall();
        stall.map_or(state, |stall| awaiting_upload(state, stall.from_offset))
    }

    /// When consumers lose each segment of [`Self::state`] if nothing more is written.
    pub fn fates(&self) -> Vec<DeletionForecast> {
        fates(&self.state(), &Limits::total(self.log.config()), self.log.now_ms)
    }

    /// The log start offset after the next checks of both tiers, if the topic had these settings.
    pub fn start_under(&self, config: &LogConfig) -> i64 {
        let (log, whole) = (self.log, self.state());
        let start_after = |state: LogState<'_>, limits: Limits| {
            let last = retain(&state, &limits, log.now_ms).len().checked_sub(1);
            last.map_or(whole.log_start_offset, |last| state.end_offset(last))
        };
        let start = if tiering::uploads(config) {
            start_after(whole, Limits::total(config))
        } else {
            // Deleting a local segment now moves the log start past every remote segment.
            let by_local = start_after(log.foreseen_state(), Limits::local(config));
            match log.remote.known().and_then(|remote| remote.last_offset()) {
                Some(last) if tiering::has_remote_tier(config) => {
                    let remote_only = awaiting_upload(whole, last.saturating_add(1));
                    by_local.max(start_after(remote_only, Limits::total(config)))
                }
                // Turning remote.storage.enable off deletes the remote tier.
                Some(_) => by_local.max(log.state().log_start_offset),
                None => by_local,
            }
        };
        start.max(whole.log_start_offset)
    }
}
