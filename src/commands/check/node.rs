//! Works out one node's start from all of the evidence.

use std::path::Path;

use super::answer::{Answer, Doubt};
use super::checked::Checked;
use super::{loads, next_start};
use crate::findings::cluster::{lost_metadata, orphan, rejoin};
use crate::findings::files::volume::{self, VOLUME_FULL};
use crate::findings::integrity::{START_LOSES_RECORDS, START_REFUSED};
use crate::findings::start::load::GivesUpPartitions;
use crate::findings::start::{NODE_ID_MISMATCH, Obstacle, Outcome, Starting};
use crate::findings::{Finding, Severity, Unchecked};
use crate::format::names::FileName;
use crate::ingest::replay::has_files;
use crate::model::{LogDir, Origin};
use crate::rules::recovery::Effect;
use crate::source::Disk;

/// Every start rewrites the checkpoint files, so less free space than this is never enough.
const MIN_FREE_BYTES: u64 = 16 << 10;

/// The verdict on a node. Adds the node's obstacles to `findings`, which already has those of the
/// files and of the cluster.
pub fn judge<'a>(
    disk: &Disk,
    start: &Starting<'_, 'a>,
    partitions: &[Checked<'a>],
    findings: &mut Vec<Finding>,
) -> Answer {
    let mut obstacles = next_start::explain(start, partitions, findings);
    obstacles.extend(reported(start, partitions, findings));
    let known = obstacles.len();
    obstacles.extend(start.obstacles());
    obstacles.extend(loads::of_dirs(disk, start));
    obstacles.extend(partitions.iter().filter_map(|it| loads::failure(start, it)));
    obstacles.extend(partitions.iter().filter_map(|it| loads::loss(start, it)));
    start.escalate(&mut obstacles);

    let is_one_of_several = start.clusters.0.iter().map(|it| it.nodes.len()).sum::<usize>() > 1;
    for obstacle in &mut obstacles[known..] {
        obstacle.finding.broker = start.node.id().filter(|_| is_one_of_several);
        add(findings, obstacle);
    }
    if obstacles.iter().any(|it| it.finding.code == &NODE_ID_MISMATCH) {
        findings.retain(|it| it.code != &orphan::CODE || it.broker != start.node.id());
    }
    // Kafka compares the ids before it loads a log, so the order within an outcome is kept.
    obstacles.sort_by_key(|it| std::cmp::Reverse((it.outcome, it.finding.records)));
    let lost_records = lost_records(start, partitions, &obstacles);
    Answer::of(start, partitions, &obstacles, doubt(start, partitions), lost_records)
}

/// The findings of other detectors that decide this node's start.
fn reported<'a>(
    start: &Starting<'_, 'a>,
    partitions: &[Checked<'a>],
    findings: &[Finding],
) -> Vec<Obstacle<'a>> {
    let mut obstacles = Vec::new();
    for finding in findings {
        let obstacle =
            |outcome, cause| Obstacle { outcome, cause, dir: None, finding: finding.clone() };
        let file = finding.file.as_ref();
        if finding.code == &rejoin::CODE && finding.broker == start.node.id() {
            let mut own = partitions.iter().map(|it| it.log().partition);
            let name = own.find(|it| Some(&it.path) == file).map(|it| &it.name);
            let cause = name.map(|name| format!("it truncates {name}"));
            obstacles.extend(cause.map(|cause| obstacle(Outcome::LosesRecords, cause)));
        } else if finding.code == &lost_metadata::CODE && start.cluster.metadata.lost.is_some() {
            let cause = "the controllers have lost the metadata".to_owned();
            obstacles.push(obstacle(Outcome::LosesRecords, cause));
        } else if finding.code == &VOLUME_FULL {
            for dir in start.broker().dirs.iter().filter(|dir| shares_volume(start, dir, file)) {
                let free_bytes = dir.volume.map_or(u64::MAX, |it| it.free_bytes);
                let (outcome, cause) = match free_bytes {
                    0..MIN_FREE_BYTES => (Outcome::DirectoryOffline, "a volume is full"),
                    _ if free_bytes < volume::start_bytes(dir) => {
                        (Outcome::Unknown, "a volume is almost full")
                    }
                    _ => continue,
                };
                obstacles.push(obstacle(outcome, cause.to_owned()).in_dir(dir));
            }
        }
    }
    obstacles
}

/// Whether `dir` is on the volume of the node's directory at `path`.
fn shares_volume(start: &Starting<'_, '_>, dir: &LogDir, path: Option<&String>) -> bool {
    let id = |dir: &LogDir| dir.volume.and_then(|volume| volume.id);
    let mut named = start.broker().dirs.iter().filter(|it| Some(&it.path) == path);
    named.any(|it| it.path == dir.path || (id(it).is_some() && id(it) == id(dir)))
}

