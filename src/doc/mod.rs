//! Reports as text, HTML and metrics. Nothing here decides anything about Kafka.

pub mod canvas;
pub mod findings;
pub mod html;
pub mod page;
