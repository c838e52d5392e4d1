//! What `plan` notices: exceeded limits, limits that cannot be checked, and harmful changes.

mod change;
mod disk;
mod inputs;
mod retention;

pub use change::{CHANGE_DELETES_DATA, CHANGE_REFUSED, ChangeDeletesData, ChangeRefused, Deletion};
pub use disk::{DISK_TOO_SMALL, DiskTooSmall, NotEnoughToFree};
pub use inputs::{LimitNotChecked, LimitsCollide, MissingFact, Obstacle, UnmatchedTopics};
pub use retention::{
    DeadlineMissed, DeadlineNeedsWrites, Lingering, RetentionTooShort, TombstonesTooBrief,
};

use super::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &change::CHANGE_DELETES_DATA,
    &change::CHANGE_REFUSED,
    &disk::DISK_TOO_SMALL,
    &disk::NOT_ENOUGH_TO_FREE,
    &inputs::LIMIT_NOT_CHECKED,
    &inputs::LIMITS_COLLIDE,
    &inputs::UNMATCHED_TOPIC,
    &retention::DEADLINE_MISSED,
    &retention::DEADLINE_NEEDS_WRITES,
    &retention::HISTORY_TOO_SHORT,
];
