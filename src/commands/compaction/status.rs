//! Where a log stands with the cleaner, and the reason in a sentence or two.

use serde::Serialize;

use super::subject::{Policy, Subject};
use crate::base::units::{duration, size, time};
use crate::rules::cleaner::{Barrier, Trigger, dirty_ratio};
use crate::rules::roll::RollLimits;

/// Whether the cleaner takes a log now, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CleanerStatus {
    /// Its policy has no `compact`, or the broker has set its directory aside.
    NotCompacted,
    CleanerDisabled,
    /// Every closed segment has been cleaned.
    Clean,
    BelowRatio,
    MinCompactionLag,
    OpenTransaction,
    HighWatermark,
    /// The cleaner would choose it now.
    Due,
    /// It has been due for hours, while the broker ran.
    Stalled,
}

impl CleanerStatus {
    /// The standing of a log, short of [`CleanerStatus::Stalled`].
    pub fn of(subject: &Subject<'_>) -> Self {
        let selection = &subject.selection;
        let by_transaction =
            subject.open.as_ref().is_some_and(|open| open.first_offset < subject.high_watermark);
        match selection.barrier {
            _ if subject.policy == Policy::Other || !subject.is_live() => Self::NotCompacted,
            _ if !subject.is_cleaned() => Self::CleanerDisabled,
            _ if selection.trigger.is_some() => Self::Due,
            Barrier::LastStableOffset if by_transaction => Self::OpenTransaction,
            Barrier::LastStableOffset => Self::HighWatermark,
            Barrier::MinCompactionLag => Self::MinCompactionLag,
            Barrier::ActiveSegment if selection.cleanable_bytes > 0 => Self::BelowRatio,
            Barrier::ActiveSegment => Self::Clean,
        }
    }

    /// Two or three words for a table.
    pub fn label(self) -> &'static str {
        match self {
            Self::NotCompacted => "not compacted",
            Self::CleanerDisabled => "cleaner disabled",
            Self::Clean => "waits for a roll",
            Self::BelowRatio => "below the ratio",
            Self::MinCompactionLag => "too young",
            Self::OpenTransaction => "open transaction",
            Self::HighWatermark => "high watermark",
            Self::Due => "due now",
            Self::Stalled => "stalled",
        }
    }

    /// Whole sentences that give the reason.
    pub fn explain(self, subject: &Subject<'_>) -> String {
        let (config, selection) = (subject.log.config(), &subject.selection);
        let stop = selection.first_uncleanable_offset;
        let held = |cause: String| {
            let before = if selection.cleanable_bytes > 0 { ratio(subject) } else { String::new() };
            format!("The cleaner cannot go past offset {stop}: {cause}. {before}")
        };
        let text = match self {
            Self::NotCompacted if !subject.is_live() => {
                "The cleaner leaves this directory alone: it is not a live partition.".to_owned()
            }
            Self::NotCompacted => {
                let policy = subject.log.settings.get("cleanup.policy");
                let policy = policy.map(|it| format!("[{}] ({})", it.value(), it.source()));
                format!("It is not compacted: cleanup.policy is {}.", policy.unwrap_or_default())
            }
            Self::CleanerDisabled => "It is not compacted: log.cleaner.enable is false.".to_owned(),
            Self::Clean => format!(
                "There is nothing to clean: no closed segment is dirty, and the cleaner never \
                 touches the active one. {}",
                next_roll(subject)
            ),
            Self::BelowRatio => format!("The cleaner has not chosen it. {}", ratio(subject)),
            Self::MinCompactionLag => held(format!(
                "that segment is younger than min.compaction.lag.ms ({}) until {}",
                duration(config.min_compaction_lag_ms),
                time(subject.segments[selection.cleanable.end].old_enough_ms(config)),
            )),
            Self::OpenTransaction => held(subject.open.as_ref().map_or(String::new(), |open| {
                let (producer, offset) = (open.producer_id, open.first_offset);
                format!("producer {producer} has a transaction open from offset {offset}")
            })),
            Self::HighWatermark => {
                held(format!("the checkpointed high watermark is {}", subject.high_watermark))
            }
            Self::Due | Self::Stalled => {
                let lead = match self {
                    Self::Stalled => "The cleaner should have taken it long ago, and has not",
                    _ => "The cleaner takes it on its next turn",
                };
                format!(
                    "{lead}, from offset {} up to {stop}. {}",
                    selection.first_dirty_offset,
                    trigger(subject)
                )
            }
        };
        text.trim_end().to_owned()
    }
}

fn trigger(subject: &Subject<'_>) -> String {
    match subject.selection.trigger {
        Some(Trigger::MaxCompactionLag) => format!(
            "A dirty segment is older than max.compaction.lag.ms ({}).",
            duration(subject.log.config().max_compaction_lag_ms)
        ),
        _ => ratio(subject),
    }
}

fn ratio(subject: &Subject<'_>) -> String {
    let selection = &subject.selection;
    let (clean, cleanable) = (selection.clean_bytes, selection.cleanable_bytes);
    let least = subject.log.config().min_cleanable_dirty_ratio;
    let facts = format!(
        "{} cleanable beside {} clean make a ratio of {:.2}",
        size(cleanable),
        size(clean),
        dirty_ratio(clean, cleanable).unwrap_or(0.0),
    );
    if selection.trigger.is_some() {
        return format!("{facts}, above min.cleanable.dirty.ratio={least}.");
    }
    let missing = clean as f64 * least / (1.0 - least) - cleanable as f64;
    let needs = match missing.is_finite() {
        true => format!("takes {} more in closed segments", size(missing as u64 + 1)),
        false => "no log can".to_owned(),
    };
    format!("{facts}. It must pass min.cleanable.dirty.ratio={least}, which {needs}.")
}

/// When the active segment closes, as a sentence.
pub fn next_roll(subject: &Subject<'_>) -> String {
    let limits = RollLimits::of(subject.log.config());
    let first_ms = subject.segments.last().and_then(|active| active.first_timestamp_ms);
    let when = match first_ms.and_then(|ms| ms.checked_add(limits.ms)) {
        Some(at_ms) if at_ms < subject.log.now_ms => return "It rolls on the next write.".into(),
        Some(at_ms) => format!(", or on the first write after {}", time(at_ms)),
        None => String::new(),
    };
    format!("It rolls at {}{when}.", size(limits.bytes))
}
