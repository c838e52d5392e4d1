//! Copies every intact batch of a partition to a new one that a broker loads without a cut.
//!
//! Batches keep their bytes and offsets, and segments their names and mtimes. Indexes, producer
//! snapshots and leader epochs are made anew.

mod batch;
mod copy;
mod destination;
mod report;
mod side_files;
mod sink;
mod sources;
pub mod view;

use std::path::Path;

use rayon::prelude::*;

pub use self::report::{Report, Salvaged};
use crate::base::error::{Error, Result};
use crate::format::names::DirState;
use crate::ingest::replay::has_files;
use crate::model::Broker;
use crate::sim::writer::OutputDir;
use crate::source::{Disk, PartitionFiles};
use crate::state::{Inputs, PartitionView};

/// The directory for segments whose own folder is not named like a partition.
const NAMELESS: &str = "salvaged-0";

/// One partition to salvage.
struct Job<'a> {
    broker: &'a Broker,
    log: PartitionView<'a>,
    /// The name of its directory in the output.
    name: String,
}

/// Salvages the partitions of a case that has only been listed. A `dry_run` writes nothing.
pub fn run(disk: &Disk, case: &Inputs, out: Option<&Path>, dry_run: bool) -> Result<Report> {
    let jobs = jobs(case)?;
    let bytes = jobs.iter().map(|job| job.log.partition.log_bytes()).fold(0, u64::saturating_add);
    out.map_or(Ok(()), |out| destination::check(out, case))?;
    let output = out.filter(|_| !dry_run).map(OutputDir::create).transpose()?;
    disk.expect(bytes);

    let salvage = |job: &Job<'_>| {
        let dir = output.as_ref().map(|output| output.path().join(&job.name));
        let files = PartitionFiles::of(disk, job.log.partition);
        let mut salvaged = copy::partition(&files, job, dir.as_deref())?;
        dir.map_or(Ok(()), |dir| destination::sync(&dir))?;
        salvaged.output = out.map(|out| out.join(&job.name).display().to_string());
        Ok(salvaged)
    };
    // A directory that could not be listed is already a problem of the input.
    let is_listed = |job: &&Job<'_>| {
        let partition = job.log.partition;
        !partition.problems.iter().any(|it| it.unreadable && it.path == partition.path)
    };
    let partitions = jobs.par_iter().filter(is_listed).map(salvage).collect::<Result<Vec<_>>>()?;
    output.map_or(Ok(()), OutputDir::finish)?;
    Ok(Report::new(dry_run, partitions))
}

/// The partitions to copy. Of a whole log directory, those are the ones that its broker serves.
fn jobs(case: &Inputs) -> Result<Vec<Job<'_>>> {
    if !case.captures.iter().all(has_files) {
        return Err(Error::new("a bundle or a listing has no records to salvage")
            .with_help("Give the partition's directory, or an archive of it."));
    }
    let mut jobs = Vec::new();
    for node in case.nodes() {
        let logs = node.logs().into_iter();
        for log in logs.filter(|log| !log.dir.whole || log.partition.state == DirState::Live) {
            let named = log.partition.topic.as_ref().zip(log.partition.partition);
            let name = named.map_or(NAMELESS.into(), |(topic, number)| format!("{topic}-{number}"));
            jobs.push(Job { broker: node.broker, log, name });
        }
    }
    jobs.sort_by(|a, b| a.name.cmp(&b.name));
    if let Some([first, second]) = jobs.windows(2).find(|pair| pair[0].name == pair[1].name) {
        let (one, other) = (&first.log.partition.path, &second.log.partition.path);
        return Err(Error::new(format_args!("{one} and {other} would both become {}", first.name))
            .with_help("Salvage one log directory, or one partition, at a time."));
    }
    if jobs.is_empty() {
        return Err(Error::new("there is no partition here to salvage").with_help(
            "To salvage a *-stray, *-future or *-delete directory, give its own path.",
        ));
    }
    Ok(jobs)
}
