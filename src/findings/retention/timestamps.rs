//! Timestamps that do not say when their records were written: wrong units, old, or missing.

use super::future;
use crate::base::text::count;
use crate::base::units::{HOUR, duration, size, time};
use crate::findings::retention::answer::limit_phrase;
use crate::findings::{Code, Finding, Fix, Severity};
use crate::model::Segment;
use crate::settings::Certainty;
use crate::state::clock::{DATES, WrongUnit, is_date, mtimes_look_copied, written_by};
use crate::state::{AgeBasis, PartitionView};

pub const WRONG_UNIT: Code = Code {
    name: "timestamp-unit",
    summary: "Timestamps are not in milliseconds",
    meaning: "Kafka reads every timestamp as milliseconds since 1970. Seconds fall in January \
              1970, so the records expire at once and the next check deletes them. Microseconds \
              and nanoseconds fall tens of thousands of years ahead, so nothing is ever deleted \
              by time, and segments roll far too often.",
    action: "Mend the producer, or set message.timestamp.type=LogAppendTime. That helps only new \
             records. Records dated far ahead go only by retention.bytes or kafka-delete-records; \
             records dated 1970 stay only under retention.ms=-1.",
};

pub const OLD_EVENT_TIME: Code = Code {
    name: "old-event-time",
    summary: "Records arrive already old, so retention takes them early",
    meaning: "Retention counts from a record's timestamp, not from its arrival. A replay, a \
              mirror or a backfill that keeps the original times writes records that have used up \
              part or all of their retention, and the next check may delete them before any \
              consumer has read them. The evidence is a file written long after its newest \
              timestamp. A copy that lost its mtimes looks the same.",
    action: "Raise retention.ms for as long as the replay runs, or set \
             message.timestamp.type=LogAppendTime. To rule out a copy, take it again with tar, \
             rsync -a or cp -p.",
};

pub const NO_TIMESTAMP: Code = Code {
    name: "no-timestamp",
    summary: "Records have no timestamp, so the file's mtime decides",
    meaning: "Format v0 has no timestamps, and some clients send -1. A segment without any ages \
              from its .log file's mtime. A copy that lost its mtimes cannot be judged, and a \
              segment that is replicated anew or restored from a backup starts its life again.",
    action: "Set the client's protocol version, or message.timestamp.type=LogAppendTime. Copy \
             such partitions with tar, rsync -a or cp -p.",
};

fn broker_time(log: &PartitionView<'_>) -> Option<Fix> {
    let summary = "Let the broker stamp each record as it arrives. This helps only new records, \
                   and consumers no longer see the producer's time. Look again after the next \
                   roll.";
    let change = [("message.timestamp.type", Some("LogAppendTime".to_owned()))];
    log.alter(summary.to_owned(), &change).filter(|_| !log.config().log_append_time)
}

/// A timestamp of the segment that is decades from the time of its writing, and the unit that
/// explains it, if any does.
fn odd_timestamp(segment: &Segment, now_ms: i64) -> Option<(i64, Option<(WrongUnit, i64)>)> {
    let far =
        |timestamp: &i64| timestamp.abs_diff(written_by(segment, now_ms)) > DATES.start as u64;
    let mut odd =
        [segment.max_timestamp(), segment.log.min_timestamp].into_iter().flatten().filter(far);
    odd.find_map(|timestamp| match WrongUnit::of(timestamp) {
        None if timestamp >= DATES.start / 1000 => None,
        unit => Some((timestamp, unit)),
    })
}

/// Reports timestamps in seconds, microseconds or nanoseconds, or near zero.
pub fn wrong_unit(log: &PartitionView<'_>) -> Option<Finding> {
    let segments = log.partition.segments.iter().enumerate();
    let odd: Vec<_> = segments
        .filter_map(|(index, segment)| Some((index, odd_timestamp(segment, log.now_ms)?)))
        .collect();
    let (&(first, (timestamp, unit)), &(last, _)) = odd.first().zip(odd.last())?;
    let (first_segment, last_segment) =
        (&log.partition.segments[first], &log.partition.segments[last]);
    let first_offset = first_segment
        .log
        .ahead
        .as_ref()
        .map_or(first_segment.base_offset, |ahead| ahead.first_offset);
    let last_offset = last_segment
        .log
        .ahead
        .as_ref()
        .map(|ahead| ahead.last_offset)
        .or(last_segment.log.last_offset)?;
    let reading = match unit {
        Some((unit, meant_ms)) => {
            format!("seem to be in {}: {timestamp} would be {}", unit.name(), time(meant_ms))
        }
        None => format!("are near zero, such as {timestamp}"),
    };
    let ahead = timestamp > log.now_ms;
    let bytes = log.bytes_of(first..if ahead { log.states.len() } else { last + 1 });
    let effect = match (ahead, log.limits.ms) {
        (true, Some(_)) => {
            format!("Waiting will not help: {} from there on will never go by time.", size(bytes))
        }
        (true, None) => "No time limit applies now, and none could delete them.".to_owned(),
        (false, None) => "They stay only because no time limit applies; any would delete them at \
                          once."
            .to_owned(),
        (false, Some(_)) if log.fates[first].due => {
            "The next retention check deletes them.".to_owned()
        }
        (false, Some(_)) => "They have expired already, and stay only while a newer record keeps \
                             their segment."
            .to_owned(),
    };
    let message = format!(
        "Timestamps between offsets {first_offset} and {last_offset} {reading}, but Kafka reads \
         it as {}. {effect}",
        time(timestamp)
    );
    let rescue = "Keep what is here until it has been read. The log then grows without limit, so \
                  put the old value back afterwards.";
    let way_out = match ahead {
        true => future::trim_through(log, last),
        false => log
            .limits
            .ms
            .and_then(|_| log.alter(rescue.to_owned(), &[("retention.ms", Some("-1".to_owned()))])),
    };
    let finding =
        log.finding_in(first, &WRONG_UNIT, Severity::Warning, message).at_offset(first_offset);
    Some(finding.holding(bytes).with_fix(broker_time(log)).with_fix(way_out))
}

