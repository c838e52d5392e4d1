//! The volume on which space is freed, and the state of its broker.

use crate::base::amount::Amount;
use crate::base::error::{Error, Result};
use crate::base::units::MIB;
use crate::commands::plan::measure::filesystems;
use crate::commands::plan::stored::shows_segments;
use crate::findings::action::Advisor;
use crate::findings::{Action, Fix};
use crate::model::LogDir;
use crate::state::cluster::Clusters;
use crate::state::groups::Commits;
use crate::state::{BrokerView, PartitionView};

/// Whether the broker can be asked to do anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BrokerState {
    Running,
    /// It was stopped or fenced, or its volume has no room for a start.
    Down,
    Unknown,
}

/// The volume to make room on.
pub struct Site<'a> {
    pub node: &'a BrokerView<'a>,
    pub dirs: Vec<&'a LogDir>,
    /// The partition directories that no chosen way has taken off the volume yet.
    pub logs: Vec<PartitionView<'a>>,
    pub state: BrokerState,
    pub clusters: Clusters<'a>,
    pub commits: Commits<'a>,
    advisor: &'a Advisor<'a>,
}

impl<'a> Site<'a> {
    /// The fullest volume of `nodes`, and the number of volumes.
    pub fn fullest(nodes: &'a [BrokerView<'a>], advisor: &'a Advisor<'a>) -> Result<(Self, usize)> {
        let of_node = |node: &'a BrokerView<'a>| {
            filesystems(node.broker).into_iter().map(move |dirs| (node, dirs))
        };
        let volumes: Vec<_> = nodes.iter().flat_map(of_node).collect();
        let holds_topics = |dirs: &[&LogDir]| {
            dirs.iter().flat_map(|it| &it.partitions).any(|it| !it.is_metadata_log())
        };
        let volumes_read = volumes.len();
        let (node, dirs) = volumes
            .into_iter()
            .rev()
            .max_by_key(|(_, dirs)| (holds_topics(dirs), fullness(dirs)))
            .ok_or_else(|| {
                Error::new("the input has no partitions to free space from")
                    .with_help("Give the broker's log directory.")
            })?;
        let mut logs = node.logs();
        logs.retain(|log| dirs.iter().any(|dir| std::ptr::eq(*dir, log.dir)));
        let clusters = Clusters::of(nodes);
        let status = clusters.of_node(node.broker).map(|it| it.status_of(node.broker.node_id));
        let is_full = dirs[0].volume.is_some_and(|it| it.total_bytes > 0 && it.free_bytes < MIB);
        let state = match status.is_some_and(|it| it.is_down()) || is_full {
            // Only a running broker answers kafka-log-dirs.
            _ if dirs[0].locked || !shows_segments(node) => BrokerState::Running,
            true => BrokerState::Down,
            false => BrokerState::Unknown,
        };
        let commits = Commits::of(nodes);
        Ok((Self { node, dirs, logs, state, clusters, commits, advisor }, volumes_read))
    }

    /// A fix with its cost, worded for this cluster.
    pub fn fix(&self, summary: impl Into<String>, action: Action) -> Fix {
        let mut fix = Fix::new(summary, action);
        self.advisor.settle(&mut fix);
        fix
    }

    /// Whether removing this directory is known to lose no record.
    pub fn is_lossless_to_remove(&self, log: &PartitionView<'_>) -> bool {
        let action = Action::RemoveDirectories { paths: vec![log.partition.path.clone()] };
        self.advisor.cost(&action).lost_records() == Some(0)
    }
}

/// The disk that the partitions in some log directories take.
pub fn used_bytes(dirs: &[&LogDir]) -> Amount {
    dirs.iter().flat_map(|dir| &dir.partitions).map(|it| Amount::from(it.usage.used_bytes)).sum()
}

/// A sort key: the percentage in use where that is known, and then the bytes of the logs.
fn fullness(dirs: &[&LogDir]) -> (Option<Amount>, Amount) {
    let percent = dirs[0]
        .volume
        .map(|it| Amount::from(it.used_bytes).scaled_down(100, it.total_bytes.max(1)));
    (percent, used_bytes(dirs))
}
