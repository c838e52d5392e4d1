//! A change, before and after.

use super::SHOWN_ROWS;
use super::broker::at_least;
use super::topic::{disk, retention};
use crate::base::amount::Amount;
use crate::base::text::count;
use crate::commands::plan::Report;
use crate::commands::plan::broker::BrokerPlan;
use crate::commands::plan::change::{Change, Kind, TopicChange};
use crate::commands::plan::topic::TopicPlan;
use crate::doc::{Doc, Table};

/// `a → b`, or one of them if they are the same.
fn arrow(before: Option<String>, after: Option<String>) -> String {
    match (before, after) {
        (Some(before), Some(after)) if before != after => format!("{before} → {after}"),
        (Some(before), None) => format!("{before} → none"),
        (_, after) => after.unwrap_or_default(),
    }
}

/// The changed topics, those that lose data first, and then by the disk that they add or free.
fn ranked<'a>(report: &Report, change: &'a Change) -> Vec<&'a TopicChange> {
    let mut topics: Vec<&TopicChange> = change.topics.iter().collect();
    let moved = |topic: &TopicChange| topic.added_bytes(report.topic(&topic.name)).abs() as u64;
    topics.sort_by_key(|topic| std::cmp::Reverse((topic.loss.is_some(), moved(topic))));
    topics
}

fn both(report: &Report, topic: &TopicChange, show: fn(&TopicPlan) -> String) -> String {
    arrow(topic.before.as_ref().map(show), report.topic(&topic.name).map(show))
}

/// The changed settings.
pub fn changes(doc: &mut Doc, report: &Report, change: &Change) {
    if change.topics.is_empty() {
        doc.section("Changes");
        return doc.text("No topic's settings change.");
    }
    let topics = ranked(report, change);
    let rows = topics.iter().flat_map(|topic| {
        let disks = [both(report, topic, disk)].into_iter().chain(std::iter::repeat(String::new()));
        let row = |((key, change), disk)| vec![topic.label().to_owned(), key, change, disk];
        settings(topic).into_iter().zip(disks).map(row)
    });
    doc.heading(format!("Changes to {}", count(topics.len(), "topic")));
    let titles = ["topic", "setting", "~change", "?>disk of all replicas"];
    doc.add_table(Table::new(&titles, rows).first(SHOWN_ROWS, "change").ordered());
}

/// The figures of brokers and topics on both sides of the change.
pub fn before_and_after(doc: &mut Doc, report: &Report, change: &Change) {
    doc.details("Brokers at their peak");
    let pairs = change.brokers_before.iter().zip(&report.brokers);
    let titles = ["broker", ">disk", ">full in", "?>open files", "?>memory maps"];
    let rows = pairs.map(|(before, after)| broker_row(before, after));
    doc.add_table(Table::new(&titles, rows).first(SHOWN_ROWS, "broker"));

    doc.details("How long records live");
    let rows = ranked(report, change).into_iter().map(|topic| {
        let longest = both(report, topic, |plan| plan.partition.lifetime_ms.worst_case.duration());
        vec![topic.label().to_owned(), both(report, topic, retention), longest]
    });
    doc.add_table(Table::new(&["topic", ">at least", ">at most"], rows).first(SHOWN_ROWS, "topic"));
}

fn settings(topic: &TopicChange) -> Vec<(String, String)> {
    match topic.kind {
        Kind::Added => vec![(String::new(), "new topic".into())],
        Kind::Removed => vec![(String::new(), "removed".into())],
        Kind::Changed => (topic.settings.iter())
            .map(|setting| {
                let removed = if setting.override_removed { " (override removed)" } else { "" };
                (
                    setting.key.to_owned(),
                    format!("{} → {}{removed}", setting.human.0, setting.human.1),
                )
            })
            .collect(),
    }
}

fn broker_row(before: &BrokerPlan, after: &BrokerPlan) -> Vec<String> {
    let both = |show: &dyn Fn(&BrokerPlan) -> String| arrow(Some(show(before)), Some(show(after)));
    vec![
        after.name.clone().unwrap_or("busiest".into()),
        both(&|broker| at_least(broker, broker.judged().disk_bytes, Amount::size)),
        both(&|broker| {
            broker.soonest_full_ms().map_or("-".into(), |ms| Amount::from(ms).duration())
        }),
        both(&|broker| at_least(broker, broker.counted.file_descriptors, Amount::number)),
        both(&|broker| at_least(broker, broker.counted.memory_maps, Amount::number)),
    ]
}
