//! What is wrong with the settings as a whole: refused by this release, overruled, or not running.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::codes::{CONFIG_NOT_RUNNING, INVALID_SETTING, SHADOWED_SETTING};
use super::layers::Layer;
use super::source::Attestation;
use super::{
    Candidate, Level, LogConfig, Origin, Resolved, Setting, Settings, is_internal, strict, value,
};
use crate::base::text::{count, list};
use crate::findings::{Action, Finding, Fix, Severity};

impl Settings {
    /// What is wrong with the settings themselves, as `broker` sees them. Ask once the disk's have
    /// been added.
    pub fn findings(&self, broker: Option<i32>) -> Vec<Finding> {
        let mut findings = self.remarks.clone();
        let values = self.layers().flat_map(|layer| &layer.values).chain(&self.flags);
        findings.extend(values.filter(|value| is_proposed(value)).filter_map(|v| self.refused(v)));

        let inherited = self.resolve(None, broker);
        let broker = broker.or_else(|| self.broker_in_files());
        findings.extend(conflicts(&inherited, None));
        for setting in inherited.all() {
            findings.extend(overruled(setting, Level::Static..=Level::SetOnBroker, broker));
            findings.extend(not_running(setting, Level::Static..=Level::Broker, None));
        }
        findings.extend(self.overridden_by_topics(&inherited));

        let proposes = |layer: &Layer| layer.values.iter().any(|value| is_proposed(value));
        let shared_conflict = conflicts(&inherited, None).is_some();
        for (name, _) in self.topics().filter(|(_, t)| self.has_overrides() || proposes(&t.layer)) {
            let resolved = self.resolve(Some(name), broker);
            findings.extend(conflicts(&resolved, Some(name)).filter(|_| !shared_conflict));
            for setting in resolved.all() {
                findings.extend(overruled(setting, Level::Topic..=Level::Topic, broker));
                findings.extend(not_running(setting, Level::Topic..=Level::Topic, Some(name)));
            }
        }
        findings
    }

    /// A value that some release takes, but not this one.
    fn refused(&self, candidate: &Candidate) -> Option<Finding> {
        let (version, key, written) = (self.version(), candidate.key, candidate.written());
        let why = match key.key().removed {
            Some(removed) if version >= removed => format!("was removed in {removed}"),
            // Such a key tunes a feature that the release lacks, and changes no verdict.
            _ if version < key.key().since && !key.key().topic => return None,
            _ if !key.exists_in(version) => "came with a later release".to_owned(),
            _ => value::parse(key, &written, Some(version)).err()?,
        };
        // A broker refuses a value out of range, but passes over a key that it does not know.
        let ignored = key.synonym.is_some() && !key.key().exists_in(version);
        let verb = if ignored { "ignores" } else { "refuses" };
        let mut message = format!("Kafka {version} {verb} {}={written}, which {why}.", key.name);
        let named = self.version_source().is_some();
        if !named {
            message += " That release is assumed: name yours with --kafka-version.";
        }
        let severity = if named && !ignored { Severity::Error } else { Severity::Warning };
        Some(candidate.origin.mark(Finding::new(&INVALID_SETTING, severity, message)))
    }

    /// Broker values of the user's that some topics do not inherit.
    fn overridden_by_topics(&self, inherited: &Resolved) -> Vec<Finding> {
        let mut topics: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (name, topic) in self.topics().filter(|(name, _)| !is_internal(name)) {
            for own in &topic.layer.values {
                let Some(setting) = inherited.get(own.key.name) else { continue };
                let given = is_proposed(&setting.winner) && setting.winner.level < Level::Topic;
                if given && !own.may_be_inherited() && own.value != setting.value() {
                    topics.entry(own.key.name).or_default().push(name);
                }
            }
        }
        let finding = |(key, mut names): (&str, Vec<&str>)| {
            let beaten = &inherited.get(key)?.winner;
            names.dedup();
            let message = format!(
                "{} does not reach {} with a {key} override: {}.",
                stated(beaten),
                count(names.len(), "topic"),
                list(&names, 4)
            );
            Some(beaten.origin.mark(Finding::new(&SHADOWED_SETTING, Severity::Info, message)))
        };
        topics.into_iter().filter_map(finding).collect()
    }
}

