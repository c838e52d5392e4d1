//! The text report of `klogscan compaction`.

use std::cmp::Reverse;

use super::reason::{headline, label};
use crate::base::text::{count, grouped, list};
use crate::base::units::{duration, short_time, size, time};
use crate::commands::compaction::erasure::when;
use crate::commands::compaction::{Compaction, KeyState, Occurrence, Report, Stage, Survey};
use crate::doc::{Doc, SHORT_REPORT, Table};
use crate::findings::Finding;
use crate::state::cleaner::CleanerStatus;

const MAX_ROWS: usize = 20;

/// Draws the report. `key` is the one that the user asked about, as typed.
pub fn draw(doc: &mut Doc, report: &Report, found: &[Finding], key: Option<&str>) {
    match (key, &report.partitions[..]) {
        (Some(key), _) => one_key(doc, report, key),
        (None, [partition]) => one_partition(doc, partition, found, report.now_ms),
        (None, _) => overview(doc, report, found),
    }
    doc.findings(found);
    doc.gap();
    notes(report).iter().for_each(|note| doc.note(note));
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
    doc.table(&["PART", "OFFSETS", ">SIZE"], rows);
    doc.gap();
    let mut line = |label: &str, text: &str| doc.line(label, text);
    line("Next pass", &format!("Comes {}.", when(partition.next_pass_at_ms, now_ms)));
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
        return format!("Nothing as the log stands: {why}.");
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
        (stages.held, "beyond the cleaner's reach"),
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
        ["PARTITION", "CLEANER", ">CLEAN", ">DIRTY", ">RATIO", ">FREES", ">TOMBS", ">ERASED"];
    doc.add_table(
        Table::new(&titles, partitions.iter().map(|it| overview_row(it)))
            .first(MAX_ROWS, "partition"),
    );
    doc.note(
        "FREES is what a pass would free, TOMBS counts tombstones, and ERASED their keys that \
         still have a value on disk. Name one partition for its details.",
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

fn one_key(doc: &mut Doc, report: &Report, key: &str) {
    let traces: Vec<_> =
        report.partitions.iter().filter_map(|it| Some((it, it.key.as_ref()?))).collect();
    let names = |state: KeyState| {
        let names = traces.iter().filter(|(_, trace)| trace.state == state);
        Some(list(names.map(|(it, _)| &it.name), 3)).filter(|names| !names.is_empty())
    };
    let sentences = [
        names(KeyState::Live)
            .map(|at| format!("Key {key} is not erased in {at}: its last record is a value.")),
        names(KeyState::ValuesRemain)
            .map(|at| format!("Key {key} is deleted in {at}, but a value is still on disk.")),
        names(KeyState::Erased).map(|at| {
            format!("Key {key} is erased in {at}: no value is left, only its tombstone.")
        }),
    ];
    let mut sentences: Vec<String> = sentences.into_iter().flatten().collect();
    if sentences.is_empty() {
        sentences
            .push(format!("No record has the key {key}, in {}.", count(traces.len(), "partition")));
    }
    let partial: Vec<_> =
        traces.iter().filter(|(_, it)| !it.complete).map(|(it, _)| &it.name).collect();
    if !partial.is_empty() {
        let names = list(partial, 3);
        sentences.push(format!(
            "This proves no erasure in {names}: part of it is unreadable or remote."
        ));
    }
    doc.verdict(&sentences.join(" "));
    let rows = traces.iter().flat_map(|(partition, trace)| {
        trace.records.iter().rev().map(|record| key_row(&partition.name, record, report.now_ms))
    });
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        doc.gap();
        doc.add_table(
            Table::new(&["PARTITION", ">OFFSET", "TIME (UTC)", "RECORD", "GOES"], rows)
                .first(MAX_ROWS, "record"),
        );
    }
    doc.gap();
    doc.note(
        "The key was matched byte for byte. Other replicas, backups and freed disk blocks were \
         not seen.",
    );
}

fn key_row(name: &str, record: &Occurrence, now_ms: i64) -> Vec<String> {
    let kind = match (record.tombstone, record.stage) {
        (false, _) if record.committed => "value",
        (false, _) => "uncommitted value",
        (true, None) => "uncommitted tombstone",
        (true, Some(Stage::Active)) => "tombstone, active",
        (true, Some(Stage::Held)) => "tombstone, held",
        (true, Some(Stage::Dirty)) => "tombstone, dirty",
        (true, Some(Stage::Kept)) => "tombstone, kept",
        (true, Some(Stage::Expired)) => "tombstone, expired",
    };
    let goes = match (record.goes_at_ms, record.delete_horizon_ms) {
        (Some(at_ms), _) if at_ms <= now_ms => "next turn".to_owned(),
        (Some(at_ms), _) => short_time(at_ms),
        (None, Some(horizon_ms)) => format!("a pass after {}", short_time(horizon_ms)),
        (None, None) => "no date yet".to_owned(),
    };
    let written = if record.timestamp < 0 { "-".to_owned() } else { short_time(record.timestamp) };
    vec![name.to_owned(), record.offset.to_string(), written, kind.to_owned(), goes]
}

fn notes(report: &Report) -> Vec<String> {
    type Applies = fn(&Compaction) -> bool;
    const NOTES: [(Applies, &str); 5] = [
        (|it| it.policy_assumed, "No source gives cleanup.policy; it is taken to be compact."),
        (
            |it| it.settings_assumed,
            "Some of the cleaner's settings are assumed. Give the real ones with --config.",
        ),
        (
            |it| it.checkpoint_assumed,
            "Without cleaner-offset-checkpoint the whole log counts as dirty; \
             --first-dirty-offset gives its value.",
        ),
        (
            |it| it.records.as_ref().is_some_and(|survey| survey.estimated),
            "Counts are estimated from a sample of the keys. A larger --key-memory makes them \
             exact.",
        ),
        (
            |it| it.records.is_none() && it.key.is_none(),
            "Records were not read, so tombstones and the effect of a pass are unknown.",
        ),
    ];
    let compacted =
        || report.partitions.iter().filter(|it| it.standing != CleanerStatus::NotCompacted);
    let mut first = format!("Evaluated at {}.", time(report.now_ms));
    if report.not_compacted > 0 {
        first +=
            &format!(" Left out as not compacted: {}.", count(report.not_compacted, "partition"));
    }
    let notes = NOTES.iter().filter(|(applies, _)| compacted().any(applies));
    std::iter::once(first).chain(notes.map(|(_, note)| (*note).to_owned())).collect()
}
