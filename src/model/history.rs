//! Things that happened to a cluster, as its metadata log and its brokers' logs record them.

use serde::{Deserialize, Serialize};

/// The most events that are kept of one source, which take about 60 MiB. The oldest are dropped.
pub const MAX_EVENTS: usize = 400_000;

/// The changes in one copy of the metadata log.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Journal {
    pub events: Vec<Event>,
    /// The times of the first and the last record whose changes are all in `events`.
    pub period_ms: Option<(i64, i64)>,
    /// No snapshot has replaced the start of the log.
    pub is_from_start: bool,
    pub dropped_events: u64,
    /// The first part that could not be read, as a clause.
    pub flaw: Option<String>,
}

impl Journal {
    /// Drops all but the newest `count` events.
    pub fn keep_last(&mut self, count: usize) {
        let dropped = self.events.len().saturating_sub(count);
        if let Some((last, (first_ms, _))) =
            self.events[..dropped].last().zip(self.period_ms.as_mut())
        {
            (*first_ms, self.is_from_start) = (last.at_ms, false);
        }
        self.dropped_events += self.events.drain(..dropped).count() as u64;
    }
}

/// One change, with the time that its source gives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub at_ms: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<i32>,
    /// The broker that the change is about, if the source is not that broker's own log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broker: Option<i32>,
    /// The line of a broker log, or the offset in the metadata log.
    pub position: u64,
    /// A starting node restated an earlier change, or a snapshot holds it. `at_ms` is not its time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_restated: bool,
    pub change: Change,
}

impl Event {
    /// A change that is not yet tied to a topic or a broker.
    pub fn new(at_ms: i64, position: u64, change: Change) -> Self {
        Self {
            at_ms,
            topic: None,
            partition: None,
            broker: None,
            position,
            is_restated: false,
            change,
        }
    }
}

/// What changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    TopicCreated,
    TopicDeleted,
    /// One setting of a topic, of a broker, or of all brokers. `None` removes it.
    ConfigSet {
        key: String,
        value: Option<String>,
    },
    /// All overrides of a topic. A broker logs them at each change, and again at each start.
    ConfigsApplied {
        overrides: Vec<(String, String)>,
    },
    /// `leader` is `None` if the partition went offline, and `unclean` if the source does not say.
    LeaderChanged {
        leader: Option<i32>,
        epoch: Option<i32>,
        unclean: Option<bool>,
    },
    /// The first batch of a leader epoch, which starts at `offset`.
    EpochStarted {
        epoch: i32,
        offset: i64,
    },
    /// `old` is empty if the source does not say.
    IsrChanged {
        old: Vec<i32>,
        new: Vec<i32>,
    },
    /// `is_complete` is false while replicas are still being added or removed.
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
    /// The broker created a directory for a replica.
    ReplicaCreated,
    /// The broker renamed a replica's directory for deletion, or set it aside as a stray.
    ReplicaRemoved {
        is_stray: bool,
    },
    /// `limit` is the retention in ms or bytes, or the log start offset, that the segment exceeded.
    SegmentDeleted {
        base_offset: i64,
        bytes: Option<u64>,
        reason: Reason,
        limit: Option<i64>,
    },
    /// The remote copy of a segment was deleted. Kafka does not log its offsets.
    RemoteSegmentDeleted {
        reason: Reason,
        limit: Option<i64>,
    },
    LogStartMoved {
        offset: i64,
        by: StartMover,
    },
    /// Records from `offset` on were removed. `end_offset` is where committed records ended before.
    Truncated {
        offset: i64,
        end_offset: Option<i64>,
        in_recovery: bool,
    },
}

/// How a broker's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// It was asked to stop.
    Requested,
    /// It exited after an error.
    Failed,
    /// Its log ends without a shutdown.
    Killed,
    /// The controller no longer received its heartbeats.
    Fenced,
}

/// Why a segment was deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Time,
    Size,
    /// `local.retention.ms` of a tiered topic. The remote copy remains.
    LocalTime,
    /// `local.retention.bytes` of a tiered topic. The remote copy remains.
    LocalSize,
    StartOffset,
    /// The whole replica was deleted, with its topic or after a reassignment.
    LogDeleted,
    Compaction,
}

/// What moved a log start offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StartMover {
    Retention,
    /// Local retention of a tiered topic, which moves only the local log start offset.
    LocalRetention,
    DeleteRecords,
    /// A follower adopted its leader's log start offset.
    Leader,
    /// Releases before 2.6 log no reason.
    Unknown,
}
