//! `klogscan dump`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use globset::Glob;

use super::input::{InputArgs, ReadArgs};
use super::output::Outcome;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::base::units::parse_time;
use crate::commands::dump;
use crate::commands::dump::compat::DecoderClass;
use crate::commands::dump::{Filter, Form, Sink, compat};
use crate::format::schema::InternalTopic;
use crate::ingest;
use crate::source::Disk;

/// On a terminal, keys and values are cut after this many bytes.
const LONGEST_ON_TERMINAL: usize = 1000;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  klogscan dump data/orders-0 --tail 10
  klogscan dump data/orders-0 --key order-17 --since 2026-03-02T09:00:00Z --json
  klogscan dump data/payments-0 --read-committed --raw | jq .amount
  klogscan dump data --topic __consumer_offsets --key billing
  klogscan --files 00000000000000000000.log --print-data-log")]
pub struct Args {
    /// Any of Kafka's files, a directory or an archive; `-` is standard input
    #[arg(value_name = "PATH", required_unless_present = "files")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    choice: ChoiceArgs,

    #[command(flatten)]
    decoder: DecoderArgs,

    #[command(flatten)]
    tool: ToolArgs,

    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
struct OutputArgs {
    /// Print JSON Lines: one object for each data record
    #[arg(long, conflicts_with = "raw")]
    json: bool,

    /// Print only the values, as they are, each followed by a line break
    #[arg(long, conflicts_with_all = ["batches", "control"])]
    raw: bool,

    /// With --raw, follow each value with this; \n, \t and \0 are understood
    #[arg(long, value_name = "TEXT", requires = "raw")]
    delimiter: Option<String>,

    /// On a terminal, do not cut long keys and values
    #[arg(long)]
    full: bool,

    /// Show the metadata log's raw values, sensitive configs and credentials
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "What to show")]
struct ChoiceArgs {
    /// One line for each batch, and no payloads
    #[arg(long)]
    batches: bool,

    /// In JSON, control records too, such as transaction markers
    #[arg(long)]
    control: bool,

    /// Only the record at this offset
    #[arg(long, value_name = "N", conflicts_with_all = ["from_offset", "to_offset"])]
    offset: Option<i64>,

    /// From this offset on
    #[arg(long, value_name = "N")]
    from_offset: Option<i64>,

    /// Up to and including this offset
    #[arg(long, value_name = "N")]
    to_offset: Option<i64>,

    /// Records stamped at or after this time: RFC 3339 or epoch ms
    #[arg(long, visible_alias = "from-time", value_name = "TIME", value_parser = parse_time)]
    since: Option<i64>,

    /// Records stamped at or before this time
    #[arg(long, visible_alias = "to-time", value_name = "TIME", value_parser = parse_time)]
    until: Option<i64>,

    /// Records with this key, or in an internal topic this group or transactional id (repeatable)
    #[arg(long, allow_hyphen_values = true)]
    key: Vec<String>,

    /// Records with this binary key (repeatable)
    #[arg(long, value_name = "KEY", value_parser = parse_base64)]
    key_base64: Vec<Box<[u8]>>,

    /// Records from this producer (repeatable)
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    producer_id: Vec<i64>,

    /// Only topics that match, as in 'orders*' (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = Glob::new, allow_hyphen_values = true)]
    topic: Vec<Glob>,

    /// Leave out aborted transactions, and all from the oldest open one on, as a consumer would
    #[arg(long)]
    read_committed: bool,

    /// Stop after this many lines in all
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Only the last N lines of each partition or file
    #[arg(long, value_name = "N")]
    tail: Option<u64>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Decoders, for files that are not in their topic's directory")]
#[group(multiple = false)]
struct DecoderArgs {
    /// Decode as __consumer_offsets
    #[arg(long)]
    offsets_decoder: bool,

    /// Decode as __transaction_state
    #[arg(long)]
    transaction_log_decoder: bool,

    /// Decode as __cluster_metadata
    #[arg(long)]
    cluster_metadata_decoder: bool,

    /// Decode as __share_group_state
    #[arg(long)]
    share_group_state_decoder: bool,

