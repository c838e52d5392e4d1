//! Mistakes in a topic's settings that Kafka accepts in silence.

use super::amount::Amount;
use super::partition::{Load, PartitionPlan};
use super::retention::Retention;
use super::round;
use super::traffic::Traffic;
use crate::base::text::count;
use crate::base::units::{DAY, HOUR, MIB, MINUTE, duration, size};
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::rules::append::{Offer, refusal};
use crate::rules::roll::{RollLimits, RollReason};
use crate::settings::LogConfig;

/// Raised by [`roll_storm`].
pub const ROLL_STORM: Code = Code {
    name: "roll-storm",
    summary: "Jitter can roll a new segment on almost every write",
    meaning: "Each segment's time limit is shortened by a random jitter of up to \
              segment.jitter.ms. On a compacted topic max.compaction.lag.ms lowers the limit, but \
              not the jitter. Whenever the jitter reaches the limit, the very next write rolls \
              again, and segments multiply until the broker runs out of file descriptors or \
              memory maps.",
    action: "Lower segment.jitter.ms to a small part of the time limit, such as a tenth.",
};

/// Raised by [`index_cap`].
pub const INDEX_LIMITS_SEGMENT: Code = Code {
    name: "index-limits-segment",
    summary: "An index fills before the segment does",
    meaning: "A segment also rolls when its time index or offset index is full. With a low \
              segment.index.bytes or index.interval.bytes that comes first, so segments stay far \
              below segment.bytes and there are more of them than the settings suggest.",
    action: "Raise segment.index.bytes, or index.interval.bytes. If small segments are wanted, \
             set segment.bytes or segment.ms to say so.",
};

/// Raised by [`slow_roll`].
pub const SEGMENT_OUTLIVES_RETENTION: Code = Code {
    name: "segment-outlives-retention",
    summary: "segment.ms is far above retention.ms",
    meaning: "Kafka deletes whole segments, once their newest record has expired. A partition \
              that does not fill a segment keeps it open for segment.ms, and each write renews \
              it, so its first record lives for segment.ms on top of retention.ms.",
    action: "Set segment.ms to a fraction of retention.ms. Each step down costs more open \
             segments.",
};

/// Raised by [`tiny_segments`].
pub const TINY_SEGMENTS: Code = Code {
    name: "tiny-segments",
    summary: "Segments are so small or so brief that they pile up",
    meaning: "Every segment holds a file descriptor and up to two memory maps, and is loaded at \
              each start. A broker that runs out of either crashes with disk and memory to spare.",
    action: "Raise segment.bytes or segment.ms, whichever rolls the segment.",
};

/// Raised by [`never_rolls`].
pub const COMPACTED_NEVER_ROLLS: Code = Code {
    name: "compacted-never-rolls",
    summary: "A compacted topic keeps its active segment open for too long to be cleaned",
    meaning: "The cleaner never touches the active segment. Until a write closes it, every \
              overwritten value and every erased key in it stays readable, and its tombstones \
              erase nothing.",
    action: "Set max.compaction.lag.ms, which both rolls the segment and forces a cleaning. It \
             still takes a later write to the partition.",
};

/// Raised by [`size_limit_overshoot`].
pub const RETENTION_BYTES_NOT_A_CAP: Code = Code {
    name: "retention-bytes-not-a-cap",
    summary: "A partition grows far past retention.bytes",
    meaning: "retention.bytes is a floor for each replica of each partition, not a cap on a topic \
              or a disk. A segment goes only if what remains still reaches the limit, and only at \
              a check, so the log peaks at the limit, plus a segment, plus what is written \
              between checks.",
    action: "Size the disk by the planned peak. To come closer to the limit, lower segment.bytes \
             to a tenth of it, or the broker's log.retention.check.interval.ms.",
};

/// Raised by [`refused_batches`].
pub const BATCH_TOO_LARGE: Code = Code {
    name: "batch-too-large",
    summary: "The broker refuses batches of the planned size",
    meaning: "A batch must fit both max.message.bytes and segment.bytes. The plan's figures are \
              those of a broker that takes the batches anyway.",
    action: "Send smaller batches, or raise the limit that the finding names.",
};

