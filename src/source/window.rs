//! A moving buffer over a file or a stream, which feeds the walker.
//!
//! Files are read, not mapped: reading is faster for one pass, and a mapped file that a broker
//! truncates kills the process.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use crate::format::walker::{Input, OwnedInput};

/// The size of one read: large enough to hide the call, and small enough to stay in the CPU's cache.
pub const CHUNK: usize = 512 << 10;
/// A byte lies as far into a cache line of the buffer as it does in the file. Where the two are a few
/// bytes apart, some processors take twice as long over the kernel's copy.
const CACHE_LINE: usize = 64;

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
    /// The buffer is valid from `front` to `filled`, and holds the bytes from position `start` on.
    front: usize,
    filled: usize,
    start: u64,
    read_ahead: usize,
}

impl<F: Fetch> Window<F> {
    /// A window over the first `length` bytes of `source`.
    pub fn new(source: F, length: u64) -> Self {
        let buffer = SPARE.take();
        Self { source, length, buffer, front: 0, filled: 0, start: 0, read_ahead: CHUNK }
    }

    /// Reads only this many bytes at a time unless more are wanted, for looking at a few places.
    pub fn with_read_ahead(mut self, bytes: usize) -> Self {
        self.read_ahead = bytes;
        self
    }

    fn grow_to(&mut self, length: usize) {
        if self.buffer.len() < length {
            self.buffer.resize(length, 0);
        }
    }

    /// Where the bytes from `position` on are in the buffer. Empty if they are not there.
    #[inline(always)]
    fn place_of(&self, position: u64) -> Range<usize> {
        let skipped = position.wrapping_sub(self.start).min((self.filled - self.front) as u64);
        self.front + skipped as usize..self.filled
    }

    fn refill(&mut self, position: u64, wanted: usize) -> io::Result<()> {
        let kept = self.buffered(position).len();
        let mut from = self.filled - kept;
        // Moving a long rest to gain a little room would make a run of such calls quadratic.
        if kept <= from.max(CHUNK) {
            let front = (position as usize).wrapping_sub(self.buffer.as_ptr().addr()) % CACHE_LINE;
            self.grow_to(front + kept);
            self.buffer.copy_within(from..self.filled, front);
            (self.front, self.filled, self.start, from) = (front, front + kept, position, front);
        }
        if self.buffer.len() > 8 * CHUNK && self.filled.max(wanted) <= CHUNK {
            self.buffer.truncate(2 * CHUNK);
            self.buffer.shrink_to_fit();
        }
        while self.filled - from < wanted {
            let at = self.start + (self.filled - self.front) as u64;
            let missing = (wanted - (self.filled - from)).min(4 * CHUNK);
            let step = (self.length.saturating_sub(at)).min(missing.max(self.read_ahead) as u64);
            let end = self.filled + step as usize;
            if step == 0 {
                break;
            }
            self.grow_to(end);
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
        &self.buffer[self.place_of(position)]
    }

    fn can_rewind(&self) -> bool {
        F::SEEKS
    }

    fn end_of_hole(&mut self, position: u64) -> u64 {
        self.source.end_of_hole(position)
    }
}

impl<F: Fetch> OwnedInput for Window<F> {
    #[inline(always)]
    fn buffered_mut(&mut self, position: u64) -> &mut [u8] {
        let place = self.place_of(position);
        &mut self.buffer[place]
    }
}

impl<F> Drop for Window<F> {
    fn drop(&mut self) {
        if self.buffer.len() <= 2 * CHUNK {
            SPARE.set(std::mem::take(&mut self.buffer));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bytes that come in reads of any length.
    struct Uneven<'a>(&'a [u8], fastrand::Rng);

    impl Fetch for Uneven<'_> {
        const SEEKS: bool = true;

        fn fetch(&mut self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
            let length = self.1.usize(1..=buffer.len());
            buffer[..length].copy_from_slice(&self.0[position as usize..][..length]);
            Ok(length)
        }
    }

    #[test]
    fn a_window_shows_the_files_bytes_wherever_it_is_moved() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut file = vec![0; 10 * CHUNK];
        random.fill(&mut file);
        for read_ahead in [100, CHUNK] {
            let mut window = Window::new(Uneven(&file, random.fork()), file.len() as u64)
                .with_read_ahead(read_ahead);
            let mut position = 0usize;
            for _ in 0..1000 {
                let [reach, most] = [(); 2].map(|()| 1isize << random.u32(..24));
                let step = random.isize(-reach / 2..reach);
                position = position.saturating_add_signed(step) % (file.len() + 50);
                let (wanted, rest) =
                    (random.isize(0..most) as usize, &file[position.min(file.len())..]);
                let bytes = window.fill(position as u64, wanted).unwrap();
                assert!(bytes.len() >= wanted.min(rest.len()) && rest.starts_with(bytes));
                let before = position.saturating_sub(random.usize(..100)).min(file.len());
                assert!(file[before..].starts_with(window.buffered_mut(before as u64)));
            }
        }
    }
}
