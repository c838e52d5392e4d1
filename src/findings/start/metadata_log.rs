//! KRaft nodes whose metadata log is missing, or is not where the config expects it.

use super::load::GivesUpPartitions;
use super::{METADATA_LOG_MISSING, Obstacle, Outcome, StartEvidence, Starting};
use crate::findings::{Code, Evidence, Fix, Severity, Unchecked};
use crate::format::names::OFFSETS_TOPIC;
use crate::model::LogDir;
use crate::state::cluster::Presence;

/// What the node needs its metadata log for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need<'c> {
    /// The node is a broker only, and fetches the log.
    None,
    /// The node is one voter of a quorum that still has the log.
    Voter,
    /// The node is the only voter, or most voters lack the log.
    Quorum,
    /// The input does not say whether the node is a voter.
    Unknown,
    /// The log is in another directory than this configured one.
    Elsewhere(&'c str),
}

struct MetadataLogMissing<'c>(Need<'c>);

/// Reports a KRaft node that has run before, and does not have its metadata log in place.
pub fn find<'a>(start: &Starting<'_, 'a>) -> Vec<Obstacle<'a>> {
    let dirs = || start.broker().dirs.iter();
    let expected = start.configured.iter().find(|it| it.holds_metadata);
    let Some(first) = dirs().find(|dir| dir.whole).filter(|_| start.is_kraft()) else {
        return Vec::new();
    };
    let need = match (dirs().find(|dir| dir.has_metadata_log), expected.map(|it| &it.presence)) {
        (Some(_), Some(Presence::Given(dir))) if !dir.has_metadata_log => {
            Need::Elsewhere(&dir.path)
        }
        // A missing volume has a finding of its own.
        (Some(_), _) | (None, Some(Presence::Unformatted | Presence::NotGiven)) => {
            return Vec::new();
        }
        (None, _) if !dirs().any(|dir| dir.has_checkpoints) => return Vec::new(),
        (None, _) => need(start),
    };
    // Test data has a meta.properties too, but none of these signs of a real node.
    let is_real = |dir: &LogDir| {
        dir.directory_id().is_some()
            || dir.shutdown_marker_bytes == Some(0)
            || dir.partitions.iter().any(|it| it.topic.as_deref() == Some(OFFSETS_TOPIC))
    };
    if need == Need::Unknown && !dirs().any(is_real) {
        return Vec::new();
    }
    let mut found = vec![Obstacle::of(&MetadataLogMissing(need), |it| it.in_file(&first.path))];
    if need == Need::Quorum && start.cluster.metadata.lost.is_none() {
        let loss = GivesUpPartitions::of(start, |_| true);
        found.push(Obstacle::of(&loss, |it| it.in_file(&first.path).with_records(loss.records)));
    }
    found
}

fn need(start: &Starting<'_, '_>) -> Need<'static> {
    let config = start.config.filter(|it| !it.roles.is_empty());
    if config.is_some_and(|it| it.roles == ["broker"]) {
        return Need::None;
    }
    let configured = start.config.map(|it| &it.voters);
    let recorded = start.view.metadata.map(|log| &log.quorum.voters);
    let voters = configured.into_iter().chain(recorded).find(|voters| !voters.is_empty());
    let Some((voters, id)) = voters.zip(start.node.id()) else { return Need::Unknown };
    let lacks_log = |id: &&i32| {
        let node = start.cluster.node(**id);
        node.is_some_and(|it| it.broker.metadata.as_ref().is_none_or(|log| log.is_empty))
    };
    match voters.contains(&id) {
        false => Need::None,
        true if voters.iter().filter(lacks_log).count() * 2 > voters.len() => Need::Quorum,
        true => Need::Voter,
    }
}

impl Evidence for MetadataLogMissing<'_> {
    fn code(&self) -> &'static Code {
        &METADATA_LOG_MISSING
    }

    fn severity(&self) -> Severity {
        match self.0 {
            Need::None => Severity::Info,
            Need::Voter | Need::Unknown => Severity::Warning,
            Need::Quorum | Need::Elsewhere(_) => Severity::Error,
        }
    }

    fn message(&self) -> String {
        let consequence = match self.0 {
            Need::Elsewhere(dir) => {
                return format!(
                    "The config expects __cluster_metadata-0 in {dir}, but another log directory \
                     has it."
                );
            }
            Need::None => "The broker fetches it from the controllers.",
            Need::Voter => "The node fetches it from the other controllers, if they have a leader.",
            Need::Quorum => {
                "The quorum depends on this node, so the cluster starts again with no topics."
            }
            Need::Unknown => {
                "If this node is the only controller, it starts with no topics, and gives up \
                 every partition. Otherwise it fetches the log again."
            }
        };
        format!("No given directory has __cluster_metadata-0. {consequence}")
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(match self.0 {
            Need::None => return Vec::new(),
            Need::Voter => "Start this node only while the other controllers have a leader.",
            Need::Quorum => {
                "Do not start the node. Restore __cluster_metadata-0 from a backup or from \
                 another node first."
            }
            Need::Unknown => {
                "Add the node's metadata.log.dir to the input, or its server.properties with \
                 --config."
            }
            Need::Elsewhere(_) => {
                "Set metadata.log.dir to the directory that has the log, or restore the order of \
                 log.dirs."
            }
        })]
    }

    fn gap(&self) -> Option<Unchecked> {
        let why = "it is not in the input, and no config says whether the node is a controller";
        (self.0 == Need::Unknown).then(|| Unchecked::gap("the metadata log", why))
    }
}

impl StartEvidence for MetadataLogMissing<'_> {
    fn outcome(&self) -> Outcome {
        match self.0 {
            Need::None | Need::Voter => Outcome::Starts,
            Need::Unknown => Outcome::Unknown,
            Need::Quorum => Outcome::LosesRecords,
            Need::Elsewhere(_) => Outcome::Refuses,
        }
    }

    fn cause(&self) -> String {
        match self.0 {
            Need::Elsewhere(_) => "its metadata log is in the wrong directory".to_owned(),
            _ => "its metadata log is missing".to_owned(),
        }
    }
}
