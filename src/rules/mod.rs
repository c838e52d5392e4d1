//! Kafka's decisions as pure functions. Each rule lives here once, for the analyzer, the planner,
//! the simulator and the writer alike.

pub mod alter;
pub mod append;
pub mod cleaner;
pub mod election;
pub mod group_offsets;
pub mod index;
pub mod next_roll;
pub mod producer_state;
pub mod recovery;
pub mod retention;
pub mod roll;
pub mod steady;
pub mod tiering;
pub mod timestamp;
pub mod transaction;
pub mod truncation;
