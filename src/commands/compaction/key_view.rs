//! The report of `klogscan compaction --key`. It never shows a value, or a key read from the disk.

use super::proof::KeyProof;
use super::{Compaction, KeyState, Occurrence, Report, Stage};
use crate::base::text::{count, grouped, list};
use crate::base::units::{short_time, time};
use crate::doc::{Doc, Table, worst};
use crate::findings::{Finding, records};

const MAX_ROWS: usize = 12;

/// Draws the report.
pub fn draw(doc: &mut Doc, report: &Report, found: &[Finding]) {
    let verdict = match &report.keys[..] {
        [proof] => of_one(report, proof),
        proofs => of_many(proofs),
    };
    match report.keys.iter().any(|proof| proof.state >= KeyState::ValuesRemain) {
        true => doc.verdict(verdict),
        false => doc.all_clear(verdict),
    }
    let about_keys: Vec<Finding> =
        found.iter().filter(|it| records::CODES.contains(&it.code)).cloned().collect();
    if let Some(finding) = worst(&about_keys) {
        doc.cause_of(finding);
    }
    let containing: u64 = report.keys.iter().map(|proof| proof.containing).sum();
    if containing > 0 {
        let records = count(containing, "record");
        doc.line(
            "Similar",
            format!("Other keys contain this text, in {records}. Those keys do not count."),
        );
    }
    match &report.keys[..] {
        [_] => records(doc, report),
        proofs => states(doc, proofs),
    }
    doc.heading("Examined");
    let titles = ["partition directory", ">broker", ">offsets", "read"];
    doc.add_table(
        Table::new(&titles, report.partitions.iter().map(examined)).first(MAX_ROWS, "directory"),
    );
    doc.findings(found);
    doc.footer();
    doc.note(format!(
        "As of {}, by klogscan {}. A key matches byte for byte, decoded, or as one field of a decoded \
         key. Values, headers, backups and freed disk blocks were not searched.",
        time(report.now_ms),
        env!("CARGO_PKG_VERSION")
    ));
}

fn of_one(report: &Report, proof: &KeyProof) -> String {
    let holders = report
        .partitions
        .iter()
        .filter(|it| it.key.as_ref().is_some_and(|it| it.state == proof.state));
    let mut names: Vec<&str> = holders.map(|it| &*it.name).collect();
    names.sort_unstable();
    names.dedup();
    let (key, names) = (&proof.key, list(names, 3));
    match proof.state {
        KeyState::Live => {
            format!("Key {key} is not erased in {names}: its last record is a value.")
        }
        KeyState::ValuesRemain => {
            format!("Key {key} is deleted in {names}, but a value is still on disk.")
        }
        KeyState::Erased if proof.complete => {
            format!("Key {key} is erased in {names}: no value is left, only its tombstone.")
        }
        KeyState::Absent if proof.complete => {
            format!("No record has the key {key}, in {}.", count(report.searched, "partition"))
        }
        _ => format!("The part that was examined has no value of the key {key}."),
    }
}

fn of_many(proofs: &[KeyProof]) -> String {
    let left = proofs.iter().filter(|proof| proof.state >= KeyState::ValuesRemain).count();
    let keys = count(proofs.len(), "key");
    match left {
        0 if proofs.iter().all(|proof| proof.complete) => format!("No value is left of {keys}."),
        0 => format!("The part that was examined has no value of {keys}."),
        _ => format!("Not erased: values of {} of {keys} are still on disk.", grouped(left)),
    }
}

fn states(doc: &mut Doc, proofs: &[KeyProof]) {
    let mut proofs: Vec<&KeyProof> = proofs.iter().collect();
    proofs.sort_by_key(|proof| std::cmp::Reverse(proof.state));
    let row = |proof: &KeyProof| {
        let state = match proof.state {
            KeyState::Live => "not erased",
            KeyState::ValuesRemain => "deleted, but values remain",
            _ if !proof.complete => "no value found; not proved",
            KeyState::Erased => "erased",
            KeyState::Absent => "absent",
        };
        vec![proof.key.clone(), state.into(), grouped(proof.values), grouped(proof.tombstones)]
    };
    doc.section("Keys");
    let titles = ["key", "state", ">values", ">tombstones"];
    doc.add_table(Table::new(&titles, proofs.into_iter().map(row)).first(MAX_ROWS, "key"));
}

fn records(doc: &mut Doc, report: &Report) {
    let rows = report.partitions.iter().flat_map(|partition| {
        let records = partition.key.iter().flat_map(|trace| trace.records.iter().rev());
        records.map(|record| record_row(partition, record, report.now_ms))
    });
    doc.section("Records of the key");
    let titles = ["partition", ">broker", ">offset", "time (UTC)", "record", "removed at"];
    doc.add_table(Table::new(&titles, rows).first(MAX_ROWS, "record"));
}

fn broker(partition: &Compaction) -> String {
    partition.broker.map_or("-".to_owned(), |id| id.to_string())
}

fn record_row(partition: &Compaction, record: &Occurrence, now_ms: i64) -> Vec<String> {
    let kind = match (record.tombstone, record.stage) {
        (false, _) if record.committed => "value",
        (false, _) => "uncommitted value",
        (true, None) => "uncommitted tombstone",
        (true, Some(Stage::Active)) => "tombstone, in the active segment",
        (true, Some(Stage::Held | Stage::Dirty)) => "tombstone, not yet cleaned",
        (true, Some(Stage::Kept)) => "tombstone",
        (true, Some(Stage::Expired)) => "tombstone, expired",
    };
    let removed = match (record.goes_at_ms, record.delete_horizon_ms) {
        (Some(at_ms), _) if at_ms <= now_ms => "now due".to_owned(),
        (Some(at_ms), _) => short_time(at_ms),
        (None, Some(horizon_ms)) => format!("a pass after {}", short_time(horizon_ms)),
        (None, None) => "no date yet".to_owned(),
    };
    let written = if record.timestamp < 0 { "-".to_owned() } else { short_time(record.timestamp) };
    vec![
        partition.name.clone(),
        broker(partition),
        record.offset.to_string(),
        written,
        kind.into(),
        removed,
    ]
}

fn examined(partition: &Compaction) -> Vec<String> {
    let offsets = partition.offsets.filter(|(start, end)| start < end);
    let read = match &partition.search {
        Some(search) if !search.is_read => "in part".to_owned(),
        Some(search) if search.opaque_keys > 0 => {
            format!("in full; {} not decoded", count(search.opaque_keys, "key"))
        }
        _ => "in full".to_owned(),
    };
    let offsets = offsets.map_or("none".to_owned(), |(start, end)| format!("{start}-{}", end - 1));
    vec![partition.path.clone(), broker(partition), offsets, read]
}
