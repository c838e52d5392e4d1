//! What the user asks of a plan: the stresses to allow for, and the limits to stay within.

use serde::Serialize;

use super::broker::BrokerPlan;
use super::topic::TopicPlan;
use crate::base::amount::Amount;
use crate::base::text::grouped;
use crate::base::units::{duration, size};
use crate::rules::steady::Ratio;

/// Stresses and limits. Those on disk, files and maps are for each broker.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Goals {
    /// The rate during a spike, as a multiple of the usual one.
    pub spike: Option<Ratio>,
    /// The rate of the busiest partitions, as a multiple of the mean.
    pub skew: Option<Ratio>,
    pub outage_ms: Option<i64>,
    pub deadline_ms: Option<i64>,
    pub keep_at_least_ms: Option<i64>,
    pub disk_bytes: Option<u64>,
    pub max_files: Option<u64>,
    pub max_maps: Option<u64>,
    /// Whether preallocated space takes no blocks. By default it takes them on paper, and on
    /// a disk only if the files show that.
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
    /// Those that each topic must meet.
    pub const OF_TOPICS: [Self; 3] = [Self::Deadline, Self::KeepAtLeast, Self::Outage];
    /// Those that each broker must meet.
    pub const OF_BROKERS: [Self; 3] = [Self::Disk, Self::MaxFiles, Self::MaxMaps];
}

impl Goals {
    /// The value of a limit, if it is given.
    pub fn get(&self, limit: Limit) -> Option<Amount> {
        match limit {
            Limit::Deadline => self.deadline_ms.map(Amount::from),
            Limit::KeepAtLeast => self.keep_at_least_ms.map(Amount::from),
            Limit::Outage => self.outage_ms.map(Amount::from),
            Limit::Disk => self.disk_bytes.map(Amount::from),
            Limit::MaxFiles => self.max_files.map(Amount::from),
            Limit::MaxMaps => self.max_maps.map(Amount::from),
        }
    }

    /// The limits that are given.
    pub fn limits(&self) -> impl Iterator<Item = Limit> {
        let all = Limit::OF_TOPICS.into_iter().chain(Limit::OF_BROKERS);
        all.filter(|limit| self.get(*limit).is_some())
    }

    /// These goals, less one limit.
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

    /// A limit as its flag, such as `--deadline 30d`.
    pub fn flag(&self, limit: Limit) -> String {
        let value = self.get(limit).unwrap_or_default().long();
        match limit {
            Limit::Deadline => format!("--deadline {}", duration(value)),
            Limit::KeepAtLeast => format!("--keep-at-least {}", duration(value)),
            Limit::Outage => format!("--outage {}", duration(value)),
            Limit::Disk => format!("--disk {}", size(value as u64)),
            Limit::MaxFiles => format!("--max-files {}", grouped(value)),
            Limit::MaxMaps => format!("--max-maps {}", grouped(value)),
        }
    }

    /// The history that every topic must keep.
    pub fn history_ms(&self) -> Amount {
        self.keep_at_least_ms.max(self.outage_ms).unwrap_or(0).into()
    }

    /// Whether a topic is known to miss a limit. Kafka's own topics are not held to any.
    pub fn missed_by_topic(&self, limit: Limit, topic: &TopicPlan) -> bool {
        self.get(limit).filter(|_| !topic.internal).is_some_and(|value| match limit {
            Limit::Deadline => topic.gone_after_ms() > value,
            Limit::KeepAtLeast | Limit::Outage => topic.history_at_best_ms() < value,
            Limit::Disk | Limit::MaxFiles | Limit::MaxMaps => false,
        })
    }

    /// Whether a broker is known to miss a limit.
    pub fn missed_by_broker(&self, limit: Limit, broker: &BrokerPlan) -> bool {
        let both = self.get(limit).zip(broker.needs(limit));
        both.is_some_and(|(value, needed)| needed > value || !broker.growing_topics.is_empty())
    }
}
