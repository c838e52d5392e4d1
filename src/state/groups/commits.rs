//! One view of the groups' commits, from however many brokers and replicas.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::lag::Lag;
use super::source_log::SourceLog;
use crate::base::units::MINUTE;
use crate::format::names::OFFSETS_TOPIC;
use crate::model::metadata::ClusterMetadata;
use crate::model::offsets::{Commit, Group, OffsetsLog};
use crate::state::{BrokerView, PartitionView};

/// A broker that holds commits, or the user who gave some.
#[derive(Debug, Default)]
struct Holder<'a> {
    cluster_id: Option<&'a str>,
    node_id: Option<i32>,
    groups: HashMap<&'a str, &'a Group>,
    /// `offsets.retention.minutes`, in milliseconds.
    retention_ms: Option<i64>,
}

/// What every known group has committed.
#[derive(Debug, Default)]
pub struct Commits<'a> {
    /// With the index of the holder, by group, topic and partition.
    commits: Vec<(u32, &'a Commit)>,
    holders: Vec<Arc<Holder<'a>>>,
    logs: Vec<&'a OffsetsLog>,
    /// The best metadata log of each cluster, by cluster id.
    metadata: HashMap<Option<&'a str>, &'a ClusterMetadata>,
}

/// What one group takes up in `__consumer_offsets`.
#[derive(Debug, Serialize)]
pub struct GroupShare<'a> {
    pub group: &'a str,
    pub offsets_partition: i32,
    pub records: u64,
    pub bytes: u64,
    /// Its part of all groups' bytes, from 0 to 1.
    pub share: f64,
    /// Its current commits, which is about what compaction would leave of its records.
    pub live_commits: usize,
}

