//! What is left out of a bundle, or of what is read from one.

use std::collections::HashSet;

use crate::format::names::OFFSETS_TOPIC;
use crate::model::attachment::Attachment;
use crate::model::{Broker, Capture};

/// A cluster with no more partitions than this has all of its assignments in every bundle.
const FEW_PARTITIONS: usize = 1000;
/// The events of the metadata log that a bundle keeps.
const MAX_JOURNAL_EVENTS: usize = 5000;

/// Drops the oldest events of the metadata log, which every node of a cluster has too, and the
/// list of the files that were not used.
pub fn keep_newest_events(capture: &mut Capture) {
    let journals = capture.brokers.iter_mut().flat_map(|broker| &mut broker.journal);
    journals.for_each(|journal| journal.keep_last(MAX_JOURNAL_EVENTS));
    capture.attachments.retain(Attachment::is_used);
}

/// Frees the spare room that decoding leaves in short lists, and the timelines that are not
/// needed. A report on a hundred bundles holds them all at once.
pub fn compact(broker: &mut Broker, needs_timelines: bool) {
    for dir in &mut broker.dirs {
        // Copies are allocated together, so the memory of the originals is freed in one piece.
        dir.partitions = dir.partitions.clone();
        let segments = dir.partitions.iter_mut().flat_map(|partition| &mut partition.segments);
        segments.filter(|_| !needs_timelines).for_each(|segment| segment.log.timeline = None);
    }
}

/// Drops the events of the topics that are not `wanted`.
pub fn keep_events(capture: &mut Capture, wanted: impl Fn(&str) -> bool) {
    let of_metadata =
        capture.brokers.iter_mut().flat_map(|it| &mut it.journal).map(|it| &mut it.events);
    let of_logs = capture.attachments.iter_mut().filter_map(|it| Some(&mut it.log_mut()?.events));
    for events in of_metadata.chain(of_logs) {
        events.retain(|event| event.topic.as_deref().is_none_or(&wanted));
    }
}

/// Drops the partitions of the topics that are not `wanted`.
pub fn keep_partitions(broker: &mut Broker, wanted: impl Fn(&str) -> bool) {
    for dir in &mut broker.dirs {
        dir.partitions.retain(|held| wanted(held.topic.as_ref().unwrap_or(&held.name)));
        dir.missing_partitions.retain(|missing| wanted(&missing.topic));
    }
}

/// Drops the settings and the group offsets of the topics that are not `wanted`, whose partitions
/// have not been read.
pub fn keep_mentions(broker: &mut Broker, wanted: impl Fn(&str) -> bool) {
    broker.dirs.iter_mut().for_each(|dir| dir.whole = false);
    let described = broker.described.as_mut().map(std::sync::Arc::make_mut);
    for metadata in broker.metadata.iter_mut().chain(described) {
        let before = metadata.topics.len();
        metadata.topics.retain(|name, _| wanted(name));
        add_count(&mut metadata.omitted_topics, before - metadata.topics.len());
    }
    if let Some(metadata) = &broker.metadata {
        let ids: HashSet<&String> = metadata.topics.values().map(|topic| &topic.id).collect();
        for replica in &mut broker.remote_metadata {
            replica.logs.retain(|log| ids.contains(&log.topic_id));
        }
    }
    if let Some(offsets) = &mut broker.offsets {
        offsets.commits.retain(|commit| wanted(&commit.topic));
        let readers: HashSet<&str> = offsets.commits.iter().map(|commit| &*commit.group).collect();
        offsets.groups.retain(|group| readers.contains(&*group.name));
    }
}

/// Drops the assignments of the partitions that are only on other brokers. With them, each of a
/// cluster's bundles would grow with the whole cluster. Partitions that lack a leader or an in-sync
/// replica stay, and a dedicated controller keeps everything.
pub fn keep_own_assignments(broker: &mut Broker) {
    let Broker { node_id: Some(node_id), dirs, metadata: Some(metadata), .. } = broker else {
        return;
    };
    let is_controller =
        metadata.quorum.voters.contains(node_id) && !metadata.brokers.contains_key(node_id);
    let partitions: usize = metadata.topics.values().map(|topic| topic.partitions.len()).sum();
    if is_controller || partitions <= FEW_PARTITIONS {
        return;
    }
    let partitions = dirs.iter().flat_map(|dir| &dir.partitions);
    let held: HashSet<_> = partitions.filter_map(|p| p.topic.as_ref().zip(p.partition)).collect();
    for (name, topic) in metadata.topics.iter_mut().filter(|(name, _)| *name != OFFSETS_TOPIC) {
        // The one with the fewest replicas tells the replication factor.
        let sample = topic.partitions.iter().min_by_key(|(_, place)| place.replicas.len());
        let (sample, before) = (sample.map(|(number, _)| *number), topic.partitions.len());
        topic.partitions.retain(|number, place| {
            sample == Some(*number)
                || place.replicas.contains(node_id)
                || place.leader().is_none()
                || place.isr.len() < place.replicas.len()
                || held.contains(&(name, *number))
        });
        add_count(&mut topic.omitted_partitions, before - topic.partitions.len());
    }
}

fn add_count(count: &mut u32, more: usize) {
    *count = count.saturating_add(u32::try_from(more).unwrap_or(u32::MAX));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::metadata::{Assignment, ClusterMetadata, TopicMetadata};

    #[test]
    fn a_large_cluster_keeps_its_counts_but_not_its_assignments() {
        let on = |id: i32| Assignment {
            replicas: vec![id, id + 1],
            isr: vec![id, id + 1],
            leader: id,
            ..Default::default()
        };
        let partitions = (0..2000).map(|number| (number, on(number % 100).into())).collect();
        let topics = [("t".to_owned(), TopicMetadata { partitions, ..Default::default() })].into();
        let metadata = Some(ClusterMetadata { topics, ..Default::default() });
        let mut broker = Broker { node_id: Some(7), metadata, ..Broker::default() };
        keep_own_assignments(&mut broker);
        let topic = &broker.metadata.unwrap().topics["t"];
        assert_eq!((topic.partitions.len(), topic.partition_count()), (41, 2000));
    }
}
