//! The sentences that a plan opens with.

use crate::base::text::{count, list};
use crate::base::units::{MINUTE, duration, rate};
use crate::commands::plan::{Amount, BrokerPlan, Outlook, Report, TopicPlan};
use crate::rules::retention::{DeleteReason, Limits};
use crate::settings::Certainty;

/// A rate measured over less than this may be that of a burst.
const BRIEF_MS: u64 = 10 * MINUTE as u64;

/// The answer, one paragraph to an item.
pub fn answer(report: &Report) -> Vec<String> {
    let mut sentences = match &report.topics[..] {
        [topic] => of_topic(topic),
        topics => overview(topics),
    };
    sentences.push(broker(report));
    sentences.extend(fills(&report.broker));
    sentences.extend(verdict(report));
    sentences.extend(doubts(report));
    sentences
}

/// The answer for one topic.
pub fn of_topic(topic: &TopicPlan) -> Vec<String> {
    [lifetime, erasure, tiers, roll, spike, outage].iter().filter_map(|say| say(topic)).collect()
}

/// What the figures of real disks rest on that may not hold.
pub fn doubts(report: &Report) -> Vec<String> {
    let topics = |which: &dyn Fn(&TopicPlan) -> bool| {
        let names =
            list(report.topics.iter().filter(|topic| which(topic)).map(TopicPlan::label), 3);
        Some(names).filter(|names| !names.is_empty())
    };
    let unsure = topics(&|topic| topic.settings != Certainty::Known).map(|names| {
        format!("Some retention settings of {names} are assumed. Give the real ones with --config.")
    });
    let brief = |ms: u64| ms < BRIEF_MS;
    let glimpsed =
        topics(&|topic| topic.measured.iter().filter_map(|r| r.measured_over_ms).any(brief));
    let glimpsed = glimpsed.map(|names| {
        format!(
            "The rates of {names} rest on less than 10 minutes of writes. Give better ones with \
             --rates."
        )
    });
    unsure.into_iter().chain(glimpsed).collect()
}

fn lifetime(topic: &TopicPlan) -> Option<String> {
    let life = &topic.partition.lifetime_ms;
    let records =
        topic.name.as_ref().map_or("Records".to_owned(), |name| format!("Records of {name}"));
    if topic.only_compacted() {
        return Some(format!("{records} never expire: only compaction removes them."));
    }
    let worst = match life.worst_case.get() {
        Some(_) => format!("at most {} under any traffic", life.worst_case.duration()),
        None if life.worst_case_parts.retention.is_bounded() => {
            "without bound under a trickle".to_owned()
        }
        None => "for ever if the writes stop".to_owned(),
    };
    let steady = life.steady.shown(Amount::duration);
    Some(match topic.partition.traffic {
        _ if !life.steady.min.is_bounded()
            && topic.partition.traffic.is_none_or(|t| !t.is_idle()) =>
        {
            format!("{records} are never deleted.")
        }
        None if life.steady.min == Amount::ZERO => {
            format!("{records} live as long as the size limit allows, and {worst}.")
        }
        None => format!("{records} live at least {}, and {worst}.", life.steady.min.duration()),
        Some(_) if !life.steady.min.is_bounded() => {
            format!("{records} are never deleted while nothing is written.")
        }
        Some(traffic) if traffic.is_idle() => {
            format!("{records} live {steady} while nothing is written, and {worst}.")
        }
        Some(_) => format!("{records} live {steady} at this rate, and {worst}."),
    })
}

/// When compaction removes an old value, for a compacted topic.
pub fn erasure(topic: &TopicPlan) -> Option<String> {
    let erasure = topic.partition.compaction?;
    let besides = if topic.only_compacted() { "" } else { " but retention" };
    Some(match erasure.unbounded_because {
        Some(why) => format!(
            "Nothing{besides} bounds how long an overwritten value or an erased key stays, \
             because {}.",
            why.cause()
        ),
        None => format!(
            "An overwritten or erased value is off the disk within {}, and a tombstone within {}, \
             but only while writes go on. If they stop, nothing{besides} bounds either.",
            erasure.old_value_ms.duration(),
            erasure.tombstone_ms.duration()
        ),
    })
}

