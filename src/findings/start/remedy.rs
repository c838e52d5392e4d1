//! The safest ways to repair a log that does not load, or that has damage.

use std::path::Path;

use super::Starting;
use crate::findings::cluster::brokers;
use crate::findings::{Action, Fix};
use crate::format::names::{FileKind, FileName};
use crate::model::{LogDir, Partition};
use crate::rules::recovery::Failure;
use crate::rules::recovery::broker::METADATA_TOPIC_ID;
use crate::state::cluster::Redundancy;

const REFETCH: &str = "stop this broker, and move the partition's directory out of the log \
                       directory. The broker fetches the partition again.";

/// Renames a file to a name that the broker ignores.
fn set_aside(path: String, cost: &str) -> Vec<Fix> {
    let summary = format!("Rename the file while the broker is stopped. {cost}");
    vec![Fix::new(summary, Action::SetAside { path })]
}

/// For damaged batches. A refetch loses nothing, so it comes first wherever it may be possible.
pub fn for_damage(start: &Starting<'_, '_>, partition: &Partition) -> Vec<Fix> {
    if partition.is_metadata_log() {
        return vec![Fix::advice(
            "If a majority of the controllers is healthy without this node, move this directory \
             out of the log directory. The node fetches it again. If this node is the only \
             controller, keep the directory, and replace it with a broker's copy or a backup.",
        )];
    }
    let name = &partition.name;
    let describe = || Action::describe_replicas(partition.topic.as_deref().unwrap_or_default());
    let salvage = |lead: &str| {
        let summary = format!(
            "{lead} That copies every intact batch to a new directory. Stop the broker, move the \
             damaged partition out of the log directory, and put the copy in its place."
        );
        Fix::new(summary, Action::klogscan(["salvage", &partition.path, "OUT"]))
    };
    let refetch = match start.cluster.redundancy(start.broker(), partition) {
        Redundancy::InSync(ids) => {
            let sources = brokers(&ids);
            let summary = format!(
                "Refetch {name} from {sources}. Confirm that the ISR has {sources}. Then {REFETCH}"
            );
            return vec![Fix::new(summary, describe())];
        }
        Redundancy::OnlyCopy => {
            return vec![salvage(&format!("Salvage {name}: no other replica has its records."))];
        }
        Redundancy::OnDisk(ids) => format!(
            "Bring back the good copy of {name} on {} first. Once that copy is the leader, {REFETCH}",
            brokers(&ids[..1])
        ),
        Redundancy::Unknown => format!(
            "Refetch {name} if another replica is in sync. If the ISR has a live broker other \
             than this one, {REFETCH}"
        ),
    };
    vec![Fix::new(refetch, describe()), salvage("Otherwise salvage the partition.")]
}

/// For false indexes over intact batches.
pub fn for_indexes(partition: &Partition, base_offset: i64) -> Vec<Fix> {
    let summary = "Remove the segment's .index while the broker is stopped. The next start \
                   rebuilds the indexes, and loses nothing while the batches are intact.";
    let path = partition.file(&FileKind::OffsetIndex.name_at(base_offset));
    vec![Fix::new(summary, Action::RemoveIndex { path })]
}

/// For a `partition.metadata` that is missing, malformed or another topic's.
pub fn for_topic_id(start: &Starting<'_, '_>, partition: &Partition) -> Vec<Fix> {
    let topics = start.view.metadata.map(|metadata| &metadata.topics);
    let topic = topics.zip(partition.topic.as_ref()).and_then(|(topics, name)| topics.get(name));
    let own_id = partition.is_metadata_log().then_some(METADATA_TOPIC_ID);
    let path = partition.file(FileKind::PartitionMetadata.name());
    vec![match topic.map(|topic| topic.id.as_str()).or(own_id) {
        Some(id) => Fix::new(
            "If these records belong to the current topic, write its id into partition.metadata \
             while the broker is stopped. Do not just remove the file.",
            Action::WriteTopicId { path, topic_id: id.to_owned() },
        ),
        None => Fix::advice(
            "Copy partition.metadata from another partition of the topic while the broker is \
             stopped. Do not just remove the file.",
        ),
    }]
}

/// For a file or directory that lies in the log directory itself.
pub fn for_dir_file(dir: &LogDir, name: &str) -> Vec<Fix> {
    let cost = match FileName::parse(name).map(|name| name.kind) {
        _ if dir.foreign_dirs.iter().any(|foreign| foreign == name) => {
            return vec![Fix::advice(format!(
                "Move {name} out of the log directory, or point log.dirs at a subdirectory of \
                 the volume."
            ))];
        }
        Some(FileKind::RecoveryPoints) => {
            "After an unclean stop the broker then recovers every segment."
        }
        Some(FileKind::LogStartOffsets) => {
            "Deleted records in each log's first segment become readable again."
        }
        Some(FileKind::HighWatermarks) => "The replicas work out the high watermarks again.",
        Some(FileKind::CleanerOffsets) => "The cleaner then compacts each log once more.",
        Some(FileKind::MetadataSnapshot) => "Only a cluster's very first start needs the file.",
        _ => {
            return vec![Fix::advice(format!(
                "Restore {name} from a backup. Otherwise write it again, with this node's node.id \
                 and the cluster.id of the other nodes."
            ))];
        }
    };
    set_aside(Path::new(&dir.path).join(name).display().to_string(), cost)
}

/// For a log that does not load. `is_intact` says that a recovery keeps every batch.
pub fn for_failure(
    start: &Starting<'_, '_>,
    partition: &Partition,
    failure: &Failure,
    is_intact: bool,
) -> Vec<Fix> {
    let path = partition.file(&failure.file);
    let name = FileName::parse(&failure.file)
        .filter(|name| name.offset.is_some() || !name.kind.is_numbered());
    match name.map(|name| (name.kind, name.offset)) {
        None => set_aside(path, "The file is no part of the log."),
        Some((FileKind::PartitionMetadata, _)) => for_topic_id(start, partition),
        Some((FileKind::LeaderEpochs, _)) => set_aside(
            path,
            "Only recovered segments get their leader epochs back. For older offsets, followers \
             then truncate by the high watermark.",
        ),
        Some((FileKind::QuorumState, _)) => set_aside(
            path,
            "The node forgets its vote. That is safe on a broker, on the only controller, and on \
             a controller whose quorum has a leader without it.",
        ),
        Some((_, Some(base_offset))) if is_intact && !partition.is_metadata_log() => {
            for_indexes(partition, base_offset)
        }
        _ => for_damage(start, partition),
    }
}
