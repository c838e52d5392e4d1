//! A transaction without a marker: how old it is, what it holds back, and how to end it.

use serde::Serialize;

use super::coordinator::Coordinated;
use super::state::Snapshots;
use crate::base::text::count;
use crate::base::units::{MINUTE, duration, size, time};
use crate::findings::action::Inspection;
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::format::snapshot::ProducerEntry;
use crate::ingest::replay::Replay;
use crate::model::Partition;
use crate::source::Disk;
use crate::state::PartitionView;

/// The default of `transaction.max.timeout.ms`, by which a coordinator has ended any transaction.
const HANGS_AFTER_MS: i64 = 15 * MINUTE;

/// A transaction has been open for too long.
pub const HANGING: Code = Code {
    name: "hanging-transaction",
    summary: "A transaction has been open for 15 minutes or more",
    meaning: "Its batches have no commit or abort marker after them, although a coordinator ends \
              a transaction within transaction.max.timeout.ms, 15 minutes by default. The last \
              stable offset stays at its first record, so read_committed consumers get nothing \
              from there on, and the cleaner stops there too. It is only a warning if the files \
              end within those 15 minutes, since the transaction may have ended after them.",
    action: "Confirm it on the running cluster with `kafka-transactions find-hanging`, then abort \
             it with `kafka-transactions abort`. Its own records are then never delivered to \
             read_committed consumers; those of other producers are released.",
};

/// One open transaction.
#[derive(Clone, Debug, Serialize)]
pub struct OpenTransaction {
    pub producer_id: i64,
    pub producer_epoch: i16,
    /// That of the producer's last marker here, or -1.
    pub coordinator_epoch: i32,
    pub first_offset: i64,
    /// Its first batch is gone, so it may be older than it is shown.
    pub start_deleted: bool,
    pub started_ms: Option<i64>,
    pub age_ms: Option<i64>,
    pub hanging: bool,
    /// The log from its first batch on, which `read_committed` consumers cannot reach.
    pub bytes_held: u64,
    pub offsets_held: Option<i64>,
    /// What `__transaction_state` says of its producer, if that is among the files.
    pub coordinator: Option<Coordinated>,
    /// `None` unless it hangs, and aborting it is safe as far as the files tell.
    pub abort_command: Option<String>,
}

impl OpenTransaction {
    /// Looks up the first batch of a producer's open transaction.
    pub fn of(
        disk: &Disk,
        log: &PartitionView<'_>,
        snapshots: &Snapshots<'_>,
        producer: &ProducerEntry,
    ) -> Option<Self> {
        let (partition, first_offset) = (log.partition, producer.current_txn_first_offset?);
        let start_deleted = first_offset < partition.segments.first()?.base_offset;
        let (segment, position, timestamp) = match first_batch(disk, log, first_offset) {
            Some(found) if !start_deleted => found,
            _ => {
                let same = |it: &ProducerEntry| it.current_txn_first_offset == Some(first_offset);
                let earliest = snapshots.oldest().into_iter().find(same).unwrap_or(*producer);
                (log.segment_of(first_offset).unwrap_or(0), 0, earliest.timestamp)
            }
        };
        let dated = Some(timestamp).filter(|ms| (0..=log.now_ms).contains(ms));
        let start = partition.log_start_offset()?.max(first_offset);
        let mut open = Self {
            producer_id: producer.producer_id,
            producer_epoch: producer.producer_epoch,
            coordinator_epoch: producer.coordinator_epoch,
            first_offset,
            start_deleted,
            started_ms: dated.or(partition.segments[segment].mtime_ms),
            age_ms: None,
            hanging: false,
            bytes_held: log.bytes_of(segment..log.states.len()).saturating_sub(position),
            offsets_held: partition.log_end_offset().map(|end| end.saturating_sub(start)),
            coordinator: None,
            abort_command: None,
        };
        open.judge(log);
        Some(open)
    }

