//! The model joined with the settings and the clock: clusters, brokers, partitions and forecasts.

pub mod abandoned;
pub mod answer;
pub mod assessment;
mod blockers;
pub mod broker_logs;
pub mod cleaner;
pub mod clock;
pub mod cluster;
pub mod forecast;
pub mod groups;
pub mod inputs;
pub mod outcome;
pub mod partition;
pub mod producer_ids;
mod rate;
mod release;
pub mod remote;
mod rolled;
pub mod traffic;
pub mod transactions;
pub mod whole_log;

pub use assessment::Assessment;
pub use inputs::{BrokerView, Inputs, Now};
pub use partition::PartitionView;
pub use rate::Rate;
