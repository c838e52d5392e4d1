//! Jitter that is as large as the time limit of a segment.

use super::TopicUnderLoad;
use crate::base::units::duration;
use crate::findings::{Code, Evidence, Fix, Severity};

pub(super) const ROLL_STORM: Code = Code {
    name: "roll-storm",
    summary: "Jitter can roll a new segment on almost every write",
    meaning: "Each segment's time limit is shortened by a random jitter of up to \
              segment.jitter.ms. On a compacted topic, max.compaction.lag.ms lowers the limit but \
              not the jitter. Whenever the jitter reaches the limit, the next write rolls the \
              segment again. Segments then multiply until the broker runs out of file descriptors \
              or memory maps.",
    action: "Lower segment.jitter.ms to a small part of the time limit, such as a tenth.",
};

pub(super) struct RollStorm<'a> {
    topic: &'a TopicUnderLoad<'a>,
    /// The part of all segments that the very next write rolls.
    percent_at_once: u64,
}

pub(super) fn detect<'a>(topic: &'a TopicUnderLoad<'a>) -> Option<RollStorm<'a>> {
    let (limit_ms, jitter_ms) = (topic.limits.ms, topic.limits.jitter_bound_ms);
    (jitter_ms >= limit_ms.max(2)).then(|| {
        let share = (jitter_ms - limit_ms) as f64 / jitter_ms as f64;
        RollStorm { topic, percent_at_once: (share * 100.0) as u64 }
    })
}

impl Evidence for RollStorm<'_> {
    fn code(&self) -> &'static Code {
        &ROLL_STORM
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn degree(&self) -> u64 {
        self.percent_at_once
    }

    fn message(&self) -> String {
        let limits = self.topic.limits;
        let (jitter, limit) = (duration(limits.jitter_bound_ms), duration(limits.ms));
        let cause =
            format!("segment.jitter.ms is {jitter} and {} is {limit}", self.topic.time_key());
        match self.percent_at_once {
            0 => format!("{cause}, so a segment can roll at any age from 0s to {limit}."),
            percent => format!("{cause}, so {percent}% of segments roll on the next write."),
        }
    }

    fn fixes(&self) -> Vec<Fix> {
        let jitter = ("segment.jitter.ms", self.topic.limits.ms / 10);
        vec![self.topic.set("Lower the jitter to a tenth of the limit.", &[jitter])]
    }
}
