//! The content of one directory, without the content of its files.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use crate::format::names::{FileKind, FileName, Stage};
use crate::model::{Usage, Volume};

/// What a directory holds, in no particular order.
#[derive(Clone, Debug, Default)]
pub struct Folder {
    pub files: Vec<FileEntry>,
    /// The names of its subdirectories.
    pub dirs: Vec<String>,
    /// The name and cause of each entry that could not be examined.
    pub failures: Vec<(String, String)>,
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
        let mtime = metadata.modified().ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
        let mtime_ms = mtime.map(jiff::Timestamp::as_millisecond);
        Self { name, size_bytes: metadata.len(), allocated_bytes, mtime_ms }
    }
}

/// Lists a directory. Links are followed. Pipes and devices are left out, since opening one can
/// block, and so is whatever a broker deletes meanwhile.
pub fn list(dir: &Path) -> io::Result<Folder> {
    let mut folder = Folder::default();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry
            .file_name()
            .into_string()
            .unwrap_or_else(|raw| raw.to_string_lossy().into_owned());
        let metadata = match entry.file_type() {
            Ok(kind) if kind.is_dir() => {
                folder.dirs.push(name);
                continue;
            }
            Ok(kind) if kind.is_symlink() => fs::metadata(entry.path()),
            _ => entry.metadata(),
        };
        match metadata {
            Ok(metadata) if metadata.is_dir() => folder.dirs.push(name),
            Ok(metadata) if metadata.is_file() => {
                folder.files.push(FileEntry::on_disk(name, &metadata))
            }
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                folder.failures.push((name, cause.to_string()));
            }
            _ => {}
        }
    }
    Ok(folder)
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
