//! One event of the timeline, as JSON and in words.

use serde::Serialize;

use crate::base::text::{count, grouped};
use crate::base::units::{duration, size};
use crate::model::history::{Reason, StartMover, Stop};

/// The kind of file that an event comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    MetadataLog,
    BrokerLog,
    LeaderEpochs,
}

/// One event, after all sources have been merged.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    /// Its place in the whole timeline, which `--since` and `--until` do not change.
    pub id: usize,
    pub at_ms: i64,
    #[serde(flatten)]
    pub kind: Kind,
    pub topic: Option<String>,
    /// As in `orders-0`.
    pub partition: Option<String>,
    pub broker: Option<i32>,
    pub source: Origin,
    /// The log file and its line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// The `id` of the event that led to this one.
    pub caused_by: Option<usize>,
    pub summary: String,
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    TopicCreated,
    /// Without `is_certain`, a broker removed its replica and no source says why.
    TopicDeleted {
        is_certain: bool,
    },
    /// Without `is_old_known`, `old` is `None` whether or not the key was set.
    ConfigChanged {
        key: String,
        old: Option<String>,
        new: Option<String>,
        is_old_known: bool,
        at_creation: bool,
    },
    /// `start_offset` is the first offset of the epoch.
    LeaderChanged {
        leader: Option<i32>,
        unclean: Option<bool>,
        epoch: Option<i32>,
        start_offset: Option<i64>,
    },
    IsrChanged {
        old: Vec<i32>,
        new: Vec<i32>,
    },
    /// Both lists are empty if only the removal of this broker's replica is known.
    Reassigned {
        old: Vec<i32>,
        new: Vec<i32>,
        is_complete: bool,
    },
    BrokerStarted,
    BrokerStopped {
        how: Stop,
    },
    LogDirFailed {
        dir: String,
    },
    /// With `remote_copy_kept`, local retention deleted only this broker's copy.
    SegmentDeleted {
        base_offset: i64,
        last_offset: Option<i64>,
        reason: Deletion,
        limit: Option<i64>,
        bytes: Option<u64>,
        remote_copy_kept: bool,
    },
    /// `remote` has the reason, the limit and the number of the remote segments that were deleted.
    LogStartMoved {
        offset: i64,
        by: StartMover,
        #[serde(skip)]
        remote: Option<(Deletion, Option<i64>, u64)>,
    },
    Truncated {
        offset: i64,
        high_watermark: Option<i64>,
        in_recovery: bool,
    },
}

/// Why a segment was deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Deletion {
    Time,
    Size,
    StartOffset,
    TopicDeleted,
    Compaction,
    /// The topic still exists, and this broker no longer has a replica.
    ReplicaMoved,
}

impl From<Reason> for Deletion {
    fn from(reason: Reason) -> Self {
        match reason {
            Reason::Time | Reason::LocalTime => Self::Time,
            Reason::Size | Reason::LocalSize => Self::Size,
            Reason::StartOffset => Self::StartOffset,
            Reason::LogDeleted => Self::TopicDeleted,
            Reason::Compaction => Self::Compaction,
        }
    }
}

impl Deletion {
    /// A phrase such as "by retention time (7d)".
    pub fn phrase(self, limit: Option<i64>, is_local: bool) -> String {
        let local = if is_local { "local " } else { "" };
        let of = |key| {
            limit.map_or(String::new(), |limit| format!(" ({})", value(key, &limit.to_string())))
        };
        match self {
            Self::Time => format!("by {local}retention time{}", of("retention.ms")),
            Self::Size => format!("by {local}retention size{}", of("retention.bytes")),
            Self::StartOffset => "below the log start offset".to_owned(),
            Self::TopicDeleted => "with the topic".to_owned(),
            Self::Compaction => "by compaction, which merged it into an earlier one".to_owned(),
            Self::ReplicaMoved => "because the replica was moved".to_owned(),
        }
    }
}

/// A setting's value with its unit.
pub fn value(key: &str, text: &str) -> String {
    match text.parse::<i64>() {
        Ok(-1) if key.contains("retention") => "unlimited".to_owned(),
        Ok(ms @ 0..) if key.ends_with(".ms") => duration(ms),
        Ok(bytes @ 0..) if key.ends_with(".bytes") => size(bytes.unsigned_abs()),
        _ if text.is_empty() => "an empty list".to_owned(),
        _ => text.to_owned(),
    }
}

/// `offsets 0-399`, or less exactly if an end is unknown.
pub fn offsets(first: Option<i64>, last: Option<i64>) -> String {
    match (first, last) {
        (Some(first), Some(last)) => format!("offsets {first}-{last}"),
        (Some(first), None) => format!("the records from offset {first}"),
        (None, Some(last)) => format!("the offsets below {}", last.saturating_add(1)),
        (None, None) => "records".to_owned(),
    }
}

fn ids(ids: &[i32]) -> String {
    let list: Vec<String> = ids.iter().map(i32::to_string).collect();
    if list.is_empty() { "none".to_owned() } else { list.join(",") }
}

