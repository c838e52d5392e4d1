//! Narrows a replay to the partitions that were asked for, so that its memory does not grow with
//! the cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::format::checkpoint::parse_id;
use crate::ingest::listed::Listed;
use crate::model::metadata::ClusterMetadata;
use crate::settings::is_internal;

/// The topics and partitions that a replay keeps. The default keeps everything.
#[derive(Debug, Default)]
pub struct Selection {
    /// The partition numbers of each selected topic. Kafka's internal topics are always kept.
    wanted: Option<BTreeMap<String, BTreeSet<i32>>>,
    /// The kept topics that the replay has met so far, by id.
    met: HashMap<[u8; 16], Met>,
    skipped_topics: u32,
}

#[derive(Debug)]
struct Met {
    /// The partitions to keep. `None` is all of them.
    wanted: Option<BTreeSet<i32>>,
    /// The highest partition number in any record, plus one.
    partition_count: u32,
}

impl Selection {
    /// Selects the partitions that were named in `dirs`, or everything if a whole log directory or
    /// the metadata log itself was asked for.
    pub fn of(dirs: &[Listed]) -> Self {
        let mut wanted: BTreeMap<String, BTreeSet<i32>> = BTreeMap::new();
        for partition in dirs.iter().flat_map(|listed| &listed.dir.partitions) {
            if partition.is_metadata_log() {
                return Self::default();
            }
            if let Some((topic, number)) = partition.topic.clone().zip(partition.partition) {
                // Kafka takes a topic's replication factor from partition 0.
                wanted.entry(topic).or_default().extend([0, number]);
            }
        }
        let is_narrow = dirs.iter().all(|listed| !listed.dir.whole);
        Self { wanted: is_narrow.then_some(wanted), ..Self::default() }
    }

    /// Whether the topic of this name is kept.
    pub(super) fn keeps_topic(&self, name: &str) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted.contains_key(name) || is_internal(name))
    }

    /// Notes the id of a new topic, and says whether the topic is kept.
    pub(super) fn add_topic(&mut self, name: &str, id: &str) -> bool {
        if !self.keeps_topic(name) {
            self.skipped_topics = self.skipped_topics.saturating_add(1);
            return false;
        }
        if let Some((wanted, id)) = self.wanted.as_ref().zip(parse_id(id)) {
            let wanted = wanted.get(name).filter(|_| !is_internal(name)).cloned();
            self.met.entry(id).or_insert(Met { wanted, partition_count: 0 });
        }
        true
    }

    /// Whether the topic with this id is kept.
    pub(super) fn keeps_id(&self, id: &str) -> bool {
        self.wanted.is_none() || parse_id(id).is_some_and(|id| self.met.contains_key(&id))
    }

    /// Counts a partition, and says whether it is kept.
    pub(super) fn keeps_partition(&mut self, topic_id: [u8; 16], number: i32) -> bool {
        let Some(topic) = self.met.get_mut(&topic_id) else { return self.wanted.is_none() };
        topic.partition_count = topic.partition_count.max(number.max(0) as u32 + 1);
        topic.wanted.as_ref().is_none_or(|wanted| wanted.contains(&number))
    }

    /// Records in the replay's result what was left out of it.
    pub(super) fn note_omissions(self, metadata: &mut ClusterMetadata) {
        metadata.omitted_topics = self.skipped_topics;
        metadata.searched_topics = self.wanted.into_iter().flat_map(BTreeMap::into_keys).collect();
        for topic in metadata.topics.values_mut() {
            if let Some(met) = parse_id(&topic.id).and_then(|id| self.met.get(&id)) {
                let kept = topic.partitions.len() as u32;
                topic.omitted_partitions = met.partition_count.saturating_sub(kept);
            }
        }
    }
}
