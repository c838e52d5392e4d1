//! Expired records that a segment keeps, because its newest record has not expired.

use super::{future, watermark};
use crate::base::units::{DAY, HOUR, MINUTE, duration, size, time};
use crate::findings::retention::answer::limit_phrase;
use crate::findings::{Code, Finding, Severity};
use crate::rules::retention::check_interval_ms;
use crate::rules::roll::RollLimits;
use crate::settings::Certainty;
use crate::state::clock::WrongUnit;
use crate::state::{Assessment, PartitionView};

pub const CODE: Code = Code {
    name: "expired-records-retained",
    summary: "Records are past their retention, and their segment keeps them",
    meaning: "Kafka deletes whole segments, and only when a segment's newest record has expired. \
              A quiet partition can take a week to roll a segment, and each write renews it, so a \
              record lives for up to segment.ms plus retention.ms plus one check interval. Nearly \
              every healthy partition has some expired records. This is a warning only when they \
              are over by more than an hour and by more than half the retention.",
    action: "Lower segment.ms on the topic, to about a tenth of the retention. It takes effect at \
             the next write. Each segment costs a file descriptor and up to two memory maps; \
             klogscan plan shows the trade-off.",
};

/// The oldest record that a check now would leave, if it has expired.
struct Overshoot {
    index: usize,
    oldest_ms: i64,
    over_ms: i64,
    retention_ms: i64,
}

impl Overshoot {
    fn of(log: &PartitionView<'_>) -> Option<Self> {
        let retention_ms = log.limits.ms?;
        let (index, oldest_ms) = log.oldest_from(log.due_count())?;
        let over_ms = log.now_ms.saturating_sub(oldest_ms).saturating_sub(retention_ms);
        let other_cause = future::holding(log, index).is_some()
            || watermark::holding(log).is_some()
            || WrongUnit::of(oldest_ms).is_some();
        (over_ms > 0 && !other_cause).then_some(Self { index, oldest_ms, over_ms, retention_ms })
    }

    /// The `segment.ms` to advise, if the overshoot is grave and a lower one would end it.
    fn remedy(&self, log: &PartitionView<'_>) -> Option<i64> {
        const ROUND: [i64; 9] = [
            MINUTE,
            5 * MINUTE,
            10 * MINUTE,
            30 * MINUTE,
            HOUR,
            2 * HOUR,
            6 * HOUR,
            12 * HOUR,
            DAY,
        ];
        let target = (self.retention_ms / 10).max((self.retention_ms / 2).min(10 * MINUTE));
        let segment_ms = ROUND.into_iter().rfind(|ms| *ms <= target).unwrap_or(MINUTE);
        let helps =
            RollLimits::of(log.config()).ms > segment_ms && log.certainty() != Certainty::Unknown;
        (helps && is_grave(self.over_ms, self.retention_ms)).then_some(segment_ms)
    }
}

/// Whether an overshoot is more than a healthy partition has.
pub fn is_grave(over_ms: i64, retention_ms: i64) -> bool {
    over_ms > HOUR && over_ms > retention_ms / 2
}

/// What to set, for the opening answer.
pub fn advice_sentence(verdict: &Assessment<'_>) -> Option<String> {
    let segment_ms = Overshoot::of(&verdict.log)?.remedy(&verdict.log)?;
    Some(format!(
        "To keep close to the retention, set segment.ms={segment_ms} ({}).",
        duration(segment_ms)
    ))
}

/// Reports the oldest expired record that stays.
pub fn find(verdict: &Assessment<'_>) -> Option<Finding> {
    let log = &verdict.log;
    let overshoot = Overshoot::of(log)?;
    let Overshoot { index, oldest_ms, over_ms, retention_ms } = overshoot;
    let (segment, state) = (&log.partition.segments[index], log.states[index]);
    let bytes = log.expired_bytes(index);
    let pin = segment
        .log
        .peak
        .map_or("the last write".to_owned(), |peak| format!("offset {}", peak.offset));
    let mut message = format!(
        "Records from {} are {} past {}. About {} of segment {} has expired, and is kept by \
         {pin}, from {}.",
        time(oldest_ms),
        duration(over_ms),
        limit_phrase(log),
        size(bytes),
        state.base_offset,
        time(state.timestamp_ms),
    );
    let ends_at_ms = verdict.forecast.deletions[index]
        .map(|deletion| deletion.at_ms)
        .or(log.fates[index].deletable_at_ms);
    if let Some(at_ms) = ends_at_ms {
        message += &format!(" Left alone, it goes at about {}.", time(at_ms));
    }
    let severity = if is_grave(over_ms, retention_ms) {
        log.if_trusted(Severity::Warning)
    } else {
        Severity::Info
    };

    let fix = overshoot.remedy(log).and_then(|segment_ms| {
        let check_ms = check_interval_ms(log.config());
        let newest_ms = if log.is_active(index) { log.now_ms } else { state.timestamp_ms };
        let summary = format!(
            "Roll every {}, so that no record lives longer than {}. It takes effect at the next \
             write. Look again after {}: this segment should be gone.",
            duration(segment_ms),
            duration(retention_ms.saturating_add(segment_ms).saturating_add(check_ms)),
            time(newest_ms.saturating_add(retention_ms).saturating_add(check_ms)),
        );
        log.alter(summary, &[("segment.ms", Some(segment_ms.to_string()))])
    });
    let first_offset = segment.log.first.map_or(state.base_offset, |first| first.base_offset);
    Some(
        log.finding_in(index, &CODE, severity, message)
            .at_offset(first_offset)
            .holding(bytes)
            .ending(ends_at_ms)
            .with_fix(fix),
    )
}
