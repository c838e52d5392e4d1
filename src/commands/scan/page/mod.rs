//! A scan as a page.

mod disk;

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::base::text::{count, grouped};
use crate::base::units::{size, time};
use crate::commands::scan::cluster;
use crate::commands::scan::view::directory::{self, PARTITION_TITLES, on_broker, partition_row};
use crate::commands::scan::view::{View, opening, partition, timeline, what_if};
use crate::doc::Doc;
use crate::findings::Severity;
use crate::findings::overview::{Overview, TopicSummary};
use crate::findings::scan::is_about_retention;
use crate::model::Depth;
use crate::state::Assessment;
use crate::state::cluster::Comparison;

/// The number of timelines that are unfolded, and the number that are on the page.
const SHOWN_TIMELINES: usize = 2;
const TIMELINES: usize = 40;
const TIMELINE_ROWS: usize = 12;

/// Adds the whole page.
pub fn draw(doc: &mut Doc, report: &Overview<'_>, comparison: &Comparison<'_>) {
    let view = View { partitions: false, all: true };
    cluster::draw(doc, comparison, &report.findings, view);
    if !doc.has_verdict() {
        opening::draw(doc, report);
    }
    tiles(doc, report);
    timelines(doc, report);
    disk::draw(doc, report);
    doc.findings(&*report.findings);
    tables(doc, report);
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

fn tiles(doc: &mut Doc, report: &Overview<'_>) {
    let sum = |part: fn(&TopicSummary<'_>) -> u64| {
        report.topics.iter().map(part).fold(0, u64::saturating_add)
    };
    doc.tiles(&[
        ("On disk", size(report.disk().disk_bytes())),
        ("Partitions", grouped(sum(|topic| topic.partitions as u64))),
        ("Segments", grouped(sum(|topic| topic.segments as u64))),
        ("Expired", size(sum(|topic| topic.bytes_past_retention))),
        ("The next check deletes", size(sum(|topic| topic.due_bytes))),
    ]);
}

/// Draws the partitions with the most severe retention findings first, and then the largest.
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
        .filter_map(|it| Some((it, timeline::of(it, TIMELINE_ROWS)?)))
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
            doc.note(assessment.answer().paragraph());
        }
        doc.timeline(timeline);
    };
    doc.section("Segments and the retention window");
    doc.legend(&timeline::LEGEND);
    lanes.by_ref().take(SHOWN_TIMELINES).for_each(|it| lane(doc, it));
    if lanes.len() > 0 {
        doc.folded(count(lanes.len(), "more partition"), |doc| lanes.for_each(|it| lane(doc, it)));
    }
}

fn tables(doc: &mut Doc, report: &Overview<'_>) {
    if let [only] = &report.partitions[..] {
        what_if::of_partition(doc, only);
        return partition::draw(doc, only);
    }
    what_if::of_directory(doc, report);
    directory::topics(doc, report);
    doc.folded(count(report.partitions.len(), "partition"), |doc| {
        doc.table(&PARTITION_TITLES, report.partitions.iter().map(|it| partition_row(report, it)));
    });
    directory::volumes(doc, report);
}
