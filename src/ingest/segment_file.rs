//! An open `.log` file that several threads read in parts.

use super::tally::Tally;
use crate::model::Depth;
use crate::source::{DiskFile, LogWalker};

/// A `.log` file to be read, by as many walkers as it takes.
pub struct SegmentFile<'a> {
    pub file: DiskFile<'a>,
    pub size_bytes: u64,
}

impl<'a> SegmentFile<'a> {
    /// A walker at the start of the file, for a long read.
    pub fn walker(&self) -> LogWalker<'a> {
        self.file.clone().walk()
    }

    /// A walker for a look at a few places.
    pub fn sampler(&self, read_ahead: usize) -> LogWalker<'a> {
        self.file.clone().walk_in_steps(read_ahead)
    }

    /// An empty tally for this file.
    pub fn tally(&self, depth: Depth) -> Tally {
        Tally::new(depth, self.file.mtime_ms(), self.file.disk().options().decompressed_cap)
    }
}
