//! Works out the time zone of each log that does not show its own.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::base::units::SECOND;
use crate::model::Capture;
use crate::model::broker_log::{BrokerLog, Step};
use crate::model::history::{Change, Event};
use crate::source::broker_log::zone_between;

/// A broker logs a change within this time of the controller.
const LAG_MS: i64 = 10 * SECOND;
/// No more times than this are kept of changes that are alike.
const MAX_ALIKE: usize = 64;

/// How a log's zone is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// A line has a zone, or gives its time in epoch milliseconds too.
    Log,
    /// `--utc-offset`.
    Flag,
    /// The metadata log dates the same changes.
    MetadataLog,
    /// Another log shows it.
    OtherLogs,
    /// Nothing shows it, and UTC is assumed.
    Assumed,
}

/// The basis of each log that does not show its zone, by path.
pub type Zones = HashMap<String, Basis>;

/// Converts the times of all logs to UTC as far as the evidence allows.
pub fn settle(captures: &mut [Capture], given_ms: Option<i64>) -> Zones {
    let mut dated: HashMap<String, Vec<i64>> = HashMap::new();
    let journals = captures.iter().flat_map(|it| &it.brokers).filter_map(|it| it.journal.as_ref());
    for event in journals.flat_map(|journal| &journal.events).rev() {
        let times = likeness(event).map(|key| dated.entry(key).or_default());
        times
            .into_iter()
            .filter(|it| it.len() < MAX_ALIKE && !it.contains(&event.at_ms))
            .for_each(|it| it.push(event.at_ms));
    }
    let attachments = captures.iter_mut().flat_map(|capture| &mut capture.attachments);
    let mut logs: Vec<_> =
        attachments.filter_map(|it| Some((it.path.clone(), it.node_id, it.log_mut()?))).collect();
    let mut zones = Zones::new();
    for (path, node_id, log) in logs.iter_mut().filter(|(.., log)| log.utc_offset_ms.is_none()) {
        let of_metadata = || Some((by_metadata(log, *node_id, &dated)?, Basis::MetadataLog));
        let found = given_ms.map(|offset| (offset, Basis::Flag)).or_else(of_metadata);
        found.iter().for_each(|(offset, _)| log.set_zone(*offset));
        zones.insert(path.clone(), found.map_or(Basis::Assumed, |(_, basis)| basis));
    }
    let known: Vec<_> =
        logs.iter().filter_map(|(_, node_id, log)| Some((*node_id, log.utc_offset_ms?))).collect();
    for (path, node_id, log) in logs.iter_mut().filter(|(.., log)| log.utc_offset_ms.is_none()) {
        let of_all = known.first().filter(|first| known.iter().all(|other| other.1 == first.1));
        if let Some((_, offset)) = known.iter().find(|(id, _)| id == node_id).or(of_all) {
            log.set_zone(*offset);
            zones.insert(path.clone(), Basis::OtherLogs);
        }
    }
    zones
}

/// A key that is equal for a record of the metadata log and a broker's line about the same change.
fn likeness(event: &Event) -> Option<String> {
    let what = match &event.change {
        _ if event.is_restated => return None,
        Change::TopicCreated | Change::ReplicaCreated => "created".to_owned(),
        Change::TopicDeleted | Change::ReplicaRemoved { .. } => "deleted".to_owned(),
        Change::ConfigSet { .. } | Change::ConfigsApplied { .. } => "set".to_owned(),
        Change::LeaderChanged { epoch, .. } => format!("{:?} {epoch:?}", event.partition),
        Change::IsrChanged { .. } => format!("{:?} isr", event.partition),
        Change::BrokerStopped { .. } => format!("{:?} stopped", event.broker),
        _ => return None,
    };
    Some(format!("{:?} {what}", event.topic))
}

/// The zone in which most of a log's events match the metadata log, if one zone leads.
fn by_metadata(
    log: &BrokerLog,
    broker: Option<i32>,
    dated: &HashMap<String, Vec<i64>>,
) -> Option<i64> {
    let signals =
        log.milestones.iter().filter(|it| it.step == Step::Signalled).filter_map(|it| it.at_ms);
    let stop = Change::BrokerStopped { how: crate::model::history::Stop::Requested };
    let stops: Vec<Event> =
        signals.map(|at_ms| Event { broker, ..Event::new(at_ms, 0, stop.clone()) }).collect();
    let mut votes: BTreeMap<i64, u64> = BTreeMap::new();
    for event in log.events.iter().chain(&stops) {
        let times = likeness(event).and_then(|key| dated.get(&key)).into_iter().flatten();
        times
            .filter_map(|utc_ms| zone_between(event.at_ms, *utc_ms, LAG_MS))
            .for_each(|zone| *votes.entry(zone).or_default() += 1);
    }
    let (zone, most) = votes.iter().max_by_key(|(_, votes)| **votes)?;
    (votes.values().filter(|votes| *votes == most).count() == 1).then_some(*zone)
}
