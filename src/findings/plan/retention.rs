//! A topic that keeps records longer than its deadline, or not as long as they are needed.

use crate::base::amount::Amount;
use crate::base::units::duration;
use crate::findings::{Code, Evidence, Severity};
use crate::rules::steady::{NoBound, Ratio, Waits};

pub(super) const DEADLINE_MISSED: Code = Code {
    name: "deadline-missed",
    summary: "A record can stay on disk past the deletion deadline",
    meaning: "retention.ms is the shortest life of a record. Under the worst traffic a record also \
              waits for its segment to roll, for the next retention check and for the delete \
              delay, and that sum exceeds the deadline. A size limit guarantees no deletion, \
              because writes can stop. On a topic that is only compacted, the deadline applies to \
              overwritten and erased values.",
    action: "Lower segment.ms, and retention.ms if needed, as the plan recommends. A timestamp in \
             the future adds to the wait, and message.timestamp.after.max.ms limits that.",
};

pub(super) const DEADLINE_NEEDS_WRITES: Code = Code {
    name: "deadline-needs-writes",
    summary: "A compacted topic meets the deadline only for erased keys, and only while written to",
    meaning: "Compaction never removes the latest value of a key. It removes older values after \
              the segment with the newer record has rolled, and only a later write rolls that \
              segment. If the writes stop, the erased data stays.",
    action: "Send a heartbeat record to every partition. If old keys may expire, use \
             cleanup.policy=compact,delete.",
};

pub(super) const HISTORY_TOO_SHORT: Code = Code {
    name: "history-too-short",
    summary: "Records can be deleted sooner than they are needed",
    meaning: "The shortest life of a record is below --keep-at-least or --outage. Either \
              retention.ms is too low, or retention.bytes is reached first, at the busiest time \
              or during --spike. On a compacted topic, a consumer that is down for longer than \
              delete.retention.ms misses deletes.",
    action: "Raise the limit that the finding names, and check that the disk has room for it.",
};

/// Why a record stays as long as it does.
#[derive(Clone, Copy, Debug)]
pub enum Lingering {
    /// Retention deletes it after these waits.
    Retention(Waits),
    /// Only compaction removes it. There may be a reason why that has no time limit.
    Compaction(Option<NoBound>),
}

/// A topic whose records can outlive the deadline.
#[derive(Clone, Copy, Debug)]
pub struct DeadlineMissed<'a> {
    pub topic: &'a str,
    pub deadline_ms: Amount,
    pub gone_after_ms: Amount,
    pub cause: Lingering,
}

impl Evidence for DeadlineMissed<'_> {
    fn code(&self) -> &'static Code {
        &DEADLINE_MISSED
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    /// With an unlimited `segment.ms`, a longer retention must still count as worse.
    fn degree(&self) -> u64 {
        match self.cause {
            Lingering::Retention(waits) if !waits.roll_wait.is_bounded() => {
                (Amount::UNBOUNDED.long() as u64).saturating_add(waits.retention.long() as u64)
            }
            Lingering::Retention(waits) if !waits.retention.is_bounded() => u64::MAX,
            _ => self.gone_after_ms.long() as u64,
        }
    }

    fn message(&self) -> String {
        let (topic, deadline) = (self.topic, self.deadline_ms.duration());
        let stay =
            self.gone_after_ms.get().map_or("forever".into(), |_| self.gone_after_ms.duration());
        let cause = match self.cause {
            Lingering::Compaction(Some(why)) => format!(
                "Compaction keeps the latest value of each key. Erased values have no time limit, \
                 because {}.",
                why.cause()
            ),
            Lingering::Compaction(None) => "The cleaner removes erased values too late.".into(),
            Lingering::Retention(waits) if !waits.retention.is_bounded() => {
                "No time limit deletes its records.".into()
            }
            Lingering::Retention(waits) if !waits.roll_wait.is_bounded() => {
                "segment.ms is unlimited, so a trickle of writes keeps a segment open.".into()
            }
            Lingering::Retention(waits) => format!(
                "That is {} until the segment rolls, {} of retention, {} until a retention check \
                 and {} of delete delay.",
                waits.roll_wait.duration(),
                waits.retention.duration(),
                waits.check_interval.duration(),
                waits.delete_delay.duration(),
            ),
        };
        format!("Deadline of {deadline} exceeded: {topic} can keep a record {stay}. {cause}")
    }
}

/// A compacted topic that meets the deadline as long as it is written to.
#[derive(Clone, Copy, Debug)]
pub struct DeadlineNeedsWrites<'a> {
    pub topic: &'a str,
    pub deadline_ms: Amount,
    pub gone_after_ms: Amount,
}

impl Evidence for DeadlineNeedsWrites<'_> {
    fn code(&self) -> &'static Code {
        &DEADLINE_NEEDS_WRITES
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!(
            "The deadline of {} holds for {} only while writes continue. An overwritten or erased \
             value is then gone within {}. The latest value of a key is never deleted.",
            self.deadline_ms.duration(),
            self.topic,
            self.gone_after_ms.duration(),
        )
    }
}

/// A topic that deletes records before they may be deleted.
#[derive(Clone, Copy, Debug)]
pub struct RetentionTooShort<'a> {
    pub topic: &'a str,
    /// The limit, as its flag and value.
    pub limit: &'a str,
    pub needed_ms: Amount,
    pub kept_ms: Amount,
    /// The setting that deletes first.
    pub key: &'static str,
    /// The spike that shortens the retention, if one does.
    pub spike: Option<Ratio>,
}

impl Evidence for RetentionTooShort<'_> {
    fn code(&self) -> &'static Code {
        &HISTORY_TOO_SHORT
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn degree(&self) -> u64 {
        self.needed_ms.saturating_sub(self.kept_ms).long() as u64
    }

    fn message(&self) -> String {
        let when =
            self.spike.map_or(String::new(), |it| format!(" during a {}x spike", it.float()));
        format!(
            "Retention too short for {}: {} keeps records only {}. {} deletes them{when}.",
            self.limit,
            self.topic,
            self.kept_ms.duration(),
            self.key,
        )
    }
}

/// A compacted topic that removes tombstones before a stopped consumer is back.
#[derive(Clone, Copy, Debug)]
pub struct TombstonesTooBrief<'a> {
    pub topic: &'a str,
    pub outage_ms: i64,
    pub tombstone_ms: i64,
}

impl Evidence for TombstonesTooBrief<'_> {
    fn code(&self) -> &'static Code {
        &HISTORY_TOO_SHORT
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn degree(&self) -> u64 {
        self.outage_ms.abs_diff(self.tombstone_ms)
    }

    fn message(&self) -> String {
        format!(
            "A consumer of {} can miss deletes during an outage of {}. delete.retention.ms keeps \
             a tombstone only {}.",
            self.topic,
            duration(self.outage_ms),
            duration(self.tombstone_ms),
        )
    }
}
