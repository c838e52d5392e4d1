//! From the paths on the command line to the logs and files to dump.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, slice};

use super::stream::Blocking;
use crate::base::error::{Error, Result};
use crate::base::input::is_stdin;
use crate::base::temp_folder::TempFolder;
use crate::format::names::{
    DirName, DirState, FileKind, FileName, REMOTE_INDEX_CACHE, Stage, is_tier_state,
};
use crate::format::schema::InternalTopic;
use crate::ingest::locate::{Places, name_of};
use crate::ingest::schemas::Schemas;
use crate::ingest::sniff::{SNIFFED_BYTES, recognises};
use crate::ingest::tree::Tree;
use crate::ingest::{self, input};
use crate::model::{Depth, FileProblem};
use crate::source::folder::FileEntry;
use crate::source::{Disk, DiskFile, Mount, PartitionFiles};

/// A file to read.
#[derive(Clone, Debug)]
pub struct File<'a> {
    pub mount: Mount<'a>,
    pub path: PathBuf,
    /// What the user knows it as, which differs from `path` for a pipe.
    pub shown: PathBuf,
    /// The base offset of its segment, if its name gives one.
    pub base_offset: Option<i64>,
}

impl<'a> File<'a> {
    /// Opens it for reading.
    pub fn open(&self) -> io::Result<DiskFile<'a>> {
        self.mount.open(&self.path)
    }

    /// Its name in [`Self::directory`].
    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    /// The directory that its path names, where its indexes are.
    pub fn directory(&self) -> PartitionFiles<'a> {
        self.mount.partition(self.path.parent().unwrap_or(&self.path))
    }
}

/// Files of batches that follow one another.
#[derive(Clone, Debug)]
pub struct Log<'a> {
    /// The name of the partition directory, if they are in one.
    pub partition: Option<String>,
    pub segments: Vec<File<'a>>,
    /// A single file was asked for, and not its directory.
    pub is_one_file: bool,
}

impl Log<'_> {
    /// Whether the log once had records before its first segment.
    pub fn starts_late(&self) -> bool {
        self.segments.first().and_then(|it| it.base_offset) > Some(0)
    }
}

