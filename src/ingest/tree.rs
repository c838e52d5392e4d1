//! What a scan needs from its source, so that a disk, an archive and a listing share one assembly.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use crate::format::checkpoint::Malformed;
use crate::format::index::TimeEntry;
use crate::format::names::FileKind;
use crate::model::{
    Depth, FileProblem, IndexFacts, Location, LogFacts, Partition, Segment, Volume,
};
use crate::source::folder::{FileEntry, Folder};

/// Directories and the files in them.
pub trait Tree: Sync {
    /// What a directory holds.
    fn list(&self, dir: &Path) -> io::Result<Folder>;

    /// The same, for a caller that needs only the names.
    fn outline(&self, dir: &Path) -> io::Result<Folder> {
        self.list(dir)
    }

    /// Runs `work`, whose parallel iterators may have to wait for a disk.
    fn overlap(&self, work: &mut (dyn FnMut() + Send)) {
        work();
    }

    /// The bytes of a checkpoint or the like. `None` if the source has no contents.
    fn small_file(&self, path: &Path) -> Option<io::Result<Vec<u8>>>;

    /// Whether a file that is not named like a segment holds batches.
    fn holds_batches(&self, path: &Path) -> bool;

    /// Fills in what the segments of a listed partition say.
    fn read_segments(&self, partition: &mut Partition, depth: Depth);

    /// Where the files can be opened again.
    fn location(&self) -> Location {
        Location::Nowhere
    }

    /// Announces that this many bytes are about to be read.
    fn expect(&self, _bytes: u64) {}

    /// The one path of a directory that links may give several.
    fn identity(&self, dir: &Path) -> PathBuf {
        dir.to_owned()
    }

    /// The filesystem under a directory.
    fn volume(&self, _dir: &Path) -> Option<Volume> {
        None
    }

    /// Whether a broker is running on a log directory.
    fn is_locked(&self, _log_dir: &Path) -> bool {
        false
    }
}

/// What was learnt from a file as it passed by.
#[derive(Clone, Debug)]
pub enum Content {
    /// Nothing.
    Unread,
    /// All of a small file.
    Bytes(Vec<u8>),
    Log(Box<LogFacts>),
    /// An `.index`; or a `.timeindex`, with its last entry.
    Index(IndexFacts, Option<TimeEntry>),
}

/// A tree whose files were met in any order, and are no longer at hand. Its root is the empty path.
#[derive(Debug, Default)]
pub struct MemoryTree {
    folders: HashMap<PathBuf, MemoryFolder>,
}

#[derive(Debug, Default)]
struct MemoryFolder {
    files: BTreeMap<String, (FileEntry, Content)>,
    dirs: Vec<String>,
}

impl MemoryTree {
    /// Adds a directory and those above it.
    pub fn add_dir(&mut self, dir: &Path) {
        let missing: Vec<&Path> =
            dir.ancestors().take_while(|dir| !self.folders.contains_key(*dir)).collect();
        for dir in missing.into_iter().rev() {
            self.folders.insert(dir.to_owned(), MemoryFolder::default());
            if let (Some(parent), Some(name)) =
                (dir.parent().and_then(|p| self.folders.get_mut(p)), dir.file_name())
            {
                parent.dirs.push(name.to_string_lossy().into_owned());
            }
        }
    }

    /// Adds a file to `dir`, in place of any earlier one of that name.
    pub fn add_file(&mut self, dir: &Path, entry: FileEntry, content: Content) {
        self.add_dir(dir);
        self.folders
            .entry(dir.to_owned())
            .or_default()
            .files
            .insert(entry.name.clone(), (entry, content));
    }

    /// The file at `path`, and what was learnt from it.
    pub fn file(&self, path: &Path) -> Option<&(FileEntry, Content)> {
        self.folders.get(path.parent()?)?.files.get(path.file_name()?.to_str()?)
    }

    /// What was learnt from the file at `path`.
    pub fn content(&self, path: &Path) -> Option<&Content> {
        self.file(path).map(|(_, content)| content)
    }
}

impl Tree for MemoryTree {
    fn list(&self, dir: &Path) -> io::Result<Folder> {
        let folder = self.folders.get(dir).ok_or(io::ErrorKind::NotFound)?;
        let files = folder.files.values().map(|(entry, _)| entry.clone()).collect();
        Ok(Folder { files, dirs: folder.dirs.clone(), ..Folder::default() })
    }

    fn small_file(&self, path: &Path) -> Option<io::Result<Vec<u8>>> {
        let Content::Bytes(bytes) = self.content(path)? else { return None };
        Some(Ok(bytes.clone()))
    }

    fn holds_batches(&self, path: &Path) -> bool {
        matches!(self.content(path), Some(Content::Log(facts)) if facts.first.is_some())
    }

    fn read_segments(&self, partition: &mut Partition, _: Depth) {
        let dir = Path::new(&partition.path);
        partition.segments.iter_mut().for_each(|segment| self.fill_in(dir, segment));
    }
}

impl MemoryTree {
    fn fill_in(&self, dir: &Path, segment: &mut Segment) {
        if let Some(Content::Log(facts)) = self.content(&dir.join(segment.log_name())) {
            segment.log = LogFacts::clone(facts);
        }
        let base_offset = segment.base_offset;
        let index = |kind: FileKind| self.content(&dir.join(kind.name_at(base_offset)));
        if let (Some(own), Some(Content::Index(facts, _))) =
            (&mut segment.offset_index, index(FileKind::OffsetIndex))
        {
            *own = *facts;
        }
        if let (Some(own), Some(Content::Index(facts, last))) =
            (&mut segment.time_index, index(FileKind::TimeIndex))
        {
            (*own, segment.last_time_entry) = (*facts, *last);
        }
    }
}

/// Reads and parses the small file of a kind in `dir`, and notes why if that fails.
pub fn read_small<T>(
    tree: &dyn Tree,
    dir: &Path,
    kind: FileKind,
    parse: fn(&[u8]) -> Result<T, Malformed>,
    problems: &mut Vec<FileProblem>,
) -> Option<T> {
    let path = dir.join(kind.name());
    match tree.small_file(&path)?.map(|bytes| parse(&bytes)) {
        Ok(Ok(parsed)) => return Some(parsed),
        Ok(Err(fault)) => problems.push(FileProblem::malformed(
            &path,
            Some(kind),
            Some(fault.position),
            fault.why,
        )),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        Err(cause) => problems.push(FileProblem::unreadable(&path, Some(kind), cause)),
    }
    None
}
