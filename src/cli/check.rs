//! `klogscan check`.

use std::path::PathBuf;

use super::input::{InputArgs, with_progress};
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::Result;
use crate::commands::check::view::draw;
use crate::commands::check::{Extent, Report};
use crate::commands::{check, evidence};
use crate::findings::Conclusion;
use crate::ingest::Options;
use crate::model::Depth;
use crate::state::cluster::Clusters;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  klogscan check /var/lib/kafka/data
  klogscan check /var/lib/kafka/data --startup --config server.properties
  klogscan check controller-0 broker-1 broker-2 broker-3
  klogscan check /var/lib/kafka/data/orders-0 --depth records --json")]
pub struct Args {
    /// A segment, a partition or log directory, a folder above them, an archive, or a broker's log
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Read only what the broker's next start would, which takes seconds on any disk
    #[arg(long, conflicts_with = "depth")]
    startup: bool,

    /// How closely to read. Segments that the next start recovers are always read in full
    #[arg(long, default_value = "batches")]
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
    let disk = args.input.read.disk();
    let extent = if args.startup { Extent::Startup } else { Extent::Depth(args.depth) };
    let options = Options {
        depth: Some(extent.depth()),
        needs_files: true,
        lists_only: true,
        accepts_no_data: true,
        ..Options::default()
    };
    let mut case = args.input.load(&disk, &args.paths, options, args.settings.load()?)?;
    args.input.require_match(&case)?;
    let audits = with_progress(&disk, || check::read(&disk, &mut case, extent));
    let nodes = case.nodes();
    let clusters = Clusters::of(&nodes);
    let mut report = with_progress(&disk, || Report::new(&disk, &case, &nodes, &clusters, audits));
    let evidence = evidence::Report::new(&case);
    evidence.add_findings(&mut report.findings);
    let conclusion = Conclusion::of(&case, &nodes, std::mem::take(&mut report.findings))
        .with_unchecked(std::mem::take(&mut report.unchecked))
        .with_unchecked(evidence.unchecked(true))
        .failing_on_errors();
    args.output.finish(&evidence.beside(&report), &conclusion, FailOn::Error, |doc| {
        evidence.draw(doc, conclusion.findings(), |doc| {
            draw(doc, &report, conclusion.findings(), args.output.all);
        });
    })
}
