//! `klogscan salvage`.

use std::path::PathBuf;

use super::input::{InputArgs, with_progress};
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::Result;
use crate::commands::salvage;
use crate::commands::salvage::view::draw;
use crate::findings::Conclusion;
use crate::ingest::Options;
use crate::model::Depth;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  klogscan salvage /var/lib/kafka/data/orders-0 --dry-run
  klogscan salvage /var/lib/kafka/data/orders-0 /mnt/rescue
  klogscan salvage /var/lib/kafka/data /mnt/rescue --topic 'orders*' --json

The exit status is 1 if a file of a partition could not be read.")]
pub struct Args {
    /// A partition directory, a log directory, one segment, or an archive. It is never changed
    #[arg(value_name = "PATH")]
    path: PathBuf,

    /// A new or empty directory, which gets OUT/TOPIC-PARTITION for each partition
    #[arg(value_name = "OUT", required_unless_present = "dry_run")]
    out: Option<PathBuf>,

    /// Say what would be kept and lost, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,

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
    let options = Options {
        depth: Some(Depth::Batches),
        needs_files: true,
        lists_only: true,
        ..Options::default()
    };
    let case = args.input.load(&disk, &[args.path], options, args.settings.load()?)?;
    args.input.require_match(&case)?;
    let mut report =
        with_progress(&disk, || salvage::run(&disk, &case, args.out.as_deref(), args.dry_run))?;
    let conclusion = Conclusion::of(&case, &case.nodes(), std::mem::take(&mut report.findings));
    // A script may replace the original next, so a copy that lacks unread files must not pass.
    let lacks_files =
        conclusion.findings().iter().any(|it| it.gap.is_some() && it.partition.is_some());
    let fail_on = if lacks_files { FailOn::Error } else { FailOn::Never };
    args.output.finish(&report, &conclusion, fail_on, |doc| draw(doc, &report, &conclusion))
}
