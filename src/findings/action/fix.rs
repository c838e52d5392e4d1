//! One way to resolve a finding, as reports show it.

use serde::Serialize;

use super::wording::{Audience, Wording};
use super::{Action, Cost, Patch, Risk};

/// Advice, and the action that carries it out if there is one.
///
/// Until [`super::Advisor::settle`] has seen a fix, its command is for the latest release, and an
/// action that can delete records counts as losing an unknown number of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Fix {
    /// What to do and what to expect. The loss is not part of it: see `warning`.
    pub summary: String,
    /// `None` for advice that has no command.
    pub action: Option<Action>,
    /// A shell command, with its words already quoted. `None` if `patch` replaces it.
    pub command: Option<String>,
    /// A change of topic settings as a Strimzi `KafkaTopic` patch, whoever manages the topic.
    pub strimzi: Option<String>,
    /// The edit to the file that manages the topic, whose operator would undo a command.
    pub patch: Option<Patch>,
    pub risk: Risk,
    /// The records that the action deletes, in both tiers. `None` if that is unknown.
    pub lost_records: Option<u64>,
    /// What the action destroys and what that figure assumes. Reports print it beside the command.
    pub warning: Option<String>,
}

impl Fix {
    /// Advice that has no command and destroys nothing.
    pub fn advice(summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            action: None,
            command: None,
            strimzi: None,
            patch: None,
            risk: Risk::None,
            lost_records: Some(0),
            warning: None,
        }
    }

    /// Advice and the action that carries it out.
    pub fn new(summary: impl Into<String>, action: impl Into<Action>) -> Self {
        let action = action.into();
        let mut fix = Self::advice(summary);
        fix.set_cost(&Cost::without_inputs(&action));
        fix.set_wording(action.wording(&Audience::default()));
        Self { action: Some(action), ..fix }
    }

    /// Gives advice without a command its risk. If it loses data, the amount is unknown.
    pub fn with_risk(self, risk: Risk) -> Self {
        Self { risk, lost_records: (risk != Risk::LosesData).then_some(0), ..self }
    }

    pub(super) fn set_cost(&mut self, cost: &Cost) {
        (self.risk, self.lost_records) = (cost.risk, cost.lost_records());
        self.warning = cost.warning();
    }

    pub(super) fn set_wording(&mut self, wording: Wording) {
        (self.command, self.strimzi, self.patch) =
            (wording.command, wording.strimzi, wording.patch);
    }
}
