//! A change: first what it destroys and overflows, then before and after.

use super::SHOWN_ROWS;
use super::answer::{self, soonest_full_ms};
use super::broker::at_least;
use super::topic::{history, peak};
use crate::base::text::{count, list};
use crate::commands::plan::{
    Amount, BrokerPlan, Change, Kind, Limit, Report, TopicChange, TopicPlan,
};
use crate::doc::Doc;

fn label(topic: &TopicChange) -> &str {
    topic.name.as_deref().unwrap_or("the topic")
}

/// `a → b`, or one of them if they are the same.
fn arrow(before: Option<String>, after: Option<String>) -> String {
    match (before, after) {
        (Some(before), Some(after)) if before != after => format!("{before} → {after}"),
        (Some(before), None) => format!("{before} → none"),
        (_, after) => after.unwrap_or_default(),
    }
}

/// The topics that lose data and the brokers that overflow.
pub fn opening(doc: &mut Doc, report: &Report, change: &Change, all: bool) {
    let losing: Vec<_> = change.topics.iter().filter(|topic| topic.loss.is_some()).collect();
    match losing.len() {
        0 => doc.all_clear("No topic loses data at once."),
        1 => doc.verdict("1 topic loses data as soon as this change is applied:"),
        topics => doc.verdict(format!(
            "{} lose data as soon as this change is applied:",
            count(topics, "topic")
        )),
    }
    let shown = if all { losing.len() } else { SHOWN_ROWS };
    for topic in losing.iter().take(shown) {
        doc.line(
            format!("{}:", label(topic)),
            &topic.loss_text(report.topic(&topic.name)).unwrap_or_default(),
        );
    }
    doc.more(losing.len(), shown, "topic");
    overflows(doc, report, change);

    let of_kind = |kind, verb: &str| {
        let topics = change.topics.iter().filter(|topic| topic.kind == kind).count();
        (topics > 0).then(|| format!("{verb} {}", count(topics, "topic")))
    };
    let deeds = [
        of_kind(Kind::Changed, "changes"),
        of_kind(Kind::Added, "adds"),
        of_kind(Kind::Removed, "removes"),
    ];
    let deeds = list(deeds.into_iter().flatten(), 3);
    doc.text(match change.unchanged_topics {
        _ if deeds.is_empty() => "It changes no topic.".to_owned(),
        0 => format!("It {deeds}."),
        rest => format!("It {deeds}, and leaves {} unchanged.", count(rest, "other")),
    });
    if !change.existing_findings.is_empty() {
        let findings = count(change.existing_findings.len(), "finding");
        doc.note(format!("Not counted: {findings} from before this change, which --json lists."));
    }
    if let ([topic], false) = (&report.topics[..], change.review) {
        answer::of_topic(topic).iter().for_each(|sentence| doc.text(sentence));
    }
    doc.text(&answer::broker(report));
    let rest = answer::fills(&report.broker).into_iter().chain(answer::verdict(report));
    rest.chain(answer::doubts(report)).for_each(|text| doc.text(&text));
}

fn overflows(doc: &mut Doc, report: &Report, change: &Change) {
    let goals = &report.goals;
    let overflows = |broker: &BrokerPlan| {
        goals.missed_by_broker(Limit::Disk, broker) || soonest_full_ms(broker).is_some()
    };
    let pairs = report.brokers.iter().zip(&change.brokers_before);
    let full: Vec<_> = pairs.filter(|(after, _)| overflows(after)).collect();
    match full.len() {
        0 if goals.disk_bytes.is_some() && report.broker.peak_disk_bytes.is_bounded() => {
            doc.text("No broker overflows.")
        }
        0 => {}
        1 => doc.alarm("1 broker overflows its disk:"),
        brokers => doc.alarm(format!("{} overflow their disks:", count(brokers, "broker"))),
    }
    for (after, before) in full {
        let need =
            |broker: &BrokerPlan| Some(at_least(broker, broker.counted.disk_bytes, Amount::size));
        let when = soonest_full_ms(after).map_or(String::new(), |ms| {
            format!(", and is full in {} at the earliest", Amount::from(ms).duration())
        });
        let already = if overflows(before) { " It overflows without this change too." } else { "" };
        doc.line(
            format!("{}:", after.label()),
            &format!("Needs {}{when}.{already}", arrow(need(before), need(after))),
        );
    }
}

/// The changed settings, and the topics' and brokers' figures on both sides.
pub fn before_and_after(doc: &mut Doc, report: &Report, change: &Change, all: bool) {
    if change.topics.is_empty() {
        return;
    }
    let shown = if all { change.topics.len() } else { SHOWN_ROWS };
    let topics = || change.topics.iter().take(shown);
    doc.heading("Changes");
    doc.table(&["topic", "setting", "change"], topics().flat_map(setting_rows));
    doc.more(change.topics.len(), shown, "topic");

    let figures = |topic: &TopicChange| {
        let both = |show: fn(&TopicPlan) -> String| {
            arrow(topic.before.as_ref().map(show), report.topic(&topic.name).map(show))
        };
        vec![
            label(topic).to_owned(),
            both(history),
            both(|plan| plan.partition.lifetime_ms.worst_case.duration()),
            both(|plan| {
                peak(
                    plan.partition.outlook,
                    plan.partition.segments_per_partition.max,
                    Amount::number,
                )
            }),
            both(|plan| peak(plan.partition.outlook, plan.peak_disk_bytes, Amount::size)),
        ]
    };
    doc.heading("Topics, before → after");
    doc.table(
        &["topic", ">history", ">worst case", ">segments", ">peak disk"],
        topics().map(figures),
    );
    let freed: Amount =
        change.topics.iter().filter_map(|topic| Some(topic.deleted_at_once?.bytes)).sum();
    if freed > Amount::ZERO {
        doc.text(format!(
            "The next check deletes {} more from these disks than it would without the change.",
            freed.size()
        ));
    }
    doc.heading("Brokers at the peak, before → after");
    let rows = report
        .brokers
        .iter()
        .zip(&change.brokers_before)
        .map(|(after, before)| broker_row(before, after));
    doc.table(&["broker", ">disk", ">descriptors", ">memory maps", ">full in"], rows);
}

fn setting_rows(topic: &TopicChange) -> Vec<Vec<String>> {
    let row = |key: &str, change: String| vec![label(topic).to_owned(), key.to_owned(), change];
    match topic.kind {
        Kind::Added => vec![row("", "new topic".into())],
        Kind::Removed => vec![row("", "removed".into())],
        Kind::Changed => topic
            .settings
            .iter()
            .map(|setting| {
                let removed = if setting.override_removed { " (override removed)" } else { "" };
                row(setting.key, format!("{} → {}{removed}", setting.human.0, setting.human.1))
            })
            .collect(),
    }
}

fn broker_row(before: &BrokerPlan, after: &BrokerPlan) -> Vec<String> {
    let both = |show: &dyn Fn(&BrokerPlan) -> String| arrow(Some(show(before)), Some(show(after)));
    let full_in = |broker: &BrokerPlan| {
        soonest_full_ms(broker).map_or("-".into(), |ms| Amount::from(ms).duration())
    };
    vec![
        after.label().to_owned(),
        both(&|broker| at_least(broker, broker.counted.disk_bytes, Amount::size)),
        both(&|broker| at_least(broker, broker.counted.file_descriptors, Amount::number)),
        both(&|broker| at_least(broker, broker.counted.memory_maps, Amount::number)),
        both(&full_in),
    ]
}
