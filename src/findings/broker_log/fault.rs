//! A recognized cause of failure in a broker's log.

use std::mem::discriminant;

use crate::base::text::{count, grouped};
use crate::base::units::time;
use crate::findings::files::directory::{CHECKPOINT_CORRUPT, FOREIGN_DIRECTORY};
use crate::findings::files::volume::VOLUME_FULL;
use crate::findings::handles::{TOO_MANY_FILES, TOO_MANY_MAPS};
use crate::findings::retention::{future, uploads};
use crate::findings::{Code, Evidence, Finding, Fix, Severity, start};
use crate::model::broker_log::{FaultCause, LoggedFault, Occurrences, Step};
use crate::state::broker_logs::{LogFile, NodeLog};

pub const LOG_DIR_LOCKED: Code = Code {
    name: "log-dir-locked",
    summary: "Another process holds the lock of a log directory",
    meaning: "A broker locks the file .lock in each log directory, and exits if it cannot. The \
              holder is usually the previous broker process, or a second broker on the same volume.",
    action: "Stop the other process, or give each broker its own log.dirs. Do not delete .lock: \
             two brokers on one directory corrupt it.",
};

pub const SEGMENT_MISSING: Code = Code {
    name: "segment-missing",
    summary: "A segment's file was deleted under the running broker",
    meaning: "The broker notices only when it renames or reopens the file, and then takes the whole \
              log directory offline. The usual causes are a cleaner of /tmp, and a script that \
              deletes old *.log files.",
    action: "Stop whatever deletes the files, and restart the broker. Free space only through \
             retention or kafka-delete-records.",
};

pub const LOG_TRUNCATED: Code = Code {
    name: "log-truncated",
    summary: "The broker removed records from the end of a log",
    meaning: "Recovery cuts a log at the first invalid batch, and deletes all later segments. A \
              follower also removes the records that its new leader does not have. Below the high \
              watermark, those records had been acknowledged.",
    action: "After a recovery, a follower fetches the records again from its leader. Without \
             another replica, or after an unclean election, produce the records again.",
};

pub const CLEANER_FAILED: Code = Code {
    name: "cleaner-failed",
    summary: "The log cleaner failed, so compaction has stopped",
    meaning: "After an error the cleaner skips the partition until the broker restarts. If its \
              thread dies, no partition is compacted. The logs then grow without limit.",
    action: "Run klogscan check on the partition to find the damage, repair it, and restart the \
             broker.",
};

pub const WINDOWS_FILE_LOCK: Code = Code {
    name: "windows-file-lock",
    summary: "Windows refused to rename or delete an open file",
    meaning: "Kafka renames files that it has open or mapped, which Windows does not allow. The \
              first deletion or compaction of a segment takes the log directory offline.",
    action: "Run the broker on Linux, in WSL 2 or in a container, with its data on a Linux file \
             system.",
};

pub const DISK_FAILED: Code = Code {
    name: "disk-failed",
    summary: "The disk under a log directory returned an error",
    meaning: "The device failed, the file system is read-only, or a network mount is stale. Kafka \
              takes the log directory offline until the broker restarts.",
    action: "Read the kernel's log. Repair, remount or replace the volume, and restart the broker.",
};

/// Whether the files on disk show for themselves if a fault with this code still holds.
pub fn is_state(code: &Code) -> bool {
    [&future::CODE, &uploads::UPLOAD_STALLED].contains(&code)
}

/// One fault, over all the files of a node.
pub struct Fault<'a> {
    pub first: &'a LoggedFault,
    file: LogFile<'a>,
    last: (LogFile<'a>, &'a Occurrences),
    count: u64,
    consequences: u64,
    /// A later run was healthy, and became ready at this time.
    recovered: Option<Option<i64>>,
}

