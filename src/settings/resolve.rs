//! Kafka's order of precedence: from layers to the settings in force on one log.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::keys::{KEYS, Key, Spelling};
use super::layers::{DiskSettings, Layer, Settings};
use super::source::{Attestation, Candidate, Level, Origin};
use super::{KafkaVersion, LogConfig, Release, internal};

/// How sure klogscan is that a value is the one in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    /// Every source that could beat it was seen.
    Known,
    /// A source that could beat it, such as `server.properties`, was not given.
    Assumed,
    /// The metadata log or a file could beat it, and could not be read. Advise no deletion on this.
    Unknown,
}

/// One setting of one log.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The value in force.
    pub winner: Arc<Candidate>,
    /// The values that it beat, strongest first.
    pub beaten: Vec<Arc<Candidate>>,
    pub certainty: Certainty,
    /// When the value in force last changed, if the metadata log shows that.
    pub changed_ms: Option<i64>,
    /// Where a file sets it to something that could not be evaluated. `winner` is then only a
    /// stand-in.
    pub unreadable_at: Option<Origin>,
}

impl Setting {
    /// Its row in the table of settings.
    pub fn key(&self) -> &'static Key {
        self.winner.key.key()
    }

    /// The value in force, and then those that it beat.
    pub fn candidates(&self) -> impl Iterator<Item = &Arc<Candidate>> {
        std::iter::once(&self.winner).chain(&self.beaten)
    }

    /// The value as Kafka spells it.
    pub fn value(&self) -> &str {
        &self.winner.value
    }

    /// Whether a file sets it to something that could not be evaluated.
    pub fn is_unreadable(&self) -> bool {
        self.unreadable_at.is_some()
    }

    /// The value as Kafka spells it, unless it is unreadable.
    pub fn known_value(&self) -> Option<&str> {
        (!self.is_unreadable()).then(|| self.value())
    }

    /// The value in human units, or `unknown`.
    pub fn human(&self) -> String {
        if self.is_unreadable() { "unknown".into() } else { self.winner.human() }
    }

    /// Where the value comes from, in words, with a note if it is not certain.
    pub fn source(&self) -> String {
        if let Some(origin) = &self.unreadable_at {
            return format!("unknown; could not be evaluated ({})", origin.place());
        }
        let source = &self.winner.source;
        match self.certainty {
            Certainty::Known => source.clone(),
            Certainty::Assumed => format!("{source}, assumed"),
            Certainty::Unknown => format!("unknown; taken as {source}"),
        }
    }
}

/// The settings in force on one log. It serialises as `{KEY: {"value", "source"}}`.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// The typed values that the storage rules read.
    pub log: LogConfig,
    /// The releases that the broker may be running.
    pub release: Release,
    /// In the order of the table.
    settings: Vec<Arc<Setting>>,
    /// This is the KRaft metadata log, which `metadata.*` keys govern.
    is_metadata_log: bool,
}

impl Resolved {
    /// A setting by its topic key, or by its broker key if it has no other. `None` if this release
    /// lacks it, or if it is null.
    pub fn get(&self, key: &str) -> Option<&Setting> {
        let index = Spelling::of(key)?.index;
        let found = self.settings.binary_search_by_key(&index, |setting| setting.winner.key.index);
        found.ok().map(|found| &*self.settings[found])
    }

    /// A numeric setting, such as `metadata.max.retention.bytes` or `num.partitions`.
    pub fn number(&self, key: &str) -> Option<i64> {
        self.get(key)?.value().parse().ok()
    }

    /// How long the broker remembers an idle producer, in each part of the range of releases.
    /// Before 3.4, the expiry of transactional ids applied to all producer ids.
    pub fn producer_id_expiration(&self) -> Vec<(Release, i64)> {
        let own = Spelling::of_broker("producer.id.expiration.ms");
        let shared_ms = self.number("transactional.id.expiration.ms");
        self.release.outcomes(|version| match shared_ms {
            Some(ms) if own.is_some_and(|key| !key.exists_in(version)) => ms,
            _ => self.log.producer_id_expiration_ms,
        })
    }

