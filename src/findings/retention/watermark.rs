//! A high watermark that holds deletion back.

use crate::base::text::count;
use crate::base::units::size;
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::state::PartitionView;

pub const CODE: Code = Code {
    name: "high-watermark-behind",
    summary: "The high watermark holds deletion back",
    meaning: "No pass deletes a segment until the high watermark has passed its end, that is, \
              until every in-sync replica has it. The value comes from \
              replication-offset-checkpoint, which a running broker rewrites every 5 seconds, so \
              in a copy or after a crash it may be stale.",
    action: "Look for a follower that lags but is still in sync, a partition without a leader, or \
             fewer in-sync replicas than min.insync.replicas. The segments go at the first check \
             after the watermark has moved.",
};

/// The high watermark, if it alone keeps the oldest segment that stays.
pub fn holding(log: &PartitionView<'_>) -> Option<i64> {
    log.partition.checkpoints.high_watermark.filter(|_| log.due_if_replicated() > log.due_count())
}

/// Reports the segments that wait for it.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let high_watermark = holding(log)?;
    let waiting = log.due_count()..log.due_if_replicated();
    let bytes = log.bytes_of(waiting.clone());
    let message = format!(
        "{} ({}) would be deleted, but the high watermark is {high_watermark} and segment {} ends \
         at {}. The checkpoint that says so may be stale.",
        count(waiting.len(), "segment"),
        size(bytes),
        log.states[waiting.start].base_offset,
        log.state_end(waiting.start)
    );
    let summary = "See which replica is behind. Once it has caught up or left the in-sync set, \
                   the next check deletes these segments.";
    let action = Action::describe_replicas(log.topic());
    let finding = log.finding_in(waiting.start, &CODE, log.if_trusted(Severity::Warning), message);
    Some(finding.at_offset(high_watermark).holding(bytes).with_fix(Fix::new(summary, action)))
}
