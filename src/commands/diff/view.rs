//! The text report of `klogscan diff`.

use crate::base::text::{count, grouped, list};
use crate::commands::diff::{Comparison, Pair, Report};
use crate::doc::{Doc, Table};
use crate::findings::records::DIVERGE;
use crate::findings::{Finding, Severity, Unchecked};

const MAX_ROWS: usize = 20;

/// Draws the report. With `--all`, every replica gets a row.
pub fn draw(doc: &mut Doc, report: &Report<'_>, found: &[Finding]) {
    let diverging = found.iter().filter(|finding| finding.code == &DIVERGE);
    match diverging.min_by_key(|finding| finding.rank()) {
        Some(finding) => {
            doc.verdict(answer(report));
            doc.cause_of(finding);
        }
        None => doc.all_clear(answer(report)),
    }
    let every = doc.shows_all() || report.partitions.len() == 1;
    let mut shown: Vec<_> = report.partitions.iter().filter(|it| every || is_notable(it)).collect();
    shown.sort_by_key(|comparison| comparison.first_divergent_offset.is_none());
    let rows: Vec<_> = shown.into_iter().flat_map(rows).collect();
    if !rows.is_empty() {
        doc.section("Replicas");
        let titles = ["replica", ">log start", ">log end", "compared with the others"];
        doc.add_table(Table::new(&titles, rows).first(MAX_ROWS, "replica"));
    }
    doc.findings(found);
    doc.gap();
    doc.note("Only offsets that two replicas share are compared, record by record.");
}

/// The partitions that could not be compared in full.
pub fn unchecked(report: &Report<'_>, found: &[Finding]) -> Vec<Unchecked> {
    let apart = report.partitions.iter().filter(|it| is_apart(it));
    let apart = apart.map(|it| {
        Unchecked::gap("the records", "the replicas share no offset").in_partition(it.name)
    });
    let alone = (report.unmatched.iter()).map(|name| {
        Unchecked::assumed("the records", "only one replica was given")
            .in_partition(name.to_string())
    });
    let damaged = found.iter().filter(|it| it.position.is_some() && it.severity == Severity::Error);
    let damaged = damaged.filter_map(|it| it.partition.as_ref());
    let damaged = damaged
        .map(|name| Unchecked::gap("the damaged part", "it cannot be compared").in_partition(name));
    apart.chain(damaged).chain(alone).collect()
}

fn answer(report: &Report<'_>) -> String {
    let all = &report.partitions;
    let place =
        |it: &Comparison<'_>| Some(format!("{} at offset {}", it.name, it.first_divergent_offset?));
    let diverging: Vec<String> = all.iter().filter_map(place).collect();
    let apart = all.iter().filter(|it| it.first_divergent_offset.is_none() && is_apart(it)).count();
    let agreeing = all.len() - diverging.len() - apart;
    let mut sentences = Vec::new();
    if !diverging.is_empty() {
        sentences.push(format!("The replicas diverge in {}.", list(&diverging, 3)));
    }
    if let ([only], 1) = (&all[..], agreeing) {
        sentences.push(format!(
            "The {} of {} agree.",
            count(only.replicas.len(), "replica"),
            only.name
        ));
    } else if agreeing > 0 {
        sentences.push(format!("The replicas of {} agree.", count(agreeing, "partition")));
    }
    if apart > 0 {
        let partitions = count(apart, "partition");
        sentences.push(format!("The replicas of {partitions} share no offset."));
    }
    sentences.join(" ")
}

/// Whether there are records, but none at an offset that two replicas have.
fn is_apart(comparison: &Comparison<'_>) -> bool {
    let has_records = comparison.replicas.iter().any(|it| it.log_start_offset < it.log_end_offset);
    has_records && !comparison.pairs.iter().any(Pair::overlaps)
}

fn is_notable(comparison: &Comparison<'_>) -> bool {
    let end = comparison.replicas[0].log_end_offset;
    let uneven = comparison.replicas.iter().any(|replica| replica.log_end_offset != end);
    uneven || comparison.first_divergent_offset.is_some()
}

fn rows(comparison: &Comparison<'_>) -> Vec<Vec<String>> {
    let offset = |offset: Option<i64>| offset.map_or("?".to_owned(), |offset| offset.to_string());
    let replicas = comparison.replicas.iter().enumerate();
    let rows = replicas.map(|(place, replica)| {
        let (start, end) = (offset(replica.log_start_offset), offset(replica.log_end_offset));
        vec![replica.path.to_owned(), start, end, standing(comparison, place)]
    });
    rows.collect()
}

fn standing(comparison: &Comparison<'_>, place: usize) -> String {
    let own = comparison.pairs.iter().filter_map(|pair| {
        Some((pair, pair.replicas.iter().position(|replica| *replica == place)?))
    });
    let differs = own.clone().filter_map(|(pair, _)| Some(pair.difference?.offset)).min();
    let compacted = own.map(|(pair, side)| pair.compacted_away[side]).max().filter(|n| *n > 0);
    let furthest = comparison.replicas.iter().filter_map(|replica| replica.log_end_offset).max();
    let ends = furthest.zip(comparison.replicas[place].log_end_offset);
    let behind = ends.map(|(furthest, end)| furthest.saturating_sub(end)).filter(|n| *n > 0);
    let parts = [
        Some(differs.map_or("no difference".to_owned(), |offset| format!("differs at {offset}"))),
        behind.map(|offsets| format!("{} behind", grouped(offsets))),
        compacted.filter(|_| differs.is_none()).map(|n| format!("{} compacted away", grouped(n))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
