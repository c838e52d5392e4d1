//! The answer of `klogscan config`: each topic's settings, with the values that they beat.

use serde::Serialize;
use serde::ser::Serializer;

use super::{
    Candidate, Certainty, DiskSettings, KafkaVersion, Level, Release, Resolved, Setting, Settings,
};

/// The settings of some topics.
#[derive(Debug, Serialize)]
pub struct Report {
    pub kafka_version: KafkaVersion,
    /// The releases that fit the input.
    pub kafka_releases: Release,
    /// Who named the release. `None` if it is assumed.
    pub kafka_version_source: Option<String>,
    pub metadata_log: DiskSettings,
    pub topics: Vec<TopicReport>,
    /// What a topic without overrides gets.
    #[serde(skip)]
    pub inherited: Resolved,
}

/// The settings of one topic on one broker.
#[derive(Debug, Serialize)]
pub struct TopicReport {
    /// `None` stands for any topic, when none is named.
    pub name: Option<String>,
    pub broker: Option<i32>,
    pub partitions: Option<u32>,
    pub replicas: Option<u32>,
    #[serde(serialize_with = "in_full")]
    pub config: Resolved,
}

impl Report {
    /// Resolves the topics called `names` on `broker`. With no name, it resolves any topic.
    pub fn new(settings: &Settings, broker: Option<i32>, names: &[&str]) -> Self {
        let broker = broker.or_else(|| settings.broker_in_files());
        let topic = |name: Option<&str>| {
            let known = name.and_then(|name| settings.topic(name));
            TopicReport {
                name: name.map(str::to_owned),
                broker,
                partitions: known.and_then(|topic| topic.partitions),
                replicas: known.and_then(|topic| topic.replicas),
                config: settings.resolve(name, broker),
            }
        };
        let any = names.is_empty().then_some(None);
        Self {
            kafka_version: settings.version(),
            kafka_releases: settings.release(),
            kafka_version_source: settings.version_source().map(str::to_owned),
            metadata_log: settings.disk(),
            topics: names.iter().copied().map(Some).chain(any).map(topic).collect(),
            inherited: settings.resolve(None, broker),
        }
    }

    /// Adds another broker's topics, where they are new or their values differ.
    pub fn merge(&mut self, other: Self) {
        let known = self.topics.len();
        for topic in other.topics {
            let from = self.topics[..known].partition_point(|own| own.name < topic.name);
            let mut namesakes =
                self.topics[from..known].iter().take_while(|own| own.name == topic.name);
            if !namesakes.any(|own| own.config.log == topic.config.log) {
                self.topics.push(topic);
            }
        }
        self.topics.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

impl Setting {
    /// The values that it beat, without those that only repeat the one before.
    pub fn distinct_beaten(&self) -> impl Iterator<Item = &Candidate> {
        let repeats = |a: &Candidate, b: &Candidate| {
            a.value == b.value && (a.level == b.level || b.level == Level::Internal)
        };
        let pairs = self.candidates().zip(&self.beaten);
        pairs.filter(move |(before, own)| !repeats(before, own)).map(|(_, own)| &**own)
    }
}

fn in_full<S: Serializer>(resolved: &Resolved, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Beaten<'a> {
        key: &'a str,
        value: String,
        source: &'a str,
    }
    #[derive(Serialize)]
    struct Full<'a> {
        value: Option<&'a str>,
        source: String,
        human: String,
        certainty: Certainty,
        changed_ms: Option<i64>,
        beaten: Vec<Beaten<'a>>,
    }
    serializer.collect_map(resolved.governing().map(|setting| {
        let beaten = setting.distinct_beaten();
        let full = Full {
            value: setting.known_value(),
            source: setting.source(),
            human: setting.human(),
            certainty: setting.certainty,
            changed_ms: setting.changed_ms,
            beaten: beaten
                .map(|c| Beaten { key: c.key.name, value: c.written(), source: &c.source })
                .collect(),
        };
        (setting.key().name, full)
    }))
}
