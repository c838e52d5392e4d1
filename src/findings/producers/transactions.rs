//! Transactions that have been open for too long.

use crate::base::text::{count, shell_word};
use crate::base::units::{MINUTE, duration, size, time};
use crate::findings::action::Inspection;
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity, Unchecked};
use crate::rules::transaction::Ending;
use crate::state::PartitionView;
use crate::state::transactions::{LONG_MS, OpenTransaction};

/// No marker will end a transaction.
pub const HANGING: Code = Code {
    name: "hanging-transaction",
    summary: "A transaction has been open for 15 minutes or more, and nothing is known to end it",
    meaning: "The transaction has no commit or abort marker, and its coordinator does not have it \
              as Ongoing. The last stable offset stays at its first record, so read_committed \
              consumers and the cleaner stop there. If __transaction_state is not in the input, \
              the limit is transaction.max.timeout.ms, 15 minutes by default. The finding is only \
              a warning if the files end within 15 minutes of the transaction's start.",
    action: "Confirm it on the running cluster with `kafka-transactions find-hanging`, then abort \
             it with `kafka-transactions abort`. read_committed consumers never get the aborted \
             records, and can read on after them. Do not abort a transaction that find-hanging \
             does not list: its producer may still commit.",
};

/// The coordinator still waits for a transaction.
pub const LONG: Code = Code {
    name: "long-transaction",
    summary: "A transaction has been open for 15 minutes or more, and its coordinator knows of it",
    meaning: "The coordinator has the transaction as Ongoing. The producer can commit until the \
              transaction's timeout, and after that the coordinator aborts it. Until then \
              read_committed consumers wait. The finding is a warning if the broker ran past the \
              timeout without an abort, which means that the coordinator is offline or that this \
              copy of __transaction_state is behind.",
    action: "Wait, or stop the producer. Do not abort the transaction by hand: the producer's \
             commit would succeed with this partition's records missing. Past the timeout, check \
             that every partition of __transaction_state has a leader.",
};

/// The coordinator looks for expired transactions every 10 seconds.
const ABORT_GRACE_MS: i64 = MINUTE;

/// A transaction that has been open for [`LONG_MS`] or more.
struct OldTransaction<'a> {
    log: &'a PartitionView<'a>,
    open: &'a OpenTransaction,
    started_ms: i64,
}

/// The findings for the open transactions that a scan has found in `log`.
pub fn find_all(log: &PartitionView<'_>) -> Vec<Finding> {
    OpenTransaction::all_in(log).filter_map(|open| find(log, &open)).collect()
}

/// The finding for a transaction that hangs, or that its coordinator has kept open for long.
pub fn find(log: &PartitionView<'_>, open: &OpenTransaction) -> Option<Finding> {
    let is_long = open.age_ms >= Some(LONG_MS) && open.ending == Some(Ending::Undecided);
    let started_ms = open.started_ms.filter(|_| open.hanging || is_long)?;
    let finding = Finding::of(&OldTransaction { log, open, started_ms });
    Some(
        finding
            .in_partition(&log.partition.name)
            .at_offset(open.first_offset)
            .holding(open.bytes_held),
    )
}

/// The abort of a hanging transaction, unless the coordinator may still commit it.
pub fn abort(log: &PartitionView<'_>, open: &OpenTransaction) -> Option<Fix> {
    let summary = match open.ending {
        _ if !open.hanging => return None,
        None if open.may_be_event_time => return None,
        None => "Abort it only if the first command lists it. The coordinator's state is unknown.",
        Some(ending) if ending.allows_abort() => "Abort it, so that consumers can read on.",
        Some(_) => return None,
    };
    let action = Action::AbortTransaction {
        topic: log.partition.topic.clone()?,
        partition: log.partition.partition?,
        first_offset: open.first_offset,
        producer_id: open.producer_id,
        producer_epoch: open.producer_epoch,
        coordinator_epoch: open.coordinator_epoch,
        records: open.records,
    };
    Some(Fix::new(summary, action))
}

