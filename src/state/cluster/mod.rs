//! The one view of a cluster: its best metadata, its nodes, and the replicas of each partition.
//!
//! [`Clusters::of`] builds it from any mix of directories, archives and bundles.

mod balance;
pub mod captures;
mod comparison;
mod growth;
mod metadata;
mod nodes;
mod readers;
mod redundancy;
mod replicas;
mod restart;
mod volumes;

use std::collections::BTreeMap;

pub use balance::BrokerLoad;
pub use captures::CapturesByBroker;
pub use comparison::{ClusterSummary, Comparison};
pub use growth::{Course, Growth, PartitionChange};
pub use metadata::{LostMetadata, MetadataCopies, MetadataCopy, best_logs};
pub use nodes::{Node, NodeStatus, last_activity_ms};
pub use readers::RemoteGroup;
pub use redundancy::Redundancy;
pub use replicas::{Replica, Replicated, Role};
pub use restart::{ElectionForecast, LeaderBasis, Restart, Truncation};
pub use volumes::{ConfiguredDir, Presence, config_of, join_volumes};

use crate::model::metadata::DirectoryId;
use crate::model::{Broker, Partition};
use crate::rules::election::effective_min_isr;
use crate::settings::Certainty;
use crate::state::BrokerView;

/// Every cluster in the input, by cluster id. Nodes without an id form one cluster.
#[derive(Debug, Default)]
pub struct Clusters<'a>(pub Vec<Cluster<'a>>);

/// The nodes that share a cluster id, each as its newest capture shows it.
#[derive(Debug)]
pub struct Cluster<'a> {
    pub cluster_id: Option<&'a str>,
    pub metadata: MetadataCopies<'a>,
    /// By node id.
    pub nodes: Vec<Node<'a>>,
    /// Every broker that is registered or in the input.
    pub statuses: BTreeMap<i32, NodeStatus>,
    /// By topic and number.
    pub partitions: Vec<Replicated<'a>>,
    /// The settings of the topics that lack a leader or an in-sync replica.
    replication: BTreeMap<&'a str, Replication>,
}

/// The settings that govern a topic's elections and writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Replication {
    /// `min.insync.replicas`
    pub min_isr: usize,
    /// No input gives `min_isr`, so it is Kafka's default.
    pub min_isr_assumed: bool,
    /// `unclean.leader.election.enable`
    pub unclean_election: bool,
}

impl<'a> Clusters<'a> {
    /// Groups `nodes` by cluster. Of several captures of one broker, only the newest counts.
    pub fn of(nodes: &[BrokerView<'a>]) -> Self {
        let nodes = captures::newest(nodes);
        let brokers: Vec<&Broker> = nodes.iter().map(|node| node.broker).collect();
        let cluster =
            |members: Vec<usize>| Cluster::of(members.iter().map(|it| nodes[*it]).collect());
        Self(captures::by_cluster(&brokers).into_iter().map(cluster).collect())
    }

    /// The cluster that a node belongs to.
    pub fn of_node(&self, node: &Broker) -> Option<&Cluster<'a>> {
        let same_id = || self.0.iter().filter(|it| it.cluster_id == node.cluster_id.as_deref());
        let has_node = |it: &&Cluster<'a>| it.nodes.iter().any(|it| std::ptr::eq(it.broker, node));
        same_id().find(has_node).or_else(|| same_id().next_back())
    }

    /// Whether another broker has the records in one of `broker`'s directories.
    pub fn redundancy(&self, broker: &Broker, partition: &Partition) -> Redundancy {
        self.of_node(broker).map_or(Redundancy::Unknown, |it| it.redundancy(broker, partition))
    }
}

impl<'a> Cluster<'a> {
    fn of(mut views: Vec<&BrokerView<'a>>) -> Self {
        let cluster_id = views[0].broker.cluster_id.as_deref();
        views.sort_by_key(|view| view.broker.node_id);
        let brokers: Vec<&Broker> = views.iter().map(|view| view.broker).collect();
        let metadata = MetadataCopies::of(&brokers);
        let nodes: Vec<Node<'a>> = views.iter().map(|view| Node::of(view, &metadata)).collect();
        let registered = metadata.best().into_iter().flat_map(|copy| &copy.metadata.brokers);
        let registered = registered.map(|(id, it)| (*id, NodeStatus::registered(Some(it))));
        let given = nodes.iter().filter(|node| !node.is_dedicated_controller);
        let statuses =
            registered.chain(given.filter_map(|it| Some((it.id()?, it.status)))).collect();
        let partitions = replicas::side_by_side(&nodes, &metadata);

        let mut replication = BTreeMap::new();
        for partition in &partitions {
            if partition
                .assignment
                .is_some_and(|it| it.leader < 0 || it.isr.len() < it.replicas.len())
            {
                let view = partition.replicas.first().map_or(views[0], |it| views[it.node]);
                let of_topic = || Replication::of(view, partition.topic);
                replication.entry(partition.topic).or_insert_with(of_topic);
            }
        }
        Self { cluster_id, metadata, nodes, statuses, partitions, replication }
    }

