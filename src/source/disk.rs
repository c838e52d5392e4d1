//! Every read of a local file goes through here, to be counted, paced and kept gentle.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use super::archive::real_path;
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

    /// Opens a file for reading. An index or snapshot of an impossible size is refused, since a
    /// sparse one could take days to go through.
    pub fn open(&self, path: &Path) -> io::Result<DiskFile<'_>> {
        use FileKind::{OffsetIndex, ProducerSnapshot, TimeIndex, TxnIndex};
        let file = DiskFile { disk: self, file: File::open(real_path(path))? };
        let name = path.file_name().and_then(|name| FileName::parse(name.to_str()?));
        let is_side_file = name.is_some_and(|name| {
            matches!(name.kind, OffsetIndex | TimeIndex | TxnIndex | ProducerSnapshot)
        });
        if is_side_file && file.length()? > LARGEST_SIDE_FILE {
            return Err(io::Error::other(TOO_LARGE));
        }
        Ok(file)
    }

    /// Walks the batches of a file as long as it is now. Its name gives the base offset, if it is a
    /// segment's.
    pub fn walk(&self, path: &Path) -> io::Result<LogWalker<'_>> {
        let file = self.open(path)?;
        let length = file.length()?;
        let name = path.file_name().and_then(|name| FileName::parse(name.to_str()?));
        let base_offset =
            name.filter(|name| name.kind == FileKind::Log).and_then(|name| name.offset);
        Ok(Walker::new(Window::new(file, length), length, base_offset))
    }

    /// Reads a whole checkpoint file, producer snapshot or the like.
    pub fn read_small(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.open(path)?;
        let length = file.length()?;
        if length > SMALL_FILE_CAP {
            return Err(io::Error::other(TOO_LARGE));
        }
        file.read_range(0, length as usize)
    }
}

/// An open file.
#[derive(Debug)]
pub struct DiskFile<'a> {
    disk: &'a Disk,
    file: File,
}

impl DiskFile<'_> {
    /// Its length now.
    pub fn length(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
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

    /// Maps the file, for look-ups at random places.
    ///
    /// # Safety
    ///
    /// Nothing may truncate the file while the map lives, or reading it kills the process.
    pub(super) unsafe fn map(&self) -> io::Result<memmap2::Mmap> {
        // SAFETY: the caller vouches for the file.
        unsafe { memmap2::Mmap::map(&self.file) }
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
