//! Reads the dated changes that a node's own files record: its whole metadata log, and the leader
//! epochs of its partitions.

mod records;

use std::path::Path;

use rayon::prelude::*;

use self::records::Reader;
use super::Options;
use super::replay::Replay;
use crate::format::damage::Cause;
use crate::format::names::{FileKind, METADATA_TOPIC};
use crate::format::record::Record;
use crate::format::walker::Event as Step;
use crate::model::history::{Change, Event, Journal};
use crate::model::{Broker, Capture, Location, Partition};
use crate::source::{Disk, Mount, PartitionFiles};

/// The newest epochs of a partition that are dated. Each costs one read.
const MAX_EPOCHS: usize = 20;

/// Adds the journal of every node whose files can be opened.
pub fn add(disk: &Disk, captures: &mut [Capture], options: &Options) {
    let brokers: Vec<&mut Broker> = captures.iter_mut().flat_map(|it| &mut it.brokers).collect();
    brokers.into_par_iter().for_each(|broker| {
        let has_log = broker.metadata.is_some();
        let readable =
            || broker.dirs.iter().filter(|dir| !matches!(dir.location, Location::Nowhere));
        if let Some(dir) = readable().find(|dir| dir.has_metadata_log && has_log) {
            let path = Path::new(&dir.path).join(format!("{METADATA_TOPIC}-0"));
            broker.journal = Some(of_metadata(&Mount::of(disk, dir).partition(path), options));
        }
    });
}

/// Replays the oldest snapshot and all of the log.
fn of_metadata(files: &PartitionFiles<'_>, options: &Options) -> Journal {
    let folder = match files.list() {
        Ok(folder) => folder,
        Err(cause) => {
            return Journal {
                flaw: Some(format!("it cannot be listed: {cause}")),
                ..Journal::default()
            };
        }
    };
    let segments = folder.numbered(FileKind::Log);
    let log_start = segments.first().map_or(i64::MAX, |(base_offset, _)| *base_offset);
    let mut reader = Reader::new(options);
    let mut flaw = folder
        .failures_of(FileKind::Log)
        .next()
        .map(|(name, why)| format!("{name} cannot be read: {why}"));
    let snapshots = folder.numbered(FileKind::MetadataSnapshot);
    for (end_offset, file) in snapshots.iter().filter(|(end, _)| log_start > 0 && *end >= log_start)
    {
        let mut snapshot = Reader::new(options);
        if walk(files, &file.name, |record| snapshot.restate(record)).is_ok() {
            reader.expect_snapshot(*end_offset, snapshot);
            break;
        }
    }
    for (_, file) in segments {
        let walked = walk(files, &file.name, |record| reader.read(record));
        flaw = flaw.or(walked.err().map(|why| format!("{} {why}", file.name)));
    }
    let journal = reader.finish();
    Journal {
        is_from_start: log_start == 0 && journal.dropped_events == 0,
        flaw: flaw.or(journal.flaw),
        ..journal
    }
}

/// Gives `each` all the data records that can be read. The error is the first fault.
fn walk(
    files: &PartitionFiles<'_>,
    name: &str,
    mut each: impl FnMut(&Record<'_>),
) -> Result<(), String> {
    let mut walker = files.walk(name).map_err(|cause| format!("cannot be read: {cause}"))?;
    let (mut decoder, mut fault) = (files.disk().decoder(), None);
    while let Some(step) = walker.next_event() {
        let position = match step {
            Step::Batch(batch) if !batch.header.is_control() => {
                let is_whole = decoder.records(&batch).is_ok_and(|mut records| {
                    records.all(|record| record.map(|record| each(&record)).is_ok())
                });
                (!is_whole).then_some(batch.position)
            }
            Step::Damage(damage) => (damage.cause != Cause::TornTail).then_some(damage.position),
            _ => None,
        };
        fault = fault.or(position);
    }
    fault.map_or(Ok(()), |position| Err(format!("is damaged at byte {position}")))
}

/// The leader epochs of a partition, each dated by the first batch that was written in it.
pub fn epochs(disk: &Disk, partition: &Partition) -> Vec<Event> {
    if matches!(partition.location, Location::Nowhere) {
        return Vec::new();
    }
    // The first entry moves with the log start offset.
    let all = partition.leader_epochs().unwrap_or_default();
    let dated = all.iter().skip(1).rev().take(MAX_EPOCHS).filter_map(|start| {
        let mut replay = Replay::near(disk, partition, start.start_offset);
        let mut headers = std::iter::from_fn(|| replay.next_with(|visit| visit.batch.header));
        let first = headers.find(|header| header.last_offset >= start.start_offset)?;
        (first.leader_epoch == start.epoch && first.max_timestamp >= 0).then(|| Event {
            topic: partition.topic.clone(),
            partition: partition.partition,
            ..Event::new(
                first.max_timestamp,
                0,
                Change::EpochStarted { epoch: start.epoch, offset: start.start_offset },
            )
        })
    });
    dated.collect()
}
