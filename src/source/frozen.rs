//! A consistent view of a partition directory that a broker is changing.
//!
//! A broker rolls, deletes and replaces segments by creating and renaming files, several at a time
//! (`LocalLog.replaceSegments`). A view is taken between two such steps, and its files are held
//! open, so they stay readable whatever the broker does next.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fs, io};

use super::folder::{self, FileEntry, Folder, live_offset};
use super::{Disk, DiskFile, live};
use crate::format::names::{FileKind, FileName, Stage};
use crate::format::snapshot;

/// How long to wait for the broker to finish a step. A `.swap` file can also be a leftover.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// An open file keeps its blocks after the broker has deleted it. The files that are held open
/// together are no larger than the volume's free space divided by this.
const FREE_SPACE_DIVISOR: u64 = 10;

/// What all views hold open now. Both limits belong to the whole process.
static HELD_FILES: AtomicU64 = AtomicU64::new(0);
static HELD_BYTES: AtomicU64 = AtomicU64::new(0);

/// The files of a partition at one moment.
#[derive(Debug)]
pub struct Frozen {
    pub folder: Folder,
    members: HashMap<String, Member>,
}

/// One file of the log.
#[derive(Debug)]
struct Member {
    /// The inode number in the directory entry, which can differ from `inode` on overlayfs.
    listed_inode: u64,
    inode: u64,
    entry: FileEntry,
    /// `None` if the limits did not allow it to be held open.
    held: Option<Held>,
}

/// An open file that counts towards the limits.
#[derive(Debug)]
struct Held {
    file: Arc<fs::File>,
    size_bytes: u64,
}

impl Held {
    fn within(max_files: u64, max_bytes: u64, file: DiskFile<'_>) -> Option<Self> {
        let files = HELD_FILES.fetch_add(1, Relaxed) + 1;
        let bytes = HELD_BYTES.fetch_add(file.length(), Relaxed).saturating_add(file.length());
        Some(Self { size_bytes: file.length(), file: file.into_file() })
            .filter(|_| files <= max_files && bytes <= max_bytes)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        HELD_FILES.fetch_sub(1, Relaxed);
        HELD_BYTES.fetch_sub(self.size_bytes, Relaxed);
    }
}

impl Frozen {
    /// Opens the files of the log in `dir`, until a second listing shows that none was replaced.
    pub fn take(disk: &Disk, dir: &Path) -> io::Result<Self> {
        let free_bytes = folder::volume(dir).map_or(0, |volume| volume.free_bytes);
        let limits = (live::open_file_limit() / 2, free_bytes / FREE_SPACE_DIVISOR);
        let (start, mut members) = (Instant::now(), HashMap::<String, Member>::new());
        let mut names = Names::read(disk, dir)?;
        // Files from here on may have grown since an earlier round.
        let mut growing_from = i64::MIN;
        loop {
            members.retain(|name, member| {
                names.of_log.get(name) == Some(&member.listed_inode)
                    && offset_of(name) < growing_from
            });
            // By name, a segment's `.log` comes before its `.txnindex`, which so covers all of it.
            let mut is_complete = true;
            for (name, listed_inode) in &names.of_log {
                if !members.contains_key(name) {
                    match Member::open(disk, dir, name, *listed_inode, limits) {
                        Ok(member) => drop(members.insert(name.clone(), member)),
                        Err(cause) => is_complete &= cause.kind() != io::ErrorKind::NotFound,
                    }
                }
            }
            growing_from = names.active_offset();
            let later = Names::read(disk, dir)?;
            let is_between_steps = !names.has_swap && !members.values().any(Member::is_unfinished);
            if is_complete && is_between_steps && names.is_start_of(&later)
                || start.elapsed() > LONGEST_WAIT
            {
                return Self::finish(disk, dir, members, &names);
            }
            if !is_between_steps {
                std::thread::sleep(Duration::from_millis(5));
            }
            names = later;
        }
    }

    /// Adds the directory's other entries, but none that joined the log after the view was taken.
    fn finish(
        disk: &Disk,
        dir: &Path,
        members: HashMap<String, Member>,
        names: &Names,
    ) -> io::Result<Self> {
        let mut folder = folder::list_where(disk, dir, |name| !members.contains_key(name))?;
        // A file of the log that could not be opened stays listed, so that its reader reports why.
        let was_there = |name: &str| match is_of_log(name) {
            true => names.of_log.contains_key(name),
            false => names.has_swap || !is_swap(name),
        };
        folder.files.retain(|file| was_there(&file.name));
        folder.files.extend(members.values().map(|member| member.entry.clone()));
        Ok(Self { folder, members })
    }

