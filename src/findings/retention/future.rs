//! A timestamp in the future, which holds its own segment and every later one.

use crate::base::text::count;
use crate::base::units::{HOUR, MINUTE, duration, size, time};
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::model::{Coverage, Peak};
use crate::settings::{Certainty, is_internal};
use crate::state::PartitionView;
use crate::state::clock::{WrongUnit, written_by};

pub const CODE: Code = Code {
    name: "future-timestamp",
    summary: "A record dated in the future blocks deletion",
    meaning: "A segment expires by its largest timestamp, and the time pass stops at the first \
              segment that it cannot delete. So one record from a producer with a wrong clock \
              keeps its own segment, and every later one, until that date plus the retention has \
              passed. If it is in a segment's first batch, it also keeps that segment from \
              rolling by time.",
    action: "Mend the producer, and set message.timestamp.after.max.ms or \
             message.timestamp.type=LogAppendTime, which protect only new writes. To free the \
             space now, move the log start past that segment with kafka-delete-records, or set \
             retention.bytes, since the size pass ignores timestamps. Both destroy the records in \
             that segment.",
};

/// The record that keeps the segment at `index` by being dated after it was written.
pub fn holding(log: &PartitionView<'_>, index: usize) -> Option<Peak> {
    let segment = &log.partition.segments[index];
    let peak = segment.log.peak.filter(|_| !log.fates[index].due)?;
    let lead_ms = peak.timestamp.saturating_sub(written_by(segment, log.now_ms));
    // Kafka accepts an hour's lead by default. Less matters only when the retention is short.
    let blocks_next = || {
        log.fates.get(index + 1).is_some_and(|next| next.blocked_by == Some(segment.base_offset))
    };
    (lead_ms > HOUR || (lead_ms > MINUTE && blocks_next())).then_some(peak)
}

/// The segments after `index` that have expired and wait for it.
fn queue(log: &PartitionView<'_>, index: usize) -> impl Iterator<Item = usize> {
    (index + 1..log.states.len()).filter(|later| log.fates[*later].blocked_by.is_some())
}

/// Reports the first such record.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let held = (0..log.states.len()).filter_map(|index| Some((index, holding(log, index)?)));
    let mut held = held.filter(|(_, peak)| WrongUnit::of(peak.timestamp).is_none());
    let (index, peak) = held.next()?;
    let segment = &log.partition.segments[index];
    let record = if peak.exact {
        "The record at offset"
    } else {
        "A record in the batch that ends at offset"
    };
    let producer =
        peak.producer_id.map_or("no producer id".to_owned(), |id| format!("producer id {id}"));
    let mut message = format!(
        "{record} {} ({producer}) has the timestamp {}, which is {}: {} after it was written.",
        peak.offset,
        peak.timestamp,
        time(peak.timestamp),
        duration(peak.timestamp.saturating_sub(written_by(segment, log.now_ms)))
    );
    if let Some(ahead) = segment.log.ahead.as_ref().filter(|ahead| ahead.batches > 1) {
        let batches = count(ahead.batches, "batch");
        message += &format!(
            " {batches} between offsets {} and {} are ahead.",
            ahead.first_offset, ahead.last_offset
        );
    }
    let others = held.count();
    if others > 0 {
        message += &format!(" Such a record is also in {}.", count(others, "later segment"));
    }
    let queued_bytes =
        queue(log, index).map(|later| log.states[later].size_bytes).fold(0, u64::saturating_add);
    let ends_at_ms = log.fates[index].deletable_at_ms;
    let behind = match queue(log, index).count() {
        0 => "no expired segment".to_owned(),
        queued => format!("{} ({})", count(queued, "expired segment"), size(queued_bytes)),
    };
    message += &match ends_at_ms {
        Some(at_ms) => format!(
            " It keeps segment {} ({}) until {}, with {behind} queued behind it so far.",
            segment.base_offset,
            size(segment.data_bytes()),
            time(at_ms)
        ),
        None if log.limits.ms.is_some() => {
            " No check by time will get past its segment.".to_owned()
        }
        None => " No time limit applies now, but it would block one.".to_owned(),
    };
    let severity = if log.limits.ms.is_some() { Severity::Warning } else { Severity::Info };
    let finding = log
        .finding_in(index, &CODE, severity, message)
        .at_offset(peak.offset)
        .at_position(peak.position);
    let finding =
        finding.holding(queued_bytes.saturating_add(segment.data_bytes())).ending(ends_at_ms);
    Some(finding.with_fix(prevention(log)).with_fix(trim_through(log, index)))
}

