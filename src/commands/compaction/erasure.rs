//! How long erased values stay on disk, and the findings about those that have.

use super::reason::next_roll;
use super::survey::Erased;
use super::trace::{KeyState, Trace};
use crate::base::text::{count, list};
use crate::base::units::{DAY, time};
use crate::findings::records::{NOT_ERASED, VALUES_ON_DISK};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::rules::retention::check_interval_ms;
use crate::rules::roll::RollLimits;
use crate::settings::is_internal;
use crate::state::cleaner::{CleanerView, Policy};

/// The lag that is suggested where none is set.
const SUGGESTED_LAG_MS: i64 = 7 * DAY;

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

/// A clause for the time at which values are removed.
pub fn when(at_ms: Option<i64>, now_ms: i64) -> String {
    match at_ms {
        Some(at_ms) if at_ms <= now_ms => "at the next cleaning or retention check".to_owned(),
        Some(at_ms) => format!("at {}", time(at_ms)),
        None => "only after more is written".to_owned(),
    }
}

/// The erased keys of a log that still have values.
struct ErasedValues<'a> {
    cleaner: &'a CleanerView<'a>,
    erased: &'a Erased,
    estimated: bool,
}

/// The finding of a log with erased keys that still have values.
pub fn of_log(cleaner: &CleanerView<'_>, erased: &Erased, estimated: bool) -> Option<Finding> {
    let first = erased.examples.first().filter(|_| !is_internal(cleaner.log.topic()))?;
    let finding = Finding::of(&ErasedValues { cleaner, erased, estimated });
    Some(finding.in_partition(&cleaner.log.partition.name).at_offset(first.offset))
}

impl Evidence for ErasedValues<'_> {
    fn code(&self) -> &'static Code {
        &VALUES_ON_DISK
    }

    fn severity(&self) -> Severity {
        Severity::Info
    }

    fn message(&self) -> String {
        let Self { cleaner, erased, estimated } = *self;
        let dated = when(erased.last_goes_at_ms, cleaner.log.now_ms);
        let outlook = match (erased.values - erased.values_without_date, erased.values_without_date)
        {
            (_, 0) => format!("All will be removed {dated}."),
            (0, _) => "None is removed until more is written.".to_owned(),
            (some, _) => format!(
                "Of these, {some} will be removed {dated}. The rest stay until more is written."
            ),
        };
        format!(
            "{}{} of {} {} still on disk, the first at offset {} (tombstone at {}). {outlook}",
            if estimated { "About " } else { "" },
            count(erased.values, "old value"),
            count(erased.keys, "erased key"),
            if erased.values == 1 { "is" } else { "are" },
            erased.examples[0].offset,
            erased.examples[0].tombstone_offset,
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        set_lag(self.cleaner).into_iter().collect()
    }
}

/// A key that was asked about, and that still has a value in one replica.
struct RemainingKey<'a> {
    cleaner: &'a CleanerView<'a>,
    typed: &'a str,
    trace: &'a Trace,
}

/// The finding of a key that was asked about, if it still has values.
pub fn of_key(cleaner: &CleanerView<'_>, typed: &str, trace: &Trace) -> Option<Finding> {
    let first = trace.records.iter().find(|record| !record.tombstone).map(|record| record.offset);
    (trace.state >= KeyState::ValuesRemain).then(|| {
        let finding = Finding::of(&RemainingKey { cleaner, typed, trace });
        finding.in_partition(&cleaner.log.partition.name).at_offset(first)
    })
}

impl Evidence for RemainingKey<'_> {
    fn code(&self) -> &'static Code {
        if self.trace.state == KeyState::Live { &NOT_ERASED } else { &VALUES_ON_DISK }
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let Self { cleaner, typed, trace } = *self;
        let values = count(trace.values, "value");
        let mut sentences = Vec::new();
        if trace.state == KeyState::Live {
            sentences.push(format!(
                "The log has {values} of the key {typed}, and no tombstone follows the newest value."
            ));
            sentences.extend(trace.has_stray_tombstone.then(|| {
                "A tombstone has the same content in other bytes, so the cleaner takes it for another key.".to_owned()
            }));
        } else if trace.values > 0 && !cleaner.log.is_served() {
            sentences.push(format!(
                "This directory is no longer served, and has {values} of the key {typed}."
            ));
        } else if trace.values > 0 {
            let when = when(trace.values_go_at_ms, cleaner.log.now_ms);
            sentences.push(format!(
                "The log still has {values} of the key {typed}, which will be removed {when}."
            ));
            let active = cleaner.segments.last().map(|active| active.base_offset);
            if trace.records.last().map(|last| last.offset) >= active {
                sentences.push(format!(
                    "Its last record is in the active segment. {}",
                    next_roll(cleaner)
                ));
            }
        }
        if !trace.leftover_files.is_empty() {
            sentences.push(format!(
                "A value of {typed} is in {}, beside the log. The broker removes a .deleted file after \
                 file.delete.delay.ms, or when it next starts.",
                list(&trace.leftover_files, 3)
            ));
        }
        sentences.join(" ")
    }

    fn fixes(&self) -> Vec<Fix> {
        match self.trace.state {
            _ if self.cleaner.policy == Policy::Other && self.cleaner.log.is_served() => {
                vec![Fix::advice(
                    "The topic is not compacted, so a tombstone erases nothing. Wait until retention deletes the records.",
                )]
            }
            KeyState::Live => Vec::new(),
            _ if !self.cleaner.log.is_served() => {
                vec![Fix::advice(
                    "Remove the directory once its records are not needed. klogscan plan --free says what that loses.",
                )]
            }
            _ => set_lag(self.cleaner).into_iter().collect(),
        }
    }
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
