//! Tells several brokers from several looks at one broker.

use std::collections::HashMap;

use crate::model::{Broker, Origin};
use crate::state::BrokerView;

/// The nodes of a case, sorted into the present and the past.
pub struct CapturesByBroker<'a> {
    /// The newest look at each broker, in the order given.
    pub latest: Vec<BrokerView<'a>>,
    /// For a broker that was seen more than once: its place in `latest`, and the oldest look.
    pub earliest: Vec<(usize, BrokerView<'a>)>,
}

impl<'a> CapturesByBroker<'a> {
    /// Sorts out `nodes`. Two that were captured at the same time are always two brokers.
    pub fn of(nodes: Vec<BrokerView<'a>>) -> Self {
        let mut series: Vec<Vec<BrokerView<'a>>> = Vec::new();
        let mut places: HashMap<_, Vec<usize>> = HashMap::new();
        for node in nodes {
            let alike = places.entry((&node.broker.cluster_id, node.broker.node_id)).or_default();
            let continues = |looks: &[BrokerView<'a>]| {
                looks.iter().all(|look| seen_ms(look) != seen_ms(&node))
                    && is_same_disk(&looks[0], &node)
            };
            match alike.iter().find(|place| continues(&series[**place])) {
                Some(place) => series[*place].push(node),
                None => {
                    alike.push(series.len());
                    series.push(vec![node]);
                }
            }
        }
        let mut sorted = Self { latest: Vec::new(), earliest: Vec::new() };
        for (place, mut looks) in series.into_iter().enumerate() {
            looks.sort_by_key(seen_ms);
            sorted.latest.extend(looks.pop());
            sorted.earliest.extend(looks.into_iter().next().map(|first| (place, first)));
        }
        sorted
    }
}

/// When a node's files were looked at, whatever time they are judged at.
pub fn seen_ms(node: &BrokerView<'_>) -> i64 {
    let files_ms = node.capture.newest_mtime_ms.unwrap_or(i64::MIN);
    node.capture.captured_ms.unwrap_or(node.now_ms.max(files_ms))
}

/// Whether a look was at whole log directories, and not at chosen partitions.
pub fn is_of_everything(node: &BrokerView<'_>) -> bool {
    let dirs = &node.broker.dirs;
    dirs.iter().any(|dir| dir.whole)
        && dirs.iter().all(|dir| dir.whole || dir.partitions.is_empty())
}

/// Whether two looks under one node id are at the same directories, and not at different volumes.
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
