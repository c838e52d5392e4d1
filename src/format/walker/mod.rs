//! Splits a `.log` file into batches, damage and padding, and checks every CRC.
//!
//! The walker only moves forward unless its [`Input`] can rewind, so a tar stream can feed it. What
//! happens after damage is in [`resume`].

mod resume;
mod run;

use std::io;
use std::ops::Deref;

pub use self::run::Run;
use super::batch::{Batch, HEADER_SIZE, Header};
use super::damage::{Cause, Damage};
use super::record::DEFAULT_DECOMPRESSED_CAP;

/// A larger batch is held in memory only after its checksum has confirmed its length field, if the
/// input can rewind.
const TRUSTED_SIZE: usize = 2 << 20;

/// The bytes of one file.
pub trait Input {
    /// Some bytes from `position` on: at least `wanted`, unless the file ends first.
    fn fill(&mut self, position: u64, wanted: usize) -> io::Result<&[u8]>;

    /// The bytes from `position` on that are already in the buffer. After `fill`, these are the
    /// bytes that it returned.
    fn buffered(&self, position: u64) -> &[u8];

    /// Whether `fill` may be asked for an earlier position than the last.
    fn can_rewind(&self) -> bool;

    /// The end of the hole that `position` lies in, or `position` if it is not known to be in one.
    fn end_of_hole(&mut self, position: u64) -> u64 {
        position
    }
}

impl<T: Deref<Target = [u8]>> Input for T {
    fn fill(&mut self, position: u64, _wanted: usize) -> io::Result<&[u8]> {
        Ok(self.buffered(position))
    }

    fn buffered(&self, position: u64) -> &[u8] {
        usize::try_from(position).ok().and_then(|start| self.get(start..)).unwrap_or_default()
    }

    fn can_rewind(&self) -> bool {
        true
    }
}

/// An input whose buffer is its own copy of the file's bytes.
pub trait OwnedInput: Input {
    /// Like [`Input::buffered`], but mutable. The caller must restore any bytes that it changes.
    fn buffered_mut(&mut self, position: u64) -> &mut [u8];
}

impl OwnedInput for Vec<u8> {
    fn buffered_mut(&mut self, position: u64) -> &mut [u8] {
        let start = self.len() - self.buffered(position).len();
        &mut self[start..]
    }
}

/// The next thing in a file.
#[derive(Debug)]
pub enum Event<'data> {
    /// A batch with a good checksum.
    Batch(Batch<'data>),
    /// Bytes that were skipped; or, with a length of zero, a fault in the batch that comes next.
    Damage(Box<Damage>),
    /// Zeros from `position` to the end, as in a preallocated segment.
    Padding { position: u64 },
}

/// An item of [`Walker::for_each`]: a single event, or a run of valid batches.
#[derive(Debug)]
pub enum Step<'data> {
    Run(Run<'data>),
    Event(Event<'data>),
}

impl Step<'_> {
    /// Passes the step to `visit` as single events.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(&Event<'_>)) {
        match self {
            Self::Run(run) => {
                for batch in run.batches() {
                    visit(&Event::Batch(batch));
                }
            }
            Self::Event(event) => visit(event),
        }
    }
}

/// A walk through one file.
pub struct Walker<I> {
    input: I,
    position: u64,
    /// The length of the file when it was listed. What a broker appends later is not read.
    length: u64,
    /// No event starts here or later.
    stop: u64,
    base_offset: Option<i64>,
    last_offset: Option<i64>,
    /// The fault in the offsets of the batch at `position` has been reported, and the batch itself
    /// is yielded next.
    reported: bool,
    /// The remaining budget of bytes for checksums that fail. It keeps the time of a walk linear.
    patience: u64,
    largest_unproved: usize,
}

impl<I: Input> Walker<I> {
    /// Walks a file of `length` bytes from its start. `base_offset` is the one in its name, if any.
    pub fn new(input: I, length: u64, base_offset: Option<i64>) -> Self {
        Self {
            input,
            position: 0,
            length,
            stop: length,
            base_offset,
            last_offset: None,
            reported: false,
            patience: length.saturating_mul(4).saturating_add(64 << 20),
            largest_unproved: DEFAULT_DECOMPRESSED_CAP,
        }
    }

    /// Limits the size of one batch from an input that cannot rewind.
    pub fn with_cap(self, cap: usize) -> Self {
        Self { largest_unproved: cap.max(TRUSTED_SIZE), ..self }
    }

    /// Continues from `position`, which should be the start of a batch. `last_offset` is the
    /// previous batch's last offset, if it is known.
    pub fn seek(&mut self, position: u64, last_offset: Option<i64>) {
        (self.position, self.last_offset, self.reported) = (position, last_offset, false);
    }

    /// Ends the walk with the last event that starts before `position`.
    pub fn stop_at(&mut self, position: u64) {
        self.stop = position.min(self.length);
    }

    /// Where the next event starts.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The header at `position`, unchecked, without moving on.
    pub fn header_at(&mut self, position: u64) -> Option<Header> {
        Header::parse(self.input.fill(position, HEADER_SIZE).ok()?)
    }

