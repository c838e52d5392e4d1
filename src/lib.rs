//! An offline inspector and planner for Apache Kafka's on-disk logs.
//!
//! The product is the `klogscan` command, whose JSON output is the way to use it from a program.
//! The library exports only [`run`], the whole command line, and [`fixture`], which builds log
//! directories for tests.

mod base;
mod cli;
mod commands;
mod doc;
mod findings;
mod format;
mod ingest;
mod model;
mod rules;
mod settings;
mod sim;
mod source;
mod state;

pub mod fixture;
#[cfg(fuzzing)]
pub mod fuzzing;

pub use crate::base::error::{Error, Result};
pub use crate::cli::run;
