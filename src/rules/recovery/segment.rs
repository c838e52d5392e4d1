//! One segment during a load: Kafka's `LogSegment`, with the look-ups and checks of its indexes.

use super::frames::{Frame, Frames};
use super::indexes::NewIndexes;
use super::producers::Producers;
use super::state::{Index, Interruption, Segment};
use super::{Directory, Effect, Failure, File, Listing, Proof};
use crate::format::index::{AbortedTxn, Entry, OffsetEntry, TimeEntry};
use crate::format::names::FileKind;
use crate::format::walker::Input;
use crate::rules::index::IndexLimits;

/// Kafka searches the last 8 KiB of an index first, which matters once entries are out of order.
const WARM_ENTRIES: u64 = 8192 / OffsetEntry::SIZE as u64;

impl Segment {
    /// Opens the segment in `file`, with the index in `index` if there is one.
    pub fn open(dir: &impl Directory, file: File, index: Option<File>) -> Result<Self, Failure> {
        let size_bytes = size_of(dir, file)?;
        if size_bytes > i32::MAX as u64 {
            return Err(Failure::exit(
                file,
                None,
                "it is larger than the 2 GiB that a segment can be",
            ));
        }
        let proof = dir.proof(file.offset).filter(|_| !file.swap).map(|proof| Proof {
            indexes_true: proof.indexes_true && index.is_some_and(|index| !index.swap),
            ..proof
        });
        let index = index.map_or(Index::Built(Vec::new()), Index::Stored);
        Ok(Self { size_bytes, index, proof, file, ..Self::empty(file.offset) })
    }

    /// A segment that the broker creates.
    pub fn empty(base_offset: i64) -> Self {
        Self {
            base_offset,
            file: File { offset: base_offset, kind: FileKind::Log, swap: false },
            start: 0,
            size_bytes: 0,
            index: Index::Built(Vec::new()),
            proof: None,
        }
    }

    /// Opens its bytes.
    pub fn frames<D: Directory>(&self, dir: &D) -> Result<Frames<D::Reader>, Failure> {
        let reader = open(dir, self.file, self.start + self.size_bytes)?;
        Ok(Frames::new(reader, self.file, self.start, self.size_bytes))
    }

    /// The segment's proof, if it shows that no read of the segment can fail or return the wrong
    /// batch.
    pub fn harmless(&self) -> Option<Proof> {
        let trusted = |proof: &Proof| proof.indexes_true || matches!(self.index, Index::Built(_));
        self.proof.filter(|proof| proof.data_bytes == self.size_bytes && trusted(proof))
    }

    /// Whether the indexes can hold `offset`.
    pub fn can_index(&self, offset: i64) -> bool {
        (0..=i32::MAX.into()).contains(&offset.wrapping_sub(self.base_offset))
    }

    /// The batch at which a read of `offset` starts. With `None`, the index's last offset is used.
    pub fn translate<D: Directory>(
        &self,
        dir: &D,
        frames: &mut Frames<D::Reader>,
        offset: Option<i64>,
    ) -> Result<Option<Frame>, Failure> {
        let (offset, position) = match &self.index {
            Index::Built(entries) => {
                self.look_up(entries.len() as u64, offset, |slot| Ok(entries[slot as usize]))?
            }
            Index::Stored(file) => {
                let size_bytes = size_of(dir, *file)?;
                let mut input = open(dir, *file, size_bytes)?;
                let slots = size_bytes / OffsetEntry::SIZE as u64;
                self.look_up(slots, offset, |slot| read_slot(&mut input, *file, slot))?
            }
        };
        // Kafka reads the position as a signed number, and treats a negative position as 0.
        frames.search(offset, if position > i32::MAX as u64 { 0 } else { position })
    }

    /// The target offset, and the position that the index returns for it.
    fn look_up(
        &self,
        slots: u64,
        offset: Option<i64>,
        mut entry: impl FnMut(u64) -> Result<OffsetEntry, Failure>,
    ) -> Result<(i64, u64), Failure> {
        let Some(last) = slots.checked_sub(1) else {
            return Ok((offset.unwrap_or(self.base_offset), 0));
        };
        let offset = offset.map_or_else(|| entry(last).map(|entry| entry.offset), Ok)?;
        let warm = last.saturating_sub(WARM_ENTRIES);
        let (mut low, mut high) = if entry(warm)?.offset < offset {
            (warm, last)
        } else if entry(0)?.offset > offset {
            return Ok((offset, 0));
        } else {
            (0, warm)
        };
        while low < high {
            let middle = (low + high).div_ceil(2);
            match entry(middle)?.offset.cmp(&offset) {
                std::cmp::Ordering::Greater => high = middle - 1,
                std::cmp::Ordering::Less => low = middle,
                std::cmp::Ordering::Equal => (low, high) = (middle, middle),
            }
        }
        Ok((offset, entry(low)?.position))
    }

    /// The offset after the last batch that can be reached through the index and the length fields.
    pub fn next_offset(&self, dir: &impl Directory) -> Result<i64, Failure> {
        if self.size_bytes == 0 {
            return Ok(self.base_offset);
        }
        if let Some(proof) = self.harmless() {
            return Ok(proof.next_offset);
        }
        let mut frames = self.frames(dir)?;
        let Some(mut last) = self.translate(dir, &mut frames, None)? else {
            return Ok(self.base_offset);
        };
        while let Some(frame) = frames.at(last.end(), self.size_bytes)? {
            last = frame;
        }
        Ok(frames.header(&last)?.last_offset.wrapping_add(1))
    }

