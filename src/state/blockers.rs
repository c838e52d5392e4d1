//! What can keep a segment on disk after its records have expired.

use super::PartitionView;
use super::clock::written_by;
use crate::base::units::{HOUR, MINUTE};
use crate::model::Peak;

impl PartitionView<'_> {
    /// The high watermark, if it alone keeps the oldest segment that stays.
    pub fn blocking_high_watermark(&self) -> Option<i64> {
        let blocks = self.due_if_replicated() > self.due_count();
        self.partition.checkpoints.high_watermark.filter(|_| blocks)
    }

    /// The record that keeps the segment at `index` by being dated after it was written.
    pub fn future_record(&self, index: usize) -> Option<Peak> {
        let segment = &self.partition.segments[index];
        let peak = segment.log.peak.filter(|_| !self.fates[index].due)?;
        let lead_ms = peak.timestamp.saturating_sub(written_by(segment, self.now_ms));
        // Kafka accepts an hour's lead by default. Less matters only when the retention is short.
        let next = self.fates.get(index + 1);
        let blocks_next = next.is_some_and(|next| next.blocked_by == Some(segment.base_offset));
        (lead_ms > HOUR || (lead_ms > MINUTE && blocks_next)).then_some(peak)
    }
}
