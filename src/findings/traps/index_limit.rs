//! An index that is full before its segment reaches `segment.bytes`.

use super::TopicUnderLoad;
use crate::base::amount::Amount;
use crate::base::text::count;
use crate::base::units::size;
use crate::findings::{Code, Evidence, Fix, Severity};
use crate::rules::roll::RollReason;
use crate::settings::LogConfig;

pub(super) const INDEX_LIMITS_SEGMENT: Code = Code {
    name: "index-limits-segment",
    summary: "An index fills before the segment does",
    meaning: "A segment also rolls when its time index or offset index is full. With a low \
              segment.index.bytes or index.interval.bytes, an index fills first. Segments then \
              stay far below segment.bytes, and there are more of them than the settings suggest.",
    action: "Raise segment.index.bytes or index.interval.bytes. If you want small segments, set \
             segment.bytes or segment.ms instead.",
};

/// The size of a batch with one empty record.
const SMALLEST_BATCH_BYTES: u64 = 68;

pub(super) struct IndexLimitsSegment<'a> {
    topic: &'a TopicUnderLoad<'a>,
    /// The index that fills first.
    index: RollReason,
    segment_bytes: Amount,
}

fn is_index(reason: RollReason) -> bool {
    matches!(reason, RollReason::TimeIndexFull | RollReason::OffsetIndexFull)
}

pub(super) fn detect<'a>(topic: &'a TopicUnderLoad<'a>) -> Option<IndexLimitsSegment<'a>> {
    let mut triggers = topic.plan.roll.triggers.iter();
    let (index, segment_bytes) =
        match triggers.find(|it| is_index(it.reason) || it.reason == RollReason::Size) {
            Some(first) => (first.reason, first.segment_bytes),
            None => {
                let limits = topic.limits.index;
                let entry_bytes = (limits.interval_bytes + 1).max(SMALLEST_BATCH_BYTES);
                (RollReason::TimeIndexFull, Amount::from(limits.time_entries.max(1)) * entry_bytes)
            }
        };
    let too_small = is_index(index) && segment_bytes < topic.limits.bytes.into();
    too_small.then_some(IndexLimitsSegment { topic, index, segment_bytes })
}

impl Evidence for IndexLimitsSegment<'_> {
    fn code(&self) -> &'static Code {
        &INDEX_LIMITS_SEGMENT
    }

    /// A note if a time limit rolls the segment even sooner.
    fn severity(&self) -> Severity {
        if self.topic.plan.roll.trigger.is_none_or(is_index) {
            Severity::Warning
        } else {
            Severity::Info
        }
    }

    fn degree(&self) -> u64 {
        self.topic.limits.bytes / (self.segment_bytes.long() as u64).max(1)
    }

    fn message(&self) -> String {
        let limits = self.topic.limits;
        let entries = match self.index {
            RollReason::OffsetIndexFull => count(limits.index.offset_entries, "offset entry"),
            _ => count(limits.index.time_entries, "time entry"),
        };
        format!(
            "The {} {} full when a segment reaches {}, although segment.bytes is {}. \
             segment.index.bytes={} has room for {entries}.",
            self.index.label(),
            if self.topic.writes().is_some() { "is" } else { "can be" },
            self.segment_bytes.size(),
            size(limits.bytes),
            self.topic.config.segment_index_bytes,
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let (own, usual) = (self.topic.config, LogConfig::default());
        let keys = [
            ("segment.index.bytes", own.segment_index_bytes, usual.segment_index_bytes),
            ("index.interval.bytes", own.index_interval_bytes, usual.index_interval_bytes),
        ];
        let low = keys.into_iter().filter(|(_, own, usual)| own < usual);
        let values: Vec<_> = low.map(|(key, _, usual)| (key, usual)).collect();
        vec![self.topic.set("Restore Kafka's default, at which no index fills.", &values)]
    }
}
