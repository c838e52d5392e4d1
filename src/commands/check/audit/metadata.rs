//! The files that only the KRaft metadata log has: its snapshots, and `quorum-state`.

use std::io;
use std::path::Path;

use super::Audit;
use crate::findings::files::damage::{TORN_TAIL, of_damage};
use crate::findings::{Finding, Severity};
use crate::format::names::{FileKind, FileName, Stage};
use crate::format::walker::Event;
use crate::model::{FileProblem, Partition};
use crate::rules::recovery::Failure;
use crate::source::{Disk, folder};

/// Checks `quorum-state` and the newest snapshot, which a start reads; with `all`, every snapshot.
pub fn check(disk: &Disk, partition: &mut Partition, audit: &mut Audit, all: bool) {
    let dir = Path::new(&partition.path);
    let kind = FileKind::QuorumState;
    let path = dir.join(kind.name());
    match disk.read_small(&path).map(|bytes| quorum_state_fault(&bytes)) {
        Ok(why) => partition
            .problems
            .extend(why.map(|why| FileProblem::malformed(&path, Some(kind), None, why))),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        Err(cause) => partition.problems.push(FileProblem::unreadable(&path, Some(kind), cause)),
    }

    for (age, name) in
        snapshot_names(dir).iter().rev().enumerate().take(if all { usize::MAX } else { 1 })
    {
        let path = dir.join(name);
        match snapshot_damage(disk, &path) {
            Ok(None) => {}
            Ok(Some(finding)) => {
                if age == 0 {
                    let why = "the newest snapshot of the metadata is damaged";
                    audit.failure.get_or_insert(Failure::exit(name, finding.position, why));
                }
                audit.findings.push(finding.in_file(name));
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
pub fn snapshot_names(dir: &Path) -> Vec<String> {
    let is_snapshot = |name: &String| {
        FileName::parse(name).is_some_and(|name| {
            (name.kind, name.stage) == (FileKind::MetadataSnapshot, Stage::Live)
                && name.offset.is_some()
        })
    };
    let files = folder::list(dir).unwrap_or_default().files;
    let mut names: Vec<String> =
        files.into_iter().map(|file| file.name).filter(is_snapshot).collect();
    names.sort();
    names
}

/// The first damage in a metadata snapshot.
pub fn snapshot_damage(disk: &Disk, path: &Path) -> io::Result<Option<Finding>> {
    let mut walker = disk.walk(path)?;
    let (mut batches, mut ends_in_control, mut end) = (0, false, 0);
    while let Some(event) = walker.next_event() {
        match event {
            Event::Batch(batch) => {
                batches += 1;
                ends_in_control = batch.header.is_control();
                end = batch.position + batch.bytes.len() as u64;
            }
            Event::Damage(damage) if damage.length > 0 => return Ok(Some(of_damage(&damage))),
            Event::Damage(_) => {}
            Event::Padding { .. } => ends_in_control = false,
        }
    }
    let message = "The snapshot does not end with its footer, so it has been cut short.";
    let torn = || Finding::new(&TORN_TAIL, Severity::Error, message).at_position(end);
    Ok((batches < 2 || !ends_in_control).then(torn))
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
