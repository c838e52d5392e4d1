//! What a load does to one partition.

use serde::ser::{Serialize, Serializer};

use super::loss::Loss;
use crate::format::names::{DirState, FileKind};
use crate::ingest::audit::Audit;
use crate::ingest::audit::files::Files;
use crate::model::metadata::Lookup;
use crate::model::{FileProblem, Partition};
use crate::rules::index::IndexLimits;
use crate::rules::recovery::broker::{self, METADATA_TOPIC_ID, Stray};
use crate::rules::recovery::{self, Effect, Failure, Load, Start};
use crate::settings::LogConfig;
use crate::state::{BrokerView, PartitionView};

/// The outcome of one way of starting. It serialises as `recovery` or `next_start`.
#[derive(Clone, Debug)]
pub struct Forecast {
    pub load: Load,
    /// Counted only for the next start.
    pub loss: Option<Loss>,
    /// Why the broker sets the directory aside once it has loaded it.
    pub stray: Option<Stray>,
    /// The stray is of a partition that the broker must have, so an empty log takes its place.
    pub is_replaced: bool,
    /// The bytes of the segments that it recovers.
    pub recovered_bytes: u64,
}

impl Forecast {
    /// The load of a log whose broker recovers all of it, and knows nothing beside the directory.
    pub fn recovery(files: &Files<'_>, audit: &Audit, log: &PartitionView<'_>) -> Self {
        Self::of(files, audit, start_of(log).full_recovery())
    }

    /// The broker's next start. `recovery` is the result of [`Self::recovery`], if that is at hand.
    pub fn next_start(
        files: &Files<'_>,
        audit: &Audit,
        log: &PartitionView<'_>,
        node: &BrokerView<'_>,
        recovery: Option<&Self>,
    ) -> Self {
        let (partition, start) = (log.partition, start_of(log));
        let is_full =
            !start.clean_shutdown && start.recovery_point == 0 && start.log_start_offset == 0;
        let mut forecast =
            recovery.filter(|_| is_full).cloned().unwrap_or_else(|| Self::of(files, audit, start));
        let Ok(offsets) = forecast.load.offsets else { return forecast };
        let mut loss = match partition.state {
            DirState::Delete => Loss::default(),
            _ => Loss::of(files, &forecast.load.steps, offsets.1),
        };
        if partition.is_metadata_log() {
            forecast.load.offsets = metadata_offsets(partition, audit, offsets);
            loss.spare(forecast.end_offset().map_or(0, |end| end.abs_diff(offsets.1)));
        } else if log.dir.is_brokers {
            forecast.stray = stray(node, partition);
        }
        forecast.is_replaced = forecast.stray.is_some() && is_assigned(node, partition);
        if forecast.is_replaced {
            loss.intact =
                loss.intact.saturating_add(offsets.1.saturating_sub(offsets.0).max(0) as u64);
            forecast.load.offsets = Ok((0, 0));
        }
        Self { loss: Some(loss), ..forecast }
    }

    fn of(files: &Files<'_>, audit: &Audit, start: Start) -> Self {
        let partition = files.partition;
        let early = audit.failure.clone().filter(|failure| !failure.file.ends_with(".checkpoint"));
        let early = misnamed(partition).or(malformed(partition, FileKind::LeaderEpochs)).or(early);
        let mut load =
            early.map_or_else(|| recovery::load(files, &audit.listing, start), Load::failed);
        if let (Ok(_), Some(failure)) =
            (&load.offsets, malformed(partition, FileKind::PartitionMetadata))
        {
            load.offsets = Err(failure);
        }
        let is_recovered = |base: &i64| load.steps.recovered.binary_search(base).is_ok();
        let recovered =
            partition.segments.iter().filter(|segment| is_recovered(&segment.base_offset));
        let recovered_bytes =
            recovered.map(|segment| segment.data_bytes()).fold(0, u64::saturating_add);
        Self { load, loss: None, stray: None, is_replaced: false, recovered_bytes }
    }

    /// Why the log is not loaded.
    pub fn failure(&self) -> Option<&Failure> {
        self.load.offsets.as_ref().err()
    }

    /// The offset that the next record gets.
    pub fn end_offset(&self) -> Option<i64> {
        self.load.offsets.as_ref().ok().map(|(_, end_offset)| *end_offset)
    }
}

