//! The writes to a partition that was read: measured from its segments, or estimated from its size.

use std::sync::Arc;

use super::workload::{Inflow, RateSource};
use crate::base::units::{DAY, SECOND};
use crate::model::Partition;
use crate::rules::steady::{DEFAULT_BATCH_BYTES, Load, Rate, Ratio, Traffic};
use crate::settings::is_internal;
use crate::state::traffic::{CaptureClock, Cycle, Profile, WriteHistory};
use crate::state::{self, BrokerView, PartitionView};

/// With less than a day of history, a partition is idle once its broker has been written this much
/// later, or ten times its usual pause later if that is longer.
const IDLE_MS: i64 = DAY;
/// The most recent rate is exact for even traffic. It is used if it is this close to the mean.
const SAME_RATE: f64 = 0.02;

/// The writes to `log`, and the time over which they were measured.
pub fn of(
    node: &BrokerView<'_>,
    log: &PartitionView<'_>,
    clock: &CaptureClock,
) -> (Inflow, Option<u64>) {
    // Kafka trims its own uncompacted logs without retention, so their rate says nothing.
    let self_trimmed = is_internal(log.topic()) && !log.config().compact;
    let (mut inflow, over_ms) = match log.partition.log_bytes() {
        0 => (measured(Traffic::IDLE), None),
        _ if self_trimmed => (Inflow::default(), None),
        _ => measure(node, log, clock)
            .unwrap_or_else(|| (estimate(node, log).unwrap_or_default(), None)),
    };
    // The cleaned part has one value for each key. Without one, the whole log stands in.
    let first_dirty = log.partition.checkpoints.first_dirty.unwrap_or(0);
    let clean_bytes =
        log.bytes_of(0..log.states.partition_point(|it| it.base_offset < first_dirty));
    let idle = inflow.load.traffic.is_some_and(|traffic| traffic.is_idle());
    let live_bytes = if clean_bytes > 0 && !idle { clean_bytes } else { log.partition.log_bytes() };
    inflow.load.live_bytes = Some(live_bytes);
    (inflow, over_ms.filter(|_| !idle))
}

fn measured(traffic: Traffic) -> Inflow {
    let load = Load { traffic: Some(traffic), live_bytes: None };
    Inflow { load, profile: None, source: Some(RateSource::Measured) }
}

fn measure(
    node: &BrokerView<'_>,
    log: &PartitionView<'_>,
    clock: &CaptureClock,
) -> Option<(Inflow, Option<u64>)> {
    let recent = state::Rate::of(log.partition);
    let batch_bytes = recent.and_then(|rate| rate.batch_bytes).unwrap_or(DEFAULT_BATCH_BYTES);
    let history = WriteHistory::of_partition(log.partition, clock).unwrap_or_default();
    let step_bytes = batch_bytes.max(log.config().index_interval_bytes.max(0) as u64);
    let profile = Profile::of(&history, step_bytes);
    let distorted = history.backfill_bytes > 0 || history.timestamp_lag_ms != 0;
    let recent = recent.filter(|_| !distorted).map(|rate| {
        let over_ms = rate.until_ms.abs_diff(rate.from_ms);
        let bytes = (rate.bytes_per_second * over_ms as f64 / SECOND as f64).round() as u64;
        (Traffic::new(Rate::Bytes(Ratio::new(bytes, over_ms)), batch_bytes), over_ms)
    });
    let basis = profile.as_ref().and_then(|profile| profile.basis);
    let (traffic, over_ms) = match profile.as_ref().zip(basis) {
        Some((profile, basis)) if basis.cycle > Cycle::None || distorted => {
            let near =
                |it: &Traffic| (it.bytes_per_ms() / profile.bytes_per_ms - 1.0).abs() < SAME_RATE;
            let steady = profile.is_even() && basis.trend_per_week == 0.0;
            let exact = recent.map(|it| it.0).filter(|it| steady && near(it));
            let mean = Traffic::new(Rate::Bytes(Ratio::near(profile.bytes_per_ms)), batch_bytes);
            (exact.unwrap_or(mean), basis.until_ms.abs_diff(basis.from_ms))
        }
        _ if is_idle(log.partition, recent.map(|it| it.0), node) => {
            return Some((measured(Traffic::IDLE), None));
        }
        _ if distorted => return Some((Inflow::default(), None)),
        _ => recent?,
    };
    let profile = profile.filter(|_| !traffic.is_idle()).map(Arc::new);
    Some((Inflow { profile, ..measured(traffic) }, Some(over_ms)))
}

/// A listing that shows too little to measure: the log is taken to hold one retention of writes.
fn estimate(node: &BrokerView<'_>, log: &PartitionView<'_>) -> Option<Inflow> {
    let size_bytes = log.partition.log_bytes();
    let limited_by_time = log.limits.bytes.is_none_or(|limit| size_bytes < limit);
    let applies = node.capture.listing.is_some() && limited_by_time && !log.config().compact;
    let retention_ms = log.limits.ms.filter(|ms| applies && *ms > 0)?;
    let rate = Rate::Bytes(Ratio::new(size_bytes, retention_ms as u64));
    let traffic = Traffic::new(rate, DEFAULT_BATCH_BYTES.min(size_bytes));
    Some(Inflow { source: Some(RateSource::Estimated), ..measured(traffic) })
}

/// A partition is compared with its broker and not with the clock, so an old copy plans the same.
fn is_idle(partition: &Partition, recent: Option<Traffic>, node: &BrokerView<'_>) -> bool {
    let pause_ms = recent.map_or(0.0, |traffic| traffic.gap_ms());
    let both = node.capture.newest_mtime_ms.zip(partition.newest_mtime_ms());
    let quiet_ms = both.map_or(0, |(all, own)| all.min(node.now_ms).saturating_sub(own));
    quiet_ms > IDLE_MS && quiet_ms as f64 > 10.0 * pause_ms
}
