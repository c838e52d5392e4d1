//! Several brokers side by side, and one broker at two times.

mod archive;

pub use archive::incomplete_archive;

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&archive::ARCHIVE_INCOMPLETE];
