//! The obstacles that a node meets when it loads its files.

use std::path::Path;

use super::checked::Checked;
use super::forecast::failure_of;
use crate::findings::Finding;
use crate::findings::start::load::{LoadFailure, LoadLoss, LossStep};
use crate::findings::start::{Obstacle, Starting, remedy};
use crate::format::names::{DirState, FileKind};
use crate::ingest::audit::metadata::{SnapshotDamage, snapshot_damage};
use crate::ingest::replay::has_files;
use crate::model::LogDir;
use crate::rules::recovery::{Effect, Failure};
use crate::source::{Disk, Mount};

/// The metadata that `kafka-storage format` leaves for a cluster's first start. Every start reads it.
const BOOTSTRAP: &str = "bootstrap.checkpoint";

/// The files of the log directories themselves that Kafka cannot load.
pub fn of_dirs<'a>(disk: &Disk, start: &Starting<'_, 'a>) -> Vec<Obstacle<'a>> {
    let mut obstacles = Vec::new();
    for dir in start.broker().dirs.iter().filter(|dir| dir.is_brokers) {
        for failure in dir_failures(disk, start, dir).iter().filter(is_known) {
            let (name, fixes) = (failure.file.clone(), remedy::for_dir_file(dir, &failure.file));
            let path = Path::new(&dir.path).join(&name).display().to_string();
            let evidence = LoadFailure { name, failure, is_beside: !dir.whole, fixes };
            let place = |it: Finding| it.in_file(path).at_position(failure.position);
            obstacles.push(Obstacle::of(&evidence, place).in_dir(dir));
        }
    }
    obstacles
}

/// A file that klogscan could not read has a finding of its own.
fn is_known(failure: &&Failure) -> bool {
    failure.effect != Effect::Unknown
}

fn dir_failures(disk: &Disk, start: &Starting<'_, '_>, dir: &LogDir) -> Vec<Failure> {
    let why = "it is a directory that is not named topic-partition";
    let foreign = dir.foreign_dirs.iter().filter(|_| start.is_data_dir(dir));
    let mut failures: Vec<Failure> = foreign.map(|name| Failure::exit(name, None, why)).collect();
    failures.extend(dir.problems.iter().filter_map(failure_of));
    if !has_files(start.view.capture) {
        return failures;
    }
    let kind = FileKind::MetaProperties;
    let reported = dir.problems.iter().any(|problem| problem.kind == Some(kind));
    let why = match &dir.meta {
        None => Some("it is missing, and a KRaft node needs it"),
        Some(meta) if meta.node_id.is_some() && meta.cluster_id.is_some() => None,
        Some(_) => Some("it lacks the node id or the cluster id, and a KRaft node needs both"),
    };
    let is_kraft = start.is_kraft() || start.config.is_some_and(|it| !it.roles.is_empty());
    if let Some(why) = why.filter(|_| !reported && is_kraft) {
        failures.push(Failure::exit(kind.name(), None, why));
    }
    let bootstrap = Mount::of(disk, dir).open(&Path::new(&dir.path).join(BOOTSTRAP));
    if let Ok(Some(SnapshotDamage::Batch(damage))) = bootstrap.map(snapshot_damage) {
        failures.push(Failure::exit(BOOTSTRAP, Some(damage.position), "it is damaged"));
    }
    failures
}

/// A log that does not load.
pub fn failure<'a>(start: &Starting<'_, 'a>, checked: &Checked<'a>) -> Option<Obstacle<'a>> {
    let (dir, partition) = (checked.log().dir, checked.log().partition);
    let failure = checked.next_start.as_ref()?.failure().filter(is_known)?;
    let evidence = LoadFailure {
        name: format!("{}/{}", partition.name, failure.file),
        failure,
        is_beside: false,
        fixes: remedy::for_failure(start, partition, failure, checked.recovers_in_full()),
    };
    let place = |it: Finding| {
        let it = it.in_partition(&partition.name).in_file(partition.file(&failure.file));
        it.at_position(failure.position)
    };
    partition.topic.is_some().then(|| Obstacle::of(&evidence, place).in_dir(dir))
}

/// A log that loses intact records when it is loaded.
pub fn loss<'a>(start: &Starting<'_, 'a>, checked: &Checked<'a>) -> Option<Obstacle<'a>> {
    let (log, forecast) = (checked.log(), checked.next_start.as_ref()?);
    let partition = log.partition;
    let loss = forecast.loss.filter(|it| partition.state != DirState::Stray && it.intact > 0)?;
    let (steps, end_offset) = (&forecast.load.steps, forecast.end_offset()?);
    let cut = steps.cuts.iter().find(|cut| !cut.file.swap).or(steps.cuts.first());
    let step = match (forecast.stray.filter(|_| forecast.is_replaced), cut) {
        (Some(stray), _) => LossStep::Stray(stray, start.node.release),
        (None, Some(cut)) => LossStep::Cut(*cut, steps.dropped.len()),
        (None, None) if steps.emptied => LossStep::EndsBeforeStart,
        (None, None) => LossStep::FalseEnd,
    };
    let active = partition.segments.last().filter(|_| checked.recovers_in_full());
    let fixes = match (step, active) {
        (LossStep::Stray(..), _) => remedy::for_topic_id(start, partition),
        (LossStep::EndsBeforeStart, _)
            if partition.checkpoints.log_start > partition.log_end_offset() =>
        {
            remedy::for_dir_file(log.dir, FileKind::LogStartOffsets.name())
        }
        (LossStep::FalseEnd, Some(active)) => remedy::for_indexes(partition, active.base_offset),
        _ => remedy::for_damage(start, partition),
    };
    let intact_records = loss.intact;
    let evidence = LoadLoss { partition: &partition.name, step, intact_records, end_offset, fixes };
    Some(Obstacle::of(&evidence, |finding| {
        let finding = match step {
            LossStep::Cut(cut, _) => {
                finding.in_file(partition.file(&cut.file.to_string())).at_position(cut.position)
            }
            _ => finding,
        };
        let finding = finding.in_partition(&partition.name).at_offset(end_offset);
        finding.holding(loss.bytes).with_records(loss.records())
    }))
}
