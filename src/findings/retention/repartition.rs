//! A Kafka Streams repartition topic that its application does not purge.

use crate::base::units::{DAY, duration, size};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::settings::Certainty;
use crate::state::{BrokerView, PartitionView};

pub const CODE: Code = Code {
    name: "repartition-not-purged",
    summary: "A Kafka Streams repartition topic is not being purged",
    meaning: "Kafka Streams creates repartition topics with retention.ms=-1, and deletes the records \
              that it has processed every 30 seconds. This partition still has records from more \
              than a day ago, so the purge does not work and the topic grows without limit. The \
              usual causes are a missing Delete permission and an application that has stopped.",
    action: "Give the application's principal the Delete permission on the topic, and look in its \
             log for failed DeleteRecords requests. If the application is gone for good, remove its \
             topics with kafka-streams-application-reset. Do not set a retention, which can delete \
             records that the application has not processed.",
};

/// Streams purges every 30 seconds, so a day allows for any ordinary outage.
const UNPURGED_MS: i64 = DAY;

/// A repartition partition whose log start has not moved for a long time.
struct NeverPurged<'a> {
    log: &'a PartitionView<'a>,
    log_start_offset: i64,
    age_ms: i64,
    /// The lowest offset that a group has committed on the partition.
    committed_offset: Option<i64>,
}

/// Reports readable records that were written more than a day ago. Timestamps in a repartition
/// topic are event time, so only mtimes show when the records were written.
pub fn find(node: &BrokerView<'_>, log: &PartitionView<'_>) -> Option<Finding> {
    let is_unlimited = log.limits.ms.is_none() && log.limits.bytes.is_none();
    if !log.topic().ends_with("-repartition")
        || (!is_unlimited && log.certainty() == Certainty::Known)
    {
        return None;
    }
    let log_start_offset = log.log_start_offset()?;
    let index = log.segment_of(log_start_offset)?;
    let segment = &log.partition.segments[index];
    let age_ms = match log.is_active(index) {
        false => log.partition.newest_mtime_ms()?.min(log.now_ms).saturating_sub(segment.mtime_ms?),
        // Without the broker's checkpoints, a purge inside the only segment does not show.
        true if log_start_offset == 0 && log.dir.is_brokers => {
            segment.mtime_ms?.min(log.now_ms).saturating_sub(log.partition.mtime_range_ms?.0)
        }
        true => return None,
    };
    let spans_as_long = !log.is_active(index)
        || segment
            .log
            .min_timestamp
            .zip(segment.max_timestamp())
            .is_some_and(|(min, max)| max.saturating_sub(min) > UNPURGED_MS);
    if age_ms <= UNPURGED_MS || !spans_as_long {
        return None;
    }
    let commits = node.broker.offsets.iter().flat_map(|offsets| &offsets.commits);
    let own = commits
        .filter(|it| *it.topic == *log.topic() && Some(it.partition) == log.partition.partition);
    let committed_offset = own.map(|commit| commit.offset).min();
    let finding = Finding::of(&NeverPurged { log, log_start_offset, age_ms, committed_offset });
    let finding = finding.in_partition(&log.partition.name).at_offset(log_start_offset);
    Some(finding.holding(log.bytes_of(index..log.states.len())))
}

impl Evidence for NeverPurged<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        format!(
            "Kafka Streams does not purge this repartition topic. The log start has stayed at offset \
             {} during at least {} of writes, and the partition has grown to {}.",
            self.log_start_offset,
            duration(self.age_ms),
            size(self.log.partition.log_bytes())
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let repair = Fix::advice(
            "Check that the application runs and has the Delete permission on the topic. It then \
             purges the records that it has processed.",
        );
        let before = self.committed_offset.filter(|offset| *offset > self.log_start_offset);
        let purge = before.zip(self.log.partition.partition).map(|(before, partition)| {
            let summary = format!(
                "Delete the records below the application's committed offset ({before}), as its own \
                 purge would."
            );
            Fix::new(summary, Action::DeleteRecords { topic: self.log.topic().into(), partition, before })
        });
        [repair].into_iter().chain(purge.filter(|_| !self.log.topic().starts_with('_'))).collect()
    }
}
