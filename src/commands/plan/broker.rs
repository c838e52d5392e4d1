//! The plan for each broker and for the cluster: disk, descriptors, maps and restart work.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::goals::{Goals, Limit};
use super::tally::Tally;
use super::topic::TopicPlan;
use super::workload::{Volume, Workload};
use crate::base::amount::Amount;
use crate::base::units::SECOND;
use crate::rules::steady::{
    MAPS_PER_SEGMENT, PROCESS_DESCRIPTORS, PROCESS_MAPS, SEGMENTS_LOADED_PER_MS,
};
use crate::settings::LogConfig;

/// One broker with every replica at its peak at once. Descriptors and maps are those of its logs.
#[derive(Clone, Debug, Serialize)]
pub struct BrokerPlan {
    /// `None` for the busiest broker of a cluster that exists only on paper.
    pub name: Option<String>,
    pub replicas: Amount,
    /// One of the next two, as `sparse` says.
    pub peak_disk_bytes: Amount,
    pub peak_disk_bytes_sparse: Amount,
    pub peak_disk_bytes_non_sparse: Amount,
    /// Its filesystem is taken to allocate no blocks for preallocated space.
    pub sparse: bool,
    pub preallocated_index_bytes: Amount,
    pub file_descriptors: Amount,
    /// An upper bound, since an index is mapped only when first used.
    pub memory_maps: Amount,
    pub restart: Restart,
    /// The part that is certain, for when the figures above have no bound.
    pub counted: Use,
    /// The topics that nothing deletes.
    pub growing_topics: Vec<String>,
    /// How fast those grow on this broker.
    pub growth_bytes_per_second: f64,
    /// The topics whose rate or keys are not known. Those read from a disk count at today's size.
    pub unknown_topics: Vec<String>,
    /// The earliest that it outgrows `--disk`.
    pub fills_in_ms: Option<u64>,
    /// What its logs take today.
    pub now: Option<Use>,
    pub volumes: Vec<VolumePlan>,
}

/// What logs take from a broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Use {
    pub disk_bytes: Amount,
    pub file_descriptors: Amount,
    pub memory_maps: Amount,
}

impl Use {
    fn of(disk_bytes: Amount, segments: Amount) -> Self {
        Self { disk_bytes, file_descriptors: segments, memory_maps: segments * MAPS_PER_SEGMENT }
    }
}

/// The work of one start.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Restart {
    pub segments_to_load: Amount,
    /// An estimate for a warm cache.
    pub load_ms: Amount,
    /// The segments of the longest partition, which load one after another.
    pub longest_partition_segments: Amount,
    /// What is read again after a crash.
    pub recovery_bytes: Amount,
}

/// One filesystem of a broker that was read.
#[derive(Clone, Debug, Serialize)]
pub struct VolumePlan {
    pub path: String,
    /// What the logs take today, and the free space. `--disk` takes its place.
    pub capacity_bytes: Option<Amount>,
    pub peak_disk_bytes: Amount,
    /// The earliest that it is full. `None` if never, or if its size is not known.
    pub fills_in_ms: Option<u64>,
}

impl BrokerPlan {
    fn of(tally: &Tally<'_>, sparse: bool, goals: &Goals) -> Self {
        let footprint = &tally.footprint;
        let counted = Use::of(tally.disk_bytes(sparse), footprint.segments);
        let segments = tally.whole(footprint.segments);
        let names = |topics: &BTreeSet<&str>| topics.iter().map(|&t| t.to_owned()).collect();
        Self {
            name: None,
            replicas: footprint.replicas,
            peak_disk_bytes: tally.whole(counted.disk_bytes),
            peak_disk_bytes_sparse: tally.whole(footprint.sparse_bytes()),
            peak_disk_bytes_non_sparse: tally.whole(footprint.full_bytes()),
            sparse,
            preallocated_index_bytes: footprint.preallocated_index_bytes,
            file_descriptors: segments,
            memory_maps: tally.whole(counted.memory_maps),
            restart: Restart {
                segments_to_load: segments,
                load_ms: segments.scaled_up(1, SEGMENTS_LOADED_PER_MS),
                longest_partition_segments: tally.whole(tally.longest_log),
                recovery_bytes: tally.whole(footprint.recovery_bytes),
            },
            counted,
            growing_topics: names(&tally.growing),
            growth_bytes_per_second: tally.endless_bytes_per_ms() * SECOND as f64,
            unknown_topics: names(&tally.unknown),
            fills_in_ms: goals.disk_bytes.and_then(|bytes| tally.fills_in_ms(bytes.into(), sparse)),
            now: None,
            volumes: Vec::new(),
        }
    }