/// Segments are tiny below this size or this age, if a partition has many.
const TINY: (u64, i64) = (16 * MIB, 10 * MINUTE);
/// So many segments in one partition are worth a warning, if they are tiny.
const MANY_SEGMENTS: u64 = 200;
/// A compacted topic that rolls less often than this is hardly compacted.
const NEVER_MS: i64 = 30 * DAY;
/// No batch is smaller.
const LEAST_BATCH_BYTES: u64 = 68;

/// One topic under inspection.
struct Subject<'a> {
    name: Option<&'a str>,
    config: &'a LogConfig,
    limits: RollLimits,
    retention: Retention,
    plan: &'a PartitionPlan,
}

/// The mistakes that show in a topic's settings whatever its traffic, for a scan of its files: a
/// roll storm, and as a note, an index that caps the segment.
pub fn settings_findings(topic: &str, config: &LogConfig) -> Vec<Finding> {
    let plan = PartitionPlan::of(config, Load::default());
    let subject = Subject::new(Some(topic), config, &plan);
    let note = |finding| Finding { severity: Severity::Info, ..finding };
    roll_storm(&subject).into_iter().chain(index_cap(&subject).map(note)).collect()
}

/// Every mistake, judged at the rate of `plan` where that is known.
pub fn findings(name: Option<&str>, config: &LogConfig, plan: &PartitionPlan) -> Vec<Finding> {
    let subject = Subject::new(name, config, plan);
    let lints = [
        refused_batches,
        roll_storm,
        index_cap,
        slow_roll,
        tiny_segments,
        never_rolls,
        size_limit_overshoot,
    ];
    lints.iter().filter_map(|lint| lint(&subject)).collect()
}

impl<'a> Subject<'a> {
    fn new(name: Option<&'a str>, config: &'a LogConfig, plan: &'a PartitionPlan) -> Self {
        let (limits, retention) = (RollLimits::of(config), Retention::local(config, None));
        Self { name, config, limits, retention, plan }
    }

    /// The traffic, if there is known to be any.
    fn writes(&self) -> Option<Traffic> {
        self.plan.traffic.filter(|traffic| !traffic.is_idle())
    }

    /// The key that sets the time limit of a segment.
    fn time_key(&self) -> &'static str {
        if self.limits.ms < self.config.segment_ms { "max.compaction.lag.ms" } else { "segment.ms" }
    }

    fn finding(&self, code: &'static Code, severity: Severity, message: String) -> Finding {
        Finding::new(code, severity, about(self.name, &message))
    }

    fn set(&self, summary: String, key: &str, value: i64) -> Fix {
        Fix::new(summary, Action::set(self.name.unwrap_or(UNNAMED), key, value))
    }
}

/// Stands for the name of a topic that has none, in commands.
pub const UNNAMED: &str = "TOPIC";

/// Opens a message with the topic that it is about.
pub fn about(topic: Option<&str>, message: &str) -> String {
    topic.map_or_else(|| message.to_owned(), |name| format!("{name}: {message}"))
}

fn refused_batches(subject: &Subject<'_>) -> Option<Finding> {
    let bytes = subject.writes()?.batch_bytes;
    let offer = Offer { sent_bytes: bytes, stored_bytes: bytes, timestamp: 0, has_keys: true };
    let why = refusal(subject.config, &offer, 0)?.label();
    let message = format!("The broker refuses batches of {}, as they are {why}.", size(bytes));
    Some(subject.finding(&BATCH_TOO_LARGE, Severity::Error, message))
}

fn roll_storm(subject: &Subject<'_>) -> Option<Finding> {
    let RollLimits { ms, jitter_bound_ms, .. } = subject.limits;
    if jitter_bound_ms < ms.max(2) {
        return None;
    }
    let at_once = match (jitter_bound_ms - ms) as f64 / jitter_bound_ms as f64 * 100.0 {
        ..1.0 => String::new(),
        percent => format!(", and {}% of segments roll on the very next write", percent as u8),
    };
    let message = format!(
        "segment.jitter.ms takes up to {} off the {} of {}, so a segment rolls after anything \
         from 0s to {1}{at_once}.",
        duration(jitter_bound_ms),
        duration(ms),
        subject.time_key(),
    );
    let fix = subject.set(
        "Lower the jitter to a tenth of the limit.".into(),
        "segment.jitter.ms",
        ms / 10,
    );
    Some(subject.finding(&ROLL_STORM, Severity::Warning, message).with_fix(fix))
}