/// How long records stay local, for a tiered topic.
pub fn tiers(topic: &TopicPlan) -> Option<String> {
    let tiers = topic.partition.tiered?;
    let (local, remote) = (tiers.local_lifetime_ms, tiers.remote_bytes_per_partition);
    let held = remote
        .get()
        .map_or(String::new(), |_| format!(", which holds up to {} a partition", remote.size()));
    Some(format!(
        "They stay on the brokers for {} if uploads keep up, and then only in remote \
         storage{held}.",
        local.steady.shown(Amount::duration)
    ))
}

fn roll(topic: &TopicPlan) -> Option<String> {
    let figures = &topic.partition;
    let Some(trigger) = figures.roll.trigger else {
        return figures.traffic.map(|_| "Nothing is written, so no segment rolls.".to_owned());
    };
    let (every, bytes) = (figures.roll.every_ms.duration(), figures.roll.segment_bytes.size());
    let both = |limits: Limits| limits.ms.is_some() && limits.bytes.is_some() && !limits.tiered;
    let limit = match figures.limited_by.filter(|_| both(Limits::local(&topic.config))) {
        Some(DeleteReason::Size) => " retention.bytes is reached before retention.ms.",
        Some(_) => " retention.ms is reached before retention.bytes.",
        None => "",
    };
    let holds = match figures.outlook {
        Outlook::Steady => format!(
            "holds {} in {} segment{}",
            figures.log_bytes_per_partition.shown(Amount::size),
            figures.segments_per_partition.shown(Amount::number),
            if figures.segments_per_partition.max == Amount::ONE { "" } else { "s" }
        ),
        Outlook::Grows => {
            format!("grows by {} without end", figures.traffic?.rate())
        }
        Outlook::UnknownKeys | Outlook::UnknownRate => "is as large as its keys make it".to_owned(),
    };
    Some(format!(
        "A segment rolls by {} every {every}, at {bytes}. A partition {holds}.{limit}",
        trigger.label()
    ))
}

/// What `--spike` does to the history.
pub fn spike(topic: &TopicPlan) -> Option<String> {
    let spike = topic.spike?;
    let history = match spike.history_ms < topic.history_ms {
        true => format!(
            "cuts the history from {} to {}",
            topic.history_ms.duration(),
            spike.history_ms.duration()
        ),
        false => "leaves the history as it is".to_owned(),
    };
    let peak = spike.log_bytes_per_partition;
    let peak = peak
        .get()
        .map_or(String::new(), |_| format!(", and takes a partition up to {}", peak.size()));
    Some(format!("A lasting spike of {}x {history}{peak}.", spike.factor.float()))
}

/// Whether `--outage` fits.
pub fn outage(topic: &TopicPlan) -> Option<String> {
    let outage = topic.outage?;
    let verdict = match (outage.fits, outage.margin_ms) {
        (None, _) => "may or may not fit: that depends on the rate".to_owned(),
        (_, None) => "fits, as retention deletes nothing".to_owned(),
        (_, Some(ms @ 0..)) => format!("fits, with {} to spare", duration(ms)),
        (_, Some(ms)) => format!(
            "does not fit: the history is {} too short",
            (Amount::from(-ms) + 1u64).min(outage.outage_ms.into()).duration()
        ),
    };
    Some(format!("A consumer outage of {} {verdict}.", duration(outage.outage_ms)))
}

fn overview(topics: &[TopicPlan]) -> Vec<String> {
    let partitions: Amount = topics.iter().map(|topic| Amount::from(topic.partitions)).sum();
    let mut sentence =
        format!("{} with {}.", count(topics.len(), "topic"), count(partitions.long(), "partition"));
    let expiring =
        || topics.iter().filter(|topic| topic.partition.lifetime_ms.worst_case.is_bounded());
    let shortest = expiring().min_by_key(|topic| topic.history_at_best_ms());
    if let Some((short, long)) = shortest.zip(expiring().max_by_key(|topic| topic.gone_after_ms()))
    {
        sentence += &format!(
            " The shortest history is {} ({}). Of the records that expire, the last can stay for \
             {} ({}).",
            short.history_at_best_ms().duration(),
            short.label(),
            long.gone_after_ms().duration(),
            long.label()
        );
    }
    vec![sentence]
}

