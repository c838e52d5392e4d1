//! `klogscan diff`.

use std::path::PathBuf;

use super::input::{InputArgs, with_progress};
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::Result;
use crate::base::units::parse_size;
use crate::commands::diff;
use crate::findings::Conclusion;
use crate::ingest::Options;
use crate::model::Depth;

const EXAMPLES: &str = "Examples:
  klogscan diff broker1/orders-0 broker2/orders-0 broker3/orders-0
  klogscan diff /mnt/broker1/data /mnt/broker2/data --topic 'orders*'
  klogscan diff /var/lib/kafka/data/orders-0 orders-0-from-broker2.tar.gz";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Replicas of one partition, or log directories or archives whose partitions are matched by name
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Hold the keys of unevenly compacted logs in this much memory; more keys take more reads
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = "256MiB")]
    key_memory: u64,

    #[command(flatten)]
    settings: SettingsArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let (disk, settings) = (args.input.read.disk(), args.settings.load()?);
    let options = Options { depth: Some(Depth::Edges), needs_files: true, ..Options::default() };
    let load = |paths| args.input.load(&disk, paths, options.clone(), settings.clone());
    // Read apart, the first path stays the first replica, and may be compared with itself.
    let (first, rest) = args.paths.split_at(1);
    let (mut case, others) = (load(first)?, load(rest)?);
    case.captures.extend(others.captures);
    args.input.require_match(&case)?;
    let (report, findings) = with_progress(&disk, || diff::report(&disk, &case, args.key_memory))?;
    let unchecked = diff::view::unchecked(&report, &findings);
    let conclusion = Conclusion::of(&case, &case.nodes(), findings)
        .with_unchecked(unchecked)
        .failing_on_errors();
    args.output.finish(&report, &conclusion, FailOn::Error, |doc| {
        diff::view::draw(doc, &report, conclusion.findings())
    })
}
