//! An active segment that stays open too long for retention or compaction to work.

use super::TopicUnderLoad;
use super::tiny_segments::BRIEF_MS;
use crate::base::amount::Amount;
use crate::base::round;
use crate::base::units::{DAY, duration, size};
use crate::findings::{Code, Evidence, Fix, Severity};

pub(super) const SEGMENT_OUTLIVES_RETENTION: Code = Code {
    name: "segment-outlives-retention",
    summary: "segment.ms is far above retention.ms",
    meaning: "Kafka deletes a whole segment when its newest record has expired. A partition that \
              does not fill a segment keeps the segment open for segment.ms. The segment's first \
              record therefore lives for segment.ms plus retention.ms.",
    action: "Set segment.ms to a fraction of retention.ms. A lower value means more open segments.",
};

pub(super) const COMPACTED_NEVER_ROLLS: Code = Code {
    name: "compacted-never-rolls",
    summary: "A compacted topic keeps its active segment open too long to be cleaned",
    meaning: "The cleaner never touches the active segment. Until a write closes that segment, \
              every overwritten value in it stays readable, and its tombstones erase nothing.",
    action: "Set max.compaction.lag.ms, which rolls the segment and forces a cleaning. The \
             partition still needs a later write.",
};

/// A compacted topic that rolls less often than this is hardly compacted.
const HARDLY_EVER_MS: i64 = 30 * DAY;

pub(super) struct OutlivesRetention<'a> {
    topic: &'a TopicUnderLoad<'a>,
    retention_ms: i64,
    exposure: Exposure,
    longest_life_ms: Amount,
}

/// When records outlive the retention.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exposure {
    AtThisRate,
    IfTrafficDrops,
    RateUnknown,
}

pub(super) fn outlives_retention<'a>(
    topic: &'a TopicUnderLoad<'a>,
) -> Option<OutlivesRetention<'a>> {
    let retention_ms = topic.retention.limits.ms?;
    let far_above = |ms: Amount| ms > Amount::from(retention_ms) * 2u64 && ms > BRIEF_MS.into();
    let life = topic.plan.tiered.map_or(topic.plan.lifetime_ms, |tiers| tiers.local_lifetime_ms);
    let (exposure, longest_life_ms) = match topic.plan.traffic.and(life.parts) {
        Some(waits) if far_above(waits.roll_wait) => (Exposure::AtThisRate, life.steady.max),
        Some(_) => (Exposure::IfTrafficDrops, life.worst_case),
        None => (Exposure::RateUnknown, life.steady.max),
    };
    let evidence = OutlivesRetention { topic, retention_ms, exposure, longest_life_ms };
    far_above(topic.limits.ms.into()).then_some(evidence)
}

impl Evidence for OutlivesRetention<'_> {
    fn code(&self) -> &'static Code {
        &SEGMENT_OUTLIVES_RETENTION
    }

    fn severity(&self) -> Severity {
        if self.exposure == Exposure::IfTrafficDrops { Severity::Info } else { Severity::Warning }
    }

    fn degree(&self) -> u64 {
        self.topic.limits.ms as u64
    }

    fn message(&self) -> String {
        let spelled = |ms: Amount| ms.get().map(|ms| duration(ms as i64));
        let life = spelled(self.longest_life_ms).map_or("forever".into(), |ms| format!("for {ms}"));
        let effect = match self.exposure {
            Exposure::AtThisRate => format!("At this rate a record can stay {life}"),
            Exposure::IfTrafficDrops => format!("If traffic drops, a record can stay {life}"),
            Exposure::RateUnknown => format!("On a slow partition a record can stay {life}"),
        };
        let tiered = self.topic.retention.limits.tiered;
        format!(
            "{effect}, although {} is {}. The cause is that {} is {}.",
            if tiered { "the local retention" } else { "retention.ms" },
            duration(self.retention_ms),
            self.topic.time_key(),
            spelled(self.topic.limits.ms.into()).unwrap_or("unlimited".into()),
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        if self.exposure == Exposure::IfTrafficDrops {
            return Vec::new();
        }
        let roll_ms = round::interval((self.retention_ms / 10).max(BRIEF_MS).into());
        let life_ms = roll_ms + self.retention_ms + self.topic.retention.check_ms;
        let (roll, life) = (roll_ms.duration(), life_ms.duration());
        let summary = format!("Roll a segment every {roll}. Records then live at most {life}.");
        vec![self.topic.set(summary, &[("segment.ms", roll_ms.long())])]
    }
}

pub(super) struct NeverCleaned<'a> {
    topic: &'a TopicUnderLoad<'a>,
    roll_every_ms: Amount,
}

pub(super) fn never_cleaned<'a>(topic: &'a TopicUnderLoad<'a>) -> Option<NeverCleaned<'a>> {
    let (roll_every_ms, least_ms) = match topic.writes() {
        Some(_) => (topic.plan.roll.every_ms, 7 * DAY),
        None => (topic.limits.ms.into(), HARDLY_EVER_MS + 1),
    };
    (topic.config.compact && roll_every_ms >= least_ms.into())
        .then_some(NeverCleaned { topic, roll_every_ms })
}

impl Evidence for NeverCleaned<'_> {
    fn code(&self) -> &'static Code {
        &COMPACTED_NEVER_ROLLS
    }

    fn severity(&self) -> Severity {
        if self.roll_every_ms > HARDLY_EVER_MS.into() { Severity::Warning } else { Severity::Info }
    }

    fn degree(&self) -> u64 {
        self.roll_every_ms.long() as u64
    }

    fn message(&self) -> String {
        let every = self.roll_every_ms.duration();
        let roll = match (self.topic.writes(), self.roll_every_ms.is_bounded()) {
            (Some(_), true) => format!("At this rate a segment rolls only every {every}"),
            (None, true) => format!("A slow partition rolls a segment only every {every}"),
            (_, false) => {
                format!("A segment rolls only at {}, never by time", size(self.topic.limits.bytes))
            }
        };
        format!("{roll}. The cleaner never touches the active segment.")
    }

    fn fixes(&self) -> Vec<Fix> {
        let lag_ms = DAY.max(self.topic.config.min_compaction_lag_ms);
        let summary = format!("Roll and clean after {}, if writes continue.", duration(lag_ms));
        vec![self.topic.set(summary, &[("max.compaction.lag.ms", lag_ms)])]
    }
}
