//! What is wrong with the settings as a whole: refused by this release, overruled, or not running.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::keys::Spelling;
use super::layers::Layer;
use super::unusable::{Fault, Unusable};
use super::{
    Candidate, Invalid, Level, LogConfig, Origin, Overruled, Remark, Resolved, Scope, Setting,
    Settings, Unread, is_internal, strict, value,
};

impl Settings {
    /// What is wrong with the settings themselves, as `broker` sees them. Ask once the disk's have
    /// been added.
    pub fn remarks(&self, broker: Option<i32>) -> Vec<Remark> {
        let mut remarks = self.remarks.clone();
        remarks.extend(self.unusable_values());
        for layer in self.layers().map(|layer| &layer.values).chain([&self.flags]) {
            // Kafka sees only the last value of a repeated key.
            let is_last = |(place, value): &(usize, &Arc<Candidate>)| {
                !layer[place + 1..]
                    .iter()
                    .any(|later| later.is_proposed() && later.key.name == value.key.name)
            };
            let proposed = layer.iter().enumerate().filter(|(_, value)| value.is_proposed());
            remarks.extend(proposed.filter(is_last).filter_map(|(_, value)| self.refused(value)));
        }

        let inherited = self.resolve(None, broker);
        let broker = broker.or_else(|| self.broker_in_files());
        let shared_conflict = conflicts(&inherited, None);
        remarks.extend(shared_conflict.clone());
        for setting in inherited.all() {
            remarks.extend(overruled(setting, Level::Static..=Level::SetOnBroker, broker));
            remarks.extend(not_running(setting, Level::Static..=Level::Broker, None));
        }
        remarks.extend(self.overridden_by_topics(&inherited));

        let of_topic = |name: &&str| {
            let resolved = self.resolve(Some(name), broker);
            let conflict = conflicts(&resolved, Some(name)).filter(|_| shared_conflict.is_none());
            let mut remarks = Vec::from_iter(conflict);
            for setting in resolved.all() {
                remarks.extend(overruled(setting, Level::Topic..=Level::Topic, broker));
                remarks.extend(not_running(setting, Level::Topic..=Level::Topic, Some(name)));
            }
            remarks
        };
        let topics: Vec<&str> = self.topics_with_proposals().collect();
        remarks.par_extend(topics.par_iter().flat_map_iter(of_topic));
        remarks
    }

    fn topics_with_proposals(&self) -> impl Iterator<Item = &str> {
        let proposes = |layer: &Layer| layer.values.iter().any(|value| value.is_proposed());
        self.topics()
            .filter(move |(_, topic)| self.has_overrides() || proposes(&topic.layer))
            .map(|(name, _)| name)
    }

    /// A value that some release accepts, but not every release that the broker may be running.
    fn refused(&self, candidate: &Arc<Candidate>) -> Option<Remark> {
        let (release, key, written) = (self.release(), candidate.key, candidate.written());
        let refusal = |version| match key.key().removed {
            Some(removed) if version >= removed => Some(format!("was removed in {removed}")),
            // Such a key tunes a feature that the release lacks, and changes no verdict.
            _ if version < key.key().since && !key.key().topic => None,
            _ if !key.exists_in(version) => Some("came with a later release".to_owned()),
            _ => value::parse(key, &written, Some(version)).err(),
        };
        // With no evidence of the release, an old one is too unlikely to mention.
        if self.version_source().is_none() {
            refusal(release.likely)?;
        }
        let outcomes = release.outcomes(refusal);
        outcomes.iter().find(|(_, why)| why.is_some())?;
        Some(candidate.origin.remark(Invalid::InRelease {
            value: candidate.clone(),
            outcomes,
            release,
        }))
    }

