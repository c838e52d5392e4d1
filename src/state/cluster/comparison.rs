//! The part of a report that compares nodes with each other, and a broker with its own past.

use rayon::prelude::*;
use serde::Serialize;

use super::balance::BrokerLoad;
use super::readers::{self, RemoteGroup};
use super::{CapturesByBroker, Cluster, Clusters, Growth, MetadataCopy, Node, Replicated, Restart};
use crate::state::BrokerView;
use crate::state::groups::Lags;

/// What only several nodes, or several captures of one node, can show.
#[derive(Debug, Default, Serialize)]
pub struct Comparison<'a> {
    /// The clusters of which the input shows more than one node.
    pub clusters: Vec<ClusterSummary<'a>>,
    /// For each broker that was captured more than once.
    pub growth: Vec<Growth<'a>>,
}

/// One cluster, as reports show it.
#[derive(Debug, Serialize)]
pub struct ClusterSummary<'a> {
    pub cluster_id: Option<&'a str>,
    /// The copy of the metadata that was used.
    pub metadata: Option<MetadataSource>,
    /// The brokers in the input, by node id.
    pub brokers: Vec<BrokerLoad<'a>>,
    /// The dedicated controllers in the input, by node id.
    pub controllers: Vec<Controller>,
    /// The node ids of the quorum's voters, whether or not they are in the input.
    pub voters: &'a [i32],
    /// The brokers that are down, in the order to start them. Controllers start before all of them.
    pub start_order: Vec<i32>,
    /// By topic and number.
    pub partitions: Vec<PartitionSummary<'a>>,
    /// By name.
    pub groups: Vec<RemoteGroup<'a>>,
    #[serde(skip)]
    pub cluster: &'a Cluster<'a>,
}

/// One partition, now and after the brokers have started.
#[derive(Debug, Serialize)]
pub struct PartitionSummary<'a> {
    #[serde(flatten)]
    pub now: &'a Replicated<'a>,
    /// The leader once the brokers have started in `start_order`.
    pub leader_after_start: Option<i32>,
}

/// Where the metadata came from, and how old it is.
#[derive(Debug, Serialize)]
pub struct MetadataSource {
    /// Words for the copy, such as "the metadata log of controller 0".
    pub name: String,
    pub node_id: Option<i32>,
    pub log_dir: Option<String>,
    pub end_offset: Option<i64>,
    /// The time of its last record.
    pub as_of_ms: Option<i64>,
    pub age_ms: Option<i64>,
}

/// A node that is a controller and not a broker.
#[derive(Debug, Serialize)]
pub struct Controller {
    pub name: String,
    pub node_id: Option<i32>,
    /// The end of its own copy of the metadata log.
    pub metadata_end_offset: Option<i64>,
    pub metadata_as_of_ms: Option<i64>,
}

impl<'a> Comparison<'a> {
    /// Compares the nodes of each cluster. `restarts` has a forecast for each of `clusters`, and
    /// `lags` are those of the newest captures.
    pub fn of(clusters: &'a Clusters<'a>, restarts: &[Restart<'_, 'a>], lags: &Lags<'_>) -> Self {
        let has_several_nodes = |cluster: &Cluster<'_>| {
            let is_described = cluster.metadata.best().is_some_and(|copy| copy.holder.is_none());
            cluster.nodes.len() > 1
                || (cluster.nodes[0].is_dedicated_controller && !cluster.partitions.is_empty())
                || is_described
        };
        let shown = clusters.0.iter().zip(restarts).filter(|(it, _)| has_several_nodes(it));
        let clusters = shown.map(|(it, restart)| ClusterSummary::of(it, restart, lags)).collect();
        Self { clusters, growth: Vec::new() }
    }

    /// Adds what each broker gained and lost between its oldest and its newest capture.
    pub fn with_growth(self, captures: &CapturesByBroker<'a>) -> Self {
        let growth = |(index, earliest): &(usize, BrokerView<'a>)| {
            Growth::between(earliest, &captures.latest[*index])
        };
        Self { growth: captures.earliest.par_iter().map(growth).collect(), ..self }
    }
}

impl<'a> ClusterSummary<'a> {
    fn of(cluster: &'a Cluster<'a>, restart: &Restart<'_, 'a>, lags: &Lags<'_>) -> Self {
        let now_ms = cluster.nodes.iter().map(|node| node.now_ms).max().unwrap_or(0);
        let controllers = cluster.nodes.iter().filter(|node| node.is_dedicated_controller);
        let log = cluster.metadata.best_log();
        let partition = |now| PartitionSummary { now, leader_after_start: restart.leader_of(now) };
        Self {
            cluster_id: cluster.cluster_id,
            metadata: cluster.metadata.best().map(|copy| MetadataSource::of(copy, now_ms)),
            brokers: BrokerLoad::of_cluster(cluster),
            controllers: controllers.map(Controller::of).collect(),
            voters: log.map_or(&[], |copy| &copy.metadata.quorum.voters),
            start_order: restart.order.clone(),
            partitions: cluster.partitions.iter().map(partition).collect(),
            groups: readers::remote_groups(&cluster.nodes, &cluster.partitions, lags),
            cluster,
        }
    }
}

impl MetadataSource {
    fn of(copy: MetadataCopy<'_>, now_ms: i64) -> Self {
        let as_of_ms = copy.metadata.as_of_ms;
        Self {
            name: copy.name(),
            node_id: copy.node_id(),
            log_dir: copy.log_dir().map(|dir| dir.path.clone()),
            end_offset: copy.metadata.end.map(|end| end.offset),
            as_of_ms,
            age_ms: as_of_ms.map(|at| now_ms.saturating_sub(at).max(0)),
        }
    }
}

impl Controller {
    fn of(node: &Node<'_>) -> Self {
        let log = node.broker.metadata.as_ref();
        Self {
            name: node.name(),
            node_id: node.id(),
            metadata_end_offset: log.and_then(|log| log.end).map(|end| end.offset),
            metadata_as_of_ms: log.and_then(|log| log.as_of_ms),
        }
    }
}
