//! What the user asks of a plan: the stresses to allow for, and the limits to stay within.

use serde::Serialize;

use super::policy::TopicPolicy;
use crate::base::amount::Amount;
use crate::base::text::grouped;
use crate::base::units::{DAY, duration, size};
use crate::rules::steady::Ratio;
use crate::state::traffic::Growth;

/// The default horizon, which is as long as `--horizon 1y`.
const YEAR_MS: i64 = 365 * DAY + DAY / 4;

/// Stresses and limits. The limits on disk, files and maps are for each broker.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Goals {
    /// The rate during a lasting spike, as a multiple of the usual rate.
    pub spike: Option<Ratio>,
    /// The rate at the busiest time of day, as a multiple of the mean.
    pub daily_peak: Option<Ratio>,
    /// The rate of the busiest partitions, as a multiple of the mean.
    pub skew: Option<Ratio>,
    pub growth: Option<Growth>,
    /// See [`Self::horizon`].
    pub horizon_ms: Option<i64>,
    pub outage_ms: Option<i64>,
    pub deadline_ms: Option<i64>,
    pub keep_at_least_ms: Option<i64>,
    pub disk_bytes: Option<u64>,
    /// `disk_bytes` comes from a node pool, so the user did not ask for it to be checked.
    #[serde(skip)]
    pub disk_is_implied: bool,
    /// The fraction of the disk to keep free.
    pub headroom: Option<f64>,
    pub max_files: Option<u64>,
    pub max_maps: Option<u64>,
    /// Whether preallocated space takes no blocks. By default it takes blocks in a plan from
    /// settings, and on a disk only if the files show that.
    pub sparse: Option<bool>,
}

/// One of the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Deadline,
    KeepAtLeast,
    Outage,
    Disk,
    MaxFiles,
    MaxMaps,
}

impl Limit {
    /// The limits that each topic must meet.
    pub const OF_TOPICS: [Self; 3] = [Self::Deadline, Self::KeepAtLeast, Self::Outage];
    /// The limits that each broker must meet.
    pub const OF_BROKERS: [Self; 3] = [Self::Disk, Self::MaxFiles, Self::MaxMaps];
}

impl Goals {
    /// How far ahead endless growth is followed, in milliseconds.
    pub fn horizon(&self) -> i64 {
        self.horizon_ms.unwrap_or(YEAR_MS)
    }

    /// The part of a disk that logs may use, after the headroom.
    pub fn usable(&self, disk_bytes: Amount) -> Amount {
        disk_bytes.saturating_sub(Amount::near(disk_bytes.float() * self.headroom.unwrap_or(0.0)))
    }

    /// The disk on which `log_bytes` leave the headroom free.
    pub fn with_headroom(&self, log_bytes: Amount) -> Amount {
        self.headroom
            .map_or(log_bytes, |free| Amount::near((log_bytes.float() / (1.0 - free)).ceil()))
    }

    /// The value of a limit, if it is given. For the disk, that is the usable part.
    pub fn get(&self, limit: Limit) -> Option<Amount> {
        match limit {
            Limit::Deadline => self.deadline_ms.map(Amount::from),
            Limit::KeepAtLeast => self.keep_at_least_ms.map(Amount::from),
            Limit::Outage => self.outage_ms.map(Amount::from),
            Limit::Disk => self.disk_bytes.map(|bytes| self.usable(bytes.into())),
            Limit::MaxFiles => self.max_files.map(Amount::from),
            Limit::MaxMaps => self.max_maps.map(Amount::from),
        }
    }

    /// The limits that are given.
    pub fn limits(&self) -> impl Iterator<Item = Limit> {
        let all = Limit::OF_TOPICS.into_iter().chain(Limit::OF_BROKERS);
        all.filter(|limit| self.get(*limit).is_some())
    }

    /// These goals without one limit.
    pub fn without(mut self, limit: Limit) -> Self {
        match limit {
            Limit::Deadline => self.deadline_ms = None,
            Limit::KeepAtLeast => self.keep_at_least_ms = None,
            Limit::Outage => self.outage_ms = None,
            Limit::Disk => self.disk_bytes = None,
            Limit::MaxFiles => self.max_files = None,
            Limit::MaxMaps => self.max_maps = None,
        }
        self
    }

    /// These goals on brokers whose node pool has disks of `pool_bytes`. `--disk` takes priority.
    pub fn with_pool_disk(self, pool_bytes: Option<u64>) -> Self {
        let disk_is_implied = self.disk_bytes.is_none() && pool_bytes.is_some();
        Self { disk_bytes: self.disk_bytes.or(pool_bytes), disk_is_implied, ..self }
    }

    /// These goals for one topic, whose entry in the policy file takes priority.
    pub fn for_topic(self, policy: &TopicPolicy) -> Self {
        Self {
            deadline_ms: policy.deadline_ms.unwrap_or(self.deadline_ms),
            keep_at_least_ms: policy.keep_at_least_ms.unwrap_or(self.keep_at_least_ms),
            outage_ms: policy.outage_ms.unwrap_or(self.outage_ms),
            ..self
        }
    }

    /// A limit as its flag, such as `--deadline 30d`.
    pub fn flag(&self, limit: Limit) -> String {
        let value = self.get(limit).unwrap_or_default().long();
        match limit {
            Limit::Deadline => format!("--deadline {}", duration(value)),
            Limit::KeepAtLeast => format!("--keep-at-least {}", duration(value)),
            Limit::Outage => format!("--outage {}", duration(value)),
            Limit::Disk => format!("--disk {}", size(self.disk_bytes.unwrap_or(0))),
            Limit::MaxFiles => format!("--max-files {}", grouped(value)),
            Limit::MaxMaps => format!("--max-maps {}", grouped(value)),
        }
    }

    /// The time for which a topic must keep every record.
    pub fn history_ms(&self) -> Amount {
        self.keep_at_least_ms.max(self.outage_ms).unwrap_or(0).into()
    }
}