    /// Decode as __remote_log_metadata
    #[arg(long)]
    remote_log_metadata_decoder: bool,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Flags of kafka-dump-log, which print its lines")]
struct ToolArgs {
    /// The files to dump, joined by commas
    #[arg(long, value_name = "FILE,...", value_delimiter = ',')]
    files: Vec<PathBuf>,

    /// Print keys and values; implied by any decoder
    #[arg(long)]
    print_data_log: bool,

    /// Print a line for each record; implied by --print-data-log
    #[arg(long)]
    deep_iteration: bool,

    /// Leave out each record's offset, timestamp and sizes
    #[arg(long)]
    skip_record_metadata: bool,

    /// Read only the batches within this many bytes of each log
    #[arg(long, value_name = "BYTES", conflicts_with_all = ["json", "raw"])]
    max_bytes: Option<u64>,

    /// Only make the test of each index that a broker makes when it starts
    #[arg(long, conflicts_with_all = ["json", "raw"])]
    index_sanity_check: bool,

    /// Check each index against its log without printing its entries
    #[arg(long, conflicts_with_all = ["json", "raw"])]
    verify_index_only: bool,

    /// Accepted, and not needed
    #[arg(long, value_name = "BYTES")]
    max_message_size: Option<u64>,

    /// Kafka's StringDecoder, IntegerDecoder or LongDecoder
    #[arg(long, value_name = "CLASS", value_parser = parse_class, conflicts_with_all = ["json", "raw"])]
    key_decoder_class: Option<DecoderClass>,

    /// The same for values
    #[arg(long, value_name = "CLASS", value_parser = parse_class, conflicts_with_all = ["json", "raw"])]
    value_decoder_class: Option<DecoderClass>,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let paths = [&args.tool.files[..], &args.paths].concat();
    let disk = args.read.disk();
    let mut out = stdout(&disk);
    let as_tool = args.tool != ToolArgs::default() && !args.output.json && !args.output.raw;
    let damaged = match as_tool {
        true => compat::run(&paths, &disk, &args.tool_options()?, &mut out, &mut io::stderr())?,
        false => run_own(&args, &paths, &disk, &mut out)?,
    };
    out.flush()?;
    Ok(if damaged { Outcome::Findings } else { Outcome::Clean })
}

/// Returns whether damaged bytes were skipped.
fn run_own(args: &Args, paths: &[PathBuf], disk: &Disk, out: &mut dyn Write) -> Result<bool> {
    let options = args.options(disk.options().decompressed_cap)?;
    let topics = InputArgs { now: None, topic: args.choice.topic.clone(), read: args.read.clone() }
        .topics()?;
    let mut messages = io::stderr();
    let mut sink = Sink::new(out, &mut messages, args.choice.limit);
    dump::run(paths, disk, &ingest::Options { topics, ..Default::default() }, &options, &mut sink)?;
    let tally = sink.tally;
    if tally.withheld > 0 {
        out.flush()?;
        let values = count(tally.withheld, "value");
        return Err(Error::new(format_args!("{values} of the metadata log cannot be shown raw"))
            .with_help(
                "They can hold credentials. Add --show-secrets, or leave out --raw to see them \
                 decoded.",
            ));
    }
    Ok(tally.faults > 0)
}

/// Standard output, without the search for line breaks that Rust's own handle makes on each write.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn stdout(disk: &Disk) -> io::BufWriter<Box<dyn Write + '_>> {
    #[cfg(unix)]
    if let Ok(descriptor) = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned() {
        let file = std::fs::File::from(descriptor);
        #[cfg(target_os = "linux")]
        let file = dump::Pipe::new(file, disk);
        return io::BufWriter::new(Box::new(file));
    }
    io::BufWriter::new(Box::new(io::stdout()))
}

impl Args {
    fn options(&self, decompressed_cap: usize) -> Result<dump::Options> {
        let (choice, form) = (&self.choice, self.output.form());
        let is_text = matches!(form, Form::Text { .. });
        Ok(dump::Options {
            control: choice.control || choice.batches || (is_text && !choice.read_committed),
            form,
            batches: choice.batches,
            filter: choice.filter()?,
            tail: choice.tail,
            read_committed: choice.read_committed,
            decoder: self.decoder.topic(),
            show_secrets: self.output.show_secrets,
            decompressed_cap,
        })
    }