    /// The longest time for which a broker of these releases remembers an idle producer.
    pub fn longest_producer_id_expiration_ms(&self) -> i64 {
        let times = self.producer_id_expiration().into_iter().map(|(_, ms)| ms);
        times.max().unwrap_or(self.log.producer_id_expiration_ms)
    }

    /// The least certain of some settings.
    pub fn certainty(&self, keys: &[&str]) -> Certainty {
        let all = keys.iter().filter_map(|key| self.get(key)).map(|setting| setting.certainty);
        all.max().unwrap_or(Certainty::Known)
    }

    /// Every setting, with the broker's that do not act on this log.
    pub fn all(&self) -> impl Iterator<Item = &Setting> {
        self.settings.iter().map(Arc::as_ref)
    }

    /// The same settings, in less memory: those that equal one of `other` are stored only once.
    pub fn sharing(mut self, other: &Self) -> Self {
        for (own, theirs) in self.settings.iter_mut().zip(&other.settings) {
            if Arc::ptr_eq(own, theirs) {
                continue;
            }
            let facts = |it: &Setting| (it.certainty, it.changed_ms, it.unreadable_at.clone());
            let has_same_candidates =
                own.candidates().map(Arc::as_ptr).eq(theirs.candidates().map(Arc::as_ptr));
            if has_same_candidates && facts(own) == facts(theirs) {
                *own = theirs.clone();
            }
        }
        self
    }

    /// The settings that govern this log: its topic keys, and the broker's that act on it.
    pub fn governing(&self) -> impl Iterator<Item = &Setting> {
        self.all().filter(|setting| match setting.key() {
            key if self.is_metadata_log => {
                key.name.starts_with("metadata.") || setting.winner.level == Level::Internal
            }
            key => key.topic || LogConfig::BROKER_KEYS.contains(&key.name),
        })
    }
}

impl Serialize for Resolved {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Brief<'a> {
            value: Option<&'a str>,
            source: String,
        }
        let mut map = serializer.serialize_map(None)?;
        for setting in self.governing() {
            let brief = Brief { value: setting.known_value(), source: setting.source() };
            map.serialize_entry(setting.key().name, &brief)?;
        }
        map.end()
    }
}

/// The layers that apply to one log.
struct Stack<'a> {
    topic: Vec<&'a Layer>,
    broker: Vec<&'a Layer>,
    cluster: &'a Layer,
    statics: Vec<&'a Layer>,
    disk: DiskSettings,
}

impl Settings {
    /// The settings in force on `topic` at `broker`. Without a topic, those of a topic that has no
    /// overrides of its own.
    pub fn resolve(&self, topic: Option<&str>, broker: Option<i32>) -> Resolved {
        let stack = self.stack(topic, broker);
        let layers = stack.layers().chain([&self.defaults]);
        let mut candidates: Vec<_> =
            layers.flat_map(|layer| &layer.values).chain(&self.flags).collect();
        let is_metadata_log = topic == Some(internal::METADATA_TOPIC);
        if is_metadata_log {
            candidates.retain(|candidate| !candidate.key.key().topic);
        }
        // A broker ignores a key that its release lacks.
        let release = self.release();
        candidates.retain(|it| {
            it.key.synonym.is_none()
                || release.versions().any(|version| it.key.exists_in(version))
                || it.origin.standing() != Some(Attestation::Written)
        });
        let given: Vec<usize> = candidates.iter().map(|candidate| candidate.key.index).collect();
        let version = self.version();
        let applies =
            |c: &&Arc<Candidate>| c.key.key().exists_in(version) || given.contains(&c.key.index);
        let defaults = Defaults::of(version);
        candidates.extend(defaults.candidates().filter(applies));
        candidates.sort_by_key(|candidate| candidate.rank());
        let own;
        if let Some(topic) = topic.filter(|topic| internal::is_internal(topic)) {
            own = internal::settings(topic, &Vec::from_iter(candidates.iter().copied().cloned()));
            candidates.extend(own.iter().filter(|own| !stack.shows_topic(own.key.index)));
            candidates.sort_by_key(|candidate| candidate.rank());
        }
        let by_setting = candidates.chunk_by(|a, b| a.key.index == b.key.index);
        let mut settings: Vec<_> =
            by_setting.map(|all| stack.setting(all, topic, defaults)).collect();
        settings.shrink_to_fit();
        let log = LogConfig::from_values(settings.iter().map(|s| (s.key().name, s.value())));
        Resolved { log, release, settings, is_metadata_log }
    }

