//! A workload from the disks that were read: each replica at its own rate and batch size.

use std::collections::{BTreeMap, BTreeSet};

use super::stored::{StoredLog, require_sizes};
use super::workload::{Given, Host, Replica, Topic, Volume, Workload};
use crate::base::amount::Amount;
use crate::base::error::Result;
use crate::base::units::{DAY, MIB, SECOND};
use crate::model::{Broker, LogDir, Partition};
use crate::rules::steady::Footprint;
use crate::rules::steady::Load;
use crate::rules::steady::{DEFAULT_BATCH_BYTES, Rate, Ratio, Traffic};
use crate::settings::{Level, Origin, Scope, Settings, is_internal};
use crate::state;
use crate::state::{BrokerView, PartitionView};

/// A partition is idle once the rest of its broker has been written this much later, or ten times
/// its usual pause if that is longer.
const IDLE_MS: i64 = DAY;

impl Workload {
    /// The topics that `nodes` hold. Each takes its settings from the first node that holds it.
    pub fn measured(nodes: &[BrokerView<'_>], given: &Given) -> Result<Self> {
        require_sizes(nodes)?;
        let mut workload =
            Self { now_ms: nodes.iter().map(|node| node.now_ms).max(), ..Self::default() };
        let mut topics: BTreeMap<String, Topic> = BTreeMap::new();
        for node in nodes {
            let (host, logs) = (workload.hosts.len(), node.logs());
            for dirs in filesystems(node.broker) {
                let own =
                    || logs.iter().filter(|log| dirs.iter().any(|dir| std::ptr::eq(*dir, log.dir)));
                for log in own().filter(|log| log.is_served()) {
                    let defined = || {
                        Topic::defined(
                            Some(log.topic()),
                            &node.settings,
                            node.broker.node_id,
                            given,
                        )
                    };
                    let replica = replica(node, log, workload.volumes.len());
                    topics
                        .entry(log.topic().to_owned())
                        .or_insert_with(defined)
                        .stored
                        .push(replica);
                }
                workload.volumes.push(volume(&dirs, own(), host));
            }
            if workload.volumes.last().is_some_and(|volume| volume.host == host) {
                workload.hosts.push(Host { name: host_name(node.broker) });
            }
        }
        workload.topics = topics.into_values().map(|topic| topic.with_given(given)).collect();
        workload.spread(given)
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
        for topic in &mut after.topics {
            if let Ok(found) = before.topics.binary_search_by(|old| old.name.cmp(&topic.name)) {
                topic.regrow_from(&before.topics[found]);
            }
        }
        before.add_unread(&old_names, &old[0], &old_names, given);
        after.add_unread(&new_names, &new[0], &old_names, given);
        Ok([before.spread(given)?, after.spread(given)?])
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
            let elsewhere = existing.contains(name) && topic.load.traffic.is_none();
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
        self.partitions = self.partitions.max(copies.len() as u64);
        self.replicas = self.replicas.max(copies.into_values().max().unwrap_or(1));
        for replica in &mut self.stored {
            let load = given.load(self.name.as_deref(), self.partitions, replica.load);
            replica.measured_over_ms.take_if(|_| load.traffic != replica.load.traffic);
            replica.load = load;
        }
        self
    }

    /// Shares the measured writes among the new number of partitions, and their copies among the
    /// same brokers.
    fn regrow_from(&mut self, old: &Self) {
        let weight = Ratio::new(self.partitions * self.replicas, old.partitions * old.replicas);
        for (replica, before) in self.stored.iter_mut().zip(&old.stored) {
            let share = Ratio::new(old.partitions, self.partitions);
            (replica.load.traffic, replica.weight) = (before.load.times(share).traffic, weight);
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
        volume.held_segments = volume.held_segments + segments;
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

fn replica(node: &BrokerView<'_>, log: &PartitionView<'_>, volume: usize) -> Replica {
    // Kafka trims its own uncompacted logs by other means than retention, so their rate is no guide.
    let self_trimmed = is_internal(log.topic()) && !log.config().compact;
    let rate = state::Rate::of(log.partition).filter(|_| !self_trimmed);
    let measured = rate.as_ref().map(traffic);
    let idle = is_idle(log.partition, measured, node.capture.newest_mtime_ms);
    // What the cleaner has been through has one value for each key. Otherwise the whole must do.
    let first_dirty = log.partition.checkpoints.first_dirty.unwrap_or(0);
    let clean_bytes = log.bytes_of(0..log.states.partition_point(|s| s.base_offset < first_dirty));
    let live_bytes = if clean_bytes > 0 && !idle { clean_bytes } else { log.partition.log_bytes() };
    Replica {
        name: log.partition.name.clone(),
        partition: log.partition.partition,
        volume,
        load: Load {
            traffic: if idle { Some(Traffic::IDLE) } else { measured },
            live_bytes: Some(live_bytes),
        },
        measured_over_ms: rate.filter(|_| !idle).map(|rate| rate.until_ms.abs_diff(rate.from_ms)),
        log: StoredLog::of(node, log),
        weight: Ratio::ONE,
    }
}

fn traffic(rate: &state::Rate) -> Traffic {
    let window_ms = rate.until_ms.abs_diff(rate.from_ms);
    let bytes = (rate.bytes_per_second * window_ms as f64 / SECOND as f64).round() as u64;
    let batch_bytes = rate.batch_bytes.unwrap_or(DEFAULT_BATCH_BYTES);
    Traffic::new(Rate::Bytes(Ratio::new(bytes, window_ms)), batch_bytes)
}

/// A partition is compared with its neighbours and not with the clock, so an old copy plans alike.
fn is_idle(partition: &Partition, measured: Option<Traffic>, newest_mtime_ms: Option<i64>) -> bool {
    let pause_ms = measured.map_or(0.0, |traffic| traffic.gap_ms());
    let both = newest_mtime_ms.zip(partition.newest_mtime_ms());
    let quiet_ms = both.map_or(0, |(all, own)| all.saturating_sub(own));
    partition.log_bytes() == 0 || (quiet_ms > IDLE_MS && quiet_ms as f64 > 10.0 * pause_ms)
}
