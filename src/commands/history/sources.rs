//! How far back each source reaches, and what no source covers.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::event::Origin;
use super::merge::journals;
use super::zones::{Basis, Zones};
use crate::base::text::grouped;
use crate::base::units::{HOUR, MINUTE, time};
use crate::findings::Unchecked;
use crate::state::Inputs;
use crate::state::broker_logs::NodeLog;

/// One copy of the metadata log, or one file of a broker's log.
#[derive(Debug, Serialize)]
pub struct Source {
    pub source: Origin,
    pub broker: Option<i32>,
    pub path: Option<String>,
    pub from_ms: Option<i64>,
    pub until_ms: Option<i64>,
    /// For the metadata log: it begins at the cluster's start, so no snapshot ends the history.
    pub is_from_start: Option<bool>,
    /// For a broker's log: the offset from UTC that was taken off its times, and how that is known.
    pub utc_offset_ms: Option<i64>,
    pub zone_from: Option<Basis>,
    /// The oldest events that were left out, past the limit.
    pub dropped_events: u64,
}

impl Source {
    /// What ends its reach, or what its times rest on.
    pub fn note(&self) -> String {
        let offset = self.utc_offset_ms.unwrap_or(0);
        let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() % HOUR / MINUTE);
        let zone = if offset == 0 {
            "UTC".to_owned()
        } else {
            format!("UTC{sign}{:02}:{minutes:02}", offset.abs() / HOUR)
        };
        match self.zone_from {
            None if self.is_from_start == Some(true) => "from the cluster's start".to_owned(),
            None => "a snapshot has replaced earlier changes".to_owned(),
            Some(Basis::Log) => format!("written in {zone}"),
            Some(Basis::Flag) => format!("{zone}, from --utc-offset"),
            Some(Basis::MetadataLog) => format!("{zone}, by the metadata log"),
            Some(Basis::OtherLogs) => format!("{zone}, like the other logs"),
            Some(Basis::Assumed) => "UTC is assumed".to_owned(),
        }
    }
}

/// Every source, the metadata log first.
pub fn all(inputs: &Inputs, logs: &[NodeLog<'_>], zones: &Zones) -> Vec<Source> {
    let of_metadata = journals(inputs).map(|(broker, journal)| {
        let (from_ms, until_ms) = journal.period_ms.unzip();
        let (is_from_start, dropped_events) = (Some(journal.is_from_start), journal.dropped_events);
        Source {
            source: Origin::MetadataLog,
            broker,
            path: None,
            from_ms,
            until_ms,
            is_from_start,
            utc_offset_ms: None,
            zone_from: None,
            dropped_events,
        }
    });
    let of_logs = logs
        .iter()
        .flat_map(|node| node.files.iter().map(|file| (node.node_id, file)))
        .map(|(broker, file)| {
            let (from_ms, until_ms) = file.log.period_ms.unzip();
            let first_kept = file.log.events.first().filter(|_| file.log.dropped_events > 0);
            Source {
                source: Origin::BrokerLog,
                broker,
                path: Some(file.path.to_owned()),
                from_ms: first_kept.map(|event| event.at_ms).or(from_ms),
                until_ms,
                is_from_start: None,
                utc_offset_ms: file.log.utc_offset_ms,
                zone_from: Some(zones.get(file.path).copied().unwrap_or(Basis::Log)),
                dropped_events: file.log.dropped_events,
            }
        });
    of_metadata.chain(of_logs).collect()
}

/// What the history lacks.
pub fn unchecked(
    inputs: &Inputs,
    logs: &[NodeLog<'_>],
    sources: &[Source],
    period: &RangeInclusive<i64>,
) -> Vec<Unchecked> {
    let mut unchecked = Vec::new();
    let brokers = inputs.captures.iter().flat_map(|capture| &capture.brokers);
    let has_log = |id: Option<i32>| {
        logs.iter().any(|node| node.node_id == id || node.node_id.is_none() || id.is_none())
    };
    for broker in brokers.filter(|it| {
        it.partitions().any(|(_, held)| !held.is_metadata_log()) && !has_log(it.node_id)
    }) {
        let on = broker.node_id.map_or(String::new(), |id| format!(" on broker {id}"));
        unchecked
            .push(Unchecked::assumed(format!("deleted segments{on}"), "no broker log was given"));
    }
    for (broker, journal) in journals(inputs) {
        let of = broker.map_or(String::new(), |id| format!(" of node {id}"));
        unchecked.extend(
            journal.flaw.iter().map(|why| Unchecked::gap(format!("the metadata log{of}"), why)),
        );
    }
    for source in sources {
        let name = source.path.as_deref().unwrap_or("the metadata log");
        if source.zone_from == Some(Basis::Assumed) && source.from_ms.is_some() {
            unchecked.push(Unchecked::assumed(
                format!("the time zone of {name}"),
                "UTC is assumed; --utc-offset sets another",
            ));
        }
        if source.path.is_some() && source.from_ms.is_none() {
            unchecked.push(Unchecked::gap(name, "its lines have no dates"));
        }
        if source.dropped_events > 0 && source.from_ms > Some(*period.start()) {
            let why =
                format!("{} were left out; --topic reads fewer", grouped(source.dropped_events));
            unchecked.push(Unchecked::gap(format!("the oldest events of {name}"), why));
        }
    }
    let is_whole = sources.iter().any(|source| source.is_from_start == Some(true));
    match sources.iter().filter_map(|source| source.from_ms).min() {
        None => unchecked.push(Unchecked::gap(
            "the times of changes",
            "there is no metadata log and no broker log",
        )),
        Some(first_ms) if !is_whole && *period.start() < first_ms => {
            let (what, why) =
                (format!("changes before {}", time(first_ms)), "no source goes back further");
            let is_asked = *period.start() > i64::MIN || *period.end() < first_ms;
            unchecked.push(if is_asked {
                Unchecked::gap(what, why)
            } else {
                Unchecked::assumed(what, why)
            });
        }
        _ => {}
    }
    unchecked
}
