//! The plan for one broker: disk, descriptors, maps and restart work.

use std::collections::BTreeSet;

use serde::Serialize;

use super::goals::{Goals, Limit};
use super::projection::Projector;
use super::tally::Tally;
use crate::base::amount::Amount;
use crate::base::units::{DAY, SECOND};
use crate::findings::handles::Handle;
use crate::rules::steady::{MAPS_PER_SEGMENT, SEGMENTS_LOADED_PER_MS};

/// A compacted topic of unknown size is taken to hold no more than the writes of this time.
pub const COMPACTED_HOLDS_MS: i64 = 30 * DAY;

/// One broker at its peak. Descriptors and maps are those of its logs.
#[derive(Clone, Debug, Serialize)]
pub struct BrokerPlan {
    /// `None` for the busiest broker of a cluster that was not read from disks.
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
    /// An upper bound, since an index is mapped only on first use.
    pub memory_maps: Amount,
    pub restart: Restart,
    /// The part that is known, with growing topics at the horizon. The figures above have no bound
    /// if any topic grows or is unknown.
    pub counted: Use,
    /// The same during a lasting `--spike`. The limits, fill times and forecast then use the spike.
    pub during_spike: Option<Use>,
    /// The topics that nothing deletes.
    pub growing_topics: Vec<String>,
    /// How fast those topics grow on this broker.
    pub growth_bytes_per_second: f64,
    /// The topics whose rate or keys are unknown. Those read from a disk count at today's size.
    pub unknown_topics: Vec<String>,
    /// When its logs exceed `--disk`, counted from today's use.
    pub fills_in_ms: Option<u64>,
    /// The disk that its logs take from today on.
    pub forecast: Vec<ForecastPoint>,
    /// What its logs take today.
    pub now: Option<Use>,
    pub volumes: Vec<VolumePlan>,
    /// The topics that cannot be forecast, so that no limit on the broker can pass.
    #[serde(skip)]
    pub unforecast: Vec<String>,
    /// The compacted topics of unknown size, and what is written to them in [`COMPACTED_HOLDS_MS`].
    #[serde(skip)]
    pub unkeyed: (Vec<String>, Amount),
}

/// What logs take from a broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Use {
    pub disk_bytes: Amount,
    pub file_descriptors: Amount,
    pub memory_maps: Amount,
}

impl Use {
    /// The use of `segments` that take `disk_bytes`.
    pub fn of(disk_bytes: Amount, segments: Amount) -> Self {
        Self { disk_bytes, file_descriptors: segments, memory_maps: segments * MAPS_PER_SEGMENT }
    }
}

/// The most disk that is used between the previous point and this one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ForecastPoint {
    pub at_ms: i64,
    pub disk_bytes: Amount,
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
    /// What the logs take today, plus the free space. `None` if unknown or replaced by `--disk`.
    pub capacity_bytes: Option<Amount>,
    pub peak_disk_bytes: Amount,
    /// When it is full. `None` if never, or if its size is unknown.
    pub fills_in_ms: Option<u64>,
    /// The part of the peak that is known, with growing topics at the horizon.
    #[serde(skip)]
    pub counted_bytes: Amount,
}

