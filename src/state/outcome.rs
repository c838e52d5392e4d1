//! What the next retention check deletes, and what comes after it.

use serde::Serialize;

use super::PartitionView;
use super::forecast::{Deletion, Forecast, Roll};
use super::remote::RemoteTier;
use crate::rules::retention::DeleteReason;

/// The outcome of some settings for one partition.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Outcome {
    /// What a check now deletes.
    pub due_segments: usize,
    pub due_bytes: u64,
    /// The first and last offset that consumers lose by it, in either tier.
    pub due_offsets: Option<(i64, i64)>,
    /// What is left after that check.
    pub log_start_offset: Option<i64>,
    /// In either tier. A remote segment is dated by its newest record.
    pub oldest_timestamp: Option<i64>,
    /// The first deletion after that check if writes stop.
    pub idle_deletion_ms: Option<i64>,
    /// These three are if writes continue at the observed rate.
    pub next_roll: Option<Roll>,
    pub next_deletion: Option<Deletion>,
    /// The bytes now on disk that the next deletion takes.
    pub next_deletion_bytes: u64,
}

impl Outcome {
    /// Sums up a log and its forecast.
    pub fn of(log: &PartitionView<'_>, forecast: &Forecast) -> Self {
        let due = log.due_count();
        let start = log.log_start_offset();
        let new_start = match log.remote {
            RemoteTier::Known(_) => log.whole_log().map(|whole| whole.start_under(log.config())),
            // Deleting an uploaded segment from this disk does not move the log start.
            RemoteTier::Unknown(_) if log.limits.tiered => start,
            _ => {
                let end = due.checked_sub(1).map(|last| log.state_end(last));
                end.filter(|end| *end < i64::MAX).max(start)
            }
        };
        let remote = log.remote.known().into_iter().flat_map(|remote| &remote.segments);
        let remote = remote.filter(|segment| Some(segment.last_offset) >= new_start);
        let local = log.oldest_from(due).map(|(_, timestamp)| timestamp);
        let oldest_timestamp =
            remote.map(|segment| segment.max_timestamp).take(1).chain(local).min();
        // If the check empties the log, the next to be deleted is the segment that new writes will fill.
        let refilled = || {
            Some(Deletion {
                at_ms: log.limits.expiry_ms(forecast.roll?.at_ms)?,
                reason: DeleteReason::Time,
            })
        };
        let next_deletion = forecast.deletions.get(due).copied().unwrap_or_else(refilled);
        let together = forecast.deletions[due..]
            .iter()
            .take_while(|other| other.is_some() && **other == next_deletion);
        Self {
            due_segments: due,
            due_bytes: log.bytes_of(0..due),
            due_offsets: start
                .zip(new_start)
                .filter(|(old, new)| old < new)
                .map(|(old, new)| (old, new - 1)),
            log_start_offset: new_start,
            oldest_timestamp,
            idle_deletion_ms: log.fates.get(due).and_then(|fate| fate.deletable_at_ms),
            next_roll: forecast.roll,
            next_deletion,
            next_deletion_bytes: log.bytes_of(due..due + together.count()),
        }
    }
}

/// One record, named by its offset or its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Offset(i64),
    /// The first record at or after this time, as a consumer's look-up finds it.
    #[serde(rename = "time_ms")]
    Time(i64),
}

/// Where one record stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Whereabouts {
    /// Below the log start, and no longer on this disk.
    Deleted,
    /// Below the log start, so no consumer gets it, but its segment is still here.
    Hidden,
    Present,
    /// Only in remote storage.
    Remote,
    /// Not on this disk, and the remote tier is unknown.
    Unknown,
    NotYetWritten,
}

/// When one record will be deleted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lookup {
    #[serde(flatten)]
    pub question: Question,
    pub status: Whereabouts,
    /// The base offset of its segment.
    pub segment: Option<i64>,
    /// If writes stop.
    pub deletable_at_ms: Option<i64>,
    /// If writes continue at the observed rate.
    pub with_writes: Option<Deletion>,
}

impl Lookup {
    /// Finds a record that is older than the local segments of a tiered log, and not deleted.
    fn in_remote_tier(log: &PartitionView<'_>, question: Question) -> Option<Self> {
        let (first_local, start) = (log.partition.segments.first()?, log.log_start_offset());
        let is_older = match question {
            Question::Offset(offset) => offset < first_local.base_offset && Some(offset) >= start,
            Question::Time(time_ms) => {
                first_local.log.min_timestamp.is_none_or(|min| time_ms < min)
            }
        };
        if !is_older || !log.remote.exists() || start >= Some(first_local.base_offset) {
            return None;
        }
        let (segment, deletable_at_ms, with_writes) = (None, None, None);
        let unknown =
            Self { question, status: Whereabouts::Unknown, segment, deletable_at_ms, with_writes };
        let Some(whole) = log.whole_log() else { return Some(unknown) };
        let segments = whole.state().segments;
        let index = match question {
            Question::Offset(offset) => {
                segments.partition_point(|it| it.base_offset <= offset).checked_sub(1)?
            }
            Question::Time(time_ms) => segments.iter().position(|it| it.timestamp_ms >= time_ms)?,
        };
        (segments[index].base_offset < first_local.base_offset).then(|| Self {
            status: Whereabouts::Remote,
            segment: Some(segments[index].base_offset),
            deletable_at_ms: whole.fates()[index].deletable_at_ms,
            ..unknown
        })
    }

    /// Finds the segment that holds a record.
    pub fn of(log: &PartitionView<'_>, forecast: &Forecast, question: Question) -> Self {
        if let Some(lookup) = Self::in_remote_tier(log, question) {
            return lookup;
        }
        let start = log.partition.log_start_offset().unwrap_or(0);
        let (index, before_start) = match question {
            Question::Offset(offset) => (log.segment_of(offset), offset < start),
            Question::Time(time_ms) => {
                let newest = |index: &usize| {
                    log.partition.segments[*index]
                        .max_timestamp()
                        .unwrap_or(log.states[*index].timestamp_ms)
                };
                let holds =
                    |index: &usize| log.states[*index].size_bytes > 0 && newest(index) >= time_ms;
                let oldest =
                    log.partition.segments.first().and_then(|first| first.log.min_timestamp);
                let gone = start > 0 && oldest.is_some_and(|oldest| time_ms < oldest);
                ((0..log.states.len()).find(holds).filter(|_| !gone), gone)
            }
        };
        let status = match (index, before_start) {
            (Some(_), true) => Whereabouts::Hidden,
            (Some(_), false) => Whereabouts::Present,
            (None, true) => Whereabouts::Deleted,
            (None, false) => Whereabouts::NotYetWritten,
        };
        Self {
            question,
            status,
            segment: index.map(|index| log.states[index].base_offset),
            deletable_at_ms: index.and_then(|index| log.fates[index].deletable_at_ms),
            with_writes: index.and_then(|index| forecast.deletions[index]),
        }
    }
}
