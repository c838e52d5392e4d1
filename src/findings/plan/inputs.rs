//! Limits that cannot be checked or cannot be met together, and names that match no topic.

use crate::base::amount::Amount;
use crate::base::text::{count, list};
use crate::findings::handles::Handle;
use crate::findings::{Code, Evidence, Severity, Unchecked};
use crate::rules::steady::NoBound;

pub(super) const LIMIT_NOT_CHECKED: Code = Code {
    name: "limit-not-checked",
    summary: "A limit that was asked for cannot be checked",
    meaning: "Disk use, open segments and the retention under retention.bytes depend on the write \
              rate. The size of a compacted topic depends on its keys. A setting that could not be \
              evaluated may have any value. When such a fact is missing, the verdict is unknown.",
    action: "Give --rate, a file of rates with --rates, or a PATH to measure. For a compacted \
             topic, give --live-size. For a setting, write its value into the file or use --set.",
};

pub(super) const LIMITS_COLLIDE: Code = Code {
    name: "limits-collide",
    summary: "No topic settings were found that meet all the limits together",
    meaning: "The limits that the finding names cannot be met at once, at this rate and with these \
              partitions and brokers. The search varies retention, segment sizes and compaction \
              lags, and keeps records for at least a minute. It never lowers the retention of a \
              topic that is set to keep data forever or whose name starts with _.",
    action: "Relax one of the limits, or change something other than topic settings: the disk, the \
             brokers, the replicas, or the broker's log.retention.check.interval.ms.",
};

pub(super) const UNMATCHED_TOPIC: Code = Code {
    name: "unmatched-topic",
    summary: "A file of rates or a policy names a topic that is not in the plan",
    meaning: "The entry has no effect. If the name is misspelt, the real topic is planned without \
              its rate or its limits. If the topic is missing from the definitions, its disk use \
              is missing from the plan.",
    action: "Correct the name, or add the topic's definition with --config.",
};

/// The fact that a check lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingFact {
    Rate,
    /// The size of a compacted topic with one value for each key.
    LiveSize,
    Settings,
}

/// Limits that depend on something unknown about some topics.
#[derive(Clone, Debug)]
pub struct LimitNotChecked {
    /// Each as its flag and value.
    pub limits: Vec<String>,
    pub topics: Vec<String>,
    pub missing: MissingFact,
}

impl LimitNotChecked {
    fn why(&self) -> String {
        let topics = list(&self.topics, 3);
        match self.missing {
            MissingFact::Rate => format!("the write rate of {topics} is unknown"),
            MissingFact::LiveSize => format!("the compacted size of {topics} is unknown"),
            MissingFact::Settings => format!("some settings of {topics} are unknown"),
        }
    }
}

impl Evidence for LimitNotChecked {
    fn code(&self) -> &'static Code {
        &LIMIT_NOT_CHECKED
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let remedy = match self.missing {
            MissingFact::Rate => "Add --rate, --rates or a PATH to measure.",
            MissingFact::LiveSize => "Add --live-size or a PATH to measure.",
            MissingFact::Settings => "Give the values with --config or --set.",
        };
        format!("Unknown: cannot check {}, because {}. {remedy}", list(&self.limits, 3), self.why())
    }

    fn gap(&self) -> Option<Unchecked> {
        Some(Unchecked::gap(list(&self.limits, 3), self.why()))
    }
}

/// What keeps every setting from meeting some limits.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    /// The topic's retention is never cut.
    Protected,
    /// Compaction is too slow, for this reason if it has no time limit at all.
    Compaction {
        unbounded: Option<NoBound>,
        rate_known: bool,
    },
    CleanerOff,
    /// The waits after the retention leave no room.
    FixedWaits {
        kept_ms: Amount,
        check_ms: Amount,
        delay_ms: Amount,
    },
    /// The least disk that a broker needs.
    Disk(Amount),
    /// The fewest descriptors or maps that a broker needs.
    Handles(Handle, Amount),
    Unspecified,
}

/// Limits that no topic settings meet together.
#[derive(Clone, Debug)]
pub struct LimitsCollide<'a> {
    /// `None` if the limits collide on a broker.
    pub topic: Option<&'a str>,
    /// Each as its flag and value.
    pub limits: Vec<String>,
    pub obstacle: Obstacle,
}

impl Evidence for LimitsCollide<'_> {
    fn code(&self) -> &'static Code {
        &LIMITS_COLLIDE
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let why = match self.obstacle {
            Obstacle::Protected => {
                " klogscan never proposes a shorter retention for a topic that keeps data forever \
                 or whose name starts with _."
                    .to_owned()
            }
            Obstacle::Compaction { unbounded, rate_known } => format!(
                " Erased values stay because {}.{} If old keys may expire, use \
                 cleanup.policy=compact,delete.",
                unbounded.map_or("writes are too rare to roll a segment in time", NoBound::cause),
                if rate_known { "" } else { " If writes never stop, give their --rate." },
            ),
            Obstacle::CleanerOff => " log.cleaner.enable is false, so nothing is deleted.".into(),
            Obstacle::FixedWaits { kept_ms, check_ms, delay_ms } => format!(
                " After a retention of {}, a record still waits for its segment to roll, {} for a \
                 retention check and {} of delete delay.",
                kept_ms.duration(),
                check_ms.duration(),
                delay_ms.duration(),
            ),
            Obstacle::Disk(bytes) => format!(" A broker needs at least {}.", bytes.size()),
            Obstacle::Handles(Handle::File, files) => {
                format!(" A broker needs at least {} file descriptors.", files.number())
            }
            Obstacle::Handles(Handle::Map, maps) => {
                format!(" A broker needs at least {} memory maps.", maps.number())
            }
            Obstacle::Unspecified => String::new(),
        };
        let of = self.topic.map_or(String::new(), |topic| format!(" for {topic}"));
        let together = if self.limits.len() > 1 { " together" } else { "" };
        format!("No topic settings{of} meet {}{together}.{why}", list(&self.limits, 6))
    }
}

/// Entries of a file that name no planned topic.
#[derive(Clone, Debug)]
pub struct UnmatchedTopics<'a> {
    /// The flag that gave the file.
    pub flag: &'static str,
    /// Each name, and the planned topic that it probably misspells.
    pub names: Vec<(&'a str, Option<&'a str>)>,
}

impl Evidence for UnmatchedTopics<'_> {
    fn code(&self) -> &'static Code {
        &UNMATCHED_TOPIC
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let names = self.names.iter().map(|(name, meant)| match meant {
            Some(meant) => format!("{name} (did you mean {meant}?)"),
            None => (*name).to_owned(),
        });
        let topics = count(self.names.len(), "topic");
        format!("The plan lacks {topics} that {} names: {}.", self.flag, list(names, 3))
    }
}
