//! What was read, joined with the time and the settings to judge it by.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::PartitionView;
use super::cluster::best_logs;
use crate::base::error::{Error, Result};
use crate::model::attachment::{Attachment, Content};
use crate::model::metadata::{ClusterMetadata, Configs, Removals};
use crate::model::{Broker, Capture, Depth, Partition};
use crate::settings::{DiskSettings, Resolved, Scope, Settings};

/// The time to judge at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Now {
    At(i64),
    /// The newest mtime of any file.
    Newest,
    /// The time of capture, or this reading of the clock for a directory.
    Captured {
        clock_ms: i64,
    },
}

/// Everything that a command was given.
#[derive(Debug)]
pub struct Inputs {
    pub captures: Vec<Capture>,
    pub now: Now,
    /// The user's settings, without the disk's.
    pub settings: Settings,
}

impl Inputs {
    /// The logs, settings and tool output of every capture.
    pub fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.captures.iter().flat_map(|capture| &capture.attachments)
    }

    /// Whether any input shows a log directory or a partition.
    pub fn has_data(&self) -> bool {
        self.captures.iter().any(|capture| !capture.brokers.is_empty())
    }

    /// The settings of a case that has no data. Fails if no PATH held any.
    pub fn settings_alone(&self) -> Result<&Settings> {
        match self.attachments().any(|it| matches!(it.content, Content::Settings { .. })) {
            true => Ok(&self.settings),
            false => Err(Error::new("the input has neither Kafka's data nor its settings")
                .with_help("Give a log directory or a config file. klogscan scan reads the rest.")),
        }
    }

    /// Every broker of every capture.
    pub fn nodes(&self) -> Vec<BrokerView<'_>> {
        self.nodes_under(&self.settings)
    }

    /// The same brokers, with other settings in place of the user's.
    pub fn nodes_under<'a>(&'a self, settings: &Settings) -> Vec<BrokerView<'a>> {
        let brokers: Vec<_> = self
            .captures
            .iter()
            .flat_map(|capture| capture.brokers.iter().map(move |broker| (capture, broker)))
            .collect();
        let nodes: Vec<&Broker> = brokers.iter().map(|(_, broker)| *broker).collect();
        let logs = best_logs(&nodes);
        // Most brokers of a cluster have the same metadata log and the same saved settings.
        let sources = |at: usize| (logs[at].map(std::ptr::from_ref), &brokers[at].0.settings);
        let first_alike = |at: usize| (0..at).find(|it| sources(*it) == sources(at)).unwrap_or(at);
        let firsts: Vec<usize> = (0..nodes.len()).map(first_alike).collect();
        let captured = |at: usize| (at, with_captured(settings.clone(), brokers[at].0, logs[at]));
        let captured: HashMap<usize, Settings> = (0..nodes.len())
            .into_par_iter()
            .filter(|at| firsts[*at] == *at)
            .map(captured)
            .collect();
        let node = |at: usize| {
            let ((capture, broker), metadata) = (brokers[at], logs[at]);
            let settings = with_own_disk(captured[&firsts[at]].clone(), broker, metadata);
            BrokerView { capture, broker, metadata, now_ms: self.now_of(capture), settings }
        };
        (0..nodes.len()).into_par_iter().map(node).collect()
    }

    fn now_of(&self, capture: &Capture) -> i64 {
        match self.now {
            Now::At(now_ms) => now_ms,
            Now::Newest => capture.newest_mtime_ms.or(capture.captured_ms).unwrap_or(0),
            Now::Captured { clock_ms } => capture.captured_ms.unwrap_or(clock_ms),
        }
    }

    /// The latest time at which any capture is judged.
    pub fn now_ms(&self) -> i64 {
        self.captures.iter().map(|capture| self.now_of(capture)).max().unwrap_or(0)
    }

    /// The least depth at which any capture was read.
    pub fn depth(&self) -> Depth {
        self.captures.iter().map(|capture| capture.depth).min().unwrap_or(Depth::Batches)
    }
}

