//! One partition as its broker sees it, under some settings and at some time.

use std::sync::Arc;

use super::remote::RemoteTier;
use crate::format::names::DirState;
use crate::model::{Coverage, LogDir, Partition, Segment};
use crate::rules::retention::{self, DeletionForecast, Limits, LogState, SegmentState};
use crate::rules::tiering;
use crate::rules::timestamp::{AgeBasis, SegmentTimes, TimeIndex};
use crate::settings::{Certainty, LogConfig, Resolved};

/// A partition, and when each of its segments is deleted.
#[derive(Clone, Debug)]
pub struct PartitionView<'a> {
    pub dir: &'a LogDir,
    pub partition: &'a Partition,
    pub settings: Arc<Resolved>,
    pub now_ms: i64,
    /// No limits for a directory that the broker has set aside.
    pub limits: Limits,
    pub remote: RemoteTier<'a>,
    /// These two run parallel to the partition's segments.
    pub states: Vec<SegmentState>,
    pub fates: Vec<DeletionForecast>,
}

impl<'a> PartitionView<'a> {
    /// Applies the retention rules to a partition at `now_ms`.
    pub fn new(
        dir: &'a LogDir,
        partition: &'a Partition,
        settings: Arc<Resolved>,
        now_ms: i64,
    ) -> Self {
        let limits = match partition.state {
            DirState::Live | DirState::Future if !partition.is_loose_files() => {
                Limits::local(&settings.log)
            }
            _ => Limits { ms: None, bytes: None, tiered: false },
        };
        let remote = match partition.state {
            DirState::Live if !partition.is_loose_files() => {
                RemoteTier::of(dir, partition, &settings)
            }
            _ => RemoteTier::None,
        };
        let mut log = Self {
            dir,
            partition,
            settings,
            now_ms,
            limits,
            remote,
            states: Vec::new(),
            fates: Vec::new(),
        };
        let state = |(index, segment): (usize, &Segment)| SegmentState {
            base_offset: segment.base_offset,
            size_bytes: segment.data_bytes(),
            // A listing without dates gives no age, and so no time of deletion.
            timestamp_ms: retention::aging_timestamp(
                log.largest_timestamp(index).0,
                segment.mtime_ms.unwrap_or(i64::MAX),
            ),
        };
        log.states = partition.segments.iter().enumerate().map(state).collect();
        log.fates = match partition.is_loose_files() {
            true => vec![DeletionForecast::default(); log.states.len()],
            false => log.local_fates(),
        };
        log
    }

    /// When each local segment is deleted. A segment that waits for its upload is deleted after the
    /// leader's next upload, or never if uploads have stalled.
    fn local_fates(&self) -> Vec<DeletionForecast> {
        let state = self.foreseen_state();
        let uploaded = self.awaiting_upload(state);
        if self.upload_stall().is_some() {
            return retention::fates(&uploaded, &self.limits, self.now_ms);
        }
        let mut fates = retention::fates(&state, &self.limits, self.now_ms);
        for fate in fates.iter_mut().skip(self.due_in(&uploaded)).take_while(|fate| fate.due) {
            fate.due = false;
            fate.deletable_at_ms = Some(self.now_ms.saturating_add(tiering::TASK_INTERVAL_MS));
        }
        fates
    }

    /// The typed settings.
    pub fn config(&self) -> &LogConfig {
        &self.settings.log
    }

