//! Space that the broker has already given up: strays, leftovers and expired segments.

use super::site::{BrokerState, Site};
use super::way::{Way, WayKind};
use crate::base::amount::Amount;
use crate::base::text::count;
use crate::findings::{Action, Fix};
use crate::format::names::{DirState, Stage};
use crate::model::Leftover;
use crate::rules::steady::Retention;
use crate::settings::Certainty;
use crate::state::PartitionView;

/// The ways that free anything.
pub fn ways(site: &Site<'_>) -> Vec<Way> {
    let offered = in_state(site, DirState::Stray).filter(|_| !strays_are_data(site));
    let (copied, only): (Vec<_>, Vec<_>) = offered.partition(|log| site.is_lossless_to_remove(log));
    let mut ways = vec![
        strays(
            site,
            &copied,
            "The broker never reads these again, and other replicas have their records.",
        ),
        strays(
            site,
            &only,
            "The broker never reads these again. First make sure that their topics were deleted, or are healthy on other brokers.",
        ),
        leftovers(site),
        expired(site, true),
        expired(site, false),
    ];
    ways.retain(|way| way.bytes > Amount::ZERO);
    ways
}

/// A broker that starts on lost metadata renames every partition to `-stray`.
fn strays_are_data(site: &Site<'_>) -> bool {
    let is_lost =
        site.clusters.of_node(site.node.broker).is_some_and(|it| it.metadata.lost.is_some());
    let is_served = |log: &PartitionView<'_>| log.is_served() && log.partition.log_bytes() > 0;
    is_lost || (site.dirs[0].is_brokers && !site.node.logs().iter().any(is_served))
}

/// What the strays hold, if no way may remove them.
pub fn protected_stray_bytes(site: &Site<'_>) -> Amount {
    let bytes = disk_bytes(in_state(site, DirState::Stray));
    if bytes > Amount::ZERO && strays_are_data(site) { bytes } else { Amount::ZERO }
}

/// The disk that some partition directories take.
pub fn disk_bytes<'a>(logs: impl IntoIterator<Item = &'a PartitionView<'a>>) -> Amount {
    logs.into_iter().map(|log| Amount::from(log.partition.usage.disk_bytes())).sum()
}

/// The paths of some partition directories.
pub fn paths<'a>(logs: impl IntoIterator<Item = &'a PartitionView<'a>>) -> Vec<String> {
    logs.into_iter().map(|log| log.partition.path.clone()).collect()
}

fn in_state<'a>(
    site: &'a Site<'_>,
    state: DirState,
) -> impl Iterator<Item = &'a PartitionView<'a>> {
    let logs: &[PartitionView<'a>] = &site.logs;
    logs.iter().filter(move |log| log.partition.state == state)
}

fn strays(site: &Site<'_>, logs: &[&PartitionView<'_>], summary: &str) -> Way {
    let fix = site.fix(summary, Action::RemoveDirectories { paths: paths(logs.iter().copied()) });
    let title = format!("Remove {}", count(logs.len(), "stray directory"));
    let way = Way::new(WayKind::Stray, title, disk_bytes(logs.iter().copied()), fix);
    Way { chosen: way.lost.is_none(), ..way }
}

/// A `.swap` file is left alone, since it may be the only copy of its records.
fn leftovers(site: &Site<'_>) -> Way {
    let live = || in_state(site, DirState::Live).chain(in_state(site, DirState::Future));
    let dead = |left: &&Leftover| matches!(left.stage, Stage::Deleted | Stage::Cleaned);
    let files = live().flat_map(|log| &log.partition.leftovers).filter(dead);
    let bytes = files.map(|left| Amount::from(left.usage.disk_bytes())).sum::<Amount>()
        + disk_bytes(in_state(site, DirState::Delete));
    let title = "Remove files that Kafka has deleted".to_owned();
    if site.state == BrokerState::Running {
        let fix = Fix::advice("The broker removes these itself after file.delete.delay.ms.");
        let delay_ms = live().map(|log| log.config().file_delete_delay_ms).max();
        return Way::new(WayKind::Leftovers, title, bytes, fix)
            .within(delay_ms.unwrap_or(0).into());
    }
    let littered = paths(live().filter(|log| log.partition.leftovers.iter().any(|it| dead(&it))));
    let action =
        Action::RemoveLeftovers { littered, deleted: paths(in_state(site, DirState::Delete)) };
    let fix = site.fix(
        "Run this only while the broker is stopped. A running broker removes them itself.",
        action,
    );
    Way { offline: true, ..Way::new(WayKind::Leftovers, title, bytes, fix) }
}

/// The longest time from a change of settings until the files that it deletes are removed.
pub fn removal_ms(log: &PartitionView<'_>) -> Amount {
    Retention::local(log.config(), None).check_ms + log.config().file_delete_delay_ms
}

/// The expired segments under a retention that is `known`, or under one that is only assumed.
fn expired(site: &Site<'_>, known: bool) -> Way {
    let is_due = |log: &&PartitionView<'_>| {
        log.is_served() && log.due_count() > 0 && (log.certainty() == Certainty::Known) == known
    };
    let due = || site.logs.iter().filter(is_due);
    let bytes = due().map(|log| Amount::from(log.bytes_of(0..log.due_count()))).sum();
    let segments = count(due().map(PartitionView::due_count).sum::<usize>(), "expired segment");
    let fix = Fix::advice(match known {
        true => "A running broker deletes these at its next retention check.",
        false => {
            "These have expired only if the assumed retention is right. Give the real settings with --config."
        }
    });
    let way =
        Way::new(WayKind::Expired, format!("Wait until Kafka deletes {segments}"), bytes, fix);
    Way { chosen: known, ..way.within(due().map(removal_ms).max().unwrap_or_default()) }
}
