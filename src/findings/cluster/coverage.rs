//! How well the input covers a cluster: damaged metadata, mixed clusters, and captures of
//! different times.

use super::brokers;
use crate::base::text::{count, list};
use crate::base::units::{MINUTE, duration, time};
use crate::findings::{Code, Evidence, Finding, Fix, Severity, Unchecked};
use crate::state::cluster::{Cluster, Clusters, MetadataCopy, Node, NodeStatus, last_activity_ms};

/// The input has nodes of several clusters.
pub const MIXED_CLUSTERS: Code = Code {
    name: "mixed-clusters",
    summary: "The input has nodes of more than one cluster",
    meaning: "The cluster.id in meta.properties differs between nodes. klogscan compares only the \
              nodes that share an id, so each cluster is reported by itself. Settings from \
              --config and --set apply to all of them.",
    action: "Give one cluster at a time. If the nodes should be one cluster, run klogscan check: a \
             node with the wrong cluster id does not start.",
};

/// The nodes were copied at different times.
pub const CAPTURES_APART: Code = Code {
    name: "captures-apart",
    summary: "The nodes were copied at different times",
    meaning: "The metadata shows a broker running after the copy of its files ends. The broker's \
              replicas have moved on since, so its log ends and sizes cannot be compared with the \
              others. Leaders and ISRs come from the newest metadata, and are not affected.",
    action: "Copy that broker again if the comparison matters.",
};

/// A node's copy of the metadata log cannot be replayed.
pub const METADATA_DAMAGED: Code = Code {
    name: "metadata-log-damaged",
    summary: "A node's metadata log is damaged, and another node's copy is used",
    meaning: "Every node of a KRaft cluster has a copy of the metadata log. This copy is damaged, \
              incomplete or unreadable, so leaders, assignments and settings come from the best \
              complete copy. If the damaged copy is the newer one, later changes are unknown.",
    action: "Run klogscan check on the node, to see whether it starts.",
};

struct MixedClusters<'c, 'a>(Vec<&'c Cluster<'a>>);

struct CaptureApart<'c, 'a> {
    node: &'c Node<'a>,
    copied_ms: i64,
    best: MetadataCopy<'a>,
    lead_ms: i64,
}

struct MetadataDamaged<'a> {
    damaged: MetadataCopy<'a>,
    best: MetadataCopy<'a>,
}

/// Reports an input that has more than one cluster id.
pub fn mixed_clusters(clusters: &Clusters<'_>) -> Option<Finding> {
    let named: Vec<&Cluster<'_>> = clusters.0.iter().filter(|it| it.cluster_id.is_some()).collect();
    (named.len() > 1).then(|| Finding::of(&MixedClusters(named)))
}

/// Reports the nodes whose copy is outdated or whose metadata log is damaged.
pub fn find(cluster: &Cluster<'_>) -> Vec<Finding> {
    let Some(best) = cluster.metadata.best_log() else { return Vec::new() };
    let apart = |node: &Node<'_>| {
        let copied_ms = last_activity_ms(node.broker).filter(|_| node.is_outdated)?;
        let lead_ms =
            Some(best.metadata.as_of_ms?.saturating_sub(copied_ms)).filter(|ms| *ms > MINUTE)?;
        let finding = Finding::of(&CaptureApart { node, copied_ms, best, lead_ms });
        Some(Finding { broker: node.id(), ..finding })
    };
    let damaged = cluster.metadata.damaged.iter().filter(|copy| !copy.metadata.is_empty);
    let damaged = damaged.map(|&damaged| Finding {
        broker: damaged.node_id(),
        file: damaged.path(),
        ..Finding::of(&MetadataDamaged { damaged, best })
    });
    cluster.nodes.iter().filter_map(apart).chain(damaged).collect()
}

