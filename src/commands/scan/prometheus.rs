//! A scan as metrics, in the text format that node_exporter's textfile collector reads.
//!
//! Every metric is a gauge in base units. A value that is not known has no sample.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use crate::base::text::printable;
use crate::base::units::SECOND;
use crate::findings::overview::{DirSummary, Overview};
use crate::findings::{Finding, Severity};
use crate::format::names::DirState;
use crate::settings::Certainty;
use crate::state::Assessment;
use crate::state::groups::{Lag, Lags};

/// The name without its prefix, the help text, and the value for one subject.
type Gauge<T> = (&'static str, &'static str, fn(&T) -> Option<f64>);
type Labels = Vec<(&'static str, String)>;

/// The metrics of a scan, and of the groups that read its partitions.
pub fn metrics(report: &Overview<'_>, lags: &Lags<'_>) -> String {
    let mut out = String::new();
    gauges(&mut out, &scan_gauges(), vec![(Vec::new(), report)]);
    let dirs = report
        .log_dirs
        .iter()
        .map(|dir| (vec![("broker", optional(dir.broker)), ("log_dir", dir.path.to_owned())], dir));
    gauges(&mut out, &dir_gauges(), dirs.collect());
    gauges(&mut out, &partition_gauges(), partitions(report));
    let lags: Vec<Lag> = lags.iter().collect();
    let groups = lags.iter().map(|lag| {
        let names = [("group", lag.group.to_string()), ("topic", lag.topic.to_string())];
        (names.into_iter().chain([("partition", lag.partition.to_string())]).collect(), lag)
    });
    gauges(&mut out, &GROUP_GAUGES, groups.collect());
    findings(&mut out, &report.findings);
    out
}

fn scan_gauges<'a>() -> [Gauge<Overview<'a>>; 2] {
    [
        ("scan_timestamp_seconds", "The time of the scan.", |report| Some(seconds(report.now_ms))),
        ("scan_read_bytes", "What the scan read.", |report| Some(report.bytes_read as f64)),
    ]
}

fn dir_gauges<'a>() -> [Gauge<DirSummary<'a>>; 3] {
    [
        ("log_dir_disk_bytes", "The disk that the scanned files take.", |dir| {
            Some(dir.disk.disk_bytes() as f64)
        }),
        ("log_dir_leftover_bytes", "The part of that in files that are in no log.", |dir| {
            Some(dir.leftovers.disk_bytes() as f64)
        }),
        ("log_dir_free_bytes", "The free space of the volume.", |dir| {
            Some(dir.volume?.free_bytes as f64)
        }),
    ]
}

fn partition_gauges<'a>() -> [Gauge<Assessment<'a>>; 7] {
    [
        ("partition_log_bytes", "The bytes of the log's batches.", |verdict| {
            Some(verdict.log.partition.log_bytes() as f64)
        }),
        ("partition_segments", "The segments of the log.", |verdict| {
            Some(verdict.log.states.len() as f64)
        }),
        ("oldest_record_age_seconds", "The age of the oldest record on disk.", |verdict| {
            verdict.oldest_age_ms().map(seconds)
        }),
        ("retention_seconds", "The time limit, where there is one.", |verdict| {
            verdict.log.limits.ms.map(seconds)
        }),
        ("retention_assumed", "1 if no source shows the retention, so it is assumed.", |verdict| {
            Some(f64::from(verdict.log.certainty() != Certainty::Known))
        }),
        ("past_retention_bytes", "About how much of the log is past the time limit.", |verdict| {
            Some(verdict.log.bytes_past_retention() as f64)
        }),
        ("due_bytes", "What a retention check would delete now.", |verdict| {
            Some(verdict.log.bytes_of(0..verdict.log.due_count()) as f64)
        }),
    ]
}

