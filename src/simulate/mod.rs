//! Traffic played against settings, in virtual time.
//!
//! Build a [`Scenario`] and pass it to [`run`]. Memory grows with the segments, never with the
//! batches.

mod engine;
mod log;
mod report;
mod scenario;
mod sender;

pub use engine::run;
pub use report::{Deletion, Report, Roll, SegmentLife};
pub use scenario::{Change, Scenario, Stream};

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
