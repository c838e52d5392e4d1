//! The outcome of `--set` beside today's.

use crate::base::text::{count, list};
use crate::base::units::{size, time};
use crate::doc::Doc;
use crate::findings::overview::Overview;
use crate::state::Assessment;
use crate::state::outcome::Outcome;

/// The largest changes that a directory's table shows.
const ROWS: usize = 10;

/// The settings that `--set` changes: `retention.ms 12h to 1h`.
fn changes(verdict: &Assessment<'_>) -> String {
    let changed = verdict.in_force().settings.governing().filter_map(|old| {
        let new =
            verdict.log.settings.get(old.key().name).filter(|new| new.value() != old.value())?;
        Some(format!("{} from {} to {}", old.key().name, old.winner.human(), new.winner.human()))
    });
    list(changed, 4)
}

/// Both outcomes for one partition, if `--set` replaces a known value.
pub fn of_partition(doc: &mut Doc, verdict: &Assessment<'_>) {
    let Some(today) = verdict.outcome_today() else { return };
    doc.heading(format!("That is with --set, which changes {}:", changes(verdict)));
    let labels = [
        "the next check deletes",
        "offsets lost",
        "oldest record left",
        "next roll",
        "next deletion",
        "  if writes stop",
    ];
    let rows = labels.into_iter().zip(cells(&today).into_iter().zip(cells(&verdict.outcome())));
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
        0 => time(deletion.at_ms),
        bytes => format!("{}, {}", time(deletion.at_ms), size(bytes)),
    });
    [
        or(due, "nothing"),
        or(outcome.due_offsets.map(|(first, last)| format!("{first} to {last}")), "none"),
        or(outcome.oldest_timestamp.map(time), "none"),
        or(
            outcome.next_roll.map(|roll| format!("{}, {}", time(roll.at_ms), roll.reason.label())),
            "not foreseen",
        ),
        or(deletion, "not foreseen"),
        or(outcome.idle_deletion_ms.map(time), "never"),
    ]
}

/// Both outcomes for many partitions, the largest loss first.
pub fn of_directory(doc: &mut Doc, report: &Overview<'_>, all: bool) {
    let both = |verdict| {
        Some((verdict, Assessment::outcome_today(verdict)?, Assessment::outcome(verdict)))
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
    doc.heading(format!(
        "With --set, the next check deletes {} from the {} that it changes; today it deletes {}.",
        sum(|(_, _, set)| set.due_bytes),
        count(changed.len(), "partition"),
        sum(|(_, today, _)| today.due_bytes)
    ));
    let rows =
        changed.iter().take(if all { usize::MAX } else { ROWS }).map(|(verdict, today, set)| {
            let [_, offsets, _, _, next, _] = cells(set);
            vec![
                verdict.log.partition.name.clone(),
                size(today.due_bytes),
                size(set.due_bytes),
                offsets,
                next,
            ]
        });
    doc.table(
        &["partition", ">today", ">with --set", "offsets lost", "next deletion after that"],
        rows,
    );
}
