//! Several brokers side by side, and one broker at two times.

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
