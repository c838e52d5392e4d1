//! Consumer groups against what is on disk.

pub mod view;

use globset::GlobSet;
use serde::{Serialize, Serializer};

use crate::base::text::count;
use crate::findings::scan::of_case;
use crate::findings::{Conclusion, Severity, Unchecked, groups};
use crate::format::names::OFFSETS_TOPIC;
use crate::model::metadata::Lookup;
use crate::model::offsets::Commit;
use crate::state::groups::{Commits, GroupShare, Lag, Lags, Status};
use crate::state::{BrokerView, Inputs, PartitionView};

/// The groups and topics to report on. `None` is all.
#[derive(Debug, Default)]
pub struct Filter {
    pub groups: Option<GlobSet>,
    pub topics: Option<GlobSet>,
}

/// The answer of `klogscan groups`.
#[derive(Debug, Serialize)]
pub struct GroupsReport<'a> {
    pub now_ms: i64,
    /// One entry for each group and partition.
    pub groups: ComparedLags<'a>,
    /// The groups that have records in `__consumer_offsets`, the largest first.
    pub writers: Vec<GroupShare<'a>>,
    /// How many partitions of `__consumer_offsets` were read.
    pub offsets_partitions_read: usize,
    /// How many the cluster has, if the metadata log says.
    pub offsets_partitions: Option<usize>,
}

/// The lags under the settings in force, and the same commits without the values of `--set`.
#[derive(Debug)]
pub struct ComparedLags<'a> {
    lags: Lags<'a>,
    without_set: Lags<'a>,
}

impl ComparedLags<'_> {
    /// Each commit, by group, topic and partition.
    pub fn iter(&self) -> impl Iterator<Item = Lag> {
        let mut today = self.without_set.iter().map(|lag| lag.outlook());
        self.lags.iter().map(move |lag| Lag {
            without_set: today.next().filter(|today| *today != lag.outlook()),
            ..lag
        })
    }

    /// Whether there is no commit.
    pub fn is_empty(&self) -> bool {
        self.lags.is_empty()
    }
}

impl Serialize for ComparedLags<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

/// Compares the commits on disk, and those that the user has `given`, with the partitions.
pub fn report<'a>(
    inputs: &'a Inputs,
    given: &'a [Commit],
    filter: &Filter,
) -> (GroupsReport<'a>, Conclusion) {
    let wanted = |globs: &Option<GlobSet>, name: &str| {
        globs.as_ref().is_none_or(|globs| globs.is_match(name))
    };
    let nodes = inputs.nodes();
    let logs: Vec<PartitionView<'_>> = nodes.iter().flat_map(|node| node.logs()).collect();
    let commits = Commits::of(&nodes).with_given(given);
    // A user who names single partitions is not asking about the others.
    let narrow = logs.iter().all(|log| !log.dir.whole && log.topic() != OFFSETS_TOPIC);
    let lags_in = |logs: &[PartitionView<'a>]| {
        let mut lags = commits.lags(logs);
        lags.retain(|commit, has_log| {
            (has_log || !narrow)
                && wanted(&filter.groups, &commit.group)
                && wanted(&filter.topics, &commit.topic)
        });
        lags
    };
    let lags = lags_in(&logs);
    let today = |node: &BrokerView<'a>| node.logs_under(&node.settings.without_overrides());
    let without_set = match inputs.settings.has_overrides() {
        true => lags_in(&nodes.iter().flat_map(today).collect::<Vec<_>>()),
        false => Lags::default(),
    };
    let mut writers = commits.shares();
    let every_topic = !narrow && filter.topics.is_none();
    writers
        .retain(|it| wanted(&filter.groups, it.group) && (every_topic || lags.has_group(it.group)));

    let mut findings = groups::find(&commits, &lags);
    findings.extend(of_case(inputs, &nodes).into_iter().filter(|it| it.severity > Severity::Info));
    let is_chosen = !given.is_empty() || (filter.groups.is_some() && !lags.is_empty());
    let other_groups = groups::unread_offsets(&commits).map(|why| {
        let is_known_short =
            commits.offsets_partitions().is_some() || commits.offsets_logs().is_empty();
        let entry = if is_known_short && !is_chosen { Unchecked::gap } else { Unchecked::assumed };
        entry(
            "groups on other brokers",
            format!(
                "{why}; give --offsets the output of kafka-consumer-groups --describe --all-groups"
            ),
        )
    });
    let conclusion = Conclusion::of(inputs, &nodes, findings)
        .with_unchecked(other_groups)
        .with_unchecked(groups::unknown_remote(&lags))
        .with_unchecked(unmeasured(&lags, &nodes));
    let report = GroupsReport {
        now_ms: inputs.now_ms(),
        groups: ComparedLags { lags, without_set },
        writers,
        offsets_partitions_read: commits.offsets_logs().len(),
        offsets_partitions: commits.offsets_partitions().filter(|all| *all > 0),
    };
    (report, conclusion)
}

/// The commits whose lag is unknown, or rests on an assumption.
fn unmeasured(lags: &Lags<'_>, nodes: &[BrokerView<'_>]) -> Vec<Unchecked> {
    let is_deleted = |lag: &Lag| {
        let mut logs = nodes.iter().filter_map(|node| node.metadata).peekable();
        logs.peek().is_some()
            && logs.all(|it| matches!(it.lookup(&lag.topic, lag.partition), Lookup::Absent))
    };
    let mut counts = [0usize; 4];
    for lag in lags.iter() {
        let is_past_end = lag.status == Status::PastEnd && !lag.log_was_truncated;
        let cases = [
            lag.status == Status::NotHere && !is_deleted(&lag),
            is_past_end && lag.other_leader.is_some(),
            is_past_end && lag.other_leader.is_none(),
            lag.retention_assumed && lag.status >= Status::Lagging,
        ];
        counts.iter_mut().zip(cases).for_each(|(count, case)| *count += usize::from(case));
    }
    let lag_of = |commits: usize| format!("the lag of {}", count(commits, "commit"));
    let entries = [
        Unchecked::gap(
            lag_of(counts[0]),
            "the partitions are not in the input; add the other brokers' directories",
        ),
        Unchecked::gap(
            lag_of(counts[1]),
            "the given replica ends before the commit; add the leader's directory",
        ),
        Unchecked::assumed(
            lag_of(counts[2]),
            "a commit past the log end is taken to be newer than these files",
        ),
        Unchecked::assumed(
            "retention settings",
            "some are assumed; give the real ones with --config",
        ),
    ];
    entries
        .into_iter()
        .zip(counts)
        .filter(|(_, count)| *count > 0)
        .map(|(entry, _)| entry)
        .collect()
}
