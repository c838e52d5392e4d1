//! Groups whose offsets live on another broker than the partitions that they read.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::{Node, Replicated};
use crate::state::groups::Lags;

/// A group that no one broker's files can tell about.
#[derive(Debug, Default, Serialize)]
pub struct RemoteGroup<'a> {
    pub group: &'a str,
    /// The ids of the brokers that hold its offsets.
    pub offsets_on: BTreeSet<i32>,
    /// The ids of the other brokers that hold partitions it reads.
    pub partitions_on: BTreeSet<i32>,
    /// The partitions that it has committed to, and those of them that no broker read here holds.
    pub partitions: usize,
    pub partitions_unread: usize,
    /// These three are over the partitions that were read.
    pub lag: i64,
    pub lost_records: i64,
    pub at_risk_from_ms: Option<i64>,
}

/// The groups of one cluster that read a partition which is not where their offsets are.
pub fn remote_groups<'a>(
    nodes: &[Node<'a>],
    partitions: &[Replicated<'a>],
    lags: &Lags<'_>,
) -> Vec<RemoteGroup<'a>> {
    let mut homes: HashMap<&'a str, BTreeSet<usize>> = HashMap::new();
    for (place, node) in nodes.iter().enumerate() {
        for commit in node.broker.offsets.iter().flat_map(|offsets| &offsets.commits) {
            homes.entry(&commit.group).or_default().insert(place);
        }
    }
    let id = |place: &usize| nodes[*place].broker.node_id;
    let mut groups: BTreeMap<&str, (bool, RemoteGroup<'a>)> = BTreeMap::new();
    for lag in lags.iter() {
        let Some((&group, home)) = homes.get_key_value(&*lag.group) else { continue };
        let (is_remote, sum) = groups.entry(group).or_insert_with(|| {
            let offsets_on = home.iter().filter_map(id).collect();
            (false, RemoteGroup { group, offsets_on, ..RemoteGroup::default() })
        });
        sum.partitions += 1;
        let key = (&*lag.topic, lag.partition);
        let Ok(found) = partitions.binary_search_by_key(&key, |at| (at.topic, at.partition)) else {
            sum.partitions_unread += 1;
            continue;
        };
        if partitions[found].replicas.is_empty() {
            sum.partitions_unread += 1;
            continue;
        }
        let holders = || partitions[found].replicas.iter().map(|replica| &replica.node);
        if !holders().any(|holder| home.contains(holder)) {
            *is_remote = true;
            sum.partitions_on.extend(holders().filter_map(id));
        }
        sum.lag = sum.lag.saturating_add(lag.lag.unwrap_or(0).max(0));
        sum.lost_records = sum.lost_records.saturating_add(lag.lost_records.unwrap_or(0));
        sum.at_risk_from_ms = sum.at_risk_from_ms.into_iter().chain(lag.at_risk_from_ms).min();
    }
    groups.into_values().filter_map(|(is_remote, group)| is_remote.then_some(group)).collect()
}
