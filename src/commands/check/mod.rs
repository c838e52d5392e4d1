//! Whether the files are intact, and what the broker will do with them.
//!
//! [`read`] makes the one pass over the files. [`Report::new`] then runs the rules of a start on
//! what it found, and says what to do.

mod advice;
mod answer;
pub mod audit;
mod blockers;
pub mod files;
mod findings;
mod forecast;
mod loss;
pub mod next_start;
mod report;
pub mod view;

use rayon::prelude::*;

pub use self::answer::Answer;
use self::audit::{Audit, DirCondition};
pub use self::report::{Checked, Report};
use crate::model::{Capture, Depth, Origin, Partition};
use crate::source::Disk;
use crate::state::Inputs;

/// How much a check reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Only what the broker's next start would.
    Startup,
    /// That, and every segment at this depth.
    Depth(Depth),
}

impl Extent {
    /// The depth that holds for every segment.
    pub fn depth(self) -> Depth {
        match self {
            Self::Startup => Depth::Edges,
            Self::Depth(depth) => depth,
        }
    }
}

/// What the pass has learnt beyond the model.
#[derive(Debug)]
pub struct Audits {
    extent: Extent,
    /// One for each partition of the case, in its order. `None` where the input has no files.
    partitions: Vec<Option<Audit>>,
}

/// Whether the files of a capture can be opened.
pub fn has_files(capture: &Capture) -> bool {
    matches!(capture.origin, Origin::Directory | Origin::Archive)
}

/// Reads the segments of a case that has only been listed.
pub fn read(disk: &Disk, case: &mut Inputs, extent: Extent) -> Audits {
    let mut tasks: Vec<(Option<DirCondition>, &mut Partition)> = Vec::new();
    for capture in &mut case.captures {
        let readable = has_files(capture);
        for dir in capture.brokers.iter_mut().flat_map(|broker| &mut broker.dirs) {
            let setting = readable.then(|| DirCondition::of(dir, extent));
            tasks.extend(dir.partitions.iter_mut().map(|partition| (setting, partition)));
        }
    }
    let bytes =
        tasks.iter().filter_map(|(setting, partition)| Some(setting.as_ref()?.bytes(partition)));
    disk.expect(bytes.fold(0, u64::saturating_add));
    let read = |(setting, partition): (Option<DirCondition>, _)| {
        Some(audit::read(disk, setting?, partition))
    };
    Audits {
        extent,
        partitions: disk.overlap(|| tasks.into_par_iter().with_max_len(1).map(read).collect()),
    }
}

/// A first and a last offset in words.
pub fn offsets((first, last): (i64, i64)) -> String {
    if first == last { format!("offset {first}") } else { format!("offsets {first} to {last}") }
}
