//! Builds log directories and brokers from the places found in a tree.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::listed::{Listed, is_metadata_log};
use super::locate::{Chosen, Place, Places, is_brokers, is_partition};
use super::tree::{Tree, read_small};
use super::{Options, depth, partition};
use crate::format::checkpoint::{self};
use crate::format::names::{DirName, DirState, FileKind, REMOTE_INDEX_CACHE};
use crate::model::{
    Broker, Capture, Checkpoints, Depth, FileProblem, LogDir, MissingPartition, Origin, Partition,
};
use crate::source::folder::{FileEntry, Folder};

/// Reads all that was found. `complete` is given each broker's directories, to which it may add,
/// and fills in the broker's metadata and group offsets.
pub fn capture(
    tree: &dyn Tree,
    mut found: Places,
    origin: Origin,
    options: &Options,
    mut complete: impl FnMut(&mut Vec<Listed>, &mut Broker),
) -> Capture {
    let mut listed: Vec<Listed> = Vec::new();
    let mut depth = Depth::Edges;
    tree.overlap(&mut || {
        listed = found.places.par_iter().map(|place| list(tree, place, options)).collect();
        depth = read_segments(tree, &mut listed, options);
    });
    found.problems.extend(listed.iter_mut().flat_map(|it| std::mem::take(&mut it.unexamined)));
    let partitions = || listed.iter().flat_map(|listed| &listed.dir.partitions);
    found.problems.retain(|it| !partitions().any(|partition| partition.problems.contains(it)));
    found.problems.sort_by(|a, b| a.path.cmp(&b.path));
    found.problems.dedup();
    let newest_mtime_ms = listed.iter().filter_map(|listed| listed.dir.newest_mtime_ms()).max();

    let mut nodes: Vec<Vec<Listed>> = Vec::new();
    for dir in listed {
        match nodes.iter_mut().find(|node| node.iter().all(|known| known.is_sibling_of(&dir))) {
            Some(node) => node.push(dir),
            None => nodes.push(vec![dir]),
        }
    }
    let broker = |mut dirs: Vec<Listed>| {
        let meta = dirs[0].dir.meta.clone().unwrap_or_default();
        let mut broker =
            Broker { node_id: meta.node_id, cluster_id: meta.cluster_id, ..Broker::default() };
        complete(&mut dirs, &mut broker);
        keep_missing_partitions(&mut dirs, options);
        super::metadata::drop_zookeeper_leftover(&dirs, &mut broker);
        Broker { dirs: dirs.into_iter().map(|listed| listed.dir).collect(), ..broker }
    };
    let brokers = nodes.into_iter().map(broker).collect();
    Capture {
        origin,
        source: String::new(),
        listing: None,
        settings: None,
        captured_ms: None,
        newest_mtime_ms,
        depth,
        bytes_read: 0,
        brokers,
        problems: found.problems,
        attachments: Vec::new(),
    }
}

/// Reads the segments of every listed partition, and returns the depth.
fn read_segments(tree: &dyn Tree, listed: &mut [Listed], options: &Options) -> Depth {
    let mut partitions: Vec<&mut Partition> =
        listed.iter_mut().flat_map(|listed| &mut listed.dir.partitions).collect();
    let sizes =
        || partitions.iter().flat_map(|it| it.chosen_segments()).map(|(_, it)| it.size_bytes);
    let depth = options.depth.unwrap_or_else(|| depth::by_cost(sizes()));
    if !options.lists_only {
        if depth > Depth::Edges {
            tree.expect(sizes().fold(0, u64::saturating_add));
        }
        partitions.par_iter_mut().with_max_len(1).for_each(|partition| {
            tree.read_segments(partition, depth);
            partition::settle(partition);
        });
    }
    depth
}

/// Keeps the missing partitions that were asked for, and that have no directory in any state on any
/// of the node's volumes.
fn keep_missing_partitions(dirs: &mut [Listed], options: &Options) {
    if dirs.iter().all(|listed| listed.dir.missing_partitions.is_empty()) {
        return;
    }
    let names = dirs.iter().flat_map(|listed| &listed.partition_names);
    let present: HashSet<(String, i32)> = names
        .filter_map(|name| DirName::parse(name).filter(|name| name.state != DirState::Future))
        .map(|name| (name.topic, name.partition))
        .collect();
    for listed in dirs {
        listed.dir.missing_partitions.retain(|missing| {
            options.wants(&missing.topic)
                && !present.contains(&(missing.topic.clone(), missing.partition))
        });
    }
}

