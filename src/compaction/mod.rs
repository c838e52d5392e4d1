//! Why a log is not compacted, and what a pass would do.

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
