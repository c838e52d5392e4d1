//! Finds the segment, batch or entries that a fault hits.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::format::batch::{Header, LOG_OVERHEAD, claimed_size};
use crate::format::index::{Entry, is_padding};
use crate::format::names::FileKind;
use crate::sim::random::Dice;
use crate::sim::writer::report::{WrittenPartition, WrittenSegment};

/// An intact partition, with the constraints and the random numbers that place one fault in it.
pub struct Site<'a> {
    pub dir: &'a Path,
    pub partition: &'a WrittenPartition,
    /// The base offset of the only segment that may be picked.
    pub segment: Option<i64>,
    pub dice: Dice,
}

/// A batch and its place.
pub struct Located {
    pub segment: WrittenSegment,
    pub position: u64,
    pub header: Header,
    pub bytes: Vec<u8>,
}

impl Site<'_> {
    /// The indexes of the segments that have batches and may be picked.
    fn candidates(&self) -> impl DoubleEndedIterator<Item = usize> {
        let segments = &self.partition.segments;
        let allowed = |segment: &WrittenSegment| {
            segment.size_bytes > 0 && self.segment.is_none_or(|only| only == segment.base_offset)
        };
        (0..segments.len()).filter(move |index| allowed(&segments[*index]))
    }

    /// The index of a random segment that `fits`.
    pub fn pick_index(&mut self, fits: impl Fn(&Self, usize) -> bool) -> Option<usize> {
        let fitting: Vec<usize> = self.candidates().filter(|index| fits(self, *index)).collect();
        self.dice.pick(&fitting).copied()
    }

    /// A random segment that `fits`.
    pub fn pick(&mut self, fits: impl Fn(&Self, usize) -> bool) -> Option<WrittenSegment> {
        self.pick_index(fits).map(|index| self.partition.segments[index])
    }

    /// Whether a roll or the shutdown has closed a segment.
    pub fn is_closed(&self, index: usize) -> bool {
        !self.partition.running || index + 1 < self.partition.segments.len()
    }

    /// The last batch that may be picked.
    pub fn last_batch(&self) -> Result<Option<Located>> {
        let last = self.candidates().next_back().map(|index| self.partition.segments[index]);
        last.map(|segment| self.batch_at(segment, segment.size_bytes - 1)).transpose()
    }

    /// A random batch. With `skip` at 1, not the first of its segment.
    pub fn any_batch(&mut self, skip: u64) -> Result<Option<Located>> {
        let mut spans = Vec::new();
        for segment in self.candidates().map(|index| self.partition.segments[index]) {
            let from = skip * self.batch_at(segment, 0)?.bytes.len() as u64;
            spans.extend((from < segment.size_bytes).then_some((segment, from)));
        }
        let Some(&(segment, from)) = self.dice.pick(&spans) else { return Ok(None) };
        let position = from + self.dice.below(segment.size_bytes - from);
        self.batch_at(segment, position).map(Some)
    }

    /// The batch that holds the byte at `wanted`.
    pub fn batch_at(&self, segment: WrittenSegment, wanted: u64) -> Result<Located> {
        let path = self.dir.join(FileKind::Log.name_at(segment.base_offset));
        let find = || {
            let mut file = BufReader::with_capacity(1 << 16, File::open(&path)?);
            let (mut position, mut bytes) = (0, vec![0; LOG_OVERHEAD]);
            loop {
                file.read_exact(&mut bytes)?;
                let size = claimed_size(&bytes).ok_or(io::ErrorKind::InvalidData)?;
                if position + size as u64 > wanted {
                    bytes.resize(size, 0);
                    file.read_exact(&mut bytes[LOG_OVERHEAD..])?;
                    let header = Header::parse(&bytes).ok_or(io::ErrorKind::InvalidData)?;
                    return Ok(Located { segment, position, header, bytes });
                }
                file.seek_relative((size - LOG_OVERHEAD) as i64)?;
                position += size as u64;
            }
        };
        find().map_err(|cause| Error::io("read back", &path, cause))
    }

    /// The entries of one of a segment's indexes, up to its padding.
    pub fn entries<E: Entry>(
        &self,
        kind: FileKind,
        index: usize,
    ) -> impl Iterator<Item = E> + use<E> {
        let base_offset = self.partition.segments[index].base_offset;
        let mut file = File::open(self.dir.join(kind.name_at(base_offset))).map(BufReader::new);
        let mut slot = vec![0; E::SIZE];
        std::iter::from_fn(move || {
            file.as_mut().ok()?.read_exact(&mut slot).ok()?;
            E::parse(&slot, base_offset).filter(|_| !is_padding(&slot))
        })
    }

    /// The offset and the content of the newest snapshot that may be picked.
    pub fn newest_snapshot(&self) -> Option<(i64, Vec<u8>)> {
        let bases = self.partition.segments.iter().map(|segment| segment.base_offset);
        let offsets = bases.chain([self.partition.log_end_offset]).rev();
        offsets.filter(|offset| self.segment.is_none_or(|only| only == *offset)).find_map(
            |offset| {
                Some((
                    offset,
                    fs::read(self.dir.join(FileKind::ProducerSnapshot.name_at(offset))).ok()?,
                ))
            },
        )
    }
}
