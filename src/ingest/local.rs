//! The local filesystem as a [`Tree`].

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::batches::{self, Observer};
use super::edges;
use super::running::{confirm_damage, read_consistently};
use super::segment_file::SegmentFile;
use super::tree::Tree;
use crate::format::damage::{Cause, Damage};
use crate::format::index::{OffsetEntry, TimeEntry};
use crate::format::walker::{Event, Walker};
use crate::model::{
    Coverage, Depth, FileProblem, IndexFacts, Location, LogFacts, Partition, Segment, Volume,
};
use crate::source::folder::{self, Folder};
use crate::source::index_file::{IndexEntry, IndexFile};
use crate::source::window::{CHUNK, Window};
use crate::source::{Mount, PartitionFiles};

/// How far into a file of unknown kind to look for a good batch.
const SNIFFED_BYTES: u64 = 4 << 20;

/// A segment whose indexes are open.
pub struct OpenSegment<'a> {
    files: &'a PartitionFiles<'a>,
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
        Self { files, offsets, times, problems }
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
        if depth == Depth::Edges && segment.size_bytes == 0 {
            segment.log = LogFacts { coverage: Coverage::Edges, ..LogFacts::default() };
            return Vec::new();
        }
        // The indexes were opened first. If the log is still the listed one, they belong to it.
        let file = match self.files.open_segment(segment) {
            Ok(file) => SegmentFile { size_bytes: file.length(), file },
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Vec::new(),
            Err(cause) => {
                let cause = Cause::ReadFailed { why: cause.to_string() };
                let damage = vec![Damage::at(0, segment.size_bytes, cause, None)];
                segment.log = LogFacts { damage, ..LogFacts::default() };
                return Vec::new();
            }
        };
        let is_growing = active && self.files.is_live();
        let may_trust = depth == Depth::Edges && (active || !segment.has_padded_index());
        let edges = self.offsets.as_ref().filter(|_| may_trust).and_then(|index| {
            // A broker may have added index entries since the file's length was taken.
            let (entry, time_entry) = if is_growing {
                let entry = index.last_where(|entry| entry.position < file.size_bytes);
                (entry, self.time_entry_up_to(entry.map(|entry| entry.offset)))
            } else {
                (index.last(), segment.last_time_entry)
            };
            edges::read(&file, index, entry, time_entry, active)
        });
        let (facts, observed) = match edges {
            Some(facts) => (facts, Vec::new()),
            None => batches::read(&file, self.offsets.as_ref(), depth, observer),
        };
        segment.log = facts;
        confirm_damage(self.files, &file.file, segment);
        if is_growing {
            segment.last_time_entry = self.time_entry_up_to(segment.log.last_offset);
        }
        observed
    }

    fn time_entry_up_to(&self, offset: Option<i64>) -> Option<TimeEntry> {
        self.times.as_ref()?.last_where(|entry| Some(entry.offset) <= offset)
    }
}

impl Tree for Mount<'_> {
    fn list(&self, dir: &Path) -> io::Result<Folder> {
        Mount::list(self, dir)
    }

    fn outline(&self, dir: &Path) -> io::Result<Folder> {
        Mount::outline(self, dir)
    }

    fn overlap(&self, work: &mut (dyn FnMut() + Send)) {
        self.disk().overlap(work);
    }

    fn small_file(&self, path: &Path) -> Option<io::Result<Vec<u8>>> {
        Some(self.open(path).and_then(|file| file.read_small()))
    }

    fn holds_batches(&self, path: &Path) -> bool {
        let sniff = || {
            let file = self.open(path).ok()?;
            let length = file.length();
            // A text file of any size is given up on quickly, and a huge first batch still counts.
            let first = file
                .clone()
                .walk_in_steps(4096)
                .header_at(0)
                .map_or(0, |header| header.size_bytes as u64);
            let length = length.min(SNIFFED_BYTES + if first <= length { first } else { 0 });
            // The header of every batch has a zero byte, and text has none.
            let mut bytes = BufReader::with_capacity(CHUNK / 4, file.clone().reader().take(length));
            let before_zero = bytes.skip_until(0).ok()? as u64;
            if before_zero == length {
                return None;
            }
            let mut walker = Walker::new(Window::new(file, length), length, None);
            while !matches!(walker.next_event()?, Event::Batch(_)) {}
            Some(())
        };
        sniff().is_some()
    }

    fn read_segments(&self, partition: &mut Partition, depth: Depth) {
        read_consistently(self.partition(&partition.path), partition, |files, partition| {
            let (count, only) = (partition.segments.len(), &partition.only_segments);
            let read = |(index, segment): (usize, &mut Segment)| {
                let chosen = only.as_ref().is_none_or(|only| only.contains(&segment.base_offset));
                let open = OpenSegment::new(files, segment);
                open.read(
                    segment,
                    if chosen { depth } else { Depth::Edges },
                    index + 1 == count,
                    |_| (),
                );
                open.problems
            };
            let segments = partition.segments.par_iter_mut().with_max_len(4).enumerate();
            partition.problems.par_extend(segments.flat_map_iter(read));
        });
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
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => files.note_change(),
        Err(cause) => {
            let path = files.path_of(&E::KIND.name_at(base_offset));
            problems.push(FileProblem::unreadable(&path, Some(E::KIND), cause));
        }
    }
    None
}
