//! The one sentence that a partition's report opens with.

use super::{Answer, Cause, OldestRecord};
use crate::base::text::count;
use crate::base::units::{MINUTE, duration, size, time};
use crate::rules::retention::Limits;
use crate::settings::Certainty;
use crate::state::PartitionView;

impl Answer<'_> {
    /// The partition's name and the answer, in one sentence.
    pub fn verdict(&self) -> String {
        let (log, partition) = (&self.assessment.log, self.assessment.log.partition);
        let renamed = partition.segments.first().and_then(|segment| segment.file_name.as_ref());
        let name = renamed.filter(|_| self.cause != Cause::LooseFiles).unwrap_or(&partition.name);
        let (bytes, disk) = (size(partition.log_bytes()), size(partition.usage.disk_bytes()));
        let text = match self.cause {
            Cause::MetadataLog => {
                format!("this is the KRaft metadata log, with {bytes} of records")
            }
            Cause::LooseFiles => {
                format!("{} of batches ({bytes}), not one log", count(log.states.len(), "file"))
            }
            Cause::RemovedReplica => format!("this is a removed replica ({disk})"),
            Cause::StrayReplica => format!("the broker has set this replica aside ({disk})"),
            Cause::ListingTooCoarse if self.assessment.known_bytes(0).is_some() => {
                format!("the log has {bytes}, and the age of its records is unknown")
            }
            Cause::ListingTooCoarse => format!(
                "the log has {}, and the age of its records is unknown",
                count(log.states.len(), "segment")
            ),
            Cause::Unreadable => "no segment could be read, so its records are unknown".to_owned(),
            Cause::Empty if log.log_start_offset() == partition.log_end_offset() => {
                match partition.log_end_offset() {
                    Some(end @ 1..) => format!("empty. Every record below offset {end} is deleted"),
                    _ => "empty. It has never held a record".to_owned(),
                }
            }
            Cause::Empty if log.remote.unknown().is_some() => {
                "this disk has no records, and the remote tier is unknown".to_owned()
            }
            Cause::UploadStalled(stall) => {
                format!("uploads to remote storage have stalled at offset {}", stall.from_offset)
            }
            Cause::FutureTimestamp(peak) if self.looks_within_retention() => {
                let what = if log.limits.tiered { "local segments" } else { "segments" };
                format!("a record dated {} blocks the deletion of {what}", time(peak.timestamp))
            }
            _ => self.age(),
        };
        format!("{name}: {text}.")
    }

    /// Whether the age of the oldest record alone would read as good news.
    fn looks_within_retention(&self) -> bool {
        let log = &self.assessment.log;
        let (OldestRecord::Aged(age_ms @ 0..) | OldestRecord::Remote(age_ms)) = log.oldest_record()
        else {
            return false;
        };
        Limits::total(log.config()).ms.is_none_or(|limit_ms| age_ms <= limit_ms)
    }

    /// The age of the oldest record, set against the retention.
    fn age(&self) -> String {
        let log = &self.assessment.log;
        let limits = Limits::total(log.config());
        let retention = log.retention_clause(limits);
        let exceeds = |age_ms: i64| limits.ms.is_some_and(|limit_ms| age_ms > limit_ms);
        let and = |age_ms: i64| if exceeds(age_ms) { "but" } else { "and" };
        let has_older = log.remote.unknown().is_some()
            && log.log_start_offset() != log.partition.log_start_offset();
        let record = if has_older { "the oldest local record" } else { "the oldest record" };
        match log.oldest_record() {
            OldestRecord::Aged(age_ms @ ..0) => {
                format!("{record} is dated {} in the future", duration(age_ms.saturating_neg()))
            }
            OldestRecord::Aged(age_ms) if has_older => {
                format!("{record} is {} old, and the remote tier is unknown", duration(age_ms))
            }
            OldestRecord::Aged(age_ms) => {
                format!("{record} is {} old, {} {retention}", duration(age_ms), and(age_ms))
            }
            OldestRecord::Remote(age_ms) | OldestRecord::ByMtime(age_ms @ MINUTE..) => {
                format!(
                    "{record} is at least {} old, {} {retention}",
                    duration(age_ms),
                    and(age_ms)
                )
            }
            OldestRecord::WrongUnit(unit, timestamp) => format!(
                "{record} seems to be stamped in {}, which Kafka reads as {}",
                unit.name(),
                time(timestamp)
            ),
            OldestRecord::ByMtime(_) | OldestRecord::Unknown => {
                format!("the age of {record} is unknown, and {retention}")
            }
        }
    }
}

/// `6h`, `6h or 1 GiB`, or `1 GiB`.
fn amount(limits: Limits) -> Option<String> {
    let parts = limits.ms.map(duration).into_iter().chain(limits.bytes.map(size));
    parts.reduce(|time, bytes| format!("{time} or {bytes}"))
}

impl PartitionView<'_> {
    /// Some limits and how sure they are, as a clause: "retention is 6h".
    pub(super) fn retention_clause(&self, limits: Limits) -> String {
        let config = self.config();
        let certainty = if limits.tiered { self.certainty() } else { self.total_certainty() };
        let subject = if limits.tiered { "local retention" } else { "retention" };
        match (amount(limits), certainty) {
            (_, Certainty::Unknown) => format!("{subject} is unknown"),
            (Some(amount), Certainty::Known) => format!("{subject} is {amount}"),
            (Some(amount), Certainty::Assumed) => format!("{subject} is assumed to be {amount}"),
            (None, _) if config.compact && !config.cleaner_enable => {
                "the log cleaner is disabled".to_owned()
            }
            (None, _) if !config.delete && !self.limits.tiered => "no retention applies".to_owned(),
            (None, Certainty::Known) => format!("{subject} is unlimited"),
            (None, Certainty::Assumed) => format!("{subject} is assumed to be unlimited"),
        }
    }

    /// The limits on this disk and how sure they are, as a noun phrase: "the retention of 12h".
    pub fn retention_phrase(&self) -> String {
        let kind = if self.limits.tiered { "local retention" } else { "retention" };
        let assumed = if self.certainty() == Certainty::Known { "" } else { "assumed " };
        match amount(self.limits) {
            Some(amount) => format!("the {assumed}{kind} of {amount}"),
            None => format!("the {assumed}unlimited {kind}"),
        }
    }
}
