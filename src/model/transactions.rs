//! The transactions of a partition that have no commit or abort marker yet.

use serde::{Deserialize, Serialize};

/// What a search for open transactions found in one partition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transactions {
    /// The oldest first.
    pub open: Vec<UnendedTransaction>,
    /// Transactions that began at or after this offset were not searched for.
    pub unread_from: Option<i64>,
    /// Some of the batches were damaged, and may have held the start or the end of a transaction.
    pub damaged: bool,
}

/// A transaction whose marker is not in the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnendedTransaction {
    pub producer_id: i64,
    pub producer_epoch: i16,
    /// The coordinator epoch of the producer's last marker in this partition, or -1.
    pub coordinator_epoch: i32,
    pub first_offset: i64,
    /// The byte position of the first batch in its segment. `None` if that batch was not found.
    pub position: Option<u64>,
    /// The first batch's timestamp, or else the earliest one that a producer snapshot has.
    pub timestamp: i64,
    /// The records that the transaction has written to this partition, if they were counted.
    pub records: Option<u64>,
    pub coordinator: CoordinatorLookup,
}

/// What `__transaction_state` says about a producer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CoordinatorLookup {
    /// The partition of `__transaction_state` that would have the producer was not read.
    #[default]
    Unknown,
    /// All partitions were read, and none has the producer.
    Forgotten,
    Found(CoordinatorRecord),
}

/// The coordinator's last record for one producer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CoordinatorRecord {
    pub transactional_id: String,
    /// As Kafka names it, such as `Ongoing` or `CompleteCommit`.
    pub state: String,
    /// Whether the producer's current transaction includes the partition in question.
    pub includes_partition: bool,
    pub started_ms: Option<i64>,
    pub timeout_ms: i64,
}
