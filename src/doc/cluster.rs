//! The parts of a report on a cluster that `scan` and `check` share.

use super::{Doc, Table};
use crate::base::text::{count, list};
use crate::base::units::{duration, time};
use crate::findings::Finding;
use crate::findings::cluster::offline::PARTITION_OFFLINE;
use crate::findings::cluster::rejoin;
use crate::state::cluster::{Cluster, ClusterSummary, Replicated};

/// The most partitions in the table of troubled partitions, without `--all`.
const TROUBLED_PARTITIONS: usize = 8;

/// Opens a report with a verdict, and with the cause and the first fix of the finding behind it.
pub fn open_with(doc: &mut Doc, verdict: &str, finding: &Finding) {
    doc.verdict(verdict);
    let cause = finding.message.strip_prefix(verdict).unwrap_or(&finding.message).trim_start();
    let subject = finding.subject().map_or(String::new(), |subject| format!("{subject}: "));
    doc.line("Cause", format!("{subject}{cause}"));
    doc.fix_of(finding);
}

/// Adds the losses among `findings` that the opening on `lead` does not show, with the commands
/// that save the records.
pub fn other_losses(doc: &mut Doc, lead: &Finding, findings: &[Finding]) {
    let is_told = |it: &Finding| {
        it.partition == lead.partition && (lead.code != it.code || lead.broker == it.broker)
    };
    // A larger partition that the opening has passed over can lose more in a wrong election.
    let largest = findings.iter().find(|it| it.code == &PARTITION_OFFLINE && it.code == lead.code);
    if let Some(offline) = largest.filter(|it| it.partition != lead.partition) {
        doc.line("Also", format!("{}: {}", offline.subject().unwrap_or_default(), offline.message));
    }
    let others = findings.iter().filter(|it| it.code == &rejoin::CODE && !is_told(it));
    let (others, shown): (Vec<&Finding>, _) = (others.collect(), doc.limit(1));
    for loss in others.iter().take(shown) {
        let records = count(loss.records.unwrap_or(0), "record");
        let subject = loss.subject().unwrap_or_default();
        doc.line("Also", format!("Save {subject} before any start. It loses {records}."));
        loss.fixes.iter().take(1).flat_map(|fix| &fix.command).for_each(|it| doc.command(it));
    }
    if others.len() > shown {
        let more = count(others.len() - shown, "more replica");
        doc.line("Also", format!("Save {more} too. --all shows the commands."));
    }
}

/// Adds the order in which to start the nodes, if the order matters.
pub fn start_order(doc: &mut Doc, summary: &ClusterSummary<'_>) {
    if summary.start_order.len() > 1 && summary.cluster.metadata.lost.is_none() {
        let runs = summary.start_order.chunk_by(|id, next| id.checked_add(1) == Some(*next));
        let words = |run: &[i32]| match run {
            [first, _, _, .., last] => vec![format!("{first} to {last}")],
            few => few.iter().map(i32::to_string).collect(),
        };
        let ids: Vec<String> = runs.flat_map(words).collect();
        let first = if summary.voters.is_empty() { "" } else { "the controllers, then " };
        doc.line("Order", format!("Start {first}brokers {}, one at a time.", ids.join(", ")));
    }
}

/// A sentence on which copy of the metadata was used, and how old it is.
pub fn metadata_source(summary: &ClusterSummary<'_>) -> Option<String> {
    let source = summary.metadata.as_ref()?;
    let age = source.as_of_ms.zip(source.age_ms);
    let age = age.map(|(at, age)| format!(", as of {} ({} ago)", time(at), duration(age)));
    Some(format!("Leaders and ISRs are from {}{}.", source.name, age.unwrap_or_default()))
}

/// Adds a table of the partitions that are offline, under their minimum ISR or being reassigned.
pub fn troubled_partitions(doc: &mut Doc, cluster: &Cluster<'_>) {
    if cluster.is_shut_down() || cluster.metadata.lost.is_some() {
        return;
    }
    let state = |partition: &Replicated<'_>| {
        let is_moving =
            [partition.adding, partition.removing].iter().flatten().any(|it| !it.is_empty());
        let states = [
            (partition.is_leaderless(), "offline"),
            (cluster.unmet_min_isr(partition).is_some(), "under min ISR"),
            (is_moving, "reassigning"),
        ];
        states
            .into_iter()
            .enumerate()
            .find_map(|(rank, (holds, name))| holds.then_some((rank, name)))
    };
    let mut troubled: Vec<_> =
        cluster.partitions.iter().filter_map(|it| Some((state(it)?, it))).collect();
    troubled.sort_by_key(|((rank, _), partition)| (*rank, partition.topic.starts_with('_')));
    let ids = |ids: Option<&[i32]>| match ids.unwrap_or_default() {
        [] => "-".to_owned(),
        ids => ids.iter().map(i32::to_string).collect::<Vec<_>>().join(","),
    };
    let row = |((_, state), partition): &((usize, &str), &Replicated<'_>)| {
        let ends = partition.replicas.iter().filter(|replica| replica.log.is_some());
        let ends = ends.filter_map(|it| Some(format!("{} on {}", it.log_end_offset?, it.broker?)));
        vec![
            partition.name.to_string(),
            (*state).to_owned(),
            partition.leader.map_or("none".to_owned(), |id| id.to_string()),
            ids(partition.assigned),
            ids(partition.isr),
            ids(partition.elr),
            ids(Some(partition.best_replica.as_slice())),
            list(ends, 3),
        ]
    };
    if !troubled.is_empty() {
        let titles =
            ["partition", "state", "leader", "replicas", "ISR", "ELR", "best", "?log ends"];
        doc.heading("Partitions in trouble");
        doc.add_table(
            Table::new(&titles, troubled.iter().map(row)).first(TROUBLED_PARTITIONS, "partition"),
        );
    }
}
