//! The input of a simulation: settings, streams of traffic, and changes over time.
//!
//! Times other than `start_ms` count from `start_ms`.

use std::ops::Range;

use crate::base::units::{MINUTE, SECOND};
use crate::format::codec::Codec;
use crate::format::encode::RecordHeader;
use crate::rules::tiering::has_remote_tier;
use crate::settings::LogConfig;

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
    /// The topic's `compression.type`. `None` keeps each producer's codec.
    pub topic_codec: Option<Codec>,
    pub first_check_ms: i64,
    /// The time between retention checks, whatever `config` says. At least 1.
    pub check_interval_ms: i64,
    pub traffic: Vec<Stream>,
    /// In order of time.
    pub changes: Vec<Change>,
    pub consumers: Vec<Consumer>,
    /// Decides everything that is random.
    pub seed: u64,
}

impl Scenario {
    /// Whether the log has a remote tier at any time.
    pub fn is_tiered(&self) -> bool {
        let later = self.changes.iter().filter_map(|change| change.config.as_ref());
        later.chain([&self.config]).any(has_remote_tier)
    }
}

/// An idle log of no duration, with Kafka's defaults.
impl Default for Scenario {
    fn default() -> Self {
        Self {
            start_ms: DEFAULT_START_MS,
            duration_ms: 0,
            config: LogConfig::default(),
            topic_codec: None,
            first_check_ms: 30 * SECOND,
            check_interval_ms: 5 * MINUTE,
            traffic: Vec::new(),
            changes: Vec::new(),
            consumers: Vec::new(),
            seed: 0,
        }
    }
}

/// A producer that sends batches of the same shape at a steady rate.
#[derive(Clone, Debug)]
pub struct Stream {
    pub from_ms: i64,
    /// The last batch is sent before this, and before the scenario's end.
    pub until_ms: i64,
    /// At least 1.
    pub every_ms: i64,
    /// Each turn is delayed by a random time below this value, which is at most `every_ms`.
    pub jitter_ms: i64,
    /// The stream ends once it has added this much to the log.
    pub total_bytes: u64,
    /// Batches in each turn. At least 1.
    pub batches: u64,
    /// Records in each batch: at least 1, and exactly 1 in uncompressed v0 and v1.
    pub records: u32,
    pub value_bytes: u32,
    pub values: ValueKind,
    /// One record in this many has a null value. At least 1.
    pub tombstone_every: Option<u64>,
    /// The least length of a key, which is a record's number in decimal. `None` is no key.
    pub key_bytes: Option<u32>,
    /// After this many, keys repeat. At least 1.
    pub keys: Option<u64>,
    /// Added to the clock to give each record's timestamp.
    pub timestamp_shift_ms: i64,
    /// Whether records have timestamps at all.
    pub timestamps: bool,
    pub headers: Vec<RecordHeader>,
    /// The message format: 0, 1 or 2.
    pub magic: u8,
    pub codec: Codec,
    /// The idempotent producers that take turns, by batch or by transaction. It may be empty.
    pub producer_ids: Range<i64>,
    /// This needs a producer.
    pub transactions: Option<Transactions>,
}

/// One empty record a second, for the whole scenario.
impl Default for Stream {
    fn default() -> Self {
        Self {
            from_ms: 0,
            until_ms: i64::MAX,
            every_ms: SECOND,
            jitter_ms: 0,
            total_bytes: u64::MAX,
            batches: 1,
            records: 1,
            value_bytes: 0,
            values: ValueKind::X,
            tombstone_every: None,
            key_bytes: None,
            keys: None,
            timestamp_shift_ms: 0,
            timestamps: true,
            headers: Vec::new(),
            magic: 2,
            codec: Codec::None,
            producer_ids: 0..0,
            transactions: None,
        }
    }
}

impl Stream {
    /// The key of the stream's `number`th record, as a number.
    #[inline]
    pub fn key(&self, number: u64) -> u64 {
        self.keys.map_or(number, |keys| number % keys)
    }

    /// Whether the stream's `number`th record has a null value.
    #[inline]
    pub fn is_tombstone(&self, number: u64) -> bool {
        self.tombstone_every.is_some_and(|every| number % every == every - 1)
    }

    /// The codec of the stream's batches in the log. The topic's codec does not apply to formats v0
    /// and v1.
    #[inline]
    pub fn stored_codec(&self, topic_codec: Option<Codec>) -> Codec {
        topic_codec.filter(|_| self.magic == 2).unwrap_or(self.codec)
    }
}

/// What a value is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The letter `x`.
    X,
    /// Text that compresses about as well as real events do.
    Text,
    /// Bytes that do not compress.
    Random,
}

/// How a stream groups its batches into transactions. Each marker follows its last batch at once.
#[derive(Clone, Copy, Debug)]
pub struct Transactions {
    /// Batches in each transaction. At least 1.
    pub batches: u64,
    /// One transaction in this many is aborted. At least 1.
    pub abort_every: Option<u64>,
    /// The stream's last transaction gets no marker.
    pub leave_open: bool,
}

/// A consumer that reads from the start of the log.
#[derive(Clone, Debug)]
pub struct Consumer {
    pub name: String,
    /// The period in which the consumer reads nothing.
    pub outage_ms: Range<i64>,
    /// `None` reads everything at once.
    pub records_per_second: Option<u64>,
}

/// Something that an operator or the cluster does, before the appends of its millisecond.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub at_ms: i64,
    /// All the settings from now on.
    pub config: Option<LogConfig>,
    /// The `compression.type` that goes with `config`.
    pub topic_codec: Option<Codec>,
    /// A new leader's epoch.
    pub leader_epoch: Option<i32>,
    /// Moves the log start up to this offset, or to the log end, as `kafka-delete-records` does.
    pub delete_records_before: Option<i64>,
    /// Whether uploads to remote storage fail from now on.
    pub uploads_fail: Option<bool>,
}
