//! Links each deletion to the change that led to it, and tells the two as one story.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::event::{Deletion, Entry, Kind, offsets, value};
use crate::base::text::{count, list};
use crate::base::units::{DAY, MINUTE, time};
use crate::model::history::{StartMover, Stop};

/// A lower limit takes effect at the next retention check, which by default is within 5 minutes.
const EFFECT_MS: i64 = 15 * MINUTE;

/// Why records were deleted. The order is from the least to the most expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    UncleanElection,
    RetentionLowered,
    DeleteRecords,
    TopicDeleted,
    Recovery,
    Retention,
    /// The data shows a deletion that no other source dates.
    Unknown,
}

/// One cause, and the records that it deleted.
#[derive(Clone, Debug, Serialize)]
pub struct Story {
    pub cause: Cause,
    /// The time of the first deletion.
    pub at_ms: Option<i64>,
    pub topic: String,
    /// The `id` of the event that is the cause.
    pub event: Option<usize>,
    /// False if it is inferred from the data, and no log records the deletion.
    pub is_logged: bool,
    pub deleted: Vec<Deleted>,
    /// A short sentence for the verdict.
    #[serde(skip)]
    pub headline: String,
    pub summary: String,
}

/// The offsets that one partition lost. An end is `None` if no source shows it.
#[derive(Clone, Debug, Serialize)]
pub struct Deleted {
    pub partition: String,
    pub first_offset: Option<i64>,
    pub last_offset: Option<i64>,
}

/// A retention limit: by time or by size.
pub fn limit_of(key: &str) -> Option<Deletion> {
    match key.strip_prefix("log.").unwrap_or(key) {
        "retention.ms" => Some(Deletion::Time),
        "retention.bytes" => Some(Deletion::Size),
        _ => None,
    }
}

/// A limit as a number that can be compared. -1 is no limit.
pub fn magnitude(value: &Option<String>) -> Option<i64> {
    value.as_ref()?.parse().ok().map(|limit: i64| if limit < 0 { i64::MAX } else { limit })
}

/// Whether a change can make Kafka delete more. Setting or removing an override can.
pub fn may_lower(kind: &Kind) -> bool {
    let Kind::ConfigChanged { old, new, at_creation: false, key, .. } = kind else { return false };
    let (old, new) = (magnitude(old), magnitude(new));
    limit_of(key).is_some()
        && new != Some(i64::MAX)
        && old.zip(new).is_none_or(|(old, new)| new < old)
}

