//! A partition that keeps far older records than the others of its topic.

use std::collections::BTreeMap;

use super::expired::is_grave;
use crate::base::text::count;
use crate::base::units::duration;
use crate::findings::{Code, Finding, Severity};
use crate::state::{Assessment, PartitionView};

pub const CODE: Code = Code {
    name: "partition-unlike-siblings",
    summary: "One partition keeps far older records than the rest of its topic",
    meaning: "The partitions of a topic share their settings, so the cause lies in this one's \
              data: it is quieter and rolls less often, one of its segments blocks the others, or \
              its deletion has stalled.",
    action: "Run klogscan on that partition. Its other findings name the segment and the way out.",
};

/// Compares each partition with the median of the others of its topic on this node.
pub fn find(verdicts: &[Assessment<'_>]) -> Vec<Finding> {
    let mut topics: BTreeMap<&str, Vec<(i64, &PartitionView<'_>)>> = BTreeMap::new();
    for verdict in verdicts.iter().filter(|verdict| verdict.log.is_served()) {
        if let Some(age_ms) = verdict.oldest_age_ms() {
            topics.entry(verdict.log.topic()).or_default().push((age_ms, &verdict.log));
        }
    }
    let mut findings = Vec::new();
    for mut ages in topics.into_values().filter(|ages| ages.len() > 1) {
        ages.sort_by_key(|(age_ms, _)| *age_ms);
        let usual_ms = ages[(ages.len() - 2) / 2].0;
        for &(age_ms, log) in &ages {
            let odd = |limit_ms: i64| {
                is_grave(age_ms.saturating_sub(limit_ms), limit_ms) && age_ms / 2 > usual_ms.max(0)
            };
            if log.limits.ms.is_some_and(odd) {
                findings.push(unlike(log, age_ms, usual_ms, ages.len() - 1));
            }
        }
    }
    findings
}

fn unlike(log: &PartitionView<'_>, age_ms: i64, usual_ms: i64, others: usize) -> Finding {
    let cause = match log.states.get(log.due_count()).filter(|_| log.due_count() == 0) {
        Some(state) => format!("Segment {} is what keeps it.", state.base_offset),
        None => "Nothing on disk blocks its deletion.".to_owned(),
    };
    let message = format!(
        "Its oldest record is {} old, against {} in the topic's {} here. {cause}",
        duration(age_ms),
        duration(usual_ms.max(0)),
        count(others, "other partition")
    );
    log.finding(&CODE, Severity::Info, message).holding(log.bytes_past_retention())
}
