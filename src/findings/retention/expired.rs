//! Expired records that a segment keeps, because its newest record has not expired.

use super::{fixes, in_segment, is_far_past, warning_if_trusted};
use crate::base::units::{DAY, HOUR, MINUTE, duration, size, time};
use crate::findings::{Code, Evidence, Finding, Fix, Severity, Unchecked};
use crate::model::Coverage;
use crate::rules::retention::check_interval_ms;
use crate::rules::roll::RollLimits;
use crate::settings::Certainty;
use crate::state::clock::WrongUnit;
use crate::state::{Assessment, PartitionView};

pub const CODE: Code = Code {
    name: "expired-records-retained",
    summary: "Records are past their retention, and their segment keeps them",
    meaning: "Kafka deletes whole segments, and only when a segment's newest record has expired. A \
              quiet partition can take a week to roll a segment, and each write postpones the \
              deletion. A record therefore lives for up to segment.ms plus retention.ms plus one \
              check interval. Nearly every healthy partition has some expired records, so this is \
              a warning only when they exceed the retention by more than an hour and more than half.",
    action: "Lower segment.ms on the topic, to about a tenth of the retention. It takes effect at \
             the next write. Each segment costs a file descriptor and up to two memory maps, and \
             klogscan plan shows that trade-off.",
};

pub const AGE_UNKNOWN: Code = Code {
    name: "record-age-unknown",
    summary: "The oldest record may be far past its retention",
    meaning: "A listing shows when a segment was last written, but not when its first record was. \
              All records are in the active segment, and segment.ms is longer than the retention, \
              so the first record can be much older than the retention allows.",
    action: "Lower segment.ms on the topic, to about a tenth of the retention. To learn the real \
             age, run klogscan on the partition directory itself.",
};

/// The values of `segment.ms` that are proposed.
const ROUND_MS: [i64; 9] =
    [MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 6 * HOUR, 12 * HOUR, DAY];

/// The oldest record that a check now would leave has expired.
struct ExpiredRecords<'a> {
    log: &'a PartitionView<'a>,
    index: usize,
    oldest_ms: i64,
    over_ms: i64,
    retention_ms: i64,
    deleted_at_ms: Option<i64>,
}

/// A listing of one active segment that may span more than the retention.
struct UnknownAge<'a> {
    log: &'a PartitionView<'a>,
    retention_ms: i64,
}

/// Reports the oldest expired record that stays, unless another finding has its cause.
pub fn find(assessment: &Assessment<'_>) -> Option<Finding> {
    let log = &assessment.log;
    let retention_ms = log.limits.ms?;
    let (index, oldest_ms) = log.oldest_from(log.due_count())?;
    let over_ms = log.now_ms.saturating_sub(oldest_ms).saturating_sub(retention_ms);
    let has_other_cause = log.future_record(index).is_some()
        || log.blocking_high_watermark().is_some()
        || log.due_if_uploaded() > index
        || WrongUnit::of(oldest_ms).is_some();
    if over_ms <= 0 || has_other_cause {
        return None;
    }
    let with_writes = assessment.forecast.deletions[index].map(|deletion| deletion.at_ms);
    let deleted_at_ms = with_writes.or(log.fates[index].deletable_at_ms);
    let evidence = ExpiredRecords { log, index, oldest_ms, over_ms, retention_ms, deleted_at_ms };
    let segment = &log.partition.segments[index];
    let first_offset = segment.log.first.map_or(segment.base_offset, |first| first.base_offset);
    let finding = in_segment(&evidence, log, index).at_offset(first_offset);
    Some(finding.holding(log.expired_bytes(index)).ending(deleted_at_ms))
}

/// Reports an unread active segment that holds all the records and may span more than the retention.
pub fn find_unknown_age(log: &PartitionView<'_>) -> Option<Finding> {
    let retention_ms = log.limits.ms.filter(|ms| RollLimits::of(log.config()).ms > *ms)?;
    let index = log.oldest_kept().filter(|index| log.is_active(*index))?;
    let facts = &log.partition.segments[index].log;
    (facts.coverage == Coverage::Unread && facts.damage.is_empty())
        .then(|| in_segment(&UnknownAge { log, retention_ms }, log, index))
}

/// Rolls at about a tenth of the retention, if the log does not already.
fn roll_sooner(log: &PartitionView<'_>, retention_ms: i64) -> Option<Fix> {
    let target = (retention_ms / 10).max((retention_ms / 2).min(10 * MINUTE));
    let segment_ms = ROUND_MS.into_iter().rfind(|ms| *ms <= target).unwrap_or(MINUTE);
    let life_ms =
        retention_ms.saturating_add(segment_ms).saturating_add(check_interval_ms(log.config()));
    let summary = format!(
        "Set segment.ms={segment_ms} ({}). New records then {} at most {}.",
        duration(segment_ms),
        if log.limits.tiered { "stay on this disk" } else { "live" },
        duration(life_ms)
    );
    let helps =
        RollLimits::of(log.config()).ms > segment_ms && log.certainty() != Certainty::Unknown;
    fixes::set(log, summary, "segment.ms", segment_ms).filter(|_| helps)
}

impl Evidence for ExpiredRecords<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        let is_far = is_far_past(self.over_ms, self.retention_ms);
        if is_far { warning_if_trusted(self.log) } else { Severity::Info }
    }

    fn message(&self) -> String {
        let (log, state) = (self.log, self.log.states[self.index]);
        let peak = log.partition.segments[self.index].log.peak;
        let newest =
            peak.map_or("last write".into(), |it| format!("newest record (offset {})", it.offset));
        let deleted = self
            .deleted_at_ms
            .map(|at_ms| format!(" It will be deleted at about {}.", time(at_ms)));
        format!(
            "Records from {} are {} past {}. About {} of segment {} has expired, but the segment's \
             {newest} is from {}.{}",
            time(self.oldest_ms),
            duration(self.over_ms),
            log.retention_phrase(),
            size(log.expired_bytes(self.index)),
            state.base_offset,
            time(state.timestamp_ms),
            deleted.unwrap_or_default()
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let is_far = is_far_past(self.over_ms, self.retention_ms);
        roll_sooner(self.log, self.retention_ms).into_iter().filter(|_| is_far).collect()
    }
}

impl Evidence for UnknownAge<'_> {
    fn code(&self) -> &'static Code {
        &AGE_UNKNOWN
    }

    fn severity(&self) -> Severity {
        warning_if_trusted(self.log)
    }

    fn message(&self) -> String {
        format!(
            "The oldest record may be far past {}. All records are in the active segment, which \
             can stay open for {} (segment.ms).",
            self.log.retention_phrase(),
            duration(RollLimits::of(self.log.config()).ms)
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        roll_sooner(self.log, self.retention_ms).into_iter().collect()
    }

    fn gap(&self) -> Option<Unchecked> {
        Some(Unchecked::gap("the age of the oldest record", "a listing shows only the last write"))
    }
}
