//! A partition's log as sizes and timestamps, which rolls and deletes by the shared rules.

use super::random::draw;
use super::report::{Deletion, RemoteOutcome, Roll, SegmentLife};
use crate::format::index::OffsetEntry;
use crate::rules::index::Indexer;
use crate::rules::retention::{
    Limits, LogState, SegmentState, aging_timestamp, awaiting_upload, retain,
};
use crate::rules::roll::{Incoming, OpenSegment, RollLimits, RollReason};
use crate::settings::LogConfig;

/// The log, and its history. Its methods take times that count from `start_ms`.
#[derive(Debug)]
pub struct Log {
    start_ms: i64,
    seed: u64,
    config: LogConfig,
    /// The index limits are those that applied when the active segment was created.
    limits: RollLimits,
    active: OpenSegment,
    indexer: Indexer,
    /// When the active segment took its last batch, or else was created.
    modified_at_ms: i64,
    /// One for each of `lives`. The last is brought up to date only when it is needed.
    pub(super) states: Vec<SegmentState>,
    pub(super) remote: RemoteTier,
    /// The bytes of the live segments.
    pub size_bytes: u64,
    /// Over both tiers.
    pub start_offset: i64,
    pub end_offset: i64,
    pub lives: Vec<SegmentLife>,
    pub rolls: Vec<Roll>,
    /// The deleted segments, which are the first entries of `lives`.
    pub deletions: Vec<Deletion>,
}

impl Log {
    /// An empty log that begins at `base_offset`.
    pub fn new(config: LogConfig, base_offset: i64, start_ms: i64, seed: u64) -> Self {
        let mut log = Self {
            start_ms,
            seed,
            config,
            limits: RollLimits::of(&config),
            active: OpenSegment::default(),
            indexer: Indexer::default(),
            modified_at_ms: 0,
            states: Vec::new(),
            remote: RemoteTier::default(),
            size_bytes: 0,
            start_offset: base_offset,
            end_offset: base_offset,
            lives: Vec::new(),
            rolls: Vec::new(),
            deletions: Vec::new(),
        };
        log.open_segment(base_offset, 0);
        log
    }

    /// The settings in force.
    #[inline]
    pub fn config(&self) -> &LogConfig {
        &self.config
    }

    /// Alters the settings. The active segment keeps its jitter and its index settings.
    pub fn configure(&mut self, config: LogConfig) {
        self.config = config;
        self.limits = RollLimits { index: self.limits.index, ..RollLimits::of(&config) };
    }

    /// How many segments are not deleted.
    pub fn live_segments(&self) -> usize {
        self.lives.len() - self.deletions.len()
    }

    /// Appends a batch that begins at `base_offset`, and says whether that first rolled a segment.
    #[inline]
    pub fn append(&mut self, base_offset: i64, batch: &Incoming, at_ms: i64) -> bool {
        let reason = self.limits.roll(&self.active, batch, self.clock(at_ms));
        if let Some(reason) = reason {
            self.roll(base_offset, reason, at_ms);
        }
        if self.active.size_bytes == 0 {
            self.note_first_append(batch.max_timestamp, at_ms);
        }
        let at = OffsetEntry { offset: batch.last_offset, position: self.active.size_bytes };
        let (offset_entry, time_entry) =
            self.indexer.append(&self.limits.index, at, batch.size_bytes, batch.max_timestamp);
        self.active.offset_entries += u64::from(offset_entry.is_some());
        self.active.time_entries += u64::from(time_entry.is_some());
        self.active.size_bytes += batch.size_bytes;
        self.size_bytes += batch.size_bytes;
        self.end_offset = batch.last_offset.saturating_add(1);
        self.modified_at_ms = at_ms;
        reason.is_some()
    }

    /// Runs a retention check. The high watermark is at the log end.
    pub fn check_retention(&mut self, at_ms: i64) {
        self.update_active();
        let first = self.deletions.len();
        let state = LogState {
            segments: &self.states[first..],
            size_bytes: self.size_bytes,
            log_start_offset: self.start_offset,
            high_watermark: self.end_offset,
            log_end_offset: self.end_offset,
        };
        let (limits, now_ms) = (Limits::local(&self.config), self.clock(at_ms));
        let mut reasons = retain(&state, &limits, now_ms);
        let mut rolls = reasons.len() == self.live_segments();
        if limits.tiered && !reasons.is_empty() {
            // An expired active segment is rolled, and then waits for its upload like any other.
            reasons = retain(&awaiting_upload(state, self.uploaded_end()), &limits, now_ms);
            rolls &= reasons.len() + 1 == self.live_segments();
        }
        let moves_start = !limits.tiered && !reasons.is_empty();
        if rolls {
            self.roll(self.end_offset, RollReason::Retention, at_ms);
        }
        for (life, reason) in self.lives[first..].iter_mut().zip(reasons) {
            life.deleted_at_ms = Some(at_ms);
            life.delete_reason = Some(reason);
            life.removed_at_ms = Some(at_ms.saturating_add(self.config.file_delete_delay_ms));
            let SegmentLife { base_offset, size_bytes, .. } = *life;
            self.size_bytes -= size_bytes;
            self.deletions.push(Deletion { at_ms, base_offset, size_bytes, reason });
        }
        if moves_start {
            self.start_offset = self.local_start_offset();
        }
    }

