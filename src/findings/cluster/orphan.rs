//! Directories that the metadata does not assign to their broker.

use super::{brokers, gives_up};
use crate::base::units::{MINUTE, size, time};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::model::Partition;
use crate::model::metadata::Lookup;
use crate::settings::Release;
use crate::state::cluster::{Cluster, MetadataCopy, Replica, Replicated, Role};

/// A directory that the metadata does not assign to its broker.
pub const CODE: Code = Code {
    name: "orphaned-partition",
    summary: "A broker holds a partition that is not assigned to it",
    meaning: "The directory has an ordinary name, but the cluster's metadata assigns the partition \
              to other brokers, or no longer has the topic. That happens when a replica is moved, \
              or a topic is deleted, while this broker is down. Nothing reads or replicates the \
              directory. It still takes disk space, file descriptors and time at every start.",
    action: "Confirm with kafka-topics --describe that the broker is not among the partition's \
             replicas. A KRaft broker renames the directory to *-stray at its next start. \
             Otherwise stop the broker, move the directory out of log.dirs, and delete it later.",
};

/// A directory written this long after the metadata ends may have been assigned since.
const SLACK_MS: i64 = MINUTE;

struct Orphan<'a> {
    directory: &'a Partition,
    assigned: &'a [i32],
    witness: MetadataCopy<'a>,
    /// The directory is newer than the metadata.
    may_be_assigned: bool,
    release: Release,
}

/// Reports each orphan of a cluster.
pub fn find(cluster: &Cluster<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for partition in &cluster.partitions {
        let orphans = partition.replicas.iter().filter(|it| it.role == Some(Role::Orphan));
        findings.extend(orphans.filter_map(|replica| of_replica(cluster, partition, replica)));
    }
    findings
}

fn of_replica(
    cluster: &Cluster<'_>,
    partition: &Replicated<'_>,
    replica: &Replica<'_>,
) -> Option<Finding> {
    let (directory, witness) = (replica.held, partition.source?);
    // A broker's own metadata log knows all of its directories. Another copy may end earlier.
    let own = cluster.nodes[replica.node].broker.metadata.as_ref();
    let own = own.map(|own| own.lookup(partition.topic, partition.partition));
    let own_agrees = own.filter(|own| *own != Lookup::Unknown).zip(replica.broker);
    let own_agrees =
        own_agrees.is_some_and(|(own, id)| Role::of(own.assignment(), id) == Role::Orphan);
    let made_ms = directory.mtime_range_ms.map(|(oldest, _)| oldest.saturating_sub(SLACK_MS));
    let as_of_ms = witness.metadata.as_of_ms;
    let may_be_assigned = !own_agrees && as_of_ms.is_some() && made_ms > as_of_ms;
    let (assigned, release) = (partition.assigned?, cluster.nodes[replica.node].release);
    let orphan = Orphan { directory, assigned, witness, may_be_assigned, release };
    let finding = Finding::of(&orphan).in_partition(&directory.name).in_file(&directory.path);
    Some(Finding { broker: replica.broker, ..finding.holding(directory.usage.disk_bytes()) })
}

impl Evidence for Orphan<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        if self.may_be_assigned { Severity::Info } else { Severity::Warning }
    }

    fn message(&self) -> String {
        let as_of = self.witness.metadata.as_of_ms;
        let as_of = as_of.map_or(String::new(), |at| format!(", as of {},", time(at)));
        let says = match self.assigned {
            [] => "has no such partition".to_owned(),
            ids => format!("assigns it to {}", brokers(ids)),
        };
        let doubt = match self.may_be_assigned {
            true => " The files are newer than the metadata, so the assignment may have changed.",
            false => "",
        };
        format!(
            "The partition is not assigned to this broker. It takes {}, but {}{as_of} {says}.{doubt}",
            size(self.directory.usage.disk_bytes()),
            self.witness.name(),
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let then = match self.witness.holder {
            Some(_) => format!("Its next start {}.", gives_up(self.release, "the directory")),
            None => "Then move the directory out of log.dirs while the broker is stopped.".into(),
        };
        vec![Fix::new(
            format!("Confirm that the broker is not a replica. {then}"),
            Action::describe_replicas(self.directory.topic.as_deref().unwrap_or_default()),
        )]
    }
}
