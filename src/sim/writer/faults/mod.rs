//! Named, seeded damage to a partition that has just been written.
//!
//! Every fault chooses its position in the intact files before any file is changed, so that no
//! fault has to read what another has damaged.

mod edit;
mod site;

use std::path::Path;

use self::edit::{Change, Edit};
use self::site::{Located, Site};
use super::files::touch_dir;
use super::report::{AppliedFault, WrittenPartition};
use crate::base::error::{Error, Result};
use crate::format::batch::Header;
use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::format::names::FileKind;
use crate::rules::index::IndexLimits;
use crate::sim::layout::{Fault, FaultKind};
use crate::sim::random::{Dice, draw};

const PAGE_BYTES: u64 = 4096;

/// The changes of one fault, of which the first is reported, and the batch that they hit.
type Damage = (Vec<Edit>, Option<i64>);

/// Damages the partition in `dir`, and says where.
pub fn apply(
    faults: &[Fault],
    seed: u64,
    dir: &Path,
    partition: &WrittenPartition,
) -> Result<Vec<AppliedFault>> {
    let (mut applied, mut all_edits) = (Vec::new(), Vec::new());
    for (fault, index) in faults.iter().zip(0..) {
        let dice = Dice::new(draw(seed, index));
        let mut site = Site { dir, partition, segment: fault.segment, dice };
        let (edits, offset) =
            plan(fault.kind, &mut site)?.ok_or_else(|| no_place(fault, partition))?;
        applied.extend(edits.first().map(|edit| AppliedFault {
            name: fault.kind,
            partition: partition.name.clone(),
            file: edit.file.clone(),
            position: edit.position(),
            offset,
        }));
        all_edits.extend(edits);
    }
    all_edits.sort_by_key(Edit::order);
    all_edits.iter().try_for_each(|edit| edit.apply(dir, partition.end_ms))?;
    touch_dir(dir, partition.end_ms)?;
    Ok(applied)
}

fn no_place(fault: &Fault, partition: &WrittenPartition) -> Error {
    let needs = match fault.kind {
        FaultKind::OffsetsBackwards => "a segment of at least two batches",
        FaultKind::MissingSegment => "a segment that is neither the first nor the last",
        FaultKind::StaleIndex => "a segment with an index entry",
        FaultKind::PaddedIndex => "a closed segment with a batch in it",
        FaultKind::ShortTimeIndex => "a closed segment with timestamps",
        FaultKind::ShortSnapshot | FaultKind::CorruptSnapshot => "a producer snapshot",
        _ => "a segment with a batch in it",
    };
    let at = fault.segment.map_or(String::new(), |offset| format!(" at offset {offset}"));
    let (name, partition) = (fault.kind.name(), &partition.name);
    Error::new(format_args!("the fault {name} needs {needs}, and {partition} has none{at}"))
        .with_help("`klogscan simulate` shows which segments a scenario leaves.")
}

/// `None` if the partition has no place for this kind of fault.
fn plan(kind: FaultKind, site: &mut Site<'_>) -> Result<Option<Damage>> {
    let whole = |file: FileKind, content: Vec<u8>| {
        Some((vec![Edit { file: file.name().to_owned(), change: Change::Replace(content) }], None))
    };
    Ok(match kind {
        FaultKind::TornTail | FaultKind::ZeroTail | FaultKind::GarbageTail => {
            site.last_batch()?.map(|batch| tail(kind, &batch, &mut site.dice))
        }
        FaultKind::FlippedBit => {
            site.any_batch(0)?.map(|batch| flipped_bit(&batch, &mut site.dice))
        }
        FaultKind::ZeroedPage => zeroed_page(site)?,
        FaultKind::BadLength => site.any_batch(0)?.map(|batch| {
            batch.hit(Change::Overwrite(batch.position + 8, i32::MAX.to_be_bytes().into()))
        }),
        FaultKind::OffsetsBackwards => site.any_batch(1)?.map(|batch| {
            batch.hit(Change::Overwrite(
                batch.position,
                batch.segment.base_offset.to_be_bytes().into(),
            ))
        }),
        FaultKind::LeftoverFiles => site.any_batch(0)?.map(|batch| {
            let file = format!("{}.cleaned", FileKind::Log.name_at(batch.segment.base_offset));
            (vec![Edit { file, change: Change::Replace(batch.bytes) }], None)
        }),
        FaultKind::MissingSegment => missing_segment(site),
        FaultKind::MissingIndex => site.pick(|_, _| true).map(|segment| {
            removed(segment.base_offset, &[FileKind::OffsetIndex, FileKind::TimeIndex])
        }),
        FaultKind::StaleIndex => stale_index(site),
        FaultKind::PaddedIndex => padded_index(site),
        FaultKind::ShortTimeIndex => short_time_index(site),
        FaultKind::ShortSnapshot | FaultKind::CorruptSnapshot => snapshot(kind, site),
        FaultKind::CorruptCheckpoint => whole(FileKind::LeaderEpochs, vec![0; 8]),
        FaultKind::EmptyMetadata => whole(FileKind::PartitionMetadata, Vec::new()),
        FaultKind::ForeignDirectory => {
            Some((vec![Edit { file: "lost+found".to_owned(), change: Change::Sibling }], None))
        }
    })
}

