//! `klogscan config` as text.

use crate::base::text::{count, grouped, list};
use crate::base::units::short_time;
use crate::doc::{Doc, Table};
use crate::findings::{Action, Finding};
use crate::settings::{
    Certainty, DiskSettings, Level, METADATA_TOPIC, Report, Resolved, Setting, TopicReport,
};

/// The settings that are shown even at their defaults. The first five are a topic's own.
const MAIN: [&str; 6] = [
    "cleanup.policy",
    "retention.ms",
    "retention.bytes",
    "segment.ms",
    "segment.bytes",
    "log.retention.check.interval.ms",
];
/// Up to this many topics are each shown in full.
const MAX_IN_FULL: usize = 3;
const MAX_ROWS: usize = 40;

/// Draws the report. With `--all`, it shows every setting of every topic.
pub fn draw(doc: &mut Doc, report: &Report, found: &[Finding]) {
    let all = doc.shows_all();
    let is_in_full = all || report.topics.len() <= MAX_IN_FULL;
    let of_topic = |place: usize| {
        let topic = &report.topics[place];
        summary(&subject(report, place), topic.name.as_deref(), &topic.config)
    };
    let first = match is_in_full && !report.topics.is_empty() {
        true => of_topic(0),
        false => summary("A topic without overrides", None, &report.inherited),
    };
    match doc.lead_with(found) {
        true => doc.line("Settings", first),
        false => doc.all_clear(first),
    }
    doc.findings(found);
    doc.section("Settings");
    if is_in_full {
        for (place, topic) in report.topics.iter().enumerate() {
            if place > 0 {
                doc.heading(of_topic(place));
            }
            table(doc, &topic.config, all);
        }
    } else {
        table(doc, &report.inherited, false);
        overview(doc, report);
    }
    notes(doc, report);
}

/// A topic's name, with its broker where brokers differ.
fn subject(report: &Report, place: usize) -> String {
    let topic = &report.topics[place];
    let name = topic.name.as_deref().unwrap_or("A topic");
    let neighbours = [place.checked_sub(1), Some(place + 1)].into_iter().flatten();
    let twice =
        neighbours.filter_map(|at| report.topics.get(at)).any(|other| other.name == topic.name);
    match topic.broker {
        Some(broker) if twice => format!("{name} on broker {broker}"),
        _ => name.to_owned(),
    }
}

fn human(config: &Resolved, key: &str) -> String {
    config.get(key).map_or_else(String::new, |setting| setting.winner.human())
}

/// What the settings come to, in a sentence.
fn summary(subject: &str, name: Option<&str>, config: &Resolved) -> String {
    let (log, value) = (&config.log, |key| human(config, key));
    if name == Some(METADATA_TOPIC) {
        return format!(
            "{subject} ignores topic retention. Records that a snapshot covers are deleted after {} or {}.",
            value("metadata.max.retention.ms"),
            value("metadata.max.retention.bytes")
        );
    }
    let (time, bytes) = (value("retention.ms"), value("retention.bytes"));
    let keeps = match (log.retention_ms >= 0 && log.delete, log.retention_bytes >= 0 && log.delete)
    {
        (true, true) => format!("keeps records for {time} or until a partition holds {bytes}"),
        (true, false) => format!("keeps records for {time}"),
        (false, true) => format!("keeps records until a partition holds {bytes}"),
        (false, false) if log.compact => "keeps each key's last record forever".to_owned(),
        (false, false) => "keeps records forever".to_owned(),
    };
    let compacted = if log.compact { " is compacted, and" } else { "" };
    let size = config
        .get("internal.segment.bytes")
        .map_or(value("segment.bytes"), |own| own.winner.human());
    let by_lag = log.compact && log.max_compaction_lag_ms < log.segment_ms;
    let span = value(if by_lag { "max.compaction.lag.ms" } else { "segment.ms" });
    let tiered = if log.remote_storage_enable {
        " It is tiered: local.retention.* governs this disk."
    } else {
        ""
    };
    let (unknown, assumed) = match config.certainty(&MAIN[..2]) {
        Certainty::Known => ("", ""),
        Certainty::Assumed => ("", " (assumed)"),
        Certainty::Unknown => (" has unknown settings. By the given ones, it", ""),
    };
    format!(
        "{subject}{unknown}{compacted} {keeps}{assumed}. Segments roll at {size} or {span}.{tiered}"
    )
}

