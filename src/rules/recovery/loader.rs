//! The steps of a load, in the broker's order.

use std::collections::BTreeMap;

use super::listing::Step;
use super::producers::{Producers, Snapshot, Snapshots};
use super::split::{MAX_PARTS, split};
use super::state::{Interruption, Segment};
use super::{Cut, Directory, Failure, File, Listing, Load, Start, Steps};
use crate::format::names::FileKind;

/// Loads a log.
pub fn load(dir: &impl Directory, listing: &Listing, start: Start) -> Load {
    let mut settled = listing.clone();
    let swapped =
        match listing.check_names(Step::Listed).and_then(|()| complete_swaps(dir, &mut settled)) {
            Ok(swapped) => swapped,
            Err(failure) => return Load::failed(failure),
        };
    let mut loader = Loader {
        dir,
        listing: settled,
        start,
        segments: BTreeMap::new(),
        snapshots: Snapshots::new(),
        opened_below: Some(i64::MIN),
        steps: Steps { swapped, ..Steps::default() },
    };
    let offsets = loader.run();
    let lost =
        |file: File| dir.size(file).unwrap_or(0).saturating_sub(loader.size_now(file.offset));
    let truncated_bytes = listing.live(FileKind::Log).map(lost).fold(0, u64::saturating_add);
    let mut steps = loader.steps;
    let replaced = |file: &File| loader.listing.file(file.offset, FileKind::Log) != Some(*file);
    steps.replaced = listing.live(FileKind::Log).filter(replaced).map(|file| file.offset).collect();
    steps.recovered.sort_unstable();
    steps.recovered.dedup();
    Load { offsets, truncated_bytes, steps }
}

/// The base offset of the segment that contains the recovery point. After a crash, recovery starts
/// with that segment.
pub fn recovers_from(base_offsets: impl Iterator<Item = i64>, recovery_point: i64) -> i64 {
    base_offsets.filter(|base| *base <= recovery_point).max().unwrap_or(i64::MIN)
}

/// Completes interrupted swaps. The finished `.log.swap` files replace every file whose name is an
/// offset between the first swap's base offset and the last swap's end. Returns the swaps' base
/// offsets.
pub fn complete_swaps(dir: &impl Directory, listing: &mut Listing) -> Result<Vec<i64>, Failure> {
    let swaps: Vec<File> = listing.all(FileKind::Log).filter(|file| file.swap).collect();
    let mut end_offset = i64::MIN;
    for file in &swaps {
        let index = listing.file(file.offset, FileKind::OffsetIndex).filter(|index| index.swap);
        end_offset = end_offset.max(Segment::open(dir, *file, index)?.next_offset(dir)?);
    }
    if let Some(first) = swaps.first() {
        listing.remove_covered(first.offset..end_offset);
    }
    Ok(swaps.iter().map(|file| file.offset).collect())
}

struct Loader<'a, D> {
    dir: &'a D,
    listing: Listing,
    start: Start,
    segments: BTreeMap<i64, Segment>,
    snapshots: Snapshots,
    /// The segments from this offset on have not been opened yet. `None` once all are open.
    opened_below: Option<i64>,
    steps: Steps,
}

