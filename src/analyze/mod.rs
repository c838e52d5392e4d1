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

pub use case::{Case, Node, Now};
pub use findings::CODES;
pub use log::{AgeBasis, Log};
pub use rate::Rate;
pub use report::Report;
pub use verdict::Verdict;
