//! Log directories that a node has stopped using.
//!
//! Some container images name `log.dirs` after the container's hostname. Each new container then
//! starts an empty log directory beside the old ones, under the same node id.

use std::path::Path;

use super::BrokerView;
use super::clock::mtimes_match_records;
use crate::base::units::HOUR;
use crate::model::LogDir;

/// A log directory that was last written before its node started another one beside it.
#[derive(Clone, Copy, Debug)]
pub struct AbandonedDir<'a> {
    pub node_id: i32,
    pub dir: &'a LogDir,
    pub last_written_ms: i64,
    /// The directory that the node wrote most recently.
    pub successor: &'a LogDir,
}

/// Finds the abandoned directories among those of `nodes`.
pub fn abandoned_dirs<'a>(nodes: &[BrokerView<'a>]) -> Vec<AbandonedDir<'a>> {
    let dirs = || nodes.iter().flat_map(|node| node.broker.dirs.iter().map(move |dir| (node, dir)));
    let abandoned = dirs().filter(|(_, dir)| dir.whole).filter_map(|(node, dir)| {
        let (node_id, last_written_ms) = node.broker.node_id.zip(dir.newest_mtime_ms())?;
        let siblings = dirs().filter(|(other, other_dir)| {
            (other.broker.node_id, &other.broker.cluster_id)
                == (Some(node_id), &node.broker.cluster_id)
                && Path::new(&other_dir.path).parent() == Path::new(&dir.path).parent()
                && other_dir.path != dir.path
        });
        let successors = siblings.map(|(_, other)| other).filter(|it| replaces(it, dir));
        let successor = successors.max_by_key(|it| it.newest_mtime_ms())?;
        Some(AbandonedDir { node_id, dir, last_written_ms, successor })
    });
    abandoned.collect()
}

/// Whether `new` was started after the last write to `old`, and is not a later copy of `old`.
fn replaces(new: &LogDir, old: &LogDir) -> bool {
    let first_ms = new.partitions.iter().filter_map(|it| Some(it.mtime_range_ms?.0)).min();
    let (Some(old_ms), Some(new_ms)) = (old.newest_mtime_ms(), new.newest_mtime_ms()) else {
        return false;
    };
    // A copy that lost its mtimes shows only the order in which the directories were copied.
    let follows = first_ms > Some(old_ms)
        && new_ms.saturating_sub(old_ms) > HOUR
        && old.partitions.iter().any(mtimes_match_records);
    let starts_over = || {
        new.partitions.iter().any(|fresh| {
            let before = old.partitions.iter().find(|it| it.name == fresh.name);
            before.is_some_and(|it| fresh.log_start_offset() < it.log_end_offset())
                && fresh.segments.first().and_then(|it| it.log.min_timestamp) > Some(old_ms)
        })
    };
    let has_new_id =
        new.directory_id().zip(old.directory_id()).is_some_and(|(new, old)| new != old);
    follows && (has_new_id || starts_over())
}
