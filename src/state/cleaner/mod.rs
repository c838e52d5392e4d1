//! A log as the cleaner sees it: whether it is due, what holds it back, and whether it has stalled.

pub mod stall;
mod status;
mod view;

pub use status::CleanerStatus;
pub use view::{CleanerView, Policy};
