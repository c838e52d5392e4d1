//! A moving buffer over a file or a stream, which feeds the walker.
//!
//! Files are read, not mapped: reading is faster for one pass, and a mapped file that a broker
//! truncates kills the process.

use std::cell::Cell;
use std::io;

use crate::format::walker::Input;

/// The size of one read: large enough to hide the call, and small enough to stay in the CPU's cache.
pub const CHUNK: usize = 256 << 10;

/// Where a window's bytes come from.
pub trait Fetch {
    /// Whether bytes can be fetched in any order.
    const SEEKS: bool;

    /// Reads some bytes at `position`. Zero means the end.
    fn fetch(&mut self, buffer: &mut [u8], position: u64) -> io::Result<usize>;

    /// See [`Input::end_of_hole`].
    fn end_of_hole(&mut self, position: u64) -> u64 {
        position
    }
}

thread_local! {
    /// The last window's buffer, so that 100,000 small segments do not cost 100,000 allocations.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// The buffer. It grows only as bytes arrive, never by a length that they claim.
pub struct Window<F> {
    source: F,
    length: u64,
    buffer: Vec<u8>,
    /// The position of the buffer's first byte, and how many of its bytes are valid.
    start: u64,
    filled: usize,
    read_ahead: usize,
}

impl<F: Fetch> Window<F> {
    /// A window over the first `length` bytes of `source`.
    pub fn new(source: F, length: u64) -> Self {
        Self { source, length, buffer: SPARE.take(), start: 0, filled: 0, read_ahead: CHUNK }
    }

    /// Reads only this many bytes at a time unless more are wanted, for looking at a few places.
    pub fn with_read_ahead(mut self, bytes: usize) -> Self {
        self.read_ahead = bytes;
        self
    }

    fn refill(&mut self, position: u64, wanted: usize) -> io::Result<()> {
        let kept = self.buffered(position).len();
        let mut from = self.filled - kept;
        // Moving a long rest to gain a little room would make a run of such calls quadratic.
        if kept <= from.max(CHUNK) {
            self.buffer.copy_within(from..self.filled, 0);
            (self.start, self.filled, from) = (position, kept, 0);
        }
        if self.buffer.len() > 8 * CHUNK && self.filled.max(wanted) <= CHUNK {
            self.buffer.truncate(2 * CHUNK);
            self.buffer.shrink_to_fit();
        }
        while self.filled - from < wanted {
            let at = self.start + self.filled as u64;
            let missing = (wanted - (self.filled - from)).min(4 * CHUNK);
            let step = (self.length.saturating_sub(at)).min(missing.max(self.read_ahead) as u64);
            let end = self.filled + step as usize;
            if step == 0 {
                break;
            }
            if self.buffer.len() < end {
                self.buffer.resize(end, 0);
            }
            match self.source.fetch(&mut self.buffer[self.filled..end], at) {
                Ok(0) => break,
                Ok(read) => self.filled += read,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(())
    }
}

impl<F: Fetch> Input for Window<F> {
    fn fill(&mut self, position: u64, wanted: usize) -> io::Result<&[u8]> {
        if self.buffered(position).len() < wanted {
            self.refill(position, wanted)?;
        }
        Ok(self.buffered(position))
    }

    #[inline(always)]
    fn buffered(&self, position: u64) -> &[u8] {
        let from = usize::try_from(position.wrapping_sub(self.start)).unwrap_or(usize::MAX);
        self.buffer.get(from..self.filled).unwrap_or_default()
    }

    fn can_rewind(&self) -> bool {
        F::SEEKS
    }

    fn end_of_hole(&mut self, position: u64) -> u64 {
        self.source.end_of_hole(position)
    }
}

impl<F> Drop for Window<F> {
    fn drop(&mut self) {
        if self.buffer.len() <= 2 * CHUNK {
            SPARE.set(std::mem::take(&mut self.buffer));
        }
    }
}
