//! What an action destroys.

use serde::Serialize;

use super::{Action, Advisor};
use crate::base::text::count;

/// The worst that an action can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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

    /// The cost that the action alone implies.
    pub(super) fn without_inputs(action: &Action) -> Self {
        Self::of(action, &Advisor::new(&[]))
    }

    pub(super) fn of(action: &Action, advisor: &Advisor<'_>) -> Self {
        let _ = (advisor.replicas().map(|it| (it.node, &it.log)).count(), advisor.replicas_of(""));
        match action {
            Action::AlterTopic { changes, .. } | Action::AlterBrokers { changes, .. }
                if !changes
                    .iter()
                    .any(|(key, _)| key.contains("retention") || key.contains("cleanup")) =>
            {
                Self::lossless(Risk::ChangesBehavior)
            }
            Action::AlterTopic { .. }
            | Action::AlterBrokers { .. }
            | Action::DeleteRecords { .. }
            | Action::AbortTransaction { .. }
            | Action::RemoveDirectories { .. } => Self::unknown("The loss was not counted."),
            Action::ResetToEarliest { .. }
            | Action::SetAside { .. }
            | Action::WriteTopicId { .. } => Self::lossless(Risk::ChangesBehavior),
            Action::MoveReplicas { .. }
            | Action::MoveDirectories { .. }
            | Action::RemoveLeftovers { .. }
            | Action::RemoveIndex { .. }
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
