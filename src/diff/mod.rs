//! Where replicas disagree.

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
