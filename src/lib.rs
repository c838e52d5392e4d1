//! An offline inspector and planner for Apache Kafka's on-disk logs.
//!
//! The product is the `klogscan` command, whose JSON output is the way to use it from a program.
//! The library exports only [`run`], the whole command line, and [`fixture`], which builds log
//! directories for tests.

mod analyze;
mod catalog;
mod check;
mod cli;
mod cluster;
mod compaction;
mod diff;
mod dump;
mod error;
mod finding;
mod format;
mod groups;
mod model;
mod plan;
mod producers;
mod render;
mod rules;
mod salvage;
mod scan;
mod settings;
mod simulate;
mod source;
mod text;
mod units;
mod write;

pub mod fixture;
#[cfg(fuzzing)]
pub mod fuzzing;

pub use cli::run;
pub use error::{Error, Result};
