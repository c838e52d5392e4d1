//! The few plain sentences that a report opens with: how old, what keeps it, and when it goes.

use super::{expired, future, watermark};
use crate::base::text::{count, list};
use crate::base::units::{MINUTE, duration, rate, size, time};
use crate::format::names::DirState;
use crate::model::ListedSizes;
use crate::rules::retention::{DeleteReason, check_interval_ms};
use crate::rules::roll::RollLimits;
use crate::settings::Certainty;
use crate::state::clock::WrongUnit;
use crate::state::outcome::{Lookup, Question, Whereabouts};
use crate::state::{AgeBasis, Assessment, PartitionView};

impl Assessment<'_> {
    /// The answer for this partition, a sentence at a time.
    pub fn answer(&self) -> Vec<String> {
        let (log, partition) = (&self.log, self.log.partition);
        if partition.is_metadata_log() {
            return metadata_log(log);
        }
        if let Some(sentence) = set_aside(log) {
            return vec![sentence];
        }
        if let Some(sentence) = self.sizes.and_then(|sizes| sizes_only(log, sizes)) {
            return vec![sentence];
        }
        let mut sentences = vec![self.age()];
        sentences.extend(self.lookup.as_ref().map(|lookup| one_record(log, lookup)));
        sentences.extend(hidden(log));
        sentences.extend(due(log));
        if let Some(index) =
            (log.due_count()..log.states.len()).find(|index| log.states[*index].size_bytes > 0)
        {
            sentences.extend(self.what_keeps(index));
            sentences.extend(self.when(index));
            sentences.extend(expired::advice_sentence(self));
        }
        sentences
    }

    /// The age of the oldest record against the retention.
    fn age(&self) -> String {
        let (log, partition) = (&self.log, self.log.partition);
        let renamed = partition.segments.first().and_then(|segment| segment.file_name.as_ref());
        let (name, limit) = (renamed.unwrap_or(&partition.name), limit_phrase(log));
        let Some((index, oldest_ms)) = log.oldest_from(0) else {
            return match partition.log_end_offset() {
                _ if partition.log_bytes() > 0 => {
                    format!(
                        "{name} has {} of log, of an age that cannot be told, under {limit}.",
                        size(partition.log_bytes())
                    )
                }
                None => format!("{name} has no segment that could be read, under {limit}."),
                Some(0) => format!("{name} is empty and has never held a record, under {limit}."),
                Some(end) => format!(
                    "{name} is empty, under {limit}: every record below offset {end} is gone, and \
                     only the broker's log still says why."
                ),
            };
        };
        let age_ms = log.now_ms.saturating_sub(oldest_ms);
        let by_mtime = partition.segments[index].log.min_timestamp.is_none();
        let age = match WrongUnit::of(oldest_ms) {
            _ if by_mtime && age_ms < MINUTE => {
                let approximate = if self.sizes.is_some() { " (approximate)" } else { "" };
                format!(
                    "has no age that can be told, as its file has only just been \
                     written{approximate}"
                )
            }
            _ if by_mtime && self.sizes.is_some() => {
                format!("is at least {} old, going by mtimes alone (approximate)", duration(age_ms))
            }
            _ if by_mtime => format!(
                "has no timestamp, and by its file's mtime is at least {} old",
                duration(age_ms)
            ),
            Some((unit, _)) if age_ms.unsigned_abs() > crate::state::clock::DATES.start as u64 => {
                format!(
                    "seems to be stamped in {}, which Kafka reads as {}",
                    unit.name(),
                    time(oldest_ms)
                )
            }
            _ if age_ms < 0 => format!("is dated {} ahead", duration(age_ms.saturating_neg())),
            _ => format!("is {} old", duration(age_ms)),
        };
        let starts_bare = !by_mtime
            && partition.segments[index]
                .log
                .first
                .is_some_and(|first| first.max_timestamp.is_none());
        let name = if starts_bare { format!("{name} that has a timestamp") } else { name.clone() };
        match log.limits.ms.map(|limit_ms| age_ms.saturating_sub(limit_ms)) {
            Some(over @ 1..) => {
                format!("The oldest record in {name} {age}, {} past {limit}.", duration(over))
            }
            Some(_) => format!("The oldest record in {name} {age}, within {limit}."),
            None => format!("The oldest record in {name} {age}, under {limit}."),
        }
    }

    /// Why the segment at `index`, the oldest that a check now would leave, is still there.
    fn what_keeps(&self, index: usize) -> Vec<String> {
        let (log, state) = (&self.log, self.log.states[index]);
        let subject = match (log.due_count(), hidden(log).is_some() || self.lookup.is_some()) {
            (1.., _) => "The oldest record left",
            (0, true) => "The oldest record",
            (0, false) => "It",
        };
        if log.limits.ms.is_none() && log.limits.bytes.is_none() {
            let compacted =
                "Only the cleaner removes records here, and the last value of each key stays.";
            return vec![
                if log.config().compact { compacted } else { "Nothing will delete it." }.to_owned(),
            ];
        }
        if let Some(high_watermark) = watermark::holding(log) {
            return vec![format!(
                "{subject} stays because the high watermark, {high_watermark}, has not passed the \
                 end of its segment."
            )];
        }
        if let Some(peak) = future::holding(log, index).filter(|_| log.limits.ms.is_some()) {
            return vec![format!(
                "{subject} is kept by offset {} in segment {}, which is dated {}: no later \
                 segment can go by time before that one.",
                peak.offset,
                state.base_offset,
                time(peak.timestamp)
            )];
        }
        let newest = match log.age_basis(index) {
            _ if log.limits.ms.is_none() => " A segment goes only if the rest of the log still \
                                             reaches retention.bytes."
                .to_owned(),
            _ if state.timestamp_ms == i64::MAX => String::new(),
            basis => {
                let what = if basis == AgeBasis::Mtime { "its mtime" } else { "its newest record" };
                let age = duration(log.now_ms.saturating_sub(state.timestamp_ms).max(0));
                format!(
                    " A segment goes only as a whole, once {what} has expired; this one's is \
                     {age} old."
                )
            }
        };
        if !log.is_active(index) {
            return vec![format!("{subject} is in segment {}.{newest}", state.base_offset)];
        }
        let limits = RollLimits::of(log.config());
        let (bytes, span) = (size(limits.bytes), duration(limits.ms));
        let unrolled = match self.forecast.roll.filter(|roll| roll.at_ms <= log.now_ms) {
            Some(roll) => format!(
                "It has reached its {} limit, but only a write can roll it.",
                roll.reason.label()
            ),
            None => format!(
                "It has not rolled, because neither {bytes} (segment.bytes) nor {span} \
                 (segment.ms) has been reached."
            ),
        };
        let all = if index == 0 { "all the records" } else { "all that is left" };
        vec![
            format!(
                "One segment, the active one, holds {all} ({}).{newest}",
                size(state.size_bytes)
            ),
            unrolled,
        ]
    }

    /// When that segment goes, if writes continue and if they stop.
    fn when(&self, index: usize) -> Vec<String> {
        let log = &self.log;
        let (idle, busy) = (log.fates[index].deletable_at_ms, self.forecast.deletions[index]);
        if watermark::holding(log).is_some() {
            return vec![
                "It goes at the first check after the replicas have caught up.".to_owned(),
            ];
        }
        let upload = if log.limits.tiered { ", if it has been uploaded by then" } else { "" };
        let checks = format!("checks run every {}", duration(check_interval_ms(log.config())));
        let idle_text = match idle {
            Some(at_ms) => format!("it goes at {}", time(at_ms)),
            None if log.limits.ms.is_some()
                && log.states[index].timestamp_ms < i64::MAX
                && log
                    .partition
                    .checkpoints
                    .high_watermark
                    .is_some_and(|offset| offset < log.state_end(index)) =>
            {
                "it stays until the high watermark has passed it".to_owned()
            }
            None => "it stays".to_owned(),
        };
        if let Some(more) = bytes_to_go(log, index).filter(|_| self.forecast.rate.is_none()) {
            return vec![
                format!(
                    "If writes continue, it goes by size at the latest, after {} more; the rate \
                     cannot be told.",
                    size(more)
                ),
                format!("If they stop, {idle_text}{upload} ({checks})."),
            ];
        }
        let Some(busy) = busy.filter(|busy| Some(busy.at_ms) != idle) else {
            let whatever = if log.is_active(index) && busy.is_none() {
                "If writes stop"
            } else {
                "Whether writes continue or stop"
            };
            return idle
                .map(|_| format!("{whatever}, {idle_text}{upload} ({checks})."))
                .into_iter()
                .collect();
        };
        let pace = self
            .forecast
            .rate
            .map_or(String::new(), |known| format!(" at {}", rate(known.bytes_per_second)));
        let roll = self.forecast.roll.filter(|_| log.is_active(index));
        let rolls = roll.map_or(String::new(), |roll| {
            format!("rolls by {} at {} and ", roll.reason.label(), time(roll.at_ms))
        });
        vec![
            format!(
                "If writes continue{pace}, it {rolls}goes by {} at about {}.",
                busy.reason.label(),
                time(busy.at_ms)
            ),
            format!("If they stop, {idle_text}{upload} ({checks})."),
        ]
    }
}

