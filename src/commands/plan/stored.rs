//! A log as it is on disk today, and what a retention check would take from it.

use serde::Serialize;

use crate::base::amount::Amount;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::base::units::DAY;
use crate::model::{ListedSizes, Segment};
use crate::rules::retention::{Limits, LogState, SegmentState, awaiting_upload, retain};
use crate::rules::steady::Traffic;
use crate::state::traffic::{Grid, LogToday};
use crate::state::{BrokerView, PartitionView};

/// A partition of which only the size is known is cut into no more segments than this.
const MAX_GUESSED_SEGMENTS: u64 = 4096;

/// A log as retention sees it, apart from the scan that found it.
#[derive(Clone, Debug)]
pub struct StoredLog {
    pub segments: Vec<SegmentState>,
    pub size_bytes: u64,
    log_start_offset: i64,
    high_watermark: i64,
    log_end_offset: i64,
    /// Every segment's age is known, so it is known what a time limit deletes.
    pub dated: bool,
    /// A timestamp far in the future keeps any time limit from deleting its newer segments.
    pub held_by_future: bool,
}

/// Some of a log's oldest segments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Deleted {
    pub segments: usize,
    pub bytes: Amount,
    /// The offsets that consumers lose: the records, but for gaps and transaction markers. Zero
    /// where the input shows no offsets.
    pub offsets: Amount,
}

/// Fails for a listing of names alone, in which every partition would look empty.
pub fn require_sizes(nodes: &[BrokerView<'_>]) -> Result<()> {
    if nodes.iter().any(|node| listed_sizes(node) == Some(ListedSizes::Missing)) {
        return Err(Error::new("the listing has no sizes to plan from")
            .with_help("Make it with `ls -lR --time-style=full-iso LOG_DIR`."));
    }
    Ok(())
}

/// Whether the input shows each segment, and not only the size of each partition.
pub fn shows_segments(node: &BrokerView<'_>) -> bool {
    listed_sizes(node) != Some(ListedSizes::PerPartition)
}

fn listed_sizes(node: &BrokerView<'_>) -> Option<ListedSizes> {
    node.capture.listing.as_ref().map(|listing| listing.sizes)
}

impl StoredLog {
    /// Copies one of `node`'s logs. If only its total size is known, its segments are taken to be full.
    pub fn of(node: &BrokerView<'_>, log: &PartitionView<'_>) -> Self {
        let state = log.uploaded_end().map_or(log.state(), |end| awaiting_upload(log.state(), end));
        let far_ahead = |(segment, state): (&Segment, &SegmentState)| {
            segment.log.ahead.is_some() && state.timestamp_ms > log.now_ms.saturating_add(DAY)
        };
        let mut stored = Self {
            segments: state.segments.to_vec(),
            size_bytes: state.size_bytes,
            log_start_offset: state.log_start_offset,
            high_watermark: state.high_watermark,
            log_end_offset: state.log_end_offset,
            dated: state.segments.iter().all(|segment| segment.timestamp_ms < i64::MAX),
            held_by_future: log.partition.segments.iter().zip(state.segments).any(far_ahead),
        };
        if !shows_segments(node) {
            let total = stored.size_bytes;
            let each = (log.config().segment_bytes.max(1) as u64).max(total / MAX_GUESSED_SEGMENTS);
            let segment = |index: u64| SegmentState {
                base_offset: 0,
                size_bytes: each.min(total - index * each),
                timestamp_ms: i64::MAX,
            };
            stored.segments = (0..total.div_ceil(each).max(1)).map(segment).collect();
            (stored.log_start_offset, stored.log_end_offset) = (-1, 0);
        }
        stored
    }

    /// The segments with times that count from the time at which `log` is judged.
    pub fn today(&self, log: &PartitionView<'_>) -> LogToday {
        let since_today =
            |ms: i64| ms.saturating_sub(log.now_ms).clamp(-Grid::LONGEST_MS, Grid::LONGEST_MS);
        let state = |it: &SegmentState| SegmentState {
            base_offset: 0,
            size_bytes: it.size_bytes,
            timestamp_ms: since_today(it.timestamp_ms),
        };
        let first_ms =
            log.partition.segments.last().and_then(|active| active.log.first?.max_timestamp);
        let rolled_ms = self
            .segments
            .iter()
            .rev()
            .nth(1)
            .map(|closed| closed.timestamp_ms)
            .filter(|_| self.dated);
        let is_empty = self.segments.last().is_none_or(|active| active.size_bytes == 0);
        LogToday {
            segments: self.segments.iter().map(state).collect(),
            active_since_ms: first_ms.or(rolled_ms).filter(|_| !is_empty).map(since_today),
        }
    }

    /// Dates the segments of `today` as if `traffic` had written them, if their ages are unknown.
    pub fn date_by_rate(&self, today: &mut LogToday, traffic: Option<Traffic>) {
        let Some(traffic) = traffic.filter(|it| !self.dated && !it.is_idle()) else { return };
        let mut later_bytes = 0.0;
        for segment in today.segments.iter_mut().rev() {
            segment.timestamp_ms =
                -((later_bytes / traffic.bytes_per_ms()) as i64).min(Grid::LONGEST_MS);
            later_bytes += segment.size_bytes as f64;
        }
    }

    /// What one check at `now_ms` deletes.
    pub fn deleted_by(&self, limits: &Limits, now_ms: i64) -> Deleted {
        let log = LogState {
            segments: &self.segments,
            size_bytes: self.size_bytes,
            log_start_offset: self.log_start_offset,
            high_watermark: self.high_watermark,
            log_end_offset: self.log_end_offset,
        };
        let gone = &self.segments[..retain(&log, limits, now_ms).len()];
        let end_offset = gone.len().checked_sub(1).map_or(0, |last| log.end_offset(last));
        Deleted {
            segments: gone.len(),
            bytes: gone.iter().map(|segment| Amount::from(segment.size_bytes)).sum(),
            offsets: Amount::from(end_offset).saturating_sub(self.log_start_offset),
        }
    }
}

impl Deleted {
    /// What this takes beyond `other`.
    pub fn beyond(self, other: Self) -> Self {
        Self {
            segments: self.segments.saturating_sub(other.segments),
            bytes: self.bytes.saturating_sub(other.bytes),
            offsets: self.offsets.saturating_sub(other.offsets),
        }
    }

    /// Such as `3 segments with 120 offsets`.
    pub fn text(&self) -> String {
        match self.offsets {
            Amount::ZERO => count(self.segments, "segment"),
            offsets => format!(
                "{} with {}",
                count(self.segments, "segment"),
                count(offsets.long(), "offset")
            ),
        }
    }
}

impl std::iter::Sum for Deleted {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| Self {
            segments: sum.segments + more.segments,
            bytes: sum.bytes + more.bytes,
            offsets: sum.offsets + more.offsets,
        })
    }
}
