//! Checks the CRCs of many v2 batches in one call.
//!
//! A call for each small batch spends most of its time starting and stopping. But any bytes followed
//! by their own CRC leave the computation in the same state, from which a fixed seam leads back to
//! the initial one. So the front of each batch, which no CRC covers, is for a moment replaced by the
//! CRC of the batch before and that seam. If all are intact, the whole has the CRC of the last.
//!
//! One bad batch always fails the test, and so do any three flipped bits. Several bad batches pass
//! it once in 2^32 times, as a single one passes its own CRC.

use std::ops::Range;

use crate::format::batch::{
    Batch, Header, MAGIC_POSITION, V2_CHECKSUMMED_FROM as FRONT, castagnoli,
};
use crate::format::codec::Codec;

/// A run is short enough to stay in the processor's cache until its headers are read again.
const MAX_BATCHES: usize = 96;
const MAX_BYTES: usize = 64 << 10;
/// What takes CRC-32C from the end of a right checksum to its initial state.
const SEAM: [u8; FRONT - 4] = *b"\0\0\0\0\0\0\0\0\0\0\0\0\0\x42\x38\x0d\x41";

/// Some v2 batches in a row, with good checksums and their offsets in order.
#[derive(Clone, Copy, Debug)]
pub struct Run<'data> {
    position: u64,
    bytes: &'data [u8],
    /// Where the last batch starts in `bytes`.
    last_start: usize,
    has_compressed: bool,
}

impl<'data> Run<'data> {
    /// Its batches, from the first on. [`Batch::parse`] would ask each for its format, which slows
    /// `check` on small batches.
    #[inline(always)]
    pub fn batches(&self) -> impl Iterator<Item = Batch<'data>> {
        let (mut position, mut rest) = (self.position, self.bytes);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let header = Header::parse_v2(rest.first_chunk()?)?;
                let (bytes, after) = rest.split_at_checked(header.size_bytes)?;
                let batch = Batch { header, position, bytes };
                (position, rest) = (position + bytes.len() as u64, after);
                Some(batch)
            },
        )
    }

    /// The header of the batch at `position`, which is one that [`Self::batches`] gives.
    #[inline]
    pub fn header_at(&self, position: u64) -> Header {
        let head = self.bytes[(position - self.position) as usize..].first_chunk();
        head.and_then(Header::parse_v2).expect("a run is made of whole batches")
    }

    /// The header of its last batch.
    #[inline]
    pub fn last(&self) -> Header {
        self.header_at(self.position + self.last_start as u64)
    }

    /// Whether any of its batches is compressed.
    #[inline]
    pub fn has_compressed(&self) -> bool {
        self.has_compressed
    }

    /// All its batches, as they are in the file.
    #[inline]
    pub fn bytes(&self) -> &'data [u8] {
        self.bytes
    }

    /// The size of all its batches.
    #[inline]
    pub fn size_bytes(&self) -> u64 {
        self.bytes.len() as u64
    }
}

/// Checks one run after another.
pub struct Checker {
    /// Where each replaced front belongs, and what it was.
    fronts: [(u32, [u8; FRONT]); MAX_BATCHES],
}

impl Checker {
    /// A checker with nothing to put back.
    pub fn new() -> Self {
        Self { fronts: [(0, [0; FRONT]); MAX_BATCHES] }
    }

    /// The run within `offsets` at the start of `bytes`, which lie at `position` and are left as they
    /// were. If there is none, how many bytes were checked in vain.
    #[inline(never)]
    pub fn check<'data>(
        &mut self,
        bytes: &'data mut [u8],
        position: u64,
        mut offsets: Range<i64>,
    ) -> Result<Run<'data>, usize> {
        let room = bytes.len().min(MAX_BYTES);
        let (mut length, mut count, mut crc) = (0, 0, 0u32);
        let mut has_compressed = false;
        while let Some(saved) = self.fronts.get_mut(count)
            && let Some(head) = bytes[length..room].first_chunk_mut()
            && let Some(header) = Header::parse_v2(head)
            && head[MAGIC_POSITION] == 2
            && header.size_bytes <= room - length
            && header.base_offset >= offsets.start
            && header.last_offset < offsets.end
        {
            saved.0 = length as u32;
            saved.1.copy_from_slice(&head[..FRONT]);
            head[..4].copy_from_slice(&crc.to_le_bytes());
            head[4..FRONT].copy_from_slice(&SEAM);
            (length, count, crc) = (length + header.size_bytes, count + 1, header.crc);
            offsets.start = header.last_offset + 1;
            has_compressed |= header.codec() != Some(Codec::None);
        }
        let fronts = &self.fronts[..count];
        let last_start = fronts.last().ok_or(0usize)?.0 as usize;
        let is_intact = castagnoli(&bytes[FRONT..length]) == crc;
        for (start, front) in fronts {
            bytes[*start as usize..][..FRONT].copy_from_slice(front);
        }
        if is_intact {
            Ok(Run { position, bytes: &bytes[..length], last_start, has_compressed })
        } else {
            Err(length)
        }
    }
}
