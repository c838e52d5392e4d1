//! Which directories make up one node, and which config file belongs to the node.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::base::units::HOUR;
use crate::model::{Broker, LogDir, Partition};
use crate::settings::NodeConfig;

/// What the input shows of a directory that a config names.
#[derive(Clone, Copy, Debug)]
pub enum Presence<'a> {
    Given(&'a LogDir),
    /// Enough directories were given, but under other names.
    Renamed,
    /// The place where it belongs has no `meta.properties`.
    Unformatted,
    NotGiven,
}

/// One entry of `log.dirs`, or `metadata.log.dir`.
#[derive(Clone, Debug)]
pub struct ConfiguredDir<'a> {
    /// As the config spells it.
    pub path: String,
    pub holds_topics: bool,
    pub holds_metadata: bool,
    pub presence: Presence<'a>,
}

impl<'a> ConfiguredDir<'a> {
    /// Finds each directory of `config` among those of `broker`. A copy of a node keeps the ends of
    /// its paths. `exists` tests a path in the input that holds a given directory.
    pub fn all(
        config: &NodeConfig,
        broker: &'a Broker,
        exists: impl Fn(&LogDir, &Path) -> bool,
    ) -> Vec<Self> {
        let metadata = config.metadata_log_dir.as_ref().or(config.log_dirs.first());
        let apart = metadata.filter(|path| !config.log_dirs.contains(path));
        let paths: Vec<&String> = config.log_dirs.iter().chain(apart).collect();
        let pairs = paths.iter().flat_map(|path| broker.dirs.iter().map(move |dir| (*path, dir)));
        let anchor = pairs.max_by_key(|(path, dir)| shared_ending(path, dir));
        let roots = anchor.and_then(|(path, dir)| {
            let shared = Some(shared_ending(path, dir)).filter(|parts| *parts > 0)?;
            let root = |path: &Path| path.ancestors().nth(shared).unwrap_or("".as_ref()).to_owned();
            Some((root(path.as_ref()), root(&full_path(dir)), dir))
        });
        let is_copy_complete = broker.dirs.len() >= paths.len();
        let presence = |path: &str| {
            let here = roots.as_ref().and_then(|(configured, given, dir)| {
                let place = given.join(Path::new(path).strip_prefix(configured).ok()?);
                Some((place, configured == given, *dir))
            });
            let Some((place, is_original, anchor)) = here else {
                return if is_copy_complete { Presence::Renamed } else { Presence::NotGiven };
            };
            match broker.dirs.iter().find(|dir| full_path(dir) == resolved(&place)) {
                Some(dir) => Presence::Given(dir),
                None if exists(anchor, &place.join("meta.properties")) => Presence::NotGiven,
                None if is_original || exists(anchor, &place) => Presence::Unformatted,
                None if is_copy_complete => Presence::Renamed,
                None => Presence::NotGiven,
            }
        };
        let entry = |path: &&String| Self {
            path: (*path).clone(),
            holds_topics: config.log_dirs.contains(path),
            holds_metadata: Some(*path) == metadata,
            presence: presence(path),
        };
        // A config that names only a metadata.log.dir leaves the other directories open.
        paths.iter().filter(|_| !config.log_dirs.is_empty()).map(entry).collect()
    }

    /// Whether this entry is the directory `dir`.
    pub fn is(&self, dir: &LogDir) -> bool {
        matches!(self.presence, Presence::Given(given) if std::ptr::eq(given, dir))
    }

    /// Whether the input has this directory, under any name.
    pub fn is_given(&self) -> bool {
        matches!(self.presence, Presence::Given(_) | Presence::Renamed)
    }
}

/// A path without links, if it is on this machine.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn full_path(dir: &LogDir) -> PathBuf {
    resolved(dir.path.as_ref())
}

/// How many parts at the end of two paths are the same.
fn shared_ending(configured: &str, dir: &LogDir) -> usize {
    let given = full_path(dir);
    if resolved(configured.as_ref()) == given {
        return usize::MAX;
    }
    let parts = Path::new(configured).components().rev().zip(given.components().rev());
    parts.take_while(|(one, other)| one == other).count()
}

/// Whether a config names the very path of one of a node's directories.
fn names_dir_of(config: &NodeConfig, broker: &Broker) -> bool {
    let mut paths = config.log_dirs.iter().chain(&config.metadata_log_dir);
    paths.any(|path| broker.dirs.iter().any(|dir| shared_ending(path, dir) == usize::MAX))
}

