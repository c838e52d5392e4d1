//! Reads the producers of each partition, and concludes.

use rayon::prelude::*;
use serde::Serialize;

use crate::base::text::count;
use crate::findings::action::Advisor;
use crate::findings::files::damage::of_replay;
use crate::findings::producers::{ids, sequence, transactions};
use crate::findings::scan::of_case;
use crate::findings::{Conclusion, Finding, Severity, Unchecked};
use crate::ingest::depth::by_cost;
use crate::ingest::replay::{Faults, has_files};
use crate::ingest::transactions::{History, Snapshots, consult, open_in};
use crate::model::Depth;
use crate::model::transactions::Transactions;
use crate::source::Disk;
use crate::state::producer_ids::ProducerIds;
use crate::state::transactions::{OpenTransaction, last_stable_offset};
use crate::state::{Inputs, PartitionView};

/// The answer of `klogscan producers`.
#[derive(Debug, Serialize)]
pub struct ProducersReport {
    pub now_ms: i64,
    /// `Edges` if only the newest snapshot and the batches after it were read.
    pub depth: Depth,
    pub partitions: Vec<PartitionProducers>,
}

/// The producers of one partition. A bundle has only its open transactions.
#[derive(Debug, Default, Serialize)]
pub struct PartitionProducers {
    pub name: String,
    pub path: String,
    pub topic: Option<String>,
    pub partition: Option<i32>,
    pub log_start_offset: Option<i64>,
    pub log_end_offset: Option<i64>,
    /// How far `read_committed` consumers may read.
    pub last_stable_offset: Option<i64>,
    /// The oldest first. `None` if they are unknown.
    pub open_transactions: Option<Vec<TransactionRow>>,
    /// The number of ids in the newest snapshot, by its size.
    pub snapshot_producers: Option<u64>,
    pub producer_ids: Option<ProducerIds>,
    /// Only when every batch was read.
    pub history: Option<History>,
    #[serde(skip)]
    found: Option<Transactions>,
    #[serde(skip)]
    faults: Faults,
}

/// An open transaction and the command that ends it.
#[derive(Debug, Serialize)]
pub struct TransactionRow {
    #[serde(flatten)]
    pub open: OpenTransaction,
    /// `None` unless it hangs and the coordinator is not known to be able to commit it.
    pub abort_command: Option<String>,
}

