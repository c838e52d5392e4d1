//! Mistakes in a topic's settings that Kafka accepts without a warning.
//!
//! `scan`, `config` and `plan` share these detectors. Each is more precise when the write rate is
//! known.

mod batch_size;
mod index_limit;
mod roll_storm;
mod size_limit;
mod slow_roll;
mod tiny_segments;

use super::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::rules::roll::RollLimits;
use crate::rules::steady::{Load, PartitionPlan, Retention, Traffic};
use crate::settings::LogConfig;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &batch_size::BATCH_TOO_LARGE,
    &index_limit::INDEX_LIMITS_SEGMENT,
    &roll_storm::ROLL_STORM,
    &size_limit::RETENTION_BYTES_NOT_A_CAP,
    &slow_roll::COMPACTED_NEVER_ROLLS,
    &slow_roll::SEGMENT_OUTLIVES_RETENTION,
    &tiny_segments::TINY_SEGMENTS,
];

/// Stands in a command for the name of a topic that has none.
pub const UNNAMED: &str = "TOPIC";

/// The traps that matter at any write rate, for commands that do not plan: a roll storm and, as a
/// note, an index that limits the segment.
pub fn of_settings(topic: &str, config: &LogConfig) -> Vec<Finding> {
    let plan = PartitionPlan::of(config, Load::default());
    let topic = TopicUnderLoad::new(Some(topic), config, &plan);
    let storm = topic.finding(roll_storm::detect(&topic));
    let index = topic.finding(index_limit::detect(&topic));
    storm.into_iter().chain(index.map(|it| Finding { severity: Severity::Info, ..it })).collect()
}

/// Every trap, at the write rate of `plan` if that rate is known.
pub fn of_plan(name: Option<&str>, config: &LogConfig, plan: &PartitionPlan) -> Vec<Finding> {
    let topic = &TopicUnderLoad::new(name, config, plan);
    let found = [
        topic.finding(batch_size::detect(topic)),
        topic.finding(roll_storm::detect(topic)),
        topic.finding(index_limit::detect(topic)),
        topic.finding(slow_roll::outlives_retention(topic)),
        topic.finding(tiny_segments::detect(topic)),
        topic.finding(slow_roll::never_cleaned(topic)),
        topic.finding(size_limit::detect(topic)),
    ];
    found.into_iter().flatten().collect()
}

/// Opens a message with the name of the topic that it is about.
pub fn about(topic: Option<&str>, message: &str) -> String {
    topic.map_or_else(|| message.to_owned(), |name| format!("{name}: {message}"))
}

/// A topic's settings, and what they lead to at its write rate.
struct TopicUnderLoad<'a> {
    name: Option<&'a str>,
    config: &'a LogConfig,
    limits: RollLimits,
    retention: Retention,
    plan: &'a PartitionPlan,
}

impl<'a> TopicUnderLoad<'a> {
    fn new(name: Option<&'a str>, config: &'a LogConfig, plan: &'a PartitionPlan) -> Self {
        let (limits, retention) = (RollLimits::of(config), Retention::local(config, None));
        Self { name, config, limits, retention, plan }
    }

    /// The traffic, if the topic is known to have any.
    fn writes(&self) -> Option<Traffic> {
        self.plan.traffic.filter(|traffic| !traffic.is_idle())
    }

    /// The key that sets the time limit of a segment.
    fn time_key(&self) -> &'static str {
        if self.limits.ms < self.config.segment_ms { "max.compaction.lag.ms" } else { "segment.ms" }
    }

    fn finding(&self, evidence: Option<impl Evidence>) -> Option<Finding> {
        let finding = Finding::of(&evidence?);
        Some(Finding { message: about(self.name, &finding.message), ..finding })
    }

    /// A fix that sets some of the topic's keys.
    fn set(&self, summary: impl Into<String>, values: &[(&str, i64)]) -> Fix {
        let changes = values.iter().map(|(key, value)| (*key, Some(value.to_string())));
        Fix::new(summary, Action::alter_topic(self.name.unwrap_or(UNNAMED), changes))
    }
}
