//! The latest state of one partition, from `PartitionRecord` and `PartitionChangeRecord`.

use super::stamp::Stamp;
use crate::format::schema::Struct;
use crate::model::metadata::{Assignment, DirectoryId};

/// The leader in a `PartitionChangeRecord` that does not change the leader.
pub const SAME_LEADER: i32 = -2;
/// The `leaderRecoveryState` that the controller sets in an unclean election.
pub const RECOVERING: i64 = 1;

/// A value and the offset of its record. It is smaller than a `Stamped`, since there can be
/// millions of partitions.
type Field<T> = Option<(i64, T)>;

/// The fields that the records have set. A change record sets only the fields that changed.
#[derive(Debug, Default)]
pub struct PartitionChanges {
    replicas: Field<Box<[i32]>>,
    isr: Field<Box<[i32]>>,
    elr: Field<Box<[i32]>>,
    last_known_elr: Field<Box<[i32]>>,
    adding: Field<Box<[i32]>>,
    removing: Field<Box<[i32]>>,
    directories: Field<Box<[DirectoryId]>>,
    leader: Field<i32>,
    unclean_election_ms: Option<i64>,
}

impl PartitionChanges {
    /// The fields of one record. In a `PartitionRecord` (`is_whole`), an absent list is empty.
    pub fn of(record: &Struct, stamp: Stamp, is_whole: bool) -> Self {
        let brokers = |name| {
            let list = record.int32s(name).or(is_whole.then(Vec::new))?;
            Some((stamp.offset, list.into()))
        };
        let directories = record.uuids("directories").filter(|ids| !ids.is_empty());
        let leader = record.int32("leader").filter(|id| *id != SAME_LEADER);
        let is_unclean = record.int("leaderRecoveryState") == Some(RECOVERING);
        Self {
            replicas: brokers("replicas"),
            isr: brokers("isr"),
            elr: brokers("eligibleLeaderReplicas"),
            last_known_elr: brokers("lastKnownElr"),
            adding: brokers("addingReplicas"),
            removing: brokers("removingReplicas"),
            directories: directories
                .map(|ids| (stamp.offset, ids.into_iter().map(DirectoryId).collect())),
            leader: leader.map(|leader| (stamp.offset, leader)),
            unclean_election_ms: stamp.time_ms.filter(|_| is_unclean),
        }
    }

    /// Keeps the later value of each field.
    pub fn merge(&mut self, other: Self) {
        keep_later(&mut self.replicas, other.replicas);
        keep_later(&mut self.isr, other.isr);
        keep_later(&mut self.elr, other.elr);
        keep_later(&mut self.last_known_elr, other.last_known_elr);
        keep_later(&mut self.adding, other.adding);
        keep_later(&mut self.removing, other.removing);
        keep_later(&mut self.directories, other.directories);
        keep_later(&mut self.leader, other.leader);
        self.unclean_election_ms = self.unclean_election_ms.max(other.unclean_election_ms);
    }

    /// The final state. `elr_cleared_at` is the offset of the topic's last `ClearElrRecord`.
    pub fn into_model(self, elr_cleared_at: Option<i64>) -> Assignment {
        let uncleared =
            |field: Field<_>| value(field.filter(|(offset, _)| Some(*offset) > elr_cleared_at));
        Assignment {
            replicas: value(self.replicas).into(),
            isr: value(self.isr).into(),
            leader: self.leader.map_or(-1, |(_, leader)| leader),
            elr: uncleared(self.elr),
            last_known_elr: uncleared(self.last_known_elr),
            adding: value(self.adding),
            removing: value(self.removing),
            directories: value(self.directories),
            unclean_election_ms: self.unclean_election_ms,
        }
    }
}

fn value<T: Default>(field: Field<T>) -> T {
    field.map(|(_, value)| value).unwrap_or_default()
}

fn keep_later<T>(ours: &mut Field<T>, theirs: Field<T>) {
    let offset = |field: &Field<T>| field.as_ref().map(|(offset, _)| *offset);
    if offset(ours) <= offset(&theirs) {
        *ours = theirs;
    }
}
