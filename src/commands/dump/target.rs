//! From the paths on the command line to the logs and files to dump.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::temp_folder::TempFolder;
use crate::format::names::{DirName, DirState, FileKind, FileName, Stage};
use crate::format::walker::Walker;
use crate::ingest;
use crate::ingest::locate::{Places, name_of};
use crate::ingest::tree::Tree;
use crate::ingest::{input, stream};
use crate::model::{Depth, Location};
use crate::source::window::Window;
use crate::source::{Disk, LogWalker, Mount, folder};

/// A file to read.
#[derive(Clone, Debug)]
pub struct File {
    pub path: PathBuf,
    /// What the user knows it as, which differs if it came from an archive or a pipe.
    pub shown: PathBuf,
    /// Its length when it was found. What a broker appends later is not dumped.
    pub size_bytes: u64,
    /// The base offset of its segment, if its name gives one.
    pub base_offset: Option<i64>,
}

/// Files of batches that follow one another.
#[derive(Clone, Debug)]
pub struct Log {
    /// The name of the partition directory, if they are in one.
    pub partition: Option<String>,
    pub segments: Vec<File>,
    /// A single file was asked for, and not its directory.
    pub is_one_file: bool,
}

/// Something to dump.
#[derive(Debug)]
pub enum Target {
    Log(Log),
    /// One of Kafka's files that holds no batches.
    SideFile(File, FileKind),
}

/// Sentences for the user about what was found.
#[derive(Debug, Default)]
pub struct Remarks {
    /// What could not be looked into.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

/// All that the paths stand for, in their order.
#[derive(Debug, Default)]
pub struct Found {
    pub targets: Vec<Target>,
    pub remarks: Remarks,
    /// Holds the copies of pipes until the dump ends.
    spools: Vec<TempFolder>,
    /// Holds unpacked archives until the dump ends.
    archives: Vec<Location>,
}

/// Looks at every path before anything is printed, so that a mistyped one costs no time.
pub fn find(paths: &[PathBuf], disk: &Disk, topics: &ingest::Options) -> Result<Found> {
    let mut finder = Finder { disk, topics, found: Found::default() };
    for path in paths {
        if path.as_os_str() == "-" {
            finder.add_pipe(&mut io::stdin().lock(), path)?;
            continue;
        }
        let read = |cause| Error::io("read", path, cause);
        match fs::metadata(path).map_err(read)? {
            metadata if metadata.is_dir() => finder.add_dir(path, path)?,
            metadata if metadata.is_file() => finder.add_file(path, path)?,
            _ => finder.add_pipe(&mut fs::File::open(path).map_err(read)?, path)?,
        }
    }
    let found = finder.found;
    if found.targets.is_empty() && found.remarks.problems.is_empty() {
        return Err(Error::new("there is no partition to dump").with_help(
            "Check --topic. A directory that ends in -delete, -future or -stray is dumped only if \
             it is named itself.",
        ));
    }
    Ok(found)
}

struct Finder<'a> {
    disk: &'a Disk,
    topics: &'a ingest::Options,
    found: Found,
}

impl Finder<'_> {
    fn add_pipe(&mut self, pipe: &mut dyn Read, shown: &Path) -> Result<()> {
        let spooling = |cause| {
            Error::io("keep a copy of", shown, cause)
                .with_help("Set TMPDIR to a folder with room for it.")
        };
        let spool = TempFolder::new().map_err(spooling)?;
        let copy = spool.path().join("input");
        io::copy(pipe, &mut fs::File::create_new(&copy).map_err(spooling)?).map_err(spooling)?;
        self.found.spools.push(spool);
        self.add_file(&copy, shown)
    }

    fn add_file(&mut self, path: &Path, shown: &Path) -> Result<()> {
        let read = |cause| Error::io("read", shown, cause);
        let open = self.disk.open(path).map_err(read)?;
        let name = FileName::parse(&name_of(path));
        let kind = name.map(|name| name.kind);
        let base_offset =
            name.and_then(|name| name.offset).filter(|_| kind != Some(FileKind::MetadataSnapshot));
        let size_bytes = open.length();
        let file = File { path: path.to_owned(), shown: shown.to_owned(), size_bytes, base_offset };
        let dir = dir_of(path);
        self.disk.notice_broker(dir.parent().unwrap_or(&dir));

        if let Some(kind) =
            kind.filter(|kind| !matches!(kind, FileKind::Log | FileKind::MetadataSnapshot))
        {
            self.found.targets.push(Target::SideFile(file, kind));
            return Ok(());
        }
        if name.is_none_or(|name| name.offset.is_none()) && size_bytes > 0 {
            let head = open.read_range(0, stream::SNIFFED_BYTES as usize).map_err(read)?;
            if stream::recognises(&head) {
                return self.add_archive(path, shown);
            } else if !Mount::local(self.disk).holds_batches(path) {
                return Err(no_records(shown));
            }
        }
        let partition = partition_name(&dir);
        self.found.targets.push(Target::Log(Log {
            partition,
            segments: vec![file],
            is_one_file: true,
        }));
        Ok(())
    }

    fn add_archive(&mut self, path: &Path, shown: &Path) -> Result<()> {
        let options =
            ingest::Options { needs_files: true, depth: Some(Depth::Edges), ..self.topics.clone() };
        let captures = input::read(&[path.to_owned()], self.disk, &options)?;
        let problems = captures.iter().flat_map(|capture| &capture.problems);
        self.found
            .remarks
            .problems
            .extend(problems.map(|problem| format!("{}: {}", problem.path, problem.why)));
        let mut dirs = captures.iter().flat_map(|it| &it.brokers).flat_map(|it| &it.dirs);
        let Some(Location::Unpacked(archive)) = dirs.next().map(|dir| &dir.location) else {
            return Err(no_records(shown));
        };
        self.add_dir(archive.folder.path(), shown)?;
        self.found.archives.push(Location::Unpacked(archive.clone()));
        Ok(())
    }

    fn add_dir(&mut self, root: &Path, shown: &Path) -> Result<()> {
        fs::read_dir(root).map_err(|cause| Error::io("list", shown, cause))?;
        let mut places = Places::default();
        places.add_dir(&Mount::local(self.disk), root);
        if places.places.is_empty() {
            return Err(no_records(shown));
        }
        self.found.remarks.problems.extend(
            places.problems.iter().map(|problem| format!("{}: {}", problem.path, problem.why)),
        );
        for place in places.places {
            self.disk.notice_broker(&place.dir);
            let dirs = match place.chosen {
                Some(chosen) => chosen.into_iter().map(|chosen| chosen.path).collect(),
                None => live_partitions(self.disk, &place.dir)
                    .map_err(|cause| Error::io("list", &place.dir, cause))?,
            };
            for dir in dirs {
                let name = DirName::parse(&name_of(&dir));
                if name.is_none_or(|name| self.topics.wants(&name.topic)) {
                    let shown = shown.join(dir.strip_prefix(root).unwrap_or(&dir));
                    self.add_partition(&dir, &shown);
                }
            }
        }
        Ok(())
    }

    fn add_partition(&mut self, dir: &Path, shown: &Path) {
        let partition = partition_name(dir);
        match segments_in(dir, shown, self.disk, &mut self.found.remarks) {
            Ok(segments) => self.found.targets.push(Target::Log(Log {
                partition,
                segments,
                is_one_file: false,
            })),
            Err(cause) => self
                .found
                .remarks
                .problems
                .push(format!("cannot list {}: {cause}", shown.display())),
        }
    }
}

