//! Works out the old value of each changed setting, from the earlier events of the same source.

use std::collections::{BTreeMap, HashMap};

use super::event::Kind;
use crate::base::units::SECOND;
use crate::model::history::{Change, Event};

/// A broker applies a new topic's settings within this time of its creation.
const CREATION_MS: i64 = 5 * SECOND;

/// The settings of one topic, of one broker, or of all brokers.
#[derive(Default)]
struct Owner {
    /// `None` is known not to be set.
    values: BTreeMap<String, Option<String>>,
    /// A key that is not in `values` is not set.
    is_whole: bool,
    created_ms: Option<i64>,
}

/// The settings that one source has shown so far.
#[derive(Default)]
pub struct Configs(HashMap<(Option<String>, Option<i32>), Owner>);

impl Configs {
    /// Takes in the next event, and returns the changes of settings that it stands for.
    pub fn changes(&mut self, event: &Event) -> Vec<Kind> {
        let key = (event.topic.clone(), event.broker);
        let values: Vec<(String, Option<String>)> = match &event.change {
            Change::TopicCreated => {
                // Kafka 3.3 writes a new topic's settings before the topic.
                let owner = self.0.entry(key).or_default();
                (owner.is_whole, owner.created_ms) =
                    (true, Some(event.at_ms).filter(|_| !event.is_restated));
                return Vec::new();
            }
            Change::TopicDeleted => {
                self.0.insert(key, Owner { is_whole: true, ..Owner::default() });
                return Vec::new();
            }
            Change::ConfigSet { key, value } => vec![(key.clone(), value.clone())],
            Change::ConfigsApplied { overrides } => {
                let known = self.0.get(&key).into_iter().flat_map(|owner| owner.values.keys());
                let mut values: BTreeMap<_, _> = known.map(|key| (key.clone(), None)).collect();
                values.extend(
                    overrides.iter().map(|(key, value)| (key.clone(), Some(value.clone()))),
                );
                values.into_iter().collect()
            }
            _ => return Vec::new(),
        };
        let owner = self.0.entry(key).or_default();
        let at_creation = owner.created_ms.is_some_and(|at_ms| {
            event.at_ms.saturating_sub(at_ms) < CREATION_MS && !owner.has_changed(&values)
        });
        let mut changes = Vec::new();
        for (key, new) in values {
            let old =
                owner.values.insert(key.clone(), new.clone()).or(owner.is_whole.then_some(None));
            if !event.is_restated && old.as_ref() != Some(&new) {
                changes.push(Kind::ConfigChanged {
                    key,
                    is_old_known: old.is_some(),
                    old: old.flatten(),
                    new,
                    at_creation,
                });
            }
        }
        owner.is_whole |= matches!(event.change, Change::ConfigsApplied { .. });
        changes
    }
}

impl Owner {
    /// Whether any of `values` replaces one that was set.
    fn has_changed(&self, values: &[(String, Option<String>)]) -> bool {
        values
            .iter()
            .any(|(key, new)| self.values.get(key).is_some_and(|old| old.is_some() && old != new))
    }
}
