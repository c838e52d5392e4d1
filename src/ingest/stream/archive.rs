//! An archive as a capture: read as it passes, or unpacked for a command that needs the files.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::in_memory::InMemory;
use super::sink::{MAX_PROBLEMS, Sink, dir_name, file_name};
use super::unpacked::Unpacked;
use super::{Source, unreadable};
use crate::base::error::{Error, Result};
use crate::base::text::grouped;
use crate::base::units::SECOND;
use crate::format::names::{DirName, FileKind, FileName, SCHEMAS_TOPIC};
use crate::format::schema::InternalTopic;
use crate::format::walker::{OwnedInput, Walker};
use crate::ingest::attachments::{MAX_FILES, of_found};
use crate::ingest::locate::is_candidate;
use crate::model::{Broker, Capture, FileProblem, Origin};
use crate::source::archive::{Body, Flaw, Kind, Member, Visitor};
use crate::source::folder::is_kafkas;
use crate::source::window::Window;

/// Each member costs memory, so an archive is followed no further than this. A broker with 4,000
/// partitions of 100 segments has fewer.
const MAX_MEMBERS: u64 = 2_000_000;
/// Most tar files keep mtimes to one second, and zip files to two.
const MTIME_STEP_MS: i64 = 2 * SECOND;
/// The endings that a compressed or packed file's name has on top of its content's.
const ENDINGS: [&str; 7] = [".gz", ".zst", ".zstd", ".tgz", ".tzst", ".tar", ".zip"];