/// Something to dump.
#[derive(Debug)]
pub enum Target<'a> {
    Log(Log<'a>),
    /// One of Kafka's files that holds no batches.
    SideFile(File<'a>, FileKind),
}

/// The parts of the input that a dump leaves out.
#[derive(Debug, Default)]
pub struct LeftOut {
    pub unreadable: Vec<FileProblem>,
    /// The cleaner's finished output, which may be the only copy of its records.
    pub swap_files: Vec<PathBuf>,
    /// The number of segments that a broker has deleted, and whose files are still there.
    pub deleted_files: usize,
    /// The number of directories that end in `-delete`, `-future` or `-stray`.
    pub set_aside: usize,
    /// A partition has `.tierstate` files, so its older segments may be in Confluent's remote tier.
    has_confluent_tier_state: bool,
}

/// All that the paths stand for, in their order.
#[derive(Debug, Default)]
pub struct Targets<'a> {
    pub all: Vec<Target<'a>>,
    pub left_out: LeftOut,
    /// The paths from which the input can be read again. A pipe has that of its copy.
    pub stored: Vec<PathBuf>,
    /// The directories that hold the partitions, and so perhaps `_schemas`.
    log_dirs: Vec<(Mount<'a>, PathBuf)>,
    /// Holds the copies of pipes until the dump ends.
    spools: Vec<TempFolder>,
}

impl<'a> Targets<'a> {
    /// Looks at every path before anything is printed, so that a mistyped one costs no time.
    pub fn find(paths: &[PathBuf], disk: &'a Disk, topics: &ingest::Options) -> Result<Self> {
        let (local, mut targets) = (Mount::local(disk), Self::default());
        for path in paths {
            if is_stdin(path) {
                targets.add_pipe(&local, &mut Blocking(io::stdin()), path, topics)?;
                continue;
            }
            let read = |cause| Error::io("read", path, cause);
            let metadata = fs::metadata(path).map_err(read)?;
            targets.stored.extend((metadata.is_dir() || metadata.is_file()).then(|| path.clone()));
            if metadata.is_dir() {
                targets.add_dir(&local, path, path, topics)?;
            } else if metadata.is_file() {
                targets.add_file(&local, path, path, topics)?;
            } else {
                targets.add_pipe(&local, &mut fs::File::open(path).map_err(read)?, path, topics)?;
            }
        }
        if targets.all.is_empty() && targets.left_out.unreadable.is_empty() {
            return Err(Error::new("there is no partition to dump").with_help(
                "Check --topic. A directory that ends in -delete, -future or -stray is dumped only \
                 if you name it.",
            ));
        }
        Ok(targets)
    }

    /// The logs among the targets.
    pub fn logs(&self) -> impl Iterator<Item = &Log<'a>> {
        self.all.iter().filter_map(|it| if let Target::Log(log) = it { Some(log) } else { None })
    }

    /// Whether a broker of the input has a remote tier, Kafka's own or Confluent's.
    pub fn may_be_tiered(&self) -> bool {
        let is_of_tiering = |dir: &String| {
            dir == REMOTE_INDEX_CACHE || dir.starts_with(InternalTopic::RemoteLogMetadata.name())
        };
        let mut listed = self.log_dirs.iter().filter_map(|(mount, dir)| mount.outline(dir).ok());
        self.left_out.has_confluent_tier_state || listed.any(|it| it.dirs.iter().any(is_of_tiering))
    }

    /// The newest mtime of any segment.
    pub fn newest_mtime_ms(&self) -> Option<i64> {
        let segments = self.logs().flat_map(|log| &log.segments);
        segments.filter_map(|file| file.directory().stat(&file.name()).ok()?.mtime_ms).max()
    }

    /// Adds the schemas of every `_schemas` partition in the input or beside it.
    pub fn add_schemas_to(&self, schemas: &mut Schemas) {
        let mut seen = BTreeSet::new();
        for (mount, log_dir) in self.log_dirs.iter().filter(|(_, dir)| seen.insert(dir)) {
            schemas.add_log_dir(mount, log_dir);
        }
    }

    fn add_pipe(
        &mut self,
        local: &Mount<'a>,
        pipe: &mut dyn Read,
        shown: &Path,
        topics: &ingest::Options,
    ) -> Result<()> {
        let spooling = |cause| {
            Error::io("keep a copy of", shown, cause)
                .with_help("Set TMPDIR to a folder with room for it.")
        };
        let spool = TempFolder::new().map_err(spooling)?;
        let copy = spool.path().join("input");
        let mut file = spool.create(|_| fs::File::create_new(&copy)).map_err(spooling)?;
        io::copy(pipe, &mut file).map_err(spooling)?;
        self.spools.push(spool);
        self.stored.push(copy.clone());
        self.add_file(local, &copy, shown, topics)
    }

    fn add_file(
        &mut self,
        local: &Mount<'a>,
        path: &Path,
        shown: &Path,
        topics: &ingest::Options,
    ) -> Result<()> {
        let read = |cause| Error::io("read", shown, cause);
        let name = FileName::parse(&name_of(path));
        let kind = name.map(|name| name.kind);
        let base_offset =
            name.and_then(|name| name.offset).filter(|_| kind != Some(FileKind::MetadataSnapshot));
        let file =
            File { mount: local.clone(), path: path.into(), shown: shown.into(), base_offset };
        let (open, dir) = (file.open().map_err(read)?, dir_of(path));
        let log_dir = dir.parent().unwrap_or(&dir);
        local.disk().notice_broker(log_dir);

        if let Some(kind) =
            kind.filter(|kind| !matches!(kind, FileKind::Log | FileKind::MetadataSnapshot))
        {
            self.all.push(Target::SideFile(file, kind));
            return Ok(());
        }
        if name.is_none_or(|name| name.offset.is_none()) && open.length() > 0 {
            let head = open.read_range(0, SNIFFED_BYTES as usize).map_err(read)?;
            if recognises(&head) {
                return self.add_archive(&file, topics);
            } else if !local.holds_batches(path) {
                return Err(no_records(shown));
            }
        }
        let partition = partition_name(&dir);
        if partition.is_some() {
            self.log_dirs.push((local.clone(), log_dir.to_owned()));
        }
        self.all.push(Target::Log(Log { partition, segments: vec![file], is_one_file: true }));
        Ok(())
    }

    fn add_archive(&mut self, archive: &File<'a>, topics: &ingest::Options) -> Result<()> {
        let File { mount, path, shown, .. } = archive;
        let options =
            ingest::Options { needs_files: true, depth: Some(Depth::Edges), ..topics.clone() };
        let captures = input::read(slice::from_ref(path), mount.disk(), &options)?;
        for problem in captures.iter().flat_map(|capture| &capture.problems) {
            let path = shown_path(problem.path.as_ref(), path, shown).display().to_string();
            self.left_out.unreadable.push(FileProblem { path, ..problem.clone() });
        }
        let mut dirs = captures.iter().flat_map(|it| &it.brokers).flat_map(|it| &it.dirs);
        let unpacked = dirs.next().map(|dir| Mount::of(mount.disk(), dir));
        let unpacked = unpacked.filter(|it| it.exists(path)).ok_or_else(|| no_records(shown))?;
        self.add_dir(&unpacked, path, shown, topics)
    }

    fn add_dir(
        &mut self,
        mount: &Mount<'a>,
        root: &Path,
        shown: &Path,
        topics: &ingest::Options,
    ) -> Result<()> {
        mount.list(root).map_err(|cause| Error::io("list", shown, cause))?;
        let mut places = Places::default();
        places.add_dir(mount, root);
        if places.places.is_empty() && places.problems.is_empty() {
            return Err(no_records(shown));
        }
        self.left_out.unreadable.extend(places.problems);
        for place in places.places {
            // The directory above a bare name is the empty path.
            let log_dir =
                Path::new(if place.dir == Path::new("") { "." } else { "" }).join(place.dir);
            mount.disk().notice_broker(&log_dir);
            let dirs = match place.chosen {
                Some(chosen) => chosen.into_iter().map(|chosen| chosen.path).collect(),
                None => self.live_partitions(mount, &log_dir, topics),
            };
            self.log_dirs.push((mount.clone(), log_dir));
            for dir in dirs {
                if DirName::parse(&name_of(&dir)).is_none_or(|name| topics.wants(&name.topic)) {
                    let shown = shown_path(&dir, root, shown);
                    let segments = segments_in(mount, &dir, &shown, &mut self.left_out);
                    let partition = partition_name(&dir);
                    self.all.push(Target::Log(Log { partition, segments, is_one_file: false }));
                }
            }
        }
        Ok(())
    }

    /// The partitions that a broker would serve, by topic and number.
    fn live_partitions(
        &mut self,
        mount: &Mount<'_>,
        log_dir: &Path,
        topics: &ingest::Options,
    ) -> Vec<PathBuf> {
        let wanted = |dir: &str| DirName::parse(dir).filter(|name| topics.wants(&name.topic));
        let unreadable = &mut self.left_out.unreadable;
        let listed = mount.list(log_dir);
        let folder = listed
            .inspect_err(|cause| unreadable.push(FileProblem::unreadable(log_dir, None, cause)))
            .unwrap_or_default();
        for (dir, why) in folder.failures.iter().filter(|(dir, _)| wanted(dir).is_some()) {
            unreadable.push(FileProblem::unreadable(&log_dir.join(dir), None, why));
        }
        let named = folder.dirs.iter().filter_map(|dir| Some((wanted(dir)?, dir)));
        let (mut live, set_aside): (Vec<_>, Vec<_>) =
            named.partition(|(name, _)| name.state == DirState::Live);
        self.left_out.set_aside += set_aside.len();
        live.sort_by(|(a, _), (b, _)| (&a.topic, a.partition).cmp(&(&b.topic, b.partition)));
        live.into_iter().map(|(_, dir)| log_dir.join(dir)).collect()
    }
}

