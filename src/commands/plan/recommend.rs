//! Planning backwards: settings that meet every limit, or the limits that collide.
//!
//! Each candidate is planned like any other settings, so a recommendation is checked, not derived.

use rayon::prelude::*;
use serde::Serialize;

use super::adjust::{Choice, Cut, adjusted};
use super::advice::Advice;
use super::broker::BrokerPlan;
use super::goals::{Goals, Limit};
use super::projection::Projector;
use super::sizing::Sizing;
use super::topic::TopicPlan;
use super::workload::{Topic, Workload};
use crate::base::amount::Amount;
use crate::base::units::HOUR;
use crate::findings::Finding;
use crate::findings::handles::Handle;
use crate::findings::plan::{LimitsCollide, Obstacle};
use crate::rules::steady::{Retention, USUAL_MAX_MAPS};
use crate::settings::{Certainty, LogConfig};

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

/// Limits that cannot be met together.
#[derive(Clone, Debug, Serialize)]
pub struct Collision {
    /// The topic, unless the limits collide on a broker.
    pub topic: Option<String>,
    pub limits: Vec<Limit>,
    pub message: String,
    /// `None` if the options for more disk already say all that there is to say.
    #[serde(skip)]
    pub finding: Option<Finding>,
}

impl Collision {
    fn new(topic: Option<&str>, goals: &Goals, obstacle: Obstacle) -> Self {
        let limits = goals.limits().map(|limit| goals.flag(limit)).collect();
        let finding = Finding::of(&LimitsCollide { topic, limits, obstacle });
        let (topic, message) = (topic.map(str::to_owned), finding.message.clone());
        Self { topic, limits: goals.limits().collect(), message, finding: Some(finding) }
    }
}

/// Recommends settings, unless `sizing` already meets every limit. Only the topics that `may_change`
/// accepts are changed.
pub fn recommend(
    workload: &Workload,
    sizing: &Sizing,
    projector: &Projector<'_>,
    may_change: impl Fn(&Topic) -> bool,
) -> Option<Recommendation> {
    let goals = projector.goals;
    let is_open = |(topic, plan): (&Topic, &TopicPlan)| {
        let excused = topic_misses(plan) && !topic.policy.allowed.is_empty();
        !plan.internal && plan.settings != Certainty::Unknown && !excused && may_change(topic)
    };
    let open: Vec<_> = workload.topics.iter().zip(&sizing.topics).map(is_open).collect();
    let missed = sizing.topics.iter().zip(&open).any(|(topic, open)| *open && topic_misses(topic));
    let fit = brokers_fit(goals, sizing);
    if !missed && fit {
        return None;
    }
    // The search uses upper bounds, which must not make it cut topics on brokers that fit.
    let only_topics = Limit::OF_BROKERS.into_iter().fold(*goals, Goals::without);
    let mut search = Search { workload, sizing, projector, open };
    let mut collisions = search.close_hopeless_topics(goals);
    let mild = fit.then(|| search.best(&only_topics)).flatten().map(|it| search.replayed(&it));
    let mild = mild.filter(|found| brokers_fit(goals, found));
    let Some(found) = mild.or_else(|| search.best(goals).map(|it| search.replayed(&it))) else {
        collisions.extend(search.broker_collision(goals));
        return Some(Recommendation {
            topics: Vec::new(),
            broker: sizing.busiest().clone(),
            collisions,
        });
    };
    let advice =
        sizing.topics.iter().zip(&found.topics).filter_map(|(old, new)| Advice::of(old, new));
    let mut topics: Vec<_> = advice.collect();
    topics.sort_by_key(|advice| std::cmp::Reverse(advice.saved_bytes));
    Some(Recommendation { topics, broker: found.busiest().clone(), collisions })
}

fn topic_misses(topic: &TopicPlan) -> bool {
    Limit::OF_TOPICS.iter().any(|limit| topic.misses(*limit))
}

fn brokers_fit(goals: &Goals, sizing: &Sizing) -> bool {
    let fits =
        |broker: &BrokerPlan| !Limit::OF_BROKERS.iter().any(|limit| broker.misses(goals, *limit));
    sizing.brokers.iter().all(fits)
}

/// Drops every limit without which the rest are still not `possible`.
fn colliding(goals: &Goals, possible: impl Fn(&Goals) -> bool) -> Goals {
    goals.limits().fold(*goals, |left, limit| {
        if possible(&left.without(limit)) { left } else { left.without(limit) }
    })
}

struct Search<'a> {
    workload: &'a Workload,
    /// The figures under today's settings.
    sizing: &'a Sizing,
    projector: &'a Projector<'a>,
    /// For each topic, whether it may be changed.
    open: Vec<bool>,
}

