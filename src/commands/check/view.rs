//! A check as text: the verdict, the action, each node, the partitions at stake, and the findings.

use std::collections::HashMap;

use super::{Answer, Checked, Report};
use crate::base::text::{count, grouped};
use crate::base::units::size;
use crate::doc::cluster::{
    metadata_source, open_with, other_losses, start_order, troubled_partitions,
};
use crate::doc::{Doc, Table};
use crate::findings::cluster::{Headline, lost_metadata, rejoin};
use crate::findings::start::Outcome;
use crate::findings::{Finding, Severity};
use crate::format::names::DirState;
use crate::model::{Counts, Coverage, Depth, Segment};
use crate::state::cluster::NodeStatus;

/// Without `--all`, a table has no more rows than this.
const MAX_ROWS: usize = 12;

/// Draws the report. `findings` are those of its conclusion, and `all` shows every partition.
pub fn draw(doc: &mut Doc, report: &Report<'_>, findings: &[Finding], all: bool) {
    opening(doc, report, findings);
    if report.starts.len() > 1 {
        doc.section("Nodes");
        let row = |it: &Answer| match it.status {
            NodeStatus::Unknown => format!("{} {}.", it.name, it.prospect),
            NodeStatus::Live => format!("{} is live. If restarted, it {}.", it.name, it.prospect),
            status => format!("{} ({}) {}.", it.name, status.label(), it.prospect),
        };
        let shown = doc.limit(MAX_ROWS);
        report.starts.iter().take(shown).for_each(|it| doc.item(row(it), None));
        doc.more(report.starts.len(), shown, "node");
    }
    report.clusters.iter().for_each(|summary| troubled_partitions(doc, summary.cluster));
    table(doc, report, findings, all);
    doc.findings(findings);
    doc.footer();
    doc.text(verified(report));
    start_notes(report).into_iter().for_each(|note| doc.text(note));
    report.clusters.iter().filter_map(metadata_source).for_each(|source| doc.note(source));
    doc.note(match report.depth {
        _ if report.startup => "Only what a start reads was read. Omit --startup to verify all.",
        Depth::Edges => "At depth edges, only the segments that a start recovers are verified.",
        Depth::Batches => "Checksums were verified. --depth records also decompresses the records.",
        Depth::Records => "Every record was decompressed and parsed.",
    });
}

/// The worst news: a start that fails or loses records, else an outage, else the worst start.
fn opening(doc: &mut Doc, report: &Report<'_>, findings: &[Finding]) {
    let Some(worst) = report.starts.first() else { return };
    let is_cause = |it: &&Finding| {
        let place =
            |it: &Finding| (it.code.name, it.file.clone(), it.partition.clone(), it.position);
        worst.cause.as_ref().is_some_and(|cause| cause.code == it.code && place(cause) == place(it))
    };
    // Losing records that were never acknowledged is better news than an offline partition.
    let is_grave = worst.outcome >= Outcome::LosesRecords
        && worst.cause.as_ref().is_none_or(|cause| cause.severity == Severity::Error);
    let headline = Headline::of(findings).filter(|it| {
        it.first.code == &lost_metadata::CODE || (!is_grave && !report.clusters.is_empty())
    });
    let cause = findings.iter().find(is_cause);
    let lead = headline.as_ref().map(|it| it.first).or(cause);
    match (headline, cause) {
        (Some(headline), _) => open_with(doc, &headline.text, headline.first),
        (None, Some(cause)) => open_with(doc, &worst.summary, cause),
        (None, None) if worst.outcome > Outcome::Starts => {
            doc.verdict(&worst.summary);
            doc.line("Fix", &worst.action);
        }
        (None, None) if report.starts.len() > 1 => {
            doc.all_clear(format!("All {} will start.", count(report.starts.len(), "node")));
        }
        (None, None) => doc.all_clear(&worst.summary),
    }
    lead.into_iter().for_each(|lead| other_losses(doc, lead, findings));
    report.clusters.iter().for_each(|summary| start_order(doc, summary));
}

fn segments<'a>(report: &'a Report<'_>) -> impl Iterator<Item = &'a Segment> + Clone {
    let partitions = report.partitions.iter().map(|checked| checked.log().partition);
    partitions.flat_map(|partition| &partition.segments)
}

fn verified(report: &Report<'_>) -> String {
    let whole = segments(report).filter(|segment| segment.log.coverage == Coverage::Whole);
    let mut sum = Counts::default();
    whole.clone().filter_map(|segment| segment.log.counts).for_each(|counts| sum.add(&counts));
    let (read, all) = (whole.count(), segments(report).count());
    let scope = match read == all {
        true => count(all, "segment"),
        false => format!("{} of {}", grouped(read), count(all, "segment")),
    };
    let result = match segments(report).filter(|it| !it.log.damage.is_empty()).count() {
        0 => "No damage was found.".to_owned(),
        damaged => format!("There is damage in {}.", count(damaged, "segment")),
    };
    format!(
        "Verified {} ({}) in {scope} of {}. {result}",
        count(sum.batches, "batch"),
        size(sum.bytes),
        count(report.partitions.len(), "partition")
    )
}

