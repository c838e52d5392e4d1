//! `klogscan dump`: the content of Kafka's files, for people, programs and pipes.
//!
//! Unlike the other commands it makes no report. Its output can be far larger than memory, so it
//! writes as it reads.

mod committed;
pub mod compat;
mod decoded;
mod filter;
mod java;
mod lines;
mod log;
#[cfg(target_os = "linux")]
mod pipe;
mod pipeline;
mod recognise;
mod side_files;
mod sink;
mod target;

use std::path::PathBuf;

pub use self::filter::Filter;
#[cfg(target_os = "linux")]
pub use self::pipe::Pipe;
pub use self::sink::Sink;
use self::sink::Stop;
use self::target::Target;
use crate::base::error::Result;
use crate::format::schema::InternalTopic;
use crate::ingest;
use crate::source::Disk;

/// What to show, and how.
#[derive(Clone, Debug)]
pub struct Options {
    pub form: Form,
    /// One line for each batch, and not for each record.
    pub batches: bool,
    /// Show control batches too.
    pub control: bool,
    pub filter: Filter,
    /// Only this many lines from the end of each partition or file.
    pub tail: Option<u64>,
    /// Only what a `read_committed` consumer would get.
    pub read_committed: bool,
    /// Decode as this topic, whatever the directory is called.
    pub decoder: Option<InternalTopic>,
    pub show_secrets: bool,
    /// The most that one batch may decompress to.
    pub decompressed_cap: usize,
}

/// The form of the output.
#[derive(Clone, Debug)]
pub enum Form {
    /// For people. Longer keys and values are cut.
    Text { longest_bytes: usize },
    /// JSON Lines.
    Json,
    /// Only the values, each followed by the delimiter. They are `escaped` for a terminal.
    Raw { delimiter: Vec<u8>, escaped: bool },
}

impl Form {
    fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. })
    }
}

/// Writes the content of `paths` to `sink`, which keeps the tally.
pub fn run(
    paths: &[PathBuf],
    disk: &Disk,
    topics: &ingest::Options,
    options: &Options,
    sink: &mut Sink,
) -> Result<()> {
    let found = target::find(paths, disk, topics)?;
    sink.tally.faults += found.remarks.problems.len() as u64;
    found.remarks.problems.iter().chain(&found.remarks.notes).for_each(|remark| sink.note(remark));
    let dumped = found.targets.iter().try_for_each(|target| match target {
        Target::Log(log) => log::dump(log, disk, options, sink),
        Target::SideFile(file, kind) => side_files::dump(file, *kind, disk, options, sink),
    });
    match dumped {
        Ok(()) if options.form.is_text() && (sink.tally.lines, sink.tally.faults) == (0, 0) => {
            sink.note("There is nothing to show: the input is empty, or no line matches.");
            Ok(())
        }
        Ok(()) | Err(Stop::Enough) => Ok(()),
        Err(Stop::Failed(error)) => Err(error),
    }
}
