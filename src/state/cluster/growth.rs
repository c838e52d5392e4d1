//! What one broker gained and lost between two looks at it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::captures::{broker_name, is_of_everything, seen_ms};
use crate::base::units::SECOND;
use crate::format::names::DirState;
use crate::model::{Partition, Segment};
use crate::state::BrokerView;

/// The difference between two looks at a broker.
#[derive(Debug, Serialize)]
pub struct Growth<'a> {
    pub broker: String,
    pub node_id: Option<i32>,
    pub from_ms: i64,
    pub until_ms: i64,
    #[serde(flatten)]
    pub total: Change,
    /// Net of deletions.
    pub bytes_per_second: f64,
    /// Those that changed, the largest growth first.
    pub partitions: Vec<PartitionChange<'a>>,
}

/// Bytes of log, before and after. What was both written and deleted in between is in neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Change {
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub written_bytes: u64,
    pub deleted_bytes: u64,
    pub deleted_segments: usize,
    /// What the cleaner took out of the segments that are still there, or were merged.
    pub compacted_bytes: u64,
}

impl Change {
    /// Negative if the log shrank.
    pub fn net_bytes(&self) -> i128 {
        i128::from(self.bytes_after) - i128::from(self.bytes_before)
    }

    fn add(&mut self, other: &Self) {
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        add(&mut self.bytes_before, other.bytes_before);
        add(&mut self.bytes_after, other.bytes_after);
        add(&mut self.written_bytes, other.written_bytes);
        add(&mut self.deleted_bytes, other.deleted_bytes);
        add(&mut self.compacted_bytes, other.compacted_bytes);
        self.deleted_segments += other.deleted_segments;
    }
}

/// What became of a partition's directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Course {
    Kept,
    Added,
    Removed,
    /// The name is now that of another topic.
    Recreated,
}

/// The difference in one partition.
#[derive(Debug, Serialize)]
pub struct PartitionChange<'a> {
    pub name: &'a str,
    pub course: Course,
    #[serde(flatten)]
    pub change: Change,
    /// How far the log end moved; backwards if the log was truncated.
    pub new_offsets: Option<i64>,
    /// The first and the last offset that can no longer be read.
    pub deleted_offsets: Option<(i64, i64)>,
}

impl<'a> Growth<'a> {
    /// Compares the partitions that both looks cover.
    pub fn between(before: &BrokerView<'a>, after: &BrokerView<'a>) -> Self {
        let mut pairs: BTreeMap<&'a str, [Option<&'a Partition>; 2]> = BTreeMap::new();
        for (side, node) in [before, after].into_iter().enumerate() {
            for (_, held) in node.broker.partitions().filter(|(_, p)| p.state == DirState::Live) {
                pairs.entry(&held.name).or_default()[side] = Some(held);
            }
        }
        // A partition that one look lacks is new or gone only if that look was at everything.
        let (was_whole, is_whole) = (is_of_everything(before), is_of_everything(after));
        pairs.retain(|_, [old, new]| (old.is_some() || was_whole) && (new.is_some() || is_whole));

        let mut partitions: Vec<_> =
            pairs.into_iter().map(|(name, [old, new])| compare(name, old, new)).collect();
        let mut total = Change::default();
        partitions.iter().for_each(|partition| total.add(&partition.change));
        partitions.retain(PartitionChange::is_change);
        partitions.sort_by_key(|partition| -partition.change.net_bytes());
        let (from_ms, until_ms) =
            (seen_ms(before.capture, before.now_ms), seen_ms(after.capture, after.now_ms));
        let seconds = until_ms.abs_diff(from_ms) as f64 / SECOND as f64;
        Self {
            broker: broker_name(after.broker),
            node_id: after.broker.node_id,
            from_ms,
            until_ms,
            total,
            bytes_per_second: total.net_bytes() as f64 / seconds,
            partitions,
        }
    }
}

impl PartitionChange<'_> {
    fn is_change(&self) -> bool {
        let Change { written_bytes, deleted_bytes, compacted_bytes, .. } = self.change;
        self.course != Course::Kept
            || self.deleted_offsets.is_some()
            || [written_bytes, deleted_bytes, compacted_bytes] != [0; 3]
    }
}

