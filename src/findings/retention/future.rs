//! A timestamp in the future, which keeps its own segment and every later one.

use super::{fixes, in_segment};
use crate::base::text::count;
use crate::base::units::{duration, size, time};
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::model::Peak;
use crate::state::PartitionView;
use crate::state::clock::{WrongUnit, written_by};

pub const CODE: Code = Code {
    name: "future-timestamp",
    summary: "A record dated in the future blocks deletion",
    meaning: "A segment expires by its largest timestamp, and retention stops at the first segment \
              that it cannot delete. So one record from a producer with a wrong clock keeps its own \
              segment, and every later one, until that date plus the retention has passed. If the \
              record is in a segment's first batch, the segment also does not roll by time.",
    action: "Fix the producer. To protect new writes, set message.timestamp.after.max.ms (Kafka 3.6 \
             and later) or message.timestamp.type=LogAppendTime. To free the space now, move the \
             log start past the segment with kafka-delete-records, or set retention.bytes, which \
             ignores timestamps. Both delete the segment and all earlier records, in both tiers.",
};

/// The first segment of a log that a future timestamp keeps.
struct FutureTimestamp<'a> {
    log: &'a PartitionView<'a>,
    index: usize,
    record: Peak,
    /// How many later segments also have such a record.
    later_segments: usize,
    /// The expired segments that wait behind it.
    blocked_segments: usize,
    blocked_bytes: u64,
}

/// Reports the first such record. Timestamps in a wrong unit have their own finding.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let held = (0..log.states.len()).filter_map(|index| Some((index, log.future_record(index)?)));
    let mut held = held.filter(|(_, peak)| WrongUnit::of(peak.timestamp).is_none());
    let (index, record) = held.next()?;
    let blocked = (index + 1..log.states.len()).filter(|it| log.fates[*it].blocked_by.is_some());
    let evidence = FutureTimestamp {
        log,
        index,
        record,
        later_segments: held.count(),
        blocked_segments: blocked.clone().count(),
        blocked_bytes: blocked.map(|it| log.states[it].size_bytes).fold(0, u64::saturating_add),
    };
    let finding = in_segment(&evidence, log, index).at_offset(record.offset);
    let bytes = evidence.blocked_bytes.saturating_add(log.states[index].size_bytes);
    Some(
        finding
            .at_position(record.position)
            .holding(bytes)
            .ending(log.fates[index].deletable_at_ms),
    )
}

impl Evidence for FutureTimestamp<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        if self.log.limits.ms.is_some() { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        let (log, record) = (self.log, self.record);
        let segment = &log.partition.segments[self.index];
        let base = segment.base_offset;
        let mut sentences = vec![match log.fates[self.index].deletable_at_ms {
            Some(at_ms) => {
                format!("A future timestamp keeps segment {base} until {}.", time(at_ms))
            }
            None if log.limits.ms.is_some() => format!("A future timestamp keeps segment {base}."),
            None => {
                format!("Segment {base} has a future timestamp, which would block a time limit.")
            }
        }];
        sentences.push(format!(
            "{} {} ({}) has the timestamp {} ({}), which is {} after it was written.",
            if record.exact { "Offset" } else { "A record in the batch that ends at offset" },
            record.offset,
            record.producer_id.map_or("no producer id".into(), |id| format!("producer id {id}")),
            record.timestamp,
            time(record.timestamp),
            duration(record.timestamp.saturating_sub(written_by(segment, log.now_ms)))
        ));
        if let Some(ahead) = segment.log.ahead.as_ref().filter(|ahead| ahead.batches > 1) {
            sentences.push(format!(
                "{} between offsets {} and {} are dated in the future.",
                count(ahead.batches, "batch"),
                ahead.first_offset,
                ahead.last_offset
            ));
        }
        if self.later_segments > 0 {
            let later = count(self.later_segments, "later segment");
            sentences.push(format!("Such records are also in {later}."));
        }
        if self.blocked_segments > 0 {
            let blocked = count(self.blocked_segments, "expired segment");
            sentences.push(format!("It blocks {blocked} ({}) so far.", size(self.blocked_bytes)));
        }
        sentences.join(" ")
    }

    fn fixes(&self) -> Vec<Fix> {
        let prevention = fixes::refuse_future_records(self.log);
        prevention.into_iter().chain(fixes::delete_through(self.log, self.index)).collect()
    }
}
