//! Finds open transactions from the newest producer snapshot and the batches after it.

mod coordinator;
mod history;
mod sample;
mod search;
mod snapshots;

pub use coordinator::consult;
pub use history::{History, SeenIds, SequenceGap};
pub use sample::IdSample;
pub use search::{Search, add, open_in};
pub use snapshots::{CurrentProducers, Snapshots};
