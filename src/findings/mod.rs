//! What klogscan can notice, and the actions that fix it.

pub mod action;
pub mod audit;
pub mod broker_log;
pub mod cleaner;
pub mod cluster;
mod conclusion;
pub mod files;
mod finding;
pub mod groups;
pub mod handles;
pub mod integrity;
mod origin;
pub mod overview;
pub mod pastes;
pub mod plan;
pub mod producers;
pub mod records;
pub mod registry;
pub mod retention;
pub mod salvage;
pub mod scan;
pub mod scenario;
pub mod settings;
pub mod start;
pub mod traps;
mod verdict;

pub use action::{Action, Fix};
pub use conclusion::Conclusion;
pub use finding::{Code, Evidence, Finding, Severity};
pub use verdict::{Unchecked, Verdict};
