//! `klogscan dump`.

mod choice;
mod tool;

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::PathBuf;

use self::choice::ChoiceArgs;
use self::tool::{DecoderArgs, ToolArgs};
pub use self::tool::{is_files_flag, respell_tool_flags};
use super::input::{InputArgs, ReadArgs};
use super::output::Outcome;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::base::units::clock_ms;
use crate::commands::dump::{self, Form, Sink, Targets, Template, compat, stream};
use crate::findings::Unchecked;
use crate::findings::files::missing;
use crate::ingest;
use crate::ingest::schemas::Schemas;
use crate::model::Depth;
use crate::settings::Settings;
use crate::source::Disk;
use crate::state::Now;

/// On a terminal, keys and values are cut after this many bytes.
const LONGEST_ON_TERMINAL: usize = 1000;

#[derive(Debug, clap::Args)]
#[command(
    args_override_self = true,
    after_help = "\
Examples:
  klogscan dump data/orders-0 --tail 10
  klogscan dump data --topic orders --grep 4711 --since 2h
  klogscan dump data/orders-0 --key order-17 --json
  klogscan dump data/orders-0 --schema order.avsc --format '%o %k %s\\n'
  klogscan dump data/payments-0 --read-committed --raw | jq .amount
  klogscan dump data --topic __consumer_offsets --key billing
  klogscan --files 00000000000000000000.log --print-data-log"
)]
pub struct Args {
    /// Any of Kafka's files, a directory or an archive; `-` is standard input
    #[arg(value_name = "PATH", required_unless_present = "files")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    choice: ChoiceArgs,

    #[command(flatten)]
    schemas: SchemaArgs,

    #[command(flatten)]
    decoder: DecoderArgs,

    #[command(flatten)]
    tool: ToolArgs,

    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
#[command(group = clap::ArgGroup::new("form").args(["json", "raw", "format"]))]
struct OutputArgs {
    /// Print JSON Lines: one object for each data record
    #[arg(long)]
    json: bool,

    /// Print only the values, as they are stored, each followed by a line break
    #[arg(long, conflicts_with_all = ["batches", "control"])]
    raw: bool,

    /// With --raw, follow each value with this; \n, \t and \0 are understood
    #[arg(long, value_name = "TEXT", requires = "raw")]
    delimiter: Option<String>,

    /// Print each record as kcat -f does: %t topic, %p partition, %o offset, %T timestamp, %k key,
    /// %s value, %h headers
    #[arg(short, long, value_parser = Template::parse, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["batches", "control"])]
    format: Option<Template>,

    /// Print only the number of records that match
    #[arg(long)]
    count: bool,

    /// On a terminal, do not cut long keys and values
    #[arg(long)]
    full: bool,

    /// Show the metadata log's raw values, sensitive configs and credentials
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Avro, Protobuf and JSON Schema")]
struct SchemaArgs {
    /// An .avsc, a .proto, a descriptor set, a registry export or a _schemas partition (repeatable)
    ///
    /// Without it, schemas come from the _schemas topic in the input or beside the partition.
    #[arg(long, value_name = "FILE")]
    schema: Vec<PathBuf>,