impl<'a> Commits<'a> {
    /// The commits on `nodes`. Of several replicas of a partition of `__consumer_offsets` the
    /// leader's is used, or else the most recent one.
    pub fn of(nodes: &[BrokerView<'a>]) -> Self {
        let cluster_of = |node: &BrokerView<'a>| node.broker.cluster_id.as_deref();
        let metadata = nodes.iter().filter_map(|it| Some((cluster_of(it), it.metadata?))).collect();
        let mut all = Self { metadata, ..Self::default() };
        let mut best = BTreeMap::new();
        for (index, node) in nodes.iter().enumerate() {
            for log in node.broker.offsets.iter().flat_map(|offsets| &offsets.logs) {
                let leader = all.leader(cluster_of(node), OFFSETS_TOPIC, log.partition);
                let leads = leader.is_some() && leader == node.broker.node_id && log.faults == 0;
                let merit = (leads, log.leader_epoch, log.end_offset, Reverse(log.faults));
                let candidate = (merit, index, log);
                let best = best.entry((cluster_of(node), log.partition)).or_insert(candidate);
                if merit > best.0 {
                    *best = candidate;
                }
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            let Some(offsets) = &node.broker.offsets else { continue };
            let is_used =
                |partition| best.get(&(cluster_of(node), partition)).is_none_or(|it| it.1 == index);
            let commits = offsets.commits.iter().filter(|it| it.log_partition.is_none_or(is_used));
            let holder = all.holders.len() as u32;
            all.commits.extend(commits.map(|commit| (holder, commit)));
            let groups = offsets.groups.iter().filter(|group| is_used(group.log_partition));
            let settings = node.settings.resolve(None, node.broker.node_id);
            let minutes = settings.number("offsets.retention.minutes");
            all.holders.push(Arc::new(Holder {
                cluster_id: cluster_of(node),
                node_id: node.broker.node_id,
                groups: groups.map(|group| (&*group.name, group)).collect(),
                retention_ms: minutes.map(|minutes| minutes.saturating_mul(MINUTE)),
            }));
        }
        all.logs = best.into_values().map(|(_, _, log)| log).collect();
        all.commits.sort_by_key(|(_, commit)| name_of(commit));
        all
    }

    /// Adds commits from the user, which replace the disk's. Of two alike, the later counts.
    pub fn with_given(mut self, given: &'a [Commit]) -> Self {
        let given: HashMap<_, _> = given.iter().map(|commit| (name_of(commit), commit)).collect();
        self.commits.retain(|(_, commit)| !given.contains_key(&name_of(commit)));
        let holder = self.holders.len() as u32;
        self.holders.push(Arc::default());
        self.commits.extend(given.into_values().map(|commit| (holder, commit)));
        self.commits.sort_by_key(|(_, commit)| name_of(commit));
        self
    }

    /// Every commit, compared with its partition's leader among `logs`. Without the leader, the
    /// replica with the most recent records is used.
    pub fn lags<'l>(&self, logs: impl IntoIterator<Item = &'l PartitionView<'a>>) -> Lags<'a>
    where
        'a: 'l,
    {
        let mut replicas: HashMap<(&str, i32), Vec<&PartitionView<'a>>> = HashMap::new();
        for log in logs.into_iter().filter(|log| log.is_served()) {
            if let Some(partition) = log.partition.partition {
                replicas.entry((log.topic(), partition)).or_default().push(log);
            }
        }
        let (mut logs, mut places) = (Vec::new(), HashMap::new());
        let entry = |&(holder, commit): &(u32, &'a Commit)| {
            let (cluster_id, name) =
                (self.holders[holder as usize].cluster_id, (&*commit.topic, commit.partition));
            let log = replicas.get(&name).and_then(|replicas| {
                *places.entry((cluster_id, name)).or_insert_with(|| {
                    logs.push(self.source_among(replicas, cluster_id)?);
                    Some(logs.len() as u32 - 1)
                })
            });
            Entry { commit, holder, log }
        };
        let entries = self.commits.iter().map(entry).collect();
        Lags { entries, holders: self.holders.clone(), logs }
    }

    fn source_among(
        &self,
        replicas: &[&PartitionView<'a>],
        cluster_id: Option<&str>,
    ) -> Option<SourceLog<'a>> {
        let candidates = replicas.iter().filter_map(|log| {
            let (meta, partition) = (log.dir.meta.as_ref(), log.partition);
            let own = meta.and_then(|meta| meta.cluster_id.as_deref());
            let leader = self.leader(own, log.topic(), partition.partition?);
            let merit = (
                leader.is_some() && leader == meta.and_then(|meta| meta.node_id),
                partition.last_epoch.map(|start| start.epoch),
                partition.log_end_offset(),
                Reverse(partition.log_start_offset()),
            );
            own.zip(cluster_id)
                .is_none_or(|(own, theirs)| own == theirs)
                .then_some((merit, log, leader))
        });
        candidates
            .max_by_key(|(merit, ..)| *merit)
            .map(|(_, log, leader)| SourceLog::of(log, leader))
    }

    fn leader(&self, cluster_id: Option<&'a str>, topic: &str, partition: i32) -> Option<i32> {
        self.metadata.get(&cluster_id)?.lookup(topic, partition).assignment()?.leader()
    }

    /// The partitions of `__consumer_offsets` that the commits come from.
    pub fn offsets_logs(&self) -> &[&'a OffsetsLog] {
        &self.logs
    }

    /// How many partitions `__consumer_offsets` has: 0 if it does not exist, and `None` if no
    /// metadata log says.
    pub fn offsets_partitions(&self) -> Option<usize> {
        let of_cluster = |metadata: &&ClusterMetadata| match metadata.topics.get(OFFSETS_TOPIC) {
            Some(topic) => Some(topic.partition_count()),
            None => metadata.covers(OFFSETS_TOPIC).then_some(0),
        };
        self.metadata.values().map(of_cluster).reduce(|sum, it| Some(sum? + it?)).flatten()
    }

    /// What each group takes up in `__consumer_offsets`, the largest first.
    pub fn shares(&self) -> Vec<GroupShare<'a>> {
        let groups = || self.holders.iter().flat_map(|holder| holder.groups.values().copied());
        let total = groups().map(|group| group.bytes).fold(0, u64::saturating_add);
        let before =
            |test: &dyn Fn(&str) -> bool| self.commits.partition_point(|it| test(&it.1.group));
        let share = |group: &'a Group| GroupShare {
            group: &group.name,
            offsets_partition: group.log_partition,
            records: group.records,
            bytes: group.bytes,
            share: group.bytes as f64 / total.max(1) as f64,
            live_commits: before(&|name| name <= &*group.name)
                - before(&|name| name < &*group.name),
        };
        let mut shares: Vec<_> = groups().map(share).collect();
        shares.sort_unstable_by_key(|it| (Reverse(it.bytes), it.group));
        shares
    }
}

fn name_of(commit: &Commit) -> (&str, &str, i32) {
    (&commit.group, &commit.topic, commit.partition)
}

#[derive(Debug)]
struct Entry<'a> {
    commit: &'a Commit,
    holder: u32,
    log: Option<u32>,
}

/// Commits against their logs, by group, topic and partition.
///
/// A [`Lag`] is several times the size of its commit, so each is worked out when it is asked for.
#[derive(Debug, Default)]
pub struct Lags<'a> {
    entries: Vec<Entry<'a>>,
    holders: Vec<Arc<Holder<'a>>>,
    logs: Vec<SourceLog<'a>>,
}

impl Lags<'_> {
    /// Each commit against its log.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Lag> + Clone {
        self.entries.iter().map(|Entry { commit, holder, log }| {
            let holder = &self.holders[*holder as usize];
            let group = holder.groups.get(&*commit.group).copied();
            let lag = Lag::new(commit, log.map(|log| &self.logs[log as usize]));
            Lag { offsets_broker: holder.node_id, ..lag.in_group(group, holder.retention_ms) }
        })
    }

    /// Keeps the commits that `wanted` chooses. It is also told whether the commit's log is known.
    pub fn retain(&mut self, wanted: impl Fn(&Commit, bool) -> bool) {
        self.entries.retain(|entry| wanted(entry.commit, entry.log.is_some()));
    }

    /// Whether `group` has a commit here.
    pub fn has_group(&self, group: &str) -> bool {
        self.entries.binary_search_by_key(&group, |entry| &entry.commit.group).is_ok()
    }

    /// Whether there is no commit.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
