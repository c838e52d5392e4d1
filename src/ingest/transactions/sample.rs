//! A sample of producer ids, for partitions that have too many to follow.

use twox_hash::XxHash3_128;

/// The most producer ids that are followed in one partition. They take about 50 MiB.
pub const MAX_IDS: usize = 400_000;

/// All ids at first, and half as many after each [`narrow`](Self::narrow).
#[derive(Clone, Copy, Debug, Default)]
pub struct IdSample {
    halvings: u32,
}

impl IdSample {
    /// Whether an id is in the sample.
    pub fn has(self, producer_id: i64) -> bool {
        self.is_whole()
            || XxHash3_128::oneshot(&producer_id.to_le_bytes()).trailing_zeros() >= self.halvings
    }

    /// Whether every id is in the sample.
    pub fn is_whole(self) -> bool {
        self.halvings == 0
    }

    /// Drops half of the ids.
    pub fn narrow(&mut self) {
        self.halvings = (self.halvings + 1).min(u64::BITS - 1);
    }

    /// How many ids each sampled id stands for.
    pub fn weight(self) -> u64 {
        1 << self.halvings
    }
}
