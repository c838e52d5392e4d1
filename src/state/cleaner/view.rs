//! One log as the cleaner sees it, now and later.

use crate::format::names::DirState;
use crate::model::Origin;
use crate::rules::cleaner::pass::Pass;
use crate::rules::cleaner::{CleanerLog, CleanerSegment, Selection};
use crate::settings::{Certainty, DiskSettings, KafkaVersion, Level};
use crate::state::transactions::{OpenTransaction, last_stable_offset};
use crate::state::{BrokerView, PartitionView};

/// The first release that stamps delete horizons.
const FIRST_WITH_HORIZONS: KafkaVersion = KafkaVersion::new(3, 1);

/// Whether a log is compacted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Compact,
    /// No source gives the policy, but the cleaner has been here, or the partition came alone.
    TakenAsCompact,
    Other,
}

impl Policy {
    /// The policy of a log on a node.
    pub fn of(node: &BrokerView<'_>, log: &PartitionView<'_>) -> Self {
        let unset =
            log.settings.get("cleanup.policy").is_none_or(|it| it.winner.level < Level::Internal);
        let unknown = unset
            && node.settings.disk() != DiskSettings::Complete
            && log.settings.certainty(&["cleanup.policy"]) != Certainty::Known;
        let cleaned = log.partition.checkpoints.first_dirty.is_some();
        match () {
            () if log.config().compact => Self::Compact,
            () if unknown && (cleaned || !log.dir.is_brokers) => Self::TakenAsCompact,
            () => Self::Other,
        }
    }
}

/// A log with all that the cleaner's rules need.
pub struct CleanerView<'a> {
    pub node: &'a BrokerView<'a>,
    pub log: &'a PartitionView<'a>,
    pub policy: Policy,
    pub segments: Vec<CleanerSegment>,
    pub selection: Selection,
    /// The circumstances of a pass now.
    pub pass: Pass,
    /// The place of the last segment that the cleaner has been through.
    pub last_clean: Option<usize>,
    /// The first dirty offset is from a checkpoint, or known to have none.
    pub checkpoint_known: bool,
    pub high_watermark: i64,
    /// The oldest open transaction.
    pub open: Option<OpenTransaction>,
    /// For each segment, when a pass first takes it in, if nothing more is written.
    pub pass_times: Vec<Option<i64>>,
}

impl<'a> CleanerView<'a> {
    /// `None` for a directory without segments. `first_dirty` replaces the checkpoint.
    pub fn new(
        node: &'a BrokerView<'a>,
        log: &'a PartitionView<'a>,
        first_dirty: Option<i64>,
    ) -> Option<Self> {
        let (partition, config, state) = (log.partition, log.config(), log.state());
        let log_start_offset = partition.log_start_offset()?;
        let open = OpenTransaction::all_in(log).next();
        let oldest_open = open.as_ref().map(|open| open.first_offset);
        let segments =
            partition.segments.iter().zip(&log.states).map(|(segment, state)| CleanerSegment {
                base_offset: state.base_offset,
                size_bytes: state.size_bytes,
                largest_timestamp_ms: state.timestamp_ms,
                first_timestamp_ms: segment.log.first.and_then(|first| first.max_timestamp),
            });
        let segments: Vec<CleanerSegment> = segments.collect();
        let high_watermark = state.high_watermark.min(state.log_end_offset);
        let view = CleanerLog {
            segments: &segments,
            log_start_offset,
            log_end_offset: state.log_end_offset,
            last_stable_offset: last_stable_offset(partition, oldest_open, high_watermark),
            checkpoint: first_dirty.or(partition.checkpoints.first_dirty),
        };
        let has_contents = node.capture.origin != Origin::Listing;
        let selection = view.select(config, log.now_ms);
        let clean = segments.partition_point(|it| it.base_offset < selection.first_dirty_offset);
        let last_clean = clean.checked_sub(1);
        let last_clean_ms = last_clean.and_then(|last| partition.segments[last].mtime_ms);
        let pass = Pass {
            now_ms: log.now_ms,
            legacy_horizon_ms: last_clean_ms
                .map_or(0, |ms| ms.saturating_sub(config.delete_retention_ms)),
            stamps_horizons: node.settings.version() >= FIRST_WITH_HORIZONS,
        };
        let mut cleaner = Self {
            node,
            log,
            policy: Policy::of(node, log),
            selection,
            pass,
            last_clean,
            pass_times: view.pass_times(config, log.now_ms),
            checkpoint_known: first_dirty.is_some() || (log.dir.is_brokers && has_contents),
            segments,
            high_watermark,
            open,
        };
        if !cleaner.is_cleaned() {
            cleaner.selection.trigger = None;
            cleaner.pass_times.fill(None);
        }
        Some(cleaner)
    }

    /// Whether a cleaner works on this log at all.
    pub fn is_cleaned(&self) -> bool {
        self.policy != Policy::Other && self.is_live() && self.log.config().cleaner_enable
    }

    /// Whether it is a topic's log in use, or a copy of one under any name.
    pub fn is_live(&self) -> bool {
        self.log.partition.state == DirState::Live && !self.log.partition.is_metadata_log()
    }

    /// The offset below which a pass would rewrite the log, if there could be one.
    pub fn pass_end(&self) -> Option<i64> {
        let possible = self.is_cleaned() && self.selection.cleanable_bytes > 0;
        possible.then_some(self.selection.first_uncleanable_offset)
    }

    /// A segment's mtime, which the rules for old formats go by.
    pub fn mtime_ms(&self, segment: usize) -> i64 {
        self.log.partition.segments[segment].mtime_ms.unwrap_or(self.log.now_ms)
    }

    /// When a record in `segment` is deleted, if nothing more is written: with its segment, or by
    /// the pass that reaches the record at `by_offset`, which supersedes it.
    pub fn gone_at_ms(&self, segment: usize, by_offset: Option<i64>) -> Option<i64> {
        let by_segment = by_offset.and_then(|offset| self.log.segment_of(offset));
        let by_pass = by_segment.and_then(|by| self.pass_times[by.max(segment)]);
        // If the policy is only taken to be `compact`, the default retention says nothing.
        let by_retention = self.log.fates[segment].deletable_at_ms;
        by_pass
            .into_iter()
            .chain(by_retention.filter(|_| self.policy != Policy::TakenAsCompact))
            .min()
    }
}
