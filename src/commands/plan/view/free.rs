//! The ways to free space, as steps to take in order.

use super::SHOWN_ROWS;
use crate::base::amount::Amount;
use crate::base::text::{count, list};
use crate::commands::plan::free::{FreeReport, Way};
use crate::doc::Doc;
use crate::findings::Fix;

/// Draws the ranked ways, and then each in full.
pub fn free(doc: &mut Doc, report: &FreeReport, all: bool) {
    doc.verdict(answer(report));
    if report.volumes_read > 1 {
        doc.note(format!(
            "That is the fullest of the {} read.",
            count(report.volumes_read, "volume")
        ));
    }
    doc.findings(&report.findings);
    let shown = if all { report.ways.len() } else { SHOWN_ROWS };
    let steps = || report.ways.iter().take(shown).zip(1..);
    if !report.ways.is_empty() {
        let row = |(way, number): (&Way, usize)| {
            let lost = if way.lost.is_some() { "records" } else { "nothing" };
            vec![
                mark(way, number),
                way.title.clone(),
                way.bytes.size(),
                way.how_soon.clone(),
                lost.into(),
            ]
        };
        doc.heading("Ways to free space");
        doc.table(&[">step", "what", ">frees", ">how soon", ">loses"], steps().map(row));
        doc.more(report.ways.len(), shown, "way");
    }
    for (way, number) in steps() {
        doc.heading(format!("{}: {}", mark(way, number), way.title));
        let lost =
            way.lost.as_ref().map_or("nothing".to_owned(), |lost| format!("{lost}, for good"));
        doc.text(format!("Frees {} {}. Loses {lost}.", way.bytes.size(), way.how_soon));
        if !way.unread_by.is_empty() {
            let groups = list(&way.unread_by, 5);
            doc.alarm(format!("Some of those records are still unread by {groups}."));
        }
        doc.fix(&way.fix);
        if let Some(undo) = &way.undo {
            doc.fix(&Fix {
                command: Some(undo.clone()),
                ..Fix::advice("To undo the setting once there is room:")
            });
        }
    }
    doc.heading("Left alone");
    let held = report.protected_bytes.size();
    doc.text(format!(
        "Internal and compacted topics, and any whose settings are unknown, are never trimmed: \
         {held}."
    ));
    if report.volumes_read == 1 {
        doc.note(
            "If the broker has other volumes, give their log directories too, to plan a move.",
        );
    }
}

/// The number of a chosen step. An alternative has none.
fn mark(way: &Way, number: usize) -> String {
    if way.chosen { number.to_string() } else { "option".into() }
}

fn answer(report: &FreeReport) -> String {
    let (wanted, freed) = (Amount::from(report.wanted_bytes).size(), report.freed_bytes.size());
    let steps = count(report.ways.iter().filter(|way| way.chosen).count(), "step");
    let cost = match report.freed_bytes.saturating_sub(report.lossless_bytes) {
        Amount::ZERO => "and no record is lost".to_owned(),
        _ if report.lossless_bytes == Amount::ZERO => "all of it by deleting records".to_owned(),
        lost => format!(
            "{} without loss and {} by deleting records",
            report.lossless_bytes.size(),
            lost.size()
        ),
    };
    let volume = &report.volume;
    match (report.is_enough(), report.freed_bytes) {
        (true, Amount::ZERO) => format!("Nothing needs to be freed on {volume}."),
        (true, _) => format!("The {wanted} can be had on {volume}: {freed} in {steps}, {cost}."),
        (false, Amount::ZERO) => {
            format!("The {wanted} cannot be had on {volume}, and nothing is freed without loss.")
        }
        (false, _) => {
            format!("The {wanted} cannot be had on {volume}. {freed} can, in {steps}, {cost}.")
        }
    }
}