impl Serialize for Forecast {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Fields<'a> {
            loaded: Option<bool>,
            log_end_offset: Option<i64>,
            truncated_bytes: Option<u64>,
            error: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            lost_records: Option<u64>,
            recovered_segments: usize,
            recovered_bytes: u64,
            finished_swaps: &'a [i64],
            set_aside: bool,
        }
        let known = self.failure().is_none_or(|failure| failure.effect != Effect::Unknown);
        let error = |failure: &Failure| format!("{}: {}", failure.file, failure.why);
        Fields {
            loaded: known.then_some(self.failure().is_none()),
            log_end_offset: self.end_offset(),
            truncated_bytes: known.then_some(self.load.truncated_bytes),
            error: self.failure().map(error),
            lost_records: self.loss.map(|loss| loss.records()),
            recovered_segments: self.load.steps.recovered.len(),
            recovered_bytes: self.recovered_bytes,
            finished_swaps: &self.load.steps.swapped,
            set_aside: self.stray.is_some(),
        }
        .serialize(serializer)
    }
}

fn start_of(log: &PartitionView<'_>) -> Start {
    let (partition, checkpoints) = (log.partition, log.partition.checkpoints);
    let start = Start {
        clean_shutdown: log.dir.clean_shutdown,
        recovery_point: checkpoints.recovery_point.unwrap_or(0),
        log_start_offset: checkpoints.log_start.unwrap_or(0),
        deleting: partition.state == DirState::Delete,
        index: IndexLimits::of(log.config()),
    };
    if partition.is_metadata_log() {
        // Neither the broker's settings nor its clean shutdown apply to this log.
        return Start { index: IndexLimits::of(&LogConfig::default()), ..start.full_recovery() };
    }
    start
}

fn misnamed(partition: &Partition) -> Option<Failure> {
    let why = "its name is not of the form topic-partition";
    partition.topic.is_none().then(|| Failure::exit(&partition.name, None, why))
}

fn malformed(partition: &Partition, kind: FileKind) -> Option<Failure> {
    partition.problems.iter().filter(|problem| problem.kind == Some(kind)).find_map(failure_of)
}

/// What a small file that could not be read or parsed means for a start.
pub fn failure_of(problem: &FileProblem) -> Option<Failure> {
    let kind = problem.kind?;
    // Kafka trips over a `partition.metadata` that lacks a line before it can call it malformed.
    let truncated =
        kind == FileKind::PartitionMetadata && problem.why.starts_with("it ends before");
    let effect = broker::effect_of_malformed(kind)
        .map(|effect| if truncated { Effect::Exit } else { effect })?;
    Some(match problem.unreadable {
        true => Failure::unknown(kind.name(), &problem.why),
        false => Failure { effect, ..Failure::exit(kind.name(), problem.position, &problem.why) },
    })
}

/// The offsets of the metadata log once the Raft layer has opened it too.
fn metadata_offsets(
    partition: &Partition,
    audit: &Audit,
    offsets: (i64, i64),
) -> Result<(i64, i64), Failure> {
    if partition.topic_id.as_deref().is_some_and(|id| id != METADATA_TOPIC_ID) {
        let why = format!("the metadata log must have the topic id {METADATA_TOPIC_ID}");
        return Err(Failure::exit(FileKind::PartitionMetadata.name(), None, why));
    }
    if let Some(failure) = malformed(partition, FileKind::QuorumState).or(audit.failure.clone()) {
        return Err(failure);
    }
    let snapshot_end =
        partition.metadata_snapshots.iter().map(|snapshot| snapshot.end_offset).max();
    let end_offset = broker::metadata_log_end(offsets, snapshot_end).ok_or_else(|| {
        let why = "the metadata log starts here, and no snapshot covers the offsets before";
        Failure::exit(FileKind::Log.name_at(offsets.0), None, why)
    })?;
    Ok((offsets.0, end_offset))
}

fn stray(node: &BrokerView<'_>, partition: &Partition) -> Option<Stray> {
    let is_served = matches!(partition.state, DirState::Live | DirState::Future);
    let (metadata, topic) = node.metadata.zip(partition.topic.as_ref()).filter(|_| is_served)?;
    let lookup =
        Some(metadata.lookup(topic, partition.partition?)).filter(|it| *it != Lookup::Unknown)?;
    let replicas = |id: &str| {
        let assignment = lookup.assignment().filter(|_| metadata.topics[topic].id == id);
        assignment.map(|it| &it.replicas[..])
    };
    let id = partition.topic_id.as_deref();
    broker::stray(id, node.broker.node_id?, node.settings.release(), replicas)
}

/// Whether the metadata puts a partition of this name on this broker.
pub fn is_assigned(node: &BrokerView<'_>, partition: &Partition) -> bool {
    let is_replica = || {
        let lookup = node.metadata?.lookup(partition.topic.as_ref()?, partition.partition?);
        Some(lookup.assignment()?.replicas.contains(&node.broker.node_id?))
    };
    partition.state == DirState::Live && is_replica() == Some(true)
}
