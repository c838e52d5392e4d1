//! Partitions without a leader, and partitions with too few in-sync replicas.

use super::brokers;
use crate::base::text::count;
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::model::metadata::Assignment;
use crate::state::cluster::{Cluster, ElectionForecast, NodeStatus, Replicated, Restart};

/// A partition has no leader.
pub const PARTITION_OFFLINE: Code = Code {
    name: "partition-offline",
    summary: "A partition has no leader",
    meaning: "Clients can neither read nor write the partition. The controller elects only a \
              replica in the ISR or the ELR, and all of those are down or on a failed volume. \
              When every broker has been shut down, only partitions that a start will not bring \
              back are reported.",
    action: "Start the broker that has the best replica. Force an unclean election only if that \
             broker is lost: the other replicas then delete the records that the new leader \
             does not have.",
};

/// A partition has a leader, but too few in-sync replicas.
pub const UNDER_MIN_ISR: Code = Code {
    name: "under-min-isr",
    summary: "A partition has fewer in-sync replicas than min.insync.replicas",
    meaning: "The leader rejects writes with acks=all (NOT_ENOUGH_REPLICAS). Since Kafka 3.7 the \
              high watermark also stops, so consumers do not see records written with acks=1.",
    action: "Start the brokers that are down, or let the lagging replicas catch up. Lowering \
             min.insync.replicas restores writes, but new records may then have a single copy.",
};

struct Offline<'c, 'a> {
    cluster: &'c Cluster<'a>,
    partition: &'c Replicated<'a>,
    assignment: &'a Assignment,
    forecast: &'c ElectionForecast,
}

struct UnderMinIsr<'c, 'a> {
    cluster: &'c Cluster<'a>,
    assignment: &'a Assignment,
    needed: usize,
}

/// Reports each partition that is offline or under its minimum ISR.
pub fn find<'a>(cluster: &Cluster<'a>, restart: &Restart<'_, 'a>) -> Vec<Finding> {
    let is_shut_down = cluster.is_shut_down();
    let finding = |partition: &Replicated<'a>| {
        let assignment = partition.assignment?;
        // A bundle of the first release does not say which replicas are eligible.
        let lacks_elr =
            partition.source.is_some_and(|it| it.holder.is_some() && it.metadata.end.is_none());
        let finding = match restart.election(partition) {
            Some(forecast) if is_shut_down && (forecast.leader.is_some() || lacks_elr) => {
                return None;
            }
            Some(forecast) => Finding::of(&Offline { cluster, partition, assignment, forecast }),
            None if is_shut_down => return None,
            None => {
                let needed = cluster.unmet_min_isr(partition)?;
                Finding::of(&UnderMinIsr { cluster, assignment, needed })
            }
        };
        let bytes = partition.leading_replica().map(|replica| replica.log_bytes);
        Some(Finding { bytes, ..finding.in_partition(&*partition.name) })
    };
    cluster.partitions.iter().filter_map(finding).collect()
}

/// Sentences that say why each of the brokers `ids` does not serve its replica.
fn causes(cluster: &Cluster<'_>, assignment: &Assignment, ids: &[i32]) -> String {
    let registered = cluster.metadata.best().map(|copy| &copy.metadata.brokers);
    let cause = |id: &i32| {
        let online = registered.and_then(|all| all.get(id)).map(|it| &it.directories);
        let volume = online.filter(|it| !it.is_empty()).zip(assignment.directory_of(*id));
        let state = match cluster.status_of(Some(*id)) {
            NodeStatus::Stopped => "is stopped",
            NodeStatus::Fenced => "is down",
            NodeStatus::Unknown => "is not registered",
            _ if volume.is_some_and(|(online, own)| !online.contains(&own)) => {
                "has the replica on a failed volume"
            }
            NodeStatus::Live => "is up, but out of sync",
        };
        format!(" Broker {id} {state}.")
    };
    ids.iter().map(cause).collect()
}

impl Offline<'_, '_> {
    /// The offsets of the best replica that are lost if the broker `id` leads.
    fn loss_under(&self, id: i32) -> Option<u64> {
        self.partition.replica_on(id)?.lost_if_elected
    }

    /// An eligible replica that the input lacks, if it shows none that has every committed record.
    fn unseen_eligible(&self) -> Option<i32> {
        let Assignment { isr, elr, last_known_elr, .. } = self.assignment;
        let mut eligible =
            isr.iter().chain(elr.iter()).chain(last_known_elr.iter().take(1)).copied();
        let is_seen = |id: &i32| self.partition.replica_on(*id).is_some_and(|it| it.log.is_some());
        let has_seen = eligible.clone().any(|id| is_seen(&id));
        eligible.next().filter(|_| !has_seen)
    }

    /// A sentence for each replica whose election would lose records.
    fn alternatives(&self) -> String {
        let other = |id: &i32| match self.loss_under(*id) {
            Some(0) => None,
            Some(lost) => Some(format!(" Electing broker {id} loses {}.", count(lost, "record"))),
            None if self.partition.missing_on.contains(id) => {
                Some(format!(" Broker {id} has no directory for the partition."))
            }
            None => None,
        };
        self.assignment.replicas.iter().filter_map(other).collect()
    }

