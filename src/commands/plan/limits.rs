//! Checks topics and brokers against their limits.

use super::broker::{BrokerPlan, VolumePlan};
use super::goals::{Goals, Limit};
use super::topic::TopicPlan;
use super::workload::Topic;
use crate::base::amount::Amount;
use crate::findings::handles::{Handle, TooManyHandles};
use crate::findings::plan::{
    DeadlineMissed, DeadlineNeedsWrites, DiskTooSmall, LimitNotChecked, Lingering, MissingFact,
    RetentionTooShort, TombstonesTooBrief,
};
use crate::findings::{Finding, Severity, traps};
use crate::rules::retention::Limits;
use crate::settings::Certainty;

/// What is wrong with one topic: the limits that it exceeds, and the traps in its settings.
pub fn topic_findings(topic: &Topic, plan: &TopicPlan) -> Vec<Finding> {
    if plan.internal {
        return traps::of_settings(plan.label(), &plan.config);
    }
    let found: Vec<Finding> = if plan.settings == Certainty::Unknown {
        let asked = Limit::OF_TOPICS.into_iter().filter(|limit| plan.goals.get(*limit).is_some());
        not_checked(&plan.goals, asked, &[plan.label().to_owned()], MissingFact::Settings)
            .into_iter()
            .collect()
    } else {
        let missed =
            [deadline(plan), history(plan, Limit::KeepAtLeast), history(plan, Limit::Outage)];
        let traps = traps::of_plan(plan.name.as_deref(), &plan.config, &plan.partition);
        let ignored = plan.name.as_deref().and_then(|it| traps::ignored_limit(it, &topic.settings));
        missed.into_iter().flatten().chain(traps).chain(ignored).collect()
    };
    found.into_iter().map(|finding| of_topic(topic, finding)).collect()
}

/// Ties a finding to the definition of its topic, and applies the exceptions of the policy.
pub fn of_topic(topic: &Topic, mut finding: Finding) -> Finding {
    if topic.policy.allowed.contains(&finding.code.name) {
        (finding.severity, finding.gap) = (Severity::Info, None);
        finding.message += " The policy allows this.";
    }
    Finding { file: topic.defined_at.clone(), topic: topic.name.clone(), ..finding }
}

fn deadline(plan: &TopicPlan) -> Option<Finding> {
    let (topic, gone_after_ms) = (plan.label(), plan.gone_after_ms());
    let deadline_ms = plan.goals.get(Limit::Deadline)?;
    let erasure = plan.partition.compaction.filter(|_| plan.only_compacted());
    if !plan.misses(Limit::Deadline) {
        return erasure
            .map(|_| Finding::of(&DeadlineNeedsWrites { topic, deadline_ms, gone_after_ms }));
    }
    let cause = match erasure {
        Some(erasure) => Lingering::Compaction(erasure.unbounded_because),
        None => Lingering::Retention(plan.partition.lifetime_ms.worst_case_parts),
    };
    Some(Finding::of(&DeadlineMissed { topic, deadline_ms, gone_after_ms, cause }))
}

fn history(plan: &TopicPlan, limit: Limit) -> Option<Finding> {
    let (topic, goals) = (plan.label(), &plan.goals);
    let (needed_ms, kept_ms) = (goals.get(limit)?, plan.history_at_best_ms());
    if plan.misses(limit) {
        let by_time = kept_ms == Limits::total(&plan.config).expiry_ms(0).into();
        let key = if by_time { "retention.ms" } else { "retention.bytes" };
        let spike = plan.spike.filter(|it| it.history_ms < plan.history_ms).map(|it| it.factor);
        let limit = &goals.flag(limit);
        return Some(Finding::of(&RetentionTooShort {
            topic,
            limit,
            needed_ms,
            kept_ms,
            key,
            spike,
        }));
    }
    if plan.history_at_worst_ms() < needed_ms {
        return not_checked(goals, [limit].into_iter(), &[topic.to_owned()], MissingFact::Rate);
    }
    let (outage_ms, tombstone_ms) = (needed_ms.long(), plan.config.delete_retention_ms);
    (limit == Limit::Outage && plan.config.compact && outage_ms > tombstone_ms)
        .then(|| Finding::of(&TombstonesTooBrief { topic, outage_ms, tombstone_ms }))
}

