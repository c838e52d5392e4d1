//! Counts the records that an action deletes, by applying it to the inputs through `rules`.

use std::collections::BTreeMap;
use std::path::Path;

use super::advisor::Replica;
use super::{Action, Advisor, Change, Cost, Protection, Risk};
use crate::base::text::{count, list};
use crate::format::names::{DirState, FileKind};
use crate::rules::retention::Limits;
use crate::rules::tiering;
use crate::settings::{Certainty, Level, LogConfig, Resolved, Settings, is_internal};
use crate::state::PartitionView;

/// The topic keys that decide which records a log keeps.
const RETENTION_KEYS: [&str; 3] = ["cleanup.policy", "retention.ms", "retention.bytes"];

const ASSUMED_RETENTION: &str = "Part of the topic's retention is unknown and assumed, so the \
                                 count may include records that have expired already.";

impl Advisor<'_> {
    /// The cost of changing a topic's overrides.
    pub(super) fn cost_of_topic_change(&self, topic: &str, changes: &[Change]) -> Cost {
        // Kafka reads only the last record of each key from its own compacted topics.
        let restores_compaction = matches!(
            changes,
            [(key, Some(value))] if key == "cleanup.policy" && value == "compact"
        );
        let keeps_as_much =
            |it: &Settings| !keeps_less(&it.resolve(Some(topic), None), Level::Topic, changes);
        if (restores_compaction && is_internal(topic)) || self.deployed.is_some_and(keeps_as_much) {
            return Cost::lossless(Risk::ChangesBehavior);
        }
        let replicas: Vec<_> = self.served_replicas_of(topic).collect();
        let mut cost = change_on(&replicas, Level::Topic, changes);
        let seen = replicas.iter().filter_map(|replica| replica.log.partition.partition);
        let seen = seen.collect::<std::collections::BTreeSet<_>>().len();
        let shortens = match replicas.first() {
            Some(replica) => keeps_less(&replica.log.settings, Level::Topic, changes),
            None => keeps_less(&self.settings_of(Some(topic)), Level::Topic, changes),
        };
        let partitions = replicas.iter().find_map(|it| it.node.settings.topic(topic)?.partitions);
        let unseen = match partitions.map(|all| (all as usize).saturating_sub(seen)) {
            _ if seen == 0 => Some("The topic's files are not in the input.".to_owned()),
            Some(0) => None,
            Some(missing) => {
                Some(format!("The input lacks {} of the topic.", count(missing, "other partition")))
            }
            None => Some("The topic may have partitions that are not in the input.".to_owned()),
        };
        if let Some(why) = unseen.filter(|_| shortens) {
            cost.add(Cost::unknown(why));
        }
        cost
    }

    /// Whether `action` shortens the retention of a topic that has a [`Protection`].
    pub(super) fn cuts_protected_topic(&self, action: &Action) -> bool {
        let Action::AlterTopic { topic, changes } = action else { return false };
        if !changes.iter().any(|(key, _)| RETENTION_KEYS.contains(&key.as_str())) {
            return false;
        }
        let settings = self.settings_of(Some(topic));
        // A limit that the topic sets, and that its policy ignores, shows that it is not meant to
        // keep its records forever.
        let intended = LogConfig { cleaner_enable: true, ..settings.log };
        let has_own_limit = ["retention.ms", "retention.bytes"].iter().any(|key| {
            let setting = settings.get(key).filter(|it| it.winner.level >= Level::Topic);
            setting.is_some_and(|it| !it.winner.may_be_inherited())
        });
        let intended = LogConfig { delete: intended.delete || has_own_limit, ..intended };
        Protection::of_topic(topic, &intended).is_some()
            && has_lower_limits(&settings.log, &settings.altered(Level::Topic, changes))
    }

    /// The cost of changing a dynamic broker setting, for every topic that inherits it.
    pub(super) fn cost_of_broker_change(&self, broker: Option<i32>, changes: &[Change]) -> Cost {
        let level = if broker.is_some() { Level::Broker } else { Level::Cluster };
        let affected = |replica: &&Replica<'_>| {
            replica.log.is_served()
                && broker.is_none_or(|id| replica.node.broker.node_id == Some(id))
        };
        let mut cost =
            change_on(&self.replicas().filter(affected).collect::<Vec<_>>(), level, changes);
        if keeps_less(&self.settings_of(None), level, changes) {
            cost.add(Cost::unknown("It affects every topic that does not override the setting."));
        }
        cost
    }

    /// The cost of moving a partition's log start offset up to `before`.
    pub(super) fn cost_of_delete_records(&self, topic: &str, partition: i32, before: i64) -> Cost {
        let logs = self.served_replicas_of(topic).map(|replica| &replica.log);
        let logs = logs.filter(|log| log.partition.partition == Some(partition));
        let Some(log) = logs.max_by_key(|log| log.partition.log_end_offset()) else {
            return Cost::unknown("The partition's files are not in the input.");
        };
        let start = log.log_start_offset().or(log.partition.log_start_offset()).unwrap_or(0);
        let mut cost = Cost::losing(log.records_in(start..before));
        if let Some(why) = log.remote.unknown() {
            cost.add(unknown_remote_tier(why));
        }
        if log.settings.certainty(&RETENTION_KEYS) != Certainty::Known {
            cost.assumed = Some(ASSUMED_RETENTION.to_owned());
        }
        cost
    }

    /// The cost of removing partition directories. It is nothing only where another copy is known.
    pub(super) fn cost_of_removal(&self, paths: &[String]) -> Cost {
        let (mut cost, mut only_copies) = (Cost::lossless(Risk::None), Vec::new());
        for path in paths {
            let Some(replica) = self.replicas().find(|it| it.log.partition.path == *path) else {
                cost.add(Cost::unknown("The directory was not read."));
                continue;
            };
            let (log, partition) = (&replica.log, replica.log.partition);
            let is_empty = partition.log_bytes() == 0 && partition.problems.is_empty();
            if partition.state == DirState::Delete || is_empty {
                continue;
            }
            if self.has_other_copy(replica, paths) {
                // The partition has one replica fewer until the broker has fetched it again.
                let risk = if log.is_served() { Risk::ChangesBehavior } else { Risk::None };
                cost.add(Cost::lossless(risk));
                continue;
            }
            cost.add(match partition.log_start_offset().zip(partition.log_end_offset()) {
                Some((start, end)) => Cost::losing(log.records_in(start..end)),
                None => Cost::unknown("The input does not show the directory's last offset."),
            });
            only_copies.push(partition.name.as_str());
        }
        if !only_copies.is_empty() {
            cost.assumed =
                Some(format!("No other good copy of {} is known.", list(only_copies, 3)));
        }
        cost
    }

    /// Whether a served, undamaged replica outside `removed` has all the records of `replica`.
    fn has_other_copy(&self, replica: &Replica<'_>, removed: &[String]) -> bool {
        let own = replica.log.partition;
        self.served_replicas_of(replica.log.topic()).any(|other| {
            let copy = other.log.partition;
            let intact = copy.problems.is_empty()
                && copy.segments.iter().all(|segment| segment.log.damage.is_empty());
            intact
                && !removed.contains(&copy.path)
                && (copy.partition, &copy.topic_id) == (own.partition, &own.topic_id)
                && own.log_end_offset().is_some()
                && copy.log_end_offset() >= own.log_end_offset()
                && copy.last_epoch == own.last_epoch
        })
    }

    /// The cost of making the next start recover a segment. Recovery cuts the log at damage.
    pub(super) fn cost_of_recovery(&self, index_path: &str) -> Cost {
        let dir = Path::new(index_path).parent();
        let logs = self.replicas().map(|replica| replica.log.partition);
        let damaged = logs.filter(|it| Some(Path::new(&it.path)) == dir).any(|partition| {
            partition.segments.iter().any(|segment| {
                let index = partition.file(&FileKind::OffsetIndex.name_at(segment.base_offset));
                index == index_path && !segment.log.damage.is_empty()
            })
        });
        match damaged {
            true => Cost::unknown("The segment is damaged, and recovery cuts the log there."),
            false => Cost::lossless(Risk::None),
        }
    }
}

