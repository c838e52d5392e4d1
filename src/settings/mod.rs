//! Kafka's settings: typed keys, their layers and their sources.
//!
//! [`Settings`] collects values from `--config` files, `--set` and the metadata log.
//! [`Settings::resolve`] then applies Kafka's order of precedence for one topic on one broker.

pub mod advice;
mod internal;
mod keys;
mod layers;
mod log_config;
mod read;
mod resolve;
mod source;
mod strict;
mod value;
mod version;

pub use internal::{METADATA_TOPIC, is_internal};
pub use layers::{DiskSettings, Scope, Settings, Topic};
pub use log_config::LogConfig;
pub use resolve::{Certainty, Resolved, Setting};
pub use source::{Candidate, Level, Origin};
pub use strict::{Refusal, validate};
pub use version::KafkaVersion;

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
