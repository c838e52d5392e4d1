//! Whether the files are intact, and what the broker will do with them.
//!
//! [`read`] makes the one pass over the files. [`Report::new`] then runs the rules of a start on
//! what it found, and says what to do.

mod answer;
mod checked;
mod forecast;
mod loads;
mod loss;
mod next_start;
mod node;
mod report;
pub mod view;

use rayon::prelude::*;

pub use self::answer::Answer;
pub use self::checked::Checked;
pub use self::report::Report;
pub use crate::ingest::audit::Extent;
use crate::ingest::audit::{self, Audit, DirCondition};
use crate::ingest::replay::has_files;
use crate::model::Partition;
use crate::source::Disk;
use crate::state::Inputs;
use crate::state::cluster::join_volumes;

/// What the pass found beyond the model.
#[derive(Debug)]
pub struct Audits {
    extent: Extent,
    /// One for each partition of the inputs, in their order. `None` where the input has no files.
    partitions: Vec<Option<Audit>>,
}

/// Reads the segments of inputs that have only been listed.
pub fn read(disk: &Disk, inputs: &mut Inputs, extent: Extent) -> Audits {
    let mut tasks: Vec<(Option<DirCondition>, &mut Partition)> = Vec::new();
    for capture in &mut inputs.captures {
        join_volumes(&mut capture.brokers, inputs.settings.node_configs());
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
