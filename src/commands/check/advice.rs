//! The safest way out of each kind of trouble.

use std::path::Path;

use super::report::Checked;
use crate::base::text::list;
use crate::findings::{Action, Fix};
use crate::format::names::{FileKind, FileName};
use crate::model::metadata::Assignment;
use crate::model::{Broker, LogDir, Partition};
use crate::rules::recovery::broker::METADATA_TOPIC_ID;
use crate::rules::recovery::{Effect, Failure};

/// One thing to do.
#[derive(Clone, Debug)]
pub struct Remedy {
    /// A clause that fits on the report's second line.
    pub brief: String,
    pub fix: Fix,
}

impl Remedy {
    fn new(brief: impl Into<String>, summary: impl Into<String>, action: Option<Action>) -> Self {
        let fix = match action {
            Some(action) => Fix::new(summary, action),
            None => Fix::advice(summary),
        };
        Self { brief: brief.into(), fix }
    }

    /// Renames a file to a name that the broker ignores.
    fn set_aside(brief: String, cost: &str, path: &str) -> Self {
        let command = Action::SetAside { path: path.to_owned() };
        Self::new(brief, format!("Rename it while the broker is stopped. {cost}"), Some(command))
    }
}

/// Where the metadata puts a partition of this name.
pub fn assignment<'a>(broker: &'a Broker, partition: &Partition) -> Option<&'a Assignment> {
    let topic = broker.metadata.as_ref()?.topics.get(partition.topic.as_ref()?)?;
    topic.partitions.get(&partition.partition?)
}

/// For damaged batches: refetch if the metadata shows another replica in sync, and else salvage.
pub fn for_damage(broker: &Broker, partition: &Partition) -> Remedy {
    let name = &partition.name;
    if partition.is_metadata_log() {
        let summary = "If a majority of the other controllers is healthy, move this directory out \
                       of the log directory, and the node fetches it again. If this is the only \
                       controller, keep a copy and restore a backup: a cut loses changes to \
                       topics, and a salvaged log has gaps.";
        return Remedy::new(
            format!("fetch {name} again from the other controllers"),
            summary,
            None,
        );
    }
    let in_sync = assignment(broker, partition).map(|assignment| {
        assignment.isr.iter().filter(|id| Some(**id) != broker.node_id).collect::<Vec<_>>()
    });
    if let Some(others) = in_sync.as_ref().filter(|others| !others.is_empty()) {
        let brokers =
            format!("{} {}", if others.len() > 1 { "brokers" } else { "broker" }, list(others, 3));
        let summary = format!(
            "The metadata on this disk shows {brokers} in sync; confirm that it still is so. \
             Then, with this broker stopped, move the partition's directory out of the log \
             directory. The broker fetches it again."
        );
        let command = Action::describe_replicas(partition.topic.as_deref().unwrap_or_default());
        return Remedy::new(
            format!("refetch {name} from {brokers}, in sync by the metadata"),
            summary,
            Some(command),
        );
    }
    let why = if in_sync.is_some() {
        "no other replica is in sync"
    } else {
        "no other replica is known here"
    };
    let summary = "Copy every intact batch to a new directory. With the broker stopped, move the \
                   damaged partition out of the log directory and the copy into its place.";
    let command = Action::klogscan(["salvage", &partition.path, "OUT"]);
    Remedy::new(format!("salvage {name}; {why}"), summary, Some(command))
}

/// For false indexes over intact batches.
pub fn for_indexes(partition: &Partition, base_offset: i64) -> Remedy {
    let summary = "Remove the segment's .index while the broker is stopped. The next start then \
                   recovers that segment and rebuilds its indexes, which loses nothing while its \
                   batches are intact.";
    let command =
        Action::RemoveIndex { path: partition.file(&FileKind::OffsetIndex.name_at(base_offset)) };
    let brief = format!(
        "remove the .index of segment {base_offset} of {}, to have it rebuilt",
        partition.name
    );
    Remedy::new(brief, summary, Some(command))
}

