//! Controllers that have lost the cluster's metadata.

use std::collections::{BTreeMap, HashSet};

use super::gives_up;
use crate::base::text::{count, list};
use crate::base::units::time;
use crate::findings::action::MetadataTarget;
use crate::findings::files::leftovers;
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::format::names::DirState;
use crate::model::Partition;
use crate::model::metadata::ClusterMetadata;
use crate::settings::Release;
use crate::state::cluster::{Cluster, LostMetadata, Node};

/// The controllers do not know the topics on the brokers' disks.
pub const CODE: Code = Code {
    name: "controller-metadata-lost",
    summary: "The controllers have lost the cluster's metadata",
    meaning: "The controllers' volumes were wiped, formatted again or restored from an old backup. \
              Their metadata log lacks topics that the brokers hold, and it never deleted them. A \
              broker that starts now truncates its own good copy of the metadata log, and renames \
              every partition of those topics to *-stray. The records stay on disk until somebody \
              removes those directories. Before Kafka 3.7, the broker deletes them.",
    action: "Start no broker, and remove no *-stray directory. Stop the controllers. Back up every \
             broker's __cluster_metadata-0. Then copy the best one to the controllers, as the \
             finding's fix describes.",
};

struct Lost<'c, 'a> {
    cluster: &'c Cluster<'a>,
    lost: &'c LostMetadata<'a>,
}

/// Reports the loss, if there is one.
pub fn find(cluster: &Cluster<'_>) -> Option<Finding> {
    let lost = cluster.metadata.lost.as_ref()?;
    let partitions = cluster.nodes.iter().flat_map(|node| node.broker.partitions());
    let bytes = partitions.map(|(_, it)| it.log_bytes()).fold(0, u64::saturating_add);
    let file = cluster.metadata.best_log().and_then(|copy| copy.path());
    Some(Finding { file, ..Finding::of(&Lost { cluster, lost }).holding(bytes) })
}

/// Removes the findings that call a cluster's `*-stray` directories leftovers. They are its data.
pub fn drop_leftovers(cluster: &Cluster<'_>, findings: &mut Vec<Finding>) {
    let partitions = cluster.nodes.iter().flat_map(|node| node.broker.partitions());
    let strays = partitions.filter(|(_, partition)| partition.state == DirState::Stray);
    let names: HashSet<&String> = strays.map(|(_, partition)| &partition.name).collect();
    let is_stray =
        |finding: &Finding| finding.partition.as_ref().is_some_and(|it| names.contains(it));
    findings.retain(|finding| finding.code != &leftovers::CODE || !is_stray(finding));
}

impl Lost<'_, '_> {
    /// Whether `--topic` has hidden some of the partitions.
    fn is_narrowed(&self) -> bool {
        self.cluster.nodes.iter().any(|node| node.broker.topic_filter.is_some())
    }
}