impl Search<'_> {
    /// A topic's settings after `choice`. `goals` are the topic's own.
    fn config(&self, topic: &Topic, goals: &Goals, choice: Choice) -> LogConfig {
        let load =
            self.projector.busiest(topic.busiest(goals.skew), goals.history_ms().max(HOUR.into()));
        adjusted(topic, load, goals, choice)
    }

    /// Forecasts in full what the search has only bounded.
    fn replayed(&self, found: &Sizing) -> Sizing {
        let configs: Vec<_> = found.topics.iter().map(|topic| topic.config).collect();
        Sizing::under(self.workload, &configs, self.projector)
    }

    /// Takes out the topics that cannot meet their own limits, so that the others still get advice.
    fn close_hopeless_topics(&mut self, goals: &Goals) -> Vec<Collision> {
        let mut collisions = Vec::new();
        for (index, topic) in self.workload.topics.iter().enumerate() {
            let at_best = |goals: &Goals| {
                TopicPlan::of(
                    topic,
                    &self.config(topic, goals, Choice::NONE),
                    *goals,
                    &self.projector.quick(goals),
                )
            };
            let possible = |goals: &Goals| !topic_misses(&at_best(goals));
            let goals = goals.for_topic(&topic.policy);
            if self.open[index] && topic_misses(&self.sizing.topics[index]) && !possible(&goals) {
                let left = colliding(&goals, possible);
                collisions.push(Collision::new(
                    topic.name.as_deref(),
                    &left,
                    obstacle(topic, &at_best(&left)),
                ));
                self.open[index] = false;
            }
        }
        collisions
    }

    /// Plans `choice` for the topics in `chosen`, and only their own limits for the others.
    fn fitting(&self, goals: &Goals, choice: Choice, chosen: &[bool]) -> Option<Sizing> {
        let config = |(index, topic): (usize, &Topic)| {
            let choice = if chosen[index] { choice } else { Choice::NONE };
            let adjust = || self.config(topic, &goals.for_topic(&topic.policy), choice);
            if self.open[index] { adjust() } else { topic.settings.log }
        };
        let configs: Vec<LogConfig> =
            self.workload.topics.par_iter().enumerate().map(config).collect();
        let sizing = Sizing::under(self.workload, &configs, &self.projector.quick(goals));
        let missed =
            sizing.topics.iter().zip(&self.open).any(|(it, open)| *open && topic_misses(it));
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
        let lacks = |limit| self.sizing.brokers.iter().any(|broker| broker.misses(goals, limit));
        let weight = |topic: &TopicPlan| match lacks(Limit::Disk) {
            true => topic.partition.footprint.log_bytes * topic.partitions * topic.replicas,
            false => topic.partition.footprint.segments * topic.partitions * topic.replicas,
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

    /// `None` if what is exceeded is a volume that was read, and no limit that was given.
    fn broker_collision(&self, goals: &Goals) -> Option<Collision> {
        let leanest =
            |goals: &Goals, cut| self.fitting(goals, Choice { cut, history: 0.0 }, &self.open);
        let left = colliding(goals, |goals| cuts(goals).any(|cut| leanest(goals, cut).is_some()));
        let limit = Limit::OF_BROKERS.into_iter().find(|limit| left.get(*limit).is_some())?;
        let attempts = cuts(&left).filter_map(|cut| leanest(&left.without(limit), cut));
        let needs =
            attempts.filter_map(|it| it.brokers.iter().filter_map(|it| it.needs(limit)).max());
        let obstacle = match (needs.min().filter(|least| least.is_bounded()), limit) {
            (None, _) => Obstacle::Unspecified,
            (Some(bytes), Limit::Disk) => Obstacle::Disk(bytes),
            (Some(files), Limit::MaxFiles) => Obstacle::Handles(Handle::File, files),
            (Some(maps), _) => Obstacle::Handles(Handle::Map, maps),
        };
        let mut collision = Collision::new(None, &left, obstacle);
        let protected = self.workload.topics.iter().any(|topic| topic.protection().is_some());
        collision.finding.take_if(|_| protected && collision.limits == [Limit::Disk]);
        Some(collision)
    }
}

/// The segment sizes worth trying, the mildest change first.
fn cuts(goals: &Goals) -> impl Iterator<Item = Cut> + use<> {
    let smaller = goals.disk_bytes.map(|_| [8, 32, 128].map(Cut::AtLeast));
    let larger = goals.max_files.or(goals.max_maps).map(|_| [256, 64, 16, 4, 1].map(Cut::AtMost));
    [Cut::AsIs].into_iter().chain(smaller.into_iter().flatten()).chain(larger.into_iter().flatten())
}

/// Why a topic exceeds its limits even with the best settings, which are those of `plan`.
fn obstacle(topic: &Topic, plan: &TopicPlan) -> Obstacle {
    match plan.partition.compaction.filter(|_| plan.only_compacted()) {
        Some(erasure) => Obstacle::Compaction {
            unbounded: erasure.unbounded_because,
            rate_known: plan.partition.traffic.is_some(),
        },
        None if plan.config.compact && !plan.config.cleaner_enable => Obstacle::CleanerOff,
        None if topic.protection().is_some() => Obstacle::Protected,
        None => Obstacle::FixedWaits {
            kept_ms: plan.goals.history_ms(),
            check_ms: Retention::total(&plan.config, None).check_ms,
            delay_ms: plan.config.file_delete_delay_ms.into(),
        },
    }
}