fn index_cap(subject: &Subject<'_>) -> Option<Finding> {
    let RollLimits { bytes, index, .. } = subject.limits;
    let entry_bytes = (index.interval_bytes + 1).max(LEAST_BATCH_BYTES);
    let least_bytes = Amount::from(index.time_entries.max(1)) * entry_bytes;
    let is_index =
        |reason| matches!(reason, RollReason::TimeIndexFull | RollReason::OffsetIndexFull);
    let roll = &subject.plan.roll;
    let (severity, when) = match roll
        .triggers
        .iter()
        .find(|t| is_index(t.reason) || t.reason == RollReason::Size)
    {
        Some(first) if !is_index(first.reason) => return None,
        Some(first) => {
            let severity =
                if roll.trigger.is_some_and(is_index) { Severity::Warning } else { Severity::Info };
            (
                severity,
                format!("The {} is full at {}", first.reason.label(), first.segment_bytes.size()),
            )
        }
        None if least_bytes >= bytes.into() => return None,
        None => {
            (Severity::Warning, format!("The time index can be full at {}", least_bytes.size()))
        }
    };
    let message = format!(
        "{when}, before the {} of segment.bytes: segment.index.bytes={} has room for {}.",
        size(bytes),
        subject.config.segment_index_bytes,
        count(index.time_entries, "time entry"),
    );
    let defaults = LogConfig::default();
    let changes = [
        ("segment.index.bytes", subject.config.segment_index_bytes, defaults.segment_index_bytes),
        (
            "index.interval.bytes",
            subject.config.index_interval_bytes,
            defaults.index_interval_bytes,
        ),
    ];
    let low = changes.iter().filter(|(_, own, default)| own < default);
    let changes: Vec<_> = low.map(|(key, _, default)| (*key, Some(default.to_string()))).collect();
    let summary = "Go back to Kafka's default, at which no index fills.";
    let fix = Fix::new(summary, Action::alter_topic(subject.name.unwrap_or(UNNAMED), changes));
    Some(subject.finding(&INDEX_LIMITS_SEGMENT, severity, message).with_fix(fix))
}

fn slow_roll(subject: &Subject<'_>) -> Option<Finding> {
    let Retention { limits, .. } = subject.retention;
    let kept_ms = limits.ms?;
    let far_above = |ms: Amount| ms > Amount::from(kept_ms) * 2u64 && ms > HOUR.into();
    if !far_above(subject.limits.ms.into()) {
        return None;
    }
    let life =
        subject.plan.tiered.map_or(subject.plan.lifetime_ms, |tiers| tiers.local_lifetime_ms);
    let key = if limits.tiered { "the local retention" } else { "retention.ms" };
    let at_this_rate = subject.plan.traffic.and(life.parts).map(|parts| parts.roll_wait);
    let (severity, who) = match at_this_rate {
        Some(wait_ms) if far_above(wait_ms) => (Severity::Warning, "At this rate a record stays"),
        Some(_) => {
            (Severity::Info, "That does not show at this rate, but at another a record can stay")
        }
        None => (Severity::Warning, "On a slow partition a record can stay"),
    };
    let stays_ms = if severity == Severity::Warning { life.steady.max } else { life.worst_case };
    let stays =
        stays_ms.get().map_or("without bound".into(), |ms| format!("for {}", duration(ms as i64)));
    let limit =
        Amount::from(subject.limits.ms).get().map_or("unlimited".into(), |ms| duration(ms as i64));
    let message = format!(
        "{} is {limit} and {key} only {}. {who} {stays}.",
        subject.time_key(),
        duration(kept_ms)
    );
    let roll_ms = round::interval((kept_ms / 10).max(TINY.1).into());
    let worst_ms = roll_ms + kept_ms + subject.retention.check_ms;
    let summary = format!(
        "Roll every {}, so that none stays past {}.",
        roll_ms.duration(),
        worst_ms.duration()
    );
    let fix =
        (severity == Severity::Warning).then(|| subject.set(summary, "segment.ms", roll_ms.long()));
    Some(subject.finding(&SEGMENT_OUTLIVES_RETENTION, severity, message).with_fix(fix))
}

