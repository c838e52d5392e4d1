//! The files that only the KRaft metadata log has: its snapshots, and `quorum-state`.

use std::io;

use super::Audit;
use crate::format::damage::Damage;
use crate::format::names::FileKind;
use crate::format::walker::Event;
use crate::model::{FileProblem, Partition};
use crate::rules::recovery::Failure;
use crate::source::{DiskFile, PartitionFiles};

/// What is wrong with a metadata snapshot.
#[derive(Debug)]
pub enum SnapshotDamage {
    Batch(Box<Damage>),
    /// The batches end at this position, and the last is not the footer.
    NoFooter(u64),
}

impl SnapshotDamage {
    /// The position in the file.
    pub fn position(&self) -> u64 {
        match self {
            Self::Batch(damage) => damage.position,
            Self::NoFooter(position) => *position,
        }
    }
}

/// Checks `quorum-state` and the newest snapshot, which a start reads; with `all`, every snapshot.
pub fn check(files: &PartitionFiles<'_>, partition: &mut Partition, audit: &mut Audit, all: bool) {
    let kind = FileKind::QuorumState;
    let path = files.path_of(kind.name());
    match files.read_small(kind.name()).map(|bytes| quorum_state_fault(&bytes)) {
        Ok(why) => partition
            .problems
            .extend(why.map(|why| FileProblem::malformed(&path, Some(kind), None, why))),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        Err(cause) => partition.problems.push(FileProblem::unreadable(&path, Some(kind), cause)),
    }

    for (age, name) in
        snapshot_names(files).iter().rev().enumerate().take(if all { usize::MAX } else { 1 })
    {
        let path = files.path_of(name);
        match files.open(name).map(snapshot_damage) {
            Ok(None) => {}
            Ok(Some(damage)) => {
                if age == 0 {
                    let why = "the newest snapshot of the metadata is damaged";
                    audit.failure.get_or_insert(Failure::exit(name, Some(damage.position()), why));
                }
                audit.damaged_snapshots.push((name.clone(), damage));
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => {
                partition.problems.push(FileProblem::unreadable(
                    &path,
                    Some(FileKind::MetadataSnapshot),
                    cause,
                ));
            }
        }
    }
}

/// The names of the metadata snapshots in a directory, the oldest first.
pub fn snapshot_names(files: &PartitionFiles<'_>) -> Vec<String> {
    let folder = files.list().unwrap_or_default();
    folder.numbered(FileKind::MetadataSnapshot).iter().map(|(_, file)| file.name.clone()).collect()
}

/// The first damage in a metadata snapshot.
pub fn snapshot_damage(file: DiskFile<'_>) -> Option<SnapshotDamage> {
    let mut walker = file.walk();
    let (mut batches, mut ends_in_control, mut end) = (0, false, 0);
    while let Some(event) = walker.next_event() {
        match event {
            Event::Batch(batch) => {
                batches += 1;
                ends_in_control = batch.header.is_control();
                end = batch.position + batch.bytes.len() as u64;
            }
            Event::Damage(damage) if damage.length > 0 => {
                return Some(SnapshotDamage::Batch(damage));
            }
            Event::Damage(_) => {}
            Event::Padding { .. } => ends_in_control = false,
        }
    }
    (batches < 2 || !ends_in_control).then_some(SnapshotDamage::NoFooter(end))
}

/// Why Kafka would refuse a `quorum-state`, which is one line of JSON.
pub fn quorum_state_fault(bytes: &[u8]) -> Option<String> {
    let line = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let mut values = serde_json::Deserializer::from_slice(line).into_iter::<serde_json::Value>();
    let Some(Ok(state)) = values.next() else { return Some("it is not a line of JSON".into()) };
    let number = |key: &str| state.get(key).and_then(serde_json::Value::as_i64);
    let missing = ["data_version", "leaderId", "leaderEpoch", "votedId"]
        .into_iter()
        .find(|key| number(key).is_none());
    match (missing, number("data_version")) {
        (Some(key), _) => Some(format!("it has no number for {key}")),
        (_, Some(0 | 1)) => None,
        _ => Some("its data_version is neither 0 nor 1".into()),
    }
}