/// The recognized faults of a node, the earliest first.
pub fn find(node: &NodeLog<'_>) -> Vec<Finding> {
    let key = |fault: &LoggedFault| {
        let place = if fault.cause.is_of_partition() { &fault.partition } else { &fault.log_dir };
        (discriminant(&fault.cause), place.clone())
    };
    let mut faults: Vec<Fault<'_>> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for (file, first) in
        node.files.iter().flat_map(|file| file.log.faults.iter().map(move |it| (*file, it)))
    {
        let last = (file, &first.seen);
        let index = *places.entry(key(first)).or_insert_with(|| {
            faults.push(Fault { first, file, last, count: 0, consequences: 0, recovered: None });
            faults.len() - 1
        });
        let fault = &mut faults[index];
        fault.count = fault.count.saturating_add(first.seen.count);
        fault.consequences = fault.consequences.saturating_add(first.consequences);
        if first.seen.last_ms >= fault.last.1.last_ms {
            fault.last = last;
        }
    }
    faults.sort_by_key(|fault| fault.first.seen.first_ms);
    let finding = |mut fault: Fault<'_>| {
        let healthy = node.runs_after(fault.last.0, fault.last.1).find(|run| run.is_healthy());
        fault.recovered = healthy.map(|run| run.time_of(&Step::Ready));
        let LoggedFault { partition, path, seen, .. } = fault.first;
        let quote = fault.file.quote(seen.first_line, &seen.lines);
        let offset = match fault.first.cause {
            FaultCause::TruncatedInRecovery { offset } => offset,
            FaultCause::TruncatedCommitted { offset, .. } => Some(offset),
            _ => None,
        };
        let found = Finding::of(&fault).at_offset(offset).with_records(fault.lost_records());
        Finding { partition: partition.clone(), file: path.clone(), quote, ..found }
    };
    faults.into_iter().map(finding).collect()
}

impl Fault<'_> {
    fn lost_records(&self) -> Option<u64> {
        let FaultCause::TruncatedCommitted { offset, high_watermark } = self.first.cause else {
            return None;
        };
        high_watermark.checked_sub(offset)?.try_into().ok()
    }

    /// The first sentence or two, which name the cause.
    fn cause(&self) -> String {
        let dir = self.first.log_dir.as_deref().unwrap_or("a log directory");
        let path = self.first.path.as_deref().unwrap_or("a file");
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let at = |what: &str, value: Option<i64>| {
            value.map_or(String::new(), |it| format!("{what}{it}"))
        };
        match &self.first.cause {
            FaultCause::DiskFull => format!("No space was left on the disk of {dir}."),
            FaultCause::MappedWriteFailed => "A write to a mapped index failed, which usually means a full disk.".into(),
            FaultCause::TooManyFiles => "The broker had too many open files. It keeps one open for each segment and connection.".into(),
            FaultCause::TooManyMaps => "The broker could not map an index, probably because it reached vm.max_map_count.".into(),
            FaultCause::PermissionDenied => format!("The broker's user was denied access to {path}."),
            FaultCause::DiskFailed => format!("The disk of {dir} failed or is read-only."),
            FaultCause::WindowsFileLock => format!("Windows refused to rename or delete {name}, because it was open."),
            FaultCause::NodeIdMismatch { configured: Some(configured), stored: Some(stored) } => {
                format!("The node id is set to {configured}, but meta.properties has {stored}.")
            }
            FaultCause::NodeIdMismatch { .. } => "The configured node id is not the one in meta.properties.".into(),
            FaultCause::ClusterIdMismatch { expected: Some(expected), stored: Some(stored) } => {
                format!("The cluster id is {expected}, but meta.properties has {stored}.")
            }
            FaultCause::ClusterIdMismatch { .. } => "The node's cluster id is not the cluster's.".into(),
            FaultCause::Unformatted => format!("There is no meta.properties in {dir}. The volume is new, empty or not mounted."),
            FaultCause::DirVanished => format!("The files of {dir} vanished under the running broker."),
            FaultCause::DirLocked => format!("Another process holds the lock on {dir}."),
            FaultCause::ForeignDirectory => format!("The directory {name} in {dir} is not a partition."),
            FaultCause::DuplicatePartition { other_path } => {
                format!("The partition is in two log directories. The copies are {other_path} and {path}.")
            }
            FaultCause::SegmentMissing => format!("{name} is missing: something other than Kafka deleted it."),
            FaultCause::CheckpointCorrupt => format!("The broker could not parse {name}. A full disk or a power cut can leave it zeroed."),
            FaultCause::CleanerFailed { thread_died: true } => "The log cleaner's thread died, so compaction has stopped.".into(),
            FaultCause::CleanerFailed { .. } => "The cleaner failed on this partition, and skips it until the next restart.".into(),
            FaultCause::FutureTimestamp { base_offset, timestamp_ms } => format!(
                "A record dated in the future blocks deletion{}.{}",
                at(" from segment ", *base_offset),
                timestamp_ms.map_or(String::new(), |it| format!(" Its timestamp is {}.", time(it)))
            ),
            FaultCause::TruncatedInRecovery { offset } => format!(
                "Recovery found an invalid batch and cut the log{}. All later records were removed from this replica.",
                at(" at offset ", *offset)
            ),
            FaultCause::TruncatedCommitted { offset, high_watermark } => format!(
                "The broker removed committed records, offsets {offset} to {}. Its new leader did not have them.",
                high_watermark.saturating_sub(1)
            ),
            FaultCause::UploadFailed => "Uploads to the remote tier fail, so local segments are not deleted.".into(),
        }
    }

    /// When it happened, and what it did to the broker.
    fn effect(&self) -> String {
        let (file, last) = self.last;
        let at = |file: LogFile<'_>, at_ms: Option<i64>| {
            at_ms.map_or(String::new(), |it| format!(" at {}", file.time(it)))
        };
        let (first_at, last_at) = (at(self.file, self.first.seen.first_ms), at(file, last.last_ms));
        let times = grouped(self.count);
        let mut effect = match (last.was_fatal, last.at_start, self.count) {
            (true, true, 1) => format!("The start failed{last_at}."),
            (true, false, 1) => format!("The broker exited{last_at}."),
            (true, ..) => {
                format!("This happened {times} times, first{first_at}, and the broker exited.")
            }
            (false, _, 1) => format!("The broker logged this once{first_at}."),
            (false, ..) => format!("The broker logged this {times} times, first{first_at}."),
        };
        if self.consequences > 0 {
            effect += &format!(" This explains {}.", count(self.consequences, "later error"));
        }
        if let Some(ready_ms) = self.recovered.filter(|_| !self.first.cause.is_of_partition()) {
            effect += &format!(" A later start succeeded{}.", at(file, ready_ms));
        }
        effect
    }
}

