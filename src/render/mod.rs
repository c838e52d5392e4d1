//! Reports as text, HTML and metrics. Nothing here decides anything about Kafka.

pub mod check;
pub mod cluster;
pub mod compaction;
pub mod config;
pub mod diff;
pub mod findings;
pub mod groups;
pub mod html;
pub mod page;
pub mod plan;
pub mod producers;
pub mod prometheus;
pub mod salvage;
pub mod scan;
pub mod simulate;
