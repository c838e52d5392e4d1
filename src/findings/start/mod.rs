//! What keeps a node from starting, and what its start loses.

mod codes;

pub use codes::*;

use crate::findings::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[
    &CLUSTER_ID_MISMATCH,
    &DUPLICATE_PARTITION,
    &METADATA_LOG_MISSING,
    &NODE_ID_MISMATCH,
    &PARTITION_MISSING,
    &PERMISSION_DENIED,
    &VOLUME_MISSING,
];
