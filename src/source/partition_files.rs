//! The one way to reach a partition's segments, batches, indexes and snapshots.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use super::folder::{FileEntry, Folder};
use super::frozen::Frozen;
use super::index_file::{IndexEntry, IndexFile};
use super::window::Window;
use super::{Disk, DiskFile, LogWalker, Mount};
use crate::format::names::FileKind;
use crate::format::snapshot::{self, ProducerEntry, SnapshotError};
use crate::model::{Location, Partition, Segment};

/// The files of one partition directory, each known by its name.
///
/// It knows both the path that reports show and the place where the files really are. If that is a
/// temporary folder, the folder exists for as long as this value does.
///
/// Beside a running broker, the first listing fixes a consistent view and holds its files open.
/// Later calls on this value and its clones see that view. Drop it soon, because the broker cannot
/// free the space of a file that is held open.
#[derive(Clone, Debug)]
pub struct PartitionFiles<'a> {
    mount: Mount<'a>,
    path: PathBuf,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    frozen: OnceLock<Frozen>,
    changed: AtomicBool,
}

impl<'a> PartitionFiles<'a> {
    pub(super) fn new(mount: Mount<'a>, path: PathBuf) -> Self {
        Self { mount, path, shared: Arc::default() }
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

    /// The tree that holds the directory.
    pub fn mount(&self) -> &Mount<'a> {
        &self.mount
    }

    /// The same directory, without the view that this value may have fixed.
    pub fn afresh(&self) -> Self {
        self.mount.partition(&self.path)
    }

    /// Whether a running broker may change the files.
    pub fn is_live(&self) -> bool {
        matches!(self.mount.location(), Location::Local) && self.disk().is_gentle()
    }

    /// Whether a listed file was found removed or rewritten. What was read may then be inconsistent.
    pub fn has_changed(&self) -> bool {
        self.shared.changed.load(Relaxed)
    }

    /// Records that a listed file was found removed or rewritten.
    pub fn note_change(&self) {
        self.shared.changed.store(true, Relaxed);
        self.disk().notice_writer();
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
        match self.freeze()? {
            Some(frozen) => Ok(frozen.folder.clone()),
            None => self.mount.list(&self.path),
        }
    }

    /// The names of the files. This is cheaper than [`Self::list`], which also finds their sizes.
    pub fn names(&self) -> io::Result<Vec<String>> {
        let folder = if self.is_live() { self.list()? } else { self.mount.outline(&self.path)? };
        Ok(folder.files.into_iter().map(|file| file.name).collect())
    }

    /// The fixed view, if a broker is running.
    fn freeze(&self) -> io::Result<Option<&Frozen>> {
        if self.is_live() && self.shared.frozen.get().is_none() {
            let _ = self.shared.frozen.set(Frozen::take(self.disk(), &self.path)?);
        }
        Ok(self.shared.frozen.get())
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
        if let Some(entry) = self.shared.frozen.get().and_then(|frozen| frozen.entry(name)) {
            return Ok(entry.clone());
        }
        let metadata = fs::metadata(self.mount.real_path(&self.path_of(name))?)?;
        Ok(FileEntry::on_disk(name.to_owned(), &metadata))
    }

    /// Opens a file for reading.
    pub fn open(&self, name: &str) -> io::Result<DiskFile<'a>> {
        let frozen = self.shared.frozen.get();
        match frozen.and_then(|frozen| frozen.open(self.disk(), &self.path, name)) {
            Some(listed) => listed.inspect_err(|cause| self.note_if_gone(cause)),
            None => self.mount.open(&self.path_of(name)),
        }
    }

    /// Opens the `.log` file of a listed segment. Fails with `NotFound` if the file is no longer the
    /// one that was listed.
    pub fn open_segment(&self, segment: &Segment) -> io::Result<DiskFile<'a>> {
        let as_listed = |file: DiskFile<'a>| {
            let is_same =
                (file.length(), file.mtime_ms()) == (segment.size_bytes, segment.mtime_ms);
            is_same.then_some(file).ok_or(io::ErrorKind::NotFound.into())
        };
        let file = self.open(&segment.log_name()).and_then(as_listed);
        file.inspect_err(|cause| self.note_if_gone(cause))
    }

    fn note_if_gone(&self, cause: &io::Error) {
        if cause.kind() == io::ErrorKind::NotFound {
            self.note_change();
        }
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
