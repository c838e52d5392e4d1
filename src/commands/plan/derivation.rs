//! The arithmetic behind each figure, written out with the figure's own numbers.

use super::broker::BrokerPlan;
use super::step::Step;
use super::topic::TopicPlan;
use crate::base::amount::Amount;
use crate::base::text::grouped;
use crate::base::units::{duration, size};
use crate::rules::roll::{RollLimits, RollReason};
use crate::rules::steady::Outlook;
use crate::rules::steady::Retention;
use crate::rules::steady::Steady;
use crate::rules::steady::Traffic;
use crate::rules::steady::Waits;
use crate::rules::steady::{Cycle, Trigger};
use crate::rules::steady::{MAPS_PER_SEGMENT, SEGMENTS_LOADED_PER_MS};

fn step(figure: impl Into<String>, arithmetic: String) -> Step {
    Step { figure: figure.into(), arithmetic }
}

/// The steps for a topic, at its busiest partition.
pub fn of_topic(plan: &TopicPlan) -> Vec<Step> {
    let figures = &plan.partition;
    let mut steps = Vec::new();
    if let Some(traffic) = figures.traffic.filter(|traffic| !traffic.is_idle()) {
        let (limits, retention) =
            (RollLimits::of(&plan.config), Retention::local(&plan.config, Some(&traffic)));
        let rate = traffic.rate();
        let spacing = format!(
            "{} a batch ÷ {rate} a partition = one every {}",
            size(traffic.batch_bytes),
            traffic.gap()
        );
        steps.push(step("batches", spacing));
        steps.extend(figures.roll.triggers.iter().map(|trigger| roll(trigger, &limits, &traffic)));
        let cycle = Cycle::of(&limits, &retention, &traffic);
        steps.extend(steady(&cycle, &retention, &traffic));
    }
    steps.extend(figures.lifetime_ms.parts.map(|waits| step("longest life", sum_of(&waits))));
    steps.push(step("worst case", sum_of(&figures.lifetime_ms.worst_case_parts)));
    steps.extend(
        figures.tiered.map(|tiers| {
            step("worst case, local", sum_of(&tiers.local_lifetime_ms.worst_case_parts))
        }),
    );
    steps.extend(stresses(plan));
    steps.extend(erasure(plan).into_iter().flatten());
    steps.extend(disk(plan).into_iter().flatten());
    steps
}

fn roll(trigger: &Trigger, limits: &RollLimits, traffic: &Traffic) -> Step {
    let per_entry = grouped(limits.index.batches_per_entry(traffic.batch_bytes));
    let index =
        |entries: u64| format!("{} entries × {per_entry} batches an entry + 1", grouped(entries));
    let time_limit = Amount::from(limits.ms).duration();
    let how = match trigger.reason {
        RollReason::Size => {
            format!("{} ÷ {}, rounded down", size(limits.bytes), size(traffic.batch_bytes))
        }
        RollReason::Time if limits.jitter_bound_ms > 1 => {
            format!("({time_limit} − jitter) ÷ {}, on average", traffic.gap())
        }
        RollReason::Time => format!("{time_limit} ÷ {}, rounded down, + 1", traffic.gap()),
        RollReason::OffsetIndexFull => index(limits.index.offset_entries),
        RollReason::TimeIndexFull => {
            format!("{}, at one entry a millisecond at most", index(limits.index.time_entries))
        }
        RollReason::Retention | RollReason::OffsetOverflow => {
            "until a check finds every record deletable, on average".into()
        }
    };
    let (batches, every) = (trigger.batches.number(), trigger.every_ms.duration());
    step(
        format!("roll by {}", trigger.reason.label()),
        format!("{how} = {batches} batches; × {} = {every}", traffic.gap()),
    )
}

fn steady(cycle: &Cycle, retention: &Retention, traffic: &Traffic) -> Vec<Step> {
    let steady = Steady::of(cycle, retention, traffic);
    if steady.limited_by.is_none() {
        return Vec::new();
    }
    let (batch, gap) = (size(traffic.batch_bytes), traffic.gap());
    let by_time = retention.limits.ms.map(|ms| format!("{} by time", Amount::from(ms).duration()));
    let by_size = retention.limits.bytes.map(|bytes| {
        format!(
            "{} ÷ {} = {} by size",
            size(bytes),
            traffic.rate(),
            retention.refill_ms(traffic).duration()
        )
    });
    let history = match (by_time, by_size) {
        (Some(time), Some(size)) => format!("the lesser of {time} and {size}"),
        (time, size) => time.or(size).unwrap_or_default(),
    };
    let (floor, peak) = (steady.batches.min, steady.batches.max);
    let oldest = cycle.batches.max.min(peak.saturating_sub(floor));
    let bytes = |batches: Amount| (batches * traffic.batch_bytes).size();
    vec![
        step("history on disk", history),
        step(
            "floor",
            format!(
                "{} ÷ {gap} = {} batches; × {batch} = {}",
                steady.lifetime_ms.min.duration(),
                floor.number(),
                bytes(floor)
            ),
        ),
        step(
            "peak",
            format!(
                "{} at the floor + {} in the oldest segment + {} until the next check = {} \
                 batches; × {batch} = {}",
                floor.number(),
                oldest.number(),
                peak.saturating_sub(floor + oldest).number(),
                peak.number(),
                bytes(peak)
            ),
        ),
        step(
            "segments",
            format!(
                "{} batches ÷ {} in each, rounded up = {}",
                steady.batches.shown(Amount::number),
                cycle.batches.shown(Amount::number),
                steady.segments.shown(Amount::number)
            ),
        ),
    ]
}

