//! The result of a scan: every partition's verdict, sums by topic and directory, and the findings.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::action::FixesPool;
use super::files::abandoned;
use super::{Finding, Unchecked, retention, scan};
use crate::format::names::DirState;
use crate::model::{Depth, ListingFacts, LogDir, Usage, Volume};
use crate::state::outcome::Question;
use crate::state::{Assessment, BrokerView, Inputs};

/// A scan's report. It serialises as the document's fields, but for `findings`.
#[derive(Debug, Serialize)]
pub struct Overview<'a> {
    pub now_ms: i64,
    pub depth: Depth,
    pub bytes_read: u64,
    /// The limits of the input, if it is a listing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<ListingFacts>,
    pub log_dirs: Vec<DirSummary<'a>>,
    /// The largest first.
    pub topics: Vec<TopicSummary<'a>>,
    pub partitions: Vec<Assessment<'a>>,
    /// The gravest first.
    #[serde(skip)]
    pub findings: Cow<'a, [Finding]>,
}

/// One log directory.
#[derive(Debug, Serialize)]
pub struct DirSummary<'a> {
    pub path: &'a str,
    pub broker: Option<i32>,
    /// All of it was asked for.
    pub whole: bool,
    /// `None` for a folder that is not a broker's own, or a listing that may hide the marker.
    pub clean_shutdown: Option<bool>,
    pub running: bool,
    pub partitions: usize,
    pub segments: usize,
    /// All that was asked for.
    pub disk: Usage,
    /// The part of that in leftover files, and in directories that the broker does not serve.
    pub leftovers: Usage,
    pub volume: Option<Volume>,
}

/// The live replicas of one topic.
#[derive(Debug, Default, Serialize)]
pub struct TopicSummary<'a> {
    pub name: &'a str,
    pub partitions: usize,
    pub segments: usize,
    pub log_bytes: u64,
    pub due_bytes: u64,
    /// An estimate: see [`crate::state::PartitionView::expired_bytes`].
    pub bytes_past_retention: u64,
    pub bytes_per_second: Option<f64>,
    pub oldest_age_ms: Option<i64>,
    /// The place in `partitions` of one of them, for its settings.
    #[serde(skip)]
    pub sample: usize,
}

impl<'a> Overview<'a> {
    /// Judges all of a case. `nodes` are the case's own.
    pub fn new(case: &'a Inputs, nodes: &[BrokerView<'a>], question: Option<Question>) -> Self {
        let pool = FixesPool::default();
        let judge = |node: &BrokerView<'a>| {
            let verdicts = node.assessments(question);
            let mut found = scan::of_node(node, &verdicts);
            let broker = node.broker.node_id.filter(|_| nodes.len() > 1);
            for finding in &mut found {
                finding.broker = broker;
                pool.share(&mut finding.fixes);
            }
            (verdicts, found)
        };
        let (mut partitions, mut findings) = (Vec::new(), Vec::new());
        partitions.reserve_exact(nodes.iter().map(|node| node.broker.partitions().count()).sum());
        // A few nodes at a time, so that the next ones use the memory of the last ones' lists.
        for some in nodes.chunks(4 * rayon::current_num_threads()) {
            for (verdicts, found) in some.par_iter().map(judge).collect::<Vec<_>>() {
                partitions.extend(verdicts);
                findings.extend(found);
            }
        }
        findings.extend(scan::of_case(case, nodes));
        findings.extend(abandoned::find(nodes));
        Finding::sort(&mut findings);

        let dirs = |node: &BrokerView<'a>| {
            let (broker, asked) =
                (node.broker, |dir: &&LogDir| dir.whole || !dir.partitions.is_empty());
            let listed = node.capture.listing.is_some();
            broker
                .dirs
                .iter()
                .filter(asked)
                .map(move |dir| DirSummary::of(dir, broker.node_id, listed))
        };
        Self {
            now_ms: case.now_ms(),
            depth: case.depth(),
            bytes_read: case
                .captures
                .iter()
                .map(|capture| capture.bytes_read)
                .fold(0, u64::saturating_add),
            listing: case.captures.iter().find_map(|capture| capture.listing),
            log_dirs: nodes.iter().flat_map(dirs).collect(),
            topics: topics(&partitions),
            partitions,
            findings: findings.into(),
        }
    }

    /// What the answers depend on, and the input does not show.
    pub fn unchecked(&self) -> Vec<Unchecked> {
        retention::unchecked(&self.partitions)
    }

    /// The disk that all of it takes.
    pub fn disk(&self) -> Usage {
        self.log_dirs.iter().map(|dir| dir.disk).sum()
    }
}

impl<'a> DirSummary<'a> {
    fn of(dir: &'a LogDir, broker: Option<i32>, listed: bool) -> Self {
        let leftovers = |partition: &crate::model::Partition| match partition.state {
            DirState::Live => partition.leftovers.iter().map(|leftover| leftover.usage).sum(),
            _ => partition.usage,
        };
        let own_files = dir.whole.then_some(dir.usage);
        Self {
            path: &dir.path,
            broker,
            whole: dir.whole,
            clean_shutdown: Some(dir.clean_shutdown)
                .filter(|clean| dir.is_brokers && (*clean || !listed)),
            running: dir.locked,
            partitions: dir.partitions.len(),
            segments: dir.partitions.iter().map(|partition| partition.segments.len()).sum(),
            disk: dir.partitions.iter().map(|partition| partition.usage).chain(own_files).sum(),
            leftovers: dir.partitions.iter().map(leftovers).sum(),
            volume: dir.volume,
        }
    }
}

fn topics<'a>(partitions: &[Assessment<'a>]) -> Vec<TopicSummary<'a>> {
    let newest_ms = partitions
        .iter()
        .filter_map(|verdict| Some(verdict.forecast.rate?.until_ms))
        .max()
        .unwrap_or(0);
    let mut topics: BTreeMap<&str, TopicSummary<'a>> = BTreeMap::new();
    for (sample, verdict) in partitions.iter().enumerate() {
        let log = &verdict.log;
        if log.partition.state != DirState::Live {
            continue;
        }
        let name = log.topic();
        let topic = topics.entry(name).or_insert_with(|| TopicSummary {
            name,
            sample,
            ..TopicSummary::default()
        });
        topic.partitions += 1;
        topic.segments += log.states.len();
        topic.log_bytes = topic.log_bytes.saturating_add(log.partition.log_bytes());
        topic.due_bytes = topic.due_bytes.saturating_add(log.bytes_of(0..log.due_count()));
        topic.bytes_past_retention =
            topic.bytes_past_retention.saturating_add(log.bytes_past_retention());
        topic.oldest_age_ms = topic.oldest_age_ms.max(verdict.oldest_age_ms());
        if let Some(rate) = verdict.forecast.rate.and_then(|rate| rate.sustained(newest_ms)) {
            *topic.bytes_per_second.get_or_insert(0.0) += rate;
        }
    }
    let mut topics: Vec<_> = topics.into_values().collect();
    topics.sort_by_key(|topic| std::cmp::Reverse(topic.log_bytes));
    topics
}
