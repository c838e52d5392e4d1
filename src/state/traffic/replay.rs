//! Plays future writes against the roll and retention rules, from the segments that exist today.
//!
//! Writes are a continuous flow of bytes, so the work grows with the segments and not with the
//! batches. Each retention check comes as late as it can after a segment becomes deletable.

use super::{Curve, Grid, Writes};
use crate::rules::next_roll::Filling;
use crate::rules::retention::{LogState, SegmentState, retain};
use crate::rules::roll::RollLimits;
use crate::rules::steady::Retention;
use crate::settings::LogConfig;

/// A log at the start of a replay. Its timestamps count from today.
#[derive(Clone, Debug, Default)]
pub struct LogToday {
    /// Oldest first. The last is the active segment.
    pub segments: Vec<SegmentState>,
    /// The first timestamp of the active segment.
    pub active_since_ms: Option<i64>,
}

impl LogToday {
    /// A log that holds the `writes` of the last `age_ms`, in segments that each span `segment_ms`.
    pub fn filled(writes: &Writes<'_>, age_ms: i64, segment_ms: i64) -> Self {
        const MAX_SEGMENTS: i64 = 1024;
        let step_ms = segment_ms.max(age_ms / MAX_SEGMENTS).max(1);
        let starts = (-age_ms..0).step_by(step_ms as usize);
        let segment = |start_ms: i64| {
            let timestamp_ms = start_ms.saturating_add(step_ms).min(0);
            let size_bytes = (writes.written_by(timestamp_ms) - writes.written_by(start_ms)) as u64;
            SegmentState { base_offset: 0, size_bytes, timestamp_ms }
        };
        Self { active_since_ms: starts.clone().last(), segments: starts.map(segment).collect() }
    }

    /// The bytes of its batches.
    pub fn size_bytes(&self) -> f64 {
        self.segments.iter().map(|segment| segment.size_bytes as f64).sum()
    }
}

/// What to replay.
pub struct Replay<'a> {
    pub config: &'a LogConfig,
    pub retention: Retention,
    pub writes: &'a Writes<'a>,
    pub batch_bytes: u64,
    pub grid: &'a Grid,
    /// If the log would roll more often than this, neighbouring segments are merged. That can only
    /// raise the result.
    pub max_rolls: i64,
}

/// What a replay found.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    /// The bytes of the `.log` files, with those that wait out the delete delay. There is one value
    /// for each time of the grid that was reached.
    pub disk_bytes: Vec<f64>,
    pub peak_log_bytes: f64,
    /// The least that the log held once today's segments were gone.
    pub floor_log_bytes: Option<f64>,
}

impl Replay<'_> {
    /// The log after a retention check today.
    pub fn after_next_check(&self, today: LogToday) -> LogToday {
        let mut log = FlowLog::new(self, &today, 1);
        log.check();
        let segments = log.segments.split_off(log.deleted);
        LogToday { segments, active_since_ms: log.active_since_ms.and(today.active_since_ms) }
    }

    /// Plays until `end_ms`. With `until_renewed`, it stops earlier, once retention has deleted a
    /// segment that does not exist today.
    pub fn run(&self, today: &LogToday, end_ms: i64, until_renewed: bool) -> Replayed {
        let mut log = FlowLog::new(self, today, (end_ms / self.max_rolls).max(1));
        log.result.peak_log_bytes = log.size_bytes;
        log.result.disk_bytes.push(log.size_bytes);
        let mut written = 0.0;
        for &grid_ms in &self.grid.until(end_ms)[1..] {
            log.result.disk_bytes.push(0.0);
            while log.now_ms < grid_ms {
                let until_ms = self.writes.next_change_ms(log.now_ms).min(grid_ms);
                let before = std::mem::replace(&mut written, self.writes.written_by(until_ms));
                log.write_until(until_ms, (written - before) / (until_ms - log.now_ms) as f64);
            }
            if until_renewed && log.result.floor_log_bytes.is_some() {
                break;
            }
        }
        log.result
    }

    /// Continues a replay until `end_ms` without playing it. The log peaks at `bytes` at `at_ms`,
    /// and at other times its peak follows the write rate as far as the size limit allows.
    pub fn extend(&self, replayed: &[f64], (at_ms, bytes): (i64, f64), end_ms: i64) -> Curve {
        let (roll, kept) = (RollLimits::of(self.config), self.retention.limits);
        let (check_ms, kept_ms) =
            (self.retention.check_ms.float(), self.retention.expiry_ms().float());
        let estimate = |ms: i64| {
            let level = self.writes.level_at(ms - kept.ms.unwrap_or(0).min(ms) / 2);
            let rate = self.writes.bytes_per_ms * level;
            let kept_bytes = (rate * kept_ms).min(kept.bytes.map_or(f64::INFINITY, |b| b as f64));
            kept_bytes + rate * check_ms + (rate * roll.ms as f64).min(roll.bytes as f64)
        };
        let scale = bytes / estimate(at_ms);
        let times = self.grid.until(end_ms).iter().skip(replayed.len());
        let rising = times.filter(|_| self.writes.rises()).map(|ms| scale * estimate(*ms));
        let last = if self.writes.rises() { scale * estimate(end_ms.max(at_ms)) } else { bytes };
        replayed.iter().copied().chain(rising).chain([last]).collect()
    }
}

