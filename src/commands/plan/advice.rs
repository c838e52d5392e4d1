//! The recommended change to one topic, with its effect in words.

use serde::{Serialize, Serializer};

use super::adjust::differences;
use super::goals::Limit;
use super::topic::TopicPlan;
use crate::base::amount::Amount;
use crate::base::text::list;
use crate::findings::traps::{UNNAMED, about};
use crate::findings::{Action, Fix};
use crate::rules::retention::Limits;

/// The change to one topic.
#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    pub name: Option<String>,
    /// Keys and their new values.
    #[serde(serialize_with = "as_map")]
    pub config: Vec<(&'static str, String)>,
    #[serde(flatten)]
    pub fix: Fix,
    /// The topic keeps its records for less time than before.
    pub shortens_retention: bool,
    /// The disk that all its replicas no longer need.
    pub saved_bytes: Amount,
}

fn as_map<S: Serializer>(
    pairs: &[(&'static str, String)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Advice {
    /// The change from `old` to `new`, if their settings differ.
    pub fn of(old: &TopicPlan, new: &TopicPlan) -> Option<Self> {
        let config = Some(differences(&old.config, &new.config)).filter(|it| !it.is_empty())?;
        let size_limit = |plan: &TopicPlan| Amount::from(Limits::total(&plan.config).bytes);
        let shortens_retention = new.history_at_best_ms() < old.history_at_best_ms()
            || size_limit(new) < size_limit(old);
        let disk = |plan: &TopicPlan| {
            plan.partition.footprint.sparse_bytes() * plan.partitions * plan.replicas
        };
        let saved_bytes = disk(old).saturating_sub(disk(new));

        let steps = config.iter().map(|(key, value)| match value.parse::<i64>() {
            Ok(ms @ 0..) if key.ends_with(".ms") => {
                format!("{key} to {}", Amount::from(ms).duration())
            }
            Ok(bytes @ 0..) => format!("{key} to {}", Amount::from(bytes).size()),
            _ => format!("{key} to {value}"),
        });
        let gone = new.gone_after_ms().duration();
        let effect = if old.misses(Limit::Deadline) && new.only_compacted() {
            format!(" An erased value is then gone within {gone}, if writes continue.")
        } else if old.misses(Limit::Deadline) {
            format!(" Records then stay on disk at most {gone}.")
        } else if saved_bytes > Amount::ZERO && saved_bytes.is_bounded() {
            format!(" Saves {} across the cluster.", saved_bytes.size())
        } else {
            String::new()
        };
        let summary = about(new.name.as_deref(), &format!("Set {}.{effect}", list(steps, 9)));
        let changes = config.iter().map(|(key, value)| (*key, Some(value.clone())));
        let fix =
            Fix::new(summary, Action::alter_topic(new.name.as_deref().unwrap_or(UNNAMED), changes));
        Some(Self { name: new.name.clone(), config, fix, shortens_retention, saved_bytes })
    }
}
