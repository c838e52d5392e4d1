//! The plan for one partition: its roll, its floor and peak, and how long its records live.

use serde::Serialize;

use super::bounds::{Steady, segments_holding};
use super::compaction::{Erasure, NoBound, uncleaned_bytes};
use super::cycle::{Cycle, Roll};
use super::footprint::{CHECKPOINT_MS, Footprint};
use super::lifetime::Lifetime;
use super::retention::Retention;
use super::traffic::{DEFAULT_BATCH_BYTES, Ratio, Traffic};
use crate::base::amount::{Amount, Span};
use crate::rules::retention::DeleteReason;
use crate::rules::roll::{RollLimits, RollReason};
use crate::settings::LogConfig;

/// What is known of the writes to one partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub traffic: Option<Traffic>,
    /// For a compacted log, its size with one value for each key.
    pub live_bytes: Option<u64>,
}

impl Load {
    /// The same keys, written `factor` times as often.
    pub fn times(self, factor: Ratio) -> Self {
        Self { traffic: self.traffic.map(|traffic| traffic.times(factor)), ..self }
    }
}

/// How far a partition's size can be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    /// It settles between a floor and a peak.
    Steady,
    /// It is compacted, and the size of its keys' latest values is not known.
    UnknownKeys,
    UnknownRate,
    /// Nothing deletes it.
    Grows,
}

/// The two tiers of a topic with remote storage.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Tiers {
    /// How long a record stays on the broker's disk.
    pub local_lifetime_ms: Lifetime,
    /// One copy, however many replicas there are.
    pub remote_bytes_per_partition: Amount,
}

/// The figures of one partition. Segments and bytes are those on the broker's disk.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PartitionPlan {
    pub traffic: Option<Traffic>,
    pub outlook: Outlook,
    pub roll: Roll,
    pub segments_per_partition: Span,
    pub log_bytes_per_partition: Span,
    /// The retention limit that is reached first.
    pub limited_by: Option<DeleteReason>,
    /// In any tier. Its minimum is the history that consumers can count on.
    pub lifetime_ms: Lifetime,
    pub tiered: Option<Tiers>,
    pub compaction: Option<Erasure>,
    /// One replica at its peak. Unless the outlook is steady, only the part that is certain.
    #[serde(skip)]
    pub footprint: Footprint,
}

impl PartitionPlan {
    /// Plans a partition in constant time.
    pub fn of(config: &LogConfig, load: Load) -> Self {
        let plan = Self::at_any_rate(config);
        match load.traffic {
            None => plan,
            Some(traffic) if traffic.is_idle() => plan.idle(config, traffic, load.live_bytes),
            Some(traffic) => plan.written(config, traffic, load.live_bytes),
        }
    }

    fn at_any_rate(config: &LogConfig) -> Self {
        let local = Retention::local(config, None);
        // Any partition that is busy enough gets this far past its size limit.
        let segment_bytes = Amount::from(config.segment_bytes);
        let reached = local.limits.bytes.map_or(Amount::ZERO, |limit| segment_bytes + limit);
        let segments = reached.parts_of(segment_bytes).max(Amount::ONE);
        Self {
            traffic: None,
            outlook: Outlook::UnknownRate,
            roll: Roll::NEVER,
            segments_per_partition: Span::OPEN,
            log_bytes_per_partition: Span::OPEN,
            limited_by: None,
            lifetime_ms: Lifetime::at_any_rate(config, &Retention::total(config, None)),
            tiered: local.limits.tiered.then(|| Tiers {
                local_lifetime_ms: Lifetime::at_any_rate(config, &local),
                remote_bytes_per_partition: Amount::UNBOUNDED,
            }),
            compaction: config.compact.then(|| Erasure::unbounded(config, NoBound::NoWrites)),
            footprint: Footprint::replica(config, reached, segments, DEFAULT_BATCH_BYTES),
        }
    }

    fn idle(self, config: &LogConfig, traffic: Traffic, live_bytes: Option<u64>) -> Self {
        let local = Retention::local(config, None);
        let stays = config.compact && local.limits.ms.is_none();
        let bytes = Amount::from(live_bytes.filter(|_| stays).unwrap_or(0));
        let segments = bytes.parts_of(config.segment_bytes.into()) + 1u64;
        Self {
            traffic: Some(traffic),
            outlook: Outlook::Steady,
            roll: Roll { segment_bytes: Amount::ZERO, ..Roll::NEVER },
            segments_per_partition: Span::exactly(segments),
            log_bytes_per_partition: Span::exactly(bytes),
            lifetime_ms: Lifetime::when_idle(config, &Retention::total(config, None)),
            tiered: self.tiered.map(|_| Tiers {
                local_lifetime_ms: Lifetime::when_idle(config, &local),
                remote_bytes_per_partition: Amount::ZERO,
            }),
            footprint: Footprint::replica(config, bytes, segments, traffic.batch_bytes),
            ..self
        }
    }

