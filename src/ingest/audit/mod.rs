//! The one pass over a partition's files, which fills in the model and tests them against each other.
//!
//! Segments, and the parts of large ones, are read in parallel. Each gives a small summary, and
//! [`sequence`] goes through those in order.

mod epochs;
mod faults;
pub mod files;
mod indexes;
pub mod metadata;
mod part;
mod segment;
mod sequence;
mod snapshots;
mod transactions;

use std::collections::BTreeMap;

use rayon::prelude::*;

use self::epochs::EpochTest;
pub use self::faults::{Mismatch, Subject};
use self::metadata::SnapshotDamage;
pub use self::part::Gaps;
use self::segment::Task;
pub use self::segment::has_disorder;
use self::sequence::Sequence;
use crate::format::checkpoint::{EpochStart, parse_epochs};
use crate::format::names::{DirState, FileKind};
use crate::ingest::partition;
use crate::ingest::running::read_consistently;
use crate::model::{Depth, LogDir, Partition};
use crate::rules::recovery::{Failure, Listing, OpenTxn, Proof, recovers_from};
use crate::source::{Disk, PartitionFiles};

/// How many segments' summaries are held at once.
const WINDOW: usize = 256;

/// How much a check reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Only what the broker's next start would.
    Startup,
    /// That, and every segment at this depth.
    Depth(Depth),
}

impl Extent {
    /// The depth that holds for every segment.
    pub fn depth(self) -> Depth {
        match self {
            Self::Startup => Depth::Edges,
            Self::Depth(depth) => depth,
        }
    }
}

/// What the pass has learnt beyond the model.
#[derive(Debug, Default)]
pub struct Audit {
    pub listing: Listing,
    /// The segments that a load need not read again, by base offset.
    pub proofs: BTreeMap<i64, Proof>,
    /// The open transactions of each producer snapshot that was read; `None` if it is corrupt.
    pub snapshots: BTreeMap<i64, Option<Vec<OpenTxn>>>,
    pub mismatches: Vec<Mismatch>,
    /// The damaged snapshots of the metadata log, by name.
    pub damaged_snapshots: Vec<(String, SnapshotDamage)>,
    pub gaps: Gaps,
    /// A fault outside the segments that keeps the log from being used.
    pub failure: Option<Failure>,
}

/// The state of a log directory that bears on how its partitions are read.
#[derive(Clone, Copy, Debug)]
pub struct DirCondition {
    extent: Extent,
    clean_shutdown: bool,
    /// The broker is running, or is known not to have stopped cleanly.
    interrupted: bool,
}

impl DirCondition {
    /// The setting of the partitions in `dir`.
    pub fn of(dir: &LogDir, extent: Extent) -> Self {
        let interrupted = dir.locked || dir.is_brokers && !dir.clean_shutdown;
        Self { extent, clean_shutdown: dir.clean_shutdown, interrupted }
    }

    /// The bytes of the segments that are read in full.
    pub fn bytes(&self, partition: &Partition) -> u64 {
        let segments = partition.segments.iter().zip(self.depths(partition));
        let whole = segments.filter(|(_, depth)| *depth > Some(Depth::Edges));
        whole.map(|(segment, _)| segment.size_bytes).fold(0, u64::saturating_add)
    }

    /// How closely each segment is read. Those that a start recovers are always read in full.
    fn depths(&self, partition: &Partition) -> Vec<Option<Depth>> {
        let bases = partition.segments.iter().map(|segment| segment.base_offset);
        let recovered_from = match () {
            () if partition.is_metadata_log() => Some(i64::MIN),
            () if self.clean_shutdown || partition.state == DirState::Delete => None,
            () => Some(recovers_from(bases, partition.checkpoints.recovery_point.unwrap_or(0))),
        };
        let mut depths = vec![Some(Depth::Edges); partition.segments.len()];
        for (index, segment) in partition.chosen_segments() {
            let recovered = segment.offset_index.is_none()
                || recovered_from.is_some_and(|from| segment.base_offset >= from);
            depths[index] = match self.extent {
                Extent::Depth(depth) if depth > Depth::Edges => Some(depth),
                _ if recovered => Some(Depth::Batches),
                Extent::Startup if index + 1 < depths.len() => None,
                _ => Some(Depth::Edges),
            };
        }
        depths
    }
}

