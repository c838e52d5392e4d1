//! Puts the files of a metadata log together, in whatever order they are read.

use std::fmt::Display;
use std::mem;

use super::changes::Changes;
use super::run::Run;
use super::selection::Selection;
use super::stamp::Stamp;
use crate::format::batch::Batch;
use crate::format::damage::Cause;
use crate::format::names::{FileKind, FileName, Stage};
use crate::format::record::{Decoder, Record};
use crate::format::schema::{self, InternalTopic, Undecoded};
use crate::format::walker::{Event, Input, Walker};
use crate::model::metadata::{ClusterMetadata, LogEnd};

/// A log in more pieces than this is beyond use, and its further pieces are dropped.
const MAX_RUNS: usize = 4096;

/// The files of one `__cluster_metadata-0` that have been read so far.
#[derive(Default)]
pub struct Replay {
    decoder: Decoder,
    selection: Selection,
    /// The newest whole snapshot.
    snapshot: Option<Snapshot>,
    runs: Vec<Run>,
    /// Of the faults, the one that reaches furthest: the offset up to which the records must come
    /// from elsewhere, and what went wrong.
    fault: Option<(i64, String)>,
    /// The same for snapshots, which the log can stand in for.
    lost_snapshot: Option<(i64, String)>,
}

#[derive(Default)]
struct Snapshot {
    /// The first offset that it does not cover.
    end_offset: i64,
    /// The time of the last record that it covers.
    time_ms: Option<i64>,
    /// The Raft epoch of that record.
    epoch: i32,
    changes: Changes,
    /// Its footer was read.
    whole: bool,
}

impl Replay {
    /// A replay that keeps only the selected partitions. It must be given the snapshot first, and
    /// then the segments from the oldest to the newest.
    pub(super) fn of(selection: Selection) -> Self {
        Self { selection, ..Self::default() }
    }

    /// The kind and offset of a file that the replay needs: a live segment or snapshot.
    pub fn wants(name: &str) -> Option<(FileKind, i64)> {
        let FileName { kind, stage, offset } = FileName::parse(name)?;
        let needed = matches!(kind, FileKind::Log | FileKind::MetadataSnapshot);
        Some((kind, offset?)).filter(|_| needed && stage == Stage::Live)
    }

    /// Reads the file called `name`, of `length` bytes, if it is [wanted](Self::wants).
    pub fn add(&mut self, name: &str, input: impl Input, length: u64) {
        self.add_observed(name, input, length, |_| {});
    }

