//! Sorts the files of a partition directory into segments, snapshots and leftovers.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::locate::{Chosen, name_of};
use super::tree::{Tree, read_small};
use crate::format::damage::Cause;
use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::format::names::{DirName, DirState, FileKind, FileName, Stage, is_tier_state};
use crate::format::{checkpoint, snapshot};
use crate::model::{FileProblem, IndexFacts, Leftover, MetadataSnapshot, Partition, Segment};
use crate::source::folder::{FileEntry, Folder, live_offset};

/// A partition as its listing shows it, with its small files read but not yet its segments.
pub fn list(tree: &dyn Tree, chosen: &Chosen, mut folder: Folder) -> Partition {
    let dir = &chosen.path;
    let mut partition = Partition { location: tree.location(), ..named(dir) };
    let mtimes = || folder.files.iter().filter_map(|file| file.mtime_ms);
    partition.mtime_range_ms = mtimes().min().zip(mtimes().max());
    partition.file_owner =
        folder.owners.first().filter(|_| folder.owners.len() == 1).and_then(|it| *it);
    let unreadable =
        |(name, why): &(String, String)| FileProblem::unreadable(&dir.join(name), None, why);
    partition.problems.extend(folder.failures.iter().map(unreadable));
    let is_chosen = |name| chosen.files.as_ref().is_none_or(|names| names.contains(name));
    let denied = folder.denied.iter().filter(|(name, _)| is_chosen(name));
    partition.problems.extend(denied.map(|(name, why)| unreadable_file(dir, name, why)));
    let misplaced = folder.dirs.iter().filter(|name| live_offset(name, FileKind::Log).is_some());
    partition
        .problems
        .extend(misplaced.map(|name| unreadable_file(dir, name, "it is a directory")));

    // A segment under another name has no place in the log around it, and is shown by itself.
    let is_in_log = |name: &str| {
        FileName::parse(name).is_some_and(|name| name.stage == Stage::Live && name.offset.is_some())
    };
    if let Some(names) =
        chosen.files.as_ref().filter(|names| !names.iter().all(|name| is_in_log(name)))
    {
        folder.files.retain(|file| names.contains(&file.name));
        partition.usage = folder.files.iter().map(FileEntry::usage).sum();
        partition.segments = folder.files.iter().map(|file| segment(file, None)).collect();
        return partition;
    }
    partition.has_confluent_tier_state = folder.files.iter().any(|file| is_tier_state(&file.name));
    let offset = |name: &String| FileName::parse(name)?.offset;
    partition.only_segments =
        chosen.files.as_ref().map(|names| names.iter().filter_map(offset).collect());

    folder.files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    partition.usage = folder.files.iter().map(FileEntry::usage).sum();
    let files =
        || folder.files.iter().filter_map(|file| Some((file, FileName::parse(&file.name)?)));
    let logs =
        || files().filter(|(_, name)| (name.kind, name.stage) == (FileKind::Log, Stage::Live));
    partition.segments.reserve_exact(logs().count());
    partition
        .segments
        .extend(logs().filter_map(|(file, name)| Some(segment(file, Some(name.offset?)))));
    partition.segments.sort_by_key(|segment| segment.base_offset);

    let is_log = !partition.segments.is_empty();
    for (file, _) in logs().filter(|(_, name)| name.offset.is_none()) {
        let path = dir.join(&file.name);
        if is_log {
            let why = "its name is not an offset, so it is no part of this log";
            partition.problems.push(FileProblem::malformed(&path, Some(FileKind::Log), None, why));
        } else if tree.holds_batches(&path) {
            partition.segments.push(segment(file, None));
        }
    }

    let mut leftovers = BTreeMap::new();
    for (file, name) in files() {
        if name.stage != Stage::Live || !attach(tree, dir, &mut partition, file, name) {
            let new = Leftover {
                stage: name.stage,
                files: 0,
                usage: Default::default(),
                newest_mtime_ms: None,
            };
            let leftover = leftovers.entry(name.stage).or_insert(new);
            leftover.files += 1;
            leftover.usage += file.usage();
            leftover.newest_mtime_ms = leftover.newest_mtime_ms.max(file.mtime_ms);
        }
    }
    partition.leftovers = leftovers.into_values().collect();
    partition
}

/// A file in `dir` that cannot be read.
pub fn unreadable_file(dir: &Path, name: &str, why: &str) -> FileProblem {
    FileProblem::unreadable(&dir.join(name), FileName::parse(name).map(|name| name.kind), why)
}

