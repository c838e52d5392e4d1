//! The table of settings: types, ranges, defaults and broker synonyms.
//!
//! It follows the `ConfigDef`s of every release from 2.8 to 4.4. Every topic key is here, and those broker
//! keys that bear on the files.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::KafkaVersion;
use crate::base::units::{HOUR, MINUTE};

/// What a number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Millis,
    Bytes,
    Count,
}

/// The values that a key takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A whole number, with its least and greatest value.
    Number(Unit, i64, i64),
    /// A fraction from 0 to 1.
    Ratio,
    Boolean,
    OneOf(&'static [&'static str]),
    /// A list of `compact` and `delete`.
    Policy,
    /// `*`, or a list of `partition:broker`.
    Replicas,
    /// A release, as in `2.8-IV1`.
    Release,
}

/// One setting, under its topic key if it has one.
#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    /// Whether `name` is a topic key. If not, only a broker has this setting.
    pub topic: bool,
    /// The broker keys that set it, strongest first. A broker's own key is not repeated here.
    pub synonyms: &'static [&'static str],
    pub kind: Kind,
    /// `None` where Kafka's default is null.
    default: Option<&'static str>,
    /// The first release that has it.
    pub since: KafkaVersion,
    /// The first release that no longer has it.
    pub removed: Option<KafkaVersion>,
    /// The first release that has its broker keys.
    broker_since: KafkaVersion,
    /// The release that raised the topic key's minimum, and the minimum before that release.
    older_topic_min: Option<(KafkaVersion, i64)>,
    /// The same for the broker keys, which Kafka validates separately.
    older_broker_min: Option<(KafkaVersion, i64)>,
    /// The release that changed the default, and the default before it.
    older_default: Option<(KafkaVersion, &'static str)>,
}

const INT: i64 = i32::MAX as i64;
const LONG: i64 = i64::MAX;
const NEVER: &str = "9223372036854775807";
const CODECS: &[&str] = &["uncompressed", "zstd", "lz4", "snappy", "gzip", "producer"];

const fn ms(min: i64) -> Kind {
    Kind::Number(Unit::Millis, min, LONG)
}

const fn bytes(min: i64, max: i64) -> Kind {
    Kind::Number(Unit::Bytes, min, max)
}

const fn count(min: i64, max: i64) -> Kind {
    Kind::Number(Unit::Count, min, max)
}

const fn topic(
    name: &'static str,
    kind: Kind,
    default: &'static str,
    synonyms: &'static [&'static str],
) -> Key {
    Key { topic: true, synonyms, ..broker(name, kind, default) }
}

const fn broker(name: &'static str, kind: Kind, default: &'static str) -> Key {
    Key {
        name,
        topic: false,
        synonyms: &[],
        kind,
        default: Some(default),
        since: KafkaVersion::new(0, 0),
        removed: None,
        broker_since: KafkaVersion::new(0, 0),
        older_topic_min: None,
        older_broker_min: None,
        older_default: None,
    }
}

