//! The bytes of one member, with its holes left as holes.

use std::io::{self, Read};
use std::ops::Range;

use crate::source::window::Fetch;

/// The most zeros that one read of a hole gives, so that its reader soon asks where it ends.
const ZEROS_AT_ONCE: u64 = 4096;

/// A member's content, which can be read once and forwards.
///
/// Where the archive fails, the content simply ends: the fault is the archive's and not the file's.
/// [`Body::is_whole`] tells.
pub struct Body<'a> {
    stored: &'a mut dyn Read,
    length: u64,
    /// The parts of the file that the archive stores, in order. All else is zeros.
    extents: Vec<Range<u64>>,
    /// The first extent that has not been passed.
    next: usize,
    position: u64,
    failure: Option<io::Error>,
}

impl<'a> Body<'a> {
    /// A file that is stored in full.
    pub fn plain(stored: &'a mut dyn Read, length: u64) -> Self {
        Self::sparse(stored, length, std::iter::once(0..length).collect())
    }

    /// A file of which only `extents` are stored. They ascend, and end within `length`.
    pub(super) fn sparse(stored: &'a mut dyn Read, length: u64, extents: Vec<Range<u64>>) -> Self {
        Self { stored, length, extents, next: 0, position: 0, failure: None }
    }

    /// The length of the file, holes included.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// How far it has been read.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Passes over the rest, and says whether the archive held all of it.
    pub fn is_whole(&mut self) -> bool {
        self.skip_to(self.length);
        self.failure.is_none()
    }

    /// What kept the archive from giving all of it.
    pub(super) fn into_failure(mut self) -> Option<io::Error> {
        self.skip_to(self.length);
        self.failure
    }

    /// Reads stored bytes, passing over any hole before them. Returns their position and number,
    /// which is zero at the end.
    pub fn next_stored(&mut self, buffer: &mut [u8]) -> (u64, usize) {
        if self.failure.is_none() {
            self.position = self.data_from(self.position);
        }
        (self.position, self.read_here(buffer))
    }

    /// The first stored position from `position` on, or the end.
    fn data_from(&self, position: u64) -> u64 {
        let index = self.extents.partition_point(|extent| extent.end <= position);
        self.extents.get(index).map_or(self.length, |extent| extent.start).max(position)
    }

    fn skip_to(&mut self, target: u64) {
        while self.position < target && self.failure.is_none() {
            self.position = self.data_from(self.position).min(target);
            let count = self.stored_here().min(target - self.position);
            match io::copy(&mut self.stored.take(count), &mut io::sink()) {
                Ok(skipped) if skipped == count => self.position += count,
                Ok(_) => self.failure = Some(io::ErrorKind::UnexpectedEof.into()),
                Err(cause) => self.failure = Some(cause),
            }
        }
    }

    /// How many stored bytes lie in a row from the current position: none in a hole.
    fn stored_here(&mut self) -> u64 {
        while self.extents.get(self.next).is_some_and(|extent| extent.end <= self.position) {
            self.next += 1;
        }
        let here = self.extents.get(self.next).filter(|extent| extent.start <= self.position);
        here.map_or(0, |extent| extent.end - self.position)
    }

    fn read_here(&mut self, buffer: &mut [u8]) -> usize {
        if self.failure.is_some() || buffer.is_empty() || self.position >= self.length {
            return 0;
        }
        let room = buffer.len() as u64;
        let read = match self.stored_here() {
            0 => {
                let hole = self.data_from(self.position) - self.position;
                let zeros = hole.min(room).min(ZEROS_AT_ONCE) as usize;
                buffer[..zeros].fill(0);
                zeros
            }
            stored => self.read_stored(&mut buffer[..stored.min(room) as usize]),
        };
        self.position += read as u64;
        read
    }

    fn read_stored(&mut self, buffer: &mut [u8]) -> usize {
        self.failure = loop {
            match self.stored.read(buffer) {
                Ok(0) => break Some(io::ErrorKind::UnexpectedEof.into()),
                Ok(read) => return read,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => break Some(cause),
            }
        };
        0
    }
}

impl Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.read_here(buffer))
    }
}

impl Fetch for &mut Body<'_> {
    const SEEKS: bool = false;

    fn fetch(&mut self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        if position < self.position {
            return Err(io::ErrorKind::NotSeekable.into());
        }
        self.skip_to(position.min(self.length));
        Ok(self.read_here(buffer))
    }

    fn end_of_hole(&mut self, position: u64) -> u64 {
        self.data_from(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_read_as_zeros_or_are_passed_over() {
        let mut stored = &b"abcd"[..];
        let mut all = Vec::new();
        Body::sparse(&mut stored, 8, vec![1..3, 5..7]).read_to_end(&mut all).unwrap();
        assert_eq!(all, b"\0ab\0\0cd\0");

        let mut stored = &b"abcd"[..];
        let mut body = Body::sparse(&mut stored, 1 << 60, vec![1..3, 1 << 50..(1 << 50) + 2]);
        let mut buffer = [0; 16];
        assert_eq!(body.next_stored(&mut buffer), (1, 2));
        assert_eq!(body.next_stored(&mut buffer), (1 << 50, 2));
        assert_eq!(body.next_stored(&mut buffer), (1 << 60, 0));
        assert!(body.is_whole());
    }

    #[test]
    fn a_short_archive_ends_the_content() {
        let mut stored = &b"ab"[..];
        let mut body = Body::plain(&mut stored, 5);
        assert_eq!(io::copy(&mut body, &mut io::sink()).unwrap(), 2);
        assert!(!body.is_whole());
    }
}
