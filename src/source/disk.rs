//! Every read of a local file goes through here, to be counted, paced and kept gentle.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::live;
use super::window::{CHUNK, Fetch, Window};
use crate::format::names::{FileKind, FileName};
use crate::format::record::{DEFAULT_DECOMPRESSED_CAP, Decoder};
use crate::format::walker::Walker;

/// The largest checkpoint file or producer snapshot that is read whole.
const SMALL_FILE_CAP: u64 = 256 << 20;
/// A broker maps an index, and reads a producer snapshot into an array, and Java allows neither
/// more than this. A `.txnindex` is smaller than its segment, which has the same limit.
const LARGEST_SIDE_FILE: u64 = i32::MAX as u64;
const TOO_LARGE: &str = "it is far larger than any such file of Kafka's";

/// The user's limits on reading.
#[derive(Clone, Copy, Debug)]
pub struct ReadOptions {
    /// Across all threads.
    pub bytes_per_second: Option<u64>,
    /// The most that one batch may decompress to.
    pub decompressed_cap: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { bytes_per_second: None, decompressed_cap: DEFAULT_DECOMPRESSED_CAP }
    }
}

/// A walk through a `.log` file on disk.
pub type LogWalker<'a> = Walker<Window<DiskFile<'a>>>;

/// The reader of one run, shared by its threads.
#[derive(Debug, Default)]
pub struct Disk {
    options: ReadOptions,
    bytes_read: AtomicU64,
    bytes_expected: AtomicU64,
    gentle: AtomicBool,
    /// When the bytes read so far will have been paid for, under a rate limit.
    paid_until: Mutex<Option<Instant>>,
}

impl Disk {
    /// A reader that has read nothing yet.
    pub fn new(options: ReadOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// The limits in force.
    pub fn options(&self) -> ReadOptions {
        self.options
    }

    /// A decoder under the user's cap.
    pub fn decoder(&self) -> Decoder {
        Decoder::new(self.options.decompressed_cap)
    }

    /// The bytes read so far.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }

    /// What [`Self::bytes_read`] is expected to reach, or 0 if that is not known.
    pub fn bytes_expected(&self) -> u64 {
        self.bytes_expected.load(Relaxed)
    }

    /// Announces that about `bytes` more are to be read, for the progress bar.
    pub fn expect(&self, bytes: u64) {
        self.bytes_expected.store(self.bytes_read().saturating_add(bytes), Relaxed);
    }

    /// Asks whether a broker is running on `log_dir`. If one is, all later reads run at idle I/O
    /// priority and leave the page cache as they found it.
    pub fn notice_broker(&self, log_dir: &Path) -> bool {
        let locked = live::is_locked(&log_dir.join(FileKind::Lock.name()));
        if locked {
            self.gentle.store(true, Relaxed);
            live::lower_io_priority();
        }
        locked
    }

    /// Whether a running broker has been noticed.
    pub fn is_gentle(&self) -> bool {
        self.gentle.load(Relaxed)
    }

    /// Counts bytes that were read, and waits if they came faster than the limit.
    pub fn account(&self, bytes: u64) {
        self.bytes_read.fetch_add(bytes, Relaxed);
        let Some(rate) = self.options.bytes_per_second else { return };
        let now = Instant::now();
        let until = {
            let mut paid_until =
                self.paid_until.lock().unwrap_or_else(|poison| poison.into_inner());
            let cost = Duration::from_secs_f64(bytes as f64 / rate.max(1) as f64);
            let until = paid_until.map_or(now, |until| until.max(now)) + cost;
            *paid_until.insert(until)
        };
        std::thread::sleep(until - now);
    }

    /// Opens a local file for reading. An index or snapshot of an impossible size is refused, since
    /// reading through a sparse one could take days.
    pub fn open(&self, path: &Path) -> io::Result<DiskFile<'_>> {
        use FileKind::{OffsetIndex, ProducerSnapshot, TimeIndex, TxnIndex};
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let name = path.file_name().and_then(|name| FileName::parse(name.to_str()?));
        let is_side_file = name.is_some_and(|name| {
            matches!(name.kind, OffsetIndex | TimeIndex | TxnIndex | ProducerSnapshot)
        });
        if is_side_file && length > LARGEST_SIDE_FILE {
            return Err(io::Error::other(TOO_LARGE));
        }
        let base_offset = name.filter(|name| name.kind == FileKind::Log).and_then(|it| it.offset);
        Ok(DiskFile { disk: self, file: Arc::new(file), length, base_offset, private: false })
    }
}

/// An open file. Clones read the same file, even after a broker has replaced it.
#[derive(Clone, Debug)]
pub struct DiskFile<'a> {
    disk: &'a Disk,
    file: Arc<File>,
    length: u64,
    /// The offset in its name, if it is a segment.
    base_offset: Option<i64>,
    /// Only klogscan can change it.
    private: bool,
}

impl<'a> DiskFile<'a> {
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

    /// Walks its batches.
    pub fn walk(self) -> LogWalker<'a> {
        self.walk_in_steps(CHUNK)
    }

    /// Walks its batches with reads of `read_ahead` bytes, for a look at a few places.
    pub fn walk_in_steps(self, read_ahead: usize) -> LogWalker<'a> {
        let (length, base_offset) = (self.length, self.base_offset);
        Walker::new(Window::new(self, length).with_read_ahead(read_ahead), length, base_offset)
    }

    /// Reads it from start to end.
    pub fn reader(self) -> impl io::Read + use<'a> {
        struct Reader<'a>(DiskFile<'a>, u64);
        impl io::Read for Reader<'_> {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                self.0.read_at(buffer, self.1).inspect(|read| self.1 += *read as u64)
            }
        }
        io::BufReader::with_capacity(CHUNK, Reader(self, 0))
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
        let read = if self.disk.is_gentle() {
            live::lower_io_priority();
            live::read_uncached(&self.file, buffer, position)
        } else {
            live::read_at(&self.file, buffer, position)
        }?;
        self.disk.account(read as u64);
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
        self.read_at(buffer, position)
    }

    fn end_of_hole(&mut self, position: u64) -> u64 {
        live::end_of_hole(&self.file, position)
    }
}