fn tiny_segments(subject: &Subject<'_>) -> Option<Finding> {
    let RollLimits { bytes, ms, .. } = subject.limits;
    let kept = subject.retention.limits;
    let trigger = subject.plan.roll.trigger;
    let by_size = bytes < TINY.0 && trigger.is_none_or(|reason| reason == RollReason::Size);
    let by_time = ms < TINY.1 && trigger.is_none_or(|reason| reason == RollReason::Time);
    // The cleaner merges the small segments of a compacted log, up to segment.bytes.
    let merged = subject.config.compact && subject.config.cleaner_enable;
    let (setting, at_most) = match (by_size, by_time && !merged) {
        (true, _) => (
            format!("segment.bytes is only {}", size(bytes)),
            Amount::from(kept.bytes).parts_of(bytes.into()),
        ),
        (_, true) => (
            format!("segment.ms is only {}", duration(ms)),
            Amount::from(kept.ms).parts_of(ms.into()),
        ),
        _ => return None,
    };
    let segments = if subject.plan.traffic.is_some() {
        subject.plan.segments_per_partition.max
    } else {
        at_most
    };
    if segments <= MANY_SEGMENTS.into() {
        return None;
    }
    let piled =
        segments.get().map_or("segments without bound".into(), |most| count(most, "segment"));
    let message = format!(
        "{setting}, so a partition can hold {piled}, each with a descriptor and two memory maps."
    );
    let fix = if by_size {
        let tenth = Amount::from(kept.bytes).scaled_down(1, 10);
        let bytes = round::size_down(tenth.clamp(TINY.0.into(), (256 * MIB).into()));
        subject.set(format!("Use segments of {}.", bytes.size()), "segment.bytes", bytes.long())
    } else {
        let roll_ms =
            round::interval(kept.ms.map_or(DAY, |ms| (ms / 10).clamp(TINY.1, DAY)).into());
        subject.set(format!("Roll every {}.", roll_ms.duration()), "segment.ms", roll_ms.long())
    };
    Some(subject.finding(&TINY_SEGMENTS, Severity::Warning, message).with_fix(fix))
}

fn never_rolls(subject: &Subject<'_>) -> Option<Finding> {
    let every_ms =
        subject.writes().map_or(subject.limits.ms.into(), |_| subject.plan.roll.every_ms);
    let slow = subject.writes().is_some() && every_ms >= (7 * DAY).into();
    let severity = match every_ms > NEVER_MS.into() {
        _ if !subject.config.compact => return None,
        true => Severity::Warning,
        false if slow => Severity::Info,
        false => return None,
    };
    let when = match (subject.writes(), every_ms.get()) {
        (Some(_), Some(_)) => format!("At this rate it rolls only every {}", every_ms.duration()),
        (None, Some(_)) => format!("A slow partition rolls only every {}", every_ms.duration()),
        (_, None) => format!("It rolls only at {}, never by time", size(subject.limits.bytes)),
    };
    let message = format!("{when}, and the cleaner never touches the active segment.");
    let lag_ms = DAY.max(subject.config.min_compaction_lag_ms);
    let summary = format!("Roll and clean after {}, given a later write.", duration(lag_ms));
    let fix = subject.set(summary, "max.compaction.lag.ms", lag_ms);
    Some(subject.finding(&COMPACTED_NEVER_ROLLS, severity, message).with_fix(fix))
}

fn size_limit_overshoot(subject: &Subject<'_>) -> Option<Finding> {
    let limit = Amount::from(subject.retention.limits.bytes?);
    let peak = match subject.plan.traffic {
        Some(_) => subject.plan.log_bytes_per_partition.max,
        None => limit + subject.limits.bytes,
    };
    if limit == Amount::ZERO || peak < limit.scaled_up(3, 2) || !peak.is_bounded() {
        return None;
    }
    let message = format!(
        "Each replica of a partition can grow to {}, {:.1} times its size limit of {}. The limit \
         is a floor: a segment goes only if what remains still reaches it.",
        peak.size(),
        peak.float() / limit.float(),
        limit.size(),
    );
    let smaller = round::size_down(limit.scaled_down(1, 10).max(TINY.0.into()));
    let summary = format!("Use segments of {}, to stay nearer the limit.", smaller.size());
    let fix = (smaller < subject.limits.bytes.into())
        .then(|| subject.set(summary, "segment.bytes", smaller.long()));
    Some(subject.finding(&RETENTION_BYTES_NOT_A_CAP, Severity::Warning, message).with_fix(fix))
}
