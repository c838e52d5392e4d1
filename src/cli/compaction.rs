//! `klogscan compaction`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::input::{InputArgs, with_progress};
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::{Error, Result};
use crate::base::input::TextInput;
use crate::base::units::{MIB, parse_size};
use crate::commands::compaction;
use crate::commands::compaction::keys::{AskedKey, KeySet};
use crate::findings::{Conclusion, Unchecked};
use crate::ingest;
use crate::ingest::replay::has_files;
use crate::ingest::schemas::Schemas;
use crate::ingest::transactions::{self, Search};
use crate::model::Depth;
use crate::source::{Disk, Mount};
use crate::state::Inputs;

const EXAMPLES: &str = "Examples:
  klogscan compaction /var/lib/kafka/data
  klogscan compaction /var/lib/kafka/data/profiles-0 --set min.cleanable.dirty.ratio=0.1
  klogscan compaction /var/lib/kafka/data --topic profiles --key user-0007 --fail-on warning
  klogscan compaction broker-1 broker-2 broker-3 --key-file erased.txt --markdown --all
  klogscan compaction /var/lib/kafka/data --depth edges";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("followed").conflicts_with_all(["depth", "surviving_offsets"]))]
pub struct Args {
    /// Partitions, log directories, archives or bundles
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Follow this key, to show whether its values are erased (repeatable)
    ///
    /// It matches a key with these bytes, a key that decodes to it, and a key with it as one field.
    #[arg(long, value_name = "TEXT", group = "followed", allow_hyphen_values = true)]
    key: Vec<String>,

    /// Follow every key in this file, or in - (one on each line, up to 64 MiB)
    #[arg(long, visible_alias = "keys", value_name = "FILE", group = "followed")]
    key_file: Option<PathBuf>,

    /// Follow a binary key, given in hexadecimal
    #[arg(long, value_name = "HEX", group = "followed")]
    key_hex: Option<String>,

    /// Follow a binary key, given in base64
    #[arg(long, value_name = "BASE64", group = "followed")]
    key_base64: Option<String>,

    /// Decode keys with this .avsc, .proto, descriptor set or registry export (repeatable)
    ///
    /// Without it, schemas come from the _schemas topic in the input or beside the partition.
    #[arg(long, value_name = "FILE", requires = "followed")]
    schema: Vec<PathBuf>,

    /// Hold keys in this much memory; more keys take more reads, and far more give an estimate
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = "256MiB")]
    key_memory: u64,

    /// Take this as the cleaner's checkpoint, for a partition that was copied without it
    #[arg(long, value_name = "OFFSET", value_parser = clap::value_parser!(i64).range(0..))]
    first_dirty_offset: Option<i64>,

    /// Add every offset that is left after the next cleaning to the JSON
    #[arg(long, requires = "json")]
    surviving_offsets: bool,

    /// How closely to read: below records, only the cleaner's choice is reported [default: records]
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
    let asked = args.followed()?;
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
    let keys =
        (!asked.is_empty()).then(|| key_set(asked, &disk, &case, &args.schema)).transpose()?;
    let options = compaction::Options {
        records: args.depth.is_none_or(|depth| depth == Depth::Records),
        keys,
        key_bytes: args.key_memory,
        first_dirty_offset: args.first_dirty_offset,
        list_survivors: args.surviving_offsets,
        every_log: !args.input.topic.is_empty(),
    };
    let (mut report, findings) =
        with_progress(&disk, || compaction::report(&disk, &case, &options));
    let conclusion =
        Conclusion::of(&case, &case.nodes(), findings).with_unchecked(report.unchecked.clone());
    if let Some(keys) = &options.keys {
        require_searched(&case, &report, &conclusion)?;
        report.add_proofs(keys, &conclusion);
    }
    args.output.finish(&report, &conclusion, FailOn::Never, |doc| match options.keys {
        Some(_) => compaction::key_view::draw(doc, &report, conclusion.findings()),
        None => compaction::view::draw(doc, &report, conclusion.findings()),
    })
}

