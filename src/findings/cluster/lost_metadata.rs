//! Controllers that have lost the cluster's metadata.

use std::collections::HashSet;

use crate::base::text::{count, list};
use crate::base::units::time;
use crate::findings::files::leftovers;
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::format::names::DirState;
use crate::state::cluster::{Cluster, LostMetadata};

/// The controllers do not know the topics on the brokers' disks.
pub const CODE: Code = Code {
    name: "controller-metadata-lost",
    summary: "The controllers have lost the cluster's metadata",
    meaning: "The controllers' volumes were wiped, formatted again or restored from an old backup. \
              Their metadata log lacks topics that the brokers hold, and it never deleted them. A \
              broker that starts now truncates its own good copy of the metadata log, and renames \
              every partition of those topics to *-stray. The records stay on disk until somebody \
              removes those directories.",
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
        let cause = match self.lost.restarted_ms {
            Some(at) => {
                format!("Their metadata log began again at {}, and lacks {topics}.", time(at))
            }
            None => format!("Their metadata log lacks {topics}."),
        };
        let partitions = self.cluster.nodes.iter().flat_map(|node| node.broker.partitions());
        let strays = match partitions.filter(|(_, it)| it.state == DirState::Stray).count() {
            0 => String::new(),
            strays => format!(" The {} hold real data.", count(strays, "*-stray directory")),
        };
        let survivor = match self.cluster.metadata.best_log() {
            Some(copy) => {
                let end = copy.metadata.as_of_ms.map(|at| format!(", up to {}", time(at)));
                format!("The best surviving copy is {}{}.", copy.name(), end.unwrap_or_default())
            }
            None => "No good copy is in the input.".to_owned(),
        };
        format!(
            "The controllers have lost the metadata: start no broker. {cause} A broker that starts \
             renames the partitions of those topics to *-stray.{strays} {survivor}"
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(CODE.action)]
    }
}
