//! The text report of `klogscan groups`.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::base::text::{count, grouped, list};
use crate::base::units::{duration, size, time};
use crate::commands::groups::Report;
use crate::doc::{Doc, Table};
use crate::findings::Finding;
use crate::state::groups::{Lag, Outlook, Status};

/// With more commits than this, each row sums up a group's partitions of one topic.
const MAX_ROWS: usize = 30;
const MAX_WRITERS: usize = 5;

/// Draws the report. With `all`, no row is summed up or left out.
pub fn draw(doc: &mut Doc, report: &Report, found: &[Finding], all: bool) {
    doc.verdict(&answer(report));
    lags(doc, report, all);
    doc.findings(found);
    writers(doc, report);
    doc.gap();
    notes(report).iter().for_each(|note| doc.note(note));
}

fn names(report: &Report, wanted: impl Fn(&Lag) -> bool) -> BTreeSet<&str> {
    report.groups.iter().filter(|lag| wanted(lag)).map(|lag| lag.group.as_str()).collect()
}

fn answer(report: &Report) -> String {
    let judged = names(report, |lag| lag.status > Status::EarlierTopic);
    let lost = names(report, |lag| lag.status == Status::Lost);
    let at_risk = names(report, |lag| lag.threat.is_some());
    let groups = |names: &BTreeSet<&str>| match names.len() {
        1 => format!("Group {} has", list(names, 1)),
        _ => format!("Groups {} have", list(names, 3)),
    };
    let mut sentences = Vec::new();
    if !lost.is_empty() {
        let records = sum(&report.groups.iter().collect::<Vec<_>>(), |lag| lag.lost_records);
        let records = count(records.unwrap_or(0), "record");
        sentences.push(format!("{} lost {records}, deleted unread.", groups(&lost)));
    }
    if !at_risk.is_empty() {
        sentences.push(format!(
            "{} unread records that retention is about to delete.",
            groups(&at_risk)
        ));
    }
    let others = judged.iter().filter(|name| !lost.contains(*name) && !at_risk.contains(*name));
    match (others.count(), sentences.is_empty()) {
        (0, false) => {}
        (0, true) if report.groups.is_empty() && report.offsets_partitions_read == 0 => {
            sentences.push(
                "No commits are known: the input has no records of __consumer_offsets.".into(),
            );
        }
        (0, true) if report.groups.is_empty() => {
            sentences.push("No group has committed an offset for these partitions here.".into());
        }
        (0, true) => {
            sentences.push("No lag can be told: no commit is for a log given here.".into())
        }
        (safe, true) => sentences
            .push(format!("No records are lost or at risk for {}.", count(safe, "consumer group"))),
        (safe, false) => {
            sentences.push(format!("Nothing is at risk for {}.", count(safe, "other group")));
        }
    }
    sentences.join(" ")
}

fn sum(lags: &[&Lag], field: impl Fn(&Lag) -> Option<i64>) -> Option<i64> {
    lags.iter().filter_map(|lag| field(lag)).reduce(i64::saturating_add)
}

fn lags(doc: &mut Doc, report: &Report, all: bool) {
    let here = |lag: &&Lag| lag.status != Status::NotHere;
    let only_here = !all && report.groups.iter().any(|lag| here(&lag));
    let lags: Vec<&Lag> = report.groups.iter().filter(|lag| here(lag) || !only_here).collect();
    let summed = !all && lags.len() > MAX_ROWS;
    let mut rows: Vec<&[&Lag]> =
        lags.chunk_by(|a, b| summed && (&a.group, &a.topic) == (&b.group, &b.topic)).collect();
    if rows.is_empty() {
        return;
    }
    if summed {
        let worst = |lags: &[&Lag]| lags.iter().map(|lag| lag.status).max();
        rows.sort_by_key(|lags| Reverse((worst(lags), sum(lags, |lag| lag.lag))));
    }
    doc.section("Lag");
    let titles = [
        "GROUP",
        "PARTITION",
        ">COMMITTED",
        ">LAG",
        ">BEHIND",
        ">LOST",
        "UNREAD GOES",
        "WITHOUT --set",
    ];
    let columns = titles.len() - usize::from(lags.iter().all(|lag| lag.without_set.is_none()));
    let rows = rows.iter().map(|lags| row(lags, report.now_ms));
    doc.add_table(Table::new(&titles[..columns], rows).first(MAX_ROWS, "row"));
    if summed {
        doc.note("The worst come first. --all lists every partition.");
    }
}

