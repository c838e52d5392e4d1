//! Groups captures by broker, since one broker may be captured more than once.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::model::{Broker, Capture, Origin};
use crate::state::BrokerView;

/// The nodes of the input, sorted into the present and the past.
pub struct CapturesByBroker<'a> {
    /// The newest capture of each broker, in the order given.
    pub latest: Vec<BrokerView<'a>>,
    /// For a broker that was captured more than once: its index in `latest`, and its oldest capture.
    pub earliest: Vec<(usize, BrokerView<'a>)>,
}

impl<'a> CapturesByBroker<'a> {
    /// Groups `nodes` by broker.
    pub fn of(nodes: Vec<BrokerView<'a>>) -> Self {
        let series = series(&nodes);
        let mut nodes: Vec<Option<BrokerView<'a>>> = nodes.into_iter().map(Some).collect();
        let mut sorted = Self { latest: Vec::new(), earliest: Vec::new() };
        for (index, captures) in series.iter().enumerate() {
            sorted.latest.extend(captures.last().and_then(|last| nodes[*last].take()));
            sorted.earliest.extend(nodes[captures[0]].take().map(|first| (index, first)));
        }
        sorted
    }
}

/// The newest capture of each broker.
pub fn newest<'n, 'a>(nodes: &'n [BrokerView<'a>]) -> Vec<&'n BrokerView<'a>> {
    series(nodes).iter().filter_map(|captures| Some(&nodes[*captures.last()?])).collect()
}

/// For each broker, the indexes of its captures, oldest first. Two nodes that were captured at the
/// same time are always two brokers.
fn series(nodes: &[BrokerView<'_>]) -> Vec<Vec<usize>> {
    let time = |index: &usize| seen_ms(nodes[*index].capture, nodes[*index].now_ms);
    let mut series: Vec<Vec<usize>> = Vec::new();
    let mut by_ids: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, node) in nodes.iter().enumerate() {
        let alike = by_ids.entry((&node.broker.cluster_id, node.broker.node_id)).or_default();
        let continues = |captures: &[usize]| {
            captures.iter().all(|other| time(other) != time(&index))
                && is_same_disk(&nodes[captures[0]], node)
        };
        match alike.iter().find(|known| continues(&series[**known])) {
            Some(known) => series[*known].push(index),
            None => {
                alike.push(series.len());
                series.push(vec![index]);
            }
        }
    }
    series.iter_mut().for_each(|captures| captures.sort_by_key(time));
    series
}

/// When the files of a capture were read, if it is judged at `now_ms`.
pub fn seen_ms(capture: &Capture, now_ms: i64) -> i64 {
    capture.captured_ms.unwrap_or(now_ms.max(capture.newest_mtime_ms.unwrap_or(i64::MIN)))
}

/// Whether a capture is of whole log directories, and not of chosen partitions.
pub fn is_of_everything(node: &BrokerView<'_>) -> bool {
    let dirs = &node.broker.dirs;
    dirs.iter().any(|dir| dir.whole)
        && dirs.iter().all(|dir| dir.whole || dir.partitions.is_empty())
}

/// Whether two captures with one node id are of the same directories, and not of different volumes.
/// Without a node id, only the path can tell.
fn is_same_disk(one: &BrokerView<'_>, other: &BrokerView<'_>) -> bool {
    let has_path = |path: &String| other.broker.dirs.iter().any(|dir| dir.path == *path);
    if one.broker.node_id.is_none() && !one.broker.dirs.iter().any(|dir| has_path(&dir.path)) {
        return false;
    }
    // Test brokers often share their ids. Bundles are made to be compared, but other inputs must
    // also have a topic in common.
    let by_name = [one, other].iter().any(|node| node.capture.origin == Origin::Bundle);
    let ids: HashMap<_, _> =
        one.broker.partitions().map(|(_, at)| (&at.name, &at.topic_id)).collect();
    other.broker.partitions().any(|(_, held)| {
        let same =
            |id: &&Option<String>| by_name || (**id == held.topic_id && !held.is_metadata_log());
        ids.get(&held.name).is_some_and(same)
    })
}

/// What reports call a broker: by its id, or else by where its files are.
pub fn broker_name(broker: &Broker) -> String {
    let mut asked = broker.dirs.iter().filter(|dir| dir.whole || !dir.partitions.is_empty());
    match (broker.node_id, asked.next()) {
        (Some(id), _) => format!("broker {id}"),
        (None, Some(dir)) if !dir.path.is_empty() => dir.path.clone(),
        (None, _) => "a broker without an id".to_owned(),
    }
}

/// Groups nodes by cluster, as indexes into `nodes`.
///
/// Test clusters often share a cluster id. Where one node id has partitions under two metadata logs
/// that began at different times, each of those histories is a cluster of its own.
pub fn by_cluster(nodes: &[&Broker]) -> Vec<Vec<usize>> {
    let history = |node: &Broker| node.metadata.as_ref().and_then(|log| log.created_ms);
    let mut histories = HashMap::new();
    let mut shared_ids = HashSet::new();
    for node in nodes.iter().filter(|node| node.partitions().any(|(_, it)| !it.is_metadata_log())) {
        let key = (&node.cluster_id, node.node_id);
        if history(node).is_some_and(|own| *histories.entry(key).or_insert(own) != own) {
            shared_ids.insert(&node.cluster_id);
        }
    }
    let mut clusters: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, node) in nodes.iter().enumerate() {
        let history = history(node).filter(|_| shared_ids.contains(&node.cluster_id));
        clusters.entry((&node.cluster_id, history)).or_default().push(index);
    }
    clusters.into_values().collect()
}