/// What the busiest broker needs.
pub fn broker(report: &Report) -> String {
    let broker = &report.broker;
    let who = match (&broker.name, report.cluster.brokers) {
        (Some(name), 1) => format!("On {name}, the logs"),
        (Some(name), brokers) => format!("On {name}, the busiest of {brokers}, the logs"),
        (None, 1) => "On one broker, the logs".to_owned(),
        (None, brokers) => format!("On the busiest of {}, the logs", count(brokers, "broker")),
    };
    let counted = broker.counted;
    let figures = format!(
        "{} of disk, {} and {}",
        counted.disk_bytes.size(),
        count(counted.file_descriptors.long(), "file descriptor"),
        count(counted.memory_maps.long(), "memory map")
    );
    if !broker.growing_topics.is_empty() {
        let rate = rate(broker.growth_bytes_per_second);
        let topics = list(&broker.growing_topics, 3);
        return format!(
            "{who} take {figures}, and grow by {rate} without end, as retention does not limit \
             {topics}."
        );
    }
    let lacks_rate =
        report.topics.iter().any(|topic| topic.partition.outlook == Outlook::UnknownRate);
    match broker.peak_disk_bytes.is_bounded() {
        true if broker.unknown_topics.is_empty() => format!("{who} peak at {figures}."),
        true => format!(
            "{who} come to {figures}, with {} at today's size for want of a rate.",
            count(broker.unknown_topics.len(), "topic")
        ),
        false if broker.unknown_topics.is_empty() => format!("{who} outgrow any disk."),
        false if counted.file_descriptors == broker.replicas && broker.name.is_none() => {
            let missing =
                if lacks_rate { "--rate or --rates" } else { "--live-size for compacted topics" };
            format!("For disk, file descriptors and memory maps, give {missing}.")
        }
        false if lacks_rate => {
            format!("{who} can take {figures}, or more: give --rate or --rates for the peak.")
        }
        false => format!("{who} take {figures}, or more: give --live-size for compacted topics."),
    }
}

/// When a broker's disk is full, if that can be told.
pub fn fills(broker: &BrokerPlan) -> Option<String> {
    let known = broker.volumes.iter().any(|volume| volume.capacity_bytes.is_some());
    match soonest_full_ms(broker) {
        Some(0) => Some("That is more than the disk holds, from the start.".to_owned()),
        Some(ms) => {
            Some(format!("The disk is full in {} at the earliest.", Amount::from(ms).duration()))
        }
        None => (known && broker.peak_disk_bytes.is_bounded() && broker.unknown_topics.is_empty())
            .then(|| "At these rates the disk does not fill.".to_owned()),
    }
}

/// The earliest that `--disk` or one of the broker's volumes is full.
pub fn soonest_full_ms(broker: &BrokerPlan) -> Option<u64> {
    let told = broker.name.is_some() || broker.unknown_topics.is_empty();
    let volumes = broker.volumes.iter().filter_map(|volume| volume.fills_in_ms);
    volumes.chain(broker.fills_in_ms).min().filter(|_| told)
}

/// Whether the limits that were given are met.
pub fn verdict(report: &Report) -> Option<String> {
    let goals = &report.goals;
    let (missed, met): (Vec<_>, Vec<_>) = goals.limits().partition(|limit| {
        report.topics.iter().any(|topic| goals.missed_by_topic(*limit, topic))
            || report.brokers.iter().any(|broker| goals.missed_by_broker(*limit, broker))
    });
    let flags = |limits: Vec<_>| list(limits.into_iter().map(|limit| goals.flag(limit)), 6);
    match (missed.is_empty(), met.is_empty()) {
        (true, true) => None,
        (true, false) if report.is_partly_checked() => {
            Some(format!("As far as can be told, the settings meet {}.", flags(met)))
        }
        (true, false) => Some(format!("The settings meet {}.", flags(met))),
        (false, _) => Some(format!("The settings miss {}.", flags(missed))),
    }
}