    fn stack(&self, topic: Option<&str>, broker: Option<i32>) -> Stack<'_> {
        let mut stack = Stack {
            topic: topic
                .and_then(|name| self.topics.get(name))
                .map(|t| &t.layer)
                .into_iter()
                .collect(),
            broker: Vec::new(),
            cluster: &self.cluster,
            statics: Vec::new(),
            disk: self.disk,
        };
        if !topic.is_some_and(internal::is_internal) {
            stack.topic.push(&self.unnamed_topic);
        }
        stack.broker.extend(self.brokers.get(&None));
        let broker = broker.or_else(|| self.broker_in_files());
        stack.broker.extend(broker.and_then(|id| self.brokers.get(&Some(id))));
        // Brokers of one cluster are set up alike, so another's file is better than none.
        match broker.and_then(|id| self.statics.get(&Some(id))) {
            Some(own) => stack.statics.extend(self.statics.get(&None).into_iter().chain([own])),
            None => stack.statics.extend(self.statics.values()),
        }
        stack
    }

    /// The broker that the user's files are about: the first, if they describe several.
    pub fn broker_in_files(&self) -> Option<i32> {
        let from_file = |layer: &Layer| {
            !layer.unusable.is_empty() || layer.values.iter().any(|v| v.origin != Origin::Disk)
        };
        let mut layers = self.statics.iter().chain(&self.brokers);
        layers.find_map(|(id, layer)| id.filter(|_| from_file(layer)))
    }
}

