//! Before and after: which topics a change touches, and what it deletes at once.

use serde::Serialize;

use super::broker::BrokerPlan;
use super::stored::Deleted;
use super::topic::TopicPlan;
use super::workload::Topic;
use crate::base::amount::Amount;
use crate::findings::traps::about;
use crate::findings::{Code, Finding, Severity};
use crate::rules::steady::Retention;
use crate::settings::{Level, Setting};

/// Raised by [`TopicChange::finding`].
pub const CHANGE_DELETES_DATA: Code = Code {
    name: "change-deletes-data",
    summary: "A change deletes records that are on disk today",
    meaning: "A lower retention limit applies to the records already written: the next check \
              deletes every segment beyond it, and raising the limit again brings nothing back. \
              Removing an override, adding delete or compact to the policy, or removing a topic \
              can do the same.",
    action: "Make sure that no consumer still needs those records. Lower a limit in steps to \
             spread the deletion.",
};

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
    /// In a comparison of two folders, the findings that were there before, and so fail nothing.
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
    /// What the next check deletes beyond what it would have anyway. `None` unless a disk shows it.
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

/// Records that are gone for good.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Loss {
    pub cause: Cause,
    /// On the disks that were read; or else estimated from the rate, for one copy of the topic.
    pub bytes: Option<Amount>,
}

/// How a change loses records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Retention,
    Compaction,
    TopicRemoved,
}

/// A topic and its figures on one side of a change.
pub type Side<'a> = (&'a Topic, &'a TopicPlan);

impl TopicChange {
    /// `None` if nothing that Kafka acts on differs.
    pub fn of(old: Option<Side<'_>>, new: Option<Side<'_>>) -> Option<Self> {
        let name = old.or(new)?.0.name.clone();
        let bare = |kind| Self {
            name,
            kind,
            settings: Vec::new(),
            deleted_at_once: None,
            loss: None,
            before: None,
        };
        let Some((old_topic, before)) = old else { return Some(bare(Kind::Added)) };
        let Some((new_topic, after)) = new else {
            let held = before.measured.iter().map(|replica| Amount::from(replica.log_bytes_now));
            let bytes =
                if before.measured.is_empty() { floor_bytes(before) } else { Some(held.sum()) };
            let loss = Some(Loss { cause: Cause::TopicRemoved, bytes });
            return Some(Self { loss, before: Some(before.clone()), ..bare(Kind::Removed) });
        };
        let settings = setting_changes(old_topic, new_topic);
        if settings.is_empty() {
            return None;
        }
        let pairs = after.measured.iter().zip(&before.measured);
        let deleted = pairs.map(|(after, before)| after.due.beyond(before.due));
        let same_age = after.config.retention_ms == before.config.retention_ms
            && after.config.delete == before.config.delete;
        let told = !after.measured.is_empty()
            && (same_age || after.measured.iter().all(|replica| replica.dated));
        let deleted_at_once = told.then(|| deleted.sum());
        let loss = loss(before, after, deleted_at_once);
        Some(Self {
            settings,
            deleted_at_once,
            loss,
            before: Some(before.clone()),
            ..bare(Kind::Changed)
        })
    }

    /// What is lost, as a sentence without the topic's name.
    pub fn loss_text(&self, after: Option<&TopicPlan>) -> Option<String> {
        let (loss, before) = self.loss.zip(self.before.as_ref())?;
        let size = loss.bytes.map(Amount::size);
        let history = |plan: &TopicPlan| {
            plan.history_at_best_ms()
                .get()
                .map_or("unlimited".into(), |ms| Amount::from(ms).duration())
        };
        Some(match (loss.cause, self.deleted_at_once, after) {
            (Cause::Compaction, ..) => {
                "Compaction removes every value that a later one overwrites.".to_owned()
            }
            (Cause::TopicRemoved, ..) | (.., None) => format!(
                "Its definition is removed. If that deletes the topic, all its records go{}.",
                size.map_or(String::new(), |size| format!(" ({size})"))
            ),
            (_, Some(deleted), Some(_))
                if deleted.segments > 0 && before.partition.tiered.is_none() =>
            {
                format!(
                    "The next retention check deletes {}, in {}.",
                    deleted.bytes.size(),
                    deleted.text(),
                )
            }
            (.., Some(after)) if history(before) == history(after) => {
                "A lower size limit deletes whatever lies beyond it, which takes a rate to tell."
                    .to_owned()
            }
            (.., Some(after)) => format!(
                "History falls from {} to {}, and the next check deletes what is older{}.",
                history(before),
                history(after),
                size.map_or(String::new(), |size| format!(": about {size} at this rate")),
            ),
        })
    }

    /// The finding for its loss, if it has one.
    pub fn finding(&self, after: Option<&TopicPlan>) -> Option<Finding> {
        let message = about(self.name.as_deref(), &self.loss_text(after)?);
        let finding = Finding::new(&CHANGE_DELETES_DATA, Severity::Warning, message);
        Some(Finding { bytes: self.loss?.bytes.and_then(Amount::get), ..finding })
    }
}

/// What one copy of a topic holds at its floor.
fn floor_bytes(plan: &TopicPlan) -> Option<Amount> {
    let written = Amount::near(plan.mean_bytes_per_ms * plan.history_ms.float()) * plan.partitions;
    Some(written).filter(|bytes| plan.partition.traffic.is_some() && bytes.is_bounded())
}

fn loss(before: &TopicPlan, after: &TopicPlan, deleted: Option<Deleted>) -> Option<Loss> {
    let [old, new] = [before, after].map(|plan| Retention::total(&plan.config, None).limits);
    let lowered =
        Amount::from(new.ms) < old.ms.into() || Amount::from(new.bytes) < old.bytes.into();
    // The local disk shows only a part of a tiered topic.
    let by_retention = match (deleted.filter(|_| !new.tiered), after.partition.traffic) {
        (Some(deleted), _) => (deleted.bytes > Amount::ZERO).then_some(Some(deleted.bytes)),
        (None, Some(traffic)) if !traffic.is_idle() && after.history_ms >= before.history_ms => {
            None
        }
        (None, _) => {
            let both = floor_bytes(before).zip(floor_bytes(after));
            lowered.then(|| {
                both.map(|(old, new)| old.saturating_sub(new)).filter(|bytes| *bytes > Amount::ZERO)
            })
        }
    };
    let compacted = after.config.compact && !before.config.compact;
    let by_compaction = compacted.then_some(Loss { cause: Cause::Compaction, bytes: None });
    by_retention.map(|bytes| Loss { cause: Cause::Retention, bytes }).or(by_compaction)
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

/// Splits the findings about one topic or broker into the new ones and those that were there
/// before. A finding is old if one of its kind, at least as grave, was there, whatever its figures.
pub fn split_new(mut before: Vec<Finding>, after: Vec<Finding>) -> (Vec<Finding>, Vec<Finding>) {
    let mut take = |finding: &Finding, same_words: bool| {
        let matches = |old: &Finding| {
            old.code == finding.code
                && old.severity >= finding.severity
                && (!same_words || old.message == finding.message)
        };
        before.iter().position(matches).map(|index| before.swap_remove(index)).is_some()
    };
    let (mut existing, rest): (Vec<_>, Vec<_>) = after.into_iter().partition(|f| take(f, true));
    let (reworded, new): (Vec<_>, Vec<_>) = rest.into_iter().partition(|f| take(f, false));
    existing.extend(reworded);
    (new, existing)
}
