//! `klogscan dump`: the content of Kafka's files, for people, programs and pipes.
//!
//! Unlike the other commands it makes no report. Its output can be far larger than memory, so it
//! writes as it reads.

mod committed;
pub mod compat;
mod content;
mod decoded;
mod filter;
mod java;
mod lines;
mod log;
#[cfg(target_os = "linux")]
mod pipe;
mod pipeline;
mod recognise;
mod search;
mod side_files;
mod sink;
pub mod stream;
mod target;

pub use self::content::{ContentFilter, HeaderFilter, Patterns};
pub use self::filter::Filter;
pub use self::lines::Template;
use self::log::LogReader;
pub use self::sink::Sink;
use self::sink::{Flow, Stop};
pub use self::target::Targets;
use self::target::{Log, Target};
use crate::base::error::Result;
use crate::base::text::{count, list};
use crate::findings::Unchecked;
use crate::format::schema::InternalTopic;
use crate::format::schema_registry::{DecodeError, SchemaRegistry};
use crate::ingest::schemas::Schemas;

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
    /// A format string of kcat's. Keys, values and headers are `escaped` for a terminal.
    Template { template: Template, escaped: bool },
    /// Only the number of lines.
    Count,
}

impl Form {
    /// Whether the lines are for people.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. })
    }

    /// Whether keys and values that have a schema are shown decoded.
    fn shows_decoded(&self) -> bool {
        match self {
            Self::Text { .. } | Self::Json => true,
            Self::Template { template, .. } => !template.frames_value(),
            Self::Raw { .. } | Self::Count => false,
        }
    }
}

impl Options {
    /// Whether schemas make a difference to the output.
    pub fn needs_schemas(&self) -> bool {
        self.filter.content.looks_at_decoded() || (self.form.shows_decoded() && !self.batches)
    }

    /// Whether the user asks if there are records of some kind, or how many.
    fn is_search(&self) -> bool {
        !self.filter.content.is_empty() || matches!(self.form, Form::Count)
    }
}

/// Writes the content of `targets` to `sink`, which keeps the tally. Without `schemas`, no
/// application's record is decoded. `missing` gives the parts that the logs lack, and is called only
/// if a search finds nothing.
pub fn run(
    targets: &Targets<'_>,
    schemas: Option<&Schemas>,
    options: &Options,
    missing: impl FnOnce() -> Vec<Unchecked>,
    sink: &mut Sink,
) -> Result<()> {
    for problem in &targets.left_out.unreadable {
        sink.unreadable(problem);
    }
    for file in &targets.left_out.swap_files {
        sink.skipped(&format!(
            "{} is left out, but may be the only copy of its records. Name it to dump it.",
            file.display()
        ));
    }
    for problem in schemas.iter().flat_map(|schemas| &schemas.problems) {
        sink.note(&format!("Some schemas may be missing. {}: {}.", problem.path, problem.why));
    }
    match write_lines(targets, schemas.map(|schemas| &schemas.registry), options, sink) {
        Ok(()) | Err(Stop::Enough) => {}
        Err(Stop::Failed(error)) => return Err(error),
    }
    if options.is_search() && sink.tally.lines == 0 {
        for Unchecked { what, partition, why, .. } in missing() {
            let of = partition.filter(|name| *name != what).map(|name| format!(" of {name}"));
            sink.skipped(&format!("Could not search {what}{}: {why}.", of.unwrap_or_default()));
        }
    }
    if let Form::Count = options.form {
        sink.write_count()?;
    }
    for note in closing_notes(targets, options, sink) {
        sink.note(&note);
    }
    Ok(())
}

fn write_lines(
    targets: &Targets<'_>,
    registry: Option<&SchemaRegistry>,
    options: &Options,
    sink: &mut Sink,
) -> Flow {
    let in_parallel =
        options.is_search() && options.tail.is_none() && rayon::current_num_threads() > 1;
    let mut to_search = Vec::new();
    for target in &targets.all {
        match target {
            Target::Log(log) if in_parallel => {
                to_search.push(LogReader::new(log, options, registry, sink));
            }
            Target::Log(log) => LogReader::new(log, options, registry, sink).dump(sink)?,
            // A shell's `*` names the indexes too, and they have no records to match.
            Target::SideFile(..) if !options.filter.content.is_only_keys() => {}
            Target::SideFile(file, kind) => {
                search::search(&std::mem::take(&mut to_search), sink)?;
                side_files::dump(file, *kind, options, sink)?;
            }
        }
    }
    search::search(&to_search, sink)
}

/// Says how far the output can be trusted. "No record matches" needs a complete read.
fn closing_notes(targets: &Targets<'_>, options: &Options, sink: &Sink) -> Vec<String> {
    let (tally, mut notes) = (&sink.tally, Vec::new());
    let is_blind = options.filter.content.looks_at_decoded();
    if let Some(why) = &tally.undecoded {
        let effect = if is_blind { ", so only their raw bytes were searched" } else { "" };
        let advice = match why {
            DecodeError::UnknownSchema(_) | DecodeError::AmbiguousSchema(_) => {
                " Give the _schemas partition or the schema's file with --schema."
            }
            _ => "",
        };
        notes.push(format!("Some records could not be decoded{effect}. The first: {why}.{advice}"));
    }
    let gaps = tally.faults + tally.skipped;
    if options.is_search() && gaps > 0 {
        let places = count(gaps, "place");
        notes.push(format!("The search is incomplete: data was skipped in {places}, named above."));
    } else if options.is_search() && options.form.is_text() && tally.lines == 0 {
        notes.extend(
            tally.undecoded.is_none().then(|| no_match(targets, tally.has_binary && is_blind)),
        );
    } else if options.form.is_text() && (tally.lines, tally.faults) == (0, 0) {
        notes.push("There is nothing to show: the input is empty, or no line matches.".to_owned());
    }
    let late = || targets.logs().filter(|log| log.starts_late() && !log.is_one_file);
    if options.is_search() && late().next().is_some() && targets.may_be_tiered() {
        let names = list(late().filter_map(|log| log.partition.as_deref()), 3);
        notes.push(format!(
            "Not searched: remote storage. The broker has a remote tier, which may hold older \
             records of {names}."
        ));
    }
    if options.is_search() && targets.left_out.deleted_files > 0 {
        let files = count(targets.left_out.deleted_files, "file");
        notes.push(format!(
            "Not searched: {files} ending in .log.deleted. Name a file to search it."
        ));
    }
    if options.is_search() && targets.left_out.set_aside > 0 {
        let dirs = count(targets.left_out.set_aside, "directory");
        notes.push(format!(
            "Not searched: {dirs} ending in -delete, -future or -stray. Name a directory to search it."
        ));
    }
    notes
}

fn no_match(targets: &Targets<'_>, has_binary: bool) -> String {
    let segments = count(targets.logs().map(|log| log.segments.len()).sum::<usize>(), "segment");
    let caveat = match targets.logs().any(Log::starts_late) {
        true => " Older records were deleted or moved to a remote tier, and were not searched.",
        false => "",
    };
    let binary = match has_binary {
        true => {
            " Some records are binary, so only their raw bytes were searched. --schema decodes them."
        }
        false => "",
    };
    format!("No record matches in {segments}.{binary}{caveat}")
}
