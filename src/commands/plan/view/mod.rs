//! Plans as text and as Markdown, and the screen of the calculator.

mod answer;
mod broker;
pub mod calculator;
mod change;
mod free;
pub mod page;
mod topic;

pub use free::free;

use crate::commands::plan::{Amount, CHANGE_DELETES_DATA, Recommendation, Report, Step};
use crate::doc::Doc;

/// How many rows of a long table are shown, unless all are asked for.
const SHOWN_ROWS: usize = 15;
/// The same for recommendations, each of which takes several lines.
const SHOWN_ADVICE: usize = 5;

/// Draws a plan. Without `all`, long lists show their first few.
pub fn plan(doc: &mut Doc, report: &Report, all: bool) {
    if !report.working.is_empty() {
        doc.budget(usize::MAX);
    }
    match &report.change {
        Some(change) => change::opening(doc, report, change, all),
        None => answer::answer(report).into_iter().enumerate().for_each(|(at, sentence)| {
            if at == 0 { doc.verdict(sentence) } else { doc.text(sentence) }
        }),
    }
    // The opening has already named the losses.
    let told = |code: &str| report.change.is_some() && code == CHANGE_DELETES_DATA.name;
    let findings: Vec<_> = report.findings.iter().filter(|f| !told(f.code.name)).cloned().collect();
    doc.findings(&findings);
    if let Some(advice) = &report.recommendation {
        recommendation(doc, advice, all);
    }
    if let Some(change) = &report.change {
        change::before_and_after(doc, report, change, all);
    }
    if !report.change.as_ref().is_some_and(|change| change.review) {
        details(doc, report, all);
    }
    working(doc, report, all);
}

fn details(doc: &mut Doc, report: &Report, all: bool) {
    let compared = report.change.as_ref().is_some_and(|change| !change.topics.is_empty());
    match &report.topics[..] {
        [topic] => topic::in_full(doc, topic, all),
        _ if compared => {}
        topics => topic::table(doc, topics, all),
    }
    broker::resources(doc, report);
    topic::trade_off(doc, &report.trade_off);
    broker::rules_of_thumb(doc, report);
}

fn recommendation(doc: &mut Doc, recommendation: &Recommendation, all: bool) {
    let topics = &recommendation.topics;
    if topics.is_empty() {
        return;
    }
    doc.heading("Recommended settings");
    let shown = if all { topics.len() } else { SHOWN_ADVICE };
    topics.iter().take(shown).for_each(|advice| doc.fix(&advice.fix));
    doc.more(topics.len(), shown, "topic");
    let broker = &recommendation.broker;
    if broker.peak_disk_bytes.is_bounded() {
        let [files, maps] = [broker.file_descriptors, broker.memory_maps].map(Amount::number);
        let (name, disk) = (broker.label(), broker.peak_disk_bytes.size());
        doc.text(format!(
            "With these, {name} peaks at {disk}, {files} descriptors and {maps} maps."
        ));
    }
}

fn working(doc: &mut Doc, report: &Report, all: bool) {
    if report.working.is_empty() {
        return;
    }
    let section = |doc: &mut Doc, of: &str, steps: &[Step]| {
        doc.heading(format!("The arithmetic for {of}"));
        steps.iter().for_each(|step| doc.line(step.figure.to_owned(), &step.arithmetic));
    };
    let shown = if all { report.topics.len() } else { SHOWN_ADVICE };
    report.topics.iter().take(shown).for_each(|topic| section(doc, topic.label(), &topic.working));
    doc.more(report.topics.len(), shown, "topic");
    section(doc, report.broker.label(), &report.working);
}
