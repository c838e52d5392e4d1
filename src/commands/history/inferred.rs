//! Deletions that the segment files show, and that no log records.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::causes::{
    Cause, Deleted, Story, in_words, limit_of, lowering, magnitude, may_lower, next_change,
    restoring,
};
use super::event::{Deletion, Entry, Kind};
use crate::format::names::DirState;
use crate::model::Partition;
use crate::state::BrokerView;

/// The last deleted offset of each partition, where the data shows it.
type LastOffsets<'a> = BTreeMap<&'a str, Option<i64>>;

/// A story for each topic whose logs have lost their start, unless `told` has one.
pub fn stories(nodes: &[BrokerView<'_>], entries: &[Entry], told: &[Story]) -> Vec<Story> {
    let told: HashSet<&str> = told.iter().map(|story| story.topic.as_str()).collect();
    let mut lowerings: HashMap<Option<&str>, Vec<&Entry>> = HashMap::new();
    entries
        .iter()
        .filter(|it| may_lower(&it.kind))
        .for_each(|it| lowerings.entry(it.topic.as_deref()).or_default().push(it));
    let mut found: BTreeMap<(Cause, Option<usize>, &str), LastOffsets<'_>> = BTreeMap::new();
    for log in nodes.iter().flat_map(|node| node.logs()) {
        let partition = log.partition;
        let Some(topic) = partition
            .topic
            .as_deref()
            .filter(|it| !told.contains(it) && !partition.is_metadata_log())
        else {
            continue;
        };
        let is_tiered = log.remote.exists();
        let (Some(start), Some(first)) = (partition.log_start_offset(), partition.segments.first())
        else {
            continue;
        };
        let mut changes =
            [Some(topic), None].into_iter().filter_map(|whose| lowerings.get(&whose)).flatten();
        let (cause, event) = match partition.state {
            DirState::Delete => (Cause::TopicDeleted, None),
            DirState::Live if start > first.base_offset => (Cause::DeleteRecords, None),
            DirState::Live if start > 0 && !is_tiered => {
                match changes.rfind(|it| explains(entries, it, partition)) {
                    Some(change) => (Cause::RetentionLowered, Some(change.id)),
                    None => (Cause::Unknown, None),
                }
            }
            _ => continue,
        };
        let last =
            found.entry((cause, event, topic)).or_default().entry(&partition.name).or_default();
        *last = Some(start - 1).filter(|_| cause != Cause::TopicDeleted).max(*last);
    }
    let story = |((cause, event, topic), partitions): (
        (Cause, Option<usize>, &str),
        LastOffsets<'_>,
    )| {
        let deleted = |(name, last_offset): (&str, _)| Deleted {
            partition: name.to_owned(),
            first_offset: None,
            last_offset,
        };
        let deleted: Vec<Deleted> = partitions.into_iter().map(deleted).collect();
        let (records, change) = (in_words(&deleted), event.map(|id| &entries[id]));
        let (headline, summary) = match (cause, change) {
            (_, Some(change)) => (
                format!("{topic}: records were probably deleted because retention was lowered."),
                format!(
                    "{} The data starts where that limit cuts it: it lacks {records}.{}",
                    lowering(change),
                    restoring(entries, change)
                ),
            ),
            (Cause::DeleteRecords, _) => (
                format!("{topic}: a client probably deleted records."),
                format!(
                    "The log starts inside a segment, as after a DeleteRecords request. It lacks {records}. No source has the time."
                ),
            ),
            (Cause::TopicDeleted, _) => (
                format!("{topic}: the topic was deleted, or its replicas were moved."),
                format!("A directory of {topic} is marked for deletion. No source has the time."),
            ),
            _ => (
                "Records were deleted, and no source shows when or why.".to_owned(),
                format!("The data lacks {records}. No source shows when or why."),
            ),
        };
        Story {
            cause,
            at_ms: change.map(|it| it.at_ms),
            topic: topic.to_owned(),
            event,
            is_logged: false,
            deleted,
            headline,
            summary,
        }
    };
    found.into_iter().map(story).collect()
}

/// Whether a log starts where a lowered time limit would have cut it, and the old limit would not.
fn explains(entries: &[Entry], change: &Entry, partition: &Partition) -> bool {
    let Kind::ConfigChanged { key, old, new, .. } = &change.kind else { return false };
    let first = partition.segments.first().and_then(|segment| segment.log.first?.first_timestamp);
    let (Some(Deletion::Time), Some(limit_ms), Some(oldest_ms)) =
        (limit_of(key), magnitude(new), first)
    else {
        return false;
    };
    // Records before the oldest one were about as old, so the old limit would have kept them.
    let ended_ms = next_change(entries, change)
        .map(|next| next.at_ms)
        .or(partition.newest_mtime_ms())
        .unwrap_or(change.at_ms)
        .max(change.at_ms);
    let was_kept = magnitude(old).is_none_or(|old_ms| oldest_ms > ended_ms.saturating_sub(old_ms));
    was_kept
        && oldest_ms.saturating_sub(limit_ms / 2) <= ended_ms.saturating_sub(limit_ms)
        && ended_ms - change.at_ms <= limit_ms.max(crate::base::units::HOUR)
}
