//! A history as text, Markdown and a page: the deletions and their causes, the events, the sources.

use std::collections::BTreeMap;

use super::Report;
use super::causes::Cause;
use super::event::{Entry, Kind, Origin, offsets};
use super::merge::SAME_DELETION_MS;
use crate::base::text::{count, list};
use crate::base::units::{MINUTE, SECOND, short_time, size, time};
use crate::doc::cluster::{open_with, other_losses};
use crate::doc::drawing::{Clock, Paint, Row, Timeline};
use crate::doc::{Doc, Table};
use crate::findings::Finding;
use crate::findings::cluster::{Headline, lost_metadata};
use crate::model::history::{StartMover, Stop};

/// The causes after the first, and the rows of events, that text shows by default.
const MAX_CAUSES: usize = 4;
const MAX_ROWS: usize = 9;
/// The most rows of events, and the most lanes, on a page.
const MAX_PAGE_ROWS: usize = 5000;
const MAX_LANES: usize = 40;

/// Events that are alike and close together, as one row.
struct Line<'a> {
    first: &'a Entry,
    subjects: Vec<String>,
    words: String,
}

/// Draws the report. `is_page` adds the drawing.
pub fn draw(doc: &mut Doc, report: &Report, found: &[Finding], is_page: bool) {
    // Records that can still be saved come before those that are gone.
    let urgent = Headline::of(found);
    let leads = urgent.is_some();
    if let Some(Headline { text, first }) = urgent {
        open_with(doc, &text, first);
        other_losses(doc, first, found);
        if first.code == &lost_metadata::CODE {
            let held = size(first.bytes.unwrap_or(0));
            doc.line(
                "Data",
                format!("No client deleted these topics. The given disks still hold {held}."),
            );
        }
    }
    match report.causes.first() {
        _ if leads => {}
        Some(story) => {
            doc.verdict(&story.headline);
            doc.line("Cause", &story.summary);
        }
        None if report.events.is_empty() => doc.all_clear("The sources show no events."),
        None => {
            doc.all_clear(format!("No deletion among {}.", count(report.events.len(), "event")))
        }
    }
    if !leads
        && report.causes.iter().any(|story| {
            matches!(
                story.cause,
                Cause::RetentionLowered | Cause::DeleteRecords | Cause::TopicDeleted
            )
        })
    {
        doc.line("Who", "Kafka records the client only in kafka-authorizer.log, at DEBUG level.");
    }
    if is_page {
        drawing(doc, report);
    }
    let others = report.causes.get(usize::from(!leads)..).unwrap_or_default();
    if !others.is_empty() {
        doc.heading(if leads { "Earlier deletions" } else { "Other deletions" });
        let shown = doc.limit(MAX_CAUSES);
        others.iter().take(shown).for_each(|story| doc.item(&story.summary, None));
        doc.more(others.len(), shown, "cause");
    }
    events(doc, report, is_page);
    doc.findings(found);
    sources(doc, report);
    report.next_step.iter().for_each(|step| doc.next_step(step));
}

/// Lower for the events that a reader wants first.
fn rank(entry: &Entry) -> u8 {
    match &entry.kind {
        Kind::ConfigChanged { at_creation: true, .. } | Kind::IsrChanged { .. } => 4,
        Kind::LogStartMoved { by: StartMover::DeleteRecords, .. }
        | Kind::LogStartMoved { remote: Some(_), .. } => 0,
        Kind::LogStartMoved { .. } => 4,
        Kind::SegmentDeleted { remote_copy_kept: true, .. } => 3,
        Kind::SegmentDeleted { .. } | Kind::Truncated { .. } => u8::from(entry.caused_by.is_none()),
        Kind::ConfigChanged { key, .. } if key.contains("retention") || key.contains("cleanup") => {
            0
        }
        Kind::TopicDeleted { .. }
        | Kind::LogDirFailed { .. }
        | Kind::LeaderChanged { unclean: Some(true), .. } => 0,
        Kind::BrokerStopped { how } => 1 + u8::from(*how == Stop::Requested),
        Kind::ConfigChanged { .. } | Kind::BrokerStarted | Kind::Reassigned { .. } => 2,
        Kind::TopicCreated | Kind::LeaderChanged { .. } => 3,
    }
}

