//! `klogscan scan`.

use std::io::{self, Write};
use std::path::PathBuf;

use super::html;
use super::input::InputArgs;
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::Result;
use crate::base::units::parse_time;
use crate::commands::scan::view::View;
use crate::commands::{evidence, scan};
use crate::doc::html::Masthead;
use crate::findings::Conclusion;
use crate::findings::cluster;
use crate::findings::overview::Overview;
use crate::ingest::transactions::{self, Search};
use crate::ingest::{Groups, Options};
use crate::model::Depth;
use crate::state::cluster::{CapturesByBroker, Clusters, Comparison};
use crate::state::outcome::Question;

/// When `--topic` leaves no more partitions than this, they are listed without being asked for.
const FEW_PARTITIONS: usize = 50;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  klogscan /var/lib/kafka/data/orders-0
  klogscan /var/lib/kafka/data --topic 'orders*' --config server.properties
  klogscan /var/lib/kafka/data/orders-0 --set retention.ms=1h
  klogscan support-case.tar.gz --html report.html
  klogscan broker-*.klogscan --json")]
pub struct Args {
    /// A segment, a partition or log directory, a folder above them, an archive, a bundle, a
    /// broker's log, a config file, pasted output such as `ls -l`, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// How closely to read [default: batches if that is quick, else edges]
    #[arg(long)]
    depth: Option<Depth>,

    /// Also say when the record at this offset will be deleted
    #[arg(long, value_name = "N", conflicts_with = "time", value_parser = clap::value_parser!(i64).range(0..))]
    offset: Option<i64>,

    /// Also say when the first record at or after this time will be deleted
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    time: Option<i64>,

    /// List every partition of a log directory
    #[arg(long)]
    partitions: bool,

    #[command(flatten)]
    settings: SettingsArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    output: OutputArgs,

    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,

    /// Print metrics for node_exporter's textfile collector
    #[arg(long, conflicts_with_all = ["json", "markdown", "quiet"], help_heading = "Output")]
    prometheus: bool,
}

/// What `--json` prints.
#[derive(serde::Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    report: &'a Overview<'a>,
    #[serde(flatten)]
    comparison: &'a Comparison<'a>,
    #[serde(flatten)]
    evidence: &'a evidence::Report<'a>,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let disk = args.input.read.disk();
    let options = Options {
        depth: args.depth,
        groups: Groups::Always,
        accepts_no_data: true,
        ..Options::default()
    };
    let mut case = args.input.load(&disk, &args.paths, options, args.settings.load()?)?;
    args.input.require_match(&case)?;
    transactions::add(&disk, &mut case.captures, Search::AtScanDepth);
    let looks = CapturesByBroker::of(case.nodes());
    let question = args.offset.map(Question::Offset).or(args.time.map(Question::Time));
    let (mut report, lags, unchecked) = super::overview::report(&case, &looks.latest, question);
    let clusters = Clusters::of(&looks.latest);
    let restarts: Vec<_> = clusters.0.iter().map(|cluster| cluster.restart(&|_| None)).collect();
    let comparison = Comparison::of(&clusters, &restarts, &lags).with_growth(&looks);
    cluster::add(report.findings.to_mut(), &clusters, &restarts);
    let evidence = evidence::Report::new(&case);
    evidence.add_findings(report.findings.to_mut());
    let conclusion = Conclusion::of(&case, &looks.latest, report.findings.into_owned())
        .with_unchecked(unchecked)
        .with_unchecked(evidence.unchecked(false))
        .with_unchecked(cluster::unchecked(&clusters));
    let report = Overview { findings: conclusion.findings().into(), ..report };

    if let Some(path) = &args.html {
        let subject = html::subject(&args.paths, "standard input");
        let masthead = Masthead { command: "scan", subject, stamp: scan::page::stamp(&report) };
        html::write(path, &masthead, &conclusion, |doc| {
            evidence.draw(doc, &report.findings, |doc| scan::page::draw(doc, &report, &comparison))
        })?;
    }
    if args.prometheus {
        let printed = io::stdout().write_all(scan::prometheus::metrics(&report, &lags).as_bytes());
        return args.output.outcome(printed.map_err(Into::into), &conclusion, FailOn::Never);
    }
    let narrowed = !args.input.topic.is_empty() && report.partitions.len() <= FEW_PARTITIONS;
    let view = View { partitions: args.partitions || narrowed, all: args.output.all };
    let document = Document { report: &report, comparison: &comparison, evidence: &evidence };
    args.output.finish(&document, &conclusion, FailOn::Never, |doc| {
        if args.partitions {
            doc.budget(usize::MAX);
        }
        evidence.draw(doc, &report.findings, |doc| {
            scan::cluster::draw(doc, &comparison, conclusion.findings(), view);
            scan::view::draw(doc, &report, view);
        });
    })
}
