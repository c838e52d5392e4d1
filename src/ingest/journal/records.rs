//! Turns the records of a metadata log into events, by comparing each with the state before it.

use std::collections::HashMap;

use crate::format::checkpoint::encode_id;
use crate::format::record::Record;
use crate::format::schema::{InternalTopic, Struct, Undecoded};
use crate::ingest::Options;
use crate::ingest::metadata::{RECOVERING, Resource, SAME_LEADER, setting};
use crate::model::history::{Change, Event, Journal, MAX_EVENTS, Stop};

/// What the records so far have set. A part that is absent is unknown, or else not set.
#[derive(Default)]
struct State {
    topics: HashMap<String, String>,
    partitions: HashMap<(String, i32), Replicas>,
    configs: HashMap<(Resource, String), String>,
    brokers: HashMap<i32, Registration>,
}

#[derive(Default)]
struct Replicas {
    all: Vec<i32>,
    isr: Vec<i32>,
    leader: Option<i32>,
    epoch: Option<i32>,
    /// The replicas before the reassignment that is in progress.
    moving_from: Option<Vec<i32>>,
}

#[derive(Default)]
struct Registration {
    incarnation: Option<String>,
    is_stopped: bool,
    directories: Vec<[u8; 16]>,
}

/// Reads the records of one copy of the log, in order.
pub struct Reader<'a> {
    options: &'a Options,
    state: State,
    /// The state at a later offset. Before that offset, earlier values are unknown.
    snapshot: Option<(i64, State)>,
    journal: Journal,
    /// The number of events before the open transaction.
    committed: Option<usize>,
}

impl<'a> Reader<'a> {
    /// A reader for the topics that `options` asks for.
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            state: State::default(),
            snapshot: None,
            journal: Journal::default(),
            committed: None,
        }
    }

    /// Takes in a record of a snapshot.
    pub fn restate(&mut self, record: &Record<'_>) {
        self.read(record);
        self.journal.events.clear();
    }

    /// Takes the topics' names from `snapshot` now, and the rest of its state at `end_offset`.
    pub fn expect_snapshot(&mut self, end_offset: i64, snapshot: Self) {
        self.state.topics.clone_from(&snapshot.state.topics);
        self.snapshot = Some((end_offset, snapshot.state));
    }

    /// Takes in the next record of the log.
    pub fn read(&mut self, record: &Record<'_>) {
        if let Some((_, state)) = self.snapshot.take_if(|(end, _)| record.offset >= *end) {
            self.state = state;
        }
        let (at_ms, value) = (record.timestamp, record.value.unwrap_or_default());
        self.journal.period_ms = Some((self.journal.period_ms.map_or(at_ms, |it| it.0), at_ms));
        let applied = match InternalTopic::ClusterMetadata.framed_type(value) {
            Ok("BeginTransactionRecord") => {
                return self.committed = Some(self.journal.events.len());
            }
            Ok("EndTransactionRecord") => return self.committed = None,
            Ok("AbortTransactionRecord") => return self.abort(),
            Ok(name)
                if ["Topic", "Partition", "Config", "Broker"]
                    .iter()
                    .any(|it| name.contains(it)) =>
            {
                let place = Event::new(at_ms, record.offset.unsigned_abs(), Change::TopicCreated);
                InternalTopic::ClusterMetadata
                    .framed(value)
                    .map(|it| self.apply(name, &it.data, place))
            }
            Ok(_) | Err(Undecoded::UnknownType(_)) => return,
            Err(why) => Err(why),
        };
        if let (Err(why), None) = (applied, &self.journal.flaw) {
            self.journal.flaw =
                Some(format!("the record at offset {} is not understood: {why}", record.offset));
        }
        if self.journal.events.len() > MAX_EVENTS && self.committed.is_none() {
            self.journal.keep_last(MAX_EVENTS / 2);
        }
    }

    /// The events, without those of an unfinished transaction.
    pub fn finish(mut self) -> Journal {
        self.abort();
        self.journal
    }

    fn abort(&mut self) {
        self.journal.events.truncate(self.committed.take().unwrap_or(usize::MAX));
    }

    fn apply(&mut self, name: &str, record: &Struct<'_>, mut place: Event) -> Option<()> {
        let changes = match name {
            "ConfigRecord" => return self.config(record, place),
            "TopicRecord" => {
                place.topic = Some(record.text("name")?.to_owned());
                self.state.topics.insert(record.uuid("topicId")?, place.topic.clone()?);
                vec![Change::TopicCreated]
            }
            "RemoveTopicRecord" => {
                let id = record.uuid("topicId")?;
                // Before the snapshot, the name of a deleted topic may be lost.
                let topic = self.state.topics.remove(&id).unwrap_or(id);
                self.state
                    .configs
                    .retain(|(owner, _), _| !matches!(owner, Resource::Topic(it) if *it == topic));
                place.topic = Some(topic);
                vec![Change::TopicDeleted]
            }
            "PartitionRecord" | "PartitionChangeRecord" => {
                let (id, number) = (record.uuid("topicId")?, record.int32("partitionId")?);
                let topic = self.state.topics.get(&id).filter(|topic| self.options.wants(topic))?;
                (place.topic, place.partition) = (Some(topic.clone()), Some(number));
                let replicas = self.state.partitions.entry((id, number)).or_default();
                let changes = replicas.change(record);
                replicas.epoch = record.int32("leaderEpoch").or(replicas.epoch);
                if name == "PartitionRecord" { Vec::new() } else { changes }
            }
            _ => {
                place.broker = Some(record.int32("brokerId").or(record.int32("id"))?);
                self.state.brokers.entry(place.broker?).or_default().change(name, record)
            }
        };
        if place.topic.as_deref().is_none_or(|topic| self.options.wants(topic)) {
            self.journal
                .events
                .extend(changes.into_iter().map(|change| Event { change, ..place.clone() }));
        }
        Some(())
    }

    /// Adds the change, after its earlier value if that is known.
    fn config(&mut self, record: &Struct<'_>, mut place: Event) -> Option<()> {
        let (owner, key) = setting(record)?;
        match &owner {
            Resource::Topic(name) if !self.options.wants(name) => return None,
            Resource::Topic(name) => place.topic = Some(name.clone()),
            Resource::Broker(id) => place.broker = Some(*id),
            Resource::Cluster => {}
        }
        let value = record.text("value").map(str::to_owned);
        let old = match value.clone() {
            Some(value) => self.state.configs.insert((owner, key.clone()), value),
            None => self.state.configs.remove(&(owner, key.clone())),
        };
        if old.is_some() || self.snapshot.is_none() {
            let change = Change::ConfigSet { key: key.clone(), value: old };
            self.journal.events.push(Event { change, is_restated: true, ..place.clone() });
        }
        self.journal.events.push(Event { change: Change::ConfigSet { key, value }, ..place });
        Some(())
    }
}