/// Every setting. Those that decide rolling and deletion come first, as reports show them.
#[rustfmt::skip]
pub static KEYS: &[Key] = &[
    topic("cleanup.policy", Kind::Policy, "delete", &["log.cleanup.policy"]),
    topic("retention.ms", ms(-1), "604800000", &["log.retention.ms", "log.retention.minutes", "log.retention.hours"]),
    topic("retention.bytes", bytes(i64::MIN, LONG), "-1", &["log.retention.bytes"]),
    topic("segment.ms", ms(1), "604800000", &["log.roll.ms", "log.roll.hours"]),
    topic("segment.bytes", bytes(1 << 20, INT), "1073741824", &["log.segment.bytes"]).topic_min_before(4, 1, 14).broker_min_before(4, 0, 14),
    topic("internal.segment.bytes", bytes(-INT - 1, INT), "", &[]).null().since(4, 1),
    topic("segment.jitter.ms", ms(0), "0", &["log.roll.jitter.ms", "log.roll.jitter.hours"]),
    topic("segment.index.bytes", bytes(4, INT), "10485760", &["log.index.size.max.bytes"]).topic_min_before(3, 3, 0),
    topic("index.interval.bytes", bytes(0, INT), "4096", &["log.index.interval.bytes"]),
    topic("preallocate", Kind::Boolean, "false", &["log.preallocate"]),
    topic("file.delete.delay.ms", ms(0), "60000", &["log.segment.delete.delay.ms"]),
    topic("message.timestamp.type", Kind::OneOf(&["CreateTime", "LogAppendTime"]), "CreateTime", &["log.message.timestamp.type"]),
    topic("message.timestamp.before.max.ms", ms(0), NEVER, &["log.message.timestamp.before.max.ms"]).since(3, 6),
    topic("message.timestamp.after.max.ms", ms(0), "3600000", &["log.message.timestamp.after.max.ms"]).since(3, 6).default_before(4, 0, NEVER),
    topic("message.timestamp.difference.max.ms", ms(0), NEVER, &["log.message.timestamp.difference.max.ms"]).removed(4, 0),
    topic("delete.retention.ms", ms(0), "86400000", &["log.cleaner.delete.retention.ms"]),
    topic("min.compaction.lag.ms", ms(0), "0", &["log.cleaner.min.compaction.lag.ms"]),
    topic("max.compaction.lag.ms", ms(1), NEVER, &["log.cleaner.max.compaction.lag.ms"]),
    topic("min.cleanable.dirty.ratio", Kind::Ratio, "0.5", &["log.cleaner.min.cleanable.ratio"]),
    topic("remote.storage.enable", Kind::Boolean, "false", &[]).since(3, 0),
    topic("local.retention.ms", ms(-2), "-2", &["log.local.retention.ms"]).since(3, 0).on_brokers_since(3, 6),
    topic("local.retention.bytes", bytes(-2, LONG), "-2", &["log.local.retention.bytes"]).since(3, 0).on_brokers_since(3, 6),
    topic("remote.log.copy.disable", Kind::Boolean, "false", &[]).since(3, 9),
    topic("remote.log.delete.on.disable", Kind::Boolean, "false", &[]).since(3, 9),
    topic("remote.copy.lag.ms", ms(-1), "0", &["log.remote.copy.lag.ms"]).since(4, 4),
    topic("remote.copy.lag.bytes", bytes(-1, LONG), "-1", &["log.remote.copy.lag.bytes"]).since(4, 4),
    topic("max.message.bytes", bytes(0, INT), "1048588", &["message.max.bytes"]),
    topic("max.decompressed.message.bytes", bytes(1, INT - 8), "2147483639", &["max.decompressed.message.bytes"]).since(4, 4),
    topic("compression.type", Kind::OneOf(CODECS), "producer", &["compression.type"]),
    topic("compression.gzip.level", count(-1, 9), "-1", &["compression.gzip.level"]).since(3, 8),
    topic("compression.lz4.level", count(1, 17), "9", &["compression.lz4.level"]).since(3, 8),
    topic("compression.zstd.level", count(-131_072, 22), "3", &["compression.zstd.level"]).since(3, 8),
    topic("flush.messages", count(1, LONG), NEVER, &["log.flush.interval.messages"]).topic_min_before(3, 3, 0),
    topic("flush.ms", ms(0), NEVER, &["log.flush.interval.ms", "log.flush.scheduler.interval.ms"]),
    topic("min.insync.replicas", count(1, INT), "1", &["min.insync.replicas"]),
    topic("unclean.leader.election.enable", Kind::Boolean, "false", &["unclean.leader.election.enable"]),
    topic("leader.replication.throttled.replicas", Kind::Replicas, "", &[]),
    topic("follower.replication.throttled.replicas", Kind::Replicas, "", &[]),
    topic("errors.deadletterqueue.group.enable", Kind::Boolean, "false", &[]).since(4, 4),
    topic("message.format.version", Kind::Release, "3.0-IV1", &["log.message.format.version"]).removed(4, 0).default_before(3, 0, "2.8-IV1"),
    topic("message.downconversion.enable", Kind::Boolean, "true", &["log.message.downconversion.enable"]).removed(4, 0),

    broker("log.retention.check.interval.ms", ms(1), "300000"),
    broker("log.cleaner.enable", Kind::Boolean, "true"),
    broker("log.cleaner.backoff.ms", ms(0), "15000"),
    broker("log.cleaner.threads", count(0, INT), "1"),
    broker("log.cleaner.dedupe.buffer.size", bytes(i64::MIN, LONG), "134217728"),
    broker("producer.id.expiration.ms", Kind::Number(Unit::Millis, 1, INT), "86400000").since(3, 4),
    broker("transactional.id.expiration.ms", Kind::Number(Unit::Millis, 1, INT), "604800000"),
    broker("transaction.max.timeout.ms", Kind::Number(Unit::Millis, 1, INT), "900000"),
    broker("num.partitions", count(1, INT), "1"),
    broker("default.replication.factor", count(-INT - 1, INT), "1"),
    broker("num.recovery.threads.per.data.dir", count(1, INT), "2").default_before(4, 0, "1"),
    broker("offsets.retention.minutes", count(1, INT), "10080"),
    broker("offsets.topic.segment.bytes", bytes(1, INT), "104857600"),
    broker("transaction.state.log.segment.bytes", bytes(1, INT), "104857600"),
    broker("transaction.state.log.min.isr", count(1, INT), "2"),
    broker("share.coordinator.state.topic.segment.bytes", bytes(1, INT), "104857600").since(4, 0),
    broker("share.coordinator.state.topic.min.isr", count(1, 32_767), "2").since(4, 0),
    broker("metadata.log.segment.bytes", bytes(8 << 20, INT), "1073741824").since(3, 0).broker_min_before(4, 1, 12),
    broker("metadata.log.segment.ms", ms(i64::MIN), "604800000").since(3, 0),
    broker("metadata.max.retention.bytes", bytes(i64::MIN, LONG), "104857600").since(3, 0).default_before(3, 4, "-1"),
    broker("metadata.max.retention.ms", ms(i64::MIN), "604800000").since(3, 0),
];

impl Key {
    const fn null(self) -> Self {
        Self { default: None, ..self }
    }

