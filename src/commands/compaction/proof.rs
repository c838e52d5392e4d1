//! Sums up the traces of each key over all replicas, and lists what an erasure proof still lacks.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::keys::KeySet;
use super::{Compaction, KeyState};
use crate::base::text::{count, list};
use crate::findings::Unchecked;
use crate::state::{BrokerView, PartitionView};

/// One key, over all replicas in the input. It is an entry of `keys`.
#[derive(Debug, Serialize)]
pub struct KeyProof {
    /// As the user wrote it.
    pub key: String,
    /// The state with the most left on disk.
    pub state: KeyState,
    /// Every known replica was read in full, and every key in them could be compared.
    pub complete: bool,
    pub values: u64,
    pub tombstones: u64,
    /// The records whose key is another one, and only contains this text.
    pub containing: u64,
    /// The paths of the partition directories that have a record of the key.
    pub found_in: Vec<String>,
}

impl KeyProof {
    /// One proof for each key of `keys`. `has_gaps` says that something was not examined.
    pub fn all(keys: &KeySet, partitions: &[Compaction], has_gaps: bool) -> Vec<Self> {
        let searches = || partitions.iter().filter_map(|it| Some((it, it.search.as_ref()?)));
        let complete = [false, true]
            .map(|is_text| !has_gaps && searches().all(|(_, it)| it.is_complete(is_text)));
        let mut proofs: Vec<Self> = (keys.asked.iter())
            .map(|key| Self {
                key: key.typed.clone(),
                state: KeyState::Absent,
                complete: complete[usize::from(key.is_text)],
                values: 0,
                tombstones: 0,
                containing: 0,
                found_in: Vec::new(),
            })
            .collect();
        for (partition, search) in searches() {
            for (place, trace) in &search.traces {
                let proof = &mut proofs[*place];
                proof.state = proof.state.max(trace.state);
                proof.values += trace.values;
                proof.tombstones += trace.tombstones;
                proof.containing += trace.containing;
                proof
                    .found_in
                    .extend((trace.state != KeyState::Absent).then(|| partition.path.clone()));
            }
        }
        proofs
    }
}

/// The remote segments of a log that was searched, and a directory that has only leftover files.
pub fn beside_log(log: &PartitionView<'_>) -> Option<Unchecked> {
    let partition = log.partition;
    let entry = match (log.remote.summary().filter(|it| it.segments > 0), log.remote.unknown()) {
        (Some(remote), _) => {
            let offsets = remote.first_offset.zip(remote.last_offset);
            let offsets = offsets.map(|(first, last)| format!(" (offsets {first} to {last})"));
            let what = count(remote.segments, "remote segment") + &offsets.unwrap_or_default();
            Unchecked::gap(what, "klogscan does not read remote storage")
        }
        (None, Some(why)) => Unchecked::gap("the remote tier", why.to_string()),
        _ if partition.segments.is_empty() && !partition.leftovers.is_empty() => Unchecked::gap(
            "the leftover files",
            "the directory has no segment; search them with klogscan dump",
        ),
        _ => return None,
    };
    Some(entry.in_partition(&partition.name))
}

/// The replicas of the searched topics that the metadata lists, and that the input lacks.
pub fn missing_replicas(nodes: &[BrokerView<'_>], partitions: &[Compaction]) -> Vec<Unchecked> {
    let mut searched: BTreeMap<&str, BTreeSet<(i32, Option<i32>)>> = BTreeMap::new();
    for it in partitions.iter().filter(|it| it.is_served) {
        if let Some((topic, number)) = it.topic.as_deref().zip(it.partition) {
            searched.entry(topic).or_default().insert((number, it.broker));
        }
    }
    let is_whole = nodes.iter().flat_map(|node| &node.broker.dirs).any(|dir| dir.whole);
    let mut entries = Vec::new();
    for (name, held) in searched {
        let logs = nodes.iter().filter_map(|it| it.metadata.or(it.broker.described.as_deref()));
        let Some(topic) = logs.filter_map(|log| log.topics.get(name)).next() else {
            let why = "the input has no metadata that lists them";
            entries.push(Unchecked::assumed("replicas on other brokers", why));
            continue;
        };
        let is_held = |number: i32| held.iter().any(|(own, _)| *own == number);
        let mut absent = u64::from(topic.omitted_partitions);
        for (number, assignment) in &topic.partitions {
            let others =
                assignment.replicas.iter().filter(|id| !held.contains(&(*number, Some(**id))));
            let others = list(others.map(|id| format!("broker {id}")), usize::MAX);
            if !is_whole && !is_held(*number) {
                absent += 1;
            } else if !others.is_empty() {
                let entry =
                    Unchecked::gap(format!("the replica on {others}"), "it is not in the input");
                entries.push(entry.in_partition(format!("{name}-{number}")));
            }
        }
        let entry = if is_whole { Unchecked::gap } else { Unchecked::assumed };
        let what = format!("{} of {name}", count(absent, "other partition"));
        entries.extend((absent > 0).then(|| entry(what, "they are not in the input")));
    }
    entries
}