/// How much must still be written before the size pass takes the segment at `index`.
fn bytes_to_go(log: &PartitionView<'_>, index: usize) -> Option<u64> {
    let room = RollLimits::of(log.config()).bytes.saturating_sub(log.states[index].size_bytes);
    let behind = log.limits.bytes?.saturating_sub(log.bytes_of(index + 1..log.states.len()));
    Some(behind.saturating_add(if log.is_active(index) { room } else { 0 }))
}

/// The limits in force, and how sure they are: "its retention of 12h".
pub fn limit_phrase(log: &PartitionView<'_>) -> String {
    let kind = if log.limits.tiered { "local retention" } else { "retention" };
    let limit = match (log.limits.ms, log.limits.bytes) {
        (Some(ms), Some(bytes)) => format!("{kind} of {} or {}", duration(ms), size(bytes)),
        (Some(ms), None) => format!("{kind} of {}", duration(ms)),
        (None, Some(bytes)) => format!("{kind} of {} with no time limit", size(bytes)),
        (None, None) if log.config().delete => "unlimited retention".to_owned(),
        (None, None) if log.config().compact => "compact-only cleanup policy".to_owned(),
        (None, None) => "empty cleanup policy".to_owned(),
    };
    match log.certainty() {
        Certainty::Known => format!("its {limit}"),
        Certainty::Assumed => format!("an assumed {limit}"),
        Certainty::Unknown => format!("an assumed {limit} (the real settings are unknown)"),
    }
}

