//! What is planned: topics with their settings and writes, and the brokers that hold them.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::policy::{Policy, TopicPolicy};
use super::projection::{Today, Usage};
use super::rates::Rates;
use super::stored::StoredLog;
use crate::base::amount::Amount;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::findings::action::Protection;
use crate::rules::steady::{
    DEFAULT_BATCH_BYTES, Footprint, Load, Outlook, PartitionPlan, Rate, Ratio, Traffic,
};
use crate::settings::{Certainty, Origin, Resolved, Settings, is_internal};
use crate::state::traffic::{Grid, LogToday, Profile};

/// What the user says about topics and brokers. It takes priority over files and the disk.
#[derive(Clone, Debug, Default)]
pub struct Given {
    /// For each topic that `rates` does not name.
    pub rate: Option<Rate>,
    pub rates: Rates,
    pub policy: Policy,
    pub batch_bytes: Option<u64>,
    pub partitions: Option<u32>,
    pub replicas: Option<u32>,
    pub brokers: Option<u32>,
    /// The size of a compacted topic with one value for each key.
    pub live_bytes: Option<u64>,
}

/// Where a write rate comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RateSource {
    /// `--rate` or `--rates`.
    Given,
    /// The segments on a disk.
    Measured,
    /// The size divided by the retention.
    Estimated,
}

/// The writes to one partition.
#[derive(Clone, Debug, Default)]
pub struct Inflow {
    pub load: Load,
    pub profile: Option<Arc<Profile>>,
    /// `None` if the rate is unknown.
    pub source: Option<RateSource>,
}

impl Given {
    /// The writes to one of a topic's `partitions`, with `measured` for whatever is not given.
    pub fn inflow(&self, topic: Option<&str>, partitions: u64, mut measured: Inflow) -> Inflow {
        let listed = topic.and_then(|topic| self.rates.of(topic));
        let seen = measured.load.traffic;
        let batch_bytes = listed.and_then(|it| it.batch_bytes).or(self.batch_bytes);
        let batch_bytes =
            batch_bytes.or(seen.map(|it| it.batch_bytes)).unwrap_or(DEFAULT_BATCH_BYTES);
        let live_bytes = self.live_bytes.map(|bytes| bytes.div_ceil(partitions));
        measured.load.live_bytes = live_bytes.or(measured.load.live_bytes);
        match listed.map(|it| it.rate).or(self.rate) {
            Some(rate) => {
                let traffic = Traffic::new(rate, batch_bytes).times(Ratio::new(1, partitions));
                measured.load.traffic = Some(traffic);
                measured.profile = listed.and_then(|it| it.profile.clone());
                measured.source = Some(RateSource::Given);
            }
            None => measured.load.traffic = seen.map(|it| it.in_batches_of(batch_bytes)),
        }
        measured
    }
}

/// One topic.
#[derive(Clone, Debug)]
pub struct Topic {
    pub name: Option<String>,
    pub settings: Resolved,
    pub policy: TopicPolicy,
    /// The file and line that define it.
    pub defined_at: Option<String>,
    pub partitions: u64,
    /// A file or the metadata log gives the number of partitions, and it is not a default.
    pub partitions_known: bool,
    /// The replication factor.
    pub replicas: u64,
    /// The mean writes to a partition, unless the topic has `stored` replicas.
    pub inflow: Inflow,
    /// What a partition holds today, unless the topic has `stored` replicas.
    pub today: Today<'static>,
    /// Its replicas on the disks that were read. Without any, it is spread evenly over the brokers.
    pub stored: Vec<Replica>,
    /// It lives on other brokers than those that were read, and takes nothing from them.
    pub elsewhere: bool,
}

impl Topic {
    /// A topic as `settings` and the user define it.
    pub fn defined(
        name: Option<&str>,
        settings: &Settings,
        broker: Option<i32>,
        given: &Given,
    ) -> Self {
        let resolved = settings.resolve(name, broker);
        let named = name.and_then(|name| settings.topic(name));
        let counted = |given: Option<u32>, named: Option<u32>, default_key| {
            let default = || resolved.number(default_key).and_then(|n| u32::try_from(n).ok());
            u64::from(given.or(named).or_else(default).unwrap_or(1).max(1))
        };
        let own_partitions = named.and_then(|topic| topic.partitions);
        let partitions = counted(given.partitions, own_partitions, "num.partitions");
        let replicas =
            counted(given.replicas, named.and_then(|t| t.replicas), "default.replication.factor");
        Self {
            name: name.map(str::to_owned),
            policy: given.policy.of(name.unwrap_or_default()),
            defined_at: named.and_then(|topic| topic.named_at.as_ref()).map(|at| at.place()),
            partitions,
            partitions_known: own_partitions.is_some(),
            replicas,
            inflow: given.inflow(name, partitions, Inflow::default()),
            today: Today::Empty,
            stored: Vec::new(),
            elsewhere: false,
            settings: resolved,
        }
    }

