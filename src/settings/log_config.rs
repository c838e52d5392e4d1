//! The typed settings that Kafka's storage rules read.

use crate::units::{DAY, GIB, HOUR, MIB, MINUTE, SECOND};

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
    /// The broker's `log.cleaner.enable`.
    pub cleaner_enable: bool,
    /// The broker's `producer.id.expiration.ms`.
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
