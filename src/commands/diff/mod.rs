//! Where replicas disagree. Segment boundaries, retention and compaction progress do not count.

mod cursor;
mod finding;
mod pair;
pub mod view;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

pub use self::pair::Pair;
use crate::base::error::{Error, Result};
use crate::findings::files::damage::of_replay;
use crate::findings::scan::of_case;
use crate::findings::{Finding, Severity};
use crate::format::names::DirState;
use crate::ingest::replay::has_files;
use crate::model::Partition;
use crate::source::Disk;
use crate::state::cleaner::Policy;
use crate::state::{BrokerView, Inputs, PartitionView};

/// The answer of `klogscan diff`.
#[derive(Debug, Serialize)]
pub struct Report<'a> {
    pub partitions: Vec<Comparison<'a>>,
    /// The partitions of which only one replica was given.
    pub unmatched: Vec<&'a str>,
}

/// The replicas of one partition, compared.
#[derive(Debug, Serialize)]
pub struct Comparison<'a> {
    pub name: &'a str,
    /// The least offset at which any two differ.
    pub first_divergent_offset: Option<i64>,
    pub replicas: Vec<Replica<'a>>,
    /// Two replicas that each equal the first, over all that they share, are not compared again.
    pub pairs: Vec<Pair>,
}

/// One copy of a partition.
#[derive(Debug, Serialize)]
pub struct Replica<'a> {
    pub path: &'a str,
    pub node_id: Option<i32>,
    pub log_start_offset: Option<i64>,
    pub log_end_offset: Option<i64>,
    /// If not, every record that it lacks is a difference.
    pub may_be_compacted: bool,
    #[serde(skip)]
    partition: &'a Partition,
}

impl<'a> Replica<'a> {
    fn of(node: &BrokerView<'a>, log: &PartitionView<'a>) -> Self {
        let partition = log.partition;
        let was_cleaned = partition.checkpoints.first_dirty.is_some();
        Self {
            path: &partition.path,
            node_id: node.broker.node_id,
            log_start_offset: partition.log_start_offset(),
            log_end_offset: partition.log_end_offset(),
            may_be_compacted: was_cleaned || Policy::of(node, log) != Policy::Other,
            partition,
        }
    }

    fn start(&self) -> i64 {
        self.log_start_offset.unwrap_or(0)
    }

    fn end(&self) -> i64 {
        self.log_end_offset.unwrap_or(if self.partition.segments.is_empty() { 0 } else { i64::MAX })
    }
}

/// Compares the replicas of every partition, with `key_bytes` of memory for keys.
pub fn report<'a>(
    disk: &Disk,
    case: &'a Inputs,
    key_bytes: u64,
) -> Result<(Report<'a>, Vec<Finding>)> {
    if !case.captures.iter().all(has_files) {
        return Err(Error::new("a bundle or a listing has no records to compare")
            .with_help("Give the replicas' directories, or archives of them."));
    }
    let nodes = case.nodes();
    let (sets, single): (Vec<_>, Vec<_>) =
        replica_sets(&nodes).into_iter().partition(|it| it.len() > 1);
    if sets.is_empty() {
        return Err(Error::new("no partition has two replicas here").with_help(
            "Give two partition directories, or log directories that have partitions of the same \
             name.",
        ));
    }
    let sizes = sets.iter().flatten().map(|replica| replica.partition.log_bytes());
    disk.expect(sizes.fold(0, u64::saturating_add));
    let key_bytes = key_bytes / sets.len().min(rayon::current_num_threads()) as u64;
    let partitions: Vec<Comparison<'_>> =
        sets.into_par_iter().map(|replicas| Comparison::of(disk, replicas, key_bytes)).collect();

    let mut findings = of_case(case, &nodes);
    findings.retain(|finding| finding.severity > Severity::Info);
    findings.extend(partitions.iter().flat_map(Comparison::findings));
    let unmatched = single.iter().map(|set| set[0].partition.name.as_str()).collect();
    Ok((Report { partitions, unmatched }, findings))
}

/// Replicas go together by topic and partition. If the user has named single directories and no two
/// names match, they are copies under other names.
fn replica_sets<'a>(nodes: &[BrokerView<'a>]) -> Vec<Vec<Replica<'a>>> {
    let mut sets: BTreeMap<_, Vec<Replica<'a>>> = BTreeMap::new();
    let mut all_named = true;
    for node in nodes {
        for log in node.logs() {
            let in_use = matches!(log.partition.state, DirState::Live | DirState::Future);
            if in_use || !log.dir.whole {
                all_named &= !log.dir.whole || log.partition.topic.is_none();
                let name = (log.topic(), log.partition.partition);
                sets.entry(name).or_default().push(Replica::of(node, &log));
            }
        }
    }
    if all_named && sets.values().all(|set| set.len() == 1) {
        return vec![sets.into_values().flatten().collect()];
    }
    sets.into_values().collect()
}

impl<'a> Comparison<'a> {
    fn of(disk: &Disk, replicas: Vec<Replica<'a>>, key_bytes: u64) -> Self {
        let mut pairs: Vec<Pair> = Vec::new();
        for first in 0..replicas.len() {
            for second in first + 1..replicas.len() {
                let (a, b) = (&replicas[first], &replicas[second]);
                let equals_first = |other: usize| {
                    let pair = &pairs[other - 1];
                    (pair.difference.is_none() && pair.compacted_away == [0, 0])
                        && pair.from_offset <= a.start().max(b.start())
                        && pair.until_offset >= a.end().min(b.end())
                };
                if first == 0 || !equals_first(first) || !equals_first(second) {
                    pairs.push(Pair::compare(disk, &replicas, [first, second], key_bytes));
                }
            }
        }
        let differences = pairs.iter().filter_map(|pair| Some(pair.difference?.offset));
        let named = replicas.iter().find(|replica| replica.partition.topic.is_some());
        let name = &named.unwrap_or(&replicas[0]).partition.name;
        Self { name, first_divergent_offset: differences.min(), replicas, pairs }
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = finding::of(self).into_iter().collect();
        for pair in &self.pairs {
            for (place, faults) in pair.replicas.iter().zip(&pair.faults) {
                let mut found = of_replay(self.replicas[*place].partition, faults);
                found.retain(|damage| !findings.contains(damage));
                findings.extend(found);
            }
        }
        findings
    }
}