/// Whether the user gave a value that no broker is known to have accepted.
fn is_proposed(candidate: &Candidate) -> bool {
    candidate.origin == Origin::Flag || candidate.origin.standing() == Some(Attestation::Written)
}

/// `log.retention.hours=72 (3d)`.
fn stated(candidate: &Candidate) -> String {
    let (written, human) = (candidate.written(), candidate.human());
    let gloss = if human == written { String::new() } else { format!(" ({human})") };
    format!("{}={written}{gloss}", candidate.key.name)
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
) -> Vec<Finding> {
    let mut candidates = within(setting, levels).filter(|c| c.origin != Origin::Flag);
    let Some(winner) = candidates.next() else { return Vec::new() };
    let mut seen = vec![&winner.value];
    let mut findings = Vec::new();
    // One dynamic setting over another is ordinary, unless the user brings it up.
    for beaten in candidates.filter(|beaten| beaten.origin != Origin::Disk) {
        // A file against the broker's own word for the same key is `not_running`'s business.
        let rival = beaten.level == winner.level && beaten.key.name == winner.key.name;
        let both_proposed = is_proposed(beaten) && is_proposed(winner);
        if seen.contains(&&beaten.value) || (rival && !both_proposed) {
            continue;
        }
        seen.push(&beaten.value);
        let message = format!(
            "{} has no effect. {} beats it, as the {}.",
            stated(beaten),
            stated(winner),
            winner.source.replace(&format!(" {}", winner.key.name), "")
        );
        let surprising = is_proposed(beaten) && !beaten.key.key().is_a_default(&beaten.value);
        let severity = if surprising { Severity::Warning } else { Severity::Info };
        let finding = Finding::new(&SHADOWED_SETTING, severity, message);
        findings.push(
            beaten.origin.mark(finding).with_fix(surprising.then(|| way_out(winner, broker))),
        );
    }
    findings
}

fn way_out(winner: &Candidate, broker: Option<i32>) -> Fix {
    let name = winner.key.name;
    let risk = if name.contains("retention") {
        " If that keeps less, the next check deletes the rest."
    } else {
        ""
    };
    let summary = format!("If the other value is the one you want, remove {name}.{risk}");
    match (winner.level, broker) {
        (Level::Cluster, _) => Fix::new(summary, Action::alter_brokers(None, name, None)),
        (Level::Broker, Some(_)) => Fix::new(summary, Action::alter_brokers(broker, name, None)),
        _ => Fix::advice(summary),
    }
}

/// A written value at some levels, where the broker is known to have another.
fn not_running(
    setting: &Setting,
    levels: std::ops::RangeInclusive<Level>,
    topic: Option<&str>,
) -> Option<Finding> {
    let written = within(setting, levels).find(|candidate| is_proposed(candidate))?;
    let running = setting.candidates().find(|candidate| {
        !is_proposed(candidate)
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
    let topic = topic.map_or(String::new(), |topic| format!(" for {topic}"));
    let used =
        if Arc::ptr_eq(written, &setting.winner) { " The file's value is used here." } else { "" };
    let message = format!(
        "{}{topic} is not what the broker has, which is {}: {}.{used}",
        stated(written),
        running.human(),
        running.source
    );
    let severity = if written.level == Level::Static { Severity::Warning } else { Severity::Info };
    Some(written.origin.mark(Finding::new(&CONFIG_NOT_RUNNING, severity, message)))
}

/// Values that Kafka refuses together, if the user gave any of them.
fn conflicts(resolved: &Resolved, topic: Option<&str>) -> Option<Finding> {
    let log = &resolved.log;
    let lags = strict::lag_conflict(log)
        .map(|lags| (["min.compaction.lag.ms", "max.compaction.lag.ms"], lags.message));
    let (keys, why) = lags.or_else(|| tiering_conflict(log))?;
    let winners = keys.iter().chain(&["remote.storage.enable"]).filter_map(|key| resolved.get(key));
    let given = winners.map(|setting| &setting.winner).find(|winner| is_proposed(winner))?;
    let topic = topic.map_or(String::new(), |topic| format!(" for {topic}"));
    let message = format!("Kafka refuses these settings{topic}: {why}.");
    Some(given.origin.mark(Finding::new(&INVALID_SETTING, Severity::Error, message)))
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
