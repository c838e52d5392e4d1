//! When the bytes of a segment were written, as far as its timestamps show.

use serde::{Deserialize, Serialize};

use crate::base::units::DAY;

/// Points in order of position. Between two points, bytes were written at an even rate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeline(pub Vec<TimelinePoint>);

impl Timeline {
    /// Only the newest six weeks of a partition get timelines. Older traffic says little about today's.
    pub const KEPT_MS: i64 = 42 * DAY;
}

/// One place in a `.log` file. Bundles store it as an array, since they hold many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(i64, u64, bool)", into = "(i64, u64, bool)")]
pub struct TimelinePoint {
    /// The largest timestamp up to this position.
    pub timestamp: i64,
    pub position: u64,
    /// The batches since the previous point carry timestamps far older than that point's.
    pub backfilled: bool,
}

impl From<(i64, u64, bool)> for TimelinePoint {
    fn from((timestamp, position, backfilled): (i64, u64, bool)) -> Self {
        Self { timestamp, position, backfilled }
    }
}

impl From<TimelinePoint> for (i64, u64, bool) {
    fn from(point: TimelinePoint) -> Self {
        (point.timestamp, point.position, point.backfilled)
    }
}
