//! A workload from the disks that were read: each replica at its own rate and batch size.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::inflow;
use super::stored::{StoredLog, require_sizes, shows_segments};
use super::workload::{Given, Host, Inflow, RateSource, Replica, Topic, Volume, Workload};
use crate::base::amount::Amount;
use crate::base::error::Result;
use crate::base::units::MIB;
use crate::model::{Broker, LogDir};
use crate::rules::steady::{Footprint, Ratio};
use crate::settings::{Level, Origin, Scope, Settings};
use crate::state::cluster::Clusters;
use crate::state::traffic::CaptureClock;
use crate::state::{BrokerView, PartitionView};

impl Workload {
    /// The topics that `nodes` hold. Each takes its settings from the first node that holds it.
    pub fn measured(nodes: &[BrokerView<'_>], given: &Given) -> Result<Self> {
        require_sizes(nodes)?;
        let mut workload =
            Self { now_ms: nodes.iter().map(|node| node.now_ms).max(), ..Self::default() };
        let mut topics: BTreeMap<String, Topic> = BTreeMap::new();
        let clusters = Clusters::of(nodes);
        let controllers =
            clusters.0.iter().flat_map(|it| &it.nodes).filter(|it| it.is_dedicated_controller);
        let controllers: Vec<_> = controllers.map(|it| std::ptr::from_ref(it.broker)).collect();
        for node in nodes.iter().filter(|it| !controllers.contains(&std::ptr::from_ref(it.broker)))
        {
            let (host, logs) = (workload.hosts.len(), node.logs());
            let clock = CaptureClock::of(node);
            for dirs in filesystems(node.broker) {
                let own =
                    || logs.iter().filter(|log| dirs.iter().any(|dir| std::ptr::eq(*dir, log.dir)));
                let served: Vec<_> = own().filter(|log| log.is_served()).collect();
                let place = workload.volumes.len();
                let replicas: Vec<_> =
                    served.par_iter().map(|log| replica(node, log, &clock, place)).collect();
                for (log, replica) in served.iter().zip(replicas) {
                    let defined = || {
                        Topic::defined(
                            Some(log.topic()),
                            &node.settings,
                            node.broker.node_id,
                            given,
                        )
                    };
                    topics
                        .entry(log.topic().to_owned())
                        .or_insert_with(defined)
                        .stored
                        .push(replica);
                }
                workload.volumes.push(volume(node, &dirs, own(), host));
            }
            if workload.volumes.last().is_some_and(|volume| volume.host == host) {
                workload.hosts.push(Host { name: host_name(node.broker) });
            }
        }
        workload.topics = topics.into_values().map(|topic| topic.with_given(given)).collect();
        workload.spread(nodes.first().map_or(&Settings::default(), |node| &node.settings), given)
    }

    /// The workloads before and after a pull request, whose two sets of definitions are among the
    /// settings of `old` and `new`. `wanted` chooses among the topics that they name.
    pub fn reviewed(
        old: &[BrokerView<'_>],
        new: &mut [BrokerView<'_>],
        given: &Given,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<[Self; 2]> {
        let (Some(first_old), Some(first_new)) = (old.first(), new.first()) else {
            return Ok([Self::default(), Self::default()]);
        };
        let [old_names, new_names] =
            [first_old, first_new].map(|node| defined_names(&node.settings, &wanted));
        for node in new.iter_mut() {
            forget_applied(&mut node.settings, &first_old.settings, &old_names);
        }
        let mut before = Self::measured(old, given)?;
        let mut after = Self::measured(new, given)?;
        after.topics.retain(|topic| {
            topic.name.as_ref().is_none_or(|n| new_names.contains(n) || !old_names.contains(n))
        });
        after.keep_writes_of(&before);
        before.add_unread(&old_names, &old[0], &old_names, given);
        after.add_unread(&new_names, &new[0], &old_names, given);
        Ok([before.spread(&old[0].settings, given)?, after.spread(&new[0].settings, given)?])
    }

    /// Gives the replicas the writes that they have in `old`, which is the same disks under the
    /// settings in force. A rate that was estimated from the new settings would be wrong.
    pub fn keep_writes_of(&mut self, old: &Self) {
        for topic in &mut self.topics {
            if let Ok(found) = old.topics.binary_search_by(|old| old.name.cmp(&topic.name)) {
                topic.regrow_from(&old.topics[found]);
            }
        }
    }

    /// Adds those of `names` that no disk holds. One that exists already and has no rate is taken to
    /// live on other brokers.
    fn add_unread(
        &mut self,
        names: &BTreeSet<String>,
        node: &BrokerView<'_>,
        existing: &BTreeSet<String>,
        given: &Given,
    ) {
        let read: BTreeSet<_> = self.topics.iter().filter_map(|topic| topic.name.clone()).collect();
        for name in names.difference(&read) {
            let topic = Topic::defined(Some(name), &node.settings, node.broker.node_id, given);
            let elsewhere = existing.contains(name) && topic.inflow.load.traffic.is_none();
            self.topics.push(Topic { elsewhere, ..topic });
        }
        self.topics.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

/// The topics that a file defines.
fn defined_names(settings: &Settings, wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let defined =
        settings.topics().filter(|(name, topic)| topic.named_at.is_some() && wanted(name));
    defined.map(|(name, _)| name.to_owned()).collect()
}

/// The disk shows the overrides that the old definitions made. Without this, one that the new
/// definitions remove would live on through the disk.
fn forget_applied(new: &mut Settings, old: &Settings, names: &BTreeSet<String>) {
    for name in names {
        for setting in old.resolve(Some(name), None).governing() {
            let mut all = setting.beaten.iter().chain([&setting.winner]);
            if all.any(|value| value.level == Level::Topic && value.origin != Origin::Disk) {
                new.add_from_disk(Scope::Topic(name), setting.key().name, None, None);
            }
        }
    }
}

impl Topic {
    /// Counts the partitions and copies that were seen, and lets given rates beat measured ones.
    fn with_given(mut self, given: &Given) -> Self {
        let mut copies = BTreeMap::<_, u64>::new();
        self.stored.iter().for_each(|replica| *copies.entry(replica.partition).or_default() += 1);
        if !self.partitions_known {
            self.partitions = self.partitions.max(copies.len() as u64);
        }
        self.replicas = self.replicas.max(copies.into_values().max().unwrap_or(1));
        for replica in &mut self.stored {
            let measured = std::mem::take(&mut replica.inflow);
            replica.inflow = given.inflow(self.name.as_deref(), self.partitions, measured);
            replica
                .measured_over_ms
                .take_if(|_| replica.inflow.source != Some(RateSource::Measured));
            replica.log.date_by_rate(&mut replica.today, replica.inflow.load.traffic);
        }
        self
    }

    /// Shares the measured writes among the new number of partitions, and their copies among the
    /// same brokers.
    fn regrow_from(&mut self, old: &Self) {
        let weight = Ratio::new(self.partitions * self.replicas, old.partitions * old.replicas);
        for (replica, before) in self.stored.iter_mut().zip(&old.stored) {
            let load = before.inflow.load.times(Ratio::new(old.partitions, self.partitions));
            replica.inflow = Inflow { load, ..before.inflow.clone() };
            (replica.today, replica.weight) = (before.today.clone(), weight);
        }
    }
}

/// A broker's log directories that hold something that was read, grouped by filesystem.
pub fn filesystems(broker: &Broker) -> Vec<Vec<&LogDir>> {
    let id = |dir: &LogDir| dir.volume.and_then(|volume| volume.id);
    let mut groups: Vec<Vec<&LogDir>> = Vec::new();
    for dir in broker.dirs.iter().filter(|dir| dir.whole || !dir.partitions.is_empty()) {
        match groups.iter_mut().find(|group| id(dir).is_some() && id(group[0]) == id(dir)) {
            Some(group) => group.push(dir),
            None => groups.push(vec![dir]),
        }
    }
    groups
}

fn host_name(broker: &Broker) -> String {
    broker.node_id.map_or("this broker".to_owned(), |id| format!("broker {id}"))
}

fn volume<'a>(
    node: &BrokerView<'_>,
    dirs: &[&LogDir],
    logs: impl Iterator<Item = &'a PartitionView<'a>>,
    host: usize,
) -> Volume {
    // The free space around a mere copy says nothing about the broker's.
    let filesystem = dirs[0].volume.filter(|_| dirs[0].is_brokers);
    let mut volume = Volume {
        path: dirs[0].path.clone(),
        host,
        free_bytes: filesystem.map(|filesystem| filesystem.free_bytes),
        ..Volume::default()
    };
    for log in logs {
        let (usage, segments) = (log.partition.usage, Amount::from(log.states.len() as u64));
        volume.held_bytes = volume.held_bytes + usage.disk_bytes();
        volume.held_segments =
            volume.held_segments + if shows_segments(node) { segments } else { Amount::UNBOUNDED };
        // A few mebibytes of padding could hide among the partly used blocks.
        let padding = usage.apparent_bytes.saturating_sub(usage.used_bytes);
        let filled = usage.allocated_bytes.is_some_and(|bytes| bytes >= usage.apparent_bytes);
        volume.non_sparse |= padding > 4 * MIB && filled;
        if !log.is_served() {
            let log_bytes = usage.used_bytes.into();
            volume.fixed = volume.fixed + Footprint { log_bytes, segments, ..Footprint::default() };
        }
    }
    volume
}

fn replica(
    node: &BrokerView<'_>,
    log: &PartitionView<'_>,
    clock: &CaptureClock,
    volume: usize,
) -> Replica {
    let (inflow, measured_over_ms) = inflow::of(node, log, clock);
    let stored = StoredLog::of(node, log);
    Replica {
        name: log.partition.name.clone(),
        partition: log.partition.partition,
        volume,
        inflow,
        measured_over_ms,
        today: stored.today(log),
        log: stored,
        weight: Ratio::ONE,
    }
}
