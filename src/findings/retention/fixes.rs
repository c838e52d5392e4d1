//! Fixes that several retention findings share.

use crate::base::units::{DAY, HOUR, size};
use crate::findings::action::Protection;
use crate::findings::{Action, Fix};
use crate::settings::{Certainty, KafkaVersion};
use crate::state::PartitionView;

/// The release that added `message.timestamp.after.max.ms`.
const AFTER_MAX_MS: KafkaVersion = KafkaVersion::new(3, 6);

/// Sets one key of the topic, if the directory names a topic.
pub fn set(
    log: &PartitionView<'_>,
    summary: impl Into<String>,
    key: &str,
    value: impl ToString,
) -> Option<Fix> {
    Some(Fix::new(summary, Action::set(log.partition.topic.as_deref()?, key, value)))
}

/// Shows the settings that the broker really runs with.
pub fn ask_broker(log: &PartitionView<'_>) -> Option<Fix> {
    let summary = "Ask the broker for the topic's settings, and give the output to --config.";
    Some(Fix::new(summary, Action::describe_configs(Some(log.partition.topic.as_deref()?))))
}

/// Has the broker stamp new records, unless it does already.
pub fn use_broker_time(log: &PartitionView<'_>) -> Option<Fix> {
    let summary = "Let the broker stamp each record as it arrives. This affects only new records, \
                   and consumers no longer see the producer's time.";
    set(log, summary, "message.timestamp.type", "LogAppendTime")
        .filter(|_| !log.config().log_append_time)
}

/// Has the broker refuse records that are dated in the future, unless it does already.
pub fn refuse_future_records(log: &PartitionView<'_>) -> Option<Fix> {
    const KEY: &str = "message.timestamp.after.max.ms";
    let (config, release) = (log.config(), log.settings.release);
    let is_known = log.settings.get(KEY).is_some_and(|it| it.certainty == Certainty::Known);
    if config.log_append_time || (is_known && config.timestamp_after_max_ms <= HOUR) {
        return None;
    }
    // The older key works in every release before 4.0.
    let needs_older_key = release.likely < AFTER_MAX_MS
        || (release.oldest < AFTER_MAX_MS && release.newest <= KafkaVersion::LAST_WITH_ZOOKEEPER);
    if needs_older_key {
        let summary = "Refuse new records dated more than 1d from the broker's clock. This also \
                       refuses old records, so do not use it on a topic that gets replays. \
                       Records that are already held back stay.";
        return set(log, summary, "message.timestamp.difference.max.ms", DAY);
    }
    let summary = "Refuse new records dated more than 1h ahead. The producer gets errors until its \
                   timestamps are fixed. Records that are already held back stay.";
    set(log, summary, KEY, HOUR)
}

/// Moves the log start past the segment at `index`. This is never offered for a protected topic, or
/// for a compacted one, whose old records are state. If the retention is only assumed, the first fix
/// is to look it up.
pub fn delete_through(log: &PartitionView<'_>, index: usize) -> Vec<Fix> {
    let before = log.state_end(index);
    let helps = before < i64::MAX && log.limits.ms.is_some() && !log.fates[index].due;
    let allowed = !log.config().compact && Protection::of(log).is_none();
    let place = log.partition.topic.clone().zip(log.partition.partition);
    let Some((topic, partition)) = place.filter(|_| helps && allowed) else { return Vec::new() };

    let unblocked = log.fates[index + 1..].iter().take_while(|fate| fate.blocked_by.is_some());
    let summary = format!(
        "Delete all records below offset {before}{}. This frees {} on this broker {}.",
        if log.remote.exists() { ", in remote storage too" } else { "" },
        size(log.bytes_of(log.due_count()..index + 1 + unblocked.count())),
        if log.is_active(index) { "after the next roll" } else { "at the next check" },
    );
    let delete = Fix::new(summary, Action::DeleteRecords { topic, partition, before });
    let ask = ask_broker(log).filter(|_| log.total_certainty() != Certainty::Known);
    ask.into_iter().chain([delete]).collect()
}