fn no_records(path: &Path) -> Error {
    Error::new(format_args!("{} holds nothing of Kafka's that can be dumped", path.display()))
        .with_help(
            "Give a segment, an index or another of a broker's files, a partition or log \
             directory, or an archive of one. Bundles and listings have no records.",
        )
}

/// The partitions that a broker would serve, by topic and number.
fn live_partitions(disk: &Disk, log_dir: &Path) -> io::Result<Vec<PathBuf>> {
    let named = |dir: String| {
        let name = DirName::parse(&dir).filter(|name| name.state == DirState::Live)?;
        Some((name.topic, name.partition, log_dir.join(dir)))
    };
    let mut dirs: Vec<_> =
        Mount::local(disk).list(log_dir)?.dirs.into_iter().filter_map(named).collect();
    dirs.sort();
    Ok(dirs.into_iter().map(|(_, _, path)| path).collect())
}

/// The segments of a partition directory in order, without leftovers. Those that have been renamed
/// take their place by their first batch.
pub fn segments_in(
    dir: &Path,
    shown: &Path,
    disk: &Disk,
    remarks: &mut Remarks,
) -> io::Result<Vec<File>> {
    let folder = Mount::local(disk).list(dir)?;
    let failures = folder.failures.iter().filter(|(name, _)| name.ends_with(FileKind::Log.name()));
    remarks.problems.extend(
        failures.map(|(name, why)| format!("cannot read {}: {why}", shown.join(name).display())),
    );
    let is_swap = |file: &&folder::FileEntry| {
        FileName::parse(&file.name)
            .is_some_and(|name| (name.kind, name.stage) == (FileKind::Log, Stage::Swap))
    };
    remarks.notes.extend(folder.files.iter().filter(is_swap).map(|file| {
        let path = shown.join(&file.name);
        format!(
            "{} is left out, but may be the only copy of its records. Name it to dump it.",
            path.display()
        )
    }));
    let segment = |entry: folder::FileEntry| {
        let name = FileName::parse(&entry.name)
            .filter(|name| name.kind == FileKind::Log && name.stage == Stage::Live)?;
        let path = dir.join(&entry.name);
        let first_batch = || {
            let mut walker =
                Mount::local(disk).holds_batches(&path).then(|| disk.open(&path).ok())??.walk();
            Some(walker.header_at(0).map_or(i64::MAX, |header| header.base_offset))
        };
        let order = name.offset.or_else(first_batch)?;
        Some((
            order,
            File {
                path,
                shown: shown.join(&entry.name),
                size_bytes: entry.size_bytes,
                base_offset: name.offset,
            },
        ))
    };
    let mut segments: Vec<_> = folder.files.into_iter().filter_map(segment).collect();
    segments.sort_by(|(a, a_file), (b, b_file)| (a, &a_file.path).cmp(&(b, &b_file.path)));
    Ok(segments.into_iter().map(|(_, file)| file).collect())
}

/// The directory that a file is really in, whatever links lead to it.
pub fn dir_of(file: &Path) -> PathBuf {
    let real = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    real.parent().unwrap_or(&real).to_owned()
}

fn partition_name(dir: &Path) -> Option<String> {
    Some(name_of(dir)).filter(|name| DirName::parse(name).is_some())
}

impl File {
    /// Whether it has been appended to since it was found.
    pub fn has_grown(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|now| now.len() > self.size_bytes)
    }

    /// A walk through its batches.
    pub fn walk<'a>(&self, disk: &'a Disk) -> io::Result<LogWalker<'a>> {
        let window = Window::new(disk.open(&self.path)?, self.size_bytes);
        Ok(Walker::new(window, self.size_bytes, self.base_offset))
    }
}
