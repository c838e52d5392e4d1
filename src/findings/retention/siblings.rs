//! A partition that keeps far older records than the others of its topic.

use std::collections::BTreeMap;

use super::is_far_past;
use crate::base::text::count;
use crate::base::units::duration;
use crate::findings::{Code, Evidence, Finding, Severity};
use crate::rules::retention::Limits;
use crate::state::{Assessment, PartitionView};

pub const CODE: Code = Code {
    name: "partition-unlike-siblings",
    summary: "One partition keeps far older records than the rest of its topic",
    meaning: "The partitions of a topic share their settings, so the cause is in this partition's \
              data. It may be quieter and roll less often, one of its segments may block the \
              others, or its deletion may have stalled.",
    action: "Run klogscan on that partition. Its other findings name the segment and the fix.",
};

/// The age of a partition's oldest record, against the median of the topic's other partitions.
struct UnlikeSiblings {
    age_ms: i64,
    usual_age_ms: i64,
    siblings: usize,
}

/// Compares the partitions of each topic on one broker.
pub fn find(assessments: &[Assessment<'_>]) -> Vec<Finding> {
    let mut topics: BTreeMap<&str, Vec<(i64, &PartitionView<'_>)>> = BTreeMap::new();
    for assessment in assessments.iter().filter(|assessment| assessment.log.is_served()) {
        if let Some(age_ms) = assessment.oldest_age_ms() {
            topics.entry(assessment.log.topic()).or_default().push((age_ms, &assessment.log));
        }
    }
    let mut findings = Vec::new();
    for mut ages in topics.into_values().filter(|ages| ages.len() > 1) {
        ages.sort_by_key(|(age_ms, _)| *age_ms);
        let usual_age_ms = ages[(ages.len() - 2) / 2].0.max(0);
        for &(age_ms, log) in &ages {
            let limit_ms = Limits::total(log.config()).ms;
            let is_late = limit_ms.is_some_and(|ms| is_far_past(age_ms.saturating_sub(ms), ms));
            if is_late && age_ms / 2 > usual_age_ms {
                let evidence = UnlikeSiblings { age_ms, usual_age_ms, siblings: ages.len() - 1 };
                let finding = Finding::of(&evidence).in_partition(&log.partition.name);
                findings.push(finding.holding(log.bytes_past_retention()));
            }
        }
    }
    findings
}

impl Evidence for UnlikeSiblings {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        Severity::Info
    }

    fn message(&self) -> String {
        format!(
            "The oldest record is {} old, against {} in the topic's {} on this broker.",
            duration(self.age_ms),
            duration(self.usual_age_ms),
            count(self.siblings, "other partition")
        )
    }
}