/// What a scan has not searched for open transactions, with the command that does.
pub fn unsearched<'a>(logs: impl Iterator<Item = &'a PartitionView<'a>>) -> Option<Unchecked> {
    let is_unsearched = |log: &&PartitionView<'_>| {
        log.is_served()
            && log.partition.transactions.as_ref().is_none_or(|it| it.unread_from.is_some())
    };
    let logs: Vec<_> = logs.filter(is_unsearched).collect();
    let path = match logs[..] {
        [] => return None,
        [only] if only.partition.location.is_local() => shell_word(&only.partition.path),
        _ => "PATH".into(),
    };
    let what = format!("open transactions in {}", count(logs.len(), "partition"));
    Some(Unchecked::assumed(what, format!("they need a deeper read: klogscan producers {path}")))
}

impl OldTransaction<'_> {
    fn seen_for_ms(&self) -> i64 {
        self.open.seen_until_ms.saturating_sub(self.started_ms).max(0)
    }

    fn is_overdue(&self) -> bool {
        let overdue_ms = self.open.times_out_at_ms().map(|ms| ms.saturating_add(ABORT_GRACE_MS));
        overdue_ms.is_some_and(|ms| ms <= self.open.seen_until_ms)
    }

    fn coordinator(&self) -> String {
        let open = self.open;
        let Some((record, ending)) = open.coordinator.as_ref().zip(open.ending) else {
            return match open.ending {
                None => "Its partition of __transaction_state is not in the input.".into(),
                Some(_) => "The coordinator has no record of the producer.".into(),
            };
        };
        let outlook = match (ending, open.times_out_at_ms()) {
            (Ending::Undecided, Some(at_ms)) if self.is_overdue() => {
                format!("It should have aborted the transaction at {}.", time(at_ms))
            }
            (Ending::Undecided, _) => format!(
                "It aborts the transaction by itself after the timeout of {}.",
                duration(record.timeout_ms)
            ),
            (Ending::Commit, _) => "It still owes the commit marker: do not abort.".into(),
            (Ending::Abort, _) => "It still owes the abort marker.".into(),
            (Ending::Never, _) => "It has no marker to send to this partition.".into(),
        };
        let id = Some(&*record.transactional_id).filter(|id| !id.is_empty());
        format!("The coordinator has {} as {}. {outlook}", id.unwrap_or("it"), record.state)
    }
}

impl Evidence for OldTransaction<'_> {
    fn code(&self) -> &'static Code {
        if self.open.hanging { &HANGING } else { &LONG }
    }

    fn severity(&self) -> Severity {
        let is_proven = self.seen_for_ms() >= LONG_MS && !self.open.may_be_event_time;
        match self.open.hanging {
            true if is_proven => Severity::Error,
            false if !self.is_overdue() => Severity::Info,
            _ => Severity::Warning,
        }
    }

    fn message(&self) -> String {
        let open = self.open;
        let mut message = format!(
            "A transaction has been open for {}{}. Producer {} (epoch {}) began it at offset {} on \
             {}. It keeps {} ({}) from read_committed consumers{}. {}",
            if open.start_deleted { "at least " } else { "" },
            duration(open.age_ms.unwrap_or(0)),
            open.producer_id,
            open.producer_epoch,
            open.first_offset,
            time(self.started_ms),
            size(open.bytes_held),
            count(open.offsets_held.unwrap_or(0), "offset"),
            if self.log.config().compact { " and from the cleaner" } else { "" },
            self.coordinator(),
        );
        if self.seen_for_ms() < LONG_MS {
            let seen = duration(self.seen_for_ms());
            message +=
                &format!(" These files end {seen} after it began, so it may since have ended.");
        } else if open.may_be_event_time {
            message +=
                " The timestamps look like event time, so the transaction may be much younger.";
        }
        message
    }

    fn fixes(&self) -> Vec<Fix> {
        if !self.open.hanging {
            return vec![match self.is_overdue() {
                true => Fix::new(
                    "Check that the coordinator's partition has a leader. Do not abort by hand.",
                    Action::describe_replicas("__transaction_state"),
                ),
                false => Fix::advice("Wait. Do not abort by hand: the producer may still commit."),
            }];
        }
        let place = self.log.partition.topic.clone().zip(self.log.partition.partition);
        let find = place.map(|(topic, partition)| {
            let find = Inspection::HangingTransactions { topic, partition };
            Fix::new("Confirm it on the running cluster.", find)
        });
        find.into_iter().chain(abort(self.log, self.open)).collect()
    }
}
