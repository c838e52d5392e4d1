//! Many partitions: volumes, the topics that matter, and partitions on request.

use super::partition::answer;
use super::{View, method, what_if};
use crate::base::text::grouped;
use crate::base::units::{DAY, SECOND, duration, short_time, size};
use crate::doc::{Doc, Table};
use crate::findings::overview::{DirSummary, Overview, TopicSummary};
use crate::format::names::DirState;
use crate::model::Counts;
use crate::settings::Certainty;
use crate::state::{Assessment, PartitionView};

const LARGEST: usize = 10;
const FASTEST: usize = 5;
const DIRECTORIES: usize = 12;
/// The columns of the table of topics.
pub const TOPIC_TITLES: [&str; 7] =
    ["topic", ">partitions", ">size", ">written a day", ">oldest", ">retention", ">past it"];
/// The columns of the table of partitions.
pub const PARTITION_TITLES: [&str; 7] =
    ["partition", ">segments", ">size", ">oldest", ">retention", ">due now", "next deletion (UTC)"];

/// Draws the summary.
pub fn draw(doc: &mut Doc, report: &Overview<'_>, view: View) {
    answer(doc, &report.answer());
    if let Some(focus) = report.focus().filter(|focus| focus.is_judged()) {
        doc.gap();
        doc.text(&focus.answer().join(" "));
    }
    what_if::of_directory(doc, report, view.all);
    volumes(doc, report);
    topics(doc, report, view);
    if view.partitions {
        doc.budget(usize::MAX);
        doc.heading("Partitions");
        doc.table(&PARTITION_TITLES, report.partitions.iter().map(|at| partition_row(report, at)));
    }
    doc.gap();
    method::disk(doc, report.disk(), report.log_dirs.iter().map(|dir| dir.leftovers).sum());
    method::handles(doc, &report.partitions);
    let mut counts = Counts::default();
    report.partitions.iter().filter_map(Assessment::counts).for_each(|more| counts.add(&more));
    method::batches(doc, Some(counts));
    if !view.partitions {
        doc.note(
            "--partitions lists the partitions. Give one partition's directory for its segments.",
        );
    }
}

fn volumes(doc: &mut Doc, report: &Overview<'_>) {
    let row = |dir: &DirSummary<'_>| {
        let state = match dir.clean_shutdown {
            _ if dir.running => "running",
            Some(true) => "stopped",
            Some(false) => "unclean",
            None => "-",
        };
        let [used, free] = match dir.volume {
            Some(volume) => {
                let share = volume.used_bytes as f64
                    / (volume.used_bytes as f64 + volume.free_bytes as f64).max(1.0);
                [
                    format!("{} ({:.0}%)", size(volume.used_bytes), share * 100.0),
                    size(volume.free_bytes),
                ]
            }
            None => ["?".to_owned(), "?".to_owned()],
        };
        let path = if dir.path.is_empty() { "." } else { dir.path };
        vec![
            on_broker(report, path, dir.broker),
            state.to_owned(),
            grouped(dir.partitions),
            size(dir.disk.disk_bytes()),
            used,
            free,
        ]
    };
    doc.section("Log directories");
    let titles = ["log directory", "state", ">partitions", ">on disk", ">volume used", ">free"];
    doc.add_table(
        Table::new(&titles, report.log_dirs.iter().map(row)).first(DIRECTORIES, "directory"),
    );
}

fn topics(doc: &mut Doc, report: &Overview<'_>, view: View) {
    if report.topics.is_empty() {
        return;
    }
    let row = |topic| topic_row(report, topic);
    let largest = &report.topics
        [..if view.all { report.topics.len() } else { report.topics.len().min(LARGEST) }];
    let cut = largest.len() < report.topics.len();
    doc.heading(&if cut {
        format!("The {LARGEST} largest of {} topics", grouped(report.topics.len()))
    } else {
        "Topics, the largest first".to_owned()
    });
    doc.table(&TOPIC_TITLES, largest.iter().map(row));

    let mut fastest: Vec<&TopicSummary<'_>> =
        report.topics.iter().filter(|topic| topic.bytes_per_second.is_some()).collect();
    fastest.sort_by(|a, b| {
        b.bytes_per_second.partial_cmp(&a.bytes_per_second).unwrap_or(std::cmp::Ordering::Equal)
    });
    if fastest.len() > 1 {
        doc.heading("The fastest-growing topics");
        doc.table(&TOPIC_TITLES, fastest.into_iter().take(FASTEST).map(row));
    }
    if report
        .partitions
        .iter()
        .any(|verdict| verdict.log.is_served() && verdict.log.certainty() != Certainty::Known)
    {
        doc.note("A retention with ? is assumed. --config or --set gives the real one.");
    }
}

/// One topic, under [`TOPIC_TITLES`].
pub fn topic_row(report: &Overview<'_>, topic: &TopicSummary<'_>) -> Vec<String> {
    let per_day = topic.bytes_per_second.map(|rate| size((rate * (DAY / SECOND) as f64) as u64));
    vec![
        topic.name.to_owned(),
        grouped(topic.partitions),
        size(topic.log_bytes),
        per_day.unwrap_or_else(|| "?".to_owned()),
        age(topic.oldest_age_ms),
        retention(&report.partitions[topic.sample].log),
        bytes_or_dash(topic.bytes_past_retention),
    ]
}

/// One partition, under [`PARTITION_TITLES`].
pub fn partition_row(report: &Overview<'_>, verdict: &Assessment<'_>) -> Vec<String> {
    let (log, outcome) = (&verdict.log, verdict.outcome());
    vec![
        on_broker(report, &log.partition.name, verdict.node_id),
        grouped(log.states.len()),
        size(log.partition.log_bytes()),
        age(verdict.oldest_age_ms()),
        retention(log),
        bytes_or_dash(outcome.due_bytes),
        outcome
            .next_deletion
            .map(|deletion| deletion.at_ms)
            .or(outcome.idle_deletion_ms)
            .map_or("-".to_owned(), short_time),
    ]
}

/// A name, with its broker where the report is about several.
pub fn on_broker(report: &Overview<'_>, name: &str, broker: Option<i32>) -> String {
    match broker.filter(|_| report.log_dirs.iter().any(|dir| dir.broker != broker)) {
        Some(id) => format!("{name} on broker {id}"),
        None => name.to_owned(),
    }
}

fn age(age_ms: Option<i64>) -> String {
    age_ms.map_or(
        "-".to_owned(),
        |age_ms| if age_ms < 0 { "future".to_owned() } else { duration(age_ms) },
    )
}

fn bytes_or_dash(bytes: u64) -> String {
    if bytes == 0 { "-".to_owned() } else { size(bytes) }
}

fn retention(log: &PartitionView<'_>) -> String {
    if log.partition.is_metadata_log()
        || matches!(log.partition.state, DirState::Delete | DirState::Stray)
    {
        return "-".to_owned();
    }
    let limits: Vec<String> =
        log.limits.ms.map(duration).into_iter().chain(log.limits.bytes.map(size)).collect();
    let text = match log.config().compact {
        _ if !limits.is_empty() => limits.join(", "),
        true => "compact".to_owned(),
        false => "unlimited".to_owned(),
    };
    if log.certainty() == Certainty::Known { text } else { text + "?" }
}
