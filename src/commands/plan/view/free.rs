//! The ways to free space, as steps to take in order.

use super::SHOWN_ROWS;
use crate::base::amount::Amount;
use crate::base::text::{count, list};
use crate::base::units::{short_time, size};
use crate::commands::plan::free::{FreeReport, Way};
use crate::doc::{Doc, SHORT_REPORT, Table};
use crate::findings::Conclusion;

/// Draws the first step, the list of all ways, and then each other way in full.
pub fn free(doc: &mut Doc, report: &FreeReport, conclusion: &Conclusion) {
    doc.budget(SHORT_REPORT);
    opening(doc, report);
    let mut numbers = 1..;
    let label = |way: &Way| match way.chosen {
        true => format!("Step {}", numbers.next().unwrap_or_default()),
        false => "Option".to_owned(),
    };
    let ways: Vec<(String, &Way)> = report.ways.iter().map(label).zip(&report.ways).collect();
    // A way that loses nothing comes first even if it depends on something that the input lacks.
    let is_safe = report.is_enough() && report.lossless_bytes == report.freed_bytes;
    let option = ways.iter().position(|(_, way)| !is_safe && !way.chosen && way.lost.is_none());
    let first = option.or(ways.iter().position(|(_, way)| way.chosen));
    if let Some((label, way)) = first.map(|place| &ways[place]) {
        let (label, frees) =
            if way.chosen { (label.as_str(), "Frees") } else { ("Try first", "That may free") };
        doc.line(label, format!("{}. {frees} {} {}.", way.title, way.bytes.size(), way.how_soon));
        instructions(doc, way);
    }
    if ways.len() > usize::from(first.is_some()) {
        doc.heading("Ways to free space");
        let rows = ways.iter().map(|(label, way)| {
            let broker = if way.offline { "stopped" } else { "running" };
            vec![label.clone(), way.title.clone(), way.bytes.size(), loses(way), broker.to_owned()]
        });
        let table = Table::new(&["", "~what", ">frees", ">loses", "?broker"], rows);
        doc.add_table(table.first(SHOWN_ROWS, "way").ordered());
    }
    for (_, (label, way)) in ways.iter().enumerate().filter(|(place, _)| Some(*place) != first) {
        let title = format!("{label}: {}", way.title);
        if way.chosen {
            doc.heading(title)
        } else {
            doc.details(title)
        }
        instructions(doc, way);
    }
    doc.findings(conclusion.findings());
    doc.footer();
    if report.protected_bytes > Amount::ZERO {
        doc.note(format!(
            "{} is in topics whose retention is never cut: compacted, kept forever, named with _, \
             or with unknown settings.",
            report.protected_bytes.size()
        ));
    }
    if report.volumes_read == 1 {
        doc.note("To plan a move to another volume, give all of the broker's log directories.");
    }
}

fn opening(doc: &mut Doc, report: &FreeReport) {
    let (wanted, freed) = (Amount::from(report.wanted_bytes).size(), report.freed_bytes.size());
    let steps = count(report.ways.iter().filter(|way| way.chosen).count(), "step");
    let lossy = report.freed_bytes.saturating_sub(report.lossless_bytes);
    match (report.is_enough(), report.freed_bytes, lossy) {
        (true, Amount::ZERO, _) => doc.all_clear("Nothing needs to be freed."),
        (true, _, Amount::ZERO) => {
            doc.all_clear(format!("{freed} can be freed in {steps}, and no record is lost."))
        }
        (true, ..) => doc.verdict(format!(
            "Freeing {wanted} for certain deletes {} of records, in {steps}.",
            lossy.size()
        )),
        (false, Amount::ZERO, _) => {
            doc.verdict(format!("Cannot free {wanted}: no step is known to be safe."))
        }
        (false, ..) => {
            doc.verdict(format!("Cannot free {wanted}: the steps below free only {freed}."))
        }
    }
    let among = match report.volumes_read {
        1 => String::new(),
        volumes => format!(", the fullest of {volumes}"),
    };
    doc.line("Volume", format!("{}{among}", report.volume));
    if let Some(held) = &report.held_back {
        let (date, bytes) = (short_time(held.timestamp_ms), size(held.bytes));
        let cause =
            format!("A record dated {date} UTC keeps {bytes} of {} on disk.", held.partition);
        doc.line("Cause", cause);
    }
    if report.protected_stray_bytes > Amount::ZERO {
        doc.line(
            "Keep",
            format!(
                "Do not remove the -stray directories ({}). They are this broker's data, which it \
                 set aside because the controller does not know them. Run klogscan check on all nodes.",
                report.protected_stray_bytes.size()
            ),
        );
    }
}

fn loses(way: &Way) -> String {
    match (&way.lost, way.fix.lost_records) {
        (None, _) => "nothing".into(),
        (_, Some(records)) => count(records, "record"),
        (_, None) => "unknown".into(),
    }
}

fn instructions(doc: &mut Doc, way: &Way) {
    if !way.unread_by.is_empty() {
        doc.line(
            "Unread",
            format!("{} has not read some of these records.", list(&way.unread_by, 5)),
        );
    }
    doc.fix(&way.fix);
    if let Some(undo) = &way.undo {
        doc.line("Then", "Once there is room, put the setting back.");
        doc.command(undo);
    }
}
