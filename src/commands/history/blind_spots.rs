//! The places where records can have been deleted without a trace in any given source.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use super::causes::{Cause, Story};
use super::event::{Entry, Kind};
use crate::base::text::list;
use crate::findings::cluster::{brokers, lost_metadata, rejoin};
use crate::findings::{Finding, Unchecked};
use crate::format::names::DirState;
use crate::model::Partition;
use crate::model::metadata::ClusterMetadata;
use crate::state::BrokerView;
use crate::state::broker_logs::NodeLog;

/// The partitions of which the input has neither a replica nor the log of a broker that holds one.
pub fn unseen_partitions(nodes: &[BrokerView<'_>], logs: &[NodeLog<'_>]) -> Option<Unchecked> {
    let held = nodes.iter().flat_map(|node| node.broker.partitions());
    let held: HashSet<_> = held.filter_map(|(_, it)| it.topic.as_ref().zip(it.partition)).collect();
    let has_log = |id: &i32| logs.iter().any(|log| log.node_id.is_none_or(|own| own == *id));
    let (mut names, mut ids) = (BTreeSet::new(), BTreeSet::new());
    let mut seen: HashSet<*const ClusterMetadata> = HashSet::new();
    for (node, metadata) in nodes.iter().filter_map(|node| Some((node, node.metadata?))) {
        // A path to one partition asks about that partition alone.
        if !node.broker.dirs.iter().any(|dir| dir.whole) || !seen.insert(metadata) {
            continue;
        }
        let filter = node.broker.topic_filter.as_ref();
        let asked =
            metadata.topics.iter().filter(|(name, _)| filter.is_none_or(|it| it.is_match(name)));
        for (name, topic) in asked {
            for (number, assignment) in &topic.partitions {
                if !held.contains(&(name, *number)) && !assignment.replicas.iter().any(has_log) {
                    names.insert(format!("{name}-{number}"));
                    ids.extend(&assignment.replicas);
                }
            }
        }
    }
    let why = format!("the input lacks the data and the logs of {}", brokers(&Vec::from_iter(ids)));
    (!names.is_empty()).then(|| Unchecked::gap(format!("deletions in {}", list(names, 2)), why))
}

/// The partitions that the input has only as `*-stray` directories, unless `found` or a story
/// says why.
pub fn set_aside(
    nodes: &[BrokerView<'_>],
    stories: &[Story],
    found: &[Finding],
) -> Option<Unchecked> {
    let deleted = stories.iter().filter(|it| it.cause == Cause::TopicDeleted);
    let deleted: HashSet<&String> = deleted.map(|it| &it.topic).collect();
    let names = |state: DirState| -> BTreeSet<String> {
        let all = nodes.iter().flat_map(|node| node.broker.partitions());
        let name = |it: &Partition| {
            Some(format!(
                "{}-{}",
                it.topic.as_ref().filter(|it| !deleted.contains(it))?,
                it.partition?
            ))
        };
        all.filter(|(_, it)| it.state == state).filter_map(|(_, it)| name(it)).collect()
    };
    let strays = &names(DirState::Stray) - &names(DirState::Live);
    let is_explained = found.iter().any(|it| it.code == &lost_metadata::CODE);
    let why =
        "the input has only a *-stray directory; keep it, and run klogscan check on all topics";
    (!strays.is_empty() && !is_explained).then(|| Unchecked::gap(list(strays, 2), why))
}

/// The unclean elections within `period` whose loss no event and none of `found` shows.
pub fn unclean_elections(
    events: &[Entry],
    period: &RangeInclusive<i64>,
    found: &[Finding],
) -> Vec<Unchecked> {
    let causes: HashSet<usize> = events.iter().filter_map(|it| it.caused_by).collect();
    let is_pending = |it: &Entry| {
        found.iter().any(|own| own.code == &rejoin::CODE && own.partition == it.partition)
    };
    let is_open = |it: &&Entry| {
        matches!(it.kind, Kind::LeaderChanged { unclean: Some(true), .. })
            && period.contains(&it.at_ms)
            && !causes.contains(&it.id)
            && !is_pending(it)
    };
    let why = "no source shows whether the old leader has truncated its log";
    let gap = |it: &Entry| {
        Unchecked::gap(format!("the loss in the unclean election of {}", it.subject()), why)
    };
    events.iter().filter(is_open).map(gap).collect()
}

/// A `--topic` that no source knows, which is usually a typing error.
pub fn unknown_topic(
    nodes: &[BrokerView<'_>],
    events: &[Entry],
    asked: &[&str],
) -> Option<Unchecked> {
    let is_in = |node: &BrokerView<'_>| {
        let Some(filter) = &node.broker.topic_filter else { return true };
        node.broker.partitions().any(|(_, it)| !it.is_metadata_log())
            || node.metadata.is_some_and(|it| it.topics.keys().any(|name| filter.is_match(name)))
    };
    let is_known = events.iter().any(|it| it.topic.is_some()) || nodes.iter().any(is_in);
    let why = "no source mentions such a topic";
    (!asked.is_empty() && !is_known)
        .then(|| Unchecked::gap(format!("--topic {}", list(asked, 3)), why))
}