/// Sets `caused_by`, and returns the stories.
pub fn link(entries: &mut [Entry]) -> Vec<Story> {
    let mut last: HashMap<(&str, Option<String>), usize> = HashMap::new();
    // The effects of each cause. Retention without a change has one story for each topic.
    let mut effects: BTreeMap<(Cause, Option<usize>, Option<String>), Vec<usize>> = BTreeMap::new();
    for index in 0..entries.len() {
        let entry = &entries[index];
        let (topic, partition, broker) =
            (entry.topic.clone(), entry.partition.clone(), entry.broker.map(|id| id.to_string()));
        let name = |reason| if reason == Deletion::Time { "time" } else { "size" };
        let earlier = |what, whose: &Option<String>| last.get(&(what, whose.clone())).copied();
        let by_retention = |reason, limit: Option<i64>| {
            let is_cause = |index: &usize| {
                let change = &entries[*index];
                let has_limit = matches!(&change.kind, Kind::ConfigChanged { new, .. } if new.is_none() || magnitude(new) == limit);
                may_lower(&change.kind)
                    && has_limit
                    && entry.at_ms.saturating_sub(change.at_ms) <= EFFECT_MS
            };
            // A default changes nothing for a topic that has its own value, or that came later.
            let own = earlier(name(reason), &topic);
            let is_overridden = own.is_some_and(|index| {
                matches!(entries[index].kind, Kind::ConfigChanged { new: Some(_), .. })
            });
            let default = earlier(name(reason), &None)
                .filter(|index| !is_overridden && earlier("created", &topic) < Some(*index));
            let change = own.into_iter().chain(default).find(is_cause);
            (
                Some(if change.is_some() { Cause::RetentionLowered } else { Cause::Retention }),
                change,
            )
        };
        let (cause, caused_by) = match &entry.kind {
            Kind::SegmentDeleted { remote_copy_kept: true, .. } => (None, None),
            Kind::SegmentDeleted {
                reason: reason @ (Deletion::Time | Deletion::Size),
                limit,
                ..
            }
            | Kind::LogStartMoved {
                remote: Some((reason @ (Deletion::Time | Deletion::Size), limit, _)),
                ..
            } => by_retention(*reason, *limit),
            Kind::SegmentDeleted { reason: Deletion::StartOffset, .. } => {
                (None, earlier("request", &partition))
            }
            Kind::SegmentDeleted { reason: Deletion::TopicDeleted, .. } => {
                (None, earlier("deleted", &topic))
            }
            Kind::LogStartMoved { by: StartMover::DeleteRecords, .. } => {
                (Some(Cause::DeleteRecords), None)
            }
            Kind::TopicDeleted { .. } => (Some(Cause::TopicDeleted), None),
            Kind::Truncated { in_recovery: true, .. } => {
                (Some(Cause::Recovery), earlier("killed", &broker))
            }
            Kind::Truncated { high_watermark, .. } => {
                let election = earlier("unclean", &partition);
                (high_watermark.map(|_| Cause::UncleanElection), election)
            }
            _ => (None, None),
        };
        let marker = match &entry.kind {
            Kind::ConfigChanged { key, .. } => {
                limit_of(key).map(|reason| (name(reason), topic.clone()))
            }
            Kind::LogStartMoved { by: StartMover::DeleteRecords, .. } => {
                Some(("request", partition))
            }
            Kind::TopicCreated => Some(("created", topic.clone())),
            Kind::TopicDeleted { .. } => Some(("deleted", topic.clone())),
            Kind::LeaderChanged { unclean: Some(true), .. } => Some(("unclean", partition)),
            Kind::BrokerStopped { how: Stop::Killed | Stop::Failed | Stop::Fenced } => {
                Some(("killed", broker))
            }
            _ => None,
        };
        last.extend(marker.map(|key| (key, index)));
        entries[index].caused_by = caused_by;
        if let Some(cause) = cause {
            let is_own_cause =
                matches!(entries[index].kind, Kind::TopicDeleted { is_certain: true });
            effects
                .entry((cause, caused_by.or(is_own_cause.then_some(index)), topic))
                .or_default()
                .push(index);
        }
    }
    let story =
        |((cause, event, _), effects): (_, Vec<usize>)| story(entries, cause, event, &effects);
    effects.into_iter().map(story).collect()
}

