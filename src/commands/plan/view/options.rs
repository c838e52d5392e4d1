//! The ways to make a plan fit, side by side, and the settings that meet the limits.

use super::SHOWN_TOPICS;
use crate::base::text::{count, list};
use crate::base::units::duration;
use crate::commands::plan::Report;
use crate::commands::plan::options::WayToFit;
use crate::doc::{Doc, Table};
use crate::findings::Finding;

/// One row for each way.
pub fn ways_to_fit(doc: &mut Doc, report: &Report) {
    if !report.options.is_empty() {
        doc.heading("Ways to fit (one is enough)");
        let rows = report.options.iter().map(row);
        doc.add_table(Table::new(&["option", "~change", "~cost"], rows).ordered());
    }
}

fn row(way: &WayToFit) -> Vec<String> {
    let (name, change, cost) = match way {
        WayToFit::MoreDisk { disk_bytes_per_broker, added_bytes } => (
            "More disk",
            format!("{} per broker", disk_bytes_per_broker.size()),
            format!("{} more in total", added_bytes.size()),
        ),
        WayToFit::MoreBrokers { brokers, added_brokers: 0, .. } => (
            "Rebalance",
            format!("spread evenly over {}", count(brokers, "broker")),
            "a reassignment".to_owned(),
        ),
        WayToFit::MoreBrokers { brokers, added_brokers, added_bytes } => (
            "More brokers",
            count(brokers, "broker"),
            format!("{added_brokers} more, with {}", added_bytes.size()),
        ),
        WayToFit::Tiering { topics, local_retention_ms, remote_bytes } => {
            let tiered =
                if topics.len() == 1 { list(topics, 1) } else { count(topics.len(), "topic") };
            let change = format!("keep {} of {tiered} local", duration(*local_retention_ms));
            ("Tiered storage", change, format!("{} of remote storage", remote_bytes.size()))
        }
        WayToFit::Settings { topics, shortened_topics: 0, .. } => (
            "Other settings",
            format!("change {}", count(topics, "topic")),
            "no record is lost".to_owned(),
        ),
        WayToFit::Settings { shortened_topics, saved_bytes_per_broker, .. } => (
            "Less retention",
            format!("shorten {}", count(shortened_topics, "topic")),
            format!("deletes {} per broker", saved_bytes_per_broker.size()),
        ),
    };
    vec![name.to_owned(), change, cost]
}

/// The recommended settings that are not already the fix of one of `findings`.
pub fn recommendation(doc: &mut Doc, report: &Report, findings: &[Finding]) {
    let Some(recommendation) = &report.recommendation else { return };
    let is_told = |fix| findings.iter().any(|finding| finding.fixes.first() == Some(fix));
    let fixes = recommendation.topics.iter().map(|advice| &advice.fix);
    let fixes: Vec<_> = fixes.filter(|fix| !is_told(*fix)).collect();
    if fixes.is_empty() {
        return;
    }
    doc.heading("Settings that fit");
    let shown = doc.limit(if fixes.len() > SHOWN_TOPICS { 1 } else { SHOWN_TOPICS });
    fixes.iter().take(shown).for_each(|fix| doc.fix(fix));
    doc.more(fixes.len(), shown, "topic");
    let broker = &recommendation.broker;
    if broker.unforecast.is_empty() {
        let needed = broker.judged().disk_bytes.size();
        doc.line("Result", format!("With these settings, {} needs {needed}.", broker.label()));
    }
}
