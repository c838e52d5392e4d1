//! One topic's settings, changed as little as a choice of history and segment size allows.

use super::goals::Goals;
use super::workload::Topic;
use crate::base::amount::Amount;
use crate::base::round;
use crate::base::units::{DAY, MIB, MINUTE};
use crate::rules::roll::RollLimits;
use crate::rules::steady::Retention;
use crate::rules::steady::{Load, PartitionPlan};
use crate::rules::steady::{Ratio, Traffic};
use crate::settings::LogConfig;

/// The largest round `segment.bytes` that Kafka takes.
pub const LARGEST_SEGMENT_BYTES: u64 = 2047 * MIB;
/// Unless a limit asks for less, no recommendation keeps less history.
const LEAST_HISTORY_MS: i64 = MINUTE;
/// Stands in for an unlimited history that has to be cut.
const LONGEST_HISTORY_MS: i64 = 3650 * DAY;

/// How many segments a partition's history is cut into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    AsIs,
    /// Smaller segments, which lower the peak.
    AtLeast(u64),
    /// Larger segments, which need fewer descriptors and maps.
    AtMost(u64),
}

/// What is given up to fit a broker.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub cut: Cut,
    /// From 0, the least history that the goals allow, to 1, today's, on a logarithmic scale.
    pub history: f64,
}

impl Choice {
    /// Nothing.
    pub const NONE: Self = Self { cut: Cut::AsIs, history: 1.0 };
}

/// `config` with `choice` applied, and moved inside the topic's own limits where that can be done.
/// `load` is that of its busiest partition. A protected topic keeps at least what it keeps today.
pub fn adjusted(topic: &Topic, load: Load, goals: &Goals, choice: Choice) -> LogConfig {
    let own = topic.settings.log;
    let mut config = own;
    let writes = load.traffic.filter(|traffic| !traffic.is_idle());
    if config.compact && !config.delete {
        bound_erasure(&mut config, load, goals);
    } else {
        config.delete |= goals.deadline_ms.is_some() || choice.history < 1.0;
        keep_enough(&mut config, writes, goals);
        if choice.history < 1.0 && (writes.is_some() || load.traffic.is_none()) {
            keep_less(&mut config, writes, goals, choice.history);
        }
        cut(&mut config, load, goals, choice.cut);
        meet_deadline(&mut config, goals, choice.cut);
    }
    if topic.protection().is_some() {
        let longer = |old: i64, new: i64| if old < 0 || new < 0 { -1 } else { old.max(new) };
        config.delete = own.delete;
        config.retention_ms = longer(own.retention_ms, config.retention_ms);
        config.retention_bytes = longer(own.retention_bytes, config.retention_bytes);
    }
    // Kafka refuses a local limit above the total one.
    for (local, total) in [
        (&mut config.local_retention_ms, config.retention_ms),
        (&mut config.local_retention_bytes, config.retention_bytes),
    ] {
        if total >= 0 && (*local > total || *local == -1) {
            *local = total;
        }
    }
    config
}

/// Lowers the time limit of a segment, and with it a jitter that would swallow the limit.
fn roll_after(config: &mut LogConfig, ms: Amount) {
    config.segment_ms = ms.long();
    config.segment_jitter_ms = config.segment_jitter_ms.min(ms.long() / 10);
}

fn keep_enough(config: &mut LogConfig, writes: Option<Traffic>, goals: &Goals) {
    let needed_ms = goals.history_ms();
    if config.retention_ms >= 0 {
        config.retention_ms = config.retention_ms.max(needed_ms.long());
    }
    let spiked = writes.map(|traffic| traffic.times(goals.spike.unwrap_or(Ratio::ONE)));
    let needed_bytes = spiked.map(|traffic| traffic.bytes_in(needed_ms));
    match needed_bytes {
        Some(bytes) if (0..bytes.long()).contains(&config.retention_bytes) => {
            config.retention_bytes = round::size_up(bytes).long();
        }
        None if config.retention_bytes == 0 && needed_ms > Amount::ZERO => {
            config.retention_bytes = -1
        }
        _ => {}
    }
}

/// A tiered topic gives up local history only, which loses nothing.
fn keep_less(config: &mut LogConfig, writes: Option<Traffic>, goals: &Goals, history: f64) {
    let local = Retention::local(config, None);
    let between = |least: Amount, most: Amount| {
        Amount::near(least.float() * (most.float() / least.float()).powf(history))
    };
    let (ms, bytes) = match local.limits.tiered {
        true => (&mut config.local_retention_ms, &mut config.local_retention_bytes),
        false => (&mut config.retention_ms, &mut config.retention_bytes),
    };
    match (writes, local.limits.bytes) {
        (Some(traffic), _) => {
            let most_ms =
                local.kept_ms(&traffic).saturating_sub(1u64).min(LONGEST_HISTORY_MS.into());
            let needed_ms = goals.history_ms() * u64::from(!local.limits.tiered);
            let least_ms =
                if needed_ms > Amount::ZERO { needed_ms } else { LEAST_HISTORY_MS.into() };
            if least_ms >= most_ms {
                return;
            }
            // The limit that is reached first is the one to lower, unless a history is promised.
            let kept_ms = between(least_ms, most_ms);
            if needed_ms == Amount::ZERO && local.refill_ms(&traffic) < local.expiry_ms() {
                *bytes = round::size_down(traffic.bytes_in(kept_ms)).long();
            } else {
                *ms = round::duration_down(kept_ms).max(least_ms).long();
            }
        }
        (None, Some(limit)) if limit > MIB => {
            *bytes = round::size_down(between(MIB.into(), limit.into())).long();
        }
        (None, _) => {}
    }
}

