//! Transactions and producer ids: what holds `read_committed` consumers back, and what piles up.

mod coordinator;
mod history;
mod ids;
mod open;
pub mod state;
pub mod view;

use rayon::prelude::*;
use serde::Serialize;

pub use self::history::History;
pub use self::ids::Ids;
pub use self::open::OpenTransaction;
use crate::findings::files::damage::of_damage;
use crate::findings::scan::of_case;
use crate::findings::{Code, Finding, Severity};
use crate::ingest::assemble::DEEP_SCAN_BYTES;
use crate::ingest::replay::{Faults, has_files};
use crate::model::Depth;
use crate::source::Disk;
use crate::state::{Inputs, PartitionView};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&open::HANGING, &history::SEQUENCE_GAP, &ids::FLOOD];

/// The answer of `klogscan producers`.
#[derive(Debug, Serialize)]
pub struct Report {
    pub now_ms: i64,
    /// `Edges` if only the newest snapshot and the batches after it were read.
    pub depth: Depth,
    pub partitions: Vec<Producers>,
}

/// The producers of one partition. From a bundle or a listing only the model's part is known.
#[derive(Debug, Default, Serialize)]
pub struct Producers {
    pub name: String,
    pub path: String,
    pub topic: Option<String>,
    pub partition: Option<i32>,
    pub log_start_offset: Option<i64>,
    pub log_end_offset: Option<i64>,
    /// How far `read_committed` consumers may read.
    pub last_stable_offset: Option<i64>,
    /// The oldest first.
    pub open_transactions: Option<Vec<OpenTransaction>>,
    /// The ids in the newest snapshot, by its size.
    pub snapshot_producers: Option<u64>,
    pub producer_ids: Option<Ids>,
    /// Only when every batch was read.
    pub history: Option<History>,
    #[serde(skip)]
    faults: Faults,
}

/// Reads the producers of every partition. Without a `depth`, the size of the logs decides.
pub fn report(disk: &Disk, case: &Inputs, depth: Option<Depth>) -> (Report, Vec<Finding>) {
    let nodes = case.nodes();
    let mut logs: Vec<(PartitionView<'_>, bool)> = Vec::new();
    for node in &nodes {
        let asked = |log: &PartitionView<'_>| log.is_served() || !log.dir.whole;
        logs.extend(node.logs().into_iter().filter(asked).map(|it| (it, has_files(node.capture))));
    }
    let bytes = logs.iter().map(|(log, _)| log.partition.log_bytes()).fold(0, u64::saturating_add);
    let by_size = if bytes <= DEEP_SCAN_BYTES { Depth::Batches } else { Depth::Edges };
    let depth = depth.unwrap_or(by_size).min(Depth::Batches);
    if depth > Depth::Edges {
        disk.expect(bytes);
    }
    let read = |(log, has_files): &(PartitionView<'_>, bool)| {
        if *has_files { Producers::read(disk, log, depth) } else { Producers::listed(log) }
    };
    let mut partitions: Vec<Producers> = logs.par_iter().map(read).collect();
    coordinator::consult(disk, &nodes, &logs, &mut partitions);

    let mut findings = of_case(case, &nodes);
    findings.retain(|finding| finding.severity > Severity::Info);
    for ((log, _), producers) in logs.iter().zip(&partitions) {
        findings.extend(producers.findings(log));
    }
    (Report { now_ms: case.now_ms(), depth, partitions }, findings)
}

impl Producers {
    fn listed(log: &PartitionView<'_>) -> Self {
        let partition = log.partition;
        Self {
            name: partition.name.clone(),
            path: partition.path.clone(),
            topic: partition.topic.clone(),
            partition: partition.partition,
            log_start_offset: partition.log_start_offset(),
            log_end_offset: partition.log_end_offset(),
            snapshot_producers: partition.snapshot_producers,
            ..Self::default()
        }
    }

    fn read(disk: &Disk, log: &PartitionView<'_>, depth: Depth) -> Self {
        let snapshots = state::Snapshots::list(disk, log.partition);
        let (current, tail_faults) = snapshots.current();
        let open = current.open_transactions();
        let open = open.filter_map(|it| OpenTransaction::of(disk, log, &snapshots, it)).collect();
        let (history, ids, faults) = match depth {
            Depth::Edges => (None, Ids::remembered(log, &current), tail_faults),
            _ => {
                let (history, seen, faults) = History::read(disk, log.partition, &snapshots);
                (Some(history), Ids::in_log(log, &current, &seen), faults)
            }
        };
        // The checkpoint of a broker that did not stop cleanly trails its high watermark.
        let checkpoint =
            log.partition.checkpoints.high_watermark.filter(|_| log.dir.clean_shutdown);
        let watermark = [checkpoint, log.partition.log_end_offset()].into_iter().flatten().min();
        Self {
            last_stable_offset: watermark
                .map(|watermark| state::last_stable_offset(log.partition, &current, watermark)),
            open_transactions: Some(open),
            producer_ids: Some(ids),
            history,
            faults,
            ..Self::listed(log)
        }
    }

    /// Its open transactions, or none if they are not known.
    pub fn open(&self) -> &[OpenTransaction] {
        self.open_transactions.as_deref().unwrap_or_default()
    }

    fn findings(&self, log: &PartitionView<'_>) -> Vec<Finding> {
        let mut findings: Vec<_> = self.open().iter().filter_map(|it| it.finding(log)).collect();
        findings.extend(self.history.as_ref().and_then(|history| history.finding(log.partition)));
        findings.extend(self.producer_ids.as_ref().and_then(|ids| ids.finding(log)));
        findings.extend(self.faults.findings(log.partition, of_damage));
        findings
    }
}
