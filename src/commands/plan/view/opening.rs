//! The first lines of a plan: the verdict, its cause, and the capacity that is needed.

use std::cmp::Reverse;

use super::summary::{self, percent};
use crate::base::amount::Amount;
use crate::base::text::{count, list};
use crate::base::units::{duration, rate, time_from};
use crate::commands::plan::Report;
use crate::commands::plan::broker::BrokerPlan;
use crate::commands::plan::goals::Limit;
use crate::commands::plan::topic::TopicPlan;
use crate::doc::{Doc, worst};
use crate::findings::plan::{CHANGE_DELETES_DATA, DISK_TOO_SMALL};
use crate::findings::{Conclusion, Finding, Severity};
use crate::rules::steady::Outlook;

/// Adds the opening, and returns the findings that are left for the list.
pub fn opening(doc: &mut Doc, report: &Report, conclusion: &Conclusion) -> Vec<Finding> {
    let mut findings = conclusion.findings().to_vec();
    let overflow = findings.iter().position(|finding| *finding.code == DISK_TOO_SMALL);
    let has_error = worst(&findings).is_some_and(|it| it.severity == Severity::Error);
    match overflow.map(|index| findings.remove(index)) {
        Some(finding) => {
            let headline = finding.message.split_inclusive(". ").next().unwrap_or_default();
            doc.verdict(headline.trim_end());
            cause_of_overflow(doc, report);
            let others = findings.extract_if(.., |it| *it.code == DISK_TOO_SMALL).count();
            if others > 0 {
                doc.line(
                    "Also",
                    format!("The logs do not fit on {} either.", count(others, "other disk")),
                );
            }
        }
        None if has_error => _ = doc.lead_with(&findings),
        None => doc.all_clear(passing_verdict(report, &findings)),
    }
    let losing = losing_topics(report);
    if has_error && !losing.is_empty() && findings.iter().any(|it| *it.code == CHANGE_DELETES_DATA)
    {
        doc.line("Deletes", format!("The change deletes records of {}.", list(losing, 2)));
    }
    if !report.lacks_topics {
        capacity(doc, report, has_error && overflow.is_none());
    } else if overflow.is_some() {
        doc.line("Also", "That is without the other topics, which add to it.");
    }
    if let Some(text) = summary::history_used(&report.topics) {
        doc.line("History", text);
    }
    let existing = report.change.iter().flat_map(|change| &change.existing_findings);
    let mut codes: Vec<_> =
        existing.filter(|it| it.severity > Severity::Info).map(|it| it.code.name).collect();
    if !codes.is_empty() {
        let found = count(codes.len(), "finding");
        codes.sort_unstable();
        codes.dedup();
        doc.line("Existing", format!("{found} from before this change: {}.", list(codes, 2)));
    }
    findings
}

fn losing_topics(report: &Report) -> Vec<&str> {
    let topics = report.change.iter().flat_map(|change| &change.topics);
    topics.filter(|topic| topic.loss.is_some()).map(|topic| topic.label()).collect()
}