    /// Adds the coordinator's view. Its clock beats record timestamps, which may be event time.
    pub fn coordinate(&mut self, log: &PartitionView<'_>, view: Coordinated) {
        let later = |began: &i64| self.started_ms < Some(began.saturating_sub(MINUTE));
        let began = view.started_ms.filter(|_| view.is_ongoing()).filter(later);
        self.started_ms = began.or(self.started_ms);
        self.coordinator = Some(view);
        self.judge(log);
    }

    fn judge(&mut self, log: &PartitionView<'_>) {
        self.age_ms = self.started_ms.map(|started| log.now_ms.saturating_sub(started).max(0));
        self.hanging = self.age_ms >= Some(HANGS_AFTER_MS);
        let safe = self.hanging && !self.is_committing();
        self.abort_command = self.abort(log).filter(|_| safe).map(|abort| abort.command());
    }

    fn abort(&self, log: &PartitionView<'_>) -> Option<Action> {
        Some(Action::AbortTransaction {
            topic: log.partition.topic.clone()?,
            partition: log.partition.partition?,
            first_offset: self.first_offset,
            producer_id: self.producer_id,
            producer_epoch: self.producer_epoch,
            coordinator_epoch: self.coordinator_epoch,
        })
    }

    fn is_committing(&self) -> bool {
        self.coordinator.as_ref().is_some_and(Coordinated::is_committing)
    }

    /// The finding, if it hangs.
    pub fn finding(&self, log: &PartitionView<'_>) -> Option<Finding> {
        let (age_ms, started_ms) = self.age_ms.zip(self.started_ms).filter(|_| self.hanging)?;
        let at_least = if self.start_deleted { "at least " } else { "" };
        let mut message = format!(
            "The transaction of producer {} (epoch {}) at offset {} has been open for \
             {at_least}{}, since {}. It keeps {} ({}) from read_committed consumers{}.",
            self.producer_id,
            self.producer_epoch,
            self.first_offset,
            duration(age_ms),
            time(started_ms),
            size(self.bytes_held),
            count(self.offsets_held.unwrap_or(0), "offset"),
            if log.config().compact { " and from the cleaner" } else { "" },
        );
        if let Some(view) = &self.coordinator {
            message += &format!(" {view}");
        }
        let last_write = log.dir.partitions.iter().filter_map(Partition::newest_mtime_ms).max();
        let last_write = last_write.unwrap_or(log.now_ms);
        let seen_for_ms = last_write.saturating_sub(started_ms).max(0);
        let proven = log.dir.locked || seen_for_ms >= HANGS_AFTER_MS;
        if !proven {
            let seen = duration(seen_for_ms);
            message +=
                &format!(" These files end {seen} after it began, so it may since have ended.");
        }
        let severity = if proven { Severity::Error } else { Severity::Warning };
        let finding = Finding::new(&HANGING, severity, message).at_offset(self.first_offset);
        let finding = finding.in_partition(&log.partition.name).holding(self.bytes_held);
        Some(self.fixes(log).into_iter().fold(finding, Finding::with_fix))
    }

    fn fixes(&self, log: &PartitionView<'_>) -> [Option<Fix>; 2] {
        let place = log.partition.topic.clone().zip(log.partition.partition);
        let find =
            place.map(|(topic, partition)| Inspection::HangingTransactions { topic, partition });
        let abort = self.abort(log).filter(|_| self.abort_command.is_some());
        let summary = "Abort the transaction. read_committed consumers never get its records, and \
                       can read the records after it.";
        [
            find.map(|find| Fix::new("Confirm it on the running cluster.", find)),
            abort.map(|abort| Fix::new(summary, abort)),
        ]
    }
}

/// The segment, position and first timestamp of the batch at `offset`.
fn first_batch(disk: &Disk, log: &PartitionView<'_>, offset: i64) -> Option<(usize, u64, i64)> {
    let mut replay = Replay::near(disk, log.partition, offset);
    loop {
        let (segment, position, header) =
            replay.next_with(|visit| (visit.segment, visit.batch.position, visit.batch.header))?;
        if header.last_offset >= offset {
            return Some((segment, position, header.first_timestamp()));
        }
    }
}
