//! The plan for one topic: its partitions' figures, under skew and a spike too.

use serde::Serialize;

use super::derivation::Step;
use super::goals::Goals;
use super::stored::Deleted;
use super::workload::{Replica, Topic};
use crate::base::amount::{Amount, Span};
use crate::rules::steady::Footprint;
use crate::rules::steady::Retention;
use crate::rules::steady::{Load, Outlook, PartitionPlan};
use crate::rules::steady::{Ratio, Traffic};
use crate::settings::{Certainty, LogConfig};

/// A topic's figures. The roll is that of its busiest partition, and the spans cover them all.
#[derive(Clone, Debug, Serialize)]
pub struct TopicPlan {
    pub name: Option<String>,
    pub partitions: u64,
    /// The replication factor.
    pub replicas: u64,
    /// How sure it is that these are the settings in force.
    pub settings: Certainty,
    #[serde(flatten)]
    pub partition: PartitionPlan,
    /// The history that consumers can count on.
    pub history_ms: Amount,
    pub spike: Option<Spike>,
    pub outage: Option<Outage>,
    /// All its replicas at their peak, or those that were read, without preallocated space.
    pub peak_disk_bytes: Amount,
    /// The replicas that were read from a disk.
    pub measured: Vec<ReplicaPlan>,
    /// The arithmetic behind the figures, on request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub working: Vec<Step>,
    #[serde(skip)]
    pub config: LogConfig,
    /// Kafka itself owns the topic.
    #[serde(skip)]
    pub internal: bool,
    /// Its replicas are spread evenly over the brokers, for want of any that were read.
    #[serde(skip)]
    pub spread: bool,
    /// One replica at the mean rate.
    #[serde(skip)]
    pub mean: Footprint,
    /// Bytes a millisecond written to one replica at the mean rate.
    #[serde(skip)]
    pub mean_bytes_per_ms: f64,
}

/// The topic while its rate is a multiple of the usual one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spike {
    pub factor: Ratio,
    pub history_ms: Amount,
    /// If the spike lasts as long as the history.
    pub log_bytes_per_partition: Amount,
}

/// Whether a consumer that stops for this long still finds its records, during a spike too.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Outage {
    pub outage_ms: i64,
    /// `None` if that depends on a rate that is not known.
    pub fits: Option<bool>,
    /// Negative if it does not fit. `None` if nothing is ever deleted, or if it is not known.
    pub margin_ms: Option<i64>,
}

/// One replica that was read, as it is and as it will be.
#[derive(Clone, Debug, Serialize)]
pub struct ReplicaPlan {
    pub name: String,
    pub traffic: Option<Traffic>,
    /// The time over which its rate was measured.
    pub measured_over_ms: Option<u64>,
    pub outlook: Outlook,
    pub log_bytes_now: u64,
    pub segments_now: usize,
    /// What the next retention check deletes.
    pub due: Deleted,
    pub roll_every_ms: Amount,
    pub segments: Span,
    pub log_bytes: Span,
    pub lifetime_ms: Span,
    /// Its place among the workload's volumes.
    #[serde(skip)]
    pub volume: usize,
    /// Its segments' ages are known.
    #[serde(skip)]
    pub dated: bool,
    /// At its peak; or as it is, unless the outlook is steady.
    #[serde(skip)]
    pub footprint: Footprint,
}

impl TopicPlan {
    /// Plans `topic` under `config`, which need not be its own.
    pub fn of(topic: &Topic, config: &LogConfig, goals: &Goals, now_ms: Option<i64>) -> Self {
        let busiest = topic.busiest(goals.skew);
        let mut partition = PartitionPlan::of(config, busiest);
        let mut mean = partition.footprint;
        if topic.stored.is_empty() && busiest != topic.load {
            let usual = PartitionPlan::of(config, topic.load);
            partition.cover(&usual);
            mean = usual.footprint;
        }
        let mut measured = Vec::with_capacity(topic.stored.len());
        for replica in &topic.stored {
            let own = PartitionPlan::of(config, replica.load);
            if own.traffic.is_some() {
                partition.cover(&own);
            }
            let replica = ReplicaPlan::of(replica, &own, config, now_ms.unwrap_or_default());
            if replica.outlook == Outlook::Grows {
                partition.outlook = Outlook::Grows;
            }
            measured.push(replica);
        }
        let peak_disk_bytes = match partition.outlook {
            Outlook::Steady if measured.is_empty() => {
                mean.sparse_bytes() * topic.partitions * topic.replicas
            }
            Outlook::Steady => {
                measured.iter().map(|replica| replica.footprint.sparse_bytes()).sum()
            }
            _ => Amount::UNBOUNDED,
        };
        let mut plan = Self {
            name: topic.name.clone(),
            partitions: topic.partitions,
            replicas: topic.replicas,
            settings: topic.certainty(),
            history_ms: partition.history_ms(),
            spike: goals.spike.and_then(|factor| Spike::of(config, busiest, factor)),
            outage: None,
            peak_disk_bytes,
            measured,
            working: Vec::new(),
            config: *config,
            internal: topic.is_internal(),
            spread: topic.stored.is_empty() && !topic.elsewhere,
            mean,
            mean_bytes_per_ms: topic.load.traffic.map_or(0.0, |traffic| traffic.bytes_per_ms()),
            partition,
        };
        plan.outage = goals.outage_ms.map(|outage_ms| Outage::of(&plan, outage_ms));
        plan
    }