/// An empty partition with what its directory's name tells.
pub fn named(dir: &Path) -> Partition {
    let name = name_of(dir);
    let parsed = DirName::parse(&name);
    Partition {
        name,
        path: dir.display().to_string(),
        location: Default::default(),
        partition: parsed.as_ref().map(|name| name.partition),
        state: parsed.as_ref().map_or(DirState::Live, |name| name.state),
        topic: parsed.map(|name| name.topic),
        topic_id: None,
        segments: Vec::new(),
        only_segments: None,
        checkpoints: Default::default(),
        last_epoch: None,
        earlier_epochs: Vec::new(),
        snapshot_producers: None,
        transactions: None,
        metadata_snapshots: Vec::new(),
        has_confluent_tier_state: false,
        remote: Default::default(),
        leftovers: Vec::new(),
        usage: Default::default(),
        mtime_range_ms: None,
        file_owner: None,
        problems: Vec::new(),
    }
}

fn segment(file: &FileEntry, offset: Option<i64>) -> Segment {
    let usual = offset.is_some() && file.name.len() == FileKind::Log.name_at(0).len();
    let named_offset = || FileName::parse(&file.name)?.offset;
    Segment {
        base_offset: offset.or_else(named_offset).unwrap_or(-1),
        file_name: (!usual).then(|| file.name.clone()),
        size_bytes: file.size_bytes,
        mtime_ms: file.mtime_ms,
        ..Segment::default()
    }
}

/// Gives a live file its place in the partition. False for an index whose segment is gone.
fn attach(
    tree: &dyn Tree,
    dir: &Path,
    partition: &mut Partition,
    file: &FileEntry,
    name: FileName,
) -> bool {
    let (size_bytes, mtime_ms) = (file.size_bytes, file.mtime_ms);
    match (name.kind, name.offset) {
        (FileKind::OffsetIndex | FileKind::TimeIndex | FileKind::TxnIndex, Some(offset)) => {
            let Ok(index) =
                partition.segments.binary_search_by_key(&offset, |segment| segment.base_offset)
            else {
                return false;
            };
            let facts = Some(IndexFacts { size_bytes, ..IndexFacts::default() });
            match name.kind {
                FileKind::OffsetIndex => partition.segments[index].offset_index = facts,
                FileKind::TimeIndex => partition.segments[index].time_index = facts,
                _ => {}
            }
        }
        // Files come in the order of their names, so the newest snapshot is the last.
        (FileKind::ProducerSnapshot, Some(_)) => {
            let entries = size_bytes.checked_sub(snapshot::EMPTY_SIZE as u64);
            partition.snapshot_producers = entries.map(|bytes| bytes / snapshot::ENTRY_SIZE as u64);
        }
        (FileKind::MetadataSnapshot, Some(end_offset)) => {
            partition.metadata_snapshots.push(MetadataSnapshot {
                end_offset,
                size_bytes,
                mtime_ms,
            });
        }
        (FileKind::LeaderEpochs, _) => {
            let epochs =
                read_small(tree, dir, name.kind, checkpoint::parse_epochs, &mut partition.problems);
            partition.earlier_epochs = epochs.unwrap_or_default();
            partition.last_epoch = partition.earlier_epochs.pop();
            partition.earlier_epochs.shrink_to_fit();
        }
        (FileKind::PartitionMetadata, _) => {
            partition.topic_id = read_small(
                tree,
                dir,
                name.kind,
                checkpoint::parse_topic_id,
                &mut partition.problems,
            );
        }
        _ => {}
    }
    true
}

/// Completes a partition whose segments have been read.
pub fn settle(partition: &mut Partition) {
    for segment in partition.segments.iter_mut().filter(|segment| segment.base_offset < 0) {
        segment.base_offset = segment.log.first.map_or(0, |first| first.base_offset);
    }
    if !partition.segments.is_sorted_by_key(|segment| segment.base_offset) {
        partition.segments.sort_by_key(|segment| segment.base_offset);
    }
    drop_repeated_problems(partition);
    let padding = partition.segments.iter().map(padding_bytes).fold(0, u64::saturating_add);
    partition.usage.used_bytes = partition.usage.used_bytes.saturating_sub(padding);
}

/// The listing and a later read can both find that a file is unreadable.
fn drop_repeated_problems(partition: &mut Partition) {
    if partition.problems.is_empty() {
        return;
    }
    let has_failed = |segment: &&Segment| {
        segment.log.damage.iter().any(|damage| matches!(damage.cause, Cause::ReadFailed { .. }))
    };
    let failed = partition.segments.iter().filter(has_failed);
    let mut seen: HashSet<String> = failed.map(|it| partition.file(&it.log_name())).collect();
    partition.problems.retain(|problem| !problem.unreadable || seen.insert(problem.path.clone()));
}

/// The zeros that Kafka has preallocated in a segment's files.
fn padding_bytes(segment: &Segment) -> u64 {
    let unused = |index: Option<IndexFacts>, entry_size: usize| {
        let index = index.filter(|index| index.padded)?;
        Some(index.size_bytes.saturating_sub(index.entries?.saturating_mul(entry_size as u64)))
    };
    let indexes = [
        unused(segment.offset_index, OffsetEntry::SIZE),
        unused(segment.time_index, TimeEntry::SIZE),
    ];
    indexes.into_iter().flatten().fold(segment.log.padding_bytes, u64::saturating_add)
}
