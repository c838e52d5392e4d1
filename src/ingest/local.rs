//! The local filesystem as a [`Tree`].

use std::io;
use std::path::{Path, PathBuf};

use super::batches::Observer;
use super::tally::Tally;
use super::tree::Tree;
use super::{batches, edges};
use crate::format::damage::{Cause, Damage};
use crate::format::index::{OffsetEntry, TimeEntry};
use crate::format::walker::{Event, Walker};
use crate::model::{Coverage, Depth, FileProblem, IndexFacts, Location, LogFacts, Segment, Volume};
use crate::source::folder::{self, Folder};
use crate::source::index_file::{IndexEntry, IndexFile};
use crate::source::window::Window;
use crate::source::{LogWalker, Mount, PartitionFiles};

/// How far into a file of unknown kind to look for a good batch.
const SNIFFED_BYTES: u64 = 4 << 20;

/// A `.log` file to be read, by as many walkers as it takes.
pub struct SegmentFile<'a> {
    files: &'a PartitionFiles<'a>,
    name: String,
    pub size_bytes: u64,
    mtime_ms: Option<i64>,
}

impl<'a> SegmentFile<'a> {
    /// A walker at the start of the file.
    pub fn walker(&self, read_ahead: usize) -> io::Result<LogWalker<'a>> {
        Ok(self.files.open(&self.name)?.walk_in_steps(read_ahead))
    }

    /// An empty tally for this file.
    pub fn tally(&self, depth: Depth) -> Tally {
        Tally::new(depth, self.mtime_ms, self.files.disk().options().decompressed_cap)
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
    /// Opens the indexes of a listed segment, and fills in their facts.
    pub fn new(files: &'a PartitionFiles<'a>, segment: &mut Segment) -> Self {
        let (mut problems, base_offset) = (Vec::new(), segment.base_offset);
        let offsets = open_index(files, base_offset, &mut segment.offset_index, &mut problems);
        let times = open_index(files, base_offset, &mut segment.time_index, &mut problems);
        segment.last_time_entry = times.as_ref().and_then(IndexFile::last);
        let file = SegmentFile {
            files,
            name: segment.log_name(),
            size_bytes: segment.size_bytes,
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

impl Tree for Mount<'_> {
    fn list(&self, dir: &Path) -> io::Result<Folder> {
        Mount::list(self, dir)
    }

    fn small_file(&self, path: &Path) -> Option<io::Result<Vec<u8>>> {
        Some(self.open(path).and_then(|file| file.read_small()))
    }

    fn holds_batches(&self, path: &Path) -> bool {
        let sniff = || {
            let file = self.open(path).ok()?;
            let length = file.length();
            let mut walker = file.clone().walk();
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
        let files = self.partition(dir);
        let open = OpenSegment::new(&files, segment);
        open.read(segment, depth, active, |_| ());
        open.problems
    }

    fn location(&self) -> Location {
        Mount::location(self).clone()
    }

    fn expect(&self, bytes: u64) {
        self.disk().expect(bytes);
    }

    fn identity(&self, dir: &Path) -> PathBuf {
        dir.canonicalize().unwrap_or_else(|_| dir.to_owned())
    }

    fn volume(&self, dir: &Path) -> Option<Volume> {
        folder::volume(dir)
    }

    fn is_locked(&self, log_dir: &Path) -> bool {
        self.disk().notice_broker(log_dir)
    }
}

/// Opens an index that was listed, and completes its `facts`.
fn open_index<'a, E: IndexEntry>(
    files: &PartitionFiles<'a>,
    base_offset: i64,
    facts: &mut Option<IndexFacts>,
    problems: &mut Vec<FileProblem>,
) -> Option<IndexFile<'a, E>> {
    let facts = facts.as_mut()?;
    let index = match facts.size_bytes {
        0 => Ok(IndexFile::from_bytes(Vec::new(), base_offset)),
        _ => files.index(base_offset),
    };
    match index {
        Ok(index) => {
            *facts = index.facts();
            return Some(index);
        }
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        Err(cause) => {
            let path = files.path_of(&E::KIND.name_at(base_offset));
            problems.push(FileProblem::unreadable(&path, Some(E::KIND), cause));
        }
    }
    None
}
