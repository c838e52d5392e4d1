//! Findings about records that stay too long, or are deleted too soon.

pub mod answer;
pub mod contradiction;
pub mod expired;
pub mod future;
pub mod overdue;
pub mod policy;
pub mod siblings;
pub mod timestamps;
pub mod watermark;
