//! Topics whose records klogscan never proposes to delete.

use crate::base::units::DAY;
use crate::rules::retention::Limits;
use crate::settings::{Certainty, LogConfig};
use crate::state::PartitionView;

/// Why a topic must not get a shorter retention, `delete` in its cleanup policy, or
/// `kafka-delete-records`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// Its name starts with `_`, like the topics in which Kafka and its tools keep their state.
    Internal,
    /// Neither `retention.ms` nor `retention.bytes` limits it.
    KeptForever,
    /// Its settings could not be read, so it may be kept forever.
    SettingsUnknown,
}

impl Protection {
    /// People write a retention of a century, or the largest number, when they mean "forever".
    pub const FOREVER_MS: i64 = 100 * 365 * DAY;

    /// The protection that a topic's name and settings give it.
    pub fn of_topic(topic: &str, config: &LogConfig) -> Option<Self> {
        let limits = Limits::total(config);
        if topic.starts_with('_') {
            Some(Self::Internal)
        } else if limits.ms.is_none_or(|ms| ms >= Self::FOREVER_MS) && limits.bytes.is_none() {
            Some(Self::KeptForever)
        } else {
            None
        }
    }

    /// The protection of a partition on disk.
    pub fn of(log: &PartitionView<'_>) -> Option<Self> {
        let keys = ["cleanup.policy", "retention.ms", "retention.bytes"];
        let unknown = log.settings.certainty(&keys) == Certainty::Unknown;
        Self::of_topic(log.topic(), log.config()).or(unknown.then_some(Self::SettingsUnknown))
    }
}
