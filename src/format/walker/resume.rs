//! Finds the next valid batch after damage, and classifies the damage.
//!
//! A payload can contain valid batches, so a valid checksum alone proves nothing. A candidate must
//! also have plausible offsets. If the damaged batch's header says that the candidate lies inside
//! that batch, the candidate needs more evidence.

use std::io;

use crc_fast::Digest;

use super::{Event, Input, TRUSTED_SIZE, Walker};
use crate::format::batch::{HEADER_SIZE, Header, LOG_OVERHEAD};
use crate::format::damage::{Cause, Damage};

/// The smallest unit in which a disk loses data.
const SECTOR: u64 = 512;
/// A batch ends in fewer zeros than this, unless its payload ends in zeros.
const NATURAL_ZEROS: u64 = 16;

/// What is known about the bytes that were skipped.
struct Skipped {
    start: u64,
    end: u64,
    /// The damaged batch's header, if it is plausible.
    claim: Option<Header>,
    /// The checksum that this batch would have if it ended at `end`.
    digest: Option<Digest>,
    trailing_zeros: u64,
    longest_zeros: u64,
}

impl Skipped {
    fn pass(&mut self, bytes: &[u8]) {
        if let (Some(claim), Some(digest)) = (&self.claim, &mut self.digest) {
            let uncovered = (self.start + claim.checksummed_from() as u64).saturating_sub(self.end);
            digest.update(bytes.get(uncovered as usize..).unwrap_or_default());
        }
        if leading_zeros(bytes) == bytes.len() {
            return self.pass_zeros(bytes.len() as u64);
        }
        for byte in bytes {
            self.trailing_zeros = if *byte == 0 { self.trailing_zeros + 1 } else { 0 };
            self.longest_zeros = self.longest_zeros.max(self.trailing_zeros);
        }
        self.end += bytes.len() as u64;
    }

    fn pass_zeros(&mut self, count: u64) {
        self.end += count;
        self.trailing_zeros += count;
        self.longest_zeros = self.longest_zeros.max(self.trailing_zeros);
    }

    fn length(&self) -> u64 {
        self.end - self.start
    }

    fn claimed_end(&self) -> Option<u64> {
        self.claim.map(|claim| self.start + claim.size_bytes as u64)
    }

    /// Whether these bytes are exactly the damaged batch, so that only its length field is wrong.
    fn is_whole_batch(&self) -> bool {
        let crc = self.digest.as_ref().map(|digest| digest.finalize() as u32);
        self.claim.is_some_and(|claim| crc == Some(claim.crc))
    }

    fn cause(&self, computed: Option<u32>, at_end: bool) -> Cause {
        let data_end = self.end - self.trailing_zeros;
        let cut_short = match self.claimed_end() {
            Some(end) => end > self.end || (end < self.end && data_end + NATURAL_ZEROS < end),
            None => data_end - self.start < HEADER_SIZE as u64,
        };
        match (self.claim, computed) {
            (Some(claim), _) if self.is_whole_batch() && self.claimed_end() != Some(self.end) => {
                Cause::BadLength { claimed_bytes: claim.size_bytes as u64 }
            }
            _ if at_end && cut_short => Cause::TornTail,
            (Some(claim), Some(computed))
                if self.longest_zeros < SECTOR
                    || self.claimed_end() >= Some(data_end) && at_end =>
            {
                Cause::CrcMismatch { stored: claim.crc, computed }
            }
            _ if self.longest_zeros >= SECTOR.min(self.length()) => {
                Cause::Zeroed { zero_bytes: self.longest_zeros }
            }
            _ => Cause::Garbage,
        }
    }
}

impl<I: Input> Walker<I> {
    /// Skips the damage at the current position. `header` is the header that parses there, and
    /// `computed` is the checksum of the bytes that this header claims.
    pub(super) fn resume(
        &mut self,
        header: Option<Header>,
        computed: Option<u32>,
    ) -> io::Result<Event<'static>> {
        let start = self.position;
        let offsets = |header: Header| (header.base_offset, header.last_offset);
        let sound = header.filter(|header| self.is_plausible(header));

        // A single bad batch between valid batches is skipped by its length, so that its payload is
        // never searched. The case of a wrong length that happens to reach a later batch is handled
        // below.
        let mismatch = header.zip(computed).filter(|(header, computed)| header.crc != *computed);
        let framed = match mismatch {
            Some((header, _)) => self.follower(start, &header, self.floor())?,
            None => Follower::Other,
        };
        let claim =
            sound.or(header.filter(|_| !matches!(framed, Follower::Other | Follower::Zeros)));
        let mut skipped = Skipped {
            start,
            end: start,
            claim,
            digest: claim.map(|claim| claim.digest()),
            trailing_zeros: 0,
            longest_zeros: 0,
        };
        let frame_end =
            skipped.claimed_end().filter(|_| matches!(framed, Follower::End | Follower::Batch(_)));
        let mut next = self.search(&mut skipped, frame_end)?;

