//! The report of a scan: the verdict with its cause and fix, a picture, the findings and the tables.

pub mod directory;
pub mod opening;
pub mod partition;
mod resources;
pub mod timeline;
pub mod what_if;

use crate::base::units::{size, time};
use crate::doc::{Doc, SHORT_REPORT};
use crate::findings::overview::Overview;
use crate::model::Depth;

/// How much to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct View {
    /// Adds a row for every partition.
    pub partitions: bool,
    /// Shows every topic, segment and finding.
    pub all: bool,
}

/// Adds the whole report. If `doc` already has a verdict, as for a cluster, it keeps its opening.
pub fn draw(doc: &mut Doc, report: &Overview<'_>, view: View) {
    let is_whole_report = !doc.has_verdict();
    if is_whole_report {
        opening::draw(doc, report);
    }
    match &report.partitions[..] {
        [only] => {
            if is_whole_report {
                doc.budget(SHORT_REPORT);
            }
            what_if::of_partition(doc, only);
            timeline::small(doc, only);
            doc.findings(&*report.findings);
            partition::draw(doc, only);
        }
        _ => {
            what_if::of_directory(doc, report);
            doc.findings(&*report.findings);
            directory::draw(doc, report, view);
        }
    }
    resources::draw(doc, report);
    footer(doc, report);
}

/// Says how much was read and when.
fn footer(doc: &mut Doc, report: &Overview<'_>) {
    let now = time(report.now_ms);
    if report.partitions.iter().any(|it| it.sizes.is_some()) {
        doc.section("Notes");
        return doc.note(format!("Approximate, as of {now}."));
    }
    let depth = match report.depth {
        Depth::Edges => "from the ends of each segment. --depth batches checks every CRC",
        Depth::Batches => "of local files, and checked every CRC in them",
        Depth::Records => "of local files, and checked every CRC and record in them",
    };
    doc.section("Notes");
    doc.note(format!("As of {now}. Read {} {depth}.", size(report.bytes_read)));
}
