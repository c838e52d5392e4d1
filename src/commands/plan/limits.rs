//! Findings for the limits that a plan misses.

use super::broker::BrokerPlan;
use super::goals::{Goals, Limit};
use super::topic::TopicPlan;
use super::workload::Topic;
use crate::base::amount::Amount;
use crate::base::text::{count, list};
use crate::base::units::{DAY, duration, rate};
use crate::findings::handles::{Handle, TooManyHandles};
use crate::findings::traps::{self, about};
use crate::findings::{Code, Finding, Severity};
use crate::rules::retention::Limits;

/// Today's rates say little about a volume that fills later than this.
const SOON_MS: u64 = 30 * DAY as u64;

/// Raised by [`deadline`].
pub const DEADLINE_MISSED: Code = Code {
    name: "deadline-missed",
    summary: "A record can stay on disk past the deletion deadline",
    meaning: "retention.ms is the least that a record lives. Under the worst traffic it also \
              waits for its segment to close, for the next check and for the delete delay, and \
              that sum is past --deadline. A size limit promises nothing, since writes can stop. \
              On a topic that is only compacted, the deadline is applied to overwritten and \
              erased values.",
    action: "Lower segment.ms, and retention.ms if need be, as the plan recommends. Timestamps in \
             the future add to the wait, which message.timestamp.after.max.ms limits.",
};

/// Raised by [`deadline`].
pub const DEADLINE_NEEDS_WRITES: Code = Code {
    name: "deadline-needs-writes",
    summary: "A compacted topic meets the deadline only for erased keys, and only while written to",
    meaning: "Compaction never removes a key's latest value. It removes older ones once the \
              segment with the newer record is closed, and only a later write closes it. If the \
              writes stop, the erased data stays.",
    action: "Keep a heartbeat record flowing to every partition. If old keys may expire, use \
             cleanup.policy=compact,delete.",
};

/// Raised by [`history`].
pub const HISTORY_TOO_SHORT: Code = Code {
    name: "history-too-short",
    summary: "Records can be deleted sooner than they are needed",
    meaning: "The shortest life of a record is below --keep-at-least or --outage. Either \
              retention.ms is too low, or retention.bytes is reached first, at the planned rate \
              or during --spike. On a compacted topic, a consumer that is away for longer than \
              delete.retention.ms misses deletes.",
    action: "Raise the limit that the finding names, and check that the disk has room for it.",
};

/// Raised by [`broker_findings`].
pub const DISK_TOO_SMALL: Code = Code {
    name: "disk-too-small",
    summary: "A broker's logs outgrow its disk",
    meaning: "With every replica at its peak, the logs and their indexes need more than --disk, \
              or than the volume that they are on. The peak counts a whole segment above the \
              retention limit, and what is written during a check interval and the delete delay. \
              A broker whose disk fills stops, and may need free space to start again.",
    action: "Keep less history, use smaller segments, or add disk or brokers. With --disk, the \
             plan recommends settings that fit.",
};

/// Raised by [`history`] and [`broker_findings`].
pub const LIMIT_NOT_CHECKED: Code = Code {
    name: "limit-not-checked",
    summary: "A limit cannot be checked without a rate",
    meaning: "Disk use, open segments and the history under retention.bytes all depend on the \
              write rate, and the size of a compacted topic on its keys. Only the part that is \
              certain was set against the limit.",
    action: "Give --rate, a file of rates with --rates, or a PATH to measure. For a compacted \
             topic, give --live-size too.",
};

/// What is wrong with one topic: the limits that it misses, and the mistakes in its settings.
pub fn topic_findings(topic: &Topic, plan: &TopicPlan, goals: &Goals) -> Vec<Finding> {
    if plan.internal {
        return traps::of_settings(plan.label(), &plan.config);
    }
    let missed = [
        deadline(plan, goals),
        history(plan, goals, Limit::KeepAtLeast),
        history(plan, goals, Limit::Outage),
    ];
    let named = |f: Finding| Finding { message: about(plan.name.as_deref(), &f.message), ..f };
    let lints = traps::of_plan(plan.name.as_deref(), &plan.config, &plan.partition);
    let placed = |finding| Finding { file: topic.defined_at.clone(), ..finding };
    missed.into_iter().flatten().map(named).chain(lints).map(placed).collect()
}