    /// The topic's name, or the directory's if that is not a partition's.
    pub fn topic(&self) -> &'a str {
        self.partition.topic.as_deref().unwrap_or(&self.partition.name)
    }

    /// Whether the broker serves this directory as a topic's partition.
    pub fn is_served(&self) -> bool {
        let partition = self.partition;
        partition.state == DirState::Live
            && !partition.is_metadata_log()
            && !partition.is_loose_files()
    }

    /// How sure the time limit on this disk is.
    pub fn certainty(&self) -> Certainty {
        match self.limits.tiered && self.config().local_retention_ms != -2 {
            true => self.settings.certainty(&["local.retention.ms"]),
            false => self.total_certainty(),
        }
    }

    /// How sure the time limit over both tiers is.
    pub fn total_certainty(&self) -> Certainty {
        let applies = self.config().delete || self.limits.tiered;
        self.settings.certainty(&[if applies { "retention.ms" } else { "cleanup.policy" }])
    }

    /// What the retention rules see. Without a checkpoint, the high watermark is the log end.
    pub fn state(&self) -> LogState<'_> {
        let partition = self.partition;
        let log_start_offset = partition.log_start_offset().unwrap_or(0);
        let unread_end = || self.states.last().map_or(0, |last| last.base_offset.saturating_add(1));
        let log_end_offset = partition.log_end_offset().unwrap_or_else(unread_end);
        let high_watermark =
            partition.checkpoints.high_watermark.map(|offset| offset.max(log_start_offset));
        LogState {
            segments: &self.states,
            size_bytes: partition.log_bytes(),
            log_start_offset,
            high_watermark: high_watermark.unwrap_or(i64::MAX),
            log_end_offset,
        }
    }

    /// The state to look ahead from. A running broker's checkpoint always trails its log, so unless
    /// the high watermark holds a deletion back now, it is taken to catch up.
    pub(super) fn foreseen_state(&self) -> LogState<'_> {
        let state = self.state();
        if self.dir.may_be_running() && self.due_in(&state) == self.due_in(&self.replicated_state())
        {
            self.replicated_state()
        } else {
            state
        }
    }

    fn replicated_state(&self) -> LogState<'_> {
        LogState { high_watermark: i64::MAX, ..self.state() }
    }

    fn due_in(&self, state: &LogState<'_>) -> usize {
        retention::retain(state, &self.limits, self.now_ms).len()
    }

    /// How many segments a check now would delete if every record were replicated.
    pub fn due_if_replicated(&self) -> usize {
        self.due_in(&self.awaiting_upload(self.replicated_state()))
    }

    /// The largest timestamp of a segment as the broker holds it, and where the broker has it from.
    fn largest_timestamp(&self, index: usize) -> (Option<i64>, AgeBasis) {
        let segment = &self.partition.segments[index];
        let last_entry = segment.last_time_entry.map(|entry| entry.timestamp);
        if segment.time_index.is_some_and(|index| index.entries.is_none()) {
            // The index was not read, so the records are the best evidence of what it holds.
            return (segment.max_timestamp(), AgeBasis::Records);
        }
        let times = SegmentTimes {
            is_being_written: self.is_active(index)
                && (segment.has_padded_index() || self.dir.may_be_running()),
            has_offset_index: segment.offset_index.is_some(),
            time_index: match segment.time_index {
                Some(facts) if facts.padded => TimeIndex::Padded,
                _ => TimeIndex::EndsAt(last_entry),
            },
            records: segment.max_timestamp(),
        };
        match times.believed() {
            (_, AgeBasis::Records) if segment.log.coverage == Coverage::Unread => {
                (last_entry, AgeBasis::TimeIndex)
            }
            believed => believed,
        }
    }

    /// Where the age of a segment comes from.
    pub fn age_basis(&self, index: usize) -> AgeBasis {
        match self.largest_timestamp(index) {
            (Some(0..), basis) => basis,
            _ => AgeBasis::Mtime,
        }
    }

    /// Whether a segment is the one being written.
    pub fn is_active(&self, index: usize) -> bool {
        index + 1 == self.partition.segments.len()
    }

    /// How many segments, from the oldest, a check now would delete.
    pub fn due_count(&self) -> usize {
        self.fates.partition_point(|fate| fate.due)
    }

    /// The bytes of a run of segments.
    pub fn bytes_of(&self, segments: std::ops::Range<usize>) -> u64 {
        self.states
            .get(segments)
            .unwrap_or_default()
            .iter()
            .map(|state| state.size_bytes)
            .fold(0, u64::saturating_add)
    }

    /// The place of the segment that holds `offset`, if it is on disk.
    pub fn segment_of(&self, offset: i64) -> Option<usize> {
        let index =
            self.states.partition_point(|state| state.base_offset <= offset).checked_sub(1)?;
        (offset < self.state_end(index)).then_some(index)
    }

    /// The offset after a segment's last.
    pub fn state_end(&self, index: usize) -> i64 {
        let next = self.states.get(index + 1).map(|next| next.base_offset);
        next.or(self.partition.log_end_offset()).unwrap_or(i64::MAX)
    }

    /// The place of the first segment from `start` on that has data, and its least timestamp. Where
    /// it has none, its mtime stands in.
    pub fn oldest_from(&self, start: usize) -> Option<(usize, i64)> {
        let mut segments = self.partition.segments.iter().enumerate().skip(start);
        let (index, segment) = segments.find(|(_, segment)| segment.data_bytes() > 0)?;
        Some((index, segment.log.min_timestamp.or(segment.mtime_ms)?))
    }

    /// About how many bytes of a segment are past the time limit, taking its timestamps to rise
    /// evenly.
    pub fn expired_bytes(&self, index: usize) -> u64 {
        let (segment, state) = (&self.partition.segments[index], &self.states[index]);
        let Some(cutoff) = self.limits.ms.map(|limit| self.now_ms.saturating_sub(limit)) else {
            return 0;
        };
        let others = segment.log.ahead.as_ref().and_then(|ahead| ahead.others_max_timestamp);
        let newest = others.or(segment.max_timestamp()).unwrap_or(state.timestamp_ms);
        let oldest = segment.log.min_timestamp.unwrap_or(newest);
        let span = (newest as f64 - oldest as f64).max(1.0);
        let share = ((cutoff as f64 - oldest as f64) / span).clamp(0.0, 1.0);
        (state.size_bytes as f64 * share) as u64
    }

    /// About how many bytes of the whole log are past the time limit.
    pub fn bytes_past_retention(&self) -> u64 {
        (0..self.states.len()).map(|index| self.expired_bytes(index)).fold(0, u64::saturating_add)
    }
}