fn story(entries: &[Entry], cause: Cause, event: Option<usize>, effects: &[usize]) -> Story {
    let (first, last) = (&entries[effects[0]], &entries[effects[effects.len() - 1]]);
    let (topic, deleted) =
        (first.topic.clone().unwrap_or_default(), ranges(effects.iter().map(|it| &entries[*it])));
    let (records, origin) = (in_words(&deleted), event.map(|index| &entries[index]));
    let at = origin.map_or(time(first.at_ms), |origin| time_after(first.at_ms, origin.at_ms));
    let broker = first.broker.map_or("the broker".to_owned(), |id| format!("broker {id}"));
    let (headline, summary) = match (cause, origin) {
        (Cause::RetentionLowered, Some(change)) => (
            format!("{topic}: records were deleted because retention was lowered."),
            format!(
                "{} Kafka deleted {records} at {at}.{}",
                lowering(change),
                restoring(entries, change)
            ),
        ),
        (
            Cause::UncleanElection,
            Some(Entry { kind: Kind::LeaderChanged { leader: Some(id), .. }, at_ms, .. }),
        ) => (
            format!("{topic}: committed records were lost in an unclean election."),
            format!(
                "Broker {id} became leader in an unclean election at {}. At {at}, {broker} removed {records}, which the new leader did not have.",
                time(*at_ms)
            ),
        ),
        (Cause::UncleanElection, _) => (
            format!("{topic}: a follower removed committed records."),
            format!(
                "At {at}, {broker} removed {records}, which its leader did not have. That usually follows an unclean election."
            ),
        ),
        (Cause::DeleteRecords, _) => (
            format!("{topic}: a client deleted records."),
            match effects.len() > deleted.len() {
                true => format!(
                    "DeleteRecords requests removed {records}, from {at} to {}.",
                    time_after(last.at_ms, first.at_ms)
                ),
                false => format!("A DeleteRecords request removed {records} at {at}."),
            },
        ),
        (Cause::TopicDeleted, Some(_)) => (
            format!("{topic}: the topic was deleted."),
            format!("The topic {topic} was deleted at {}.", time(first.at_ms)),
        ),
        (Cause::TopicDeleted, None) => (
            format!("{topic}: {broker} removed its replicas."),
            format!(
                "At {at}, {broker} removed its replicas of {topic}. The topic was deleted, or the replicas were moved."
            ),
        ),
        (Cause::Recovery, _) => (
            format!("{topic}: recovery cut a damaged log."),
            format!(
                "{}At {at}, recovery on {broker} found an invalid batch and removed {records}.",
                origin.map_or(String::new(), |stop| format!(
                    "The broker stopped uncleanly at {}. ",
                    time(stop.at_ms)
                ))
            ),
        ),
        _ => {
            let how = match first.kind {
                Kind::SegmentDeleted { reason, limit, .. }
                | Kind::LogStartMoved { remote: Some((reason, limit, _)), .. } => {
                    reason.phrase(limit, false)
                }
                _ => "by retention".to_owned(),
            };
            let when = match last.at_ms - first.at_ms > MINUTE {
                true => format!("from {at} to {}", time_after(last.at_ms, first.at_ms)),
                false => format!("at {at}"),
            };
            (
                "Records were deleted only by retention, with no change just before.".to_owned(),
                format!("Kafka deleted {records} {how} {when}."),
            )
        }
    };
    Story {
        cause,
        at_ms: Some(first.at_ms),
        topic,
        event,
        is_logged: true,
        deleted,
        headline,
        summary,
    }
}

/// The offsets of each partition, over all of its replicas.
fn ranges<'a>(effects: impl Iterator<Item = &'a Entry>) -> Vec<Deleted> {
    let mut ranges: BTreeMap<&str, (Option<i64>, Option<i64>)> = BTreeMap::new();
    for entry in effects {
        let (first, last) = match entry.kind {
            Kind::SegmentDeleted { base_offset, last_offset, .. } => {
                (Some(base_offset), last_offset)
            }
            Kind::LogStartMoved { offset, .. } => (None, Some(offset.saturating_sub(1))),
            Kind::Truncated { offset, high_watermark, .. } => {
                (Some(offset), high_watermark.map(|end| end.saturating_sub(1)))
            }
            _ => continue,
        };
        let range =
            ranges.entry(entry.partition.as_deref().unwrap_or_default()).or_insert((first, last));
        *range = (range.0.min(first), range.1.max(last));
    }
    let deleted = |(partition, (first_offset, last_offset)): (&str, _)| Deleted {
        partition: partition.to_owned(),
        first_offset,
        last_offset,
    };
    ranges.into_iter().map(deleted).collect()
}

/// `offsets 0-399 of orders-0 and records of 3 more partitions`.
pub fn in_words(deleted: &[Deleted]) -> String {
    let shown = if deleted.len() > 2 { 1 } else { 2 };
    let named = deleted
        .iter()
        .take(shown)
        .map(|it| format!("{} of {}", offsets(it.first_offset, it.last_offset), it.partition));
    let rest = (deleted.len() > shown)
        .then(|| format!("records of {}", count(deleted.len() - shown, "more partition")));
    list(named.chain(rest), 2)
}

