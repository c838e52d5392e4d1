//! The copies of a cluster's metadata: which one is best, and whether the controllers have lost it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::captures::by_cluster;
use crate::format::names::{DirState, METADATA_TOPIC, OFFSETS_TOPIC};
use crate::model::metadata::{ClusterMetadata, Lookup};
use crate::model::{Broker, LogDir, Partition};

/// One node's copy of the metadata log, or pasted `kafka-topics --describe` output.
#[derive(Clone, Copy, Debug)]
pub struct MetadataCopy<'a> {
    /// The node that has the log. `None` for pasted output.
    pub holder: Option<&'a Broker>,
    pub metadata: &'a ClusterMetadata,
}

/// Evidence that the controllers no longer have the history that made the partitions on disk.
#[derive(Clone, Debug)]
pub struct LostMetadata<'a> {
    /// The nodes whose copy is empty, or belongs to the new history.
    pub overwritten: Vec<&'a Broker>,
    /// The topics that the new history lacks, although it never deleted them.
    pub topics: BTreeSet<&'a str>,
    /// When the new history began, if a controller has already started on it.
    pub restarted_ms: Option<i64>,
}

/// Every copy of one cluster's metadata.
#[derive(Clone, Debug, Default)]
pub struct MetadataCopies<'a> {
    /// The copies that can be trusted, the best first.
    pub usable: Vec<MetadataCopy<'a>>,
    /// The copies that could not be replayed in full.
    pub damaged: Vec<MetadataCopy<'a>>,
    pub lost: Option<LostMetadata<'a>>,
}

impl<'a> MetadataCopies<'a> {
    /// Ranks the copies on the nodes of one cluster.
    pub fn of(nodes: &[&'a Broker]) -> Self {
        let logs = nodes.iter().filter_map(|node| {
            Some(MetadataCopy { holder: Some(*node), metadata: node.metadata.as_ref()? })
        });
        let (mut usable, damaged): (Vec<_>, Vec<_>) =
            logs.partition(|it| it.metadata.is_complete());
        let by_offset = usable.iter().all(|copy| copy.metadata.end.is_some());
        usable.sort_by_key(|copy| {
            let ClusterMetadata { end, as_of_ms, omitted_topics, .. } = *copy.metadata;
            Reverse((end.filter(|_| by_offset), as_of_ms, Reverse(omitted_topics), copy.is_voter()))
        });
        let lost = new_history(&mut usable, nodes).or_else(|| blank_majority(&usable, nodes));

        // Pasted output has no time. It is taken to be newer than the copy of a stopped broker.
        if let Some(metadata) = nodes.iter().find_map(|node| node.described.as_deref()) {
            let is_current = |copy: &MetadataCopy<'_>| {
                copy.is_voter()
                    || copy.holder.is_some_and(|it| it.dirs.iter().any(|dir| dir.locked))
            };
            let place = if usable.iter().any(is_current) { usable.len() } else { 0 };
            usable.insert(place, MetadataCopy { holder: None, metadata });
        }
        Self { usable, damaged, lost }
    }

    /// The best copy.
    pub fn best(&self) -> Option<MetadataCopy<'a>> {
        self.usable.first().copied()
    }

    /// The best copy of the metadata log itself.
    pub fn best_log(&self) -> Option<MetadataCopy<'a>> {
        self.usable.iter().copied().find(|copy| copy.holder.is_some())
    }

    /// What the best copy that knows a partition says about it, and which copy that is.
    pub fn lookup(&self, topic: &str, partition: i32) -> Option<(Lookup<'a>, MetadataCopy<'a>)> {
        let mut answers = self.usable.iter().map(|it| (it.metadata.lookup(topic, partition), *it));
        answers.find(|(answer, _)| *answer != Lookup::Unknown)
    }

    /// The copy to take the settings on `node` from: the best one that has every topic on the node.
    /// `None` if there is none, or if the node's own copy belongs to a new history.
    fn settings_for(&self, node: &'a Broker) -> Option<&'a ClusterMetadata> {
        let covers = |metadata: &&ClusterMetadata| {
            let mut topics = node.partitions().filter_map(|(_, it)| it.topic.as_deref());
            metadata.omitted_topics == 0 || topics.all(|topic| metadata.covers(topic))
        };
        let logs = self.usable.iter().filter(|copy| copy.holder.is_some());
        let own = node.metadata.as_ref().filter(|_| self.lost.is_none());
        logs.map(|copy| copy.metadata).find(covers).or(own)
    }
}

