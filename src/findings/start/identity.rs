//! Node ids and cluster ids that disagree.

use std::path::Path;

use super::{CLUSTER_ID_MISMATCH, NODE_ID_MISMATCH, Obstacle, Outcome, StartEvidence, Starting};
use crate::findings::{Code, Evidence, Fix, Severity};
use crate::format::checkpoint::MetaProperties;
use crate::format::names::FileKind;
use crate::model::LogDir;
use crate::model::metadata::ClusterMetadata;
use crate::state::cluster::Cluster;

/// Who expects another id than the stored one.
enum Witness<'a> {
    /// A config file, by its name.
    Config(&'a str),
    /// Another log directory of the node, by its path.
    Volume(&'a str),
    /// The cluster's metadata log, or its controllers.
    Cluster,
}

struct Mismatch<'a> {
    code: &'static Code,
    stored: String,
    expected: String,
    witness: Witness<'a>,
    /// The config was changed to match, so Kafka does not notice.
    is_accepted: bool,
}

/// Reports the first log directory with a wrong node id, and the first with a wrong cluster id.
pub fn find<'a>(start: &Starting<'_, 'a>) -> Vec<Obstacle<'a>> {
    let first = |detect: for<'s> fn(&'s Starting<'_, '_>, &LogDir) -> Option<Mismatch<'s>>| {
        start.broker().dirs.iter().find_map(|dir| {
            let path = Path::new(&dir.path).join(FileKind::MetaProperties.name());
            Some(Obstacle::of(&detect(start, dir)?, |it| it.in_file(path.display().to_string())))
        })
    };
    first(node_id).into_iter().chain(first(cluster_id)).collect()
}

/// The first log directory's value of one id, which the others must have too.
fn on_first_volume<'s, T>(
    start: &'s Starting<'_, '_>,
    id: impl Fn(&'s MetaProperties) -> Option<T>,
) -> Option<(T, Witness<'s>)> {
    let mut dirs = start.broker().dirs.iter();
    dirs.find_map(|dir| Some((id(dir.meta.as_ref()?)?, Witness::Volume(&dir.path))))
}

fn node_id<'s>(start: &'s Starting<'_, '_>, dir: &LogDir) -> Option<Mismatch<'s>> {
    let stored = dir.meta.as_ref()?.node_id?;
    let configured = start.config.and_then(|it| Some((it.node_id?, Witness::Config(&it.file))));
    // A broker.id of -1 tells a ZooKeeper broker to use the stored id.
    let configured = configured.filter(|(id, _)| *id >= 0);
    let is_configured = configured.as_ref().is_some_and(|(id, _)| *id == stored);
    let own_log = start.broker().metadata.as_ref().filter(|_| dir.whole);
    let registered = own_log.filter(|log| !log.brokers.contains_key(&stored));
    let registered = registered.and_then(|log| registrant(log, dir));
    let volume = on_first_volume(start, |meta| meta.node_id).filter(|_| !is_configured);
    let witnesses = [configured, volume, registered.map(|id| (id, Witness::Cluster))];
    let (expected, witness) = witnesses.into_iter().flatten().find(|(id, _)| *id != stored)?;
    let (stored, expected) = (stored.to_string(), expected.to_string());
    Some(Mismatch {
        code: &NODE_ID_MISMATCH,
        stored,
        expected,
        witness,
        is_accepted: is_configured,
    })
}

/// The broker that registered a log directory.
fn registrant(log: &ClusterMetadata, dir: &LogDir) -> Option<i32> {
    let id = dir.directory_id()?;
    log.brokers.iter().find(|(_, it)| it.directories.contains(&id)).map(|(id, _)| *id)
}

