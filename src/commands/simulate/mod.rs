//! `klogscan simulate`: what a scenario does to a log.

pub mod view;
