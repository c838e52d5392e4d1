//! The sections on topics: one in full, or many in a table.

use std::cmp::Reverse;

use super::SHOWN_ROWS;
use crate::base::text::grouped;
use crate::base::units::size;
use crate::commands::plan::{Amount, Lifetime, Outlook, TopicPlan, TradeOff, Waits};
use crate::doc::Doc;

/// The titles of [`trade_off_row`].
pub const TRADE_OFF_TITLES: [&str; 7] = [
    ">rolls every",
    ">overshoot",
    ">peak disk",
    ">descriptors",
    ">maps",
    ">load time",
    ">recovery",
];

/// Every section on one topic.
pub fn in_full(doc: &mut Doc, topic: &TopicPlan, all: bool) {
    triggers(doc, topic);
    lifetime(doc, topic);
    replicas(doc, topic, all);
}

fn triggers(doc: &mut Doc, topic: &TopicPlan) {
    let figures = &topic.partition;
    let Some((first, traffic)) = figures.roll.triggers.first().zip(figures.traffic) else { return };
    let (rate, batch) = (traffic.rate(), size(traffic.batch_bytes));
    doc.heading(format!("What rolls a segment, at {rate} a partition in batches of {batch}"));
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
    doc.table(&["trigger", ">after", ">batches", ">segment", ">how far off"], rows);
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
            ("longest at this rate", life.parts),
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
    doc.heading("How long a record lives");
    doc.table(
        &[
            "case",
            ">roll wait",
            ">+ retention",
            ">+ check",
            ">= readable",
            ">+ delay",
            ">= on disk",
        ],
        rows,
    );
    let lead_ms = Amount::from(topic.config.timestamp_after_max_ms);
    if !topic.config.log_append_time {
        let accepted = lead_ms
            .get()
            .map_or("any lead".to_owned(), |_| format!("up to {}", lead_ms.duration()));
        doc.note(format!(
            "A timestamp in the future adds its lead, and the broker accepts {accepted}."
        ));
    }
}

fn replicas(doc: &mut Doc, topic: &TopicPlan, all: bool) {
    let mut replicas: Vec<_> = topic.measured.iter().collect();
    if replicas.is_empty() {
        return;
    }
    replicas.sort_by_key(|replica| Reverse(replica.log_bytes_now));
    let shown = if all { replicas.len() } else { SHOWN_ROWS };
    let rows = replicas.iter().take(shown).map(|replica| {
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
    doc.heading("Partitions as measured");
    doc.table(
        &["partition", ">rate", ">batch", ">now", ">segments", ">due now", ">peak", ">segments"],
        rows,
    );
    doc.more(replicas.len(), shown, "partition");
}

/// A peak, or why there is none.
pub fn peak(outlook: Outlook, amount: Amount, show: fn(Amount) -> String) -> String {
    match outlook {
        Outlook::Steady => show(amount),
        Outlook::Grows => "grows".into(),
        Outlook::UnknownKeys | Outlook::UnknownRate => "unknown".into(),
    }
}

/// The history of a topic, for a table.
pub fn history(topic: &TopicPlan) -> String {
    match topic.history_at_best_ms() {
        _ if topic.only_compacted() => "compacted".into(),
        ms if !ms.is_bounded() && topic.history_at_worst_ms() < ms => "by size".into(),
        ms if !ms.is_bounded() => "for ever".into(),
        ms if topic.history_at_worst_ms() < ms => format!("up to {}", ms.duration()),
        ms => ms.duration(),
    }
}

/// One line for each topic, the largest first.
pub fn table(doc: &mut Doc, topics: &[TopicPlan], all: bool) {
    let mut ranked: Vec<_> = topics.iter().collect();
    let grows = |topic: &TopicPlan| topic.partition.outlook == Outlook::Grows;
    ranked.sort_by_key(|topic| {
        Reverse((grows(topic), topic.peak_disk_bytes.get(), topic.gone_after_ms()))
    });
    let shown = if all { ranked.len() } else { SHOWN_ROWS };
    let rows = ranked.iter().take(shown).map(|topic| {
        let figures = &topic.partition;
        let roll = match (figures.roll.trigger, figures.traffic) {
            (Some(trigger), _) => {
                format!("{}, {}", figures.roll.every_ms.duration(), trigger.label())
            }
            (None, Some(_)) => "idle".into(),
            (None, None) => "unknown".into(),
        };
        vec![
            topic.label().to_owned(),
            format!("{}×{}", topic.partitions, topic.replicas),
            roll,
            peak(figures.outlook, figures.segments_per_partition.max, Amount::number),
            history(topic),
            figures.lifetime_ms.worst_case.duration(),
            peak(figures.outlook, topic.peak_disk_bytes, Amount::size),
        ]
    });
    doc.heading("Topics");
    doc.table(
        &[
            "topic",
            ">replicas",
            ">rolls every",
            ">segments",
            ">history",
            ">worst case",
            ">peak disk",
        ],
        rows,
    );
    doc.more(ranked.len(), shown, "topic");
    doc.note("Segments are those of the busiest partition. --topic NAME shows one topic in full.");
}

/// The setting's value, marked if it is today's, and then the cells of [`TRADE_OFF_TITLES`].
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
    doc.heading("Small segments or large, on the busiest broker");
    let titles: Vec<_> = [first.key].into_iter().chain(TRADE_OFF_TITLES).collect();
    doc.table(&titles, rows.iter().map(trade_off_row));
    doc.note(
        "Overshoot is how long a record can outlive the history. Recovery is read again after a \
         crash.",
    );
}
