//! Every request to a local disk goes through here, to be counted, paced and overlapped.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::overlap::Overlap;
use super::{DiskFile, live};
use crate::format::names::FileKind;
use crate::format::record::{DEFAULT_DECOMPRESSED_CAP, Decoder};

/// The user's limits on reading. The rates hold across all threads.
#[derive(Clone, Copy, Debug)]
pub struct ReadOptions {
    /// The most bytes to read in a second.
    pub bytes_per_second: Option<u64>,
    /// The most requests to make in a second.
    pub requests_per_second: Option<u64>,
    /// The most that one batch may decompress to.
    pub decompressed_cap: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            bytes_per_second: None,
            requests_per_second: None,
            decompressed_cap: DEFAULT_DECOMPRESSED_CAP,
        }
    }
}

/// The reader of one run, shared by its threads.
#[derive(Debug, Default)]
pub struct Disk {
    options: ReadOptions,
    bytes_read: AtomicU64,
    bytes_expected: AtomicU64,
    gentle: AtomicBool,
    byte_pace: Pace,
    request_pace: Pace,
    overlap: OnceLock<Option<Overlap>>,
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
            self.notice_writer();
        }
        locked
    }

    /// Records that some process changes the files. Its lock may be invisible, as it is over NFS.
    pub(super) fn notice_writer(&self) {
        if !self.gentle.swap(true, Relaxed) {
            live::raise_open_file_limit();
        }
        live::lower_io_priority();
    }

    /// Whether a running broker has been noticed.
    pub fn is_gentle(&self) -> bool {
        self.gentle.load(Relaxed)
    }

    /// Runs `work` so that its parallel iterators keep many requests in flight on a slow disk.
    /// Up to 64 of its tasks can run at once, so each should need little memory.
    pub fn overlap<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match self.overlap.get_or_init(|| Overlap::new(rayon::current_num_threads())) {
            Some(overlap) => overlap.run(work),
            None => work(),
        }
    }

    /// The pool behind [`Self::overlap`], once that has been used.
    pub(super) fn pool(&self) -> Option<&Overlap> {
        self.overlap.get()?.as_ref()
    }

    /// Makes a system call that may wait for the device, and counts it as `requests` requests.
    pub(super) fn request<T>(&self, requests: u64, call: impl FnOnce() -> T) -> T {
        let gentle = self.is_gentle();
        if gentle {
            live::lower_io_priority();
        }
        self.request_pace.wait(requests, self.options.requests_per_second);
        match self.pool() {
            Some(pool) => pool.request(gentle, call),
            None => call(),
        }
    }

    /// Counts bytes that were read, and waits if they came faster than the limit.
    pub fn account(&self, bytes: u64) {
        self.bytes_read.fetch_add(bytes, Relaxed);
        self.byte_pace.wait(bytes, self.options.bytes_per_second);
    }

    /// Opens a local file for reading.
    pub fn open(&self, path: &Path) -> io::Result<DiskFile<'_>> {
        DiskFile::new(self, path, self.request(0, || File::open(path))?.into())
    }
}

/// Spreads work over time. It holds the moment at which the work so far is within the limit.
#[derive(Debug, Default)]
struct Pace(Mutex<Option<Instant>>);

impl Pace {
    fn wait(&self, amount: u64, per_second: Option<u64>) {
        let Some(rate) = per_second.filter(|_| amount > 0) else { return };
        let now = Instant::now();
        let until = {
            let mut paid_until = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let cost = Duration::from_secs_f64(amount as f64 / rate.max(1) as f64);
            let until = paid_until.map_or(now, |until| until.max(now)) + cost;
            *paid_until.insert(until)
        };
        std::thread::sleep(until - now);
    }
}
