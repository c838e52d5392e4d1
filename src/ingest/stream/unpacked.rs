//! Unpacks Kafka's files from an archive, and reads them as a directory.

use std::io;
use std::path::Path;

use super::Source;
use super::sink::{MAX_PROBLEMS, Sink, file_name};
use crate::base::error::{Error, Result};
use crate::format::damage::Cause;
use crate::format::names::FileKind;
use crate::format::walker::Event;
use crate::ingest::directories::local;
use crate::ingest::locate::Places;
use crate::model::{Capture, FileProblem};
use crate::source::Mount;
use crate::source::archive::{Body, Kind, Member, Spool};

/// An archive on its way into a temporary folder.
pub struct Unpacked<'a> {
    source: Source<'a>,
    spool: Spool,
    problems: Vec<FileProblem>,
}

impl<'a> Unpacked<'a> {
    /// Makes the folder.
    pub fn new(source: Source<'a>) -> Result<Self> {
        let spool = Spool::new(source.name).map_err(|cause| no_room(source.name, cause))?;
        Ok(Self { source, spool, problems: Vec::new() })
    }

    fn add_file(&mut self, member: &Member, kind: FileKind, body: &mut Body<'_>) -> io::Result<()> {
        self.spool.add_file(&member.path, body, member.mtime_ms)?;
        // A piped segment has no length, and ends where it ends.
        if body.is_whole() || body.length() == u64::MAX {
            return Ok(());
        }
        // What the archive has cut short must not pass for damage on the broker's disk.
        if kind != FileKind::Log {
            return self.spool.vacate(&member.path).map(drop);
        }
        let mount = Mount::new(self.source.disk, self.spool.location());
        let mut walker = mount.open(&self.source.name.join(&member.path))?.walk();
        while let Some(event) = walker.next_event() {
            if let Event::Damage(damage) = event
                && damage.cause == Cause::TornTail
            {
                return self.spool.truncate(&member.path, damage.position, member.mtime_ms);
            }
        }
        Ok(())
    }
}

impl Sink for Unpacked<'_> {
    fn add(&mut self, member: &Member, body: &mut Body<'_>) -> Result<()> {
        let name = file_name(&member.path).filter(|_| self.source.needs(&member.path));
        let written = match (&member.kind, name) {
            (Kind::Directory, _) => self.spool.add_dir(&member.path),
            (Kind::File, Some(name)) => self.add_file(member, name.kind, body),
            (Kind::HardLink(target), Some(_)) => self.spool.add_link(&member.path, target),
            (Kind::Symlink, _) | (_, None) => Ok(()),
        };
        let Err(cause) = written else { return Ok(()) };
        if matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) {
            return Err(no_room(self.source.name, cause));
        }
        if self.problems.len() < MAX_PROBLEMS {
            let path = self.source.name.join(&member.path);
            self.problems.push(FileProblem::unreadable(&path, None, cause));
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Capture {
        let Source { name, disk, options } = self.source;
        let mount = Mount::new(disk, self.spool.location());
        let mut places = Places::default();
        places.problems = self.problems;
        places.add_dir(&mount, name);
        let mut capture = local(places, &mount, options);
        // The blocks and the free space of the temporary folder say nothing of the broker's disk.
        for dir in capture.brokers.iter_mut().flat_map(|broker| &mut broker.dirs) {
            (dir.volume, dir.usage.allocated_bytes) = (None, None);
            for partition in &mut dir.partitions {
                partition.usage.allocated_bytes = None;
                partition.leftovers.iter_mut().for_each(|left| left.usage.allocated_bytes = None);
            }
        }
        capture
    }
}

fn no_room(name: &Path, cause: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::new(format_args!("cannot unpack {} in {}: {cause}", name.display(), folder.display()))
        .with_help(
            "Set TMPDIR to a folder with room for it, or choose fewer topics with --topic. \
             `klogscan scan` needs no room at all.",
        )
}
