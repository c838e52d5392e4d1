//! One view of the groups' commits, from however many brokers and replicas.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::lag::Lag;
use crate::commands::groups::Writer;
use crate::findings::Finding;
use crate::model::Broker;
use crate::model::offsets::{Commit, Group, GroupOffsets, OffsetsLog};
use crate::state::{Inputs, PartitionView};

/// The broker that a commit was read from, as far as it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Source<'a> {
    cluster_id: Option<&'a str>,
    node_id: Option<i32>,
}

impl<'a> Source<'a> {
    fn of(broker: &'a Broker) -> Self {
        Self { cluster_id: broker.cluster_id.as_deref(), node_id: broker.node_id }
    }
}

/// What every known group has committed.
#[derive(Debug, Default)]
pub struct Commits<'a> {
    commits: Vec<(Source<'a>, &'a Commit)>,
    groups: Vec<(Source<'a>, &'a Group)>,
    logs: Vec<&'a OffsetsLog>,
}

impl<'a> Commits<'a> {
    /// The commits on all brokers of a case. Where several hold a partition of
    /// `__consumer_offsets`, the replica that reaches furthest speaks for it.
    pub fn of(case: &'a Inputs) -> Self {
        let brokers = case.captures.iter().flat_map(|capture| &capture.brokers);
        let states: Vec<(Source<'a>, &GroupOffsets)> =
            brokers.filter_map(|b| Some((Source::of(b), b.offsets.as_ref()?))).collect();
        let mut furthest: BTreeMap<_, (usize, &OffsetsLog)> = BTreeMap::new();
        for (index, (source, offsets)) in states.iter().enumerate() {
            for log in &offsets.logs {
                let best =
                    furthest.entry((source.cluster_id, log.partition)).or_insert((index, log));
                let merit = |log: &OffsetsLog| (log.end_offset, Reverse(log.faults));
                if merit(log) > merit(best.1) {
                    *best = (index, log);
                }
            }
        }
        let mut all = Self::default();
        for (index, (source, offsets)) in states.into_iter().enumerate() {
            let speaks = |partition| {
                furthest.get(&(source.cluster_id, partition)).is_none_or(|best| best.0 == index)
            };
            let commits = offsets.commits.iter().filter(|c| c.log_partition.is_none_or(speaks));
            all.commits.extend(commits.map(|commit| (source, commit)));
            let groups = offsets.groups.iter().filter(|group| speaks(group.log_partition));
            all.groups.extend(groups.map(|group| (source, group)));
        }
        all.logs = furthest.into_values().map(|(_, log)| log).collect();
        all
    }

    /// Adds commits from the user, which replace the disk's. Of two alike, the later counts.
    pub fn with_given(mut self, given: &'a [Commit]) -> Self {
        let given: HashMap<_, _> = given.iter().map(|commit| (name_of(commit), commit)).collect();
        self.commits.retain(|(_, commit)| !given.contains_key(&name_of(commit)));
        self.commits.extend(given.into_values().map(|commit| (Source::default(), commit)));
        self
    }

    /// The `consumer-lost-records` and `consumer-at-risk` findings of `logs`, under the settings
    /// that they were judged by. The logs may be those of one broker or of many.
    pub fn findings<'l, 'm: 'l>(
        &self,
        logs: impl IntoIterator<Item = &'l PartitionView<'m>>,
    ) -> Vec<Finding> {
        self.lags(logs).iter().flat_map(Lag::findings).collect()
    }

    /// Every commit, set against the replica of its partition that reaches furthest.
    pub fn lags<'l, 'm: 'l>(
        &self,
        logs: impl IntoIterator<Item = &'l PartitionView<'m>>,
    ) -> Vec<Lag> {
        let mut replicas: HashMap<(&str, i32), Vec<&PartitionView<'_>>> = HashMap::new();
        for log in logs.into_iter().filter(|log| log.is_served()) {
            if let Some(partition) = log.partition.partition {
                replicas.entry((log.topic(), partition)).or_default().push(log);
            }
        }
        let members: HashMap<_, _> =
            self.groups.iter().map(|(source, g)| ((*source, &g.name), g.members)).collect();
        let lag = |(source, commit): &(Source<'a>, &Commit)| {
            let in_cluster = |log: &&&PartitionView<'_>| {
                let own = log.dir.meta.as_ref().and_then(|meta| meta.cluster_id.as_deref());
                own.zip(source.cluster_id).is_none_or(|(own, theirs)| own == theirs)
            };
            let known = replicas.get(&(&*commit.topic, commit.partition));
            let log = known.into_iter().flatten().filter(in_cluster).max_by_key(|log| {
                (log.partition.log_end_offset(), Reverse(log.partition.log_start_offset()))
            });
            let members = members.get(&(*source, &commit.group)).copied();
            Lag { members, offsets_broker: source.node_id, ..Lag::new(commit, log.copied()) }
        };
        let mut commits: Vec<_> = self.commits.iter().collect();
        commits.sort_by_key(|(_, commit)| name_of(commit));
        commits.into_iter().map(lag).collect()
    }

    /// The partitions of `__consumer_offsets` that the commits come from.
    pub fn offsets_logs(&self) -> impl Iterator<Item = &'a OffsetsLog> {
        self.logs.iter().copied()
    }

    /// What each group takes up in `__consumer_offsets`, the largest first.
    pub fn writers(&self) -> Vec<Writer> {
        let mut live: HashMap<&str, usize> = HashMap::new();
        self.commits.iter().for_each(|(_, commit)| *live.entry(&commit.group).or_default() += 1);
        let total = self.groups.iter().map(|(_, group)| group.bytes).fold(0, u64::saturating_add);
        let writer = |(_, group): &(Source<'_>, &Group)| Writer {
            group: group.name.to_string(),
            offsets_partition: group.log_partition,
            records: group.records,
            bytes: group.bytes,
            share: group.bytes as f64 / total.max(1) as f64,
            live_commits: live.get(&*group.name).copied().unwrap_or(0),
        };
        let mut writers: Vec<Writer> = self.groups.iter().map(writer).collect();
        writers.sort_by_key(|writer| Reverse(writer.bytes));
        writers
    }
}

fn name_of(commit: &Commit) -> (&str, &str, i32) {
    (&commit.group, &commit.topic, commit.partition)
}
