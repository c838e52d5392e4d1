//! The cleaner's status in words.

use crate::base::units::{duration, size, time};
use crate::rules::cleaner::{Trigger, dirty_ratio};
use crate::rules::roll::RollLimits;
use crate::state::cleaner::{CleanerStatus, CleanerView};

/// Two or three words for a table.
pub fn label(status: CleanerStatus) -> &'static str {
    match status {
        CleanerStatus::NotCompacted => "not compacted",
        CleanerStatus::CleanerDisabled => "cleaner disabled",
        CleanerStatus::Clean => "waits for a roll",
        CleanerStatus::BelowRatio => "below the ratio",
        CleanerStatus::MinCompactionLag => "too young",
        CleanerStatus::OpenTransaction => "open transaction",
        CleanerStatus::HighWatermark => "high watermark",
        CleanerStatus::Due => "due now",
        CleanerStatus::Stalled => "stalled",
    }
}

/// The status as one sentence, to follow the partition's name.
pub fn headline(status: CleanerStatus) -> &'static str {
    match status {
        CleanerStatus::NotCompacted => "The partition is not compacted.",
        CleanerStatus::CleanerDisabled => "Nothing is compacted, because the cleaner is disabled.",
        CleanerStatus::Clean => "Every closed segment is compacted.",
        CleanerStatus::BelowRatio => "Compaction is not due yet.",
        CleanerStatus::MinCompactionLag => "Compaction waits for min.compaction.lag.ms.",
        CleanerStatus::OpenTransaction => "Compaction waits for an open transaction.",
        CleanerStatus::HighWatermark => "Compaction waits for the high watermark.",
        CleanerStatus::Due => "Compaction is due now.",
        CleanerStatus::Stalled => "Compaction has stalled.",
    }
}

/// The cause of the status, as whole sentences.
pub fn cause(status: CleanerStatus, cleaner: &CleanerView<'_>) -> String {
    let (config, selection) = (cleaner.log.config(), &cleaner.selection);
    let stop = selection.first_uncleanable_offset;
    let held = |cause: String| {
        let before = if selection.cleanable_bytes > 0 { ratio(cleaner) } else { String::new() };
        format!("The cleaner cannot go past offset {stop}: {cause}. {before}")
    };
    let text = match status {
        CleanerStatus::NotCompacted if !cleaner.is_live() => {
            "The cleaner ignores this directory, which is not a live partition.".to_owned()
        }
        CleanerStatus::NotCompacted => {
            let policy = cleaner.log.settings.get("cleanup.policy");
            let policy = policy.map(|it| format!("[{}] ({})", it.value(), it.source()));
            format!("cleanup.policy is {}.", policy.unwrap_or_default())
        }
        CleanerStatus::CleanerDisabled => "log.cleaner.enable is false.".to_owned(),
        CleanerStatus::Clean => {
            format!("The cleaner never touches the active segment. {}", next_roll(cleaner))
        }
        CleanerStatus::BelowRatio => ratio(cleaner),
        CleanerStatus::MinCompactionLag => held(format!(
            "that segment is younger than min.compaction.lag.ms ({}) until {}",
            duration(config.min_compaction_lag_ms),
            time(cleaner.segments[selection.cleanable.end].old_enough_ms(config)),
        )),
        CleanerStatus::OpenTransaction => {
            held(cleaner.open.as_ref().map_or(String::new(), |open| {
                let (producer, offset) = (open.producer_id, open.first_offset);
                format!("producer {producer} has a transaction open from offset {offset}")
            }))
        }
        CleanerStatus::HighWatermark => {
            held(format!("the checkpointed high watermark is {}", cleaner.high_watermark))
        }
        CleanerStatus::Due | CleanerStatus::Stalled => format!(
            "The offsets from {} up to {stop} can be cleaned. {}",
            selection.first_dirty_offset,
            trigger(cleaner)
        ),
    };
    text.trim_end().to_owned()
}

fn trigger(cleaner: &CleanerView<'_>) -> String {
    match cleaner.selection.trigger {
        Some(Trigger::MaxCompactionLag) => format!(
            "A dirty segment is older than max.compaction.lag.ms ({}).",
            duration(cleaner.log.config().max_compaction_lag_ms)
        ),
        _ => ratio(cleaner),
    }
}

fn ratio(cleaner: &CleanerView<'_>) -> String {
    let selection = &cleaner.selection;
    let (clean, cleanable) = (selection.clean_bytes, selection.cleanable_bytes);
    let least = cleaner.log.config().min_cleanable_dirty_ratio;
    let facts = format!(
        "The dirty ratio is {:.2} ({} cleanable, {} clean)",
        dirty_ratio(clean, cleanable).unwrap_or(0.0),
        size(cleanable),
        size(clean),
    );
    if selection.trigger.is_some() {
        return format!("{facts}, above min.cleanable.dirty.ratio={least}.");
    }
    let missing = clean as f64 * least / (1.0 - least) - cleanable as f64;
    let needs = match missing.is_finite() {
        true => format!("needs {} more in closed segments", size(missing as u64 + 1)),
        false => "no log can do".to_owned(),
    };
    format!("{facts}. It must exceed min.cleanable.dirty.ratio={least}, which {needs}.")
}

/// When the active segment closes, as a sentence.
pub fn next_roll(cleaner: &CleanerView<'_>) -> String {
    let limits = RollLimits::of(cleaner.log.config());
    let first_ms = cleaner.segments.last().and_then(|active| active.first_timestamp_ms);
    let when = match first_ms.and_then(|ms| ms.checked_add(limits.ms)) {
        Some(at_ms) if at_ms < cleaner.log.now_ms => {
            return "The segment rolls on the next write.".into();
        }
        Some(at_ms) => format!(", or on the first write after {}", time(at_ms)),
        None => String::new(),
    };
    format!("The segment rolls at {}{when}.", size(limits.bytes))
}
