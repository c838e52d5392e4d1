//! Traffic played against settings, in virtual time.

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
