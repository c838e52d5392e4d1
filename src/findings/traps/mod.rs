//! Mistakes in the settings that Kafka accepts without a warning.
//!
//! `scan`, `config` and `plan` share these detectors. Each is more precise when the write rate is
//! known.

mod batch_size;
pub mod cleaner_off;
mod index_limit;
mod internal_policy;
mod roll_storm;
mod size_limit;
mod slow_roll;
mod temp_dir;
mod tiny_segments;

use super::origin::at;
use super::retention::ignored_limit::IgnoredLimit;
use super::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::rules::roll::RollLimits;
use crate::rules::steady::{Load, PartitionPlan, Retention, Traffic};
use crate::settings::{LogConfig, Origin, Resolved, Settings};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &batch_size::BATCH_TOO_LARGE,
    &cleaner_off::CLEANER_DISABLED,
    &index_limit::INDEX_LIMITS_SEGMENT,
    &internal_policy::OFFSETS_TOPIC_DELETES,
    &roll_storm::ROLL_STORM,
    &size_limit::RETENTION_BYTES_NOT_A_CAP,
    &slow_roll::COMPACTED_NEVER_ROLLS,
    &slow_roll::SEGMENT_OUTLIVES_RETENTION,
    &temp_dir::LOG_DIR_IN_TMP,
    &tiny_segments::TINY_SEGMENTS,
];

/// Stands in a command for the name of a topic that has none.
pub const UNNAMED: &str = "TOPIC";

/// The traps in a broker's own settings. [`super::settings::of`] includes them.
pub(super) fn of_cluster(settings: &Settings, broker: Option<i32>) -> Vec<Finding> {
    let inherited = settings.resolve(None, broker);
    let cleaner = cleaner_off::detect(&inherited).map(|it| at(&it.0.origin, Finding::of(&it)));
    let nodes = settings.node_configs();
    let in_temp_dir = nodes.iter().filter_map(|node| {
        let origin = Origin::written(node.file.as_str(), node.line);
        Some(at(&origin, Finding::of(&temp_dir::detect(node, nodes)?)))
    });
    cleaner.into_iter().chain(in_temp_dir).collect()
}

/// A topic's traps that matter at any write rate, for commands that do not plan.
pub fn of_settings(topic: &str, config: &LogConfig) -> Vec<Finding> {
    let plan = PartitionPlan::of(config, Load::default());
    at_any_rate(&TopicUnderLoad::new(Some(topic), config, &plan))
}

/// The traps that `config` reports for a topic. Nearly every topic inherits a `segment.ms` above
/// its retention, so only a value that somebody chose is reported.
pub fn of_config(name: Option<&str>, resolved: &Resolved) -> Vec<Finding> {
    let plan = PartitionPlan::of(&resolved.log, Load::default());
    let topic = &TopicUnderLoad::new(name, &resolved.log, &plan);
    let is_chosen =
        resolved.get("segment.ms").and_then(|it| Some(!it.key().is_a_default(it.known_value()?)));
    let is_known = resolved.get("retention.ms").is_some_and(|it| !it.is_unreadable());
    let slow_roll =
        slow_roll::outlives_retention(topic).filter(|_| is_chosen == Some(true) && is_known);
    let ignored = name.and_then(|name| ignored_limit(name, resolved));
    at_any_rate(topic).into_iter().chain(topic.finding(slow_roll)).chain(ignored).collect()
}

/// A retention limit that a topic sets and that its cleanup policy ignores.
pub fn ignored_limit(name: &str, resolved: &Resolved) -> Option<Finding> {
    let finding = Finding::of(&IgnoredLimit::detect(name, resolved)?);
    let message = about(Some(name), &finding.message);
    Some(Finding { message, topic: Some(name.to_owned()), ..finding })
}

/// Without a write rate, an index that limits the segment is only a note.
fn at_any_rate(topic: &TopicUnderLoad<'_>) -> Vec<Finding> {
    let index = topic.finding(index_limit::detect(topic));
    let found = [
        topic.finding(internal_policy::detect(topic)),
        topic.finding(roll_storm::detect(topic)),
        index.map(|it| Finding { severity: Severity::Info, ..it }),
    ];
    found.into_iter().flatten().collect()
}

/// Every trap, at the write rate of `plan` if that rate is known.
pub fn of_plan(name: Option<&str>, config: &LogConfig, plan: &PartitionPlan) -> Vec<Finding> {
    let topic = &TopicUnderLoad::new(name, config, plan);
    let found = [
        topic.finding(internal_policy::detect(topic)),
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