/// The config that `broker` starts with: the one that names its path, or else its id. A config
/// whose id none of `nodes` has belongs to the node whose paths are most like its own.
pub fn config_of<'c>(
    broker: &Broker,
    nodes: &[&Broker],
    configs: &'c [NodeConfig],
) -> Option<&'c NodeConfig> {
    let likeness = |config: &NodeConfig, node: &Broker| {
        let paths = config.log_dirs.iter();
        paths.flat_map(|path| node.dirs.iter().map(|dir| shared_ending(path, dir))).max()
    };
    let has_id = |config: &NodeConfig, node: &Broker| {
        config.node_id.is_some() && config.node_id == node.node_id
    };
    let is_nobody_elses = |config: &NodeConfig| {
        let mut others = nodes.iter().filter(|other| !std::ptr::eq(**other, broker));
        others.all(|it| !has_id(config, it) && likeness(config, it) < likeness(config, broker))
    };
    let rank =
        |it: &NodeConfig| (names_dir_of(it, broker), has_id(it, broker), likeness(it, broker));
    let fits = |it: &&NodeConfig| rank(it).0 || has_id(it, broker) || is_nobody_elses(it);
    configs.iter().filter(fits).max_by_key(|config| rank(config))
}

/// Joins the volumes of one node that were read as separate nodes, because their ids disagree or
/// because they share a partition. Such a node cannot start.
pub fn join_volumes(brokers: &mut Vec<Broker>, configs: &[NodeConfig]) {
    for next in std::mem::take(brokers) {
        match brokers.iter_mut().find(|known| are_one_node(known, &next, configs)) {
            Some(known) => absorb(known, next),
            None => brokers.push(next),
        }
    }
}

fn are_one_node(one: &Broker, other: &Broker, configs: &[NodeConfig]) -> bool {
    if configs.iter().any(|config| names_dir_of(config, one) && names_dir_of(config, other)) {
        return true;
    }
    if one.node_id.is_none() || (one.node_id, &one.cluster_id) != (other.node_id, &other.cluster_id)
    {
        return registered_dir_of(one, other) || registered_dir_of(other, one);
    }
    let pairs = || one.dirs.iter().flat_map(|a| other.dirs.iter().map(move |b| (a, b)));
    pairs().filter(|(a, b)| a.whole && b.whole).all(|(a, b)| are_volumes(a, b))
        && pairs().any(|(a, b)| a.whole && b.whole)
}

/// Whether `node` registered a directory that it lacks, and that `other` has. A directory that has
/// lost its `meta.properties` is known by the partitions that were assigned to it.
fn registered_dir_of(node: &Broker, other: &Broker) -> bool {
    let Some((log, id)) = node.metadata.as_ref().zip(node.node_id) else { return false };
    let id_of = |dir: &LogDir| match dir.meta {
        Some(_) => dir.directory_id(),
        None => dir.partitions.iter().filter(|_| dir.is_brokers).find_map(|it| {
            log.lookup(it.topic.as_ref()?, it.partition?).assignment()?.directory_of(id)
        }),
    };
    let is_lacked = |dir| node.dirs.iter().all(|own| own.directory_id() != Some(dir));
    let registered = log.brokers.get(&id).map_or(&[][..], |it| &it.directories);
    other.dirs.iter().filter_map(id_of).any(|dir| registered.contains(&dir) && is_lacked(dir))
}

/// Whether two directories of one node id are volumes in use, and not two copies of one volume or
/// a volume and its replacement.
fn are_volumes(one: &LogDir, other: &LogDir) -> bool {
    let precedes = |old: &LogDir, new: &LogDir| {
        let first_ms = new.partitions.iter().filter_map(|it| Some(it.mtime_range_ms?.0)).min();
        let (old_ms, new_ms) = (old.newest_mtime_ms(), new.newest_mtime_ms());
        new.has_checkpoints
            && first_ms > old_ms
            && new_ms > old_ms.map(|ms| ms.saturating_add(HOUR))
    };
    if precedes(one, other) || precedes(other, one) {
        return false;
    }
    if let Some((own, theirs)) = one.directory_id().zip(other.directory_id()) {
        return own != theirs;
    }
    // Each volume checkpoints its own partitions. Two copies of a volume checkpoint the same ones.
    fn checkpointed(dir: &LogDir) -> HashSet<&str> {
        let listed = dir.partitions.iter().filter(|it| it.checkpoints.recovery_point.is_some());
        listed.map(|it| it.name.as_str()).collect()
    }
    let (own, theirs) = (checkpointed(one), checkpointed(other));
    own.intersection(&theirs).count() * 2 < own.len().max(theirs.len())
}

fn absorb(node: &mut Broker, mut other: Broker) {
    let end = |node: &Broker| node.metadata.as_ref().map(|log| log.end);
    if end(&other) > end(node) {
        std::mem::swap(node, &mut other);
    }
    for dir in other.dirs {
        match node.dirs.iter_mut().find(|known| full_path(known) == full_path(&dir)) {
            Some(known) if dir.whole => *known = dir,
            Some(_) => {}
            None => node.dirs.push(dir),
        }
    }
    node.remote_metadata.extend(other.remote_metadata);
    let name = |(_, partition): (_, &Partition)| partition.name.clone();
    let present: HashSet<String> = node.partitions().map(name).collect();
    for dir in &mut node.dirs {
        dir.missing_partitions.retain(|it| !present.contains(&it.name()));
    }
}
