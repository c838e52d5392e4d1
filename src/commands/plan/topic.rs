//! The plan for one topic: the figures of its partitions, also under skew and a spike.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::goals::{Goals, Limit};
use super::projection::{Projection, Projector, Usage};
use super::step::Step;
use super::stored::Deleted;
use super::workload::{RateSource, Replica, Topic};
use crate::base::amount::{Amount, Span};
use crate::rules::retention::Limits;
use crate::rules::steady::{Footprint, Outlook, PartitionPlan, Ratio, Retention, Traffic};
use crate::settings::{Certainty, LogConfig};
use crate::state::traffic::Basis;

/// A topic's figures. The roll is that of its busiest partition, and the spans cover all partitions.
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
    /// `None` if the rate is unknown.
    pub rate_source: Option<RateSource>,
    /// The traffic history of the busiest partition, if there is one.
    pub profile: Option<ProfileUsed>,
    /// The time for which every record is kept.
    pub history_ms: Amount,
    pub spike: Option<Spike>,
    pub outage: Option<Outage>,
    /// All replicas at their peak, or all that were read, without preallocated space.
    pub peak_disk_bytes: Amount,
    /// The same as far as it is known, with a growing topic at the horizon.
    #[serde(skip)]
    pub counted_bytes: Amount,
    /// The replicas that were read from a disk.
    pub measured: Vec<ReplicaPlan>,
    /// The arithmetic behind the figures, on request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub working: Vec<Step>,
    #[serde(skip)]
    pub config: LogConfig,
    /// The limits for this topic, with its policy applied.
    #[serde(skip)]
    pub goals: Goals,
    /// Kafka itself owns the topic.
    #[serde(skip)]
    pub internal: bool,
    /// One replica at the mean rate, if the replicas are spread evenly because none was read.
    #[serde(skip)]
    pub mean: Option<Arc<Projection>>,
}

/// The history that a forecast rests on.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ProfileUsed {
    #[serde(flatten)]
    pub basis: Basis,
    /// With less than a week of history, the range in which a partition's peak lies.
    pub peak_log_bytes: Option<Span>,
}

/// The topic while its rate is a multiple of the usual rate.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spike {
    pub factor: Ratio,
    pub history_ms: Amount,
    /// The peak, if the spike lasts as long as the retention.
    pub log_bytes_per_partition: Amount,
}

/// Whether a consumer that stops for this long still finds its records, also during a spike.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Outage {
    pub outage_ms: i64,
    /// `None` if that depends on an unknown rate.
    pub fits: Option<bool>,
    /// Negative if the outage is too long. `None` if nothing is ever deleted, or if `fits` is.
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
    /// What the next retention check deletes from this disk.
    pub due: Deleted,
    pub roll_every_ms: Amount,
    pub segments: Span,
    pub log_bytes: Span,
    pub lifetime_ms: Span,
    /// The ages of its segments are known.
    #[serde(skip)]
    pub dated: bool,
    /// For a replica with an unknown rate, the footprint is today's.
    #[serde(skip)]
    pub projection: Arc<Projection>,
}

impl TopicPlan {
    /// Plans `topic` under `config`, which need not be its own, and with `goals` as its limits.
    pub fn of(topic: &Topic, config: &LogConfig, goals: Goals, projector: &Projector<'_>) -> Self {
        let busiest = topic.busiest(goals.skew);
        let plan_replica = |replica| ReplicaPlan::of(replica, config, projector);
        let measured: Vec<ReplicaPlan> = topic.stored.par_iter().map(plan_replica).collect();
        let (partition, mean) = match topic.busiest_replica() {
            Some(busiest) => (covering(&measured[busiest], &measured), None),
            None => {
                let mean = projector.project(config, topic.usage());
                let skewed =
                    (busiest.load != topic.inflow.load).then(|| projector.project(config, busiest));
                let mut partition = skewed.as_ref().unwrap_or(&mean).plan.clone();
                partition.cover(&mean.plan);
                (partition, Some(Arc::new(mean)))
            }
        };
        let counted_bytes = match &mean {
            Some(mean) => mean.plan.footprint.sparse_bytes() * topic.partitions * topic.replicas,
            None => {
                let replicas = measured.iter().zip(&topic.stored);
                replicas.map(|(plan, it)| it.weight.of(plan.footprint().sparse_bytes())).sum()
            }
        };
        let is_steady = partition.outlook == Outlook::Steady;
        let spike = goals.spike.filter(|_| busiest.load.traffic.is_some());
        let mut plan = Self {
            name: topic.name.clone(),
            partitions: topic.partitions,
            replicas: topic.replicas,
            settings: topic.certainty(),
            rate_source: topic.rate_source(),
            profile: ProfileUsed::of(config, busiest, &partition, projector),
            history_ms: partition.history_ms(),
            spike: spike.map(|factor| Spike::of(config, busiest, factor, projector)),
            outage: None,
            peak_disk_bytes: if is_steady { counted_bytes } else { Amount::UNBOUNDED },
            counted_bytes,
            measured,
            working: Vec::new(),
            config: *config,
            goals,
            internal: topic.is_internal(),
            mean,
            partition,
        };
        plan.outage = goals.outage_ms.map(|outage_ms| Outage::of(&plan, outage_ms));
        plan
    }