/// One broker, with the settings that apply on it.
#[derive(Clone, Debug)]
pub struct BrokerView<'a> {
    pub capture: &'a Capture,
    pub broker: &'a Broker,
    /// The cluster's best copy of the metadata log, which may be another node's.
    pub metadata: Option<&'a ClusterMetadata>,
    pub now_ms: i64,
    /// The user's settings and the disk's.
    pub settings: Settings,
}

impl<'a> BrokerView<'a> {
    /// Every partition that was asked for, judged by the node's settings.
    pub fn logs(&self) -> Vec<PartitionView<'a>> {
        self.logs_under(&self.settings)
    }

    /// The same partitions in the same order, judged by other settings.
    pub fn logs_under(&self, settings: &Settings) -> Vec<PartitionView<'a>> {
        // Topics that no source names share one resolution.
        let key = |partition: &'a Partition| {
            let topic = partition.topic.as_deref();
            topic.filter(|topic| {
                settings.topic(topic).is_some() || crate::settings::is_internal(topic)
            })
        };
        let topics: BTreeSet<Option<&str>> =
            self.broker.partitions().map(|(_, partition)| key(partition)).collect();
        let sample = topics.last().copied().flatten().unwrap_or_default();
        let sample = settings.resolve(Some(sample), self.broker.node_id);
        let resolve = |topic: Option<&'a str>| {
            let own = settings.resolve(Some(topic.unwrap_or_default()), self.broker.node_id);
            (topic, Arc::new(own.sharing(&sample)))
        };
        let resolved: HashMap<Option<&str>, Arc<Resolved>> =
            topics.into_par_iter().map(resolve).collect();
        let log = |(dir, partition)| {
            PartitionView::new(dir, partition, resolved[&key(partition)].clone(), self.now_ms)
        };
        self.broker.partitions().map(log).collect()
    }
}

/// Adds what a bundle has kept, and what the metadata log says, to the user's settings.
fn with_captured(
    mut settings: Settings,
    capture: &Capture,
    metadata: Option<&ClusterMetadata>,
) -> Settings {
    if let Some(saved) = &capture.settings {
        settings.restore(saved);
    }
    if let Some(metadata) = metadata {
        add_metadata(&mut settings, metadata);
    }
    settings
}

/// Adds what only this broker's disk shows. `metadata` is the log that its settings came from.
fn with_own_disk(
    mut settings: Settings,
    broker: &Broker,
    metadata: Option<&ClusterMetadata>,
) -> Settings {
    if metadata.is_none() && broker.metadata.is_some() {
        // The controllers have lost the history that this node's partitions belong to.
        settings.set_disk(DiskSettings::Unreadable);
    }
    if let Some((release, source)) = super::release::from_disk(broker) {
        settings.infer_release(release, source);
    }
    settings
}

fn add_metadata(settings: &mut Settings, metadata: &ClusterMetadata) {
    let complete = metadata.unreadable.is_none();
    settings.set_disk(if complete { DiskSettings::Complete } else { DiskSettings::Unreadable });
    let mut add = |scope: Scope<'_>, set: Option<&Configs>, removed: Option<&Removals>| {
        for (key, at_ms) in removed.into_iter().flatten() {
            settings.add_from_disk(scope, key, None, Some(*at_ms));
        }
        for (key, config) in set.into_iter().flatten() {
            settings.add_from_disk(scope, key, Some(&config.value), config.since_ms);
        }
    };
    add(Scope::Cluster, Some(&metadata.cluster_configs), Some(&metadata.removed_cluster_configs));
    let (set, removed) = (&metadata.broker_configs, &metadata.removed_broker_configs);
    for id in set.keys().chain(removed.keys()).collect::<BTreeSet<_>>() {
        add(Scope::Broker(Some(*id)), set.get(id), removed.get(id));
    }
    for (name, topic) in &metadata.topics {
        add(Scope::Topic(name), Some(&topic.configs), Some(&topic.removed_configs));
    }
    for (name, topic) in &metadata.topics {
        let replicas =
            topic.partitions.values().map(|assignment| assignment.replicas.len() as u32).min();
        settings.add_topic_from_disk(
            name,
            Some(topic.partition_count() as u32).filter(|count| *count > 0),
            replicas,
        );
    }
}
