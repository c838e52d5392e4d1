//! What the nodes of a cluster show together. Both `scan` and `check` raise these findings.

mod coverage;
mod headline;
pub mod lost_metadata;
pub mod offline;
pub mod orphan;
pub mod rejoin;
mod skew;

pub use headline::Headline;

use crate::base::text::list;
use crate::findings::{Code, Finding, Unchecked};
use crate::rules::recovery::broker::StrayFate;
use crate::settings::Release;
use crate::state::cluster::{Clusters, Restart};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &coverage::CAPTURES_APART,
    &coverage::METADATA_DAMAGED,
    &coverage::MIXED_CLUSTERS,
    &lost_metadata::CODE,
    &offline::PARTITION_OFFLINE,
    &offline::UNDER_MIN_ISR,
    &orphan::CODE,
    &rejoin::CODE,
    &skew::DISK_SKEW,
    &skew::VOLUME_SKEW,
];

/// Adds the findings of every cluster to those of its nodes. `restarts` has a forecast for each of
/// `clusters`.
pub fn add<'a>(findings: &mut Vec<Finding>, clusters: &Clusters<'a>, restarts: &[Restart<'_, 'a>]) {
    findings.extend(coverage::mixed_clusters(clusters));
    for (cluster, restart) in clusters.0.iter().zip(restarts) {
        findings.extend(coverage::find(cluster));
        findings.extend(skew::find(cluster));
        match lost_metadata::find(cluster) {
            // Nothing else can be decided until the metadata is restored.
            Some(finding) => {
                lost_metadata::drop_leftovers(cluster, findings);
                findings.push(finding);
            }
            None => {
                findings.extend(orphan::find(cluster));
                findings.extend(offline::find(cluster, restart));
                findings.extend(rejoin::find(cluster, restart));
            }
        }
    }
}

/// What the findings of [`add`] depend on, and the input does not have.
pub fn unchecked(clusters: &Clusters<'_>) -> Vec<Unchecked> {
    clusters.0.iter().flat_map(coverage::unchecked).collect()
}

/// What a KRaft broker does to strays, as a verb phrase with this object.
pub fn gives_up(release: Release, object: &str) -> String {
    match StrayFate::in_release(release) {
        StrayFate::Renamed => format!("renames {object} to *-stray"),
        StrayFate::Deleted => format!("deletes {object}"),
        StrayFate::RenamedOrDeleted => {
            format!("deletes {object} (before Kafka 3.7) or renames {object} to *-stray")
        }
    }
}

/// Some node ids in words, such as "broker 1" or "brokers 1 and 3".
pub fn brokers(ids: &[i32]) -> String {
    format!("{} {}", if ids.len() == 1 { "broker" } else { "brokers" }, list(ids, 6))
}
