//! The log cleaner: whether it selects a log, which range it may clean, and what a pass removes.
//!
//! This file follows `LogCleanerManager`, and [`pass`] follows `Cleaner`.

pub mod pass;

use std::ops::Range;

use serde::Serialize;

use crate::settings::LogConfig;

/// What the cleaner sees of one segment.
#[derive(Clone, Copy, Debug)]
pub struct CleanerSegment {
    pub base_offset: i64,
    pub size_bytes: u64,
    /// Its largest timestamp, or else its mtime.
    pub largest_timestamp_ms: i64,
    /// The largest timestamp of its first batch.
    pub first_timestamp_ms: Option<i64>,
}

/// What the cleaner sees of one log.
#[derive(Clone, Copy, Debug)]
pub struct CleanerLog<'a> {
    /// Oldest first, and never empty. The last is the active segment.
    pub segments: &'a [CleanerSegment],
    pub log_start_offset: i64,
    pub log_end_offset: i64,
    pub last_stable_offset: i64,
    /// Its line in `cleaner-offset-checkpoint`.
    pub checkpoint: Option<i64>,
}

/// What limits the cleanable range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Barrier {
    ActiveSegment,
    /// An open transaction, or a high watermark that is behind.
    LastStableOffset,
    MinCompactionLag,
}

/// Why the cleaner chooses a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    DirtyRatio,
    MaxCompactionLag,
}

/// The cleaner's view of a log at one time.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub first_dirty_offset: i64,
    /// Always the base offset of a segment.
    pub first_uncleanable_offset: i64,
    pub barrier: Barrier,
    /// The indexes of the segments whose keys a pass would map.
    pub cleanable: Range<usize>,
    /// A segment that contains the first dirty offset counts as both clean and cleanable.
    pub clean_bytes: u64,
    pub cleanable_bytes: u64,
    /// `None` if the log is not chosen.
    pub trigger: Option<Trigger>,
}

/// The dirty ratio. `None` if no byte is clean or cleanable.
pub fn dirty_ratio(clean_bytes: u64, cleanable_bytes: u64) -> Option<f64> {
    let total = clean_bytes.saturating_add(cleanable_bytes);
    (total > 0).then(|| cleanable_bytes as f64 / total as f64)
}

/// Whether these sizes reach `min.cleanable.dirty.ratio`.
pub fn is_dirty_enough(clean_bytes: u64, cleanable_bytes: u64, config: &LogConfig) -> bool {
    dirty_ratio(clean_bytes, cleanable_bytes) > Some(config.min_cleanable_dirty_ratio)
}

impl CleanerSegment {
    /// The first millisecond at which `min.compaction.lag.ms` no longer protects the segment.
    pub fn old_enough_ms(&self, config: &LogConfig) -> i64 {
        match config.min_compaction_lag_ms {
            ..=0 => i64::MIN,
            lag_ms => self.largest_timestamp_ms.saturating_add(lag_ms),
        }
    }

    /// The first millisecond at which the segment, once closed and dirty, exceeds
    /// `max.compaction.lag.ms`.
    pub fn overdue_ms(&self, config: &LogConfig) -> Option<i64> {
        let first_ms = self.first_timestamp_ms.filter(|ms| *ms > 0)?;
        first_ms.checked_add(config.max_compaction_lag_ms.max(0))?.checked_add(1)
    }
}

impl CleanerLog<'_> {
    /// The index of the segment that holds `offset`, or else of the first segment.
    pub fn floor(&self, offset: i64) -> usize {
        self.segments.partition_point(|segment| segment.base_offset <= offset).saturating_sub(1)
    }

    /// The cleaner's view at `now_ms`, given that the policy has `compact`.
    pub fn select(&self, config: &LogConfig, now_ms: i64) -> Selection {
        let in_log = |offset: &i64| (self.log_start_offset..=self.log_end_offset).contains(offset);
        let first_dirty_offset = self.checkpoint.filter(in_log).unwrap_or(self.log_start_offset);
        let (first_dirty, active) = (self.floor(first_dirty_offset), self.segments.len() - 1);
        let closed_dirty = &self.segments[first_dirty..active];

        let young = closed_dirty.iter().position(|it| now_ms < it.old_enough_ms(config));
        let barriers = [
            (active, Barrier::ActiveSegment),
            (self.floor(self.last_stable_offset), Barrier::LastStableOffset),
            (young.map_or(active, |index| first_dirty + index), Barrier::MinCompactionLag),
        ];
        let nearest = |a: (usize, Barrier), b: (usize, Barrier)| if b.0 < a.0 { b } else { a };
        let (end, barrier) = barriers.into_iter().fold(barriers[0], nearest);
        let cleanable = first_dirty..end.max(first_dirty);

        let clean = self.segments.partition_point(|it| it.base_offset < first_dirty_offset);
        let clean_bytes = bytes_of(&self.segments[..clean]);
        let cleanable_bytes = bytes_of(&self.segments[cleanable.clone()]);
        let is_overdue = |it: &CleanerSegment| it.overdue_ms(config).is_some_and(|ms| now_ms >= ms);
        let trigger = if is_dirty_enough(clean_bytes, cleanable_bytes, config) {
            Some(Trigger::DirtyRatio)
        } else {
            (cleanable_bytes > 0 && closed_dirty.iter().any(is_overdue))
                .then_some(Trigger::MaxCompactionLag)
        };
        Selection {
            first_dirty_offset,
            first_uncleanable_offset: self.segments[cleanable.end].base_offset,
            barrier,
            cleanable,
            clean_bytes,
            cleanable_bytes,
            trigger,
        }
    }

    /// For each segment, the time at which a pass first maps its keys if nothing more is written.
    /// `None` means never, or already done. The forecast assumes that passes free no bytes, which
    /// can only make a later pass appear later.
    pub fn pass_times(&self, config: &LogConfig, now_ms: i64) -> Vec<Option<i64>> {
        let changes = |it: &CleanerSegment| [Some(it.old_enough_ms(config)), it.overdue_ms(config)];
        let changes = self.segments.iter().flat_map(changes).flatten();
        let mut times: Vec<i64> = changes.filter(|ms| (now_ms..i64::MAX).contains(ms)).collect();
        times.push(now_ms);
        times.sort_unstable();
        let (mut log, mut passes) = (*self, vec![None; self.segments.len()]);
        for at_ms in times {
            let selection = log.select(config, at_ms);
            if selection.trigger.is_some() {
                passes[selection.cleanable].fill(Some(at_ms));
                log.checkpoint = Some(selection.first_uncleanable_offset);
            }
        }
        passes
    }
}

fn bytes_of(segments: &[CleanerSegment]) -> u64 {
    segments.iter().map(|segment| segment.size_bytes).fold(0, u64::saturating_add)
}

/// How many keys one pass can map: each cleaner thread fills 90% of its share of the buffer, at 24
/// bytes a key.
pub fn keys_per_pass(dedupe_buffer_bytes: i64, threads: i64) -> u64 {
    let bytes = (dedupe_buffer_bytes / threads.max(1)).clamp(0, i32::MAX.into());
    (((bytes / 24) as f64 * 0.9) as u64).max(1)
}
