//! Turns pasted `kafka-topics --describe` output into cluster metadata.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::model::metadata::{Assignment, ClusterMetadata, Registration};
use crate::model::{Broker, Capture};
use crate::settings::Settings;

/// Gives every broker the partitions that `settings` describe, if they describe any. Without a
/// broker in the input, the output stands for a node that has no log directory.
pub fn attach(captures: &mut [Capture], settings: &Settings) {
    if settings.described_partitions().is_empty() {
        return;
    }
    if let [only] = captures
        && only.brokers.is_empty()
    {
        only.brokers.push(Broker::default());
    }
    let metadata = Arc::new(metadata(settings));
    for broker in captures.iter_mut().flat_map(|capture| &mut capture.brokers) {
        broker.described = Some(metadata.clone());
    }
}

fn metadata(settings: &Settings) -> ClusterMetadata {
    // The output may be of a few topics only, so a topic that it lacks may still exist.
    let mut metadata = ClusterMetadata { omitted_topics: 1, ..ClusterMetadata::default() };
    for line in settings.described_partitions() {
        metadata.elr_enabled |= line.elr.as_ref().is_some_and(|elr| !elr.is_empty());
        metadata.elr_enabled |= !line.last_known_elr.is_empty();
        let assignment = Assignment {
            replicas: line.replicas.clone(),
            isr: line.isr.clone(),
            leader: line.leader.unwrap_or(-1),
            elr: line.elr.clone().unwrap_or_default().into(),
            last_known_elr: line.last_known_elr.clone().into(),
            adding: line.adding.clone().into(),
            removing: line.removing.clone().into(),
            ..Assignment::default()
        };
        let topic = metadata.topics.entry(line.topic.clone()).or_default();
        topic.partitions.insert(line.partition, assignment.into());
    }
    for (name, topic) in &mut metadata.topics {
        let count = settings.topic(name).and_then(|topic| topic.partitions).unwrap_or(u32::MAX);
        topic.omitted_partitions = count.saturating_sub(topic.partitions.len() as u32);
    }

    // The output does not list brokers. One that is in no ISR beside a leader is taken to be down.
    let assignments = || metadata.topics.values().flat_map(|topic| topic.partitions.values());
    let led = assignments().filter(|assignment| assignment.leader().is_some());
    let live: BTreeSet<i32> =
        led.flat_map(|it| it.isr.iter().copied().chain([it.leader])).collect();
    let registration =
        |id: &i32| (*id, Registration { fenced: !live.contains(id), ..Default::default() });
    let brokers = assignments().flat_map(|it| &it.replicas).map(registration).collect();
    ClusterMetadata { brokers, ..metadata }
}
