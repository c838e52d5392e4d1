//! Logs that the cleaner should have taken long ago, while their broker went on writing.

use super::subject::Subject;
use crate::base::text::{count, list};
use crate::base::units::{HOUR, duration, size, time};
use crate::findings::{Code, Finding, Fix, Severity};
use crate::format::names::OFFSETS_TOPIC;
use crate::ingest::replay::{Faults, has_files};
use crate::ingest::{Groups, offsets};
use crate::model::Segment;
use crate::rules::cleaner::is_dirty_enough;
use crate::settings::Certainty;
use crate::source::{Disk, Mount};
use crate::state::clock::{is_date, mtimes_look_copied};

/// A busy cleaner can keep a log waiting for an hour or two.
const PATIENCE_MS: i64 = 3 * HOUR;
/// The settings that decide whether a log is due.
pub const KEYS: &[&str] = &[
    "cleanup.policy",
    "min.cleanable.dirty.ratio",
    "min.compaction.lag.ms",
    "max.compaction.lag.ms",
];

/// The cleaner has stopped.
pub const STALLED: Code = Code {
    name: "cleaner-stalled",
    summary: "A compacted log has been due for cleaning for hours, and is not being cleaned",
    meaning: "By its checkpoint and its settings, the cleaner should have chosen this log more \
              than three hours before the broker's last write. After an error the cleaner marks a \
              partition as uncleanable, in memory only, and skips it until a restart. If every \
              compacted log stopped at once, the cleaner's thread has died or is disabled. The \
              log then grows without limit, and a large __consumer_offsets makes every change of \
              coordinator slow.",
    action: "Read log-cleaner.log from the time given, and the metrics DeadThreadCount and \
             uncleanable-partitions-count. Remove the cause, such as a damaged batch, and restart \
             the broker.",
};

/// When things happened to a log: by mtimes, or by timestamps if a copy has reset those.
struct Timeline<'a> {
    segments: &'a [Segment],
    trusts_mtimes: bool,
    now_ms: i64,
}

impl<'a> Timeline<'a> {
    fn of(subject: &'a Subject<'_>) -> Self {
        let (partition, now_ms) = (subject.log.partition, subject.log.now_ms);
        let trusts_mtimes = !mtimes_look_copied(partition, now_ms);
        Self { segments: &partition.segments, trusts_mtimes, now_ms }
    }

    fn last_write_ms(&self, segment: usize) -> Option<i64> {
        let segment = &self.segments[segment];
        let at_ms = if self.trusts_mtimes { segment.mtime_ms } else { segment.log.last_timestamp };
        at_ms.filter(|ms| is_date(*ms)).map(|ms| ms.min(self.now_ms))
    }

    /// A segment closes with the first write to the next.
    fn closed_ms(&self, segment: usize) -> Option<i64> {
        let first_ms = self.segments[segment + 1].log.first.and_then(|first| first.max_timestamp);
        let next_ms = first_ms.into_iter().chain(self.last_write_ms(segment + 1)).min();
        next_ms.max(self.last_write_ms(segment))
    }
}

/// When the last record that the cleaner has been through was written.
pub fn cleaned_until_ms(subject: &Subject<'_>) -> Option<i64> {
    Timeline::of(subject).last_write_ms(subject.last_clean?)
}

/// Since when the log has been due, if that is for so long that the cleaner must have stopped.
pub fn stalled_since_ms(subject: &Subject<'_>) -> Option<i64> {
    subject.selection.trigger.filter(|_| subject.checkpoint_known)?;
    let timeline = Timeline::of(subject);
    let changed = KEYS.iter().filter_map(|key| subject.log.settings.get(key)?.changed_ms).max();
    let since_ms = due_since_ms(subject, &timeline)?.max(changed.unwrap_or(i64::MIN));
    let own_ms = (0..subject.segments.len()).rev().find_map(|it| timeline.last_write_ms(it));
    let broker_ms = subject.node.capture.newest_mtime_ms.filter(|_| timeline.trusts_mtimes);
    let running_ms = own_ms.max(broker_ms)?.min(timeline.now_ms);
    (running_ms.saturating_sub(since_ms) >= PATIENCE_MS).then_some(since_ms)
}

