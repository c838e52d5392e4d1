//! Space from replicas that leave the volume: to another volume, or until they are fetched again.

use std::cmp::Reverse;

use super::site::{BrokerState, Site, used_bytes};
use super::unused::{disk_bytes, paths};
use super::way::{Way, WayKind};
use crate::base::amount::Amount;
use crate::base::text::list;
use crate::commands::plan::measure::filesystems;
use crate::findings::{Action, Fix};
use crate::format::names::DirState;
use crate::model::{LogDir, Partition};
use crate::state::PartitionView;
use crate::state::cluster::Redundancy;

/// A move leaves at least one part in this many of the other volume free.
const SPARE_PART: u64 = 10;

/// Another log directory of the broker.
struct Target<'a> {
    dir: &'a LogDir,
    room: Amount,
    /// What the user must check first, because the input does not show it.
    doubt: Option<&'static str>,
    /// In the input it shares the volume with the replicas, as two copied volumes do.
    shares_volume: bool,
}

/// What a replica holds after the next retention check.
fn kept_bytes(log: &PartitionView<'_>) -> Amount {
    Amount::from(log.bytes_of(log.due_count()..log.states.len()))
}

/// The places in `site.logs` of the largest replicas that `allowed` accepts, until they hold `wanted`.
fn largest(
    site: &mut Site<'_>,
    mut wanted: Amount,
    mut room: Amount,
    allowed: impl Fn(&Site<'_>, &PartitionView<'_>) -> bool,
) -> Vec<usize> {
    site.logs.sort_by_cached_key(|log| Reverse(kept_bytes(log)));
    let take = |index: &usize| {
        let log = &site.logs[*index];
        let (bytes, needs) = (kept_bytes(log), disk_bytes([log]));
        let fits = wanted > Amount::ZERO && bytes > Amount::ZERO && needs <= room;
        let taken = fits && log.is_served() && allowed(site, log);
        if taken {
            (wanted, room) = (wanted.saturating_sub(bytes), room.saturating_sub(needs));
        }
        taken
    };
    (0..site.logs.len()).filter(take).collect()
}

/// Takes the replicas at `places` off the site, so that no later way counts their bytes again.
fn remove(site: &mut Site<'_>, places: &[usize]) {
    places.iter().rev().for_each(|place| _ = site.logs.remove(*place));
}

fn names(logs: &[&PartitionView<'_>]) -> String {
    list(logs.iter().map(|log| &log.partition.name), 2)
}

/// Moves the largest replicas to the broker's other volumes until `wanted` is freed. A volume of
/// unknown size is taken to have `disk_bytes`, if that is given.
pub fn moves(site: &mut Site<'_>, mut wanted: Amount, disk_bytes: Option<u64>) -> Vec<Way> {
    let mut ways = Vec::new();
    for target in targets(site, disk_bytes) {
        let is_elsewhere = |_: &Site<'_>, log: &PartitionView<'_>| {
            let is_copying = target.dir.partitions.iter().any(|it| {
                it.state != DirState::Delete
                    && (&it.topic, it.partition) == (&log.partition.topic, log.partition.partition)
            });
            !std::ptr::eq(log.dir, target.dir) && !is_copying
        };
        let places = largest(site, wanted, target.room, is_elsewhere);
        let moved: Vec<_> = places.iter().map(|place| &site.logs[*place]).collect();
        let forms: &[bool] = match site.state {
            _ if moved.is_empty() => &[],
            BrokerState::Running => &[false],
            BrokerState::Down => &[true],
            BrokerState::Unknown => &[false, true],
        };
        let bytes = moved.iter().map(|log| kept_bytes(log)).sum();
        ways.extend(forms.iter().enumerate().map(|(rank, &offline)| {
            let title = format!("Move {} to {}", names(&moved), target.dir.path);
            let way =
                Way::new(WayKind::Move, title, bytes, move_fix(site, &moved, &target, offline));
            let chosen = rank == 0 && !target.shares_volume;
            Way { within_ms: None, how_soon: "once copied".into(), offline, chosen, ..way }
        }));
        if !target.shares_volume {
            wanted = wanted.saturating_sub(bytes);
            remove(site, &places);
        }
    }
    ways
}

/// The broker's other log directories that can take replicas, the roomiest first.
fn targets<'a>(site: &Site<'a>, disk_bytes: Option<u64>) -> Vec<Target<'a>> {
    let broker = site.node.broker;
    let registration =
        site.node.metadata.zip(broker.node_id).and_then(|(it, id)| it.brokers.get(&id));
    let takes_replicas = |dir: &&LogDir| {
        let only_metadata =
            !dir.partitions.is_empty() && dir.partitions.iter().all(Partition::is_metadata_log);
        let cordoned =
            registration.zip(dir.directory_id()).is_some_and(|(it, id)| it.cordoned.contains(&id));
        (dir.is_brokers || site.node.capture.listing.is_some())
            && dir.problems.is_empty()
            && !only_metadata
            && !cordoned
    };
    let target = |dirs: Vec<&'a LogDir>| {
        let shares_volume = std::ptr::eq(dirs[0], site.dirs[0]);
        let dir =
            dirs.iter().copied().filter(takes_replicas).min_by_key(|dir| used_bytes(&[dir]))?;
        // Without a size, the other volume gets no fuller than this one stays.
        let evened = |own: Amount| used_bytes(&site.dirs).saturating_sub(own).scaled_down(1, 2);
        let (room, doubt) = match (dir.volume, disk_bytes) {
            _ if shares_volume && (dirs.len() < 2 || site.state == BrokerState::Running) => {
                return None;
            }
            _ if shares_volume => (
                evened(used_bytes(&[dir]) * 2u64),
                Some(
                    "Here both directories are on one volume. This helps only if the broker has them on two.",
                ),
            ),
            (Some(volume), _) => (
                Amount::from(volume.free_bytes).saturating_sub(volume.total_bytes / SPARE_PART),
                None,
            ),
            (None, Some(bytes)) => (
                Amount::from(bytes - bytes / SPARE_PART).saturating_sub(used_bytes(&dirs)),
                Some("First check with df that the other volume is as large as --disk says."),
            ),
            (None, None) => (
                evened(used_bytes(&dirs)),
                Some("First check with df that the other volume has room."),
            ),
        };
        Some(Target { dir, room, doubt, shares_volume })
    };
    let mut targets: Vec<_> = filesystems(broker).into_iter().filter_map(target).collect();
    targets.sort_by_key(|target| (target.shares_volume, Reverse(target.room)));
    targets
}

