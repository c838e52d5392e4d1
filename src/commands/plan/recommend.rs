//! Planning backwards: settings that meet every limit, or the limits that collide.
//!
//! Each candidate is planned like any other settings, so a recommendation is checked, not derived.

use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::adjust::{Choice, Cut, adjusted, differences};
use super::broker::{BrokerPlan, Sizing};
use super::goals::{Goals, Limit};
use super::topic::TopicPlan;
use super::workload::{Topic, Workload};
use crate::base::amount::Amount;
use crate::base::text::list;
use crate::findings::traps::{UNNAMED, about};
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::rules::steady::{Retention, USUAL_MAX_MAPS};
use crate::settings::LogConfig;

/// Raised by [`recommend`].
pub const LIMITS_COLLIDE: Code = Code {
    name: "limits-collide",
    summary: "No topic settings were found that meet all the limits together",
    meaning: "The limits that the finding names cannot be met at once, at this rate and with \
              these partitions and brokers. Dropping any one of them makes the rest possible. The \
              search varies retention, segment sizes and compaction lags, and keeps at least a \
              minute of history.",
    action: "Relax one of the limits, or change what topic settings cannot: the brokers, the \
             replicas, the rate, or the broker's log.retention.check.interval.ms.",
};

/// Halvings of the range of history, which leave about 1% of it.
const SEARCH_STEPS: usize = 11;
/// A topic is left alone at first if another needs this many times more.
const LIGHT: u64 = 20;

/// Settings that meet the limits.
#[derive(Clone, Debug, Serialize)]
pub struct Recommendation {
    /// The topics to change.
    pub topics: Vec<Advice>,
    /// The busiest broker after the changes.
    pub broker: BrokerPlan,
    /// The sets of limits that no settings meet together. The topics that they concern are left out.
    pub collisions: Vec<Collision>,
}

/// The change to one topic.
#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    pub name: Option<String>,
    /// Keys and their new values.
    #[serde(serialize_with = "as_map")]
    pub config: Vec<(&'static str, String)>,
    #[serde(flatten)]
    pub fix: Fix,
}