/// A log that takes a flow of bytes.
struct FlowLog<'a> {
    replay: &'a Replay<'a>,
    roll: RollLimits,
    /// The shortest time between two rolls, and between two checks.
    grain_ms: i64,
    now_ms: i64,
    segments: Vec<SegmentState>,
    deleted: usize,
    /// How many of `segments` exist today.
    inherited: usize,
    size_bytes: f64,
    active_bytes: f64,
    /// When the active segment took its first byte, by the clock.
    active_since_ms: Option<i64>,
    check_at_ms: Option<i64>,
    result: Replayed,
}

impl<'a> FlowLog<'a> {
    const EMPTY: SegmentState = SegmentState { base_offset: 0, size_bytes: 0, timestamp_ms: 0 };

    fn new(replay: &'a Replay<'a>, today: &LogToday, grain_ms: i64) -> Self {
        let active = today.segments.last().copied().unwrap_or(Self::EMPTY);
        let closed = &today.segments[..today.segments.len().saturating_sub(1)];
        let lag_ms = replay.writes.timestamp_lag_ms;
        Self {
            replay,
            roll: RollLimits::of(replay.config),
            grain_ms,
            now_ms: 0,
            segments: [closed, &[active]].concat(),
            deleted: 0,
            inherited: today.segments.len(),
            size_bytes: today.size_bytes(),
            active_bytes: active.size_bytes as f64,
            active_since_ms: today.active_since_ms.map(|ms| ms.saturating_add(lag_ms)),
            check_at_ms: None,
            result: Replayed::default(),
        }
    }

    fn write_until(&mut self, until_ms: i64, bytes_per_ms: f64) {
        while self.now_ms < until_ms {
            let roll_ms = if bytes_per_ms > 0.0 { self.open(bytes_per_ms) } else { i64::MAX };
            let stop_ms = until_ms.min(roll_ms);
            if self.check_at_ms.is_none() {
                let wait_ms = self.replay.retention.check_ms.long().max(self.grain_ms);
                let due_ms = self.deletable_ms(bytes_per_ms).filter(|ms| *ms <= stop_ms);
                self.check_at_ms = due_ms.map(|ms| ms.max(self.now_ms).saturating_add(wait_ms));
            }
            let stop_ms = stop_ms.min(self.check_at_ms.unwrap_or(i64::MAX));
            self.append(stop_ms, bytes_per_ms * (stop_ms - self.now_ms) as f64);
            let mut waiting_bytes = 0.0;
            let before_check = self.size_bytes;
            if self.check_at_ms.take_if(|ms| *ms <= stop_ms).is_some() && self.check() {
                waiting_bytes = bytes_per_ms * self.replay.config.file_delete_delay_ms as f64;
            }
            self.result.peak_log_bytes = self.result.peak_log_bytes.max(before_check);
            if let Some(peak) = self.result.disk_bytes.last_mut() {
                *peak = peak.max(before_check + waiting_bytes);
            }
        }
    }

