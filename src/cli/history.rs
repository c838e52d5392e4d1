//! `klogscan history`.

use std::path::PathBuf;

use rayon::prelude::*;

use super::html;
use super::input::{InputArgs, with_progress};
use super::output::{FailOn, Outcome, OutputArgs};
use crate::base::error::{Error, Result};
use crate::base::units::{HOUR, MINUTE, Moment};
use crate::commands::history::{self, Question, Report, view};
use crate::doc::html::Masthead;
use crate::findings::cluster::{lost_metadata, rejoin};
use crate::findings::{Conclusion, Finding};
use crate::ingest::{Options, journal};
use crate::model::Depth;
use crate::settings::Settings;
use crate::state::cluster::{Cluster, Clusters};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  klogscan history /var/lib/kafka/data /opt/kafka/logs --topic orders
  klogscan history support-case.tar.gz --since 2026-03-02T09:00 --html timeline.html
  kubectl logs kafka-0 | klogscan history -")]
pub struct Args {
    /// Log directories and brokers' logs, or folders, archives and bundles that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Only events at or after this time: RFC 3339, epoch ms, or an age such as 2h
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    since: Option<Moment>,

    /// Only events at or before this time
    #[arg(long, value_name = "TIME", value_parser = Moment::parse)]
    until: Option<Moment>,

    /// The time zone of logs that do not show theirs, as in +02:00
    #[arg(long, value_name = "OFFSET", value_parser = parse_offset, allow_hyphen_values = true)]
    utc_offset: Option<i64>,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    output: OutputArgs,

    /// Also write the timeline as one self-contained page
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let disk = args.input.read.disk();
    let options = Options {
        depth: Some(Depth::Edges),
        topics: args.input.topics()?,
        needs_files: true,
        events: true,
        accepts_no_data: true,
        ..Options::default()
    };
    let mut case = args.input.load(&disk, &args.paths, options.clone(), Settings::default())?;
    let [since, until] = [args.since, args.until].map(|it| Some(it?.at(case.now_ms())));
    let period = since.unwrap_or(i64::MIN)..=until.unwrap_or(i64::MAX);
    if period.is_empty() {
        return Err(Error::new("--since is later than --until"));
    }
    let epochs = with_progress(&disk, || {
        journal::add(&disk, &mut case.captures, &options);
        let brokers = case.captures.iter().flat_map(|capture| &capture.brokers);
        let partitions: Vec<_> =
            brokers.flat_map(|it| it.partitions()).filter(|it| !it.1.is_metadata_log()).collect();
        partitions
            .par_iter()
            .flat_map_iter(|(_, partition)| journal::epochs(&disk, partition))
            .collect()
    });
    let zones = history::settle_zones(&mut case.captures, args.utc_offset);
    let nodes = case.nodes();
    let mut found: Vec<Finding> = Clusters::of(&nodes).0.iter().flat_map(coming_losses).collect();
    Finding::sort(&mut found);
    let topics = args.input.topic.iter().map(|glob| glob.glob()).collect();
    let report = Report::new(&case, &nodes, epochs, &zones, &found, &Question { period, topics });
    let conclusion = Conclusion::of(&case, &nodes, found).with_unchecked(report.unchecked.clone());
    if let Some(path) = &args.html {
        let subject = html::subject(&args.paths, "standard input");
        let masthead =
            Masthead { command: "history", subject, stamp: "Times are in UTC".to_owned() };
        html::write(path, &masthead, &conclusion, |doc| {
            view::draw(doc, &report, conclusion.findings(), true)
        })?;
    }
    args.output.finish(&report, &conclusion, FailOn::Never, |doc| {
        view::draw(doc, &report, conclusion.findings(), false)
    })
}

/// The findings on records that the next start of a broker deletes or sets aside.
fn coming_losses(cluster: &Cluster<'_>) -> Vec<Finding> {
    match lost_metadata::find(cluster) {
        Some(lost) => vec![lost],
        None => rejoin::find(cluster, &cluster.restart(&|_| None)),
    }
}

fn parse_offset(text: &str) -> Result<i64, String> {
    let form = crate::base::pattern!(r"^(?:UTC)?([+-]?)(0?\d|1[0-4])(?::?([0-5]\d))?$");
    let parts =
        form.captures(text).ok_or("give hours and minutes from UTC, as in +02:00 or -08:00")?;
    let number =
        |index| parts.get(index).and_then(|it| it.as_str().parse::<i64>().ok()).unwrap_or(0);
    Ok((number(2) * HOUR + number(3) * MINUTE) * if &parts[1] == "-" { -1 } else { 1 })
}
