//! Whether the records of one directory also exist somewhere else.

use super::replicas::{Replica, Role, epoch_log};
use super::{Cluster, NodeStatus};
use crate::model::{Broker, Partition};

/// The answer to "is there another good copy of this partition?".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Redundancy {
    /// These live brokers are in sync, and their copies show no damage. A replica that is removed
    /// is fetched again, and nothing is lost.
    InSync(Vec<i32>),
    /// The input shows that these brokers have every record, but they are not known to be live and
    /// in sync. The copy is safe only while those brokers keep it.
    OnDisk(Vec<i32>),
    /// No other replica has all of the records.
    OnlyCopy,
    /// The input does not show the other replicas.
    Unknown,
}

impl Cluster<'_> {
    /// Whether another broker has the records in `partition`, which is a directory of `broker` in
    /// any state: live, stray or future.
    pub fn redundancy(&self, broker: &Broker, partition: &Partition) -> Redundancy {
        let key = partition.topic.as_deref().zip(partition.partition);
        key.map_or(Redundancy::Unknown, |key| {
            self.other_copies(broker.node_id, key, Some(partition))
        })
    }

    /// Whether another broker has a partition whose directory is gone from the broker `id`.
    pub fn redundancy_of_missing(&self, id: Option<i32>, topic: &str, number: i32) -> Redundancy {
        self.other_copies(id, (topic, number), None)
    }

    fn other_copies(
        &self,
        id: Option<i32>,
        (topic, number): (&str, i32),
        own: Option<&Partition>,
    ) -> Redundancy {
        let known = self.partition(topic, number);
        let source = self.metadata.lookup(topic, number);
        let assignment = source.and_then(|(lookup, _)| lookup.assignment());
        let current_id = source.and_then(|(_, copy)| copy.metadata.topics.get(topic));
        let own_id = own.and_then(|own| own.topic_id.as_ref());
        let is_current =
            own_id.zip(current_id).is_none_or(|(own, it)| it.id.is_empty() || *own == it.id);

        let own_log = own.and_then(epoch_log);
        let is_good = |other: &Replica<'_>| {
            let logs = own_log.as_ref().zip(other.log.as_ref());
            // A live leader and its followers are never copied at the same instant.
            let lacks_records = logs.is_some_and(|(own, theirs)| match other.role {
                Some(Role::Leader) if self.status_of(other.broker) == NodeStatus::Live => {
                    own.end_after_following(theirs).is_some_and(|end| end < own.end_offset)
                }
                Some(Role::InSync)
                    if assignment.zip(id).is_some_and(|(it, id)| it.isr.contains(&id)) =>
                {
                    false
                }
                _ => own.loss_if_elected(theirs) > 0,
            });
            let same_topic = own_id.zip(other.held.topic_id.as_ref()).is_none_or(|(a, b)| a == b);
            same_topic && !lacks_records && !other.is_damaged()
        };
        let copy_on = |id: i32| known.and_then(|it| it.replica_on(id));
        let is_usable = |other: i32| {
            self.status_of(Some(other)) == NodeStatus::Live
                && known.is_none_or(|it| !it.missing_on.contains(&other))
                && copy_on(other).is_none_or(is_good)
        };

        // A refetch reads from the leader, so the leader's copy must be good too.
        let is_served = |leader: i32| Some(leader) == id || is_usable(leader);
        if let Some(it) = assignment.filter(|it| is_current && it.leader().is_some_and(is_served))
            && self.metadata.lost.is_none()
        {
            let others = it.isr.iter().copied().filter(|other| Some(*other) != id);
            let in_sync: Vec<i32> = others.filter(|other| is_usable(*other)).collect();
            if !in_sync.is_empty() {
                return Redundancy::InSync(in_sync);
            }
        }
        let others = known.iter().flat_map(|it| &it.replicas).filter(|it| it.broker != id);
        let is_proven = |other: &&Replica<'_>| {
            let is_comparable = other.log.is_some() && (own.is_none() || own_log.is_some());
            // Without the missing log to compare with, only the controller can vouch for a copy.
            let is_eligible = assignment
                .zip(other.broker)
                .is_some_and(|(it, id)| it.isr.contains(&id) || it.elr.contains(&id));
            let is_complete = own.is_some() || (is_eligible && other.lost_if_elected == Some(0));
            is_comparable && is_complete && other.role != Some(Role::Orphan) && is_good(other)
        };
        let on_disk: Vec<i32> = others.filter(is_proven).filter_map(|it| it.broker).collect();
        let is_seen = |other: &i32| {
            Some(*other) == id
                || copy_on(*other).is_some_and(|it| it.log.is_some())
                || known.is_some_and(|it| it.missing_on.contains(other))
        };
        match source {
            _ if !on_disk.is_empty() => Redundancy::OnDisk(on_disk),
            Some(_)
                if !is_current || assignment.is_none_or(|it| it.replicas.iter().all(is_seen)) =>
            {
                Redundancy::OnlyCopy
            }
            _ => Redundancy::Unknown,
        }
    }
}