/// Adds an obstacle's finding. A small file that is already reported as malformed keeps that
/// finding, and gains the consequence and the fix.
fn add(findings: &mut Vec<Finding>, obstacle: &mut Obstacle<'_>) {
    let own = &mut obstacle.finding;
    let name = own.file.as_deref().and_then(|path| Path::new(path).file_name()?.to_str());
    let is_small = name.and_then(FileName::parse).is_none_or(|name| name.offset.is_none());
    let is_same = |it: &Finding| it.severity == Severity::Error && it.file == own.file;
    if own.code == &START_REFUSED
        && is_small
        && let Some(place) = findings.iter().position(is_same)
    {
        *own = Finding { fixes: own.fixes.clone(), ..findings.remove(place) };
    }
    own.message += match obstacle.outcome {
        Outcome::Refuses => " Kafka exits during the start.",
        Outcome::DirectoryOffline => " Kafka takes this log directory offline.",
        _ => "",
    };
    findings.push(own.clone());
}

/// The records that the node's logs lose. A loss in recovery and a truncation never overlap.
fn lost_records(
    start: &Starting<'_, '_>,
    partitions: &[Checked<'_>],
    obstacles: &[Obstacle<'_>],
) -> u64 {
    if let Some(lost) = &start.cluster.metadata.lost {
        return GivesUpPartitions::of(start, |topic| lost.topics.contains(topic)).records;
    }
    let in_recovery = partitions.iter().filter_map(Checked::loss).map(|loss| loss.records());
    let others = obstacles.iter().filter(|it| it.outcome == Outcome::LosesRecords);
    let is_recovery = |it: &Finding| it.code == &START_LOSES_RECORDS && it.partition.is_some();
    let others = others.filter(|it| !is_recovery(&it.finding)).filter_map(|it| it.finding.records);
    in_recovery.chain(others).fold(0, u64::saturating_add)
}

/// Why the files do not show how the start ends.
fn doubt(start: &Starting<'_, '_>, partitions: &[Checked<'_>]) -> Option<Doubt> {
    let doubt = |why: &str, action| Some(Doubt { why: why.to_owned(), action });
    let capture = start.view.capture;
    let is_loaded =
        |it: &Checked<'_>| it.next_start.is_some() && it.log().partition.topic.is_some();
    let own = start.broker().dirs.iter().flat_map(|dir| &dir.problems);
    let own = own.chain(partitions.iter().flat_map(|it| &it.log().partition.problems));
    let unread = own.filter(|it| it.unreadable).chain(&capture.problems).map(|it| it.path.clone());
    let failed = partitions.iter().filter_map(|it| {
        let failure = it.next_start.as_ref()?.failure()?;
        (failure.effect == Effect::Unknown).then(|| it.log().partition.file(&failure.file))
    });
    let mut unread = unread.peekable();
    let has_unreadable = unread.peek().is_some();
    match unread.chain(failed).next() {
        _ if !has_files(capture) => doubt(
            "a bundle or a listing has no batches",
            "Run klogscan check on the files themselves.",
        ),
        Some(_) if start.broker().dirs.iter().any(|dir| dir.locked) && !has_unreadable => doubt(
            "the running broker changed its files during the check",
            "Run the check again, or on a stopped broker.",
        ),
        Some(path) => doubt(
            &format!("{} could not be read in full", path.trim_end_matches('/')),
            match capture.origin {
                Origin::Archive => "Make the archive again.",
                _ => "Run klogscan as the broker's user, on a stopped broker.",
            },
        ),
        None if partitions.is_empty() || partitions.iter().any(is_loaded) => None,
        None if partitions.iter().all(|it| it.log().partition.topic.is_none()) => doubt(
            "the folder of these files is not named topic-partition",
            "Copy the files to a folder such as orders-0, and check that folder.",
        ),
        None => doubt("these files are only part of a log", "Check the partition's directory."),
    }
}

/// What the verdict on a node assumes, or could not examine.
pub fn unchecked(start: &Starting<'_, '_>, answer: &Answer) -> Vec<Unchecked> {
    let dirs = || start.broker().dirs.iter().filter(|dir| dir.is_brokers);
    let origin = start.view.capture.origin;
    let is_partial = dirs().any(|dir| !dir.whole) || start.broker().topic_filter.is_some();
    let lacks_log = start.is_kraft() && start.view.metadata.is_none() && answer.cause.is_none();
    let others = start.cluster.partitions.iter().flat_map(|it| it.assigned.unwrap_or_default());
    let lacks_peers =
        others.copied().any(|id| start.cluster.nodes.iter().all(|node| node.id() != Some(id)));
    let assumed = [
        (
            lacks_peers && answer.cause.is_none(),
            "what the broker truncates when it rejoins",
            "the other replicas are not in the input",
        ),
        (
            is_partial,
            "the node's other partitions",
            "they were not asked for, and can stop a start",
        ),
        (lacks_log, "topic ids and assignments", "the input has no metadata log"),
        (start.config.is_none(), "node.id and log.dirs", "add server.properties with --config"),
        (origin == Origin::Archive, "file owners and free space", "the input is an archive"),
    ];
    let assumed = assumed.into_iter().filter(|(holds, ..)| *holds && dirs().next().is_some());
    let mut entries: Vec<_> = assumed.map(|(_, what, why)| Unchecked::assumed(what, why)).collect();
    if !has_files(start.view.capture) {
        entries.push(Unchecked::gap("the batches", "a bundle or a listing does not have them"));
    } else if answer.outcome == Outcome::Unknown && answer.cause.is_none() {
        entries.push(Unchecked::gap("the next start", "not every file that it loads was read"));
    }
    entries
}
