//! Makes the files that a broker would have made.
//!
//! [`write`] takes each [`Job`] to a [`PartitionWriter`], either by playing its traffic through the
//! simulator or by replaying given records. It then adds the faults and the files of a log
//! directory.

mod faults;
mod files;
mod log_dir;
mod output_dir;
mod partition;
pub mod records;
mod replay;
mod report;
mod segment;
mod spool;
mod traffic;

use std::collections::HashSet;
use std::path::Path;

pub use output_dir::OutputDir;
pub use partition::PartitionWriter;
pub use replay::{GivenBatch, GivenRecord};
pub use report::{AppliedFault, Report, WrittenPartition};

use crate::base::error::{Error, Result};
use crate::sim::layout::Layout;
use crate::sim::{Effort, Scenario};

/// The batches that a job writes in place of its scenario's traffic.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<GivenBatch>> + 'a>;

/// One topic's part of the output.
pub struct Job<'a> {
    pub scenario: Scenario,
    pub layout: Layout,
    /// They go to the layout's first partition, unless they name their own.
    pub batches: Option<Batches<'a>>,
}

/// The directory that is being filled.
struct Destination<'a> {
    output: OutputDir,
    /// Its name once it is finished.
    out: &'a Path,
    /// Set if any job has a running broker, since one broker holds every partition.
    running: bool,
    /// The partitions so far, in lower case, as some file systems see them.
    names: HashSet<String>,
}

/// Roughly how many batches `jobs` send, and at most how many milliseconds that takes to write.
pub fn estimate(jobs: &[Job<'_>]) -> (f64, i64) {
    let played = jobs.iter().filter(|job| job.batches.is_none());
    played.fold((0.0, 0), |(batches, time_ms): (f64, i64), job| {
        let (effort, copies) = (Effort::of(&job.scenario), job.layout.partitions.clone().count());
        let each_ms = effort.time_ms(effort.plain_bytes);
        (
            batches + effort.batches * copies as f64,
            time_ms.saturating_add(each_ms.saturating_mul(copies as i64)),
        )
    })
}

/// Writes all `jobs` into `out`, which must be missing or empty. An error leaves it as it was.
pub fn write(mut jobs: Vec<Job<'_>>, out: &Path) -> Result<Report> {
    if jobs.iter().any(|job| job.scenario.is_tiered()) {
        return Err(Error::new("a scenario with a remote tier cannot be written").with_help(
            "`klogscan simulate` plays it. To write the local files, remove remote.storage.enable \
             and set retention.ms and retention.bytes to the local limits.",
        ));
    }
    let running = jobs.iter().any(|job| job.layout.running);
    let output = OutputDir::create(out)?;
    let mut destination = Destination { output, out, running, names: HashSet::new() };
    let log_dir = jobs.iter().any(|job| job.layout.log_dir);
    let mut report = Report { log_dir, running, ..Report::default() };
    for Job { scenario, layout, batches } in &mut jobs {
        let partitions = match batches.take() {
            Some(batches) => replay::write(batches, scenario, layout, &mut destination)?,
            None => traffic::write(scenario, layout, &mut destination)?,
        };
        if let Some(first) = partitions.first() {
            let dir = destination.output.path().join(&first.name);
            report.faults.extend(faults::apply(&layout.faults, scenario.seed, &dir, first)?);
        }
        report.partitions.extend(partitions);
    }
    if log_dir {
        let node = jobs.iter().find_map(|job| job.layout.node.as_ref());
        log_dir::write(destination.output.path(), &report, node)?;
    }
    destination.output.finish()?;
    Ok(report)
}

impl Destination<'_> {
    /// Creates a partition's directory, and the start of its entry in the report.
    fn begin(
        &mut self,
        scenario: &Scenario,
        layout: &Layout,
        (topic, partition): (&str, i32),
    ) -> Result<(PartitionWriter, WrittenPartition)> {
        let name = format!("{topic}-{partition}");
        if !self.names.insert(name.to_lowercase()) {
            return Err(Error::new(format_args!("the partition {name} would be written twice"))
                .with_help(
                    "Give each scenario its own `topic` or `partition`, and keep the records of \
                     one partition together.",
                ));
        }
        let writer = PartitionWriter::create(self.output.path().join(&name), scenario.config)?;
        let written = WrittenPartition {
            path: self.out.join(&name).display().to_string(),
            name,
            topic: topic.to_owned(),
            partition,
            topic_id: layout.topic_id.clone(),
            settings: layout.settings.clone(),
            running: self.running,
            ..WrittenPartition::default()
        };
        Ok((writer, written))
    }
}

/// Ends a partition whose offsets and time are in `written`.
fn finish(mut writer: PartitionWriter, mut written: WrittenPartition) -> Result<WrittenPartition> {
    written.last_stable_offset = writer.producers.last_stable_offset(written.log_end_offset);
    written.config = writer.config;
    writer.start_at(written.log_start_offset);
    if let Some(topic_id) = &written.topic_id {
        writer.set_topic_id(topic_id, written.end_ms)?;
    }
    if written.running {
        writer.leave_open(written.end_ms)?
    } else {
        writer.close(written.end_ms)?
    };
    Ok(written)
}
