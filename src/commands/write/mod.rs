//! `klogscan write`: partition directories made from a scenario or from records.

pub mod view;