impl Located {
    fn edit(&self, change: Change) -> Vec<Edit> {
        vec![Edit::of(FileKind::Log, self.segment.base_offset, change)]
    }

    fn hit(&self, change: Change) -> Damage {
        (self.edit(change), Some(self.header.base_offset))
    }
}

fn tail(kind: FaultKind, last: &Located, dice: &mut Dice) -> Damage {
    let (end, length) = (last.segment.size_bytes, 1 + dice.below(last.bytes.len() as u64 - 1));
    let added = (PAGE_BYTES / 4 + dice.below(PAGE_BYTES)) as usize;
    match kind {
        FaultKind::ZeroTail => (last.edit(Change::Overwrite(end, vec![0; added])), None),
        FaultKind::GarbageTail => (last.edit(Change::Overwrite(end, dice.bytes(added))), None),
        _ => last.hit(Change::Resize(last.position + length)),
    }
}

/// The bit lies past the fixed fields, where it changes nothing about the batch but its checksum.
fn flipped_bit(batch: &Located, dice: &mut Dice) -> Damage {
    let from = Header::least_size(batch.header.magic).min(batch.bytes.len() - 1);
    let at = from + dice.below((batch.bytes.len() - from) as u64) as usize;
    let flipped = batch.bytes[at] ^ (1 << dice.below(8));
    batch.hit(Change::Overwrite(batch.position + at as u64, vec![flipped]))
}

/// The page that holds the end of a batch's length, so that it cannot have been all zeros before.
fn zeroed_page(site: &mut Site<'_>) -> Result<Option<Damage>> {
    let Some(batch) = site.any_batch(0)? else { return Ok(None) };
    let start = (batch.position + 11) / PAGE_BYTES * PAGE_BYTES;
    let zeros = vec![0; PAGE_BYTES.min(batch.segment.size_bytes - start) as usize];
    Ok(Some(site.batch_at(batch.segment, start)?.hit(Change::Overwrite(start, zeros))))
}

fn removed(base_offset: i64, kinds: &[FileKind]) -> Damage {
    (kinds.iter().map(|kind| Edit::of(*kind, base_offset, Change::Remove)).collect(), None)
}

fn missing_segment(site: &mut Site<'_>) -> Option<Damage> {
    let last = site.partition.segments.len() - 1;
    let segment = site.pick(|_, index| 0 < index && index < last)?;
    let kinds = [FileKind::Log, FileKind::OffsetIndex, FileKind::TimeIndex, FileKind::TxnIndex];
    Some((removed(segment.base_offset, &kinds).0, Some(segment.base_offset)))
}

/// Every position moves by less than the smallest batch, and so lands inside one.
fn stale_index(site: &mut Site<'_>) -> Option<Damage> {
    let entries =
        |site: &Site<'_>, index| site.entries::<OffsetEntry>(FileKind::OffsetIndex, index);
    let index = site.pick_index(|site, index| entries(site, index).next().is_some())?;
    let base_offset = site.partition.segments[index].base_offset;
    let shift = 1 + site.dice.below(Header::least_size(0) as u64 - 1);
    let mut bytes = Vec::new();
    for entry in entries(site, index) {
        OffsetEntry { position: entry.position + shift, ..entry }.encode(base_offset, &mut bytes);
    }
    Some((vec![Edit::of(FileKind::OffsetIndex, base_offset, Change::Overwrite(0, bytes))], None))
}

fn padded_index(site: &mut Site<'_>) -> Option<Damage> {
    let base_offset = site.pick(Site::is_closed)?.base_offset;
    let (offset_bytes, time_bytes) = IndexLimits::of(&site.partition.config).preallocated_bytes;
    let pad = |kind, bytes| Edit::of(kind, base_offset, Change::Pad(bytes));
    Some((
        vec![pad(FileKind::TimeIndex, time_bytes), pad(FileKind::OffsetIndex, offset_bytes)],
        None,
    ))
}

fn short_time_index(site: &mut Site<'_>) -> Option<Damage> {
    let entries = |site: &Site<'_>, index| site.entries::<TimeEntry>(FileKind::TimeIndex, index);
    let index = site
        .pick_index(|site, index| site.is_closed(index) && entries(site, index).next().is_some())?;
    let kept_bytes = (entries(site, index).count() / 2 * TimeEntry::SIZE) as u64;
    let base_offset = site.partition.segments[index].base_offset;
    Some((vec![Edit::of(FileKind::TimeIndex, base_offset, Change::Resize(kept_bytes))], None))
}

fn snapshot(kind: FaultKind, site: &mut Site<'_>) -> Option<Damage> {
    const CHECKSUM_POSITION: usize = 2;
    let (offset, bytes) = site.newest_snapshot()?;
    let change = match kind {
        FaultKind::ShortSnapshot => Change::Resize(1 + site.dice.below(bytes.len() as u64 - 1)),
        _ => Change::Overwrite(CHECKSUM_POSITION as u64, vec![!bytes[CHECKSUM_POSITION]]),
    };
    Some((vec![Edit::of(FileKind::ProducerSnapshot, offset, change)], None))
}
