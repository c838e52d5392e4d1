//! What settings will cost, and how long records will live.

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
