//! What settings will cost, and how long records will live.
//!
//! Every figure is a closed form of the rules in [`crate::rules`], so a topic is planned in constant
//! time. From the bottom up: `roll` and `steady` bound one log under even `traffic`; `partition`,
//! `topic` and `broker` add those up for a [`Workload`]; `judge` and `lint` raise findings;
//! `recommend` searches for settings that raise none; and [`Report`] holds it all.

mod adjust;
mod broker;
mod change;
pub mod derivation;
mod free;
mod goals;
pub mod limits;
mod measure;
mod rates;
mod recommend;
mod report;
pub mod rules_of_thumb;
mod stored;
mod tally;
mod topic;
mod trade_off;
pub mod view;
mod workload;

pub use crate::base::amount::Amount;
pub use crate::rules::steady::Outlook;
pub use crate::rules::steady::{Lifetime, Waits};
pub use crate::rules::steady::{Rate, Ratio, parse_batch_size};
pub use crate::rules::steady::{USUAL_MAX_FILES, USUAL_MAX_MAPS};
pub use broker::BrokerPlan;
pub use change::{CHANGE_DELETES_DATA, Change, Kind, TopicChange};
pub use derivation::Step;
pub use free::{FreeReport, Way};
pub use goals::{Goals, Limit};
pub use rates::Rates;
pub use recommend::Recommendation;
pub use report::Report;
pub use topic::TopicPlan;
pub use trade_off::TradeOff;
pub use workload::{Given, Topic, Workload};

use super::plan;
use crate::findings::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &change::CHANGE_DELETES_DATA,
    &free::NOT_ENOUGH_TO_FREE,
    &plan::limits::DEADLINE_MISSED,
    &plan::limits::DEADLINE_NEEDS_WRITES,
    &plan::limits::DISK_TOO_SMALL,
    &plan::limits::HISTORY_TOO_SHORT,
    &plan::limits::LIMIT_NOT_CHECKED,
    &recommend::LIMITS_COLLIDE,
];
