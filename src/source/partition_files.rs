//! The one way to reach a partition's segments, batches, indexes and snapshots.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::folder::{FileEntry, Folder};
use super::index_file::{IndexEntry, IndexFile};
use super::window::Window;
use super::{Disk, DiskFile, LogWalker, Mount};
use crate::format::names::FileKind;
use crate::format::snapshot::{self, ProducerEntry, SnapshotError};
use crate::model::Partition;

/// The files of one partition directory, each known by its name.
///
/// It knows both the path that reports show and the place where the files really are. If that is a
/// temporary folder, the folder exists for as long as this value does.
#[derive(Clone, Debug)]
pub struct PartitionFiles<'a> {
    mount: Mount<'a>,
    path: PathBuf,
}

impl<'a> PartitionFiles<'a> {
    pub(super) fn new(mount: Mount<'a>, path: PathBuf) -> Self {
        Self { mount, path }
    }

    /// The files behind a partition of the model. If its input has no files, every read fails.
    pub fn of(disk: &'a Disk, partition: &Partition) -> Self {
        Mount::new(disk, partition.location.clone()).partition(&partition.path)
    }

    /// The partition directory at a local path.
    pub fn at(disk: &'a Disk, path: impl Into<PathBuf>) -> Self {
        Mount::local(disk).partition(path)
    }

    /// The reader that counts and paces the reads.
    pub fn disk(&self) -> &'a Disk {
        self.mount.disk()
    }

    /// The directory's path, as reports show it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A file's path, as reports show it.
    pub fn path_of(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Lists the directory.
    pub fn list(&self) -> io::Result<Folder> {
        self.mount.list(&self.path)
    }

    /// The names of the files. This is cheaper than [`Self::list`], which also finds their sizes.
    pub fn names(&self) -> io::Result<Vec<String>> {
        let is_file = |entry: &fs::DirEntry| {
            let kind = entry.file_type();
            kind.is_ok_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file())
        };
        let entries = fs::read_dir(self.mount.real_path(&self.path)?)?;
        let files = entries.map_while(Result::ok).filter(is_file);
        Ok(files.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
    }

    /// The live files of one kind with the offsets in their names, oldest first. This fails if any
    /// of them cannot be examined, so that a caller never works on part of a log unawares.
    pub fn numbered(&self, kind: FileKind) -> io::Result<Vec<(i64, FileEntry)>> {
        let folder = self.list()?;
        if let Some((name, why)) = folder.failures_of(kind).next() {
            return Err(io::Error::other(format!("{name}: {why}")));
        }
        Ok(folder.numbered(kind).into_iter().map(|(at, file)| (at, file.clone())).collect())
    }

    /// The `.log` files with their base offsets, oldest first.
    pub fn segments(&self) -> io::Result<Vec<(i64, FileEntry)>> {
        self.numbered(FileKind::Log)
    }

    /// The size and mtime of one file.
    pub fn stat(&self, name: &str) -> io::Result<FileEntry> {
        let metadata = fs::metadata(self.mount.real_path(&self.path_of(name))?)?;
        Ok(FileEntry::on_disk(name.to_owned(), &metadata))
    }

    /// Opens a file for reading.
    pub fn open(&self, name: &str) -> io::Result<DiskFile<'a>> {
        self.mount.open(&self.path_of(name))
    }

    /// Walks the batches of a segment or a metadata snapshot.
    pub fn walk(&self, name: &str) -> io::Result<LogWalker<'a>> {
        Ok(self.open(name)?.walk())
    }

    /// Reads the whole of a small file, such as `leader-epoch-checkpoint`.
    pub fn read_small(&self, name: &str) -> io::Result<Vec<u8>> {
        self.open(name)?.read_small()
    }

    /// Opens one of the three indexes of the segment at `base_offset`.
    pub fn index<E: IndexEntry>(&self, base_offset: i64) -> io::Result<IndexFile<'a, E>> {
        IndexFile::of(self.open(&E::KIND.name_at(base_offset))?, base_offset)
    }

    /// Gives `each` the entries of the producer snapshot called `name`: see [`snapshot::read`].
    pub fn producer_snapshot(
        &self,
        name: &str,
        each: impl FnMut(ProducerEntry),
    ) -> io::Result<Result<(), SnapshotError>> {
        let file = self.open(name)?;
        let length = file.length();
        snapshot::read(&mut Window::new(file, length), each)
    }
}
