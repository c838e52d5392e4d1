//! One folder for each command, with its report and its view. No command imports another.

pub mod bundle;
pub mod check;
pub mod compaction;
pub mod config;
pub mod diff;
pub mod dump;
pub mod evidence;
pub mod explain;
pub mod groups;
pub mod history;
pub mod plan;
pub mod producers;
pub mod salvage;
pub mod scan;
pub mod simulate;
pub mod write;
