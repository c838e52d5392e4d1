//! The whole plan: figures, findings and advice, for one state or for a change.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use super::broker::{BrokerPlan, ClusterPlan, Sizing};
use super::change::{Change, Side, TopicChange, split_new};
use super::derivation::Step;
use super::goals::Goals;
use super::limits::{DEADLINE_NEEDS_WRITES, LIMIT_NOT_CHECKED, broker_findings, topic_findings};
use super::recommend::{Collision, Recommendation, recommend};
use super::rules_of_thumb::{RuleOfThumb, rules_of_thumb};
use super::topic::TopicPlan;
use super::trade_off::{TradeOff, trade_off};
use super::workload::{Topic, Workload};
use crate::commands::plan;
use crate::findings::{Finding, Severity};

/// A plan. With a change, its figures are those afterwards.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The time at which disks were judged, if any were read.
    pub now_ms: Option<i64>,
    pub goals: Goals,
    /// In order of name.
    pub topics: Vec<TopicPlan>,
    /// The one that needs the most disk.
    pub broker: BrokerPlan,
    /// Those that were read, or else just the busiest.
    pub brokers: Vec<BrokerPlan>,
    pub cluster: ClusterPlan,
    /// Only for a single topic.
    pub trade_off: Vec<TradeOff>,
    pub rules_of_thumb: Vec<RuleOfThumb>,
    /// Only if a limit is missed.
    pub recommendation: Option<Recommendation>,
    pub change: Option<Change>,
    /// The arithmetic behind `broker`, on request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub working: Vec<Step>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// What a comparison is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Comparison {
    /// A what-if: every topic is shown and every finding counts.
    WhatIf,
    /// A pull request: only what it changes is shown, and only new findings count.
    Review,
}

impl Report {
    /// Plans a workload as it is.
    pub fn of(workload: &Workload, goals: &Goals) -> Self {
        let sizing = Sizing::of(workload, goals);
        let findings = all_findings(workload, &sizing, goals);
        let recommendation = recommend(workload, &sizing, goals, |_| true);
        Self::assemble(workload, sizing, goals, findings, recommendation)
    }

    /// Plans a workload under other settings, beside the same workload as it is `today`.
    pub fn of_what_if(today: &Workload, changed: &Workload, goals: &Goals) -> Self {
        Self::of_change(today, changed, goals, Comparison::WhatIf)
    }

    /// Plans a pull request. `others` are the findings from outside the plan, before and after it.
    pub fn of_review(
        [mut old, mut new]: [Workload; 2],
        others: [Vec<Finding>; 2],
        goals: &Goals,
    ) -> Self {
        old.brokers = old.brokers.max(new.brokers);
        new.brokers = old.brokers;
        let mut report = Self::of_change(&old, &new, goals, Comparison::Review);
        let [before, after] = others;
        let (brought, existing) = split_new(before, after);
        report.findings.extend(brought);
        if let Some(change) = &mut report.change {
            change.existing_findings.extend(existing);
        }
        report
    }

    /// Plans `new`, and compares it with `old`, which has the same brokers.
    fn of_change(old: &Workload, new: &Workload, goals: &Goals, comparison: Comparison) -> Self {
        let (before, after) = (Sizing::of(old, goals), Sizing::of(new, goals));
        let sides = pair_up([(old, &before), (new, &after)]);
        let mut topics: Vec<_> =
            sides.values().filter_map(|[old, new]| TopicChange::of(*old, *new)).collect();
        topics.sort_by_key(|topic| Reverse(topic.loss.map(|loss| loss.bytes)));
        let changed: BTreeSet<_> = topics.iter().map(|topic| topic.name.clone()).collect();
        let plan_after = |topic: &TopicChange| sides[&topic.name][1].map(|(_, plan)| plan);
        // A what-if on paper has no records to lose.
        let real = comparison == Comparison::Review || !new.hosts.is_empty();
        let mut findings: Vec<_> =
            topics.iter().filter(|_| real).filter_map(|t| t.finding(plan_after(t))).collect();

        let (new_findings, existing_findings) = match comparison {
            Comparison::WhatIf => (all_findings(new, &after, goals), Vec::new()),
            Comparison::Review => review(sides.values(), &before, &after, goals),
        };
        // A pull request is not asked to mend what it did not break.
        let shown =
            |name: &Option<String>| comparison == Comparison::WhatIf || changed.contains(name);
        let broke = new_findings.iter().any(|finding| finding.severity == Severity::Error);
        let recommendation = broke
            .then(|| recommend(new, &after, goals, |topic: &Topic| shown(&topic.name)))
            .flatten();
        findings.extend(new_findings);

        let unchanged_topics = sides.len() - topics.len();
        let mut report = Self::assemble(new, after.clone(), goals, findings, recommendation);
        report.topics.retain(|topic| shown(&topic.name));
        report.change = Some(Change {
            topics,
            unchanged_topics,
            review: comparison == Comparison::Review,
            brokers_before: before.brokers,
            existing_findings,
        });
        report
    }

