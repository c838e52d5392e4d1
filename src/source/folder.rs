//! The content of one directory, without the content of its files.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::Disk;
use crate::format::names::{DirName, FileKind, FileName, Stage};
use crate::model::{Usage, Volume};

/// So many entries are read from a directory before they are examined.
const ENTRIES_AT_ONCE: usize = 8192;
/// One task examines this many entries. ext4 keeps 16 inodes in a block, so that is one request.
const ENTRIES_PER_REQUEST: usize = 16;

/// What a directory holds, in no particular order.
#[derive(Clone, Debug, Default)]
pub struct Folder {
    pub files: Vec<FileEntry>,
    /// The names of its subdirectories.
    pub dirs: Vec<String>,
    /// The name and cause of each entry that could not be examined.
    pub failures: Vec<(String, String)>,
    /// The name and cause of each of Kafka's files in `files` that this user may not read.
    pub denied: Vec<(String, String)>,
    /// The owner of each local file in `files`, or `None` for a file that its owner may not both
    /// read and write.
    pub owners: BTreeSet<Option<u32>>,
}

impl Folder {
    /// The live files of one kind with the offsets in their names, oldest first.
    pub fn numbered(&self, kind: FileKind) -> Vec<(i64, &FileEntry)> {
        let files = self.files.iter();
        let mut files: Vec<_> =
            files.filter_map(|file| Some((live_offset(&file.name, kind)?, file))).collect();
        files.sort_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name)));
        files
    }

    /// The failures that [`Self::numbered`] would otherwise have returned as files.
    pub fn failures_of(&self, kind: FileKind) -> impl Iterator<Item = &(String, String)> {
        self.failures.iter().filter(move |(name, _)| live_offset(name, kind).is_some())
    }
}

/// The offset in the name of a live file of this kind.
pub fn live_offset(name: &str, kind: FileKind) -> Option<i64> {
    FileName::parse(name).filter(|name| (name.kind, name.stage) == (kind, Stage::Live))?.offset
}

/// One regular file.
#[derive(Clone, Debug)]
pub struct FileEntry {
    pub name: String,
    pub size_bytes: u64,
    pub allocated_bytes: Option<u64>,
    pub mtime_ms: Option<i64>,
}

impl FileEntry {
    /// Its disk usage, before anything is known of its padding.
    pub fn usage(&self) -> Usage {
        let size = self.size_bytes;
        Usage { apparent_bytes: size, allocated_bytes: self.allocated_bytes, used_bytes: size }
    }

    pub(super) fn on_disk(name: String, metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let allocated_bytes =
            Some(std::os::unix::fs::MetadataExt::blocks(metadata).saturating_mul(512));
        #[cfg(not(unix))]
        let allocated_bytes = None;
        Self { name, size_bytes: metadata.len(), allocated_bytes, mtime_ms: mtime_ms(metadata) }
    }
}

pub(super) fn mtime_ms(metadata: &Metadata) -> Option<i64> {
    Some(jiff::Timestamp::try_from(metadata.modified().ok()?).ok()?.as_millisecond())
}

/// The entries of a directory, as the system gives them.
pub(super) fn entries(
    disk: &Disk,
    dir: &Path,
) -> io::Result<impl Iterator<Item = io::Result<DirEntry>>> {
    // The first entry is read here, because that is the call that waits for the device.
    let (first, rest) = disk.request(1, || fs::read_dir(dir).map(|mut all| (all.next(), all)))?;
    Ok(first.into_iter().chain(rest))
}

/// Whether an entry is a regular file, or a link to one.
pub(super) fn is_file(entry: &DirEntry) -> bool {
    entry
        .file_type()
        .is_ok_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file())
}

/// Lists a directory. Links are followed. Whatever a broker deletes meanwhile is left out.
pub(super) fn list(disk: &Disk, dir: &Path) -> io::Result<Folder> {
    list_where(disk, dir, |_| true)
}

/// The same, for the entries whose names are `wanted`.
pub(super) fn list_where(
    disk: &Disk,
    dir: &Path,
    wanted: impl Fn(&str) -> bool + Sync,
) -> io::Result<Folder> {
    let (mut folder, mut entries) = (Folder::default(), entries(disk, dir)?);
    loop {
        let mut some: Vec<DirEntry> =
            entries.by_ref().take(ENTRIES_AT_ONCE).collect::<io::Result<_>>()?;
        // Neighbouring inodes share a block on disk.
        #[cfg(unix)]
        some.sort_unstable_by_key(std::os::unix::fs::DirEntryExt::ino);
        let examine = |entries: &[DirEntry]| {
            let mut part = Folder::default();
            disk.request(1, || entries.iter().for_each(|entry| part.add(entry, &wanted)));
            part
        };
        let parts: Vec<Folder> = some.par_chunks(ENTRIES_PER_REQUEST).map(examine).collect();
        for mut part in parts {
            folder.files.append(&mut part.files);
            folder.dirs.append(&mut part.dirs);
            folder.failures.append(&mut part.failures);
            folder.denied.append(&mut part.denied);
            folder.owners.extend(part.owners);
        }
        if some.len() < ENTRIES_AT_ONCE {
            folder.failures.sort();
            folder.denied.sort();
            return Ok(folder);
        }
    }
}

