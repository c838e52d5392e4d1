//! The changes to an existing topic that the controller refuses, although each state is valid.

use crate::settings::Resolved;

/// Why a change is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusedChange {
    /// `ReplicationControlManager.createPartitions` only adds partitions.
    FewerPartitions { from: u64, to: u64 },
    /// `LogConfig.validateTurningOffRemoteStorageWithDelete` needs `remote.log.delete.on.disable`.
    TieringOff,
}

/// Why Kafka refuses to change the number of partitions from `from` to `to`.
pub fn of_partitions(from: u64, to: u64) -> Option<RefusedChange> {
    (to < from).then_some(RefusedChange::FewerPartitions { from, to })
}

/// Why Kafka refuses to change a topic's settings from `old` to `new`.
pub fn of_settings(old: &Resolved, new: &Resolved) -> Option<RefusedChange> {
    let deletes = new.get("remote.log.delete.on.disable").is_some_and(|it| it.value() == "true");
    let turned_off = old.log.remote_storage_enable && !new.log.remote_storage_enable;
    (turned_off && !deletes).then_some(RefusedChange::TieringOff)
}