/// Makes the broker refuse such records, if it does not already.
pub fn prevention(log: &PartitionView<'_>) -> Option<Fix> {
    let summary = "Refuse records more than an hour ahead (Kafka 3.6 and later). This protects \
                   only new writes; the producer will get errors until it is mended.";
    let limit = log.settings.get("message.timestamp.after.max.ms");
    let known = limit.is_some_and(|limit| limit.certainty == Certainty::Known);
    let refuses =
        log.config().log_append_time || (known && log.config().timestamp_after_max_ms <= HOUR);
    log.alter(summary.to_owned(), &[("message.timestamp.after.max.ms", Some(HOUR.to_string()))])
        .filter(|_| !refuses)
}

/// Moves the log start past the segment at `index`, after saying what that frees and loses. Never
/// where the settings are unknown, or where old records are state and not history.
pub fn trim_through(log: &PartitionView<'_>, index: usize) -> Option<Fix> {
    let (topic, number) = log.partition.topic.as_deref().zip(log.partition.partition)?;
    let unsafe_here =
        log.certainty() == Certainty::Unknown || log.config().compact || is_internal(topic);
    let end = Some(log.state_end(index)).filter(|end| {
        *end < i64::MAX && log.limits.ms.is_some() && !unsafe_here && !log.fates[index].due
    })?;
    let unblocked = (index + 1..log.states.len())
        .take_while(|later| log.fates[*later].blocked_by.is_some())
        .count();
    let frees = match log.is_active(index) {
        true => "once the active segment has rolled",
        false => "at the next check",
    };
    let summary = format!(
        "Delete all records below offset {end}. This frees {} {frees}, and loses {} for good. The \
         log should then start at offset {end} or later.",
        size(log.bytes_of(log.due_count()..index + 1 + unblocked)),
        unexpired_through(log, index),
    );
    let action = Action::DeleteRecords { topic: topic.to_owned(), partition: number, before: end };
    Some(Fix::new(summary, action))
}

/// How many records in the segments up to `last` have not expired, as exactly as that is known.
fn unexpired_through(log: &PartitionView<'_>, last: usize) -> String {
    let (mut records, mut exact) = (0u64, true);
    let expired =
        |timestamp: i64| log.limits.expiry_ms(timestamp).is_some_and(|at_ms| at_ms <= log.now_ms);
    for (index, segment) in
        log.partition.segments.iter().enumerate().take(last + 1).skip(log.due_count())
    {
        let only_ahead = segment.log.ahead.as_ref().filter(|ahead| {
            segment.log.coverage == Coverage::Whole
                && ahead.others_max_timestamp.is_none_or(expired)
        });
        let all = segment
            .log
            .counts
            .map_or(log.state_end(index).abs_diff(segment.base_offset), |counts| counts.records);
        records = records.saturating_add(match only_ahead {
            _ if expired(log.states[index].timestamp_ms) => continue,
            Some(ahead) => ahead.records,
            None => all,
        });
        let none_expired =
            segment.log.counts.is_some() && !segment.log.min_timestamp.is_some_and(expired);
        exact &= only_ahead.map_or(none_expired, |ahead| ahead.exact);
    }
    format!("{}{}", if exact { "" } else { "up to " }, count(records, "unexpired record"))
}
