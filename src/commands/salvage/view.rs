//! A salvage as text: what was kept, exactly what was lost, and what to do next.

use std::path::Path;

use crate::base::text::{count, list, offsets};
use crate::base::units::size;
use crate::commands::salvage::{Report, Salvaged};
use crate::doc::Doc;
use crate::findings::{Conclusion, Severity, Unchecked};

/// Without `--all`, no more losses or repairs than this are spelled out.
const MAX_SHOWN: usize = 20;

/// Draws the report.
pub fn draw(doc: &mut Doc, report: &Report, conclusion: &Conclusion) {
    let is_complete = !conclusion.unchecked().iter().any(Unchecked::is_gap);
    answer(doc, report, is_complete);
    let name =
        |path: &str| Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let lost = report.partitions.iter().flat_map(|partition| {
        partition.lost.iter().map(|lost| {
            let what =
                lost.first_offset.zip(lost.last_offset).map_or("no known offset".into(), offsets);
            let place = format!(
                "{} at position {} of {}",
                count(lost.bytes, "byte"),
                lost.position,
                name(&lost.file)
            );
            (format!("{}: {what}; {place}.", partition.name), Some(lost.reason.as_str()))
        })
    });
    section(doc, "Lost", lost);
    let repaired = report.partitions.iter().flat_map(|partition| {
        let line =
            |offset, what| format!("{}: the batch at offset {offset}: {what}.", partition.name);
        partition.repaired.iter().map(move |repair| (line(repair.offset, &repair.what), None))
    });
    section(doc, "Repaired", repaired);

    // Each loss is a finding too, and has been shown.
    let findings = conclusion.findings().iter();
    doc.findings(findings.filter(|it| it.severity < Severity::Error || it.gap.is_some()));
    if report.dry_run {
        return doc.note("This was a dry run: nothing was written.");
    }
    if !is_complete {
        return doc.alarm("Do not replace a partition with this copy: records may be missing.");
    }
    if report.partitions.iter().all(|it| it.lost.is_empty() && it.repaired.is_empty()) {
        doc.text(
            "No batch was damaged. If you made the copy to save records from a truncation, keep it \
             outside log.dirs.",
        );
    }
    doc.note(
        "To repair a partition, stop the broker, move the partition out of the log directory, put its \
         copy in its place, and give it to the broker's user. Keep the original until the broker \
         has started.",
    );
    let mut without_id =
        report.partitions.iter().filter(|partition| partition.topic_id.is_none()).peekable();
    if without_id.peek().is_some() {
        let names = list(without_id.map(|partition| &partition.name), 3);
        doc.note(format!(
            "No topic id is known for {names}. A KRaft broker needs a partition.metadata there."
        ));
    }
}

fn answer(doc: &mut Doc, report: &Report, is_complete: bool) {
    let sum = |part: fn(&Salvaged) -> u64| {
        report.partitions.iter().map(part).fold(0, u64::saturating_add)
    };
    let (keep, lose) = if report.dry_run { ("Would keep", "lose") } else { ("Kept", "lost") };
    let lost = match (sum(|p| p.lost_offsets), sum(|p| p.lost_bytes)) {
        (0, 0) => None,
        (0, bytes) => Some(count(bytes, "unreadable byte")),
        (offsets, bytes) => Some(format!("{} ({})", count(offsets, "offset"), size(bytes))),
    };
    let (records, batches) =
        (count(sum(|p| p.kept_records), "record"), count(sum(|p| p.kept_batches), "batch"));
    let bytes = size(sum(|p| p.kept_bytes));
    let kept = format!("{keep} {records} in {batches} ({bytes})");
    if !is_complete {
        doc.verdict("The loss is unknown, because part of the input could not be read.");
    }
    let say = |doc: &mut Doc, text| if is_complete { doc.verdict(text) } else { doc.text(text) };
    match (lost, sum(|p| p.absent_offsets)) {
        (Some(lost), _) => say(doc, format!("{kept}, and {lose} {lost}.")),
        (None, 0) if is_complete => say(doc, format!("{kept}, and {lose} nothing.")),
        (None, 0) => say(doc, format!("{kept}.")),
        (None, absent) => {
            say(doc, format!("{kept}, but the input lacks {}.", count(absent, "offset")));
        }
    }

    let Some(first) = report.partitions.first() else { return };
    let is = if report.dry_run { "would be" } else { "is" };
    let output = first.output.as_deref().map(Path::new);
    if let [only] = &report.partitions[..] {
        let place =
            output.map_or(format!("named {}", only.name), |path| path.display().to_string());
        let (start, end) = (only.log_start_offset, only.log_end_offset);
        doc.text(format!(
            "The copy {is} {place}, with log start offset {start} and log end offset {end}."
        ));
    } else if let Some(out) = output.and_then(Path::parent) {
        doc.text(format!(
            "The copy of {} {is} in {}.",
            count(report.partitions.len(), "partition"),
            out.display()
        ));
    }
}

fn section<'a>(doc: &mut Doc, title: &str, items: impl Iterator<Item = (String, Option<&'a str>)>) {
    let mut items = items.peekable();
    if items.peek().is_some() {
        doc.heading(title);
    }
    for (line, detail) in items.by_ref().take(doc.limit(MAX_SHOWN)) {
        doc.item(line, detail.map(str::to_owned));
    }
    doc.more(items.count(), 0, "batch");
}
