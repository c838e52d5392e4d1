//! Values that a file gives and that cannot be used. They stay in their layer, because they matter
//! only if no later or stronger value replaces them.

use super::keys::Spelling;
use super::layers::Layer;
use super::{Candidate, Invalid, Level, Origin, Remark, Scope, Settings, UnknownCause, Unread};

/// A value that is unknown, or that Kafka refuses.
#[derive(Clone, Debug)]
pub(super) struct Unusable {
    /// `None` stands for every key that the layer does not set.
    pub key: Option<Spelling>,
    pub level: Level,
    pub origin: Origin,
    pub fault: Fault,
}

#[derive(Clone, Debug)]
pub(super) enum Fault {
    Unknown(UnknownCause),
    /// `value` is `None` if it could hold a secret. `why` completes the sentence "KEY ...".
    Refused {
        value: Option<String>,
        why: String,
    },
}

impl Unusable {
    /// Whether it is an unknown value that would beat `winner`.
    pub fn hides(&self, winner: &Candidate) -> bool {
        matches!(self.fault, Fault::Unknown(_))
            && match self.key {
                None => {
                    self.level > winner.level
                        && (self.level < Level::Topic || winner.key.key().topic)
                }
                Some(key) if key.index != winner.key.index => false,
                Some(key) => {
                    self.level > winner.level
                        || (self.level == winner.level && key.synonym <= winner.key.synonym)
                }
            }
    }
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
