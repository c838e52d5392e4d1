//! Bundles, clusters and growth as text. The sentences and tables serve the HTML page too.

pub mod brokers;
pub mod growth;

use super::view::View;
use crate::doc::Doc;
use crate::state::cluster::Comparison;

/// The growth of so many brokers is spelled out, unless all are asked for.
const GROWING_BROKERS: usize = 3;

/// Draws what comes before the scan of the newest looks: nothing for one look at one broker.
pub fn draw(doc: &mut Doc, comparison: &Comparison<'_>, view: View) {
    let every = view.all || view.partitions;
    for cluster in &comparison.clusters {
        answer(doc, &brokers::answer(cluster));
        brokers::brokers(doc, cluster, view.all);
        brokers::replicas(doc, cluster, every);
        brokers::groups(doc, cluster);
    }
    let shown = if view.all { usize::MAX } else { GROWING_BROKERS };
    for change in comparison.growth.iter().take(shown) {
        answer(doc, &growth::answer(change));
        growth::partitions(doc, change);
    }
    doc.more(comparison.growth.len(), shown, "broker");
    if !comparison.growth.is_empty() {
        doc.gap();
        doc.note("What follows is about the newest capture only.");
    }
    doc.gap();
}

fn answer(doc: &mut Doc, sentences: &[String]) {
    doc.gap();
    doc.verdict(&sentences[0]);
    if sentences.len() > 1 {
        doc.text(&sentences[1..].join(" "));
    }
}
