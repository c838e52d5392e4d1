//! The brokers of a cluster, and the replicas that differ.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::base::text::{count, grouped, list};
use crate::base::units::{DAY, MINUTE, SECOND, duration, short_time, size};
use crate::doc::cluster::metadata_source;
use crate::doc::{Doc, Table};
use crate::state::cluster::{BrokerLoad, ClusterSummary, RemoteGroup, Replica, Replicated, Role};

/// Past this many brokers, only the fullest and the emptiest are shown.
const BROKERS: usize = 12;
const REPLICAS: usize = 18;
const GROUPS: usize = 8;

/// The answer for a cluster, a sentence at a time.
pub fn answer(cluster: &ClusterSummary<'_>) -> Vec<String> {
    let brokers = &cluster.brokers;
    let total = brokers.iter().map(|load| load.log_bytes).fold(0, u64::saturating_add);
    let of_cluster = cluster.cluster_id.map_or(String::new(), |id| format!(" of cluster {id}"));
    let partitions = count(cluster.partitions.len(), "partition");
    // A node that has abandoned a log directory has a row for each directory.
    let ids: BTreeSet<i32> = brokers.iter().filter_map(|load| load.node_id).collect();
    let nodes = ids.len() + brokers.iter().filter(|load| load.node_id.is_none()).count();
    let mut sentences = vec![match nodes {
        0 => format!("The metadata{of_cluster} has {partitions}. No broker's disk was given."),
        _ => format!(
            "{}{of_cluster} {} {}, in {} of {partitions}.",
            count(nodes, "broker"),
            if nodes == 1 { "holds" } else { "hold" },
            size(total),
            count(brokers.iter().map(|load| load.replicas).sum::<usize>(), "replica"),
        ),
    }];
    sentences.extend(metadata_source(cluster));
    let replicas = cluster.cluster.partitions.iter().flat_map(|partition| &partition.replicas);
    let orphans: Vec<_> = replicas.filter(|replica| replica.role == Some(Role::Orphan)).collect();
    if !orphans.is_empty() {
        let bytes = orphans.iter().map(|orphan| orphan.log_bytes).fold(0, u64::saturating_add);
        let orphans = count(orphans.len(), "replica");
        sentences.push(format!("The metadata no longer assigns {orphans}, of {}.", size(bytes)));
    }
    sentences
}

/// A row for each broker; or, without `all`, for those at the two ends of a long list.
pub fn brokers(doc: &mut Doc, cluster: &ClusterSummary<'_>, all: bool) {
    let mut loads: Vec<&BrokerLoad<'_>> = cluster.brokers.iter().collect();
    let mut title = "Brokers".to_owned();
    if !all && loads.len() > BROKERS {
        title = format!("The fullest and the emptiest of {} brokers", grouped(loads.len()));
        loads.sort_by_key(|load| Reverse(load.log_bytes));
        loads.drain(BROKERS / 2..loads.len() - BROKERS / 2);
    }
    let unknown = || "unknown".to_owned();
    let row = |load: &BrokerLoad<'_>| {
        vec![
            load.name.clone(),
            load.status.label().to_owned(),
            grouped(load.replicas),
            load.leaders.map_or_else(unknown, grouped),
            size(load.log_bytes),
            load.skew.map_or("-".to_owned(), |skew| format!("{skew:.2}")),
            load.bytes_per_second
                .map_or_else(unknown, |rate| size((rate * (DAY / SECOND) as f64) as u64)),
            size(load.disk_bytes),
            load.free_bytes.map_or_else(unknown, size),
        ]
    };
    let titles = [
        "broker",
        "status",
        ">replicas",
        ">leads",
        ">log",
        ">skew",
        "?>written a day",
        "?>on disk",
        ">free",
    ];
    if loads.is_empty() {
        return;
    }
    doc.heading(title);
    doc.table(&titles, loads.iter().map(|load| row(load)));
    doc.more(cluster.brokers.len(), loads.len(), "broker");
}

