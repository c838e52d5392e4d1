//! Several brokers side by side, and one broker at two times.

mod assignment;
mod balance;
pub mod captures;
mod growth;
mod readers;
mod replicas;

use std::collections::BTreeMap;

pub use assignment::ORPHAN;
pub use balance::BrokerLoad;
pub use captures::CapturesByBroker;
pub use growth::{Course, Growth, PartitionChange};
use rayon::prelude::*;
pub use readers::RemoteGroup;
pub use replicas::{Replica, Replicated, Role};
use serde::Serialize;

use crate::findings::{Code, Finding};
use crate::state::BrokerView;
use crate::state::groups::Lag;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&ORPHAN, &balance::DISK_SKEW];

/// What only several looks together can show.
#[derive(Debug, Default, Serialize)]
pub struct Comparison<'a> {
    /// Those of which more than one broker was read.
    pub clusters: Vec<Cluster<'a>>,
    /// For each broker that was read at more than one time.
    pub growth: Vec<Growth<'a>>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// The brokers that share a cluster id, or that have none.
#[derive(Debug, Serialize)]
pub struct Cluster<'a> {
    pub cluster_id: Option<&'a str>,
    /// By node id.
    pub brokers: Vec<BrokerLoad<'a>>,
    /// By topic and number.
    pub partitions: Vec<Replicated<'a>>,
    /// By name.
    pub groups: Vec<RemoteGroup<'a>>,
}

impl<'a> Comparison<'a> {
    /// Compares the brokers of each cluster, and each broker with its own past. `lags` are those
    /// of the newest looks.
    pub fn of(looks: &CapturesByBroker<'a>, lags: &[Lag]) -> Self {
        let growth = |(place, earliest): &(usize, BrokerView<'a>)| {
            Growth::between(earliest, &looks.latest[*place])
        };
        let mut comparison =
            Self { growth: looks.earliest.par_iter().map(growth).collect(), ..Self::default() };
        let mut clusters: BTreeMap<Option<&'a str>, Vec<&BrokerView<'a>>> = BTreeMap::new();
        for node in &looks.latest {
            clusters.entry(node.broker.cluster_id.as_deref()).or_default().push(node);
        }
        for (cluster_id, mut nodes) in clusters {
            nodes.sort_by_key(|node| node.broker.node_id);
            let partitions = replicas::side_by_side(&nodes);
            comparison.findings.extend(assignment::orphans(&nodes, &partitions));
            if nodes.len() > 1 {
                let mut brokers: Vec<_> =
                    nodes.par_iter().map(|node| BrokerLoad::of(node)).collect();
                balance::tell_apart(&mut brokers, &nodes);
                let weighed = balance::weigh(&mut brokers);
                // A few partitions that were picked out say nothing about a broker's share.
                if nodes.iter().all(|node| captures::is_of_everything(node)) {
                    comparison.findings.extend(weighed);
                }
                let groups = readers::remote_groups(&nodes, &partitions, lags);
                comparison.clusters.push(Cluster { cluster_id, brokers, partitions, groups });
            }
        }
        comparison
    }
}
