//! Findings about damaged, foreign and leftover files.

pub mod abandoned;
pub mod damage;
pub mod directory;
pub mod leftovers;
pub mod missing;
pub mod time_index;
pub mod topic_id;
pub mod volume;
