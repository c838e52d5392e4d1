//! The replicas of each partition, side by side with what the metadata says about them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::metadata::{MetadataCopies, MetadataCopy};
use super::nodes::Node;
use crate::format::names::DirState;
use crate::model::Partition;
use crate::model::metadata::{Assignment, Lookup};
use crate::rules::truncation::EpochLog;

/// One partition of the cluster. Its lists are `None` where no metadata knows the partition.
#[derive(Debug, Serialize)]
pub struct Replicated<'a> {
    pub name: Cow<'a, str>,
    pub topic: &'a str,
    pub partition: i32,
    /// The brokers that the best metadata assigns it to, whether or not they were read.
    pub assigned: Option<&'a [i32]>,
    pub leader: Option<i32>,
    pub isr: Option<&'a [i32]>,
    pub elr: Option<&'a [i32]>,
    pub adding: Option<&'a [i32]>,
    pub removing: Option<&'a [i32]>,
    /// The leader; or, without one, the replica whose election keeps the most recent records.
    pub best_replica: Option<i32>,
    /// The assigned brokers that were read in full and have no directory for it.
    pub missing_on: Vec<i32>,
    pub replicas: Vec<Replica<'a>>,
    /// `None` if the partition does not exist, or if no metadata knows it.
    #[serde(skip)]
    pub assignment: Option<&'a Assignment>,
    /// The copy of the metadata that answered for this partition.
    #[serde(skip)]
    pub source: Option<MetadataCopy<'a>>,
}

/// One broker's copy of a partition.
#[derive(Debug, Serialize)]
pub struct Replica<'a> {
    /// The index of its node in [`super::Cluster::nodes`].
    #[serde(skip)]
    pub node: usize,
    pub broker: Option<i32>,
    pub role: Option<Role>,
    pub log_start_offset: Option<i64>,
    pub log_end_offset: Option<i64>,
    pub leader_epoch: Option<i32>,
    pub segments: usize,
    pub log_bytes: u64,
    /// How many offsets of the best replica are lost if this replica is elected instead.
    pub lost_if_elected: Option<u64>,
    #[serde(skip)]
    pub held: &'a Partition,
    /// `None` if the input lacks its leader epochs or its end, or if it is of an earlier topic with
    /// the same name.
    #[serde(skip)]
    pub log: Option<EpochLog>,
}

/// What a replica is, according to the best metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Leader,
    InSync,
    OutOfSync,
    /// The partition has no leader.
    Offline,
    /// The partition is not assigned to this broker, or no longer exists.
    Orphan,
}

impl Role {
    /// The role of the copy on `broker`. `assignment` is `None` if the partition does not exist.
    pub fn of(assignment: Option<&Assignment>, broker: i32) -> Self {
        match assignment.filter(|assignment| assignment.replicas.contains(&broker)) {
            None => Self::Orphan,
            Some(assignment) if assignment.leader == broker => Self::Leader,
            Some(assignment) if assignment.leader().is_none() => Self::Offline,
            Some(assignment) if assignment.isr.contains(&broker) => Self::InSync,
            Some(_) => Self::OutOfSync,
        }
    }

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

impl Replica<'_> {
    /// Whether the scan found a batch or a file of this replica that cannot be read.
    pub fn is_damaged(&self) -> bool {
        self.held.problems.iter().any(|problem| problem.unreadable)
            || self.held.segments.iter().any(|segment| !segment.log.damage.is_empty())
    }
}

impl<'a> Replicated<'a> {
    /// Its topic and number.
    pub fn key(&self) -> (&'a str, i32) {
        (self.topic, self.partition)
    }

    /// The copy on one broker, if it is in the input.
    pub fn replica_on(&self, broker: i32) -> Option<&Replica<'a>> {
        self.replicas.iter().find(|replica| replica.broker == Some(broker))
    }

    /// The copy that clients read: the leader's, or without a leader the best replica's. `None` if
    /// that copy is not in the input.
    pub fn leading_replica(&self) -> Option<&Replica<'a>> {
        self.replica_on(self.best_replica?)
    }

    /// Whether the partition exists and has no leader.
    pub fn is_leaderless(&self) -> bool {
        self.assignment.is_some() && self.leader.is_none()
    }

    /// How far apart the smallest and the largest replica are.
    pub fn spread_bytes(&self) -> u64 {
        let sizes = || self.replicas.iter().map(|replica| replica.log_bytes);
        sizes().max().unwrap_or(0) - sizes().min().unwrap_or(0)
    }

    /// The highest log end of any replica.
    pub fn log_end_offset(&self) -> Option<i64> {
        self.replicas.iter().filter_map(|replica| replica.log_end_offset).max()
    }

    /// Whether the replicas differ in start, end or size, or one is out of sync or an orphan.
    pub fn differs(&self) -> bool {
        let shape = |r: &Replica<'_>| (r.log_start_offset, r.log_end_offset, r.log_bytes);
        self.replicas.iter().any(|replica| {
            shape(replica) != shape(&self.replicas[0])
                || matches!(replica.role, Some(Role::OutOfSync | Role::Orphan))
        })
    }

    /// The replica with the most recent records. An eligible replica that is not in the input comes
    /// before one that is in the input and is not eligible.
    fn choose_replica(&self) -> Option<i32> {
        let eligible = self.assignment.map_or(&[][..], |it| match (&it.isr[..], &it.elr[..]) {
            ([], []) => &it.last_known_elr,
            ([], elr) => elr,
            (isr, _) => isr,
        });
        let candidates = self.replicas.iter().filter(|it| it.role != Some(Role::Orphan));
        let rank = |replica: &Replica<'_>| {
            let id = replica.broker?;
            let is_eligible = eligible.contains(&id);
            let recency = replica.log.as_ref()?.recency();
            Some((recency, !replica.is_damaged(), is_eligible, std::cmp::Reverse(id)))
        };
        let newest = candidates.filter_map(rank).max().map(|(.., id)| id.0);
        let is_unread = |id: &i32| {
            !self.missing_on.contains(id) && self.replica_on(*id).is_none_or(|it| it.log.is_none())
        };
        let unread = eligible.iter().copied().find(is_unread);
        newest.filter(|id| eligible.contains(id)).or(unread).or(newest)
    }
}

