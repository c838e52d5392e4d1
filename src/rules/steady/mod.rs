//! The rules in closed form, for one partition under even traffic.
//!
//! [`Cycle`] says how often a segment rolls, [`Steady`] bounds the log's size and a record's
//! lifetime, and [`PartitionPlan`] holds all the figures. Each takes constant time. The tests in
//! `sim::accuracy` hold them to the simulator.

mod bounds;
mod compaction;
mod cycle;
mod footprint;
mod lifetime;
mod partition;
mod retention;
mod traffic;

pub use bounds::Steady;
pub use compaction::NoBound;
pub use cycle::{Cycle, Trigger};
pub use footprint::{
    Footprint, MAPS_PER_SEGMENT, PROCESS_DESCRIPTORS, PROCESS_MAPS, SEGMENTS_LOADED_PER_MS,
    USUAL_MAX_FILES, USUAL_MAX_MAPS,
};
pub use lifetime::{Lifetime, Waits};
pub use partition::{Load, Outlook, PartitionPlan, Tiers};
pub use retention::Retention;
pub use traffic::{DEFAULT_BATCH_BYTES, Rate, Ratio, Traffic, parse_batch_size};
