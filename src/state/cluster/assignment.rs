//! Where the metadata says that a partition belongs, and the directories that are elsewhere.

use super::captures::broker_name;
use super::replicas::{Replica, Replicated, Role};
use crate::base::text::list;
use crate::base::units::{MINUTE, size, time};
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::model::metadata::{Assignment, ClusterMetadata};
use crate::state::BrokerView;

/// A directory that the metadata does not assign to its broker.
pub const ORPHAN: Code = Code {
    name: "orphaned-partition",
    summary: "A broker holds a partition that is not assigned to it",
    meaning: "The directory has an ordinary name, but the cluster's metadata gives the partition \
              to other brokers, or no longer has its topic. That happens when a replica is moved, \
              or a topic deleted, while this broker is down. Nothing reads or replicates it, and \
              it takes disk, descriptors and time at every start.",
    action: "Confirm with kafka-topics --describe that the broker is not among the partition's \
             replicas. A KRaft broker then renames the directory to *-stray at its next start. \
             Otherwise stop the broker, move the directory out of log.dirs, and delete it later.",
};

/// A directory written this long after the metadata ends may belong to something newer than it.
const SLACK_MS: i64 = MINUTE;

/// The metadata logs of a cluster's nodes.
pub struct Assignments<'a> {
    /// By node. `None` where there is none that is whole.
    logs: Vec<Option<&'a ClusterMetadata>>,
    newest: Option<usize>,
}

/// What one metadata log says about one partition.
#[derive(Clone, Copy, Debug)]
pub struct AssignmentStatus<'a> {
    /// `None` if the partition does not exist.
    assignment: Option<&'a Assignment>,
    /// The place of the node whose log it is, and the time of that log's last record.
    witness: usize,
    as_of_ms: Option<i64>,
}

impl<'a> Assignments<'a> {
    /// Gathers the logs.
    pub fn of(nodes: &[&BrokerView<'a>]) -> Self {
        let whole = |node: &&BrokerView<'a>| {
            node.broker.metadata.as_ref().filter(|metadata| metadata.unreadable.is_none())
        };
        let logs: Vec<_> = nodes.iter().map(whole).collect();
        let newest = (0..logs.len()).max_by_key(|node| logs[*node].map(|log| log.as_of_ms));
        Self { logs, newest }
    }

    /// The newest word on a partition, from the nodes that hold it or from the newest log of all.
    pub fn standing(
        &self,
        topic: &str,
        partition: i32,
        holders: impl Iterator<Item = usize>,
    ) -> Option<AssignmentStatus<'a>> {
        let ask = |witness| self.ask(witness, topic, partition);
        holders.chain(self.newest).filter_map(ask).max_by_key(|standing| standing.as_of_ms)
    }

    fn ask(&self, witness: usize, topic: &str, partition: i32) -> Option<AssignmentStatus<'a>> {
        let log = self.logs[witness]?;
        let known = log.topics.get(topic);
        let assignment = known.and_then(|known| known.partitions.get(&partition));
        // A bundle that has left the partition out says nothing about it.
        let omitted = known.map_or(log.omitted_topics, |known| known.omitted_partitions);
        let standing = AssignmentStatus { assignment, witness, as_of_ms: log.as_of_ms };
        (assignment.is_some() || omitted == 0).then_some(standing)
    }
}

impl<'a> AssignmentStatus<'a> {
    /// The brokers that should hold the partition.
    pub fn replicas(self) -> &'a [i32] {
        self.assignment.map_or(&[], |assignment| &assignment.replicas)
    }

    /// What the copy on a broker is.
    pub fn role_of(self, broker: i32) -> Role {
        match self.assignment.filter(|assignment| assignment.replicas.contains(&broker)) {
            None => Role::Orphan,
            Some(assignment) if assignment.leader == broker => Role::Leader,
            Some(assignment) if assignment.leader < 0 => Role::Offline,
            Some(assignment) if assignment.isr.contains(&broker) => Role::InSync,
            Some(_) => Role::OutOfSync,
        }
    }
}

/// Reports each orphan among the `partitions` of `nodes`.
pub fn orphans(nodes: &[&BrokerView<'_>], partitions: &[Replicated<'_>]) -> Vec<Finding> {
    let assignments = Assignments::of(nodes);
    let mut findings = Vec::new();
    for partition in partitions {
        // The best evidence is that of the broker's own log, where that agrees with the newest.
        let found = |copy: &Replica<'_>| {
            let own = assignments.ask(copy.node, partition.topic, partition.partition);
            let own = own.filter(|own| copy.broker.map(|id| own.role_of(id)) == copy.role);
            Some(orphan(nodes, own.or(partition.standing)?, copy))
        };
        let orphans = partition.replicas.iter().filter(|copy| copy.role == Some(Role::Orphan));
        findings.extend(orphans.filter_map(found));
    }
    findings
}

fn orphan(
    nodes: &[&BrokerView<'_>],
    standing: AssignmentStatus<'_>,
    copy: &Replica<'_>,
) -> Finding {
    let held = copy.held;
    let log = match standing.witness == copy.node {
        true => "the broker's own metadata log".to_owned(),
        false => format!("the metadata log of {}", broker_name(nodes[standing.witness].broker)),
    };
    let as_of = standing.as_of_ms.map_or(String::new(), |at| format!(", as of {},", time(at)));
    let verdict = match standing.replicas() {
        [] => "has no such partition".to_owned(),
        [only] => format!("assigns it to broker {only}"),
        several => format!("assigns it to brokers {}", list(several, 9)),
    };
    let bytes = held.usage.disk_bytes();
    let mut message = format!("It takes {}, but {log}{as_of} {verdict}.", size(bytes));

    // A broker's own log knows of all its directories. Another's may end before one was made.
    let made_ms = held.mtime_range_ms.map(|(oldest, _)| oldest.saturating_sub(SLACK_MS));
    let may_be_newer = standing.witness != copy.node && made_ms > standing.as_of_ms;
    if may_be_newer {
        message += " Its files are newer than that, so it may have been assigned since.";
    }
    let severity = if may_be_newer { Severity::Info } else { Severity::Warning };
    let confirm = Fix::new(
        "Confirm that the broker is not a replica. Then stop it, and move the directory out of \
         log.dirs.",
        Action::describe_replicas(held.topic.as_deref().unwrap_or_default()),
    );
    let finding = Finding::new(&ORPHAN, severity, message).in_partition(&held.name);
    Finding { broker: copy.broker, ..finding.in_file(&held.path).holding(bytes).with_fix(confirm) }
}