    fn assemble(
        workload: &Workload,
        sizing: Sizing,
        goals: &Goals,
        mut findings: Vec<Finding>,
        recommendation: Option<Recommendation>,
    ) -> Self {
        let only = sizing.topics.first().filter(|_| sizing.topics.len() == 1);
        // Settings that were checked against every limit take the place of single remedies.
        if only.is_some() && recommendation.as_ref().is_some_and(|r| !r.topics.is_empty()) {
            findings.iter_mut().for_each(|finding| finding.fixes.clear());
        }
        findings.extend(recommendation.iter().flat_map(|r| &r.collisions).map(Collision::finding));
        Self {
            now_ms: workload.now_ms,
            goals: *goals,
            broker: sizing.busiest().clone(),
            cluster: sizing.cluster(workload, goals),
            trade_off: only.map(|topic| trade_off(workload, topic, goals)).unwrap_or_default(),
            rules_of_thumb: rules_of_thumb(sizing.busiest(), only),
            recommendation,
            change: None,
            working: Vec::new(),
            findings,
            topics: sizing.topics,
            brokers: sizing.brokers,
        }
    }

    /// Adds the arithmetic behind each figure.
    pub fn explain(&mut self) {
        self.topics.iter_mut().for_each(|topic| topic.working = plan::derivation::of_topic(topic));
        self.working =
            plan::derivation::of_broker(&self.broker, self.cluster.replicas, self.cluster.brokers);
    }

    /// Whether some limit is met only on a condition, or as far as can be told without a rate.
    pub fn is_partly_checked(&self) -> bool {
        let doubts = [&LIMIT_NOT_CHECKED, &DEADLINE_NEEDS_WRITES];
        self.findings.iter().any(|finding| doubts.contains(&finding.code))
    }

    /// The figures of one topic.
    pub fn topic(&self, name: &Option<String>) -> Option<&TopicPlan> {
        self.topics.binary_search_by(|topic| topic.name.cmp(name)).ok().map(|at| &self.topics[at])
    }
}

fn all_findings(workload: &Workload, sizing: &Sizing, goals: &Goals) -> Vec<Finding> {
    let topics = workload.topics.par_iter().zip(&sizing.topics);
    let mut findings: Vec<_> =
        topics.flat_map_iter(|(topic, plan)| topic_findings(topic, plan, goals)).collect();
    findings.extend(sizing.brokers.iter().flat_map(|broker| broker_findings(broker, goals)));
    findings
}

/// Each topic before and after, by name.
fn pair_up<'a>(
    states: [(&'a Workload, &'a Sizing); 2],
) -> BTreeMap<&'a Option<String>, [Option<Side<'a>>; 2]> {
    let mut sides = BTreeMap::<_, [Option<Side<'a>>; 2]>::new();
    for (side, (workload, sizing)) in states.into_iter().enumerate() {
        for (topic, plan) in workload.topics.iter().zip(&sizing.topics) {
            sides.entry(&topic.name).or_default()[side] = Some((topic, plan));
        }
    }
    sides
}

/// The findings that a change brings, and those that it leaves.
fn review<'a>(
    topics: impl Iterator<Item = &'a [Option<Side<'a>>; 2]>,
    before: &Sizing,
    after: &Sizing,
    goals: &Goals,
) -> (Vec<Finding>, Vec<Finding>) {
    let of_topic = |side: Option<Side<'_>>| {
        side.map(|(topic, plan)| topic_findings(topic, plan, goals)).unwrap_or_default()
    };
    let brokers = before.brokers.iter().zip(&after.brokers);
    let (new, existing): (Vec<_>, Vec<_>) =
        topics
            .map(|[old, new]| split_new(of_topic(*old), of_topic(*new)))
            .chain(brokers.map(|(old, new)| {
                split_new(broker_findings(old, goals), broker_findings(new, goals))
            }))
            .unzip();
    (new.concat(), existing.concat())
}