    /// The first offset that is read from the broker's own disk.
    pub fn local_start_offset(&self) -> i64 {
        self.start_offset.max(self.lives[self.deletions.len()].base_offset)
    }

    /// Just after a check: the earliest time at which another could delete something, if nothing is
    /// appended, uploaded or changed.
    pub fn next_expiry_ms(&self) -> Option<i64> {
        let oldest = self.states.get(self.deletions.len()).filter(|s| s.size_bytes > 0)?;
        let limits = Limits::local(&self.config);
        let is_closed = self.live_segments() > 1;
        let awaits_upload = limits.tiered && is_closed && oldest.base_offset >= self.uploaded_end();
        let expiry_ms = limits.expiry_ms(oldest.timestamp_ms).filter(|_| !awaits_upload)?;
        Some(expiry_ms.saturating_sub(self.start_ms))
    }

    /// Brings the active segment's entry in `lives` up to date.
    pub fn update_active(&mut self) {
        let mtime_ms = self.clock(self.modified_at_ms);
        let (Some(state), Some(life)) = (self.states.last_mut(), self.lives.last_mut()) else {
            return;
        };
        state.size_bytes = self.active.size_bytes;
        state.timestamp_ms = aging_timestamp(self.indexer.largest_timestamp(), mtime_ms);
        life.size_bytes = self.active.size_bytes;
        life.last_append_ms = life.first_append_ms.and(Some(self.modified_at_ms));
    }

    /// The broker's clock at `at_ms`.
    #[inline]
    pub fn clock(&self, at_ms: i64) -> i64 {
        self.start_ms.saturating_add(at_ms)
    }

    #[cold]
    fn note_first_append(&mut self, max_timestamp: i64, at_ms: i64) {
        self.active.first_timestamp = Some(max_timestamp);
        let retention_ms = Limits::local(&self.config).ms;
        if let Some(life) = self.lives.last_mut() {
            life.first_append_ms = Some(at_ms);
            life.expected_gone_ms = retention_ms.map(|ms| at_ms.saturating_add(ms));
        }
    }

    #[cold]
    fn roll(&mut self, base_offset: i64, reason: RollReason, at_ms: i64) {
        self.update_active();
        if base_offset == self.active.base_offset {
            // An index with room for only one entry counts as full while empty. Kafka replaces that
            // segment.
            self.lives.pop();
            self.states.pop();
        } else if let Some(life) = self.lives.last_mut() {
            life.closed_at_ms = Some(at_ms);
            life.roll_reason = Some(reason);
        }
        self.rolls.push(Roll { at_ms, base_offset, reason });
        self.open_segment(base_offset, at_ms);
    }

    fn open_segment(&mut self, base_offset: i64, at_ms: i64) {
        self.limits = RollLimits::of(&self.config);
        let bound_ms = self.limits.jitter_bound_ms.max(1) as u64;
        // Kafka draws a 31-bit number, so the jitter never exceeds 24 days.
        let jitter_ms = ((draw(self.seed, self.rolls.len() as u64) >> 33) % bound_ms) as i64;
        let created_ms = self.clock(at_ms);
        self.active = OpenSegment { base_offset, created_ms, jitter_ms, ..OpenSegment::default() };
        self.indexer = Indexer::default();
        self.modified_at_ms = at_ms;
        self.states.push(SegmentState { base_offset, size_bytes: 0, timestamp_ms: created_ms });
        self.lives.push(SegmentLife { base_offset, created_at_ms: at_ms, ..Default::default() });
    }
}

/// The segments in remote storage, which are a range of the log's segments.
#[derive(Debug, Default)]
pub struct RemoteTier {
    /// The place of the oldest segment that may still be remote.
    pub(super) first: usize,
    /// The place of the first segment that is not uploaded.
    pub(super) next: usize,
    /// Remote storage refuses uploads.
    pub is_failing: bool,
    pub outcome: RemoteOutcome,
}
