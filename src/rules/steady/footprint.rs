//! What replicas take from a broker: disk, descriptors, memory maps and time at a restart.
//!
//! The constants were measured on one-node brokers of Kafka 4.4 and 2.8, on ext4.

use std::ops::Add;

use crate::base::amount::Amount;
use crate::base::units::{KIB, MINUTE};
use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::rules::index::IndexLimits;
use crate::settings::LogConfig;

/// Each index is mapped when first used. Only the `.log` holds a descriptor.
pub const MAPS_PER_SEGMENT: u64 = 2;
/// The usual `vm.max_map_count` of Linux.
pub const USUAL_MAX_MAPS: u64 = 65_530;
/// The `ulimit -n` that Kafka's documentation suggests as a start.
pub const USUAL_MAX_FILES: u64 = 100_000;
/// The descriptors of a broker without logs or clients.
pub const PROCESS_DESCRIPTORS: u64 = 150;
/// The memory maps of a broker without logs.
pub const PROCESS_MAPS: u64 = 450;
/// Segments loaded in a millisecond after a clean shutdown, with a warm cache.
pub const SEGMENTS_LOADED_PER_MS: u64 = 5;
/// How far the recovery point on disk can trail: `log.flush.offset.checkpoint.interval.ms`.
pub const CHECKPOINT_MS: i64 = MINUTE;
/// Filesystems allocate whole blocks, which is what tiny segments cost.
const BLOCK_BYTES: u64 = 4 * KIB;

/// The peak use of one replica, or of several added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub replicas: Amount,
    /// Batches, with those of deleted segments that wait out the delete delay.
    pub log_bytes: Amount,
    /// Index entries and producer snapshots.
    pub index_bytes: Amount,
    /// The full length of the active segments' indexes, which a sparse filesystem does not allocate.
    pub preallocated_index_bytes: Amount,
    /// The same for active `.log` files under `preallocate=true`.
    pub preallocated_log_bytes: Amount,
    /// Open segments, with the deleted ones that wait.
    pub segments: Amount,
    /// What a start after a crash reads again.
    pub recovery_bytes: Amount,
}

impl Footprint {
    /// One replica that holds `log_bytes` in `segments`, written in batches of `batch_bytes`.
    pub fn replica(
        config: &LogConfig,
        log_bytes: Amount,
        segments: Amount,
        batch_bytes: u64,
    ) -> Self {
        let index = IndexLimits::of(config);
        let entries = log_bytes.parts_of(index.bytes_per_entry(batch_bytes).into());
        let entry_bytes = (OffsetEntry::SIZE + TimeEntry::SIZE) as u64;
        // The log, two indexes and a snapshot each end in a partly used block.
        let slack =
            if log_bytes == Amount::ZERO { Amount::ZERO } else { segments * (4 * BLOCK_BYTES) };
        let (offset_index, time_index) = index.preallocated_bytes;
        Self {
            replicas: Amount::ONE,
            log_bytes,
            index_bytes: entries * entry_bytes + slack,
            preallocated_index_bytes: Amount::from(offset_index) + time_index,
            preallocated_log_bytes: Amount::from(config.segment_bytes)
                * u64::from(config.preallocate),
            segments,
            recovery_bytes: log_bytes.min(config.segment_bytes.into()),
        }
    }

    /// Disk use where files take only the blocks that were written.
    pub fn sparse_bytes(&self) -> Amount {
        self.log_bytes + self.index_bytes
    }

    /// Disk use where files take their full length.
    pub fn full_bytes(&self) -> Amount {
        self.log_bytes + self.beside_logs(false)
    }

    /// The disk taken by all but the batches.
    pub fn beside_logs(&self, sparse: bool) -> Amount {
        let preallocated = self.preallocated_index_bytes + self.preallocated_log_bytes;
        self.index_bytes + preallocated * u64::from(!sparse)
    }

    /// Changes every figure alike.
    pub fn map(self, change: impl Fn(Amount) -> Amount) -> Self {
        self.zip(self, |amount, _| change(amount))
    }

    /// Combines each figure with its like in `other`.
    pub fn zip(self, other: Self, both: impl Fn(Amount, Amount) -> Amount) -> Self {
        Self {
            replicas: both(self.replicas, other.replicas),
            log_bytes: both(self.log_bytes, other.log_bytes),
            index_bytes: both(self.index_bytes, other.index_bytes),
            preallocated_index_bytes: both(
                self.preallocated_index_bytes,
                other.preallocated_index_bytes,
            ),
            preallocated_log_bytes: both(self.preallocated_log_bytes, other.preallocated_log_bytes),
            segments: both(self.segments, other.segments),
            recovery_bytes: both(self.recovery_bytes, other.recovery_bytes),
        }
    }
}

impl Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, Add::add)
    }
}