    /// Broker values of the user's that some topics do not inherit.
    fn overridden_by_topics(&self, inherited: &Resolved) -> Vec<Remark> {
        let mut topics: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (name, topic) in self.topics().filter(|(name, _)| !is_internal(name)) {
            for own in &topic.layer.values {
                let Some(setting) = inherited.get(own.key.name) else { continue };
                let given = setting.winner.is_proposed() && setting.winner.level < Level::Topic;
                if given && !own.may_be_inherited() && own.value != setting.value() {
                    topics.entry(own.key.name).or_default().push(name.to_owned());
                }
            }
        }
        let remark = |(key, mut topics): (&str, Vec<String>)| {
            let beaten = &inherited.get(key)?.winner;
            topics.dedup();
            Some(beaten.origin.remark(Overruled::NotInherited { beaten: beaten.clone(), topics }))
        };
        topics.into_iter().filter_map(remark).collect()
    }
}

fn within(
    setting: &Setting,
    levels: std::ops::RangeInclusive<Level>,
) -> impl Iterator<Item = &Arc<Candidate>> {
    setting.candidates().filter(move |candidate| levels.contains(&candidate.level))
}

/// Values at some levels that the strongest of those levels overrules.
fn overruled(
    setting: &Setting,
    levels: std::ops::RangeInclusive<Level>,
    broker: Option<i32>,
) -> Vec<Remark> {
    let mut candidates = within(setting, levels).filter(|c| c.origin != Origin::Flag);
    let Some(winner) = candidates.next() else { return Vec::new() };
    let mut seen = vec![&winner.value];
    let mut remarks = Vec::new();
    // One dynamic setting over another is ordinary, unless the user brings it up.
    for beaten in candidates.filter(|beaten| beaten.origin != Origin::Disk) {
        // A file against the broker's own word for the same key is `not_running`'s business.
        let rival = beaten.level == winner.level && beaten.key.name == winner.key.name;
        let both_proposed = beaten.is_proposed() && winner.is_proposed();
        if seen.contains(&&beaten.value) || (rival && !both_proposed) {
            continue;
        }
        seen.push(&beaten.value);
        remarks.push(beaten.origin.remark(Overruled::Shadowed {
            beaten: beaten.clone(),
            winner: winner.clone(),
            broker,
        }));
    }
    remarks
}

/// A written value at some levels, where the broker is known to have another.
fn not_running(
    setting: &Setting,
    levels: std::ops::RangeInclusive<Level>,
    topic: Option<&str>,
) -> Option<Remark> {
    let written = within(setting, levels).find(|candidate| candidate.is_proposed())?;
    let running = setting.candidates().find(|candidate| {
        !candidate.is_proposed()
            && candidate.origin != Origin::BuiltIn
            && candidate.level <= written.level
    })?;
    // The disk says nothing of static settings, and a report says nothing against another key.
    let comparable = running.level == written.level || running.origin != Origin::Disk;
    let same_key = running.key.synonym.is_none()
        || running.level < written.level
        || running.key.name == written.key.name;
    if running.value == written.value || !comparable || !same_key {
        return None;
    }
    Some(written.origin.remark(Overruled::NotRunning {
        written: written.clone(),
        running: running.clone(),
        topic: topic.map(str::to_owned),
        is_used: Arc::ptr_eq(written, &setting.winner),
    }))
}

/// Values that Kafka refuses together, if the user gave any of them.
fn conflicts(resolved: &Resolved, topic: Option<&str>) -> Option<Remark> {
    let log = &resolved.log;
    let lags = strict::lag_conflict(log)
        .map(|lags| (["min.compaction.lag.ms", "max.compaction.lag.ms"], lags.message));
    let (keys, why) = lags.or_else(|| tiering_conflict(log))?;
    let winners = keys.iter().chain(&["remote.storage.enable"]).filter_map(|key| resolved.get(key));
    let given = winners.map(|setting| &setting.winner).find(|winner| winner.is_proposed())?;
    let is_known = keys.iter().filter_map(|key| resolved.get(key)).all(|it| !it.is_unreadable());
    is_known
        .then(|| given.origin.remark(Invalid::Conflict { topic: topic.map(str::to_owned), why }))
}

