//! Offsets and bytes that a log should have, and does not.

use crate::base::text::{count, offsets};
use crate::findings::files::damage::UNREADABLE_BYTES;
use crate::findings::integrity::OFFSETS_MISSING;
use crate::findings::{Code, Evidence, Finding, Severity};
use crate::format::names::Stage;
use crate::ingest::audit::Gaps;
use crate::model::Segment;
use crate::settings::Certainty;
use crate::state::PartitionView;

/// Gaps between batches.
struct OffsetGaps {
    first: (i64, i64),
    gaps: Gaps,
    /// The topic is known not to be compacted.
    is_certain: bool,
}

/// Offsets that the broker had flushed before its clean shutdown.
struct LostTail((i64, i64));

/// Zeros at the end of a closed segment. A broker trims its preallocated space when it rolls.
struct ZeroTail(u64);

/// Reports what one partition lacks. `is_assigned` says that the metadata log knows the partition.
pub fn find(log: &PartitionView<'_>, gaps: Gaps, is_assigned: bool) -> Vec<Finding> {
    let partition = log.partition;
    let compacted = log.config().compact || partition.checkpoints.first_dirty.is_some();
    let swapping = partition.leftovers.iter().any(|leftover| leftover.stage == Stage::Swap);
    let between = gaps.first.filter(|_| !compacted && !swapping).map(|first| {
        let is_certain =
            is_assigned || log.settings.certainty(&["cleanup.policy"]) == Certainty::Known;
        Finding::of(&OffsetGaps { first, gaps, is_certain }).at_offset(first.0)
    });

    let intact = partition.segments.last().is_some_and(|active| active.log.damage.is_empty());
    let flushed = partition.checkpoints.recovery_point;
    let flushed = flushed.filter(|_| log.dir.clean_shutdown && intact && !swapping);
    let tail = partition.log_end_offset().zip(flushed).filter(|(end, flushed)| end < flushed);
    let tail = tail.map(|(end, flushed)| Finding::of(&LostTail((end, flushed - 1))).at_offset(end));

    let ends_in_zeros = |(index, segment): &(usize, &Segment)| {
        segment.log.padding_bytes > 0
            && !log.is_active(*index)
            && !log.dir.locked
            && segment.file_name.is_none()
    };
    let zeros = partition.chosen_segments().filter(ends_in_zeros).map(|(_, segment)| {
        Finding::of(&ZeroTail(segment.log.padding_bytes))
            .in_file(partition.file(&segment.log_name()))
            .at_position(segment.data_bytes())
            .at_offset(segment.log.last_offset.map(|last| last.saturating_add(1)))
            .holding(segment.log.padding_bytes)
    });
    between
        .into_iter()
        .chain(tail)
        .chain(zeros)
        .map(|it| it.in_partition(&partition.name))
        .collect()
}

impl Evidence for OffsetGaps {
    fn code(&self) -> &'static Code {
        &OFFSETS_MISSING
    }

    fn severity(&self) -> Severity {
        if self.is_certain { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        let total = match self.gaps.count {
            0 | 1 => String::new(),
            gaps => {
                let missing = count(self.gaps.offsets, "offset");
                format!(" In all, {} leave out {missing}.", count(gaps, "gap"))
            }
        };
        let policy = match self.is_certain {
            true => "The topic is not compacted.",
            false => "That is normal only if the topic is compacted.",
        };
        format!("No batch has {}.{total} {policy}", offsets(self.first))
    }
}

impl Evidence for LostTail {
    fn code(&self) -> &'static Code {
        &OFFSETS_MISSING
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        format!("The log lacks {}, which the broker had flushed when it stopped.", offsets(self.0))
    }
}

impl Evidence for ZeroTail {
    fn code(&self) -> &'static Code {
        &UNREADABLE_BYTES
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        format!("This closed segment ends in {} of zeros.", count(self.0, "byte"))
    }
}