const GROUP_GAUGES: [Gauge<Lag>; 3] = [
    ("group_lag_records", "The log end offset less the committed one.", |lag| {
        Some(lag.lag? as f64)
    }),
    ("group_lost_records", "The offsets that were deleted unread.", |lag| {
        Some(lag.lost_records? as f64)
    }),
    ("group_time_until_loss_seconds", "How long until retention takes an unread record.", |lag| {
        let at_ms = lag.at_risk_from_ms.into_iter().chain(lag.size_limit_at_ms).min();
        let at_ms = if lag.lost_records > Some(0) { lag.now_ms } else { at_ms? };
        Some(seconds(at_ms.saturating_sub(lag.now_ms).max(0)))
    }),
];

/// Live partitions. One that would have another's labels is told apart by its path.
fn partitions<'r, 'a>(report: &'r Overview<'a>) -> Vec<(Labels, &'r Assessment<'a>)> {
    let mut seen = HashSet::new();
    let labelled = |verdict: &'r Assessment<'a>| {
        let (topic, held) = (verdict.log.topic(), verdict.log.partition);
        let is_first = seen.insert((verdict.node_id, topic, held.partition));
        let labels = vec![
            ("broker", optional(verdict.node_id)),
            ("topic", topic.to_owned()),
            ("partition", optional(held.partition)),
            ("path", if is_first { String::new() } else { held.path.clone() }),
        ];
        (labels, verdict)
    };
    let live = |verdict: &&Assessment<'_>| verdict.log.partition.state == DirState::Live;
    report.partitions.iter().filter(live).map(labelled).collect()
}

/// The totals are there even when they are zero, so that an alert on them can end.
fn findings(out: &mut String, findings: &[Finding]) {
    let mut totals: BTreeMap<Severity, u64> =
        [Severity::Info, Severity::Warning, Severity::Error].map(|severity| (severity, 0)).into();
    let mut codes: BTreeMap<(&str, Severity), u64> = BTreeMap::new();
    for finding in findings {
        *totals.entry(finding.severity).or_default() += 1;
        *codes.entry((finding.code.name, finding.severity)).or_default() += 1;
    }
    let severity = |severity: &Severity| ("severity", severity.name().to_owned());
    let totals = totals.iter().map(|(key, count)| (vec![severity(key)], count));
    let codes = codes
        .iter()
        .map(|((code, key), count)| (vec![("code", (*code).to_owned()), severity(key)], count));
    let count = |count: &u64| Some(*count as f64);
    gauges(out, &[("findings", "The findings of one code and severity.", count)], codes.collect());
    gauges(
        out,
        &[("findings_by_severity", "All findings of one severity.", count)],
        totals.collect(),
    );
}

/// Writes each gauge for each subject. The collector refuses a whole file for one repeated series,
/// so only the first subject with given labels counts.
fn gauges<T>(out: &mut String, gauges: &[Gauge<T>], subjects: Vec<(Labels, &T)>) {
    let mut seen = HashSet::new();
    let subjects = subjects.into_iter().map(|(labels, subject)| (label_set(&labels), subject));
    let subjects: Vec<_> = subjects.filter(|(labels, _)| seen.insert(labels.clone())).collect();
    for (name, help, value) in gauges {
        let mut head =
            Some(format!("# HELP klogscan_{name} {help}\n# TYPE klogscan_{name} gauge\n"));
        for (labels, value) in subjects.iter().filter_map(|(at, of)| Some((at, value(of)?))) {
            out.extend(head.take());
            writeln!(out, "klogscan_{name}{labels} {value}").expect("a string takes any text");
        }
    }
}

/// To Prometheus an empty label is no label.
fn label_set(labels: &Labels) -> String {
    let escape = |value: &str| printable(value).replace('\\', r"\\").replace('"', "\\\"");
    let pairs = labels.iter().filter(|(_, value)| !value.is_empty());
    let pairs: Vec<_> =
        pairs.map(|(name, value)| format!("{name}=\"{}\"", escape(value))).collect();
    if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(",")) }
}

fn optional(number: Option<i32>) -> String {
    number.map_or(String::new(), |number| number.to_string())
}

fn seconds(ms: i64) -> f64 {
    ms as f64 / SECOND as f64
}
