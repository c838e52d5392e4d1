//! What a plan takes for granted, as entries of `unchecked`.

use super::broker::{BrokerPlan, COMPACTED_HOLDS_MS};
use super::goals::Goals;
use super::projection::Today;
use super::topic::TopicPlan;
use super::workload::{RateSource, Topic, Workload};
use crate::base::text::list;
use crate::base::units::{DAY, duration};
use crate::findings::Unchecked;
use crate::rules::steady::Outlook;
use crate::settings::Certainty;
use crate::state::traffic::{Basis, Cycle};

/// The assumptions behind a plan, the weightiest first.
pub fn of(
    workload: &Workload,
    plans: &[TopicPlan],
    broker: &BrokerPlan,
    goals: &Goals,
) -> Vec<Unchecked> {
    let topics = || workload.topics.iter().zip(plans).filter(|(_, plan)| !plan.internal);
    let about = |what: &str, why: &str, applies: &dyn Fn(&Topic, &TopicPlan) -> bool| {
        let names = list(topics().filter(|(it, plan)| applies(it, plan)).map(|it| it.1.label()), 2);
        (!names.is_empty()).then(|| Unchecked::assumed(format!("{what} of {names}"), why))
    };
    let basis =
        |plan: &TopicPlan, test: fn(Basis) -> bool| plan.profile.is_some_and(|it| test(it.basis));
    let outlook = |plan: &TopicPlan| plan.partition.outlook;
    let has_disk = broker.capacity_bytes(goals).is_some();
    let compounds = goals.growth.is_some_and(|it| it.every_ms.is_some());
    let compacted =
        format!("assumed to be under {} of writes; give --live-size", duration(COMPACTED_HOLDS_MS));
    let entries = [
        about("the retention", "partly assumed; give --config", &|_, plan| {
            plan.settings != Certainty::Known
        }),
        about("the write rate", "estimated as size ÷ retention", &|_, plan| {
            plan.rate_source == Some(RateSource::Estimated)
        }),
        about("the write rate", "unknown, so today's size is used", &|topic, plan| {
            !topic.stored.is_empty() && outlook(plan) == Outlook::UnknownRate
        }),
        about("the daily and weekly traffic shape", "the history is under a day", &|_, plan| {
            basis(plan, |it| it.cycle == Cycle::None)
        }),
        about("the weekly traffic shape", "the history is under a week", &|_, plan| {
            basis(plan, |it| it.cycle == Cycle::Daily)
        }),
        about(
            "the daily traffic shape",
            "the input shows only totals for over a day",
            &|_, plan| basis(plan, |it| it.resolution_ms > DAY),
        ),
        about("the size today", "growth is counted from empty", &|topic, plan| {
            let from_empty = topic.stored.is_empty() && matches!(topic.today, Today::Empty);
            from_empty && outlook(plan) == Outlook::Grows
        }),
        about("the compacted size", &compacted, &|_, plan| {
            has_disk && outlook(plan) == Outlook::UnknownKeys
        }),
        about(
            "the write times",
            "the files are a copy, so record timestamps stand in",
            &|_, plan| basis(plan, |it| it.timestamps_unconfirmed && it.cycle > Cycle::None),
        ),
        about("the disk use", "no replica is on the disks that were read", &|topic, _| {
            topic.elsewhere
        }),
        (compounds && broker.soonest_full_ms().is_none_or(|ms| ms > goals.horizon() as u64) && has_disk).then(|| {
            let why = "traffic is taken to stay level from then on, so the disk can fill sooner; raise --horizon";
            Unchecked::assumed(format!("growth after {}", duration(goals.horizon())), why)
        }),
        (workload.brokers_assumed && has_disk).then(|| {
            Unchecked::assumed(
                "the number of brokers",
                format!("{} is assumed; give --brokers", workload.brokers),
            )
        }),
    ];
    entries.into_iter().flatten().collect()
}
