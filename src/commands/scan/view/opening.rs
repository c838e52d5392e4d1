//! The first lines of a scan, which the text and the page share.

use super::what_if;
use crate::base::text::{count, list};
use crate::base::units::size;
use crate::doc::{Doc, worst};
use crate::findings::overview::{Overview, TopicSummary};
use crate::findings::retention::{ask_broker, overdue, repartition};
use crate::findings::scan::is_about_retention;
use crate::findings::{Finding, Fix, Severity};
use crate::format::names::DirState;
use crate::model::ListedSizes;
use crate::settings::Certainty;
use crate::state::Assessment;

/// Adds the verdict, the cause and the fix for the worst problem, and then the main figures.
pub fn draw(doc: &mut Doc, report: &Overview<'_>) {
    let problem = worst(&report.findings);
    if problem.is_none_or(|finding| finding.severity < Severity::Error) {
        what_if::verdict(doc, report);
    }
    match &report.partitions[..] {
        [only] => of_partition(doc, only, &report.findings),
        _ => of_directory(doc, report),
    }
    listing_limits(doc, report);
    if let [only] = &report.partitions[..] {
        compaction_hint(doc, only);
        if report.listing.is_none() && doubt_of_retention(only, &report.findings).is_none() {
            confirmation(doc, only, problem);
        }
    }
}

/// Says how to confirm a deletion that follows only from assumed settings.
fn confirmation(doc: &mut Doc, Assessment { log, .. }: &Assessment<'_>, problem: Option<&Finding>) {
    let is_assumed = log.is_served() && log.certainty() != Certainty::Known && log.due_count() > 0;
    let is_offered = |ask: &Fix| {
        problem.and_then(|it| it.fixes.first()).is_some_and(|it| it.action == ask.action)
    };
    if let Some(ask) = ask_broker(log).filter(|ask| is_assumed && !is_offered(ask)) {
        doc.next_step(&ask);
    }
}

/// Warns if the policy is assumed to be `delete`, although the cleaner has worked on the log.
fn compaction_hint(doc: &mut Doc, Assessment { log, .. }: &Assessment<'_>) {
    let is_assumed =
        log.is_served() && log.certainty() != Certainty::Known && !log.config().compact;
    if is_assumed && log.partition.checkpoints.first_dirty.is_some() {
        doc.line("Policy", "This log is probably compacted, since the cleaner has a checkpoint for it. Add --set cleanup.policy=compact.");
    }
}

fn of_partition(doc: &mut Doc, assessment: &Assessment<'_>, found: &[Finding]) {
    let problem = worst(found);
    let answer = assessment.answer();
    // A repartition topic has no retention by design, so the answer would name the wrong cause.
    let says_more = |finding: &Finding| {
        !is_about_retention(finding) || finding.code == &repartition::CODE || answer.is_all_clear()
    };
    if problem.is_some_and(says_more) {
        doc.lead_with(found);
        return doc.line("Retention", answer.verdict());
    }
    match answer.is_all_clear() {
        true => doc.all_clear(answer.verdict()),
        false => doc.verdict(answer.verdict()),
    }
    if let Some(ask) = doubt_of_retention(assessment, found) {
        doc.line(
            "Cause",
            "The real retention is unknown. Under the assumed one, the oldest segments would be \
             gone. So the topic has a longer retention, or these files are older than --now.",
        );
        doc.fix(&ask);
        let relabelled = |label| if label == "Cause" { "The rest" } else { label };
        return answer
            .lines()
            .into_iter()
            .for_each(|(label, text)| doc.line(relabelled(label), text));
    }
    answer.lines().into_iter().for_each(|(label, text)| doc.line(label, text));
    problem.into_iter().for_each(|finding| doc.fix_of(finding));
}

/// The request for the real settings, if segments are overdue only under assumed ones. Whatever
/// holds back the later segments does not explain those.
fn doubt_of_retention(assessment: &Assessment<'_>, found: &[Finding]) -> Option<Fix> {
    let Assessment { log, lookup, sizes, .. } = assessment;
    let is_about_age = worst(found).is_none_or(is_about_retention);
    let is_overdue = is_about_age && found.iter().any(|it| it.code == &overdue::CODE);
    let is_in_doubt = is_overdue && !overdue::is_stated(log) && log.oldest_kept().is_some();
    ask_broker(log).filter(|_| is_in_doubt && lookup.is_none() && sizes.is_none())
}

