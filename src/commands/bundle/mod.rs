//! `klogscan bundle`: the facts about a disk, without its records.

pub mod view;