fn sum_of(waits: &Waits) -> String {
    format!(
        "{} roll wait + {} retention + {} check interval = {}; + {} delete delay = {} on disk",
        waits.roll_wait.duration(),
        waits.retention.duration(),
        waits.check_interval.duration(),
        waits.readable_ms().duration(),
        waits.delete_delay.duration(),
        (waits.readable_ms() + waits.delete_delay).duration(),
    )
}

fn stresses(plan: &TopicPlan) -> impl Iterator<Item = Step> {
    let spike = plan.spike.zip(plan.partition.traffic).map(|(spike, traffic)| {
        let rate = traffic.times(spike.factor).rate();
        step(
            "spike",
            format!(
                "the history at {} × the rate, {rate} a partition = {}",
                spike.factor.float(),
                spike.history_ms.duration()
            ),
        )
    });
    let outage = plan.outage.and_then(|outage| {
        let (history, away) =
            (plan.history_at_best_ms().duration(), Amount::from(outage.outage_ms).duration());
        Some(step(
            "outage margin",
            format!("{history} of history − {away} = {}", duration(outage.margin_ms?)),
        ))
    });
    spike.into_iter().chain(outage)
}

fn erasure(plan: &TopicPlan) -> Option<[Step; 2]> {
    let erasure = plan.partition.compaction.filter(|erasure| erasure.old_value_ms.is_bounded())?;
    let config = &plan.config;
    let [pause, delay, horizon] =
        [config.cleaner_backoff_ms, config.file_delete_delay_ms, config.delete_retention_ms]
            .map(|ms| Amount::from(ms).duration());
    let (closed, chosen) = (erasure.cleanable_ms.duration(), erasure.chosen_ms.duration());
    Some([
        step(
            "old value gone",
            format!(
                "cleanable after {closed} and chosen after {chosen}; + {pause} cleaner pause + \
                 {delay} delete delay = {}",
                erasure.old_value_ms.duration()
            ),
        ),
        step(
            "tombstone gone",
            format!(
                "2 cleanings × ({chosen} + {pause}) + {horizon} delete.retention.ms + {delay} = {}",
                erasure.tombstone_ms.duration()
            ),
        ),
    ])
}

fn disk(plan: &TopicPlan) -> Option<[Step; 2]> {
    let (peak, replica) = (plan.partition.log_bytes_per_partition.max, &plan.partition.footprint);
    let total = match plan.measured.len() {
        _ if plan.partition.outlook != Outlook::Steady => return None,
        0 => format!(
            "{} partitions × {} replicas × {}",
            grouped(plan.partitions),
            plan.replicas,
            plan.mean.as_ref()?.plan.footprint.sparse_bytes().size()
        ),
        read => format!("the sum over the {} replicas read, each at its own rate", grouped(read)),
    };
    let one = format!(
        "{} at the peak + {} waiting to be removed + {} of indexes and partly used blocks = {}",
        peak.size(),
        replica.log_bytes.saturating_sub(peak).size(),
        replica.index_bytes.size(),
        replica.sparse_bytes().size()
    );
    Some([
        step("disk of a replica", one),
        step("disk of the topic", format!("{total} = {}", plan.peak_disk_bytes.size())),
    ])
}

/// The steps for a broker, one of `brokers` that share `replicas`.
pub fn of_broker(broker: &BrokerPlan, replicas: Amount, brokers: u64) -> Vec<Step> {
    let own = broker.replicas.number();
    let (sparse, full) = (broker.peak_disk_bytes_sparse, broker.peak_disk_bytes_non_sparse);
    let (segments, restart) = (broker.file_descriptors.number(), broker.restart);
    let placed = match broker.name {
        Some(_) => format!("{own}, as read from its disks"),
        None => format!("{} ÷ {} brokers, rounded up = {own}", replicas.number(), grouped(brokers)),
    };
    let mut steps = vec![
        step("replicas", placed),
        step(
            "preallocated",
            format!(
                "{own} replicas × 2 indexes of segment.index.bytes = {}",
                broker.preallocated_index_bytes.size()
            ),
        ),
    ];
    if full.is_bounded() {
        steps.extend([
            step(
                "peak disk",
                format!(
                    "{own} replicas at their peak = {}; + {} preallocated = {}",
                    sparse.size(),
                    full.saturating_sub(sparse).size(),
                    full.size()
                ),
            ),
            step(
                "descriptors",
                format!("{segments} segments, with those that wait to be removed, × 1"),
            ),
            step(
                "memory maps",
                format!(
                    "{segments} segments × {MAPS_PER_SEGMENT} = {}",
                    broker.memory_maps.number()
                ),
            ),
            step(
                "loading",
                format!(
                    "{segments} segments ÷ {SEGMENTS_LOADED_PER_MS} a millisecond = {}",
                    restart.load_ms.duration()
                ),
            ),
            step(
                "recovery",
                format!(
                    "{own} replicas × (one segment + a minute of writes) = {}",
                    restart.recovery_bytes.size()
                ),
            ),
        ]);
    }
    steps
}
