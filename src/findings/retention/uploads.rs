//! Local segments of a tiered topic that wait for their upload.

use super::{in_segment, is_far_past};
use crate::base::text::count;
use crate::base::units::{size, time};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::state::PartitionView;
use crate::state::remote::{RemoteUnknown, UploadStall};

pub const UPLOAD_STALLED: Code = Code {
    name: "upload-stalled",
    summary: "Uploads to remote storage have stopped, so the local log keeps growing",
    meaning: "A segment of a tiered topic stays on every replica's disk until it has been uploaded, \
              even past the total retention. __remote_log_metadata shows that at least three \
              uploads in a row did not finish, or that an expired segment has waited more than an \
              hour without an attempt. Records that are not uploaded exist only on the brokers.",
    action: "Look in the leader's server.log for errors from RemoteLogManager, and at its \
             RemoteCopyErrorsPerSec metric. The usual causes are expired credentials, a missing \
             bucket and a network fault. An open transaction also stops uploads. A shorter local \
             retention frees nothing until uploads work again.",
};

pub const LOCAL_RETENTION_EXCEEDED: Code = Code {
    name: "local-retention-exceeded",
    summary: "Segments of a tiered topic are past their local retention",
    meaning: "With tiered storage, local.retention.ms and local.retention.bytes limit this disk, and \
              a segment stays until it has been uploaded. The input does not show what has been \
              uploaded, so the cause is unknown. Failing uploads are the usual one.",
    action: "Give klogscan the partition of __remote_log_metadata that the finding names. Or look \
             at the leader's RemoteCopyLagBytes and RemoteCopyErrorsPerSec metrics, and at its log.",
};

/// Uploads that `__remote_log_metadata` shows to have stopped.
struct StalledUploads<'a> {
    log: &'a PartitionView<'a>,
    stall: UploadStall,
    /// The place of the first segment that is not uploaded.
    index: usize,
}

/// Segments past the local retention, of which it is unknown whether they are uploaded.
struct PastLocalRetention<'a> {
    log: &'a PartitionView<'a>,
    why_unknown: RemoteUnknown,
}

/// Reports stalled uploads, or what suggests them where the remote tier is unknown.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    if let Some(stall) = log.upload_stall() {
        let index = (0..log.states.len()).find(|it| log.state_end(*it) > stall.from_offset)?;
        let end = log.partition.log_end_offset();
        let records = end.map(|end| log.records_in(stall.from_offset..end));
        let finding = in_segment(&StalledUploads { log, stall, index }, log, index);
        let bytes = log.bytes_of(index..log.states.len());
        return Some(finding.at_offset(stall.from_offset).holding(bytes).with_records(records));
    }
    let why_unknown = log.remote.unknown().filter(|_| log.limits.tiered && log.due_count() > 0)?;
    let finding = in_segment(&PastLocalRetention { log, why_unknown }, log, 0);
    Some(finding.holding(log.bytes_of(0..log.due_count())))
}

impl Evidence for StalledUploads<'_> {
    fn code(&self) -> &'static Code {
        &UPLOAD_STALLED
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let (log, from) = (self.log, self.stall.from_offset);
        let attempts = match self.stall.failures {
            Some(failed) => format!(
                "{} have failed since {}.",
                count(failed.attempts, "attempt"),
                time(failed.first_ms)
            ),
            None => "The leader has not started the next upload for more than an hour.".to_owned(),
        };
        let overdue = match log.bytes_of(self.index..log.due_if_uploaded()) {
            0 => String::new(),
            bytes => format!(" {} of that is past {}.", size(bytes), log.retention_phrase()),
        };
        format!(
            "Uploads to remote storage have stalled at offset {from}. {attempts} The {} from that \
             offset on exists only on the brokers, and cannot be deleted.{overdue}",
            size(log.bytes_of(self.index..log.states.len()))
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let summary = "Find the leader, and look in its server.log for errors from RemoteLogManager. \
                       The leader retries by itself when the cause is fixed.";
        vec![Fix::new(summary, Action::describe_replicas(self.log.topic()))]
    }
}

impl Evidence for PastLocalRetention<'_> {
    fn code(&self) -> &'static Code {
        &LOCAL_RETENTION_EXCEEDED
    }

    fn severity(&self) -> Severity {
        let (log, due) = (self.log, self.log.due_count());
        let age_ms = log.now_ms.saturating_sub(log.states[0].timestamp_ms);
        let is_far = log.limits.ms.is_some_and(|ms| is_far_past(age_ms.saturating_sub(ms), ms))
            || (due > 2 && log.limits.bytes.is_some_and(|limit| log.bytes_of(0..due) > limit));
        if is_far { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        let due = self.log.due_count();
        format!(
            "The disk has {} ({}) past {}. Whether uploads work is unknown, because {}.",
            count(due, "segment"),
            size(self.log.bytes_of(0..due)),
            self.log.retention_phrase(),
            self.why_unknown
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(LOCAL_RETENTION_EXCEEDED.action)]
    }
}
