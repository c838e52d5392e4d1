//! Prices and words actions against everything that a command was given.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::wording::Audience;
use super::{Action, Cost, Fix};
use crate::findings::Finding;
use crate::settings::KafkaVersion;
use crate::state::{BrokerView, PartitionView};

/// One partition directory, and the broker that has it.
pub(super) struct Replica<'a> {
    pub node: &'a BrokerView<'a>,
    pub log: PartitionView<'a>,
}

/// Knows what an action would do to these brokers. It does no work until an action needs it.
pub struct Advisor<'a> {
    nodes: &'a [BrokerView<'a>],
    replicas_by_topic: OnceLock<HashMap<&'a str, Vec<Replica<'a>>>>,
    /// Every partition of a topic proposes the same change to the topic.
    costs: Mutex<HashMap<Action, Cost>>,
}

impl<'a> Advisor<'a> {
    /// An advisor for these brokers. Without any, a change that can delete records has an unknown
    /// loss.
    pub fn new(nodes: &'a [BrokerView<'a>]) -> Self {
        Self { nodes, replicas_by_topic: OnceLock::new(), costs: Mutex::default() }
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
    }

    /// Settles every fix of every finding, and puts the fixes that lose nothing first.
    pub fn settle_all(&self, findings: &mut [Finding]) {
        for finding in findings {
            finding.fixes.iter_mut().for_each(|fix| self.settle(fix));
            finding.fixes.sort_by_key(|fix| fix.risk == super::Risk::LosesData);
        }
    }

    /// A command must work on the oldest broker.
    fn audience(&self) -> Audience {
        let versions = self.nodes.iter().map(|node| node.settings.version());
        Audience { version: versions.min().unwrap_or(KafkaVersion::LATEST) }
    }

    fn replicas_by_topic(&self) -> &HashMap<&'a str, Vec<Replica<'a>>> {
        self.replicas_by_topic.get_or_init(|| {
            let mut by_topic = HashMap::<_, Vec<_>>::new();
            for node in self.nodes {
                for log in node.logs_under(&node.settings.without_overrides()) {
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

    /// The directories of one topic, including those that a broker has set aside.
    pub(super) fn replicas_of(&self, topic: &str) -> &[Replica<'a>] {
        self.replicas_by_topic().get(topic).map_or(&[], Vec::as_slice)
    }
}
