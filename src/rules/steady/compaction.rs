//! What compaction promises: when an old value is really gone, and how large the log gets.
//!
//! The cleaner never touches the active segment, and only an append closes that. So every figure
//! here holds only while writes go on.

use serde::Serialize;

use super::cycle::Cycle;
use super::traffic::Traffic;
use crate::base::amount::Amount;
use crate::settings::LogConfig;

/// Why nothing bounds the time that an overwritten value stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoBound {
    CleanerOff,
    /// The rate is zero or unknown, so the segment with the new value may never close.
    NoWrites,
    /// No lag forces a cleaning, and the size at which the dirty ratio does is unknown.
    DirtyRatio,
}

impl NoBound {
    /// The cause, as a clause that follows "because".
    pub fn cause(self) -> &'static str {
        match self {
            Self::CleanerOff => "log.cleaner.enable is false",
            Self::NoWrites => {
                "only a later write closes the active segment, and the cleaner never touches that \
                 one"
            }
            Self::DirtyRatio => {
                "max.compaction.lag.ms is not set, so the cleaner waits for the dirty ratio"
            }
        }
    }
}

/// The longest times from the write of a newer value or a tombstone, at the planned rate and with
/// a cleaner that keeps up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Erasure {
    /// Until the key's older values have left the disk.
    pub old_value_ms: Amount,
    /// Until the tombstone, which still holds the key, has left it too.
    pub tombstone_ms: Amount,
    pub unbounded_because: Option<NoBound>,
    /// Until the segment of the new record is closed and older than `min.compaction.lag.ms`.
    pub cleanable_ms: Amount,
    /// Until the cleaner has a reason to choose the log.
    pub chosen_ms: Amount,
}

impl Erasure {
    /// Nothing is promised.
    pub fn unbounded(config: &LogConfig, cause: NoBound) -> Self {
        Self {
            old_value_ms: Amount::UNBOUNDED,
            tombstone_ms: Amount::UNBOUNDED,
            unbounded_because: Some(if config.cleaner_enable {
                cause
            } else {
                NoBound::CleanerOff
            }),
            cleanable_ms: Amount::UNBOUNDED,
            chosen_ms: Amount::UNBOUNDED,
        }
    }

    /// `live_bytes` is the partition's size with one value for each key.
    pub fn of(
        config: &LogConfig,
        cycle: &Cycle,
        traffic: &Traffic,
        live_bytes: Option<u64>,
    ) -> Self {
        let closed_ms = traffic.longest_ms(cycle.batches.max);
        let cleanable_ms = closed_ms + config.min_compaction_lag_ms;
        let dirty_batches = dirty_bytes(config, live_bytes).parts_of(traffic.batch_bytes.into());
        let by_ratio_ms = traffic.longest_ms(dirty_batches) + cleanable_ms;
        let chosen_ms = by_ratio_ms.min(cleanable_ms.max(config.max_compaction_lag_ms.into()));
        if !config.cleaner_enable || !chosen_ms.is_bounded() {
            return Self::unbounded(config, NoBound::DirtyRatio);
        }
        // The first pass only stamps a tombstone. A later one, which again needs new writes to be
        // chosen, removes it.
        let pass_ms = chosen_ms + config.cleaner_backoff_ms;
        Self {
            old_value_ms: pass_ms + config.file_delete_delay_ms,
            tombstone_ms: pass_ms * 2u64 + config.delete_retention_ms + config.file_delete_delay_ms,
            unbounded_because: None,
            cleanable_ms,
            chosen_ms,
        }
    }
}

/// The cleanable bytes above which the dirty ratio is passed.
fn dirty_bytes(config: &LogConfig, live_bytes: Option<u64>) -> Amount {
    match (config.min_cleanable_dirty_ratio, live_bytes) {
        (..=0.0, _) => Amount::ZERO,
        (ratio @ ..1.0, Some(live)) => Amount::near(live as f64 * ratio / (1.0 - ratio)),
        _ => Amount::UNBOUNDED,
    }
}

/// The bytes not yet compacted just before a cleaning.
pub fn uncleaned_bytes(config: &LogConfig, erasure: &Erasure, traffic: &Traffic) -> Amount {
    traffic.bytes_in(erasure.chosen_ms + config.cleaner_backoff_ms)
}
