//! How far the active segment is from its next roll, if timestamps keep rising.
//!
//! [`RollLimits::roll`] decides for one batch. These functions look ahead over many, for forecasts.

use super::roll::{RollLimits, RollReason};

/// The active segment, as far as it has been filled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filling {
    pub size_bytes: u64,
    /// The largest timestamp of its first batch.
    pub first_timestamp: Option<i64>,
    pub index_entries: u64,
}

impl Filling {
    /// How many more bytes the segment takes, and the limit that then rolls it. Without a batch
    /// size, only `segment.bytes` can be applied.
    pub fn room(&self, limits: &RollLimits, batch_bytes: Option<u64>) -> (u64, RollReason) {
        let by_size = (limits.bytes.saturating_sub(self.size_bytes), RollReason::Size);
        // With rising timestamps both indexes get the same entries, and the time index holds fewer.
        let entries = limits.index.time_entries.saturating_sub(self.index_entries);
        let by_index = batch_bytes.filter(|bytes| *bytes > 0).map(|bytes| {
            (entries.saturating_mul(limits.index.bytes_per_entry(bytes)), RollReason::TimeIndexFull)
        });
        by_index.filter(|by_index| by_index.0 < by_size.0).unwrap_or(by_size)
    }

    /// The least timestamp with which a batch rolls the segment by time, without jitter.
    pub fn roll_time_ms(&self, limits: &RollLimits) -> Option<i64> {
        Some(self.first_timestamp?.saturating_add(limits.ms).saturating_add(1))
    }
}
