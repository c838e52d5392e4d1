//! The table of one partition's segments, and its settings.

use crate::base::text::grouped;
use crate::base::units::{short_time, size};
use crate::doc::{Doc, Table};
use crate::rules::roll::RollReason;
use crate::settings::Certainty;
use crate::state::assessment::SegmentRow;
use crate::state::{Assessment, PartitionView};

/// The most segments that are listed by default.
const SEGMENTS: usize = 12;
const TITLES: [&str; 7] = [
    "offsets",
    "?>records",
    ">size",
    "?oldest (UTC)",
    "newest (UTC)",
    "rolled by",
    "deleted at (UTC)",
];

/// Adds the segments and the settings.
pub fn draw(doc: &mut Doc, assessment: &Assessment<'_>) {
    segments(doc, assessment);
    doc.details("Settings");
    settings(doc, &assessment.log);
}

/// Adds the table of segments, the oldest first.
fn segments(doc: &mut Doc, assessment: &Assessment<'_>) {
    let segments: Vec<SegmentRow<'_>> = assessment.segments().collect();
    let rows = segments.iter().map(|segment| row(assessment, segment));
    doc.section("Segments");
    doc.add_table(Table::new(&TITLES, rows).first(SEGMENTS, "segment").ordered());
    let is_dated_by_mtime = |it: &SegmentRow<'_>| {
        it.max_timestamp.is_none()
            && it.mtime_ms.is_some()
            && it.size_bytes > Some(it.padding_bytes)
    };
    let is_unexplained = |it: &SegmentRow<'_>| rolled_by(assessment, it) == "?";
    let legend = [
        (segments.iter().any(is_dated_by_mtime), "* is the file's mtime."),
        (segments.iter().any(is_unexplained), "? means that the settings do not explain the roll."),
    ];
    let legend: Vec<&str> = legend.into_iter().filter(|it| it.0).map(|it| it.1).collect();
    if !legend.is_empty() {
        doc.note(legend.join(" "));
    }
}

/// The settings that the verdict depends on.
fn settings(doc: &mut Doc, log: &PartitionView<'_>) {
    const KEYS: [&str; 5] =
        ["cleanup.policy", "retention.ms", "retention.bytes", "segment.ms", "segment.bytes"];
    if !log.is_served() {
        return;
    }
    for (label, is_known) in [("Known", true), ("Assumed", false)] {
        let settings = KEYS.iter().filter_map(|key| log.settings.get(key));
        let settings = settings.filter(|it| (it.certainty == Certainty::Known) == is_known);
        let values: Vec<String> =
            settings.map(|it| format!("{}={}", it.key().name, it.winner.human())).collect();
        if !values.is_empty() {
            doc.line(label, values.join(", "));
        }
    }
}

fn rolled_by(assessment: &Assessment<'_>, segment: &SegmentRow<'_>) -> &'static str {
    match segment.roll_reason {
        _ if assessment.log.partition.is_loose_files() => "-",
        _ if segment.active => "(active)",
        Some(RollReason::OffsetIndexFull | RollReason::TimeIndexFull) => "index",
        Some(reason) => reason.label(),
        None if assessment.log.is_cleaned(segment.index) => "cleaner",
        None if assessment.sizes.is_some() => "-",
        None => "?",
    }
}

fn row(assessment: &Assessment<'_>, segment: &SegmentRow<'_>) -> Vec<String> {
    let dash = || "-".to_owned();
    let bytes = assessment.log.states[segment.index].size_bytes;
    let offsets = match (segment.file_name, segment.first_offset.zip(segment.last_offset)) {
        (Some(name), _) if assessment.log.partition.is_loose_files() => name.to_owned(),
        (_, Some((first, last))) => format!("{first}-{last}"),
        (_, None) => format!("{}-", segment.base_offset),
    };
    let oldest = segment.min_timestamp.map(short_time);
    let mtime = segment.mtime_ms.filter(|_| bytes > 0).map(|mtime| short_time(mtime) + "*");
    let newest = segment.max_timestamp.map(short_time).or(mtime).unwrap_or_else(dash);
    let forecast = segment.retention;
    let deletable = match (forecast.reason, forecast.deletable_at_ms) {
        (Some(reason), _) if forecast.due => format!("next check ({})", reason.label()),
        (_, Some(at_ms)) => short_time(at_ms),
        _ if bytes == 0 || !assessment.log.is_served() => dash(),
        _ if assessment.log.states[segment.index].timestamp_ms == i64::MAX => "unknown".to_owned(),
        _ if assessment.log.limits.ms.is_some() => "blocked".to_owned(),
        _ if assessment.log.limits.bytes.is_some() => "only by size".to_owned(),
        _ => "never".to_owned(),
    };
    let deletable =
        forecast.blocked_by.map_or(deletable, |blocker| format!("after segment {blocker}"));
    let records = segment.records.map_or_else(dash, grouped);
    vec![
        offsets,
        records,
        assessment.known_bytes(bytes).map_or_else(dash, size),
        oldest.unwrap_or_else(dash),
        newest,
        rolled_by(assessment, segment).to_owned(),
        deletable,
    ]
}
