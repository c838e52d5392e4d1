//! The largest timestamp of a segment as the broker believes it, which can differ from the records'.
//!
//! This follows `LogSegment.maxTimestampSoFar` and `LogLoader`.

use serde::Serialize;

/// Where the broker gets the time that a segment's age counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AgeBasis {
    /// The largest timestamp that it has appended or recovered.
    Records,
    /// The last slot of the time index.
    TimeIndex,
    /// The `.log` file's mtime, because there is no timestamp.
    Mtime,
}

/// The end of a segment's time index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeIndex {
    /// The timestamp of its last entry. `None` if it is empty or missing.
    EndsAt(Option<i64>),
    /// It still has the zeros with which a running broker pads it.
    Padded,
}

/// The files from which a broker can learn a segment's largest timestamp.
#[derive(Clone, Copy, Debug)]
pub struct SegmentTimes {
    /// It is the active segment of a running broker.
    pub is_being_written: bool,
    pub has_offset_index: bool,
    pub time_index: TimeIndex,
    /// The largest timestamp of its records.
    pub records: Option<i64>,
}

impl SegmentTimes {
    /// The timestamp that the broker holds, and its source.
    ///
    /// On loading a segment, the broker reads the last slot of the time index and not the log. It
    /// knows the records' own timestamps only for the segment that it is writing, and for a segment
    /// that it had to recover because the offset index was missing.
    pub fn believed(&self) -> (Option<i64>, AgeBasis) {
        match self.time_index {
            _ if self.is_being_written || !self.has_offset_index => {
                (self.records, AgeBasis::Records)
            }
            TimeIndex::Padded => (Some(0), AgeBasis::TimeIndex),
            TimeIndex::EndsAt(timestamp) => (timestamp, AgeBasis::TimeIndex),
        }
    }
}
