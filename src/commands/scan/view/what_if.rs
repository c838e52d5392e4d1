//! The outcome of `--set` beside today's.

use crate::base::text::{count, list};
use crate::base::units::{short_time, size};
use crate::doc::{Doc, Table};
use crate::findings::overview::Overview;
use crate::state::Assessment;
use crate::state::outcome::Outcome;

/// The largest changes that a directory's table shows.
const ROWS: usize = 10;

/// The settings that `--set` changes: `retention.ms 12h to 1h`.
fn changes(assessment: &Assessment<'_>) -> String {
    let changed = assessment.in_force().settings.governing().filter_map(|old| {
        let new =
            assessment.log.settings.get(old.key().name).filter(|new| new.value() != old.value())?;
        Some(format!("{} from {} to {}", old.key().name, old.winner.human(), new.winner.human()))
    });
    list(changed, 4)
}

/// Sets the verdict if `--set` makes the next retention check delete more than it would today.
pub fn verdict(doc: &mut Doc, report: &Overview<'_>) {
    let extra =
        |it: &Assessment<'_>| it.outcome().due_bytes.checked_sub(it.outcome_today()?.due_bytes);
    let losing =
        report.partitions.iter().filter_map(|it| Some((it, extra(it).filter(|bytes| *bytes > 0)?)));
    let losing: Vec<_> = losing.collect();
    let bytes = size(losing.iter().map(|(_, bytes)| *bytes).fold(0, u64::saturating_add));
    let place = match losing[..] {
        [] => return,
        [(only, _)] => only.log.partition.name.clone(),
        _ => count(losing.len(), "partition"),
    };
    doc.verdict(format!("With --set, the next retention check deletes {bytes} more from {place}."));
}

/// Both outcomes for one partition, if `--set` replaces a known value.
pub fn of_partition(doc: &mut Doc, assessment: &Assessment<'_>) {
    let Some(today) = assessment.outcome_today() else { return };
    doc.heading(format!("With --set, which changes {}", changes(assessment)));
    let labels = [
        "the next check deletes",
        "offsets lost",
        "oldest record left (UTC)",
        "next roll (UTC)",
        "next deletion (UTC)",
        "  if writes stop",
    ];
    let rows = labels.into_iter().zip(cells(&today).into_iter().zip(cells(&assessment.outcome())));
    doc.table(
        &["", "today", "with --set"],
        rows.map(|(label, (today, set))| vec![label.to_owned(), today, set]),
    );
}

fn cells(outcome: &Outcome) -> [String; 6] {
    let or = |text: Option<String>, absent: &str| text.unwrap_or_else(|| absent.to_owned());
    let due = (outcome.due_segments > 0).then(|| {
        format!("{}, {}", count(outcome.due_segments, "segment"), size(outcome.due_bytes))
    });
    let deletion = outcome.next_deletion.map(|deletion| match outcome.next_deletion_bytes {
        0 => short_time(deletion.at_ms),
        bytes => format!("{}, {}", short_time(deletion.at_ms), size(bytes)),
    });
    [
        or(due, "nothing"),
        or(outcome.due_offsets.map(|(first, last)| format!("{first} to {last}")), "none"),
        or(outcome.oldest_timestamp.map(short_time), "none"),
        or(
            outcome
                .next_roll
                .map(|roll| format!("{}, {}", short_time(roll.at_ms), roll.reason.label())),
            "unknown",
        ),
        or(deletion, "unknown"),
        or(outcome.idle_deletion_ms.map(short_time), "never"),
    ]
}

/// Both outcomes for many partitions, the largest loss first.
pub fn of_directory(doc: &mut Doc, report: &Overview<'_>) {
    let both = |assessment| {
        Some((assessment, Assessment::outcome_today(assessment)?, Assessment::outcome(assessment)))
    };
    let mut changed: Vec<(&Assessment<'_>, Outcome, Outcome)> =
        report.partitions.iter().filter_map(both).collect();
    if changed.is_empty() {
        return;
    }
    changed
        .sort_by_key(|(_, today, set)| std::cmp::Reverse(set.due_bytes.abs_diff(today.due_bytes)));
    let sum = |pick: fn(&(_, Outcome, Outcome)) -> u64| {
        size(changed.iter().map(pick).fold(0, u64::saturating_add))
    };
    doc.heading(format!("With --set, which changes {}", count(changed.len(), "partition")));
    let (today, set) = (sum(|(_, today, _)| today.due_bytes), sum(|(_, _, set)| set.due_bytes));
    doc.text(format!("The next check deletes {set} with --set, and {today} without."));
    let rows = changed.iter().map(|(assessment, today, set)| {
        let [_, offsets, _, _, next, _] = cells(set);
        vec![
            assessment.log.partition.name.clone(),
            size(today.due_bytes),
            size(set.due_bytes),
            offsets,
            next,
        ]
    });
    let titles =
        ["partition", ">today", ">with --set", "offsets lost", "?next deletion after that"];
    doc.add_table(Table::new(&titles, rows).first(ROWS, "partition"));
}
