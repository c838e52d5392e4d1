//! An offline inspector and planner for Apache Kafka's on-disk logs.
//!
//! - [`read`] parses partitions, segments, batches, records, indexes and producer snapshots.
//! - [`fixture`] writes log directories for tests, without a broker.
//! - `run` is the whole `klogscan` command line. It needs the default feature `cli`.
//!
//! With `default-features = false`, the crate builds no argument parser, terminal library or schema
//! decoder.

// The lower layers also hold what only the commands use.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod base;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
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
#[cfg(all(fuzzing, feature = "cli"))]
pub mod fuzzing;
pub mod read;

pub use crate::base::error::{Error, Result};
#[cfg(feature = "cli")]
pub use crate::cli::run;

/// Runs the examples of the manual's page on the library.
#[cfg(doctest)]
#[doc = include_str!("../man/library.md")]
struct ManualExamples;