fn compare<'a>(
    name: &'a str,
    old: Option<&Partition>,
    new: Option<&Partition>,
) -> PartitionChange<'a> {
    let ids =
        old.and_then(|old| old.topic_id.as_ref()).zip(new.and_then(|new| new.topic_id.as_ref()));
    let course = match (old, new) {
        (None, _) => Course::Added,
        (_, None) => Course::Removed,
        _ if ids.is_some_and(|(old, new)| old != new) => Course::Recreated,
        _ => Course::Kept,
    };
    let (old_segments, new_segments) = (segments(old), segments(new));
    let change = match course {
        Course::Kept => same_log(old_segments, new_segments),
        _ => Change {
            bytes_before: bytes(old_segments),
            bytes_after: bytes(new_segments),
            written_bytes: bytes(new_segments),
            deleted_bytes: bytes(old_segments),
            deleted_segments: old_segments.len(),
            compacted_bytes: 0,
        },
    };
    let (start, end) = (Partition::log_start_offset, Partition::log_end_offset);
    let (readable_from, written_from) = match course {
        Course::Kept => (new.and_then(start), old.and_then(end)),
        _ => (old.and_then(end), new.and_then(start)),
    };
    let deleted = old.and_then(start).zip(readable_from).filter(|(first, kept)| first < kept);
    PartitionChange {
        name,
        course,
        change,
        new_offsets: new
            .and_then(end)
            .zip(written_from)
            .map(|(end, from)| end.saturating_sub(from)),
        deleted_offsets: deleted.map(|(first, kept)| (first, kept - 1)),
    }
}

fn segments(partition: Option<&Partition>) -> &[Segment] {
    partition.map_or(&[], |partition| &partition.segments)
}

fn bytes(segments: &[Segment]) -> u64 {
    segments.iter().map(Segment::data_bytes).fold(0, u64::saturating_add)
}

/// Retention takes segments off the front, and appends go to the old active segment and after it.
/// Whatever else has gone, the cleaner took.
fn same_log(old: &[Segment], new: &[Segment]) -> Change {
    let below = |segments: &[Segment], first: Option<&Segment>| {
        segments.partition_point(|at| first.is_none_or(|first| at.base_offset < first.base_offset))
    };
    let (deleted, kept) = old.split_at(below(old, new.first()));
    let old_active = kept.last();
    let from_active = if old_active.is_some() { &new[below(new, old_active)..] } else { new };
    let still_there = from_active.first().zip(old_active);
    let carried = still_there
        .filter(|(now, then)| now.base_offset == then.base_offset)
        .map_or(0, |(now, then)| now.data_bytes().min(then.data_bytes()));
    // A log can gain no less than it grew, even if the cleaner has merged new records into old files.
    let written_bytes =
        bytes(from_active).saturating_sub(carried).max(bytes(new).saturating_sub(bytes(kept)));
    Change {
        bytes_before: bytes(old),
        bytes_after: bytes(new),
        written_bytes,
        deleted_bytes: bytes(deleted),
        deleted_segments: deleted.len(),
        compacted_bytes: bytes(kept).saturating_add(written_bytes).saturating_sub(bytes(new)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(old: &[(i64, u64)], new: &[(i64, u64)]) -> [u64; 3] {
        let segment =
            |&(base_offset, size_bytes)| Segment { base_offset, size_bytes, ..Segment::default() };
        let [old, new]: [Vec<_>; 2] = [old, new].map(|log| log.iter().map(segment).collect());
        let change = same_log(&old, &new);
        [change.written_bytes, change.deleted_bytes, change.compacted_bytes]
    }

    #[test]
    fn bytes_are_written_deleted_or_compacted() {
        let old = [(0, 100), (10, 100), (20, 30)];
        assert_eq!(change(&old, &old), [0, 0, 0]);
        assert_eq!(change(&old, &[(10, 100), (20, 100), (30, 5)]), [75, 100, 0]);
        assert_eq!(change(&old, &[(50, 100), (60, 5)]), [105, 230, 0]);
        assert_eq!(change(&old, &[(0, 40), (20, 50)]), [20, 0, 160]);
        assert_eq!(change(&old, &[(0, 60), (30, 5)]), [5, 0, 170]);
    }
}
