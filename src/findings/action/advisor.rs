//! Prices and words actions against everything that a command was given.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::wording::Audience;
use super::{Action, Cost, Fix, Fixes, archived};
use crate::findings::Finding;
use crate::settings::{Release, Resolved, Settings};
use crate::state::{BrokerView, PartitionView};

/// One partition directory, and the broker that has it.
pub(super) struct Replica<'a> {
    pub node: &'a BrokerView<'a>,
    pub log: PartitionView<'a>,
}

/// Knows what an action would do to these brokers. It does no work until an action needs it.
pub struct Advisor<'a> {
    nodes: &'a [BrokerView<'a>],
    /// The settings in force, if no broker has them.
    settings: Option<&'a Settings>,
    /// The settings that the brokers still run with, if those above are only proposed.
    pub(super) deployed: Option<&'a Settings>,
    replicas_by_topic: OnceLock<HashMap<&'a str, Vec<Replica<'a>>>>,
    /// Every partition of a topic proposes the same change to the topic.
    costs: Mutex<HashMap<Action, Cost>>,
}

impl<'a> Advisor<'a> {
    /// An advisor for these brokers. Without any, a change that can delete records has an unknown
    /// loss.
    pub fn new(nodes: &'a [BrokerView<'a>]) -> Self {
        let (replicas_by_topic, costs) = Default::default();
        Self { nodes, settings: None, deployed: None, replicas_by_topic, costs }
    }

    /// Gives the settings in force, for a command that may have read only config files.
    pub fn with_settings(self, settings: &'a Settings) -> Self {
        Self { settings: Some(settings), ..self }
    }

    /// Gives the settings from before a change that is under review. An edit to that change deletes
    /// nothing if it keeps at least as much as they do.
    pub fn with_deployed(self, deployed: Option<&'a Settings>) -> Self {
        Self { deployed, ..self }
    }

    fn settings(&self) -> Option<&'a Settings> {
        self.nodes.first().map(|node| &node.settings).or(self.settings)
    }

    /// The settings in force on a topic, or on a topic without overrides.
    pub(super) fn settings_of(&self, topic: Option<&str>) -> Resolved {
        match self.settings() {
            Some(settings) if settings.has_overrides() => {
                settings.without_overrides().resolve(topic, None)
            }
            Some(settings) => settings.resolve(topic, None),
            None => Settings::default().resolve(topic, None),
        }
    }

    /// What `action` destroys, on every replica and in both tiers.
    pub fn cost(&self, action: &Action) -> Cost {
        let mut costs = self.costs.lock().unwrap_or_else(PoisonError::into_inner);
        costs.entry(action.clone()).or_insert_with(|| Cost::of(action, self)).clone()
    }

    /// Fills in a fix's risk, loss and command.
    pub fn settle(&self, fix: &mut Fix) {
        let Some(action) = fix.action.clone() else { return };
        fix.set_cost(&self.cost(&action));
        fix.set_wording(action.wording(&self.audience()));
        archived::adapt(fix, self.nodes.iter().map(|node| node.capture));
    }

    /// Settles every fix of every finding, and puts the fixes that lose nothing first. It drops a
    /// fix that would cut the retention of a protected topic, or that the brokers are too old for.
    pub fn settle_all(&self, findings: &mut [Finding]) {
        let audience = self.audience();
        let is_allowed = |it: &Action| audience.supports(it) && !self.cuts_protected_topic(it);
        let settled = |old: &Fixes| {
            let allowed = old.iter().filter(|fix| fix.action.as_ref().is_none_or(is_allowed));
            let mut fixes: Vec<Fix> = allowed.cloned().collect();
            fixes.iter_mut().for_each(|fix| self.settle(fix));
            fixes.sort_by_key(|fix| fix.risk == super::Risk::LosesData);
            fixes.shrink_to_fit();
            Fixes::from(fixes)
        };
        // The old list is kept, so that no other list can take its identity.
        let mut shared = HashMap::new();
        for Finding { fixes, .. } in findings.iter_mut().filter(|it| !it.fixes.is_empty()) {
            *fixes = if fixes.is_shared() {
                let entry = shared.entry(fixes.identity());
                entry.or_insert_with(|| (fixes.clone(), settled(fixes))).1.clone()
            } else {
                settled(fixes)
            };
        }
    }

    /// A command must work on the oldest broker.
    fn audience(&self) -> Audience<'a> {
        let all = self.nodes.iter().map(|node| &node.settings).chain(self.settings);
        let releases = all.map(Settings::release).filter(|release| *release != Release::ANY);
        Audience { release: releases.min_by_key(|it| it.oldest), settings: self.settings() }
    }

    fn replicas_by_topic(&self) -> &HashMap<&'a str, Vec<Replica<'a>>> {
        self.replicas_by_topic.get_or_init(|| {
            let mut by_topic = HashMap::<_, Vec<_>>::new();
            for node in self.nodes {
                for log in node.logs_in_force() {
                    by_topic.entry(log.topic()).or_default().push(Replica { node, log });
                }
            }
            by_topic
        })
    }

    /// Every partition directory in the input, under the settings in force.
    pub(super) fn replicas(&self) -> impl Iterator<Item = &Replica<'a>> {
        self.replicas_by_topic().values().flatten()
    }

    /// The replicas of one topic that brokers serve.
    pub(super) fn served_replicas_of(
        &self,
        topic: &str,
    ) -> impl Iterator<Item = &Replica<'a>> + use<'_, 'a> {
        self.replicas_by_topic().get(topic).into_iter().flatten().filter(|it| it.log.is_served())
    }
}