/// Records that are on disk, but below the log start.
fn hidden(log: &PartitionView<'_>) -> Option<String> {
    let (first, start) = (log.states.first()?.base_offset, log.partition.log_start_offset()?);
    (first < start && !log.limits.tiered).then(|| {
        format!(
            "The log starts at offset {start}, so consumers no longer get the records from \
             {first} up to there."
        )
    })
}

/// What the next check deletes.
fn due(log: &PartitionView<'_>) -> Option<String> {
    let due = log.due_count();
    let last = due.checked_sub(1)?;
    let mut reasons: Vec<_> =
        log.fates[..due].iter().filter_map(|fate| fate.reason).map(DeleteReason::label).collect();
    reasons.dedup();
    let offsets = match log.state_end(last) {
        i64::MAX => String::new(),
        end => format!(", offsets {} to {}", log.states[0].base_offset, end.saturating_sub(1)),
    };
    let what = match due {
        1 if log.is_active(last) => "its only segment".to_owned(),
        _ if log.is_active(last) => format!("all {}", count(due, "segment")),
        _ => count(due, "segment"),
    };
    let verb = match log.certainty() {
        _ if log.limits.tiered => "Once uploaded, the next check deletes",
        Certainty::Known => "The next retention check deletes",
        _ => "If so, the next retention check deletes",
    };
    Some(format!(
        "{verb} {what} ({}{offsets}) by {}.",
        size(log.bytes_of(0..due)),
        list(reasons, 3)
    ))
}

