//! Follows one key through a partition's directory, to show whether its values are gone.

use std::collections::VecDeque;

use serde::Serialize;

use super::classify::{Judge, Judged, Stage};
use crate::format::names::{self, FileKind, FileName};
use crate::format::walker::Event;
use crate::ingest::keys::{KeyHash, KeyTable};
use crate::ingest::replay::Faults;
use crate::source::{Disk, PartitionFiles};
use crate::state::cleaner::CleanerView;

/// How many of a key's records are listed. The rest are counted.
const MAX_LISTED: usize = 100;

/// What has become of a key, from the least of it on disk to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyState {
    /// No record has it.
    #[default]
    Absent,
    /// Only tombstones have it.
    Erased,
    /// No consumer's table has it, but a value is still on disk.
    ValuesRemain,
    /// Its last committed record is a value.
    Live,
}

/// One key in one partition.
#[derive(Debug, Default, Serialize)]
pub struct Trace {
    pub state: KeyState,
    /// Every byte that could hold the key was read, and none is in a remote tier.
    pub complete: bool,
    pub values: u64,
    pub tombstones: u64,
    /// When the last value in the log goes if nothing more is written. `None` if one stays.
    pub values_go_at_ms: Option<i64>,
    /// The newest of its records in the log.
    pub records: VecDeque<Occurrence>,
    /// Files beside the log, such as `.deleted` and `.swap`, that hold a value for it.
    pub leftover_files: Vec<String>,
}

/// One record of the key.
#[derive(Debug, Serialize)]
pub struct Occurrence {
    pub offset: i64,
    pub timestamp: i64,
    pub file: String,
    pub tombstone: bool,
    /// False in a transaction that was aborted, or is open.
    pub committed: bool,
    pub stage: Option<Stage>,
    pub delete_horizon_ms: Option<i64>,
    pub goes_at_ms: Option<i64>,
}

impl Trace {
    /// Reads the log, and the segments beside it that are no longer or not yet part of it.
    pub fn of(disk: &Disk, cleaner: &CleanerView<'_>, key: &[u8]) -> (Self, Faults) {
        let mut trace = Self { values_go_at_ms: Some(i64::MIN), ..Self::default() };
        let mut table = KeyTable::only(KeyHash::of(key));
        let (_, faults) = Judge::new(disk, cleaner).run(&mut table, |judged| {
            if judged.record.key == Some(key) && !judged.header.is_control() {
                trace.note(cleaner, judged);
            }
        });
        let partition = cleaner.log.partition;
        let unlisted = partition.problems.iter().any(|problem| problem.unreadable);
        trace.complete = trace.search_leftovers(&PartitionFiles::of(disk, partition), key)
            && faults.is_empty()
            && !unlisted
            && !cleaner.log.config().remote_storage_enable;
        trace.values_go_at_ms = trace.values_go_at_ms.filter(|_| trace.values > 0);
        if trace.values > 0 || !trace.leftover_files.is_empty() {
            trace.state = trace.state.max(KeyState::ValuesRemain);
        }
        (trace, faults)
    }

    fn note(&mut self, cleaner: &CleanerView<'_>, judged: &Judged<'_>) {
        let (record, goes_at_ms) = (judged.record, judged.goes_at_ms(cleaner));
        let tombstone = record.value.is_none();
        if tombstone {
            self.tombstones += 1;
        } else {
            self.values += 1;
            self.values_go_at_ms = self.values_go_at_ms.zip(goes_at_ms).map(|(a, b)| a.max(b));
        }
        if judged.committed {
            self.state = if tombstone { KeyState::Erased } else { KeyState::Live };
        }
        if self.records.len() == MAX_LISTED {
            self.records.pop_front();
        }
        self.records.push_back(Occurrence {
            offset: record.offset,
            timestamp: record.timestamp,
            file: cleaner.log.partition.segments[judged.segment].log_name(),
            tombstone,
            committed: judged.committed,
            stage: judged.stage,
            delete_horizon_ms: judged.header.delete_horizon_ms().filter(|_| tombstone),
            goes_at_ms,
        });
    }

    /// False if one could not be read in full.
    fn search_leftovers(&mut self, files: &PartitionFiles<'_>, key: &[u8]) -> bool {
        let Ok(folder) = files.list() else { return false };
        let is_leftover = |name: FileName| {
            name.kind == FileKind::Log
                && (name.stage != names::Stage::Live || name.offset.is_none())
        };
        let mut complete = true;
        for file in folder.files {
            if FileName::parse(&file.name).is_some_and(is_leftover) {
                match holds_value(files, &file.name, key) {
                    Some(found) => self.leftover_files.extend(found.then_some(file.name)),
                    None => complete = false,
                }
            }
        }
        self.leftover_files.sort();
        complete
    }
}

/// `None` if no value was found, but part of the file could not be read.
fn holds_value(files: &PartitionFiles<'_>, name: &str, key: &[u8]) -> Option<bool> {
    let (mut walker, mut decoder, mut whole) =
        (files.walk(name).ok()?, files.disk().decoder(), true);
    while let Some(event) = walker.next_event() {
        match event {
            Event::Batch(batch) if !batch.header.is_control() => {
                let records = decoder.records(&batch);
                whole &= records.is_ok();
                for record in records.into_iter().flatten() {
                    whole &= record.is_ok();
                    if record.is_ok_and(|it| it.key == Some(key) && it.value.is_some()) {
                        return Some(true);
                    }
                }
            }
            Event::Damage(_) => whole = false,
            Event::Batch(_) | Event::Padding { .. } => {}
        }
    }
    whole.then_some(false)
}
