//! `klogscan simulate`.

pub mod scenario_args;

use std::path::PathBuf;

use self::scenario_args::{ScenarioArgs, announce, overlay};
use super::html;
use super::output::{FailOn, Outcome, OutputArgs};
use crate::base::error::Result;
use crate::base::units::duration;
use crate::commands::simulate;
use crate::doc::html::Masthead;
use crate::findings::Conclusion;
use crate::sim::{Effort, NoFiles, input, play};

#[derive(Debug, clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Examples:
  klogscan simulate slow-topic
  klogscan simulate --duration 10d --every 1m --value-bytes 74 --set retention.ms=12h
  klogscan simulate slow-topic --change 3d:segment.ms=1h --outage 2d --outage-at 4d
  klogscan simulate orders.yaml --json

A scenario file is JSON or YAML:
  duration: 2h
  config: {retention.ms: 10m, segment.ms: 1h}
  traffic:
    - {every: 1m, value_bytes: 74}"
)]
pub struct Args {
    /// A JSON or YAML file, - for standard input, or the name of a preset
    scenario: Option<PathBuf>,

    /// The topic whose settings to take from --config
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    #[command(flatten)]
    flags: ScenarioArgs,

    /// Add a consumer that stops reading for this long, and count the records that it loses
    #[arg(long, value_name = "DURATION", help_heading = "Consumer")]
    outage: Option<String>,

    /// When it stops [default: at the start]
    #[arg(long, value_name = "DURATION", help_heading = "Consumer")]
    outage_at: Option<String>,

    /// How many records it can read in a second [default: any number]
    #[arg(long, value_name = "COUNT", help_heading = "Consumer")]
    read_rate: Option<String>,

    #[command(flatten)]
    output: OutputArgs,

    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let mut root = args.flags.tree(args.scenario.as_deref())?;
    let consumer = [
        ("--outage", "down_for_ms", &args.outage),
        ("--outage-at", "down_from_ms", &args.outage_at),
        ("--read-rate", "records_per_second", &args.read_rate),
    ];
    overlay(consumer, |field, value| root.set_in_first("consumers", field, value));
    overlay([("--topic", "topic", &args.topic)], |field, value| root.set(field, value));
    args.flags.add_settings(&mut root)?;
    let (scenario, _) = input::read(&root)?;

    let effort = Effort::of(&scenario);
    announce(effort.batches, effort.time_ms(0.0));
    let report = play(&scenario, &mut NoFiles)?;
    let findings = report.findings();
    let conclusion = Conclusion::new(findings);
    let draw = |doc: &mut _| simulate::view::draw(doc, &report, conclusion.findings());
    if let Some(path) = &args.html {
        let subject = html::subject(&args.scenario, "a scenario");
        let stamp = format!("{} simulated", duration(report.duration_ms));
        html::write(path, &Masthead { command: "simulate", subject, stamp }, &conclusion, draw)?;
    }
    args.output.finish(&report, &conclusion, FailOn::Never, draw)
}
