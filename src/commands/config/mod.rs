//! `klogscan config`: the settings in force, and where each came from.

pub mod view;