impl Args {
    /// The keys to follow.
    fn followed(&self) -> Result<Vec<AskedKey>> {
        let binary = |typed: &String, bytes: Option<Vec<u8>>, form: &str| {
            let bytes =
                bytes.ok_or_else(|| Error::new(format_args!("the key `{typed}` is not {form}")))?;
            Ok(vec![AskedKey { typed: typed.clone(), bytes, is_text: false }])
        };
        let mut texts = match (&self.key_file, &self.key_hex, &self.key_base64) {
            (Some(path), ..) => read_keys(path)?,
            (_, Some(hex), _) => {
                return binary(hex, from_hex(hex), "an even number of hexadecimal digits");
            }
            (.., Some(base64)) => {
                return binary(base64, BASE64_STANDARD.decode(base64).ok(), "base64");
            }
            _ => self.key.clone(),
        };
        let mut seen = HashSet::new();
        texts.retain(|text| seen.insert(text.clone()));
        let key =
            |typed: String| AskedKey { bytes: typed.clone().into_bytes(), typed, is_text: true };
        Ok(texts.into_iter().map(key).collect())
    }
}

/// A key that is misread would be reported as absent, so a line that may be a row of a table is refused.
fn read_keys(path: &Path) -> Result<Vec<String>> {
    const FORM: &str =
        "Write one key on each line, in a single column. Give any other key with --key.";
    let TextInput { name, text, .. } = TextInput::read(path, 64 * MIB, FORM)?;
    let mut keys = Vec::new();
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let line = line.trim().trim_end_matches([',', ';']);
        let quoted = line
            .strip_prefix('"')
            .and_then(|it| it.strip_suffix('"'))
            .filter(|it| !it.contains('"'));
        if quoted.is_none() && !line.starts_with(['{', '[']) && line.contains([',', ';', '\t']) {
            return Err(Error::new(format_args!("line {number} of {name} has several columns"))
                .with_help(FORM));
        }
        keys.extend(Some(quoted.unwrap_or(line).to_owned()).filter(|key| !key.is_empty()));
    }
    match keys.is_empty() {
        true => Err(Error::new(format_args!("{name} has no keys")).with_help(FORM)),
        false => Ok(keys),
    }
}

/// Indexes the keys, with the schemas of `files` and of every `_schemas` partition of the case.
fn key_set(asked: Vec<AskedKey>, disk: &Disk, case: &Inputs, files: &[PathBuf]) -> Result<KeySet> {
    let mut schemas = Schemas::from_paths(disk, files)?;
    let brokers = case.captures.iter().filter(|it| has_files(it)).flat_map(|it| &it.brokers);
    for dir in brokers.flat_map(|broker| &broker.dirs) {
        schemas.add_log_dir(&Mount::of(disk, dir), Path::new(&dir.path));
    }
    KeySet::new(asked, schemas.registry)
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.trim_start_matches("0x").chars().filter(|c| !matches!(c, ' ' | ':' | '-'));
    let digits: Vec<u32> = digits.map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let (pairs, []) = digits.as_chunks() else { return None };
    Some(pairs.iter().map(|[high, low]| (high * 16 + low) as u8).collect())
}

/// A key that was not looked for must not pass for one that is gone.
fn require_searched(
    case: &Inputs,
    report: &compaction::Report,
    conclusion: &Conclusion,
) -> Result<()> {
    if !case.captures.iter().all(has_files) {
        return Err(Error::new("a bundle or a listing has no keys to search")
            .with_help("Give the partition's directory, or an archive of it."));
    }
    if report.partitions.len() + report.searched == 0
        && !conclusion.unchecked().iter().any(Unchecked::is_gap)
    {
        return Err(Error::new("the input has only Kafka's own topics, so none was searched")
            .with_help("Name the topic with --topic, or give the partition's directory."));
    }
    Ok(())
}
