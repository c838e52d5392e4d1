//! The verdict on one node's next start.

use std::collections::BTreeSet;

use serde::Serialize;

use super::checked::Checked;
use crate::base::text::{count, list};
use crate::findings::Finding;
use crate::findings::start::{Obstacle, Outcome, Starting};
use crate::state::cluster::NodeStatus;

/// What one node will do. It serialises as an entry of `starts`.
#[derive(Clone, Debug, Serialize)]
pub struct Answer {
    pub broker: Option<i32>,
    pub outcome: Outcome,
    /// One sentence.
    pub summary: String,
    /// What to do first.
    pub action: String,
    /// Every path that stops the start, or takes a log directory offline.
    pub blocked_by: Vec<String>,
    pub lost_records: u64,
    pub recovered_segments: usize,
    pub recovered_bytes: u64,
    pub finished_swaps: usize,
    /// What reports call the node, such as "controller 0".
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub status: NodeStatus,
    /// The summary without its subject, such as "starts".
    #[serde(skip)]
    pub prospect: String,
    /// The finding behind the outcome.
    #[serde(skip)]
    pub cause: Option<Finding>,
}

/// A reason why a start cannot be predicted, that has no finding of its own.
#[derive(Clone, Debug)]
pub struct Doubt {
    /// A clause without a full stop.
    pub why: String,
    pub action: &'static str,
}

impl Answer {
    /// Sums up one node. `obstacles` are sorted, the worst first.
    pub fn of(
        start: &Starting<'_, '_>,
        partitions: &[Checked<'_>],
        obstacles: &[Obstacle<'_>],
        doubt: Option<Doubt>,
        lost_records: u64,
    ) -> Self {
        let loads = || partitions.iter().filter_map(|checked| checked.next_start.as_ref());
        let finished_swaps = loads().map(|it| it.load.steps.swapped.len()).sum();
        let blocking = obstacles.iter().filter(|it| it.outcome >= Outcome::DirectoryOffline);
        let blocked_by: Vec<String> = blocking.filter_map(|it| it.finding.file.clone()).collect();
        let worst = obstacles.first().filter(|it| it.outcome > Outcome::Starts);
        let worst = worst.filter(|it| doubt.is_none() || it.outcome > Outcome::Unknown);
        let (outcome, cause, action) = match (worst, doubt) {
            (Some(it), _) => {
                let fix = it.finding.fixes.first().map(|fix| fix.summary.as_str());
                (it.outcome, cause_of(it, obstacles), fix.unwrap_or(it.finding.code.action))
            }
            (None, Some(doubt)) => (Outcome::Unknown, doubt.why, doubt.action),
            (None, None) => (Outcome::Starts, String::new(), "No action needed."),
        };
        let prospect = match outcome {
            Outcome::Refuses => format!("will refuse to start: {cause}"),
            Outcome::DirectoryOffline => format!("will take a log directory offline: {cause}"),
            Outcome::LosesRecords if lost_records > 0 => {
                format!("will lose {} at its start: {cause}", count(lost_records, "record"))
            }
            Outcome::LosesRecords => format!("must not start yet: {cause}"),
            Outcome::ServesDamage => format!("will start, but {cause}"),
            Outcome::Unknown => format!("may not start: {cause}"),
            Outcome::Starts => format!("will {}", routine(partitions, finished_swaps)),
        };
        let summary = match outcome {
            Outcome::Unknown => format!("Unknown whether {} will start: {cause}.", subject(start)),
            _ => {
                let subject = subject(start);
                format!("{}{} {prospect}.", subject[..1].to_uppercase(), &subject[1..])
            }
        };
        Self {
            broker: start.node.id(),
            outcome,
            summary,
            action: action.to_owned(),
            blocked_by,
            lost_records,
            recovered_segments: loads().map(|it| it.load.steps.recovered.len()).sum(),
            recovered_bytes: loads().map(|it| it.recovered_bytes).fold(0, u64::saturating_add),
            finished_swaps,
            name: start.node.name(),
            status: start.node.status,
            prospect,
            cause: worst.map(|it| it.finding.clone()),
        }
    }
}

/// The cause of the worst obstacle. The records of a start are summed over all of its losses, so
/// the other partitions that lose some are named too.
fn cause_of(worst: &Obstacle<'_>, obstacles: &[Obstacle<'_>]) -> String {
    let losses = obstacles.iter().filter(|it| it.outcome == worst.outcome);
    let names = losses.filter(|it| it.finding.records > Some(0)).map(|it| &it.finding.partition);
    let others: BTreeSet<_> =
        names.filter(|it| **it != worst.finding.partition).flatten().collect();
    match worst.outcome == Outcome::LosesRecords && worst.finding.partition.is_some() {
        true if !others.is_empty() => {
            format!("{}, and also shortens {}", worst.cause, list(others, 2))
        }
        _ => worst.cause.clone(),
    }
}

/// The node in words, which start with a lowercase ASCII letter.
fn subject(start: &Starting<'_, '_>) -> String {
    let noun = if start.node.is_dedicated_controller { "controller" } else { "broker" };
    let nodes: usize = start.clusters.0.iter().map(|cluster| cluster.nodes.len()).sum();
    match start.node.id().filter(|_| nodes > 1) {
        Some(id) => format!("{noun} {id}"),
        None if start.broker().dirs.iter().any(|dir| dir.is_brokers) => format!("the {noun}"),
        None => format!("a {noun}"),
    }
}

/// What a start does that loses no record, as "start and rebuild 3 indexes".
fn routine(partitions: &[Checked<'_>], swaps: usize) -> String {
    let torn_bytes: u64 = partitions.iter().filter_map(Checked::loss).map(|it| it.bytes).sum();
    // The metadata log is recovered at every start.
    let topics = partitions.iter().filter(|it| !it.log().partition.is_metadata_log());
    let loads = topics.filter_map(|it| it.next_start.as_ref()).filter(|it| it.recovered_bytes > 0);
    let rebuilt: usize = loads.map(|it| it.load.steps.recovered.len()).sum();
    let steps = [
        Some("start".to_owned()),
        (torn_bytes > 0).then(|| format!("cut {}", count(torn_bytes, "unreadable byte"))),
        (swaps > 0).then(|| format!("finish {}", count(swaps, ".swap"))),
        (rebuilt > 0).then(|| format!("rebuild {}", count(rebuilt, "index"))),
    ];
    list(steps.into_iter().flatten().collect::<Vec<_>>(), usize::MAX)
}
