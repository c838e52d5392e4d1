//! The ways to make a workload fit its disks, each with its cost.

use serde::Serialize;

use super::capacity::Capacity;
use super::goals::Limit;
use super::projection::Projector;
use super::recommend::Recommendation;
use super::sizing::Sizing;
use super::topic::TopicPlan;
use super::workload::Workload;
use crate::base::amount::Amount;
use crate::base::units::{DAY, HOUR};
use crate::rules::retention::Limits;
use crate::settings::LogConfig;

/// The values of `local.retention.ms` that are tried, the mildest first.
const LOCAL_RETENTIONS_MS: [i64; 6] = [7 * DAY, 3 * DAY, DAY, 12 * HOUR, 6 * HOUR, HOUR];

/// One way to fit. Each is enough by itself.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum WayToFit {
    MoreDisk {
        disk_bytes_per_broker: Amount,
        added_bytes: Amount,
    },
    /// With `added_brokers` of zero, the replicas only need to be spread evenly.
    MoreBrokers {
        brokers: u64,
        added_brokers: u64,
        added_bytes: Amount,
    },
    Tiering {
        topics: Vec<String>,
        local_retention_ms: i64,
        remote_bytes: Amount,
    },
    /// The settings of the report's recommendation.
    Settings {
        topics: usize,
        shortened_topics: usize,
        saved_bytes_per_broker: Amount,
    },
}

/// The ways that work. There are none if the disks are large enough.
pub fn ways_to_fit(
    (workload, sizing): (&Workload, &Sizing),
    capacity: Capacity,
    recommendation: Option<&Recommendation>,
    projector: &Projector<'_>,
) -> Vec<WayToFit> {
    let goals = projector.goals;
    let too_small = sizing.brokers.iter().filter(|broker| broker.misses(goals, Limit::Disk));
    let Some(disk) = too_small.filter_map(|broker| broker.capacity_bytes(goals)).min() else {
        return Vec::new();
    };
    let more_disk = capacity.disk_bytes_per_broker.filter(|bytes| *bytes > disk).map(|bytes| {
        let added_bytes = bytes.saturating_sub(disk) * workload.brokers;
        WayToFit::MoreDisk { disk_bytes_per_broker: bytes, added_bytes }
    });
    let more_brokers = capacity.brokers.filter(|_| !workload.partly_read()).map(|brokers| {
        let added_brokers = brokers.saturating_sub(workload.brokers);
        WayToFit::MoreBrokers { brokers, added_brokers, added_bytes: disk * added_brokers }
    });
    let settings = recommendation.filter(|it| !it.topics.is_empty()).map(|it| {
        let [old, new] = [sizing.busiest(), &it.broker].map(|broker| broker.judged().disk_bytes);
        WayToFit::Settings {
            topics: it.topics.len(),
            shortened_topics: it.topics.iter().filter(|advice| advice.shortens_retention).count(),
            saved_bytes_per_broker: old.saturating_sub(new),
        }
    });
    let tiering = tiering(workload, sizing, &projector.quick(goals));
    [more_disk, more_brokers, tiering, settings].into_iter().flatten().collect()
}

/// Tiers as few of the largest topics as possible, with a day or more of local data if that fits.
fn tiering(workload: &Workload, sizing: &Sizing, projector: &Projector<'_>) -> Option<WayToFit> {
    let may_tier = |plan: &TopicPlan| {
        !plan.config.compact && !plan.internal && !plan.config.remote_storage_enable
    };
    let weight =
        |plan: &TopicPlan| plan.partition.footprint.log_bytes * plan.partitions * plan.replicas;
    let mut ranked: Vec<usize> =
        (0..sizing.topics.len()).filter(|it| may_tier(&sizing.topics[*it])).collect();
    ranked.sort_by_key(|index| std::cmp::Reverse(weight(&sizing.topics[*index])));

    let fitting = |local_retention_ms: i64, chosen: &[usize]| {
        let mut configs: Vec<LogConfig> = sizing.topics.iter().map(|plan| plan.config).collect();
        for &index in chosen {
            configs[index] =
                LogConfig { remote_storage_enable: true, local_retention_ms, ..configs[index] };
        }
        let tiered = Sizing::under(workload, &configs, projector);
        tiered.brokers.iter().all(|it| !it.misses(projector.goals, Limit::Disk)).then_some(tiered)
    };
    LOCAL_RETENTIONS_MS.into_iter().find_map(|local_retention_ms| {
        let longer = |index: &usize| {
            Limits::local(&sizing.topics[*index].config)
                .ms
                .is_none_or(|ms| ms > 2 * local_retention_ms)
        };
        let ranked: Vec<usize> = ranked.iter().copied().filter(longer).collect();
        fitting(local_retention_ms, &ranked).filter(|_| !ranked.is_empty())?;
        let counts: Vec<usize> = (1..=ranked.len()).collect();
        let too_few =
            counts.partition_point(|n| fitting(local_retention_ms, &ranked[..*n]).is_none());
        let chosen = ranked.get(..=too_few)?;
        // The remote tier holds one copy of what the brokers would otherwise hold.
        let one_copy = |index: &usize| {
            weight(&sizing.topics[*index]).scaled_up(1, sizing.topics[*index].replicas)
        };
        Some(WayToFit::Tiering {
            topics: chosen.iter().map(|index| sizing.topics[*index].label().to_owned()).collect(),
            local_retention_ms,
            remote_bytes: chosen.iter().map(one_copy).sum(),
        })
    })
}
