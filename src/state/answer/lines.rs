//! The labelled lines under a partition's verdict: the cause, the next roll and the next deletion.

use super::{Answer, Cause, OldestRecord};
use crate::base::text::{count, list};
use crate::base::units::{duration, rate, size, time, time_from};
use crate::rules::retention::DeleteReason;
use crate::rules::roll::{RollLimits, RollReason};
use crate::rules::timestamp::AgeBasis;
use crate::settings::Certainty;
use crate::state::PartitionView;
use crate::state::outcome::{Lookup, Question, Whereabouts};
use crate::state::remote::RemoteTier;

impl Answer<'_> {
    /// The lines that apply, each with its label.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let log = &self.assessment.log;
        let kept = log.oldest_kept().filter(|_| self.is_about_records());
        let judged = |line: Option<String>| line.filter(|_| self.is_about_records());
        let lines = [
            ("Record", judged(self.assessment.lookup.map(|lookup| one_record(log, &lookup)))),
            ("Due", judged(self.due())),
            ("Cause", self.cause(kept.unwrap_or(0))),
            ("Rolls", kept.and_then(|index| self.rolls(index))),
            ("Deleted", kept.and_then(|index| self.deleted(index))),
            ("Starts", judged(hidden(log))),
            ("Remote", judged(remote(log))),
        ];
        lines.into_iter().filter_map(|(label, line)| Some((label, line?))).collect()
    }

    fn is_about_records(&self) -> bool {
        use Cause::*;
        !matches!(
            self.cause,
            MetadataLog
                | LooseFiles
                | RemovedReplica
                | StrayReplica
                | ListingTooCoarse
                | Unreadable
        )
    }

    /// `index` is the place of the oldest segment that stays.
    fn cause(&self, index: usize) -> Option<String> {
        let log = &self.assessment.log;
        Some(match self.cause {
            Cause::Unreadable | Cause::Empty | Cause::AllDue => return None,
            Cause::MetadataLog => metadata_log(log),
            Cause::LooseFiles => {
                "The files are not named like segments, so no retention applies.".into()
            }
            Cause::RemovedReplica => format!(
                "A running broker deletes the directory after {} (file.delete.delay.ms).",
                duration(log.config().file_delete_delay_ms)
            ),
            Cause::StrayReplica => "No retention applies to a stray directory.".into(),
            Cause::ListingTooCoarse => format!(
                "The input shows no file dates, so it does not show what {} deletes.",
                log.retention_phrase()
            ),
            Cause::NoLimit => {
                "No time limit and no size limit is set, so nothing is deleted.".into()
            }
            Cause::PolicyWithoutDelete if log.config().compact => {
                "cleanup.policy is compact. The cleaner keeps the last value of each key forever."
                    .into()
            }
            Cause::PolicyWithoutDelete => "cleanup.policy is empty, so nothing is deleted.".into(),
            Cause::CleanerDisabled => {
                "log.cleaner.enable is false. Only the cleaner compacts this \
                                       topic and applies its retention, so nothing is deleted."
                    .into()
            }
            Cause::HighWatermark(offset) => format!(
                "The high watermark ({offset}) has not passed the end of segment {}.",
                log.states[index].base_offset
            ),
            Cause::UploadStalled(stall) => {
                let rule = "Kafka keeps a local segment until it has been uploaded.";
                match stall.failures {
                    Some(failed) => {
                        format!("{rule} {} have failed.", count(failed.attempts, "attempt"))
                    }
                    None => format!("{rule} The leader has not started the upload."),
                }
            }
            Cause::FutureTimestamp(peak) => format!(
                "Offset {} in segment {} is dated {}. Kafka cannot delete that segment or any later \
                 one by time until that record has expired.",
                peak.offset,
                log.states[index].base_offset,
                time(peak.timestamp)
            ),
            Cause::ActiveSegment | Cause::ClosedSegment => self.whole_segment(index),
        })
    }

    fn whole_segment(&self, index: usize) -> String {
        let (log, state) = (&self.assessment.log, self.assessment.log.states[index]);
        let local = if log.remote.exists() { "local " } else { "" };
        let place = match (log.is_active(index), log.due_count()) {
            (true, 0) => format!("All {local}records are in the active segment."),
            (true, _) => format!("The remaining {local}records are in the active segment."),
            (false, 0) => format!("The oldest {local}record is in segment {}.", state.base_offset),
            (false, _) => format!("The oldest {local}segment that stays is {}.", state.base_offset),
        };
        let age = duration(log.now_ms.saturating_sub(state.timestamp_ms).max(0));
        let rule = match log.age_basis(index) {
            _ if log.limits.ms.is_none() => "Kafka deletes a segment only if the rest of the log \
                                             still reaches retention.bytes."
                .to_owned(),
            _ if state.timestamp_ms == i64::MAX => "The input does not show its age.".to_owned(),
            AgeBasis::Mtime if self.assessment.sizes.is_some() => format!(
                "Kafka deletes a segment only when its newest record has expired, and the last \
                 write was {age} ago. A listing shows no record timestamps, so ages are approximate."
            ),
            AgeBasis::Mtime => format!(
                "The segment has no timestamp, so it expires by its file's mtime, which is {age} old."
            ),
            _ => format!(
                "Kafka deletes a segment only when its newest record has expired, and the newest \
                 is {age} old."
            ),
        };
        format!("{place} {rule}")
    }

    fn rolls(&self, index: usize) -> Option<String> {
        let log = Some(&self.assessment.log).filter(|_| self.cause == Cause::ActiveSegment)?;
        let limits = RollLimits::of(log.config());
        let time_key = if limits.ms < log.config().segment_ms {
            "max.compaction.lag.ms"
        } else {
            "segment.ms"
        };
        let by_time = format!("{time_key}={}", duration(limits.ms));
        let by_size = format!("segment.bytes={}", size(limits.bytes));
        let Some(roll) = self.assessment.forecast.roll.filter(|_| log.is_active(index)) else {
            return Some(format!("At an unknown time, by {by_time} or {by_size}"));
        };
        let limit = match roll.reason {
            RollReason::Time => by_time,
            RollReason::Size => by_size,
            other => format!("a full {}", other.label()),
        };
        Some(match roll.at_ms <= log.now_ms {
            true => format!("At the next write, by {limit}"),
            false => format!("{}, by {limit}", time_from(roll.at_ms, log.now_ms)),
        })
    }

    /// When the segment at `index` is deleted, if writes continue and if they stop.
    fn deleted(&self, index: usize) -> Option<String> {
        let (log, forecast) = (&self.assessment.log, &self.assessment.forecast);
        match self.cause {
            Cause::HighWatermark(_) => return Some("When the replicas have caught up".into()),
            Cause::UploadStalled(_) => return Some("Not until uploads work again".into()),
            Cause::FutureTimestamp(_) | Cause::ActiveSegment | Cause::ClosedSegment => {}
            _ => return None,
        }
        let at = |at_ms: i64| time_from(at_ms, log.now_ms);
        let (idle_ms, busy) = (log.fates[index].deletable_at_ms, forecast.deletions[index]);
        let is_held = log.limits.ms.is_some() && log.state().high_watermark < log.state_end(index);
        let idle = match idle_ms {
            Some(at_ms) => at(at_ms),
            None if log.states[index].timestamp_ms == i64::MAX => return None,
            None if is_held => "not until the high watermark moves".to_owned(),
            None => "never".to_owned(),
        };
        let text = match (bytes_to_write(log, index).filter(|_| forecast.rate.is_none()), busy) {
            (Some(more), _) => format!(
                "After at most {} more is written (the write rate is unknown), or {idle} if writes \
                 stop",
                size(more)
            ),
            (None, Some(busy)) if Some(busy.at_ms) != idle_ms => {
                let pace = forecast.rate.filter(|_| busy.reason == DeleteReason::Size);
                let pace =
                    pace.map_or(String::new(), |it| format!(" at {}", rate(it.bytes_per_second)));
                format!("{} if writes continue{pace}, or {idle} if they stop", at(busy.at_ms))
            }
            (None, None) if log.is_active(index) => format!("{} if writes stop", at(idle_ms?)),
            (None, _) => at(idle_ms?),
        };
        Some(if log.limits.tiered { format!("{text}. That is the local copy only.") } else { text })
    }

    /// What the next check deletes.
    fn due(&self) -> Option<String> {
        let log = &self.assessment.log;
        let due = log.due_count();
        let last = due.checked_sub(1)?;
        let mut reasons: Vec<_> = log.fates[..due].iter().filter_map(|fate| fate.reason).collect();
        reasons.dedup();
        let offsets = match log.state_end(last) {
            i64::MAX => String::new(),
            end => format!(", offsets {} to {}", log.states[0].base_offset, end.saturating_sub(1)),
        };
        let segments = match due {
            1 if log.is_active(last) => "the only segment".to_owned(),
            _ if log.is_active(last) => format!("all {due} segments"),
            _ => count(due, "segment"),
        };
        let what = format!("{segments} ({}{offsets})", size(log.bytes_of(0..due)));
        let by = list(reasons.into_iter().map(DeleteReason::label), 3);
        Some(match (log.remote, log.certainty()) {
            (RemoteTier::Known(_), _) if log.limits.tiered => {
                format!("The next check deletes the local copy of {what}, by {by}.")
            }
            (RemoteTier::Unknown(_), _) if log.limits.tiered => {
                format!("After their upload, a check deletes the local copy of {what}, by {by}.")
            }
            (_, Certainty::Known) => format!("The next retention check deletes {what}, by {by}."),
            _ => {
                format!("Under {}, the next check deletes {what}, by {by}.", log.retention_phrase())
            }
        })
    }
}

