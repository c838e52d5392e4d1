//! Where a follower cuts its log when it fetches from a leader, by leader epochs (KIP-101, KIP-279).

use crate::format::checkpoint::EpochStart;

/// One replica's log, as far as truncation depends on it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EpochLog {
    /// The entries of `leader-epoch-checkpoint`, oldest first.
    pub epochs: Vec<EpochStart>,
    pub start_offset: i64,
    pub end_offset: i64,
}

impl EpochLog {
    /// The same log after it has been cut at `offset`.
    pub fn truncated(mut self, offset: i64) -> Self {
        self.end_offset = self.end_offset.min(offset);
        self.epochs.retain(|entry| entry.start_offset < self.end_offset);
        self
    }

    /// The same log once its broker is elected, which starts an epoch above all earlier ones.
    pub fn elected(self) -> Self {
        let start_offset = self.end_offset;
        let mut log = self.truncated(start_offset);
        log.epochs.push(EpochStart { epoch: i32::MAX, start_offset });
        log
    }

    /// How recent the log is: the epoch of its last record, and then its end.
    pub fn recency(&self) -> (i32, i64) {
        let last = self.epochs.iter().rfind(|entry| entry.start_offset < self.end_offset);
        (last.map_or(-1, |entry| entry.epoch), self.end_offset)
    }

    /// Kafka's `LeaderEpochFileCache.endOffsetFor`: the largest epoch up to `epoch`, and its end.
    /// `None` if this log has not reached `epoch`.
    fn end_of(&self, epoch: i32) -> Option<(i32, i64)> {
        if self.epochs.last()?.epoch == epoch {
            return Some((epoch, self.end_offset));
        }
        let next = self.epochs.iter().position(|entry| entry.epoch > epoch)?;
        let found = next.checked_sub(1).map_or(epoch, |floor| self.epochs[floor].epoch);
        Some((found, self.epochs[next].start_offset))
    }

    /// The end of this log once it follows `leader`. `None` if this log has an epoch that the
    /// leader's has not reached, which means that the leader's files were copied earlier.
    ///
    /// Records of the leader's current epoch are never cut. A follower can seem to have more of them
    /// only because it was copied later.
    pub fn end_after_following(&self, leader: &Self) -> Option<i64> {
        let mut log = self.clone();
        while let Some(&EpochStart { epoch, .. }) = log.epochs.last() {
            let (leader_epoch, leader_end) = leader.end_of(epoch)?;
            let is_current = leader.epochs.last().is_some_and(|last| last.epoch == epoch);
            if is_current || (leader_epoch == epoch && leader_end >= log.end_offset) {
                break;
            }
            let cut = match log.end_of(leader_epoch) {
                Some((own_epoch, own_end)) if own_epoch != leader_epoch => own_end,
                Some((_, own_end)) => own_end.min(leader_end),
                None => leader_end,
            };
            let before = (log.epochs.len(), log.end_offset);
            log = log.truncated(cut);
            // Only a checkpoint whose entries are out of order makes no progress.
            if (log.epochs.len(), log.end_offset) == before {
                break;
            }
        }
        Some(log.end_offset)
    }

    /// How many offsets of this log lie at or after `offset`.
    pub fn offsets_from(&self, offset: i64) -> u64 {
        self.end_offset.saturating_sub(offset.max(self.start_offset)).max(0) as u64
    }

    /// How many offsets this log loses if the broker of `other` is elected.
    pub fn loss_if_elected(&self, other: &Self) -> u64 {
        let end = self.end_after_following(&other.clone().elected());
        end.map_or(0, |end| self.offsets_from(end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(epochs: &[(i32, i64)], end_offset: i64) -> EpochLog {
        let entry = |&(epoch, start_offset)| EpochStart { epoch, start_offset };
        EpochLog { epochs: epochs.iter().map(entry).collect(), start_offset: 0, end_offset }
    }

    /// A real broker logged "Truncating payments-0 to offset 1000" for these two logs.
    #[test]
    fn the_old_leader_is_cut_where_the_new_epoch_starts() {
        let leader = log(&[(0, 0), (2, 1000)], 1200);
        assert_eq!(log(&[(0, 0)], 1500).end_after_following(&leader), Some(1000));
        assert_eq!(log(&[(0, 0)], 900).end_after_following(&leader), Some(900));
    }

    /// The example of KIP-279: leadership went back and forth, so one round is not enough.
    #[test]
    fn epochs_that_the_leader_never_had_are_cut_one_after_another() {
        let (follower, leader) = (log(&[(0, 0), (2, 1)], 2), log(&[(1, 0), (3, 1)], 2));
        assert_eq!(follower.end_after_following(&leader), Some(0));
    }

    #[test]
    fn copies_from_different_times_show_no_truncation() {
        assert_eq!(log(&[(4, 0)], 90).end_after_following(&log(&[(4, 0)], 70)), Some(90));
        assert_eq!(log(&[(4, 0), (5, 80)], 90).end_after_following(&log(&[(4, 0)], 70)), None);
    }

    #[test]
    fn an_empty_leader_empties_its_followers() {
        assert_eq!(log(&[(0, 0), (3, 40)], 50).loss_if_elected(&EpochLog::default()), 50);
    }
}