    /// Show and search keys and values as they are stored, without their schemas
    #[arg(long)]
    no_decode: bool,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let paths: Vec<PathBuf> = args.tool.files().chain(args.paths.iter().cloned()).collect();
    if paths.is_empty() {
        return Err(Error::new("--files names no file"));
    }
    let disk = args.read.disk();
    let (mut out, mut messages) = (stream::stdout(&disk), stream::stderr(&disk));
    let damaged = if args.tool != ToolArgs::default() && args.output.form().is_text() {
        if args.choice != ChoiceArgs::default() || !args.schemas.schema.is_empty() {
            return Err(Error::new("kafka-dump-log's lines cannot be filtered or decoded").with_help(
                "Leave out that tool's flags, as in `klogscan dump FILE --tail 10`, or add --json.",
            ));
        }
        let options = args.tool.options(args.decoder.topic(), args.output.show_secrets);
        compat::run(&paths, &disk, &options, &mut out, &mut messages)?
    } else {
        args.dump(&paths, &disk, Sink::new(&mut out, &mut messages, args.choice.limit))?
    };
    unless_pipe_closed(out.flush().map_err(Error::from))?;
    Ok(if damaged { Outcome::Findings } else { Outcome::Clean })
}

/// The partitions and segments that other files refer to, and that the input lacks.
fn missing_parts(input: &InputArgs, disk: &Disk, paths: &[PathBuf]) -> Vec<Unchecked> {
    let options = ingest::Options { depth: Some(Depth::Edges), ..Default::default() };
    match input.load(disk, paths, options, Settings::default()) {
        Ok(case) => case.nodes().iter().flat_map(missing::gaps).collect(),
        Err(error) => vec![Unchecked::gap("for missing segments", error.to_string())],
    }
}

fn unless_pipe_closed(result: Result<()>) -> Result<()> {
    result.or_else(
        |error| if error.io_kind() == Some(ErrorKind::BrokenPipe) { Ok(()) } else { Err(error) },
    )
}

impl Args {
    /// Returns whether damaged or unreadable data was skipped.
    fn dump(&self, paths: &[PathBuf], disk: &Disk, mut sink: Sink<'_>) -> Result<bool> {
        let (choice, form) = (&self.choice, self.output.form());
        let content = choice.content()?;
        let given =
            (!self.schemas.no_decode).then(|| Schemas::from_paths(disk, &self.schemas.schema));
        let given = given.transpose()?;
        let input = InputArgs { now: None, topic: choice.topic.clone(), read: self.read.clone() };
        let topics = ingest::Options { topics: input.topics()?, ..Default::default() };
        let targets = Targets::find(paths, disk, &topics)?;
        let now_ms = match choice.now {
            Some(Now::At(now_ms)) => Some(now_ms),
            Some(Now::Newest) => targets.newest_mtime_ms(),
            _ => None,
        };
        let shows_markers = form.is_text() && !choice.read_committed && content.is_empty();
        let options = dump::Options {
            control: choice.control || choice.batches || shows_markers,
            form,
            batches: choice.batches,
            filter: choice.filter(content, now_ms.unwrap_or_else(clock_ms))?,
            tail: choice.tail,
            read_committed: choice.read_committed,
            decoder: self.decoder.topic(),
            show_secrets: self.output.show_secrets,
            decompressed_cap: disk.options().decompressed_cap,
        };
        let mut schemas = given.filter(|_| options.needs_schemas());
        schemas.iter_mut().for_each(|schemas| targets.add_schemas_to(schemas));
        // One segment shows no hole.
        let has_several = targets.logs().flat_map(|log| &log.segments).nth(1).is_some();
        let missing = || {
            if has_several { missing_parts(&input, disk, &targets.stored) } else { Vec::new() }
        };
        unless_pipe_closed(dump::run(&targets, schemas.as_ref(), &options, missing, &mut sink))?;
        if sink.tally.withheld > 0 {
            let values = count(sink.tally.withheld, "value");
            return Err(Error::new(format_args!(
                "{values} of the metadata log cannot be shown raw"
            ))
            .with_help(
                "They can hold credentials. Add --show-secrets, or leave out --raw and --format \
                     to see them decoded.",
            ));
        }
        Ok(sink.tally.faults > 0)
    }
}

impl OutputArgs {
    fn form(&self) -> Form {
        let escaped = io::stdout().is_terminal();
        if self.count {
            Form::Count
        } else if self.json {
            Form::Json
        } else if let Some(template) = self.format.clone() {
            Form::Template { template, escaped }
        } else if self.raw {
            let typed = self.delimiter.as_deref().unwrap_or("\n");
            let delimiter = typed.replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\0", "\0");
            Form::Raw { delimiter: delimiter.into_bytes(), escaped }
        } else {
            let is_cut = escaped && !self.full;
            Form::Text { longest_bytes: if is_cut { LONGEST_ON_TERMINAL } else { usize::MAX } }
        }
    }
}
