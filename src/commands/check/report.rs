//! The result of a check: a scan's document, with each partition's load and each node's start.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;

use super::answer::Answer;
use super::checked::Checked;
use super::forecast::is_assigned;
use super::{Audits, Extent, node};
use crate::findings::audit::of_audit;
use crate::findings::files::time_index;
use crate::findings::overview::{DirSummary, Overview, TopicSummary};
use crate::findings::scan::is_about_retention;
use crate::findings::start::{Starting, gaps};
use crate::findings::{Finding, Unchecked, cluster};
use crate::ingest::audit::Audit;
use crate::model::{Broker, Depth, ListingFacts, Origin, Partition};
use crate::source::{Disk, Mount, access};
use crate::state::cluster::{
    ClusterSummary, Clusters, Comparison, ConfiguredDir, Node, Restart, config_of,
};
use crate::state::{BrokerView, Inputs};

/// A check's report. It serialises as the document's fields, except for the conclusion.
#[derive(Debug, Serialize)]
pub struct Report<'a> {
    pub now_ms: i64,
    pub depth: Depth,
    /// Only what the next start reads was read.
    pub startup: bool,
    pub bytes_read: u64,
    /// The limits of the input, if it is a listing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<ListingFacts>,
    /// One for each node, the worst first.
    pub starts: Vec<Answer>,
    /// The clusters of which the input shows more than one node.
    pub clusters: Vec<ClusterSummary<'a>>,
    pub log_dirs: Vec<DirSummary<'a>>,
    pub topics: Vec<TopicSummary<'a>>,
    pub partitions: Vec<Checked<'a>>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub unchecked: Vec<Unchecked>,
}

impl<'a> Report<'a> {
    /// Judges inputs that [`super::read`] has read. `nodes` and `clusters` are those of `inputs`.
    pub fn new(
        disk: &Disk,
        inputs: &'a Inputs,
        nodes: &[BrokerView<'a>],
        clusters: &'a Clusters<'a>,
        audits: Audits,
    ) -> Self {
        let scan = Overview::new(inputs, nodes, None);
        let mut findings = scan.findings.into_owned();
        findings.retain(|it| !is_about_retention(it) || it.code == &time_index::CODE);

        let owners = nodes.iter().flat_map(|node| node.broker.partitions().map(move |_| node));
        let tasks: Vec<_> = owners.zip(scan.partitions).zip(audits.partitions).collect();
        let check = |((node, assessment), audit): ((&BrokerView<'a>, _), Option<Audit>)| {
            let checked = Checked::new(disk, audits.extent, node, assessment, audit.as_ref());
            let (log, audit) = (checked.log(), audit.unwrap_or_default());
            let mut found = of_audit(log.partition, &audit);
            found.extend(gaps::find(log, audit.gaps, is_assigned(node, log.partition)));
            found.iter_mut().for_each(|it| it.broker = checked.node_id.filter(|_| nodes.len() > 1));
            (checked, found)
        };
        let (partitions, found): (Vec<_>, Vec<_>) = tasks.into_par_iter().map(check).unzip();
        findings.extend(found.into_iter().flatten());

        let loaded_ends = loaded_ends(&partitions);
        let loaded_end = |partition: &Partition| loaded_ends.get(&(partition as *const _)).copied();
        let restarts: Vec<_> = clusters.0.iter().map(|it| it.restart(&loaded_end)).collect();
        cluster::add(&mut findings, clusters, &restarts);
        let mut unchecked = cluster::unchecked(clusters);

        let (mut rest, mut starts) = (&partitions[..], Vec::new());
        for view in nodes {
            let own = rest.split_off(..view.broker.partitions().count()).unwrap_or_default();
            // An older capture of a node has no start of its own.
            let Some(start) = starting(disk, view, clusters, &restarts) else { continue };
            let answer = node::judge(disk, &start, own, &mut findings);
            unchecked.extend(node::unchecked(&start, &answer));
            starts.push(answer);
        }
        starts.sort_by_key(|answer| std::cmp::Reverse((answer.outcome, answer.lost_records)));
        Self {
            now_ms: scan.now_ms,
            depth: scan.depth,
            startup: audits.extent == Extent::Startup,
            bytes_read: disk.bytes_read(),
            listing: scan.listing,
            starts,
            clusters: Comparison::of(clusters, &restarts, &Default::default()).clusters,
            log_dirs: scan.log_dirs,
            topics: scan.topics,
            partitions,
            findings,
            unchecked,
        }
    }
}

/// The log end of each directory that its next start cuts.
fn loaded_ends(partitions: &[Checked<'_>]) -> HashMap<*const Partition, i64> {
    let end = |checked: &Checked<'_>| {
        let (partition, end) =
            (checked.log().partition, checked.next_start.as_ref()?.end_offset()?);
        (Some(end) < partition.log_end_offset()).then_some((partition as *const _, end))
    };
    partitions.iter().filter_map(end).collect()
}

/// Gathers what the start of one node depends on.
fn starting<'c, 'a>(
    disk: &Disk,
    view: &'c BrokerView<'a>,
    clusters: &'c Clusters<'a>,
    restarts: &'c [Restart<'c, 'a>],
) -> Option<Starting<'c, 'a>> {
    let is_own = |node: &&Node<'a>| std::ptr::eq(node.broker, view.broker);
    let (cluster, restart, node) = (clusters.0.iter().zip(restarts))
        .find_map(|(it, restart)| Some((it, restart, it.nodes.iter().find(is_own)?)))?;
    let all: Vec<&Broker> =
        clusters.0.iter().flat_map(|it| &it.nodes).map(|it| it.broker).collect();
    let dirs = || view.broker.dirs.iter().filter(|dir| dir.is_brokers);
    let config = config_of(view.broker, &all, view.settings.node_configs());
    let config = config.filter(|_| dirs().next().is_some());
    let configured = config.map_or(Vec::new(), |config| {
        ConfiguredDir::all(config, view.broker, |dir, path| Mount::of(disk, dir).exists(path))
    });
    let local = dirs().filter(|_| view.capture.origin == Origin::Directory);
    let denied = local.filter_map(|dir| Some((dir, access::denied(dir)?))).collect();
    Some(Starting { view, node, cluster, restart, clusters, config, configured, denied })
}
