//! Who ends an open transaction. This follows `TransactionCoordinator`.

/// What the coordinator will do about a transaction that is open in a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The producer may still commit. After the timeout the coordinator aborts the transaction.
    Undecided,
    /// The coordinator has decided to commit, and is sending the markers.
    Commit,
    /// The coordinator has decided to abort, and is sending the markers.
    Abort,
    /// The coordinator has finished the transaction or never knew of it. No marker will come.
    Never,
}

impl Ending {
    /// From the state in the coordinator's last record for the producer, and whether that record
    /// includes the partition.
    pub fn of(state: &str, includes_partition: bool) -> Self {
        match state {
            _ if !includes_partition => Self::Never,
            "Ongoing" => Self::Undecided,
            "PrepareCommit" => Self::Commit,
            "PrepareAbort" | "PrepareEpochFence" => Self::Abort,
            _ => Self::Never,
        }
    }

    /// Whether an abort by hand is safe. If the transaction can still commit, an abort in one
    /// partition loses its records there while the producer is told that the commit succeeded.
    pub fn allows_abort(self) -> bool {
        matches!(self, Self::Abort | Self::Never)
    }
}
