//! What consumer groups have committed.

use serde::{Deserialize, Serialize};

/// The state of the `__consumer_offsets` partitions on one broker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GroupOffsets {
    pub commits: Vec<Commit>,
}

/// The next offset that a group will read from a partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub group: String,
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
}
