//! Segments that should have been deleted a while ago, with nothing on disk to block them.

use super::{fixes, in_segment, warning_if_trusted};
use crate::base::text::count;
use crate::base::units::{MINUTE, duration, size, time};
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::rules::retention::{DeleteReason, check_interval_ms};
use crate::settings::{Certainty, Level};
use crate::state::clock::{is_date, mtimes_look_copied, mtimes_match_records, written_by};
use crate::state::{Assessment, PartitionView};

pub const CODE: Code = Code {
    name: "deletion-overdue",
    summary: "Segments should have been deleted, and nothing on disk blocks them",
    meaning: "Several checks should have deleted these segments. If the files were last written \
              before the segments came due, the input is a stale copy or a stopped broker, and this \
              is only a note. If the broker kept writing, then it runs with other settings than \
              klogscan was given, or its retention task has stopped.",
    action: "For a copy, use --now newest. Otherwise compare with kafka-configs --describe --all. \
             If the settings agree, look in the broker's log for errors from kafka-log-retention or \
             the cleaner thread, and restart the broker.",
};

/// The last signs that a node's broker was running.
pub struct LastActivity {
    /// The newest timestamp that can be a time of writing.
    record_ms: Option<i64>,
    /// The newest mtime, which a careless copy would have renewed.
    mtime_ms: Option<i64>,
}

impl LastActivity {
    /// Looks through all the partitions of a node.
    pub fn of(assessments: &[Assessment<'_>]) -> Self {
        let logs = || assessments.iter().map(|assessment| &assessment.log);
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
        .filter(|_| !mtimes_look_copied(log.partition, log.now_ms));
    Some(by_time.into_iter().chain(by_size).min()?).max(changed_ms).max(arrived_ms)
}

/// Whether some source gives the retention, even if an override might beat it.
pub fn is_stated(log: &PartitionView<'_>) -> bool {
    let given =
        |key| log.settings.get(key).is_some_and(|setting| setting.winner.level != Level::Default);
    log.certainty() == Certainty::Known
        || given("retention.ms")
        || (given("retention.bytes") && log.limits.bytes.is_some())
}

/// Segments that have been due for several checks.
struct OverdueSegments<'a> {
    log: &'a PartitionView<'a>,
    since_ms: i64,
    broker: BrokerActivity,
}

/// Whether the broker had the chance to delete them.
#[derive(Clone, Copy)]
enum BrokerActivity {
    /// It was running at this time, several checks after they came due.
    RanUntil(i64),
    /// Nothing shows it running after this time, which is too early.
    StoppedAt(Option<i64>),
}

/// Tells a stuck broker from a stale copy. `log` must have the settings in force, not a what-if.
pub fn find(log: &PartitionView<'_>, activity: &LastActivity) -> Option<Finding> {
    // Where the remote tier is unknown, the segments may be waiting for their upload.
    let since_ms =
        due_since_ms(log).filter(|_| !log.limits.tiered || log.remote.known().is_some())?;
    let since_ms =
        since_ms.max(log.remote.known().and_then(|it| it.last_upload_ms).unwrap_or(since_ms));
    let grace_ms = check_interval_ms(log.config()).saturating_mul(2).saturating_add(5 * MINUTE);
    let is_overdue = |at_ms: i64| at_ms.saturating_sub(since_ms) > grace_ms;
    let broker = match activity.last_seen_ms(log) {
        _ if !is_overdue(log.now_ms) => return None,
        Some(seen_ms) if is_overdue(seen_ms) => BrokerActivity::RanUntil(seen_ms),
        seen_ms => BrokerActivity::StoppedAt(seen_ms),
    };
    let finding = in_segment(&OverdueSegments { log, since_ms, broker }, log, 0);
    Some(finding.holding(log.bytes_of(0..log.due_count())))
}

impl Evidence for OverdueSegments<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        match self.broker {
            BrokerActivity::RanUntil(_) if is_stated(self.log) => warning_if_trusted(self.log),
            _ => Severity::Info,
        }
    }

    fn message(&self) -> String {
        let cause = match self.broker {
            BrokerActivity::RanUntil(seen_ms) if is_stated(self.log) => format!(
                "The broker was still running {} later, so it has other settings or its retention \
                 task is stuck.",
                duration(seen_ms.saturating_sub(self.since_ms))
            ),
            BrokerActivity::RanUntil(_) => {
                "The broker was still running later, so the assumed settings are probably wrong."
                    .into()
            }
            BrokerActivity::StoppedAt(seen_ms) => format!(
                "Nothing shows the broker running{}, so this looks like a stale copy or a stopped \
                 broker.",
                seen_ms.map_or(String::new(), |at_ms| format!(" after {}", time(at_ms)))
            ),
        };
        let due = self.log.due_count();
        format!(
            "A check should have deleted {} ({}) under {}. The oldest has been due since {}. {cause}",
            count(due, "segment"),
            size(self.log.bytes_of(0..due)),
            self.log.retention_phrase(),
            time(self.since_ms)
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        match self.broker {
            BrokerActivity::RanUntil(_) => fixes::ask_broker(self.log).into_iter().collect(),
            BrokerActivity::StoppedAt(_) => {
                vec![Fix::advice(
                    "For a copy, add --now newest, or --now with the time of the copy.",
                )]
            }
        }
    }
}
