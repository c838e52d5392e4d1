//! What happens when the stopped brokers start: the order, the elections and the truncations.

use std::collections::{BTreeMap, BTreeSet};

use super::replicas::{Replica, Replicated, Role};
use super::{Cluster, NodeStatus};
use crate::model::Partition;
use crate::rules::election::Election;
use crate::rules::truncation::EpochLog;

/// The forecast for starting every broker that is down, one at a time.
#[derive(Debug, Default)]
pub struct Restart<'c, 'a> {
    /// The brokers that are down, in the order that loses the fewest records.
    pub order: Vec<i32>,
    /// The partitions that have no leader now, by topic and number.
    elections: BTreeMap<(&'a str, i32), ElectionForecast>,
    pub truncations: Vec<Truncation<'c, 'a>>,
}

impl<'a> Restart<'_, 'a> {
    /// How a partition gets a leader. `None` if it has one.
    pub fn election(&self, partition: &Replicated<'a>) -> Option<&ElectionForecast> {
        self.elections.get(&partition.key())
    }

    /// The leader of a partition once every broker is up.
    pub fn leader_of(&self, partition: &Replicated<'a>) -> Option<i32> {
        self.election(partition).map_or(partition.leader, |forecast| forecast.leader)
    }
}

/// How a partition without a leader gets one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ElectionForecast {
    /// The broker that the controller elects. `None` if the partition stays offline.
    pub leader: Option<i32>,
    /// An unclean election would choose the best replica, right after that broker has started.
    pub can_force_best: bool,
}

/// Why a replica is taken to be the leader that the others follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaderBasis {
    /// The metadata names it.
    Current,
    /// The controller will elect it.
    Elected,
    /// There is no metadata, and it has the newest leader epoch.
    NewestEpoch,
}

/// Records that a replica deletes when it starts to follow its leader.
#[derive(Clone, Copy, Debug)]
pub struct Truncation<'c, 'a> {
    pub replica: &'c Replica<'a>,
    pub leader: i32,
    pub basis: LeaderBasis,
    /// The first offset that is deleted.
    pub offset: i64,
    pub records: u64,
    /// Those below the replica's checkpointed high watermark, which consumers may have read.
    pub committed_records: u64,
}

/// The log end of a directory once its broker has loaded it, if that is known to be earlier.
type LoadedEnd<'f> = &'f dyn Fn(&Partition) -> Option<i64>;

/// A partition that is waiting for a leader.
struct Pending<'c, 'a> {
    partition: &'c Replicated<'a>,
    election: Election,
    /// The records that each choice of leader deletes from the replica that loses the most.
    losses: BTreeMap<i32, u64>,
}

impl<'a> Cluster<'a> {
    /// Forecasts the start of every broker that is down. `loaded_end` gives the log end of a
    /// directory after its recovery, where that is known.
    pub fn restart(&self, loaded_end: &dyn Fn(&Partition) -> Option<i64>) -> Restart<'_, 'a> {
        let mut restart = Restart::default();
        self.start_brokers(&mut restart, loaded_end);
        for partition in &self.partitions {
            let leader = match restart.election(partition) {
                Some(forecast) => forecast.leader.map(|id| (id, LeaderBasis::Elected)),
                None if partition.source.is_some() => {
                    partition.leader.map(|id| (id, LeaderBasis::Current))
                }
                None => newest_epoch(partition).map(|id| (id, LeaderBasis::NewestEpoch)),
            };
            if let Some(leader) = leader {
                restart.truncations.extend(self.truncations(partition, leader, loaded_end));
            }
        }
        restart
    }

    /// Starts the brokers one by one, each time the one whose start loses the least.
    fn start_brokers(&self, restart: &mut Restart<'_, 'a>, loaded_end: LoadedEnd<'_>) {
        let ids = |wanted: fn(NodeStatus) -> bool| -> BTreeSet<i32> {
            self.statuses.iter().filter(|(_, it)| wanted(**it)).map(|(id, _)| *id).collect()
        };
        let (mut live, mut down) = (ids(|it| !it.is_down()), ids(NodeStatus::is_down));
        let leaderless = self.partitions.iter().filter(|it| it.is_leaderless());
        let mut pending: Vec<Pending<'_, 'a>> =
            leaderless.filter_map(|it| self.pending(it, loaded_end)).collect();
        let mut started = None;
        loop {
            pending.retain(|it| {
                let is_live = |id| live.contains(&id);
                let forecast = restart.elections.entry(it.partition.key()).or_default();
                let best = it.partition.best_replica;
                if started.is_none() || started == best {
                    forecast.can_force_best =
                        best.is_some() && it.election.forced_leader(is_live) == best;
                }
                forecast.leader = it.election.leader(is_live);
                forecast.leader.is_none()
            });
            let mut costs: BTreeMap<i32, (u64, isize)> =
                down.iter().map(|id| (*id, (0, 0))).collect();
            for it in &pending {
                for id in &it.election.replicas {
                    if let Some((loss, rank)) = costs.get_mut(id) {
                        *loss = loss.saturating_add(self.loss_on_start(it, *id, &live));
                        *rank -= isize::from(it.partition.best_replica == Some(*id));
                    }
                }
            }
            started = costs.into_iter().min_by_key(|(_, cost)| *cost).map(|(id, _)| id);
            let Some(id) = started else { return };
            let clean = self.stops_cleanly(id);
            pending.iter_mut().for_each(|it| it.election.register(id, clean));
            down.remove(&id);
            live.insert(id);
            restart.order.push(id);
        }
    }

