//! The whole plan: figures, findings and advice, for one state or for a change.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use rayon::prelude::*;
use serde::Serialize;

use super::broker::BrokerPlan;
use super::capacity::Capacity;
use super::change::{Change, Side, TopicChange};
use super::gate::split_new;
use super::goals::Goals;
use super::limits::{broker_findings, topic_findings, unchecked_broker_limits};
use super::loss::LogsByTopic;
use super::options::{WayToFit, ways_to_fit};
use super::projection::{Projector, Today};
use super::recommend::{Recommendation, recommend};
use super::rules_of_thumb::{RuleOfThumb, rules_of_thumb};
use super::sizing::{ClusterPlan, Sizing};
use super::step::Step;
use super::topic::TopicPlan;
use super::trade_off::{TradeOff, trade_off};
use super::workload::{Topic, Workload};
use super::{assumptions, derivation};
use crate::base::units::{HOUR, clock_ms};
use crate::findings::action::Advisor;
use crate::findings::plan::CHANGE_REFUSED;
use crate::findings::{Conclusion, Finding, Severity, Unchecked};
use crate::state::PartitionView;
use crate::state::traffic::{Grid, Profile};

/// A plan. With a change, its figures are those after the change.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The time at which the forecast starts. `None` if no input has a time.
    pub now_ms: Option<i64>,
    pub goals: Goals,
    pub sizing: Capacity,
    /// The ways to fit, if the disks are too small.
    pub options: Vec<WayToFit>,
    /// In order of name.
    pub topics: Vec<TopicPlan>,
    /// The broker that needs the most disk.
    pub broker: BrokerPlan,
    /// The brokers that were read, or else just the busiest.
    pub brokers: Vec<BrokerPlan>,
    pub cluster: ClusterPlan,
    /// Only for a single topic.
    pub trade_off: Vec<TradeOff>,
    pub rules_of_thumb: Vec<RuleOfThumb>,
    /// Only if a limit is exceeded.
    pub recommendation: Option<Recommendation>,
    pub change: Option<Change>,
    /// The arithmetic behind `broker`, on request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub working: Vec<Step>,
    /// A flag or the policy file gives some topic a limit.
    #[serde(skip)]
    pub has_limits: bool,
    /// Other topics count against the limits of a broker too, and are not in the plan.
    #[serde(skip)]
    pub lacks_topics: bool,
    /// The forecast starts from an empty disk.
    #[serde(skip)]
    pub starts_empty: bool,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub unchecked: Vec<Unchecked>,
}

/// What a changed workload is compared with.
pub struct Baseline<'a> {
    pub workload: Workload,
    /// Its partitions on disk, under the old settings.
    pub logs: Vec<PartitionView<'a>>,
    /// For a pull request, only the changed topics are shown, and only new or worse findings count.
    /// Otherwise the change is a what-if, in which everything counts.
    pub is_review: bool,
}

impl Report {
    /// Plans a workload as it is. Topics that were not read from a disk are taken to be new, unless
    /// `goals` raise the traffic that they have today.
    pub fn of(mut workload: Workload, goals: &Goals) -> Self {
        if goals.growth.is_some() || goals.spike.is_some() {
            workload.start_in_steady_state();
        }
        let workload = &workload;
        projecting(workload, goals, |projector| {
            let sizing = Sizing::of(workload, projector);
            let findings = all_findings(workload, &sizing, projector.goals);
            Self::assemble(workload, sizing, projector, findings, |_| true)
        })
    }

