//! One topic in a few labelled sentences, and the history that a forecast rests on.

use crate::base::amount::Amount;
use crate::base::text::count;
use crate::base::units::{duration, size};
use crate::commands::plan::topic::TopicPlan;
use crate::rules::retention::{DeleteReason, Limits};
use crate::rules::steady::Outlook;
use crate::state::traffic::Cycle;

/// The labelled lines for one topic.
pub fn of_topic(topic: &TopicPlan) -> Vec<(&'static str, String)> {
    let lines =
        [("Lifetime", Some(lifetime(topic))), ("Rolls", roll(topic)), ("Size", holds(topic))];
    let lines = lines.into_iter().filter_map(|(label, text)| Some((label, text?)));
    lines.chain(special_cases(topic)).collect()
}

/// The lines on compaction, tiers, a spike and an outage, where those apply.
pub fn special_cases(topic: &TopicPlan) -> impl Iterator<Item = (&'static str, String)> {
    let lines = [
        ("Erasure", erasure(topic)),
        ("Tiers", tiers(topic)),
        ("Spike", spike(topic)),
        ("Outage", outage(topic)),
    ];
    lines.into_iter().filter_map(|(label, text)| Some((label, text?)))
}

/// How long the topic's records live.
pub fn lifetime(topic: &TopicPlan) -> String {
    let life = &topic.partition.lifetime_ms;
    let records =
        topic.name.as_ref().map_or("Records".to_owned(), |name| format!("Records of {name}"));
    if topic.config.compact && !topic.config.cleaner_enable {
        return format!("{records} are never deleted, because log.cleaner.enable is false.");
    } else if topic.only_compacted() {
        return format!("{records} never expire: only compaction removes them.");
    }
    let worst = match life.worst_case.get() {
        Some(_) => format!("at most {} under any traffic", life.worst_case.duration()),
        None if life.worst_case_parts.retention.is_bounded() => {
            "forever if writes only trickle".to_owned()
        }
        None => "forever if writes stop".to_owned(),
    };
    let (steady, expire) = (life.steady.shown(Amount::duration), life.steady.min.is_bounded());
    match topic.partition.traffic.map(|traffic| traffic.is_idle()) {
        Some(true) if expire => {
            format!("{records} live {steady} while nothing is written, and {worst}.")
        }
        Some(true) => format!("{records} are never deleted while nothing is written."),
        _ if !expire => format!("{records} are never deleted."),
        Some(false) => format!("{records} live {steady} at this rate, and {worst}."),
        None if life.steady.min == Amount::ZERO => {
            format!("{records} live as long as retention.bytes allows, and {worst}.")
        }
        None => format!("{records} live at least {}, and {worst}.", life.steady.min.duration()),
    }
}

fn erasure(topic: &TopicPlan) -> Option<String> {
    let erasure = topic.partition.compaction?;
    let limit = if topic.only_compacted() { "no time limit" } else { "no limit but retention" };
    Some(match erasure.unbounded_because {
        Some(why) => {
            format!("An overwritten or erased value has {limit}, because {}.", why.cause())
        }
        None => format!(
            "An overwritten or erased value is gone within {}, and a tombstone within {}. If \
             writes stop, they have {limit}.",
            erasure.old_value_ms.duration(),
            erasure.tombstone_ms.duration()
        ),
    })
}

fn tiers(topic: &TopicPlan) -> Option<String> {
    let tiers = topic.partition.tiered?;
    let (local, remote) = (tiers.local_lifetime_ms.steady, tiers.remote_bytes_per_partition);
    let held = remote
        .get()
        .map(|bytes| format!(" Remote storage holds up to {} per partition.", size(bytes)));
    let local = local.shown(Amount::duration);
    Some(format!(
        "Records stay on the brokers for {local}, if uploads keep up.{}",
        held.unwrap_or_default()
    ))
}

fn roll(topic: &TopicPlan) -> Option<String> {
    let roll = &topic.partition.roll;
    let Some(trigger) = roll.trigger else {
        return topic.partition.traffic.map(|_| "Never, because nothing is written.".to_owned());
    };
    let (every, bytes) = (roll.every_ms.duration(), roll.segment_bytes.size());
    Some(format!("By {} every {every}, at {bytes}.", trigger.label()))
}