fn as_map<S: Serializer>(
    pairs: &[(&'static str, String)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

/// Limits that cannot be met together.
#[derive(Clone, Debug, Serialize)]
pub struct Collision {
    /// The topic, unless the limits collide on a broker.
    pub topic: Option<String>,
    pub limits: Vec<Limit>,
    pub message: String,
}

impl Collision {
    /// As a finding.
    pub fn finding(&self) -> Finding {
        Finding::new(&LIMITS_COLLIDE, Severity::Error, &self.message)
    }
}

/// Recommends settings, unless `sizing` already meets every limit. Only the topics that `open`
/// accepts are changed.
pub fn recommend(
    workload: &Workload,
    sizing: &Sizing,
    goals: &Goals,
    open: impl Fn(&Topic) -> bool,
) -> Option<Recommendation> {
    let open: Vec<_> =
        workload.topics.iter().map(|topic| !topic.is_internal() && open(topic)).collect();
    let missed =
        sizing.topics.iter().zip(&open).any(|(topic, open)| *open && topic_misses(goals, topic));
    if !missed && brokers_fit(goals, sizing) {
        return None;
    }
    let mut search = Search { workload, sizing, open };
    let mut collisions = search.close_hopeless_topics(goals);
    let Some(found) = search.best(goals) else {
        collisions.push(search.broker_collision(goals));
        return Some(Recommendation {
            topics: Vec::new(),
            broker: sizing.busiest().clone(),
            collisions,
        });
    };
    let topics = sizing.topics.iter().zip(&found.topics).filter_map(|(old, new)| advice(old, new));
    Some(Recommendation { topics: topics.collect(), broker: found.busiest().clone(), collisions })
}

fn topic_misses(goals: &Goals, topic: &TopicPlan) -> bool {
    Limit::OF_TOPICS.iter().any(|limit| goals.missed_by_topic(*limit, topic))
}

fn brokers_fit(goals: &Goals, sizing: &Sizing) -> bool {
    let fits =
        |broker| !Limit::OF_BROKERS.iter().any(|limit| goals.missed_by_broker(*limit, broker));
    sizing.brokers.iter().all(fits)
}

/// Drops every limit without which the rest are still not `possible`.
fn colliding(goals: &Goals, possible: impl Fn(&Goals) -> bool) -> Goals {
    goals.limits().fold(*goals, |left, limit| {
        if possible(&left.without(limit)) { left } else { left.without(limit) }
    })
}

fn flags(goals: &Goals) -> String {
    let together = if goals.limits().count() > 1 { " together" } else { "" };
    format!("{}{together}", list(goals.limits().map(|limit| goals.flag(limit)), 6))
}

struct Search<'a> {
    workload: &'a Workload,
    /// The figures under today's settings.
    sizing: &'a Sizing,
    /// For each topic, whether it may be changed.
    open: Vec<bool>,
}

impl Search<'_> {
    /// Takes out the topics that cannot meet their own limits, so that the others still get advice.
    fn close_hopeless_topics(&mut self, goals: &Goals) -> Vec<Collision> {
        let mut collisions = Vec::new();
        for (topic, open) in self.workload.topics.iter().zip(&mut self.open) {
            let at_best = |goals: &Goals| {
                let config =
                    adjusted(&topic.settings.log, topic.busiest(goals.skew), goals, Choice::NONE);
                TopicPlan::of(topic, &config, goals, self.workload.now_ms)
            };
            let possible = |goals: &Goals| !topic_misses(goals, &at_best(goals));
            if *open && !possible(goals) {
                *open = false;
                let left = colliding(goals, possible);
                let message = format!(
                    "No settings meet {}: {}.",
                    flags(&left),
                    why_hopeless(&at_best(&left), &left)
                );
                collisions.push(Collision {
                    topic: topic.name.clone(),
                    limits: left.limits().collect(),
                    message: about(topic.name.as_deref(), &message),
                });
            }
        }
        collisions
    }

    /// Plans `choice` for the topics in `chosen`, and only their own limits for the others.
    fn attempt(&self, goals: &Goals, choice: Choice, chosen: &[bool]) -> Sizing {
        let config = |(index, topic): (usize, &Topic)| {
            let choice = if chosen[index] { choice } else { Choice::NONE };
            let (own, load) = (&topic.settings.log, topic.busiest(goals.skew));
            if self.open[index] { adjusted(own, load, goals, choice) } else { *own }
        };
        let configs: Vec<LogConfig> =
            self.workload.topics.par_iter().enumerate().map(config).collect();
        Sizing::under(self.workload, &configs, goals)
    }

    fn fitting(&self, goals: &Goals, choice: Choice, chosen: &[bool]) -> Option<Sizing> {
        let sizing = self.attempt(goals, choice, chosen);
        let missed =
            sizing.topics.iter().zip(&self.open).any(|(t, open)| *open && topic_misses(goals, t));
        let reckless = matches!(choice.cut, Cut::AtLeast(_))
            && goals.max_maps.is_none()
            && self.exhausts_maps(&sizing);
        (!missed && !reckless && brokers_fit(goals, &sizing)).then_some(sizing)
    }

    /// Saving disk with smaller segments must not take a broker past the usual limit on maps.
    fn exhausts_maps(&self, sizing: &Sizing) -> bool {
        let most =
            |sizing: &Sizing| sizing.brokers.iter().filter_map(|b| b.needs(Limit::MaxMaps)).max();
        most(sizing) > most(self.sizing).max(Some(USUAL_MAX_MAPS.into()))
    }

    /// The settings that keep the most history: by changing the heavy topics, or failing that, all.
    fn best(&self, goals: &Goals) -> Option<Sizing> {
        let heavy = self.heavy(goals);
        let everything = || (heavy != self.open).then(|| self.best_for(goals, &self.open))?;
        self.best_for(goals, &heavy).or_else(everything)
    }

    fn best_for(&self, goals: &Goals, chosen: &[bool]) -> Option<Sizing> {
        let fitting = |cut, history| self.fitting(goals, Choice { cut, history }, chosen);
        if let Some(lossless) = cuts(goals).find_map(|cut| fitting(cut, 1.0)) {
            return Some(lossless);
        }
        let mut best: Option<(f64, Sizing)> = None;
        for cut in cuts(goals) {
            // A bolder cut has to earn its place with clearly more history.
            let mut low = best.as_ref().map_or(0.0, |(history, _)| history + 0.02);
            let Some(mut found) = fitting(cut, low) else { continue };
            let mut high = 1.0;
            for _ in 0..SEARCH_STEPS {
                let middle = (low + high) / 2.0;
                match fitting(cut, middle) {
                    Some(sizing) => (low, found) = (middle, sizing),
                    None => high = middle,
                }
            }
            best = Some((low, found));
        }
        best.map(|(_, sizing)| sizing)
    }

    /// The open topics that take a fair part of what the brokers lack.
    fn heavy(&self, goals: &Goals) -> Vec<bool> {
        let lacks =
            |limit| self.sizing.brokers.iter().any(|broker| goals.missed_by_broker(limit, broker));
        let weight = |topic: &TopicPlan| match lacks(Limit::Disk) {
            true => topic.peak_disk_bytes,
            false => topic.partition.segments_per_partition.max * topic.partitions * topic.replicas,
        };
        let weights: Vec<Amount> = self.sizing.topics.iter().map(weight).collect();
        let most =
            weights.iter().copied().filter(|weight| weight.is_bounded()).max().unwrap_or_default();
        weights
            .iter()
            .zip(&self.open)
            .map(|(weight, open)| *open && *weight * LIGHT >= most)
            .collect()
    }

    fn broker_collision(&self, goals: &Goals) -> Collision {
        let leanest = |cut| Choice { cut, history: 0.0 };
        let possible = |goals: &Goals| {
            cuts(goals).any(|cut| self.fitting(goals, leanest(cut), &self.open).is_some())
        };
        let left = colliding(goals, possible);
        let mut message = format!("No settings meet {}.", flags(&left));
        if let Some(limit) = Limit::OF_BROKERS.into_iter().find(|limit| left.get(*limit).is_some())
        {
            let rest = left.without(limit);
            let attempts =
                cuts(&left).filter_map(|cut| self.fitting(&rest, leanest(cut), &self.open));
            let need = |broker: &BrokerPlan| {
                Amount::from(broker.needs(limit).filter(|_| broker.growing_topics.is_empty()))
            };
            let least = attempts.filter_map(|sizing| sizing.brokers.iter().map(need).max()).min();
            message += &match (least.filter(|least| least.is_bounded()), limit) {
                (None, _) => " A topic that cannot be trimmed grows without end.".to_owned(),
                (Some(bytes), Limit::Disk) => {
                    format!(" The least that a broker needs is {}.", bytes.size())
                }
                (Some(files), Limit::MaxFiles) => {
                    format!(" The fewest that a broker needs is {} descriptors.", files.number())
                }
                (Some(maps), _) => {
                    format!(" The fewest that a broker needs is {} maps.", maps.number())
                }
            };
        }
        Collision { topic: None, limits: left.limits().collect(), message }
    }
}

/// The segment sizes worth trying, the mildest change first.
fn cuts(goals: &Goals) -> impl Iterator<Item = Cut> + use<> {
    let smaller = goals.disk_bytes.map(|_| [8, 32, 128].map(Cut::AtLeast));
    let larger = goals.max_files.or(goals.max_maps).map(|_| [256, 64, 16, 4, 1].map(Cut::AtMost));
    [Cut::AsIs].into_iter().chain(smaller.into_iter().flatten()).chain(larger.into_iter().flatten())
}

fn why_hopeless(plan: &TopicPlan, goals: &Goals) -> String {
    if let Some(erasure) = plan.partition.compaction.filter(|_| plan.only_compacted()) {
        let why = erasure
            .unbounded_because
            .map_or("writes are too rare to close a segment in time", |why| why.cause());
        let unknown = if plan.partition.traffic.is_none() {
            "If writes never stop, give their --rate. "
        } else {
            ""
        };
        return format!(
            "{why}. {unknown}If old keys may expire, use cleanup.policy=compact,delete"
        );
    }
    let fixed = format!(
        "a check interval of {} and a delete delay of {}",
        Retention::total(&plan.config, None).check_ms.duration(),
        Amount::from(plan.config.file_delete_delay_ms).duration()
    );
    match goals.history_ms() {
        _ if plan.config.compact && !plan.config.cleaner_enable => {
            "log.cleaner.enable is false".into()
        }
        Amount::ZERO => format!("{fixed} leave no time for anything else"),
        kept_ms => format!(
            "a record that is kept for {} then still waits for its segment to close, {fixed}",
            kept_ms.duration()
        ),
    }
}

fn advice(old: &TopicPlan, new: &TopicPlan) -> Option<Advice> {
    let config = differences(&old.config, &new.config);
    if config.is_empty() {
        return None;
    }
    let (gone_ms, history_ms) = (new.gone_after_ms(), new.history_at_best_ms());
    let history = match (history_ms.is_bounded(), new.history_at_worst_ms() < history_ms) {
        (false, true) => "what the size limit allows".to_owned(),
        (false, false) => "all".to_owned(),
        (true, true) => format!("up to {}", history_ms.duration()),
        (true, false) => history_ms.duration(),
    };
    let mut summary = match gone_ms.duration() {
        gone if new.only_compacted() => {
            format!("An erased value is then gone within {gone}, while writes go on.")
        }
        _ if !gone_ms.is_bounded() => format!("That keeps {history} of the history."),
        gone => {
            format!("That keeps {history} of history, and no record stays on disk past {gone}.")
        }
    };
    let size_limit =
        |plan: &TopicPlan| Amount::from(Retention::total(&plan.config, None).limits.bytes);
    if history_ms < old.history_at_best_ms() || size_limit(new) < size_limit(old) {
        summary += " Older records are deleted at the next check, for good.";
    }
    let changes = config.iter().map(|(key, value)| (*key, Some(value.clone())));
    let action = Action::alter_topic(new.name.as_deref().unwrap_or(UNNAMED), changes);
    let fix = Fix::new(about(new.name.as_deref(), &summary), action);
    Some(Advice { name: new.name.clone(), config, fix })
}