fn deadline(plan: &TopicPlan, goals: &Goals) -> Option<Finding> {
    let limit = goals.get(Limit::Deadline)?.duration();
    let missed = goals.missed_by_topic(Limit::Deadline, plan);
    let gone = plan.gone_after_ms().duration();
    let waits = plan.partition.lifetime_ms.worst_case_parts;
    let message = match plan.partition.compaction.filter(|_| plan.only_compacted()) {
        Some(_) if !missed => {
            let message = format!(
                "An overwritten or erased value is gone within {gone}, inside the deadline of \
                 {limit}, but only while writes go on. A key's latest value is never deleted."
            );
            return Some(Finding::new(&DEADLINE_NEEDS_WRITES, Severity::Warning, message));
        }
        _ if !missed => return None,
        Some(erasure) => match erasure.unbounded_because {
            Some(why) => format!(
                "The deadline is {limit}, but a key's latest value is never deleted, and nothing \
                 bounds how long an erased one stays, because {}.",
                why.cause()
            ),
            None => format!(
                "An erased value can stay on disk for {gone}, past the deadline of {limit}."
            ),
        },
        None if !waits.retention.is_bounded() => {
            format!("The deadline is {limit}, but no time limit ever deletes a record.")
        }
        None if !plan.gone_after_ms().is_bounded() => {
            format!(
                "The deadline is {limit}, but a trickle of writes can keep a segment open without \
                 bound."
            )
        }
        None => format!(
            "A record can stay on disk for {gone}, past the deadline of {limit}: {} until its \
             segment closes, {} of retention, {} until a check and {} of delete delay.",
            waits.roll_wait.duration(),
            waits.retention.duration(),
            waits.check_interval.duration(),
            waits.delete_delay.duration(),
        ),
    };
    Some(Finding::new(&DEADLINE_MISSED, Severity::Error, message))
}

fn history(plan: &TopicPlan, goals: &Goals, limit: Limit) -> Option<Finding> {
    let (needed_ms, flag) = (goals.get(limit)?, goals.flag(limit));
    let kept_ms = plan.history_at_best_ms();
    if goals.missed_by_topic(limit, plan) {
        let by_time = Limits { ms: Some(plan.config.retention_ms), ..Limits::local(&plan.config) };
        let key =
            if kept_ms == by_time.expiry_ms(0).into() { "retention.ms" } else { "retention.bytes" };
        let spike = plan.spike.filter(|spike| spike.history_ms < plan.history_ms);
        let when = spike
            .map_or(String::new(), |spike| format!(" during a {}x spike", spike.factor.float()));
        let short = (needed_ms.saturating_sub(kept_ms) + 1u64).duration();
        let message = format!(
            "{key} keeps only {} of history{when}, {short} short of {flag}.",
            kept_ms.duration()
        );
        return Some(Finding::new(&HISTORY_TOO_SHORT, Severity::Error, message));
    }
    if plan.history_at_worst_ms() < needed_ms {
        let message = format!(
            "Without a rate, it cannot be told whether retention.bytes leaves room for {flag}."
        );
        return Some(Finding::new(&LIMIT_NOT_CHECKED, Severity::Warning, message));
    }
    let tombstone_ms = plan.config.delete_retention_ms;
    (limit == Limit::Outage && plan.config.compact && needed_ms > tombstone_ms.into()).then(|| {
        let message = format!(
            "delete.retention.ms keeps a tombstone for only {}, so a consumer can miss deletes \
             during {flag}.",
            duration(tombstone_ms)
        );
        Finding::new(&HISTORY_TOO_SHORT, Severity::Warning, message)
    })
}

