//! Kafka's settings: typed keys, their layers and their sources.
//!
//! [`Settings`] collects values from `--config` files, `--set` and the metadata log.
//! [`Settings::resolve`] then applies Kafka's order of precedence for one topic on one broker.

mod altered;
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
mod remark;
mod report;
mod resolve;
mod review;
mod saved;
mod source;
mod strict;
mod unusable;
mod value;
mod version;

pub use internal::{METADATA_TOPIC, is_internal};
pub use keys::{Key, Kind, Spelling};
pub use layers::{DiskSettings, Scope, Settings};
pub use log_config::LogConfig;
pub use manager::{ManagedBy, Tool};
pub use misplaced::{Guess, Misplaced};
pub use nodes::{BrokerPool, NodeConfig};
pub use read::paste;
pub use release::Release;
pub use remark::{
    Ignored, Invalid, Overruled, Remark, RemarkKind, SavedRemark, UnknownCause, Unread,
};
pub use report::{Report, TopicReport};
pub use resolve::{Certainty, Resolved, Setting};
pub use saved::Saved;
pub use source::{Candidate, Level, Origin};
pub use strict::validate;
pub use value::human;
pub use version::KafkaVersion;
