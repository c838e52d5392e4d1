//! What went into a bundle.

use std::path::Path;

use serde::Serialize;

use super::FORMAT;
use crate::model::{Broker, Capture};

/// The report of `klogscan bundle`.
#[derive(Debug, Serialize)]
pub struct Receipt {
    pub file: String,
    pub format: u64,
    pub size_bytes: u64,
    pub brokers: usize,
    pub partitions: usize,
    pub segments: usize,
    /// The bytes of log that it describes.
    pub log_bytes: u64,
    pub committed_offsets: usize,
    /// Every broker's topic settings are known, from its metadata log or from `--config`.
    pub has_settings: bool,
    /// `None` if the names are the true ones.
    pub pseudonyms: Option<KeySource>,
}

/// Where the key to a bundle's pseudonyms came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum KeySource {
    GivenKey,
    RandomKey,
}

impl Receipt {
    /// Summarizes the `captures` that were written to `file`.
    pub fn new(
        file: &Path,
        size_bytes: u64,
        captures: &[Capture],
        pseudonyms: Option<KeySource>,
    ) -> Self {
        let brokers = || captures.iter().flat_map(|capture| &capture.brokers);
        let partitions = || brokers().flat_map(Broker::partitions).map(|(_, partition)| partition);
        let offsets = brokers().filter_map(|broker| broker.offsets.as_ref());
        let has_settings = |capture: &Capture| {
            capture.settings.is_some() || capture.brokers.iter().all(|b| b.metadata.is_some())
        };
        Self {
            file: file.display().to_string(),
            format: FORMAT,
            size_bytes,
            brokers: brokers().count(),
            partitions: partitions().count(),
            segments: partitions().map(|partition| partition.segments.len()).sum(),
            log_bytes: partitions().map(|held| held.log_bytes()).fold(0, u64::saturating_add),
            committed_offsets: offsets.map(|offsets| offsets.commits.len()).sum(),
            has_settings: captures.iter().all(has_settings),
            pseudonyms,
        }
    }
}
