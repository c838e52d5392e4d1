//! Kafka's settings: typed keys, their layers and their sources.

mod log_config;

pub use log_config::LogConfig;

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