fn holds(topic: &TopicPlan) -> Option<String> {
    let (figures, limits) = (&topic.partition, Limits::local(&topic.config));
    let has_both = limits.ms.is_some() && limits.bytes.is_some() && !limits.tiered;
    let first = match figures.limited_by.filter(|_| has_both) {
        Some(DeleteReason::Size) => " retention.bytes is reached before retention.ms.",
        Some(_) => " retention.ms is reached before retention.bytes.",
        None => "",
    };
    match figures.outlook {
        Outlook::Steady => Some(format!(
            "A partition holds {} in {} segment{}.{first}",
            figures.log_bytes_per_partition.shown(Amount::size),
            figures.segments_per_partition.shown(Amount::number),
            if figures.segments_per_partition.max == Amount::ONE { "" } else { "s" }
        )),
        Outlook::Grows => {
            Some(format!("A partition grows by {} without limit.", figures.traffic?.rate()))
        }
        Outlook::UnknownKeys | Outlook::UnknownRate => None,
    }
}

fn spike(topic: &TopicPlan) -> Option<String> {
    let spike = topic.spike?;
    let (usual, spiked) = (topic.history_ms.duration(), spike.history_ms.duration());
    let effect = match spike.history_ms < topic.history_ms {
        true => format!("cuts the retention from {usual} to {spiked}"),
        false => "does not shorten the retention".to_owned(),
    };
    let peak = spike
        .log_bytes_per_partition
        .get()
        .map(|bytes| format!(" A partition reaches {}.", size(bytes)));
    Some(format!("A lasting {}x spike {effect}.{}", spike.factor.float(), peak.unwrap_or_default()))
}

fn outage(topic: &TopicPlan) -> Option<String> {
    let outage = topic.outage?;
    let effect = match (outage.fits, outage.margin_ms) {
        (None, _) => "may lose records, depending on the write rate".to_owned(),
        (_, None) => "loses nothing, because retention deletes nothing".to_owned(),
        (_, Some(ms @ 0..)) => format!("loses nothing, with {} to spare", duration(ms)),
        (_, Some(ms)) => {
            let short = (Amount::from(-ms) + 1u64).min(outage.outage_ms.into());
            format!("loses records: the retention is {} too short", short.duration())
        }
    };
    Some(format!("A consumer that is down for {} {effect}.", duration(outage.outage_ms)))
}

/// The write history of the largest topic that has one, and what that history does not show.
pub fn history_used(topics: &[TopicPlan]) -> Option<String> {
    let profiled = || topics.iter().filter_map(|topic| Some((topic, topic.profile?)));
    let (topic, profile) = profiled().max_by_key(|(topic, _)| topic.counted_bytes)?;
    let basis = profile.basis;
    let of = match profiled().count() {
        _ if topics.len() == 1 => String::new(),
        1 => format!(" to {}", topic.label()),
        many => format!(" to {}, the largest of {}", topic.label(), count(many, "measured topic")),
    };
    let mut text = format!("{} of writes{of}", duration(basis.until_ms - basis.from_ms));
    text += match basis.cycle {
        Cycle::Weekly => ", with the daily and weekly shape.",
        Cycle::Daily => ". The weekly shape is unknown.",
        Cycle::None => ". The daily and weekly shapes are unknown.",
    };
    if let Some(range) = profile.peak_log_bytes.filter(|range| range.min.size() != range.max.size())
    {
        text += &format!(" A partition may peak at {}.", range.shown(Amount::size));
    }
    if basis.trend_per_week > 0.0 {
        text += &format!(" The rate rises {:.0}% a week.", percent(basis.trend_per_week));
    }
    if basis.backfill_bytes > 0 {
        text +=
            &format!(" A backfill of {} is not counted as traffic.", size(basis.backfill_bytes));
    }
    Some(text)
}

/// A fraction as a percentage, without the noise of binary fractions.
pub fn percent(fraction: f64) -> f64 {
    (fraction * 1e4).round() / 100.0
}