    /// The name, for a sentence.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("the topic")
    }

    /// Whether only compaction ever removes a record.
    pub fn only_compacted(&self) -> bool {
        self.config.compact && !self.config.delete
    }

    /// The longest that a record stays on a disk. On a topic that is only compacted, this is the
    /// time for an overwritten or erased record.
    pub fn gone_after_ms(&self) -> Amount {
        match self.partition.compaction.filter(|_| self.only_compacted()) {
            Some(erasure) => erasure.old_value_ms,
            None => self.partition.lifetime_ms.worst_case_on_disk,
        }
    }

    /// The time for which every record is certain to be kept, also during a spike.
    pub fn history_at_worst_ms(&self) -> Amount {
        self.spike.map_or(self.history_ms, |spike| spike.history_ms.min(self.history_ms))
    }

    /// The same time. If the rate is unknown, it is taken to be too low to reach a size limit.
    pub fn history_at_best_ms(&self) -> Amount {
        let retention = Retention::total(&self.config, None);
        match self.partition.traffic {
            None if retention.limits.bytes != Some(0) => retention.expiry_ms(),
            _ => self.history_at_worst_ms(),
        }
    }

    /// Whether the topic is known to exceed a limit. Kafka's own topics have no limits.
    pub fn misses(&self, limit: Limit) -> bool {
        let judged = !self.internal && self.settings != Certainty::Unknown;
        self.goals.get(limit).filter(|_| judged).is_some_and(|value| match limit {
            Limit::Deadline => self.gone_after_ms() > value,
            Limit::KeepAtLeast | Limit::Outage => self.history_at_best_ms() < value,
            Limit::Disk | Limit::MaxFiles | Limit::MaxMaps => false,
        })
    }

    /// The bytes written to the whole topic in a millisecond, counting one copy.
    pub fn bytes_per_ms(&self) -> f64 {
        let rate = |traffic: Option<Traffic>| traffic.map_or(0.0, |it| it.bytes_per_ms());
        let measured = self.measured.iter().map(|replica| rate(replica.traffic));
        let each = match &self.mean {
            Some(mean) => rate(mean.plan.traffic),
            None => measured.sum::<f64>() / self.measured.len() as f64,
        };
        each * self.partitions as f64
    }
}

/// The figures of the busiest replica, widened to hold for every replica with a known rate.
fn covering(busiest: &ReplicaPlan, all: &[ReplicaPlan]) -> PartitionPlan {
    let mut plan = busiest.projection.plan.clone();
    all.iter().filter(|it| it.traffic.is_some()).for_each(|it| plan.cover(&it.projection.plan));
    plan
}

impl ProfileUsed {
    fn of(
        config: &LogConfig,
        usage: Usage<'_>,
        plan: &PartitionPlan,
        projector: &Projector<'_>,
    ) -> Option<Self> {
        let profile = usage.profile?;
        let ranged = projector.replays() && plan.outlook == Outlook::Steady;
        let peak_log_bytes = profile.alternative.as_deref().filter(|_| ranged).map(|other| {
            let load = usage.load.times(Ratio::near(other.bytes_per_ms / profile.bytes_per_ms));
            let other =
                projector.project(config, Usage { load, profile: Some(other), ..usage }).plan;
            let peak = |plan: &PartitionPlan| Span::exactly(plan.log_bytes_per_partition.max);
            peak(plan).covering(peak(&other))
        });
        Some(Self { basis: profile.basis?, peak_log_bytes })
    }
}

impl Spike {
    fn of(config: &LogConfig, usage: Usage<'_>, factor: Ratio, projector: &Projector<'_>) -> Self {
        let plan =
            projector.quick(projector.goals).during_spike(factor).project(config, usage).plan;
        let log_bytes_per_partition = plan.log_bytes_per_partition.max;
        Self { factor, history_ms: plan.history_ms(), log_bytes_per_partition }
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
    fn of(replica: &Replica, config: &LogConfig, projector: &Projector<'_>) -> Self {
        let projection = projector.project(config, replica.usage());
        let (log, plan) = (&replica.log, &projection.plan);
        Self {
            name: replica.name.clone(),
            traffic: plan.traffic,
            measured_over_ms: replica.measured_over_ms,
            outlook: plan.outlook,
            log_bytes_now: log.size_bytes,
            segments_now: log.segments.len(),
            due: log.deleted_by(&Limits::local(config), projector.now_ms),
            roll_every_ms: plan.roll.every_ms,
            segments: plan.segments_per_partition,
            log_bytes: plan.log_bytes_per_partition,
            lifetime_ms: plan.lifetime_ms.steady,
            dated: log.dated,
            projection: Arc::new(projection),
        }
    }

    /// The replica at its peak.
    pub fn footprint(&self) -> Footprint {
        self.projection.plan.footprint
    }
}
