//! Counts the records that a start takes away.

use crate::format::damage::Damage;
use crate::ingest::audit::files::Files;
use crate::ingest::audit::has_disorder;
use crate::ingest::tally::Tally;
use crate::model::{Coverage, Depth, Segment};
use crate::rules::recovery::{Cut, Steps};

/// Records that are on disk now, and will not be in the log.
#[derive(Clone, Copy, Debug, Default)]
pub struct Loss {
    /// Those in good batches, which a salvage would keep.
    pub intact: u64,
    /// The offsets that damage covers, as far as they can be told.
    pub damaged: u64,
    /// The bytes cut off that are not preallocated zeros.
    pub bytes: u64,
}

impl Loss {
    /// What a load with these steps loses, if the log then ends at `end_offset`.
    pub fn of(files: &Files<'_>, steps: &Steps, end_offset: i64) -> Self {
        let segments = &files.partition.segments;
        let mut loss = Self::default();
        for (index, segment) in segments.iter().enumerate() {
            let next_base = segments.get(index + 1).map(|next| next.base_offset);
            let cut = cut_of(steps, segment);
            if let Some(position) =
                removed_from(steps, segment).filter(|at| *at < segment.data_bytes())
            {
                loss.intact += match cut.filter(|_| position > 0) {
                    Some(cut) => records_after(files, cut),
                    None => records_in(segment, next_base),
                };
                let damage = segment.log.damage.iter().filter(|damage| damage.position >= position);
                let covered = damage.map(|damage| covered(damage, segment.base_offset, next_base));
                loss.damaged = covered.fold(loss.damaged, u64::saturating_add);
                loss.bytes += segment.data_bytes() - position;
            }
        }
        // After a clean shutdown the end is found through the index, and can fall short of the data.
        let untouched =
            |active: &&Segment| removed_from(steps, active).is_none() && !has_disorder(active);
        let active = segments.last().filter(untouched).filter(|_| steps.swapped.is_empty());
        let last_offset =
            active.and_then(|active| active.log.last_offset).filter(|last| *last >= end_offset);
        loss.intact += last_offset.map_or(0, |last| last.abs_diff(end_offset).saturating_add(1));
        loss
    }

    /// Takes off the first `offsets` after the cut, which a metadata snapshot makes good.
    pub fn spare(&mut self, offsets: u64) {
        self.intact = self.intact.saturating_sub(offsets.saturating_sub(self.damaged));
        self.damaged = self.damaged.saturating_sub(offsets);
    }

    /// All of them.
    pub fn records(&self) -> u64 {
        self.intact.saturating_add(self.damaged)
    }
}

fn cut_of(steps: &Steps, segment: &Segment) -> Option<Cut> {
    steps.cuts.iter().copied().find(|cut| cut.file.offset == segment.base_offset && !cut.file.swap)
}

/// The position from which a load removes a segment's bytes.
pub fn removed_from(steps: &Steps, segment: &Segment) -> Option<u64> {
    let dropped = steps.emptied || steps.dropped.binary_search(&segment.base_offset).is_ok();
    if dropped { Some(0) } else { cut_of(steps, segment).map(|cut| cut.position) }
}

/// The records of a segment; or its offsets, if it was not read in full.
fn records_in(segment: &Segment, next_base: Option<i64>) -> u64 {
    let end = segment.log.last_offset.map(|last| last.saturating_add(1)).or(next_base);
    let offsets = || end.map_or(0, |end| end.saturating_sub(segment.base_offset).max(0) as u64);
    segment.log.counts.map_or_else(offsets, |counts| counts.records)
}

fn records_after(files: &Files<'_>, cut: Cut) -> u64 {
    let Ok(mut walker) = files.files.walk(&cut.file.to_string()) else { return 0 };
    walker.seek(cut.position, None);
    let mut tally = Tally::new(Depth::Batches, None, files.files.disk().options().decompressed_cap);
    tally.walk(&mut walker, 0);
    tally.finish(Coverage::Whole).counts.map_or(0, |counts| counts.records)
}

/// The first and last offset that damage has made unreadable. Its neighbours are believed before its
/// own header.
pub fn offsets_of(damage: &Damage, base_offset: i64, next_base: Option<i64>) -> Option<(i64, i64)> {
    let first = damage.first_offset().unwrap_or(base_offset);
    let next = damage.next_offset.or(next_base).map(|next| next.saturating_sub(1));
    let last = next.or(damage.offsets.map(|(_, last)| last))?;
    (damage.length > 0 && first <= last).then_some((first, last))
}

fn covered(damage: &Damage, base_offset: i64, next_base: Option<i64>) -> u64 {
    offsets_of(damage, base_offset, next_base)
        .map_or(0, |(first, last)| last.abs_diff(first).saturating_add(1))
}