fn tiering_conflict(log: &LogConfig) -> Option<([&'static str; 2], String)> {
    if !log.remote_storage_enable {
        return None;
    }
    if log.compact {
        let why = "a topic with remote.storage.enable cannot be compacted";
        return Some((["cleanup.policy", "remote.storage.enable"], why.into()));
    }
    let limits = [
        (["local.retention.ms", "retention.ms"], log.local_retention_ms, log.retention_ms),
        (
            ["local.retention.bytes", "retention.bytes"],
            log.local_retention_bytes,
            log.retention_bytes,
        ),
    ];
    limits.into_iter().filter(|(_, local, _)| *local != -2).find_map(|(keys, local, total)| {
        let rule = if total >= 0 && (local == -1 || local > total) {
            "must not keep more than"
        } else if log.remote_log_copy_disable && local != total {
            "must, under remote.log.copy.disable, equal"
        } else {
            return None;
        };
        Some((keys, format!("{} ({local}) {rule} {} ({total})", keys[0], keys[1])))
    })
}

impl Settings {
    /// Adds an unusable value. It replaces an earlier unusable value of the same key.
    pub(super) fn add_unusable(
        &mut self,
        scope: Scope<'_>,
        key: Option<Spelling>,
        origin: Origin,
        fault: Fault,
    ) {
        let name = |key: Option<Spelling>| key.map(|key| key.name);
        let unusable = &mut self.layer(scope).unusable;
        unusable.retain(|old| name(old.key) != name(key));
        unusable.push(Unusable { key, level: scope.level(), origin, fault });
    }

    /// A remark for each unusable value that matters.
    pub(super) fn unusable_values(&self) -> Vec<Remark> {
        let of_topics = self.topics().map(|(name, topic)| (Some(name), &topic.layer));
        let others = self
            .statics
            .values()
            .chain(self.brokers.values())
            .chain([&self.cluster, &self.unnamed_topic]);
        let layers = others.map(|layer| (None, layer)).chain(of_topics);
        let all = layers
            .flat_map(|(topic, layer)| layer.unusable.iter().map(move |it| (topic, layer, it)));
        all.filter_map(|(topic, layer, unusable)| self.remark_on(topic, layer, unusable)).collect()
    }

    fn remark_on(&self, topic: Option<&str>, layer: &Layer, unusable: &Unusable) -> Option<Remark> {
        let Unusable { key, origin, fault, .. } = unusable;
        match fault {
            Fault::Unknown(cause) => {
                let mut rivals = layer.values.iter().chain(&self.flags);
                let is_replaced = key.is_some_and(|key| {
                    rivals.any(|it| it.key.index == key.index && !unusable.hides(it))
                });
                let (topic, key) = (topic.map(str::to_owned), key.map(|key| key.name));
                (!is_replaced)
                    .then(|| origin.remark(Unread::Value { topic, key, cause: cause.clone() }))
            }
            Fault::Refused { value, why } => {
                // `ConfigDef` checks the type and range of every key. Only the retention's minimum
                // is checked later, on whichever of its three keys wins.
                let key = (*key)?;
                let is_stronger =
                    |other: Spelling| other.index == key.index && other.synonym < key.synonym;
                let is_zero = value.as_ref().is_some_and(|value| value.parse() == Ok(0));
                let shared = self.statics.get(&None).into_iter().chain([layer]);
                let is_beaten =
                    shared.flat_map(|layer| &layer.values).any(|it| is_stronger(it.key));
                let is_ignored = is_zero && is_beaten && key.name.starts_with("log.retention.");
                (!is_ignored).then(|| {
                    origin.remark(Invalid::Value {
                        key: key.name,
                        value: value.clone(),
                        why: why.clone(),
                    })
                })
            }
        }
    }
}
