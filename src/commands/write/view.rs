//! What `write` made, and how to look at it.

use std::path::Path;

use crate::base::text::{count, grouped, shell_word};
use crate::base::units::{MINUTE, size};
use crate::doc::findings::findings;
use crate::doc::page::{BOLD, DIM, Page};
use crate::findings::Finding;
use crate::sim::writer::{AppliedFault, Report, WrittenPartition};

/// How many partitions are listed.
const SHOWN: usize = 10;

/// Describes the directory `out`. `now_ms` is the real clock.
pub fn written(page: &mut Page, report: &Report, found: &[Finding], out: &Path, now_ms: i64) {
    let Some(first) = report.partitions.first() else { return };
    let segments =
        count(report.partitions.iter().map(|p| p.segments.len()).sum::<usize>(), "segment");
    let bytes = size(report.partitions.iter().map(WrittenPartition::size_bytes).sum());
    let state = if report.running { "a running broker has" } else { "a clean shutdown leaves" };
    if report.partitions.len() == 1 {
        let (path, offsets) = (&first.path, offsets(first));
        page.styled(
            BOLD,
            0,
            &format!("Wrote {path} as {state} it: {bytes} in {segments}, {offsets}."),
        );
    } else {
        let (partitions, out) = (count(report.partitions.len(), "partition"), out.display());
        page.styled(
            BOLD,
            0,
            &format!("Wrote {partitions} to {out} as {state} them: {bytes} in {segments}."),
        );
        table(page, &report.partitions);
    }
    report.faults.iter().for_each(|applied| page.labelled(BOLD, "  ! ", &fault(applied)));
    if first.topic_id.is_none() {
        page.note("For a KRaft broker, create the topic first and give its id with --topic-id.");
    }
    findings(page, found, false);

    page.gap();
    page.text("To look at it:");
    page.code(2, &next_command(report, first, out, now_ms));
}

fn offsets(partition: &WrittenPartition) -> String {
    match (partition.log_start_offset, partition.log_end_offset) {
        (start, end) if start == end => format!("empty at offset {}", grouped(end)),
        (start, end) => format!("offsets {} to {}", grouped(start), grouped(end - 1)),
    }
}

fn table(page: &mut Page, partitions: &[WrittenPartition]) {
    let row = |p: &WrittenPartition| {
        vec![p.name.clone(), grouped(p.segments.len()), size(p.size_bytes()), offsets(p)]
    };
    page.table(
        &["Partition", ">Segments", ">Size", "Holds"],
        partitions.iter().take(SHOWN).map(row),
    );
    if partitions.len() > SHOWN {
        page.styled(
            DIM,
            0,
            &format!("And {} more. --json lists every one.", grouped(partitions.len() - SHOWN)),
        );
    }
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
