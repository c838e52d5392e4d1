//! A plan as a page: the verdict, the disk over time, and then all that the text report says.

use std::cmp::Reverse;

use super::broker::at_least;
use super::chart::disk_over_time;
use crate::base::amount::Amount;
use crate::base::text::count;
use crate::base::units::duration;
use crate::commands::plan::Report;
use crate::commands::plan::topic::TopicPlan;
use crate::doc::Doc;
use crate::doc::drawing::{Clock, Mark, Paint, Row, Timeline};
use crate::findings::Conclusion;
use crate::rules::steady::{Outlook, Waits};

const WAITS: [(Paint, &str); 4] = [
    (Paint::Active, "segment is active"),
    (Paint::Kept, "retention"),
    (Paint::Late, "waits for a check"),
    (Paint::Idle, "delete delay"),
];
/// The most topics whose lifetimes are drawn.
const TOPICS: usize = 12;
/// The segments of a partition are drawn in about this many rows.
const ROWS: i64 = 12;

/// Draws a plan with its charts.
pub fn page(doc: &mut Doc, report: &Report, conclusion: &Conclusion) {
    super::with_picture(doc, report, conclusion, |doc| disk_over_time(doc, report));
    let broker = &report.broker;
    let full_ms = report.brokers.iter().filter_map(|it| it.soonest_full_ms()).min();
    let tiles = [
        (
            "Disk needed per broker",
            Some(at_least(
                broker,
                report.goals.with_headroom(broker.judged().disk_bytes),
                Amount::size,
            )),
        ),
        ("Disk available", broker.capacity_bytes(&report.goals).map(Amount::size)),
        ("Full in", full_ms.map(|ms| Amount::from(ms).duration())),
        ("Brokers needed", report.sizing.brokers.map(|brokers| Amount::from(brokers).number())),
    ];
    doc.tiles(
        &tiles.into_iter().filter_map(|(name, text)| Some((name, text?))).collect::<Vec<_>>(),
    );
    let mut topics: Vec<&TopicPlan> = report.topics.iter().collect();
    topics.sort_by_key(|topic| Reverse(topic.counted_bytes));
    lifetimes(doc, report, &topics);
    if let [only] = topics[..] {
        segments(doc, only);
    }
}

fn bounded(amount: Amount) -> Option<i64> {
    amount.is_bounded().then(|| amount.long())
}

/// One partition at the moment before a deletion, with time running up to zero.
fn segments(doc: &mut Doc, topic: &TopicPlan) -> Option<()> {
    let figures = &topic.partition;
    let life = figures.tiered.map_or(figures.lifetime_ms, |tiers| tiers.local_lifetime_ms);
    let waits = life.parts.filter(|_| figures.outlook == Outlook::Steady)?;
    let (every, oldest) = (bounded(figures.roll.every_ms)?.max(1), bounded(life.steady.max)?);
    let (kept, filling) = (bounded(waits.retention)?, bounded(waits.roll_wait)?);
    let total = (oldest.saturating_add(every - 1) / every).max(1);
    let per_row = (total - 1) / ROWS + 1;
    let firsts = [0].into_iter().chain((1..total).step_by(per_row as usize));
    let row = |first: i64| {
        let many = if first == 0 { 1 } else { per_row.min(total - first) };
        let start = first.saturating_mul(every) - oldest;
        let end = start.saturating_add((many - 1) * every).saturating_add(filling).min(0);
        let own = if first + many == total { Paint::Active } else { Paint::Kept };
        let cut = (-kept).clamp(start, end);
        let mut bars = vec![(Paint::Late, start..cut), (own, cut..end)];
        bars.retain(|(paint, times)| !times.is_empty() || (*paint == own && start == end));
        let label = if first == 0 { "oldest segment".to_owned() } else { count(many, "segment") };
        let pin = "The newest record decides when the segment is deleted".to_owned();
        let hint = format!("{label}, from {} before", duration(-start));
        Row { label, hint, bars, pin: (first == 0).then_some((end, pin)), ..Row::default() }
    };
    doc.section(format!("A partition of {}, just before a deletion", topic.label()));
    doc.legend(&[(Paint::Late, "expired"), (Paint::Kept, "kept"), (Paint::Active, "newest")]);
    let timeline = Timeline {
        description: "The segments of one partition by the age of their records".to_owned(),
        times: -oldest..0,
        clock: Clock::Elapsed,
        rows: firsts.map(row).collect(),
        window: Some(-kept..0),
        marks: vec![
            Mark::limit(-kept, format!("kept for {}", duration(kept))),
            Mark::moment(0, "now"),
        ],
    };
    doc.timeline(timeline);
    Some(())
}

fn lifetimes(doc: &mut Doc, report: &Report, topics: &[&TopicPlan]) -> Option<()> {
    let rows: Vec<Row> = match topics {
        [only] => {
            let life = &only.partition.lifetime_ms;
            let cases =
                [("at this rate", life.parts), ("at any rate", Some(life.worst_case_parts))];
            cases.into_iter().filter_map(|(case, waits)| waits_row(case, waits?)).collect()
        }
        _ => {
            let row = |topic: &&TopicPlan| {
                let life = &topic.partition.lifetime_ms;
                waits_row(topic.label(), life.parts.unwrap_or(life.worst_case_parts))
            };
            topics.iter().filter_map(row).take(TOPICS).collect()
        }
    };
    let longest = rows.iter().flat_map(|row| &row.bars).map(|(_, times)| times.end).max()?;
    let goals = [("deadline", report.goals.deadline_ms), ("keep", report.goals.keep_at_least_ms)];
    let mark = |(name, ms): (&str, Option<i64>)| {
        Some(Mark::limit(ms?, format!("{name} {}", duration(ms?))))
    };
    let marks: Vec<Mark> = goals.into_iter().filter_map(mark).collect();
    let end = marks.iter().map(|mark| mark.at_ms).fold(longest, i64::max);
    doc.section("The longest life of a record on disk");
    doc.legend(&WAITS);
    let description = "The waits that add up to a record's lifetime".to_owned();
    let timeline =
        Timeline { description, times: 0..end, clock: Clock::Elapsed, rows, window: None, marks };
    doc.timeline(timeline);
    Some(())
}

/// `None` if one of the waits has no limit.
fn waits_row(label: &str, waits: Waits) -> Option<Row> {
    let mut row = Row { label: label.to_owned(), ..Row::default() };
    let parts = [waits.roll_wait, waits.retention, waits.check_interval, waits.delete_delay];
    let mut so_far = Amount::ZERO;
    for ((paint, name), wait) in WAITS.into_iter().zip(parts).filter(|(_, ms)| *ms > Amount::ZERO) {
        row.bars.push((paint, bounded(so_far)?..bounded(so_far + wait)?));
        row.hint += &format!("{name}: {}. ", wait.duration());
        so_far = so_far + wait;
    }
    Some(Row { figure: so_far.duration(), ..row })
}
