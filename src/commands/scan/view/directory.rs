//! The tables for many partitions: topics, log directories, and partitions on request.

use super::View;
use crate::base::text::{grouped, list};
use crate::base::units::{DAY, SECOND, duration, short_time, size};
use crate::doc::{Doc, Table};
use crate::findings::overview::{DirSummary, Overview, TopicSummary};
use crate::format::names::DirState;
use crate::settings::Certainty;
use crate::state::{Assessment, PartitionView};

const LARGEST: usize = 10;
const DIRECTORIES: usize = 12;
/// Partitions that were named one by one are listed without being asked for, up to this many.
const NAMED_PARTITIONS: usize = 12;
/// The columns of the table of topics.
const TOPIC_TITLES: [&str; 7] =
    ["topic", "?>partitions", ">size", ">per day", ">oldest", ">retention", ">expired"];
/// The columns of the table of partitions.
pub const PARTITION_TITLES: [&str; 7] = [
    "partition",
    "?>segments",
    ">size",
    ">oldest",
    ">retention",
    "?>due now",
    "next deletion (UTC)",
];

/// Adds the tables.
pub fn draw(doc: &mut Doc, report: &Overview<'_>, view: View) {
    let are_named = report.log_dirs.iter().all(|dir| !dir.whole);
    if view.partitions || (are_named && report.partitions.len() <= NAMED_PARTITIONS) {
        doc.heading("Partitions");
        doc.table(&PARTITION_TITLES, report.partitions.iter().map(|at| partition_row(report, at)));
        assumed_note(doc, report);
    } else {
        topics(doc, report);
    }
    volumes(doc, report);
}

/// Adds the log directories and their volumes.
pub fn volumes(doc: &mut Doc, report: &Overview<'_>) {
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
            None => ["unknown".to_owned(), "unknown".to_owned()],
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
    doc.details("Log directories");
    let titles = ["log directory", "state", "?>partitions", ">on disk", ">volume used", ">free"];
    doc.add_table(
        Table::new(&titles, report.log_dirs.iter().map(row)).first(DIRECTORIES, "directory"),
    );
}

/// Adds the topics, the largest first.
pub fn topics(doc: &mut Doc, report: &Overview<'_>) {
    doc.heading("Topics, the largest first");
    let rows = report.topics.iter().map(|topic| topic_row(report, topic));
    doc.add_table(Table::new(&TOPIC_TITLES, rows).first(LARGEST, "topic"));
    assumed_note(doc, report);
    let rates = report.topics.iter().filter_map(|it| Some((it.bytes_per_second?, it.name)));
    let mut rates: Vec<(f64, &str)> = rates.filter(|(rate, _)| *rate > 0.0).collect();
    rates.sort_by(|a, b| b.0.total_cmp(&a.0));
    if report.topics.len() > LARGEST && !rates.is_empty() {
        let fastest =
            rates.iter().take(2).map(|(rate, name)| format!("{name} ({}/day)", per_day(*rate)));
        doc.note(format!("Fastest-growing: {}.", list(fastest, 2)));
    }
}

fn assumed_note(doc: &mut Doc, report: &Overview<'_>) {
    if report
        .partitions
        .iter()
        .any(|it| it.log.is_served() && it.log.certainty() != Certainty::Known)
    {
        doc.note("A retention with ? is assumed. Give the real one with --config or --set.");
    }
}

fn per_day(bytes_per_second: f64) -> String {
    size((bytes_per_second * (DAY / SECOND) as f64) as u64)
}

/// One topic, under [`TOPIC_TITLES`].
fn topic_row(report: &Overview<'_>, topic: &TopicSummary<'_>) -> Vec<String> {
    vec![
        topic.name.to_owned(),
        grouped(topic.partitions),
        size(topic.log_bytes),
        topic.bytes_per_second.map_or("-".to_owned(), per_day),
        age(topic.oldest_age_ms),
        retention(&report.partitions[topic.sample].log),
        bytes_or_dash(topic.bytes_past_retention),
    ]
}

/// One partition, under [`PARTITION_TITLES`].
pub fn partition_row(report: &Overview<'_>, assessment: &Assessment<'_>) -> Vec<String> {
    let (log, outcome) = (&assessment.log, assessment.outcome());
    vec![
        on_broker(report, &log.partition.name, assessment.node_id),
        grouped(log.states.len()),
        size(log.partition.log_bytes()),
        age(assessment.oldest_age_ms()),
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
