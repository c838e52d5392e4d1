//! The report of `klogscan simulate`.

mod drawings;

use crate::base::text::{count, grouped, list};
use crate::base::units::{DAY, HOUR, MINUTE, SECOND, duration, size};
use crate::doc::{Doc, Table};
use crate::findings::{Finding, Severity};
use crate::sim::{ConsumerOutcome, Report, SegmentLife};

/// How many segments are shown, unless all are asked for.
const SHOWN: usize = 12;
/// The columns of the table of segments.
const TITLES: [&str; 8] =
    [">segment", ">size", ">rolled at", "?by", ">deleted at", "?by", "?>shortest life", ">longest"];

/// Draws a simulation.
pub fn draw(doc: &mut Doc, report: &Report, found: &[Finding]) {
    if found.iter().any(|finding| finding.severity == Severity::Error) {
        doc.lead_with(found);
    }
    doc.verdict(lifetimes(report));
    if report.is_unchecked {
        doc.line("Cause", "log.cleaner.enable is false. Only the cleaner applies retention to a topic whose policy has compact.");
    }
    events(doc, report);
    doc.line("Peak", peak(report));
    if let Some(remote) = &report.remote {
        let (held, peak) = (count(remote.segments, "segment"), size(remote.peak_bytes));
        doc.line(
            "Remote",
            format!("{} in {held} at the end. The peak is {peak}.", size(remote.bytes)),
        );
    }
    report.consumers.iter().for_each(|outcome| doc.line("Consumer", consumer(outcome)));
    let or_none = |ms: Option<i64>| ms.map_or("none".to_owned(), duration);
    doc.tiles(&[
        (
            if report.remote.is_some() { "local.retention.ms" } else { "retention.ms" },
            or_none(report.retention_ms),
        ),
        ("Longest life", or_none(report.longest_lifetime_ms.max(report.oldest_record_age_ms))),
        ("Peak on disk", size(report.peak_disk_bytes)),
        ("Rolls", grouped(report.rolls.len())),
        ("Deletions", grouped(report.deletions.len())),
    ]);
    doc.findings(found);
    if report.appended_batches > 0 {
        drawings::segments(doc, report);
        drawings::disk(doc, report);
        doc.details("Segments");
        doc.add_table(Table::new(&TITLES, report.segments.iter().map(row)).first(SHOWN, "segment"));
    }
}

/// How long records live.
fn lifetimes(report: &Report) -> String {
    let limit = limits(report);
    let oldest_ms = report.oldest_record_age_ms;
    match (report.shortest_lifetime_ms.zip(report.longest_lifetime_ms), oldest_ms) {
        (Some((shortest, longest)), _) => {
            let (from, to) = (duration(shortest), duration(longest));
            let span = if from == to { from } else { format!("from {from} to {to}") };
            let older = oldest_ms.filter(|ms| *ms > longest).map(duration);
            let older = older.map(|age| format!(" The oldest record at the end is {age} old."));
            format!("Records live {span}{limit}.{}", older.unwrap_or_default())
        }
        (None, Some(ms)) => {
            format!(
                "Nothing is deleted. The oldest record is {} old at the end{limit}.",
                duration(ms)
            )
        }
        (None, None) => "No record reaches the log.".to_owned(),
    }
}

/// The clause that names the retention limits, if there are any.
fn limits(report: &Report) -> String {
    let verb = if report.changes_at_ms.is_empty() { "is" } else { "starts at" };
    let local = (report.retention_ms, report.retention_bytes);
    let (ms, bytes) =
        report.remote.as_ref().map_or(local, |it| (it.retention_ms, it.retention_bytes));
    let time = ms.map(|ms| format!("retention.ms {verb} {}", duration(ms)));
    let bytes = bytes.map(|bytes| format!("retention.bytes {verb} {}", size(bytes)));
    match list(time.into_iter().chain(bytes), 2) {
        none if none.is_empty() => none,
        limits => format!(", where {limits}"),
    }
}

/// What is written, rolled and deleted.
fn events(doc: &mut Doc, report: &Report) {
    let (span, batches) = (duration(report.duration_ms), count(report.appended_batches, "batch"));
    doc.line("Written", format!("{batches} in {span}."));
    let line = |segments: usize, why: Option<String>, from: &str| {
        why.map_or("No segment.".into(), |why| {
            format!("{}{from}, {why}.", count(segments, "segment"))
        })
    };
    let rolls = tally(report.rolls.iter().map(|roll| roll.reason.label()));
    doc.line("Rolled", line(report.rolls.len(), rolls, ""));
    let deletions = tally(report.deletions.iter().map(|deletion| deletion.reason.label()));
    let from = if report.remote.is_some() { " from the local disk" } else { "" };
    doc.line("Deleted", line(report.deletions.len(), deletions, from));
}

