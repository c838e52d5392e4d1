//! Which segments a retention check deletes, and when it will delete the others.
//!
//! A check makes three passes (start offset, size, time). Each begins at the oldest segment and
//! stops at the first that it cannot delete. This follows `UnifiedLog.deleteOldSegments`.

use serde::Serialize;

use super::tiering;
use crate::settings::LogConfig;

/// What retention sees of one segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentState {
    pub base_offset: i64,
    /// The bytes of its batches. Indexes and preallocated space do not count.
    pub size_bytes: u64,
    /// The time that its age counts from: see [`aging_timestamp`].
    pub timestamp_ms: i64,
}

/// What retention sees of one log.
#[derive(Clone, Copy, Debug)]
pub struct LogState<'a> {
    /// Oldest first. The last is the active segment.
    pub segments: &'a [SegmentState],
    /// The sum of the segments' sizes, kept by the caller so that a check that deletes nothing
    /// takes constant time.
    pub size_bytes: u64,
    pub log_start_offset: i64,
    pub high_watermark: i64,
    pub log_end_offset: i64,
}

/// The pass that deletes a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DeleteReason {
    StartOffset,
    Size,
    Time,
}

impl DeleteReason {
    /// The reason in plain words.
    pub fn label(self) -> &'static str {
        match self {
            Self::StartOffset => "start offset",
            Self::Size => "size",
            Self::Time => "time",
        }
    }
}

/// The retention limits that apply to the local disk. `None` is no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub ms: Option<i64>,
    pub bytes: Option<u64>,
    /// The log is tiered: these are its `local.retention.*` limits, and a segment also waits for
    /// its upload, which the local files do not show.
    pub tiered: bool,
}

impl Limits {
    /// Applies the cleanup policy and tiered storage to the retention settings.
    pub fn local(config: &LogConfig) -> Self {
        let tiered = tiering::uploads(config);
        let applies = (config.delete || tiered) && is_checked(config);
        let pick = |local: i64, total: i64| {
            let limit = if tiered && local != -2 { local } else { total };
            (applies && limit >= 0).then_some(limit)
        };
        Self {
            ms: pick(config.local_retention_ms, config.retention_ms),
            bytes: pick(config.local_retention_bytes, config.retention_bytes).map(|b| b as u64),
            tiered,
        }
    }

    /// The limits on a record's life in any tier.
    pub fn total(config: &LogConfig) -> Self {
        let delete = config.delete || tiering::has_remote_tier(config);
        Self::local(&LogConfig { remote_storage_enable: false, delete, ..*config })
    }

    /// The first millisecond at which something stamped `timestamp_ms` has expired.
    pub fn expiry_ms(&self, timestamp_ms: i64) -> Option<i64> {
        timestamp_ms.checked_add(self.ms?)?.checked_add(1)
    }
}

/// Whether anything applies retention to a log. The retention task skips every log whose policy has
/// `compact`, so with `log.cleaner.enable=false` even `compact,delete` deletes nothing.
pub fn is_checked(config: &LogConfig) -> bool {
    config.cleaner_enable || !config.compact
}

/// The time between two retention checks. The cleaner, not the retention task, checks logs whose
/// policy has `compact`.
pub fn check_interval_ms(config: &LogConfig) -> i64 {
    if config.compact { config.cleaner_backoff_ms } else { config.retention_check_interval_ms }
}

/// The time that a segment's age counts from: its largest timestamp as the broker knows it, or
/// the `.log` file's mtime if it has none.
pub fn aging_timestamp(largest_timestamp: Option<i64>, mtime_ms: i64) -> i64 {
    largest_timestamp.filter(|timestamp| *timestamp >= 0).unwrap_or(mtime_ms)
}

impl LogState<'_> {
    /// The offset after a segment's last: the next one's base offset, or the log end.
    pub fn end_offset(&self, index: usize) -> i64 {
        self.segments.get(index + 1).map_or(self.log_end_offset, |next| next.base_offset)
    }

    /// Whether any pass may delete this segment.
    fn may_delete(&self, index: usize) -> bool {
        let empty_last = index + 1 == self.segments.len() && self.segments[index].size_bytes == 0;
        !empty_last && self.high_watermark >= self.end_offset(index)
    }
}

/// Runs one retention check at `now_ms`, and returns the reason for each segment that it deletes,
/// oldest first. If it deletes all segments, the broker first rolls an empty segment at the log
/// end.
pub fn retain(log: &LogState<'_>, limits: &Limits, now_ms: i64) -> Vec<DeleteReason> {
    let mut deleted = Vec::new();
    let mut remaining = log.size_bytes;
    for reason in [DeleteReason::StartOffset, DeleteReason::Size, DeleteReason::Time] {
        for (index, segment) in log.segments.iter().enumerate().skip(deleted.len()) {
            let rest = remaining.saturating_sub(segment.size_bytes);
            let condemned = match reason {
                DeleteReason::StartOffset => {
                    index + 1 < log.segments.len() && log.end_offset(index) <= log.log_start_offset
                }
                DeleteReason::Size => limits.bytes.is_some_and(|limit| rest >= limit),
                DeleteReason::Time => {
                    limits.expiry_ms(segment.timestamp_ms).is_some_and(|expiry| now_ms >= expiry)
                }
            };
            if !condemned || !log.may_delete(index) {
                break;
            }
            deleted.push(reason);
            remaining = rest;
        }
    }
    deleted
}

