//! Replays the logs that hold settings and group offsets, in the same pass as everything else.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Source;
use crate::format::walker::Event;
use crate::model::Broker;
use crate::scan::assemble::{Listed, is_metadata_log};
use crate::scan::input::partition_dirs;
use crate::scan::metadata;
use crate::source::archive::Body;
use crate::source::window::Window;

/// The replays under way, by the path of their partition's directory.
pub struct InternalLogs<'a> {
    source: Source<'a>,
    metadata: HashMap<PathBuf, metadata::Replay>,
}

impl<'a> InternalLogs<'a> {
    /// No replay has begun.
    pub fn new(source: Source<'a>) -> Self {
        Self { source, metadata: HashMap::new() }
    }

    /// Reads the file at `path` if a replay needs it, and says whether it did. A member can be
    /// walked only once, so `observe` is shown every event of a segment.
    pub fn read(
        &mut self,
        path: &Path,
        body: &mut Body<'_>,
        observe: &mut dyn FnMut(&Event<'_>),
    ) -> bool {
        let (Some(dir), name) = (path.parent(), name_of(path)) else { return false };
        let length = body.length();
        if is_metadata_log(name_of(dir)) && metadata::Replay::wants(name).is_some() {
            let replay = self.metadata.entry(dir.to_owned()).or_default();
            replay.add_observed(name, Window::new(&mut *body, length), length, observe);
            if !body.is_whole() {
                replay.add_unreadable(name, "the archive does not hold all of it");
            }
            return true;
        }
        false
    }

    /// Gives a broker what the logs in its directories say.
    pub fn complete(&mut self, dirs: &[Listed], broker: &mut Broker) {
        let metadata_log = partition_dirs(dirs, is_metadata_log).pop();
        broker.metadata =
            metadata_log.map(|dir| self.metadata.remove(&dir).unwrap_or_default().finish());
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