/// For a `partition.metadata` that is missing, malformed or another topic's.
pub fn for_topic_id(broker: &Broker, partition: &Partition) -> Remedy {
    let topics = broker.metadata.as_ref().map(|metadata| &metadata.topics);
    let topic = topics.zip(partition.topic.as_ref()).and_then(|(topics, name)| topics.get(name));
    let id = topic
        .map(|topic| topic.id.as_str())
        .or(partition.is_metadata_log().then_some(METADATA_TOPIC_ID));
    let path = partition.file(FileKind::PartitionMetadata.name());
    let command = id.map(|id| Action::WriteTopicId { path, topic_id: id.to_owned() });
    let summary = "If these records belong to the current topic, write its id into \
                   partition.metadata while the broker is stopped, or copy that file from another \
                   partition of the topic. Do not just remove it: a KRaft broker sets aside a log \
                   without one.";
    Remedy::new(
        format!("restore the topic id in {}/partition.metadata", partition.name),
        summary,
        command,
    )
}

/// For a partition that the broker has in two places.
pub fn for_duplicate(partition: &Partition) -> Remedy {
    let summary = "Compare the two with klogscan diff, and move the one that ends earlier out of \
                   the log directories.";
    Remedy::new(format!("keep only one copy of {}", partition.name), summary, None)
}

/// For a file or directory that lies in the log directory itself.
pub fn for_dir_file(dir: &LogDir, name: &str) -> Remedy {
    let cost = match FileName::parse(name).map(|name| name.kind) {
        _ if dir.foreign_dirs.iter().any(|foreign| foreign == name) => {
            let summary = "Move it out, or point log.dirs at a subdirectory of the volume.";
            return Remedy::new(format!("move {name} out of the log directory"), summary, None);
        }
        Some(FileKind::RecoveryPoints) => {
            "After an unclean stop the broker then recovers every segment."
        }
        Some(FileKind::LogStartOffsets) => {
            "Deleted records in each log's first segment become readable again."
        }
        Some(FileKind::HighWatermarks) => "The replicas work out the high watermarks again.",
        Some(FileKind::CleanerOffsets) => {
            "The cleaner then goes over each compacted log once more."
        }
        Some(FileKind::MetadataSnapshot) => "Only a cluster's very first start needs it.",
        _ => {
            let summary = "Restore it from a backup, or write it anew with this node's node.id \
                           and the cluster.id that the other nodes have.";
            return Remedy::new(format!("restore {name}"), summary, None);
        }
    };
    let path = Path::new(&dir.path).join(name).display().to_string();
    Remedy::set_aside(format!("rename {name}, and the broker does without it"), cost, &path)
}

/// For a log that does not load.
pub fn for_failure(broker: &Broker, checked: &Checked<'_>, failure: &Failure) -> Remedy {
    let partition = checked.log().partition;
    let (path, brief) =
        (partition.file(&failure.file), "rename that file, and the broker does without it");
    let name = FileName::parse(&failure.file)
        .filter(|name| name.offset.is_some() || !name.kind.is_numbered());
    match name.map(|name| (name.kind, name.offset)) {
        _ if failure.effect == Effect::Unknown => Remedy::new(
            "run klogscan as the broker's user",
            "Run klogscan as the broker's user, on a stopped broker.",
            None,
        ),
        None => Remedy::set_aside(brief.into(), "It is no part of the log.", &path),
        Some((FileKind::PartitionMetadata, _)) => for_topic_id(broker, partition),
        Some((FileKind::LeaderEpochs, _)) => {
            let cost = "Only segments that it recovers get their epochs back; for older offsets, \
                        followers then truncate by the high watermark.";
            Remedy::set_aside(brief.into(), cost, &path)
        }
        Some((FileKind::QuorumState, _)) => {
            let cost = "The node forgets its vote, which is safe on a broker, a lone controller, \
                        or a controller whose quorum has a leader without it.";
            Remedy::set_aside(brief.into(), cost, &path)
        }
        Some((_, Some(base_offset)))
            if checked.recovers_in_full() && !partition.is_metadata_log() =>
        {
            for_indexes(partition, base_offset)
        }
        _ => for_damage(broker, partition),
    }
}
