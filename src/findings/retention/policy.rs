//! Records that stay because the retention settings do not mean what they seem to.

use super::expired::is_grave;
use crate::base::text::count;
use crate::base::units::{duration, size};
use crate::findings::{Code, Finding, Fix, Severity};
use crate::rules::retention::{Limits, retain};
use crate::settings::{Certainty, LogConfig, is_internal};
use crate::state::PartitionView;

pub const COMPACT_ONLY: Code = Code {
    name: "retention-not-applied",
    summary: "The cleanup policy lacks delete, so neither retention setting applies",
    meaning: "Under cleanup.policy=compact, or an empty policy, Kafka ignores retention.ms and \
              retention.bytes. Compaction keeps the last value of every key without end, however \
              old it is. That is usually the intent, so this is only a note.",
    action: "If old keys should go too, set cleanup.policy=compact,delete. The next check then \
             deletes every segment past the retention, with the only copy of any key that has not \
             been written since. Try it first with --set.",
};

pub const AWAITING_UPLOAD: Code = Code {
    name: "local-retention-exceeded",
    summary: "Segments of a tiered topic are past their local retention",
    meaning: "With tiered storage, local.retention.ms and local.retention.bytes govern this disk, \
              and a segment stays until all of it has been uploaded, even past the total \
              retention. The partition directory does not show what has been uploaded, so the \
              cause cannot be proved offline.",
    action: "Look at the leader's RemoteCopyLagBytes and RemoteCopyErrorsPerSec metrics, and at \
             its log. Moving the leadership restarts a stuck upload.",
};

pub const ABOVE_SIZE_LIMIT: Code = Code {
    name: "above-retention-bytes",
    summary: "The partition is larger than retention.bytes, and that is as designed",
    meaning: "retention.bytes is a floor for each partition, not a cap on the disk. A segment \
              goes only if what remains still reaches the limit, so a busy partition moves \
              between the limit and the limit plus one segment, and further between two checks.",
    action: "Size the volume for the limit plus segment.bytes for every replica on it, or lower \
             segment.bytes. klogscan plan gives the peak.",
};

/// Reports what adding `delete` to the policy would remove at once.
pub fn compact_only(log: &PartitionView<'_>) -> Option<Finding> {
    if log.config().delete || log.limits.tiered || is_internal(log.topic()) {
        return None;
    }
    let limits = Limits::local(&LogConfig { delete: true, ..*log.config() });
    let (_, oldest_ms) = log.oldest_from(0)?;
    let would_go = retain(&log.state(), &limits, log.now_ms).len();
    let expired = limits.expiry_ms(oldest_ms).is_some_and(|at_ms| at_ms <= log.now_ms);
    if !expired && would_go == log.due_count() {
        return None;
    }
    let bytes = log.bytes_of(0..would_go);
    let (policy, with_delete) =
        if log.config().compact { ("compact", "compact,delete") } else { ("empty", "delete") };
    let message = format!(
        "The oldest record is {} old, but cleanup.policy is {policy}, so neither retention.ms nor \
         retention.bytes applies. This does not end by itself.",
        duration(log.now_ms.saturating_sub(oldest_ms))
    );
    let offsets = would_go
        .checked_sub(1)
        .map_or(0, |last| log.state_end(last).abs_diff(log.states[0].base_offset));
    let summary = format!(
        "Adding delete frees {} here at the next check ({}, {}), with the only value of any key \
         not written since. Every partition of the topic is affected.",
        size(bytes),
        count(would_go, "segment"),
        count(offsets, "offset")
    );
    let fix = log.alter(summary, &[("cleanup.policy", Some(with_delete.to_owned()))]);
    let trusted = log.settings.certainty(&["retention.ms"]) != Certainty::Unknown;
    Some(
        log.finding(&COMPACT_ONLY, Severity::Info, message)
            .holding(bytes)
            .with_fix(fix.filter(|_| trusted)),
    )
}

/// Reports local segments that are due, but may be waiting for their upload.
pub fn awaiting_upload(log: &PartitionView<'_>) -> Option<Finding> {
    let due = Some(log.due_count()).filter(|due| *due > 0 && log.limits.tiered)?;
    let bytes = log.bytes_of(0..due);
    let late = |limit_ms| {
        is_grave(
            log.now_ms.saturating_sub(log.states[0].timestamp_ms).saturating_sub(limit_ms),
            limit_ms,
        )
    };
    let grave = log.limits.ms.is_some_and(late)
        || (due > 2 && log.limits.bytes.is_some_and(|limit| bytes > limit));
    let message = format!(
        "The disk still has {} ({}) past {}. The upload is probably not done, which cannot be \
         told offline.",
        count(due, "segment"),
        size(bytes),
        crate::findings::retention::answer::limit_phrase(log)
    );
    let finding = log.finding_in(
        0,
        &AWAITING_UPLOAD,
        if grave { Severity::Warning } else { Severity::Info },
        message,
    );
    Some(
        finding
            .at_offset(log.states[0].base_offset)
            .holding(bytes)
            .with_fix(Fix::advice(AWAITING_UPLOAD.action)),
    )
}

/// Reports a log that a check now would leave above its size limit.
pub fn above_size_limit(log: &PartitionView<'_>) -> Option<Finding> {
    let limit = log.limits.bytes?;
    let kept = log.bytes_of(log.due_count()..log.states.len());
    let excess = kept
        .checked_sub(limit)
        .filter(|excess| *excess > 0 && super::watermark::holding(log).is_none())?;
    let segment_bytes = log.config().segment_bytes.max(0) as u64;
    let message = format!(
        "The log keeps {}, above its retention.bytes of {}, because without its oldest segment it \
         would fall below that. Expect up to {}, and the writes between two checks.",
        size(kept),
        size(limit),
        size(limit.saturating_add(segment_bytes))
    );
    Some(log.finding(&ABOVE_SIZE_LIMIT, Severity::Info, message).holding(excess))
}
