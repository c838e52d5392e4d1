//! Timestamps in seconds, microseconds or nanoseconds, or near zero.

use super::{fixes, in_segment};
use crate::base::units::{size, time};
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::model::Segment;
use crate::state::PartitionView;
use crate::state::clock::{DATES, WrongUnit, written_by};

pub const CODE: Code = Code {
    name: "timestamp-unit",
    summary: "Timestamps are not in milliseconds",
    meaning: "Kafka reads every timestamp as milliseconds since 1970. Seconds fall in January 1970, \
              so the records expire at once and the next check deletes them. Microseconds and \
              nanoseconds fall tens of thousands of years ahead, so nothing is ever deleted by \
              time, and segments roll far too often.",
    action: "Fix the producer, or set message.timestamp.type=LogAppendTime. Both affect only new \
             records. Only retention.bytes or kafka-delete-records deletes records that are dated \
             far ahead. Only retention.ms=-1 keeps records that are dated 1970.",
};

/// A run of segments with timestamps that are decades from the time of writing.
struct WrongTimestamps<'a> {
    log: &'a PartitionView<'a>,
    /// The places of the first and the last such segment.
    segments: (usize, usize),
    offsets: (i64, i64),
    sample: i64,
    bytes: u64,
}

/// A timestamp of the segment that is decades off, and that a wrong unit or a zero explains.
fn odd_timestamp(segment: &Segment, now_ms: i64) -> Option<i64> {
    let timestamps = [segment.max_timestamp(), segment.log.min_timestamp].into_iter().flatten();
    timestamps
        .filter(|timestamp| timestamp.abs_diff(written_by(segment, now_ms)) > DATES.start as u64)
        .find(|timestamp| WrongUnit::of(*timestamp).is_some() || *timestamp < DATES.start / 1000)
}

/// Reports the whole run of such segments as one finding.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let segments = &log.partition.segments;
    let odd = |index: usize| Some((index, odd_timestamp(&segments[index], log.now_ms)?));
    let (first, sample) = (0..segments.len()).find_map(odd)?;
    let (last, _) = (0..segments.len()).rev().find_map(odd)?;
    let ahead = |index: usize| segments[index].log.ahead.as_deref();
    let offsets = (
        ahead(first).map_or(segments[first].base_offset, |ahead| ahead.first_offset),
        ahead(last).map(|ahead| ahead.last_offset).or(segments[last].log.last_offset)?,
    );
    let bytes = log.bytes_of(first..if sample > log.now_ms { segments.len() } else { last + 1 });
    let evidence = WrongTimestamps { log, segments: (first, last), offsets, sample, bytes };
    Some(in_segment(&evidence, log, first).at_offset(offsets.0).holding(bytes))
}

impl Evidence for WrongTimestamps<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let Self { log, offsets: (first, last), sample, .. } = *self;
        let fault = match WrongUnit::of(sample) {
            Some((unit, meant_ms)) => format!(
                "The timestamps of offsets {first} to {last} seem to be in {}. The producer \
                 probably meant {sample} as {}, but Kafka reads it as {}.",
                unit.name(),
                time(meant_ms),
                time(sample)
            ),
            None => format!(
                "The timestamps of offsets {first} to {last} are near zero. Kafka reads {sample} as {}.",
                time(sample)
            ),
        };
        let effect = match (sample > log.now_ms, log.limits.ms) {
            (true, Some(_)) => &format!("{} will never be deleted by time.", size(self.bytes)),
            (true, None) => {
                "No time limit applies now, and no time limit could delete the records."
            }
            (false, None) => "Any time limit would delete the records at once.",
            (false, Some(_)) if log.fates[self.segments.0].due => {
                "The next retention check deletes the records."
            }
            (false, Some(_)) => {
                "The records have expired, and only a newer record keeps their segment."
            }
        };
        format!("{fault} {effect}")
    }

    fn fixes(&self) -> Vec<Fix> {
        let mut found = Vec::from_iter(fixes::use_broker_time(self.log));
        if self.sample > self.log.now_ms {
            found.extend(fixes::delete_through(self.log, self.segments.1));
        } else if self.log.limits.ms.is_some() {
            let summary = "Keep the records until they have been read. The log then grows without \
                           limit, so restore the old value afterwards.";
            found.extend(fixes::set(self.log, summary, "retention.ms", -1));
        }
        found
    }
}
