//! Brokers, and volumes of one broker, that hold much more than the others.

use crate::base::text::{count, grouped};
use crate::base::units::{GIB, MIB, size};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::format::names::DirState;
use crate::model::{LogDir, Partition};
use crate::state::cluster::{BrokerLoad, Cluster, Node, NodeStatus};

/// A broker holds far more than the others.
pub const DISK_SKEW: Code = Code {
    name: "disk-skew",
    summary: "One broker holds much more than the others",
    meaning: "This broker's logs take at least 1.5 times the mean of the brokers that were read. \
              Kafka spreads replicas by their number and not by their size, and moves none to a \
              broker that joins later. The fullest broker decides when the cluster runs out of \
              disk.",
    action: "Move its largest replicas to the emptiest brokers with kafka-reassign-partitions, \
             under a throttle. If one partition is much larger than the others of its topic, look \
             at the producers' keys instead. Brokers with disks of different sizes may be skewed \
             on purpose.",
};

/// One log directory of a broker holds far more than another.
pub const VOLUME_SKEW: Code = Code {
    name: "volume-skew",
    summary: "One volume of a broker holds much more than another",
    meaning: "Kafka puts a new replica in the log directory with the fewest replicas, whatever \
              their sizes. One volume can then fill up while another is almost empty. A full \
              volume goes offline, and the broker exits if that volume holds the metadata log.",
    action: "Move replicas to the emptier volume. Use kafka-reassign-partitions with log_dirs on a \
             running broker, or mv on a stopped one. No record is lost.",
};

/// A broker is skewed from this multiple of the mean.
const SKEWED_BROKER: f64 = 1.5;
/// A volume is skewed from this multiple of the emptiest volume of its broker.
const SKEWED_VOLUME: f64 = 3.0;
/// A smaller excess is only information.
const NOTABLE_BYTES: u64 = GIB;
/// A volume that is this full makes any skew a warning.
const NEARLY_FULL: f64 = 0.8;

struct DiskSkew<'l> {
    load: &'l BrokerLoad<'l>,
    largest: &'l Partition,
    emptiest: &'l BrokerLoad<'l>,
    brokers: usize,
    skew: f64,
}

struct VolumeSkew<'a> {
    node: &'a Node<'a>,
    fullest: &'a LogDir,
    emptiest: &'a LogDir,
    /// The replicas whose move evens the two volumes out.
    moves: Vec<&'a Partition>,
}

/// Reports skew between the brokers of a cluster, and between the volumes of each broker.
pub fn find(cluster: &Cluster<'_>) -> Vec<Finding> {
    // A few partitions that were picked out say nothing about a share of the disk.
    let is_complete = |node: &&Node<'_>| node.is_whole() && node.broker.topic_filter.is_none();
    let mut findings: Vec<Finding> =
        cluster.nodes.iter().filter(is_complete).filter_map(of_volumes).collect();
    if cluster.nodes.len() > 1 && cluster.nodes.iter().all(|node| is_complete(&node)) {
        findings.extend(of_brokers(&BrokerLoad::of_cluster(cluster)));
    }
    findings
}

fn of_brokers(loads: &[BrokerLoad<'_>]) -> Vec<Finding> {
    let finding = |load: &BrokerLoad<'_>| {
        let (skew, largest) = load.skew.filter(|skew| *skew >= SKEWED_BROKER).zip(load.largest)?;
        let emptiest = loads.iter().min_by_key(|load| load.log_bytes)?;
        let evidence = DiskSkew { load, largest, emptiest, brokers: loads.len(), skew };
        Some(Finding::of(&evidence).holding(evidence.excess()))
    };
    loads.iter().filter_map(finding).collect()
}

impl DiskSkew<'_> {
    fn excess(&self) -> u64 {
        self.load.log_bytes.saturating_sub((self.load.log_bytes as f64 / self.skew) as u64)
    }
}

