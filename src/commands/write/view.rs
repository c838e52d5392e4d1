//! What `write` made, and how to look at it.

use std::path::Path;

use crate::base::text::{count, grouped, shell_word};
use crate::base::units::{MINUTE, size};
use crate::doc::{Doc, Table};
use crate::findings::Finding;
use crate::sim::writer::{AppliedFault, Report, WrittenPartition};

/// How many partitions are listed.
const SHOWN: usize = 10;

/// Describes the directory `out`. `now_ms` is the real clock.
pub fn written(doc: &mut Doc, report: &Report, found: &[Finding], out: &Path, now_ms: i64) {
    let Some(first) = report.partitions.first() else { return };
    let segments =
        count(report.partitions.iter().map(|p| p.segments.len()).sum::<usize>(), "segment");
    let bytes = size(report.partitions.iter().map(WrittenPartition::size_bytes).sum());
    let state =
        if report.running { "As on a running broker." } else { "As after a clean shutdown." };
    if report.partitions.len() == 1 {
        let (path, offsets) = (&first.path, offsets(first));
        doc.verdict(format!("Wrote {path}: {bytes} in {segments}, {offsets}."));
    } else {
        let (partitions, out) = (count(report.partitions.len(), "partition"), out.display());
        doc.verdict(format!("Wrote {partitions} to {out}: {bytes} in {segments}."));
    }
    doc.line("State", state);
    report.faults.iter().for_each(|applied| doc.line("Fault", fault(applied)));
    if first.topic_id.is_none() {
        doc.note("For a KRaft broker, create the topic first and give its id with --topic-id.");
    }
    if report.partitions.len() > 1 {
        doc.section("Partitions");
        table(doc, &report.partitions);
    }
    doc.findings(found);

    doc.gap();
    doc.text("To look at it:");
    doc.command(next_command(report, first, out, now_ms));
}

fn offsets(partition: &WrittenPartition) -> String {
    match (partition.log_start_offset, partition.log_end_offset) {
        (start, end) if start == end => format!("empty at offset {}", grouped(end)),
        (start, end) => format!("offsets {} to {}", grouped(start), grouped(end - 1)),
    }
}

fn table(doc: &mut Doc, partitions: &[WrittenPartition]) {
    let row = |p: &WrittenPartition| {
        vec![p.name.clone(), grouped(p.segments.len()), size(p.size_bytes()), offsets(p)]
    };
    let titles = ["partition", ">segments", ">size", "holds"];
    doc.add_table(Table::new(&titles, partitions.iter().map(row)).first(SHOWN, "partition"));
}

fn fault(fault: &AppliedFault) -> String {
    let position = fault.position.map_or(String::new(), |at| format!(", position {at}"));
    let offset = fault.offset.map_or(String::new(), |offset| format!(", offset {offset}"));
    let AppliedFault { name, partition, file, .. } = fault;
    format!("{}: {} ({partition}: {file}{position}{offset}).", name.name(), name.summary())
}

/// The command that shows what was written. No file holds the settings, so it repeats them.
fn next_command(report: &Report, first: &WrittenPartition, out: &Path, now_ms: i64) -> String {
    let open = report.partitions.iter().any(|p| p.last_stable_offset < p.log_end_offset);
    let verb = match (report.faults.is_empty(), open) {
        (false, _) => "check",
        (true, true) => "producers",
        (true, false) => "scan",
    };
    // A scenario's settings hold only for its own topic.
    let alike = report.partitions.iter().all(|partition| partition.settings == first.settings);
    let path = if alike { out.to_string_lossy() } else { first.path.as_str().into() };
    let mut command = format!("klogscan {verb} {}", shell_word(&path));
    for (key, value) in first.settings.iter().filter(|_| verb == "scan") {
        command += &format!(" --set {}", shell_word(&format!("{key}={value}")));
    }
    if verb != "check" && first.end_ms.abs_diff(now_ms) > MINUTE as u64 {
        command += &format!(" --now {}", first.end_ms);
    }
    command
}
