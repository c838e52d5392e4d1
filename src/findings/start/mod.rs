//! What keeps a node from starting, and what its start loses.

mod codes;
mod duplicate;
pub mod gaps;
mod identity;
pub mod load;
mod metadata_log;
mod missing;
mod permissions;
pub mod remedy;
mod volumes;

use serde::Serialize;

pub use self::codes::*;
use crate::findings::{Code, Evidence, Finding};
use crate::model::{Broker, LogDir};
use crate::settings::NodeConfig;
use crate::source::access::Denied;
use crate::state::BrokerView;
use crate::state::cluster::{Cluster, Clusters, ConfiguredDir, Node, Restart};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &CLUSTER_ID_MISMATCH,
    &DUPLICATE_PARTITION,
    &METADATA_LOG_MISSING,
    &NODE_ID_MISMATCH,
    &PARTITION_MISSING,
    &PERMISSION_DENIED,
    &VOLUME_MISSING,
];

/// How a start ends, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Starts,
    /// The input lacks a fact that the answer needs.
    Unknown,
    ServesDamage,
    LosesRecords,
    DirectoryOffline,
    Refuses,
}

/// Evidence that bears on a start.
pub trait StartEvidence: Evidence {
    /// How the start ends, if nothing worse happens.
    fn outcome(&self) -> Outcome;

    /// A short clause for the node's verdict, such as "orders-0 is in two log directories".
    fn cause(&self) -> String;
}

/// One finding, and what it does to a node's start.
#[derive(Clone, Debug)]
pub struct Obstacle<'a> {
    pub outcome: Outcome,
    /// See [`StartEvidence::cause`].
    pub cause: String,
    /// The log directory that goes offline, for that outcome.
    pub dir: Option<&'a LogDir>,
    pub finding: Finding,
}

impl<'a> Obstacle<'a> {
    /// Words the evidence. `place` ties the finding to its file or partition.
    pub fn of(evidence: &impl StartEvidence, place: impl FnOnce(Finding) -> Finding) -> Self {
        let finding = place(Finding::of(evidence));
        Self { outcome: evidence.outcome(), cause: evidence.cause(), dir: None, finding }
    }

    /// Names the log directory that the obstacle is in.
    pub fn in_dir(self, dir: &'a LogDir) -> Self {
        Self { dir: Some(dir), ..self }
    }
}

/// One node that is about to start, with everything that the input says about it.
pub struct Starting<'c, 'a> {
    pub view: &'c BrokerView<'a>,
    pub node: &'c Node<'a>,
    pub cluster: &'c Cluster<'a>,
    pub restart: &'c Restart<'c, 'a>,
    /// All clusters of the input.
    pub clusters: &'c Clusters<'a>,
    /// The node's own config file, if one was given.
    pub config: Option<&'c NodeConfig>,
    /// The directories that `config` names.
    pub configured: Vec<ConfiguredDir<'a>>,
    /// For each log directory, what the broker's user may not write.
    pub denied: Vec<(&'a LogDir, Denied)>,
}

impl<'a> Starting<'_, 'a> {
    /// The obstacles that do not depend on the contents of a log.
    pub fn obstacles(&self) -> Vec<Obstacle<'a>> {
        let mut found = identity::find(self);
        found.extend(duplicate::find(self));
        found.extend(permissions::find(self));
        found.extend(volumes::find(self));
        found.extend(metadata_log::find(self));
        found.extend(missing::find(self));
        found
    }

    /// The node's files.
    pub fn broker(&self) -> &'a Broker {
        self.view.broker
    }

    /// Whether the node runs in KRaft mode.
    pub fn is_kraft(&self) -> bool {
        let mut metas = self.broker().dirs.iter().filter_map(|dir| dir.meta.as_ref());
        self.broker().metadata.is_some() || metas.any(|meta| meta.version == 1)
    }

    /// Whether a directory is among `log.dirs`, and is not just the `metadata.log.dir`.
    pub fn is_data_dir(&self, dir: &LogDir) -> bool {
        let configured = self.configured.iter().find(|it| it.is(dir));
        let holds_topics =
            dir.has_checkpoints || dir.partitions.iter().any(|it| !it.is_metadata_log());
        !self.node.is_dedicated_controller
            && configured.map_or(holds_topics || !dir.has_metadata_log, |it| it.holds_topics)
    }

    /// Turns offline directories into an exit, if the node cannot run without those directories.
    pub fn escalate(&self, obstacles: &mut [Obstacle<'a>]) {
        let is_offline = |it: &Obstacle<'_>| it.outcome == Outcome::DirectoryOffline;
        let goes_offline = |dir: &LogDir| {
            let mut dirs = obstacles.iter().filter(|it| is_offline(it)).filter_map(|it| it.dir);
            dirs.any(|other| std::ptr::eq(other, dir))
        };
        let dirs = || self.broker().dirs.iter();
        let exits = dirs().any(|dir| dir.has_metadata_log && self.is_kraft() && goes_offline(dir))
            || dirs().filter(|dir| self.is_data_dir(dir)).all(goes_offline);
        for obstacle in obstacles.iter_mut().filter(|it| exits && is_offline(it)) {
            obstacle.outcome = Outcome::Refuses;
        }
    }
}
