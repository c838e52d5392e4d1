//! What a change of settings deletes from a topic at once, in both tiers.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::stored::Deleted;
use super::topic::TopicPlan;
use crate::base::amount::Amount;
use crate::findings::plan::Deletion;
use crate::rules::retention::Limits;
use crate::rules::tiering::has_remote_tier;
use crate::settings::LogConfig;
use crate::state::PartitionView;

/// Records that are deleted for good.
#[derive(Clone, Debug, Serialize)]
pub struct Loss {
    pub cause: Cause,
    /// On the disks that were read, or else estimated from the rate for one copy of the topic.
    pub bytes: Option<Amount>,
    #[serde(skip)]
    pub deletion: Deletion,
}

/// How a change loses records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Retention,
    Compaction,
    TopicRemoved,
}

/// The served partitions that were read, under the settings before a change.
pub struct LogsByTopic<'a>(HashMap<&'a str, Vec<&'a PartitionView<'a>>>);

impl<'a> LogsByTopic<'a> {
    /// Groups the logs.
    pub fn new(logs: &'a [PartitionView<'a>]) -> Self {
        let mut by_topic = HashMap::<_, Vec<_>>::new();
        for log in logs.iter().filter(|log| log.is_served()) {
            by_topic.entry(log.topic()).or_default().push(log);
        }
        Self(by_topic)
    }

    /// For each partition that was read, the offsets that consumers lose, or why that is unknown.
    /// The replica with the newest data counts.
    fn lost_offsets(
        &self,
        topic: &str,
        old: &LogConfig,
        new: &LogConfig,
    ) -> Vec<Result<u64, String>> {
        let mut by_partition = BTreeMap::new();
        for log in self.0.get(topic).into_iter().flatten() {
            let lost = match (log.whole_log(), log.remote.unknown()) {
                (Some(whole), _) => {
                    Ok(whole.start_under(new).saturating_sub(whole.start_under(old)).max(0) as u64)
                }
                (None, why) => Err(why.map(|why| why.to_string()).unwrap_or_default()),
            };
            let rank = (lost.is_ok(), log.partition.log_end_offset(), lost.clone().ok());
            let best = by_partition.entry(log.partition.partition).or_insert((rank, lost.clone()));
            if rank > best.0 {
                *best = (rank, lost);
            }
        }
        by_partition.into_values().map(|(_, lost)| lost).collect()
    }
}

impl Loss {
    /// The loss if removing a topic's definition deletes the topic.
    pub fn of_removal(before: &TopicPlan) -> Self {
        let held = before.measured.iter().map(|replica| Amount::from(replica.log_bytes_now));
        let bytes = if before.measured.is_empty() { floor_bytes(before) } else { Some(held.sum()) };
        Self { cause: Cause::TopicRemoved, bytes, deletion: Deletion::TopicRemoved { bytes } }
    }

    /// What the next checks delete beyond what they would have deleted anyway, if the disks show
    /// that, and the loss, if there is one.
    pub fn of_change(
        before: &TopicPlan,
        after: &TopicPlan,
        logs: &LogsByTopic<'_>,
    ) -> (Option<Deleted>, Option<Self>) {
        let (old, new) = (&before.config, &after.config);
        let same_age = new.retention_ms == old.retention_ms && new.delete == old.delete;
        let shown =
            !after.measured.is_empty() && (same_age || after.measured.iter().all(|it| it.dated));
        let (deleted, deletion) = match shown {
            true => counted(before, after, logs),
            false => (None, estimated(before, after)),
        };
        let by_retention = deletion.map(|deletion| {
            let bytes = match deletion {
                Deletion::Estimated { bytes, .. } => bytes,
                _ => deleted.map(|deleted| deleted.bytes),
            };
            Self { cause: Cause::Retention, bytes, deletion }
        });
        let by_compaction =
            Self { cause: Cause::Compaction, bytes: None, deletion: Deletion::Compaction };
        (deleted, by_retention.or((new.compact && !old.compact).then_some(by_compaction)))
    }
}

/// Whether the new settings can keep fewer records than the old ones, over both tiers.
fn keeps_less(old: &LogConfig, new: &LogConfig) -> bool {
    let (before, after) = (Limits::total(old), Limits::total(new));
    Amount::from(after.ms) < before.ms.into()
        || Amount::from(after.bytes) < before.bytes.into()
        || (has_remote_tier(old) && !has_remote_tier(new))
}

fn counted(
    before: &TopicPlan,
    after: &TopicPlan,
    logs: &LogsByTopic<'_>,
) -> (Option<Deleted>, Option<Deletion>) {
    let (old, new) = (&before.config, &after.config);
    let pairs = after.measured.iter().zip(&before.measured);
    let local: Deleted = pairs.map(|(after, before)| after.due.beyond(before.due)).sum();
    if !keeps_less(old, new) {
        return (Some(Deleted { offsets: Amount::ZERO, ..local }), None);
    }
    let partitions = logs.lost_offsets(before.label(), old, new);
    let known_offsets =
        partitions.iter().flatten().fold(0u64, |sum, lost| sum.saturating_add(*lost));
    if let Some(why) = partitions.iter().find_map(|lost| lost.as_ref().err()) {
        let why = format!("It also deletes from remote storage, and {why}.");
        let deleted = Deleted { offsets: Amount::UNBOUNDED, ..local };
        return (Some(deleted), Some(Deletion::Uncounted { known_offsets, why }));
    }
    // A listing of sizes shows the bytes that are deleted, but no offsets.
    let by_size =
        after.measured.iter().any(|replica| !replica.dated) && local.offsets == Amount::ZERO;
    let offsets = if by_size { Amount::ZERO } else { known_offsets.into() };
    let unread_partitions = before.partitions.saturating_sub(partitions.len() as u64);
    let loses = offsets > Amount::ZERO || (by_size && local.bytes > Amount::ZERO);
    let deletion = match loses {
        true => Some(Deletion::Counted { offsets, local_bytes: local.bytes, unread_partitions }),
        false => estimated(before, after).filter(|_| unread_partitions > 0),
    };
    (Some(Deleted { offsets, ..local }), deletion)
}

fn estimated(before: &TopicPlan, after: &TopicPlan) -> Option<Deletion> {
    let written = after.partition.traffic.is_some_and(|traffic| !traffic.is_idle());
    let tier_dropped = has_remote_tier(&before.config) && !has_remote_tier(&after.config);
    if tier_dropped {
        let why = "Turning tiered storage off deletes the remote tier.".to_owned();
        return Some(Deletion::Uncounted { known_offsets: 0, why });
    }
    let keeps_as_long = written && after.history_ms >= before.history_ms;
    (keeps_less(&before.config, &after.config) && !keeps_as_long).then(|| {
        let both = floor_bytes(before).zip(floor_bytes(after));
        let bytes = both.map(|(old, new)| old.saturating_sub(new)).filter(|it| *it > Amount::ZERO);
        Deletion::Estimated {
            old_ms: before.history_at_best_ms(),
            new_ms: after.history_at_best_ms(),
            bytes,
        }
    })
}

/// The least that one copy of a topic holds in its steady state.
fn floor_bytes(plan: &TopicPlan) -> Option<Amount> {
    let written =
        Amount::near(plan.bytes_per_ms() / plan.partitions as f64 * plan.history_ms.float());
    Some(written * plan.partitions)
        .filter(|bytes| plan.partition.traffic.is_some() && bytes.is_bounded())
}