fn due_since_ms(subject: &Subject<'_>, timeline: &Timeline<'_>) -> Option<i64> {
    let (config, selection) = (subject.log.config(), &subject.selection);
    let (mut bytes, mut cleanable_ms, mut due_ms) = (0u64, i64::MIN, None);
    for index in selection.cleanable.clone() {
        let segment = &subject.segments[index];
        bytes = bytes.saturating_add(segment.size_bytes);
        cleanable_ms =
            cleanable_ms.max(timeline.closed_ms(index)?).max(segment.old_enough_ms(config));
        let by_ratio =
            is_dirty_enough(selection.clean_bytes, bytes, config).then_some(cleanable_ms);
        let by_lag = segment.overdue_ms(config).map(|ms| ms.max(cleanable_ms));
        due_ms = [due_ms, by_ratio, by_lag].into_iter().flatten().min();
    }
    due_ms
}

/// How the compacted logs of one broker have fared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Peers {
    pub stalled: usize,
    /// The newest write that the cleaner has been through, in any of them.
    pub cleaned_until_ms: Option<i64>,
}

/// The finding of a log that has been due since `since_ms`.
pub fn finding(
    disk: &Disk,
    subject: &Subject<'_>,
    since_ms: i64,
    peers: Peers,
    faults: Option<&Faults>,
) -> Finding {
    let (log, selection) = (subject.log, &subject.selection);
    let written = cleaned_until_ms(subject).map(|ms| format!(", after records of {}", time(ms)));
    let mut sentences = vec![format!(
        "Cleaning stopped at offset {}{}. The log has been due since about {} ({} ago), and has \
         {} to clean.",
        selection.first_dirty_offset,
        written.unwrap_or_default(),
        time(since_ms),
        duration(log.now_ms.saturating_sub(since_ms)),
        size(selection.cleanable_bytes),
    )];
    let mut damaged = faults.into_iter().flat_map(Faults::offsets);
    if let Some(offset) = damaged.find(|offset| *offset < selection.first_uncleanable_offset) {
        sentences.push(format!("The damage at offset {offset} is the likely cause."));
    }
    if peers.cleaned_until_ms > Some(since_ms) {
        sentences
            .push("The cleaner has since worked on other logs, so it has skipped this one.".into());
    } else if peers.stalled > 1 {
        sentences.push(format!(
            "{} have stalled and none was cleaned since, so the cleaner itself has stopped.",
            count(peers.stalled, "log")
        ));
    }
    sentences.extend(faults.and_then(|_| largest_groups(disk, subject)));

    // Under --set, or settings that could not be read, the broker may well be right to wait.
    let doubtful =
        subject.node.settings.has_overrides() || log.settings.certainty(KEYS) == Certainty::Unknown;
    if doubtful {
        sentences.push("This holds only if the broker has had these settings all along.".into());
    }
    let severity = if doubtful { Severity::Info } else { Severity::Warning };
    let advice = "Look for the error in log-cleaner.log from that time, remove its cause, and \
                  restart the broker: only that makes the cleaner try again.";
    let finding =
        Finding::new(&STALLED, severity, sentences.join(" ")).with_fix(Fix::advice(advice));
    let finding = finding.in_partition(&log.partition.name).at_offset(selection.first_dirty_offset);
    finding.holding(selection.cleanable_bytes)
}

/// A sentence on the groups that fill a partition of `__consumer_offsets`.
fn largest_groups(disk: &Disk, subject: &Subject<'_>) -> Option<String> {
    if subject.log.topic() != OFFSETS_TOPIC || !has_files(subject.node.capture) {
        return None;
    }
    let mut groups = offsets::read(
        &Mount::of(disk, subject.log.dir),
        &[subject.log.partition.path.clone().into()],
        Groups::Always,
    )?
    .groups;
    groups.sort_by_key(|group| std::cmp::Reverse(group.bytes));
    let named =
        groups.iter().take(3).map(|group| format!("{} ({})", group.name, size(group.bytes)));
    (!groups.is_empty()).then(|| format!("The groups that write the most are {}.", list(named, 3)))
}
