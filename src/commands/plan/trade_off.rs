//! One topic planned with segments from small to large: exact retention against open files.

use serde::Serialize;

use super::adjust::LARGEST_SEGMENT_BYTES;
use super::broker::Restart;
use super::projection::Projector;
use super::sizing::Sizing;
use super::topic::TopicPlan;
use super::workload::Workload;
use crate::base::amount::Amount;
use crate::base::units::{DAY, GIB, HOUR, MIB, MINUTE};
use crate::rules::roll::RollReason;
use crate::rules::steady::Outlook;
use crate::settings::LogConfig;

const SIZES: [u64; 5] = [16 * MIB, 64 * MIB, 256 * MIB, GIB, LARGEST_SEGMENT_BYTES];
const AGES_MS: [i64; 5] = [10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY];

/// The figures for one segment size. Those of a broker are the busiest one's.
#[derive(Clone, Debug, Serialize)]
pub struct TradeOff {
    /// `segment.bytes` for a topic that rolls by size, and otherwise `segment.ms`.
    pub key: &'static str,
    pub value: i64,
    /// This is the topic's own value.
    pub current: bool,
    pub roll_every_ms: Amount,
    /// How much longer the longest-lived record stays on the broker's disk than the shortest-lived.
    pub overshoot_ms: Amount,
    pub peak_disk_bytes: Amount,
    pub file_descriptors: Amount,
    pub memory_maps: Amount,
    pub restart: Restart,
}

/// The rows for the only topic of `workload`, whose figures are `plan`. There are none unless it is
/// written to and something deletes it.
pub fn trade_off(
    workload: &Workload,
    plan: &TopicPlan,
    projector: &Projector<'_>,
) -> Vec<TradeOff> {
    let (own, figures) = (plan.config, &plan.partition);
    let steady = figures.outlook == Outlook::Steady && figures.limited_by.is_some();
    let Some(trigger) = figures.roll.trigger.filter(|_| steady) else { return Vec::new() };
    let by_size = trigger == RollReason::Size;
    let (key, current, mut values) = match by_size {
        true => ("segment.bytes", own.segment_bytes, SIZES.map(|bytes| bytes as i64).to_vec()),
        false => ("segment.ms", own.segment_ms, AGES_MS.to_vec()),
    };
    values.push(current);
    values.sort_unstable();
    values.dedup();
    let row = |value| {
        let config = if by_size {
            LogConfig { segment_bytes: value, ..own }
        } else {
            LogConfig { segment_ms: value, ..own }
        };
        let sizing = Sizing::under(workload, &[config], projector);
        let (figures, broker) = (&sizing.topics[0].partition, sizing.busiest());
        let life =
            figures.tiered.map_or(figures.lifetime_ms, |tiers| tiers.local_lifetime_ms).steady;
        TradeOff {
            key,
            value,
            current: value == current,
            roll_every_ms: figures.roll.every_ms,
            overshoot_ms: life.max.saturating_sub(life.min),
            peak_disk_bytes: broker.peak_disk_bytes,
            file_descriptors: broker.file_descriptors,
            memory_maps: broker.memory_maps,
            restart: broker.restart,
        }
    };
    values.into_iter().map(row).collect()
}
