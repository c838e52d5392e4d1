//! What a scan means: verdicts, forecasts and findings.

mod case;
pub mod clock;
mod log;
mod rate;

pub use case::{Case, Node, Now};
pub use log::{AgeBasis, Log};
pub use rate::Rate;

use crate::finding::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[];
