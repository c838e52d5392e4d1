//! One partition, with what its audit found and what the next start does to it.

use serde::Serialize;

use super::Extent;
use super::forecast::Forecast;
use super::loss::Loss;
use crate::format::names::DirState;
use crate::ingest::audit::Audit;
use crate::ingest::audit::files::Files;
use crate::ingest::depth::by_cost;
use crate::model::Depth;
use crate::source::{Disk, PartitionFiles};
use crate::state::{Assessment, BrokerView, PartitionView};

/// One partition. A forecast is `None` where it would take more reading than was asked for.
#[derive(Debug, Serialize)]
pub struct Checked<'a> {
    #[serde(flatten)]
    assessment: Assessment<'a>,
    pub recovery: Option<Forecast>,
    pub next_start: Option<Forecast>,
    /// The id of the node that has the partition.
    #[serde(skip)]
    pub node_id: Option<i32>,
}

impl<'a> Checked<'a> {
    /// Forecasts the start of a partition that has been audited.
    pub fn new(
        disk: &Disk,
        extent: Extent,
        node: &BrokerView<'_>,
        assessment: Assessment<'a>,
        audit: Option<&Audit>,
    ) -> Self {
        let (log, partition) = (&assessment.log, assessment.log.partition);
        let files = Files { files: &PartitionFiles::of(disk, partition), partition, audit };
        // A check of one file does not walk through a large log around that file.
        let affordable = partition.only_segments.is_none()
            || by_cost(partition.segments.iter().map(|it| it.size_bytes)) > Depth::Edges;
        let alone = !partition.segments.is_empty()
            && partition.segments.iter().all(|s| s.file_name.is_some());
        let audit = audit.filter(|_| affordable && !alone);
        let recovery = audit
            .filter(|_| extent.depth() > Depth::Edges)
            .map(|audit| Forecast::recovery(&files, audit, log));
        let next_start =
            audit.map(|audit| Forecast::next_start(&files, audit, log, node, recovery.as_ref()));
        Self { assessment, recovery, next_start, node_id: node.broker.node_id }
    }

    /// The partition and its settings.
    pub fn log(&self) -> &PartitionView<'a> {
        &self.assessment.log
    }

    /// What the next start removes from a log that is served. A write that a running broker has
    /// under way is no loss.
    pub fn loss(&self) -> Option<Loss> {
        let (log, loss) = (self.log(), self.next_start.as_ref()?.loss?);
        let is_served = log.partition.state != DirState::Stray;
        (is_served && (loss.intact > 0 || !log.dir.locked)).then_some(loss)
    }

    /// Whether a recovery is known to keep every batch.
    pub fn recovers_in_full(&self) -> bool {
        let partition = self.log().partition;
        let end_offset =
            self.recovery.as_ref().map_or(partition.log_end_offset(), Forecast::end_offset);
        end_offset == partition.log_end_offset()
            && partition.segments.iter().all(|s| s.log.damage.is_empty())
    }
}
