//! The text report of `klogscan compaction`.

use std::cmp::Reverse;

use super::reason::{headline, label};
use crate::base::text::{count, grouped, list};
use crate::base::units::{duration, size, time};
use crate::commands::compaction::{Compaction, Report, Survey};
use crate::doc::{Doc, SHORT_REPORT, Table};
use crate::findings::Finding;
use crate::state::cleaner::CleanerStatus;

const MAX_ROWS: usize = 20;

/// Draws the report.
pub fn draw(doc: &mut Doc, report: &Report, found: &[Finding]) {
    match &report.partitions[..] {
        [partition] => one_partition(doc, partition, found, report.now_ms),
        _ => overview(doc, report, found),
    }
    doc.findings(found);
    let skipped = (report.not_compacted > 0).then(|| {
        format!(" Left out as not compacted: {}.", count(report.not_compacted, "partition"))
    });
    doc.note(format!("As of {}.{}", time(report.now_ms), skipped.unwrap_or_default()));
}

fn one_partition(doc: &mut Doc, partition: &Compaction, found: &[Finding], now_ms: i64) {
    doc.budget(SHORT_REPORT);
    if doc.lead_with(found) {
        doc.line("Cleaner", &partition.reason);
    } else {
        doc.all_clear(format!("{}: {}", partition.name, headline(partition.standing)));
        doc.line("Cause", &partition.cause);
    }
    if let Some(today) = changed_by_set(partition) {
        doc.line("Today", format!("Without --set: {}.", label(today)));
    }
    if partition.standing == CleanerStatus::NotCompacted {
        return;
    }
    let (dirty, stop) = (partition.first_dirty_offset, partition.first_uncleanable_offset);
    let parts = [
        ("clean", format!("below {dirty}"), partition.clean_bytes),
        ("cleanable", format!("{dirty} up to {}", stop.max(dirty)), partition.cleanable_bytes),
        ("uncleanable", format!("from {stop}"), partition.uncleanable_bytes),
    ];
    doc.gap();
    let rows = parts.map(|(part, offsets, bytes)| vec![part.to_owned(), offsets, size(bytes)]);
    doc.table(&["part", "offsets", ">size"], rows);
    doc.gap();
    let mut line = |label: &str, text: &str| doc.line(label, text);
    let is_disabled = partition.standing == CleanerStatus::CleanerDisabled;
    let next_pass = match partition.next_pass_at_ms {
        _ if is_disabled => "Never, while the cleaner is off.".to_owned(),
        _ if partition.standing == CleanerStatus::Stalled => {
            "Not until the cleaner runs again.".to_owned()
        }
        Some(at_ms) if at_ms <= now_ms => "Due now.".to_owned(),
        Some(at_ms) => format!("Due at {}.", time(at_ms)),
        None => "Only after more is written.".to_owned(),
    };
    line("Next pass", &next_pass);
    if let Some(survey) = &partition.records {
        line("Would free", &pass(partition, survey));
        line("Tombstones", &tombstones(survey));
    }
    line("Erasure", &erasure(partition));
}

/// The standing without `--set`, if that is another.
fn changed_by_set(partition: &Compaction) -> Option<CleanerStatus> {
    let standing = if partition.chosen { CleanerStatus::Due } else { partition.standing };
    partition.standing_without_set.filter(|today| *today != standing)
}

