//! Reads the changes to topics and partitions out of log lines.

use std::collections::HashSet;

use super::causes::{group, number, partition, split_at_partition};
use crate::base::pattern;
use crate::format::names::DirName;
use crate::ingest::Options;
use crate::model::broker_log::BrokerLog;
use crate::model::history::{Change, Event, MAX_EVENTS, Reason, StartMover, Stop};
use crate::settings::Scope;

/// The texts of the lines below WARN that hold an event.
pub const ANCHORS: &[&str] = &[
    "Deleting segment",
    "Found deletable",
    "-delete/",
    "delete remote log",
    "Swapping in",
    "log start offset to",
    "Truncating to offset",
    "Created log for",
    "scheduled for deletion",
    "new configuration",
    "override for entityPath",
    "et configuration",
    "removed configuration",
    "Creating topic",
    "Created topic",
    "Removed topic",
    "TopicRecord for",
    "Deletion of topic",
    " starts at ",
    "UNCLEAN partition",
    "ISR from",
    "ISR updated",
    "Fencing broker",
];

/// What a change is about: a topic, one of its partitions, or a broker.
#[derive(Clone, Default)]
struct Subject {
    topic: Option<String>,
    partition: Option<i32>,
    broker: Option<i32>,
}

impl Subject {
    fn topic(name: &str) -> Self {
        Self { topic: Some(name.to_owned()), ..Self::default() }
    }

    fn partition(name: &str) -> Option<Self> {
        let DirName { topic, partition, .. } = DirName::parse(name)?;
        Some(Self { topic: Some(topic), partition: Some(partition), broker: None })
    }
}

type Found = Option<(Subject, Vec<Change>)>;

/// Collects the events of one log.
pub struct Events<'a> {
    options: &'a Options,
    /// The log names the segments of a deleted replica before it deletes each, as from Kafka 2.7.
    lists_deleted_logs: bool,
    /// The topic ids that have been created or removed. A controller replays them at each start.
    topic_ids: HashSet<(bool, String)>,
}

impl<'a> Events<'a> {
    /// Collects the events of the topics that `options` asks for.
    pub fn new(options: &'a Options) -> Self {
        Self { options, lists_deleted_logs: false, topic_ids: HashSet::new() }
    }

    /// Adds the events of the line `text`, which has this time and number.
    pub fn read(&mut self, log: &mut BrokerLog, text: &str, place: (i64, u64), is_starting: bool) {
        let mut is_restated = false;
        // From Kafka 2.8 on, these are the overrides. Earlier releases list every setting.
        if let Some((topic, list)) =
            created_with(text).filter(|(topic, _)| self.options.wants(topic))
        {
            let created = Event::new(place.0, place.1, applied(topic, list));
            log.events.push(Event { topic: Some(topic.to_owned()), is_restated: true, ..created });
        }
        let of_metadata = || {
            let found = of_configs(text).or_else(|| of_topics(text))?;
            is_restated = is_starting;
            Some(found)
        };
        let found = self.of_segments(text).or_else(|| of_offsets(text)).or_else(of_metadata);
        let Some((subject, changes)) =
            found.or_else(|| of_replicas(text)).or_else(|| of_nodes(text))
        else {
            return;
        };
        if subject.topic.as_deref().is_some_and(|topic| !self.options.wants(topic)) {
            return;
        }
        if let Some(id) = group(pattern!(r"opic \S+ with (?:topic )?ID ([\w-]{22})"), text) {
            let key = (changes.first() == Some(&Change::TopicCreated), id.to_owned());
            is_restated |= self.topic_ids.len() < MAX_EVENTS && !self.topic_ids.insert(key);
        }
        if log.events.len() >= MAX_EVENTS {
            log.dropped_events += log.events.drain(..MAX_EVENTS / 2).count() as u64;
        }
        log.events.extend(changes.into_iter().map(|change| {
            let (Subject { topic, partition, broker }, (at_ms, position)) =
                (subject.clone(), place);
            Event { at_ms, topic, partition, broker, position, is_restated, change }
        }));
    }