/// When one segment is deleted if nothing more is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct DeletionForecast {
    /// A check now deletes it.
    pub due: bool,
    pub reason: Option<DeleteReason>,
    /// The first millisecond at which a check deletes it: now if it is due, `None` if never.
    pub deletable_at_ms: Option<i64>,
    /// The base offset of the earlier segment that keeps this expired one on disk.
    pub blocked_by: Option<i64>,
}

/// The forecast for every segment. Without writes, only the time pass can delete more than a check
/// would now. It deletes a segment once that segment and all earlier ones have expired.
pub fn fates(log: &LogState<'_>, limits: &Limits, now_ms: i64) -> Vec<DeletionForecast> {
    let due = |reason| DeletionForecast {
        due: true,
        reason: Some(reason),
        deletable_at_ms: Some(now_ms),
        blocked_by: None,
    };
    let mut fates: Vec<DeletionForecast> =
        retain(log, limits, now_ms).into_iter().map(due).collect();

    // The segment so far that is deleted last, and when (`None` is never).
    let mut gate: Option<(i64, Option<i64>)> = None;
    for (index, segment) in log.segments.iter().enumerate().skip(fates.len()) {
        let expiry = limits.expiry_ms(segment.timestamp_ms);
        let own = expiry.filter(|_| log.may_delete(index));
        let expired = segment.size_bytes > 0 && expiry.is_some_and(|expiry| now_ms >= expiry);
        let blocked_by = gate.filter(|_| expired).map(|(base_offset, _)| base_offset);
        let at_ms = match gate {
            Some((_, None)) => None,
            Some((_, Some(gate_ms))) if own.is_some_and(|own| own <= gate_ms) => Some(gate_ms),
            _ => gate.insert((segment.base_offset, own)).1,
        };
        let reason = at_ms.map(|_| DeleteReason::Time);
        fates.push(DeletionForecast { due: false, reason, deletable_at_ms: at_ms, blocked_by });
    }
    fates
}

/// The log as a retention check sees it when the offsets from `uploaded_end` on are not in remote
/// storage. A segment then stays unless it is uploaded or below the log start, which has the same
/// effect as a lower high watermark. This follows `UnifiedLog.deletableSegments`.
pub fn awaiting_upload(log: LogState<'_>, uploaded_end: i64) -> LogState<'_> {
    let high_watermark = log.high_watermark.min(uploaded_end.max(log.log_start_offset));
    LogState { high_watermark, ..log }
}

#[cfg(test)]
mod tests {
    use super::DeleteReason::{Size, StartOffset, Time};
    use super::*;

    /// Segments of 100 bytes and 10 offsets each.
    fn segments(timestamps: &[i64]) -> Vec<SegmentState> {
        let segment = |(index, &timestamp_ms): (usize, &i64)| SegmentState {
            base_offset: index as i64 * 10,
            size_bytes: 100,
            timestamp_ms,
        };
        timestamps.iter().enumerate().map(segment).collect()
    }

    fn log(segments: &[SegmentState]) -> LogState<'_> {
        let end = segments.len() as i64 * 10;
        LogState {
            segments,
            size_bytes: segments.iter().map(|segment| segment.size_bytes).sum(),
            log_start_offset: 0,
            high_watermark: end,
            log_end_offset: end,
        }
    }

    fn limits(ms: Option<i64>, bytes: Option<u64>) -> Limits {
        Limits { ms, bytes, tiered: false }
    }

    #[test]
    fn the_size_limit_is_a_floor() {
        let segments = segments(&[0, 0, 0]);
        assert_eq!(retain(&log(&segments), &limits(None, Some(201)), 0), []);
        assert_eq!(retain(&log(&segments), &limits(None, Some(200)), 0), [Size]);
        assert_eq!(retain(&log(&segments), &limits(None, Some(0)), 0), [Size; 3]);
    }

    #[test]
    fn passes_run_in_order_and_respect_the_high_watermark() {
        let segments = segments(&[0, 0, 0, 0]);
        let log = LogState { log_start_offset: 10, high_watermark: 39, ..log(&segments) };
        assert_eq!(retain(&log, &limits(Some(5), Some(200)), 6), [StartOffset, Size, Time]);
        assert_eq!(retain(&log, &limits(Some(5), Some(200)), 5), [StartOffset, Size]);
    }

    #[test]
    fn a_future_timestamp_holds_every_later_segment() {
        let segments = segments(&[0, 900, 20, 1000]);
        let fates = fates(&log(&segments), &limits(Some(50), None), 100);
        let times: Vec<_> = fates.iter().map(|fate| fate.deletable_at_ms).collect();
        assert_eq!(times, [Some(100), Some(951), Some(951), Some(1051)]);
        let blockers: Vec<_> = fates.iter().map(|fate| fate.blocked_by).collect();
        assert_eq!(blockers, [None, None, Some(10), None]);
    }

    #[test]
    fn policy_and_tiering_choose_the_limits() {
        let base = LogConfig { retention_ms: 9, local_retention_ms: 3, ..LogConfig::default() };
        let tiered = LogConfig { remote_storage_enable: true, ..base };
        let ms = |config| Limits::local(&config).ms;
        assert_eq!(ms(base), Some(9));
        assert_eq!(ms(LogConfig { compact: true, cleaner_enable: false, ..base }), None);
        assert_eq!(Limits::total(&tiered).ms, Some(9));
        assert_eq!(ms(LogConfig { delete: false, compact: true, ..base }), None);
        assert_eq!(ms(LogConfig { delete: false, ..tiered }), Some(3));
        assert_eq!(ms(LogConfig { local_retention_ms: -2, ..tiered }), Some(9));
        assert_eq!(ms(LogConfig { remote_log_copy_disable: true, ..tiered }), Some(9));
    }
}