fn one_record(log: &PartitionView<'_>, lookup: &Lookup) -> String {
    let record = match lookup.question {
        Question::Offset(offset) => format!("Offset {offset}"),
        Question::Time(time_ms) => format!("The record of {}", time(time_ms)),
    };
    let start = log.partition.log_start_offset().unwrap_or(0);
    let segment = lookup.segment.unwrap_or_default();
    let goes = match (lookup.deletable_at_ms, lookup.with_writes) {
        (Some(at_ms), _) if at_ms <= log.now_ms => "goes at the next check".to_owned(),
        (None, None) => "no retention setting will delete".to_owned(),
        (Some(idle), busy) if busy.is_none_or(|busy| busy.at_ms == idle) => {
            format!("goes at {}", time(idle))
        }
        (idle, busy) => format!(
            "goes at about {} if writes continue, and {} if they stop",
            time(busy.map_or(0, |busy| busy.at_ms)),
            idle.map_or("never".to_owned(), |at_ms| format!("at {}", time(at_ms)))
        ),
    };
    match lookup.status {
        Whereabouts::Deleted => {
            format!("{record} is already gone from this disk: the log starts at offset {start}.")
        }
        Whereabouts::NotYetWritten => {
            format!("{record} has not been written yet: it lies past the end of the log.")
        }
        Whereabouts::Hidden => format!(
            "{record} is below the log start, {start}, so no consumer gets it, but it is still in \
             segment {segment}, which {goes}."
        ),
        Whereabouts::Present => format!("{record} belongs to segment {segment}, which {goes}."),
    }
}

/// The answer from a listing that has too little for a verdict.
fn sizes_only(log: &PartitionView<'_>, sizes: ListedSizes) -> Option<String> {
    let (name, limit) = (&log.partition.name, limit_phrase(log));
    let untold = format!("When it goes, under {limit}, cannot be told from");
    match sizes {
        ListedSizes::Missing => {
            let active = log.states.last()?.base_offset;
            let segments = count(log.states.len(), "segment");
            Some(format!(
                "{name} has {segments}, and the active one starts at offset {active}. {untold} \
                 names alone."
            ))
        }
        ListedSizes::PerPartition => Some(format!(
            "{name} has {} of log. {untold} its size.",
            size(log.partition.log_bytes())
        )),
        ListedSizes::Exact | ListedSizes::Rounded => None,
    }
}

fn set_aside(log: &PartitionView<'_>) -> Option<String> {
    let (name, bytes) = (&log.partition.name, size(log.partition.usage.disk_bytes()));
    match log.partition.state {
        _ if log.partition.is_loose_files() => Some(format!(
            "{name} holds {} of batches ({}). Their names do not make them one log, so retention \
             is not judged.",
            count(log.states.len(), "file"),
            size(log.partition.log_bytes())
        )),
        DirState::Delete => Some(format!(
            "{name} ({bytes}) is a removed replica. A running broker deletes it after {}, \
             whatever the retention.",
            duration(log.config().file_delete_delay_ms)
        )),
        DirState::Stray => Some(format!(
            "{name} ({bytes}) is a replica that the broker has set aside. No retention applies to \
             it."
        )),
        DirState::Live | DirState::Future => None,
    }
}

fn metadata_log(log: &PartitionView<'_>) -> Vec<String> {
    let snapshots = &log.partition.metadata_snapshots;
    let snapshot_bytes =
        snapshots.iter().map(|snapshot| snapshot.size_bytes).fold(0, u64::saturating_add);
    let keys = ["metadata.max.retention.bytes", "metadata.max.retention.ms"];
    let [bytes, ms] = keys.map(|key| {
        log.settings.get(key).map_or("no limit".to_owned(), |setting| setting.winner.human())
    });
    let assumed =
        if log.settings.certainty(&keys) == Certainty::Known { "" } else { ", both assumed" };
    vec![
        format!(
            "{} is the KRaft metadata log: {} of log, and {} taking {}.",
            log.partition.name,
            size(log.partition.log_bytes()),
            count(snapshots.len(), "snapshot"),
            size(snapshot_bytes)
        ),
        "Topic retention never applies to it.".to_owned(),
        format!(
            "The oldest snapshot goes, with the segments that the next one covers, once log and \
             snapshots pass {bytes} ({}) or it is older than {ms} ({}){assumed}.",
            keys[0], keys[1]
        ),
        "The newest snapshot and the log after it always stay.".to_owned(),
    ]
}
