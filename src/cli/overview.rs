//! The full report of a scan, with the findings that other areas add to the analyzer's.

use std::collections::BTreeMap;

use crate::findings::overview::Overview;
use crate::findings::traps;
use crate::findings::{Finding, Unchecked, groups, producers};
use crate::state::groups::{Commits, Lags};
use crate::state::outcome::Question;
use crate::state::{BrokerView, Inputs};

/// Judges a case, and sets its groups' commits against the logs. `nodes` are the case's own.
pub fn report<'a>(
    case: &'a Inputs,
    nodes: &[BrokerView<'a>],
    question: Option<Question>,
) -> (Overview<'a>, Lags<'a>, Vec<Unchecked>) {
    let mut report = Overview::new(case, nodes, question);
    let served = report.partitions.iter().map(|verdict| &verdict.log).filter(|log| log.is_served());
    let topics: BTreeMap<_, _> = served.map(|log| (log.topic(), log.config())).collect();
    let found: Vec<Finding> =
        topics.into_iter().flat_map(|(topic, config)| traps::of_settings(topic, config)).collect();
    report.findings.to_mut().extend(found);
    let judged = report.partitions.iter().filter(|verdict| verdict.is_judged());
    let commits = Commits::of(nodes);
    let lags = commits.lags(judged.map(|verdict| &verdict.log));
    let logs = report.partitions.iter().map(|verdict| &verdict.log);
    let mut unchecked = report.unchecked();
    unchecked.extend(groups::unknown_remote(&lags));
    let unread = groups::unread_offsets(&commits).filter(|_| case.has_data());
    unchecked.extend(unread.map(|why| Unchecked::assumed("consumer groups", why)));
    unchecked.extend(producers::transactions::unsearched(logs));
    report.findings.to_mut().extend(groups::find(&commits, &lags));
    Finding::sort(report.findings.to_mut());
    (report, lags, unchecked)
}
