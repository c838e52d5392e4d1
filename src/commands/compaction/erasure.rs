//! How long erased values stay on disk, and the findings about those that have.

use super::reason::next_roll;
use super::survey::Erased;
use super::trace::{KeyState, Trace};
use crate::base::text::{count, list};
use crate::base::units::{DAY, time};
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::rules::retention::check_interval_ms;
use crate::rules::roll::RollLimits;
use crate::settings::is_internal;
use crate::state::cleaner::{CleanerView, Policy};

/// The lag that is suggested where none is set.
const SUGGESTED_LAG_MS: i64 = 7 * DAY;

/// A tombstone has not yet taken effect on disk.
pub const VALUES_ON_DISK: Code = Code {
    name: "erased-values-on-disk",
    summary: "Keys have been erased with tombstones, but their old values are still on disk",
    meaning: "A tombstone removes nothing by itself. Its segment must roll, which takes another \
              write, and the cleaner must then choose the log. Until then, any consumer that \
              reads from the start gets the old value. Without max.compaction.lag.ms or a delete \
              policy there is no limit to that wait. This is normal, so it is a warning only for \
              a key that was asked about with --key.",
    action: "To meet a deadline, set max.compaction.lag.ms below it, and see that every partition \
             gets a write at least that often. Then prove the erasure on each replica with \
             `klogscan compaction --key`.",
};

/// The longest time from a tombstone until the values before it have left the disk, while writes go
/// on and the cleaner keeps up. `None` if the settings give no bound.
pub fn bound_ms(cleaner: &CleanerView<'_>) -> Option<i64> {
    let config = cleaner.log.config();
    let roll_ms = RollLimits::of(config).ms;
    let sum = |parts: &[i64]| parts.iter().try_fold(0i64, |sum, part| sum.checked_add(*part));
    let by_cleaner = sum(&[roll_ms, config.min_compaction_lag_ms])
        .filter(|_| cleaner.is_cleaned())
        .and_then(|ms| sum(&[ms.max(config.max_compaction_lag_ms), config.cleaner_backoff_ms]));
    let retention_ms = cleaner.log.limits.ms.filter(|_| cleaner.policy != Policy::TakenAsCompact);
    let by_retention = retention_ms.and_then(|ms| sum(&[roll_ms, ms, check_interval_ms(config)]));
    sum(&[by_cleaner.into_iter().chain(by_retention).min()?, config.file_delete_delay_ms])
}

/// A clause for the time at which values go.
pub fn when(at_ms: Option<i64>, now_ms: i64) -> String {
    match at_ms {
        Some(at_ms) if at_ms <= now_ms => "on the broker's next turn".to_owned(),
        Some(at_ms) => format!("at {}", time(at_ms)),
        None => "only after more is written".to_owned(),
    }
}

/// The finding of a log with erased keys that still have values.
pub fn of_log(cleaner: &CleanerView<'_>, erased: &Erased, estimated: bool) -> Option<Finding> {
    let first = erased.examples.first().filter(|_| !is_internal(cleaner.log.topic()))?;
    let dated = when(erased.last_goes_at_ms, cleaner.log.now_ms);
    let outlook = match (erased.values - erased.values_without_date, erased.values_without_date) {
        (_, 0) => format!("All will be gone {dated}."),
        (0, _) => "None goes until more is written.".to_owned(),
        (some, _) => {
            format!("Of these, {some} will be gone {dated}; the rest stay until more is written.")
        }
    };
    let message = format!(
        "{}{} of {} on disk, the first at offset {} (tombstone at {}). {outlook}",
        if estimated { "About " } else { "" },
        count(erased.values, "old value"),
        count(erased.keys, "erased key")
            + if erased.values == 1 { " is still" } else { " are still" },
        first.offset,
        first.tombstone_offset,
    );
    Some(finding(cleaner, Severity::Info, message).at_offset(first.offset))
}

/// The finding of a key that was asked about, if it is erased and still has values.
pub fn of_key(cleaner: &CleanerView<'_>, trace: &Trace) -> Option<Finding> {
    if trace.state != KeyState::ValuesRemain {
        return None;
    }
    let mut sentences = Vec::new();
    if trace.values > 0 {
        let when = when(trace.values_go_at_ms, cleaner.log.now_ms);
        let values = count(trace.values, "value");
        sentences
            .push(format!("The log still has {values} of the key, which will be gone {when}."));
    }
    let active = cleaner.segments.last().map(|active| active.base_offset);
    if trace.values > 0 && trace.records.back().map(|last| last.offset) >= active {
        sentences.push(format!("Its last record is in the active segment. {}", next_roll(cleaner)));
    }
    if !trace.leftover_files.is_empty() {
        sentences.push(format!(
            "A value is in {}, beside the log. The broker removes a .deleted file after \
             file.delete.delay.ms, or when it next starts.",
            list(&trace.leftover_files, 3)
        ));
    }
    let first = trace.records.iter().find(|record| !record.tombstone).map(|record| record.offset);
    Some(finding(cleaner, Severity::Warning, sentences.join(" ")).at_offset(first))
}

fn finding(cleaner: &CleanerView<'_>, severity: Severity, message: String) -> Finding {
    let finding = Finding::new(&VALUES_ON_DISK, severity, message);
    finding.in_partition(&cleaner.log.partition.name).with_fix(set_lag(cleaner))
}

fn set_lag(cleaner: &CleanerView<'_>) -> Option<Fix> {
    let topic = cleaner.log.partition.topic.as_deref()?;
    let unbounded = cleaner.is_cleaned() && bound_ms(cleaner).is_none();
    let lag_ms = SUGGESTED_LAG_MS.max(cleaner.log.config().min_compaction_lag_ms);
    let summary = "To bound the wait, set max.compaction.lag.ms below your deadline. The log is \
                   then rewritten at least that often, as long as it gets writes.";
    (unbounded && !is_internal(topic))
        .then(|| Fix::new(summary, Action::set(topic, "max.compaction.lag.ms", lag_ms)))
}