/// `path`, which is `root` or below it, as it is below `shown`.
fn shown_path(path: &Path, root: &Path, shown: &Path) -> PathBuf {
    path.strip_prefix(root).map_or(path.into(), |below| shown.iter().chain(below).collect())
}

fn no_records(path: &Path) -> Error {
    Error::new(format_args!("{} holds no Kafka files that can be dumped", path.display())).with_help(
        "Give a segment, an index or another of a broker's files, a partition or log directory, or \
         an archive of one. Bundles and listings have no records.",
    )
}

/// The live segments of a partition directory, in order. A segment that someone has renamed takes
/// its place by its first batch.
pub fn segments_in<'a>(
    mount: &Mount<'a>,
    dir: &Path,
    shown: &Path,
    left_out: &mut LeftOut,
) -> Vec<File<'a>> {
    let files = mount.partition(dir);
    let mut unreadable = |path: &Path, why: &dyn ToString| {
        left_out.unreadable.push(FileProblem::unreadable(path, None, why.to_string()))
    };
    let folder = files.list().inspect_err(|cause| unreadable(shown, cause)).unwrap_or_default();
    let log_name = |name: &str| FileName::parse(name).filter(|name| name.kind == FileKind::Log);
    for (name, why) in folder.failures.iter().filter(|(name, _)| log_name(name).is_some()) {
        unreadable(&shown.join(name), why);
    }
    left_out.has_confluent_tier_state |= folder.files.iter().any(|it| is_tier_state(&it.name));
    let mut segments = Vec::new();
    for FileEntry { name, .. } in &folder.files {
        let Some(FileName { stage, offset, .. }) = log_name(name) else { continue };
        let (path, shown) = (files.path_of(name), shown.join(name));
        let first_batch = || match files.walk(name) {
            Ok(_) if !mount.holds_batches(&path) => None,
            opened => {
                let header = opened.ok().and_then(|mut walker| walker.header_at(0));
                Some(header.map_or(i64::MAX, |header| header.base_offset))
            }
        };
        if stage == Stage::Swap {
            left_out.swap_files.push(shown);
        } else if stage == Stage::Deleted {
            left_out.deleted_files += 1;
        } else if stage == Stage::Live
            && let Some(order) = offset.or_else(first_batch)
        {
            segments.push((order, File { mount: mount.clone(), path, shown, base_offset: offset }));
        }
    }
    segments.sort_by(|(a, a_file), (b, b_file)| (a, &a_file.path).cmp(&(b, &b_file.path)));
    segments.into_iter().map(|(_, file)| file).collect()
}

/// The directory that a file is really in, whatever links lead to it.
pub fn dir_of(file: &Path) -> PathBuf {
    let real = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    real.parent().unwrap_or(&real).to_owned()
}

fn partition_name(dir: &Path) -> Option<String> {
    Some(name_of(dir)).filter(|name| DirName::parse(name).is_some())
}