fn move_fix(
    site: &Site<'_>,
    moved: &[&PartitionView<'_>],
    target: &Target<'_>,
    offline: bool,
) -> Fix {
    let log_dir = target.dir.path.clone();
    let how = match offline {
        true => "Run this only while the broker is stopped, as the broker's user.",
        false => "The running broker copies the replicas, and then deletes the originals.",
    };
    let summary = target.doubt.map_or(how.to_owned(), |doubt| format!("{doubt} {how}"));
    let replica =
        |log: &&PartitionView<'_>| Some((log.topic().to_owned(), log.partition.partition?));
    match site.node.broker.node_id {
        _ if offline => site
            .fix(summary, Action::MoveDirectories { paths: paths(moved.iter().copied()), log_dir }),
        Some(broker) => {
            let replicas = moved.iter().filter_map(replica).collect();
            site.fix(summary, Action::MoveReplicas { broker, log_dir, replicas })
        }
        None => Fix::advice(format!("{summary} Use kafka-reassign-partitions, with log_dirs.")),
    }
}

/// Removes replicas that are in sync on live brokers, which lets a broker with a full volume start.
pub fn dropped_replicas(site: &mut Site<'_>, wanted: Amount) -> Option<Way> {
    let is_spare = |site: &Site<'_>, log: &PartitionView<'_>| {
        let redundancy = site.clusters.redundancy(site.node.broker, log.partition);
        let is_offline = site.state != BrokerState::Running;
        is_offline && !log.topic().starts_with('_') && matches!(redundancy, Redundancy::InSync(_))
    };
    let is_proven = |site: &Site<'_>, log: &PartitionView<'_>| {
        is_spare(site, log) && site.is_lossless_to_remove(log)
    };
    let proven = largest(site, wanted, Amount::UNBOUNDED, is_proven);
    let places =
        if proven.is_empty() { largest(site, wanted, Amount::UNBOUNDED, is_spare) } else { proven };
    let dropped: Vec<_> = places.iter().map(|place| &site.logs[*place]).collect();
    dropped.first()?;
    let fix = site.fix(
        "Run this only while the broker is stopped, and after kafka-topics --describe shows other \
         brokers in sync. The broker fetches these replicas again, so reassign them or make room \
         soon after its start.",
        Action::RemoveDirectories { paths: paths(dropped.iter().copied()) },
    );
    let title = format!("Remove the replica of {}", names(&dropped));
    let way =
        Way::new(WayKind::DropReplica, title, dropped.iter().map(|log| kept_bytes(log)).sum(), fix);
    let chosen = site.state == BrokerState::Down && way.lost.is_none();
    if chosen {
        remove(site, &places);
    }
    Some(Way { offline: true, chosen, ..way })
}
