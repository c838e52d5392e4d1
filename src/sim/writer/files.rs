//! New files whose errors name them, and whose mtimes follow the time of the log.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::base::error::{Error, Result};

/// A file that is being written from its start.
#[derive(Debug)]
pub struct NewFile {
    path: PathBuf,
    out: BufWriter<File>,
}

impl NewFile {
    /// Creates the file, to be written in pieces of `buffer_bytes`.
    pub fn create(path: PathBuf, buffer_bytes: usize) -> Result<Self> {
        let file = File::create(&path).map_err(|cause| Error::io("create", &path, cause))?;
        Ok(Self { path, out: BufWriter::with_capacity(buffer_bytes, file) })
    }

    /// Adds to the file.
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytes).map_err(|cause| Error::io("write", &self.path, cause))
    }

    /// Ends the file. A hole makes it up to `least_bytes`, as when a broker preallocates.
    pub fn close(mut self, least_bytes: u64, mtime_ms: i64) -> Result<()> {
        let mut close = || {
            self.out.flush()?;
            let file = self.out.get_ref();
            if least_bytes > 0 && file.metadata()?.len() < least_bytes {
                file.set_len(least_bytes)?;
            }
            set_mtime(file, mtime_ms)
        };
        close().map_err(|cause| Error::io("write", &self.path, cause))
    }
}

/// Writes a whole file.
pub fn write_file(path: PathBuf, content: impl AsRef<[u8]>, mtime_ms: i64) -> Result<()> {
    let mut file = NewFile::create(path, 0)?;
    file.write(content.as_ref())?;
    file.close(0, mtime_ms)
}

/// Gives a directory its mtime where the system lets one be opened, which Windows does not.
pub fn touch_dir(path: &Path, mtime_ms: i64) -> Result<()> {
    let Ok(dir) = File::open(path) else { return Ok(()) };
    set_mtime(&dir, mtime_ms).map_err(|cause| Error::io("set the time of", path, cause))
}

/// Times before 1970, or past what every file system holds, are moved to that limit.
fn set_mtime(file: &File, mtime_ms: i64) -> io::Result<()> {
    const LATEST_MS: i64 = i64::MAX / 1_000_000;
    let since_epoch = Duration::from_millis(mtime_ms.clamp(0, LATEST_MS) as u64);
    file.set_modified(SystemTime::UNIX_EPOCH + since_epoch)
}
