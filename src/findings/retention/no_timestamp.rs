//! Records without a timestamp, whose segments age by their file's mtime.

use super::in_segment;
use crate::base::text::count;
use crate::base::units::{HOUR, size, time};
use crate::findings::{Code, Evidence, Finding, Severity};
use crate::model::Segment;
use crate::rules::timestamp::AgeBasis;
use crate::state::PartitionView;
use crate::state::clock::{is_date, mtimes_look_copied};

pub const CODE: Code = Code {
    name: "no-timestamp",
    summary: "Records have no timestamp, so the file's mtime decides",
    meaning: "Format v0 has no timestamps, and some clients send -1. A segment without any \
              timestamp ages from its .log file's mtime. In a copy that lost its mtimes, the time \
              of deletion is unknown. A segment that is replicated again, or restored from a \
              backup, starts its retention again.",
    action: "Set the client's protocol version, or message.timestamp.type=LogAppendTime. Copy such \
             partitions with tar, rsync -a or cp -p.",
};

/// The batches of a log that have no timestamp.
struct NoTimestamps<'a> {
    log: &'a PartitionView<'a>,
    batches: u64,
    /// The places of the segments that have no timestamp at all.
    by_mtime: Vec<usize>,
    bytes: u64,
}

fn has_no_timestamp(segment: &Segment) -> bool {
    segment.log.first.is_some() && segment.max_timestamp().is_none()
}

fn batches_without(segment: &Segment) -> u64 {
    segment.log.counts.map_or(0, |counts| counts.batches_without_timestamp)
}

/// Reports segments that age by their mtime, and batches without a timestamp among others.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let segments = &log.partition.segments;
    // The cleaner leaves a batch that it has emptied without a timestamp.
    let first = (0..segments.len()).find(|&index| {
        has_no_timestamp(&segments[index])
            || (batches_without(&segments[index]) > 0 && !log.is_cleaned(index))
    })?;
    let by_mtime: Vec<usize> = (0..segments.len())
        .filter(|&index| {
            has_no_timestamp(&segments[index]) && log.age_basis(index) == AgeBasis::Mtime
        })
        .collect();
    let bytes = by_mtime.iter().map(|it| log.states[*it].size_bytes).fold(0, u64::saturating_add);
    let batches = segments.iter().map(batches_without).fold(0, u64::saturating_add);
    Some(in_segment(&NoTimestamps { log, batches, by_mtime, bytes }, log, first).holding(bytes))
}

impl NoTimestamps<'_> {
    fn mtimes_decide(&self) -> bool {
        !self.by_mtime.is_empty() && self.log.limits.ms.is_some()
    }

    fn mtimes_are_lost(&self) -> bool {
        let log = self.log;
        self.by_mtime.iter().any(|index| !is_date(log.states[*index].timestamp_ms))
            || log.partition.newest_mtime_ms() > Some(log.now_ms.saturating_add(HOUR))
    }
}

impl Evidence for NoTimestamps<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        if self.mtimes_decide() && self.mtimes_are_lost() {
            Severity::Warning
        } else {
            Severity::Info
        }
    }

    fn message(&self) -> String {
        let log = self.log;
        let Some(first) = self.by_mtime.first().map(|index| log.states[*index]) else {
            return format!(
                "There is no timestamp in {}. The other records of a segment decide when it expires.",
                count(self.batches, "batch")
            );
        };
        let is_copy = self.mtimes_are_lost() || mtimes_look_copied(log.partition, log.now_ms);
        let doubt = " The mtimes look like those of a copy, so the time of deletion is unknown.";
        format!(
            "There is no timestamp in {} ({}), so Kafka uses the mtime. The mtime of segment {} is {}.{}",
            count(self.by_mtime.len(), "segment"),
            size(self.bytes),
            first.base_offset,
            time(first.timestamp_ms),
            if self.mtimes_decide() && is_copy { doubt } else { "" }
        )
    }
}
