//! Learns the facts of each member as it passes, in any order and without a temporary file.

use std::io::Read;
use std::path::Path;

use super::Source;
use super::internal::InternalLogs;
use super::sink::{MAX_PROBLEMS, Sink, file_name};
use crate::base::error::Result;
use crate::base::units::MIB;
use crate::format::damage::Cause;
use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::format::names::{FileKind, FileName, Stage};
use crate::format::walker::Event;
use crate::ingest::locate::Places;
use crate::ingest::tally::Tally;
use crate::ingest::timeline::TimelineBuilder;
use crate::ingest::tree::{Content, MemoryTree};
use crate::ingest::{Options, assemble};
use crate::model::{Capture, Coverage, Depth, FileProblem, IndexFacts, LogFacts, Origin};
use crate::source::archive::{Body, Kind, Member};
use crate::source::folder::FileEntry;

/// The most that is kept of checkpoint files and their like, all together.
const SMALL_FILES_BYTES: u64 = 64 * MIB;

/// An archive's files, as far as they have passed.
pub struct InMemory<'a> {
    source: Source<'a>,
    /// Every byte passes by anyway, so nothing is gained by reading only the edges.
    depth: Depth,
    tree: MemoryTree,
    internal: InternalLogs<'a>,
    small_bytes_left: u64,
    problems: Vec<FileProblem>,
}

impl<'a> InMemory<'a> {
    /// An archive of which nothing has passed yet.
    pub fn new(source: Source<'a>) -> Self {
        let mut tree = MemoryTree::default();
        tree.add_dir(source.name);
        Self {
            source,
            depth: source.options.depth.unwrap_or(Depth::Batches).max(Depth::Batches),
            tree,
            internal: InternalLogs::new(source),
            small_bytes_left: SMALL_FILES_BYTES,
            problems: Vec::new(),
        }
    }

    fn content(&mut self, path: &Path, mtime_ms: Option<i64>, body: &mut Body<'_>) -> Content {
        let name = file_name(path).filter(|name| name.stage == Stage::Live);
        let Some(FileName { kind, offset, .. }) = name.filter(|_| self.source.needs(path)) else {
            return Content::Unread;
        };
        let content = match (kind, offset) {
            (FileKind::Log, _) => return Content::Log(Box::new(self.log(path, mtime_ms, body))),
            (FileKind::MetadataSnapshot, _) => {
                self.internal.read(path, body, &mut |_| {});
                Content::Unread
            }
            (FileKind::OffsetIndex, Some(base)) => {
                Content::Index(index::<OffsetEntry>(body, base).0, None)
            }
            (FileKind::TimeIndex, Some(base)) => {
                let (facts, last) = index::<TimeEntry>(body, base);
                Content::Index(facts, last)
            }
            _ if kind.is_numbered() => Content::Unread,
            _ => self.small_file(path, kind, body),
        };
        if body.is_whole() { content } else { Content::Unread }
    }

    fn log(&mut self, path: &Path, mtime_ms: Option<i64>, body: &mut Body<'_>) -> LogFacts {
        let length = body.length();
        let mut tally =
            Tally::new(self.depth, mtime_ms, self.source.disk.options().decompressed_cap);
        let mut timeline = self.source.options.timelines.then(|| TimelineBuilder::new(length));
        let follows_batches = timeline.is_some();
        let mut note = |event: &Event<'_>| {
            if let (Some(timeline), Event::Batch(batch)) = (&mut timeline, event) {
                timeline.batch(
                    batch.header.max_timestamp,
                    batch.position,
                    batch.bytes.len() as u64,
                );
            }
            tally.note(event, length);
        };
        if !self.internal.read(path, body, &mut note) {
            let mut walker = self.source.walker(path, body);
            if follows_batches {
                walker.for_each(|step| step.for_each(&mut note));
            } else {
                tally.walk(&mut walker, length);
            }
        }
        let mut facts = tally.finish(Coverage::Whole);
        facts.timeline =
            timeline.and_then(|it| it.finish(length.saturating_sub(facts.padding_bytes)));
        if !body.is_whole() {
            // The end that is missing is the archive's, and the broker's file may be sound.
            facts.padding_bytes = 0;
            facts.damage.pop_if(|damage| damage.cause == Cause::TornTail);
            if facts.first.is_none() {
                return LogFacts::default();
            }
        }
        facts
    }

    fn small_file(&mut self, path: &Path, kind: FileKind, body: &mut Body<'_>) -> Content {
        let Some(left) = self.small_bytes_left.checked_sub(body.length()) else {
            self.problem(path, Some(kind), "it is far larger than any such file of Kafka's");
            return Content::Unread;
        };
        self.small_bytes_left = left;
        let mut bytes = Vec::with_capacity(body.length() as usize);
        body.read_to_end(&mut bytes).map_or(Content::Unread, |_| Content::Bytes(bytes))
    }

    fn problem(&mut self, path: &Path, kind: Option<FileKind>, why: &str) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(FileProblem::unreadable(path, kind, why));
        }
    }
}