/// Names the partition that takes most of the disk, where sizes are all that the input shows.
fn largest(doc: &mut Doc, report: &Overview<'_>) {
    let bytes = |it: &&Assessment<'_>| it.log.partition.usage.disk_bytes();
    let most = report.partitions.iter().max_by_key(bytes);
    let Some(most) = most.filter(|it| bytes(it) > report.disk().disk_bytes() / 2) else { return };
    let advice = match most.log.config().compact {
        true => " Its topic is compacted, so look for a failed cleaner in log-cleaner.log.",
        false => "",
    };
    let (name, size) = (&most.log.partition.name, size(bytes(&most)));
    doc.line("Largest", format!("{name} takes {size}, more than all others together.{advice}"));
}

fn of_directory(doc: &mut Doc, report: &Overview<'_>) {
    let live = report.partitions.iter().filter(|it| it.log.partition.state == DirState::Live);
    let has_many_brokers =
        report.log_dirs.iter().any(|dir| dir.broker != report.log_dirs[0].broker);
    let partitions = count(live.count(), if has_many_brokers { "replica" } else { "partition" });
    let scope = format!("{partitions} of {}", count(report.topics.len(), "topic"));
    let has_sizes = report.partitions.iter().all(|it| it.known_bytes(0).is_some());
    let has_ages = report.partitions.iter().any(Assessment::is_judged);
    if !doc.lead_with(&report.findings) && !doc.has_verdict() {
        match report.listing {
            None => doc.all_clear(format!("No problems found in {scope}.")),
            Some(_) if has_ages => {
                doc.all_clear(format!("The listing shows no problem in {scope}."))
            }
            Some(_) => doc.verdict("Retention is unknown: the listing has no dates."),
        }
    }
    other_problems(doc, &report.findings);
    doc.line(
        "Size",
        match has_sizes {
            true => format!("{} on disk, in {scope}.", size(report.disk().disk_bytes())),
            false => format!("Unknown: the listing has no sizes. It names {scope}."),
        },
    );
    if has_sizes && !has_ages {
        largest(doc, report);
    }
    let sum = |part: fn(&TopicSummary<'_>) -> u64| {
        report.topics.iter().map(part).fold(0, u64::saturating_add)
    };
    let (expired, due) = (sum(|topic| topic.bytes_past_retention), sum(|topic| topic.due_bytes));
    let late = report.partitions.iter().filter(|it| it.log.bytes_past_retention() > 0).count();
    let deletes = if due > 0 { size(due) } else { "nothing".to_owned() };
    if has_ages && expired > 0 {
        let (bytes, partitions) = (size(expired), count(late, "partition"));
        doc.line(
            "Expired",
            format!("About {bytes} in {partitions}. The next check deletes {deletes}."),
        );
    } else if has_ages && due > 0 {
        doc.line("Due", format!("The next retention check deletes {deletes}."));
    }
}

/// Counts the problems of other kinds than the one in the verdict.
fn other_problems(doc: &mut Doc, found: &[Finding]) {
    let Some(lead) = worst(found) else { return };
    let counted = [Severity::Error, Severity::Warning].into_iter().filter_map(|severity| {
        let others =
            found.iter().filter(|it| it.severity == severity && it.code != lead.code).count();
        (others > 0).then(|| count(others, &format!("other {}", severity.name())))
    });
    let counted = list(counted, 2);
    if !counted.is_empty() {
        doc.line("Also", format!("{counted}, listed below."));
    }
}

/// Says what had to be assumed about a listing.
fn listing_limits(doc: &mut Doc, report: &Overview<'_>) {
    let Some(listing) = report.listing else { return };
    let limits = [
        (listing.sizes == ListedSizes::Rounded, "Sizes are rounded."),
        (listing.partial, "Some files seem to be left out."),
        (listing.year_assumed, "Dates are assumed to be within the last year."),
        (listing.zone_assumed, "Times are assumed to be UTC."),
    ];
    let limits: Vec<&str> = limits.into_iter().filter(|it| it.0).map(|it| it.1).collect();
    if !limits.is_empty() {
        doc.line("Listing", limits.join(" "));
    }
}