/// Lists a directory without asking for the sizes and mtimes of its files, which are left at zero.
pub(super) fn outline(disk: &Disk, dir: &Path) -> io::Result<Folder> {
    let mut folder = Folder::default();
    for entry in entries(disk, dir)? {
        let entry = entry?;
        if entry.file_type().is_ok_and(|kind| kind.is_file()) {
            let name = entry.file_name().to_string_lossy().into_owned();
            folder.files.push(FileEntry {
                name,
                size_bytes: 0,
                allocated_bytes: None,
                mtime_ms: None,
            });
        } else {
            folder.add(&entry, |_| true);
        }
    }
    Ok(folder)
}

impl Folder {
    fn add(&mut self, entry: &DirEntry, wanted: impl Fn(&str) -> bool) {
        let name = entry.file_name().into_string();
        let name = name.unwrap_or_else(|raw| raw.to_string_lossy().into_owned());
        let metadata = match entry.file_type() {
            _ if !wanted(&name) => return,
            Ok(kind) if kind.is_dir() => return self.dirs.push(name),
            Ok(kind) if kind.is_symlink() => fs::metadata(entry.path()),
            _ => entry.metadata(),
        };
        match metadata {
            Ok(metadata) if metadata.is_dir() => self.dirs.push(name),
            Ok(metadata) if metadata.is_file() => {
                self.denied.extend(denial(entry, &name, &metadata).map(|why| (name.clone(), why)));
                self.owners.insert(writing_owner(&metadata));
                self.files.push(FileEntry::on_disk(name, &metadata));
            }
            // Opening a pipe or a device could block.
            Ok(_) if is_kafkas(&name) => {
                self.failures.push((name, "it is not a regular file".into()))
            }
            Ok(_) => {}
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                self.failures.push((name, cause.to_string()));
            }
            Err(_) => {
                // A name without an ending could be that of a volume that is not mounted.
                let matters = is_kafkas(&name) || !name.contains('.');
                if let (true, Ok(target)) = (matters, fs::read_link(entry.path())) {
                    let why = format!("it is a link to {}, which does not exist", target.display());
                    self.failures.push((name, why));
                }
            }
        }
    }
}

/// Whether a broker could have given this name to a partition directory or a live file.
pub fn is_kafkas(name: &str) -> bool {
    let is_file = |name: FileName| {
        name.stage == Stage::Live && (name.offset.is_some() || !name.kind.is_numbered())
    };
    FileName::parse(name).is_some_and(is_file) || DirName::parse(name).is_some()
}

/// Why this user cannot read one of Kafka's files. A report then says so at every depth, and not
/// only when it happens to open the file.
#[cfg(unix)]
fn denial(entry: &DirEntry, name: &str, metadata: &Metadata) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    const READABLE_BY_ALL: u32 = 0o444;
    if metadata.mode() & READABLE_BY_ALL == READABLE_BY_ALL || !is_kafkas(name) {
        return None;
    }
    let cause = fs::File::open(entry.path()).err()?;
    (cause.kind() == io::ErrorKind::PermissionDenied).then(|| cause.to_string())
}

#[cfg(not(unix))]
fn denial(_: &DirEntry, _: &str, _: &Metadata) -> Option<String> {
    None
}

#[cfg(unix)]
fn writing_owner(metadata: &Metadata) -> Option<u32> {
    use std::os::unix::fs::MetadataExt;
    const OWNER_READS_AND_WRITES: u32 = 0o600;
    (metadata.mode() & OWNER_READS_AND_WRITES == OWNER_READS_AND_WRITES).then(|| metadata.uid())
}

#[cfg(not(unix))]
fn writing_owner(_: &Metadata) -> Option<u32> {
    None
}

/// The size and free space of the filesystem that holds `dir`.
pub fn volume(dir: &Path) -> Option<Volume> {
    let stats = fs4::statvfs(dir).ok()?;
    #[cfg(unix)]
    let id = fs::metadata(dir).ok().map(|metadata| std::os::unix::fs::MetadataExt::dev(&metadata));
    #[cfg(not(unix))]
    let id = None;
    Some(Volume {
        id,
        total_bytes: stats.total_space(),
        used_bytes: stats.total_space().saturating_sub(stats.free_space()),
        free_bytes: stats.available_space(),
    })
}
