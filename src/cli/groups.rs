//! `klogscan groups`.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};

use super::input::InputArgs;
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::{Error, Result};
use crate::base::input::TextInput;
use crate::base::text;
use crate::base::units::MIB;
use crate::commands::groups;
use crate::commands::groups::Filter;
use crate::ingest::offsets::find_next_records;
use crate::ingest::{Groups, Options};
use crate::model::offsets::Commit;
use crate::model::{Depth, Origin};
use crate::source::consumer_groups;

/// Enough for a million commits.
const LARGEST_OFFSETS_FILE: u64 = 256 * MIB;

const EXAMPLES: &str = "Examples:
  klogscan groups /var/lib/kafka/data
  klogscan groups /var/lib/kafka/data/orders-0 --set retention.ms=12h
  klogscan groups broker1/ broker2/ broker3/ --group 'billing*'
  kafka-consumer-groups.sh --describe --all-groups ... | klogscan groups data --offsets -";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Partitions, log directories, archives or bundles, of one broker or of several
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Take commits from the output of kafka-consumer-groups --describe, or - (repeatable)
    ///
    /// A group's offsets often live on another broker than its topics. These replace the disk's
    /// for the same group and partition.
    #[arg(long, value_name = "FILE")]
    offsets: Vec<PathBuf>,

    /// Only groups that match, as in 'billing*' (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = Glob::new)]
    group: Vec<Glob>,

    /// How closely to read the topics; __consumer_offsets is always read in full
    #[arg(long, default_value = "edges")]
    depth: Depth,

    #[command(flatten)]
    settings: SettingsArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let mut given = Vec::new();
    for path in &args.offsets {
        given.extend(read_offsets(path)?);
    }
    let disk = args.input.read.disk();
    let options = Options { depth: Some(args.depth), groups: Groups::Always, ..Options::default() };
    let mut case = args.input.load(&disk, &args.paths, options, args.settings.load()?)?;
    for capture in case.captures.iter_mut().filter(|c| c.origin == Origin::Directory) {
        find_next_records(&disk, &mut capture.brokers, &mut given);
    }
    let globs = (!args.group.is_empty()).then(|| GlobSet::new(&args.group)).transpose();
    let filter = Filter {
        groups: globs
            .map_err(|cause| Error::new(format_args!("--group is not usable: {cause}")))?,
        topics: args.input.topics()?,
    };
    let (report, conclusion) = groups::report(&case, &given, &filter);
    if report.groups.is_empty() && report.writers.is_empty() {
        args.input.require_match(&case)?;
        require_no_group(&args.group)?;
    }
    args.output.finish(&report, &conclusion, FailOn::Never, |doc| {
        groups::view::draw(doc, &report, conclusion.findings())
    })
}

fn require_no_group(globs: &[Glob]) -> Result<()> {
    if globs.is_empty() {
        return Ok(());
    }
    let globs = text::list(globs.iter().map(Glob::glob), 5);
    Err(Error::new(format_args!("no group here matches {globs}"))
        .with_help("If its offsets are on another broker, give them with --offsets."))
}

fn read_offsets(path: &Path) -> Result<Vec<Commit>> {
    let help = "--offsets takes the output of kafka-consumer-groups --describe.";
    let input = TextInput::read(path, LARGEST_OFFSETS_FILE, help)?;
    consumer_groups::parse(&input.name, input.text.as_bytes())
}