fn cluster_id<'s>(start: &'s Starting<'_, '_>, dir: &LogDir) -> Option<Mismatch<'s>> {
    let stored = dir.meta.as_ref()?.cluster_id.as_deref()?;
    let configured =
        start.config.and_then(|it| Some((it.cluster_id.as_deref()?, Witness::Config(&it.file))));
    let volume = on_first_volume(start, |meta| meta.cluster_id.as_deref());
    let real = start.clusters.0.iter().find(|other| is_home_of(other, start, dir));
    let real = real.and_then(|it| Some((it.cluster_id?, Witness::Cluster)));
    let (expected, witness) =
        [configured, volume, real].into_iter().flatten().find(|(id, _)| *id != stored)?;
    let (stored, expected) = (stored.to_owned(), expected.to_owned());
    Some(Mismatch { code: &CLUSTER_ID_MISMATCH, stored, expected, witness, is_accepted: false })
}

/// Whether the node would join `other`, although it stores another cluster id. That is so if
/// `other` has the node's controllers, or has more of the nodes that share its metadata log.
fn is_home_of(other: &Cluster<'_>, start: &Starting<'_, '_>, dir: &LogDir) -> bool {
    let (Some(id), Some(own_log)) = (start.node.id(), start.view.metadata) else { return false };
    let voters = |cluster: &Cluster<'_>| {
        own_log.quorum.voters.iter().filter(|id| cluster.node(**id).is_some()).count()
    };
    let weight = |cluster: &Cluster<'_>| (voters(cluster), cluster.nodes.len());
    let knows_node = other.metadata.best_log().is_some_and(|copy| {
        registrant(copy.metadata, dir) == Some(id)
            || (own_log.created_ms.is_some() && copy.metadata.created_ms == own_log.created_ms)
    });
    let has_its_controllers =
        voters(start.cluster) == 0 && other.nodes.iter().all(|node| node.is_dedicated_controller);
    other.node(id).is_none()
        && weight(other) > weight(start.cluster)
        && (knows_node || (has_its_controllers && voters(other) > 0))
}

impl Mismatch<'_> {
    fn noun(&self) -> &'static str {
        if self.code == &NODE_ID_MISMATCH { "node id" } else { "cluster id" }
    }
}

impl Evidence for Mismatch<'_> {
    fn code(&self) -> &'static Code {
        self.code
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let Self { stored, expected, .. } = self;
        let conflict = match self.witness {
            Witness::Config(file) => format!("{file} sets {expected}."),
            Witness::Volume(path) => format!("the node's volume {path} has {expected}."),
            Witness::Cluster if self.code == &NODE_ID_MISMATCH => format!(
                "broker {expected} registered this directory. As node {stored}, the broker gives \
                 up every partition."
            ),
            Witness::Cluster => format!("the other nodes of its cluster have {expected}."),
        };
        format!("meta.properties has the {} {stored}, but {conflict}", self.noun())
    }

    fn fixes(&self) -> Vec<Fix> {
        let (Self { stored, expected, .. }, noun) = (self, self.noun());
        vec![Fix::advice(match self.witness {
            Witness::Config(_) => format!(
                "Configure the stored {noun}, {stored}, or mount this node's own volume. Do not \
                 wipe the data, and do not edit meta.properties."
            ),
            Witness::Volume(_) => "Mount this node's own volume in place of the wrong one. If \
                                   meta.properties was edited, undo the edit."
                .to_owned(),
            Witness::Cluster if self.code == &NODE_ID_MISMATCH => {
                format!("Set node.id back to {expected}, in meta.properties and in the config.")
            }
            Witness::Cluster => format!(
                "If meta.properties was edited, set cluster.id back to {expected}. If the \
                 controllers were formatted again, they have lost the metadata: do not change the \
                 id, and see klogscan explain controller-metadata-lost."
            ),
        })]
    }
}

impl StartEvidence for Mismatch<'_> {
    fn outcome(&self) -> Outcome {
        if self.is_accepted { Outcome::LosesRecords } else { Outcome::Refuses }
    }

    fn cause(&self) -> String {
        match self.code == &NODE_ID_MISMATCH {
            true => format!("its stored node id is {}, not {}", self.stored, self.expected),
            false => "its stored cluster id does not match".to_owned(),
        }
    }
}