/// Reads the producers of every partition. Without a `depth`, the size of the logs decides.
pub fn report(disk: &Disk, inputs: &Inputs, depth: Option<Depth>) -> (ProducersReport, Conclusion) {
    let nodes = inputs.nodes();
    let mut logs: Vec<(PartitionView<'_>, bool)> = Vec::new();
    for node in &nodes {
        let asked = |log: &PartitionView<'_>| log.is_served() || !log.dir.whole;
        logs.extend(node.logs().into_iter().filter(asked).map(|it| (it, has_files(node.capture))));
    }
    let bytes = logs.iter().map(|(log, _)| log.partition.log_bytes()).fold(0, u64::saturating_add);
    let by_size =
        by_cost(logs.iter().flat_map(|(log, _)| &log.partition.segments).map(|it| it.size_bytes));
    let depth = depth.unwrap_or(by_size).min(Depth::Batches);
    if depth > Depth::Edges {
        disk.expect(bytes);
    }
    let read = |(log, has_files): &(PartitionView<'_>, bool)| match has_files {
        true if !log.partition.segments.is_empty() => PartitionProducers::read(disk, log, depth),
        _ => PartitionProducers::listed(log),
    };
    let mut partitions: Vec<PartitionProducers> = logs.par_iter().map(read).collect();
    let found = logs.iter().zip(&mut partitions);
    let found =
        found.filter_map(|((log, _), it)| Some((log.dir, log.partition, it.found.as_mut()?)));
    consult(disk, nodes.iter().map(|node| node.broker), found.collect());

    let advisor = Advisor::new(&nodes);
    let (mut findings, mut unchecked) = (of_case(inputs, &nodes), Vec::new());
    findings.retain(|finding| finding.severity > Severity::Info);
    for ((log, _), producers) in logs.iter().zip(&mut partitions) {
        producers.date_transactions(log, &advisor);
        findings.extend(producers.findings(log));
        unchecked.extend(producers.unchecked(log).map(|it| it.in_partition(&producers.name)));
    }
    let without_files = logs.iter().filter(|(_, has_files)| !has_files).count();
    let unread = match (without_files, depth) {
        (0, Depth::Edges) => Some("--depth batches reads them".to_owned()),
        (0, _) => None,
        (some, _) => Some(format!("the input has no segments for {}", count(some, "partition"))),
    };
    let what = "aborted transactions and sequence gaps";
    unchecked.extend(unread.map(|why| Unchecked::assumed(what, why)));
    let conclusion = Conclusion::of(inputs, &nodes, findings).with_unchecked(unchecked);
    (ProducersReport { now_ms: inputs.now_ms(), depth, partitions }, conclusion)
}

impl PartitionProducers {
    fn listed(log: &PartitionView<'_>) -> Self {
        let partition = log.partition;
        Self {
            name: partition.name.clone(),
            path: partition.path.clone(),
            topic: partition.topic.clone(),
            partition: partition.partition,
            log_start_offset: log.log_start_offset(),
            log_end_offset: partition.log_end_offset(),
            snapshot_producers: partition.snapshot_producers,
            found: partition.transactions.as_deref().filter(|it| it.unread_from.is_none()).cloned(),
            ..Self::default()
        }
    }

    fn read(disk: &Disk, log: &PartitionView<'_>, depth: Depth) -> Self {
        let snapshots = Snapshots::list(disk, log.partition);
        let current = snapshots.current();
        let found = Some(open_in(disk, log.partition, &snapshots, &current));
        let remembered = ProducerIds::remembered(log, &current);
        let (history, ids, faults) = match depth {
            Depth::Edges => (None, remembered, current.faults),
            _ => {
                drop(current);
                let (history, seen, faults) = History::read(disk, log.partition, &snapshots);
                (Some(history), remembered.with_log(&seen), faults)
            }
        };
        Self { found, producer_ids: Some(ids), history, faults, ..Self::listed(log) }
    }

    fn date_transactions(&mut self, log: &PartitionView<'_>, advisor: &Advisor<'_>) {
        let Some(found) = &self.found else { return };
        let row = |open: OpenTransaction| {
            let mut abort = transactions::abort(log, &open);
            abort.iter_mut().for_each(|fix| advisor.settle(fix));
            TransactionRow { open, abort_command: abort.and_then(|fix| fix.command) }
        };
        let open = found.open.iter().filter_map(|it| OpenTransaction::of(log, it));
        self.open_transactions = Some(open.map(row).collect());
        // The checkpoint of a broker that did not stop cleanly trails its high watermark.
        let checkpoint =
            log.partition.checkpoints.high_watermark.filter(|_| log.dir.clean_shutdown);
        let watermark = [checkpoint, log.partition.log_end_offset()].into_iter().flatten().min();
        let oldest = found.open.first().map(|it| it.first_offset);
        self.last_stable_offset = watermark.map(|at| last_stable_offset(log.partition, oldest, at));
    }

    /// Whether every open transaction is known.
    pub fn is_complete(&self) -> bool {
        self.found.as_ref().is_some_and(|found| !found.damaged)
    }

    /// The open transactions that are known.
    pub fn open(&self) -> impl Iterator<Item = &OpenTransaction> {
        self.open_transactions.iter().flatten().map(|row| &row.open)
    }

    fn findings(&self, log: &PartitionView<'_>) -> Vec<Finding> {
        let mut findings: Vec<_> =
            self.open().filter_map(|it| transactions::find(log, it)).collect();
        findings.extend(self.history.as_ref().and_then(|it| sequence::find(log.partition, it)));
        findings.extend(self.producer_ids.as_ref().and_then(|it| ids::find(log, it)));
        findings.extend(of_replay(log.partition, &self.faults));
        findings
    }

    fn unchecked(&self, log: &PartitionView<'_>) -> impl Iterator<Item = Unchecked> {
        let why_unknown = match &self.found {
            None if log.partition.segments.is_empty() => Some("no segment was read"),
            None => Some("the input does not have them; give the partition's directory"),
            Some(found) if found.damaged => Some("damaged batches may hold a start or a marker"),
            Some(_) => None,
        };
        let is_sampled = self.history.is_some() && self.producer_ids.is_some_and(|it| it.capped);
        let sampled = "there are too many producer ids, so only a sample was followed";
        let unconfirmed = self.open().any(|it| it.hanging && it.ending.is_none());
        let absent = "its partition of __transaction_state is not in the input";
        [
            why_unknown.map(|why| Unchecked::gap("open transactions", why)),
            is_sampled.then(|| Unchecked::gap("sequence gaps", sampled)),
            unconfirmed.then(|| Unchecked::assumed("the transaction coordinator's state", absent)),
        ]
        .into_iter()
        .flatten()
    }
}
