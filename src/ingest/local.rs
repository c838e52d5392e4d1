//! The local filesystem as a [`Tree`].

use std::io;
use std::path::{Path, PathBuf};

use super::batches::Observer;
use super::tally::Tally;
use super::tree::Tree;
use super::{batches, edges};
use crate::format::damage::{Cause, Damage};
use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::format::names::FileKind;
use crate::format::walker::{Event, Walker};
use crate::model::{Coverage, Depth, FileProblem, IndexFacts, LogFacts, Segment, Volume};
use crate::source::folder::{self, Folder};
use crate::source::index_file::IndexFile;
use crate::source::window::Window;
use crate::source::{Disk, LogWalker};

/// How far into a file of unknown kind to look for a good batch.
const SNIFFED_BYTES: u64 = 4 << 20;

/// A `.log` file to be read, by as many walkers as it takes.
pub struct SegmentFile<'a> {
    disk: &'a Disk,
    path: PathBuf,
    pub size_bytes: u64,
    base_offset: Option<i64>,
    mtime_ms: Option<i64>,
}

impl<'a> SegmentFile<'a> {
    /// A walker at the start of the file.
    pub fn walker(&self, read_ahead: usize) -> io::Result<LogWalker<'a>> {
        let window = Window::new(self.disk.open(&self.path)?, self.size_bytes);
        Ok(Walker::new(window.with_read_ahead(read_ahead), self.size_bytes, self.base_offset))
    }

    /// An empty tally for this file.
    pub fn tally(&self, depth: Depth) -> Tally {
        Tally::new(depth, self.mtime_ms, self.disk.options().decompressed_cap)
    }
}

/// A segment whose indexes are open.
pub struct OpenSegment<'a> {
    file: SegmentFile<'a>,
    pub offsets: Option<IndexFile<'a, OffsetEntry>>,
    pub times: Option<IndexFile<'a, TimeEntry>>,
    /// The indexes that could not be opened.
    pub problems: Vec<FileProblem>,
}

impl<'a> OpenSegment<'a> {
    /// Opens the indexes of a listed segment in `dir`, and fills in their facts.
    pub fn new(disk: &'a Disk, dir: &Path, segment: &mut Segment) -> Self {
        let mut problems = Vec::new();
        let base_offset = segment.base_offset;
        let path = |kind: FileKind| (dir.join(kind.name_at(base_offset)), kind);
        let offsets = open_index(
            disk,
            path(FileKind::OffsetIndex),
            base_offset,
            &mut segment.offset_index,
            &mut problems,
        );
        let times = open_index(
            disk,
            path(FileKind::TimeIndex),
            base_offset,
            &mut segment.time_index,
            &mut problems,
        );
        segment.last_time_entry = times.as_ref().and_then(IndexFile::last);
        let file = SegmentFile {
            disk,
            path: dir.join(segment.log_name()),
            size_bytes: segment.size_bytes,
            base_offset: segment.file_name.is_none().then_some(base_offset),
            mtime_ms: segment.mtime_ms,
        };
        Self { file, offsets, times, problems }
    }

    /// Fills in the facts of the `.log` file. If that takes a whole walk, returns what the observers
    /// of its parts saw: see [`batches::read`].
    pub fn read<O: Observer>(
        &self,
        segment: &mut Segment,
        depth: Depth,
        active: bool,
        observer: impl Fn(u64) -> O + Sync,
    ) -> Vec<O::Output> {
        let (file, offsets) = (&self.file, self.offsets.as_ref());
        let trusted =
            offsets.filter(|_| depth == Depth::Edges && (active || !segment.has_padded_index()));
        let edges =
            trusted.and_then(|index| edges::read(file, index, segment.last_time_entry, active));
        let result = match edges {
            Some(facts) => Ok((facts, Vec::new())),
            None if depth == Depth::Edges && file.size_bytes == 0 => {
                Ok((file.tally(depth).finish(Coverage::Edges), Vec::new()))
            }
            None => batches::read(file, offsets, depth, observer),
        };
        match result {
            Ok((facts, observed)) => {
                segment.log = facts;
                return observed;
            }
            // A broker has deleted it since it was listed.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => {
                let cause = Cause::ReadFailed { why: cause.to_string() };
                let damage = vec![Damage::at(0, file.size_bytes, cause, None)];
                segment.log = LogFacts { damage, ..LogFacts::default() };
            }
        }
        Vec::new()
    }
}

impl Tree for Disk {
    fn list(&self, dir: &Path) -> io::Result<Folder> {
        folder::list(dir)
    }

    fn small_file(&self, path: &Path) -> Option<io::Result<Vec<u8>>> {
        Some(self.read_small(path))
    }

    fn holds_batches(&self, path: &Path) -> bool {
        let sniff = || {
            let file = self.open(path).ok()?;
            let length = file.length().ok()?;
            let mut walker = self.walk(path).ok()?;
            // A text file of any size is given up on quickly, and a huge first batch still counts.
            let first = walker.header_at(0).map_or(0, |header| header.size_bytes as u64);
            let length = length.min(SNIFFED_BYTES + if first <= length { first } else { 0 });
            let mut walker = Walker::new(Window::new(file, length), length, None);
            while !matches!(walker.next_event()?, Event::Batch(_)) {}
            Some(())
        };
        sniff().is_some()
    }

    fn read_segment(
        &self,
        dir: &Path,
        segment: &mut Segment,
        depth: Depth,
        active: bool,
    ) -> Vec<FileProblem> {
        let open = OpenSegment::new(self, dir, segment);
        open.read(segment, depth, active, |_| ());
        open.problems
    }

    fn expect(&self, bytes: u64) {
        Disk::expect(self, bytes);
    }

    fn identity(&self, dir: &Path) -> PathBuf {
        dir.canonicalize().unwrap_or_else(|_| dir.to_owned())
    }

    fn volume(&self, dir: &Path) -> Option<Volume> {
        folder::volume(dir)
    }

    fn is_locked(&self, log_dir: &Path) -> bool {
        self.notice_broker(log_dir)
    }
}

/// Opens an index that was listed, and completes its `facts`.
fn open_index<'a, E: Entry>(
    disk: &'a Disk,
    (path, kind): (PathBuf, FileKind),
    base_offset: i64,
    facts: &mut Option<IndexFacts>,
    problems: &mut Vec<FileProblem>,
) -> Option<IndexFile<'a, E>> {
    let facts = facts.as_mut()?;
    match IndexFile::open_sized(disk, &path, base_offset, facts.size_bytes) {
        Ok(index) => {
            *facts = index.facts();
            return Some(index);
        }
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        Err(cause) => problems.push(FileProblem::unreadable(&path, Some(kind), cause)),
    }
    None
}
