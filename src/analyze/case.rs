//! What was read, joined with the time and the settings to judge it by.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;
use tempfile::TempDir;

use super::Log;
use crate::model::metadata::{ClusterMetadata, Configs};
use crate::model::{Broker, Capture, Depth, Partition};
use crate::settings::{DiskSettings, KafkaVersion, Resolved, Scope, Settings};

/// The time to judge at.
#[derive(Clone, Copy, Debug)]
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
pub struct Case {
    pub captures: Vec<Capture>,
    pub now: Now,
    /// The user's settings, without the disk's.
    pub settings: Settings,
    /// Folders that hold unpacked archives for as long as the case lives.
    pub _spools: Vec<TempDir>,
}

impl Case {
    /// Every broker of every capture.
    pub fn nodes(&self) -> Vec<Node<'_>> {
        let brokers: Vec<_> = self
            .captures
            .iter()
            .flat_map(|capture| capture.brokers.iter().map(move |broker| (capture, broker)))
            .collect();
        let node = |(capture, broker)| Node {
            capture,
            broker,
            now_ms: self.now_of(capture),
            settings: with_disk(self.settings.clone(), broker),
        };
        brokers.into_par_iter().map(node).collect()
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
pub struct Node<'a> {
    pub capture: &'a Capture,
    pub broker: &'a Broker,
    pub now_ms: i64,
    /// The user's settings and the disk's.
    pub settings: Settings,
}

impl<'a> Node<'a> {
    /// Every partition that was asked for, judged by the node's settings.
    pub fn logs(&self) -> Vec<Log<'a>> {
        self.logs_under(&self.settings)
    }

    /// The same partitions in the same order, judged by other settings.
    pub fn logs_under(&self, settings: &Settings) -> Vec<Log<'a>> {
        // Topics that no source names share one resolution.
        let key = |partition: &'a Partition| {
            let topic = partition.topic.as_deref();
            topic.filter(|topic| {
                settings.topic(topic).is_some() || crate::settings::is_internal(topic)
            })
        };
        let topics: BTreeSet<Option<&str>> =
            self.broker.partitions().map(|(_, partition)| key(partition)).collect();
        let resolve = |topic: Option<&'a str>| {
            (
                topic,
                Arc::new(settings.resolve(Some(topic.unwrap_or_default()), self.broker.node_id)),
            )
        };
        let resolved: HashMap<Option<&str>, Arc<Resolved>> =
            topics.into_par_iter().map(resolve).collect();
        let log = |(dir, partition)| {
            Log::new(dir, partition, resolved[&key(partition)].clone(), self.now_ms)
        };
        self.broker.partitions().map(log).collect()
    }
}

/// Adds what a broker's disk says to the user's settings.
fn with_disk(mut settings: Settings, broker: &Broker) -> Settings {
    if let Some(metadata) = &broker.metadata {
        add_metadata(&mut settings, metadata);
    } else if broker.dirs.iter().filter_map(|dir| dir.meta.as_ref()).any(|meta| meta.version == 0) {
        settings.infer_version(
            KafkaVersion::LAST_WITH_ZOOKEEPER,
            "meta.properties, which is ZooKeeper's",
        );
    }
    settings
}

fn add_metadata(settings: &mut Settings, metadata: &ClusterMetadata) {
    let complete = metadata.unreadable.is_none();
    settings.set_disk(if complete { DiskSettings::Complete } else { DiskSettings::Unreadable });
    let mut add = |scope: Scope<'_>, configs: &Configs| {
        for (key, config) in configs {
            settings.add_from_disk(scope, key, Some(&config.value), config.since_ms);
        }
    };
    add(Scope::Cluster, &metadata.cluster_configs);
    metadata.broker_configs.iter().for_each(|(id, configs)| add(Scope::Broker(Some(*id)), configs));
    metadata.topics.iter().for_each(|(name, topic)| add(Scope::Topic(name), &topic.configs));
    for (name, topic) in &metadata.topics {
        let replicas =
            topic.partitions.values().map(|assignment| assignment.replicas.len() as u32).min();
        settings.add_topic_from_disk(
            name,
            Some(topic.partitions.len() as u32).filter(|count| *count > 0),
            replicas,
        );
    }
}