fn table(doc: &mut Doc, config: &Resolved, all: bool) {
    let notable = |setting: &&Setting| {
        let key = setting.key();
        all || MAIN.contains(&key.name)
            || key.name.starts_with("metadata.")
            || setting.candidates().any(|other| !key.is_a_default(&other.value))
            || (setting.winner.level >= Level::Topic && !setting.winner.may_be_inherited())
    };
    let mut rows = Vec::new();
    for setting in config.governing().filter(notable) {
        let winner = &setting.winner;
        rows.push(vec![setting.key().name.to_owned(), winner.human(), setting.source()]);
        if let Some(changed_ms) = setting.changed_ms.filter(|_| all) {
            rows.push(vec![
                "  since".into(),
                String::new(),
                format!("{} UTC", short_time(changed_ms)),
            ]);
        }
        for beaten in setting.distinct_beaten() {
            if all || beaten.level > Level::Default || beaten.value != winner.value {
                rows.push(vec!["  overrides".into(), beaten.human(), beaten.source.clone()]);
            }
        }
    }
    doc.table(&["setting", "value", "~source"], rows);
}

/// One row a topic, with only what it does not inherit.
fn overview(doc: &mut Doc, report: &Report) {
    let differs = |setting: &Setting| {
        report
            .inherited
            .get(setting.key().name)
            .is_none_or(|usual| usual.value() != setting.value())
    };
    let row = |(place, topic): (usize, &TopicReport)| {
        let own: Vec<&Setting> =
            topic.config.governing().filter(|setting| differs(setting)).collect();
        let main = |key: &&str| own.iter().find(|setting| setting.key().name == *key);
        let cells =
            MAIN[..5].iter().map(|key| main(key).map_or("-".into(), |own| own.winner.human()));
        let others = own.iter().filter(|setting| !MAIN.contains(&setting.key().name)).count();
        let others = if others == 0 { "-".to_owned() } else { grouped(others) };
        let row = std::iter::once(subject(report, place)).chain(cells).chain([others]);
        if own.is_empty() { Err(place) } else { Ok(row.collect::<Vec<String>>()) }
    };
    let (mut rows, mut plain) = (Vec::new(), Vec::new());
    for row in report.topics.iter().enumerate().map(row) {
        match row {
            Ok(row) => rows.push(row),
            Err(place) => plain.push(subject(report, place)),
        }
    }
    doc.gap();
    if !rows.is_empty() {
        let (differing, topics) = (rows.len(), count(report.topics.len(), "topic"));
        doc.heading(format!("Different in {} of {topics} (- means as above)", grouped(differing)));
        doc.add_table(
            Table::new(
                &[
                    "topic",
                    "policy",
                    ">retention",
                    ">size limit",
                    ">roll time",
                    ">roll size",
                    ">others",
                ],
                rows,
            )
            .first(MAX_ROWS, "topic"),
        );
    }
    if !plain.is_empty() {
        doc.text(format!("As above: {}.", list(plain, 8)));
    }
    doc.note("--topic NAME shows where a topic's values come from, and --all shows everything.");
}

/// What was assumed, and how to find it out.
fn notes(doc: &mut Doc, report: &Report) {
    doc.footer();
    let version = report.kafka_version;
    doc.note(match &report.kafka_version_source {
        Some(source) => format!("Defaults and ranges are those of Kafka {version}, from {source}."),
        None => format!(
            "Defaults and ranges are those of Kafka {version}; --kafka-version names another."
        ),
    });
    let expires =
        |topic: &TopicReport| topic.config.log.delete && topic.config.log.retention_ms >= 0;
    if report.topics.iter().any(expires) {
        doc.note("A record can stay longer than its retention. `klogscan plan` says how long.");
    }
    let unsure = |topic: &&TopicReport| topic.config.certainty(&MAIN[..5]) != Certainty::Known;
    let Some(topic) = report.topics.iter().find(unsure) else { return };
    match report.metadata_log {
        DiskSettings::Complete => {
            return doc.note(
                "The broker's own file may set the assumed values. Add --config server.properties.",
            );
        }
        DiskSettings::Absent => doc.note(
            "Assumed values hold unless a source that was not given sets them. To be sure, give \
             --config the output of:",
        ),
        DiskSettings::Unreadable => doc.text(
            "The metadata log could not be read, so overrides and dynamic settings are unknown. \
             If access was refused, run klogscan as the broker's user. Or give --config the \
             output of:",
        ),
    }
    let name =
        topic.name.as_deref().filter(|name| report.topics.len() == 1 && *name != METADATA_TOPIC);
    doc.command(Action::describe_configs(name).command());
}
