//! Follows some keys through a partition's directory, to show whether their values are gone.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::classify::{Judge, Judged, Stage};
use super::keys::KeySet;
use crate::format::names::{self, FileKind, FileName};
use crate::format::record::Record;
use crate::format::walker::Event;
use crate::ingest::keys::{KeyHash, KeyTable};
use crate::ingest::replay::Faults;
use crate::settings::is_internal;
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
#[derive(Clone, Debug, Default, Serialize)]
pub struct Trace {
    pub state: KeyState,
    /// Every byte that could hold the key was read and compared, and none is in a remote tier.
    pub complete: bool,
    pub values: u64,
    pub tombstones: u64,
    /// The records whose key is another one, and only contains this text.
    pub containing: u64,
    /// The records whose key is binary, and could not be decoded.
    pub undecoded: u64,
    /// When the last value in the log is removed if nothing more is written. `None` if one stays.
    pub values_go_at_ms: Option<i64>,
    /// The newest of its records in the log.
    pub records: Vec<Occurrence>,
    /// Files beside the log, such as `.deleted` and `.swap`, that hold a value for it.
    pub leftover_files: Vec<String>,
    /// The key is stored in several encodings, and only some of them end in a tombstone.
    #[serde(skip)]
    pub has_stray_tombstone: bool,
}

/// One record of the key.
#[derive(Clone, Debug, Serialize)]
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

/// What one partition directory holds of a set of keys.
#[derive(Debug, Default)]
pub struct Search {
    /// By the key's place in the set. A key that left no trace has no entry.
    pub traces: BTreeMap<usize, Trace>,
    /// Every local file was read.
    pub is_read: bool,
    has_remote: bool,
    /// The records whose key is binary, and could not be decoded.
    pub opaque_keys: u64,
}

impl Search {
    /// Reads the log, and the segments beside it that are no longer or not yet part of it.
    pub fn of(
        disk: &Disk,
        cleaner: &CleanerView<'_>,
        keys: &KeySet,
        key_bytes: u64,
    ) -> (Self, Faults) {
        let (log, mut search) = (cleaner.log, Self::default());
        let is_wanted = |record: &Record<'_>| !keys.relate(log.topic(), record).is.is_empty();
        let judge = Judge::new(disk, cleaner).only(&is_wanted);
        let mut table = KeyTable::new(key_bytes);
        let faults = loop {
            // The cleaner takes each encoding of a key for a key of its own.
            let mut last_states: HashMap<(usize, KeyHash), KeyState> = HashMap::new();
            let (_, faults) = judge.run(&mut table, |judged| {
                let Some(stored) = judged.record.key.filter(|_| !judged.header.is_control()) else {
                    return;
                };
                for place in search.relate(keys, log.topic(), judged.record) {
                    search.traces.entry(place).or_default().note(cleaner, judged);
                    let state = if judged.record.value.is_some() {
                        KeyState::Live
                    } else {
                        KeyState::Erased
                    };
                    last_states
                        .extend(judged.committed.then(|| ((place, KeyHash::of(stored)), state)));
                }
            });
            for ((place, _), state) in last_states {
                let trace = search.traces.entry(place).or_default();
                trace.has_stray_tombstone |= state == KeyState::Erased;
                trace.state = trace.state.max(state);
            }
            if !table.next_slice() {
                break faults;
            }
        };
        let is_listed = !log.partition.problems.iter().any(|problem| problem.unreadable);
        let files = PartitionFiles::of(disk, log.partition);
        search.is_read =
            search.add_leftovers(&files, keys, log.topic()) && faults.is_empty() && is_listed;
        search.has_remote = log.remote.unknown().is_some()
            || log.remote.summary().is_some_and(|it| it.segments > 0);
        search.traces.values_mut().for_each(|trace| trace.finish(log.is_served()));
        (search, faults)
    }

    /// Whether a key that was not found is surely not there. A key that was given as bytes does not
    /// need the stored keys to be decoded.
    pub fn is_complete(&self, is_text: bool) -> bool {
        self.is_read && !self.has_remote && !(is_text && self.opaque_keys > 0)
    }

    /// The trace of the only key of a set.
    pub fn of_only_key(&self, is_text: bool) -> Trace {
        let trace = self.traces.get(&0).cloned().unwrap_or_default();
        Trace { complete: self.is_complete(is_text), undecoded: self.opaque_keys, ..trace }
    }

    /// Counts a record, and returns the keys that it has.
    fn relate(&mut self, keys: &KeySet, topic: &str, record: &Record<'_>) -> Vec<usize> {
        let relation = keys.relate(topic, record);
        // The keys of Kafka's own topics are binary, and are no application's.
        self.opaque_keys += u64::from(relation.is_opaque && !is_internal(topic));
        for place in relation.contains {
            self.traces.entry(place).or_default().containing += 1;
        }
        relation.is
    }

    /// False if a file could not be read in full.
    fn add_leftovers(&mut self, files: &PartitionFiles<'_>, keys: &KeySet, topic: &str) -> bool {
        let Ok(folder) = files.list() else { return false };
        let is_leftover = |name: FileName| {
            name.kind == FileKind::Log
                && (name.stage != names::Stage::Live || name.offset.is_none())
        };
        let mut is_read = true;
        for file in
            folder.files.iter().filter(|it| FileName::parse(&it.name).is_some_and(is_leftover))
        {
            is_read &= each_record(files, &file.name, |record| {
                for place in
                    self.relate(keys, topic, record).into_iter().filter(|_| record.value.is_some())
                {
                    let names = &mut self.traces.entry(place).or_default().leftover_files;
                    if names.last() != Some(&file.name) {
                        names.push(file.name.clone());
                    }
                }
            });
        }
        is_read
    }
}

impl Trace {
    fn note(&mut self, cleaner: &CleanerView<'_>, judged: &Judged<'_>) {
        let (record, goes_at_ms) = (judged.record, judged.goes_at_ms(cleaner));
        let tombstone = record.value.is_none();
        if tombstone {
            self.tombstones += 1;
        } else {
            let earlier = if self.values == 0 { goes_at_ms } else { self.values_go_at_ms };
            self.values_go_at_ms = earlier.zip(goes_at_ms).map(|(a, b)| a.max(b));
            self.values += 1;
        }
        if self.records.len() == 2 * MAX_LISTED {
            self.keep_newest_records();
        }
        self.records.push(Occurrence {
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

    fn keep_newest_records(&mut self) {
        self.records.sort_by_key(|record| record.offset);
        self.records.drain(..self.records.len().saturating_sub(MAX_LISTED));
    }

    fn finish(&mut self, is_served: bool) {
        self.keep_newest_records();
        self.leftover_files.sort();
        let has_values = self.values > 0 || !self.leftover_files.is_empty();
        if has_values && !(is_served && self.state == KeyState::Live) {
            self.state = KeyState::ValuesRemain;
        }
    }
}

/// Gives `each` the data records of a file. False if part of it could not be read.
fn each_record(files: &PartitionFiles<'_>, name: &str, mut each: impl FnMut(&Record<'_>)) -> bool {
    let Ok(mut walker) = files.walk(name) else { return false };
    let (mut decoder, mut is_read) = (files.disk().decoder(), true);
    while let Some(event) = walker.next_event() {
        is_read &= match event {
            Event::Batch(batch) if !batch.header.is_control() => (decoder.records(&batch))
                .is_ok_and(|mut records| records.all(|record| record.map(|it| each(&it)).is_ok())),
            Event::Damage(_) => false,
            Event::Batch(_) | Event::Padding { .. } => true,
        };
    }
    is_read
}
