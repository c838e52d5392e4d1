//! Space that costs no record: what the broker has already given up, and room on its other volumes.

use std::cmp::Reverse;

use super::{Site, Way, WayKind};
use crate::base::amount::Amount;
use crate::base::text::{count, list};
use crate::commands::plan::measure::filesystems;
use crate::findings::{Action, Fix};
use crate::format::names::{DirState, Stage};
use crate::model::{Leftover, LogDir, Partition};
use crate::rules::steady::Retention;
use crate::state::PartitionView;

/// A move leaves the other volume at least this part of its size free.
const SPARE_PART: u64 = 10;

/// Strays, leftovers and expired segments.
pub(super) fn already_dead(site: &Site<'_>) -> Vec<Way> {
    let mut ways = vec![strays(site), leftovers(site), expired(site)];
    ways.retain(|way| way.bytes > Amount::ZERO);
    ways
}

fn paths<'a>(partitions: impl Iterator<Item = &'a Partition>) -> Vec<String> {
    partitions.map(|partition| partition.path.clone()).collect()
}

fn in_state<'a>(site: &'a Site<'_>, state: DirState) -> impl Iterator<Item = &'a Partition> {
    site.logs.iter().map(|log| log.partition).filter(move |partition| partition.state == state)
}

fn strays(site: &Site<'_>) -> Way {
    let strays: Vec<_> = in_state(site, DirState::Stray).collect();

    let fix = Fix::new(
        "The broker has set these aside and never reads them again. First make sure that their \
         topics are healthy on other brokers, or were meant to go: if not, this is the last copy.",
        Action::RemoveDirectories { paths: paths(strays.iter().copied()) },
    );
    let bytes = strays.iter().map(|stray| Amount::from(stray.usage.disk_bytes())).sum();
    Way::lossless(
        WayKind::Stray,
        format!("Remove {}", count(strays.len(), "stray directory")),
        bytes,
        fix,
    )
}

/// A `.swap` file is left alone, since it may be the only copy of its records.
fn leftovers(site: &Site<'_>) -> Way {
    let live = || in_state(site, DirState::Live).chain(in_state(site, DirState::Future));
    let dead = |left: &&Leftover| matches!(left.stage, Stage::Deleted | Stage::Cleaned);
    let files = live().flat_map(|partition| &partition.leftovers).filter(dead);
    let usages =
        files.map(|left| left.usage).chain(in_state(site, DirState::Delete).map(|dir| dir.usage));
    let bytes = usages.map(|usage| Amount::from(usage.disk_bytes())).sum();
    let littered = live().filter(|partition| partition.leftovers.iter().any(|left| dead(&left)));
    let action = Action::RemoveLeftovers {
        littered: paths(littered),
        deleted: paths(in_state(site, DirState::Delete)),
    };
    let fix = Fix::new(
        "A running broker removes these itself after file.delete.delay.ms, and a starting one at \
         once. Only while it is stopped, they can be removed by hand.",
        action,
    );
    Way::lossless(WayKind::Leftovers, "Clear files that are already deleted".into(), bytes, fix)
}

/// The longest time from a change of settings until the files that it condemns are removed.
pub(super) fn removal_ms(log: &PartitionView<'_>) -> Amount {
    Retention::local(log.config(), None).check_ms + log.config().file_delete_delay_ms
}

fn expired(site: &Site<'_>) -> Way {
    let due = || site.logs.iter().filter(|log| log.is_served() && log.due_count() > 0);
    let bytes = due().map(|log| Amount::from(log.bytes_of(0..log.due_count()))).sum();
    let segments = count(due().map(PartitionView::due_count).sum::<usize>(), "segment");
    let fix = Fix::advice(
        "The next retention check deletes these under today's settings, if the broker is running. \
         If they stay, those settings are not the ones in force.",
    );
    Way::lossless(WayKind::Expired, format!("Wait for {segments} past retention to go"), bytes, fix)
        .within(due().map(removal_ms).max().unwrap_or_default())
}