impl Sink for InMemory<'_> {
    fn add(&mut self, member: &Member, body: &mut Body<'_>) -> Result<()> {
        let path = self.source.name.join(&member.path);
        let (Some(dir), Some(name)) = (path.parent(), member.path.file_name()) else {
            return Ok(());
        };
        let (size_bytes, content) = match &member.kind {
            Kind::Directory => {
                self.tree.add_dir(&path);
                return Ok(());
            }
            Kind::Symlink => return Ok(()),
            Kind::File => (body.length(), self.content(&path, member.mtime_ms, body)),
            Kind::HardLink(target) => match self.tree.file(&self.source.name.join(target)) {
                Some((entry, Content::Bytes(_))) if entry.size_bytes > self.small_bytes_left => {
                    (entry.size_bytes, Content::Unread)
                }
                Some((entry, content)) => {
                    if let Content::Bytes(_) = content {
                        self.small_bytes_left -= entry.size_bytes;
                    }
                    (entry.size_bytes, content.clone())
                }
                None => {
                    self.problem(&path, None, "it is a link to a file that is not in the archive");
                    return Ok(());
                }
            },
        };
        let name = name.to_string_lossy().into_owned();
        let entry =
            FileEntry { name, size_bytes, allocated_bytes: None, mtime_ms: member.mtime_ms };
        self.tree.add_file(dir, entry, content);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Capture {
        let Self { source, depth, tree, mut internal, problems, .. } = *self;
        let mut places = Places::default();
        places.problems = problems;
        places.add_dir(&tree, source.name);
        let options = Options { depth: Some(depth), ..source.options.clone() };
        assemble::capture(&tree, places, Origin::Archive, &options, |dirs, broker| {
            internal.complete(dirs, broker);
        })
    }
}

/// The shape of an index and its last entry, which is the last slot that is not all zeros.
fn index<E: Entry>(body: &mut Body<'_>, base_offset: i64) -> (IndexFacts, Option<E>) {
    let (size_bytes, size) = (body.length(), E::SIZE as u64);
    let slots = size_bytes / size;
    let (mut entries, mut last) = (0, vec![0; E::SIZE]);
    let mut buffer = vec![0; size_bytes.min(64 << 10) as usize];
    while let (position, read @ 1..) = body.next_stored(&mut buffer) {
        let bytes = &buffer[..(slots * size).saturating_sub(position).min(read as u64) as usize];
        let Some(end) = last_nonzero(bytes) else { continue };
        // A slot can straddle two reads, or a hole and a read.
        let slot = (position + end as u64) / size;
        if slot + 1 != entries {
            entries = slot + 1;
            last.fill(0);
        }
        let from = (slot * size).saturating_sub(position) as usize;
        let into = (position + from as u64 - slot * size) as usize;
        last[into..=into + end - from].copy_from_slice(&bytes[from..=end]);
    }
    let facts = IndexFacts { size_bytes, entries: Some(entries), padded: entries < slots };
    (facts, E::parse(&last, base_offset).filter(|_| entries > 0))
}

fn last_nonzero(bytes: &[u8]) -> Option<usize> {
    const STEP: usize = 512;
    let block = bytes.chunks(STEP).rposition(|block| block != &[0; STEP][..block.len()])?;
    let end = bytes.len().min((block + 1) * STEP);
    bytes[..end].iter().rposition(|byte| *byte != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_may_arrive_in_pieces() {
        let entries = [(1_000_000_000_000, 7), (1_000_000_000_256, 256)];
        let mut bytes = Vec::new();
        for (timestamp, offset) in entries {
            TimeEntry { timestamp, offset }.encode(0, &mut bytes);
        }
        bytes.resize(10 * TimeEntry::SIZE + 5, 0);
        for cut in 1..bytes.len() {
            let mut pieces = bytes[..cut].chain(&bytes[cut..]);
            let (facts, last) =
                index::<TimeEntry>(&mut Body::plain(&mut pieces, bytes.len() as u64), 0);
            assert_eq!((facts.entries, facts.padded), (Some(2), true), "cut at {cut}");
            assert_eq!(last.map(|entry| (entry.timestamp, entry.offset)), Some(entries[1]));
        }
    }
}
