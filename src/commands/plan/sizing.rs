//! A whole workload's figures: every topic, every broker, and the cluster.

use rayon::prelude::*;
use serde::Serialize;

use super::broker::{BrokerPlan, Use, VolumePlan};
use super::goals::Limit;
use super::projection::Projector;
use super::tally::Tally;
use super::topic::TopicPlan;
use super::workload::{Topic, Volume, Workload};
use crate::base::amount::Amount;
use crate::settings::LogConfig;

/// The whole cluster, or the brokers that were read.
#[derive(Clone, Debug, Serialize)]
pub struct ClusterPlan {
    pub brokers: u64,
    pub replicas: Amount,
    pub peak_disk_bytes: Amount,
    /// The busiest of the other brokers, once they have taken over the replicas of a lost broker.
    /// `None` for a single broker, and if only some brokers were read.
    pub after_losing_a_broker: Option<BrokerPlan>,
}

/// A workload's figures under some settings, without any verdict.
#[derive(Clone, Debug)]
pub struct Sizing {
    /// In the order of the workload's topics.
    pub topics: Vec<TopicPlan>,
    /// The brokers that were read, or else the busiest one. Never empty.
    pub brokers: Vec<BrokerPlan>,
    /// The topics during a lasting spike, if one was asked for.
    spiked_topics: Option<Vec<TopicPlan>>,
}

impl Sizing {
    /// Sizes a workload under its own settings.
    pub fn of(workload: &Workload, projector: &Projector<'_>) -> Self {
        let configs: Vec<_> = workload.topics.iter().map(|topic| topic.settings.log).collect();
        Self::under(workload, &configs, projector)
    }

    /// Sizes a workload with `configs`, one for each topic, in place of its own settings.
    pub fn under(workload: &Workload, configs: &[LogConfig], projector: &Projector<'_>) -> Self {
        let mut sizing = Self::at_one_rate(workload, configs, projector);
        if let Some(factor) = projector.goals.spike {
            let spiked = Self::at_one_rate(workload, configs, &projector.during_spike(factor));
            sizing.brokers.iter_mut().zip(&spiked.brokers).for_each(|(own, it)| own.judge_by(it));
            sizing.spiked_topics = Some(spiked.topics);
        }
        sizing
    }

    fn at_one_rate(workload: &Workload, configs: &[LogConfig], projector: &Projector<'_>) -> Self {
        let goals = projector.goals;
        let plan = |(topic, config): (&Topic, _)| {
            TopicPlan::of(topic, config, goals.for_topic(&topic.policy), projector)
        };
        let topics: Vec<_> = workload.topics.par_iter().zip(configs).map(plan).collect();
        let spread =
            Tally::busiest(workload.topics.iter().zip(&topics), workload.brokers, goals.skew);
        let brokers = if workload.hosts.is_empty() {
            vec![BrokerPlan::of(&spread, goals.sparse.unwrap_or(false), projector)]
        } else {
            let tallies = volume_tallies(workload, &topics, &spread);
            let hosts = 0..workload.hosts.len();
            hosts.map(|host| read_broker(workload, host, &tallies, projector)).collect()
        };
        Self { topics, brokers, spiked_topics: None }
    }

    /// The topics at the rate that the limits on brokers are checked against.
    pub fn judged_topics(&self) -> &[TopicPlan] {
        self.spiked_topics.as_deref().unwrap_or(&self.topics)
    }

    /// The broker that needs the most disk.
    pub fn busiest(&self) -> &BrokerPlan {
        let need = |broker: &&BrokerPlan| broker.counted.disk_bytes;
        self.brokers.iter().rev().max_by_key(need).expect("a sizing has a broker")
    }

    /// Adds the brokers up.
    pub fn cluster(&self, workload: &Workload, projector: &Projector<'_>) -> ClusterPlan {
        let after_losing_a_broker = self.after_losing_a_broker(workload, projector);
        if !workload.hosts.is_empty() {
            return ClusterPlan {
                brokers: self.brokers.len() as u64,
                replicas: self.brokers.iter().map(|broker| broker.replicas).sum(),
                peak_disk_bytes: self.brokers.iter().map(|broker| broker.peak_disk_bytes).sum(),
                after_losing_a_broker,
            };
        }
        let sparse = self.busiest().sparse;
        let replicas = |topic: &TopicPlan| Amount::from(topic.partitions) * topic.replicas;
        let disk = |topic: &TopicPlan| {
            let each = topic.partition.footprint;
            let preallocated = each.beside_logs(sparse).saturating_sub(each.index_bytes);
            topic.peak_disk_bytes + preallocated * replicas(topic)
        };
        ClusterPlan {
            brokers: workload.brokers,
            replicas: self.topics.iter().map(replicas).sum(),
            peak_disk_bytes: self.topics.iter().map(disk).sum(),
            after_losing_a_broker,
        }
    }

