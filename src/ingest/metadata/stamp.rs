//! Values that remember which record set them, so that the later of two can be kept.

use crate::format::record::Record;

/// Where and when a record was written.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub offset: i64,
    /// The first offset of its batch.
    pub batch_offset: i64,
    pub time_ms: Option<i64>,
}

/// A value and the record that set it.
#[derive(Clone, Debug)]
pub struct Stamped<T> {
    pub stamp: Stamp,
    pub value: T,
}

impl Stamp {
    /// The stamp of a snapshot's records. Any record of the log wins over it, even one from before
    /// the snapshot. The last such record has the same value as the snapshot, and also has a time.
    pub const SNAPSHOT: Self = Self { offset: -1, batch_offset: -1, time_ms: None };

    /// The stamp of a record in the batch that starts at `batch_offset`.
    pub fn of(record: &Record, batch_offset: i64) -> Self {
        let time_ms = Some(record.timestamp).filter(|time| *time >= 0);
        Self { offset: record.offset, batch_offset, time_ms }
    }

    /// Stamps a value, if there is one.
    pub fn on<T>(self, value: Option<T>) -> Option<Stamped<T>> {
        value.map(|value| Stamped { stamp: self, value })
    }
}

/// Keeps the later value. At the same offset, that is `theirs`.
pub fn keep_later<T>(ours: &mut Option<Stamped<T>>, theirs: Option<Stamped<T>>) {
    let offset = |fact: &Option<Stamped<T>>| fact.as_ref().map(|fact| fact.stamp.offset);
    if offset(ours) <= offset(&theirs) {
        *ours = theirs;
    }
}