/// `3 superseded, 1 aborted`, without those that are zero.
fn nonzero(counts: &[(u64, &str)]) -> String {
    let counts = counts.iter().filter(|(number, _)| *number > 0);
    counts
        .map(|(number, what)| format!("{} {what}", grouped(number)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn pass(partition: &Compaction, survey: &Survey) -> String {
    let pass = &survey.pass;
    if pass.removed_records == 0 {
        let why = if partition.cleanable_bytes == 0 {
            "no byte is cleanable"
        } else {
            "every record stays"
        };
        return format!("Nothing now, because {why}.");
    }
    let kinds = nonzero(&[
        (pass.superseded, "superseded"),
        (pass.aborted, "aborted"),
        (pass.keyless, "without a key"),
        (pass.tombstones + pass.markers, "past delete.retention.ms"),
    ]);
    let passes = match pass.passes_needed {
        1 => String::new(),
        passes => format!(
            " That takes {passes} passes or more: {} overflow log.cleaner.dedupe.buffer.size.",
            count(pass.dirty_keys, "dirty key")
        ),
    };
    let (removed, records) = (grouped(pass.removed_records), count(survey.records, "record"));
    format!("About {}, and {removed} of {records}: {kinds}.{passes}", size(pass.freed_bytes))
}

fn tombstones(survey: &Survey) -> String {
    let stages = &survey.tombstones;
    let until = stages
        .kept_until_ms
        .map_or("for delete.retention.ms".into(), |ms| format!("until {}", time(ms)));
    let kinds = nonzero(&[
        (stages.active, "in the active segment"),
        (stages.held, "not yet cleanable"),
        (stages.dirty, "awaiting a first pass"),
        (stages.kept, &format!("kept {until}")),
        (stages.expired, "expired and awaiting any pass"),
    ]);
    if kinds.is_empty() { "None.".to_owned() } else { format!("{kinds}.") }
}

fn erasure(partition: &Compaction) -> String {
    let mut text = match partition.erasure_bound_ms {
        Some(ms) => format!(
            "While writes go on, old values leave the disk within {} of their tombstone.",
            duration(ms)
        ),
        None => {
            "These settings put no bound on how long old values outlive their tombstone.".into()
        }
    };
    if partition.records.as_ref().is_some_and(|it| it.erased.keys == 0 && !it.estimated) {
        text += " No erased key has a value in the log now.";
    }
    if partition.leftover_bytes > 0 {
        let bytes = size(partition.leftover_bytes);
        text += &format!(
            " Files beside the log ({bytes}) may hold old values too; --key searches them."
        );
    }
    text
}

fn overview(doc: &mut Doc, report: &Report, found: &[Finding]) {
    use CleanerStatus::*;
    doc.lead_with(found);
    let mut partitions: Vec<&Compaction> = report.partitions.iter().collect();
    if partitions.is_empty() {
        let text = "No partition here is known to be compacted. If one is, give its settings with \
                    --config, or --set cleanup.policy=compact.";
        return doc.verdict(text);
    }
    let with = |standings: &[CleanerStatus]| {
        partitions.iter().filter(|it| standings.contains(&it.standing)).count() as u64
    };
    let standings = nonzero(&[
        (with(&[Stalled]), "stalled"),
        (with(&[CleanerDisabled]), "without a cleaner"),
        (with(&[OpenTransaction, HighWatermark]), "held at the last stable offset"),
        (with(&[Due]), "due for cleaning"),
        (with(&[BelowRatio, MinCompactionLag]), "not yet due"),
        (with(&[Clean]), "with nothing to clean"),
        (with(&[NotCompacted]), "not compacted"),
    ]);
    let surveys = partitions.iter().filter_map(|it| it.records.as_ref());
    let freed = surveys.map(|it| it.pass.freed_bytes).fold(0, u64::saturating_add);
    let frees = if freed > 0 {
        format!(" A pass over each would free about {}.", size(freed))
    } else {
        String::new()
    };
    doc.all_clear(format!("{}: {standings}.{frees}", count(partitions.len(), "partition")));
    let changed = partitions
        .iter()
        .filter_map(|it| Some(format!("{} ({})", it.name, label(changed_by_set(it)?))));
    let changed = list(changed, 3);
    if !changed.is_empty() {
        doc.text(format!("Without --set, these differ: {changed}."));
    }
    partitions.sort_by_key(|it| {
        Reverse((it.standing == Stalled, it.cleanable_bytes, it.uncleanable_bytes))
    });
    doc.gap();
    let titles =
        ["partition", "cleaner", ">clean", ">dirty", ">ratio", ">frees", ">tombstones", ">pending"];
    doc.add_table(
        Table::new(&titles, partitions.iter().map(|it| overview_row(it)))
            .first(MAX_ROWS, "partition"),
    );
    doc.note(
        "A ratio is shown with its minimum. Pending keys have a tombstone, and still have a value on \
         disk. Name one partition for its details.",
    );
}

fn overview_row(partition: &Compaction) -> Vec<String> {
    let surveyed = |figure: fn(&Survey) -> String| match &partition.records {
        Some(survey) => format!("{}{}", if survey.estimated { "~" } else { "" }, figure(survey)),
        None => "-".to_owned(),
    };
    let ratio = partition.cleanable_ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.2}"));
    vec![
        partition.name.clone(),
        label(partition.standing).to_owned(),
        size(partition.clean_bytes),
        size(partition.cleanable_bytes.saturating_add(partition.uncleanable_bytes)),
        format!("{ratio}/{:.2}", partition.min_cleanable_ratio),
        surveyed(|survey| size(survey.pass.freed_bytes)),
        surveyed(|survey| grouped(survey.tombstones.total())),
        surveyed(|survey| grouped(survey.erased.keys)),
    ]
}