/// What the comparison of a cluster's nodes could not cover.
pub fn unchecked(cluster: &Cluster<'_>) -> Vec<Unchecked> {
    let mut entries = Vec::new();
    let has_several = cluster.nodes.len() > 1;
    match cluster.metadata.best() {
        None if has_several
            && cluster.metadata.damaged.is_empty()
            && cluster.metadata.lost.is_none() =>
        {
            let why = "the input has no metadata log; add the output of kafka-topics --describe \
                       with --config";
            entries.push(Unchecked::assumed("leaders and ISRs", why));
        }
        Some(copy) if copy.holder.is_some() && copy.metadata.end.is_none() => {
            let what = "ELRs, reassignments, fenced brokers and truncations";
            let why = "the bundle was made by an older klogscan, which did not record them";
            let entry = if has_several { Unchecked::gap } else { Unchecked::assumed };
            entries.push(entry(what, why));
        }
        _ => {}
    }
    let is_assumed = |topic| {
        let setting = cluster.replication(topic);
        setting.min_isr_assumed && setting.min_isr == 1
    };
    let mut shrunk =
        cluster.partitions.iter().filter(|it| it.leader.is_some() && is_assumed(it.topic));
    if shrunk.any(|it| it.assignment.is_some_and(|it| it.isr.len() < it.replicas.len())) {
        let why = "no input gives the brokers' default, so it is taken as 1";
        entries.push(Unchecked::assumed("min.insync.replicas", why));
    }
    let leaderless = cluster.partitions.iter().filter(|it| it.is_leaderless());
    for partition in leaderless.filter(|_| !cluster.is_shut_down()) {
        let assigned = partition.assigned.unwrap_or_default().iter().copied();
        let is_unread =
            |id: &i32| partition.replica_on(*id).is_none() && !partition.missing_on.contains(id);
        let unread: Vec<i32> = assigned.filter(is_unread).collect();
        if !unread.is_empty() {
            let why = format!("the input lacks the replica of {}", brokers(&unread));
            entries
                .push(Unchecked::assumed("the best replica", why).in_partition(&*partition.name));
        }
    }
    let witness = cluster.metadata.best().and_then(|copy| copy.node_id());
    let is_stale = cluster.metadata.best().is_some_and(|copy| !copy.is_voter())
        && cluster.status_of(witness) == NodeStatus::Stopped;
    if is_stale && !cluster.is_shut_down() {
        let why = "the newest metadata is from a stopped broker; add a controller's directory";
        entries.push(Unchecked::assumed("changes to the cluster since the broker stopped", why));
    }
    entries
}

impl Evidence for MixedClusters<'_, '_> {
    fn code(&self) -> &'static Code {
        &MIXED_CLUSTERS
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let describe = |cluster: &&Cluster<'_>| {
            let nodes = list(cluster.nodes.iter().map(Node::name), 4);
            format!(" Cluster {} has {nodes}.", cluster.cluster_id.unwrap_or_default())
        };
        let each: String = self.0.iter().take(4).map(describe).collect();
        format!(
            "The input mixes {}. Each is reported by itself.{each}",
            count(self.0.len(), "cluster")
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(MIXED_CLUSTERS.action)]
    }
}

impl Evidence for CaptureApart<'_, '_> {
    fn code(&self) -> &'static Code {
        &CAPTURES_APART
    }

    fn severity(&self) -> Severity {
        Severity::Info
    }

    fn message(&self) -> String {
        format!(
            "The copy of {} is {} older than {}. It ends at {}, and the broker kept running. Its \
             log ends are out of date.",
            self.node.name(),
            duration(self.lead_ms),
            self.best.name(),
            time(self.copied_ms),
        )
    }
}

impl MetadataDamaged<'_> {
    fn is_newer(&self) -> bool {
        let best_ms = self.best.metadata.as_of_ms.map(|at| at.saturating_add(MINUTE));
        self.damaged.metadata.as_of_ms > best_ms
    }
}

impl Evidence for MetadataDamaged<'_> {
    fn code(&self) -> &'static Code {
        &METADATA_DAMAGED
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let why = self.damaged.metadata.unreadable.as_deref().unwrap_or_default();
        let as_of = self.best.metadata.as_of_ms.map(|at| format!(", as of {}", time(at)));
        format!(
            "This node's metadata log cannot be replayed: {}. The report uses {}{}.",
            why.trim_end_matches('.'),
            self.best.name(),
            as_of.unwrap_or_default(),
        )
    }

    fn gap(&self) -> Option<Unchecked> {
        let why = "the newest copy of the metadata log is damaged";
        self.is_newer().then(|| Unchecked::gap("the latest leaders and settings", why))
    }
}