impl Replicas {
    fn change(&mut self, record: &Struct<'_>) -> Vec<Change> {
        let mut changes = Vec::new();
        let (adding, removing) =
            (record.int32s("addingReplicas"), record.int32s("removingReplicas"));
        let is_moving = adding.iter().chain(&removing).any(|ids| !ids.is_empty());
        let has_moved = !is_moving && (adding.is_some() || removing.is_some());
        let before = self.all.clone();
        self.all = record.int32s("replicas").unwrap_or(before.clone());
        if is_moving || has_moved || self.all != before {
            let old = self.moving_from.take().unwrap_or(before);
            let new =
                self.all.iter().copied().filter(|id| !removing.iter().flatten().any(|it| it == id));
            self.moving_from = is_moving.then(|| old.clone());
            changes.push(Change::Reassigned { old, new: new.collect(), is_complete: !is_moving });
        }
        if let Some(new) = record.int32s("isr").filter(|isr| *isr != self.isr) {
            changes.push(Change::IsrChanged {
                old: std::mem::replace(&mut self.isr, new.clone()),
                new,
            });
        }
        // The controller names the same leader again to start a new epoch.
        if let Some(leader) = record.int32("leader").filter(|id| *id != SAME_LEADER) {
            self.epoch = self.epoch.map(|epoch| epoch.saturating_add(1));
            let unclean = record.int("leaderRecoveryState") == Some(RECOVERING);
            if self.leader.replace(leader) != Some(leader) || unclean {
                let leader = (leader >= 0).then_some(leader);
                changes.push(Change::LeaderChanged {
                    leader,
                    epoch: self.epoch,
                    unclean: Some(unclean),
                });
            }
        }
        changes
    }
}

impl Registration {
    fn change(&mut self, name: &str, record: &Struct<'_>) -> Vec<Change> {
        let directories = record.uuids("logDirs").unwrap_or_default();
        if name == "RegisterBrokerRecord" {
            let incarnation = record.uuid("incarnationId");
            let is_new = incarnation != self.incarnation;
            *self = Self { incarnation, is_stopped: false, directories };
            return is_new.then_some(Change::BrokerStarted).into_iter().collect();
        }
        // In these two fields, 1 sets the state and -1 clears it.
        let how = match (record.int("inControlledShutdown"), record.int("fenced")) {
            (Some(1), _) => Some(Stop::Requested),
            (_, Some(1)) => Some(Stop::Fenced),
            _ => (name == "FenceBrokerRecord").then_some(Stop::Fenced),
        };
        let how = how.filter(|_| !std::mem::replace(&mut self.is_stopped, true));
        self.is_stopped &= record.int("fenced") != Some(-1) && name != "UnfenceBrokerRecord";
        let failed = self
            .directories
            .extract_if(.., |id| !directories.is_empty() && !directories.contains(id));
        let failed = failed.map(|id| Change::LogDirFailed { dir: encode_id(&id) });
        failed.chain(how.map(|how| Change::BrokerStopped { how })).collect()
    }
}
