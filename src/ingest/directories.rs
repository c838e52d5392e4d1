//! Reads directories on the local disk, with the internal logs and the volumes that lie beside them.

use std::fs::{self};
use std::path::{Path, PathBuf};

use super::listed::{Listed, is_metadata_log, partition_dirs};
use super::locate::{Place, Places};
use super::remote::{self, RemoteReplay};
use super::tree::Tree;
use super::{Groups, Options, assemble, metadata, offsets};
use crate::format::names::{DirName, DirState, FileKind, OFFSETS_TOPIC};
use crate::model::{Broker, Capture, Origin};
use crate::source::Mount;

/// No more neighbouring folders than this are asked whether they are volumes of the same node.
const MAX_NEIGHBOURS: usize = 256;

/// Reads places on the local disk, with the metadata log and group offsets that lie beside them.
pub fn local(places: Places, mount: &Mount<'_>, options: &Options) -> Capture {
    let disk = mount.disk();
    let before = disk.bytes_read();
    let complete = |dirs: &mut Vec<Listed>, broker: &mut Broker| {
        add_other_volumes(mount, dirs);
        let metadata_log = partition_dirs(dirs, is_metadata_log).pop();
        broker.metadata = metadata_log
            .map(|dir| metadata::read(&mount.partition(dir), metadata::Selection::of(dirs)));
        if dirs.iter().any(|listed| remote::is_needed(&listed.dir)) {
            let logs = partition_dirs(dirs, |name| RemoteReplay::partition_of(name).is_some());
            broker.remote_metadata = remote::read(mount, &logs);
        }
        let is_offsets = |name: &str| {
            DirName::parse(name)
                .is_some_and(|name| name.topic == OFFSETS_TOPIC && name.state == DirState::Live)
        };
        let offsets_logs = partition_dirs(dirs, is_offsets);
        if options.groups != Groups::Skip && !offsets_logs.is_empty() {
            broker.offsets = Some(offsets::read(mount, &offsets_logs));
        }
    };
    let mut capture = assemble::capture(mount, places, Origin::Directory, options, complete);
    if options.groups != Groups::Skip {
        disk.overlap(|| offsets::find_next_records(disk, &mut capture.brokers, &mut []));
    }
    Capture { bytes_read: disk.bytes_read() - before, ..capture }
}

/// Adds the node's other log directories, without their partitions. They are looked for where
/// installations put them: `data1` beside `data2`, or `data-0/kafka-log0` and `data-1/kafka-log0`.
fn add_other_volumes(mount: &Mount<'_>, dirs: &mut Vec<Listed>) {
    let known: Vec<PathBuf> =
        dirs.iter().filter_map(|listed| fs::canonicalize(&listed.dir.path).ok()).collect();
    let Some(first) = known.first().filter(|_| dirs[0].dir.meta.is_some()) else { return };
    let children = |dir: &Path| -> Vec<PathBuf> {
        let entries = fs::read_dir(dir).into_iter().flatten().flatten().take(MAX_NEIGHBOURS);
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    };
    let siblings = first.parent().map(children).unwrap_or_default();
    let uncles = first.parent().and_then(Path::parent).map(children).unwrap_or_default();
    let mut candidates = siblings;
    for uncle in uncles.iter().filter(|uncle| Some(uncle.as_path()) != first.parent()) {
        candidates.push(uncle.clone());
        candidates.extend(first.file_name().map(|name| uncle.join(name)));
    }
    let lacks_metadata = dirs[0].dir.meta.as_ref().is_some_and(|meta| meta.version == 1)
        && !dirs.iter().any(Listed::has_metadata_log);
    if lacks_metadata {
        candidates
            .extend(uncles.iter().flat_map(|uncle| children(uncle)).take(16 * MAX_NEIGHBOURS));
    }
    for dir in candidates {
        if known.contains(&dir) || !is_same_node(mount, &dir, &dirs[0]) {
            continue;
        }
        let listed =
            assemble::list(mount, &Place { dir, chosen: Some(Vec::new()) }, &Options::default());
        // Without a directory id, a backup of a volume looks like another volume. It must not stand
        // in for a partition or a metadata log that the volume has lost.
        let is_emptied_original = |known: &Listed| {
            Path::new(&known.dir.path).file_name() == Path::new(&listed.dir.path).file_name()
                && known.partition_names.is_empty()
                && !known.dir.has_checkpoints
        };
        let mut lost = dirs.iter().flat_map(|known| &known.dir.missing_partitions);
        let is_backup = listed.dir.directory_id().is_none()
            && (lost.any(|it| listed.partition_names.contains(&it.name()))
                || (listed.has_metadata_log() && dirs.iter().any(is_emptied_original)));
        if !is_backup
            && dirs
                .iter()
                .all(|known| known.dir.path != listed.dir.path && known.is_sibling_of(&listed))
        {
            dirs.push(listed);
        }
    }
}

/// A first test that reads one small file.
fn is_same_node(mount: &Mount<'_>, dir: &Path, node: &Listed) -> bool {
    let path = dir.join(FileKind::MetaProperties.name());
    let bytes = path.is_file().then(|| mount.small_file(&path)?.ok()).flatten();
    let meta =
        bytes.and_then(|bytes| crate::format::checkpoint::parse_meta_properties(&bytes).ok());
    meta.zip(node.dir.meta.as_ref())
        .is_some_and(|(a, b)| (a.node_id, &a.cluster_id) == (b.node_id, &b.cluster_id))
}