/// One partition, or the sums and the worst of several.
fn row(lags: &[&Lag], now_ms: i64) -> Vec<String> {
    let first = lags[0];
    let number = |number: Option<i64>| number.map_or("-".to_owned(), grouped);
    let (place, committed) = match lags {
        [_] => (format!("{}-{}", first.topic, first.partition), first.committed_offset.to_string()),
        _ => (format!("{} ({})", first.topic, lags.len()), String::new()),
    };
    let oldest = lags.iter().max_by_key(|lag| lag.lag_ms).unwrap_or(&first);
    let about = if oldest.lag_ms_estimated { "~" } else { "" };
    let behind = oldest.lag_ms.filter(|ms| *ms > 0).map(|ms| format!("{about}{}", duration(ms)));
    vec![
        first.group.clone(),
        place,
        committed,
        number(sum(lags, |lag| lag.lag)),
        behind.unwrap_or_else(|| "-".into()),
        number(sum(lags, |lag| lag.lost_records)),
        outlook(lags, Lag::outlook, now_ms),
        outlook(lags, |lag| lag.without_set.unwrap_or(lag.outlook()), now_ms),
    ]
}

fn outlook(lags: &[&Lag], of: fn(&Lag) -> Outlook, now_ms: i64) -> String {
    let by_time = lags.iter().filter_map(|lag| of(lag).at_risk_from_ms).min();
    let by_size = lags.iter().filter_map(|lag| of(lag).size_limit_at_ms).min();
    let left = |at_ms: i64| duration(at_ms.saturating_sub(now_ms));
    match (by_time, by_size, lags.iter().map(|lag| of(lag).status).max().unwrap_or_default()) {
        (Some(at_ms), ..) if at_ms <= now_ms => "next check".into(),
        (_, Some(at_ms), _) if by_time.is_none_or(|time| at_ms < time) => {
            format!("in ~{}, by size", left(at_ms))
        }
        (Some(at_ms), ..) => format!("in {}", left(at_ms)),
        (.., Status::NotHere) => "(log not here)".into(),
        (.., Status::EarlierTopic) => "(earlier topic)".into(),
        (.., Status::PastEnd) => "(past the log end)".into(),
        _ if lags.iter().all(|lag| lag.lag_ms == Some(0)) => "(none unread)".into(),
        _ => "no date".into(),
    }
}

fn writers(doc: &mut Doc, report: &Report) {
    if report.writers.is_empty() {
        return;
    }
    doc.heading("What fills __consumer_offsets");
    let rows = report.writers.iter().map(|writer| {
        vec![
            writer.group.clone(),
            writer.offsets_partition.to_string(),
            size(writer.bytes),
            format!("{:.0}%", writer.share * 100.0),
            grouped(writer.records),
            grouped(writer.live_commits),
        ]
    });
    let titles = ["GROUP", ">PARTITION", ">SIZE", ">SHARE", ">RECORDS", ">LIVE COMMITS"];
    doc.add_table(Table::new(&titles, rows).first(MAX_WRITERS, "group"));
}

fn notes(report: &Report) -> Vec<String> {
    let with = |status| report.groups.iter().filter(|lag| lag.status == status).count();
    let mut notes = vec![format!("Judged at {}.", time(report.now_ms))];
    if !report.groups.is_empty() {
        notes[0] += " BEHIND is the age of the next unread record; ~ marks an estimate.";
    }
    if with(Status::NotHere) > 0 {
        let commits = count(with(Status::NotHere), "commit");
        notes
            .push(format!("The log is missing for {commits}: add the other brokers' directories."));
    }
    if with(Status::PastEnd) > 0 {
        notes.push(
            "A commit past the log end is newer than these files, or the log has been cut.".into(),
        );
    }
    if report.groups.iter().any(|lag| lag.retention_assumed && lag.at_risk_from_ms.is_some()) {
        notes.push("Some retention settings are assumed. Give the real ones with --config.".into());
    }
    let read = report.offsets_partitions_read;
    if report.offsets_partitions.is_none_or(|all| read < all) {
        let of = report.offsets_partitions.map_or(String::new(), |all| format!(" out of {all}"));
        notes.push(format!(
            "Read {}{of} of __consumer_offsets. For groups kept on other brokers, give the output \
             of kafka-consumer-groups --describe --all-groups to --offsets.",
            count(read, "partition"),
        ));
    }
    notes
}
