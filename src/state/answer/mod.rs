//! The main answer for a partition: how old its oldest record is, and why that record is still here.
//!
//! This file decides. [`verdict`] and [`lines`] turn the decision into sentences.

mod lines;
mod verdict;

use serde::Serialize;

use super::clock::{DATES, WrongUnit};
use super::remote::UploadStall;
use super::{Assessment, PartitionView};
use crate::format::names::DirState;
use crate::model::{ListedSizes, Peak};
use crate::rules::retention::{Limits, is_checked};
use crate::settings::Certainty;

/// The answer for one partition.
#[derive(Clone, Copy, Debug)]
pub struct Answer<'a> {
    assessment: &'a Assessment<'a>,
    pub cause: Cause,
}

/// Why the oldest local segment that the next check leaves is still here, or why retention does not
/// apply. It serialises as its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "cause")]
pub enum Cause {
    /// The KRaft metadata log, which has its own limits.
    MetadataLog,
    /// Files of batches that do not form one log.
    LooseFiles,
    /// A `-delete` directory.
    RemovedReplica,
    /// A `-stray` directory.
    StrayReplica,
    /// A listing that shows only names, or only the partition's size.
    ListingTooCoarse,
    /// No segment could be read.
    Unreadable,
    /// There are no records on this disk.
    Empty,
    /// The next check deletes every record on this disk.
    AllDue,
    /// Neither `retention.ms` nor `retention.bytes` is set.
    NoLimit,
    /// The cleanup policy lacks `delete`.
    PolicyWithoutDelete,
    /// The log is compacted and `log.cleaner.enable` is false, so nothing checks it.
    CleanerDisabled,
    HighWatermark(#[serde(skip)] i64),
    UploadStalled(#[serde(skip)] UploadStall),
    FutureTimestamp(#[serde(skip)] Peak),
    /// The segment is the active one, and has not expired.
    ActiveSegment,
    /// The segment is closed, and has not reached a limit.
    ClosedSegment,
}

/// What the input shows about the age of a partition's oldest record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldestRecord {
    /// Its age by its own timestamp. A negative age is a date in the future.
    Aged(i64),
    /// It is in the oldest remote segment, whose newest record has this age.
    Remote(i64),
    /// Its timestamp was not read, or it has none. Its file was last written this long ago.
    ByMtime(i64),
    /// Its timestamp is not in milliseconds.
    WrongUnit(WrongUnit, i64),
    Unknown,
}

impl Assessment<'_> {
    /// The answer for this partition.
    pub fn answer(&self) -> Answer<'_> {
        Answer { assessment: self, cause: self.cause() }
    }

    fn cause(&self) -> Cause {
        let (log, partition) = (&self.log, self.log.partition);
        match partition.state {
            _ if partition.is_metadata_log() => Cause::MetadataLog,
            _ if partition.is_loose_files() => Cause::LooseFiles,
            DirState::Delete => Cause::RemovedReplica,
            DirState::Stray => Cause::StrayReplica,
            _ if matches!(self.sizes, Some(ListedSizes::Missing | ListedSizes::PerPartition)) => {
                Cause::ListingTooCoarse
            }
            _ if partition.segments.is_empty() => Cause::Unreadable,
            _ if partition.log_bytes() == 0 => Cause::Empty,
            _ => log.oldest_kept().map_or(Cause::AllDue, |index| log.what_keeps(index)),
        }
    }
}

impl Answer<'_> {
    /// Whether the input proves that the oldest record is within a known retention.
    pub fn is_all_clear(&self) -> bool {
        let log = &self.assessment.log;
        let within = |age_ms: i64| Limits::total(log.config()).ms.is_none_or(|ms| age_ms <= ms);
        let is_healthy = match (self.cause, log.oldest_record()) {
            (Cause::Empty, _) => true,
            (Cause::ActiveSegment | Cause::ClosedSegment, OldestRecord::Aged(age_ms)) => {
                age_ms >= 0 && within(age_ms)
            }
            _ => false,
        };
        is_healthy && log.certainty() == Certainty::Known && log.remote.unknown().is_none()
    }

    /// The verdict and its lines as one paragraph.
    pub fn paragraph(&self) -> String {
        let lines = self
            .lines()
            .into_iter()
            .map(|(label, text)| format!(" {label}: {}.", text.trim_end_matches('.')));
        self.verdict() + &lines.collect::<String>()
    }
}

impl PartitionView<'_> {
    /// The place of the oldest segment with records that a check now would leave.
    pub fn oldest_kept(&self) -> Option<usize> {
        (self.due_count()..self.states.len()).find(|index| self.states[*index].size_bytes > 0)
    }

    /// The age of the oldest record in either tier, as far as the remote tier is known.
    pub fn oldest_record(&self) -> OldestRecord {
        let age = |timestamp: i64| self.now_ms.saturating_sub(timestamp);
        let first_local = self.states.first().map_or(i64::MAX, |state| state.base_offset);
        let start = self.log_start_offset().unwrap_or(0);
        let remote = self.remote.known().into_iter().flat_map(|remote| &remote.segments);
        let mut remote_only = remote.filter(|it| it.first_offset < first_local);
        if let Some(segment) = remote_only.find(|it| it.last_offset >= start) {
            return OldestRecord::Remote(age(segment.max_timestamp));
        }
        let Some((index, timestamp)) = self.oldest_from(0) else { return OldestRecord::Unknown };
        let facts = &self.partition.segments[index].log;
        let starts_damaged = facts.damage.first().is_some_and(|damage| damage.position == 0);
        match WrongUnit::of(timestamp) {
            _ if starts_damaged => OldestRecord::Unknown,
            _ if facts.min_timestamp.is_none() => OldestRecord::ByMtime(age(timestamp).max(0)),
            Some((unit, _)) if age(timestamp).unsigned_abs() > DATES.start as u64 => {
                OldestRecord::WrongUnit(unit, timestamp)
            }
            _ => OldestRecord::Aged(age(timestamp)),
        }
    }

    fn what_keeps(&self, index: usize) -> Cause {
        let config = self.config();
        let stall = self.upload_stall().filter(|stall| self.state_end(index) > stall.from_offset);
        if !is_checked(config) {
            Cause::CleanerDisabled
        } else if self.limits.ms.is_none() && self.limits.bytes.is_none() {
            let applies = config.delete || self.limits.tiered;
            if applies { Cause::NoLimit } else { Cause::PolicyWithoutDelete }
        } else if let Some(stall) = stall {
            Cause::UploadStalled(stall)
        } else if let Some(offset) = self.blocking_high_watermark() {
            Cause::HighWatermark(offset)
        } else if let Some(peak) = self.future_record(index).filter(|_| self.limits.ms.is_some()) {
            Cause::FutureTimestamp(peak)
        } else if self.is_active(index) {
            Cause::ActiveSegment
        } else {
            Cause::ClosedSegment
        }
    }
}