/// The verdict of a plan without errors.
pub fn passing_verdict(report: &Report, findings: &[Finding]) -> String {
    let (goals, broker) = (&report.goals, &report.broker);
    let overflows = report.brokers.iter().any(|it| it.misses(goals, Limit::Disk));
    let available = broker
        .capacity_bytes(goals)
        .filter(|_| broker.unforecast.is_empty() && !overflows && !report.lacks_topics);
    let warnings = findings.iter().filter(|it| it.severity == Severity::Warning).count();
    let losing = losing_topics(report);
    if findings.iter().any(|it| *it.code == CHANGE_DELETES_DATA && it.severity > Severity::Info) {
        let start = if available.is_some() { "Fits, but the" } else { "The" };
        return format!("{start} change deletes records of {}.", list(losing, 2));
    }
    let with_warnings = match warnings {
        0 => String::new(),
        _ => format!(", with {}", count(warnings, "warning")),
    };
    let (who, needed) = (subject(report), broker.judged().disk_bytes.size());
    let limits = list(goals.limits().map(|limit| goals.flag(limit)), 3);
    match (available, &report.topics[..]) {
        _ if report.lacks_topics => format!("Without the other topics, {who} needs {needed}."),
        (Some(bytes), _) => {
            let after = if goals.headroom.is_some() { " after headroom" } else { "" };
            let has = goals.usable(bytes).size();
            format!("Fits{with_warnings}: {who} needs {needed} and has {has}{after}.")
        }
        _ if report.is_review() => format!("The change adds no error{with_warnings}."),
        _ if !limits.is_empty() => format!("Fits{with_warnings}: the settings meet {limits}."),
        _ if report.has_limits => format!("Fits{with_warnings}: the settings meet the policy."),
        _ if is_sized(report) => format!("No limit to check: {who} needs {needed} of disk."),
        (_, [topic]) => summary::lifetime(topic),
        (_, topics) => format!("No limit to check for {}.", count(topics.len(), "topic")),
    }
}

/// Whether every topic's disk use is known well enough to give a total.
fn is_sized(report: &Report) -> bool {
    let only_unkeyed = report.broker.unkeyed.0.len() >= report.topics.len().max(1);
    report.sizing.disk_bytes_per_broker.is_some() && !only_unkeyed
}

fn subject(report: &Report) -> &str {
    match (&report.broker.name, report.cluster.brokers) {
        (Some(name), _) => name,
        (None, 1) => "the broker",
        (None, _) => "each broker",
    }
}

fn cause_of_overflow(doc: &mut Doc, report: &Report) {
    let (goals, broker) = (&report.goals, &report.broker);
    let mut sentences = Vec::new();
    if let Some(factor) = goals.spike {
        sentences.push(format!("A lasting {}x spike is included.", factor.float()));
    }
    if goals.growth.is_some() {
        sentences.push("The extra traffic of --growth is included.".to_owned());
    }
    sentences.extend(rise(report).or_else(|| largest(&report.topics)));
    let usable = goals.get(Limit::Disk).filter(|_| goals.spike.is_none());
    if usable.is_some_and(|bytes| broker.peak_disk_bytes_sparse <= bytes) {
        sentences.push(format!(
            "Preallocated indexes count in full. On ext4 or XFS the logs need only {}: add \
             --filesystem sparse.",
            broker.peak_disk_bytes_sparse.size()
        ));
    }
    if !sentences.is_empty() {
        doc.line("Cause", sentences.join(" "));
    }
}

/// How much a change adds to the busiest broker, and through which topics.
fn rise(report: &Report) -> Option<String> {
    let change = report.change.as_ref()?;
    let before = change.brokers_before.iter().find(|it| it.name == report.broker.name)?;
    let [old, new] = [before, &report.broker].map(|broker| broker.judged().disk_bytes);
    let mut added: Vec<_> = (change.topics.iter())
        .map(|topic| (topic.added_bytes(report.topic(&topic.name)), topic.label()))
        .filter(|(bytes, _)| *bytes > 0.0)
        .collect();
    added.sort_by(|a, b| b.0.total_cmp(&a.0));
    let most = added.first().filter(|_| new > old)?.1;
    let through = if added.len() > 1 { format!(" {most} adds the most.") } else { String::new() };
    Some(format!("The change raises the need from {} to {}.{through}", old.size(), new.size()))
}

fn largest(topics: &[TopicPlan]) -> Option<String> {
    let mut ranked: Vec<_> = topics.iter().collect();
    ranked.sort_by_key(|topic| Reverse(topic.counted_bytes));
    let total: f64 = topics.iter().map(|topic| topic.counted_bytes.float()).sum();
    let share = |topic: &&TopicPlan| {
        format!("{} ({:.0}%)", topic.label(), 100.0 * topic.counted_bytes.float() / total.max(1.0))
    };
    match (&ranked[..], ranked.first()?.partition.outlook) {
        ([topic, ..], Outlook::Grows) => {
            Some(format!("Nothing deletes the records of {}.", topic.label()))
        }
        ([topic], _) => Some(format!(
            "A partition reaches {}{}.",
            topic.partition.footprint.log_bytes.size(),
            topic.partition.traffic.map_or(String::new(), |it| format!(" at {}", it.rate()))
        )),
        _ => Some(format!("The largest topics are {}.", list(ranked.iter().take(3).map(share), 3))),
    }
}

