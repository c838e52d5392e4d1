//! Simulates traffic under topic settings, in virtual time.
//!
//! [`input`] reads a [`Scenario`], and [`play`] turns it into a [`Report`]. Memory grows with the
//! segments, never with the batches. The writer is a [`Storage`] that the same engine drives.

#[cfg(test)]
mod accuracy;
mod broker;
mod consumer;
mod disk;
mod effort;
mod engine;
pub mod input;
pub mod layout;
mod log;
pub mod presets;
pub mod random;
mod remote;
mod report;
mod scenario;
mod sender;
mod sizer;
mod storage;
mod values;
pub mod writer;

pub use effort::Effort;
pub use engine::play;
pub use log::Log;
pub use report::{ConsumerOutcome, Report, SegmentLife};
pub use scenario::Scenario;
#[cfg(test)]
pub use scenario::Stream;
pub use storage::{NoFiles, Storage};

/// Plays a scenario that is known to be small.
#[cfg(test)]
pub fn run(scenario: &Scenario) -> Report {
    play(scenario, &mut NoFiles).unwrap()
}
