//! Findings about transactions, producer ids and sequence numbers.

pub mod ids;
pub mod sequence;
pub mod transactions;

use super::Code;

/// The kinds of finding raised here.
pub const CODES: &[&Code] =
    &[&transactions::HANGING, &transactions::LONG, &sequence::SEQUENCE_GAP, &ids::FLOOD];
