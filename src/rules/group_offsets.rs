//! When the group coordinator forgets a commit. This follows `OffsetMetadataManager`.

/// The time from which `offsets.retention.minutes` lets the coordinator delete a commit.
///
/// `empty_since_ms` is when the last member of a classic group left. Other groups, and consumers
/// that assign partitions themselves, count from the commit. A group with members keeps the commits
/// of the topics that it subscribes to, so this is for a group without any.
pub fn expires_at_ms(committed_ms: i64, empty_since_ms: Option<i64>, retention_ms: i64) -> i64 {
    empty_since_ms.unwrap_or(committed_ms).saturating_add(retention_ms)
}