    /// The name, for a sentence.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("the busiest broker")
    }

    /// What is set against a limit: the part that is certain, with the process's own use.
    pub fn needs(&self, limit: Limit) -> Option<Amount> {
        match limit {
            Limit::Disk => Some(self.counted.disk_bytes),
            Limit::MaxFiles => Some(self.counted.file_descriptors + PROCESS_DESCRIPTORS),
            Limit::MaxMaps => Some(self.counted.memory_maps + PROCESS_MAPS),
            Limit::Deadline | Limit::KeepAtLeast | Limit::Outage => None,
        }
    }
}

/// The whole cluster, or the brokers that were read.
#[derive(Clone, Debug, Serialize)]
pub struct ClusterPlan {
    pub brokers: u64,
    pub replicas: Amount,
    pub peak_disk_bytes: Amount,
    /// The busiest of the others, once they have taken over the replicas of a lost broker. `None`
    /// for a single broker, and where only some brokers were read.
    pub after_losing_a_broker: Option<BrokerPlan>,
}

/// A workload's figures under some settings, without any judgement.
#[derive(Clone, Debug)]
pub struct Sizing {
    /// In the order of the workload's topics.
    pub topics: Vec<TopicPlan>,
    /// Those that were read, or else the busiest. Never empty.
    pub brokers: Vec<BrokerPlan>,
}

impl Sizing {
    /// Sizes a workload under its own settings.
    pub fn of(workload: &Workload, goals: &Goals) -> Self {
        let configs: Vec<_> = workload.topics.iter().map(|topic| topic.settings.log).collect();
        Self::under(workload, &configs, goals)
    }

    /// Sizes a workload with `configs`, one for each topic, in place of its own settings.
    pub fn under(workload: &Workload, configs: &[LogConfig], goals: &Goals) -> Self {
        let plan = |(topic, config)| TopicPlan::of(topic, config, goals, workload.now_ms);
        let topics: Vec<_> = workload.topics.par_iter().zip(configs).map(plan).collect();
        let spread = Tally::busiest(&topics, workload.brokers, goals.skew);
        let brokers = if workload.hosts.is_empty() {
            vec![BrokerPlan::of(&spread, goals.sparse.unwrap_or(false), goals)]
        } else {
            let tallies = volume_tallies(workload, &topics, &spread);
            (0..workload.hosts.len())
                .map(|host| read_broker(workload, host, &tallies, goals))
                .collect()
        };
        Self { topics, brokers }
    }

    /// The broker that needs the most disk.
    pub fn busiest(&self) -> &BrokerPlan {
        let need = |broker: &&BrokerPlan| (broker.peak_disk_bytes, broker.counted.disk_bytes);
        self.brokers.iter().rev().max_by_key(need).expect("a sizing has a broker")
    }

