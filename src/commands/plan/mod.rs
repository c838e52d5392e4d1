//! What settings will cost, and how long records will live.
//!
//! Every figure is a closed form of the rules in [`crate::rules`], so a topic is planned in constant
//! time. From the bottom up: `roll` and `steady` bound one log under even `traffic`; `partition`,
//! `topic` and `broker` add those up for a [`Workload`]; `judge` and `lint` raise findings;
//! `recommend` searches for settings that raise none; and [`Report`] holds it all.

#[cfg(test)]
mod accuracy;
mod adjust;
mod amount;
mod broker;
mod change;
mod compaction;
pub mod derivation;
mod footprint;
mod free;
mod goals;
mod lifetime;
pub mod limits;
mod lint;
mod measure;
mod partition;
mod rates;
mod recommend;
mod report;
mod retention;
mod roll;
mod round;
pub mod rules_of_thumb;
mod steady;
mod stored;
mod tally;
mod topic;
mod trade_off;
mod traffic;
pub mod view;
mod workload;

pub use amount::Amount;
pub use broker::BrokerPlan;
pub use change::{CHANGE_DELETES_DATA, Change, Kind, TopicChange};
pub use derivation::Step;
pub use footprint::MAPS_PER_SEGMENT;
pub use free::{FreeReport, Way};
pub use goals::{Goals, Limit};
pub use lifetime::{Lifetime, Waits};
pub use limits::{USUAL_MAX_FILES, USUAL_MAX_MAPS};
pub use lint::settings_findings;
pub use partition::Outlook;
pub use rates::Rates;
pub use recommend::Recommendation;
pub use report::Report;
pub use topic::TopicPlan;
pub use trade_off::TradeOff;
pub use traffic::{Rate, Ratio, parse_batch_size};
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
    &plan::limits::TOO_MANY_FILES,
    &plan::limits::TOO_MANY_MAPS,
    &lint::BATCH_TOO_LARGE,
    &lint::COMPACTED_NEVER_ROLLS,
    &lint::INDEX_LIMITS_SEGMENT,
    &lint::RETENTION_BYTES_NOT_A_CAP,
    &lint::ROLL_STORM,
    &lint::SEGMENT_OUTLIVES_RETENTION,
    &lint::TINY_SEGMENTS,
    &recommend::LIMITS_COLLIDE,
];
