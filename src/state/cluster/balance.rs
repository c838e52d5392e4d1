//! Disk and skew, broker by broker.

use std::collections::HashMap;

use serde::Serialize;

use super::captures::{broker_name, seen_ms};
use crate::base::text::{count, grouped};
use crate::base::units::{GIB, size};
use crate::findings::{Code, Finding, Fix, Severity};
use crate::format::names::DirState;
use crate::model::{Partition, Usage};
use crate::state::{BrokerView, Rate};

/// A broker holds far more than the others.
pub const DISK_SKEW: Code = Code {
    name: "disk-skew",
    summary: "One broker holds much more than the others",
    meaning: "This broker's logs take at least half as much again as the mean of the brokers that \
              were read. Kafka spreads replicas by their number and not by their size, and moves \
              none to a broker that joins later. The fullest broker decides when the cluster runs \
              out of disk.",
    action: "Move its largest replicas to the emptiest brokers with kafka-reassign-partitions, \
             under a throttle. If one partition dwarfs the others of its topic, look at the \
             producers' keys instead. Brokers with disks of different sizes may be skewed on \
             purpose.",
};

/// A broker is skewed from this multiple of the mean, if that is also this many bytes above it.
const SKEWED: f64 = 1.5;
const NOTABLE_BYTES: u64 = GIB;

/// One broker's share of the cluster.
#[derive(Debug, Serialize)]
pub struct BrokerLoad<'a> {
    pub name: String,
    pub node_id: Option<i32>,
    pub cluster_id: Option<&'a str>,
    pub captured_ms: i64,
    /// Its live replicas, without the metadata log.
    pub replicas: usize,
    /// Those that its metadata log says it leads. `None` without one.
    pub leaders: Option<usize>,
    pub segments: usize,
    pub log_bytes: u64,
    /// All its files, leftovers too.
    pub disk_bytes: u64,
    pub free_bytes: Option<u64>,
    pub bytes_per_second: f64,
    /// Its `log_bytes` over the mean of its cluster. `None` for a controller, which is left out of
    /// the mean, and where nothing is stored.
    pub skew: Option<f64>,
    #[serde(skip)]
    largest: Option<&'a Partition>,
    #[serde(skip)]
    is_controller: bool,
}

impl<'a> BrokerLoad<'a> {
    /// Sums one broker up. Its skew comes from [`weigh`].
    pub fn of(node: &BrokerView<'a>) -> Self {
        let broker = node.broker;
        let all = || broker.partitions().map(|(_, partition)| partition);
        let live = || all().filter(|held| held.state == DirState::Live && !held.is_metadata_log());
        let leaders =
            broker.metadata.as_ref().filter(|log| log.unreadable.is_none()).map(|metadata| {
                let leader = |held: &Partition| {
                    let topic = metadata.topics.get(held.topic.as_ref()?)?;
                    Some(topic.partitions.get(&held.partition?)?.leader)
                };
                live().filter_map(leader).filter(|leader| Some(*leader) == broker.node_id).count()
            });
        let mut volumes: Vec<_> = broker.dirs.iter().filter_map(|dir| dir.volume).collect();
        volumes.sort_by_key(|volume| volume.id);
        volumes.dedup_by(|a, b| a.id.is_some() && a.id == b.id);
        let rates: Vec<Rate> = live().filter_map(Rate::of).collect();
        let newest_ms = rates.iter().map(|rate| rate.until_ms).max().unwrap_or(0);
        let sustained = rates.iter().filter_map(|rate| rate.sustained(newest_ms));
        Self {
            name: broker_name(broker),
            node_id: broker.node_id,
            cluster_id: broker.cluster_id.as_deref(),
            captured_ms: seen_ms(node),
            replicas: live().count(),
            leaders,
            segments: live().map(|held| held.segments.len()).sum(),
            log_bytes: live().map(Partition::log_bytes).fold(0, u64::saturating_add),
            disk_bytes: all().map(|held| held.usage).sum::<Usage>().disk_bytes(),
            free_bytes: volumes.iter().map(|volume| volume.free_bytes).reduce(u64::saturating_add),
            bytes_per_second: sustained.fold(0.0, |sum, rate| sum + rate),
            skew: None,
            largest: live().max_by_key(|held| held.log_bytes()),
            is_controller: all().next().is_some() && all().all(Partition::is_metadata_log),
        }
    }
}

/// Tells brokers of one name apart, by the input or the directory that each came from.
pub fn tell_apart(brokers: &mut [BrokerLoad<'_>], nodes: &[&BrokerView<'_>]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    brokers.iter().for_each(|load| *uses.entry(load.name.clone()).or_default() += 1);
    for (load, node) in brokers.iter_mut().zip(nodes).filter(|(load, _)| uses[&load.name] > 1) {
        let places =
            [&node.capture.source].into_iter().chain(node.broker.dirs.iter().map(|dir| &dir.path));
        load.name
            .extend(places.filter(|place| !place.is_empty()).take(1).map(|at| format!(" in {at}")));
    }
}

/// Sets the skew of the brokers of one cluster, and reports those that hold too much.
pub fn weigh(brokers: &mut [BrokerLoad<'_>]) -> Vec<Finding> {
    let mut storing: Vec<_> = brokers.iter_mut().filter(|load| !load.is_controller).collect();
    let total: f64 = storing.iter().map(|load| load.log_bytes as f64).sum();
    if total == 0.0 {
        return Vec::new();
    }
    let mean = total / storing.len() as f64;
    storing.iter_mut().for_each(|load| load.skew = Some(load.log_bytes as f64 / mean));
    let Some(emptiest) = storing.iter().min_by_key(|load| load.log_bytes) else {
        return Vec::new();
    };
    let finding = |load: &BrokerLoad<'_>| {
        let (skew, largest) = load.skew.filter(|skew| *skew >= SKEWED).zip(load.largest)?;
        let excess = load.log_bytes.saturating_sub(mean as u64);
        let message = format!(
            "The logs of {} take {}, {skew:.1} times the mean of {} brokers, in {}. The largest \
             is {} with {}. The emptiest, {}, has {}.",
            load.name,
            size(load.log_bytes),
            grouped(storing.len()),
            count(load.replicas, "replica"),
            largest.name,
            size(largest.log_bytes()),
            emptiest.name,
            size(emptiest.log_bytes),
        );
        let severity = if excess >= NOTABLE_BYTES { Severity::Warning } else { Severity::Info };
        let fix = format!("Reassign about {} of its replicas to other brokers.", size(excess));
        Some(Finding::new(&DISK_SKEW, severity, message).holding(excess).with_fix(Fix::advice(fix)))
    };
    storing.iter().filter_map(|load| finding(load)).collect()
}
