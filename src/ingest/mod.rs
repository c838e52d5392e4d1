//! From a source to the model. This is where segments are shared out among threads.

pub mod assemble;
pub mod attachments;
pub mod audit;
pub mod batches;
mod broker_log;
mod counted;
pub mod depth;
pub mod described;
mod directories;
mod edges;
pub mod input;
pub mod journal;
pub mod keys;
mod listed;
pub mod listing;
pub mod local;
pub mod locate;
pub mod metadata;
pub mod offsets;
pub mod partition;
pub mod remote;
pub mod replay;
pub mod running;
#[cfg(feature = "cli")]
pub mod schemas;
mod segment_file;
pub mod sniff;
pub mod stream;
pub mod tally;
mod timeline;
pub mod transactions;
pub mod tree;

use globset::GlobSet;

use crate::model::Depth;

/// What to read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `None` chooses by the expected cost: see [`depth::by_cost`].
    pub depth: Option<Depth>,
    /// The topics to report on. `None` is all.
    pub topics: Option<GlobSet>,
    pub groups: Groups,
    /// The caller will open the files again by their paths, so an archive must be unpacked.
    pub needs_files: bool,
    /// The caller reads the segments itself.
    pub lists_only: bool,
    /// The caller forecasts traffic, so it needs each segment's [`crate::model::Timeline`].
    pub timelines: bool,
    /// The caller tells what happened, so it needs the events in logs.
    pub events: bool,
    /// The caller can report on logs, settings and pastes alone.
    pub accepts_no_data: bool,
    /// The time given with `--now`, which dates a listing that shows no year.
    pub now_ms: Option<i64>,
}

impl Options {
    /// Whether a topic is among those asked for.
    pub fn wants(&self, topic: &str) -> bool {
        self.topics.as_ref().is_none_or(|globs| globs.is_match(topic))
    }
}

/// Whether to read the offsets that consumer groups have committed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Groups {
    #[default]
    Skip,
    Always,
}
