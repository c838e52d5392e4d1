//! Disk use and skew, broker by broker.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;

use super::captures::seen_ms;
use super::{Cluster, Node, NodeStatus};
use crate::format::names::DirState;
use crate::model::{Partition, Usage};
use crate::state::Rate;

/// One broker's share of the cluster.
#[derive(Debug, Serialize)]
pub struct BrokerLoad<'a> {
    pub name: String,
    pub node_id: Option<i32>,
    pub cluster_id: Option<&'a str>,
    pub status: NodeStatus,
    /// Whether the controller has fenced it. `None` without a registration.
    pub fenced: Option<bool>,
    pub captured_ms: i64,
    /// Its live replicas, without the metadata log.
    pub replicas: usize,
    /// The partitions that the best metadata says it leads. `None` without metadata.
    pub leaders: Option<usize>,
    pub segments: usize,
    pub log_bytes: u64,
    /// All its files, leftovers too.
    pub disk_bytes: u64,
    pub free_bytes: Option<u64>,
    /// `None` if the input has no times to work a rate out from.
    pub bytes_per_second: Option<f64>,
    /// Its `log_bytes` over the mean of its cluster. `None` where nothing is stored.
    pub skew: Option<f64>,
    #[serde(skip)]
    pub largest: Option<&'a Partition>,
}

impl<'a> BrokerLoad<'a> {
    /// The load of each broker in the input. Dedicated controllers are left out.
    pub fn of_cluster(cluster: &Cluster<'a>) -> Vec<Self> {
        let is_broker =
            |node: &&Node<'a>| !node.is_dedicated_controller && !node.broker.dirs.is_empty();
        let nodes: Vec<&Node<'a>> = cluster.nodes.iter().filter(is_broker).collect();
        let mut loads: Vec<Self> = nodes.par_iter().map(|node| Self::of(cluster, node)).collect();
        tell_apart(&mut loads, &nodes);
        let total: f64 = loads.iter().map(|load| load.log_bytes as f64).sum();
        let mean = Some(total / loads.len() as f64).filter(|_| total > 0.0);
        loads.iter_mut().for_each(|load| load.skew = mean.map(|mean| load.log_bytes as f64 / mean));
        loads
    }

    fn of(cluster: &Cluster<'a>, node: &Node<'a>) -> Self {
        let broker = node.broker;
        let all = || broker.partitions().map(|(_, partition)| partition);
        let live = || all().filter(|held| held.state == DirState::Live && !held.is_metadata_log());
        let leader =
            |held: &Partition| cluster.partition(held.topic.as_ref()?, held.partition?)?.leader;
        let best = cluster.metadata.best().map(|copy| copy.metadata);
        let mut volumes: Vec<_> = broker.dirs.iter().filter_map(|dir| dir.volume).collect();
        volumes.sort_by_key(|volume| volume.id);
        volumes.dedup_by(|a, b| a.id.is_some() && a.id == b.id);
        let rates: Vec<Rate> = live().filter_map(Rate::of).collect();
        let newest_ms = rates.iter().map(|rate| rate.until_ms).max().unwrap_or(0);
        let sustained = rates.iter().filter_map(|rate| rate.sustained(newest_ms));
        let has_times = live().any(|held| held.newest_mtime_ms().is_some());
        Self {
            name: node.name(),
            node_id: broker.node_id,
            cluster_id: broker.cluster_id.as_deref(),
            status: node.status,
            fenced: best.zip(node.id()).and_then(|(it, id)| Some(it.brokers.get(&id)?.fenced)),
            captured_ms: seen_ms(node.capture, node.now_ms),
            replicas: live().count(),
            leaders: best
                .map(|_| live().filter_map(leader).filter(|id| Some(*id) == node.id()).count()),
            segments: live().map(|held| held.segments.len()).sum(),
            log_bytes: live().map(Partition::log_bytes).fold(0, u64::saturating_add),
            disk_bytes: all().map(|held| held.usage).sum::<Usage>().disk_bytes(),
            free_bytes: volumes.iter().map(|volume| volume.free_bytes).reduce(u64::saturating_add),
            bytes_per_second: (has_times || live().next().is_none())
                .then(|| sustained.fold(0.0, |sum, rate| sum + rate)),
            skew: None,
            largest: live().max_by_key(|held| held.log_bytes()),
        }
    }
}

/// Adds the input or the directory to the names that several brokers share.
fn tell_apart(loads: &mut [BrokerLoad<'_>], nodes: &[&Node<'_>]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    loads.iter().for_each(|load| *uses.entry(load.name.clone()).or_default() += 1);
    for (load, node) in loads.iter_mut().zip(nodes).filter(|(load, _)| uses[&load.name] > 1) {
        let places =
            [&node.capture.source].into_iter().chain(node.broker.dirs.iter().map(|dir| &dir.path));
        load.name
            .extend(places.filter(|place| !place.is_empty()).take(1).map(|at| format!(" in {at}")));
    }
}
