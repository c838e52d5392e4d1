//! What is known about a segment, a partition and a broker.
//!
//! These facts depend on neither the time nor the settings, so one scan answers any `--now` and any
//! `--set`. They hold no key, value or header. A bundle stores them, so a field is never renamed,
//! and a new one has a default.

pub mod attachment;
mod broker;
pub mod broker_log;
pub mod bundle;
pub mod history;
mod listing;
mod location;
pub mod metadata;
pub mod offsets;
mod partition;
pub mod remote;
mod segment;
mod timeline;
pub mod transactions;

pub use broker::*;
pub use listing::*;
pub use location::*;
pub use partition::*;
pub use segment::*;
pub use timeline::{Timeline, TimelinePoint};