/// The cost of a change of settings on some replicas. Of each partition, the replica that loses the
/// most counts.
fn change_on(replicas: &[&Replica<'_>], level: Level, changes: &[Change]) -> Cost {
    let mut by_partition = BTreeMap::<&str, Cost>::new();
    for Replica { log, .. } in replicas {
        let cost = change_on_log(log, level, changes);
        let worst = by_partition.entry(&log.partition.name).or_insert_with(|| cost.clone());
        if (cost.unknown.is_none(), cost.counted_records)
            > (worst.unknown.is_none(), worst.counted_records)
        {
            *worst = cost;
        }
    }
    let mut total = Cost::lossless(Risk::ChangesBehavior);
    by_partition.into_values().for_each(|cost| total.add(cost));
    total
}

fn change_on_log(log: &PartitionView<'_>, level: Level, changes: &[Change]) -> Cost {
    if !keeps_less(&log.settings, level, changes) {
        return Cost::lossless(Risk::ChangesBehavior);
    }
    let (old, new) =
        (surely_kept(&log.settings, level, changes), log.settings.altered(level, changes));
    if new.compact && !old.compact {
        return Cost::unknown("Compaction deletes all but the last record of each key.");
    }
    if let Some(why) = log.remote.unknown() {
        return unknown_remote_tier(why);
    }
    let is_read = log.partition.log_end_offset().is_some()
        && log.states.iter().all(|state| state.timestamp_ms < i64::MAX);
    let Some(whole) = log.whole_log().filter(|_| is_read) else {
        return Cost::unknown("The input does not show the ages and offsets of the records.");
    };
    let mut cost = Cost::losing(log.records_in(whole.start_under(&old)..whole.start_under(&new)));
    if cost.counted_records > 0 && old != *log.config() {
        cost.assumed = Some(ASSUMED_RETENTION.to_owned());
    }
    cost
}

/// Today's settings, with each retention key that the change touches and whose value is only assumed
/// replaced by "no limit". A change that looks like a raise may really be a cut.
fn surely_kept(settings: &Resolved, level: Level, changes: &[Change]) -> LogConfig {
    let unsure = |key: &&str| settings.certainty(&[key]) != Certainty::Known;
    let touched = |key: &&str| {
        changes.iter().any(|(changed, _)| {
            changed.ends_with(key) && !changed.contains("local.") && !changed.contains("delete.")
        })
    };
    let unlimited = RETENTION_KEYS.into_iter().filter(touched).filter(unsure).map(|key| {
        let value = if key == "cleanup.policy" { "compact" } else { "-1" };
        (key.to_owned(), Some(value.to_owned()))
    });
    let kept = settings.altered(level, &unlimited.collect::<Vec<_>>());
    LogConfig { compact: settings.log.compact, ..kept }
}

/// Whether a change can make a log keep fewer records than today.
fn keeps_less(settings: &Resolved, level: Level, changes: &[Change]) -> bool {
    let (old, new) = (surely_kept(settings, level, changes), settings.altered(level, changes));
    has_lower_limits(&old, &new)
        || (new.compact && !old.compact)
        || (tiering::has_remote_tier(&old) && !tiering::has_remote_tier(&new))
}

fn has_lower_limits(old: &LogConfig, new: &LogConfig) -> bool {
    let (before, after) = (Limits::total(old), Limits::total(new));
    after.ms.is_some_and(|ms| before.ms.is_none_or(|old| ms < old))
        || after.bytes.is_some_and(|bytes| before.bytes.is_none_or(|old| bytes < old))
}

fn unknown_remote_tier(why: impl std::fmt::Display) -> Cost {
    Cost::unknown(format!("It also deletes from remote storage, and {why}."))
}
