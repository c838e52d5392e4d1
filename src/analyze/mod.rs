//! What a scan means: verdicts, forecasts and findings.

mod answer;
mod case;
pub mod clock;
pub mod findings;
pub mod forecast;
mod log;
pub mod outcome;
mod rate;
pub mod report;
mod rolled;
pub mod verdict;

pub use case::{BrokerView, Inputs, Now};
pub use findings::CODES;
pub use log::{AgeBasis, PartitionView};
pub use rate::Rate;
pub use report::Overview;
pub use verdict::Assessment;
