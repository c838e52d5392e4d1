//! Segments that should have been deleted a while ago, with nothing on disk to block them.

use crate::base::text::count;
use crate::base::units::{MINUTE, duration, size, time};
use crate::findings::retention::answer::limit_phrase;
use crate::findings::{Code, Finding, Fix, Severity};
use crate::rules::retention::{DeleteReason, check_interval_ms};
use crate::settings::{Certainty, Level};
use crate::state::clock::{is_date, mtimes_match_records, written_by};
use crate::state::{Assessment, PartitionView};

pub const CODE: Code = Code {
    name: "deletion-overdue",
    summary: "Segments should be gone by now, and nothing on disk blocks them",
    meaning: "Several checks should have deleted these segments. If the files were last written \
              before they came due, this is a stale copy or a stopped broker, and only a note. If \
              the broker went on writing, then either its running settings are not the ones \
              judged by, or its retention task has stopped.",
    action: "For a copy, judge with --now newest. Otherwise compare with kafka-configs --describe \
             --all; if the settings agree, look in the broker's log for errors from \
             kafka-log-retention or the cleaner thread, and restart the broker.",
};

/// The last signs that a node's broker was running.
pub struct Life {
    /// The newest timestamp that can be a time of writing.
    record_ms: Option<i64>,
    /// The newest mtime, which a careless copy would have renewed.
    mtime_ms: Option<i64>,
}

impl Life {
    /// Looks through all the partitions of a node.
    pub fn of(verdicts: &[Assessment<'_>]) -> Self {
        let logs = || verdicts.iter().map(|verdict| &verdict.log);
        let written = |log: &PartitionView<'_>| {
            let segment = log
                .partition
                .segments
                .iter()
                .rfind(|segment| segment.log.last_timestamp.is_some())?;
            segment
                .log
                .last_timestamp
                .filter(|at_ms| is_date(*at_ms))
                .map(|at_ms| at_ms.min(written_by(segment, log.now_ms)))
        };
        let mtime = |log: &PartitionView<'_>| {
            log.partition.newest_mtime_ms().max(log.dir.checkpoint_mtime_ms)
        };
        Self {
            record_ms: logs().filter_map(written).max(),
            mtime_ms: logs().filter_map(mtime).max(),
        }
    }

    fn last_seen_ms(&self, log: &PartitionView<'_>) -> Option<i64> {
        // A listing has only mtimes to offer, and its verdict is marked as approximate.
        let unread = log.partition.segments.iter().all(|segment| segment.log.first.is_none());
        let mtime_ms = self.mtime_ms.filter(|_| unread || mtimes_match_records(log.partition));
        let seen_ms = log.dir.locked.then_some(log.now_ms).or(mtime_ms.max(self.record_ms));
        seen_ms.map(|at_ms| at_ms.min(log.now_ms))
    }
}

/// Since when the oldest segment has been due, at the latest.
fn due_since_ms(log: &PartitionView<'_>) -> Option<i64> {
    let first =
        log.fates.first().filter(|fate| fate.due && fate.reason != Some(DeleteReason::StartOffset));
    let by_time =
        log.limits.expiry_ms(log.states.first().filter(|_| first.is_some())?.timestamp_ms);
    let by_size = log.limits.bytes.and_then(|limit| {
        let mut later_bytes = 0u64;
        let mut later = log.partition.segments.iter().skip(1);
        let reached = later.find(|segment| {
            later_bytes = later_bytes.saturating_add(segment.data_bytes());
            later_bytes >= limit
        });
        reached?.mtime_ms
    });
    let keys = ["retention.ms", "retention.bytes", "cleanup.policy"];
    let changed_ms = keys.iter().filter_map(|key| log.settings.get(key)?.changed_ms).max();
    // A record cannot be deleted before it has arrived.
    let arrived_ms = log.partition.segments[0]
        .mtime_ms
        .filter(|_| !crate::state::clock::mtimes_look_copied(log.partition, log.now_ms));
    Some(by_time.into_iter().chain(by_size).min()?).max(changed_ms).max(arrived_ms)
}

/// Whether some source gives the retention, even if an override might beat it.
fn is_stated(log: &PartitionView<'_>) -> bool {
    let given =
        |key| log.settings.get(key).is_some_and(|setting| setting.winner.level != Level::Default);
    log.certainty() == Certainty::Known
        || given("retention.ms")
        || (given("retention.bytes") && log.limits.bytes.is_some())
}

/// Tells a stuck broker from a stale copy. It judges by the settings in force, not by a what-if.
pub fn find(verdict: &Assessment<'_>, life: &Life) -> Option<Finding> {
    let log = Some(verdict.in_force()).filter(|log| !log.limits.tiered)?;
    let since_ms = due_since_ms(log)?;
    let grace_ms = check_interval_ms(log.config()).saturating_mul(2).saturating_add(5 * MINUTE);
    let overdue = |at_ms: i64| at_ms.saturating_sub(since_ms) > grace_ms;
    if !overdue(log.now_ms) {
        return None;
    }
    let due = log.due_count();
    let bytes = log.bytes_of(0..due);
    let evidence = format!(
        "Under {}, a check should have deleted {} ({}), the oldest by {}, and nothing on disk \
         blocks that.",
        limit_phrase(log),
        count(due, "segment"),
        size(bytes),
        time(since_ms)
    );
    let (severity, cause, fix) = match life.last_seen_ms(log) {
        Some(seen_ms) if overdue(seen_ms) && is_stated(log) => {
            let late = duration(seen_ms.saturating_sub(since_ms));
            let cause = format!(
                "The broker was still running {late} later, so its settings are not these or its \
                 retention task is stuck."
            );
            (log.if_trusted(Severity::Warning), cause, log.ask_broker())
        }
        Some(seen_ms) if overdue(seen_ms) => {
            let cause = "The broker was still running after that, so the assumed settings are \
                         probably wrong.";
            (Severity::Info, cause.to_owned(), log.ask_broker())
        }
        seen_ms => {
            let last = seen_ms.map_or(String::new(), |at_ms| format!(" after {}", time(at_ms)));
            let cause = format!(
                "Nothing shows the broker running{last}: this looks like a stale copy or a \
                 stopped broker, not a fault."
            );
            (
                Severity::Info,
                cause,
                Some(Fix::advice(
                    "Judge a copy at the time when it was taken, with --now newest or --now TIME.",
                )),
            )
        }
    };
    let finding = log.finding_in(0, &CODE, severity, format!("{evidence} {cause}"));
    Some(finding.at_offset(log.states[0].base_offset).holding(bytes).with_fix(fix))
}