impl Entry {
    /// The partition, the topic, the node or the cluster.
    pub fn subject(&self) -> String {
        let broker = self.broker.map(|id| format!("node {id}"));
        let otherwise = if self.source == Origin::BrokerLog
            && !matches!(self.kind, Kind::ConfigChanged { .. })
        {
            "broker"
        } else {
            "all brokers"
        };
        self.partition.clone().or(self.topic.clone()).or(broker).unwrap_or(otherwise.to_owned())
    }

    /// What happened to the subject, as a sentence.
    pub fn words(&self) -> String {
        let broker = self.broker.map_or("The broker".to_owned(), |id| format!("Broker {id}"));
        match &self.kind {
            Kind::TopicCreated => "The topic was created.".into(),
            Kind::TopicDeleted { is_certain: true } => "The topic was deleted.".into(),
            Kind::TopicDeleted { .. } => format!(
                "{broker} removed its replica: the topic was deleted, or the replica was moved."
            ),
            Kind::ConfigChanged { key, old, new, is_old_known, .. } => {
                match (old.as_ref().map(|it| value(key, it)), new.as_ref().map(|it| value(key, it)))
                {
                    (Some(old), Some(new)) => format!("{key} changed from {old} to {new}."),
                    (None, Some(new)) if *is_old_known => format!("{key} was set to {new}."),
                    (None, Some(new)) => {
                        format!("{key} is {new} after a change. Its earlier value is unknown.")
                    }
                    (Some(old), None) => format!("{key} was removed. It was {old}."),
                    (None, None) => format!("{key} was removed."),
                }
            }
            Kind::LeaderChanged { epoch: Some(epoch), start_offset: Some(offset), .. }
                if self.source == Origin::LeaderEpochs =>
            {
                format!(
                    "Leader epoch {epoch} begins at offset {offset}. The time is that of its first batch."
                )
            }
            Kind::LeaderChanged { leader: None, .. } => "The partition has no leader.".into(),
            Kind::LeaderChanged { leader: Some(id), unclean: Some(true), .. } => {
                format!("Broker {id} became leader in an UNCLEAN election.")
            }
            Kind::LeaderChanged { leader: Some(id), .. } => format!("Broker {id} became leader."),
            Kind::IsrChanged { old, new } if old.is_empty() => {
                format!("The in-sync replicas became {}.", ids(new))
            }
            Kind::IsrChanged { old, new } => {
                format!("The in-sync replicas changed from {} to {}.", ids(old), ids(new))
            }
            Kind::Reassigned { old, new, .. } if old.is_empty() && new.is_empty() => {
                format!("{broker} gave up its replica, which is no longer assigned to it.")
            }
            Kind::Reassigned { old, new, is_complete } => {
                let from = if old.is_empty() {
                    String::new()
                } else {
                    format!(" from brokers {}", ids(old))
                };
                format!(
                    "A reassignment{from} to {} {}.",
                    ids(new),
                    if *is_complete { "finished" } else { "began" }
                )
            }
            Kind::BrokerStarted => "The process started.".into(),
            Kind::BrokerStopped { how: Stop::Requested } => "The process was asked to stop.".into(),
            Kind::BrokerStopped { how: Stop::Failed } => {
                "The process exited because of an error.".into()
            }
            Kind::BrokerStopped { how: Stop::Killed } => {
                "The log ends without a shutdown: the process was killed.".into()
            }
            Kind::BrokerStopped { how: Stop::Fenced } => {
                "The controller fenced the broker: it stopped or lost contact.".into()
            }
            Kind::LogDirFailed { dir } => format!("The log directory {dir} failed."),
            Kind::SegmentDeleted { base_offset, reason, limit, remote_copy_kept, .. } => {
                format!(
                    "Segment {base_offset} was deleted {}.",
                    reason.phrase(*limit, *remote_copy_kept)
                )
            }
            Kind::LogStartMoved { offset, remote: Some((reason, limit, segments)), .. } => {
                format!(
                    "The log start moved to {offset}: {} deleted {}.",
                    count(segments, "remote segment"),
                    reason.phrase(*limit, false)
                )
            }
            Kind::LogStartMoved { offset, by, .. } => format!(
                "The log start moved to {offset}{}.",
                match by {
                    StartMover::DeleteRecords => " at a client's DeleteRecords request",
                    StartMover::Leader => ", following the leader",
                    StartMover::Retention | StartMover::LocalRetention => ", by retention",
                    StartMover::Unknown => "",
                }
            ),
            Kind::Truncated { offset, in_recovery: true, .. } => {
                format!("Recovery found an invalid batch, and cut the log at offset {offset}.")
            }
            Kind::Truncated { offset, high_watermark: Some(end), .. } => {
                format!(
                    "{broker} cut its log at offset {offset}, and lost {} committed offsets.",
                    grouped(end.saturating_sub(*offset))
                )
            }
            Kind::Truncated { offset, .. } => {
                format!("{broker} cut its log at offset {offset}, to match the leader.")
            }
        }
    }
}
