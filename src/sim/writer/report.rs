//! What was written.

use serde::Serialize;

use crate::findings::Finding;
use crate::findings::scenario::MarkersMissing;
use crate::settings::LogConfig;
use crate::sim::SegmentLife;
use crate::sim::layout::FaultKind;

/// The outcome of a write.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// The files that lie beside the partitions were written too.
    pub log_dir: bool,
    pub running: bool,
    pub partitions: Vec<WrittenPartition>,
    pub faults: Vec<AppliedFault>,
}

impl Report {
    /// The findings of every partition.
    pub fn findings(&self) -> Vec<Finding> {
        let of = |partition: &WrittenPartition| {
            let named = |finding: &Finding| finding.clone().in_partition(&partition.name);
            partition.findings.iter().map(named).collect::<Vec<_>>()
        };
        self.partitions.iter().flat_map(of).collect()
    }
}

/// One partition, as it was before any fault.
#[derive(Debug, Default, Serialize)]
pub struct WrittenPartition {
    pub name: String,
    pub path: String,
    pub topic: String,
    pub partition: i32,
    pub topic_id: Option<String>,
    pub log_start_offset: i64,
    pub last_stable_offset: i64,
    pub log_end_offset: i64,
    /// The broker's clock at the end.
    pub end_ms: i64,
    /// The live ones, oldest first. There is at least one.
    pub segments: Vec<WrittenSegment>,
    /// The settings that the scenario gave, as it wrote them.
    #[serde(skip)]
    pub settings: Vec<(String, String)>,
    /// All the settings at the end.
    #[serde(skip)]
    pub config: LogConfig,
    #[serde(skip)]
    pub running: bool,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

impl WrittenPartition {
    /// The bytes of its batches.
    pub fn size_bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.size_bytes).sum()
    }

    /// Warns if transactions stay open in records that had no marker at all.
    pub(super) fn note_missing_markers(&mut self) {
        if self.last_stable_offset < self.log_end_offset {
            let evidence = MarkersMissing { last_stable_offset: self.last_stable_offset };
            self.findings.push(Finding::of(&evidence).at_offset(self.last_stable_offset));
        }
    }
}

/// One segment.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct WrittenSegment {
    pub base_offset: i64,
    pub size_bytes: u64,
}

impl From<&SegmentLife> for WrittenSegment {
    fn from(life: &SegmentLife) -> Self {
        Self { base_offset: life.base_offset, size_bytes: life.size_bytes }
    }
}

/// Where a fault fell.
#[derive(Debug, Serialize)]
pub struct AppliedFault {
    pub name: FaultKind,
    pub partition: String,
    /// The name of the file.
    pub file: String,
    /// The position of the first byte that is changed or removed.
    pub position: Option<u64>,
    /// The base offset of the first batch that is hit.
    pub offset: Option<i64>,
}
