//! Records that had used up much of their retention when they arrived.

use super::{fixes, in_segment, warning_if_trusted};
use crate::base::units::{HOUR, duration, time};
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::model::Segment;
use crate::rules::retention::Limits;
use crate::settings::Certainty;
use crate::state::PartitionView;
use crate::state::clock::{is_date, mtimes_look_copied};

pub const CODE: Code = Code {
    name: "old-event-time",
    summary: "Records arrive already old, so retention deletes them early",
    meaning: "Retention counts from a record's timestamp, not from its arrival. A replay, a mirror \
              or a backfill that keeps the original times writes records that have used up part or \
              all of their retention. The next check may delete them before any consumer has read \
              them. The evidence is a file that was written long after its newest timestamp. A copy \
              that lost its mtimes looks the same.",
    action: "Raise retention.ms for as long as the replay runs, or set \
             message.timestamp.type=LogAppendTime. To rule out a copy, copy the files again with \
             tar, rsync -a or cp -p.",
};

/// The newest segment whose records had used up half their retention when they arrived.
struct OldEventTime<'a> {
    log: &'a PartitionView<'a>,
    index: usize,
    newest_ms: i64,
    /// From the newest timestamp to the last write.
    delay_ms: i64,
    /// Over both tiers: a record that only leaves the local disk early is not lost.
    retention_ms: i64,
    may_be_copy: bool,
}

/// Reports the newest such segment.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let retention_ms = Limits::total(log.config()).ms?;
    let late = |(index, segment): (usize, &Segment)| {
        let newest_ms =
            segment.max_timestamp().filter(|ms| is_date(*ms) && !log.is_cleaned(index))?;
        let mtime_ms = segment.mtime_ms.filter(|ms| *ms <= log.now_ms.saturating_add(HOUR))?;
        let delay_ms = mtime_ms.saturating_sub(newest_ms);
        (delay_ms > HOUR.max(retention_ms / 2)).then_some((index, newest_ms, delay_ms))
    };
    let late: Vec<_> = log.partition.segments.iter().enumerate().filter_map(late).collect();
    let &(index, newest_ms, delay_ms) = late.last()?;
    let may_be_copy = mtimes_look_copied(log.partition, log.now_ms);
    if may_be_copy && !(delay_ms > retention_ms && log.total_certainty() == Certainty::Known) {
        return None;
    }
    let bytes = late.iter().map(|it| log.states[it.0].size_bytes).fold(0, u64::saturating_add);
    let evidence = OldEventTime { log, index, newest_ms, delay_ms, retention_ms, may_be_copy };
    Some(in_segment(&evidence, log, index).holding(bytes))
}

impl Evidence for OldEventTime<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        let is_sure_loss = self.delay_ms > self.retention_ms && !self.may_be_copy;
        if is_sure_loss { warning_if_trusted(self.log) } else { Severity::Info }
    }

    fn message(&self) -> String {
        let assumed = if self.log.total_certainty() == Certainty::Known { "" } else { "assumed " };
        let retention = format!("the {assumed}retention of {}", duration(self.retention_ms));
        let effect = match self.retention_ms - self.delay_ms {
            ..0 => format!("Records had expired on arrival, under {retention}."),
            left_ms => {
                format!("Records arrived with only {} left of {retention}.", duration(left_ms))
            }
        };
        let doubt = " All files have nearly the same mtime, so this may only be a copy that lost its mtimes.";
        format!(
            "{effect} Segment {} was last written {} after its newest timestamp ({}).{}",
            self.log.states[self.index].base_offset,
            duration(self.delay_ms),
            time(self.newest_ms),
            if self.may_be_copy { doubt } else { "" }
        )
    }

    /// A longer retention is proposed only if today's is known. Otherwise it may be a shorter one.
    fn fixes(&self) -> Vec<Fix> {
        let longer_ms = self.retention_ms.saturating_add(self.delay_ms);
        let (old, new) = (duration(self.retention_ms), duration(longer_ms));
        let summary = format!(
            "Raise the retention from {old} to {new}, so that such records stay for {old}."
        );
        let raise = match self.log.total_certainty() {
            Certainty::Known => fixes::set(self.log, summary, "retention.ms", longer_ms),
            _ => fixes::ask_broker(self.log),
        };
        raise
            .into_iter()
            .chain(fixes::use_broker_time(self.log))
            .filter(|_| !self.may_be_copy)
            .collect()
    }
}
