//! A plan as a report and as a page, and the screen of the calculator.

mod broker;
pub mod calculator;
mod change;
mod chart;
mod free;
mod opening;
mod options;
mod page;
mod summary;
mod topic;

pub use free::free;
pub use page::page;

use super::Report;
use super::step::Step;
use crate::doc::{Doc, SHORT_REPORT};
use crate::findings::Conclusion;

/// How many rows of a long table are shown by default.
const SHOWN_ROWS: usize = 15;
/// The same for topics that take several lines each.
const SHOWN_TOPICS: usize = 5;

/// Draws a plan.
pub fn plan(doc: &mut Doc, report: &Report, conclusion: &Conclusion) {
    with_picture(doc, report, conclusion, |_| {});
}

/// Draws a plan, with whatever `picture` adds between the opening and the rest.
fn with_picture(
    doc: &mut Doc,
    report: &Report,
    conclusion: &Conclusion,
    picture: impl FnOnce(&mut Doc),
) {
    let explains = !report.working.is_empty();
    doc.budget(if explains { usize::MAX } else { SHORT_REPORT });
    let findings = opening::opening(doc, report, conclusion);
    picture(doc);
    options::ways_to_fit(doc, report);
    if let Some(change) = &report.change {
        change::changes(doc, report, change);
    } else {
        topic_summary(doc, report);
    }
    doc.findings(&findings);
    options::recommendation(doc, report, &findings);
    if let Some(change) = &report.change {
        change::before_and_after(doc, report, change);
    }
    if !report.is_review() {
        details(doc, report);
    }
    if explains || (doc.shows_all() && !report.is_review()) {
        broker::rules_of_thumb(doc, report);
    }
    if explains {
        working(doc, report);
    }
}

fn topic_summary(doc: &mut Doc, report: &Report) {
    if let [topic] = &report.topics[..] {
        doc.section("The topic");
        let lines = summary::of_topic(topic).into_iter();
        // Without a rate, the lifetime can be the verdict.
        let lines = lines.filter(|(_, text)| *text != opening::passing_verdict(report, &[]));
        lines.for_each(|(label, text)| doc.line(label, text));
    }
}

fn details(doc: &mut Doc, report: &Report) {
    match &report.change {
        Some(_) => topic_summary(doc, report),
        None if report.topics.len() > 1 => topic::table(doc, &report.topics),
        None => {}
    }
    broker::resources(doc, report);
    if let [topic] = &report.topics[..] {
        topic::in_full(doc, topic);
    }
    topic::trade_off(doc, &report.trade_off);
    broker::process_limits(doc, report);
}

fn working(doc: &mut Doc, report: &Report) {
    let section = |doc: &mut Doc, of: &str, steps: &[Step]| {
        doc.heading(format!("The arithmetic for {of}"));
        steps.iter().for_each(|step| doc.line(&step.figure, &step.arithmetic));
    };
    let shown = doc.limit(SHOWN_TOPICS);
    report.topics.iter().take(shown).for_each(|topic| section(doc, topic.label(), &topic.working));
    doc.more(report.topics.len(), shown, "topic");
    section(doc, report.broker.label(), &report.working);
}