/// Joins the segments of one deletion, and then the subjects of events with the same words.
fn lines(entries: &[Entry]) -> Vec<Line<'_>> {
    let mut runs: Vec<Vec<&Entry>> = Vec::new();
    let mut open: BTreeMap<_, usize> = BTreeMap::new();
    for entry in entries {
        let how = |entry: &Entry| match entry.kind {
            Kind::SegmentDeleted { reason, limit, remote_copy_kept, .. } => {
                Some((reason, limit, remote_copy_kept))
            }
            _ => None,
        };
        let joins = |index: &usize| {
            how(runs[*index][0]) == how(entry)
                && entry.at_ms - runs[*index][0].at_ms <= SAME_DELETION_MS
        };
        let replica = (&entry.partition, entry.broker);
        match open.get(&replica).copied().filter(|index| how(entry).is_some() && joins(index)) {
            Some(index) => runs[index].push(entry),
            None => {
                open.extend(how(entry).map(|_| (replica, runs.len())));
                runs.push(vec![entry]);
            }
        }
    }
    let (mut lines, mut recent) = (Vec::<Line<'_>>::new(), BTreeMap::<String, usize>::new());
    for run in runs {
        let (first, words) = (run[0], words(&run));
        match recent
            .get(&words)
            .filter(|index| first.at_ms - lines[**index].first.at_ms <= 5 * SECOND)
        {
            Some(index) if lines[*index].subjects.last() == Some(&first.subject()) => {}
            Some(index) => lines[*index].subjects.push(first.subject()),
            None => {
                recent.insert(words.clone(), lines.len());
                lines.push(Line { first, subjects: vec![first.subject()], words });
            }
        }
    }
    lines
}

fn words(run: &[&Entry]) -> String {
    match (&run[0].kind, &run[run.len() - 1].kind) {
        (
            Kind::SegmentDeleted { base_offset, reason, limit, remote_copy_kept, .. },
            Kind::SegmentDeleted { last_offset, .. },
        ) if run.len() > 1 => {
            let range = last_offset.map_or(String::new(), |last| {
                format!(" ({})", offsets(Some(*base_offset), Some(last)))
            });
            let how = reason.phrase(*limit, *remote_copy_kept).replace("merged it", "merged them");
            format!("{}{range} were deleted {how}.", count(run.len(), "segment"))
        }
        _ => run[0].words(),
    }
}

fn events(doc: &mut Doc, report: &Report, is_page: bool) {
    let mut lines = lines(&report.events);
    let (total, shown) = (lines.len(), if is_page { MAX_PAGE_ROWS } else { doc.limit(MAX_ROWS) });
    let topic = report.causes.first().map(|story| &story.topic);
    lines.sort_by_key(|it| {
        (rank(it.first), it.first.topic.as_ref() != topic, std::cmp::Reverse(it.first.id))
    });
    lines.truncate(shown);
    lines.sort_by_key(|line| line.first.id);
    let date = |line: &Line<'_>| {
        short_time(line.first.at_ms).split(' ').next().unwrap_or_default().to_owned()
    };
    let Some(first_date) = lines.first().map(date) else { return };
    let is_one_day = lines.iter().all(|line| date(line) == first_date);
    doc.heading(match (total > shown, is_one_day) {
        (true, true) => format!("Main events on {first_date} (UTC)"),
        (false, true) => format!("Events on {first_date} (UTC)"),
        (true, false) => "Main events (UTC)".to_owned(),
        (false, false) => "Events (UTC)".to_owned(),
    });
    let row = |line: &Line<'_>| {
        let at = time(line.first.at_ms).replace(" UTC", "");
        let at = at.rsplit(' ').next().filter(|_| is_one_day).unwrap_or(&at).to_owned();
        let mut subjects = line.subjects.clone();
        subjects.sort();
        subjects.dedup();
        let subject = if is_page {
            list(subjects, 3)
        } else {
            list(subjects, 1).replace(" and ", " +").replace(" more", "")
        };
        vec![at, subject, line.words.clone()]
    };
    doc.add_table(Table::new(&["time", "subject", "~event"], lines.iter().map(row)).ordered());
    if total > shown {
        doc.note(format!(
            "The history has {}. Narrow them with --topic, --since or --until, or add --all.",
            count(total, "row")
        ));
    }
}

/// The name of a source, its brokers, its first and last times, and a remark.
type SourceRow = (String, Vec<Option<i32>>, Option<i64>, Option<i64>, String);

