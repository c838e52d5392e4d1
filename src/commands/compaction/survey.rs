//! Counts over every record of a log: what a pass removes, the tombstones, and erased keys.

use serde::Serialize;

use super::classify::{Judge, Judged, Stage};
use crate::ingest::keys::KeyTable;
use crate::ingest::replay::Faults;
use crate::rules::cleaner::keys_per_pass;
use crate::rules::cleaner::pass::Removal;
use crate::source::Disk;
use crate::state::cleaner::CleanerView;

/// After this many slices of the keys, each read twice, the rest is estimated from them.
const MAX_SLICES: u32 = 4;
const MAX_EXAMPLES: usize = 20;

/// What the records of a compacted log show.
#[derive(Debug, Default, Serialize)]
pub struct Survey {
    /// Markers too.
    pub records: u64,
    /// The keys did not fit in memory, so every count is scaled up from a sample of them.
    pub estimated: bool,
    pub pass: PassEffect,
    pub tombstones: Tombstones,
    pub erased: Erased,
    /// The offsets in the log after the cleaner's turn, whether it chooses the log or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surviving_offsets: Option<Vec<i64>>,
}

/// What a pass over the cleanable range removes.
#[derive(Debug, Default, Serialize)]
pub struct PassEffect {
    /// Approximate, since the cleaner encodes and compresses again.
    pub freed_bytes: u64,
    pub removed_records: u64,
    pub superseded: u64,
    pub aborted: u64,
    pub keyless: u64,
    pub tombstones: u64,
    pub markers: u64,
    /// The keys in the cleanable range.
    pub dirty_keys: u64,
    /// More than 1 if they overflow the cleaner's map. The figures are then for all passes together.
    pub passes_needed: u64,
}

/// Tombstones by [`Stage`].
#[derive(Debug, Default, Serialize)]
pub struct Tombstones {
    pub active: u64,
    pub held: u64,
    pub dirty: u64,
    pub kept: u64,
    pub expired: u64,
    /// The latest delete horizon among those that are kept.
    pub kept_until_ms: Option<i64>,
}

/// Keys whose last record is a tombstone, but which still have a value on disk.
#[derive(Debug, Default, Serialize)]
pub struct Erased {
    pub keys: u64,
    pub values: u64,
    /// Those values that stay for good unless more is written.
    pub values_without_date: u64,
    /// When the last of the others goes.
    pub last_goes_at_ms: Option<i64>,
    /// The first few.
    pub examples: Vec<ErasedValue>,
}

/// A value that a tombstone has erased.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ErasedValue {
    pub offset: i64,
    pub tombstone_offset: i64,
    pub goes_at_ms: Option<i64>,
}

impl Survey {
    /// Reads the log, with `key_bytes` of memory for keys. With `list_survivors` it takes as many
    /// reads as exact figures need.
    pub fn of(
        disk: &Disk,
        cleaner: &CleanerView<'_>,
        key_bytes: u64,
        list_survivors: bool,
    ) -> (Self, Faults) {
        let (judge, mut table) = (Judge::new(disk, cleaner), KeyTable::new(key_bytes));
        let mut survey =
            Self { surviving_offsets: list_survivors.then(Vec::new), ..Self::default() };
        let (mut freed, mut share, mut slices) = (0.0, 0.0, 0);
        let faults = loop {
            let (bytes, faults) = judge.run(&mut table, |judged| survey.count(cleaner, judged));
            survey.pass.dirty_keys += table.values().filter(|it| it.is_mapped()).count() as u64;
            survey.erased.keys +=
                table.values().filter(|it| it.is_erased_with_value()).count() as u64;
            (freed, share, slices) = (freed + bytes, share + table.share(), slices + 1);
            let more = table.next_slice();
            if !more || (slices == MAX_SLICES && !list_survivors) {
                survey.estimated = more;
                break faults;
            }
        };
        survey.pass.freed_bytes = freed.round() as u64;
        if survey.estimated {
            survey.scale(1.0 / share);
        }
        survey.surviving_offsets.iter_mut().for_each(|offsets| offsets.sort_unstable());
        let setting = |key| cleaner.log.settings.number(key).unwrap_or(1);
        let per_pass = keys_per_pass(
            setting("log.cleaner.dedupe.buffer.size"),
            setting("log.cleaner.threads"),
        );
        survey.pass.passes_needed = survey.pass.dirty_keys.div_ceil(per_pass).max(1);
        (survey, faults)
    }

    fn count(&mut self, cleaner: &CleanerView<'_>, judged: &Judged<'_>) {
        self.records += 1;
        let removed_now = judged.removal.is_some() && cleaner.selection.trigger.is_some();
        if let Some(offsets) = self.surviving_offsets.as_mut().filter(|_| !removed_now) {
            offsets.push(judged.record.offset);
        }
        if let Some(removal) = judged.removal {
            self.pass.count(removal);
        }
        if let Some(stage) = judged.stage {
            self.tombstones.count(stage, judged.header.delete_horizon_ms());
        }
        if let Some(tombstone_offset) = judged.erased_by {
            let goes_at_ms = judged.goes_at_ms(cleaner);
            self.erased.count(ErasedValue {
                offset: judged.record.offset,
                tombstone_offset,
                goes_at_ms,
            });
        }
    }

    fn scale(&mut self, factor: f64) {
        let Self { records, pass, tombstones, erased, .. } = self;
        let counts = [
            records,
            &mut pass.freed_bytes,
            &mut pass.removed_records,
            &mut pass.superseded,
            &mut pass.aborted,
            &mut pass.keyless,
            &mut pass.tombstones,
            &mut pass.markers,
            &mut pass.dirty_keys,
            &mut tombstones.active,
            &mut tombstones.held,
            &mut tombstones.dirty,
            &mut tombstones.kept,
            &mut tombstones.expired,
            &mut erased.keys,
            &mut erased.values,
            &mut erased.values_without_date,
        ];
        counts.into_iter().for_each(|count| *count = (*count as f64 * factor).round() as u64);
    }
}

impl PassEffect {
    fn count(&mut self, removal: Removal) {
        self.removed_records += 1;
        *match removal {
            Removal::Superseded => &mut self.superseded,
            Removal::Aborted => &mut self.aborted,
            Removal::Keyless => &mut self.keyless,
            Removal::Tombstone => &mut self.tombstones,
            Removal::Marker => &mut self.markers,
        } += 1;
    }
}

impl Tombstones {
    fn count(&mut self, stage: Stage, horizon_ms: Option<i64>) {
        *match stage {
            Stage::Active => &mut self.active,
            Stage::Held => &mut self.held,
            Stage::Dirty => &mut self.dirty,
            Stage::Kept => &mut self.kept,
            Stage::Expired => &mut self.expired,
        } += 1;
        self.kept_until_ms = self.kept_until_ms.max(horizon_ms.filter(|_| stage == Stage::Kept));
    }

    /// All of them.
    pub fn total(&self) -> u64 {
        self.active + self.held + self.dirty + self.kept + self.expired
    }
}

impl Erased {
    fn count(&mut self, value: ErasedValue) {
        self.values += 1;
        self.values_without_date += u64::from(value.goes_at_ms.is_none());
        self.last_goes_at_ms = self.last_goes_at_ms.max(value.goes_at_ms);
        let place = self.examples.partition_point(|known| known.offset < value.offset);
        self.examples.insert(place, value);
        self.examples.truncate(MAX_EXAMPLES);
    }
}
