//! Opens files by the paths that reports show, on the local disk or in an unpacked archive.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use super::folder::{self, Folder};
use super::{Disk, DiskFile, PartitionFiles};
use crate::format::names::{DirName, DirState};
use crate::model::{Location, LogDir};

/// The directory tree of one input. It serves the files that lie beside partitions, and hands out
/// a [`PartitionFiles`] for everything inside one.
#[derive(Clone, Debug)]
pub struct Mount<'a> {
    disk: &'a Disk,
    location: Location,
}

impl<'a> Mount<'a> {
    /// The tree at `location`.
    pub fn new(disk: &'a Disk, location: Location) -> Self {
        Self { disk, location }
    }

    /// This machine's own files.
    pub fn local(disk: &'a Disk) -> Self {
        Self::new(disk, Location::Local)
    }

    /// The tree that holds a log directory.
    pub fn of(disk: &'a Disk, dir: &LogDir) -> Self {
        Self::new(disk, dir.location.clone())
    }

    /// The reader that counts and paces the reads.
    pub fn disk(&self) -> &'a Disk {
        self.disk
    }

    /// Where the tree is.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The partition directory at `path`.
    pub fn partition(&self, path: impl Into<PathBuf>) -> PartitionFiles<'a> {
        PartitionFiles::new(self.clone(), path.into())
    }

    /// The partitions of `topic` that a broker serves from `log_dir`, with their numbers, in order.
    pub fn partitions_of(
        &self,
        log_dir: &Path,
        topic: &str,
    ) -> io::Result<Vec<(i32, PartitionFiles<'a>)>> {
        let of_topic = |dir: String| {
            let name = DirName::parse(&dir)?;
            (name.topic == topic && name.state == DirState::Live)
                .then(|| (name.partition, self.partition(log_dir.join(dir))))
        };
        let mut found: Vec<_> =
            self.outline(log_dir)?.dirs.into_iter().filter_map(of_topic).collect();
        found.sort_by_key(|(number, _)| *number);
        Ok(found)
    }

    /// Lists a directory.
    pub fn list(&self, dir: &Path) -> io::Result<Folder> {
        folder::list(self.disk, &self.real_path(dir)?)
    }

    /// Lists a directory without the sizes and mtimes of its files, which is much cheaper.
    pub fn outline(&self, dir: &Path) -> io::Result<Folder> {
        folder::outline(self.disk, &self.real_path(dir)?)
    }

    /// Whether there is a file or directory at `path`.
    pub fn exists(&self, path: &Path) -> bool {
        self.real_path(path).is_ok_and(|real| real.exists())
    }

    /// Opens a file for reading.
    pub fn open(&self, path: &Path) -> io::Result<DiskFile<'a>> {
        let file = self.disk.open(&self.real_path(path)?)?;
        Ok(if matches!(self.location, Location::Unpacked(_)) { file.private() } else { file })
    }

    /// The path to give to the operating system.
    pub(super) fn real_path<'p>(&self, path: &'p Path) -> io::Result<Cow<'p, Path>> {
        match &self.location {
            Location::Local => Ok(Cow::Borrowed(path)),
            Location::Unpacked(archive) => match path.strip_prefix(&archive.name) {
                Ok(member) => Ok(Cow::Owned(archive.folder.path().join(member))),
                Err(_) => Err(io::ErrorKind::NotFound.into()),
            },
            Location::Nowhere => {
                Err(io::Error::other("the input does not contain the file's data"))
            }
        }
    }
}