    /// Spreads every replica evenly over one broker fewer.
    fn after_losing_a_broker(
        &self,
        workload: &Workload,
        projector: &Projector<'_>,
    ) -> Option<BrokerPlan> {
        let hosts = workload.hosts.len() as u64;
        let all_known = hosts == 0 || hosts == workload.brokers;
        let rest = Some(workload.brokers - 1).filter(|rest| *rest > 0 && all_known)?;
        let topics = || workload.topics.iter().zip(&self.topics);
        let mut all = Tally::busiest(topics(), rest, projector.goals.skew);
        for (topic, plan) in topics().filter(|(topic, _)| !topic.stored.is_empty()) {
            let mut tally = Tally::default();
            for (replica, measured) in topic.stored.iter().zip(&plan.measured) {
                tally.add_replica(plan, replica, &measured.projection);
            }
            // A partition cannot have more replicas than there are brokers.
            all.add_part(&tally, plan.replicas.min(rest), plan.replicas * rest);
        }
        let goals =
            if hosts == 0 { *projector.goals } else { projector.goals.without(Limit::Disk) };
        let mut broker = BrokerPlan::of(&all, self.busiest().sparse, &projector.under(&goals));
        broker.forecast.clear();
        Some(broker)
    }
}

/// What each volume holds. A broker's share of the `spread` topics goes to its first volume.
fn volume_tallies<'a>(
    workload: &Workload,
    plans: &'a [TopicPlan],
    spread: &Tally<'a>,
) -> Vec<Tally<'a>> {
    let mut tallies: Vec<_> =
        workload.volumes.iter().map(|volume| Tally::fixed(volume.fixed)).collect();
    for (topic, plan) in workload.topics.iter().zip(plans) {
        for (replica, measured) in topic.stored.iter().zip(&plan.measured) {
            tallies[replica.volume].add_replica(plan, replica, &measured.projection);
        }
    }
    for host in 0..workload.hosts.len() {
        if let Some(first) = workload.volumes.iter().position(|volume| volume.host == host) {
            tallies[first].add_part(spread, 1, 1);
        }
    }
    tallies
}

fn read_broker(
    workload: &Workload,
    host: usize,
    tallies: &[Tally<'_>],
    projector: &Projector<'_>,
) -> BrokerPlan {
    let goals = projector.goals;
    let own = || workload.volumes.iter().zip(tallies).filter(|(volume, _)| volume.host == host);
    let sparse = goals.sparse.unwrap_or_else(|| !own().any(|(volume, _)| volume.non_sparse));
    let mut whole = Tally::default();
    own().for_each(|(_, tally)| whole.add_part(tally, 1, 1));
    let volume_plan = |(volume, tally): (&Volume, &Tally<'_>)| {
        let free_bytes = volume.free_bytes.filter(|_| goals.disk_bytes.is_none());
        let capacity_bytes = free_bytes.map(|free| volume.held_bytes + free);
        VolumePlan {
            path: volume.path.clone(),
            capacity_bytes,
            peak_disk_bytes: tally.whole(tally.disk_bytes(sparse)),
            fills_in_ms: capacity_bytes
                .and_then(|it| tally.fills_in_ms(it, sparse, projector.grid)),
            counted_bytes: tally.disk_bytes(sparse),
        }
    };
    let held = |figure: fn(&Volume) -> Amount| own().map(|(volume, _)| figure(volume)).sum();
    BrokerPlan {
        name: Some(workload.hosts[host].name.clone()),
        now: Some(Use::of(held(|volume| volume.held_bytes), held(|volume| volume.held_segments))),
        volumes: own().map(volume_plan).collect(),
        ..BrokerPlan::of(&whole, sparse, projector)
    }
}