impl Evidence for Lost<'_, '_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let topics =
            format!("{} ({})", count(self.lost.topics.len(), "topic"), list(&self.lost.topics, 2));
        let topics = if self.is_narrowed() { format!("at least {topics}") } else { topics };
        let cause = match self.lost.restarted_ms {
            Some(at) => {
                format!("Their metadata log began again at {}, and lacks {topics}.", time(at))
            }
            None => format!("Their metadata log lacks {topics}."),
        };
        let count_strays = |node: &Node<'_>| {
            node.broker.partitions().filter(|(_, it)| it.state == DirState::Stray).count()
        };
        let started = self.cluster.nodes.iter().filter(|node| count_strays(node) > 0);
        let strays = match self.cluster.nodes.iter().map(count_strays).sum::<usize>() {
            0 => String::new(),
            all => format!(
                " Keep every *-stray directory ({all} on {}): they can be real data.",
                list(started.map(Node::name), 3)
            ),
        };
        let oldest = self.cluster.nodes.iter().map(|node| node.release).min_by_key(|it| it.newest);
        let fate = gives_up(oldest.unwrap_or(Release::ANY), "their partitions");
        let survivor = match self.cluster.metadata.best_log() {
            Some(copy) => {
                let end = copy.metadata.as_of_ms.map(|at| format!(", up to {}", time(at)));
                format!("The best surviving copy is {}{}.", copy.name(), end.unwrap_or_default())
            }
            None => "No good copy is in the input.".to_owned(),
        };
        format!(
            "The controllers have lost the metadata: start no broker. {cause} A broker that starts \
             {fate}.{strays} {survivor}"
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        if self.is_narrowed() {
            return vec![Fix::advice(
                "Stop every node, and remove no directory. The recovery covers all topics, so run \
                 klogscan check on all nodes without --topic for its commands.",
            )];
        }
        let best = self.cluster.metadata.best_log();
        let Some((source, copy)) = best.and_then(|copy| copy.path()).zip(best) else {
            return vec![Fix::advice(
                "Stop every node, and remove no directory. Find a __cluster_metadata-0 from before \
                 the loss, on a broker that has stayed down or in a backup, and add it to the \
                 input. Without one, no tested recovery exists.",
            )];
        };
        let quorum = &copy.metadata.quorum;
        let is_overwritten =
            |node: &Node<'_>| self.lost.overwritten.iter().any(|it| std::ptr::eq(*it, node.broker));
        let needs_copy = |node: &&Node<'_>| {
            let is_voter = node.id().is_some_and(|id| quorum.voters.contains(&id));
            is_overwritten(node) || (is_voter && node.id() != copy.node_id())
        };
        let target = |node: &Node<'_>| {
            let dirs = &node.broker.dirs;
            let dir = dirs.iter().find(|dir| dir.has_metadata_log).or(dirs.first())?;
            let known = node.id().and_then(|id| quorum.directories.get(&id));
            let directory_id = known.filter(|id| dir.directory_id() != Some(**id));
            let directory_id = directory_id.map(ToString::to_string);
            Some(MetadataTarget {
                log_dir: dir.path.clone(),
                has_log: dir.has_metadata_log,
                directory_id,
            })
        };
        let targets: Vec<_> =
            self.cluster.nodes.iter().filter(needs_copy).filter_map(target).collect();
        let unseen: Vec<&i32> =
            quorum.voters.iter().filter(|id| self.cluster.node(**id).is_none()).collect();
        let mut summary = "Stop every node. Copy the surviving metadata log to each controller, \
                           and to each broker that has started since the loss."
            .to_owned();
        if !unseen.is_empty() {
            summary +=
                &format!(" Add controller {} to the input for its command.", list(unseen, 5));
        }
        let strays: Vec<String> =
            self.cluster.nodes.iter().flat_map(|node| real_strays(node, copy.metadata)).collect();
        if !strays.is_empty() {
            summary += " Give the *-stray directories their old names back.";
        }
        summary += " Then start the controllers, and then the brokers.";
        vec![Fix::new(summary, Action::RestoreMetadataLog { source, targets, strays })]
    }
}

/// The paths of a node's strays that the surviving metadata assigns to the node. Of several
/// directories of one partition, only the one that was written last counts.
fn real_strays(node: &Node<'_>, metadata: &ClusterMetadata) -> Vec<String> {
    let mut latest: BTreeMap<(&String, i32), &Partition> = BTreeMap::new();
    for (_, partition) in node.broker.partitions() {
        let Some((topic, number)) = partition.topic.as_ref().zip(partition.partition) else {
            continue;
        };
        let is_current = metadata.topics.get(topic).map(|it| &it.id) == partition.topic_id.as_ref();
        let replicas = metadata.lookup(topic, number).assignment().map(|it| &it.replicas);
        let is_assigned = replicas.zip(node.id()).is_some_and(|(all, id)| all.contains(&id));
        let is_stray = partition.state == DirState::Stray && is_current && is_assigned;
        if is_stray || partition.state == DirState::Live {
            let rank = |it: &Partition| (it.state == DirState::Live, it.newest_mtime_ms());
            let known = latest.entry((topic, number)).or_insert(partition);
            if rank(partition) > rank(known) {
                *known = partition;
            }
        }
    }
    latest
        .into_values()
        .filter(|it| it.state == DirState::Stray)
        .map(|it| it.path.clone())
        .collect()
}
