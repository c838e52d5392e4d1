//! What pasted output shows by itself, without a partition to judge.

use std::cmp::Reverse;

use super::files::volume::{VOLUME_FULL, is_nearly_full};
use super::groups::PAST_END;
use super::{Code, Evidence, Finding, Fix, Severity};
use crate::base::text::{count, grouped};
use crate::base::units::{GIB, MIB, size, time};
use crate::model::attachment::{
    ApplicationLogs, Attachment, Content, EmptyLogDir, ListedCommit, Mounted, OpenFiles,
};
use crate::state::Inputs;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&APPLICATION_LOGS, &EMPTY_LOG_DIR, &DELETED_FILES_OPEN];

const APPLICATION_LOGS: Code = Code {
    name: "application-logs",
    summary: "The files are the broker's own log4j output, and not topic data",
    meaning: "server.log, controller.log and the GC logs are written by log4j and the JVM. No \
              retention setting applies to them. Kafka's stock appender starts a new file every \
              hour, and never deletes one.",
    action: "Delete the old, dated files. Then use a rolling appender with a limit on size and \
             count, or logrotate.",
};

const EMPTY_LOG_DIR: Code = Code {
    name: "empty-log-dir",
    summary: "A log directory has a broker's own files, but no partition",
    meaning: "Retention deletes segments, and always leaves a partition's directory. A log \
              directory with no partition belongs to a new broker, or to one that started on an \
              empty volume.",
    action: "If the broker had data, stop it. Check that log.dirs is on the mounted volume, and \
             that the data of ZooKeeper or of the controllers is on one too.",
};

const DELETED_FILES_OPEN: Code = Code {
    name: "deleted-files-open",
    summary: "The broker holds segment files open that are already deleted",
    meaning: "A deleted file keeps its disk space until the last descriptor is closed. `df` counts \
              that space, and `du` does not. Kafka closes a segment before it deletes it, so \
              another program has usually deleted these files.",
    action: "Restart the broker to release the space. Do not delete segment files while the \
             broker runs.",
};

/// The findings of all pasted output in a case.
pub fn find(inputs: &Inputs) -> Vec<Finding> {
    let of = |attachment: &Attachment| -> Vec<Finding> {
        let found = match &attachment.content {
            Content::Volumes(mounts) => {
                // A volume that was matched to a log directory is judged with that directory.
                let is_matched = mounts.iter().any(|it| it.is_matched);
                let open = mounts.iter().filter(|it| it.counts_inodes || !is_matched);
                open.filter(|it| is_nearly_full(it.volume)).map(Finding::of).collect()
            }
            Content::Commits(commits) if !inputs.has_data() => {
                let past = commits.iter().filter(|it| it.lag().is_some_and(|lag| lag < 0));
                let name =
                    |it: &ListedCommit| format!("{}-{}", it.commit.topic, it.commit.partition);
                past.map(|it| Finding::of(it).in_partition(name(it)).at_offset(it.commit.offset))
                    .collect()
            }
            Content::OpenFiles(files) if files.deleted > 0 => vec![Finding::of(files)],
            Content::ApplicationLogs(logs) => vec![Finding::of(logs).holding(logs.bytes)],
            Content::EmptyLogDir(dir) => vec![Finding::of(dir)],
            _ => Vec::new(),
        };
        found.into_iter().map(|it| it.in_file(&attachment.path)).collect()
    };
    inputs.attachments().flat_map(of).collect()
}

/// How many of the descriptors belong to segments, and to the topic that has the most.
pub fn describe_open_files(files: &OpenFiles) -> String {
    let segments: u64 = files.by_topic.values().sum();
    let all = format!(
        "{} of {} are segment files",
        grouped(segments),
        count(files.descriptors, "descriptor")
    );
    match files.by_topic.iter().min_by_key(|(_, open)| Reverse(**open)) {
        Some((topic, open)) => format!("{all}, and {} of those belong to {topic}.", grouped(*open)),
        None => format!("{all}."),
    }
}

impl Evidence for Mounted {
    fn code(&self) -> &'static Code {
        &VOLUME_FULL
    }

    fn severity(&self) -> Severity {
        let least = if self.counts_inodes { 1 } else { MIB };
        if self.volume.free_bytes < least { Severity::Error } else { Severity::Warning }
    }

    fn message(&self) -> String {
        let (free, total) = (self.volume.free_bytes, self.volume.total_bytes);
        let left = match self.counts_inodes {
            true => format!("{} of {} are free", grouped(free), count(total, "inode")),
            false => format!("{} of {} is free", size(free), size(total)),
        };
        let state = if self.severity() == Severity::Error { "full" } else { "nearly full" };
        format!(
            "The volume at {} is {state}: {left}. If it holds a log directory, the broker takes \
             that directory offline when a write fails.",
            self.path
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(
            "Grow the volume, or run klogscan plan --free on the broker. Do not delete segment files by hand.",
        )]
    }
}

impl Evidence for ListedCommit {
    fn code(&self) -> &'static Code {
        &PAST_END
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!(
            "Group {} has committed {} past the log end. Its commit is {}, and the log ends at {}.",
            self.commit.group,
            count(self.lag().unwrap_or(0).unsigned_abs(), "offset"),
            self.commit.offset,
            self.log_end_offset.unwrap_or(0)
        )
    }
}

impl Evidence for OpenFiles {
    fn code(&self) -> &'static Code {
        &DELETED_FILES_OPEN
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!(
            "The broker holds {} open. A deleted file keeps its disk space while it is open. {}",
            count(self.deleted, "deleted segment file"),
            describe_open_files(self)
        )
    }
}

impl Evidence for ApplicationLogs {
    fn code(&self) -> &'static Code {
        &APPLICATION_LOGS
    }

    fn severity(&self) -> Severity {
        if self.bytes >= GIB { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        format!(
            "These {} ({}) are the broker's own log4j output, not topic data. No retention \
             setting applies to them, and the stock appender never deletes one.",
            count(self.files, "file"),
            size(self.bytes)
        )
    }
}

impl Evidence for EmptyLogDir {
    fn code(&self) -> &'static Code {
        &EMPTY_LOG_DIR
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let since = self.created_ms.map(|ms| format!(" at {}", time(ms))).unwrap_or_default();
        format!(
            "The log directory has no partitions. The broker began on an empty volume{since}. \
             Retention did not do this, because it never removes a partition's directory."
        )
    }
}
