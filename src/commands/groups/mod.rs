//! Consumer groups against what is on disk.
//!
//! [`Commits`] gathers what the groups have committed, from every broker and from the user. It sets
//! each commit against its partition's log, under whatever settings that log is judged by.

pub mod view;

use std::collections::HashSet;

use globset::GlobSet;
use serde::Serialize;

use crate::findings::groups::LOST_RECORDS;
use crate::findings::scan::of_case;
use crate::findings::{Code, Finding, Severity, groups};
use crate::format::names::OFFSETS_TOPIC;
use crate::model::offsets::Commit;
use crate::state::groups::commits::Commits;
use crate::state::groups::lag::Lag;
use crate::state::{BrokerView, Inputs, PartitionView};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&LOST_RECORDS, &groups::AT_RISK, &groups::OFFSETS_UNREADABLE];

/// The groups and topics to report on. `None` is all.
#[derive(Debug, Default)]
pub struct Filter {
    pub groups: Option<GlobSet>,
    pub topics: Option<GlobSet>,
}

/// The answer of `klogscan groups`.
#[derive(Debug, Serialize)]
pub struct Report {
    pub now_ms: i64,
    /// One entry for each group and partition.
    pub groups: Vec<Lag>,
    /// The groups that have records in `__consumer_offsets`, the largest first.
    pub writers: Vec<Writer>,
    /// How many partitions of `__consumer_offsets` were read.
    pub offsets_partitions_read: usize,
    /// How many the cluster has, if the metadata log tells.
    pub offsets_partitions: Option<usize>,
}

/// What one group takes up in `__consumer_offsets`.
#[derive(Debug, Serialize)]
pub struct Writer {
    pub group: String,
    pub offsets_partition: i32,
    pub records: u64,
    pub bytes: u64,
    /// Its part of all groups' bytes, from 0 to 1.
    pub share: f64,
    /// The commits that stand, which is about what compaction would leave of its records.
    pub live_commits: usize,
}

/// Sets the commits on disk, and those that the user has `given`, against the partitions.
pub fn report(case: &Inputs, given: &[Commit], filter: &Filter) -> (Report, Vec<Finding>) {
    let wanted = |globs: &Option<GlobSet>, name: &str| {
        globs.as_ref().is_none_or(|globs| globs.is_match(name))
    };
    let nodes = case.nodes();
    let logs: Vec<PartitionView<'_>> = nodes.iter().flat_map(|node| node.logs()).collect();
    let commits = Commits::of(case).with_given(given);
    let mut writers = commits.writers();
    writers.retain(|writer| wanted(&filter.groups, &writer.group));

    // Whoever names single partitions is not asking about the others.
    let narrow = logs.iter().all(|log| !log.dir.whole && log.topic() != OFFSETS_TOPIC);
    let mut groups = commits.lags(&logs);
    if case.settings.has_overrides() {
        add_outlooks_without_set(&mut groups, &commits, &nodes);
    }
    groups.retain(|lag| {
        let asked = !narrow || lag.path.is_some();
        asked && wanted(&filter.groups, &lag.group) && wanted(&filter.topics, &lag.topic)
    });
    if narrow || filter.topics.is_some() {
        let shown: HashSet<&str> = groups.iter().map(|lag| lag.group.as_str()).collect();
        writers.retain(|writer| shown.contains(writer.group.as_str()));
    }

    let mut findings: Vec<Finding> = groups.iter().flat_map(Lag::findings).collect();
    findings.extend(commits.offsets_logs().filter_map(groups::of_offsets_log));
    findings.extend(of_case(case, &nodes).into_iter().filter(|it| it.severity > Severity::Info));
    let topics = nodes.iter().filter_map(|n| n.broker.metadata.as_ref()?.topics.get(OFFSETS_TOPIC));
    let report = Report {
        now_ms: case.now_ms(),
        groups,
        writers,
        offsets_partitions_read: commits.offsets_logs().count(),
        offsets_partitions: topics.map(|topic| topic.partitions.len()).max(),
    };
    (report, findings)
}

fn add_outlooks_without_set(lags: &mut [Lag], commits: &Commits<'_>, nodes: &[BrokerView<'_>]) {
    let logs: Vec<PartitionView<'_>> =
        nodes.iter().flat_map(|node| node.logs_under(&node.settings.without_overrides())).collect();
    for (lag, today) in lags.iter_mut().zip(commits.lags(&logs)) {
        lag.without_set = Some(today.outlook()).filter(|today| *today != lag.outlook());
    }
}