/// How much must still be written before the size pass takes the segment at `index`.
fn bytes_to_write(log: &PartitionView<'_>, index: usize) -> Option<u64> {
    let room = RollLimits::of(log.config()).bytes.saturating_sub(log.states[index].size_bytes);
    let behind = log.limits.bytes?.saturating_sub(log.bytes_of(index + 1..log.states.len()));
    Some(behind.saturating_add(if log.is_active(index) { room } else { 0 }))
}

/// Records that are on disk, but below the log start.
fn hidden(log: &PartitionView<'_>) -> Option<String> {
    let (first, start) = (log.states.first()?.base_offset, log.log_start_offset()?);
    (first < start).then(|| {
        format!(
            "At offset {start}. Offsets from {first} are on disk, but consumers cannot read them."
        )
    })
}

fn remote(log: &PartitionView<'_>) -> Option<String> {
    let local = match log.limits.tiered {
        true => format!(" The {}.", log.retention_clause(log.limits)),
        false => String::new(),
    };
    let local = match log.config().remote_log_copy_disable {
        true => format!(" Uploads are off (remote.log.copy.disable).{local}"),
        false => local,
    };
    let remote = match log.remote {
        RemoteTier::None => return None,
        RemoteTier::Unknown(why) => return Some(format!("Unknown, because {why}.{local}")),
        RemoteTier::Known(remote) => remote,
    };
    let Some((first, last)) = remote.first_offset().zip(remote.last_offset()) else {
        return Some(format!("No segment is in remote storage.{local}"));
    };
    let segments = count(remote.segments.len(), "segment");
    let mut text = format!("Offsets {first} to {last}, in {segments} ({}).", size(remote.bytes()));
    if matches!(log.oldest_record(), OldestRecord::Remote(_)) {
        text += &match log.whole_log()?.fates().first()?.deletable_at_ms {
            Some(at_ms) if at_ms <= log.now_ms => " The oldest is due for deletion.".to_owned(),
            Some(at_ms) => format!(" The oldest expires {}.", time_from(at_ms, log.now_ms)),
            None => String::new(),
        };
    }
    Some(text + &local)
}