    fn unclean_election(&self, leader: i32) -> Action {
        let lost_records = self.loss_under(leader).filter(|_| self.unseen_eligible().is_none());
        let (topic, partition) = (self.partition.topic.to_owned(), self.partition.partition);
        Action::ElectUnclean { topic, partition, leader, lost_records }
    }
}

impl Evidence for Offline<'_, '_> {
    fn code(&self) -> &'static Code {
        &PARTITION_OFFLINE
    }

    /// A stopped broker's own metadata log ends with its shutdown, when it gave up its partitions.
    fn severity(&self) -> Severity {
        let witness = self.partition.source.and_then(|copy| copy.node_id());
        let is_own_shutdown = witness.is_some()
            && witness == self.forecast.leader
            && self.cluster.status_of(witness) == NodeStatus::Stopped;
        if is_own_shutdown { Severity::Warning } else { Severity::Error }
    }

    fn message(&self) -> String {
        let causes = causes(self.cluster, self.assignment, &self.assignment.replicas);
        let best = match (self.partition.best_replica, self.partition.leading_replica()) {
            (Some(id), Some(replica)) => match replica
                .log_end_offset
                .filter(|_| replica.log.is_some())
            {
                Some(end) => format!(" The best replica is on broker {id}, with log end {end}."),
                None => format!(" The best replica is on broker {id}."),
            },
            (Some(id), None) => format!(" The best replica is on broker {id}, by the metadata."),
            (None, _) => String::new(),
        };
        let unseen = self.unseen_eligible().filter(|id| Some(*id) != self.partition.best_replica);
        let unseen = unseen.map(|id| {
            format!(" Broker {id} was in sync last, and its replica is not in the input.")
        });
        format!(
            "The partition has no leader.{}{causes}{best}{}",
            unseen.unwrap_or_default(),
            self.alternatives()
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let Some(best) = self.partition.best_replica else {
            return vec![Fix::advice(PARTITION_OFFLINE.action)];
        };
        let is_down = |id| self.cluster.status_of(Some(id)).is_down();
        let is_lossless = |id: &i32| *id == best || self.loss_under(*id) == Some(0);
        let start = if is_down(best) { format!("Start broker {best}. Then f") } else { "F".into() };
        let mut fixes = vec![match self.forecast.leader {
            Some(leader) if is_lossless(&leader) && is_down(leader) => {
                Fix::advice(format!("Start broker {leader}. The controller then elects it."))
            }
            Some(leader) if is_lossless(&leader) => Fix::advice(format!(
                "Restore the volume of broker {leader}, or start the controllers."
            )),
            Some(leader) if self.forecast.can_force_best => Fix::new(
                format!(
                    "{start}orce the election of broker {best} before broker {leader} starts. \
                     Otherwise the controller elects broker {leader}."
                ),
                self.unclean_election(best),
            ),
            None if self.forecast.can_force_best => Fix::new(
                format!("{start}orce the election of broker {best}. No other replica is eligible."),
                self.unclean_election(best),
            ),
            _ => Fix::advice(format!(
                "Keep the other replicas' brokers stopped, start broker {best}, and then force an \
                 unclean election. The controller does not elect broker {best} by itself."
            )),
        }];
        if let Some(id) = self.unseen_eligible().filter(|id| *id != best) {
            let summary = format!(
                "Start no broker yet. Find the replica of broker {id}: its volume may be unmounted, \
                 or missing from the copy. It may have records that broker {best} lacks."
            );
            fixes.insert(0, Fix::advice(summary));
        }
        let live = self.assignment.replicas.iter().copied().find(|id| !is_down(*id));
        if let Some(live) = live.filter(|id| *id != best && is_down(best)) {
            let summary = format!("If broker {best} is lost for good, elect broker {live}.");
            fixes.push(Fix::new(summary, self.unclean_election(live)));
        }
        fixes
    }
}

impl UnderMinIsr<'_, '_> {
    fn out_of_sync(&self) -> Vec<i32> {
        let Assignment { replicas, isr, .. } = self.assignment;
        replicas.iter().copied().filter(|id| !isr.contains(id)).collect()
    }
}

impl Evidence for UnderMinIsr<'_, '_> {
    fn code(&self) -> &'static Code {
        &UNDER_MIN_ISR
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!(
            "Writes with acks=all fail. The ISR has only {}, and min.insync.replicas is {}.{}",
            brokers(&self.assignment.isr),
            self.needed,
            causes(self.cluster, self.assignment, &self.out_of_sync()),
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let mut down = self.out_of_sync();
        down.retain(|id| self.cluster.status_of(Some(*id)).is_down());
        vec![Fix::advice(match down[..] {
            [] => "Let the replicas catch up. Check for a replication throttle.".to_owned(),
            _ => format!("Run klogscan check on all nodes. Then start {}.", brokers(&down)),
        })]
    }
}
