//! The replicas of each partition, side by side.

use rayon::prelude::*;
use serde::Serialize;

use super::assignment::{AssignmentStatus, Assignments};
use crate::format::names::DirState;
use crate::model::Partition;
use crate::state::BrokerView;

/// One partition, on every broker that was read and holds it.
#[derive(Debug, Serialize)]
pub struct Replicated<'a> {
    pub name: &'a str,
    pub topic: &'a str,
    pub partition: i32,
    /// The brokers that the newest metadata gives it to, read or not.
    pub assigned: Option<&'a [i32]>,
    pub replicas: Vec<Replica<'a>>,
    /// `None` if no metadata log was read that can tell.
    #[serde(skip)]
    pub standing: Option<AssignmentStatus<'a>>,
}

/// One broker's copy of a partition.
#[derive(Debug, Serialize)]
pub struct Replica<'a> {
    /// The place of its broker among those of the cluster.
    #[serde(skip)]
    pub node: usize,
    pub broker: Option<i32>,
    pub role: Option<Role>,
    pub log_start_offset: Option<i64>,
    pub log_end_offset: Option<i64>,
    pub leader_epoch: Option<i32>,
    pub segments: usize,
    pub log_bytes: u64,
    #[serde(skip)]
    pub held: &'a Partition,
}

/// What a replica is by the newest metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Leader,
    InSync,
    OutOfSync,
    /// The partition has no leader, as after the last of its brokers has stopped.
    Offline,
    /// The partition is not assigned to this broker, or no longer exists.
    Orphan,
}

impl Role {
    /// Its name in a table.
    pub fn label(self) -> &'static str {
        match self {
            Self::Leader => "leader",
            Self::InSync => "in sync",
            Self::OutOfSync => "out of sync",
            Self::Offline => "offline",
            Self::Orphan => "orphan",
        }
    }
}

impl Replicated<'_> {
    /// How far apart the smallest and the largest replica are.
    pub fn spread_bytes(&self) -> u64 {
        let sizes = || self.replicas.iter().map(|replica| replica.log_bytes);
        sizes().max().unwrap_or(0) - sizes().min().unwrap_or(0)
    }

    /// The highest log end of any replica.
    pub fn log_end_offset(&self) -> Option<i64> {
        self.replicas.iter().filter_map(|replica| replica.log_end_offset).max()
    }

    /// Whether the replicas start, end or weigh differently, or one is not as it should be.
    pub fn differs(&self) -> bool {
        let shape = |r: &Replica<'_>| (r.log_start_offset, r.log_end_offset, r.log_bytes);
        self.replicas.iter().any(|replica| {
            shape(replica) != shape(&self.replicas[0])
                || matches!(replica.role, Some(Role::OutOfSync | Role::Orphan))
        })
    }
}

/// A topic and a number, the place of a node that holds them, and its directory.
type Held<'a> = ((&'a str, i32), usize, &'a Partition);

/// Every partition of one cluster's `nodes`, by topic and number.
pub fn side_by_side<'a>(nodes: &[&BrokerView<'a>]) -> Vec<Replicated<'a>> {
    let mut all: Vec<Held<'a>> = Vec::new();
    for (place, node) in nodes.iter().enumerate() {
        for (_, held) in node.broker.partitions() {
            let is_served = held.state == DirState::Live && !held.is_metadata_log();
            let key = held.topic.as_deref().zip(held.partition).filter(|_| is_served);
            all.extend(key.map(|key| (key, place, held)));
        }
    }
    all.par_sort_unstable_by_key(|(key, place, _)| (*key, *place));
    let assignments = Assignments::of(nodes);
    let replicated = |copies: &[Held<'a>]| {
        let ((topic, partition), _, first) = copies[0];
        let standing = assignments.standing(topic, partition, copies.iter().map(|copy| copy.1));
        let replica = |&(_, node, held): &Held<'a>| {
            let broker = nodes[node].broker.node_id;
            Replica {
                node,
                broker,
                role: standing.zip(broker).map(|(standing, id)| standing.role_of(id)),
                log_start_offset: held.log_start_offset(),
                log_end_offset: held.log_end_offset(),
                leader_epoch: held.last_epoch.map(|start| start.epoch),
                segments: held.segments.len(),
                log_bytes: held.log_bytes(),
                held,
            }
        };
        Replicated {
            name: &first.name,
            topic,
            partition,
            assigned: standing.map(|standing| standing.replicas()),
            replicas: copies.iter().map(replica).collect(),
            standing,
        }
    };
    all.par_chunk_by(|a, b| a.0 == b.0).map(replicated).collect()
}
