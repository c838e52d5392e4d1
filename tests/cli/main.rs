//! Tests of the `klogscan` binary, as a user runs it. They form one test program, so that a change
//! links once. To run one module: `cargo test --test cli plan::`.

#[macro_use]
mod support;

mod advice;
mod archive;
mod backtest;
mod broker_log;
mod bundle;
mod check;
mod cluster;
mod codes;
mod compaction;
mod compatibility;
mod config;
mod decode;
mod diff;
mod dump;
mod erasure;
mod fixture;
mod groups;
mod history;
mod hostile;
mod html;
mod layers;
mod library;
mod listing;
#[cfg(unix)]
mod manual;
mod outage;
mod pastes;
mod plan;
mod producers;
mod prometheus;
mod retention;
#[cfg(unix)]
mod running;
mod salvage;
mod sandbox;
mod scan;
mod search;
mod simulate;
mod snapshots;
mod start;
mod tiered;
#[cfg(unix)]
mod unknown;
#[cfg(unix)]
mod unread;
mod write;
