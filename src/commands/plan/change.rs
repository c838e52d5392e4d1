//! Before and after: which topics a change touches, and what it deletes at once.

use serde::Serialize;

use super::broker::BrokerPlan;
use super::goals::Limit;
use super::limits;
use super::loss::{LogsByTopic, Loss};
use super::stored::Deleted;
use super::topic::TopicPlan;
use super::workload::Topic;
use crate::base::amount::Amount;
use crate::findings::plan::{ChangeDeletesData, ChangeRefused, Deletion, RetentionTooShort};
use crate::findings::{Finding, Unchecked};
use crate::rules::alter;
use crate::settings::{Level, Setting};

/// What a change does.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// Those that lose data come first, the most bytes first.
    pub topics: Vec<TopicChange>,
    pub unchanged_topics: usize,
    /// It is a pull request, of which only the changes are reported, and not a what-if.
    pub review: bool,
    /// In the order of the report's brokers.
    pub brokers_before: Vec<BrokerPlan>,
    /// In a review, the findings that the change makes no worse, and that therefore fail nothing.
    pub existing_findings: Vec<Finding>,
}

/// Whether a topic is there before and after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Added,
    Changed,
    Removed,
}

/// What a change does to one topic. Its figures afterwards are among the report's topics.
#[derive(Clone, Debug, Serialize)]
pub struct TopicChange {
    pub name: Option<String>,
    pub kind: Kind,
    pub settings: Vec<SettingChange>,
    /// What the next checks delete beyond what they would have anyway. `None` unless a disk shows it.
    /// Segments and bytes are those on the disks. Each offset counts once, in either tier.
    pub deleted_at_once: Option<Deleted>,
    pub loss: Option<Loss>,
    pub before: Option<TopicPlan>,
}

/// One setting, or `partitions` or `replicas`, before and after.
#[derive(Clone, Debug, Serialize)]
pub struct SettingChange {
    pub key: &'static str,
    /// As Kafka spells it.
    pub from: String,
    pub to: String,
    /// The topic no longer sets it, and inherits `to`.
    pub override_removed: bool,
    /// Both values in human units.
    #[serde(skip)]
    pub human: (String, String),
}

/// A topic and its figures on one side of a change.
pub type Side<'a> = (&'a Topic, &'a TopicPlan);

impl TopicChange {
    /// The disk that the change adds to all replicas of the topic. Negative if it frees disk.
    pub fn added_bytes(&self, after: Option<&TopicPlan>) -> f64 {
        let bytes = |plan: Option<&TopicPlan>| plan.map_or(0.0, |it| it.counted_bytes.float());
        bytes(after) - bytes(self.before.as_ref())
    }

    /// `None` if nothing that Kafka acts on differs.
    pub fn of(
        old: Option<Side<'_>>,
        new: Option<Side<'_>>,
        logs: &LogsByTopic<'_>,
    ) -> Option<Self> {
        let (kind, settings, (deleted_at_once, loss)) = match (old, new) {
            (Some((old, before)), Some((new, after))) => {
                let settings = Some(setting_changes(old, new)).filter(|it| !it.is_empty())?;
                (Kind::Changed, settings, Loss::of_change(before, after, logs))
            }
            (Some((_, before)), None) => {
                (Kind::Removed, Vec::new(), (None, Some(Loss::of_removal(before))))
            }
            (None, _) => (Kind::Added, Vec::new(), (None, None)),
        };
        let (name, before) = (old.or(new)?.0.name.clone(), old.map(|(_, plan)| plan.clone()));
        Some(Self { name, kind, settings, deleted_at_once, loss, before })
    }

    /// The name, for a sentence.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("the topic")
    }

    /// Why Kafka refuses the change, and what the change deletes if the topic `has_data`.
    pub fn findings(&self, [old, new]: [Option<Side<'_>>; 2], has_data: bool) -> Vec<Finding> {
        let topic = self.label();
        let refusals = old.zip(new).map(|((old, _), (new, _))| {
            let counts = alter::of_partitions(old.partitions, new.partitions);
            let counts = counts.filter(|_| old.partitions_known && new.partitions_known);
            [counts, alter::of_settings(&old.settings, &new.settings)]
        });
        let refusals = refusals.into_iter().flatten().flatten();
        let refused = refusals.map(|refusal| Finding::of(&ChangeRefused { topic, refusal }));
        let deletes = self.loss.as_ref().filter(|_| has_data).map(|loss| {
            let finding = Finding::of(&ChangeDeletesData { topic, deletion: &loss.deletion });
            let records = self.deleted_at_once.and_then(|it| it.offsets.get()).filter(|it| *it > 0);
            Finding { bytes: loss.bytes.and_then(Amount::get), records, ..finding }
        });
        let removed = old.filter(|_| new.is_none() && has_data).and_then(|(_, before)| {
            let needed_ms = before.goals.get(Limit::KeepAtLeast)?;
            let limit = &before.goals.flag(Limit::KeepAtLeast);
            let (kept_ms, key) = (Amount::from(0_u64), "Removing the topic");
            Some(Finding::of(&RetentionTooShort {
                topic,
                limit,
                needed_ms,
                kept_ms,
                key,
                spike: None,
            }))
        });
        let placed = |finding| Some(limits::of_topic(new.or(old)?.0, finding));
        refused.chain(deletes).chain(removed).filter_map(placed).collect()
    }

    /// The entry of `unchecked`, if the input does not show all that the change deletes.
    pub fn uncounted(&self) -> Option<Unchecked> {
        let what = format!("the records that {} loses", self.label());
        matches!(self.loss.as_ref()?.deletion, Deletion::Uncounted { .. })
            .then(|| Unchecked::gap(what, "the contents of the remote tier are unknown"))
    }
}

fn setting_changes(old: &Topic, new: &Topic) -> Vec<SettingChange> {
    let own = |setting: &Setting| setting.winner.level >= Level::Topic;
    let changed = |before: &Setting| {
        let after = new.settings.get(before.key().name)?;
        let override_removed = own(before) && !own(after);
        (override_removed || before.value() != after.value()).then(|| SettingChange {
            key: before.key().name,
            from: before.value().to_owned(),
            to: after.value().to_owned(),
            override_removed,
            human: (before.winner.human(), after.winner.human()),
        })
    };
    let counts =
        [("partitions", old.partitions, new.partitions), ("replicas", old.replicas, new.replicas)];
    let counts = counts.into_iter().filter(|(_, from, to)| from != to).map(|(key, from, to)| {
        let (from, to) = (from.to_string(), to.to_string());
        SettingChange { key, human: (from.clone(), to.clone()), from, to, override_removed: false }
    });
    old.settings.governing().filter_map(changed).chain(counts).collect()
}
