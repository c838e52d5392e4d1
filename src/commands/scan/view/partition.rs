//! One partition: its answer and its segments.

use super::{View, method, what_if};
use crate::base::text::grouped;
use crate::base::units::{short_time, size};
use crate::doc::Doc;
use crate::rules::roll::RollReason;
use crate::state::Assessment;
use crate::state::assessment::SegmentRow;

/// Of a long table, this many rows are shown at each end.
const END_ROWS: usize = 8;
const TITLES: [&str; 7] =
    ["offsets", ">records", ">size", "oldest (UTC)", "newest", "rolled", "deletable"];

/// The answer, its first sentence in bold.
pub fn answer(doc: &mut Doc, sentences: &[String]) {
    if let Some((first, rest)) = sentences.split_first() {
        doc.verdict(first);
        if !rest.is_empty() {
            doc.text(rest.join(" "));
        }
    }
}

/// Draws one partition in full.
pub fn draw(doc: &mut Doc, verdict: &Assessment<'_>, view: View) {
    answer(doc, &verdict.answer());
    what_if::of_partition(doc, verdict);
    doc.section("Segments");
    segments(doc, verdict, view);
    doc.section("Figures");
    let partition = verdict.log.partition;
    let leftovers = partition.leftovers.iter().map(|leftover| leftover.usage).sum();
    if verdict.known_bytes(0).is_some() {
        method::disk(doc, partition.usage, leftovers);
    }
    method::handles(doc, [verdict]);
    method::batches(doc, verdict.counts());
    method::settings(doc, &verdict.log);
}

fn segments(doc: &mut Doc, verdict: &Assessment<'_>, view: View) {
    let segments: Vec<SegmentRow<'_>> = verdict.segments().collect();
    if segments.is_empty() {
        return;
    }
    // The first segment that stays is what the answer is about.
    let first_kept = verdict.log.due_count();
    let shown = |place: usize, segment: &SegmentRow<'_>| {
        view.all
            || place < END_ROWS
            || place + END_ROWS >= segments.len()
            || segment.index == first_kept
            || segments.len() <= 3 * END_ROWS
    };
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut hidden = 0;
    for (place, segment) in segments.iter().enumerate() {
        if !shown(place, segment) {
            hidden += 1;
            continue;
        }
        if std::mem::take(&mut hidden) > 0 {
            rows.push(vec!["…".to_owned()]);
        }
        rows.push(row(verdict, segment));
    }
    let left_out = segments.len() - rows.iter().filter(|row| row.len() > 1).count();

    doc.table(&TITLES, rows);
    if left_out > 0 {
        doc.note(format!(
            "{} of {} segments are left out; --all shows them.",
            grouped(left_out),
            grouped(segments.len())
        ));
    }
    if segments.iter().any(|segment| {
        segment.max_timestamp.is_none()
            && segment.mtime_ms.is_some()
            && segment.size_bytes > Some(segment.padding_bytes)
    }) {
        doc.note("A time with * is the file's mtime.");
    }
}

fn row(verdict: &Assessment<'_>, segment: &SegmentRow<'_>) -> Vec<String> {
    let dash = || "-".to_owned();
    let bytes = verdict.log.states[segment.index].size_bytes;
    let offsets = match (segment.file_name, segment.first_offset.zip(segment.last_offset)) {
        (Some(name), _) if verdict.log.partition.is_loose_files() => name.to_owned(),
        (_, Some((first, last))) => format!("{first}-{last}"),
        (_, None) => format!("{}-", segment.base_offset),
    };
    let oldest = segment.min_timestamp.map(short_time);
    let newest = match (segment.max_timestamp.map(short_time), &oldest) {
        // The year is left out where the column beside it has the same.
        (Some(newest), Some(oldest))
            if newest.get(..5) == oldest.get(..5) && newest.contains(':') =>
        {
            newest[5..].to_owned()
        }
        (Some(newest), _) => newest,
        (None, _) => segment
            .mtime_ms
            .filter(|_| bytes > 0)
            .map_or_else(dash, |mtime| short_time(mtime) + "*"),
    };
    let rolled = match segment.roll_reason {
        _ if verdict.log.partition.is_loose_files() => "-",
        _ if segment.active => "active",
        Some(RollReason::OffsetIndexFull | RollReason::TimeIndexFull) => "index",
        Some(reason) => reason.label(),
        None if verdict.log.is_cleaned(segment.index) => "cleaned",
        None => "?",
    };
    let fate = segment.retention;
    let deletable = match (fate.reason, fate.deletable_at_ms) {
        (Some(reason), _) if fate.due => format!("now, {}", reason.label()),
        (_, Some(at_ms)) => short_time(at_ms),
        _ if bytes == 0 || !verdict.log.is_served() => dash(),
        _ if verdict.log.states[segment.index].timestamp_ms == i64::MAX => "?".to_owned(),
        _ if verdict.log.limits.ms.is_some() => "held".to_owned(),
        _ if verdict.log.limits.bytes.is_some() => "only by size".to_owned(),
        _ => "never".to_owned(),
    };
    let deletable = fate.blocked_by.map_or(deletable, |blocker| format!("after {blocker}"));
    let records = segment.records.map_or_else(dash, grouped);
    vec![
        offsets,
        records,
        verdict.known_bytes(bytes).map_or_else(dash, size),
        oldest.unwrap_or_else(dash),
        newest,
        rolled.to_owned(),
        deletable,
    ]
}
