//! The text report of `klogscan producers`.

use std::cmp::Reverse;

use super::report::{PartitionProducers, ProducersReport};
use crate::base::text::{count, grouped};
use crate::base::units::{duration, size, time};
use crate::doc::{Doc, SHORT_REPORT, Table};
use crate::findings::Finding;
use crate::state::transactions::OpenTransaction;

const MAX_ROWS: usize = 15;

/// Draws the report.
pub fn draw(doc: &mut Doc, report: &ProducersReport, found: &[Finding]) {
    let mut open: Vec<(&PartitionProducers, &OpenTransaction)> =
        report.partitions.iter().flat_map(|it| it.open().map(move |txn| (it, txn))).collect();
    open.sort_by_key(|(_, txn)| Reverse(txn.age_ms));
    doc.lead_with(found);
    if let Some(summary) = summary(report, &open) {
        doc.all_clear(summary);
    }
    if report.partitions.len() == 1 {
        doc.budget(SHORT_REPORT);
    }
    let titles =
        ["partition", ">producer", ">epoch", ">first offset", ">age", ">holds", "transactional id"];
    section(doc, "Open transactions", &titles, open.iter().map(open_row).collect());
    doc.findings(found);
    partitions(doc, report);
    if doc.shows_all() || report.partitions.len() == 1 {
        let rows = report.partitions.iter().flat_map(aborted_rows).collect();
        let titles = ["partition", ">producer", ">first offset", ">marker", ">records", ">size"];
        section(doc, "Aborted transactions, newest first", &titles, rows);
    }
    doc.footer();
    doc.note(format!(
        "Evaluated at {}. read_committed consumers stop at the last stable offset. A one-shot id \
         wrote a single batch.",
        time(report.now_ms)
    ));
}

/// The open transactions in one sentence. It claims nothing about partitions that were not read.
fn summary(
    report: &ProducersReport,
    open: &[(&PartitionProducers, &OpenTransaction)],
) -> Option<String> {
    let complete = report.partitions.iter().filter(|it| it.is_complete()).count();
    let hanging = open.iter().filter(|(_, txn)| txn.hanging).count();
    let Some((_, oldest)) = open.first() else {
        let read = count(complete, "partition");
        return (complete > 0).then(|| format!("Found no open transaction in {read}."));
    };
    let (all, age) = (count(open.len(), "open transaction"), duration(oldest.age_ms.unwrap_or(0)));
    match (hanging, open.len()) {
        (0, _) => Some(format!("Found {all}, for at most {age}. None hangs.")),
        (_, 1) => None,
        _ => Some(format!("Found {all}. Hanging: {}.", grouped(hanging))),
    }
}

fn section(doc: &mut Doc, title: &str, titles: &[&str], rows: Vec<Vec<String>>) {
    if !rows.is_empty() {
        doc.heading(title);
        doc.add_table(Table::new(titles, rows).first(MAX_ROWS, "row"));
    }
}

fn open_row((producers, txn): &(&PartitionProducers, &OpenTransaction)) -> Vec<String> {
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

fn aborted_rows(producers: &PartitionProducers) -> impl Iterator<Item = Vec<String>> {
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

fn partitions(doc: &mut Doc, report: &ProducersReport) {
    let ids =
        |it: &PartitionProducers| it.producer_ids.map(|ids| ids.count).or(it.snapshot_producers);
    let aborted =
        |it: &PartitionProducers| it.history.as_ref().map(|history| history.aborted_transactions);
    let mut shown: Vec<&PartitionProducers> = report.partitions.iter().collect();
    shown.retain(|it| ids(it) > Some(0) || it.open().next().is_some());
    shown.sort_by_key(|it| Reverse((it.open().count(), ids(it), aborted(it))));
    let number = |number: Option<u64>| number.map_or("?".to_owned(), grouped);
    let offset = |offset: Option<i64>| offset.map_or("?".to_owned(), |offset| offset.to_string());
    let row = |it: &&PartitionProducers| {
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
        ["partition", ">last stable", ">log end", ">ids", ">one-shot", ">committed", ">aborted"];
    section(doc, "Producers", &titles, shown.iter().map(row).collect());
    let without = report.partitions.len() - shown.len();
    if without > 0 {
        doc.gap();
        doc.note(format!("No producer ids were found in {}.", count(without, "partition")));
    }
}
