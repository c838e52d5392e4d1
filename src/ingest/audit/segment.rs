//! Reads one segment, and joins what its parts have shown.

use std::io;

use super::epochs::Run;
use super::faults::Faults;
use super::indexes::{Tested, join, reject_if_below};
use super::part::{Gaps, Part, PartTest, SegmentContext};
use super::snapshots::Snapshot;
use super::transactions::Transactions;
use crate::format::damage::Cause;
use crate::format::index::{AbortedTxn, Entry};
use crate::format::names::FileKind;
use crate::ingest::local::OpenSegment;
use crate::model::{Depth, FileProblem, Segment};
use crate::source::PartitionFiles;
use crate::source::index_file::IndexFile;

/// How one segment is to be read.
pub struct Task<'a> {
    /// `None` reads only the ends of its indexes.
    pub depth: Option<Depth>,
    pub active: bool,
    /// The broker is running, or did not stop cleanly.
    pub interrupted: bool,
    pub has_txn_index: bool,
    /// The offsets of the producer snapshots to read with it. The last is tested against its batches.
    pub snapshots: &'a [i64],
}

/// What a segment has shown.
#[derive(Debug, Default)]
pub struct Audited {
    pub problems: Vec<FileProblem>,
    pub snapshots: Vec<Snapshot>,
    /// `None` unless every batch was read.
    pub walk: Option<Box<Walk>>,
}

/// The result of reading every batch of a segment.
#[derive(Debug, Default)]
pub struct Walk {
    /// A broker has it open, or had when it stopped, so its indexes may run ahead of its batches.
    pub unsettled: bool,
    pub offset_index: Faults,
    pub time_index: Faults,
    pub txn_index: Faults,
    /// No entry of the `.index` or `.txnindex` is false or untested.
    pub indexes_true: bool,
    /// The first offset, unless damage or a wrapper leaves it in doubt.
    pub first_offset: Option<i64>,
    pub ends_in_damage: bool,
    pub gaps: Gaps,
    pub runs: Vec<Run>,
    pub transactions: Transactions,
}

/// Whether some batch of a segment has offsets that do not belong where it is.
pub fn has_disorder(segment: &Segment) -> bool {
    let disorder =
        |cause: &Cause| matches!(cause, Cause::OutOfOrder { .. } | Cause::OffsetOutOfRange);
    segment.log.more_damage > 0 || segment.log.damage.iter().any(|damage| disorder(&damage.cause))
}

/// Fills in the facts of `segment`, and tests its other files against its batches.
pub fn read(files: &PartitionFiles<'_>, task: &Task<'_>, segment: &mut Segment) -> Audited {
    let mut open = OpenSegment::new(files, segment);
    let mut audited =
        Audited { problems: std::mem::take(&mut open.problems), ..Audited::default() };
    let Some(depth) = task.depth else { return audited };
    let base_offset = segment.base_offset;
    let aborts = task.has_txn_index.then(|| {
        let read = |_: &str| files.index::<AbortedTxn>(base_offset);
        audited.side_file(files, FileKind::TxnIndex, base_offset, read)
    });
    let aborts = aborts.flatten();
    for offset in task.snapshots {
        // Only the last is tested against the batches, so the others need no claims.
        audited.snapshots.iter_mut().last().into_iter().for_each(|last| last.claims = Vec::new());
        let read = |name: &str| Snapshot::read(files, name, *offset);
        let snapshot = audited.side_file(files, FileKind::ProducerSnapshot, *offset, read);
        audited.snapshots.extend(snapshot);
    }

    let unsettled = task.active && (task.interrupted || segment.has_padded_index());
    let claims = audited.snapshots.last().map_or(&[][..], |snapshot| &snapshot.claims);
    let against =
        SegmentContext { segment: &open, aborts: aborts.as_ref(), claims, base_offset, unsettled };
    let mut parts = open.read(segment, depth, task.active, |start| PartTest::new(against, start));
    if !parts.is_empty() {
        let mut walk = joined(against, &mut parts);
        walk.indexes_true &= audited.problems.is_empty();
        audited.walk = Some(Box::new(walk));
    }
    if let Some(snapshot) = audited.snapshots.last_mut() {
        if !has_disorder(segment) {
            test_claims(snapshot, parts);
        }
        snapshot.claims = Vec::new();
    }
    audited
}