    /// The next event, which borrows from the walker; `None` at the end.
    #[inline(always)]
    pub fn next_event(&mut self) -> Option<Event<'_>> {
        if self.position >= self.stop {
            return None;
        }
        let position = self.position;
        let header = match self.buffered_batch() {
            Some(header) => header,
            None => match self.read_batch() {
                Ok(header) => header,
                Err(event) => return Some(event),
            },
        };
        if !self.is_in_order(&header) && !std::mem::replace(&mut self.reported, true) {
            return Some(self.disorder(&header));
        }
        self.reported = false;
        self.last_offset = Some(header.last_offset);
        self.position += header.size_bytes as u64;
        let bytes = &self.input.buffered(position)[..header.size_bytes];
        Some(Event::Batch(Batch { header, position, bytes }))
    }

    /// Passes the rest of the file to `visit`. With small batches this is much faster than
    /// [`Self::next_event`], because most batches are checked a [`Run`] at a time.
    #[inline(always)]
    pub fn for_each(&mut self, mut visit: impl FnMut(&Step<'_>))
    where
        I: OwnedInput,
    {
        let mut checker = run::Checker::new();
        loop {
            let (position, offsets) = (self.position, self.floor()..self.ceiling());
            // After checksums have failed, long batches are left to the slower path that checks
            // each batch.
            let most = self.stop.saturating_sub(position).min(self.patience);
            let buffered = self.input.buffered_mut(position);
            let most = most.min(buffered.len() as u64) as usize;
            match checker.check(&mut buffered[..most], position, offsets) {
                Ok(run) => {
                    visit(&Step::Run(run));
                    let (end, last_offset) = (position + run.size_bytes(), run.last().last_offset);
                    self.seek(end, Some(last_offset));
                }
                // A run that contains a fault is not tried again, so that the time of the walk
                // stays linear.
                Err(in_vain) => loop {
                    let Some(event) = self.next_event() else { return };
                    visit(&Step::Event(event));
                    if self.position >= position + in_vain as u64 {
                        break;
                    }
                },
            }
        }
    }

    /// The common case: a good batch that is already in the buffer.
    #[inline(always)]
    fn buffered_batch(&self) -> Option<Header> {
        let batch = Batch::parse(self.input.buffered(self.position), self.position)?;
        let affordable = batch.bytes.len() as u64 <= self.patience;
        (affordable && batch.header.checksum(batch.bytes) == batch.header.crc)
            .then_some(batch.header)
    }

    /// Reads the next batch into the buffer, or skips the damage or padding at this position.
    #[inline(never)]
    fn read_batch(&mut self) -> Result<Header, Event<'static>> {
        let start = self.position;
        self.try_read_batch().unwrap_or_else(|cause| {
            self.position = self.length;
            let cause = Cause::ReadFailed { why: cause.to_string() };
            Err(self.damage(Damage::at(start, self.length - start, cause, None)))
        })
    }

    fn try_read_batch(&mut self) -> io::Result<Result<Header, Event<'static>>> {
        let start = self.position;
        let header = Header::parse(self.input.fill(start, HEADER_SIZE)?);
        let computed = match &header {
            Some(header) => self.checksum(start, header)?,
            None => None,
        };
        if let Some(header) = header.filter(|header| computed == Some(header.crc)) {
            // A large batch is read a second time here, and the file may have shrunk since.
            if self.input.fill(start, header.size_bytes)?.len() >= header.size_bytes {
                return Ok(Ok(header));
            }
        }
        self.resume(header, computed).map(Err)
    }

    /// The checksum of the batch that `header` claims at `start`. `None` if it does not fit in the
    /// file, or is not worth the time or memory.
    fn checksum(&mut self, start: u64, header: &Header) -> io::Result<Option<u32>> {
        const ALWAYS_CHECKED: u64 = 16 << 10;
        let size = header.size_bytes;
        let end = start + size as u64;
        if end > self.length || size as u64 > self.patience.max(ALWAYS_CHECKED) {
            return Ok(None);
        }
        let computed = if size > TRUSTED_SIZE && self.input.can_rewind() {
            let mut digest = header.digest();
            let mut at = start + header.checksummed_from() as u64;
            while at < end {
                let bytes = self.input.fill(at, 1)?;
                let taken = bytes.len().min((end - at) as usize);
                if taken == 0 {
                    return Ok(None);
                }
                digest.update(&bytes[..taken]);
                at += taken as u64;
            }
            Some(digest.finalize() as u32)
        } else if size <= self.largest_unproved {
            self.input.fill(start, size)?.get(..size).map(|bytes| header.checksum(bytes))
        } else {
            None
        };
        if computed != Some(header.crc) {
            self.patience = self.patience.saturating_sub(size as u64);
        }
        Ok(computed)
    }

    /// The lowest valid offset for the next batch.
    #[inline(always)]
    fn floor(&self) -> i64 {
        self.last_offset.map_or(self.base_offset.unwrap_or(0), |last| last.saturating_add(1))
    }

    /// The greatest offset that the segment's indexes can hold.
    #[inline(always)]
    fn ceiling(&self) -> i64 {
        self.base_offset.map_or(i64::MAX, |base| base.saturating_add(i32::MAX.into()))
    }

    /// Whether a segment's indexes can hold `offset`.
    #[inline(always)]
    fn is_in_range(&self, offset: i64) -> bool {
        offset <= self.ceiling()
    }

    #[inline(always)]
    fn is_in_order(&self, header: &Header) -> bool {
        header.base_offset >= self.floor() && self.is_in_range(header.last_offset)
    }

    #[cold]
    fn disorder(&self, header: &Header) -> Event<'static> {
        let floor = self.floor();
        let cause = if header.base_offset < floor {
            Cause::OutOfOrder { floor }
        } else {
            Cause::OffsetOutOfRange
        };
        self.damage(Damage::at(
            self.position,
            0,
            cause,
            Some((header.base_offset, header.last_offset)),
        ))
    }

    fn damage(&self, damage: Damage) -> Event<'static> {
        Event::Damage(Box::new(Damage { after_offset: self.last_offset, ..damage }))
    }
}

#[cfg(test)]
mod tests;
