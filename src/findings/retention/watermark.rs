//! A high watermark that holds deletion back.

use std::ops::Range;

use super::{in_segment, warning_if_trusted};
use crate::base::text::count;
use crate::base::units::size;
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::state::PartitionView;

pub const CODE: Code = Code {
    name: "high-watermark-behind",
    summary: "The high watermark holds deletion back",
    meaning: "Kafka deletes a segment only when the high watermark has passed its end, that is, \
              when every in-sync replica has the segment. The value comes from \
              replication-offset-checkpoint, which a running broker rewrites every 5 seconds. In a \
              copy, or after a crash, the value may be stale.",
    action: "Look for a follower that lags but is still in sync, a partition without a leader, or \
             fewer in-sync replicas than min.insync.replicas. The first check after the high \
             watermark has moved deletes the segments.",
};

/// Segments that would be due if they were replicated.
struct WatermarkBehind<'a> {
    log: &'a PartitionView<'a>,
    high_watermark: i64,
    waiting: Range<usize>,
}

/// Reports the segments that wait for the high watermark.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let high_watermark = log.blocking_high_watermark()?;
    let waiting = log.due_count()..log.due_if_replicated();
    let evidence = WatermarkBehind { log, high_watermark, waiting: waiting.clone() };
    let finding = in_segment(&evidence, log, waiting.start);
    Some(finding.at_offset(high_watermark).holding(log.bytes_of(waiting)))
}

impl Evidence for WatermarkBehind<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        warning_if_trusted(self.log)
    }

    fn message(&self) -> String {
        format!(
            "The high watermark blocks the deletion of {} ({}). It is at offset {}, and segment {} \
             ends at offset {}. The checkpoint with that value may be stale.",
            count(self.waiting.len(), "segment"),
            size(self.log.bytes_of(self.waiting.clone())),
            self.high_watermark,
            self.log.states[self.waiting.start].base_offset,
            self.log.state_end(self.waiting.start)
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let summary = "Find the replica that is behind. When it has caught up or left the in-sync \
                       set, the next check deletes the segments.";
        vec![Fix::new(summary, Action::describe_replicas(self.log.topic()))]
    }
}