    /// The name, for a sentence.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("the topic")
    }

    /// Whether compaction is all that ever removes a record.
    pub fn only_compacted(&self) -> bool {
        self.config.compact && !self.config.delete
    }

    /// The longest that data stays on a disk: any record, or where only compaction removes
    /// records, an overwritten or erased one.
    pub fn gone_after_ms(&self) -> Amount {
        match self.partition.compaction.filter(|_| self.only_compacted()) {
            Some(erasure) => erasure.old_value_ms,
            None => self.partition.lifetime_ms.worst_case_on_disk,
        }
    }

    /// The history that is certain, during a spike too.
    pub fn history_at_worst_ms(&self) -> Amount {
        self.spike.map_or(self.history_ms, |spike| spike.history_ms.min(self.history_ms))
    }

    /// The same, but if the rate is not known, at one too low to reach a size limit.
    pub fn history_at_best_ms(&self) -> Amount {
        let retention = Retention::total(&self.config, None);
        match self.partition.traffic {
            None if retention.limits.bytes != Some(0) => retention.expiry_ms(),
            _ => self.history_at_worst_ms(),
        }
    }
}

impl Spike {
    fn of(config: &LogConfig, load: Load, factor: Ratio) -> Option<Self> {
        let plan = load.traffic.map(|_| PartitionPlan::of(config, load.times(factor)))?;
        let log_bytes_per_partition = plan.log_bytes_per_partition.max;
        Some(Self { factor, history_ms: plan.history_ms(), log_bytes_per_partition })
    }
}

impl Outage {
    fn of(plan: &TopicPlan, outage_ms: i64) -> Self {
        let fits_in = |history_ms: Amount| history_ms >= outage_ms.into();
        let (worst_ms, best_ms) = (plan.history_at_worst_ms(), plan.history_at_best_ms());
        let fits = (fits_in(worst_ms) == fits_in(best_ms)).then_some(fits_in(best_ms));
        let margin_ms = fits.and(best_ms.get()).map(|ms| ms as i64 - outage_ms);
        Self { outage_ms, fits, margin_ms }
    }
}

impl ReplicaPlan {
    fn of(replica: &Replica, plan: &PartitionPlan, config: &LogConfig, now_ms: i64) -> Self {
        let log = &replica.log;
        let limits = Retention::local(config, None).limits;
        let due = log.deleted_by(&limits, now_ms);
        let written = plan.traffic.is_some_and(|traffic| !traffic.is_idle());
        let held = log.held_by_future && written && limits.bytes.is_none() && !config.compact;
        let outlook = if held { Outlook::Grows } else { plan.outlook };
        let footprint = if outlook == Outlook::Steady {
            plan.footprint
        } else {
            let bytes = Amount::from(log.size_bytes).saturating_sub(due.bytes);
            let segments = (log.segments.len() - due.segments).max(1) as u64;
            let batch_bytes = plan.traffic.unwrap_or(Traffic::IDLE).batch_bytes;
            Footprint::replica(config, bytes, segments.into(), batch_bytes)
        };
        Self {
            name: replica.name.clone(),
            traffic: plan.traffic,
            measured_over_ms: replica.measured_over_ms,
            outlook,
            log_bytes_now: log.size_bytes,
            segments_now: log.segments.len(),
            due,
            roll_every_ms: plan.roll.every_ms,
            segments: plan.segments_per_partition,
            log_bytes: plan.log_bytes_per_partition,
            lifetime_ms: plan.lifetime_ms.steady,
            volume: replica.volume,
            dated: log.dated,
            footprint: footprint.map(|amount| replica.weight.of(amount)),
        }
    }
}
