//! The text report of `klogscan producers`.

use std::cmp::Reverse;

use crate::base::text::{count, grouped, list};
use crate::base::units::{duration, size, time};
use crate::commands::producers::{OpenTransaction, Producers, Report};
use crate::doc::{Doc, Table};
use crate::findings::Finding;
use crate::model::Depth;

const MAX_ROWS: usize = 15;

/// Draws the report. With `all`, no row is left out.
pub fn draw(doc: &mut Doc, report: &Report, found: &[Finding], all: bool) {
    let mut open: Vec<(&Producers, &OpenTransaction)> = report
        .partitions
        .iter()
        .flat_map(|it| it.open().iter().map(move |txn| (it, txn)))
        .collect();
    open.sort_by_key(|(_, txn)| Reverse(txn.age_ms));
    doc.verdict(&answer(report, &open, found));
    let titles =
        ["PARTITION", ">PRODUCER", ">EPOCH", ">FIRST OFFSET", ">AGE", ">HOLDS", "TRANSACTIONAL ID"];
    section(doc, "Open transactions", &titles, open.iter().map(open_row).collect());
    doc.findings(found);
    partitions(doc, report);
    if all || report.partitions.len() == 1 {
        let rows = report.partitions.iter().flat_map(aborted_rows).collect();
        let titles = ["PARTITION", ">PRODUCER", ">FIRST OFFSET", ">MARKER", ">RECORDS", ">SIZE"];
        section(doc, "Aborted transactions, newest first", &titles, rows);
    }
    doc.gap();
    doc.note(format!(
        "Judged at {}. read_committed consumers stop at the last stable offset.",
        time(report.now_ms)
    ));
    if report.depth == Depth::Edges {
        doc.note(
            "Only the newest snapshots and what follows them were read. --depth batches adds \
             aborted transactions and sequence gaps.",
        );
    }
}

fn answer(report: &Report, open: &[(&Producers, &OpenTransaction)], found: &[Finding]) -> String {
    let unknown = report.partitions.iter().filter(|it| it.open_transactions.is_none()).count();
    let hanging: Vec<_> = open.iter().filter(|(_, txn)| txn.hanging).collect();
    let places =
        hanging.iter().map(|(it, txn)| format!("{} at offset {}", it.name, txn.first_offset));
    let mut sentences = vec![match (hanging.len(), open.first()) {
        _ if unknown > 0 && unknown == report.partitions.len() => {
            "Transactions cannot be told from a bundle or a listing: they need the files."
                .to_owned()
        }
        (0, None) => "No transaction is open.".to_owned(),
        (0, Some((_, oldest))) => format!(
            "No transaction hangs. {} open, for {} at most.",
            if open.len() == 1 {
                "One is".to_owned()
            } else {
                format!("{} are", grouped(open.len()))
            },
            duration(oldest.age_ms.unwrap_or(0)),
        ),
        (1, _) => format!("A transaction hangs, in {}.", list(places, 1)),
        (many, _) => format!("{} transactions hang, in {}.", grouped(many), list(places, 3)),
    }];
    let topics = [
        ("producer-id-flood", "One-shot producer ids pile up"),
        ("sequence-gap", "Sequences break"),
    ];
    for (code, what) in topics {
        let of_code = found.iter().filter(|finding| finding.code.name == code);
        let names: Vec<&str> = of_code.filter_map(|it| it.partition.as_deref()).collect();
        if !names.is_empty() {
            sentences.push(format!("{what} in {}.", list(names, 3)));
        }
    }
    sentences.join(" ")
}

fn section(doc: &mut Doc, title: &str, titles: &[&str], rows: Vec<Vec<String>>) {
    if !rows.is_empty() {
        doc.heading(title);
        doc.add_table(Table::new(titles, rows).first(MAX_ROWS, "row"));
    }
}

fn open_row((producers, txn): &(&Producers, &OpenTransaction)) -> Vec<String> {
    let at_least = if txn.start_deleted { ">" } else { "" };
    vec![
        producers.name.clone(),
        txn.producer_id.to_string(),
        txn.producer_epoch.to_string(),
        txn.first_offset.to_string(),
        txn.age_ms.map_or("?".into(), |age_ms| format!("{at_least}{}", duration(age_ms))),
        size(txn.bytes_held),
        txn.coordinator.as_ref().map_or("?".into(), |view| view.transactional_id.clone()),
    ]
}

fn aborted_rows(producers: &Producers) -> impl Iterator<Item = Vec<String>> {
    producers.history.iter().flat_map(|history| history.aborted.iter().rev()).map(|txn| {
        vec![
            producers.name.clone(),
            txn.producer_id.to_string(),
            txn.first_offset.to_string(),
            txn.last_offset.to_string(),
            grouped(txn.records),
            size(txn.bytes),
        ]
    })
}

fn partitions(doc: &mut Doc, report: &Report) {
    let ids = |it: &Producers| it.producer_ids.map(|ids| ids.count).or(it.snapshot_producers);
    let aborted = |it: &Producers| it.history.as_ref().map(|history| history.aborted_transactions);
    let mut shown: Vec<&Producers> = report.partitions.iter().collect();
    shown.retain(|it| ids(it) > Some(0) || !it.open().is_empty());
    shown.sort_by_key(|it| Reverse((it.open().len(), ids(it), aborted(it))));
    let number = |number: Option<u64>| number.map_or("?".to_owned(), grouped);
    let offset = |offset: Option<i64>| offset.map_or("?".to_owned(), |offset| offset.to_string());
    let row = |it: &&Producers| {
        vec![
            it.name.clone(),
            offset(it.last_stable_offset),
            offset(it.log_end_offset),
            number(ids(it)),
            number(it.producer_ids.map(|ids| ids.one_shot)),
            number(it.history.as_ref().map(|history| history.committed_transactions)),
            number(aborted(it)),
        ]
    };
    let titles =
        ["PARTITION", ">LAST STABLE", ">LOG END", ">IDS", ">ONE-SHOT", ">COMMITTED", ">ABORTED"];
    section(doc, "Producers", &titles, shown.iter().map(row).collect());
    let without = report.partitions.len() - shown.len();
    if without > 0 {
        doc.gap();
        doc.note(format!("No producer id shows in {}.", count(without, "partition")));
    }
}
