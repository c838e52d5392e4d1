//! Consumer groups against the logs that they read.

pub mod commits;
pub mod lag;

pub use commits::Commits;
pub use lag::{Lag, Outlook, Status};