    /// Whether Kafka itself owns it.
    pub fn is_internal(&self) -> bool {
        self.name.as_deref().is_some_and(is_internal)
    }

    /// Why no shorter retention may be proposed for it. A topic without a name has no data.
    pub fn protection(&self) -> Option<Protection> {
        let unknown =
            (self.certainty() == Certainty::Unknown).then_some(Protection::SettingsUnknown);
        unknown.or(Protection::of_topic(self.name.as_deref()?, &self.settings.log))
    }

    /// Whether `--set` replaces a value that a file or the disk gave it.
    pub fn is_overridden(&self) -> bool {
        self.settings.governing().any(|setting| {
            let mut known = setting.beaten.iter().filter(|old| old.origin != Origin::Flag).take(1);
            setting.winner.origin == Origin::Flag
                && known.any(|old| old.origin != Origin::BuiltIn && old.value != setting.value())
        })
    }

    /// How sure its retention settings are. For a topic that was not read from a disk, a default
    /// is no assumption, since the user defined the topic.
    pub fn certainty(&self) -> Certainty {
        let keys = ["cleanup.policy", "retention.ms", "retention.bytes"];
        if !self.stored.is_empty() {
            return self.settings.certainty(&keys);
        }
        let tiers = ["segment.ms", "segment.bytes", "remote.storage.enable", "local.retention.ms"];
        match self.settings.certainty(&[&keys[..], &tiers].concat()) {
            Certainty::Unknown => Certainty::Unknown,
            _ => Certainty::Known,
        }
    }

    /// A partition at the mean rate, if no replica was read.
    pub fn usage(&self) -> Usage<'_> {
        Usage { load: self.inflow.load, profile: self.inflow.profile.as_deref(), today: self.today }
    }

    /// The place in `stored` of the replica with the highest rate.
    pub fn busiest_replica(&self) -> Option<usize> {
        let rate = |index: &usize| {
            self.stored[*index].inflow.load.traffic.map_or(-1.0, |it| it.bytes_per_ms())
        };
        (0..self.stored.len()).max_by(|a, b| rate(a).total_cmp(&rate(b)))
    }

    /// Its busiest partition, which takes `skew` times the mean unless it was measured.
    pub fn busiest(&self, skew: Option<Ratio>) -> Usage<'_> {
        let skewed = || {
            let all = Ratio::new(self.partitions, 1);
            let skew = skew.map(|skew| if skew.float() > all.float() { all } else { skew });
            Usage { load: self.inflow.load.times(skew.unwrap_or(Ratio::ONE)), ..self.usage() }
        };
        self.busiest_replica().map_or_else(skewed, |index| self.stored[index].usage())
    }

    /// Where the rate of its busiest partition comes from.
    pub fn rate_source(&self) -> Option<RateSource> {
        self.busiest_replica().map_or(self.inflow.source, |index| self.stored[index].inflow.source)
    }

    /// What a partition holds in the steady state of the topic's settings, just before a deletion.
    fn steady_state(&self) -> Today<'static> {
        let plan = PartitionPlan::of(&self.settings.log, self.inflow.load);
        let writing = plan.traffic.filter(|it| !it.is_idle() && plan.outlook == Outlook::Steady);
        let age_ms = writing.map(|it| plan.log_bytes_per_partition.max.float() / it.bytes_per_ms());
        match age_ms.filter(|ms| *ms < Grid::LONGEST_MS as f64) {
            Some(ms) => Today::Filled { age_ms: ms as i64, segment_ms: plan.roll.every_ms.long() },
            None => Today::Empty,
        }
    }
}

/// One replica on a disk that was read.
#[derive(Clone, Debug)]
pub struct Replica {
    /// Its directory's name.
    pub name: String,
    pub partition: Option<i32>,
    /// Its place in [`Workload::volumes`].
    pub volume: usize,
    pub inflow: Inflow,
    /// The time over which its rate was measured.
    pub measured_over_ms: Option<u64>,
    pub log: StoredLog,
    /// The same segments, dated from today. Segments without a date are dated by the rate.
    pub today: LogToday,
    /// How many replicas it stands for, once the topic has more partitions or copies than today.
    pub weight: Ratio,
}