/// The index of a node, and its directory of some partition.
type Held<'a> = (usize, &'a Partition);

/// Every partition of a cluster that was asked for, by topic and number.
pub fn side_by_side<'a>(nodes: &[Node<'a>], copies: &MetadataCopies<'a>) -> Vec<Replicated<'a>> {
    let mut all: BTreeMap<(&'a str, i32), Vec<Held<'a>>> = BTreeMap::new();
    for (index, node) in nodes.iter().enumerate() {
        for (_, held) in node.broker.partitions() {
            let is_served = held.state == DirState::Live && !held.is_metadata_log();
            if let Some(key) = held.topic.as_deref().zip(held.partition).filter(|_| is_served) {
                all.entry(key).or_default().push((index, held));
            }
        }
    }
    let is_asked = |topic: &str| {
        let asks = |node: &Node<'_>| {
            let dirs = &node.broker.dirs;
            (dirs.is_empty() || dirs.iter().any(|dir| dir.whole))
                && node.broker.topic_filter.as_ref().is_none_or(|it| it.is_match(topic))
        };
        nodes.iter().any(asks)
    };
    for (name, topic) in copies.best().iter().flat_map(|copy| &copy.metadata.topics) {
        for number in topic.partitions.keys().take(if is_asked(name) { usize::MAX } else { 0 }) {
            all.entry((name, *number)).or_default();
        }
    }
    let whole: BTreeMap<i32, &Node<'a>> =
        nodes.iter().filter(|it| it.is_whole()).filter_map(|it| Some((it.id()?, it))).collect();
    let all: Vec<_> = all.into_iter().collect();
    all.into_par_iter().map(|(key, held)| replicated(key, &held, nodes, &whole, copies)).collect()
}

fn replicated<'a>(
    (topic, partition): (&'a str, i32),
    held: &[Held<'a>],
    nodes: &[Node<'a>],
    whole: &BTreeMap<i32, &Node<'a>>,
    copies: &MetadataCopies<'a>,
) -> Replicated<'a> {
    let (lookup, source) = copies.lookup(topic, partition).unzip();
    let assignment = lookup.and_then(Lookup::assignment);
    let topic_id = source.and_then(|it| it.metadata.topics.get(topic)).map(|it| it.id.as_str());
    let replica = |&(node, held): &Held<'a>| {
        let broker = nodes[node].id();
        let ids = topic_id.filter(|id| !id.is_empty()).zip(held.topic_id.as_deref());
        let is_current = ids.is_none_or(|(current, own)| current == own);
        let has_contents = nodes[node].capture.listing.is_none();
        Replica {
            node,
            broker,
            role: source.and(broker).map(|id| Role::of(assignment, id)),
            log_start_offset: held.log_start_offset(),
            log_end_offset: held.log_end_offset(),
            leader_epoch: held.last_epoch.map(|start| start.epoch),
            segments: held.segments.len(),
            log_bytes: held.log_bytes(),
            lost_if_elected: None,
            held,
            log: epoch_log(held).filter(|_| is_current && has_contents),
        }
    };
    let replicas: Vec<Replica<'a>> = held.iter().map(replica).collect();
    let is_missing = |id: &i32| {
        whole.get(id).is_some_and(|node| node.shows(topic))
            && replicas.iter().all(|replica| replica.broker != Some(*id))
    };
    let list =
        |field: fn(&'a Assignment) -> &'a [i32]| source.map(|_| assignment.map_or(&[][..], field));
    let assigned = list(|it| &it.replicas);
    let name = held.first().map(|(_, held)| Cow::from(&held.name));
    let mut it = Replicated {
        name: name.unwrap_or_else(|| format!("{topic}-{partition}").into()),
        topic,
        partition,
        assigned,
        leader: assignment.and_then(Assignment::leader),
        isr: list(|it| &it.isr),
        elr: list(|it| &it.elr),
        adding: list(|it| &it.adding),
        removing: list(|it| &it.removing),
        best_replica: None,
        missing_on: assigned.unwrap_or_default().iter().copied().filter(is_missing).collect(),
        replicas,
        assignment,
        source,
    };
    it.best_replica = it.leader.or_else(|| it.choose_replica());
    if let Some(best) = it.leading_replica().and_then(|replica| replica.log.clone()) {
        for replica in it.replicas.iter_mut().filter(|it| it.role != Some(Role::Orphan)) {
            replica.lost_if_elected = replica.log.as_ref().map(|own| best.loss_if_elected(own));
        }
    }
    it
}

/// The epochs and offsets of a directory, if the input has them.
pub(super) fn epoch_log(partition: &Partition) -> Option<EpochLog> {
    Some(EpochLog {
        epochs: partition.leader_epochs()?,
        start_offset: partition.log_start_offset()?,
        end_offset: partition.log_end_offset()?,
    })
}
