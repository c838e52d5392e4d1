//! The drawings of a simulation: the life of each segment, and the size of the log.

use super::{around_longest_life, longest_life};
use crate::base::text::grouped;
use crate::base::units::{duration, size};
use crate::doc::Doc;
use crate::doc::drawing::{Areas, Clock, Mark, Paint, Row, Timeline};
use crate::sim::{Report, SegmentLife};

const LEGEND: [(Paint, &str); 3] = [
    (Paint::Kept, "first record within retention"),
    (Paint::Late, "first record expired"),
    (Paint::Idle, "deleted, file not yet removed"),
];
/// The most changes of settings that are marked.
const MARKED_CHANGES: usize = 50;

fn changes(report: &Report) -> Vec<Mark> {
    let times = report.changes_at_ms.iter().take(MARKED_CHANGES);
    times.map(|at_ms| Mark::moment(*at_ms, "settings change")).collect()
}

/// Draws the segment whose records live longest, and its neighbours.
pub fn segments(doc: &mut Doc, report: &Report) {
    let shown = around_longest_life(report);
    let longest = &shown[longest_life(shown, report)];
    let rows: Vec<Row> =
        shown.iter().filter_map(|life| row(report, life, life == longest)).collect();
    let bars = || rows.iter().flat_map(|row| &row.bars).map(|(_, times)| times);
    let (Some(start), Some(end)) = (bars().map(|t| t.start).min(), bars().map(|t| t.end).max())
    else {
        return;
    };
    doc.heading(if report.remote.is_some() {
        "Local segments and the local retention"
    } else {
        "Segments and the retention window"
    });
    doc.legend(&LEGEND);
    let window = longest.first_append_ms.zip(longest.expected_gone_ms);
    let limit = window.map(|(from, until)| {
        Mark::limit(until, format!("retention {}", duration(until.saturating_sub(from))))
    });
    let timeline = Timeline {
        description: "Each segment from its first record to its deletion".to_owned(),
        times: start..end,
        clock: Clock::Elapsed,
        rows,
        window: window.map(|(from, until)| from..until),
        marks: limit.into_iter().chain(changes(report)).collect(),
    };
    doc.timeline(timeline);
    let (drawn, total) = (shown.len(), grouped(report.segments.len()));
    doc.note(format!(
        "{drawn} of {total} segments. The figure on the right is how long a segment's first \
         record lives. The window is that of the record that lives longest."
    ));
}

fn row(report: &Report, life: &SegmentLife, lives_longest: bool) -> Option<Row> {
    let (first, last) = life.first_append_ms.zip(life.last_append_ms)?;
    let gone = life.deleted_at_ms.unwrap_or(report.duration_ms);
    let expected = life.expected_gone_ms.unwrap_or(gone).clamp(first, gone.max(first));
    let removed = life.removed_at_ms.unwrap_or(gone).min(report.duration_ms);
    let stages = [
        (Paint::Kept, first..expected),
        (Paint::Late, expected..gone),
        (Paint::Idle, gone..removed),
    ];
    let mut bars: Vec<_> = stages.into_iter().filter(|(_, times)| !times.is_empty()).collect();
    bars.extend(bars.is_empty().then_some((Paint::Kept, first..last)));
    let pins = lives_longest && gone > expected && last > first;
    let lived = duration(gone.saturating_sub(first));
    Some(Row {
        label: format!("segment {}", life.base_offset),
        figure: if life.deleted_at_ms.is_some() { lived } else { format!("{lived}+") },
        hint: format!(
            "{}, written from {} to {}",
            size(life.size_bytes),
            duration(first),
            duration(last)
        ),
        bars,
        pin: pins.then(|| {
            (
                last,
                format!("Blocked by its last record, {} after its first", duration(last - first)),
            )
        }),
    })
}

/// Draws the size of the log over the whole run.
pub fn disk(doc: &mut Doc, report: &Report) {
    // Each sample is drawn as its peak and then its end, which keeps the teeth of the saw.
    let (mut times, mut live, mut waiting) = (Vec::new(), Vec::new(), Vec::new());
    for sample in &report.disk {
        times.extend([sample.at_ms; 2]);
        live.extend([sample.peak_log_bytes, sample.log_bytes].map(|bytes| bytes as f64));
        let above = |bytes: u64| sample.peak_disk_bytes.saturating_sub(bytes) as f64;
        waiting.extend([above(sample.peak_log_bytes), above(sample.log_bytes)]);
    }
    doc.heading("Disk over time");
    doc.legend(&[(Paint::Kept, "in the log"), (Paint::Idle, "deleted, file not yet removed")]);
    let areas = Areas {
        description: "The size of the log over time".to_owned(),
        clock: Clock::Elapsed,
        times,
        layers: vec![(Paint::Kept, live), (Paint::Idle, waiting)],
        limit: report
            .retention_bytes
            .map(|bytes| (bytes, format!("retention.bytes {}", size(bytes)))),
        marks: changes(report),
    };
    doc.areas(areas);
}
