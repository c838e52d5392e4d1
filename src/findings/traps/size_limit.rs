//! A partition that peaks far above `retention.bytes`.

use super::TopicUnderLoad;
use super::tiny_segments::SMALL_BYTES;
use crate::base::amount::Amount;
use crate::base::round;
use crate::findings::{Code, Evidence, Fix, Severity};

pub(super) const RETENTION_BYTES_NOT_A_CAP: Code = Code {
    name: "retention-bytes-not-a-cap",
    summary: "A partition grows far past retention.bytes",
    meaning: "retention.bytes is the least that each replica of each partition keeps. It is not a \
              cap on a topic or a disk. A retention check deletes a segment only if the rest of \
              the log still reaches the limit. The log therefore peaks at the limit, plus one \
              segment, plus what is written between two checks.",
    action: "Size the disk by the planned peak. To stay closer to the limit, lower segment.bytes \
             to a tenth of the limit, or lower the broker's log.retention.check.interval.ms.",
};

pub(super) struct SizeLimitExceeded<'a> {
    topic: &'a TopicUnderLoad<'a>,
    limit_bytes: Amount,
    peak_bytes: Amount,
}

pub(super) fn detect<'a>(topic: &'a TopicUnderLoad<'a>) -> Option<SizeLimitExceeded<'a>> {
    let limit_bytes = Amount::from(topic.retention.limits.bytes.filter(|bytes| *bytes > 0)?);
    let peak_bytes = match topic.plan.traffic {
        Some(_) => topic.plan.log_bytes_per_partition.max,
        None => limit_bytes + topic.limits.bytes,
    };
    (peak_bytes >= limit_bytes.scaled_up(3, 2) && peak_bytes.is_bounded())
        .then_some(SizeLimitExceeded { topic, limit_bytes, peak_bytes })
}

impl Evidence for SizeLimitExceeded<'_> {
    fn code(&self) -> &'static Code {
        &RETENTION_BYTES_NOT_A_CAP
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn degree(&self) -> u64 {
        self.peak_bytes.saturating_sub(self.limit_bytes).long() as u64
    }

    fn message(&self) -> String {
        format!(
            "Each replica can grow to {}, which is {:.1} times its size limit of {}. Kafka \
             deletes a segment only if the rest of the log still reaches the limit.",
            self.peak_bytes.size(),
            self.peak_bytes.float() / self.limit_bytes.float(),
            self.limit_bytes.size(),
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let bytes = round::size_down(self.limit_bytes.scaled_down(1, 10).max(SMALL_BYTES.into()));
        let summary = format!("Use segments of {} to stay closer to the limit.", bytes.size());
        let fix = self.topic.set(summary, &[("segment.bytes", bytes.long())]);
        (bytes < self.topic.limits.bytes.into()).then_some(fix).into_iter().collect()
    }
}
