//! Clusters and growth in a scan's report.

pub mod brokers;
pub mod growth;

use super::view::View;
use crate::doc::Doc;
use crate::doc::cluster::{open_with, other_losses, start_order, troubled_partitions};
use crate::findings::Finding;
use crate::findings::cluster::Headline;
use crate::state::cluster::Comparison;

/// The growth of this many brokers is shown, unless all are asked for.
const GROWING_BROKERS: usize = 3;

/// Adds what comes before the scan of the newest captures. A healthy single broker gets nothing.
pub fn draw(doc: &mut Doc, comparison: &Comparison<'_>, findings: &[Finding], view: View) {
    let worst = findings.first().map(|finding| finding.severity);
    match Headline::of(findings).filter(|headline| Some(headline.first.severity) >= worst) {
        Some(headline) => {
            open_with(doc, &headline.text, headline.first);
            other_losses(doc, headline.first, findings);
        }
        None if comparison.clusters.is_empty() => {}
        None if doc.lead_with(findings) => {}
        None if comparison.growth.is_empty() => doc.all_clear("No problems found in the cluster."),
        None => {}
    }
    for cluster in &comparison.clusters {
        start_order(doc, cluster);
        answer(doc, "Cluster", &brokers::answer(cluster));
    }
    for cluster in &comparison.clusters {
        troubled_partitions(doc, cluster.cluster);
        brokers::brokers(doc, cluster, view.all);
        brokers::replicas(doc, cluster, view.all || view.partitions);
        brokers::groups(doc, cluster);
    }
    let shown = doc.limit(GROWING_BROKERS);
    for change in comparison.growth.iter().take(shown) {
        answer(doc, "Growth", &growth::answer(change));
        growth::partitions(doc, change);
    }
    doc.more(comparison.growth.len(), shown, "broker");
    if !comparison.growth.is_empty() {
        doc.gap();
        doc.note("The rest of this report is about the newest capture only.");
    }
}

/// Adds sentences to the opening. The first is the verdict, unless the report has worse news.
fn answer(doc: &mut Doc, label: &str, sentences: &[String]) {
    let mut rest = sentences;
    if !doc.has_verdict() {
        doc.verdict(&sentences[0]);
        rest = &sentences[1..];
    }
    if !rest.is_empty() {
        doc.line(label, rest.join(" "));
    }
}