fn not_checked(
    goals: &Goals,
    limits: impl Iterator<Item = Limit>,
    topics: &[String],
    missing: MissingFact,
) -> Option<Finding> {
    let limits: Vec<_> = limits.map(|limit| goals.flag(limit)).collect();
    (!limits.is_empty() && !topics.is_empty())
        .then(|| Finding::of(&LimitNotChecked { limits, topics: topics.to_vec(), missing }))
}

/// The limits that one broker exceeds, with the usual limits on handles where none is given.
pub fn broker_findings(broker: &BrokerPlan, goals: &Goals) -> Vec<Finding> {
    let whole = goals.disk_bytes.map(Amount::from).filter(|_| broker.misses(goals, Limit::Disk));
    let whole = whole.map(|bytes| too_small(broker, goals, bytes, None));
    let volumes = broker.volumes.iter().filter(|volume| volume.is_too_small(goals));
    let volumes =
        volumes.filter_map(|it| Some(too_small(broker, goals, it.capacity_bytes?, Some(it))));
    let segments = broker.judged().file_descriptors;
    let handles = [(Handle::File, goals.max_files), (Handle::Map, goals.max_maps)].into_iter();
    let handles = handles.filter_map(|(handle, given)| {
        Some(Finding::of(&TooManyHandles::detect(handle, broker.label(), segments, given)?))
    });
    whole.into_iter().chain(volumes).chain(handles).collect()
}

fn too_small(
    broker: &BrokerPlan,
    goals: &Goals,
    disk_bytes: Amount,
    volume: Option<&VolumePlan>,
) -> Finding {
    let subject = match (volume, &broker.name) {
        (Some(volume), Some(name)) if broker.volumes.len() > 1 => {
            format!("{} on {name}", volume.path)
        }
        (_, name) => name.clone().unwrap_or("each broker".into()),
    };
    let needed_bytes = volume.map_or(broker.judged().disk_bytes, |volume| volume.counted_bytes);
    let usable_bytes = goals.usable(disk_bytes);
    let finding = Finding::of(&DiskTooSmall {
        subject: &subject,
        needed_bytes,
        at_least: !broker.unforecast.is_empty() || !broker.unkeyed.0.is_empty(),
        disk_bytes,
        usable_bytes,
        fills_in_ms: volume.map_or(broker.fills_in_ms, |volume| volume.fills_in_ms),
        spike: goals.spike,
        growing: (&broker.growing_topics, broker.growth_bytes_per_second, goals.horizon()),
        sparse_bytes: if volume.is_some() {
            Amount::UNBOUNDED
        } else {
            broker.peak_disk_bytes_sparse
        },
    });
    let file = volume.map(|volume| volume.path.clone());
    Finding { file, ..finding }.holding(needed_bytes.saturating_sub(usable_bytes).long() as u64)
}

/// The limits on brokers that were asked for and that depend on something unknown.
pub fn unchecked_broker_limits(
    brokers: &[BrokerPlan],
    topics: &[TopicPlan],
    goals: &Goals,
) -> Vec<Finding> {
    let is_asked = |limit: &Limit| match limit {
        Limit::Disk => goals.disk_bytes.is_some() && !goals.disk_is_implied,
        _ => goals.get(*limit).is_some(),
    };
    let asked = || Limit::OF_BROKERS.into_iter().filter(is_asked);
    let lacks = |topic: &&TopicPlan| {
        brokers.iter().any(|broker| {
            broker.unforecast.binary_search_by(|it| it.as_str().cmp(topic.label())).is_ok()
        })
    };
    let (unsure, unrated): (Vec<_>, Vec<_>) =
        topics.iter().filter(lacks).partition(|topic| topic.settings == Certainty::Unknown);
    let names =
        |topics: Vec<&TopicPlan>| topics.iter().map(|it| it.label().to_owned()).collect::<Vec<_>>();
    // A compacted topic of unknown size passes only if the disk has room for a month of its writes.
    let cramped = brokers.iter().find(|broker| {
        let (used, more) = (broker.judged().disk_bytes, broker.unkeyed.1);
        goals.get(Limit::Disk).is_some_and(|usable| used <= usable && used + more > usable)
    });
    let disk = asked().filter(|limit| *limit == Limit::Disk);
    let found = [
        not_checked(goals, asked(), &names(unrated), MissingFact::Rate),
        not_checked(goals, asked(), &names(unsure), MissingFact::Settings),
        cramped
            .and_then(|broker| not_checked(goals, disk, &broker.unkeyed.0, MissingFact::LiveSize)),
    ];
    found.into_iter().flatten().collect()
}
