//! A retention limit that has no effect, because the cleanup policy lacks `delete`.

use crate::base::units::{duration, size};
use crate::findings::action::Protection;
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::rules::retention::{Limits, retain};
use crate::rules::tiering;
use crate::settings::{Certainty, Level, LogConfig, Resolved, is_internal};
use crate::state::PartitionView;

pub const CODE: Code = Code {
    name: "retention-not-applied",
    summary: "The cleanup policy lacks delete, so neither retention setting applies",
    meaning: "Under cleanup.policy=compact, or an empty policy, Kafka ignores retention.ms and \
              retention.bytes. Compaction keeps the last value of every key forever. That is \
              usually the intent, so this is a warning only if the topic sets a limit of its own.",
    action: "If the topic must keep every key, remove the limit. If old keys should be deleted, set \
             cleanup.policy=compact,delete. The next check then deletes every segment past the \
             retention, including the only value of any key that was not written since. Never do \
             that to a topic in which Kafka, Connect or a schema registry keeps its state.",
};

/// A topic whose cleanup policy ignores its retention.
pub struct IgnoredLimit<'a> {
    topic: &'a str,
    config: &'a LogConfig,
    /// The limit that the topic itself sets, such as `retention.ms=7d`.
    own_limit: Option<String>,
    /// The age of the oldest record, if the log is on disk and exceeds a limit.
    oldest_age_ms: Option<i64>,
    settings_are_unknown: bool,
}

impl<'a> IgnoredLimit<'a> {
    /// Finds a limit that the topic sets and its policy ignores, from the settings alone.
    pub fn detect(topic: &'a str, settings: &'a Resolved) -> Option<Self> {
        Self::of(topic, settings).filter(|ignored| ignored.own_limit.is_some())
    }

    fn of(topic: &'a str, settings: &'a Resolved) -> Option<Self> {
        let config = &settings.log;
        if config.delete || tiering::uploads(config) || is_internal(topic) {
            return None;
        }
        let limits = Limits::local(&with_delete(config));
        let own = |key: &str, value: Option<String>| {
            let winner = &settings.get(key)?.winner;
            let is_own = winner.level >= Level::Topic && !winner.may_be_inherited();
            Some(format!("{key}={}", value.filter(|_| is_own)?))
        };
        let by_time = limits.ms.filter(|ms| *ms < Protection::FOREVER_MS).map(duration);
        let own_limit =
            own("retention.ms", by_time).or(own("retention.bytes", limits.bytes.map(size)));
        let settings_are_unknown = settings.certainty(&["retention.ms"]) == Certainty::Unknown;
        Some(Self { topic, config, own_limit, oldest_age_ms: None, settings_are_unknown })
    }
}

fn with_delete(config: &LogConfig) -> LogConfig {
    LogConfig { delete: true, cleaner_enable: true, ..*config }
}

/// Reports a log that exceeds the limits that it would have with `delete` in its policy.
pub(super) fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let ignored = IgnoredLimit::of(log.topic(), &log.settings)?;
    let limits = Limits::local(&with_delete(log.config()));
    let (_, oldest_ms) = log.oldest_from(0)?;
    let would_be_due = retain(&log.state(), &limits, log.now_ms).len();
    let has_expired = limits.expiry_ms(oldest_ms).is_some_and(|at_ms| at_ms <= log.now_ms);
    let exceeds = has_expired || would_be_due > log.due_count();
    if !exceeds && ignored.own_limit.is_none() {
        return None;
    }
    let oldest_age_ms = exceeds.then(|| log.now_ms.saturating_sub(oldest_ms));
    let finding = Finding::of(&IgnoredLimit { oldest_age_ms, ..ignored });
    let severity = if exceeds { finding.severity } else { Severity::Info };
    let finding = finding.in_partition(&log.partition.name).holding(log.bytes_of(0..would_be_due));
    Some(Finding { severity, ..finding })
}

impl Evidence for IgnoredLimit<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        if self.own_limit.is_some() { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        let policy = if self.config.compact { "compact" } else { "empty" };
        let verdict = match &self.own_limit {
            Some(limit) => format!("{limit} has no effect, because cleanup.policy is {policy}."),
            None => format!("No retention applies, because cleanup.policy is {policy}."),
        };
        let age =
            self.oldest_age_ms.map(|ms| format!(" The oldest record is {} old.", duration(ms)));
        verdict + &age.unwrap_or_default()
    }

    /// Adding `delete` is proposed only if the topic's own limit shows that somebody wants it.
    fn fixes(&self) -> Vec<Fix> {
        let is_protected = Protection::of_topic(self.topic, &with_delete(self.config)).is_some();
        if self.own_limit.is_none() || is_protected || self.settings_are_unknown {
            return Vec::new();
        }
        let summary = "If old keys should be deleted, add delete to the policy. The next check then \
                       deletes the only value of any key that was not written within the retention.";
        let policy = if self.config.compact { "compact,delete" } else { "delete" };
        vec![
            Fix::advice("If the topic must keep every key, remove the limit from its settings."),
            Fix::new(summary, Action::set(self.topic, "cleanup.policy", policy)),
        ]
    }
}
