//! A reader whose bytes count towards the progress bar and the rate limit.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};

use crate::source::Disk;

/// A reader whose bytes count towards the progress and the rate limit.
pub struct Counted<'a, R> {
    pub(super) inner: R,
    pub(super) disk: &'a Disk,
    /// What this input has given.
    pub(super) total: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.disk.account(read as u64);
        self.total.set(self.total.get() + read as u64);
        Ok(read)
    }
}

impl<R: Seek> Seek for Counted<'_, R> {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }
}

/// Lets `read` read a file whose bytes count towards the progress and the rate limit.
pub fn counted<T>(file: File, disk: &Disk, read: impl FnOnce(&mut dyn Read) -> T) -> T {
    read(&mut Counted { inner: file, disk, total: &Cell::new(0) })
}
