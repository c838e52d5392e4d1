//! The sections on topics: one in full, or many in a table.

use std::cmp::Reverse;

use super::SHOWN_ROWS;
use crate::base::amount::Amount;
use crate::base::text::{count, grouped};
use crate::base::units::size;
use crate::commands::plan::topic::TopicPlan;
use crate::commands::plan::trade_off::TradeOff;
use crate::doc::{Doc, Table};
use crate::rules::steady::{Lifetime, Outlook, Waits};

/// The detailed sections on one topic.
pub fn in_full(doc: &mut Doc, topic: &TopicPlan) {
    replicas(doc, topic);
    lifetime(doc, topic);
    triggers(doc, topic);
}

fn triggers(doc: &mut Doc, topic: &TopicPlan) {
    let figures = &topic.partition;
    let Some((first, traffic)) = figures.roll.triggers.first().zip(figures.traffic) else { return };
    let (rate, batch) = (traffic.rate(), size(traffic.batch_bytes));
    doc.details("What rolls a segment");
    doc.note(format!("At {rate} per partition, in batches of {batch}."));
    let rows = figures.roll.triggers.iter().enumerate().map(|(place, trigger)| {
        let off = match trigger.batches.float() / first.batches.float() {
            _ if place == 0 => "first".to_owned(),
            times @ ..10.0 => format!("{times:.1} times later"),
            times => format!("{} times later", Amount::near(times).number()),
        };
        vec![
            trigger.reason.label().to_owned(),
            trigger.every_ms.duration(),
            trigger.batches.number(),
            trigger.segment_bytes.size(),
            off,
        ]
    });
    doc.table(&["trigger", ">after", ">batches", ">segment", ">reached"], rows);
}

fn lifetime(doc: &mut Doc, topic: &TopicPlan) {
    let figures = &topic.partition;
    let row = |name: String, waits: Waits| {
        let cells = [
            waits.roll_wait,
            waits.retention,
            waits.check_interval,
            waits.readable_ms(),
            waits.delete_delay,
        ];
        let cells = cells.into_iter().chain([waits.readable_ms() + waits.delete_delay]);
        [name].into_iter().chain(cells.map(Amount::duration)).collect::<Vec<_>>()
    };
    let rows_of = |tier: &str, life: &Lifetime| {
        let kept = life.parts.map_or(life.steady.min, |waits| waits.retention.min(life.steady.min));
        let shortest = Waits {
            roll_wait: Amount::ZERO,
            retention: kept,
            check_interval: Amount::ZERO,
            ..life.worst_case_parts
        };
        let cases = [
            ("shortest", Some(shortest)),
            ("longest", life.parts),
            ("worst case", Some(life.worst_case_parts)),
        ];
        cases
            .into_iter()
            .filter_map(|(case, waits)| Some(row(format!("{tier}{case}"), waits?)))
            .collect::<Vec<_>>()
    };
    let rows = match &figures.tiered {
        Some(tiers) => [
            rows_of("local: ", &tiers.local_lifetime_ms),
            rows_of("remote: ", &figures.lifetime_ms),
        ]
        .concat(),
        None if figures.lifetime_ms.steady.min.is_bounded() => rows_of("", &figures.lifetime_ms),
        None => return,
    };
    doc.details("How long a record lives");
    doc.table(
        &[
            "case",
            ">roll wait",
            ">+ retention",
            "?>+ check",
            ">= readable",
            "?>+ delay",
            ">= on disk",
        ],
        rows,
    );
    let lead_ms = Amount::from(topic.config.timestamp_after_max_ms);
    if !topic.config.log_append_time {
        let accepted = lead_ms
            .get()
            .map_or("any timestamp".to_owned(), |_| format!("up to {} ahead", lead_ms.duration()));
        doc.note(format!("A future timestamp adds to these times. The broker accepts {accepted}."));
    }
}

