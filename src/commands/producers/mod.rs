//! `klogscan producers`: what holds `read_committed` consumers back, and which producer ids pile up.

mod report;
pub mod view;

pub use report::report;
