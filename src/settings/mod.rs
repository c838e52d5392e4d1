//! Kafka's settings: typed keys, their layers and their sources.
//!
//! [`Settings`] collects values from `--config` files, `--set` and the metadata log.
//! [`Settings::resolve`] then applies Kafka's order of precedence for one topic on one broker.

mod altered;
mod codes;
mod described;
mod internal;
mod keys;
mod layers;
mod log_config;
mod manager;
mod misplaced;
mod nodes;
mod read;
mod release;
mod report;
mod resolve;
mod review;
mod saved;
mod source;
mod strict;
mod value;
mod version;

pub use internal::{METADATA_TOPIC, is_internal};
pub use keys::{Key, Kind, Spelling};
pub use layers::{DiskSettings, Scope, Settings};
pub use log_config::LogConfig;
pub use manager::{ManagedBy, Tool};
pub use nodes::{BrokerPool, NodeConfig};
pub use read::paste;
pub use release::Release;
pub use report::{Report, TopicReport};
pub use resolve::{Certainty, Resolved, Setting};
pub use saved::Saved;
pub use source::{Candidate, Level, Origin};
pub use strict::validate;
pub use value::human;
pub use version::KafkaVersion;

use crate::findings::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &codes::TOPIC_KEY_AT_BROKER_LEVEL,
    &codes::SHADOWED_SETTING,
    &codes::INVALID_SETTING,
    &codes::UNKNOWN_SETTING,
    &codes::COMMENTED_OUT_SETTING,
    &codes::CONFIG_NOT_RUNNING,
    &codes::SKIPPED_INPUT,
];
