//! The rules of thumb that people size Kafka by, beside the planned figures.

use serde::Serialize;

use super::broker::BrokerPlan;
use super::topic::TopicPlan;
use crate::base::amount::Amount;
use crate::base::units::MIB;
use crate::rules::steady::Retention;

/// One rule, what it gives, and what the plan gives.
#[derive(Clone, Debug, Serialize)]
pub struct RuleOfThumb {
    pub rule: &'static str,
    /// What is counted.
    pub of: &'static str,
    /// The figures are bytes, not a count.
    pub in_bytes: bool,
    pub by_rule: Amount,
    pub planned: Amount,
    /// Why they differ.
    pub reason: &'static str,
}

/// The rules for a broker, and for a topic if there is only one.
pub fn rules_of_thumb(broker: &BrokerPlan, topic: Option<&TopicPlan>) -> Vec<RuleOfThumb> {
    let mut rules = vec![
        RuleOfThumb {
            rule: "3 handles a segment",
            of: "descriptors",
            in_bytes: false,
            by_rule: broker.file_descriptors * 3u64,
            planned: broker.file_descriptors,
            reason: "Only the .log stays open. The indexes are mapped, and hold no descriptor.",
        },
        RuleOfThumb {
            rule: "20 MiB a partition",
            of: "preallocated indexes",
            in_bytes: true,
            by_rule: broker.replicas * (20 * MIB),
            planned: broker.preallocated_index_bytes,
            reason: "That is their length, twice segment.index.bytes. Where files are sparse, as \
                     on ext4, they take almost no blocks.",
        },
    ];
    rules.extend(topic.into_iter().flat_map(for_partition).flatten());
    rules.retain(|rule| rule.planned.is_bounded() && rule.by_rule.is_bounded());
    rules
}

fn for_partition(topic: &TopicPlan) -> [Option<RuleOfThumb>; 2] {
    let figures = &topic.partition;
    let Some(traffic) = figures.traffic.filter(|t| !t.is_idle() && figures.limited_by.is_some())
    else {
        return [None, None];
    };
    let retention = Retention::local(&topic.config, None);
    let by_size = retention.refill_ms(&traffic) < retention.expiry_ms();
    let rule = |rule, by_rule, reason| RuleOfThumb {
        rule,
        of: "log bytes of a partition",
        in_bytes: true,
        by_rule,
        planned: figures.footprint.log_bytes,
        reason,
    };
    let limit_rule = |limit: u64| {
        let reason = if by_size {
            "It leaves out what is written during a check interval and the delete delay."
        } else {
            "The time limit is reached first."
        };
        rule("limit plus one segment", Amount::from(limit) + topic.config.segment_bytes, reason)
    };
    let time_rule = |ms: i64| {
        let reason =
            "That is the floor. The peak adds a segment, a check interval and the delete delay.";
        rule("rate × retention", traffic.bytes_in(ms), reason)
    };
    [
        retention.limits.bytes.map(limit_rule),
        retention.limits.ms.filter(|_| !by_size).map(time_rule),
    ]
}