/// When the disk is full, and the disk and the brokers that are needed. With `briefly`, another
/// problem leads the report.
fn capacity(doc: &mut Doc, report: &Report, briefly: bool) {
    let first_full = report.brokers.iter().filter_map(|it| Some((it.soonest_full_ms()?, it)));
    if let Some((ms, broker)) = first_full.min_by_key(|(ms, _)| *ms) {
        doc.line("Full", full(report, broker, ms));
    }
    let (goals, broker) = (&report.goals, &report.broker);
    let Some(disk) = report.sizing.disk_bytes_per_broker.filter(|_| is_sized(report)) else {
        let lacking =
            if broker.unforecast.is_empty() { "--live-size" } else { "--rate or --rates" };
        if !briefly && !broker.unknown_topics.is_empty() {
            doc.line("Disk", format!("The total is unknown. Add {lacking} to forecast it."));
        }
        return;
    };
    let headroom =
        goals.headroom.map_or(String::new(), |it| format!(", with {}% free", percent(it)));
    let on = match report.cluster.brokers {
        1 => String::new(),
        brokers => format!(" on each of {brokers} brokers"),
    };
    let mut needs = format!("{}{on}{headroom}.", disk.size());
    let size = report.brokers.iter().filter_map(|it| it.capacity_bytes(goals)).min();
    if let Some((brokers, size)) = report.sizing.brokers.zip(size) {
        needs += &format!(
            " Disks of {} need {}, or {} to survive the loss of one.",
            size.size(),
            count(brokers, "broker"),
            brokers + 1
        );
    }
    let rises = |topic: &TopicPlan| topic.profile.is_some_and(|it| it.basis.trend_per_week > 0.0);
    let grows =
        goals.growth.is_some_and(|it| it.every_ms.is_some()) || report.topics.iter().any(rises);
    if grows || !broker.growing_topics.is_empty() {
        let unlimited =
            format!(" of {}, which no retention limits", list(&broker.growing_topics, 1));
        let of = if grows { "" } else { &unlimited };
        needs += &format!(" This includes {} of growth{of}.", duration(goals.horizon()));
    }
    // Without a limit or a change, the verdict has the plain figure already.
    let is_plain = needs == format!("{}{on}.", disk.size()) && report.change.is_none();
    if !is_plain || briefly || (size.is_none() && report.has_limits) {
        doc.line("Needs", needs);
    }
}

fn full(report: &Report, broker: &BrokerPlan, ms: u64) -> String {
    let in_ms = Amount::from(ms);
    let when = match report.now_ms {
        _ if ms == 0 => "Already".to_owned(),
        Some(now_ms) if in_ms < (100 * report.goals.horizon()).into() => {
            time_from(now_ms.saturating_add(in_ms.long()), now_ms)
        }
        _ => format!("In {}", in_ms.duration()),
    };
    let on = broker.name.as_ref().filter(|_| report.brokers.len() > 1);
    let on = on.map_or(String::new(), |name| format!(", on {name}"));
    let compounds = report.goals.growth.is_some_and(|it| it.every_ms.is_some());
    match broker.now {
        _ if in_ms > report.goals.horizon().into() && compounds => format!(
            "Not within {}{on}. Raise --horizon to follow the growth further.",
            duration(report.goals.horizon())
        ),
        _ if in_ms > report.goals.horizon().into() => format!(
            "{when}{on}, which is after the horizon. The logs grow by {}.",
            rate(broker.growth_bytes_per_second)
        ),
        None if report.starts_empty => format!("{when}{on}, counted from an empty disk."),
        _ => format!("{when}{on}."),
    }
}