impl Replica {
    /// What is written to it, and what it holds.
    pub fn usage(&self) -> Usage<'_> {
        let today = Today::Read { log: &self.today, held: self.log.held_by_future };
        Usage { load: self.inflow.load, profile: self.inflow.profile.as_deref(), today }
    }
}

/// The log directories of one broker that share a filesystem.
#[derive(Clone, Debug, Default)]
pub struct Volume {
    pub path: String,
    /// Its broker's place in [`Workload::hosts`].
    pub host: usize,
    /// What can still be written to it.
    pub free_bytes: Option<u64>,
    /// The disk that the partitions that were read take today.
    pub held_bytes: Amount,
    /// The open segments of those partitions today. Unbounded if the input does not show them.
    pub held_segments: Amount,
    /// The logs on it that belong to no topic, such as the metadata log and strays.
    pub fixed: Footprint,
    /// Its files show that preallocated space takes blocks.
    pub non_sparse: bool,
}

/// A broker whose disks were read.
#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
}

/// Topics and where they live.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    /// In order of name.
    pub topics: Vec<Topic>,
    /// How many brokers the topics without stored replicas are spread over.
    pub brokers: u64,
    /// `brokers` is only the fewest that hold the replicas, since nothing gave the number.
    pub brokers_assumed: bool,
    /// The smallest disk of a broker in the node pools of the settings.
    pub pool_disk_bytes: Option<u64>,
    /// Empty when planning from settings alone.
    pub hosts: Vec<Host>,
    pub volumes: Vec<Volume>,
    /// The time at which a forecast starts, if the inputs give one.
    pub now_ms: Option<i64>,
}

impl Workload {
    /// The topics called `names`, from settings alone.
    pub fn defined(names: &[Option<&str>], settings: &Settings, given: &Given) -> Result<Self> {
        let topics = names.par_iter().map(|name| Topic::defined(*name, settings, None, given));
        let now_ms = given.rates.newest_ms();
        Self { topics: topics.collect(), now_ms, ..Self::default() }.spread(settings, given)
    }

    /// Settles the number of brokers: as given, or as in the node pools, or else the fewest that
    /// the topics need.
    pub fn spread(mut self, settings: &Settings, given: &Given) -> Result<Self> {
        let pools = || settings.broker_pools().iter().filter(|pool| pool.brokers > 0);
        let pooled = Some(pools().map(|pool| u64::from(pool.brokers)).sum()).filter(|n| *n > 0);
        self.pool_disk_bytes = pools().map(|pool| pool.disk_bytes).min().flatten();
        let widest = self.topics.iter().max_by_key(|topic| topic.replicas);
        let least = widest.map_or(1, |topic| topic.replicas);
        let known = given.brokers.map(u64::from).or(pooled);
        self.brokers = known.unwrap_or(least.max(self.hosts.len() as u64));
        self.brokers_assumed = known.is_none() && self.hosts.is_empty();
        if self.brokers < least {
            let name = widest.and_then(|topic| topic.name.as_deref()).unwrap_or("the topic");
            let brokers = count(self.brokers, "broker");
            return Err(Error::new(format_args!(
                "the {least} replicas of {name} do not fit on {brokers}"
            ))
            .with_help(format_args!(
                "Each replica of a partition needs its own broker. Give --brokers {least} or more."
            )));
        }
        Ok(self)
    }

    /// Starts each topic that was not read from a disk in the steady state that it has in `old`.
    pub fn start_from(&mut self, old: &[Topic]) {
        for topic in self.topics.iter_mut().filter(|topic| topic.stored.is_empty()) {
            let found = old.binary_search_by(|old| old.name.cmp(&topic.name));
            topic.today = found.map_or(Today::Empty, |index| old[index].steady_state());
        }
    }

    /// Takes the topics to exist already, in the steady state of their own settings.
    pub fn start_in_steady_state(&mut self) {
        self.topics.iter_mut().for_each(|topic| topic.today = topic.steady_state());
    }

    /// Whether the disks that were read lack some replicas of their topics.
    pub fn partly_read(&self) -> bool {
        let lacking = |topic: &Topic| {
            let seen: f64 = topic.stored.iter().map(|replica| replica.weight.float()).sum();
            seen > 0.0 && seen + 0.5 < (topic.partitions * topic.replicas) as f64
        };
        self.topics.iter().any(lacking)
    }

    /// How many replicas are forecast one by one.
    pub fn forecasts(&self) -> usize {
        self.topics.iter().map(|topic| topic.stored.len().max(1)).sum()
    }
}
