//! Parts of a log directory that other files refer to, and that the input lacks.

use std::cell::LazyCell;
use std::ops::Deref;

use crate::findings::Unchecked;
use crate::format::names::{DirState, Stage};
use crate::model::{LogDir, MissingPartition, Partition};
use crate::settings::{Certainty, Settings};
use crate::state::BrokerView;

/// A gap for each missing partition, segment or end of a log. Any answer may depend on them.
pub fn gaps(node: &BrokerView<'_>) -> Vec<Unchecked> {
    let mut gaps = Vec::new();
    let today = LazyCell::new(|| node.settings.without_overrides());
    // A running broker adds and removes files between two reads. A listing can be cut anywhere.
    for dir in node.broker.dirs.iter().filter(|dir| !dir.locked && node.capture.listing.is_none()) {
        let gone = dir.missing_partitions.iter().filter(|it| dir.whole && is_expected(node, it));
        let why = "the checkpoint files list it, but its directory is not in the input";
        gaps.extend(gone.map(|it| Unchecked::gap(it.name(), why).in_partition(it.name())));
        for partition in
            dir.partitions.iter().filter(|it| it.state == DirState::Live && it.problems.is_empty())
        {
            let gap = missing_segment(partition)
                .or_else(|| missing_end(dir, partition))
                .or_else(|| hole(&today, node, dir, partition));
            gaps.extend(gap.map(|gap| gap.in_partition(&partition.name)));
        }
    }
    gaps
}

/// The checkpoint files keep a deleted or moved partition until they are next written.
fn is_expected(node: &BrokerView<'_>, missing: &MissingPartition) -> bool {
    let is_chosen = node.broker.topic_filter.as_ref().is_none_or(|it| it.is_match(&missing.topic));
    let is_assigned =
        node.metadata.filter(|it| it.is_complete()).zip(node.broker.node_id).map(|(log, id)| {
            let partitions = log.topics.get(&missing.topic).map(|topic| &topic.partitions);
            partitions
                .and_then(|it| it.get(&missing.partition))
                .is_some_and(|it| it.replicas.contains(&id))
        });
    is_chosen && is_assigned.unwrap_or(missing.checkpoints.recovery_point.is_some())
}

fn missing_segment(partition: &Partition) -> Option<Unchecked> {
    // Kafka renames a segment's files one by one, when it deletes or replaces the segment.
    let has_only_orphans = partition.leftovers.iter().all(|it| it.stage == Stage::Live);
    (has_only_orphans && !partition.leftovers.is_empty()).then(|| {
        Unchecked::gap("a segment", "its indexes are in the input, but its .log file is not")
    })
}

fn missing_end(dir: &LogDir, partition: &Partition) -> Option<Unchecked> {
    let flushed = partition.checkpoints.recovery_point.filter(|_| dir.clean_shutdown)?;
    let is_intact = partition.segments.last().is_none_or(|active| active.log.damage.is_empty());
    let end = if partition.segments.is_empty() { 0 } else { partition.log_end_offset()? };
    let why = "the broker flushed them, but no segment in the input has them";
    (is_intact && end < flushed && partition.leftovers.is_empty())
        .then(|| Unchecked::gap(format!("offsets {end} to {}", flushed - 1), why))
}

/// Only the cleaner leaves offsets out between two segments.
fn hole(
    today: &impl Deref<Target = Settings>,
    node: &BrokerView<'_>,
    dir: &LogDir,
    partition: &Partition,
) -> Option<Unchecked> {
    let (first, next) = partition.segments.array_windows().find_map(|[segment, next]| {
        let first =
            segment.log.last_offset.filter(|_| segment.log.damage.is_empty())?.checked_add(1)?;
        (first < next.base_offset).then_some((first, next.base_offset))
    })?;
    let settings = today.resolve(Some(partition.topic.as_deref()?), node.broker.node_id);
    let is_sure =
        dir.has_checkpoints || settings.certainty(&["cleanup.policy"]) == Certainty::Known;
    let is_cleaned = settings.log.compact || partition.checkpoints.first_dirty.is_some();
    let why = "no segment in the input has them, and the topic is not compacted";
    (is_sure && !is_cleaned && partition.leftovers.is_empty() && !partition.is_loose_files())
        .then(|| Unchecked::gap(format!("offsets {first} to {}", next - 1), why))
}
