//! The capacity question: how much disk each broker needs, and how many brokers a disk size needs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use serde::Serialize;

use super::goals::{Goals, Limit};
use super::sizing::Sizing;
use super::topic::TopicPlan;
use super::workload::{Topic, Workload};
use crate::base::amount::Amount;
use crate::rules::steady::{Footprint, Ratio};

/// With more replicas or brokers than these, replicas are counted instead of being placed.
const MAX_PLACED: (u64, u64) = (200_000, 10_000);

/// What a workload needs. Both figures are `None` if some topic cannot be forecast.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Capacity {
    /// The disk for the busiest broker, with the headroom.
    pub disk_bytes_per_broker: Option<Amount>,
    /// The fewest brokers on which whole replicas fit in the disk less the headroom, without a spare.
    /// Also `None` without a disk size, and if one replica alone does not fit.
    pub brokers: Option<u64>,
}

/// Some partitions whose replicas have the same size.
#[derive(Clone, Copy)]
struct Partitions {
    replica_bytes: u64,
    count: u64,
    copies: u64,
}

impl Capacity {
    /// Answers both questions.
    pub fn of(workload: &Workload, sizing: &Sizing, goals: &Goals) -> Self {
        if sizing.brokers.iter().any(|broker| !broker.unforecast.is_empty()) {
            return Self { disk_bytes_per_broker: None, brokers: None };
        }
        let needed = sizing.brokers.iter().map(|broker| broker.judged().disk_bytes).max();
        let sparse = sizing.busiest().sparse;
        let topics = workload.topics.iter().zip(sizing.judged_topics());
        let mut all: Vec<_> =
            topics.flat_map(|(it, plan)| partitions(it, plan, goals, sparse)).collect();
        all.retain(|group| group.count > 0);
        all.sort_by_key(|group| Reverse(group.replica_bytes));
        let disk = sizing.brokers.iter().filter_map(|broker| broker.capacity_bytes(goals)).min();
        let packed = disk.and_then(|bytes| fewest_brokers(&all, goals.usable(bytes).long() as u64));
        // Replicas that peak at different times can fit on fewer brokers than their peaks suggest.
        let whole_cluster =
            workload.hosts.len() as u64 == workload.brokers && !workload.partly_read();
        let fits = whole_cluster && !sizing.brokers.iter().any(|it| it.misses(goals, Limit::Disk));
        Self {
            disk_bytes_per_broker: needed
                .map(|bytes| goals.with_headroom(bytes))
                .filter(|it| it.is_bounded()),
            brokers: packed
                .map(|brokers| if fits { brokers.min(workload.brokers) } else { brokers }),
        }
    }
}

/// All partitions of a topic. Those that were not read are taken to be of the mean size.
fn partitions(topic: &Topic, plan: &TopicPlan, goals: &Goals, sparse: bool) -> Vec<Partitions> {
    let bytes = |each: Footprint| (each.log_bytes + each.beside_logs(sparse)).long() as u64;
    let group = |replica_bytes, count| Partitions { replica_bytes, count, copies: plan.replicas };
    match &plan.mean {
        _ if topic.elsewhere => Vec::new(),
        Some(mean) => {
            // The busiest partitions take their surplus from the others.
            let (usual, busiest) = (bytes(mean.plan.footprint), bytes(plan.partition.footprint));
            let skew = goals.skew.filter(|_| busiest > usual).map(Ratio::float);
            let hot = skew.map_or(0, |skew| ((plan.partitions as f64 / skew) as u64).max(1));
            let left =
                (Amount::from(usual) * plan.partitions).saturating_sub(Amount::from(busiest) * hot);
            let others = plan.partitions - hot;
            let each = if hot == 0 { usual } else { left.long() as u64 / others.max(1) };
            vec![group(busiest, hot), group(each, others)]
        }
        None => {
            let mut seen = BTreeMap::<_, u64>::new();
            for (replica, measured) in topic.stored.iter().zip(&plan.measured) {
                let most = seen.entry(replica.partition).or_default();
                *most = bytes(measured.footprint()).max(*most);
            }
            let total: Amount = seen.values().map(|bytes| Amount::from(*bytes)).sum();
            let mean = total.scaled_up(1, seen.len() as u64).long() as u64;
            let unseen = group(mean, plan.partitions.saturating_sub(seen.len() as u64));
            seen.into_values().map(|bytes| group(bytes, 1)).chain([unseen]).collect()
        }
    }
}

/// `all` has the largest replicas first.
fn fewest_brokers(all: &[Partitions], disk_bytes: u64) -> Option<u64> {
    if all.first()?.replica_bytes > disk_bytes {
        return None;
    }
    let replicas = |group: &Partitions| Amount::from(group.count) * group.copies;
    let total: Amount = all.iter().map(|group| replicas(group) * group.replica_bytes).sum();
    // A broker holds only so many replicas that are at least as large as those of each group.
    let mut larger = Amount::ZERO;
    let by_count = all.iter().map(|group| {
        larger = larger + replicas(group);
        larger.parts_of((disk_bytes / group.replica_bytes.max(1)).into()).max(group.copies.into())
    });
    let least = by_count.max()?.max(total.parts_of(disk_bytes.into())).get()?;
    if larger > MAX_PLACED.0.into() || least > MAX_PLACED.1 {
        return Some(least);
    }
    let (mut low, mut high) = (least, larger.long() as u64);
    let mut step = 1;
    while low < high {
        // The answer is usually close to the lower bound, so the search starts there.
        let brokers = (low + step - 1).min(low.midpoint(high));
        if spreads(all, brokers, disk_bytes) || packs(all, brokers, disk_bytes) {
            high = brokers;
        } else {
            (low, step) = (brokers + 1, step * 2);
        }
    }
    Some(low)
}

/// Whether everything fits if each partition goes to the emptiest brokers.
fn spreads(all: &[Partitions], brokers: u64, disk_bytes: u64) -> bool {
    let mut free: BinaryHeap<u64> = (0..brokers).map(|_| disk_bytes).collect();
    all.iter().flat_map(|group| (0..group.count).map(move |_| group)).all(|partition| {
        let chosen =
            (0..partition.copies).map(|_| free.pop()?.checked_sub(partition.replica_bytes));
        chosen.collect::<Option<Vec<_>>>().map(|left| free.extend(left)).is_some()
    })
}

/// Whether everything fits if each partition goes to the first brokers that have room.
fn packs(all: &[Partitions], brokers: u64, disk_bytes: u64) -> bool {
    let mut free = vec![disk_bytes; brokers as usize];
    all.iter().flat_map(|group| (0..group.count).map(move |_| group)).all(|partition| {
        let roomy = free.iter_mut().filter(|bytes| **bytes >= partition.replica_bytes);
        let placed =
            roomy.take(partition.copies as usize).map(|bytes| *bytes -= partition.replica_bytes);
        placed.count() as u64 == partition.copies
    })
}