        let mut cause = skipped.cause(computed, next.is_none());
        if let (Some((header, computed)), true) = (mismatch, frame_end == Some(skipped.end)) {
            cause = Cause::CrcMismatch { stored: header.crc, computed };
            next = if let Follower::Batch(offset) = framed { Some(offset) } else { None };
        }
        // A file that has shrunk ends where its bytes do.
        self.position = if next.is_some() { skipped.end } else { self.length };
        if skipped.trailing_zeros == skipped.length() && next.is_none() {
            return Ok(Event::Padding { position: start });
        }
        let damage = Damage::at(start, skipped.length(), cause, sound.map(offsets));
        Ok(self.damage(Damage { next_offset: next, ..damage }))
    }

    /// Skips bytes up to the next valid batch, and returns that batch's offset. Stops early at
    /// `frame_end` or at the end of the file.
    fn search(&mut self, skipped: &mut Skipped, frame_end: Option<u64>) -> io::Result<Option<i64>> {
        let limit = frame_end.unwrap_or(self.length);
        let mut from = 1;
        while skipped.end < limit {
            let at = skipped.end;
            if skipped.trailing_zeros >= SECTOR && self.input.buffered(at).len() < HEADER_SIZE {
                // The first bytes of a batch can be zeros too.
                let hole_end = self.input.end_of_hole(at).min(limit);
                let hole = hole_end.saturating_sub(at + LOG_OVERHEAD as u64);
                if hole > 0 {
                    skipped.digest = None;
                    skipped.pass_zeros(hole);
                    continue;
                }
            }
            self.input.fill(at, HEADER_SIZE)?;
            let bytes = self.input.buffered(at);
            if bytes.is_empty() {
                break;
            }
            // Only positions with a whole header in the buffer are tried, except at the end of the
            // file.
            let searchable =
                bytes.len().checked_sub(HEADER_SIZE).map_or(bytes.len(), |last| last + 1);
            let searchable = searchable.min(usize::try_from(limit - at).unwrap_or(usize::MAX));
            let found = self.first_plausible(bytes, from..searchable);
            skipped.pass(&bytes[..found.map_or(searchable, |(index, _)| index)]);
            from = usize::from(found.is_some());
            if let Some((_, header)) = found
                && self.resumes_here(skipped, &header, frame_end.is_some())?
            {
                return Ok(Some(header.base_offset));
            }
        }
        Ok(None)
    }

    fn first_plausible(
        &self,
        bytes: &[u8],
        places: std::ops::Range<usize>,
    ) -> Option<(usize, Header)> {
        let mut index = places.start;
        while index < places.end {
            // A batch's length is not zero, so a batch can start only shortly before the first
            // nonzero byte.
            index += leading_zeros(&bytes[index..]).saturating_sub(LOG_OVERHEAD - 1);
            let header = Header::parse(&bytes[index..]).filter(|header| self.is_plausible(header));
            if let Some(header) = header.filter(|_| index < places.end) {
                return Some((index, header));
            }
            index += 1;
        }
        None
    }

    /// Whether a broker could have written this header. The CRC is not checked.
    fn is_plausible(&self, header: &Header) -> bool {
        let span = header.last_offset.wrapping_sub(header.base_offset);
        // If the previous batch had an out-of-range offset, that offset is not used as a lower
        // bound.
        let floor = Some(self.floor()).filter(|floor| self.is_in_range(floor.saturating_sub(1)));
        header.base_offset >= floor.or(self.base_offset).unwrap_or(0)
            && self.is_in_range(header.last_offset)
            && span >= 0
            && (0..=span + 1).contains(&header.record_count.into())
            && header.codec().is_some()
            && header.attributes < 0x80
    }

    /// Whether the plausible `header` at the end of `skipped` starts the next good batch.
    fn resumes_here(
        &mut self,
        skipped: &Skipped,
        header: &Header,
        framed: bool,
    ) -> io::Result<bool> {
        let (at, whole) = (skipped.end, skipped.is_whole_batch());
        if (framed && !whole) || self.checksum(at, header)? != Some(header.crc) {
            return Ok(false);
        }
        // Every record takes at least one byte, unless the log is compacted or compressed.
        let near = |floor: i64| {
            (0..=skipped.length() as i64).contains(&header.base_offset.saturating_sub(floor))
        };
        let next_floor = header.last_offset.saturating_add(1);
        let followed = !matches!(self.follower(at, header, next_floor)?, Follower::Other);
        Ok(match skipped.claim.filter(|_| Some(at) < skipped.claimed_end()) {
            Some(claim) => whole || (followed && near(claim.last_offset.saturating_add(1))),
            None => followed || near(self.floor()),
        })
    }

    /// What follows the end of the batch that `header` claims at `start`.
    fn follower(&mut self, start: u64, header: &Header, floor: i64) -> io::Result<Follower> {
        let size = header.size_bytes;
        let bytes = if size > TRUSTED_SIZE && self.input.can_rewind() {
            self.input.fill(start + size as u64, HEADER_SIZE)?
        } else {
            self.input.fill(start, size + HEADER_SIZE)?.get(size..).unwrap_or_default()
        };
        let bytes = &bytes[..bytes.len().min(HEADER_SIZE)];
        if bytes.is_empty() {
            return Ok(Follower::End);
        }
        if bytes.len() == HEADER_SIZE && leading_zeros(bytes) == HEADER_SIZE {
            return Ok(Follower::Zeros);
        }
        let next = Header::parse(bytes)
            .filter(|next| next.base_offset >= floor && self.is_plausible(next));
        Ok(next.map_or(Follower::Other, |next| Follower::Batch(next.base_offset)))
    }
}

/// What is found at the position where a batch claims to end.
#[derive(Clone, Copy)]
enum Follower {
    End,
    Zeros,
    /// A plausible header with this offset.
    Batch(i64),
    Other,
}

fn leading_zeros(bytes: &[u8]) -> usize {
    let words = bytes.as_chunks::<16>().0.iter().take_while(|word| **word == [0; 16]).count();
    words * 16 + bytes[words * 16..].iter().take_while(|byte| **byte == 0).count()
}