    /// The file called `name` as it was in the view. `None` if it is no file of the log, and
    /// `NotFound` if it was not held open and the broker has removed or replaced it.
    pub fn open<'a>(
        &self,
        disk: &'a Disk,
        dir: &Path,
        name: &str,
    ) -> Option<io::Result<DiskFile<'a>>> {
        let member = self.members.get(name)?;
        let path = dir.join(name);
        let is_same =
            |file: &DiskFile<'_>| file.metadata().is_ok_and(|it| inode(&it) == member.inode);
        let file = match &member.held {
            Some(held) => DiskFile::new(disk, &path, held.file.clone()),
            None => disk
                .open(&path)
                .and_then(|file| Some(file).filter(is_same).ok_or(io::ErrorKind::NotFound.into())),
        };
        Some(
            file.map(|file| {
                file.with_earlier_state(member.entry.size_bytes, member.entry.mtime_ms)
            }),
        )
    }

    /// The size and mtime that a file of the log had.
    pub fn entry(&self, name: &str) -> Option<&FileEntry> {
        self.members.get(name).map(|member| &member.entry)
    }
}

impl Member {
    fn open(
        disk: &Disk,
        dir: &Path,
        name: &str,
        listed_inode: u64,
        (max_files, max_bytes): (u64, u64),
    ) -> io::Result<Self> {
        let file = disk.open(&dir.join(name))?;
        let metadata = file.metadata()?;
        let entry = FileEntry::on_disk(name.to_owned(), &metadata);
        let held = Held::within(max_files, max_bytes, file);
        Ok(Self { listed_inode, inode: inode(&metadata), entry, held })
    }

    /// A broker writes a producer snapshot under its final name, so it can be seen half written.
    fn is_unfinished(&self) -> bool {
        let entry_bytes = self.entry.size_bytes.checked_sub(snapshot::EMPTY_SIZE as u64);
        entry_bytes.is_none_or(|bytes| bytes % snapshot::ENTRY_SIZE as u64 != 0)
            && live_offset(&self.entry.name, FileKind::ProducerSnapshot).is_some()
    }
}

/// What one reading of the directory shows.
struct Names {
    /// The live segments, indexes and snapshots, with their inode numbers.
    of_log: BTreeMap<String, u64>,
    /// The cleaner is replacing segments.
    has_swap: bool,
}

impl Names {
    fn read(disk: &Disk, dir: &Path) -> io::Result<Self> {
        let mut names = Self { of_log: BTreeMap::new(), has_swap: false };
        for entry in folder::entries(disk, dir)? {
            let entry = entry?;
            let Ok(name) = entry.file_name().into_string() else { continue };
            names.has_swap |= is_swap(&name);
            if is_of_log(&name) && folder::is_file(&entry) {
                names.of_log.insert(name, listed_inode(&entry));
            }
        }
        Ok(names)
    }

    fn active_offset(&self) -> i64 {
        let offsets = self.of_log.keys().filter_map(|name| live_offset(name, FileKind::Log));
        offsets.max().unwrap_or(i64::MIN)
    }

    /// Whether `later` shows the same files, apart from segments that have been added at the end.
    fn is_start_of(&self, later: &Self) -> bool {
        let active_offset = self.active_offset();
        let is_kept = |(name, inode)| later.of_log.get::<String>(name) == Some(inode);
        let is_expected =
            |name: &String| self.of_log.contains_key(name) || offset_of(name) > active_offset;
        !later.has_swap && self.of_log.iter().all(is_kept) && later.of_log.keys().all(is_expected)
    }
}

fn is_of_log(name: &str) -> bool {
    FileName::parse(name).is_some_and(|name| name.stage == Stage::Live && name.offset.is_some())
}

fn is_swap(name: &str) -> bool {
    FileName::parse(name).is_some_and(|name| name.stage == Stage::Swap)
}

fn offset_of(name: &str) -> i64 {
    FileName::parse(name).and_then(|name| name.offset).unwrap_or(i64::MIN)
}

#[cfg(unix)]
fn inode(metadata: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(unix)]
fn listed_inode(entry: &fs::DirEntry) -> u64 {
    std::os::unix::fs::DirEntryExt::ino(entry)
}

/// Without inode numbers, the time of creation tells two files of one name apart.
#[cfg(not(unix))]
fn inode(metadata: &fs::Metadata) -> u64 {
    let since_epoch =
        metadata.created().ok().and_then(|at| at.duration_since(std::time::UNIX_EPOCH).ok());
    since_epoch.map_or(0, |age| age.as_nanos() as u64)
}

#[cfg(not(unix))]
fn listed_inode(entry: &fs::DirEntry) -> u64 {
    entry.metadata().map_or(0, |metadata| inode(&metadata))
}