/// Reads a partition that has only been listed.
pub fn read(disk: &Disk, setting: DirCondition, partition: &mut Partition) -> Audit {
    read_consistently(PartitionFiles::of(disk, partition), partition, |files, partition| {
        let interrupted = setting.interrupted || files.is_live();
        read_files(files, DirCondition { interrupted, ..setting }, partition)
    })
}

fn read_files(
    files: &PartitionFiles<'_>,
    setting: DirCondition,
    partition: &mut Partition,
) -> Audit {
    let mut audit = Audit::default();
    match files.names() {
        Ok(names) => audit.listing = Listing::new(names),
        Err(cause) => audit.failure = Some(Failure::unknown("", cause)),
    }
    // A file under another name than Kafka's is read by itself.
    let in_log = partition.segments.iter().any(|segment| segment.file_name.is_none());
    let epochs = if in_log { read_epochs(files, partition, &mut audit) } else { Vec::new() };
    if partition.is_metadata_log() && partition.only_segments.is_none() {
        metadata::check(files, partition, &mut audit, setting.extent != Extent::Startup);
    }
    let offsets =
        |kind| audit.listing.live(kind).filter(|_| in_log).map(|file| file.offset).collect();
    let (snapshots, txn_indexes): (Vec<i64>, Vec<i64>) =
        (offsets(FileKind::ProducerSnapshot), offsets(FileKind::TxnIndex));

    let depths = setting.depths(partition);
    let bases: Vec<i64> = partition.segments.iter().map(|segment| segment.base_offset).collect();
    let task = |index: usize| {
        let up_to = |base: &i64| snapshots.partition_point(|offset| offset <= base);
        let from = if index == 0 { 0 } else { up_to(&bases[index]) };
        let to = bases.get(index + 1).map_or(snapshots.len(), up_to).max(from);
        let (depth, active) = (depths[index], index + 1 == bases.len());
        Task {
            depth,
            active,
            interrupted: setting.interrupted,
            has_txn_index: txn_indexes.binary_search(&bases[index]).is_ok(),
            snapshots: if active || depth > Some(Depth::Edges) {
                &snapshots[from..to]
            } else {
                &[]
            },
        }
    };
    let mut sequence = Sequence::new(audit, EpochTest::new(epochs, !setting.clean_shutdown));
    for (window, segments) in partition.segments.chunks_mut(WINDOW).enumerate() {
        let first = window * WINDOW;
        let read = |(index, segment)| segment::read(files, &task(first + index), segment);
        let results: Vec<_> =
            segments.par_iter_mut().with_max_len(1).enumerate().map(read).collect();
        for ((index, segment), mut audited) in segments.iter().enumerate().zip(results) {
            partition.problems.append(&mut audited.problems);
            if in_log {
                sequence.segment(segment, bases.get(first + index + 1).copied(), audited);
            }
        }
    }
    partition::settle(partition);
    sequence.finish(partition.checkpoints.first_dirty.is_some())
}

/// The entries of `leader-epoch-checkpoint`. The listing has already reported a malformed one.
fn read_epochs(
    files: &PartitionFiles<'_>,
    partition: &Partition,
    audit: &mut Audit,
) -> Vec<EpochStart> {
    let name = FileKind::LeaderEpochs.name();
    let bytes = partition.last_epoch.and_then(|_| files.read_small(name).ok());
    let epochs = bytes.and_then(|bytes| parse_epochs(&bytes).ok()).unwrap_or_default();
    if epochs.iter().any(|entry| entry.epoch < 0 || entry.start_offset < 0) {
        audit.failure = Some(Failure::exit(name, None, "it has a negative epoch or offset"));
    }
    epochs
}
