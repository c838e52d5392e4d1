//! Why a closed segment was closed. Kafka does not record it, so the roll test is run again.

use super::PartitionView;
use crate::rules::roll::{Incoming, OpenSegment, RollLimits, RollReason};

impl PartitionView<'_> {
    /// The first condition that held, under this log's settings, when the next segment's first batch
    /// came. `None` if none did: the settings were different then, or the cleaner has rewritten the
    /// evidence.
    pub fn roll_reason(&self, index: usize) -> Option<RollReason> {
        let segments = &self.partition.segments;
        let (segment, next) = (&segments[index], segments.get(index + 1)?);
        if self.is_cleaned(index) || segment.file_name.is_some() {
            return None;
        }
        let batch = next.log.first?;
        let incoming = Incoming {
            size_bytes: batch.size_bytes,
            last_offset: batch.last_offset,
            max_timestamp: batch.max_timestamp.unwrap_or(-1),
        };
        // Without timestamps the clock decides, and the mtimes are the nearest thing to it.
        let closed_ms = segment.mtime_ms.unwrap_or(0);
        let before = index.checked_sub(1).and_then(|before| segments[before].mtime_ms);
        let entries = |index: Option<crate::model::IndexFacts>| {
            index.and_then(|index| index.entries).unwrap_or(0)
        };
        let open = OpenSegment {
            base_offset: segment.base_offset,
            size_bytes: segment.data_bytes(),
            first_timestamp: segment.log.first?.max_timestamp,
            created_ms: before.unwrap_or(closed_ms),
            jitter_ms: 0,
            offset_entries: entries(segment.offset_index),
            time_entries: entries(segment.time_index),
        };
        let limits = RollLimits::of(self.config());
        let most_jitter = OpenSegment { jitter_ms: (limits.jitter_bound_ms - 1).max(0), ..open };
        limits
            .roll(&open, &incoming, closed_ms)
            .or_else(|| limits.roll(&most_jitter, &incoming, closed_ms))
    }

    /// Whether the cleaner has been through a segment.
    pub fn is_cleaned(&self, index: usize) -> bool {
        let segment = &self.partition.segments[index];
        let below_checkpoint =
            self.partition.checkpoints.first_dirty.is_some_and(|dirty| segment.base_offset < dirty);
        let offsets = self.state_end(index).abs_diff(segment.base_offset);
        let has_gaps = segment.log.damage.is_empty()
            && segment.log.counts.is_some_and(|counts| counts.records < offsets);
        below_checkpoint || has_gaps
    }
}
