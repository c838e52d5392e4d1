//! Tiered storage: what a local segment waits for, and where remote segments are recorded.
//!
//! The leader's `RemoteLogManager` applies `retention.ms` and `retention.bytes` to the remote
//! segments followed by the local segments that are not uploaded yet. It takes the oldest first and
//! stops at the first that it must keep, so [`super::retention::retain`] on that joined list, with
//! [`super::retention::Limits::total`], gives its result.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use crate::base::units::SECOND;
use crate::settings::LogConfig;

/// How often a leader uploads and expires remote segments: the default of
/// `remote.log.manager.task.interval.ms`.
pub const TASK_INTERVAL_MS: i64 = 30 * SECOND;

/// Whether a log can have segments in remote storage. Kafka never tiers a compacted log.
pub fn has_remote_tier(config: &LogConfig) -> bool {
    config.remote_storage_enable && !config.compact
}

/// Whether the leader uploads closed segments. With `remote.log.copy.disable`, the segments that
/// are already remote stay readable, and the local log follows the plain retention settings.
pub fn uploads(config: &LogConfig) -> bool {
    has_remote_tier(config) && !config.remote_log_copy_disable
}

/// The partition of `__remote_log_metadata` that describes a topic partition, if that topic has
/// `partitions` of them. This follows `RemoteLogMetadataTopicPartitioner`.
pub fn metadata_partition(topic_id: &str, partition: i32, partitions: i32) -> Option<i32> {
    let id = u128::from_be_bytes(BASE64_URL_SAFE_NO_PAD.decode(topic_id).ok()?.try_into().ok()?);
    // Java's Objects.hash over the id's low half, its high half, and the partition number.
    let of_long = |half: u64| (half ^ (half >> 32)) as i32;
    let fields = [of_long(id as u64), of_long((id >> 64) as u64), partition];
    let hash = fields.iter().fold(1i32, |hash, field| hash.wrapping_mul(31).wrapping_add(*field));
    let murmur = murmur2::murmur2(&hash.to_be_bytes(), murmur2::KAFKA_SEED);
    (murmur as i32 & i32::MAX).checked_rem(partitions)
}
