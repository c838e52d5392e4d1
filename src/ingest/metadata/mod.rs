//! Replays the KRaft metadata log: the newest snapshot that is whole, then the log after it.
//!
//! [`read`] takes a directory, and reads no more of it than it needs. A stream gives its files to a
//! [`Replay`] as they come.

mod changes;
mod nodes;
mod partitions;
mod replay;
mod run;
mod selection;
mod stamp;
mod zookeeper;

pub use self::changes::{Resource, setting};
pub use self::partitions::{RECOVERING, SAME_LEADER};
pub use self::replay::Replay;
pub use self::selection::Selection;
pub use self::zookeeper::drop_zookeeper_leftover;
use crate::format::names::FileKind;
use crate::model::metadata::ClusterMetadata;
use crate::source::PartitionFiles;
use crate::source::folder::FileEntry;
use crate::source::window::Window;

/// How much of the log before the snapshot is read, only to learn when the settings changed. An
/// idle cluster writes this in about sixteen hours.
const HISTORY_BYTES: u64 = 8 << 20;

/// Replays the `__cluster_metadata-0` of a node.
pub fn read(files: &PartitionFiles<'_>, selection: Selection) -> ClusterMetadata {
    let folder = match files.list() {
        Ok(folder) => folder,
        Err(cause) => {
            let unreadable = Some(format!("its directory cannot be listed: {cause}"));
            return ClusterMetadata { unreadable, ..ClusterMetadata::default() };
        }
    };
    let mut replay = Replay::of(selection);
    for (name, why) in &folder.failures {
        replay.add_unreadable(name, why);
    }
    let newest_first = |kind| folder.numbered(kind).into_iter().rev().collect::<Vec<_>>();
    for (_, file) in newest_first(FileKind::MetadataSnapshot) {
        match files.open(&file.name) {
            Ok(open) => replay.add(&file.name, Window::new(open, file.size_bytes), file.size_bytes),
            Err(cause) => replay.add_unreadable(&file.name, cause),
        }
        if replay.snapshot_end().is_some() {
            break;
        }
    }
    read_log(files, &newest_first(FileKind::Log), &mut replay);
    replay.finish()
}

/// Reads the log from [`HISTORY_BYTES`] before the snapshot's end.
fn read_log(files: &PartitionFiles<'_>, newest_first: &[(i64, &FileEntry)], replay: &mut Replay) {
    let cut = replay.snapshot_end().unwrap_or(0);
    let mut history_left = HISTORY_BYTES;
    let mut cut_passed = false;
    let mut starts = Vec::new();
    for &(base_offset, file) in newest_first {
        let covered_bytes = match base_offset {
            _ if cut_passed => file.size_bytes,
            base_offset if base_offset >= cut || file.size_bytes <= history_left => 0,
            _ => {
                let start = files.seek(&file.name, |entry| entry.offset <= cut);
                start.map_or(0, |start| start.position)
            }
        };
        cut_passed = base_offset <= cut;
        let first_position = covered_bytes.saturating_sub(history_left);
        let start = (first_position > 0)
            .then(|| files.seek(&file.name, |entry| entry.position <= first_position))
            .flatten();
        starts.push((base_offset, file, start));
        history_left = history_left.saturating_sub(covered_bytes);
        if history_left == 0 {
            break;
        }
    }
    for (base_offset, file, start) in starts.into_iter().rev() {
        match files.walk(&file.name) {
            Ok(mut walker) => {
                walker.seek(start.map_or(0, |start| start.position), None);
                let offset = start.map_or(base_offset, |start| start.offset);
                replay.add_log(&file.name, walker, offset, |_| {});
            }
            Err(cause) => replay.add_unreadable(&file.name, cause),
        }
    }
}

#[cfg(test)]
mod tests;
