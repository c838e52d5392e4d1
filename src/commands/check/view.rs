//! A check as text: the next start, the safest action, the partitions at stake, and the findings.

use crate::base::text::{count, grouped};
use crate::base::units::size;
use crate::commands::check::{Answer, Checked, Report};
use crate::doc::{Doc, Table};
use crate::findings::files::volume::VOLUME_FULL;
use crate::format::names::DirState;
use crate::model::{Counts, Coverage, Depth, Segment};

/// Without `--all`, the table has no more rows than this.
const MAX_ROWS: usize = 12;

/// Draws the report. `all` shows every partition and finding.
pub fn draw(doc: &mut Doc, report: &Report<'_>, all: bool) {
    for answer in &report.starts {
        answer_lines(doc, answer);
    }
    doc.gap();
    doc.text(&verified(report));
    start_notes(report).iter().for_each(|note| doc.text(note));
    table(doc, report, all);
    doc.findings(&report.findings);
    doc.gap();
    limits(report).iter().for_each(|limit| doc.note(*limit));
}

fn answer_lines(doc: &mut Doc, answer: &Answer) {
    doc.verdict(&answer.summary);
    doc.text(&answer.action);
}

fn segments<'a>(report: &'a Report<'_>) -> impl Iterator<Item = &'a Segment> + Clone {
    let partitions = report.partitions.iter().map(|checked| checked.log().partition);
    partitions.flat_map(|partition| &partition.segments)
}

fn verified(report: &Report<'_>) -> String {
    let whole = segments(report).filter(|segment| segment.log.coverage == Coverage::Whole);
    let counts = whole.clone().filter_map(|segment| segment.log.counts);
    let mut sum = Counts::default();
    counts.for_each(|counts| sum.add(&counts));
    let Counts { batches, bytes, .. } = sum;
    let (read, all) = (whole.count(), segments(report).count());
    let scope = if read == all {
        count(all, "segment")
    } else {
        format!("{} of {}", grouped(read), count(all, "segment"))
    };
    let damaged = segments(report).filter(|segment| !segment.log.damage.is_empty()).count();
    let result = match damaged {
        0 => "none is damaged".to_owned(),
        _ => format!("there is damage in {}", count(damaged, "segment")),
    };
    let partitions = count(report.partitions.len(), "partition");
    format!(
        "Verified {} ({}) in {scope} of {partitions}: {result}.",
        count(batches, "batch"),
        size(bytes)
    )
}

/// What decides how long the start takes, and what is on disk but no damage.
fn start_notes(report: &Report<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    let recovered: usize = report.starts.iter().map(|answer| answer.recovered_segments).sum();
    let bytes =
        report.starts.iter().map(|answer| answer.recovered_bytes).fold(0, u64::saturating_add);
    let dirs = || report.log_dirs.iter();
    let state = match () {
        () if dirs().any(|dir| dir.running) => "The broker is running; if it were killed now,",
        () if dirs().any(|dir| dir.clean_shutdown == Some(false)) => "After this unclean stop",
        () if dirs().all(|dir| dir.clean_shutdown == Some(true)) => "After this clean shutdown",
        () => "With no marker or checkpoints beside the log,",
    };
    let mut sentence = match recovered {
        0 => format!("{state} a start recovers no segment."),
        _ => format!("{state} a start recovers {} ({}).", count(recovered, "segment"), size(bytes)),
    };
    let longest = report
        .partitions
        .iter()
        .map(|checked| checked.log().partition)
        .max_by_key(|p| p.segments.len());
    if let Some(longest) =
        longest.filter(|longest| report.partitions.len() > 1 && longest.segments.len() > 1)
    {
        sentence += &format!(
            " {} has the most segments to load: {}.",
            longest.name,
            grouped(longest.segments.len())
        );
    }
    let loads = |checked: &Checked<'_>| {
        checked.next_start.as_ref().is_some_and(|start| start.failure().is_none())
    };
    notes.extend(report.partitions.iter().any(loads).then_some(sentence));

    let loaded = report.partitions.iter().filter(|checked| loads(checked));
    let actives = loaded.filter_map(|checked| checked.log().partition.segments.last());
    let padded = actives.filter(|active| active.log.padding_bytes > 0).count();
    if padded > 0 {
        notes.push(format!(
            "The zeros that end {} look preallocated, not damaged.",
            count(padded, "active segment")
        ));
    }
    let due_bytes = report.topics.iter().map(|topic| topic.due_bytes).fold(0, u64::saturating_add);
    let full = report.findings.iter().any(|finding| finding.code == &VOLUME_FULL);
    if due_bytes > 0 && (full || report.starts.iter().any(|answer| !answer.blocked_by.is_empty())) {
        notes.push(format!(
            "{} of segments have already expired; klogscan scan lists them.",
            size(due_bytes)
        ));
    }
    notes
}