impl Source<'_> {
    /// Reads the archive whose members `read` gives.
    pub(super) fn archive(
        self,
        read: impl FnOnce(&mut Visitor<'_>) -> Result<Option<Flaw>>,
    ) -> Result<Capture> {
        let mut sink: Box<dyn Sink + '_> = match self.options.needs_files {
            true => Box::new(Unpacked::new(self)?),
            false => Box::new(InMemory::new(self)),
        };
        let (mut members, mut newest_ms) = (0, None);
        let mut links = Vec::new();
        let mut found = Vec::new();
        let flaw = read(&mut |member, body| {
            members += 1;
            if members > MAX_MEMBERS {
                return Err(self.too_many_members());
            }
            if member.kind == Kind::File && file_name(&member.path).is_some() {
                newest_ms = newest_ms.max(member.mtime_ms);
            }
            if member.kind == Kind::Symlink && links.len() < MAX_PROBLEMS {
                links.extend(self.link_problem(&member.path));
            }
            if member.kind == Kind::File && found.len() < MAX_FILES && is_attachment(&member.path) {
                found.extend(of_found(&self.name.join(&member.path), body, self.options));
                return Ok(());
            }
            sink.add(&self.placed(member), body)
        })?;
        let mut capture = Capture { attachments: found, ..sink.finish() };
        if capture.brokers.is_empty() && !capture.attachments.iter().any(|it| it.is_used()) {
            return Err(self.holds_nothing(flaw));
        }
        let problem = |flaw| FileProblem::malformed(self.name, None, None, describe(&flaw));
        capture.problems.extend(flaw.map(problem).into_iter().chain(links));
        let captured_ms = newest_ms.map(|newest_ms| time_of_capture(&capture, newest_ms));
        Ok(Capture { origin: Origin::Archive, captured_ms, ..capture })
    }

    /// Reads a stream of batches as the one file of an archive. It has no mtime but the clock's.
    pub(super) fn segment(self, reader: &mut dyn Read) -> Result<Capture> {
        let stem = self.stem();
        let is_log = FileName::parse(&stem).is_some_and(|name| name.kind == FileKind::Log);
        let path = PathBuf::from(if is_log { stem.as_str() } else { "segment.log" });
        let mut sink = Box::new(Unpacked::new(self)?);
        let member = Member { path, kind: Kind::File, mtime_ms: None };
        sink.add(&member, &mut Body::plain(reader, u64::MAX))?;
        let capture = sink.finish();
        if capture.brokers.is_empty() {
            return Err(self.holds_nothing(None));
        }
        Ok(Capture { origin: Origin::Archive, ..capture })
    }

    /// A walk through the member at `path`.
    pub(super) fn walker(self, path: &Path, body: &mut Body<'_>) -> Walker<impl OwnedInput> {
        let (length, base_offset) = (body.length(), file_name(path).and_then(|name| name.offset));
        Walker::new(Window::new(body, length), length, base_offset)
            .with_cap(self.disk.options().decompressed_cap)
    }

    /// Whether a member bears on the answer: it was asked for, or is of an internal topic that
    /// describes the others.
    pub(super) fn needs(self, path: &Path) -> bool {
        // A log directory can be named like a partition, as `data-0` is.
        let is_brokers = file_name(path)
            .is_some_and(|name| name.kind.marks_log_dir() || name.kind == FileKind::CleanShutdown);
        let describes = |topic: &str| {
            [
                InternalTopic::ClusterMetadata,
                InternalTopic::ConsumerOffsets,
                InternalTopic::RemoteLogMetadata,
                InternalTopic::TransactionState,
            ]
            .iter()
            .any(|it| it.name() == topic)
        };
        is_brokers
            || dir_name(path).is_none_or(|DirName { topic, .. }| {
                self.options.wants(&topic)
                    || describes(&topic)
                    || (self.options.needs_files && topic == SCHEMAS_TOPIC)
            })
    }

    /// The problem with a symbolic link that stands for a partition or a file that is needed.
    fn link_problem(self, path: &Path) -> Option<FileProblem> {
        let name = path.file_name()?.to_str()?;
        let why = "the archive holds only a symbolic link to it (tar follows links with -h)";
        (is_kafkas(name) && self.needs(path) && self.needs(&path.join(name)))
            .then(|| FileProblem::unreadable(&self.name.join(path), None, why))
    }

    /// The archive's name without its directory and endings.
    fn stem(self) -> String {
        let name = self.name.file_name().unwrap_or_default().to_string_lossy();
        let mut stem = &*name;
        while let Some(shorter) = ENDINGS.iter().find_map(|ending| stem.strip_suffix(ending)) {
            stem = shorter;
        }
        // It becomes the name of a directory, which `..` is not.
        if stem.trim_matches('.').is_empty() { "partition" } else { stem }.to_owned()
    }

    /// Gives the bare files of a partition the directory that the archive is named after, as in
    /// `orders-0.tar.gz`.
    fn placed(self, member: &Member) -> Member {
        let place = |path: &Path| {
            let is_partitions = |name: FileName| {
                name.offset.is_some() || !(name.kind.is_numbered() || name.kind.marks_log_dir())
            };
            let is_bare =
                path.parent() == Some(Path::new("")) && file_name(path).is_some_and(is_partitions);
            if is_bare { Path::new(&self.stem()).join(path) } else { path.to_owned() }
        };
        let kind = match &member.kind {
            Kind::Directory | Kind::Symlink => return member.clone(),
            Kind::File => Kind::File,
            Kind::HardLink(target) => Kind::HardLink(place(target)),
        };
        Member { path: place(&member.path), kind, mtime_ms: member.mtime_ms }
    }

    fn too_many_members(self) -> Error {
        let (name, most) = (self.name.display(), grouped(MAX_MEMBERS));
        Error::new(format_args!("{name} has more than {most} members"))
            .with_help("Unpack it, and give klogscan the directory.")
    }

    fn holds_nothing(self, flaw: Option<Flaw>) -> Error {
        match flaw {
            Some(flaw) => unreadable(self.name, flaw.cause),
            None => Error::new(format_args!("{} holds nothing of Kafka's", self.name.display()))
                .with_help(
                    "Pack a partition directory (such as orders-0) or a whole log directory. If \
                     that is a symbolic link, tar needs -h to follow it.",
                ),
        }
    }
}

/// Whether a member is read as a log, settings or tool output. A member can be read only once,
/// so one that is named after an offset is taken for a segment.
fn is_attachment(path: &Path) -> bool {
    is_candidate(path) && file_name(path).is_none_or(|name| name.offset.is_none())
}

/// The newest mtime; or a record's timestamp, if that shows the mtime to have been rounded down.
fn time_of_capture(capture: &Capture, newest_mtime_ms: i64) -> i64 {
    let is_rounded = newest_mtime_ms % SECOND == 0;
    let latest_ms = newest_mtime_ms.saturating_add(if is_rounded { MTIME_STEP_MS } else { 0 });
    let partitions = capture.brokers.iter().flat_map(Broker::partitions);
    let stamps = partitions.filter_map(|(_, held)| held.segments.last()?.max_timestamp());
    stamps.filter(|stamp| *stamp < latest_ms).fold(newest_mtime_ms, i64::max)
}

fn describe(flaw: &Flaw) -> String {
    let place = flaw.member.as_ref().map_or(String::new(), |at| format!(" in {}", at.display()));
    match flaw.cause.kind() {
        std::io::ErrorKind::UnexpectedEof => format!("it is cut off{place}"),
        _ => format!("it cannot be read{place}: {}", flaw.cause),
    }
}
