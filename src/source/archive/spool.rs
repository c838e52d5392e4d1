//! A private temporary folder that holds an archive's files for a command that must open them again.
//!
//! Only directories and regular files are ever made in it, at paths of plain names, so nothing can
//! lead out of it. Its own path is never shown: reports name the files `ARCHIVE/MEMBER`.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use super::Body;
use crate::base::temp_folder::TempFolder;
use crate::base::units::MIB;
use crate::model::{Location, UnpackedArchive};
use crate::source::window::CHUNK;

/// Unpacking stops rather than leave less than this on a volume that a broker may share.
const RESERVED_BYTES: u64 = 128 * MIB;
/// The free space is looked at each time that this much has been written.
const UNCHECKED_BYTES: u64 = 32 * MIB;
/// Runs of zeros of this length become holes, even if the archive stored them.
const PAGE: usize = 4096;

/// A temporary folder that is being filled. All paths are those of members.
pub struct Spool {
    archive: Arc<UnpackedArchive>,
    buffer: Vec<u8>,
    unchecked_bytes: u64,
}

impl Spool {
    /// Makes a folder that only this user can enter, and that stands for the archive called `name`.
    pub fn new(name: &Path) -> io::Result<Self> {
        let archive = UnpackedArchive { name: name.to_owned(), folder: TempFolder::new()? };
        Ok(Self { archive: Arc::new(archive), buffer: vec![0; CHUNK], unchecked_bytes: 0 })
    }

    /// Makes a directory and those above it.
    pub fn add_dir(&self, path: &Path) -> io::Result<()> {
        self.archive.folder.create(|root| fs::create_dir_all(root.join(path)))
    }

    /// Writes as much of a file as the archive holds, in place of any earlier one.
    pub fn add_file(
        &mut self,
        path: &Path,
        body: &mut Body<'_>,
        mtime_ms: Option<i64>,
    ) -> io::Result<()> {
        let real = self.vacate(path)?;
        let mut file = self.archive.folder.create(|_| File::create_new(real))?;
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
        let real = self.vacate(path)?;
        self.archive.folder.create(|root| fs::hard_link(root.join(target), real))
    }

    /// Cuts a file short.
    pub fn truncate(&self, path: &Path, length: u64, mtime_ms: Option<i64>) -> io::Result<()> {
        set_end(
            &File::options().write(true).open(self.archive.folder.path().join(path))?,
            length,
            mtime_ms,
        )
    }

    /// Clears the way for a new file, and returns its real path.
    pub fn vacate(&self, path: &Path) -> io::Result<PathBuf> {
        path.parent().map_or(Ok(()), |dir| self.add_dir(dir))?;
        let real = self.archive.folder.path().join(path);
        match fs::remove_file(&real) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ => Ok(real),
        }
    }

    /// Where the members can be opened. The folder lasts as long as any copy of this value.
    pub fn location(&self) -> Location {
        Location::Unpacked(self.archive.clone())
    }

    fn keep_reserve(&mut self) -> io::Result<()> {
        if self.unchecked_bytes < UNCHECKED_BYTES {
            return Ok(());
        }
        self.unchecked_bytes = 0;
        match fs4::available_space(self.archive.folder.path()) {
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
