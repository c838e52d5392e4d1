//! Whether the files are intact, and what the broker will do with them.

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