impl<'a> Stack<'a> {
    fn layers(&self) -> impl Iterator<Item = &'a Layer> {
        self.topic.iter().chain(&self.broker).chain(&self.statics).copied().chain([self.cluster])
    }

    /// Whether a source shows what the topic itself sets, or leaves unset, for a setting.
    fn shows_topic(&self, index: usize) -> bool {
        let on_disk = |layer: &Layer| layer.values.iter().any(|v| v.origin == Origin::Disk);
        self.topic.iter().any(|layer| layer.unset.contains(&index) || on_disk(layer))
    }

    /// Settles one setting from all its candidates, strongest first.
    fn setting(
        &self,
        all: &[&Arc<Candidate>],
        topic: Option<&str>,
        defaults: &Defaults,
    ) -> Arc<Setting> {
        let mut unusable = self.layers().flat_map(|layer| &layer.unusable);
        let unreadable =
            unusable.find(|it| it.hides(all[0]) && topic != Some(internal::METADATA_TOPIC));
        let unreadable_at = unreadable.map(|it| it.origin.clone());
        let certainty =
            if unreadable.is_some() { Certainty::Unknown } else { self.certainty(all, topic) };
        // A value reported without its source is put down to the source that agrees with it.
        let sourced = all.iter().position(|c| !c.may_be_inherited());
        let agrees =
            |at: &usize| all[*at].value == all[0].value && all[*at].origin != Origin::BuiltIn;
        let all = &all[sourced.filter(agrees).unwrap_or(0)..];
        let winner = all[0];
        let index = winner.key.index;
        let removals = self.layers().flat_map(|layer| &layer.removed_ms);
        let removed_ms = removals.filter(|(key, _)| *key == index).map(|(_, at_ms)| *at_ms).max();
        // A file that repeats the disk's value does not hide when that was set.
        let alike = all.iter().take_while(|other| other.value == winner.value);
        let changed_ms = alike.filter_map(|other| other.changed_ms).next().max(removed_ms);
        let is_untouched = all.len() == 1 && changed_ms.is_none() && unreadable_at.is_none();
        is_untouched.then(|| defaults.untouched(winner, certainty)).flatten().unwrap_or_else(|| {
            let (winner, beaten) = (winner.clone(), all[1..].iter().copied().cloned().collect());
            Arc::new(Setting { winner, beaten, certainty, changed_ms, unreadable_at })
        })
    }

    fn certainty(&self, all: &[&Arc<Candidate>], topic: Option<&str>) -> Certainty {
        let winner = &all[0];
        let (key, level) = (winner.key.key(), winner.level);
        let metadata_log = topic == Some(internal::METADATA_TOPIC);
        if level >= Level::Topic || level == Level::SetOnBroker || (metadata_log && key.topic) {
            return Certainty::Known;
        }
        let shown = |layers: &[&Layer]| {
            layers.iter().any(|layer| layer.whole || layer.unset.contains(&winner.key.index))
        };
        let broker_key = winner.key.first_broker_key();
        let reported = all.iter().any(|c| c.origin.standing() == Some(Attestation::Reported));
        let topic_seen = !key.topic || topic.is_none() || shown(&self.topic);
        let dynamic_seen = level >= Level::Broker
            || !broker_key.is_some_and(Spelling::is_dynamic)
            || (shown(&self.broker) && (level == Level::Cluster || shown(&[self.cluster])));
        let static_seen =
            level >= Level::Static || broker_key.is_none() || reported || shown(&self.statics);
        match self.disk {
            DiskSettings::Unreadable if !(topic_seen && dynamic_seen) => Certainty::Unknown,
            DiskSettings::Absent if !(topic_seen && dynamic_seen) => Certainty::Assumed,
            _ if static_seen => Certainty::Known,
            _ => Certainty::Assumed,
        }
    }
}

/// The table's defaults in one release, by the index of the key. Most settings of most topics are
/// these, so each is made once for each degree of certainty.
struct Defaults(Vec<Option<[Arc<Setting>; 3]>>);

impl Defaults {
    fn of(version: KafkaVersion) -> &'static Self {
        static MADE: Mutex<BTreeMap<KafkaVersion, &Defaults>> = Mutex::new(BTreeMap::new());
        let default = |key: &Key| {
            let (spelling, value) = (Spelling::of(key.name)?, key.default_in(version)?.to_owned());
            let winner = Arc::new(Candidate::new(spelling, value, Level::Default, Origin::BuiltIn));
            Some([Certainty::Known, Certainty::Assumed, Certainty::Unknown].map(|certainty| {
                let (winner, beaten) = (winner.clone(), Vec::new());
                Arc::new(Setting {
                    winner,
                    beaten,
                    certainty,
                    changed_ms: None,
                    unreadable_at: None,
                })
            }))
        };
        let make = || &*Box::leak(Box::new(Self(KEYS.iter().map(default).collect())));
        MADE.lock().unwrap_or_else(PoisonError::into_inner).entry(version).or_insert_with(make)
    }

    fn candidates(&self) -> impl Iterator<Item = &Arc<Candidate>> {
        self.0.iter().flatten().map(|[setting, ..]| &setting.winner)
    }

    /// The setting that has only `winner`, if that is one of these defaults.
    fn untouched(&self, winner: &Arc<Candidate>, certainty: Certainty) -> Option<Arc<Setting>> {
        let mut alike = self.0[winner.key.index].iter().flatten();
        alike.find(|it| it.certainty == certainty && Arc::ptr_eq(&it.winner, winner)).cloned()
    }
}
