//! Logs that the cleaner should have taken long ago, while their broker went on writing.

use super::CleanerView;
use crate::base::units::HOUR;
use crate::model::Segment;
use crate::rules::cleaner::is_dirty_enough;
use crate::state::clock::{is_date, mtimes_look_copied};

/// A busy cleaner can keep a log waiting for an hour or two.
const PATIENCE_MS: i64 = 3 * HOUR;
/// The settings that decide whether a log is due.
pub const KEYS: &[&str] = &[
    "cleanup.policy",
    "min.cleanable.dirty.ratio",
    "min.compaction.lag.ms",
    "max.compaction.lag.ms",
];

/// When things happened to a log: by mtimes, or by timestamps if a copy has reset those.
struct Timeline<'a> {
    segments: &'a [Segment],
    trusts_mtimes: bool,
    now_ms: i64,
}

impl<'a> Timeline<'a> {
    fn of(cleaner: &'a CleanerView<'_>) -> Self {
        let (partition, now_ms) = (cleaner.log.partition, cleaner.log.now_ms);
        let trusts_mtimes = !mtimes_look_copied(partition, now_ms);
        Self { segments: &partition.segments, trusts_mtimes, now_ms }
    }

    fn last_write_ms(&self, segment: usize) -> Option<i64> {
        let segment = &self.segments[segment];
        let at_ms = if self.trusts_mtimes { segment.mtime_ms } else { segment.log.last_timestamp };
        at_ms.filter(|ms| is_date(*ms)).map(|ms| ms.min(self.now_ms))
    }

    /// A segment closes with the first write to the next.
    fn closed_ms(&self, segment: usize) -> Option<i64> {
        let first_ms = self.segments[segment + 1].log.first.and_then(|first| first.max_timestamp);
        let next_ms = first_ms.into_iter().chain(self.last_write_ms(segment + 1)).min();
        next_ms.max(self.last_write_ms(segment))
    }
}

/// When the last record that the cleaner has been through was written.
pub fn cleaned_until_ms(cleaner: &CleanerView<'_>) -> Option<i64> {
    Timeline::of(cleaner).last_write_ms(cleaner.last_clean?)
}

/// Since when the log has been due, if that is for so long that the cleaner must have stopped.
pub fn stalled_since_ms(cleaner: &CleanerView<'_>) -> Option<i64> {
    cleaner.selection.trigger.filter(|_| cleaner.checkpoint_known)?;
    let timeline = Timeline::of(cleaner);
    let changed = KEYS.iter().filter_map(|key| cleaner.log.settings.get(key)?.changed_ms).max();
    let since_ms = due_since_ms(cleaner, &timeline)?.max(changed.unwrap_or(i64::MIN));
    let own_ms = (0..cleaner.segments.len()).rev().find_map(|it| timeline.last_write_ms(it));
    let broker_ms = cleaner.node.capture.newest_mtime_ms.filter(|_| timeline.trusts_mtimes);
    let running_ms = own_ms.max(broker_ms)?.min(timeline.now_ms);
    (running_ms.saturating_sub(since_ms) >= PATIENCE_MS).then_some(since_ms)
}

fn due_since_ms(cleaner: &CleanerView<'_>, timeline: &Timeline<'_>) -> Option<i64> {
    let (config, selection) = (cleaner.log.config(), &cleaner.selection);
    let (mut bytes, mut cleanable_ms, mut due_ms) = (0u64, i64::MIN, None);
    for index in selection.cleanable.clone() {
        let segment = &cleaner.segments[index];
        bytes = bytes.saturating_add(segment.size_bytes);
        cleanable_ms =
            cleanable_ms.max(timeline.closed_ms(index)?).max(segment.old_enough_ms(config));
        let by_ratio =
            is_dirty_enough(selection.clean_bytes, bytes, config).then_some(cleanable_ms);
        let by_lag = segment.overdue_ms(config).map(|ms| ms.max(cleanable_ms));
        due_ms = [due_ms, by_ratio, by_lag].into_iter().flatten().min();
    }
    due_ms
}
