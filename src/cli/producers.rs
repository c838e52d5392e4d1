//! `klogscan producers`.

use std::path::PathBuf;

use super::input::{InputArgs, with_progress};
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::Result;
use crate::commands::producers;
use crate::ingest::Options;
use crate::model::Depth;

const EXAMPLES: &str = "Examples:
  klogscan producers /var/lib/kafka/data/payments-7
  klogscan producers /var/lib/kafka/data --fail-on warning
  klogscan producers copy-of-data --now newest --topic 'payments*' --all";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Partitions, log directories or archives
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// How closely to read [default: batches if that is quick, else edges]
    ///
    /// edges reads the newest producer snapshot and the batches after it, which gives open
    /// transactions and producer ids. batches adds aborted transactions and sequence gaps.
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
    let disk = args.input.read.disk();
    let options = Options { depth: Some(Depth::Edges), needs_files: true, ..Options::default() };
    let case = args.input.load(&disk, &args.paths, options, args.settings.load()?)?;
    args.input.require_match(&case)?;
    let (report, conclusion) = with_progress(&disk, || producers::report(&disk, &case, args.depth));
    args.output.finish(&report, &conclusion, FailOn::Never, |doc| {
        producers::view::draw(doc, &report, conclusion.findings())
    })
}