/// For each of `nodes`, the metadata log to take its settings from.
pub fn best_logs<'a>(nodes: &[&'a Broker]) -> Vec<Option<&'a ClusterMetadata>> {
    let mut logs: Vec<_> = nodes.iter().map(|node| node.metadata.as_ref()).collect();
    for members in by_cluster(nodes).iter().filter(|it| nodes[it[0]].cluster_id.is_some()) {
        let copies = MetadataCopies::of(&members.iter().map(|it| nodes[*it]).collect::<Vec<_>>());
        members.iter().for_each(|index| logs[*index] = copies.settings_for(nodes[*index]));
    }
    logs
}

impl<'a> MetadataCopy<'a> {
    /// The node id of the node that has the log.
    pub fn node_id(&self) -> Option<i32> {
        self.holder?.node_id
    }

    /// The log directory that has the log.
    pub fn log_dir(&self) -> Option<&'a LogDir> {
        self.holder?.dirs.iter().rfind(|dir| dir.has_metadata_log)
    }

    /// The path of the log's directory.
    pub fn path(&self) -> Option<String> {
        let path = Path::new(&self.log_dir()?.path).join(format!("{METADATA_TOPIC}-0"));
        Some(path.display().to_string())
    }

    /// Whether a controller has this copy.
    pub fn is_voter(&self) -> bool {
        self.node_id().is_some_and(|id| self.metadata.quorum.voters.contains(&id))
    }

    /// Words for the copy, such as "the metadata log of controller 0".
    pub fn name(&self) -> String {
        match (self.holder, self.node_id()) {
            (None, _) => "the pasted kafka-topics output".to_owned(),
            (_, None) => "the metadata log".to_owned(),
            (_, Some(id)) if self.is_voter() && !self.metadata.brokers.contains_key(&id) => {
                format!("the metadata log of controller {id}")
            }
            (_, Some(id)) => format!("the metadata log of broker {id}"),
        }
    }
}

/// The directories that hold records of a topic with a known id, as topic name and id.
fn topics_on_disk<'a>(nodes: &[&'a Broker]) -> HashSet<(&'a str, &'a str)> {
    let topic = |(_, partition): (_, &'a Partition)| {
        let counts = partition.state != DirState::Delete && !partition.is_metadata_log();
        Some((partition.topic.as_deref().filter(|_| counts)?, partition.topic_id.as_deref()?))
    };
    nodes.iter().flat_map(|node| node.partitions()).filter_map(topic).collect()
}

/// Whether a copy has no trace of a topic: it neither has the id nor shows its deletion.
fn never_had(metadata: &ClusterMetadata, (name, id): (&str, &str)) -> bool {
    metadata.covers(name)
        && metadata.topics.get(name).is_none_or(|topic| topic.id != id)
        && !metadata.deleted_topic_ids.contains(id)
}