fn replicas(doc: &mut Doc, topic: &TopicPlan) {
    let mut replicas: Vec<_> = topic.measured.iter().collect();
    if replicas.is_empty() {
        return;
    }
    replicas.sort_by_key(|replica| Reverse(replica.log_bytes_now));
    let rows = replicas.iter().map(|replica| {
        let known = |text: String| if replica.traffic.is_some() { text } else { "unknown".into() };
        vec![
            replica.name.clone(),
            known(replica.traffic.map_or(String::new(), |traffic| traffic.rate())),
            known(replica.traffic.map_or(String::new(), |traffic| size(traffic.batch_bytes))),
            size(replica.log_bytes_now),
            grouped(replica.segments_now),
            replica.due.bytes.size(),
            peak(replica.outlook, replica.log_bytes.max, Amount::size),
            peak(replica.outlook, replica.segments.max, Amount::number),
        ]
    });
    doc.details("Partitions");
    let titles = [
        "partition",
        ">rate",
        "?>batch",
        ">today",
        "?>segments",
        "?>expired",
        ">peak",
        "?>segments",
    ];
    doc.add_table(Table::new(&titles, rows).first(SHOWN_ROWS, "partition"));
}

/// A peak, or why there is none.
pub fn peak(outlook: Outlook, amount: Amount, show: fn(Amount) -> String) -> String {
    match outlook {
        Outlook::Steady => show(amount),
        Outlook::Grows => "grows".into(),
        Outlook::UnknownKeys | Outlook::UnknownRate => "unknown".into(),
    }
}

/// The disk of all replicas of a topic, for a table. A growing topic counts at the horizon.
pub fn disk(topic: &TopicPlan) -> String {
    match topic.partition.outlook {
        Outlook::Grows => format!("{}, growing", topic.counted_bytes.size()),
        outlook => peak(outlook, topic.peak_disk_bytes, Amount::size),
    }
}

/// The time for which a topic keeps every record, for a table.
pub fn retention(topic: &TopicPlan) -> String {
    match topic.history_at_best_ms() {
        _ if topic.only_compacted() => "compacted".into(),
        ms if !ms.is_bounded() && topic.history_at_worst_ms() < ms => "by size".into(),
        ms if !ms.is_bounded() => "forever".into(),
        ms if topic.history_at_worst_ms() < ms => format!("up to {}", ms.duration()),
        ms => ms.duration(),
    }
}

/// One row for each topic, the largest first.
pub fn table(doc: &mut Doc, topics: &[TopicPlan]) {
    let mut ranked: Vec<_> = topics.iter().collect();
    ranked.sort_by_key(|topic| Reverse((topic.counted_bytes, topic.gone_after_ms())));
    let rows = ranked.iter().map(|topic| {
        let figures = &topic.partition;
        let roll = match (figures.roll.trigger, figures.traffic) {
            (Some(_), _) => figures.roll.every_ms.duration(),
            (None, Some(_)) => "idle".into(),
            (None, None) => "unknown".into(),
        };
        vec![
            topic.label().to_owned(),
            grouped(topic.partitions * topic.replicas),
            roll,
            retention(topic),
            figures.lifetime_ms.worst_case.duration(),
            disk(topic),
        ]
    });
    doc.heading(count(topics.len(), "topic"));
    let titles =
        ["topic", "?>replicas", "?>rolls every", ">retention", ">longest life", ">total disk"];
    doc.add_table(Table::new(&titles, rows).first(SHOWN_ROWS, "topic"));
}

/// The setting's value, marked if it is today's, and then the figures that follow from it.
pub fn trade_off_row(row: &TradeOff) -> Vec<String> {
    let value = Amount::from(row.value);
    let value = if row.key == "segment.bytes" { value.size() } else { value.duration() };
    vec![
        format!("{value}{}", if row.current { " (now)" } else { "" }),
        row.roll_every_ms.duration(),
        row.overshoot_ms.duration(),
        row.peak_disk_bytes.size(),
        row.file_descriptors.number(),
        row.memory_maps.number(),
        row.restart.load_ms.duration(),
        row.restart.recovery_bytes.size(),
    ]
}

/// The table of segment sizes.
pub fn trade_off(doc: &mut Doc, rows: &[TradeOff]) {
    let Some(first) = rows.first() else { return };
    doc.details("Other segment sizes");
    let titles = [
        first.key,
        ">rolls every",
        ">overshoot",
        ">disk",
        ">files",
        "?>maps",
        "?>load",
        "?>recovery",
    ];
    doc.add_table(Table::new(&titles, rows.iter().map(trade_off_row)).ordered());
    doc.note(
        "Overshoot is how long a record can outlive the retention. Recovery is what the broker \
         reads after a crash.",
    );
}