    fn tool_options(&self) -> Result<compat::Options> {
        if self.choice != ChoiceArgs::default() {
            return Err(Error::new("kafka-dump-log's lines cannot be filtered").with_help(
                "Leave out that tool's flags, as in `klogscan dump FILE --tail 10`, or add --json.",
            ));
        }
        let (tool, decoder) = (&self.tool, self.decoder.topic());
        let print_data_log = tool.print_data_log
            || decoder.is_some()
            || tool.key_decoder_class.or(tool.value_decoder_class).is_some();
        Ok(compat::Options {
            print_data_log,
            deep_iteration: tool.deep_iteration || print_data_log,
            skip_record_metadata: tool.skip_record_metadata,
            index_sanity_check: tool.index_sanity_check,
            verify_index_only: tool.verify_index_only,
            // Kafka's default is the largest int, and giving it is the same as not.
            max_bytes: tool.max_bytes.filter(|bytes| *bytes != i32::MAX as u64),
            decoder,
            key_class: tool.key_decoder_class.unwrap_or_default(),
            value_class: tool.value_decoder_class.unwrap_or_default(),
            show_secrets: self.output.show_secrets,
            escaped: io::stdout().is_terminal(),
        })
    }
}

impl OutputArgs {
    fn form(&self) -> Form {
        let on_terminal = io::stdout().is_terminal();
        if self.json {
            Form::Json
        } else if self.raw {
            let typed = self.delimiter.as_deref().unwrap_or("\n");
            let delimiter = typed.replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\0", "\0");
            Form::Raw { delimiter: delimiter.into_bytes(), escaped: on_terminal }
        } else {
            Form::Text {
                longest_bytes: if on_terminal && !self.full {
                    LONGEST_ON_TERMINAL
                } else {
                    usize::MAX
                },
            }
        }
    }
}

impl ChoiceArgs {
    fn filter(&self) -> Result<Filter> {
        let range = |from: Option<i64>, to: Option<i64>, flags: &str| {
            let range = from.unwrap_or(i64::MIN)..=to.unwrap_or(i64::MAX);
            let backwards = || Error::new(flags).with_help("Swap them. Both ends are included.");
            Some(range).filter(|range| !range.is_empty()).ok_or_else(backwards)
        };
        let (from, to) = (self.offset.or(self.from_offset), self.offset.or(self.to_offset));
        let text_keys = self.key.iter().map(|key| key.as_bytes().to_vec());
        Ok(Filter {
            offsets: range(from, to, "--from-offset is after --to-offset")?,
            times_ms: range(self.since, self.until, "--since is after --until")?,
            keys: text_keys.chain(self.key_base64.iter().map(|key| key.to_vec())).collect(),
            producer_ids: self.producer_id.clone(),
        })
    }
}

impl DecoderArgs {
    fn topic(&self) -> Option<InternalTopic> {
        [
            (self.offsets_decoder, InternalTopic::ConsumerOffsets),
            (self.transaction_log_decoder, InternalTopic::TransactionState),
            (self.cluster_metadata_decoder, InternalTopic::ClusterMetadata),
            (self.share_group_state_decoder, InternalTopic::ShareGroupState),
            (self.remote_log_metadata_decoder, InternalTopic::RemoteLogMetadata),
        ]
        .into_iter()
        .find_map(|(is_given, topic)| is_given.then_some(topic))
    }
}

fn parse_base64(text: &str) -> Result<Box<[u8]>, String> {
    let bytes =
        BASE64_STANDARD.decode(text).map_err(|_| "write it in base64, as --json shows it")?;
    Ok(bytes.into())
}

fn parse_class(name: &str) -> Result<DecoderClass, String> {
    match name.rsplit('.').next() {
        Some("StringDecoder") => Ok(DecoderClass::String),
        Some("IntegerDecoder") => Ok(DecoderClass::Integer),
        Some("LongDecoder") => Ok(DecoderClass::Long),
        _ => {
            Err("klogscan runs no Java; pipe `klogscan dump --raw` or `--json` to a decoder".into())
        }
    }
}