/// Reports the newest segment whose records had used up half their retention when they arrived.
pub fn old_event_time(log: &PartitionView<'_>) -> Option<Finding> {
    let retention_ms = log.limits.ms?;
    let lag = |(index, segment): (usize, &Segment)| {
        let newest =
            segment.max_timestamp().filter(|newest| is_date(*newest) && !log.is_cleaned(index))?;
        let mtime_ms =
            segment.mtime_ms.filter(|mtime| *mtime <= log.now_ms.saturating_add(HOUR))?;
        Some((index, newest, mtime_ms.saturating_sub(newest)))
            .filter(|(.., lag)| *lag > HOUR.max(retention_ms / 2))
    };
    let late: Vec<_> = log.partition.segments.iter().enumerate().filter_map(lag).collect();
    let &(index, newest_ms, lag_ms) = late.last()?;
    let (on_arrival, copied) =
        (lag_ms > retention_ms, mtimes_look_copied(log.partition, log.now_ms));
    if copied && !(on_arrival && log.certainty() == Certainty::Known) {
        return None;
    }
    let effect = match on_arrival {
        true => format!("they had expired on arrival, under {}", limit_phrase(log)),
        false => {
            format!("they get only {} of {}", duration(retention_ms - lag_ms), limit_phrase(log))
        }
    };
    let doubt = if copied {
        " All files here have nearly the same mtime, so this may just be a copy that lost them."
    } else {
        ""
    };
    let message = format!(
        "Segment {} was last written {} after its newest timestamp, {}: {effect}.{doubt}",
        log.states[index].base_offset,
        duration(lag_ms),
        time(newest_ms)
    );
    let severity =
        if copied || !on_arrival { Severity::Info } else { log.if_trusted(Severity::Warning) };
    let bytes =
        late.iter().map(|(index, ..)| log.states[*index].size_bytes).fold(0, u64::saturating_add);
    let longer = retention_ms.saturating_add(lag_ms);
    let summary = format!(
        "Keep such records for the intended {} by raising the retention to {}.",
        duration(retention_ms),
        duration(longer)
    );
    let raise =
        log.alter(summary, &[("retention.ms", Some(longer.to_string()))]).filter(|_| !copied);
    let finding = log
        .finding_in(index, &OLD_EVENT_TIME, severity, message)
        .at_offset(log.states[index].base_offset);
    Some(finding.holding(bytes).with_fix(raise).with_fix(broker_time(log).filter(|_| !copied)))
}

/// Reports segments that age by their mtime, and batches without a timestamp among others.
pub fn no_timestamp(log: &PartitionView<'_>) -> Option<Finding> {
    let segments = &log.partition.segments;
    let bare = |segment: &Segment| segment.log.first.is_some() && segment.max_timestamp().is_none();
    let bare_batches =
        |segment: &Segment| segment.log.counts.map_or(0, |counts| counts.batches_without_timestamp);
    // The cleaner leaves a batch that it has emptied without a timestamp.
    let lacks = |index: &usize| {
        bare(&segments[*index]) || (bare_batches(&segments[*index]) > 0 && !log.is_cleaned(*index))
    };
    let first = (0..segments.len()).find(lacks)?;
    let by_mtime: Vec<usize> = (0..segments.len())
        .filter(|i| bare(&segments[*i]) && log.age_basis(*i) == AgeBasis::Mtime)
        .collect();
    let bytes =
        by_mtime.iter().map(|index| log.states[*index].size_bytes).fold(0, u64::saturating_add);

    let mut message = match by_mtime.first() {
        Some(&index) => format!(
            "There is no timestamp at all in {} ({}), so the mtime decides, which for segment {} \
             is {}.",
            count(by_mtime.len(), "segment"),
            size(bytes),
            segments[index].base_offset,
            time(log.states[index].timestamp_ms)
        ),
        None => format!(
            "There is no timestamp in {}. The other records of a segment decide when it goes.",
            count(segments.iter().map(bare_batches).fold(0, u64::saturating_add), "batch")
        ),
    };
    let lost = by_mtime.iter().any(|index| !is_date(log.states[*index].timestamp_ms))
        || log.partition.newest_mtime_ms() > Some(log.now_ms.saturating_add(HOUR));
    let judged = !by_mtime.is_empty() && log.limits.ms.is_some();
    if judged && (lost || mtimes_look_copied(log.partition, log.now_ms)) {
        message += " The mtimes look like those of a copy. If they are, when this goes cannot be \
                    told from it.";
    }
    let severity = if judged && lost { Severity::Warning } else { Severity::Info };
    Some(
        log.finding_in(first, &NO_TIMESTAMP, severity, message)
            .at_offset(segments[first].base_offset)
            .holding(bytes),
    )
}
