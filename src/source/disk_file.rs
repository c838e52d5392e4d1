//! An open file on a local disk.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::folder::mtime_ms;
use super::overlap::Turn;
use super::window::{CHUNK, Fetch, Window};
use super::{Disk, live};
use crate::format::names::{FileKind, FileName};
use crate::format::walker::Walker;

/// The largest checkpoint file or producer snapshot that is read whole.
const SMALL_FILE_CAP: u64 = 256 << 20;
/// A broker maps an index, and reads a producer snapshot into an array, and Java allows neither
/// more than this. A `.txnindex` is smaller than its segment, which has the same limit.
const LARGEST_SIDE_FILE: u64 = i32::MAX as u64;
const TOO_LARGE: &str = "it is far larger than any such file of Kafka's";
/// Cloud volumes count a longer read as several requests.
const REQUEST_BYTES: usize = 256 << 10;

/// A walk through a `.log` file on disk.
pub type LogWalker<'a> = Walker<Window<DiskFile<'a>>>;

/// An open file. Clones read the same file, even after a broker has replaced it.
#[derive(Debug)]
pub struct DiskFile<'a> {
    disk: &'a Disk,
    file: Arc<File>,
    length: u64,
    mtime_ms: Option<i64>,
    /// The offset in its name, if it is a segment.
    base_offset: Option<i64>,
    /// Only klogscan can change it.
    private: bool,
    /// Held from one read of a walk to the next.
    turn: Option<Turn<'a>>,
}

impl Clone for DiskFile<'_> {
    fn clone(&self) -> Self {
        Self { file: self.file.clone(), turn: None, ..*self }
    }
}

impl<'a> DiskFile<'a> {
    /// Refuses an index or snapshot of an impossible size, since reading through a sparse one could
    /// take days.
    pub(super) fn new(disk: &'a Disk, path: &Path, file: Arc<File>) -> io::Result<Self> {
        use FileKind::{OffsetIndex, ProducerSnapshot, TimeIndex, TxnIndex};
        let metadata = file.metadata()?;
        let (length, mtime_ms) = (metadata.len(), mtime_ms(&metadata));
        let name = path.file_name().and_then(|name| FileName::parse(name.to_str()?));
        let is_side_file = name.is_some_and(|name| {
            matches!(name.kind, OffsetIndex | TimeIndex | TxnIndex | ProducerSnapshot)
        });
        if is_side_file && length > LARGEST_SIDE_FILE {
            return Err(io::Error::other(TOO_LARGE));
        }
        let base_offset = name.filter(|name| name.kind == FileKind::Log).and_then(|it| it.offset);
        Ok(Self { disk, file, length, mtime_ms, base_offset, private: false, turn: None })
    }

    /// Marks a file in klogscan's own temporary folder.
    pub(super) fn private(self) -> Self {
        Self { private: true, ..self }
    }

    /// The reader that opened it.
    pub fn disk(&self) -> &'a Disk {
        self.disk
    }

    /// Its length when it was opened. What a broker appends later is not read.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// Its mtime when it was opened.
    pub fn mtime_ms(&self) -> Option<i64> {
        self.mtime_ms
    }

    /// The same file, with the length and mtime that it had earlier.
    pub(super) fn with_earlier_state(self, length: u64, mtime_ms: Option<i64>) -> Self {
        Self { length, mtime_ms, ..self }
    }

    /// The same file, with the length and mtime that it has now.
    pub fn as_it_is(&self) -> io::Result<Self> {
        let metadata = self.metadata()?;
        Ok(self.clone().with_earlier_state(metadata.len(), mtime_ms(&metadata)))
    }

    pub(super) fn into_file(self) -> Arc<File> {
        self.file
    }

    pub(super) fn metadata(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }

    /// Walks its batches.
    pub fn walk(self) -> LogWalker<'a> {
        // With many threads, smaller buffers keep the total memory low.
        let crowded = self.disk.pool().is_some_and(|pool| pool.is_crowded());
        self.walk_in_steps(if crowded { REQUEST_BYTES } else { CHUNK })
    }

    /// Walks its batches with reads of `read_ahead` bytes, for a look at a few places.
    pub fn walk_in_steps(self, read_ahead: usize) -> LogWalker<'a> {
        let (length, base_offset) = (self.length, self.base_offset);
        Walker::new(Window::new(self, length).with_read_ahead(read_ahead), length, base_offset)
    }

    /// Reads it from start to end, without a buffer.
    pub fn reader(self) -> impl io::Read + Send + use<'a> {
        struct Reader<'a>(DiskFile<'a>, u64);
        impl io::Read for Reader<'_> {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                self.0.read_at(buffer, self.1).inspect(|read| self.1 += *read as u64)
            }
        }
        Reader(self, 0)
    }

    /// Reads the whole of a checkpoint file, a producer snapshot or the like.
    pub fn read_small(&self) -> io::Result<Vec<u8>> {
        if self.length > SMALL_FILE_CAP {
            return Err(io::Error::other(TOO_LARGE));
        }
        self.read_range(0, self.length as usize)
    }

    /// Reads some bytes at `position`.
    pub fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        let (disk, file) = (self.disk, &*self.file);
        if disk.is_gentle() || disk.options().requests_per_second.is_some() {
            live::stop_read_ahead(file);
        }
        let read = if disk.is_gentle() { live::read_uncached } else { live::read_at };
        let requests = buffer.len().div_ceil(REQUEST_BYTES) as u64;
        let read = disk.request(requests, || read(file, buffer, position))?;
        disk.account(read as u64);
        Ok(read)
    }

    /// Reads `length` bytes at `position`, or as many as the file has.
    pub fn read_range(&self, position: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            let filled = bytes.len();
            bytes.resize(length.min(filled + CHUNK), 0);
            let read = self.read_at(&mut bytes[filled..], position + filled as u64)?;
            bytes.truncate(filled + read);
            if read == 0 {
                break;
            }
        }
        Ok(bytes)
    }

    /// Maps the file if only klogscan can change it. A broker truncates its files, and reading a
    /// truncated map kills the process with SIGBUS.
    pub(super) fn map(&self) -> Option<memmap2::Mmap> {
        // SAFETY: the file is in a private folder, and is not written again once it is unpacked.
        self.private.then(|| unsafe { memmap2::Mmap::map(&*self.file) }.ok())?
    }
}

impl Fetch for DiskFile<'_> {
    const SEEKS: bool = true;

    fn fetch(&mut self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        self.turn = None;
        let read = self.read_at(buffer, position);
        self.turn = self.disk.pool().and_then(|pool| pool.take_turn());
        read
    }

    fn end_of_hole(&mut self, position: u64) -> u64 {
        live::end_of_hole(&self.file, position)
    }
}