    /// Plans `new`, and compares it with `baseline`.
    pub fn of_change(baseline: Baseline<'_>, mut new: Workload, goals: &Goals) -> Self {
        let Baseline { workload: mut old, logs, is_review } = baseline;
        if old.brokers_assumed || new.brokers_assumed || !new.hosts.is_empty() {
            old.brokers = old.brokers.max(new.brokers);
            new.brokers = old.brokers;
        }
        new.start_from(&old.topics);
        old.start_in_steady_state();
        let (before, old_goals) =
            projecting(&old, &Goals { growth: None, ..*goals }, |projector| {
                (Sizing::of(&old, projector), *projector.goals)
            });
        projecting(&new, goals, |projector| {
            let after = Sizing::of(&new, projector);
            let sides = pair_up([(&old, &before), (&new, &after)]);
            // A what-if without disks has no records to lose.
            let (logs, has_data) = (LogsByTopic::new(&logs), is_review || !new.hosts.is_empty());
            let mut topics: Vec<_> = sides
                .values()
                .filter_map(|[old, new]| TopicChange::of(*old, *new, &logs))
                .collect();
            topics.sort_by_key(|topic| Reverse(topic.loss.as_ref().map(|loss| loss.bytes)));
            let of_change = |topic: &TopicChange| topic.findings(sides[&topic.name], has_data);
            let mut findings: Vec<_> = topics.iter().flat_map(of_change).collect();
            let (brought, existing_findings) = match is_review {
                true => review(sides.values(), [(&before, &old_goals), (&after, projector.goals)]),
                false => (all_findings(&new, &after, projector.goals), Vec::new()),
            };
            findings.extend(brought);

            // A pull request is not asked to fix topics that it does not touch.
            let changed: BTreeSet<_> = topics.iter().map(|topic| topic.name.clone()).collect();
            let shown = |name: &Option<String>| !is_review || changed.contains(name);
            let unchanged_topics = sides.len() - topics.len();
            let mut report =
                Self::assemble(&new, after.clone(), projector, findings, |it| shown(&it.name));
            report.topics.retain(|topic| shown(&topic.name));
            report
                .unchecked
                .extend(topics.iter().filter(|_| has_data).filter_map(TopicChange::uncounted));
            let brokers_before = before.brokers.clone();
            let change = Change {
                topics,
                unchanged_topics,
                review: is_review,
                brokers_before,
                existing_findings,
            };
            Self { change: Some(change), ..report }
        })
    }

    fn assemble(
        workload: &Workload,
        sizing: Sizing,
        projector: &Projector<'_>,
        mut findings: Vec<Finding>,
        may_change: impl Fn(&Topic) -> bool,
    ) -> Self {
        let goals = projector.goals;
        let fails = findings.iter().any(is_missed_limit);
        let recommendation =
            fails.then(|| recommend(workload, &sizing, projector, may_change)).flatten();
        let only = sizing.topics.first().filter(|_| sizing.topics.len() == 1);
        // Settings that were checked against every limit replace the fixes of single findings.
        let advice = recommendation.iter().flat_map(|it| &it.topics);
        let advice: BTreeMap<_, _> = advice.map(|advice| (&advice.name, &advice.fix)).collect();
        for finding in &mut findings {
            if let Some(fix) = advice.get(&finding.topic) {
                finding.fixes =
                    Vec::from_iter(is_missed_limit(finding).then(|| (*fix).clone())).into();
            }
        }
        let collisions = recommendation.iter().flat_map(|it| &it.collisions);
        findings.extend(collisions.filter_map(|collision| collision.finding.clone()));
        let capacity = Capacity::of(workload, &sizing, goals);
        let options = fails.then(|| {
            ways_to_fit((workload, &sizing), capacity, recommendation.as_ref(), projector)
        });
        Self {
            now_ms: workload.now_ms,
            goals: *goals,
            sizing: capacity,
            options: options.unwrap_or_default(),
            broker: sizing.busiest().clone(),
            cluster: sizing.cluster(workload, projector),
            trade_off: only
                .map(|topic| trade_off(workload, topic, &projector.quick(goals)))
                .unwrap_or_default(),
            rules_of_thumb: rules_of_thumb(sizing.busiest(), only),
            recommendation,
            change: None,
            working: Vec::new(),
            lacks_topics: false,
            starts_empty: workload.hosts.is_empty()
                && workload.topics.iter().all(|it| matches!(it.today, Today::Empty)),
            has_limits: sizing.topics.iter().any(|it| it.goals.limits().next().is_some()),
            findings,
            unchecked: assumptions::of(workload, &sizing.topics, sizing.busiest(), goals),
            topics: sizing.topics,
            brokers: sizing.brokers,
        }
    }

    /// Adds findings from outside the plan. In a review, only those that are not in `before` count.
    pub fn add_findings(&mut self, before: Vec<Finding>, after: Vec<Finding>) {
        let (brought, existing) = split_new(before, after);
        self.findings.extend(brought);
        self.change.iter_mut().for_each(|change| change.existing_findings.extend(existing.clone()));
    }