/// Lists one directory and the partitions asked for in it, and reads their small files.
pub fn list(tree: &dyn Tree, place: &Place, options: &Options) -> Listed {
    let path = &place.dir;
    // The folder around a copied partition may be closed to this user, and is then not needed.
    let mut unexamined = Vec::new();
    let mut folder = tree.list(path).unwrap_or_else(|cause| {
        unexamined
            .extend(place.chosen.is_none().then(|| FileProblem::unreadable(path, None, cause)));
        Folder::default()
    });
    folder.dirs.sort();
    let mut dir = LogDir {
        path: path.display().to_string(),
        location: tree.location(),
        is_brokers: is_brokers(&folder),
        whole: place.chosen.is_none(),
        locked: tree.is_locked(path),
        volume: tree.volume(path),
        ..LogDir::default()
    };
    let (partition_names, mut foreign): (Vec<String>, Vec<String>) =
        folder.dirs.iter().cloned().partition(|name| DirName::parse(name).is_some());

    dir.has_metadata_log = partition_names.iter().any(|name| is_metadata_log(name));

    let every = || {
        partition_names.iter().map(|name| Chosen { path: path.join(name), files: None }).collect()
    };
    let chosen: Vec<Chosen> = place.chosen.clone().unwrap_or_else(every);
    let must_hold_log = dir.whole && !dir.is_brokers;
    let listed = chosen
        .par_iter()
        .with_max_len(1)
        .filter_map(|chosen| list_partition(tree, chosen, options, must_hold_log));
    dir.partitions = listed.collect();
    dir.partitions
        .sort_by(|a, b| (&a.topic, a.partition, a.state).cmp(&(&b.topic, b.partition, b.state)));

    if dir.is_brokers {
        foreign.retain(|name| name != REMOTE_INDEX_CACHE);
        dir.foreign_dirs = foreign;
        let cache = tree.list(&path.join(REMOTE_INDEX_CACHE)).unwrap_or_default();
        dir.usage = folder.files.iter().chain(&cache.files).map(FileEntry::usage).sum();
        dir.checkpoint_mtime_ms = folder.files.iter().filter_map(|file| file.mtime_ms).max();
        read_own_files(tree, path, &folder, &mut dir);
    }
    for (name, why) in &folder.failures {
        let problem = partition::unreadable_file(path, name, why);
        if problem.kind.is_some_and(FileKind::marks_log_dir) {
            dir.problems.push(problem);
        } else if dir.whole && DirName::parse(name).is_none_or(|name| options.wants(&name.topic)) {
            unexamined.push(problem);
        }
    }
    Listed { dir, partition_names, unexamined }
}

/// A partition, unless it is of another topic or has gone.
fn list_partition(
    tree: &dyn Tree,
    chosen: &Chosen,
    options: &Options,
    must_hold_log: bool,
) -> Option<Partition> {
    let mut named = partition::named(&chosen.path);
    if !options.wants(named.topic.as_ref().unwrap_or(&named.name)) {
        return None;
    }
    match tree.list(&chosen.path) {
        Ok(folder) if must_hold_log && !is_partition(tree, &chosen.path, &folder) => None,
        Ok(folder) => Some(partition::list(tree, chosen, folder)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        Err(cause) => {
            named.location = tree.location();
            named.problems.push(FileProblem::unreadable(&chosen.path, None, cause));
            Some(named)
        }
    }
}

fn read_own_files(tree: &dyn Tree, path: &Path, folder: &Folder, dir: &mut LogDir) {
    type Field = fn(&mut Checkpoints) -> &mut Option<i64>;
    const CHECKPOINTS: [(FileKind, Field); 4] = [
        (FileKind::LogStartOffsets, |all| &mut all.log_start),
        (FileKind::HighWatermarks, |all| &mut all.high_watermark),
        (FileKind::RecoveryPoints, |all| &mut all.recovery_point),
        (FileKind::CleanerOffsets, |all| &mut all.first_dirty),
    ];
    let has = |kind: FileKind| folder.files.iter().any(|file| file.name == kind.name());
    let marker = folder.files.iter().find(|file| file.name == FileKind::CleanShutdown.name());
    dir.clean_shutdown = marker.is_some();
    dir.shutdown_marker_bytes = marker.map(|file| file.size_bytes);
    if has(FileKind::MetaProperties) {
        dir.meta = read_small(
            tree,
            path,
            FileKind::MetaProperties,
            checkpoint::parse_meta_properties,
            &mut dir.problems,
        );
    }
    let mut missing: BTreeMap<(String, i32), Checkpoints> = BTreeMap::new();
    for (kind, field) in CHECKPOINTS.into_iter().filter(|(kind, _)| has(*kind)) {
        dir.has_checkpoints = true;
        let lines = read_small(tree, path, kind, checkpoint::parse_offsets, &mut dir.problems)
            .unwrap_or_default();
        let offsets: HashMap<_, _> =
            lines.iter().map(|line| ((&line.topic, line.partition), line.offset)).collect();
        // A removed directory shares its topic and number with the one that replaced it.
        for partition in dir
            .partitions
            .iter_mut()
            .filter(|p| matches!(p.state, DirState::Live | DirState::Future))
        {
            let key = partition.topic.as_ref().zip(partition.partition);
            *field(&mut partition.checkpoints) = key.and_then(|key| offsets.get(&key).copied());
        }
        // The cleaner's checkpoint can keep the line of a partition that was removed long ago.
        if dir.whole && kind != FileKind::CleanerOffsets {
            let is_absent = |line: &&checkpoint::OffsetLine| {
                folder.dirs.binary_search(&format!("{}-{}", line.topic, line.partition)).is_err()
            };
            for line in lines.iter().filter(is_absent) {
                let checkpoints = missing.entry((line.topic.clone(), line.partition)).or_default();
                *field(checkpoints) = Some(line.offset);
            }
        }
    }
    dir.missing_partitions = missing
        .into_iter()
        .map(|((topic, partition), checkpoints)| MissingPartition { topic, partition, checkpoints })
        .collect();
}
