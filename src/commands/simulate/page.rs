//! A simulation as a page.

use crate::base::text::grouped;
use crate::base::units::{duration, size};
use crate::commands::simulate::view as text;
use crate::doc::canvas::Canvas;
use crate::doc::html::Paint;
use crate::doc::html::area::Areas;
use crate::doc::html::axis::{Clock, Mark};
use crate::doc::html::document::Document;
use crate::doc::html::timeline::{Row, Timeline};
use crate::findings::Finding;
use crate::sim::{Report, SegmentLife};

const LEGEND: [(Paint, &str); 3] = [
    (Paint::Kept, "first record within retention"),
    (Paint::Late, "first record past retention"),
    (Paint::Idle, "deleted, file not yet removed"),
];
/// No more changes of settings than this are marked.
const MARKED_CHANGES: usize = 50;

/// The page for a simulation of `subject`.
pub fn simulate(subject: &str, report: &Report, findings: &[Finding]) -> String {
    let mut page = Document::default();
    page.verdict(&text::lifetimes(report));
    page.verdict(&format!("{} {}", text::events(report), text::peak(report)));
    report.consumers.iter().for_each(|outcome| page.verdict(&text::consumer(outcome)));
    let or_none = |ms: Option<i64>| ms.map_or("none".to_owned(), duration);
    page.tiles(&[
        ("retention.ms", or_none(report.retention_ms)),
        ("Longest life", or_none(report.longest_lifetime_ms.max(report.oldest_record_age_ms))),
        ("Peak on disk", size(report.peak_disk_bytes)),
        ("Rolls", grouped(report.rolls.len())),
        ("Deletions", grouped(report.deletions.len())),
    ]);
    if report.appended_batches > 0 {
        segments(&mut page, report);
        disk(&mut page, report);
        page.section("Every segment");
        page.rows(&text::TITLES, report.segments.iter().map(text::row), true);
    }
    page.findings(findings, true);
    let stamp = format!("{} simulated", duration(report.duration_ms));
    page.finish("simulate", subject, &stamp, findings)
}

fn changes(report: &Report) -> Vec<Mark> {
    let times = report.changes_at_ms.iter().take(MARKED_CHANGES);
    times.map(|at_ms| Mark::moment(*at_ms, "settings change")).collect()
}

fn segments(page: &mut Document, report: &Report) {
    let shown = text::around_longest_life(report);
    let longest = &shown[text::longest_life(shown, report)];
    let rows: Vec<Row> =
        shown.iter().filter_map(|life| row(report, life, life == longest)).collect();
    let bars = || rows.iter().flat_map(|row| &row.bars).map(|(_, times)| times);
    let (Some(start), Some(end)) = (bars().map(|t| t.start).min(), bars().map(|t| t.end).max())
    else {
        return;
    };
    page.section("Segments and the retention window");
    page.legend(&LEGEND);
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
    page.markup(&timeline.markup());
    let (drawn, total) = (shown.len(), grouped(report.segments.len()));
    page.remark(&format!(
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

fn disk(page: &mut Document, report: &Report) {
    // Each sample is drawn as its peak and then its end, which keeps the teeth of the saw.
    let (mut times, mut live, mut waiting) = (Vec::new(), Vec::new(), Vec::new());
    for sample in &report.disk {
        times.extend([sample.at_ms; 2]);
        live.extend([sample.peak_log_bytes, sample.log_bytes].map(|bytes| bytes as f64));
        let above = |bytes: u64| sample.peak_disk_bytes.saturating_sub(bytes) as f64;
        waiting.extend([above(sample.peak_log_bytes), above(sample.log_bytes)]);
    }
    page.section("Disk over time");
    page.legend(&[(Paint::Kept, "in the log"), (Paint::Idle, "deleted, file not yet removed")]);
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
    page.markup(&areas.markup());
}
