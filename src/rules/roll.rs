//! When the active segment is closed and a new segment is started.
//!
//! Kafka decides before each append, never by a timer. This follows `LogSegment.shouldRoll`.

use serde::Serialize;

use super::index::IndexLimits;
use crate::format::batch::Header;
use crate::settings::LogConfig;

/// Why a segment was closed. If several reasons apply, the first in this order is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RollReason {
    Size,
    Time,
    OffsetIndexFull,
    TimeIndexFull,
    OffsetOverflow,
    /// A retention check deleted the active segment.
    Retention,
}

impl RollReason {
    /// The reason in plain words.
    pub fn label(self) -> &'static str {
        match self {
            Self::Size => "size",
            Self::Time => "time",
            Self::OffsetIndexFull => "offset index",
            Self::TimeIndexFull => "time index",
            Self::OffsetOverflow => "offset range",
            Self::Retention => "retention",
        }
    }
}

/// What the roll test sees of the active segment.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenSegment {
    pub base_offset: i64,
    pub size_bytes: u64,
    /// The largest timestamp of its first batch.
    pub first_timestamp: Option<i64>,
    /// When the segment was created or loaded. Kafka uses this if the first batch has no timestamp.
    pub created_ms: i64,
    /// The jitter drawn for it.
    pub jitter_ms: i64,
    pub offset_entries: u64,
    pub time_entries: u64,
}

/// What the roll test sees of the batch about to be appended.
#[derive(Clone, Copy, Debug)]
pub struct Incoming {
    pub size_bytes: u64,
    pub last_offset: i64,
    /// After `LogAppendTime` has replaced it, where that applies; -1 if there is none.
    pub max_timestamp: i64,
}

impl Incoming {
    /// The facts of a batch as it will be stored.
    #[inline]
    pub fn of(header: &Header) -> Self {
        let Header { size_bytes, last_offset, max_timestamp, .. } = *header;
        Self { size_bytes: size_bytes as u64, last_offset, max_timestamp }
    }
}

/// The limits of one segment under some settings.
#[derive(Clone, Copy, Debug)]
pub struct RollLimits {
    pub bytes: u64,
    /// `segment.ms`, or `max.compaction.lag.ms` if that is lower and the log is compacted.
    pub ms: i64,
    /// The exclusive upper bound of each segment's random jitter. Only `segment.ms` caps this
    /// bound, so it can exceed `ms`.
    pub jitter_bound_ms: i64,
    pub index: IndexLimits,
}

impl RollLimits {
    /// Reads the limits from the settings.
    pub fn of(config: &LogConfig) -> Self {
        let lag_ms = Some(config.max_compaction_lag_ms).filter(|lag| config.compact && *lag > 0);
        Self {
            bytes: config.segment_bytes.max(0) as u64,
            ms: config.segment_ms.min(lag_ms.unwrap_or(i64::MAX)),
            jitter_bound_ms: config.segment_jitter_ms.min(config.segment_ms),
            index: IndexLimits::of(config),
        }
    }

    /// Whether appending `batch` at `now_ms` first rolls `segment`, and why.
    #[inline]
    pub fn roll(&self, segment: &OpenSegment, batch: &Incoming, now_ms: i64) -> Option<RollReason> {
        let waited_ms = match segment.first_timestamp {
            Some(first) if first >= 0 => batch.max_timestamp.saturating_sub(first),
            _ => now_ms.saturating_sub(segment.created_ms),
        };
        if segment.size_bytes + batch.size_bytes > self.bytes {
            Some(RollReason::Size)
        } else if segment.size_bytes > 0 && waited_ms > self.ms.saturating_sub(segment.jitter_ms) {
            Some(RollReason::Time)
        } else if segment.offset_entries >= self.index.offset_entries {
            Some(RollReason::OffsetIndexFull)
        } else if segment.time_entries >= self.index.time_entries {
            Some(RollReason::TimeIndexFull)
        } else if batch.last_offset.saturating_sub(segment.base_offset) > i64::from(i32::MAX) {
            Some(RollReason::OffsetOverflow)
        } else {
            None
        }
    }
}
