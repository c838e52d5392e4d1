//! A private temporary folder that holds an archive's files for a command that must open them again.
//!
//! Only directories and regular files are ever made in it, at paths of plain names, so nothing can
//! lead out of it. Its own path is never shown: the files go by `ARCHIVE/MEMBER`, and [`real_path`]
//! translates when one is opened.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, UNIX_EPOCH};

use tempfile::TempDir;

use super::Body;
use crate::base::units::MIB;
use crate::source::window::CHUNK;

/// Unpacking stops rather than leave less than this on a volume that a broker may share.
const RESERVED_BYTES: u64 = 128 * MIB;
/// The free space is looked at each time that this much has been written.
const UNCHECKED_BYTES: u64 = 32 * MIB;
/// Runs of zeros of this length become holes, even if the archive stored them.
const PAGE: usize = 4096;

/// The name of each unpacked archive, and its folder.
static SPOOLS: RwLock<Vec<(PathBuf, PathBuf)>> = RwLock::new(Vec::new());

/// Where the file that the user knows as `path` lies. Only a path in an unpacked archive differs.
pub fn real_path(path: &Path) -> Cow<'_, Path> {
    let spools = SPOOLS.read().unwrap_or_else(PoisonError::into_inner);
    let inside =
        |(name, folder): &(PathBuf, PathBuf)| Some(folder.join(path.strip_prefix(name).ok()?));
    spools.iter().rev().find_map(inside).map_or(Cow::Borrowed(path), Cow::Owned)
}

/// A temporary folder that is being filled. All paths are those of members.
pub struct Spool {
    folder: TempDir,
    buffer: Vec<u8>,
    unchecked_bytes: u64,
}

impl Spool {
    /// Makes a folder that only this user can enter, and that stands for the archive called `name`.
    pub fn new(name: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("klogscan-").tempdir()?;
        let mut spools = SPOOLS.write().unwrap_or_else(PoisonError::into_inner);
        spools.push((name.to_owned(), folder.path().to_owned()));
        Ok(Self { folder, buffer: vec![0; CHUNK], unchecked_bytes: 0 })
    }

    /// Makes a directory and those above it.
    pub fn add_dir(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(self.folder.path().join(path))
    }

    /// Writes as much of a file as the archive holds, in place of any earlier one.
    pub fn add_file(
        &mut self,
        path: &Path,
        body: &mut Body<'_>,
        mtime_ms: Option<i64>,
    ) -> io::Result<()> {
        let mut file = File::create_new(self.vacate(path)?)?;
        while let (position, read @ 1..) = body.next_stored(&mut self.buffer) {
            self.unchecked_bytes += write_sparsely(&mut file, position, &self.buffer[..read])?;
            self.keep_reserve()?;
        }
        set_end(&file, body.position(), mtime_ms)
    }

    /// Gives an earlier file a second name.
    pub fn add_link(&self, path: &Path, target: &Path) -> io::Result<()> {
        if path == target {
            return Ok(());
        }
        fs::hard_link(self.folder.path().join(target), self.vacate(path)?)
    }

    /// Cuts a file short.
    pub fn truncate(&self, path: &Path, length: u64, mtime_ms: Option<i64>) -> io::Result<()> {
        set_end(&File::options().write(true).open(self.folder.path().join(path))?, length, mtime_ms)
    }

    /// Clears the way for a new file, and returns its real path.
    pub fn vacate(&self, path: &Path) -> io::Result<PathBuf> {
        path.parent().map_or(Ok(()), |dir| self.add_dir(dir))?;
        let real = self.folder.path().join(path);
        match fs::remove_file(&real) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ => Ok(real),
        }
    }

    /// The folder, which is removed when it is dropped.
    pub fn into_folder(self) -> TempDir {
        self.folder
    }

    fn keep_reserve(&mut self) -> io::Result<()> {
        if self.unchecked_bytes < UNCHECKED_BYTES {
            return Ok(());
        }
        self.unchecked_bytes = 0;
        match fs4::available_space(self.folder.path()) {
            Ok(free) if free < RESERVED_BYTES => Err(io::ErrorKind::StorageFull.into()),
            _ => Ok(()),
        }
    }
}

/// Writes all but the pages of zeros, and returns how much that was.
fn write_sparsely(file: &mut File, position: u64, bytes: &[u8]) -> io::Result<u64> {
    let is_zeros = |page: &[u8]| page == &[0; PAGE][..page.len()];
    let (mut start, mut written) = (0, 0);
    while start < bytes.len() {
        let data = bytes[start..].chunks(PAGE).take_while(|page| !is_zeros(page));
        let length: usize = data.map(<[u8]>::len).sum();
        if length > 0 {
            file.seek(SeekFrom::Start(position + start as u64))?;
            file.write_all(&bytes[start..start + length])?;
        }
        (start, written) = (start + length + PAGE, written + length as u64);
    }
    Ok(written)
}

fn set_end(file: &File, length: u64, mtime_ms: Option<i64>) -> io::Result<()> {
    file.set_len(length)?;
    let mtime =
        mtime_ms.and_then(|ms| UNIX_EPOCH.checked_add(Duration::from_millis(ms.max(0) as u64)));
    mtime.map_or(Ok(()), |mtime| file.set_modified(mtime))
}
