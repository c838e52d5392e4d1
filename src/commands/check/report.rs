//! The result of a check: a scan's document, with each partition's load and each broker's start.

use rayon::prelude::*;
use serde::Serialize;

use super::answer::{Answer, Evidence};
use super::audit::Audit;
use super::files::Files;
use super::forecast::Forecast;
use super::{Audits, Extent, blockers, findings};
use crate::commands::check;
use crate::findings::audit::of_audit;
use crate::findings::files::time_index;
use crate::findings::overview::{DirSummary, TopicSummary};
use crate::findings::scan::is_about_retention;
use crate::findings::{Finding, overview};
use crate::ingest::depth::by_cost;
use crate::model::{Broker, Depth, ListingFacts};
use crate::source::{Disk, PartitionFiles};
use crate::state::{Assessment, BrokerView, Inputs, PartitionView};

/// A check's report. It serialises as the document's fields, but for `findings`.
#[derive(Debug, Serialize)]
pub struct Report<'a> {
    pub now_ms: i64,
    pub depth: Depth,
    /// Only what the next start reads was read.
    pub startup: bool,
    pub bytes_read: u64,
    /// The limits of the input, if it is a listing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<ListingFacts>,
    /// One for each broker, the worst first.
    pub starts: Vec<Answer>,
    pub log_dirs: Vec<DirSummary<'a>>,
    pub topics: Vec<TopicSummary<'a>>,
    pub partitions: Vec<Checked<'a>>,
    /// The gravest first.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// One partition. A forecast is `None` where it would take more reading than was asked for.
#[derive(Debug, Serialize)]
pub struct Checked<'a> {
    #[serde(flatten)]
    verdict: Assessment<'a>,
    pub recovery: Option<Forecast>,
    pub next_start: Option<Forecast>,
}

impl<'a> Checked<'a> {
    fn new(
        disk: &Disk,
        extent: Extent,
        broker: &Broker,
        verdict: Assessment<'a>,
        audit: Option<&Audit>,
    ) -> Self {
        let (log, partition) = (&verdict.log, verdict.log.partition);
        let files = Files { files: &PartitionFiles::of(disk, partition), partition, audit };
        // One file's sake is not worth a walk through a large log around it.
        let affordable = partition.only_segments.is_none()
            || by_cost(partition.segments.iter().map(|it| it.size_bytes)) > Depth::Edges;
        let alone = !partition.segments.is_empty()
            && partition.segments.iter().all(|s| s.file_name.is_some());
        let audit = audit.filter(|_| affordable && !alone);
        let recovery = audit
            .filter(|_| extent.depth() > Depth::Edges)
            .map(|audit| Forecast::recovery(&files, audit, log));
        let next_start =
            audit.map(|audit| Forecast::next_start(&files, audit, log, broker, recovery.as_ref()));
        Self { verdict, recovery, next_start }
    }

    /// The partition and its settings.
    pub fn log(&self) -> &PartitionView<'a> {
        &self.verdict.log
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

impl<'a> Report<'a> {
    /// Judges a case that [`super::read`] has read. `nodes` are the case's own.
    pub fn new(disk: &Disk, case: &'a Inputs, nodes: &[BrokerView<'a>], audits: Audits) -> Self {
        let scan = overview::Overview::new(case, nodes, None);
        let mut findings = scan.findings;
        findings
            .retain(|finding| !is_about_retention(finding) || finding.code == &time_index::CODE);

        let brokers = nodes.iter().flat_map(|node| node.broker.partitions().map(|_| node.broker));
        let tasks: Vec<_> = brokers.zip(scan.partitions).zip(audits.partitions).collect();
        let check = |((broker, verdict), audit): ((&Broker, Assessment<'a>), Option<Audit>)| {
            let checked = Checked::new(disk, audits.extent, broker, verdict, audit.as_ref());
            let audit = audit.unwrap_or_default();
            let (mut found, gaps) = (of_audit(checked.log().partition, &audit), audit.gaps);
            found.extend(findings::missing_offsets(broker, checked.log(), gaps));
            found.extend(findings::zero_tails(checked.log()));
            (checked, found)
        };
        let (partitions, found): (Vec<_>, Vec<_>) = tasks.into_par_iter().map(check).unzip();
        findings.extend(found.into_iter().flatten());

        let mut rest = &partitions[..];
        let start = |node: &BrokerView<'a>| {
            let own = rest.split_off(..node.broker.partitions().count()).unwrap_or_default();
            start_of(disk, node, nodes, own, &mut findings)
        };
        let mut starts: Vec<Answer> = nodes.iter().map(start).collect();
        starts.sort_by_key(|answer| std::cmp::Reverse((answer.outcome, answer.lost_records)));
        findings.sort_by_key(Finding::rank);
        Self {
            now_ms: scan.now_ms,
            depth: scan.depth,
            startup: audits.extent == Extent::Startup,
            bytes_read: disk.bytes_read(),
            listing: scan.listing,
            starts,
            log_dirs: scan.log_dirs,
            topics: scan.topics,
            partitions,
            findings,
        }
    }
}

/// Works out one broker's start, and adds what that says to the findings.
fn start_of<'a>(
    disk: &Disk,
    node: &BrokerView<'a>,
    nodes: &[BrokerView<'a>],
    partitions: &[Checked<'a>],
    findings: &mut Vec<Finding>,
) -> Answer {
    let unnoticed = check::next_start::explain(node.broker, partitions, findings);
    let blockers = blockers::of_node(disk, node, nodes, partitions);
    blockers.iter().for_each(|blocker| findings::add_blocker(findings, blocker));
    findings.extend(node.broker.dirs.iter().filter_map(|dir| findings::full_volume(node, dir)));

    let mut losses: Vec<_> =
        partitions.iter().filter_map(|checked| findings::of_loss(node.broker, checked)).collect();
    losses.sort_by_key(|(finding, _)| finding.rank());
    let loss = losses.first().and_then(|(_, action)| action.clone());
    findings.extend(losses.into_iter().map(|(finding, _)| finding));
    Answer::of(&Evidence {
        node,
        among_several: nodes.len() > 1,
        partitions,
        blockers: &blockers,
        loss,
        unnoticed,
    })
}