    fn of_segments(&mut self, text: &str) -> Found {
        let deleted = |reason, limit| {
            move |(base_offset, bytes)| Change::SegmentDeleted { base_offset, bytes, reason, limit }
        };
        if let Some(path) = group(pattern!(r"Deleted log (\S+-delete/\d{20}\.log)"), text) {
            let base_offset =
                number(pattern!(r"/(\d{20})\.log"), path).filter(|_| !self.lists_deleted_logs)?;
            let change = deleted(Reason::LogDeleted, None)((base_offset, None));
            return Some((Subject::partition(&split_at_partition(path)?.1)?, vec![change]));
        }
        if let Some((cleaned, old)) = text.split_once(" for segment(s) ") {
            let kept = segments(cleaned).next()?.0;
            let dir = group(pattern!(r"in log Log\((?:dir=)?([^,)]+)"), old)?;
            let merged = segments(old).filter(|(base_offset, _)| *base_offset != kept);
            let changes = merged.map(deleted(Reason::Compaction, None)).collect();
            return Some((Subject::partition(&split_at_partition(dir)?.1)?, changes));
        }
        let is_log_deleted = text.contains("as the log has been deleted");
        self.lists_deleted_logs |= is_log_deleted;
        let (reason, limit) =
            if is_log_deleted { (Reason::LogDeleted, None) } else { breach(text)? };
        let changes = match group(pattern!(r"with base offsets \[([\d, ]*)\]"), text) {
            Some(list) => {
                numbers(list).map(|offset| (offset, None)).map(deleted(reason, limit)).collect()
            }
            None if text.contains("remote log segment") => {
                vec![Change::RemoteSegmentDeleted { reason, limit }]
            }
            None => segments(text).map(deleted(reason, limit)).collect(),
        };
        Some((Subject::partition(&partition(text)?)?, changes))
    }
}

/// The limit that a segment exceeded, and its value.
fn breach(text: &str) -> Option<(Reason, Option<i64>)> {
    let pattern = pattern!(
        r"due to (local |)(?:log )?(retention time|retention size|start offset|log-start-offset)(?: in bytes)? (-?\d+)(?:ms)? breach"
    );
    let (_, [local, limit, value]) = pattern.captures(text)?.extract();
    let reason = match (local.is_empty(), limit) {
        (true, "retention time") => Reason::Time,
        (true, "retention size") => Reason::Size,
        (false, "retention time") => Reason::LocalTime,
        (false, "retention size") => Reason::LocalSize,
        _ => Reason::StartOffset,
    };
    Some((reason, value.parse().ok()))
}

/// The base offset and the size of each segment that `text` describes.
fn segments(text: &str) -> impl Iterator<Item = (i64, Option<u64>)> {
    text.split("LogSegment(baseOffset=").skip(1).filter_map(|fields| {
        let (base_offset, rest) = fields.split_once(", size=")?;
        Some((base_offset.parse().ok()?, rest.split([',', ')']).next()?.parse().ok()))
    })
}

fn numbers<T: std::str::FromStr>(list: &str) -> impl Iterator<Item = T> {
    list.split(',').filter_map(|number| number.trim().parse().ok())
}

fn of_offsets(text: &str) -> Found {
    let change = if let Some(offset) =
        number(pattern!(r"Increment\w+ (?:local )?log start offset to (\d+)"), text)
    {
        let by = match () {
            () if text.contains("local log start") => StartMover::LocalRetention,
            () if text.contains("segment deletion") => StartMover::Retention,
            () if text.contains("delete records") => StartMover::DeleteRecords,
            () if text.contains("leader offset") => StartMover::Leader,
            () => StartMover::Unknown,
        };
        Change::LogStartMoved { offset, by }
    } else {
        Change::Truncated {
            offset: number(pattern!(r"[Tt]runcating (?:\S+ )?to offset (\d+)"), text)?,
            end_offset: number(pattern!(r"below high watermark (\d+)"), text),
            in_recovery: text.contains("Corruption found"),
        }
    };
    Some((Subject::partition(&partition(text)?)?, vec![change]))
}

/// Only the settings of logs are kept, since any other value could be a secret.
fn of_configs(text: &str) -> Found {
    let one = pattern!(
        r"ConfigResource\(type=(TOPIC|BROKER), name='([\w.-]*)'\)(?::| which) (?:set|removed) configuration ([a-z.]+?)(?: to ([\w.,-]*))?\.?(?:\s|$)"
    );
    if let Some(found) = one.captures(text) {
        let (name, key) = (&found[2], found[3].to_owned());
        let (subject, scope) = match &found[1] {
            "TOPIC" => (Subject::topic(name), Scope::Topic(name)),
            _ => (Subject { broker: name.parse().ok(), ..Subject::default() }, Scope::Cluster),
        };
        let value = found.get(4).map(|it| it.as_str().to_owned()).filter(|it| it != "null");
        return scope.knows(&key).then(|| (subject, vec![Change::ConfigSet { key, value }]));
    }
    let all = pattern!(
        r"(?:Updating topic|Creating topic|entityPath: topics/) ?([\w.-]+) with (?:new configuration ?:?|config:|configuration) (.*)"
    );
    let (_, [topic, list]) = all.captures(text)?.extract();
    let list = list.split(" and initial partition").next().unwrap_or(list);
    let created = text.contains("Creating topic").then_some(Change::TopicCreated);
    Some((Subject::topic(topic), created.into_iter().chain([applied(topic, list)]).collect()))
}