impl<D: Directory> Loader<'_, D> {
    fn run(&mut self) -> Result<(i64, i64), Failure> {
        let stored = |file: File| (file.offset, Snapshot::Stored(file));
        self.snapshots = self.listing.all(FileKind::ProducerSnapshot).map(stored).collect();
        self.listing.check_names(Step::SwapsDone)?;
        self.open_segments()?;
        self.listing.check_names(Step::SegmentsOpen)?;
        if self.start.deleting {
            return Ok((0, 0));
        }
        if !self.start.clean_shutdown {
            while !self.recover_unflushed()? {}
        }
        let end_offset = self.end_offset()?;
        let first_base = self.segments.keys().next().copied().unwrap_or(0);
        let offsets = (self.start.log_start_offset.max(first_base), end_offset);
        self.load_producers(offsets)?;
        Ok(offsets)
    }

    /// The length of the `.log` file at `base_offset`, at this point of the load.
    fn size_now(&self, base_offset: i64) -> u64 {
        let unopened = self.opened_below.is_some_and(|limit| base_offset >= limit);
        let listed = || self.listing.file(base_offset, FileKind::Log).filter(|_| unopened);
        match self.segments.get(&base_offset) {
            Some(segment) => segment.size_bytes,
            None => listed().and_then(|file| self.dir.size(file).ok()).unwrap_or(0),
        }
    }

    /// Opens every segment, and recovers those that lack an index. A truncation in this step does
    /// not delete later segments, so it leaves a gap in the offsets.
    fn open_segments(&mut self) -> Result<(), Failure> {
        for file in self.listing.all(FileKind::Log).collect::<Vec<_>>() {
            self.opened_below = Some(file.offset);
            let index = self.listing.file(file.offset, FileKind::OffsetIndex);
            let mut segment = Segment::open(self.dir, file, index)?;
            // The broker creates an index when it opens a swap file, so a swap always counts as
            // indexed.
            let indexed_now = file.swap && index.is_none();
            let mut result = Ok(());
            if !indexed_now && !segment.is_sane(self.dir, &self.listing)? {
                self.steps.reindexed.extend(Some(file.offset).filter(|_| segment.size_bytes > 0));
                result = self.recover(&mut segment);
            }
            self.segments.insert(file.offset, segment);
            match result {
                Ok(()) => {}
                Err(Interruption::Overflow { position }) => self.split(file.offset, position)?,
                Err(Interruption::Backwards(failure) | Interruption::Failed(failure)) => {
                    return Err(failure);
                }
            }
        }
        self.segments.extend(self.listing.phantoms().map(|base| (base, Segment::empty(base))));
        self.opened_below = None;
        Ok(())
    }

    /// Recovers the segments from the recovery point on. After the first segment that is truncated,
    /// all later segments are deleted. Returns false if a segment was split and recovery must
    /// restart.
    fn recover_unflushed(&mut self) -> Result<bool, Failure> {
        let from = recovers_from(self.segments.keys().copied(), self.start.recovery_point);
        for base in self.segments.range(from..).map(|(base, _)| *base).collect::<Vec<_>>() {
            let mut segment = self.segments[&base].clone();
            let mut size_before = segment.size_bytes;
            let result = self.recover(&mut segment);
            self.segments.insert(base, segment.clone());
            match result {
                Ok(()) => {}
                Err(Interruption::Backwards(_)) => {
                    size_before = segment.size_bytes;
                    segment.truncate_to_base(self.dir)?;
                    self.note_cut(&segment, size_before, true);
                    self.segments.insert(base, segment);
                }
                Err(Interruption::Overflow { position }) => {
                    return self.split(base, position).map(|()| false);
                }
                Err(Interruption::Failed(failure)) => return Err(failure),
            }
            if self.segments[&base].size_bytes < size_before {
                let later = base.checked_add(1).map(|next| self.segments.split_off(&next));
                self.steps.dropped.extend(later.into_iter().flat_map(BTreeMap::into_keys));
                break;
            }
        }
        Ok(true)
    }

    fn recover(&mut self, segment: &mut Segment) -> Result<(), Interruption> {
        let offsets = (self.start.log_start_offset, segment.base_offset);
        let mut producers =
            Producers::rebuild(self.dir, &self.segments, &mut self.snapshots, offsets)?;
        let size_before = segment.size_bytes;
        self.steps.recovered.push(segment.base_offset);
        let result = segment.recover(self.dir, &self.start.index, &mut producers);
        self.note_cut(segment, size_before, false);
        result.map(|()| producers.take_snapshot(&mut self.snapshots))
    }

    fn note_cut(&mut self, segment: &Segment, size_before: u64, backwards: bool) {
        if segment.size_bytes < size_before {
            let (file, position) = (segment.file, segment.start + segment.size_bytes);
            self.steps.cuts.retain(|cut| cut.file != file);
            self.steps.cuts.push(Cut { file, position, backwards });
        }
    }

    fn split(&mut self, base_offset: i64, position: u64) -> Result<(), Failure> {
        let segment = &self.segments[&base_offset];
        if self.steps.split.len() >= MAX_PARTS {
            return Err(Failure::exit(segment.file, Some(position), "splitting it never ends"));
        }
        let parts = split(self.dir, segment, position, &self.start.index)?;
        self.steps.split.push(base_offset);
        // While segments are still being opened, this segment is not registered yet, so the broker
        // does not delete it.
        if self.opened_below.is_none() {
            self.segments.remove(&base_offset);
        }
        self.segments.extend(parts.into_iter().map(|part| (part.base_offset, part)));
        Ok(())
    }

    /// Finds the log's end, and makes the last segment the active one.
    fn end_offset(&mut self) -> Result<i64, Failure> {
        let start_offset = self.start.log_start_offset;
        if let Some(active) = self.segments.values().next_back() {
            let end_offset = active.next_offset(self.dir)?;
            if end_offset >= start_offset {
                active.resize_indexes(self.dir, &self.listing, &self.start.index)?;
                return Ok(end_offset);
            }
            self.steps.emptied = true;
        }
        self.snapshots.clear();
        self.segments = BTreeMap::from([(start_offset, Segment::empty(start_offset))]);
        Ok(start_offset)
    }

    fn load_producers(&mut self, offsets: (i64, i64)) -> Result<(), Failure> {
        // Of the snapshots that match no segment, only the newest is kept, and only if it is past
        // all segments.
        let is_stray = |offset: &i64| !self.segments.contains_key(offset);
        let last_base = self.segments.keys().next_back().copied();
        let newest_stray = self.snapshots.keys().copied().rfind(is_stray);
        let kept = newest_stray.filter(|offset| Some(*offset) > last_base);
        self.snapshots.retain(|offset, _| !is_stray(offset) || Some(*offset) == kept);
        if self.snapshots.is_empty() && self.start.clean_shutdown {
            return Ok(());
        }
        let producers = Producers::rebuild(self.dir, &self.segments, &mut self.snapshots, offsets)?;
        let unstable = producers.unstable_offsets().map(|offset| offset.max(offsets.0));
        for offset in unstable.filter(|offset| *offset < offsets.1) {
            let segment = self.segments.range(..=offset).next_back().map(|(_, segment)| segment);
            if let Some(segment) = segment.filter(|s| s.size_bytes > 0 && s.harmless().is_none()) {
                segment.translate(self.dir, &mut segment.frames(self.dir)?, Some(offset))?;
            }
        }
        Ok(())
    }
}
