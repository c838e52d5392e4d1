//! Tests the leader epochs of the batches: their order, and `leader-epoch-checkpoint` against them.

use super::faults::Faults;
use crate::format::checkpoint::EpochStart;

/// Batches in a row that carry one leader epoch.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub epoch: i32,
    pub first_offset: i64,
    pub last_offset: i64,
    pub position: u64,
}

/// Follows the runs of a whole log.
#[derive(Debug)]
pub struct EpochTest {
    checkpoint: Vec<EpochStart>,
    /// The file is written some time after the batches, and a recovery adds what it lacks.
    may_trail: bool,
    previous: Option<Run>,
    /// The faults of the checkpoint file.
    pub faults: Faults,
}

impl EpochTest {
    /// A test against the entries of the checkpoint file.
    pub fn new(mut checkpoint: Vec<EpochStart>, may_trail: bool) -> Self {
        let mut faults = Faults::default();
        for pair in checkpoint.windows(2) {
            let (earlier, later) = (pair[0], pair[1]);
            if later.epoch <= earlier.epoch || later.start_offset < earlier.start_offset {
                faults.add(None, Some(later.start_offset), || {
                    format!(
                        "It has epoch {} from offset {} follow epoch {} from offset {}.",
                        later.epoch, later.start_offset, earlier.epoch, earlier.start_offset
                    )
                });
            }
        }
        if !faults.is_empty() {
            checkpoint.clear();
        }
        Self { checkpoint, may_trail, previous: None, faults }
    }

    /// Takes the runs of the next segment, and returns the places where its epochs go backwards.
    /// They are set against the checkpoint only if the segment's offsets can be believed.
    pub fn segment(&mut self, runs: &[Run], offsets_in_order: bool) -> Faults {
        let mut backwards = Faults::default();
        // Batches from before epochs existed have -1.
        for run in runs.iter().filter(|run| run.epoch != -1) {
            let before = self.previous.replace(*run).map_or(0, |previous| previous.epoch.max(0));
            if run.epoch < before {
                backwards.add(Some(run.position), Some(run.first_offset), || {
                    format!(
                        "The batch at offset {} has the leader epoch {}, after one with {before}.",
                        run.first_offset, run.epoch
                    )
                });
            } else if offsets_in_order {
                self.compare(run);
            }
        }
        backwards
    }

    fn compare(&mut self, run: &Run) {
        let trails =
            self.may_trail && self.checkpoint.last().is_some_and(|last| last.epoch < run.epoch);
        let listed = |offset: i64| {
            let begun = self.checkpoint.partition_point(|entry| entry.start_offset <= offset);
            Some((offset, self.checkpoint[begun.checked_sub(1)?].epoch))
        };
        let mut ends = [run.first_offset, run.last_offset].into_iter().filter_map(listed);
        if let Some((offset, epoch)) = ends.find(|(_, epoch)| *epoch != run.epoch && !trails) {
            self.faults.add(None, Some(offset), || {
                format!(
                    "It gives offset {offset} the leader epoch {epoch}, but the batch there has \
                     {}.",
                    run.epoch
                )
            });
        }
    }
}