    /// Notes that the brokers may have topics that are not in the plan. Nothing is then known to make
    /// the plan fit.
    pub fn leave_out(&mut self, others: Unchecked) {
        (self.options, self.recommendation, self.lacks_topics) = (Vec::new(), None, true);
        self.unchecked.insert(0, others);
    }

    /// Ends the plan. `conclude` adds the problems of the inputs, and `advisor` prices the fixes.
    pub fn conclude(
        &mut self,
        advisor: &Advisor<'_>,
        conclude: impl FnOnce(Vec<Finding>) -> Conclusion,
    ) -> Conclusion {
        let advice = self.recommendation.iter_mut().flat_map(|it| &mut it.topics);
        advice.for_each(|advice| advisor.settle(&mut advice.fix));
        advisor.settle_all(&mut self.findings);
        let conclusion = conclude(std::mem::take(&mut self.findings));
        conclusion.with_unchecked(std::mem::take(&mut self.unchecked)).failing_on_errors()
    }

    /// Adds the arithmetic behind each figure.
    pub fn explain(&mut self) {
        self.topics.iter_mut().for_each(|topic| topic.working = derivation::of_topic(topic));
        self.working =
            derivation::of_broker(&self.broker, self.cluster.replicas, self.cluster.brokers);
    }

    /// Whether this is the review of a pull request.
    pub fn is_review(&self) -> bool {
        self.change.as_ref().is_some_and(|change| change.review)
    }

    /// The figures of one topic.
    pub fn topic(&self, name: &Option<String>) -> Option<&TopicPlan> {
        self.topics.binary_search_by(|topic| topic.name.cmp(name)).ok().map(|at| &self.topics[at])
    }
}

/// The start of a forecast whose inputs have no time. It is rounded, so that runs can be compared.
fn this_hour_ms() -> i64 {
    static START_MS: LazyLock<i64> = LazyLock::new(|| clock_ms() / HOUR * HOUR);
    *START_MS
}

/// Runs `plan` with the projector for a workload.
fn projecting<T>(workload: &Workload, goals: &Goals, plan: impl FnOnce(&Projector<'_>) -> T) -> T {
    let goals = goals.with_pool_disk(workload.pool_disk_bytes);
    let time = (workload.now_ms.unwrap_or_else(this_hour_ms), &Grid::new(goals.horizon()));
    let daily_peak = goals.daily_peak.map(|factor| Profile::with_daily_peak(factor.float()));
    plan(&Projector::new(&goals, time, daily_peak.as_ref(), workload.forecasts()))
}

fn is_missed_limit(finding: &Finding) -> bool {
    finding.severity == Severity::Error && finding.gap.is_none() && *finding.code != CHANGE_REFUSED
}

fn all_findings(workload: &Workload, sizing: &Sizing, goals: &Goals) -> Vec<Finding> {
    let topics = workload.topics.par_iter().zip(&sizing.topics);
    let mut findings: Vec<_> =
        topics.flat_map_iter(|(topic, plan)| topic_findings(topic, plan)).collect();
    findings.extend(sizing.brokers.iter().flat_map(|broker| broker_findings(broker, goals)));
    findings.extend(unchecked_broker_limits(&sizing.brokers, &sizing.topics, goals));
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

/// The findings that a change adds or makes worse, and those that it leaves. Each topic and each
/// broker is compared with itself, so a problem elsewhere hides nothing.
fn review<'a>(
    topics: impl Iterator<Item = &'a [Option<Side<'a>>; 2]>,
    [(before, old_goals), (after, goals)]: [(&Sizing, &Goals); 2],
) -> (Vec<Finding>, Vec<Finding>) {
    let of_topic = |side: Option<Side<'_>>| {
        side.map(|(it, plan)| topic_findings(it, plan)).unwrap_or_default()
    };
    let topics = topics.map(|[old, new]| split_new(of_topic(*old), of_topic(*new)));
    let brokers = before.brokers.iter().zip(&after.brokers);
    let brokers = brokers
        .map(|(old, new)| split_new(broker_findings(old, old_goals), broker_findings(new, goals)));
    let unchecked = (unchecked_broker_limits(&after.brokers, &after.topics, goals), Vec::new());
    let (new, existing): (Vec<_>, Vec<_>) = topics.chain(brokers).chain([unchecked]).unzip();
    (new.concat(), existing.concat())
}