/// The topic of a new replica, and the list of its overrides.
fn created_with(text: &str) -> Option<(&str, &str)> {
    let created = pattern!(r"Created log for partition ([\w.-]+)-0 in .* with properties \{(.*)\}");
    let (_, [topic, list]) = created.captures(text)?.extract();
    (!list.contains("preallocate")).then_some((topic, list))
}

fn applied(topic: &str, list: &str) -> Change {
    let pair = pattern!(
        r#"([a-z][a-z.]+)(?: -> |=)[\["]?((?:compact|delete), ?(?:compact|delete)|[\w.:*-]*)"#
    );
    let pairs = pair.captures_iter(list).map(|it| (it[1].to_owned(), it[2].to_owned()));
    Change::ConfigsApplied {
        overrides: pairs.filter(|(key, _)| Scope::Topic(topic).knows(key)).collect(),
    }
}

fn of_topics(text: &str) -> Found {
    let created = pattern!(r"(?:Created|Replayed TopicRecord for) topic ([\w.-]+) with");
    let deleted = pattern!(
        r"(?:Removed|RemoveTopicRecord for) topic ([\w.-]+) with|Deletion of topic ([\w.-]+) successfully"
    );
    let (topic, change) = match group(created, text) {
        Some(topic) => (topic, Change::TopicCreated),
        None => (group(deleted, text)?, Change::TopicDeleted),
    };
    Some((Subject::topic(topic), vec![change]))
}

fn of_replicas(text: &str) -> Found {
    let isr = pattern!(r"ISR (?:from ([\d,]+)|updated()) to \[?([\d,]+)");
    let elected =
        pattern!(r"([\w.-]+-\d+) (?:with topic id \S+ )?starts at [Ll]eader [Ee]poch (\d+)");
    let leader_changed = |leader: i32, epoch, unclean| {
        vec![Change::LeaderChanged { leader: (leader >= 0).then_some(leader), epoch, unclean }]
    };
    if let Some(name) = group(pattern!(r"UNCLEAN partition change for ([\w.-]+)"), text) {
        let leader = number(pattern!(r"leader: -?\d+ -> (\d+)"), text)?;
        let epoch = number(pattern!(r"leaderEpoch: \d+ -> (\d+)"), text);
        return Some((Subject::partition(name)?, leader_changed(leader, epoch, Some(true))));
    }
    if let Some((_, [name, epoch])) = elected.captures(text).map(|it| it.extract()) {
        let leader = match text.contains("Follower ") {
            true => number(pattern!(r"Current leader is (-?\d+)"), text)?,
            false => number(pattern!(r"(?:Broker id|broker)=(\d+)"), text)?,
        };
        return Some((Subject::partition(name)?, leader_changed(leader, epoch.parse().ok(), None)));
    }
    let change = match isr.captures(text).map(|it| it.extract()) {
        Some((_, [old, new])) => {
            Change::IsrChanged { old: numbers(old).collect(), new: numbers(new).collect() }
        }
        None if text.contains("Created log for partition") => Change::ReplicaCreated,
        None if text.contains("is scheduled for deletion") => {
            Change::ReplicaRemoved { is_stray: false }
        }
        None => {
            let path = group(pattern!(r"Log in (\S+) marked stray"), text)?;
            let subject = Subject::partition(&split_at_partition(path)?.1)?;
            return Some((subject, vec![Change::ReplicaRemoved { is_stray: true }]));
        }
    };
    Some((Subject::partition(&partition(text)?)?, vec![change]))
}

fn of_nodes(text: &str) -> Found {
    if let Some(dir) = group(pattern!(r"Stopping serving logs in dir (\S+)"), text) {
        return Some((Subject::default(), vec![Change::LogDirFailed { dir: dir.to_owned() }]));
    }
    let broker = Some(number(pattern!(r"Fencing broker (\d+) .*session has timed out"), text)?);
    let change = Change::BrokerStopped { how: Stop::Fenced };
    Some((Subject { broker, ..Subject::default() }, vec![change]))
}
