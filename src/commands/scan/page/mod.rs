//! A scan as a page.

mod disk;
mod segments;

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::base::text::{count, grouped};
use crate::base::units::{size, time};
use crate::commands::scan::cluster::{brokers, growth};
use crate::commands::scan::view::directory::{
    PARTITION_TITLES, TOPIC_TITLES, on_broker, partition_row, topic_row,
};
use crate::doc::Doc;
use crate::findings::Severity;
use crate::findings::overview::{Overview, TopicSummary};
use crate::findings::scan::is_about_retention;
use crate::model::Depth;
use crate::state::Assessment;
use crate::state::cluster::Comparison;

/// So many partitions have a timeline in plain view, and so many in all.
const SHOWN_TIMELINES: usize = 2;
const TIMELINES: usize = 40;
/// The number of brokers whose growth is shown.
const GROWING_BROKERS: usize = 10;

/// Adds the whole page.
pub fn draw(doc: &mut Doc, report: &Overview<'_>, comparison: &Comparison<'_>) {
    verdict(doc, report, comparison);
    tiles(doc, report);
    timelines(doc, report);
    disk::draw(doc, report);
    compared(doc, comparison);
    tables(doc, report);
    doc.findings(&report.findings);
}

/// The time and depth of a scan.
pub fn stamp(report: &Overview<'_>) -> String {
    let depth = match report.depth {
        _ if report.partitions.iter().any(|at| at.sizes.is_some()) => "approximate, from a listing",
        Depth::Edges => "read at the segments' edges",
        Depth::Batches => "every batch read",
        Depth::Records => "every record read",
    };
    format!("As of {}, {depth}", time(report.now_ms))
}

fn verdict(doc: &mut Doc, report: &Overview<'_>, comparison: &Comparison<'_>) {
    let mut paragraphs: Vec<Vec<String>> =
        comparison.clusters.iter().map(brokers::answer).collect();
    paragraphs.extend(comparison.growth.iter().take(GROWING_BROKERS).map(growth::answer));
    paragraphs.push(report.answer());
    if let Some(first) = paragraphs.first_mut().filter(|first| !first.is_empty()) {
        doc.verdict(&first.remove(0));
    }
    for sentences in paragraphs.iter().filter(|sentences| !sentences.is_empty()) {
        doc.text(sentences.join(" "));
    }
}

fn tiles(doc: &mut Doc, report: &Overview<'_>) {
    let sum = |part: fn(&TopicSummary<'_>) -> u64| {
        report.topics.iter().map(part).fold(0, u64::saturating_add)
    };
    doc.tiles(&[
        ("On disk", size(report.disk().disk_bytes())),
        ("Partitions", grouped(sum(|topic| topic.partitions as u64))),
        ("Segments", grouped(sum(|topic| topic.segments as u64))),
        ("Past retention", size(sum(|topic| topic.bytes_past_retention))),
        ("The next check deletes", size(sum(|topic| topic.due_bytes))),
    ]);
}

/// Those with the gravest findings about retention come first, and then the largest.
fn timelines(doc: &mut Doc, report: &Overview<'_>) {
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
    let mut lanes = ranked
        .into_iter()
        .filter_map(|it| Some((it, segments::timeline(it)?)))
        .take(TIMELINES)
        .collect::<Vec<_>>()
        .into_iter();
    if lanes.len() == 0 {
        return;
    }
    let lane = |doc: &mut Doc, (assessment, timeline): (&Assessment<'_>, _)| {
        doc.alarm(on_broker(report, &assessment.log.partition.name, assessment.node_id));
        // The answer for a single partition is the page's verdict.
        if report.partitions.len() > 1 {
            doc.note(assessment.answer().join(" "));
        }
        doc.timeline(timeline);
    };
    doc.section("Segments and the retention window");
    doc.legend(&segments::LEGEND);
    lanes.by_ref().take(SHOWN_TIMELINES).for_each(|it| lane(doc, it));
    if lanes.len() > 0 {
        doc.folded(count(lanes.len(), "more partition"), |doc| lanes.for_each(|it| lane(doc, it)));
    }
}

fn compared(doc: &mut Doc, comparison: &Comparison<'_>) {
    for cluster in &comparison.clusters {
        brokers::brokers(doc, cluster, true);
        brokers::replicas(doc, cluster, true);
        brokers::groups(doc, cluster);
    }
    comparison.growth.iter().take(GROWING_BROKERS).for_each(|it| growth::partitions(doc, it));
}

fn tables(doc: &mut Doc, report: &Overview<'_>) {
    doc.section("Topics");
    doc.table(&TOPIC_TITLES, report.topics.iter().map(|topic| topic_row(report, topic)));
    doc.note("Click a title to sort. A retention with ? is assumed.");
    if report.partitions.len() > 1 {
        doc.folded(&count(report.partitions.len(), "partition"), |doc| {
            doc.table(
                &PARTITION_TITLES,
                report.partitions.iter().map(|at| partition_row(report, at)),
            );
        });
    }
}
