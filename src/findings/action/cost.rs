//! What an action destroys.

use serde::Serialize;

use super::{Action, Advisor, Change};
use crate::base::text::count;

/// The worst that an action can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    None,
    /// No record is lost, but clients or the broker behave differently afterwards.
    ChangesBehavior,
    LosesData,
}

/// The price of one action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cost {
    pub risk: Risk,
    /// The lost records that the input shows. Each offset counts once, however many copies it has.
    pub counted_records: u64,
    /// Why more may be lost than was counted, as a sentence.
    pub unknown: Option<String>,
    /// What the count assumes, as a sentence.
    pub assumed: Option<String>,
}

impl Cost {
    pub(super) fn lossless(risk: Risk) -> Self {
        Self { risk, counted_records: 0, unknown: None, assumed: None }
    }

    pub(super) fn unknown(why: impl Into<String>) -> Self {
        Self { unknown: Some(why.into()), ..Self::lossless(Risk::LosesData) }
    }

    pub(super) fn losing(records: u64) -> Self {
        let risk = if records > 0 { Risk::LosesData } else { Risk::ChangesBehavior };
        Self { counted_records: records, ..Self::lossless(risk) }
    }

    /// Adds the cost of another part of the same action.
    pub(super) fn add(&mut self, other: Self) {
        self.risk = self.risk.max(other.risk);
        self.counted_records = self.counted_records.saturating_add(other.counted_records);
        self.unknown = self.unknown.take().or(other.unknown);
        self.assumed = self.assumed.take().or(other.assumed);
    }

    /// The cost that the action alone implies. Most changes of settings need no look at any.
    pub(super) fn without_inputs(action: &Action) -> Self {
        let may_delete = |(key, value): &Change| {
            (key.contains("retention") || key.contains("cleanup")) && value.as_deref() != Some("-1")
        };
        match action {
            Action::AlterTopic { changes, .. } | Action::AlterBrokers { changes, .. }
                if !changes.iter().any(may_delete) =>
            {
                Self::lossless(Risk::ChangesBehavior)
            }
            _ => Self::of(action, &Advisor::new(&[])),
        }
    }

    pub(super) fn of(action: &Action, advisor: &Advisor<'_>) -> Self {
        match action {
            Action::AlterTopic { topic, changes } => advisor.cost_of_topic_change(topic, changes),
            Action::AlterBrokers { broker, changes } => {
                advisor.cost_of_broker_change(*broker, changes)
            }
            Action::DeleteRecords { topic, partition, before } => {
                advisor.cost_of_delete_records(topic, *partition, *before)
            }
            Action::AbortTransaction { records: Some(records), .. } => Self::losing(*records),
            Action::AbortTransaction { .. } => {
                Self::unknown("read_committed consumers never get the transaction's own records.")
            }
            Action::ElectUnclean { lost_records: Some(records), .. } => Self::losing(*records),
            Action::ElectUnclean { lost_records: None, .. } => {
                Self::unknown("The input does not have every replica of the partition.")
            }
            Action::RemoveDirectories { paths } => advisor.cost_of_removal(paths),
            Action::RemoveIndex { path } => advisor.cost_of_recovery(path),
            Action::ResetToEarliest { .. }
            | Action::SetAside { .. }
            | Action::RestoreMetadataLog { .. }
            | Action::WriteTopicId { .. } => Self::lossless(Risk::ChangesBehavior),
            Action::MoveReplicas { .. }
            | Action::MoveDirectories { .. }
            | Action::RemoveLeftovers { .. }
            | Action::TakeOwnership { .. }
            | Action::Inspect { .. } => Self::lossless(Risk::None),
        }
    }

    /// The records lost. `None` if the input does not show all of them.
    pub fn lost_records(&self) -> Option<u64> {
        self.unknown.is_none().then_some(self.counted_records)
    }

    /// The sentences that stand beside a destructive command.
    pub fn warning(&self) -> Option<String> {
        let records = count(self.counted_records, "record");
        let loss = match (&self.unknown, self.counted_records) {
            _ if self.risk != Risk::LosesData => return None,
            (None, _) => format!("DELETES DATA: {records}."),
            (Some(why), 0) => format!("MAY DELETE DATA: the number of records is unknown. {why}"),
            (Some(why), _) => format!("DELETES DATA: at least {records}. {why}"),
        };
        Some([Some(loss), self.assumed.clone()].into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
