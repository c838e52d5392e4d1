//! An open transaction at the time of judging: its age, what it holds back, and whether it hangs.

use serde::Serialize;

use super::PartitionView;
use super::clock::mtimes_look_copied;
use crate::base::units::MINUTE;
use crate::model::Partition;
use crate::model::transactions::{CoordinatorLookup, CoordinatorRecord, UnendedTransaction};
use crate::rules::transaction::Ending;

/// Transactions younger than this are normal. It is the default of `transaction.max.timeout.ms`.
pub const LONG_MS: i64 = 15 * MINUTE;

/// One open transaction.
#[derive(Clone, Debug, Serialize)]
pub struct OpenTransaction {
    pub producer_id: i64,
    pub producer_epoch: i16,
    /// The coordinator epoch of the producer's last marker in this partition, or -1.
    pub coordinator_epoch: i32,
    pub first_offset: i64,
    /// Its first batch was deleted, so it may be older than it is shown.
    pub start_deleted: bool,
    pub started_ms: Option<i64>,
    pub age_ms: Option<i64>,
    /// It is old, and the coordinator is not known to be waiting for it.
    pub hanging: bool,
    /// The log from its first batch on, which `read_committed` consumers cannot reach.
    pub bytes_held: u64,
    pub offsets_held: Option<i64>,
    /// Its own records in this partition, if they were counted.
    pub records: Option<u64>,
    /// The producer's last record in `__transaction_state`, if that is in the input.
    pub coordinator: Option<CoordinatorRecord>,
    /// `None` if the coordinator's state is unknown.
    #[serde(skip)]
    pub ending: Option<Ending>,
    /// The latest time at which the broker is known to have run with the transaction open.
    #[serde(skip)]
    pub seen_until_ms: i64,
    /// The record timestamps lag the file's mtime so far that the transaction may be young.
    #[serde(skip)]
    pub may_be_event_time: bool,
}

impl OpenTransaction {
    /// The open transactions that a scan found in a log, the oldest first.
    pub fn all_in(log: &PartitionView<'_>) -> impl Iterator<Item = Self> {
        let found = log.partition.transactions.iter().flat_map(|found| &found.open);
        found.filter_map(|open| Self::of(log, open))
    }

    /// Dates a transaction of `log`. `None` if the log has no segments.
    pub fn of(log: &PartitionView<'_>, open: &UnendedTransaction) -> Option<Self> {
        let (partition, first_offset) = (log.partition, open.first_offset);
        let index = log.segment_of(first_offset).unwrap_or(0);
        let segment = partition.segments.get(index)?;
        let (coordinator, ending) = match &open.coordinator {
            CoordinatorLookup::Unknown => (None, None),
            CoordinatorLookup::Forgotten => (None, Some(Ending::Never)),
            CoordinatorLookup::Found(it) => {
                (Some(it.clone()), Some(Ending::of(&it.state, it.includes_partition)))
            }
        };
        let newest_ms = log.dir.partitions.iter().filter_map(Partition::newest_mtime_ms).max();
        let seen_until_ms = newest_ms.filter(|_| !log.dir.locked).unwrap_or(log.now_ms);

        // Record timestamps may be event time. The lag of the segment's last record shows that.
        let stamped_ms = Some(open.timestamp).filter(|ms| (0..=log.now_ms).contains(ms));
        let lag = segment.mtime_ms.zip(segment.log.last_timestamp);
        let lag_ms = lag.map_or(0, |(mtime, timestamp)| mtime.saturating_sub(timestamp).max(0));
        let shifted_ms = stamped_ms.map(|ms| ms.saturating_add(lag_ms)).min(segment.mtime_ms);
        let is_lagging = lag_ms >= LONG_MS;
        let by_records = if is_lagging && log.dir.locked { shifted_ms } else { stamped_ms };
        let by_records = by_records.or(segment.mtime_ms);
        let began = coordinator.as_ref().filter(|_| ending == Some(Ending::Undecided));
        let began = began.and_then(|record| record.started_ms);
        let started_ms =
            began.filter(|ms| by_records < Some(ms.saturating_sub(MINUTE))).or(by_records);

        let age_ms = started_ms.map(|started| log.now_ms.saturating_sub(started).max(0));
        let max_timeout_ms = log.settings.number("transaction.max.timeout.ms");
        let limit_ms = max_timeout_ms.filter(|_| ending.is_none()).unwrap_or(0).max(LONG_MS);
        let start = partition.log_start_offset()?.max(first_offset);
        let held = log.bytes_of(index..log.states.len());
        Some(Self {
            producer_id: open.producer_id,
            producer_epoch: open.producer_epoch,
            coordinator_epoch: open.coordinator_epoch,
            first_offset,
            start_deleted: first_offset < partition.segments[0].base_offset,
            started_ms,
            age_ms,
            hanging: age_ms >= Some(limit_ms) && ending != Some(Ending::Undecided),
            bytes_held: held.saturating_sub(open.position.unwrap_or(0)),
            offsets_held: partition.log_end_offset().map(|end| end.saturating_sub(start)),
            records: open.records,
            coordinator,
            ending,
            seen_until_ms,
            may_be_event_time: is_lagging
                && !mtimes_look_copied(partition, log.now_ms)
                && shifted_ms.is_some_and(|ms| seen_until_ms.saturating_sub(ms) < LONG_MS),
        })
    }

    /// When the coordinator aborts the transaction, if it has it as `Ongoing`.
    pub fn times_out_at_ms(&self) -> Option<i64> {
        let record =
            self.coordinator.as_ref().filter(|_| self.ending == Some(Ending::Undecided))?;
        Some(record.started_ms.or(self.started_ms)?.saturating_add(record.timeout_ms))
    }
}

/// The offset up to which `read_committed` consumers may read. A transaction whose start was
/// deleted holds it at the log start.
pub fn last_stable_offset(partition: &Partition, oldest: Option<i64>, high_watermark: i64) -> i64 {
    oldest.unwrap_or(i64::MAX).min(high_watermark).max(partition.log_start_offset().unwrap_or(0))
}
