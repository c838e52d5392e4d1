//! What settings will cost, and how long records will live.
//!
//! A [`Workload`] holds the topics, from settings or from disks. `projection` forecasts each replica,
//! and `topic`, `tally`, `broker` and `sizing` add the replicas up. `limits` raises findings, `gate`
//! decides which of them a change is responsible for, and `recommend` and `options` look for ways to
//! meet the limits. A [`Report`] holds the result. `free` is the separate answer to a full disk.

mod adjust;
mod advice;
mod assumptions;
mod broker;
mod capacity;
mod change;
mod derivation;
mod free;
mod gate;
mod goals;
mod inflow;
mod limits;
mod loss;
mod measure;
mod options;
mod policy;
mod projection;
mod rates;
mod recommend;
mod report;
mod rules_of_thumb;
mod sizing;
mod step;
mod stored;
mod tally;
mod topic;
mod trade_off;
mod unmatched;
pub mod view;
mod workload;

pub use free::FreeReport;
pub use goals::Goals;
pub use policy::Policy;
pub use rates::Rates;
pub use report::{Baseline, Report};
pub use unmatched::unmatched_topics;
pub use workload::{Given, Topic, Workload};