/// Moves the largest replicas to the broker's other volumes until `wanted` is freed, and takes them
/// off the site.
pub(super) fn moves(site: &mut Site<'_>, mut wanted: Amount) -> Vec<Way> {
    let kept_bytes =
        |log: &PartitionView<'_>| Amount::from(log.bytes_of(log.due_count()..log.states.len()));
    site.logs.sort_by_cached_key(|log| Reverse(kept_bytes(log)));
    let mut ways = Vec::new();
    for (target, mut room) in targets(site) {
        let movable = |log: &mut PartitionView<'_>| {
            let bytes = kept_bytes(log);
            let taken =
                log.is_served() && wanted > Amount::ZERO && bytes > Amount::ZERO && bytes <= room;
            if taken {
                (wanted, room) = (wanted.saturating_sub(bytes), room.saturating_sub(bytes));
            }
            taken
        };
        let moved: Vec<_> = site.logs.extract_if(.., movable).collect();
        if !moved.is_empty() {
            let title = format!(
                "Move {} to {}",
                list(moved.iter().map(|log| &log.partition.name), 2),
                target.path
            );
            let way = Way::lossless(
                WayKind::Move,
                title,
                moved.iter().map(kept_bytes).sum(),
                move_fix(site, &moved, target),
            );
            ways.push(way.when("once copied"));
        }
    }
    ways
}

/// The broker's other volumes that hold topics or could, with the room on each, the most first.
fn targets<'a>(site: &Site<'a>) -> Vec<(&'a LogDir, Amount)> {
    let only_metadata = |dir: &LogDir| {
        !dir.partitions.is_empty() && dir.partitions.iter().all(Partition::is_metadata_log)
    };
    let others = filesystems(site.node.broker)
        .into_iter()
        .filter(|dirs| !std::ptr::eq(dirs[0], site.dirs[0]));
    let with_room = |dirs: Vec<&'a LogDir>| {
        let dir = dirs.into_iter().find(|dir| dir.is_brokers && !only_metadata(dir))?;
        let volume = dir.volume?;
        Some((dir, Amount::from(volume.free_bytes).saturating_sub(volume.total_bytes / SPARE_PART)))
    };
    let mut targets: Vec<_> = others.filter_map(with_room).collect();
    targets.sort_by_key(|(_, room)| Reverse(*room));
    targets
}

fn move_fix(site: &Site<'_>, moved: &[PartitionView<'_>], target: &LogDir) -> Fix {
    let summary = "The running broker copies the replicas, and then frees the originals.";
    let Some(broker) = site.node.broker.node_id else {
        return Fix::advice(format!("{summary} Use kafka-reassign-partitions, with log_dirs."));
    };
    let replica =
        |log: &PartitionView<'_>| Some((log.topic().to_owned(), log.partition.partition?));
    let replicas = moved.iter().filter_map(replica).collect();
    Fix::new(summary, Action::MoveReplicas { broker, log_dir: target.path.clone(), replicas })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::commands::plan::{FreeReport, Goals};
    use crate::ingest::Options;
    use crate::model::Volume;
    use crate::settings::Settings;
    use crate::source::{Disk, ReadOptions};
    use crate::state::{Inputs, Now};

    #[test]
    fn a_move_to_another_volume_comes_before_any_loss() {
        let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/broker-4.4");
        let disk = Disk::new(ReadOptions::default());
        let mut captures = crate::ingest::input::read(&[data], &disk, &Options::default()).unwrap();
        let dirs = &mut captures[0].brokers[0].dirs;
        let volume = |id, used_bytes| {
            Some(Volume {
                id: Some(id),
                total_bytes: 1 << 30,
                used_bytes,
                free_bytes: (1 << 30) - used_bytes,
            })
        };
        dirs[0].volume = volume(1, 1 << 30);
        let spare = LogDir {
            path: "/spare".into(),
            volume: volume(2, 0),
            partitions: Vec::new(),
            ..dirs[0].clone()
        };
        dirs.push(spare);
        let now = Now::At(1_798_175_802_976);
        let case = Inputs { captures, now, settings: Settings::default() };

        let report = FreeReport::of(&case, 30_000, &Goals::default()).unwrap();
        assert!(report.is_enough() && report.lossless_bytes == report.freed_bytes);
        assert_eq!(report.ways[0].kind, WayKind::Move);
        let command = report.ways[0].fix.command.as_ref().unwrap();
        assert!(command.contains("LOG_DIR=/spare"), "{command}");
    }
}
