//! A plan as a page: drawings, and then all that the text report says.

use std::cmp::Reverse;

use crate::base::text::count;
use crate::base::units::{DAY, SECOND, duration, size};
use crate::commands::plan::{Amount, Outlook, Report, TopicPlan, Waits};
use crate::doc::Doc;
use crate::doc::drawing::{Areas, Clock, Mark, Paint, Row, Timeline};

const WAITS: [(Paint, &str); 4] = [
    (Paint::Active, "its segment is still written"),
    (Paint::Kept, "retention"),
    (Paint::Late, "waits for a check"),
    (Paint::Idle, "delete delay"),
];
/// So many topics have their lifetimes drawn.
const TOPICS: usize = 12;
/// The segments of a partition are drawn in about so many rows.
const ROWS: i64 = 12;
/// The saw of a partition's size has at most so many teeth.
const TEETH: i64 = 60;

/// Adds the text report and the drawings.
pub fn plan(doc: &mut Doc, report: &Report) {
    super::plan(doc, report, true);
    let broker = &report.broker;
    doc.tiles(&[
        ("Peak disk of a broker", broker.peak_disk_bytes.size()),
        ("Its replicas", broker.replicas.number()),
        ("File descriptors", broker.file_descriptors.number()),
        ("Memory maps", broker.memory_maps.number()),
    ]);
    let mut topics: Vec<&TopicPlan> = report.topics.iter().collect();
    topics.sort_by_key(|topic| {
        Reverse((topic.partition.outlook == Outlook::Steady, topic.peak_disk_bytes))
    });
    if let Some(largest) = topics.first() {
        segments(doc, largest);
        disk(doc, largest);
    }
    lifetimes(doc, report, &topics);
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
        let pin = "Its newest record decides when all of it goes".to_owned();
        let hint = format!("{label}, from {} before", duration(-start));
        Row { label, hint, bars, pin: (first == 0).then_some((end, pin)), ..Row::default() }
    };
    doc.section(format!("A partition of {}, just before a deletion", topic.label()));
    doc.legend(&[
        (Paint::Late, "past retention"),
        (Paint::Kept, "kept"),
        (Paint::Active, "newest"),
    ]);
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

/// One partition from empty, swinging between its bounds or growing without one.
fn disk(doc: &mut Doc, topic: &TopicPlan) -> Option<()> {
    let figures = &topic.partition;
    let per_ms = Some(figures.traffic?.bytes_per_ms()).filter(|rate| *rate > 0.0)?;
    let bounds = figures.log_bytes_per_partition;
    let (times, bytes, remark) = match figures.outlook {
        Outlook::Steady => {
            let (least, most) = (bounds.min.get()? as f64, bounds.max.get()? as f64);
            let filled = (most / per_ms) as i64;
            let tooth = (((most - least) / per_ms) as i64).max(filled / TEETH).max(1);
            let teeth = (filled / tooth).clamp(3, TEETH);
            let tops = (0..=teeth).map(|n| filled.saturating_add(n.saturating_mul(tooth)));
            let times = [0].into_iter().chain(tops.flat_map(|at_ms| [at_ms; 2])).collect();
            let bytes = [0.0].into_iter().chain((0..=teeth).flat_map(|_| [most, least])).collect();
            let (least, most) = (bounds.min.size(), bounds.max.size());
            (times, bytes, format!("It stays between {least} and {most}. The teeth are a sketch."))
        }
        Outlook::Grows => {
            let (month, rate) = (30 * DAY, size((per_ms * SECOND as f64) as u64));
            let remark = format!("Nothing deletes it, so it grows by {rate} a second.");
            (vec![0, month], vec![0.0, per_ms * month as f64], remark)
        }
        _ => return None,
    };
    doc.section("Disk over time");
    doc.note(format!("One partition of {}, from empty. {remark}", topic.label()));
    let limit = u64::try_from(topic.config.retention_bytes).ok().filter(|_| topic.config.delete);
    let areas = Areas {
        description: "The size of one partition over time".to_owned(),
        clock: Clock::Elapsed,
        times,
        layers: vec![(Paint::Kept, bytes)],
        limit: limit.map(|bytes| (bytes, format!("retention.bytes {}", size(bytes)))),
        marks: Vec::new(),
    };
    doc.areas(areas);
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

/// `None` if there is no end to them.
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
