//! A log that is larger than `retention.bytes`, as Kafka intends.

use crate::base::units::size;
use crate::findings::{Code, Evidence, Finding, Severity};
use crate::rules::roll::RollLimits;
use crate::state::PartitionView;

pub const CODE: Code = Code {
    name: "above-retention-bytes",
    summary: "The partition is larger than retention.bytes, as designed",
    meaning: "retention.bytes is the least that Kafka keeps of each partition, not a cap. Kafka \
              deletes a segment only if the rest of the log still reaches the limit. A busy \
              partition therefore moves between the limit and the limit plus one segment, and \
              grows further between two checks.",
    action: "Size the volume for the limit plus segment.bytes for every replica on it, or lower \
             segment.bytes. klogscan plan gives the peak.",
};

/// What a check now would leave of a log, and its limit.
struct AboveSizeLimit {
    key: &'static str,
    kept_bytes: u64,
    limit_bytes: u64,
    segment_bytes: u64,
}

/// Reports a log that stays above its size limit although nothing blocks deletion.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let limit_bytes = log.limits.bytes?;
    let kept_bytes = log.bytes_of(log.due_count()..log.states.len());
    let is_blocked =
        log.blocking_high_watermark().is_some() || log.due_if_uploaded() > log.due_count();
    let excess = kept_bytes.checked_sub(limit_bytes).filter(|excess| *excess > 0 && !is_blocked)?;
    let key = if log.limits.tiered { "local.retention.bytes" } else { "retention.bytes" };
    let segment_bytes = RollLimits::of(log.config()).bytes;
    let finding = Finding::of(&AboveSizeLimit { key, kept_bytes, limit_bytes, segment_bytes });
    Some(finding.in_partition(&log.partition.name).holding(excess))
}

impl Evidence for AboveSizeLimit {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        Severity::Info
    }

    fn message(&self) -> String {
        format!(
            "The log keeps {}, and {} is {}. Without its oldest segment, the log would be below the \
             limit. Expect up to {}, plus the writes between two checks.",
            size(self.kept_bytes),
            self.key,
            size(self.limit_bytes),
            size(self.limit_bytes.saturating_add(self.segment_bytes))
        )
    }
}
