//! The files that keep a broker from starting.

use std::collections::HashMap;
use std::path::Path;

use super::advice::{self, Remedy};
use super::audit::metadata::{SnapshotDamage, snapshot_damage};
use super::forecast::failure_of;
use super::report::Checked;
use crate::format::names::{DirState, FileKind, METADATA_TOPIC};
use crate::model::{LogDir, Partition};
use crate::rules::recovery::{Effect, Failure};
use crate::source::{Disk, Mount};
use crate::state::BrokerView;

/// The metadata that `kafka-storage format` leaves for a cluster's first start, read at every one.
const BOOTSTRAP: &str = "bootstrap.checkpoint";

/// One reason why a broker, or one of its log directories, does not come up.
#[derive(Clone, Debug)]
pub struct Blocker<'a> {
    pub dir: &'a LogDir,
    pub partition: Option<&'a Partition>,
    pub failure: Failure,
    pub action: Remedy,
}

impl Blocker<'_> {
    /// The path of the file at fault.
    pub fn path(&self) -> String {
        let dir = self.partition.map_or(&self.dir.path, |partition| &partition.path);
        Path::new(dir).join(&self.failure.file).display().to_string()
    }

    /// Its path from the log directory.
    pub fn name(&self) -> String {
        let dir = self.partition.map_or("", |partition| &partition.name);
        format!("{dir}/{}", self.failure.file).trim_matches('/').to_owned()
    }
}

/// Every blocker of a node, the gravest first. `others` are all nodes, itself included.
pub fn of_node<'a>(
    disk: &Disk,
    node: &BrokerView<'a>,
    others: &[BrokerView<'a>],
    partitions: &[Checked<'a>],
) -> Vec<Blocker<'a>> {
    let mut blockers: Vec<Blocker<'a>> = Vec::new();
    for dir in node.broker.dirs.iter().filter(|dir| dir.is_brokers) {
        blockers.extend(of_dir(disk, node, dir).into_iter().map(|failure| {
            let action = advice::for_dir_file(dir, &failure.file);
            Blocker { dir, partition: None, failure, action }
        }));
    }
    blockers.extend(duplicates(node, others));
    for checked in partitions.iter().filter(|checked| checked.log().partition.topic.is_some()) {
        let Some(failure) = checked.next_start.as_ref().and_then(|start| start.failure()) else {
            continue;
        };
        let action = advice::for_failure(node.broker, checked, failure);
        let (dir, partition) = (checked.log().dir, Some(checked.log().partition));
        blockers.push(Blocker { dir, partition, failure: failure.clone(), action });
    }

    let offline = |dir: &LogDir| {
        blockers.iter().any(|b| std::ptr::eq(b.dir, dir) && b.failure.effect == Effect::DirOffline)
    };
    let has =
        |dir: &LogDir, name: &str| Mount::of(disk, dir).exists(&Path::new(&dir.path).join(name));
    let holds_metadata = |dir: &LogDir| has(dir, &format!("{METADATA_TOPIC}-0"));
    let dirs = || node.broker.dirs.iter();
    // A volume that holds only the metadata log is not among log.dirs. A new, empty one is.
    let is_data = |dir: &&LogDir| !holds_metadata(dir) || has(dir, FileKind::RecoveryPoints.name());
    let fatal = dirs().any(|dir| offline(dir) && holds_metadata(dir))
        || dirs().filter(is_data).all(offline);
    for blocker in blockers.iter_mut().filter(|b| fatal && b.failure.effect == Effect::DirOffline) {
        blocker.failure.effect = Effect::Exit;
    }
    blockers.sort_by_key(|blocker| blocker.failure.effect as u8);
    blockers
}

fn of_dir(disk: &Disk, node: &BrokerView<'_>, dir: &LogDir) -> Vec<Failure> {
    let why = "it is a directory that is not named topic-partition";
    let mut failures: Vec<Failure> =
        dir.foreign_dirs.iter().map(|name| Failure::exit(name, None, why)).collect();
    failures.extend(dir.problems.iter().filter_map(failure_of));
    if !super::has_files(node.capture) {
        return failures;
    }
    let kind = FileKind::MetaProperties;
    let reported = dir.problems.iter().any(|problem| problem.kind == Some(kind));
    let why = match &dir.meta {
        None => Some("it is missing, and a KRaft broker needs it"),
        Some(meta) if meta.node_id.is_some() && meta.cluster_id.is_some() => None,
        Some(_) => Some("it lacks the node's or the cluster's id, and a KRaft broker needs both"),
    };
    if let Some(why) = why.filter(|_| !reported && node.broker.metadata.is_some()) {
        failures.push(Failure::exit(kind.name(), None, why));
    }
    let bootstrap = Mount::of(disk, dir).open(&Path::new(&dir.path).join(BOOTSTRAP));
    if let Ok(Some(SnapshotDamage::Batch(damage))) = bootstrap.map(snapshot_damage) {
        failures.push(Failure::exit(BOOTSTRAP, Some(damage.position), "it is damaged"));
    }
    failures
}

/// Partitions that a node has twice. Two volumes that share one are read as two nodes, since they
/// could be copies; their directory ids tell.
fn duplicates<'a>(node: &BrokerView<'a>, nodes: &[BrokerView<'a>]) -> Vec<Blocker<'a>> {
    let is_other_volume = |dir: &&LogDir| {
        let own = node.broker.dirs.iter().filter_map(|own| own.meta.as_ref());
        dir.meta.as_ref().filter(|meta| meta.directory_id.is_some()).is_some_and(|meta| {
            (meta.node_id, &meta.cluster_id) == (node.broker.node_id, &node.broker.cluster_id)
                && own
                    .clone()
                    .all(|own| own.directory_id.is_some() && own.directory_id != meta.directory_id)
        })
    };
    let earlier = nodes.iter().take_while(|other| !std::ptr::eq(other.broker, node.broker));
    let earlier = earlier.filter(|other| std::ptr::eq(other.capture, node.capture));
    let volumes = earlier.flat_map(|other| &other.broker.dirs).filter(is_other_volume);
    let key = |partition: &'a Partition| {
        let served = matches!(partition.state, DirState::Live | DirState::Future)
            && !partition.is_metadata_log();
        Some((
            partition.topic.as_ref().filter(|_| served)?,
            partition.partition?,
            partition.state as u8,
        ))
    };
    let mut seen: HashMap<_, &Partition> =
        volumes.flat_map(|dir| &dir.partitions).filter_map(|p| Some((key(p)?, p))).collect();
    let duplicate = |(dir, partition): (&'a LogDir, &'a Partition)| {
        let first = seen.insert(key(partition).filter(|_| dir.is_brokers)?, partition)?;
        let failure =
            Failure::exit("", None, format!("the same partition is also in {}", first.path));
        Some(Blocker {
            dir,
            partition: Some(partition),
            failure,
            action: advice::for_duplicate(partition),
        })
    };
    node.broker.partitions().filter_map(duplicate).collect()
}