    /// One partition, if it was asked for.
    pub fn partition(&self, topic: &str, number: i32) -> Option<&Replicated<'a>> {
        let found =
            self.partitions.binary_search_by_key(&(topic, number), |it| (it.topic, it.partition));
        found.ok().map(|index| &self.partitions[index])
    }

    /// The node with this id, if it is in the input.
    pub fn node(&self, id: i32) -> Option<&Node<'a>> {
        let found = self.nodes.binary_search_by_key(&Some(id), Node::id);
        found.ok().map(|index| &self.nodes[index])
    }

    /// Whether a broker is up.
    pub fn status_of(&self, id: Option<i32>) -> NodeStatus {
        id.and_then(|id| self.statuses.get(&id)).copied().unwrap_or(NodeStatus::Unknown)
    }

    /// Whether every broker is known to be down. Partitions then have no leader as a matter of course.
    pub fn is_shut_down(&self) -> bool {
        self.statuses.values().all(|status| status.is_down())
    }

    /// The settings of a topic that lacks a leader or an in-sync replica.
    pub fn replication(&self, topic: &str) -> Replication {
        self.replication.get(topic).copied().unwrap_or_default()
    }

    /// The number of in-sync replicas that a partition needs, if it has a leader but has fewer.
    pub fn unmet_min_isr(&self, partition: &Replicated<'_>) -> Option<usize> {
        let assignment = partition.assignment.filter(|it| it.leader().is_some())?;
        let setting = self.replication(partition.topic);
        let needed = effective_min_isr(setting.min_isr, assignment.replicas.len());
        // The controller keeps an ELR only while the ISR is below the minimum.
        let implied = if assignment.elr.is_empty() { 0 } else { assignment.isr.len() + 1 };
        Some(needed.max(implied)).filter(|needed| assignment.isr.len() < *needed)
    }

    /// The log directories that a node registered, and that are not in the input.
    pub fn missing_volumes(&self, node: &Node<'_>) -> Vec<DirectoryId> {
        let log = self.metadata.best_log().map(|copy| copy.metadata);
        let registration = log.zip(node.id()).and_then(|(log, id)| log.brokers.get(&id));
        let given: Vec<DirectoryId> =
            node.broker.dirs.iter().filter_map(|it| it.directory_id()).collect();
        let registered = registration.iter().flat_map(|it| &it.directories).copied();
        registered.filter(|id| !given.is_empty() && !given.contains(id)).collect()
    }

    /// The log directories of a node that have a `directory.id` which the node never registered,
    /// and that no broker has run on: freshly formatted volumes.
    pub fn new_volumes(&self, node: &Node<'a>) -> Vec<&'a crate::model::LogDir> {
        let log = self.metadata.best_log().map(|copy| copy.metadata);
        let registration = log.zip(node.id()).and_then(|(log, id)| log.brokers.get(&id));
        let is_registered = |id| registration.is_none_or(|it| it.directories.contains(&id));
        let dirs =
            node.broker.dirs.iter().filter(|dir| !dir.has_checkpoints && !dir.has_metadata_log);
        dirs.filter(|dir| dir.directory_id().is_some_and(|id| !is_registered(id))).collect()
    }

    /// Whether one of a broker's volumes may just not have been copied.
    pub fn may_lack_volume(&self, id: i32) -> bool {
        self.node(id).is_none_or(|node| {
            let has_ids = node.broker.dirs.iter().any(|dir| dir.directory_id().is_some());
            let is_listed_as_gone =
                node.broker.dirs.iter().any(|it| !it.missing_partitions.is_empty());
            self.missing_volumes(node).len() > self.new_volumes(node).len()
                || !(has_ids || is_listed_as_gone)
        })
    }
}

impl Replication {
    fn of(view: &BrokerView<'_>, topic: &str) -> Self {
        const MIN_ISR: &str = "min.insync.replicas";
        let settings = view.settings.resolve(Some(topic), view.broker.node_id);
        let unclean = settings.get("unclean.leader.election.enable");
        Self {
            min_isr: settings.number(MIN_ISR).and_then(|it| it.try_into().ok()).unwrap_or(1),
            min_isr_assumed: settings.certainty(&[MIN_ISR]) != Certainty::Known,
            unclean_election: unclean.is_some_and(|it| it.value().eq_ignore_ascii_case("true")),
        }
    }
}