impl BrokerPlan {
    /// The figures of the replicas in `tally`.
    pub fn of(tally: &Tally<'_>, sparse: bool, projector: &Projector<'_>) -> Self {
        let footprint = tally.peak();
        let counted = Use::of(tally.disk_bytes(sparse), footprint.segments);
        let segments = tally.whole(footprint.segments);
        let names = |topics: &BTreeSet<&str>| topics.iter().map(|&t| t.to_owned()).collect();
        let fills_in_ms = |bytes: u64| tally.fills_in_ms(bytes.into(), sparse, projector.grid);
        let unkeyed_bytes = Amount::near(tally.unkeyed_bytes_per_ms * COMPACTED_HOLDS_MS as f64);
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
            during_spike: None,
            growing_topics: names(&tally.growing),
            growth_bytes_per_second: tally.endless_bytes_per_ms * SECOND as f64,
            unknown_topics: names(&tally.unknown),
            fills_in_ms: projector
                .goals
                .disk_bytes
                .filter(|_| projector.replays())
                .and_then(fills_in_ms),
            forecast: if projector.replays() {
                forecast(tally, sparse, projector)
            } else {
                Vec::new()
            },
            now: None,
            volumes: Vec::new(),
            unforecast: names(&tally.unforecast),
            unkeyed: (names(&tally.unkeyed), unkeyed_bytes),
        }
    }

    /// Takes the figures that the limits are checked against from the same broker during a spike.
    pub fn judge_by(&mut self, spiked: &Self) {
        self.during_spike = Some(spiked.counted);
        self.fills_in_ms = spiked.fills_in_ms;
        self.forecast.clone_from(&spiked.forecast);
        for (own, spiked) in self.volumes.iter_mut().zip(&spiked.volumes) {
            (own.fills_in_ms, own.counted_bytes) = (spiked.fills_in_ms, spiked.counted_bytes);
        }
    }

    /// The name, for a sentence.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("the busiest broker")
    }

    /// The use that is checked against the limits.
    pub fn judged(&self) -> Use {
        self.during_spike.unwrap_or(self.counted)
    }

    /// What is checked against a limit, with the use of the process itself.
    pub fn needs(&self, limit: Limit) -> Option<Amount> {
        let used = self.judged();
        match limit {
            Limit::Disk => Some(used.disk_bytes),
            Limit::MaxFiles => Some(Handle::File.needed(used.file_descriptors)),
            Limit::MaxMaps => Some(Handle::Map.needed(used.file_descriptors)),
            Limit::Deadline | Limit::KeepAtLeast | Limit::Outage => None,
        }
    }

    /// Whether the broker is known to exceed a limit.
    pub fn misses(&self, goals: &Goals, limit: Limit) -> bool {
        let too_small = |volume: &VolumePlan| volume.is_too_small(goals);
        let exceeded =
            goals.get(limit).zip(self.needs(limit)).is_some_and(|(most, need)| need > most);
        exceeded || (limit == Limit::Disk && self.volumes.iter().any(too_small))
    }

    /// The first time at which `--disk` or one of the broker's volumes is full.
    pub fn soonest_full_ms(&self) -> Option<u64> {
        self.volumes.iter().filter_map(|volume| volume.fills_in_ms).chain(self.fills_in_ms).min()
    }

    /// The disk that the broker has for its logs, if that is known.
    pub fn capacity_bytes(&self, goals: &Goals) -> Option<Amount> {
        let volumes = self.volumes.iter().map(|volume| volume.capacity_bytes);
        let read = volumes.sum::<Option<Amount>>().filter(|_| !self.volumes.is_empty());
        goals.disk_bytes.map(Amount::from).or(read)
    }
}

impl VolumePlan {
    /// Whether the logs need more than the volume has after the headroom.
    pub fn is_too_small(&self, goals: &Goals) -> bool {
        self.capacity_bytes.is_some_and(|bytes| self.counted_bytes > goals.usable(bytes))
    }
}

/// Thins the curve to a few hundred points: hourly at first, then one for every sixth grid time.
fn forecast(tally: &Tally<'_>, sparse: bool, projector: &Projector<'_>) -> Vec<ForecastPoint> {
    let curve = tally.disk_curve(sparse);
    let times =
        projector.grid.until(curve.settles_ms(projector.grid).max(projector.goals.horizon()));
    let mut most = 0.0f64;
    let point = |(index, ms): (usize, &i64)| {
        most = most.max(curve.at(index));
        let kept = *ms <= 2 * DAY || index % 6 == 0 || index + 1 == times.len();
        kept.then(|| ForecastPoint {
            at_ms: projector.now_ms.saturating_add(*ms),
            disk_bytes: Amount::near(std::mem::take(&mut most)),
        })
    };
    times.iter().enumerate().filter_map(point).collect()
}
