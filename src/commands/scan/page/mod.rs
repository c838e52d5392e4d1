//! A scan as a page.

mod disk;
mod segments;

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::base::text::{count, grouped};
use crate::base::units::{size, time};
use crate::commands::scan::cluster::{Table, brokers, growth};
use crate::commands::scan::view::directory::{
    PARTITION_TITLES, TOPIC_TITLES, on_broker, partition_row, topic_row,
};
use crate::doc::canvas::Canvas;
use crate::doc::html::document::Document;
use crate::doc::html::escape;
use crate::findings::Severity;
use crate::findings::overview::{Overview, TopicSummary};
use crate::findings::scan::is_about_retention;
use crate::model::Depth;
use crate::state::Assessment;
use crate::state::cluster::Comparison;

/// So many partitions have a timeline in plain view, and so many in all.
const SHOWN_TIMELINES: usize = 2;
const TIMELINES: usize = 40;
/// The tables of a cluster have at most so many entries, and so many brokers show their growth.
const CLUSTER_ROWS: usize = 300;
const GROWING_BROKERS: usize = 10;

/// The page for a scan of `subject`.
pub fn scan(subject: &str, report: &Overview<'_>, comparison: &Comparison<'_>) -> String {
    let mut page = Document::default();
    verdict(&mut page, report, comparison);
    tiles(&mut page, report);
    timelines(&mut page, report);
    disk::draw(&mut page, report);
    compared(&mut page, comparison);
    tables(&mut page, report);
    page.findings(&report.findings, true);
    let depth = match report.depth {
        _ if report.partitions.iter().any(|at| at.sizes.is_some()) => "approximate, from a listing",
        Depth::Edges => "read at the segments' edges",
        Depth::Batches => "every batch read",
        Depth::Records => "every record read",
    };
    let stamp = format!("Judged at {}, {depth}", time(report.now_ms));
    page.finish("scan", subject, &stamp, &report.findings)
}

fn verdict(page: &mut Document, report: &Overview<'_>, comparison: &Comparison<'_>) {
    let mut paragraphs: Vec<Vec<String>> =
        comparison.clusters.iter().map(brokers::answer).collect();
    paragraphs.extend(comparison.growth.iter().take(GROWING_BROKERS).map(growth::answer));
    paragraphs.push(report.answer());
    if let Some(first) = paragraphs.first_mut().filter(|first| !first.is_empty()) {
        page.verdict(&first.remove(0));
    }
    for sentences in paragraphs.iter().filter(|sentences| !sentences.is_empty()) {
        page.verdict(&sentences.join(" "));
    }
}

fn tiles(page: &mut Document, report: &Overview<'_>) {
    let sum = |part: fn(&TopicSummary<'_>) -> u64| {
        report.topics.iter().map(part).fold(0, u64::saturating_add)
    };
    page.tiles(&[
        ("On disk", size(report.disk().disk_bytes())),
        ("Partitions", grouped(sum(|topic| topic.partitions as u64))),
        ("Segments", grouped(sum(|topic| topic.segments as u64))),
        ("Past retention", size(sum(|topic| topic.bytes_past_retention))),
        ("The next check deletes", size(sum(|topic| topic.due_bytes))),
    ]);
}

/// Those with the gravest findings about retention come first, and then the largest.
fn timelines(page: &mut Document, report: &Overview<'_>) {
    let mut gravity: HashMap<&str, Severity> = HashMap::new();
    for finding in report.findings.iter().filter(|finding| is_about_retention(finding)) {
        finding
            .partition
            .iter()
            .for_each(|name| _ = gravity.entry(name).or_insert(finding.severity));
    }
    let mut ranked: Vec<&Assessment<'_>> = report.partitions.iter().collect();
    ranked.sort_by_cached_key(|Assessment { log, .. }| {
        let grave = gravity.get(log.partition.name.as_str()).filter(|most| **most > Severity::Info);
        Reverse((log.is_served(), grave, log.bytes_past_retention(), log.partition.log_bytes()))
    });
    let lanes: Vec<String> =
        ranked.into_iter().filter_map(|verdict| lane(report, verdict)).take(TIMELINES).collect();
    if lanes.is_empty() {
        return;
    }
    page.section("Segments and the retention window");
    page.legend(&segments::LEGEND);
    let (shown, rest) = lanes.split_at(lanes.len().min(SHOWN_TIMELINES));
    page.markup(&shown.concat());
    if !rest.is_empty() {
        page.folded(&count(rest.len(), "more partition"), |page| _ = page.markup(&rest.concat()));
    }
}

fn lane(report: &Overview<'_>, verdict: &Assessment<'_>) -> Option<String> {
    let drawing = segments::timeline(verdict)?.markup();
    // The answer for a lone partition is the page's verdict.
    let answer = match report.partitions.len() {
        1 => String::new(),
        _ => format!("<p class=note>{}</p>", escape(&verdict.answer().join(" "))),
    };
    let name = escape(&on_broker(report, &verdict.log.partition.name, verdict.node_id));
    Some(format!("<div class=lane><h3>{name}</h3>{answer}{drawing}</div>"))
}

fn compared(page: &mut Document, comparison: &Comparison<'_>) {
    let most = Some(CLUSTER_ROWS);
    let mut table = |Table { title, titles, rows, notes }: Table, sortable: bool| {
        page.section(&title);
        page.rows(titles, rows.into_iter(), sortable);
        notes.iter().for_each(|note| page.remark(note));
    };
    for cluster in &comparison.clusters {
        table(brokers::brokers(cluster, true), true);
        // The rows of one partition belong together.
        table(brokers::replicas(cluster, most), false);
        brokers::groups(cluster, most).into_iter().for_each(|groups| table(groups, true));
    }
    let changed = comparison.growth.iter().filter(|change| !change.partitions.is_empty());
    changed.take(GROWING_BROKERS).for_each(|change| table(growth::partitions(change, most), true));
}

fn tables(page: &mut Document, report: &Overview<'_>) {
    page.section("Topics");
    page.rows(&TOPIC_TITLES, report.topics.iter().map(|topic| topic_row(report, topic)), true);
    page.remark("Click a title to sort. A retention with ? is assumed.");
    if report.partitions.len() > 1 {
        page.folded(&count(report.partitions.len(), "partition"), |page| {
            page.rows(
                &PARTITION_TITLES,
                report.partitions.iter().map(|at| partition_row(report, at)),
                true,
            );
        });
    }
}