/// `by time`, or `3 by size and 1 by time`.
fn tally(reasons: impl Iterator<Item = &'static str>) -> Option<String> {
    let mut counts: Vec<(&str, u64)> = Vec::new();
    for reason in reasons {
        match counts.iter_mut().find(|(seen, _)| *seen == reason) {
            Some((_, times)) => *times += 1,
            None => counts.push((reason, 1)),
        }
    }
    match counts[..] {
        [] => None,
        [(reason, _)] => Some(format!("by {reason}")),
        _ => Some(list(
            counts.iter().map(|(why, n)| format!("{} by {why}", grouped(n))),
            counts.len(),
        )),
    }
}

/// How large the log gets.
fn peak(report: &Report) -> String {
    let (bytes, segments) = (size(report.peak_log_bytes), count(report.peak_segments, "segment"));
    let mut text = format!("{bytes} in {segments}");
    if let Some(limit) = report.retention_bytes.filter(|limit| *limit > 0) {
        text +=
            &format!(", {:.1} times the size limit", report.peak_log_bytes as f64 / limit as f64);
    }
    match size(report.peak_disk_bytes) {
        on_disk if on_disk == bytes => text + ".",
        on_disk => format!("{text}. With the files that wait for removal, {on_disk}."),
    }
}

/// What a consumer loses, and its lag.
fn consumer(outcome: &ConsumerOutcome) -> String {
    let outage = match outcome.down_from_ms.zip(outcome.down_until_ms) {
        Some((from, i64::MAX)) => format!(", down from {},", elapsed(from)),
        Some((from, until)) => {
            format!(", down for {} from {},", duration(until - from), elapsed(from))
        }
        None => String::new(),
    };
    let loss = match outcome.first_loss_at_ms {
        Some(at_ms) => {
            format!("{}, the first at {}", count(outcome.lost_records, "record"), elapsed(at_ms))
        }
        None => "nothing".to_owned(),
    };
    let (name, peak, last) = (&outcome.name, grouped(outcome.peak_lag), grouped(outcome.final_lag));
    format!("{name}{outage} loses {loss}. Its lag peaks at {peak} and ends at {last}.")
}

/// How long a segment's first record lives, or has lived by the end.
fn life_ms(segment: &SegmentLife, report: &Report) -> Option<i64> {
    Some(segment.deleted_at_ms.unwrap_or(report.duration_ms) - segment.first_append_ms?)
}

/// The first of the segments whose records live longest.
fn longest_life(segments: &[SegmentLife], report: &Report) -> usize {
    (0..segments.len()).rev().max_by_key(|index| life_ms(&segments[*index], report)).unwrap_or(0)
}

/// The segment whose records live longest, and its neighbours.
fn around_longest_life(report: &Report) -> &[SegmentLife] {
    let all = &report.segments;
    let first = longest_life(all, report).saturating_sub(2).min(all.len().saturating_sub(SHOWN));
    &all[first..all.len().min(first + SHOWN)]
}

/// One segment, under [`TITLES`].
fn row(segment: &SegmentLife) -> Vec<String> {
    let time = |at_ms: Option<i64>| at_ms.map_or_else(|| "-".to_owned(), elapsed);
    let lived = |append_ms: Option<i64>| Some(duration(segment.deleted_at_ms? - append_ms?));
    vec![
        segment.base_offset.to_string(),
        size(segment.size_bytes),
        time(segment.closed_at_ms),
        segment.roll_reason.map_or("", |reason| reason.label()).to_owned(),
        time(segment.deleted_at_ms),
        segment.delete_reason.map_or("", |reason| reason.label()).to_owned(),
        lived(segment.last_append_ms).unwrap_or_default(),
        lived(segment.first_append_ms).unwrap_or_default(),
    ]
}

/// A time since the start, in full: `01:10:30`, `7d 00:01:00`, `00:00:02.500`.
fn elapsed(ms: i64) -> String {
    let days = if ms >= DAY { format!("{}d ", ms / DAY) } else { String::new() };
    let fraction = if ms % SECOND > 0 { format!(".{:03}", ms % SECOND) } else { String::new() };
    let (hours, minutes, seconds) = (ms % DAY / HOUR, ms % HOUR / MINUTE, ms % MINUTE / SECOND);
    format!("{days}{hours:02}:{minutes:02}:{seconds:02}{fraction}")
}
