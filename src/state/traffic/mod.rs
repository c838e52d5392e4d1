//! The traffic of a partition, and the disk that it will take.
//!
//! A [`WriteHistory`] is the bytes written over time, from segments or from a monitoring system.
//! A [`Profile`] is what repeats in that history: the daily and weekly shape, and the trend.
//! [`Writes`] continues a profile into the future, and a [`Replay`] plays those writes against the
//! retention and roll rules, starting from the segments that exist today.

mod curve;
mod history;
mod profile;
mod replay;
mod shape;
mod writes;

pub use curve::{Curve, Grid};
pub use history::{CaptureClock, WriteHistory};
pub use profile::{Basis, Cycle, Profile};
pub use replay::{LogToday, Replay};
pub use writes::{Growth, Writes};

use crate::base::units::DAY;

const WEEK: i64 = 7 * DAY;
