//! Tests of the `klogscan` binary, as a user runs it. They form one test program, so that a change
//! links once. To run one module: `cargo test --test cli plan::`.

#[macro_use]
mod support;

mod archive;
mod bundle;
mod check;
mod cluster;
mod compaction;
mod config;
mod diff;
mod dump;
mod fixture;
mod groups;
mod hostile;
mod html;
mod listing;
mod plan;
mod producers;
mod prometheus;
mod retention;
mod salvage;
mod scan;
mod simulate;
mod write;