/// Finds copies that belong to a later history than the partitions, and removes them from `usable`.
fn new_history<'a>(
    usable: &mut Vec<MetadataCopy<'a>>,
    nodes: &[&'a Broker],
) -> Option<LostMetadata<'a>> {
    let newest = usable.iter().max_by_key(|copy| copy.metadata.as_of_ms)?.metadata;
    let on_disk = topics_on_disk(nodes);
    let mut vanished: HashSet<(&str, &str)> = HashSet::new();
    for older in usable.iter().map(|copy| copy.metadata).filter(|it| it.as_of_ms < newest.as_of_ms)
    {
        if would_show_deletions(newest, older) {
            let is_reborn = older.created_ms.is_some() && older.created_ms < newest.created_ms;
            let topics = older.topics.iter().map(|(name, it)| (name.as_str(), it.id.as_str()));
            // A topic that is on no disk may come from records that were never committed.
            let committed = topics.filter(|topic| is_reborn || on_disk.contains(topic));
            vanished.extend(committed.filter(|topic| never_had(newest, *topic)));
        }
    }
    if vanished.is_empty() && nodes.iter().any(|node| node.dirs.iter().any(|dir| dir.whole)) {
        vanished = unknown_to_every_copy(usable, newest, &on_disk);
    }
    if vanished.is_empty() {
        return None;
    }
    let (survivors, overwritten): (Vec<MetadataCopy<'a>>, Vec<MetadataCopy<'a>>) =
        usable.iter().partition(|copy| vanished.iter().any(|it| !never_had(copy.metadata, *it)));
    let old_start = survivors.iter().filter_map(|copy| copy.metadata.created_ms).min();
    let restarts = overwritten.iter().filter(|it| it.is_voter()).map(|it| it.metadata.created_ms);
    let lost = LostMetadata {
        restarted_ms: restarts.max().flatten().filter(|start| Some(*start) != old_start),
        overwritten: overwritten.iter().filter_map(|copy| copy.holder).collect(),
        topics: vanished.into_iter().map(|(name, _)| name).collect(),
    };
    *usable = survivors;
    Some(lost)
}

/// Whether `newer` would have the record of any deletion since the end of `older`.
fn would_show_deletions(newer: &ClusterMetadata, older: &ClusterMetadata) -> bool {
    match (newer.end, older.end) {
        (Some(own), Some(theirs)) if own.offset < theirs.offset => true,
        (Some(_), _) => newer.history_from_ms <= older.as_of_ms,
        // An older bundle does not list deletions.
        (None, _) => newer.history_from_ms.is_none() && newer.topics.is_empty(),
    }
}

/// The topics on disk that no copy has ever had, if they are too many to be leftovers.
fn unknown_to_every_copy<'a>(
    usable: &[MetadataCopy<'a>],
    newest: &ClusterMetadata,
    on_disk: &HashSet<(&'a str, &'a str)>,
) -> HashSet<(&'a str, &'a str)> {
    let is_unknown = |topic: &(&str, &str)| usable.iter().all(|it| never_had(it.metadata, *topic));
    let unknown: HashSet<_> = on_disk.iter().copied().filter(is_unknown).collect();
    // Before a snapshot any topic may have been deleted, but nobody deletes the group offsets.
    let was_not_deleted = (newest.end.is_some() && newest.history_from_ms.is_none())
        || unknown.iter().any(|(name, _)| *name == OFFSETS_TOPIC);
    let is_most =
        unknown.len() * 2 >= on_disk.len() && (unknown.len() > 1 || newest.topics.is_empty());
    if was_not_deleted && is_most { unknown } else { HashSet::new() }
}

/// Finds freshly formatted voters that are enough to elect a leader without any history.
fn blank_majority<'a>(
    usable: &[MetadataCopy<'a>],
    nodes: &[&'a Broker],
) -> Option<LostMetadata<'a>> {
    let best = usable.first()?.metadata;
    let voters = &best.quorum.voters;
    let is_voter = |node: &&Broker| node.node_id.is_some_and(|id| voters.contains(&id));
    let blank: Vec<&Broker> =
        nodes.iter().copied().filter(is_voter).filter(|it| is_blank(it)).collect();
    (blank.len() * 2 > voters.len() && !best.topics.is_empty()).then(|| LostMetadata {
        overwritten: blank,
        topics: best.topics.keys().map(String::as_str).collect(),
        restarted_ms: None,
    })
}

/// Whether a node is formatted, but has no metadata record. A node that has partitions and no
/// metadata log may keep that log on a volume that was not given.
fn is_blank(node: &Broker) -> bool {
    match &node.metadata {
        Some(metadata) => metadata.is_empty,
        None => node
            .dirs
            .iter()
            .all(|dir| dir.whole && !dir.has_checkpoints && dir.partitions.is_empty()),
    }
}