    const fn since(self, major: u8, minor: u8) -> Self {
        Self { since: KafkaVersion::new(major, minor), ..self }
    }

    const fn removed(self, major: u8, minor: u8) -> Self {
        Self { removed: Some(KafkaVersion::new(major, minor)), ..self }
    }

    const fn on_brokers_since(self, major: u8, minor: u8) -> Self {
        Self { broker_since: KafkaVersion::new(major, minor), ..self }
    }

    const fn topic_min_before(self, major: u8, minor: u8, min: i64) -> Self {
        Self { older_topic_min: Some((KafkaVersion::new(major, minor), min)), ..self }
    }

    const fn broker_min_before(self, major: u8, minor: u8, min: i64) -> Self {
        Self { older_broker_min: Some((KafkaVersion::new(major, minor), min)), ..self }
    }

    const fn default_before(self, major: u8, minor: u8, default: &'static str) -> Self {
        Self { older_default: Some((KafkaVersion::new(major, minor), default)), ..self }
    }

    /// Whether a release has this setting.
    pub fn exists_in(&self, version: KafkaVersion) -> bool {
        self.since <= version && self.removed.is_none_or(|removed| version < removed)
    }

    /// The default in a release, unless that is null.
    pub fn default_in(&self, version: KafkaVersion) -> Option<&'static str> {
        match self.older_default {
            Some((changed, older)) if version < changed => Some(older),
            _ => self.default,
        }
    }

    /// Whether `text` is the default of any release.
    pub fn is_a_default(&self, text: &str) -> bool {
        self.default == Some(text) || self.older_default.is_some_and(|(_, older)| older == text)
    }
}

/// One name under which a setting can be written.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    pub name: &'static str,
    /// The setting's place in [`KEYS`].
    pub index: usize,
    /// `None` for a topic key. For a broker key, its place among the synonyms: 0 is strongest.
    pub synonym: Option<usize>,
}

impl Spelling {
    /// The topic key called `name`.
    pub fn of_topic(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, Spelling>> =
            LazyLock::new(|| Spelling::topic_keys().map(|key| (key.name, key)).collect());
        BY_NAME.get(name).copied()
    }

    /// The broker key called `name`.
    pub fn of_broker(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, Spelling>> =
            LazyLock::new(|| Spelling::broker_keys().map(|key| (key.name, key)).collect());
        BY_NAME.get(name).copied()
    }

    /// The topic key called `name`, or else the broker key.
    pub fn of(name: &str) -> Option<Self> {
        Self::of_topic(name).or_else(|| Self::of_broker(name))
    }

    /// Every topic key.
    pub fn topic_keys() -> impl Iterator<Item = Self> {
        let keys = KEYS.iter().enumerate().filter(|(_, key)| key.topic);
        keys.map(|(index, key)| Self { name: key.name, index, synonym: None })
    }

    /// Every broker key in the table.
    pub fn broker_keys() -> impl Iterator<Item = Self> {
        KEYS.iter().enumerate().flat_map(|(index, key)| {
            let names = if key.topic { key.synonyms } else { std::slice::from_ref(&key.name) };
            names.iter().zip(0..).map(move |(name, n)| Self { name, index, synonym: Some(n) })
        })
    }

    /// The setting that it spells.
    pub fn key(self) -> &'static Key {
        &KEYS[self.index]
    }

    /// The strongest broker key of the same setting. `None` if only a topic can set it.
    pub fn first_broker_key(self) -> Option<Self> {
        let key = self.key();
        let name = if key.topic { key.synonyms.first()? } else { &key.name };
        Some(Self { name, index: self.index, synonym: Some(0) })
    }

    /// Whether a release has the key under this name.
    pub fn exists_in(self, version: KafkaVersion) -> bool {
        self.key().exists_in(version)
            && (self.synonym.is_none() || version >= self.key().broker_since)
    }

    /// The minimum and maximum of a number in a release, or with `None` in any release.
    pub fn range_in(self, version: Option<KafkaVersion>) -> Option<(i64, i64)> {
        let key = self.key();
        let Kind::Number(_, min, max) = key.kind else { return None };
        let older = if self.synonym.is_none() { key.older_topic_min } else { key.older_broker_min };
        let older = older.filter(|(raised, _)| version.is_none_or(|version| version < *raised));
        Some((older.map_or(min, |(_, min)| min), max))
    }

    /// What a value is multiplied by to give the setting's own unit.
    pub fn factor(self) -> i64 {
        match self.synonym {
            Some(1..) if self.name.ends_with(".hours") => HOUR,
            Some(1..) if self.name.ends_with(".minutes") => MINUTE,
            _ => 1,
        }
    }

    /// Whether a broker key can be changed without a restart.
    pub fn is_dynamic(self) -> bool {
        const OF_BROKERS: [&str; 5] = [
            "log.cleaner.backoff.ms",
            "log.cleaner.threads",
            "log.cleaner.dedupe.buffer.size",
            "num.recovery.threads.per.data.dir",
            "producer.id.expiration.ms",
        ];
        if self.key().topic { self.synonym == Some(0) } else { OF_BROKERS.contains(&self.name) }
    }
}