fn cut(config: &mut LogConfig, load: Load, goals: &Goals, cut: Cut) {
    let local = Retention::local(config, None);
    let Some(traffic) = load.traffic.filter(|traffic| !traffic.is_idle()) else {
        let (Some(limit), own) = (local.limits.bytes, config.segment_bytes) else { return };
        let piece = |pieces: u64| {
            round::size_down((limit / pieces).clamp(MIB, LARGEST_SEGMENT_BYTES).into())
        };
        config.segment_bytes = match cut {
            Cut::AtLeast(pieces) if load.traffic.is_none() => own.min(piece(pieces).long()),
            Cut::AtMost(pieces) if load.traffic.is_none() => own.max(piece(pieces).long()),
            _ => own,
        };
        return;
    };
    let history_ms = local.kept_ms(&traffic).min(goals.deadline_ms.into());
    let piece_ms = |pieces| round::interval(history_ms.scaled_down(1, pieces).max(MINUTE.into()));
    let every_ms = || PartitionPlan::of(config, load).roll.every_ms;
    match cut {
        Cut::AtLeast(pieces) if piece_ms(pieces) < every_ms() => {
            roll_after(config, piece_ms(pieces))
        }
        Cut::AtMost(pieces) if piece_ms(pieces) > every_ms() => {
            let (ms, defaults) = (piece_ms(pieces), LogConfig::default());
            let bytes = round::size_up(traffic.bytes_in(ms)).min(LARGEST_SEGMENT_BYTES.into());
            roll_after(config, ms.max(config.segment_ms.into()));
            config.segment_bytes = config.segment_bytes.max(bytes.long());
            config.segment_index_bytes =
                config.segment_index_bytes.max(defaults.segment_index_bytes);
            config.index_interval_bytes =
                config.index_interval_bytes.max(defaults.index_interval_bytes);
        }
        _ => {}
    }
}

/// Shares the deadline between the roll wait and retention. Retention gives way only when the
/// segments would otherwise be too many.
fn meet_deadline(config: &mut LogConfig, goals: &Goals, cut: Cut) {
    let Some(deadline_ms) = goals.deadline_ms else { return };
    let total = Retention::total(config, None);
    let room_ms =
        Amount::from(deadline_ms).saturating_sub(total.check_ms + config.file_delete_delay_ms);
    let (roll_ms, kept_ms) =
        (Amount::from(RollLimits::of(config).ms), Amount::from(total.limits.ms));
    if roll_ms + kept_ms <= room_ms {
        return;
    }
    let pieces = if let Cut::AtMost(pieces) = cut { pieces + 1 } else { 24 };
    let spare_ms = room_ms.saturating_sub(kept_ms);
    let wanted_ms = spare_ms
        .max(room_ms.scaled_down(1, pieces))
        .min(room_ms.saturating_sub(goals.history_ms()));
    if wanted_ms < roll_ms {
        roll_after(config, round::interval(wanted_ms));
    }
    let left_ms = room_ms.saturating_sub(RollLimits::of(config).ms);
    if kept_ms > left_ms {
        config.retention_ms = round::duration_down(left_ms).max(goals.history_ms()).long();
    }
}

/// Forces a cleaning early enough, if the deadline asks for one.
fn bound_erasure(config: &mut LogConfig, load: Load, goals: &Goals) {
    let Some(deadline_ms) = goals.deadline_ms.map(Amount::from) else { return };
    let erasure = PartitionPlan::of(config, load).compaction;
    if erasure.is_some_and(|erasure| erasure.old_value_ms > deadline_ms) {
        let lag_ms =
            round::interval(deadline_ms.scaled_down(1, 2)).long().min(config.max_compaction_lag_ms);
        config.max_compaction_lag_ms = lag_ms;
        config.min_compaction_lag_ms = config.min_compaction_lag_ms.min(lag_ms / 2);
        config.segment_jitter_ms = config.segment_jitter_ms.min(lag_ms / 10);
    }
}

/// The keys in which `new` differs from `old`, with their new values, of those that are ever adjusted.
pub fn differences(old: &LogConfig, new: &LogConfig) -> Vec<(&'static str, String)> {
    let numbers = |config: &LogConfig| {
        [
            ("retention.ms", config.retention_ms),
            ("retention.bytes", config.retention_bytes),
            ("local.retention.ms", config.local_retention_ms),
            ("local.retention.bytes", config.local_retention_bytes),
            ("segment.ms", config.segment_ms),
            ("segment.bytes", config.segment_bytes),
            ("segment.jitter.ms", config.segment_jitter_ms),
            ("segment.index.bytes", config.segment_index_bytes),
            ("index.interval.bytes", config.index_interval_bytes),
            ("min.compaction.lag.ms", config.min_compaction_lag_ms),
            ("max.compaction.lag.ms", config.max_compaction_lag_ms),
        ]
    };
    let changed = numbers(new).into_iter().zip(numbers(old)).filter(|(new, old)| new != old);
    let policy = (new.delete != old.delete).then(|| ("cleanup.policy", "delete".to_owned()));
    policy.into_iter().chain(changed.map(|((key, value), _)| (key, value.to_string()))).collect()
}
