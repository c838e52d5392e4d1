//! Consumer groups against the logs that they read.

mod commits;
mod lag;
mod source_log;

pub use commits::{Commits, GroupShare, Lags};
pub use lag::{Lag, Outlook, Status, Threat};
