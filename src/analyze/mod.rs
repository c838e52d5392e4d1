//! What a scan means: verdicts, forecasts and findings.

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