fn sources(doc: &mut Doc, report: &Report) {
    // By default one row stands for all the copies of the metadata log, and one for all logs alike.
    let mut rows: Vec<SourceRow> = Vec::new();
    for source in &report.sources {
        let name = match (&source.path, source.source) {
            (Some(path), _) if doc.shows_all() => path.clone(),
            (_, Origin::MetadataLog) => "metadata log".to_owned(),
            _ => "broker logs".to_owned(),
        };
        match rows
            .iter_mut()
            .find(|row| row.0 == name && row.4 == source.note() && !doc.shows_all())
        {
            Some(row) => {
                row.1.push(source.broker);
                (row.2, row.3) =
                    (row.2.into_iter().chain(source.from_ms).min(), row.3.max(source.until_ms));
            }
            None => rows.push((
                name,
                vec![source.broker],
                source.from_ms,
                source.until_ms,
                source.note(),
            )),
        }
    }
    if !rows.is_empty() {
        doc.section("Sources");
    }
    for (index, (name, nodes, from_ms, until_ms, note)) in rows.into_iter().enumerate() {
        let nodes: std::collections::BTreeSet<i32> = nodes.into_iter().flatten().collect();
        let of = match nodes.len() {
            0 => String::new(),
            1 => format!(" of node {}", list(nodes, 1)),
            many => format!(" of {many} nodes"),
        };
        let period = |(from, until)| format!("{} to {} UTC", short_time(from), short_time(until));
        let period = from_ms.zip(until_ms).map_or("no dates".to_owned(), period);
        doc.line(if index == 0 { "Sources" } else { "" }, format!("{name}{of}: {period}, {note}."));
    }
}

/// One lane for each broker and each topic, with a mark for each event that matters.
fn drawing(doc: &mut Doc, report: &Report) {
    let marked: Vec<&Entry> = report.events.iter().filter(|entry| rank(entry) < 4).collect();
    let Some((first, last)) = marked.first().zip(marked.last()) else { return };
    let margin = (last.at_ms.saturating_sub(first.at_ms) / 40).clamp(SECOND, 1440 * MINUTE);
    let mut lanes: BTreeMap<(bool, String), Vec<&Entry>> = BTreeMap::new();
    for entry in &marked {
        lanes
            .entry((entry.topic.is_some(), entry.topic.clone().unwrap_or(entry.subject())))
            .or_default()
            .push(entry);
    }
    let paint = |entry: &Entry| match entry.kind {
        Kind::SegmentDeleted { .. } if rank(entry) == 3 => Paint::Idle,
        Kind::SegmentDeleted { .. }
        | Kind::LogStartMoved { .. }
        | Kind::Truncated { .. }
        | Kind::TopicDeleted { .. } => Paint::Due,
        Kind::ConfigChanged { .. }
        | Kind::BrokerStopped { .. }
        | Kind::LogDirFailed { .. }
        | Kind::LeaderChanged { unclean: Some(true), .. } => Paint::Late,
        Kind::TopicCreated | Kind::BrokerStarted => Paint::Kept,
        _ => Paint::Idle,
    };
    let mut lanes: Vec<_> = lanes.into_iter().collect();
    let place = |name: &str| {
        report.causes.iter().position(|story| story.topic == name).unwrap_or(usize::MAX)
    };
    lanes.sort_by_cached_key(|((is_topic, name), _)| (*is_topic, place(name)));
    let row = |((_, label), entries): &((bool, String), Vec<&Entry>)| {
        let mut bars: Vec<_> = entries.iter().map(|entry| (paint(entry), entry.at_ms)).collect();
        bars.sort_by_key(|(paint, _)| (*paint != Paint::Idle, *paint == Paint::Due));
        bars.dedup_by(|a, b| a.0 == b.0 && a.1.abs_diff(b.1) < margin.unsigned_abs() / 10);
        let main = entries
            .iter()
            .filter(|entry| rank(entry) < 3 && !matches!(entry.kind, Kind::SegmentDeleted { .. }))
            .take(8);
        let hint = main
            .map(|entry| format!("{}  {}", time(entry.at_ms), entry.words()))
            .collect::<Vec<_>>()
            .join("\n");
        let bars = bars.into_iter().map(|(paint, at_ms)| (paint, at_ms..at_ms)).collect();
        Row { label: label.clone(), figure: count(entries.len(), "event"), hint, bars, pin: None }
    };
    doc.heading("Timeline (UTC)");
    doc.legend(&[
        (Paint::Due, "records deleted"),
        (Paint::Late, "setting changed, stop or unclean election"),
        (Paint::Kept, "created or started"),
        (Paint::Idle, "election, move or local deletion"),
    ]);
    doc.timeline(Timeline {
        description: "The events of each broker and topic over time".to_owned(),
        times: first.at_ms.saturating_sub(margin)..last.at_ms.saturating_add(margin),
        clock: Clock::Dates,
        rows: lanes.iter().take(MAX_LANES).map(row).collect(),
        window: None,
        marks: Vec::new(),
    });
    if lanes.len() > MAX_LANES {
        doc.note(format!("The drawing leaves out {}.", count(lanes.len() - MAX_LANES, "topic")));
    }
}