impl Evidence for DiskSkew<'_> {
    fn code(&self) -> &'static Code {
        &DISK_SKEW
    }

    fn severity(&self) -> Severity {
        if self.excess() >= NOTABLE_BYTES { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        format!(
            "The logs of {} take {}, which is {:.1} times the mean of {} brokers. Its largest \
             replica is {}, with {}. The emptiest broker, {}, has {}.",
            self.load.name,
            size(self.load.log_bytes),
            self.skew,
            grouped(self.brokers),
            self.largest.name,
            size(self.largest.log_bytes()),
            self.emptiest.name,
            size(self.emptiest.log_bytes),
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let excess = size(self.excess());
        vec![Fix::advice(format!("Reassign about {excess} of its replicas to other brokers."))]
    }
}

fn replicas(dir: &LogDir) -> impl Iterator<Item = &Partition> {
    dir.partitions.iter().filter(|it| it.state == DirState::Live && !it.is_metadata_log())
}

fn log_bytes(dir: &LogDir) -> u64 {
    replicas(dir).map(Partition::log_bytes).fold(0, u64::saturating_add)
}

fn of_volumes(node: &Node<'_>) -> Option<Finding> {
    let takes_replicas = |dir: &&LogDir| {
        dir.whole && dir.problems.is_empty() && (dir.has_checkpoints || !dir.has_metadata_log)
    };
    let dirs: Vec<&LogDir> = node.broker.dirs.iter().filter(takes_replicas).collect();
    // A copy puts all volumes on one filesystem, so their sizes count only if their ids differ.
    let mut ids: Vec<Option<u64>> =
        dirs.iter().map(|dir| dir.volume.and_then(|it| it.id)).collect();
    ids.sort_unstable();
    let are_separate = ids.windows(2).all(|pair| pair[0].is_some() && pair[0] != pair[1]);
    if !are_separate && dirs.iter().any(|dir| dir.locked) {
        return None;
    }
    let capacity = |dir: &LogDir| {
        dir.volume.filter(|_| are_separate).map_or(1.0, |it| it.total_bytes.max(1) as f64)
    };
    let share = |dir: &LogDir| log_bytes(dir) as f64 / capacity(dir);
    let fullest = *dirs.iter().max_by(|a, b| share(a).total_cmp(&share(b)))?;
    let emptiest = *dirs.iter().min_by(|a, b| share(a).total_cmp(&share(b)))?;
    if share(fullest) < SKEWED_VOLUME * share(emptiest) {
        return None;
    }
    let (from, to) = (capacity(fullest), capacity(emptiest));
    let mut excess = ((share(fullest) - share(emptiest)) * from * to / (from + to) * 1.01) as u64;
    excess = excess
        .min(emptiest.volume.filter(|_| are_separate).map_or(u64::MAX, |it| it.free_bytes / 2));
    let mut moves: Vec<&Partition> = replicas(fullest).filter(|it| it.log_bytes() > 0).collect();
    moves.sort_by_key(|partition| std::cmp::Reverse(partition.log_bytes()));
    let enough = excess / 10;
    moves.retain(|partition| {
        let rest = excess.checked_sub(partition.log_bytes()).filter(|_| excess > enough);
        rest.map(|rest| excess = rest).is_some()
    });
    let evidence = VolumeSkew { node, fullest, emptiest, moves };
    let finding = Finding::of(&evidence).in_file(&fullest.path).holding(evidence.moved_bytes());
    (evidence.moved_bytes() >= MIB).then(|| Finding { broker: node.id(), ..finding })
}

impl VolumeSkew<'_> {
    fn moved_bytes(&self) -> u64 {
        self.moves.iter().map(|it| it.log_bytes()).fold(0, u64::saturating_add)
    }
}

impl Evidence for VolumeSkew<'_> {
    fn code(&self) -> &'static Code {
        &VOLUME_SKEW
    }

    fn severity(&self) -> Severity {
        let own =
            self.fullest.volume.filter(|it| Some(it.id) != self.emptiest.volume.map(|it| it.id));
        let is_full =
            own.is_some_and(|it| it.used_bytes as f64 >= NEARLY_FULL * it.total_bytes as f64);
        if is_full || self.moved_bytes() >= NOTABLE_BYTES {
            Severity::Warning
        } else {
            Severity::Info
        }
    }

    fn message(&self) -> String {
        format!(
            "One volume holds {}, and another only {}. The fuller one is {}, and the emptier one \
             is {}. Kafka places replicas by their number, and not by their size.",
            size(log_bytes(self.fullest)),
            size(log_bytes(self.emptiest)),
            self.fullest.path,
            self.emptiest.path,
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let summary = format!(
            "Move {} ({}) to the emptier volume, if it has that much room.",
            count(self.moves.len(), "replica"),
            size(self.moved_bytes())
        );
        let log_dir = self.emptiest.path.clone();
        let action = match self.node.id().filter(|_| self.node.status != NodeStatus::Stopped) {
            Some(broker) => {
                let replicas =
                    self.moves.iter().filter_map(|it| it.topic.clone().zip(it.partition));
                Action::MoveReplicas { broker, log_dir, replicas: replicas.collect() }
            }
            None => {
                let paths = self.moves.iter().map(|partition| partition.path.clone()).collect();
                Action::MoveDirectories { paths, log_dir }
            }
        };
        vec![Fix::new(summary, action)]
    }
}