    /// Adds the brokers up.
    pub fn cluster(&self, workload: &Workload, goals: &Goals) -> ClusterPlan {
        if !workload.hosts.is_empty() {
            return ClusterPlan {
                brokers: self.brokers.len() as u64,
                replicas: self.brokers.iter().map(|broker| broker.replicas).sum(),
                peak_disk_bytes: self.brokers.iter().map(|broker| broker.peak_disk_bytes).sum(),
                after_losing_a_broker: self.read_after_loss(workload, goals),
            };
        }
        let sparse = self.busiest().sparse;
        let replicas = |topic: &TopicPlan| Amount::from(topic.partitions) * topic.replicas;
        let disk = |topic: &TopicPlan| {
            let preallocated =
                topic.mean.beside_logs(sparse).saturating_sub(topic.mean.index_bytes);
            topic.peak_disk_bytes + preallocated * replicas(topic)
        };
        let rest = |brokers| {
            BrokerPlan::of(&Tally::busiest(&self.topics, brokers, goals.skew), sparse, goals)
        };
        ClusterPlan {
            brokers: workload.brokers,
            replicas: self.topics.iter().map(replicas).sum(),
            peak_disk_bytes: self.topics.iter().map(disk).sum(),
            after_losing_a_broker: (workload.brokers > 1).then(|| rest(workload.brokers - 1)),
        }
    }

    /// Spreads all that was read evenly over one broker fewer.
    fn read_after_loss(&self, workload: &Workload, goals: &Goals) -> Option<BrokerPlan> {
        let hosts = workload.hosts.len() as u64;
        let rest = (hosts > 1 && hosts == workload.brokers).then(|| hosts - 1)?;
        let mut all = Tally::default();
        for topic in &self.topics {
            let mut tally = Tally::default();
            topic.measured.iter().for_each(|replica| tally.add_replica(topic.label(), replica));
            // A partition cannot have more replicas than there are brokers.
            let kept = topic.replicas.min(rest);
            tally.footprint = tally.footprint.map(|sum| sum.scaled_up(kept, topic.replicas));
            all.add(&tally);
        }
        all.footprint = all.footprint.map(|sum| sum.scaled_up(1, rest));
        all.add(&Tally::busiest(&self.topics, rest, goals.skew));
        Some(BrokerPlan::of(&all, self.busiest().sparse, &goals.without(Limit::Disk)))
    }
}

/// What each volume holds. A broker's share of the `spread` topics goes to its first volume.
fn volume_tallies<'a>(
    workload: &Workload,
    topics: &'a [TopicPlan],
    spread: &Tally<'a>,
) -> Vec<Tally<'a>> {
    let mut tallies: Vec<_> =
        workload.volumes.iter().map(|volume| Tally::fixed(volume.fixed)).collect();
    for topic in topics {
        for replica in &topic.measured {
            tallies[replica.volume].add_replica(topic.label(), replica);
        }
    }
    for host in 0..workload.hosts.len() {
        if let Some(first) = workload.volumes.iter().position(|volume| volume.host == host) {
            tallies[first].add(spread);
        }
    }
    tallies
}

fn read_broker(
    workload: &Workload,
    host: usize,
    tallies: &[Tally<'_>],
    goals: &Goals,
) -> BrokerPlan {
    let own = || workload.volumes.iter().zip(tallies).filter(|(volume, _)| volume.host == host);
    let sparse = goals.sparse.unwrap_or_else(|| !own().any(|(volume, _)| volume.non_sparse));
    let mut whole = Tally::default();
    own().for_each(|(_, tally)| whole.add(tally));
    let volume_plan = |(volume, tally): (&Volume, &Tally<'_>)| {
        let free_bytes = volume.free_bytes.filter(|_| goals.disk_bytes.is_none());
        let capacity_bytes = free_bytes.map(|free| volume.held_bytes + free);
        VolumePlan {
            path: volume.path.clone(),
            capacity_bytes,
            peak_disk_bytes: tally.whole(tally.disk_bytes(sparse)),
            fills_in_ms: capacity_bytes.and_then(|bytes| tally.fills_in_ms(bytes, sparse)),
        }
    };
    let held = |figure: fn(&Volume) -> Amount| own().map(|(volume, _)| figure(volume)).sum();
    BrokerPlan {
        name: Some(workload.hosts[host].name.clone()),
        now: Some(Use::of(held(|volume| volume.held_bytes), held(|volume| volume.held_segments))),
        volumes: own().map(volume_plan).collect(),
        ..BrokerPlan::of(&whole, sparse, goals)
    }
}