fn table(doc: &mut Doc, report: &Report<'_>, all: bool) {
    let rows = report.partitions.iter().filter_map(|checked| {
        let (log, start) = (checked.log(), checked.next_start.as_ref()?);
        let (steps, loss) = (&start.load.steps, start.loss.unwrap_or_default());
        let event = match () {
            () if start.failure().is_some() => "not loaded",
            () if log.partition.state == DirState::Delete => "",
            () if start.stray.is_some() => "set aside",
            () if steps.emptied => "emptied",
            () if loss.bytes > 0 => "cut",
            () if loss.intact > 0 => "ends too early",
            () if !steps.split.is_empty() => "segment split",
            () if !steps.swapped.is_empty() => "swap finished",
            () if log.partition.segments.iter().any(|segment| !segment.log.damage.is_empty()) => {
                "damage stays"
            }
            () => "",
        };
        let offset =
            |offset: Option<i64>| offset.map_or("-".to_owned(), |offset| offset.to_string());
        let after_crash = checked.recovery.as_ref().map_or("-".to_owned(), |recovery| {
            recovery.end_offset().map_or("not loaded".to_owned(), |end| end.to_string())
        });
        let row = vec![
            log.partition.name.clone(),
            if event.is_empty() { "loaded" } else { event }.to_owned(),
            offset(log.partition.log_end_offset()),
            offset(start.end_offset()),
            grouped(loss.records()),
            after_crash,
        ];
        (log.partition.topic.is_some() && (all || !event.is_empty())).then_some((
            start.failure().is_some(),
            loss.records(),
            row,
        ))
    });
    let mut rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        return;
    }
    rows.sort_by_key(|(fails, lost, _)| std::cmp::Reverse((*fails, *lost)));
    doc.section("Partitions");
    let titles = [
        "partition",
        "at next start",
        ">end now",
        ">end then",
        ">records lost",
        ">end if all recovered",
    ];
    let rows = rows.into_iter().map(|(_, _, row)| row);
    doc.add_table(Table::new(&titles, rows).first(MAX_ROWS, "partition"));
}

/// What was not looked at.
fn limits(report: &Report<'_>) -> Vec<&'static str> {
    let partial = report.log_dirs.iter().any(|dir| dir.clean_shutdown.is_some() && !dir.whole);
    let depth = match report.depth {
        _ if report.startup => {
            "Only what the start reads was read. Without --startup, every batch is verified."
        }
        Depth::Edges => {
            "At depth edges the indexes are trusted, and only the segments to be recovered are \
             verified."
        }
        Depth::Batches => {
            "Checksums were verified, but records not decompressed; --depth records does that."
        }
        Depth::Records => "Every record was decompressed and parsed.",
    };
    let scope = partial.then_some(
        "The log directory's other partitions were not read, and could stop a start too.",
    );
    scope.into_iter().chain([depth, "The forecast follows Kafka 4.4."]).collect()
}
