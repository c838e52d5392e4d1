//! Which replica the controller elects for a partition that has no leader, as brokers come back.
//!
//! This follows Kafka's `PartitionChangeBuilder`, with eligible leader replicas (KIP-966).

/// A partition without a leader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Election {
    /// In the order of preference.
    pub replicas: Vec<i32>,
    /// Without ELR, the last in-sync replica stays here while it is down.
    pub isr: Vec<i32>,
    pub elr: Vec<i32>,
    pub last_known_leader: Option<i32>,
    pub elr_enabled: bool,
    /// `unclean.leader.election.enable`
    pub unclean_enabled: bool,
}

impl Election {
    /// A broker registers. With ELR, one that did not shut down cleanly may have lost records from
    /// its page cache, so the controller no longer trusts it.
    pub fn register(&mut self, broker: i32, clean_shutdown: bool) {
        if self.elr_enabled && !clean_shutdown {
            self.isr.retain(|id| *id != broker);
            self.elr.retain(|id| *id != broker);
        }
    }

    /// The replicas that the controller elects without an unclean election.
    pub fn eligible(&self) -> &[i32] {
        match (&self.isr[..], &self.elr[..]) {
            ([], []) if self.elr_enabled => self.last_known_leader.as_slice(),
            ([], elr) => elr,
            (isr, _) => isr,
        }
    }

    /// The leader that the controller elects by itself among the live brokers.
    pub fn leader(&self, is_live: impl Fn(i32) -> bool) -> Option<i32> {
        self.elect(is_live, self.unclean_enabled)
    }

    /// The leader after `kafka-leader-election --election-type unclean`.
    pub fn forced_leader(&self, is_live: impl Fn(i32) -> bool) -> Option<i32> {
        self.elect(is_live, true)
    }

    fn elect(&self, is_live: impl Fn(i32) -> bool, unclean: bool) -> Option<i32> {
        let live = || self.replicas.iter().copied().filter(|id| is_live(*id));
        live().find(|id| self.eligible().contains(id)).or_else(|| live().find(|_| unclean))
    }
}

/// The number of in-sync replicas that `acks=all` needs. Since Kafka 3.7, a `min.insync.replicas`
/// above the replication factor counts as the replication factor.
pub fn effective_min_isr(min_insync_replicas: usize, replicas: usize) -> usize {
    min_insync_replicas.min(replicas)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn election(elr: &[i32]) -> Election {
        Election {
            replicas: vec![1, 3],
            elr: elr.to_vec(),
            last_known_leader: Some(1),
            elr_enabled: true,
            ..Election::default()
        }
    }

    #[test]
    fn a_crashed_broker_loses_its_place_in_the_elr() {
        let mut ledger = election(&[1, 3]);
        ledger.register(1, false);
        assert_eq!(ledger.leader(|id| id == 1), None);
        assert_eq!(ledger.forced_leader(|id| id == 1), Some(1));
        assert_eq!(ledger.leader(|_| true), Some(3));
    }

    #[test]
    fn the_last_leader_is_elected_when_nobody_is_eligible() {
        let mut payments = election(&[1]);
        assert_eq!(payments.leader(|id| id == 3), None);
        payments.register(1, false);
        assert_eq!(payments.leader(|_| true), Some(1));
    }
}