    /// The records of a partition that are lost if the broker `id` is the next to start.
    fn loss_on_start(&self, pending: &Pending<'_, '_>, id: i32, live: &BTreeSet<i32>) -> u64 {
        if pending.losses.is_empty() {
            return 0;
        }
        let mut election = pending.election.clone();
        election.register(id, self.stops_cleanly(id));
        let leader = election.leader(|other| other == id || live.contains(&other));
        leader.and_then(|leader| pending.losses.get(&leader)).copied().unwrap_or(0)
    }

    /// A broker whose disk is not in the input is taken to have stopped cleanly.
    fn stops_cleanly(&self, id: i32) -> bool {
        self.node(id).is_none_or(|node| node.stopped_cleanly())
    }

    fn pending<'c>(
        &self,
        partition: &'c Replicated<'a>,
        loaded_end: LoadedEnd<'_>,
    ) -> Option<Pending<'c, 'a>> {
        let assignment = partition.assignment?;
        let logs: Vec<(i32, EpochLog)> = (assignment.replicas.iter())
            .filter_map(|id| Some((*id, self.log_at_start(partition, *id, loaded_end)?)))
            .collect();
        let loss = |(id, elected): &(i32, EpochLog)| {
            let worst = logs.iter().map(|(_, log)| log.loss_if_elected(elected)).max();
            Some((*id, worst.filter(|records| *records > 0)?))
        };
        let election = Election {
            replicas: assignment.replicas.clone(),
            isr: assignment.isr.clone(),
            elr: assignment.elr.to_vec(),
            last_known_leader: assignment.last_known_elr.first().copied(),
            elr_enabled: partition.source.is_some_and(|copy| copy.metadata.elr_enabled),
            unclean_enabled: self.replication(partition.topic).unclean_election,
        };
        Some(Pending { partition, election, losses: logs.iter().filter_map(loss).collect() })
    }

    /// The log that the broker `id` has after its start. A broker makes an empty log in place of a
    /// directory that is gone.
    fn log_at_start(
        &self,
        partition: &Replicated<'_>,
        id: i32,
        loaded_end: LoadedEnd<'_>,
    ) -> Option<EpochLog> {
        let Some(replica) = partition.replica_on(id) else {
            let is_gone = partition.missing_on.contains(&id) && !self.may_lack_volume(id);
            return is_gone.then(EpochLog::default);
        };
        let log = replica.log.clone()?;
        let is_down = self.status_of(Some(id)).is_down();
        Some(match loaded_end(replica.held).filter(|end| is_down && *end < log.end_offset) {
            Some(end) => log.truncated(end),
            None => log,
        })
    }

    fn truncations<'c>(
        &self,
        partition: &'c Replicated<'a>,
        (leader, basis): (i32, LeaderBasis),
        loaded_end: LoadedEnd<'_>,
    ) -> Vec<Truncation<'c, 'a>> {
        let is_follower = |replica: &&Replica<'_>| match replica.role {
            Some(Role::Leader | Role::Orphan) => false,
            Some(Role::InSync) => self.status_of(replica.broker).is_down(),
            _ => replica.broker != Some(leader) && !self.nodes[replica.node].is_outdated,
        };
        let mut followers = partition.replicas.iter().filter(is_follower).peekable();
        let leader_log =
            followers.peek().and_then(|_| self.log_at_start(partition, leader, loaded_end));
        let Some(mut leader_log) = leader_log else { return Vec::new() };
        if basis == LeaderBasis::Elected {
            leader_log = leader_log.elected();
        }
        let truncation = |replica: &'c Replica<'a>| {
            let log = self.log_at_start(partition, replica.broker?, loaded_end)?;
            let offset = log.end_after_following(&leader_log)?;
            let records = Some(log.offsets_from(offset)).filter(|records| *records > 0)?;
            let watermark = replica.held.checkpoints.high_watermark.unwrap_or(0);
            let committed_records = log.truncated(watermark).offsets_from(offset);
            Some(Truncation { replica, leader, basis, offset, records, committed_records })
        };
        followers.filter_map(truncation).collect()
    }
}

/// The broker whose replica has seen the latest leader, if all replicas are of one topic.
fn newest_epoch(partition: &Replicated<'_>) -> Option<i32> {
    let first = partition.replicas.first()?;
    let is_one_topic = partition.replicas.iter().all(|it| it.held.topic_id == first.held.topic_id);
    let newest = partition.replicas.iter().max_by_key(|it| (it.leader_epoch, it.log_end_offset));
    newest.filter(|_| is_one_topic)?.broker
}
