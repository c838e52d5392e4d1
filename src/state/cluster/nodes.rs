//! The nodes of a cluster: which are brokers, and which are up.

use serde::Serialize;

use super::captures::broker_name;
use super::metadata::MetadataCopies;
use crate::base::units::MINUTE;
use crate::model::metadata::Registration;
use crate::model::{Broker, Capture, Partition};
use crate::settings::Release;
use crate::state::BrokerView;

/// Whether a broker is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeStatus {
    /// It holds the lock on a log directory, or the metadata shows it unfenced.
    Live,
    /// Its disk has the clean-shutdown marker.
    Stopped,
    /// The controller has fenced it, or it is in a controlled shutdown.
    Fenced,
    Unknown,
}

impl NodeStatus {
    /// The status that a registration alone gives.
    pub(super) fn registered(registration: Option<&Registration>) -> Self {
        match registration {
            None => Self::Unknown,
            Some(it) if it.fenced || it.in_controlled_shutdown => Self::Fenced,
            Some(_) => Self::Live,
        }
    }

    /// Whether the broker is known to be down.
    pub fn is_down(self) -> bool {
        matches!(self, Self::Stopped | Self::Fenced)
    }

    /// Its name in a table.
    pub fn label(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::Stopped => "stopped",
            Self::Fenced => "fenced",
            Self::Unknown => "unknown",
        }
    }
}

/// One node whose files were given.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub capture: &'a Capture,
    pub broker: &'a Broker,
    /// The time at which the node is judged.
    pub now_ms: i64,
    pub release: Release,
    /// It is a controller, and not a broker too.
    pub is_dedicated_controller: bool,
    pub status: NodeStatus,
    /// The metadata shows the broker running after these files were copied.
    pub is_outdated: bool,
}

impl<'a> Node<'a> {
    pub(super) fn of(view: &BrokerView<'a>, copies: &MetadataCopies<'a>) -> Self {
        let broker = view.broker;
        let best = copies.best().map(|copy| copy.metadata);
        let registration = best.zip(broker.node_id).and_then(|(it, id)| it.brokers.get(&id));
        let registered = NodeStatus::registered(registration);
        let changed_ms = registration.and_then(|it| it.fenced_changed_ms);
        let is_outdated = last_activity_ms(broker).is_some_and(|active_ms| {
            let later_ms = Some(active_ms.saturating_add(MINUTE));
            match registered {
                NodeStatus::Live => {
                    changed_ms > Some(active_ms) || best.and_then(|it| it.as_of_ms) > later_ms
                }
                // Only a running broker can ask for a controlled shutdown.
                _ => {
                    changed_ms > later_ms
                        && registration.is_some_and(|it| it.in_controlled_shutdown)
                }
            }
        });
        let status = match registered {
            _ if broker.dirs.iter().any(|dir| dir.locked) => NodeStatus::Live,
            _ if !is_outdated && broker.dirs.iter().any(|dir| dir.clean_shutdown) => {
                NodeStatus::Stopped
            }
            registered => registered,
        };
        let log = copies.best_log().map(|copy| copy.metadata).or(broker.metadata.as_ref());
        let held = || broker.partitions().map(|(_, partition)| partition);
        let has_topics = broker.dirs.iter().any(|dir| dir.has_checkpoints)
            || !held().all(Partition::is_metadata_log);
        let is_dedicated_controller = !has_topics
            && match log.zip(broker.node_id).filter(|(log, _)| !log.quorum.voters.is_empty()) {
                Some((log, id)) => {
                    log.quorum.voters.contains(&id) && !log.brokers.contains_key(&id)
                }
                None => broker.node_id.is_some() && held().next().is_some(),
            };
        let (capture, now_ms) = (view.capture, view.now_ms);
        let release = view.settings.release();
        Self { capture, broker, now_ms, release, is_dedicated_controller, status, is_outdated }
    }

    /// The node's id.
    pub fn id(&self) -> Option<i32> {
        self.broker.node_id
    }

    /// What reports call the node, such as "broker 1" or "controller 0".
    pub fn name(&self) -> String {
        match self.id() {
            Some(id) if self.is_dedicated_controller => format!("controller {id}"),
            _ => broker_name(self.broker),
        }
    }

    /// Whether the controller will take the next start as following a clean shutdown. That needs
    /// the marker in every log directory.
    pub fn stopped_cleanly(&self) -> bool {
        let dirs = self.broker.dirs.iter();
        let mut data_dirs = dirs.filter(|dir| dir.has_checkpoints || !dir.has_metadata_log);
        self.status == NodeStatus::Stopped && data_dirs.all(|dir| dir.clean_shutdown)
    }

    /// Whether the input would have this node's replica of `topic`, if the node had one.
    pub fn shows(&self, topic: &str) -> bool {
        self.is_whole() && self.broker.topic_filter.as_ref().is_none_or(|it| it.is_match(topic))
    }

    /// Whether all of the node's log directories that were found were read in full.
    pub fn is_whole(&self) -> bool {
        let mut data_dirs = self.broker.dirs.iter().filter(|it| it.has_checkpoints || it.whole);
        self.capture.listing.is_none_or(|listing| !listing.partial)
            && self.broker.dirs.iter().any(|dir| dir.whole)
            && data_dirs.all(|dir| dir.whole)
    }
}

/// The last time at which a node's files show it running. A copy can change mtimes, so the node's
/// own metadata log is preferred.
pub fn last_activity_ms(node: &Broker) -> Option<i64> {
    let own_log = node.metadata.as_ref().filter(|it| it.is_complete()).and_then(|it| it.as_of_ms);
    own_log.or_else(|| node.dirs.iter().filter_map(|dir| dir.newest_mtime_ms()).max())
}
