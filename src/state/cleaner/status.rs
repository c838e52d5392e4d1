//! Whether the cleaner would choose a log now, and what stops it otherwise.

use serde::Serialize;

use super::{CleanerView, Policy};
use crate::rules::cleaner::Barrier;

/// Whether the cleaner would choose a log now, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CleanerStatus {
    /// Its policy has no `compact`, or the broker has set its directory aside.
    NotCompacted,
    CleanerDisabled,
    /// Every closed segment has been cleaned.
    Clean,
    BelowRatio,
    MinCompactionLag,
    OpenTransaction,
    HighWatermark,
    /// The cleaner would choose it now.
    Due,
    /// It has been due for hours, while the broker ran.
    Stalled,
}

impl CleanerStatus {
    /// The status of a log. It is never [`CleanerStatus::Stalled`].
    pub fn of(cleaner: &CleanerView<'_>) -> Self {
        let selection = &cleaner.selection;
        let by_transaction =
            cleaner.open.as_ref().is_some_and(|open| open.first_offset < cleaner.high_watermark);
        match selection.barrier {
            _ if cleaner.policy == Policy::Other || !cleaner.is_live() => Self::NotCompacted,
            _ if !cleaner.is_cleaned() => Self::CleanerDisabled,
            _ if selection.trigger.is_some() => Self::Due,
            Barrier::LastStableOffset if by_transaction => Self::OpenTransaction,
            Barrier::LastStableOffset => Self::HighWatermark,
            Barrier::MinCompactionLag => Self::MinCompactionLag,
            Barrier::ActiveSegment if selection.cleanable_bytes > 0 => Self::BelowRatio,
            Barrier::ActiveSegment => Self::Clean,
        }
    }
}
