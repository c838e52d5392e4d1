//! The typed settings that Kafka's storage rules read.

use crate::base::units::{DAY, GIB, HOUR, MIB, MINUTE, SECOND};

/// The effective settings of one log. Fields are named after Kafka's topic keys and keep Kafka's
/// special values, such as -1 for no limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogConfig {
    /// `cleanup.policy` has `delete`.
    pub delete: bool,
    /// `cleanup.policy` has `compact`.
    pub compact: bool,
    pub retention_ms: i64,
    pub retention_bytes: i64,
    pub segment_bytes: i64,
    pub segment_ms: i64,
    pub segment_jitter_ms: i64,
    pub segment_index_bytes: i64,
    pub index_interval_bytes: i64,
    pub preallocate: bool,
    pub file_delete_delay_ms: i64,
    pub max_message_bytes: i64,
    /// `message.timestamp.type` is `LogAppendTime`.
    pub log_append_time: bool,
    pub timestamp_before_max_ms: i64,
    pub timestamp_after_max_ms: i64,
    pub delete_retention_ms: i64,
    pub min_compaction_lag_ms: i64,
    pub max_compaction_lag_ms: i64,
    pub min_cleanable_dirty_ratio: f64,
    pub min_insync_replicas: i64,
    /// `unclean.leader.election.enable`.
    pub unclean_leader_election: bool,
    pub remote_storage_enable: bool,
    pub remote_log_copy_disable: bool,
    /// -2 inherits `retention_ms`.
    pub local_retention_ms: i64,
    /// -2 inherits `retention_bytes`.
    pub local_retention_bytes: i64,
    /// The broker's `log.retention.check.interval.ms`.
    pub retention_check_interval_ms: i64,
    /// The broker's `log.cleaner.backoff.ms`.
    pub cleaner_backoff_ms: i64,
    /// The broker's `log.cleaner.enable`, and false too if the cleaner has no thread.
    pub cleaner_enable: bool,
    /// The broker's `producer.id.expiration.ms`, or `transactional.id.expiration.ms` before 3.4.
    pub producer_id_expiration_ms: i64,
}

/// The defaults of Kafka 4.4.
impl Default for LogConfig {
    fn default() -> Self {
        Self {
            delete: true,
            compact: false,
            retention_ms: 7 * DAY,
            retention_bytes: -1,
            segment_bytes: GIB as i64,
            segment_ms: 7 * DAY,
            segment_jitter_ms: 0,
            segment_index_bytes: 10 * MIB as i64,
            index_interval_bytes: 4096,
            preallocate: false,
            file_delete_delay_ms: MINUTE,
            max_message_bytes: 1_048_588,
            log_append_time: false,
            timestamp_before_max_ms: i64::MAX,
            timestamp_after_max_ms: HOUR,
            delete_retention_ms: DAY,
            min_compaction_lag_ms: 0,
            max_compaction_lag_ms: i64::MAX,
            min_cleanable_dirty_ratio: 0.5,
            min_insync_replicas: 1,
            unclean_leader_election: false,
            remote_storage_enable: false,
            remote_log_copy_disable: false,
            local_retention_ms: -2,
            local_retention_bytes: -2,
            retention_check_interval_ms: 5 * MINUTE,
            cleaner_backoff_ms: 15 * SECOND,
            cleaner_enable: true,
            producer_id_expiration_ms: DAY,
        }
    }
}

impl LogConfig {
    /// The broker's own settings that have a field here.
    pub(super) const BROKER_KEYS: [&str; 4] = [
        "log.retention.check.interval.ms",
        "log.cleaner.enable",
        "log.cleaner.backoff.ms",
        "producer.id.expiration.ms",
    ];

    /// Lays checked values over the defaults. They come in the order of the table of settings,
    /// where a key that overrules another follows it.
    pub(super) fn from_values<'a>(values: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut log = Self::default();
        let (mut has_timestamp_limits, mut has_id_expiration) = (false, false);
        for (key, value) in values {
            let number = value.parse::<i64>();
            match (key, log.number_field(key), number) {
                (_, Some(field), Ok(number)) => *field = number,
                ("message.timestamp.difference.max.ms", _, Ok(limit)) => {
                    // The old key stands in for each of its two successors that is left open.
                    for field in [&mut log.timestamp_before_max_ms, &mut log.timestamp_after_max_ms]
                    {
                        if *field == i64::MAX || !has_timestamp_limits {
                            *field = limit;
                        }
                    }
                }
                ("transactional.id.expiration.ms", _, Ok(ms)) if !has_id_expiration => {
                    log.producer_id_expiration_ms = ms;
                }
                _ => log.set_other(key, value),
            }
            has_id_expiration |= key == "producer.id.expiration.ms";
            has_timestamp_limits |= key == "message.timestamp.after.max.ms";
        }
        log
    }

    fn number_field(&mut self, key: &str) -> Option<&mut i64> {
        Some(match key {
            "retention.ms" => &mut self.retention_ms,
            "retention.bytes" => &mut self.retention_bytes,
            "segment.bytes" | "internal.segment.bytes" => &mut self.segment_bytes,
            "segment.ms" => &mut self.segment_ms,
            "segment.jitter.ms" => &mut self.segment_jitter_ms,
            "segment.index.bytes" => &mut self.segment_index_bytes,
            "index.interval.bytes" => &mut self.index_interval_bytes,
            "file.delete.delay.ms" => &mut self.file_delete_delay_ms,
            "max.message.bytes" => &mut self.max_message_bytes,
            "message.timestamp.before.max.ms" => &mut self.timestamp_before_max_ms,
            "message.timestamp.after.max.ms" => &mut self.timestamp_after_max_ms,
            "delete.retention.ms" => &mut self.delete_retention_ms,
            "min.compaction.lag.ms" => &mut self.min_compaction_lag_ms,
            "max.compaction.lag.ms" => &mut self.max_compaction_lag_ms,
            "min.insync.replicas" => &mut self.min_insync_replicas,
            "local.retention.ms" => &mut self.local_retention_ms,
            "local.retention.bytes" => &mut self.local_retention_bytes,
            "log.retention.check.interval.ms" => &mut self.retention_check_interval_ms,
            "log.cleaner.backoff.ms" => &mut self.cleaner_backoff_ms,
            "producer.id.expiration.ms" => &mut self.producer_id_expiration_ms,
            _ => return None,
        })
    }

    fn set_other(&mut self, key: &str, value: &str) {
        let on = value == "true";
        match key {
            "cleanup.policy" => {
                (self.delete, self.compact) = (value.contains("delete"), value.contains("compact"));
            }
            "min.cleanable.dirty.ratio" => {
                self.min_cleanable_dirty_ratio =
                    value.parse().unwrap_or(self.min_cleanable_dirty_ratio);
            }
            "message.timestamp.type" => self.log_append_time = value == "LogAppendTime",
            "unclean.leader.election.enable" => self.unclean_leader_election = on,
            "preallocate" => self.preallocate = on,
            "remote.storage.enable" => self.remote_storage_enable = on,
            "remote.log.copy.disable" => self.remote_log_copy_disable = on,
            "log.cleaner.enable" => self.cleaner_enable = on,
            "log.cleaner.threads" => self.cleaner_enable &= value != "0",
            _ => {}
        }
    }
}