    /// Rolls the active segment if it takes no more, and returns the time of the next roll.
    fn open(&mut self, bytes_per_ms: f64) -> i64 {
        if self.roll_ms(bytes_per_ms) <= self.now_ms {
            self.roll();
        }
        self.roll_ms(bytes_per_ms)
    }

    fn roll(&mut self) {
        self.segments.push(Self::EMPTY);
        (self.active_bytes, self.active_since_ms) = (0.0, None);
    }

    fn roll_ms(&mut self, bytes_per_ms: f64) -> i64 {
        let since_ms = *self.active_since_ms.get_or_insert(self.now_ms);
        let size_bytes = self.active_bytes as u64;
        let batch_bytes = self.replay.batch_bytes;
        let index_entries = size_bytes / self.roll.index.bytes_per_entry(batch_bytes);
        let active = Filling { size_bytes, first_timestamp: Some(since_ms), index_entries };
        let room_ms = active.room(&self.roll, Some(batch_bytes)).0 as f64 / bytes_per_ms;
        let by_bytes = self.now_ms.saturating_add(room_ms.ceil() as i64);
        let by_time = active.roll_time_ms(&self.roll).unwrap_or(i64::MAX);
        by_bytes.min(by_time).max(since_ms.min(self.now_ms).saturating_add(self.grain_ms))
    }

    fn append(&mut self, until_ms: i64, bytes: f64) {
        self.now_ms = until_ms;
        if let Some(active) = self.segments.last_mut().filter(|_| bytes > 0.0) {
            let stamp_ms = until_ms - self.replay.writes.timestamp_lag_ms;
            let was_empty = self.active_bytes == 0.0;
            self.active_bytes += bytes;
            let size_bytes = self.active_bytes.ceil() as u64;
            self.size_bytes += (size_bytes - active.size_bytes) as f64;
            active.size_bytes = size_bytes;
            active.timestamp_ms =
                if was_empty { stamp_ms } else { active.timestamp_ms.max(stamp_ms) };
        }
    }

    /// When the oldest segment meets a retention limit, if the rate stays as it is.
    fn deletable_ms(&self, bytes_per_ms: f64) -> Option<i64> {
        let oldest = self.segments.get(self.deleted)?;
        let is_active = self.deleted + 1 == self.segments.len();
        if is_active && oldest.size_bytes == 0 {
            return None;
        }
        let limits = self.replay.retention.limits;
        let by_size = limits.bytes.and_then(|limit| {
            let lacking = limit as f64 - (self.size_bytes - oldest.size_bytes as f64);
            let wait_ms = if lacking <= 0.0 { 0.0 } else { lacking / bytes_per_ms };
            (wait_ms == 0.0 || !is_active).then(|| self.now_ms.saturating_add(wait_ms as i64))
        });
        by_size.into_iter().chain(limits.expiry_ms(oldest.timestamp_ms)).min()
    }

    /// Runs a retention check, and says whether it deleted anything.
    fn check(&mut self) -> bool {
        let live = &self.segments[self.deleted..];
        let state = LogState {
            segments: live,
            size_bytes: self.size_bytes as u64,
            log_start_offset: -1,
            high_watermark: i64::MAX,
            log_end_offset: 0,
        };
        let gone = &live[..retain(&state, &self.replay.retention.limits, self.now_ms).len()];
        let freed: f64 = gone.iter().map(|segment| segment.size_bytes as f64).sum();
        self.size_bytes = (self.size_bytes - freed).max(0.0);
        self.deleted += gone.len();
        if self.deleted == self.segments.len() {
            self.roll();
        }
        if self.deleted > self.inherited {
            let floor = self.result.floor_log_bytes.get_or_insert(self.size_bytes);
            *floor = floor.min(self.size_bytes);
        }
        freed > 0.0
    }
}