    fn written(self, config: &LogConfig, traffic: Traffic, live_bytes: Option<u64>) -> Self {
        let local = Retention::local(config, Some(&traffic));
        let cycle = Cycle::of(&RollLimits::of(config), &local, &traffic);
        let steady = Steady::of(&cycle, &local, &traffic);
        let bytes = |batches: Amount| batches * traffic.batch_bytes;

        let total = Retention::total(config, Some(&traffic));
        let anywhere = match self.tiered {
            Some(_) => Steady::of(&cycle.in_remote_storage(), &total, &traffic),
            None => steady,
        };
        let mut plan = Self {
            traffic: Some(traffic),
            outlook: Outlook::Steady,
            roll: cycle.roll.clone(),
            segments_per_partition: steady.segments,
            log_bytes_per_partition: Span {
                min: bytes(steady.batches.min),
                max: bytes(steady.batches.max),
            },
            limited_by: anywhere.limited_by,
            lifetime_ms: self.lifetime_ms.at(&anywhere, &total),
            tiered: self.tiered.map(|tiers| Tiers {
                local_lifetime_ms: tiers.local_lifetime_ms.at(&steady, &local),
                remote_bytes_per_partition: bytes(anywhere.batches.max),
            }),
            compaction: config.compact.then(|| Erasure::of(config, &cycle, &traffic, live_bytes)),
            footprint: peak_footprint(config, &cycle, &traffic, steady.batches.max),
        };
        if config.compact && config.cleaner_enable {
            plan.compact(config, &cycle, &traffic, live_bytes);
        }
        if !plan.log_bytes_per_partition.max.is_bounded() {
            let unknown = config.compact && config.cleaner_enable && live_bytes.is_none();
            plan.outlook = if unknown { Outlook::UnknownKeys } else { Outlook::Grows };
            plan.footprint =
                Footprint::replica(config, Amount::ZERO, Amount::ONE, traffic.batch_bytes);
        }
        plan
    }

    /// Lowers the floor, and where the keys are known the peak, to what the cleaner leaves.
    fn compact(
        &mut self,
        config: &LogConfig,
        cycle: &Cycle,
        traffic: &Traffic,
        live_bytes: Option<u64>,
    ) {
        let floor = &mut self.log_bytes_per_partition.min;
        *floor = (*floor).min(live_bytes.unwrap_or(0).into());
        let clean_segments = floor.parts_of(config.segment_bytes.into());
        self.segments_per_partition.min =
            self.segments_per_partition.min.min(clean_segments + 1u64);

        let (Some(live), Some(erasure)) = (live_bytes.map(Amount::from), &self.compaction) else {
            return;
        };
        let uncleaned = uncleaned_bytes(config, erasure, traffic);
        if live + uncleaned >= self.log_bytes_per_partition.max {
            return;
        }
        let dirty =
            peak_footprint(config, cycle, traffic, uncleaned.parts_of(traffic.batch_bytes.into()));
        // A cleaning writes each segment's copy before the original goes.
        let copy = live.min(config.segment_bytes.into());
        let segments = dirty.segments + live.parts_of(config.segment_bytes.into());
        let whole = Footprint::replica(
            config,
            dirty.log_bytes + live + copy,
            segments,
            traffic.batch_bytes,
        );
        self.log_bytes_per_partition.max = live + uncleaned;
        self.segments_per_partition.max = segments;
        self.footprint = Footprint { recovery_bytes: dirty.recovery_bytes, ..whole };
    }

    /// The history that consumers can count on.
    pub fn history_ms(&self) -> Amount {
        self.lifetime_ms.steady.min
    }

    /// Widens the spans, so that they hold for `other`, a partition of the same topic, too.
    pub fn cover(&mut self, other: &Self) {
        self.outlook = self.outlook.max(other.outlook);
        self.segments_per_partition =
            self.segments_per_partition.covering(other.segments_per_partition);
        self.log_bytes_per_partition =
            self.log_bytes_per_partition.covering(other.log_bytes_per_partition);
        let widen = |own: &mut Lifetime, other: &Lifetime| {
            if other.steady.max > own.steady.max {
                own.parts = other.parts;
            }
            own.steady = own.steady.covering(other.steady);
        };
        widen(&mut self.lifetime_ms, &other.lifetime_ms);
        if let (Some(own), Some(other)) = (&mut self.tiered, &other.tiered) {
            widen(&mut own.local_lifetime_ms, &other.local_lifetime_ms);
        }
        let slowest = [self.compaction, other.compaction].into_iter().flatten();
        self.compaction = slowest.max_by_key(|erasure| erasure.tombstone_ms);
    }
}

/// A replica whose log peaks at `batches`. Deleted segments keep their bytes and their descriptor
/// for the delete delay. Segments are counted at the mean jitter, which a whole broker comes close to.
fn peak_footprint(
    config: &LogConfig,
    cycle: &Cycle,
    traffic: &Traffic,
    batches: Amount,
) -> Footprint {
    let delay_ms = Amount::from(config.file_delete_delay_ms);
    let on_disk = batches + traffic.most_in(delay_ms);
    let mut segments = segments_holding(on_disk, cycle, cycle.mean_batches);
    if cycle.roll.trigger == Some(RollReason::Retention) {
        segments = segments + delay_ms.parts_of(cycle.roll.every_ms);
    }
    let unflushed = cycle.batches.max + traffic.most_in(CHECKPOINT_MS.into());
    Footprint {
        recovery_bytes: unflushed.min(batches) * traffic.batch_bytes,
        ..Footprint::replica(config, on_disk * traffic.batch_bytes, segments, traffic.batch_bytes)
    }
}
