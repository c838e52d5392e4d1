//! Bundles, clusters and growth as text. The sentences and tables serve the HTML page too.

pub mod brokers;
pub mod growth;

use super::view::View;
use crate::base::text::count;
use crate::doc::page::{BOLD, Page};
use crate::state::cluster::Comparison;

/// The growth of so many brokers is spelled out, unless all are asked for.
const GROWING_BROKERS: usize = 3;

/// A titled table, and the remarks below it.
pub struct Table {
    pub title: String,
    /// One that starts with `>` aligns its column to the right.
    pub titles: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

/// Draws what comes before the scan of the newest looks: nothing for one look at one broker.
pub fn draw(page: &mut Page, comparison: &Comparison<'_>, view: View) {
    let most = (view.all || view.partitions).then_some(usize::MAX);
    for cluster in &comparison.clusters {
        answer(page, &brokers::answer(cluster));
        table(page, brokers::brokers(cluster, view.all));
        table(page, brokers::replicas(cluster, most));
        brokers::groups(cluster, most).into_iter().for_each(|groups| table(page, groups));
    }
    let shown = if view.all { usize::MAX } else { GROWING_BROKERS };
    for change in comparison.growth.iter().take(shown) {
        answer(page, &growth::answer(change));
        if !change.partitions.is_empty() {
            table(page, growth::partitions(change, most));
        }
    }
    more(comparison.growth.len().saturating_sub(shown), "broker").inspect(|note| page.note(note));
    if !comparison.growth.is_empty() {
        page.gap();
        page.note("What follows is about the newest capture only.");
    }
    page.gap();
}

fn answer(page: &mut Page, sentences: &[String]) {
    page.gap();
    page.styled(BOLD, 0, &sentences[0]);
    if sentences.len() > 1 {
        page.text(&sentences[1..].join(" "));
    }
}

fn table(page: &mut Page, table: Table) {
    page.heading(&table.title);
    if !table.rows.is_empty() {
        page.table(table.titles, table.rows);
    }
    table.notes.iter().for_each(|note| page.note(note));
}

fn more(hidden: usize, noun: &str) -> Option<String> {
    let rest = count(hidden, &format!("more {noun}"));
    (hidden > 0).then(|| format!("And {rest}; --all or --json has every one."))
}
