//! Plans as text and as Markdown, and the screen of the calculator.

mod answer;
mod broker;
pub mod calculator;
mod change;
mod free;
pub mod page;
mod topic;

pub use free::free;

use crate::base::text::count;
use crate::commands::plan::{Amount, CHANGE_DELETES_DATA, Recommendation, Report, Step};
use crate::doc::canvas::Canvas;

/// How many rows of a long table are shown, unless all are asked for.
const SHOWN_ROWS: usize = 15;
/// The same for recommendations, each of which takes several lines.
const SHOWN_ADVICE: usize = 5;

/// Draws a plan. Without `all`, long lists show their first few.
pub fn plan(canvas: &mut dyn Canvas, report: &Report, all: bool) {
    match &report.change {
        Some(change) => change::opening(canvas, report, change, all),
        None => answer::answer(report).iter().for_each(|sentence| canvas.text(sentence)),
    }
    // The opening has already named the losses.
    let told = |code: &str| report.change.is_some() && code == CHANGE_DELETES_DATA.name;
    let findings: Vec<_> = report.findings.iter().filter(|f| !told(f.code.name)).cloned().collect();
    canvas.findings(&findings, all);
    if let Some(advice) = &report.recommendation {
        recommendation(canvas, advice, all);
    }
    if let Some(change) = &report.change {
        change::before_and_after(canvas, report, change, all);
    }
    if !report.change.as_ref().is_some_and(|change| change.review) {
        details(canvas, report, all);
    }
    working(canvas, report, all);
}

fn details(canvas: &mut dyn Canvas, report: &Report, all: bool) {
    let compared = report.change.as_ref().is_some_and(|change| !change.topics.is_empty());
    match &report.topics[..] {
        [topic] => topic::in_full(canvas, topic, all),
        _ if compared => {}
        topics => topic::table(canvas, topics, all),
    }
    broker::resources(canvas, report);
    topic::trade_off(canvas, &report.trade_off);
    broker::rules_of_thumb(canvas, report);
}

fn more_rows(canvas: &mut dyn Canvas, rows: usize, shown: usize, noun: &str) {
    if rows > shown {
        canvas.note(&format!(
            "And {}. --all shows every one.",
            count(rows - shown, &format!("more {noun}"))
        ));
    }
}

fn recommendation(canvas: &mut dyn Canvas, recommendation: &Recommendation, all: bool) {
    let topics = &recommendation.topics;
    if topics.is_empty() {
        return;
    }
    canvas.heading("Recommended settings");
    let shown = if all { topics.len() } else { SHOWN_ADVICE };
    topics.iter().take(shown).for_each(|advice| canvas.fix(&advice.fix));
    more_rows(canvas, topics.len(), shown, "topic");
    let broker = &recommendation.broker;
    if broker.peak_disk_bytes.is_bounded() {
        let [files, maps] = [broker.file_descriptors, broker.memory_maps].map(Amount::number);
        let (name, disk) = (broker.label(), broker.peak_disk_bytes.size());
        canvas.text(&format!(
            "With these, {name} peaks at {disk}, {files} descriptors and {maps} maps."
        ));
    }
}

fn working(canvas: &mut dyn Canvas, report: &Report, all: bool) {
    if report.working.is_empty() {
        return;
    }
    let section = |canvas: &mut dyn Canvas, of: &str, steps: &[Step]| {
        canvas.heading(&format!("The arithmetic for {of}"));
        let width = steps.iter().map(|step| step.figure.len()).max().unwrap_or(0);
        steps
            .iter()
            .for_each(|step| canvas.item(&format!("{:width$}", step.figure), &step.arithmetic));
    };
    let shown = if all { report.topics.len() } else { SHOWN_ADVICE };
    report
        .topics
        .iter()
        .take(shown)
        .for_each(|topic| section(canvas, topic.label(), &topic.working));
    more_rows(canvas, report.topics.len(), shown, "topic");
    section(canvas, report.broker.label(), &report.working);
}
