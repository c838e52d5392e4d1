//! What is planned: topics with their settings and writes, and the brokers that hold them.

use rayon::prelude::*;

use super::rates::Rates;
use super::stored::StoredLog;
use crate::base::amount::Amount;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::rules::steady::Footprint;
use crate::rules::steady::Load;
use crate::rules::steady::{DEFAULT_BATCH_BYTES, Rate, Ratio, Traffic};
use crate::settings::{Certainty, Origin, Resolved, Settings, is_internal};

/// What the user says of topics and brokers. It beats what files and the disk say.
#[derive(Clone, Debug, Default)]
pub struct Given {
    /// For each topic that `rates` does not name.
    pub rate: Option<Rate>,
    pub rates: Rates,
    pub batch_bytes: Option<u64>,
    pub partitions: Option<u32>,
    pub replicas: Option<u32>,
    pub brokers: Option<u32>,
    /// The size of a compacted topic with one value for each key.
    pub live_bytes: Option<u64>,
}

impl Given {
    /// The load on one of a topic's `partitions`, with `measured` for what is not given.
    pub fn load(&self, topic: Option<&str>, partitions: u64, measured: Load) -> Load {
        let listed = topic.and_then(|topic| self.rates.of(topic));
        let batch_bytes = listed.and_then(|(_, batch_bytes)| batch_bytes).or(self.batch_bytes);
        let traffic = match listed.map(|(rate, _)| rate).or(self.rate) {
            Some(rate) => {
                let usual = measured.traffic.map_or(DEFAULT_BATCH_BYTES, |seen| seen.batch_bytes);
                let whole = Traffic::new(rate, batch_bytes.unwrap_or(usual));
                Some(whole.times(Ratio::new(1, partitions)))
            }
            None => measured
                .traffic
                .map(|seen| seen.in_batches_of(batch_bytes.unwrap_or(seen.batch_bytes))),
        };
        let live_bytes = self.live_bytes.map(|bytes| bytes.div_ceil(partitions));
        Load { traffic, live_bytes: live_bytes.or(measured.live_bytes) }
    }
}

/// One topic.
#[derive(Clone, Debug)]
pub struct Topic {
    pub name: Option<String>,
    pub settings: Resolved,
    /// The file and line that define it.
    pub defined_at: Option<String>,
    pub partitions: u64,
    /// The replication factor.
    pub replicas: u64,
    /// The mean load on a partition, unless the topic has `stored` replicas.
    pub load: Load,
    /// Its replicas on the disks that were read. Without any, it is spread evenly over the brokers.
    pub stored: Vec<Replica>,
    /// It lives on other brokers than those that were read, and takes nothing from these.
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
        let partitions =
            counted(given.partitions, named.and_then(|t| t.partitions), "num.partitions");
        let replicas =
            counted(given.replicas, named.and_then(|t| t.replicas), "default.replication.factor");
        Self {
            name: name.map(str::to_owned),
            defined_at: named.and_then(|topic| topic.named_at.as_ref()).map(|at| at.place()),
            partitions,
            replicas,
            load: given.load(name, partitions, Load::default()),
            stored: Vec::new(),
            elsewhere: false,
            settings: resolved,
        }
    }

    /// Whether Kafka itself owns it.
    pub fn is_internal(&self) -> bool {
        self.name.as_deref().is_some_and(is_internal)
    }

    /// Whether `--set` replaces a value that a file or the disk gave it.
    pub fn is_overridden(&self) -> bool {
        self.settings.governing().any(|setting| {
            let mut known = setting.beaten.iter().filter(|old| old.origin != Origin::Flag).take(1);
            setting.winner.origin == Origin::Flag
                && known.any(|old| old.origin != Origin::BuiltIn && old.value != setting.value())
        })
    }

    /// How sure its retention settings are. Those of a topic on paper are what the user made them.
    pub fn certainty(&self) -> Certainty {
        let keys = ["cleanup.policy", "retention.ms", "retention.bytes"];
        if self.stored.is_empty() { Certainty::Known } else { self.settings.certainty(&keys) }
    }

    /// The load on its busiest partition, which takes `skew` times the mean unless it was measured.
    pub fn busiest(&self, skew: Option<Ratio>) -> Load {
        let rate = |load: &Load| load.traffic.map_or(-1.0, |traffic| traffic.bytes_per_ms());
        let measured = self.stored.iter().map(|replica| replica.load);
        measured.max_by(|a, b| rate(a).total_cmp(&rate(b))).unwrap_or_else(|| {
            let all = Ratio::new(self.partitions, 1);
            let skew = skew.map(|skew| if skew.float() > all.float() { all } else { skew });
            self.load.times(skew.unwrap_or(Ratio::ONE))
        })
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
    pub load: Load,
    /// The time over which its rate was measured.
    pub measured_over_ms: Option<u64>,
    pub log: StoredLog,
    /// How many replicas it stands for, once the topic has more partitions or copies than today.
    pub weight: Ratio,
}

/// The log directories of one broker that share a filesystem.
#[derive(Clone, Debug, Default)]
pub struct Volume {
    pub path: String,
    /// Its broker's place in [`Workload::hosts`].
    pub host: usize,
    /// What can still be written to it.
    pub free_bytes: Option<u64>,
    /// The disk that the partitions read take today.
    pub held_bytes: Amount,
    /// The open segments of those partitions today.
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
    /// Empty when planning from settings alone.
    pub hosts: Vec<Host>,
    pub volumes: Vec<Volume>,
    /// The time at which stored logs are judged.
    pub now_ms: Option<i64>,
}

impl Workload {
    /// The topics called `names`, from settings alone.
    pub fn defined(names: &[Option<&str>], settings: &Settings, given: &Given) -> Result<Self> {
        let topics = names.par_iter().map(|name| Topic::defined(*name, settings, None, given));
        Self { topics: topics.collect(), ..Self::default() }.spread(given)
    }

    /// Settles the number of brokers: as given, or else the fewest that the topics need.
    pub fn spread(mut self, given: &Given) -> Result<Self> {
        let widest = self.topics.iter().max_by_key(|topic| topic.replicas);
        let least = widest.map_or(1, |topic| topic.replicas);
        self.brokers = given.brokers.map_or(least.max(self.hosts.len() as u64), u64::from);
        if self.brokers < least {
            let name = widest.and_then(|topic| topic.name.as_deref()).unwrap_or("the topic");
            let brokers = count(self.brokers, "broker");
            return Err(Error::new(format_args!(
                "the {least} replicas of {name} do not fit on {brokers}"
            ))
            .with_help(format_args!(
                "Each replica of a partition needs a broker of its own: give --brokers {least} or \
                 more."
            )));
        }
        Ok(self)
    }
}
