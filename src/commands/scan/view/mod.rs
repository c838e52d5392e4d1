//! A scan as text: the answer, then the tables, the findings and how much was read.

pub mod directory;
mod method;
mod partition;
mod what_if;

use crate::doc::Doc;
use crate::findings::overview::Overview;

/// Up to this many partitions that were named one by one are each shown in full.
const DETAILED_PARTITIONS: usize = 4;

/// How much to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct View {
    /// A row for every partition.
    pub partitions: bool,
    /// Every topic, segment and finding, where the first few would do.
    pub all: bool,
}

/// Draws the whole report.
pub fn draw(doc: &mut Doc, report: &Overview<'_>, view: View) {
    let named = report.log_dirs.iter().all(|dir| !dir.whole);
    if report.partitions.len() == 1 || (named && report.partitions.len() <= DETAILED_PARTITIONS) {
        for verdict in &report.partitions {
            doc.gap();
            partition::draw(doc, verdict, view);
        }
    } else {
        directory::draw(doc, report, view);
    }
    doc.findings(&report.findings);
    method::draw(doc, report);
}
