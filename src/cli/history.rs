//! `klogscan history`.

use std::path::PathBuf;

use rayon::prelude::*;

use super::html;
use super::input::{InputArgs, with_progress};
use super::output::{FailOn, Outcome, OutputArgs};
use crate::base::error::{Error, Result};
use crate::base::units::{HOUR, MINUTE, parse_time};
use crate::commands::history::{self, Report, view};
use crate::doc::html::Masthead;
use crate::findings::Conclusion;
use crate::findings::cluster::lost_metadata;
use crate::ingest::{Options, journal};
use crate::model::Depth;
use crate::settings::Settings;
use crate::state::cluster::Clusters;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  klogscan history /var/lib/kafka/data /opt/kafka/logs --topic orders
  klogscan history support-case.tar.gz --since 2026-03-02T09:00 --html timeline.html
  kubectl logs kafka-0 | klogscan history -")]
pub struct Args {
    /// Log directories and brokers' logs, or folders, archives and bundles that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Only events at or after this time: RFC 3339, or epoch ms
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<i64>,

    /// Only events at or before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<i64>,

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
    let period = args.since.unwrap_or(i64::MIN)..=args.until.unwrap_or(i64::MAX);
    if period.is_empty() {
        return Err(Error::new("--since is later than --until"));
    }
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
    let report = Report::new(&case, epochs, &zones, &period);
    let nodes = case.nodes();
    let lost = Clusters::of(&nodes).0.iter().filter_map(lost_metadata::find).collect();
    let conclusion = Conclusion::of(&case, &nodes, lost).with_unchecked(report.unchecked.clone());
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

fn parse_offset(text: &str) -> Result<i64, String> {
    let form = crate::base::pattern!(r"^(?:UTC)?([+-]?)(0?\d|1[0-4])(?::?([0-5]\d))?$");
    let parts =
        form.captures(text).ok_or("give hours and minutes from UTC, as in +02:00 or -08:00")?;
    let number =
        |index| parts.get(index).and_then(|it| it.as_str().parse::<i64>().ok()).unwrap_or(0);
    Ok((number(2) * HOUR + number(3) * MINUTE) * if &parts[1] == "-" { -1 } else { 1 })
}
