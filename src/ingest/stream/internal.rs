//! Replays the logs that hold settings and group offsets, in the same pass as everything else.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Source;
use super::sink::file_name;
use crate::format::names::{DirName, DirState, FileKind, OFFSETS_TOPIC};
use crate::format::walker::Event;
use crate::ingest::listed::{Listed, is_metadata_log, partition_dirs};
use crate::ingest::offsets::{self, Digest};
use crate::ingest::remote::RemoteReplay;
use crate::ingest::{Groups, metadata};
use crate::model::Broker;
use crate::source::archive::Body;
use crate::source::window::Window;

/// The replays under way, by the path of their partition's directory.
pub struct InternalLogs<'a> {
    source: Source<'a>,
    metadata: HashMap<PathBuf, metadata::Replay>,
    offsets: HashMap<PathBuf, Digest>,
    remote: HashMap<PathBuf, RemoteReplay>,
}

impl<'a> InternalLogs<'a> {
    /// No replay has begun.
    pub fn new(source: Source<'a>) -> Self {
        Self { source, metadata: HashMap::new(), offsets: HashMap::new(), remote: HashMap::new() }
    }

    /// Reads the live file at `path` if a replay needs it, and says whether it did. A member can be
    /// walked only once, so `observe` is shown every event of a segment.
    pub fn read(
        &mut self,
        path: &Path,
        body: &mut Body<'_>,
        observe: &mut dyn FnMut(&Event<'_>),
    ) -> bool {
        let (Some(dir), name) = (path.parent(), name_of(path)) else { return false };
        if is_metadata_log(name_of(dir)) && metadata::Replay::wants(name).is_some() {
            let (replay, length) =
                (self.metadata.entry(dir.to_owned()).or_default(), body.length());
            replay.add_observed(name, Window::new(&mut *body, length), length, observe);
            if !body.is_whole() {
                replay.add_unreadable(name, "the archive does not hold all of it");
            }
            return true;
        }
        let is_segment =
            file_name(path).is_some_and(|n| n.kind == FileKind::Log && n.offset.is_some());
        if is_segment && RemoteReplay::partition_of(name_of(dir)).is_some() {
            let replay = self.remote.entry(dir.to_owned()).or_default();
            let (mut walker, mut decoder) =
                (self.source.walker(path, body), self.source.disk.decoder());
            while let Some(event) = walker.next_event() {
                observe(&event);
                replay.note(&event, &mut decoder);
            }
            drop(walker);
            if !body.is_whole() {
                replay.mark_damaged();
            }
            return true;
        }
        let is_needed = is_segment && self.offsets_partition(name_of(dir)).is_some();
        if is_needed {
            let digest = self.offsets.entry(dir.to_owned()).or_default();
            let (mut walker, mut decoder) =
                (self.source.walker(path, body), self.source.disk.decoder());
            while let Some(event) = walker.next_event() {
                observe(&event);
                digest.note(&event, &mut decoder);
            }
            drop(walker);
            digest.end_file();
            if !body.is_whole() {
                digest.note_unreadable();
            }
        }
        is_needed
    }

    /// The number of a directory that holds group offsets, if those were asked for.
    fn offsets_partition(&self, dir_name: &str) -> Option<i32> {
        let name =
            DirName::parse(dir_name).filter(|_| self.source.options.groups != Groups::Skip)?;
        (name.topic == OFFSETS_TOPIC && name.state == DirState::Live).then_some(name.partition)
    }

    /// Gives a broker what the logs in its directories say.
    pub fn complete(&mut self, dirs: &[Listed], broker: &mut Broker) {
        let metadata_log = partition_dirs(dirs, is_metadata_log).pop();
        broker.metadata =
            metadata_log.map(|dir| self.metadata.remove(&dir).unwrap_or_default().finish());

        for dir in partition_dirs(dirs, |name| RemoteReplay::partition_of(name).is_some()) {
            let replay = self.remote.remove(&dir).zip(RemoteReplay::partition_of(name_of(&dir)));
            broker.remote_metadata.extend(replay.map(|(replay, number)| replay.finish(number)));
        }

        let mut digests = Vec::new();
        for dir in partition_dirs(dirs, |name| self.offsets_partition(name).is_some()) {
            let digest = self.offsets.remove(&dir).unwrap_or_default();
            digests.extend(self.offsets_partition(name_of(&dir)).map(|number| (number, digest)));
        }
        broker.offsets = (!digests.is_empty()).then(|| offsets::assemble(digests));
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
