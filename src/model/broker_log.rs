//! What a broker's own log (`server.log`) says, as typed facts.
//!
//! Log lines hold host names, principals and sometimes secrets, so a bundle stores no [`Quote`].

use serde::{Deserialize, Serialize};

use super::history::Event;

/// One log file, or one container's part of a combined log.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BrokerLog {
    /// The container or host that a collector's prefix names. It is empty without a prefix.
    #[serde(skip)]
    pub stream: String,
    /// The release, as in `3.9.1`.
    pub version: Option<String>,
    /// The first log directory that the broker loaded.
    pub log_dir: Option<String>,
    pub lines: u64,
    /// The times of the first and the last line.
    pub period_ms: Option<(i64, i64)>,
    /// The offset from UTC that has been taken off all times. `None` if the log does not show its
    /// zone, in which case the times are as written.
    pub utc_offset_ms: Option<i64>,
    /// Starts, stops and recoveries, in the order of the log.
    pub milestones: Vec<Milestone>,
    /// The first causes of failures, in the order of their first occurrence.
    pub faults: Vec<LoggedFault>,
    /// Errors that match no known cause, grouped by their wording.
    pub unrecognized: Vec<UnrecognizedError>,
    /// The changes to topics and partitions. Only `history` and `bundle` collect them.
    pub events: Vec<Event>,
    /// The oldest events that were dropped to bound the memory.
    pub dropped_events: u64,
}

impl BrokerLog {
    /// Converts all times to UTC, once the log's zone is known.
    pub fn set_zone(&mut self, utc_offset_ms: i64) {
        let shift = |at_ms: &mut i64| *at_ms = at_ms.saturating_sub(utc_offset_ms);
        self.utc_offset_ms = Some(utc_offset_ms);
        self.period_ms.iter_mut().flat_map(|(first, last)| [first, last]).for_each(shift);
        self.milestones.iter_mut().flat_map(|it| &mut it.at_ms).for_each(shift);
        self.events.iter_mut().map(|it| &mut it.at_ms).for_each(shift);
        let faults = self.faults.iter_mut().map(|it| &mut it.seen);
        for seen in faults.chain(self.unrecognized.iter_mut().map(|it| &mut it.seen)) {
            seen.first_ms.iter_mut().chain(&mut seen.last_ms).for_each(shift);
        }
    }
}

/// Lines of a log, with their secrets masked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Quote {
    pub file: String,
    /// The number of the first quoted line, counted from 1.
    pub line: u64,
    /// A log message, and then the exception that shows the cause if that is another line.
    pub lines: Vec<String>,
}

/// A step in the life of the broker's process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Milestone {
    pub at_ms: Option<i64>,
    pub line: u64,
    pub step: Step,
    /// The line, for the steps of a recovery and for signals.
    #[serde(skip)]
    pub text: Option<String>,
}

/// The kinds of [`Milestone`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// The last line before a process started. It dates a kill, which logs nothing.
    LastLine,
    ProcessStarted,
    /// The broker began to load its logs.
    LoadingStarted,
    /// A log directory had no clean shutdown marker.
    RecoveryStarted,
    /// The latest progress of the recovery.
    Recovering(Progress),
    LogsLoaded,
    /// The broker accepts requests.
    Ready,
    /// The process received SIGTERM or SIGINT.
    Signalled,
    /// The process exits because of an error.
    Exited,
}

/// How far a recovery has come.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The logs loaded and the total, in the log directory that is furthest behind.
    pub logs: Option<(u64, u64)>,
    /// The segments whose recovery has begun.
    pub segments: u64,
    /// The partition of the last segment, unless its log has since been loaded.
    pub partition: Option<String>,
    /// That partition's recovered segments and their total, which Kafka 3.3 to 3.9 log.
    pub partition_segments: Option<(u64, u64)>,
    pub log_dir: Option<String>,
}

/// When and how often the same message was logged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Occurrences {
    pub count: u64,
    pub first_ms: Option<i64>,
    pub last_ms: Option<i64>,
    pub first_line: u64,
    pub last_line: u64,
    /// The process exited because of the last occurrence.
    pub was_fatal: bool,
    /// The last occurrence came before the broker was ready.
    pub at_start: bool,
    /// The lines of the first occurrence.
    #[serde(skip)]
    pub lines: Vec<String>,
}

/// A recognized cause of failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoggedFault {
    pub cause: FaultCause,
    /// As in `orders-0`.
    pub partition: Option<String>,
    /// The file or directory at fault, as the broker names it.
    pub path: Option<String>,
    pub log_dir: Option<String>,
    pub seen: Occurrences,
    /// The later errors that only follow from this fault.
    pub consequences: u64,
}

/// The causes that klogscan recognizes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultCause {
    DiskFull,
    /// SIGBUS on a mapped index, which the JVM reports as an unsafe memory access.
    MappedWriteFailed,
    TooManyFiles,
    TooManyMaps,
    PermissionDenied,
    /// An I/O error, or a file system that is read-only or stale.
    DiskFailed,
    WindowsFileLock,
    NodeIdMismatch {
        configured: Option<i32>,
        stored: Option<i32>,
    },
    ClusterIdMismatch {
        expected: Option<String>,
        stored: Option<String>,
    },
    /// A log directory has no `meta.properties`.
    Unformatted,
    /// A log directory or its checkpoint files vanished under the running broker.
    DirVanished,
    DirLocked,
    ForeignDirectory,
    DuplicatePartition {
        other_path: String,
    },
    SegmentMissing,
    CheckpointCorrupt,
    /// `thread_died` is false if the cleaner only gave up on one partition.
    CleanerFailed {
        thread_died: bool,
    },
    FutureTimestamp {
        base_offset: Option<i64>,
        timestamp_ms: Option<i64>,
    },
    /// Recovery cut the log at the first invalid batch.
    TruncatedInRecovery {
        offset: Option<i64>,
    },
    /// A follower removed committed records that its new leader does not have.
    TruncatedCommitted {
        offset: i64,
        high_watermark: i64,
    },
    UploadFailed,
}

/// Errors of one wording that match no known cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnrecognizedError {
    /// The class of the innermost exception, as in `java.lang.OutOfMemoryError`.
    pub exception: Option<String>,
    /// The message only reports the effect of an earlier failure, which this file does not show.
    pub is_effect: bool,
    /// The process crashed or was killed.
    #[serde(default)]
    pub is_death: bool,
    pub seen: Occurrences,
}

impl FaultCause {
    /// Whether the fault concerns one partition's records, and leaves its log directory online.
    pub fn is_of_partition(&self) -> bool {
        matches!(
            self,
            Self::CleanerFailed { .. }
                | Self::FutureTimestamp { .. }
                | Self::TruncatedInRecovery { .. }
                | Self::TruncatedCommitted { .. }
                | Self::UploadFailed
        )
    }
}