impl Evidence for Fault<'_> {
    fn code(&self) -> &'static Code {
        match self.first.cause {
            FaultCause::DiskFull | FaultCause::MappedWriteFailed => &VOLUME_FULL,
            FaultCause::TooManyFiles => &TOO_MANY_FILES,
            FaultCause::TooManyMaps => &TOO_MANY_MAPS,
            FaultCause::PermissionDenied => &start::PERMISSION_DENIED,
            FaultCause::DiskFailed => &DISK_FAILED,
            FaultCause::WindowsFileLock => &WINDOWS_FILE_LOCK,
            FaultCause::NodeIdMismatch { .. } => &start::NODE_ID_MISMATCH,
            FaultCause::ClusterIdMismatch { .. } => &start::CLUSTER_ID_MISMATCH,
            FaultCause::Unformatted | FaultCause::DirVanished => &start::VOLUME_MISSING,
            FaultCause::DirLocked => &LOG_DIR_LOCKED,
            FaultCause::ForeignDirectory => &FOREIGN_DIRECTORY,
            FaultCause::DuplicatePartition { .. } => &start::DUPLICATE_PARTITION,
            FaultCause::SegmentMissing => &SEGMENT_MISSING,
            FaultCause::CheckpointCorrupt => &CHECKPOINT_CORRUPT,
            FaultCause::CleanerFailed { .. } => &CLEANER_FAILED,
            FaultCause::FutureTimestamp { .. } => &future::CODE,
            FaultCause::TruncatedInRecovery { .. } | FaultCause::TruncatedCommitted { .. } => {
                &LOG_TRUNCATED
            }
            FaultCause::UploadFailed => &uploads::UPLOAD_STALLED,
        }
    }

    fn severity(&self) -> Severity {
        match self.first.cause {
            FaultCause::TruncatedCommitted { .. } => Severity::Error,
            FaultCause::TruncatedInRecovery { .. }
            | FaultCause::FutureTimestamp { .. }
            | FaultCause::UploadFailed => Severity::Warning,
            _ if self.recovered.is_some() => Severity::Warning,
            _ => Severity::Error,
        }
    }

    fn message(&self) -> String {
        format!("{} {}", self.cause(), self.effect())
    }

    fn fixes(&self) -> Vec<Fix> {
        super::fixes::of(self.first)
    }
}