/// The limits that one broker misses, and the usual ones where none is given.
pub fn broker_findings(broker: &BrokerPlan, goals: &Goals) -> Vec<Finding> {
    let mut findings: Vec<_> = disk(broker, goals).into_iter().collect();
    findings.extend(volumes(broker));
    findings.extend(
        [Limit::MaxFiles, Limit::MaxMaps].iter().filter_map(|l| handles(broker, goals, *l)),
    );

    let passed =
        |limit: &Limit| goals.get(*limit).is_some() && !goals.missed_by_broker(*limit, broker);
    let unchecked: Vec<_> =
        Limit::OF_BROKERS.into_iter().filter(passed).map(|l| goals.flag(l)).collect();
    if !unchecked.is_empty() && !broker.peak_disk_bytes.is_bounded() {
        let message = format!(
            "The size of {} is not known, so {} could be checked only in part.",
            list(&broker.unknown_topics, 3),
            list(unchecked, 3)
        );
        findings.push(Finding::new(&LIMIT_NOT_CHECKED, Severity::Warning, message));
    }
    findings
}

fn endless(broker: &BrokerPlan) -> String {
    format!(
        "Retention does not limit {}, so {} grows by {} without end",
        list(&broker.growing_topics, 3),
        broker.label(),
        rate(broker.growth_bytes_per_second)
    )
}

fn full_in(ms: u64) -> String {
    if ms == 0 {
        "from the start".into()
    } else {
        format!("in {} at the earliest", Amount::from(ms).duration())
    }
}

fn disk(broker: &BrokerPlan, goals: &Goals) -> Option<Finding> {
    let disk = goals.get(Limit::Disk).filter(|_| goals.missed_by_broker(Limit::Disk, broker))?;
    let peak = broker.counted.disk_bytes;
    let mut message = if broker.growing_topics.is_empty() {
        format!(
            "At the peak of its {}, {} needs {}{}, which is {} more than the {} of --disk.",
            count(broker.replicas.long(), "replica"),
            broker.label(),
            if broker.peak_disk_bytes.is_bounded() { "" } else { "at least " },
            peak.size(),
            peak.saturating_sub(disk).size(),
            disk.size(),
        )
    } else {
        format!("{}, past the {} of --disk.", endless(broker), disk.size())
    };
    if let Some(ms) = broker.fills_in_ms.filter(|_| broker.unknown_topics.is_empty()) {
        message += &format!(" It is full {}.", full_in(ms));
    }
    if broker.peak_disk_bytes_sparse <= disk {
        message += &format!(
            " On a filesystem with sparse files it fits, in {}: say so with --filesystem sparse.",
            broker.peak_disk_bytes_sparse.size()
        );
    }
    Some(
        Finding::new(&DISK_TOO_SMALL, Severity::Error, message)
            .holding(peak.saturating_sub(disk).long() as u64),
    )
}

fn volumes(broker: &BrokerPlan) -> impl Iterator<Item = Finding> {
    broker.volumes.iter().filter_map(|volume| {
        let (ms, capacity) = volume.fills_in_ms.zip(volume.capacity_bytes)?;
        let need = match volume.peak_disk_bytes.get() {
            Some(_) => {
                format!("The logs of {} peak at {}", broker.label(), volume.peak_disk_bytes.size())
            }
            None if broker.growing_topics.is_empty() => {
                format!("The logs of {} outgrow it", broker.label())
            }
            None => endless(broker),
        };
        let message = format!(
            "The volume has room for {} of logs. {need}: it is full {}.",
            capacity.size(),
            full_in(ms)
        );
        let severity = if ms <= SOON_MS { Severity::Warning } else { Severity::Info };
        Some(Finding::new(&DISK_TOO_SMALL, severity, message).in_file(&volume.path))
    })
}

fn handles(broker: &BrokerPlan, goals: &Goals, limit: Limit) -> Option<Finding> {
    let (handle, given) = match limit {
        Limit::MaxFiles => (Handle::File, goals.max_files),
        _ => (Handle::Map, goals.max_maps),
    };
    let segments = broker.counted.file_descriptors;
    Some(Finding::of(&TooManyHandles::detect(handle, broker.label(), segments, given)?))
}
