//! Segments that are so small or so brief that they exhaust descriptors and memory maps.

use super::TopicUnderLoad;
use crate::base::amount::Amount;
use crate::base::round;
use crate::base::text::count;
use crate::base::units::{DAY, MIB, MINUTE, duration, size};
use crate::findings::{Code, Evidence, Fix, Severity};
use crate::rules::roll::RollReason;

pub(super) const TINY_SEGMENTS: Code = Code {
    name: "tiny-segments",
    summary: "Segments are so small or so brief that they pile up",
    meaning: "Every segment holds a file descriptor and up to two memory maps, and is loaded at \
              each start. A broker that runs out of descriptors or maps crashes, even with free \
              disk and memory.",
    action: "Raise segment.bytes or segment.ms, whichever rolls the segment.",
};

/// A segment below this size is tiny. No fix proposes a smaller one.
pub(super) const SMALL_BYTES: u64 = 16 * MIB;
/// A segment that is open for less than this is tiny. No fix proposes a shorter time.
pub(super) const BRIEF_MS: i64 = 10 * MINUTE;
/// More tiny segments than this in one partition raise a warning.
const MANY_SEGMENTS: u64 = 200;

pub(super) struct TinySegments<'a> {
    topic: &'a TopicUnderLoad<'a>,
    /// `segment.bytes` rolls the segments, and not `segment.ms`.
    by_size: bool,
    segments: Amount,
}

pub(super) fn detect<'a>(topic: &'a TopicUnderLoad<'a>) -> Option<TinySegments<'a>> {
    let (limits, kept) = (topic.limits, topic.retention.limits);
    let may_roll_by = |reason| topic.plan.roll.trigger.is_none_or(|trigger| trigger == reason);
    let by_size = limits.bytes < SMALL_BYTES && may_roll_by(RollReason::Size);
    // The cleaner merges the small segments of a compacted log, up to segment.bytes.
    let merged = topic.config.compact && topic.config.cleaner_enable;
    let by_time = limits.ms < BRIEF_MS && may_roll_by(RollReason::Time) && !merged;
    let segments = match topic.plan.traffic {
        Some(_) => topic.plan.segments_per_partition.max,
        None if by_size => Amount::from(kept.bytes).parts_of(limits.bytes.into()),
        None => Amount::from(kept.ms).parts_of(limits.ms.into()),
    };
    ((by_size || by_time) && segments > MANY_SEGMENTS.into()).then_some(TinySegments {
        topic,
        by_size,
        segments,
    })
}

impl Evidence for TinySegments<'_> {
    fn code(&self) -> &'static Code {
        &TINY_SEGMENTS
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn degree(&self) -> u64 {
        self.segments.long() as u64
    }

    fn message(&self) -> String {
        let cause = match self.by_size {
            true => format!("segment.bytes is only {}", size(self.topic.limits.bytes)),
            false => format!("segment.ms is only {}", duration(self.topic.limits.ms)),
        };
        let segments =
            self.segments.get().map_or("any number of segments".into(), |n| count(n, "segment"));
        format!(
            "{cause}, so a partition can hold {segments}. Each segment takes a file descriptor \
             and two memory maps."
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let kept = self.topic.retention.limits;
        let fix = if self.by_size {
            let tenth = Amount::from(kept.bytes).scaled_down(1, 10);
            let bytes = round::size_down(tenth.clamp(SMALL_BYTES.into(), (256 * MIB).into()));
            let summary = format!("Use segments of {}.", bytes.size());
            self.topic.set(summary, &[("segment.bytes", bytes.long())])
        } else {
            let ms = kept.ms.map_or(DAY, |ms| (ms / 10).clamp(BRIEF_MS, DAY));
            let ms = round::interval(ms.into());
            let summary = format!("Roll a segment every {}.", ms.duration());
            self.topic.set(summary, &[("segment.ms", ms.long())])
        };
        vec![fix]
    }
}