    /// The same, showing `observe` each event of a segment's walk, since a stream has only one.
    pub fn add_observed(
        &mut self,
        name: &str,
        input: impl Input,
        length: u64,
        observe: impl FnMut(&Event<'_>),
    ) {
        match Self::wants(name) {
            Some((FileKind::Log, base_offset)) => {
                let walker = Walker::new(input, length, Some(base_offset));
                self.add_log(name, walker, base_offset, observe);
            }
            Some((_, end_offset)) if self.snapshot_end() < Some(end_offset) => {
                match self.read_snapshot(Walker::new(input, length, None)) {
                    Ok(snapshot) => self.snapshot = Some(Snapshot { end_offset, ..snapshot }),
                    Err(why) => self.add_unreadable(name, why),
                }
            }
            _ => {}
        }
    }

    /// Notes that the file called `name` exists but cannot be read.
    pub fn add_unreadable(&mut self, name: &str, why: impl Display) {
        let why = format!("{name} cannot be read: {why}");
        match Self::wants(name) {
            Some((FileKind::Log, base_offset)) => self.add_fault(base_offset, why),
            Some((_, end_offset)) => {
                self.lost_snapshot = self.lost_snapshot.take().max(Some((end_offset, why)));
            }
            None => {}
        }
    }

    /// Where the log takes over from the newest whole snapshot read.
    pub(super) fn snapshot_end(&self) -> Option<i64> {
        self.snapshot.as_ref().map(|snapshot| snapshot.end_offset)
    }

    fn add_fault(&mut self, offset: i64, why: String) {
        self.fault = self.fault.take().max(Some((offset, why)));
    }

    /// Reads a segment from where `walker` stands, which is at `offset`.
    pub(super) fn add_log(
        &mut self,
        name: &str,
        mut walker: Walker<impl Input>,
        offset: i64,
        mut observe: impl FnMut(&Event<'_>),
    ) {
        let mut run = Run::at(offset);
        while let Some(event) = walker.next_event() {
            observe(&event);
            let (offset, why) = match event {
                Event::Batch(batch) => {
                    if batch.header.base_offset != run.offsets.end {
                        self.add_run(mem::replace(&mut run, Run::at(batch.header.base_offset)));
                    }
                    match self.read_batch(&batch, &mut run) {
                        Ok(()) => continue,
                        Err(why) => (batch.header.last_offset, why),
                    }
                }
                // A write in progress, or one that a crash cut short. It was never committed.
                Event::Damage(damage) if damage.cause == Cause::TornTail => continue,
                Event::Damage(damage) => (run.offsets.end, damage.to_string()),
                Event::Padding { .. } => continue,
            };
            let why = why.trim_end_matches('.');
            self.add_fault(offset, format!("{name} cannot be read at offset {offset} ({why})"));
        }
        self.add_run(run);
    }

    fn add_run(&mut self, run: Run) {
        if self.runs.len() < MAX_RUNS {
            self.runs.push(run);
        } else {
            self.add_fault(run.offsets.end, "the log is in too many pieces".to_owned());
        }
    }

    fn read_batch(&mut self, batch: &Batch, run: &mut Run) -> Result<(), String> {
        for record in self.decoder.records(batch).map_err(|why| why.to_string())? {
            let record = record.map_err(|why| why.to_string())?;
            if batch.header.is_control() {
                run.read_control(&record);
            } else {
                run.read(&record, batch.header.base_offset, &mut self.selection)
                    .map_err(|why| why.to_string())?;
            }
        }
        run.last_epoch = Some(batch.header.leader_epoch);
        let time_ms = Some(batch.header.max_timestamp).filter(|time| *time >= 0);
        (run.first_ms, run.last_ms) = (run.first_ms.or(time_ms), time_ms.or(run.last_ms));
        run.offsets.end = batch.header.last_offset.saturating_add(1);
        Ok(())
    }

    fn read_snapshot(&mut self, mut walker: Walker<impl Input>) -> Result<Snapshot, String> {
        let mut snapshot = Snapshot::default();
        while let Some(event) = walker.next_event() {
            let batch = match event {
                Event::Batch(batch) => batch,
                Event::Damage(damage) => {
                    return Err(format!("it is damaged at byte {}", damage.position));
                }
                Event::Padding { .. } => break,
            };
            snapshot.epoch = batch.header.leader_epoch;
            for record in self.decoder.records(&batch).map_err(|why| why.to_string())? {
                let record = record.map_err(|why| why.to_string())?;
                snapshot
                    .read(&record, batch.header.is_control(), &mut self.selection)
                    .map_err(|why| why.to_string())?;
            }
        }
        if snapshot.whole { Ok(snapshot) } else { Err("it is cut short".to_owned()) }
    }

    /// The newest snapshot and the log after it. If any of that is missing, the result has what was
    /// read, and says why it is not to be relied on.
    pub fn finish(self) -> ClusterMetadata {
        let Snapshot { end_offset: cut, time_ms, epoch, mut changes, .. } =
            self.snapshot.unwrap_or_default();
        let runs: Vec<Run> =
            joined(self.runs).into_iter().filter(|run| run.offsets.end >= cut).collect();

        let (mut reached, mut gap) = (cut, None);
        for run in &runs {
            if run.offsets.start > reached {
                let last = run.offsets.start - 1;
                gap.get_or_insert(format!(
                    "its records at offsets {reached} to {last} are missing"
                ));
            }
            reached = run.offsets.end;
        }
        if runs.is_empty() || reached == 0 {
            gap = Some(format!("it has no records from offset {cut} on"));
        }
        let lost_snapshot =
            self.lost_snapshot.filter(|(end, _)| *end > reached || (*end > cut && gap.is_some()));
        let fault = self.fault.filter(|(offset, _)| *offset >= cut);
        let is_empty = reached == 0 && fault.is_none() && lost_snapshot.is_none();
        let unreadable = lost_snapshot.or(fault).map(|(_, why)| why).or(gap);

        let history_from_ms = match runs.first() {
            Some(first) if first.offsets.start == 0 => None,
            Some(first) if first.offsets.start < cut => first.first_ms,
            _ => time_ms,
        };
        let as_of_ms = runs.iter().rev().find_map(|run| run.last_ms).or(time_ms);
        let created_ms =
            runs.first().filter(|run| run.offsets.start == 0).and_then(|run| run.first_ms);
        let epoch = runs.iter().rev().find_map(|run| run.last_epoch).unwrap_or(epoch);
        let end = Some(LogEnd { epoch, offset: reached });
        for run in runs {
            changes.merge(run.into_changes());
        }
        let mut model = changes.into_model(history_from_ms);
        self.selection.note_omissions(&mut model);
        ClusterMetadata { unreadable, is_empty, as_of_ms, created_ms, end, ..model }
    }
}

impl Snapshot {
    fn read(
        &mut self,
        record: &Record,
        is_control: bool,
        selection: &mut Selection,
    ) -> Result<(), Undecoded> {
        let value = record.value.unwrap_or_default();
        if !is_control {
            return match InternalTopic::ClusterMetadata.framed_type(value) {
                Ok(name) => self.changes.read(name, value, Stamp::SNAPSHOT, selection),
                Err(Undecoded::UnknownType(_)) => Ok(()),
                Err(why) => Err(why),
            };
        }
        self.changes.nodes.read_control(record, Stamp::SNAPSHOT);
        match schema::control(record.key.unwrap_or_default(), value) {
            Ok(header) if header.name == "SnapshotHeader" => {
                self.time_ms =
                    header.data.int("lastContainedLogTimestamp").filter(|time| *time > 0);
            }
            Ok(schema::Message { name, .. }) | Err(Undecoded::UnknownVersion { name, .. }) => {
                self.whole |= name == "SnapshotFooter";
            }
            Err(_) => {}
        }
        Ok(())
    }
}

/// The runs in order, with those that touch made one.
fn joined(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by_key(|run| (run.offsets.start, run.offsets.end));
    let mut joined: Vec<Run> = Vec::new();
    for run in runs {
        match joined.last_mut() {
            Some(last) if run.offsets.start <= last.offsets.end => last.append(run),
            _ => joined.push(run),
        }
    }
    joined
}
