//! Adds each partition's open transactions to the model.

use std::cell::LazyCell;

use rayon::prelude::*;

use super::coordinator::consult;
use super::snapshots::{CurrentProducers, Snapshots};
use crate::base::units::MIB;
use crate::format::names::DirState;
use crate::format::snapshot::ProducerEntry;
use crate::ingest::replay::Replay;
use crate::model::transactions::{CoordinatorLookup, Transactions, UnendedTransaction};
use crate::model::{Capture, Location, Origin, Partition, Segment};
use crate::rules::producer_state::ProducerState;
use crate::source::Disk;

/// The records of a transaction that spans more of the log than this are not counted.
const MAX_COUNTED_BYTES: u64 = 16 * MIB;

/// How much may be read to find open transactions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// All batches after the newest snapshot, if the scan has read every batch. Otherwise only as
    /// many as it takes to end the transactions that are open in the snapshot.
    AtScanDepth,
    /// All batches after the newest snapshot.
    Complete,
}

/// Fills in [`Partition::transactions`] wherever the files can be opened.
pub fn add(disk: &Disk, captures: &mut [Capture], search: Search) {
    let read =
        captures.iter_mut().filter(|it| matches!(it.origin, Origin::Directory | Origin::Archive));
    let brokers = read.flat_map(|capture| &mut capture.brokers);
    let partitions = brokers.flat_map(|it| &mut it.dirs).flat_map(|dir| &mut dir.partitions);
    let mut partitions: Vec<&mut Partition> =
        partitions.filter(|it| it.state == DirState::Live && !it.is_metadata_log()).collect();
    partitions.par_iter_mut().for_each(|partition| {
        if let Some(found) = find(disk, partition, search) {
            partition.transactions = Some(Box::new(found));
        }
    });

    let brokers = || captures.iter().flat_map(|capture| &capture.brokers);
    let mut found: Vec<_> = brokers()
        .flat_map(|broker| broker.partitions())
        .map(|(dir, partition)| (dir, partition, partition.transactions.clone()))
        .collect();
    let open =
        found.iter_mut().filter_map(|(dir, it, found)| Some((*dir, *it, &mut **found.as_mut()?)));
    consult(disk, brokers(), open.collect());
    let found: Vec<_> = found.into_iter().map(|(_, _, found)| found).collect();
    let dirs = captures.iter_mut().flat_map(|it| &mut it.brokers).flat_map(|it| &mut it.dirs);
    for (partition, found) in dirs.flat_map(|dir| &mut dir.partitions).zip(found) {
        partition.transactions = found;
    }
}

fn find(disk: &Disk, partition: &Partition, search: Search) -> Option<Transactions> {
    let is_plain = |segment: &Segment| {
        segment.size_bytes == 0 || segment.log.counts.is_some_and(|it| !it.transactional)
    };
    let from = |offset: i64| {
        let first = partition.segments.partition_point(|it| it.base_offset <= offset);
        &partition.segments[first.saturating_sub(1)..]
    };
    let active = partition.segments.last()?;
    // The broker writes a snapshot at each roll, so an empty one leaves only the active segment.
    let unsettled = if partition.snapshot_producers == Some(0) { active.base_offset } else { 0 };
    let is_from_start = partition.segments[0].base_offset == 0;
    let has_producers = partition.snapshot_producers > Some(0);
    if (is_from_start || !has_producers) && from(unsettled).iter().all(is_plain) {
        let damaged = from(unsettled).iter().any(|segment| !segment.log.damage.is_empty());
        return Some(Transactions { damaged, ..Transactions::default() });
    }
    if matches!(partition.location, Location::Nowhere) {
        return None;
    }
    if search == Search::AtScanDepth && active.log.counts.is_none() && !has_producers {
        return Some(Transactions { unread_from: Some(unsettled), ..Transactions::default() });
    }
    let snapshots = Snapshots::list(disk, partition);
    let mut current = snapshots.newest();
    let (start, tail) = (current.snapshot_offset, from(current.snapshot_offset));
    let is_scanned = tail.iter().all(|it| it.size_bytes == 0 || it.log.counts.is_some());
    let is_old = |it: &ProducerEntry| it.current_txn_first_offset < Some(start);
    let go_on = |state: &ProducerState| {
        search == Search::Complete || is_scanned || state.open_transactions().take(1).any(is_old)
    };
    let stopped = match tail.iter().all(is_plain) {
        true => None,
        false => snapshots.replay(&mut current, go_on),
    };
    Some(match stopped {
        Some(_) => Transactions { unread_from: Some(start), ..Transactions::default() },
        None => open_in(disk, partition, &snapshots, &current),
    })
}

/// The open transactions of `current`, which is the state at the log end.
pub fn open_in(
    disk: &Disk,
    partition: &Partition,
    snapshots: &Snapshots<'_>,
    current: &CurrentProducers,
) -> Transactions {
    let oldest = LazyCell::new(|| snapshots.open_in_oldest());
    let describe = |producer: &ProducerEntry| {
        let first_offset = producer.current_txn_first_offset?;
        let first = first_batch(disk, partition, producer);
        let remembered = || {
            let same = |it: &&ProducerEntry| it.current_txn_first_offset == Some(first_offset);
            oldest.iter().find(same).unwrap_or(producer).timestamp
        };
        Some(UnendedTransaction {
            producer_id: producer.producer_id,
            producer_epoch: producer.producer_epoch,
            coordinator_epoch: producer.coordinator_epoch,
            first_offset,
            position: first.map(|it| it.position),
            records: first.and_then(|it| it.records),
            timestamp: first.map_or_else(remembered, |it| it.timestamp),
            coordinator: CoordinatorLookup::Unknown,
        })
    };
    let open = current.state.open_transactions().filter_map(describe).collect();
    Transactions { open, unread_from: None, damaged: current.faults.count > 0 }
}

/// Where a transaction begins, and how many records it has.
#[derive(Clone, Copy)]
struct Beginning {
    position: u64,
    timestamp: i64,
    records: Option<u64>,
}

fn first_batch(disk: &Disk, partition: &Partition, producer: &ProducerEntry) -> Option<Beginning> {
    let offset = producer.current_txn_first_offset?;
    partition.segments.first().filter(|first| first.base_offset <= offset)?;
    let mut replay = Replay::near(disk, partition, offset);
    let (mut first, mut records, mut bytes) = (None, 0, 0);
    while let Some((position, header)) = replay.next_with(|it| (it.batch.position, it.batch.header))
    {
        if header.last_offset < offset {
            continue;
        }
        let timestamp = header.first_timestamp();
        let first = first.get_or_insert(Beginning { position, timestamp, records: None });
        if header.producer_id == producer.producer_id {
            records += header.record_count.max(0) as u64;
        }
        bytes += header.size_bytes as u64;
        if header.last_offset >= producer.last_offset || bytes > MAX_COUNTED_BYTES {
            first.records = (header.last_offset == producer.last_offset).then_some(records);
            break;
        }
    }
    first
}