/// A time, without its date if that is the date of `earlier_ms`.
fn time_after(at_ms: i64, earlier_ms: i64) -> String {
    let whole = time(at_ms);
    let clock =
        whole.split(' ').nth(1).filter(|_| at_ms.div_euclid(DAY) == earlier_ms.div_euclid(DAY));
    clock.map_or(whole.clone(), str::to_owned)
}

/// The sentence on a change that lowers a limit.
pub fn lowering(change: &Entry) -> String {
    let Kind::ConfigChanged { key, old, new, .. } = &change.kind else { return String::new() };
    let what = match (old.as_ref().map(|it| value(key, it)), new.as_ref().map(|it| value(key, it)))
    {
        (Some(old), Some(new)) => format!("was lowered from {old} to {new}"),
        (None, Some(new)) => format!("was set to {new}"),
        (_, None) => "was removed".to_owned(),
    };
    format!("{key} of {} {what} at {}.", change.subject(), time(change.at_ms))
}

/// The next change of the same setting.
pub fn next_change<'a>(entries: &'a [Entry], change: &Entry) -> Option<&'a Entry> {
    let key_of = |entry: &Entry| match &entry.kind {
        Kind::ConfigChanged { key, .. } => Some((key.clone(), entry.subject())),
        _ => None,
    };
    let key = key_of(change);
    entries[change.id + 1..].iter().find(|entry| key_of(entry) == key)
}

/// The sentence, after a space, on the change that undid `change`. It is empty if there is none.
pub fn restoring(entries: &[Entry], change: &Entry) -> String {
    let Some(next) = next_change(entries, change) else { return String::new() };
    let (
        Kind::ConfigChanged { key, old: before, is_old_known, .. },
        Kind::ConfigChanged { old, new, .. },
    ) = (&change.kind, &next.kind)
    else {
        return String::new();
    };
    let at = time_after(next.at_ms, change.at_ms);
    match new {
        _ if new == before && *is_old_known => format!(" The setting was restored at {at}."),
        Some(raised) if magnitude(new) > magnitude(old) => {
            format!(" The setting was raised to {} at {at}.", value(key, raised))
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::history::event::Origin;

    /// The cause of a deletion from `orders` by a limit of 1000 ms, after `events`.
    fn cause_after(events: &[(Option<&str>, Kind)]) -> Cause {
        let deletion = Kind::SegmentDeleted {
            base_offset: 0,
            last_offset: Some(9),
            reason: Deletion::Time,
            limit: Some(1000),
            bytes: None,
            remote_copy_kept: false,
        };
        let events = events.iter().cloned().chain([(Some("orders"), deletion)]);
        let entry = |(id, (topic, kind)): (usize, (Option<&str>, Kind))| Entry {
            id,
            at_ms: id as i64,
            kind,
            topic: topic.map(str::to_owned),
            partition: None,
            broker: None,
            source: Origin::BrokerLog,
            place: None,
            caused_by: None,
            summary: String::new(),
        };
        link(&mut events.enumerate().map(entry).collect::<Vec<_>>())[0].cause
    }

    #[test]
    fn a_lower_default_is_the_cause_only_for_a_topic_that_inherited_the_old_one() {
        let set = |key: &str, at_creation| Kind::ConfigChanged {
            key: key.to_owned(),
            old: None,
            new: Some("1000".to_owned()),
            is_old_known: true,
            at_creation,
        };
        let (created, own) =
            ((Some("orders"), Kind::TopicCreated), (Some("orders"), set("retention.ms", true)));
        let default = (None, set("log.retention.ms", false));
        assert_eq!(cause_after(&[created.clone(), default.clone()]), Cause::RetentionLowered);
        assert_eq!(cause_after(&[default.clone(), created.clone()]), Cause::Retention);
        assert_eq!(cause_after(&[created, own, default]), Cause::Retention);
    }
}