/// What decides how long the start takes, and what is on disk but no damage.
fn start_notes(report: &Report<'_>) -> Vec<String> {
    let loads = |it: &&Checked<'_>| it.next_start.as_ref().is_some_and(|it| it.failure().is_none());
    let loaded = || report.partitions.iter().filter(loads).map(|it| it.log().partition);
    let Some(longest) = loaded().max_by_key(|it| it.segments.len()) else { return Vec::new() };
    let recovered: usize = report.starts.iter().map(|answer| answer.recovered_segments).sum();
    let bytes = report.starts.iter().map(|it| it.recovered_bytes).fold(0, u64::saturating_add);
    let dirs = || report.log_dirs.iter();
    let start = match () {
        () if report.starts.len() > 1 => "A start of all nodes",
        () if dirs().any(|dir| dir.running) => "The broker is running. After a crash, a start",
        () if dirs().any(|it| it.clean_shutdown == Some(false)) => {
            "After this unclean stop, a start"
        }
        () if dirs().all(|it| it.clean_shutdown == Some(true)) => {
            "After this clean shutdown, a start"
        }
        () => "With no marker or checkpoints beside the log, a start",
    };
    let mut recovery = match recovered {
        0 => format!("{start} recovers no segment."),
        _ => format!("{start} recovers {} ({}).", count(recovered, "segment"), size(bytes)),
    };
    if report.partitions.len() > 1 && longest.segments.len() > 1 {
        let segments = grouped(longest.segments.len());
        recovery += &format!(" {} has the most segments to load: {segments}.", longest.name);
    }
    let actives = loaded().filter_map(|partition| partition.segments.last());
    let padded = actives.filter(|active| active.log.padding_bytes > 0).count();
    let zeros = (padded > 0).then(|| {
        let segments = count(padded, "active segment");
        format!("The zeros that end {segments} look preallocated, not damaged.")
    });
    [recovery].into_iter().chain(zeros).collect()
}

/// What the next start does to a log, unless it just loads it.
fn event(checked: &Checked<'_>) -> Option<&'static str> {
    let (partition, start) = (checked.log().partition, checked.next_start.as_ref()?);
    let (steps, loss) = (&start.load.steps, start.loss.unwrap_or_default());
    Some(match () {
        () if start.failure().is_some() => "not loaded",
        () if partition.state == DirState::Delete => return None,
        () if start.stray.is_some() => "stray",
        () if steps.emptied => "emptied",
        () if loss.bytes > 0 => "cut",
        () if loss.intact > 0 => "ends too early",
        () if !steps.split.is_empty() => "segment split",
        () if !steps.swapped.is_empty() => "swap finished",
        () if partition.segments.iter().any(|it| !it.log.damage.is_empty()) => "damage stays",
        () => return None,
    })
}

fn table(doc: &mut Doc, report: &Report<'_>, findings: &[Finding], all: bool) {
    let truncations = findings.iter().filter(|it| it.code == &rejoin::CODE);
    let truncations: HashMap<_, _> = truncations.map(|it| (it.file.as_ref(), it)).collect();
    let exits = |it: &Checked<'_>| {
        report.starts.iter().any(|own| own.broker == it.node_id && own.outcome == Outcome::Refuses)
    };
    let row = |checked: &Checked<'_>| {
        let (partition, start) = (checked.log().partition, checked.next_start.as_ref()?);
        // A node that exits never gets as far as its strays.
        let event = event(checked).filter(|_| start.stray.is_none() || !exits(checked));
        let truncation = truncations.get(&Some(&partition.path));
        let event = truncation.map(|_| "truncated to the leader").or(event);
        let event = event.or(all.then_some("loaded")).filter(|_| partition.topic.is_some())?;
        let offset = |offset: Option<i64>| offset.map_or("-".to_owned(), |it| it.to_string());
        let after_crash = checked.recovery.as_ref().map_or("-".to_owned(), |recovery| {
            recovery.end_offset().map_or("not loaded".to_owned(), |end| end.to_string())
        });
        let node = checked.node_id.filter(|_| report.starts.len() > 1);
        let truncated = truncation.and_then(|it| it.records).unwrap_or(0);
        let lost = start.loss.unwrap_or_default().records().saturating_add(truncated);
        let cells = vec![
            partition.name.clone() + &node.map_or(String::new(), |id| format!(" on {id}")),
            event.to_owned(),
            offset(partition.log_end_offset()),
            offset(truncation.and_then(|it| it.offset).or(start.end_offset())),
            grouped(lost),
            after_crash,
        ];
        Some(((start.failure().is_some(), lost), cells))
    };
    let mut rows: Vec<_> = report.partitions.iter().filter_map(row).collect();
    if rows.is_empty() {
        return;
    }
    rows.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    doc.details("Logs at the next start");
    let titles =
        ["partition", "load", ">end now", ">end then", ">records lost", "?>end if all recovered"];
    let rows = rows.into_iter().map(|(_, cells)| cells);
    doc.add_table(Table::new(&titles, rows).first(MAX_ROWS, "partition"));
}