impl Audited {
    /// Reads a file, and notes why if that fails. One that a broker has deleted meanwhile is no fault.
    fn side_file<T>(
        &mut self,
        files: &PartitionFiles<'_>,
        kind: FileKind,
        offset: i64,
        read: impl FnOnce(&str) -> io::Result<T>,
    ) -> Option<T> {
        let name = kind.name_at(offset);
        let (path, result) = (files.path_of(&name), read(&name));
        let cause = result.as_ref().err().filter(|cause| cause.kind() != io::ErrorKind::NotFound);
        self.problems.extend(cause.map(|cause| FileProblem::unreadable(&path, Some(kind), cause)));
        result.ok()
    }
}

fn test_claims(snapshot: &mut Snapshot, parts: Vec<Part>) {
    let last_produced = parts.iter().rev().find_map(|part| part.last_produced);
    parts.into_iter().for_each(|part| snapshot.faults.append(part.claim_faults));
    if let Some((producer_id, epoch, last_offset)) = last_produced {
        snapshot.test_is_current(producer_id, epoch, last_offset);
    }
}

fn joined(against: SegmentContext<'_>, parts: &mut [Part]) -> Walk {
    let mut walk = Walk { unsettled: against.unsettled, indexes_true: true, ..Walk::default() };
    walk.first_offset = parts[0].offsets.filter(|_| !parts[0].open_ends.0).map(|(first, _)| first);
    let (mut largest, mut expected) = (i64::MIN, None);
    for part in parts.iter_mut() {
        if let Some(entry) = part.first_time_entry {
            reject_if_below(&mut part.time_index.faults, entry, largest);
        }
        largest = largest.max(part.largest_timestamp);
        let (open_start, open_end) = part.open_ends;
        if let (Some(expected), Some((first, _)), false) = (expected, part.offsets, open_start) {
            walk.gaps.note(expected, first);
        }
        if part.offsets.is_some() || open_end {
            expected = part.offsets.filter(|_| !open_end).map(|(_, last)| last.saturating_add(1));
            walk.ends_in_damage = open_end;
        }
        walk.gaps.append(part.gaps);
        walk.runs.append(&mut part.runs);
        walk.transactions.append(std::mem::take(&mut part.transactions));
    }
    let (open, unsettled) = (against.segment, against.unsettled);
    let (offset_index, offsets_true) =
        faults_of(open.offsets.as_ref(), parts, |p| &mut p.offset_index, unsettled);
    let (txn_index, aborts_true) =
        faults_of(against.aborts, parts, |p| &mut p.txn_index, unsettled);
    let (time_index, _) = faults_of(open.times.as_ref(), parts, |p| &mut p.time_index, unsettled);
    Walk { offset_index, time_index, txn_index, indexes_true: offsets_true && aborts_true, ..walk }
}

/// The faults of one index that are worth reporting, and whether it has none at all.
fn faults_of<E: Entry>(
    index: Option<&IndexFile<'_, E>>,
    parts: &mut [Part],
    tested: fn(&mut Part) -> &mut Tested,
    unsettled: bool,
) -> (Faults, bool) {
    let Some(index) = index else { return (Faults::default(), true) };
    let parts = parts.iter_mut().map(|part| (std::mem::take(tested(part)), part.open_ends));
    let (mut faults, beyond) = join(index, parts);
    let all_true = faults.is_empty() && beyond.is_empty() && !index.facts().padded;
    if !unsettled {
        faults.append(beyond);
    }
    (faults, all_true)
}