fn one_record(log: &PartitionView<'_>, lookup: &Lookup) -> String {
    let record = match lookup.question {
        Question::Offset(offset) => format!("Offset {offset}"),
        Question::Time(time_ms) => format!("The record of {}", time(time_ms)),
    };
    let (start, segment) =
        (log.log_start_offset().unwrap_or(0), lookup.segment.unwrap_or_default());
    let at = |at_ms: i64| time_from(at_ms, log.now_ms);
    let subject = match lookup.status {
        Whereabouts::Present if log.limits.tiered => "The local copy of that segment",
        _ => "That segment",
    };
    let deleted = match (lookup.deletable_at_ms, lookup.with_writes.map(|busy| busy.at_ms)) {
        (Some(at_ms), _) if at_ms <= log.now_ms => format!("{subject} is due for deletion."),
        (None, None) => format!("{subject} has no time of deletion."),
        (idle, Some(busy)) if idle != Some(busy) => format!(
            "{subject} will be deleted {} if writes continue, or {} if they stop.",
            at(busy),
            idle.map_or("never".to_owned(), at)
        ),
        (Some(at_ms), _) | (None, Some(at_ms)) => {
            format!("{subject} will be deleted {}.", at(at_ms))
        }
    };
    match lookup.status {
        Whereabouts::Deleted => {
            format!("{record} has been deleted. The log starts at offset {start}.")
        }
        Whereabouts::NotYetWritten => format!("{record} is past the end of the log."),
        Whereabouts::Unknown => {
            format!("{record} is not on this disk, and may be in remote storage.")
        }
        Whereabouts::Remote => format!("{record} is in remote segment {segment}. {deleted}"),
        Whereabouts::Present => format!("{record} is in segment {segment}. {deleted}"),
        Whereabouts::Hidden => format!(
            "{record} is below the log start ({start}), so consumers cannot read it. It is still \
             on disk in segment {segment}. {deleted}"
        ),
    }
}

fn metadata_log(log: &PartitionView<'_>) -> String {
    let snapshots = &log.partition.metadata_snapshots;
    let snapshot_bytes = snapshots.iter().map(|it| it.size_bytes).fold(0, u64::saturating_add);
    let keys = ["metadata.max.retention.bytes", "metadata.max.retention.ms"];
    let [bytes, ms] = keys.map(|key| {
        log.settings.get(key).map_or("no limit".to_owned(), |setting| setting.winner.human())
    });
    let known = log.settings.certainty(&keys) == Certainty::Known;
    format!(
        "Topic retention does not apply. The log has {} ({}). Kafka deletes the oldest snapshot, and \
         the segments that the next snapshot covers, when the total exceeds {bytes} ({}) or the \
         snapshot is older than {ms} ({}).{} The newest snapshot and the log after it always stay.",
        count(snapshots.len(), "snapshot"),
        size(snapshot_bytes),
        keys[0],
        keys[1],
        if known { "" } else { " Both values are assumed." }
    )
}