    /// Whether the segment passes Kafka's `sanityCheck`, which runs at every start.
    pub fn is_sane(&self, dir: &impl Directory, listing: &Listing) -> Result<bool, Failure> {
        if !matches!(self.index, Index::Stored(_)) {
            return Ok(false);
        }
        let unproved = |file: &File| file.swap || !self.proof.is_some_and(|p| p.indexes_true);
        let Some(file) = listing.file(self.base_offset, FileKind::TxnIndex).filter(unproved) else {
            return Ok(true);
        };
        let size_bytes = size_of(dir, file)?;
        let mut input = open(dir, file, size_bytes)?;
        for slot in 0..size_bytes / AbortedTxn::SIZE as u64 {
            let entry: AbortedTxn = read_slot(&mut input, file, slot)?;
            if entry.version != 0 {
                let why =
                    format!("an entry has the version {}, and only 0 is known", entry.version);
                return Err(Failure::exit(file, Some(slot * AbortedTxn::SIZE as u64), why));
            }
            if entry.last_offset < self.base_offset {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Checks every batch, rebuilds the indexes, and truncates the segment at the first invalid
    /// batch.
    pub fn recover(
        &mut self,
        dir: &impl Directory,
        limits: &IndexLimits,
        producers: &mut Producers,
    ) -> Result<(), Interruption> {
        let mut indexes = NewIndexes::new(*limits);
        if let Some(proof) = self.proof.filter(|proof| indexes.surely_hold(proof)) {
            (self.size_bytes, self.index) = (proof.data_bytes, Index::Built(Vec::new()));
            producers.end_offset = proof.next_offset;
            return Ok(());
        }
        let result = match self.size_bytes {
            0 => Ok(()),
            _ => self.check_batches(dir, &mut indexes, producers),
        };
        self.index = indexes.finish();
        result
    }

    fn check_batches(
        &mut self,
        dir: &impl Directory,
        indexes: &mut NewIndexes,
        producers: &mut Producers,
    ) -> Result<(), Interruption> {
        let mut frames = self.frames(dir)?;
        let mut valid_bytes = 0;
        loop {
            let frame = match frames.at(valid_bytes, self.size_bytes) {
                Ok(Some(frame)) => frame,
                Err(failure) if failure.effect == Effect::Unknown => return Err(failure.into()),
                _ => break,
            };
            let Some(header) = frames.checked(&frame)? else { break };
            if !self.can_index(header.last_offset) {
                return Err(Interruption::Overflow { position: valid_bytes });
            }
            indexes.append(&frames, &frame, &header)?;
            valid_bytes = frame.end();
            if frame.magic >= 2 && !producers.recover(&mut frames, &frame, &header)? {
                break;
            }
        }
        self.size_bytes = valid_bytes;
        indexes.close(&frames, valid_bytes)
    }

    /// Truncates the segment at the first batch that reaches its base offset, which usually empties
    /// it.
    pub fn truncate_to_base(&mut self, dir: &impl Directory) -> Result<(), Failure> {
        let first = self.translate(dir, &mut self.frames(dir)?, Some(self.base_offset))?;
        self.size_bytes = first.map_or(self.size_bytes, |frame| frame.position);
        (self.index, self.proof) = (Index::Built(Vec::new()), None);
        Ok(())
    }

    /// Fails if the active segment's indexes cannot be given the size that the settings ask for.
    pub fn resize_indexes(
        &self,
        dir: &impl Directory,
        listing: &Listing,
        limits: &IndexLimits,
    ) -> Result<(), Failure> {
        let Index::Stored(offsets) = self.index else { return Ok(()) };
        let times = listing.file(self.base_offset, FileKind::TimeIndex);
        let (offset_bytes, time_bytes) = limits.preallocated_bytes;
        let files = [
            (Some(offsets), offset_bytes, OffsetEntry::SIZE),
            (times, time_bytes, TimeEntry::SIZE),
        ];
        for (file, most_bytes, entry_size) in files {
            let Some(file) = file else { continue };
            if size_of(dir, file)? >= most_bytes + entry_size as u64 {
                return Err(Failure::exit(file, None, "it is larger than segment.index.bytes"));
            }
        }
        Ok(())
    }
}

fn size_of(dir: &impl Directory, file: File) -> Result<u64, Failure> {
    dir.size(file).map_err(|cause| Failure::unknown(file, cause))
}

fn open<D: Directory>(dir: &D, file: File, size_bytes: u64) -> Result<D::Reader, Failure> {
    dir.open(file, size_bytes).map_err(|cause| Failure::unknown(file, cause))
}

fn read_slot<E: Entry>(input: &mut impl Input, file: File, slot: u64) -> Result<E, Failure> {
    let bytes = input.fill(slot * E::SIZE as u64, E::SIZE);
    let bytes = bytes.map_err(|cause| Failure::unknown(file, cause))?;
    E::parse(bytes, file.offset).ok_or_else(|| Failure::unknown(file, "it has shrunk"))
}
