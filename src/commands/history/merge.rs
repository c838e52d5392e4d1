//! Merges the events of all sources, so that a change that several record appears once.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::configs::Configs;
use super::event::{Deletion, Entry, Kind, Origin};
use crate::base::units::{MINUTE, SECOND};
use crate::format::names::METADATA_TOPIC;
use crate::model::broker_log::Step;
use crate::model::history::{Change, Event, Journal, Reason, StartMover, Stop};
use crate::state::Inputs;
use crate::state::broker_logs::{NodeLog, Run};

/// Two sources that report the same change within this time report one event.
const SAME_EVENT_MS: i64 = MINUTE;
/// The lines of one deletion are this close together.
pub const SAME_DELETION_MS: i64 = 2 * SECOND;

/// Every copy of the metadata log.
pub fn journals(inputs: &Inputs) -> impl Iterator<Item = (Option<i32>, &Journal)> {
    let brokers = inputs.captures.iter().flat_map(|capture| &capture.brokers);
    brokers.filter_map(|broker| Some((broker.node_id, broker.journal.as_ref()?)))
}

/// All events, oldest first.
pub fn timeline(inputs: &Inputs, logs: &[NodeLog<'_>], epochs: Vec<Event>) -> Vec<Entry> {
    let is_covered = |at_ms: i64| {
        let mut whole = journals(inputs).filter(|(_, journal)| journal.flaw.is_none());
        whole.any(|(_, it)| {
            it.period_ms.is_some_and(|(first, last)| (first..=last).contains(&at_ms))
        })
    };
    let mut sources: Vec<Vec<Entry>> =
        journals(inputs).map(|(_, journal)| of_journal(journal)).collect();
    for node in logs {
        let mut entries = of_log(node);
        entries.retain(|entry| !is_of_cluster(entry) || !is_covered(entry.at_ms));
        sources.push(entries);
    }
    let mut entries = without_repeats(sources);
    add_epochs(&mut entries, epochs, is_covered);
    entries.sort_by_key(|entry| entry.at_ms);
    drop_repeated_starts_and_stops(&mut entries);
    explain_removals(inputs, &mut entries);
    add_last_offsets(&mut entries);
    entries.retain(|it| {
        !matches!(it.kind, Kind::LogStartMoved { by: StartMover::LocalRetention, .. })
    });
    for (id, entry) in entries.iter_mut().enumerate() {
        (entry.id, entry.summary) = (id, format!("{}: {}", entry.subject(), entry.words()));
    }
    entries
}

/// Whether the controller makes this change, so that every node may record it.
fn is_of_cluster(entry: &Entry) -> bool {
    use Kind::*;
    matches!(
        entry.kind,
        TopicCreated
            | TopicDeleted { is_certain: true }
            | ConfigChanged { .. }
            | LeaderChanged { .. }
            | IsrChanged { .. }
            | BrokerStopped { how: Stop::Fenced }
    )
}

fn entry(event: &Event, kind: Kind, source: Origin) -> Entry {
    let partition = event
        .topic
        .as_ref()
        .zip(event.partition)
        .map(|(topic, number)| format!("{topic}-{number}"));
    let (at_ms, topic, broker) = (event.at_ms, event.topic.clone(), event.broker);
    Entry {
        id: 0,
        at_ms,
        kind,
        topic,
        partition,
        broker,
        source,
        place: None,
        caused_by: None,
        summary: String::new(),
    }
}

/// The kind of an event that needs no other event to be understood.
fn kind_of(event: &Event) -> Option<Kind> {
    Some(match event.change.clone() {
        _ if event.is_restated => return None,
        Change::TopicCreated => Kind::TopicCreated,
        Change::TopicDeleted => Kind::TopicDeleted { is_certain: true },
        Change::ReplicaRemoved { .. } => Kind::TopicDeleted { is_certain: false },
        Change::LeaderChanged { leader, epoch, unclean } => {
            Kind::LeaderChanged { leader, unclean, epoch, start_offset: None }
        }
        Change::EpochStarted { epoch, offset } => Kind::LeaderChanged {
            leader: None,
            unclean: None,
            epoch: Some(epoch),
            start_offset: Some(offset),
        },
        Change::IsrChanged { old, new } => Kind::IsrChanged { old, new },
        Change::Reassigned { old, new, is_complete } => Kind::Reassigned { old, new, is_complete },
        Change::BrokerStarted => Kind::BrokerStarted,
        Change::BrokerStopped { how } => Kind::BrokerStopped { how },
        Change::LogDirFailed { dir } => Kind::LogDirFailed { dir },
        Change::SegmentDeleted { base_offset, bytes, reason, limit } => {
            let remote_copy_kept = matches!(reason, Reason::LocalTime | Reason::LocalSize);
            Kind::SegmentDeleted {
                base_offset,
                last_offset: None,
                reason: reason.into(),
                limit,
                bytes,
                remote_copy_kept,
            }
        }
        Change::LogStartMoved { offset, by } => Kind::LogStartMoved { offset, by, remote: None },
        Change::Truncated { offset, end_offset, in_recovery } => {
            Kind::Truncated { offset, high_watermark: end_offset, in_recovery }
        }
        Change::ConfigSet { .. }
        | Change::ConfigsApplied { .. }
        | Change::ReplicaCreated
        | Change::RemoteSegmentDeleted { .. } => return None,
    })
}

fn of_journal(journal: &Journal) -> Vec<Entry> {
    let mut configs = Configs::default();
    let entries = |event| {
        let kinds = kind_of(event).into_iter().chain(configs.changes(event));
        kinds.map(move |kind| entry(event, kind, Origin::MetadataLog))
    };
    journal.events.iter().flat_map(entries).collect()
}

fn of_log(node: &NodeLog<'_>) -> Vec<Entry> {
    let mut events: Vec<_> = node
        .files
        .iter()
        .flat_map(|file| file.log.events.iter().map(move |it| (file.path, it)))
        .collect();
    events.sort_by_key(|(_, event)| event.at_ms);
    let (mut configs, mut leaders, mut entries) =
        (Configs::default(), HashMap::new(), Vec::<Entry>::new());
    let mut seen = HashSet::new();
    for (index, (path, event)) in events.iter().enumerate() {
        let place = (&event.topic, event.partition);
        let near = || {
            let is_near = |(_, it): &&(&str, &Event)| {
                it.at_ms.abs_diff(event.at_ms) <= SAME_DELETION_MS as u64
            };
            let (before, after) = events.split_at(index);
            let near = before
                .iter()
                .rev()
                .take(5000)
                .take_while(is_near)
                .chain(after.iter().take(5000).take_while(is_near));
            near.map(|(_, it)| *it).filter(|it| (&it.topic, it.partition) == place)
        };
        let mut kind = kind_of(event);
        match &mut kind {
            // Metadata snapshots replace the segments of the metadata log.
            Some(Kind::SegmentDeleted { .. } | Kind::LogStartMoved { .. }) if event.topic.as_deref() == Some(METADATA_TOPIC) => continue,
            // The same lines can be in two files, such as server.log and the console's output.
            Some(Kind::SegmentDeleted { base_offset, .. }) if !seen.insert((place, *base_offset, event.at_ms)) => continue,
            // A broker logs the leader again at each start, and at each new epoch.
            Some(Kind::LeaderChanged { leader, epoch, unclean, .. }) => {
                let before = leaders.insert(place, *leader);
                if *unclean != Some(true) && (before == Some(*leader) || *epoch == Some(0)) {
                    continue;
                }
            }
            // A follower warns of a truncation below its high watermark, and then logs it again.
            Some(Kind::Truncated { offset, high_watermark: None, in_recovery: false })
                if near().any(|it| matches!(it.change, Change::Truncated { offset: same, end_offset: Some(_), .. } if same == *offset)) => continue,
            Some(Kind::LogStartMoved { by: StartMover::Retention, remote, .. }) => {
                for other in near() {
                    if let Change::RemoteSegmentDeleted { reason, limit } = other.change {
                        remote.get_or_insert((reason.into(), limit, 0)).2 += 1;
                    }
                }
            }
            _ => {}
        }
        for kind in kind.into_iter().chain(configs.changes(event)) {
            let mut entry = entry(event, kind, Origin::BrokerLog);
            entry.broker = if is_of_cluster(&entry) { event.broker } else { node.node_id };
            entries.push(Entry { place: Some(format!("{path}:{}", event.position)), ..entry });
        }
    }
    entries.extend(node.runs.iter().flat_map(|run| of_run(node, run)));
    entries
}

fn of_run(node: &NodeLog<'_>, run: &Run<'_>) -> Vec<Entry> {
    let first =
        |steps: &[Step]| run.milestones.iter().copied().find(|(_, it)| steps.contains(&it.step));
    let stop = first(&[Step::Exited, Step::Signalled, Step::LastLine]);
    let how = |step: &Step| match step {
        Step::Exited => Stop::Failed,
        Step::Signalled => Stop::Requested,
        _ => Stop::Killed,
    };
    let start = first(&[Step::ProcessStarted, Step::Ready]).map(|it| (it, Kind::BrokerStarted));
    let stop = stop.map(|it| (it, Kind::BrokerStopped { how: how(&it.1.step) }));
    let dated = start.into_iter().chain(stop).filter_map(|((file, milestone), kind)| {
        let event = Event {
            broker: node.node_id,
            ..Event::new(milestone.at_ms?, 0, Change::BrokerStarted)
        };
        Some(Entry {
            place: Some(format!("{}:{}", file.path, milestone.line)),
            ..entry(&event, kind, Origin::BrokerLog)
        })
    });
    dated.collect()
}

/// Keeps each change of the cluster from the first source that has it.
fn without_repeats(sources: Vec<Vec<Entry>>) -> Vec<Entry> {
    let identity = |entry: &Entry| {
        let what = match &entry.kind {
            Kind::ConfigChanged { key, new, .. } => format!("{key}={new:?}"),
            Kind::LeaderChanged { leader, epoch, .. } => format!("{leader:?} {epoch:?}"),
            Kind::IsrChanged { new, .. } => format!("{:?}", BTreeSet::from_iter(new)),
            Kind::LogDirFailed { .. } => "failed".to_owned(),
            other => format!("{other:?}"),
        };
        (entry.subject(), what)
    };
    let (mut kept, mut known) = (Vec::<Entry>::new(), HashMap::<_, Vec<usize>>::new());
    for source in sources {
        let first_own = kept.len();
        for entry in source {
            if is_of_cluster(&entry)
                || entry.source == Origin::MetadataLog
                || matches!(entry.kind, Kind::LogDirFailed { .. })
            {
                let alike = known.entry(identity(&entry)).or_default();
                // Copies of the metadata log agree to the millisecond.
                let window_ms =
                    if entry.source == Origin::MetadataLog { 0 } else { SAME_EVENT_MS as u64 };
                let is_same = |index: &&usize| {
                    let is_own = **index >= first_own
                        && !matches!(
                            entry.kind,
                            Kind::LeaderChanged { .. } | Kind::IsrChanged { .. }
                        );
                    !is_own && kept[**index].at_ms.abs_diff(entry.at_ms) <= window_ms
                };
                if let Some(index) = alike.iter().find(is_same) {
                    // Only the controller's log says that an election was unclean, and only a broker's names a directory.
                    if matches!(
                        entry.kind,
                        Kind::LeaderChanged { unclean: Some(true), .. } | Kind::LogDirFailed { .. }
                    ) {
                        kept[*index] = entry;
                    }
                    continue;
                }
                alike.push(kept.len());
            }
            kept.push(entry);
        }
    }
    kept
}

/// Gives each election its first offset, and adds the epochs that no other source knows.
fn add_epochs(entries: &mut Vec<Entry>, epochs: Vec<Event>, is_covered: impl Fn(i64) -> bool) {
    let key = |entry: &Entry| match entry.kind {
        Kind::LeaderChanged { epoch: Some(epoch), .. } => Some((entry.partition.clone(), epoch)),
        _ => None,
    };
    let dated =
        epochs.iter().filter_map(|event| Some(entry(event, kind_of(event)?, Origin::LeaderEpochs)));
    let mut dated: std::collections::BTreeMap<_, Entry> =
        dated.filter_map(|it| Some((key(&it)?, it))).collect();
    for entry in entries.iter_mut() {
        let first = key(entry).and_then(|key| dated.remove(&key)).map(|it| it.kind);
        if let (
            Kind::LeaderChanged { start_offset, .. },
            Some(Kind::LeaderChanged { start_offset: offset, .. }),
        ) = (&mut entry.kind, first)
        {
            *start_offset = offset;
        }
    }
    entries.extend(dated.into_values().filter(|entry| !is_covered(entry.at_ms)));
}

/// The controller sees a start or a stop a little after the broker logs it.
fn drop_repeated_starts_and_stops(entries: &mut Vec<Entry>) {
    let mut last: HashMap<i32, (bool, Origin)> = HashMap::new();
    entries.retain(|entry| {
        let is_start = entry.kind == Kind::BrokerStarted;
        let Some(broker) =
            entry.broker.filter(|_| is_start || matches!(entry.kind, Kind::BrokerStopped { .. }))
        else {
            return true;
        };
        match last.insert(broker, (is_start, entry.source)) {
            Some((true, Origin::BrokerLog)) => !is_start || entry.source == Origin::BrokerLog,
            Some((false, _)) => is_start,
            _ => true,
        }
    });
}

/// A broker logs the same lines whether a replica's topic was deleted or the replica was moved.
fn explain_removals(inputs: &Inputs, entries: &mut Vec<Entry>) {
    let mut lives: HashMap<String, Vec<(i64, bool)>> = HashMap::new();
    for entry in entries.iter().filter(|it| {
        matches!(it.kind, Kind::TopicCreated | Kind::TopicDeleted { is_certain: true })
    }) {
        lives
            .entry(entry.topic.clone().unwrap_or_default())
            .or_default()
            .push((entry.at_ms, entry.kind != Kind::TopicCreated));
    }
    let brokers = || inputs.captures.iter().flat_map(|capture| &capture.brokers);
    let mut moved = HashSet::new();
    entries.retain_mut(|entry| {
        let (Some(topic), replica) = (&entry.topic, (entry.partition.clone(), entry.broker)) else {
            return true;
        };
        match &mut entry.kind {
            Kind::TopicDeleted { is_certain: false } => {
                // A ZooKeeper controller logs a deletion when it has finished.
                let life = lives.get(topic).map_or(&[][..], Vec::as_slice);
                let is_near = life.iter().any(|(at_ms, is_end)| {
                    *is_end && at_ms.abs_diff(entry.at_ms) <= SAME_EVENT_MS as u64
                });
                let was_deleted = is_near
                    || life.iter().rfind(|(at_ms, _)| *at_ms <= entry.at_ms).is_some_and(|it| it.1);
                let exists = !life.is_empty()
                    || brokers()
                        .filter_map(|it| it.metadata.as_ref())
                        .any(|it| it.topics.contains_key(topic));
                moved.remove(&replica);
                if exists && !was_deleted && journals(inputs).next().is_some() {
                    entry.kind =
                        Kind::Reassigned { old: Vec::new(), new: Vec::new(), is_complete: true };
                    moved.insert(replica);
                }
                return !was_deleted;
            }
            Kind::SegmentDeleted { reason: reason @ Deletion::TopicDeleted, .. }
                if moved.contains(&replica) =>
            {
                *reason = Deletion::ReplicaMoved;
            }
            _ => {}
        }
        true
    });
}

/// A segment ends where the next one of its replica begins, or where the log started after it.
fn add_last_offsets(entries: &mut [Entry]) {
    let mut starts: HashMap<_, Vec<(i64, i64)>> = HashMap::new();
    for entry in entries.iter() {
        if let Kind::LogStartMoved {
            offset,
            by: StartMover::Retention | StartMover::LocalRetention | StartMover::Unknown,
            remote: None,
        } = entry.kind
        {
            starts
                .entry((entry.partition.clone(), entry.broker))
                .or_default()
                .push((entry.at_ms, offset));
        }
    }
    let mut deleted_next: HashMap<_, (i64, i64)> = HashMap::new();
    for entry in entries.iter_mut().rev() {
        let Kind::SegmentDeleted { base_offset, last_offset, reason, .. } = &mut entry.kind else {
            continue;
        };
        let replica = (entry.partition.clone(), entry.broker);
        if *reason == Deletion::Compaction {
            continue;
        }
        let is_near = |at_ms: i64| at_ms.abs_diff(entry.at_ms) <= SAME_DELETION_MS as u64;
        let later = deleted_next.insert(replica.clone(), (entry.at_ms, *base_offset));
        let moves = starts.get(&replica).map_or(&[][..], Vec::as_slice);
        let from = moves
            .partition_point(|(at_ms, _)| *at_ms < entry.at_ms.saturating_sub(SAME_DELETION_MS));
        let moved = moves[from..]
            .iter()
            .take_while(|(at_ms, _)| is_near(*at_ms))
            .map(|(_, offset)| *offset);
        let ends = moved.chain(later.map(|(_, offset)| offset));
        *last_offset = ends.filter(|offset| offset > base_offset).min().map(|offset| offset - 1);
    }
}
