//! What is played: settings, streams of traffic, and what changes on the way.
//!
//! Times other than `start_ms` count from `start_ms`.

use crate::settings::LogConfig;
use crate::units::{MINUTE, SECOND};

/// 2026-01-01 00:00:00 UTC.
const DEFAULT_START_MS: i64 = 1_767_225_600_000;

/// One partition's settings and traffic.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The clock when the empty log is created.
    pub start_ms: i64,
    /// Nothing happens after this.
    pub duration_ms: i64,
    pub config: LogConfig,
    pub first_check_ms: i64,
    /// The time between retention checks, whatever `config` says. At least 1.
    pub check_interval_ms: i64,
    pub traffic: Vec<Stream>,
    /// In order of time.
    pub changes: Vec<Change>,
    /// Decides everything that is random.
    pub seed: u64,
}

/// An idle log of no duration, with Kafka's defaults.
impl Default for Scenario {
    fn default() -> Self {
        Self {
            start_ms: DEFAULT_START_MS,
            duration_ms: 0,
            config: LogConfig::default(),
            first_check_ms: 30 * SECOND,
            check_interval_ms: 5 * MINUTE,
            traffic: Vec::new(),
            changes: Vec::new(),
            seed: 0,
        }
    }
}

/// A producer that sends like batches at a steady rate.
#[derive(Clone, Debug)]
pub struct Stream {
    pub from_ms: i64,
    /// The last batch is sent before this, and before the scenario's end.
    pub until_ms: i64,
    /// At least 1.
    pub every_ms: i64,
    /// Records in each batch. At least 1.
    pub records: u32,
    pub value_bytes: u32,
    /// The least length of a key, which is a record's number in decimal. `None` is no key.
    pub key_bytes: Option<u32>,
    /// After this many, keys repeat. At least 1.
    pub keys: Option<u64>,
    /// Added to the clock to give each record's timestamp.
    pub timestamp_shift_ms: i64,
}

/// One empty record a second, for the whole scenario.
impl Default for Stream {
    fn default() -> Self {
        Self {
            from_ms: 0,
            until_ms: i64::MAX,
            every_ms: SECOND,
            records: 1,
            value_bytes: 0,
            key_bytes: None,
            keys: None,
            timestamp_shift_ms: 0,
        }
    }
}

/// Something that an operator or the cluster does, before the appends of its millisecond.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub at_ms: i64,
    /// All the settings from now on.
    pub config: Option<LogConfig>,
}
