//! `klogscan compaction`.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::input::{InputArgs, with_progress};
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::{Error, Result};
use crate::base::units::parse_size;
use crate::commands::compaction;
use crate::findings::Conclusion;
use crate::ingest;
use crate::ingest::replay::has_files;
use crate::ingest::transactions::{self, Search};
use crate::model::Depth;
use crate::state::Inputs;

const EXAMPLES: &str = "Examples:
  klogscan compaction /var/lib/kafka/data
  klogscan compaction /var/lib/kafka/data/profiles-0 --set min.cleanable.dirty.ratio=0.1
  klogscan compaction /var/lib/kafka/data --topic profiles --key user-0007 --fail-on warning
  klogscan compaction /var/lib/kafka/data --depth edges";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("followed").conflicts_with_all(["depth", "surviving_offsets"]))]
pub struct Args {
    /// Partitions, log directories, archives or bundles
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Follow this key, to show whether its values are gone
    #[arg(long, value_name = "TEXT", group = "followed", allow_hyphen_values = true)]
    key: Option<String>,

    /// Follow a binary key, given in hexadecimal
    #[arg(long, value_name = "HEX", group = "followed")]
    key_hex: Option<String>,

    /// Follow a binary key, given in base64
    #[arg(long, value_name = "BASE64", group = "followed")]
    key_base64: Option<String>,

    /// Hold keys in this much memory; more keys take more reads, and far more give an estimate
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = "256MiB")]
    key_memory: u64,

    /// Take this as the cleaner's checkpoint, for a partition that was copied without it
    #[arg(long, value_name = "OFFSET", value_parser = clap::value_parser!(i64).range(0..))]
    first_dirty_offset: Option<i64>,

    /// Add every offset that is left after the cleaner's turn to the JSON
    #[arg(long, requires = "json")]
    surviving_offsets: bool,

    /// How closely to read: short of records, only the cleaner's choice is told [default: records]
    #[arg(long)]
    depth: Option<Depth>,

    #[command(flatten)]
    settings: SettingsArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let (typed, key) = args.followed()?.unzip();
    let disk = args.input.read.disk();
    let read = ingest::Options {
        depth: Some(Depth::Edges),
        needs_files: true,
        groups: ingest::Groups::Always,
        ..Default::default()
    };
    let mut case = args.input.load(&disk, &args.paths, read, args.settings.load()?)?;
    args.input.require_match(&case)?;
    with_progress(&disk, || transactions::add(&disk, &mut case.captures, Search::Complete));
    let options = compaction::Options {
        records: args.depth.is_none_or(|depth| depth == Depth::Records),
        key,
        key_bytes: args.key_memory,
        first_dirty_offset: args.first_dirty_offset,
        list_survivors: args.surviving_offsets,
        every_log: !args.input.topic.is_empty(),
    };
    let (report, findings) = with_progress(&disk, || compaction::report(&disk, &case, &options));
    if typed.is_some() {
        require_searched(&case, &report)?;
    }
    let conclusion = Conclusion::of(&case, &case.nodes(), findings);
    args.output.finish(&report, &conclusion, FailOn::Never, |doc| {
        compaction::view::draw(doc, &report, conclusion.findings(), typed)
    })
}

impl Args {
    /// The key to follow, as typed and as bytes.
    fn followed(&self) -> Result<Option<(&str, Vec<u8>)>> {
        let (typed, bytes, form) = match (&self.key, &self.key_hex, &self.key_base64) {
            (Some(text), ..) => (text, Some(text.clone().into_bytes()), "text"),
            (_, Some(hex), _) => (hex, from_hex(hex), "an even number of hexadecimal digits"),
            (.., Some(base64)) => (base64, BASE64_STANDARD.decode(base64).ok(), "base64"),
            _ => return Ok(None),
        };
        let bytes =
            bytes.ok_or_else(|| Error::new(format_args!("the key `{typed}` is not {form}")))?;
        Ok(Some((typed, bytes)))
    }
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.trim_start_matches("0x").chars().filter(|c| !matches!(c, ' ' | ':' | '-'));
    let digits: Vec<u32> = digits.map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let (pairs, []) = digits.as_chunks() else { return None };
    Some(pairs.iter().map(|[high, low]| (high * 16 + low) as u8).collect())
}

/// A key that was not looked for must not pass for one that is gone.
fn require_searched(case: &Inputs, report: &compaction::Report) -> Result<()> {
    if !case.captures.iter().all(has_files) {
        return Err(Error::new("a bundle or a listing has no keys to search")
            .with_help("Give the partition's directory, or an archive of it."));
    }
    if report.partitions.is_empty() {
        return Err(Error::new("no partition here is known to be compacted, so none was searched")
            .with_help("Name the topic with --topic, or give the partition's directory."));
    }
    Ok(())
}