/// Adds the replicas of the partitions that differ most, or with `every` those of all partitions.
pub fn replicas(doc: &mut Doc, cluster: &ClusterSummary<'_>, every: bool) {
    let is_odd =
        |replica: &Replica<'_>| matches!(replica.role, Some(Role::OutOfSync | Role::Orphan));
    let mut shown: Vec<&Replicated<'_>> = cluster.cluster.partitions.iter().collect();
    let differing = shown.iter().filter(|partition| partition.differs()).count();
    shown.retain(|partition| !partition.replicas.is_empty() && (every || partition.differs()));
    shown.sort_by_cached_key(|partition| {
        Reverse((
            partition.replicas.iter().any(is_odd),
            partition.differs(),
            partition.spread_bytes(),
        ))
    });
    let is_on_several = |all: &[Replica<'_>]| {
        all.iter().skip(1).any(|it| it.broker.is_none() || it.broker != all[0].broker)
    };
    let copied = cluster.partitions.iter().filter(|it| is_on_several(&it.now.replicas)).count();
    let titles =
        ["partition", "broker", "role", ">log start", ">log end", ">behind", "?>segments", ">size"];
    let rows = shown.into_iter().flat_map(|partition| rows(cluster, partition));
    if every {
        doc.heading("Replicas side by side");
    } else {
        doc.details("Replicas side by side");
    }
    doc.add_table(
        Table::new(&titles, rows)
            .first(if every { usize::MAX } else { REPLICAS }, "replica")
            .ordered(),
    );
    doc.note(match (copied, differing) {
        (0, 0) => "No partition is on more than one of these brokers.".to_owned(),
        (_, 0) => {
            format!("The replicas of all {} agree in offsets and size.", count(copied, "partition"))
        }
        _ => format!(
            "{}Each broker rolls, compacts and deletes on its own, so sizes and log starts may \
             differ. `klogscan diff` compares the records.",
            capture_gap(cluster)
        ),
    });
}

fn capture_gap(cluster: &ClusterSummary<'_>) -> String {
    let times = || cluster.brokers.iter().map(|load| load.captured_ms);
    match times().max().unwrap_or(0).saturating_sub(times().min().unwrap_or(0)) {
        ..MINUTE => String::new(),
        gap => {
            format!(
                "The brokers were copied up to {} apart, so their log ends differ. ",
                duration(gap)
            )
        }
    }
}

fn rows(cluster: &ClusterSummary<'_>, partition: &Replicated<'_>) -> Vec<Vec<String>> {
    let offset = |offset: Option<i64>| offset.map_or("?".to_owned(), |offset| offset.to_string());
    let end = partition.log_end_offset();
    let row = |(place, replica): (usize, &Replica<'_>)| {
        let behind = end.zip(replica.log_end_offset).map(|(end, own)| end.saturating_sub(own));
        let name = || cluster.cluster.nodes[replica.node].name();
        vec![
            if place == 0 { partition.name.to_string() } else { String::new() },
            replica.broker.map_or_else(name, |id| id.to_string()),
            replica.role.map_or("?", Role::label).to_owned(),
            offset(replica.log_start_offset),
            offset(replica.log_end_offset),
            behind.filter(|behind| *behind > 0).map_or("-".to_owned(), grouped),
            grouped(replica.segments),
            size(replica.log_bytes),
        ]
    };
    partition.replicas.iter().enumerate().map(row).collect()
}

/// Adds the groups whose offsets are on another broker.
pub fn groups(doc: &mut Doc, cluster: &ClusterSummary<'_>) {
    let mut shown: Vec<&RemoteGroup<'_>> = cluster.groups.iter().collect();
    shown.sort_by_key(|group| Reverse((group.lost_records, group.lag)));
    let row = |group: &&RemoteGroup<'_>| {
        vec![
            group.group.to_owned(),
            list(&group.offsets_on, 3),
            list(&group.partitions_on, 3),
            grouped(group.lag),
            grouped(group.lost_records),
            group.at_risk_from_ms.map_or("-".to_owned(), short_time),
        ]
    };
    let titles = ["group", "offsets on", "reads from", ">lag", ">lost", "at risk from (UTC)"];
    doc.details("Groups whose offsets are on another broker");
    doc.add_table(Table::new(&titles, shown.iter().map(row)).first(GROUPS, "group"));
}
