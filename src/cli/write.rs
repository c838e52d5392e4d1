//! `klogscan write`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};

use super::output::{FailOn, Outcome, OutputArgs};
use super::simulate::scenario_args::{ScenarioArgs, TRAFFIC_FLAGS, announce, overlay};
use crate::base::error::{Error, Result};
use crate::base::units::clock_ms;
use crate::commands::write;
use crate::findings::Conclusion;
use crate::sim::input::Node;
use crate::sim::layout::FAULTS;
use crate::sim::writer::{Batches, Job, records};
use crate::sim::{input, writer};

#[derive(Debug, clap::Args)]
#[command(
    arg_required_else_help = true,
    override_usage = "klogscan write [OPTIONS] [SCENARIO]... <OUT>",
    after_help = "\
Examples:
  klogscan write slow-topic demo
  klogscan write orders.yaml payments.yaml data --log-dir
  klogscan write orders.yaml broken --running --fault torn-tail --fault stale-index --seed 7
  klogscan write big --duration 1d --every 1ms --value-bytes 1KiB --total-bytes 1GiB
  klogscan dump --json --control orders-0 | klogscan write --records - --topic orders copy

`klogscan simulate --help` shows a scenario file."
)]
pub struct Args {
    /// Scenarios (JSON or YAML files, - or presets), then the directory to make
    ///
    /// That directory must be missing or empty. Each partition is written to OUT/TOPIC-NUMBER, which is
    /// OUT/scenario-0 unless a topic is named. With --preset, --records or flags that describe the
    /// traffic, it is the only argument.
    #[arg(required = true, value_name = "SCENARIO... OUT")]
    paths: Vec<PathBuf>,

    /// The topic's name [default: scenario]
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// The topic's id, from kafka-topics --describe: a KRaft broker sets aside any other
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    topic_id: Option<String>,

    /// The number of the first partition [default: 0]
    #[arg(long, value_name = "NUMBER")]
    partition: Option<String>,

    /// How many partitions get the traffic [default: 1]
    #[arg(long, value_name = "COUNT")]
    partitions: Option<String>,

    /// Make OUT a whole log directory, with checkpoints and the marker of a clean shutdown
    #[arg(long)]
    log_dir: bool,

    /// Leave a log directory as a running or killed broker has it, with preallocated indexes
    #[arg(long)]
    running: bool,

    /// Make OUT a log directory whose meta.properties names this cluster
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    cluster_id: Option<String>,

    /// The node in meta.properties [default: 1]
    #[arg(long, value_name = "NUMBER")]
    node_id: Option<String>,

    /// Damage the first partition, at a place that --seed decides (repeatable)
    #[arg(long, value_name = "NAME", value_parser = fault_names(), value_delimiter = ',')]
    fault: Vec<String>,

    /// Write these records in place of traffic: the JSON Lines of `dump`, or - for standard input
    #[arg(long, value_name = "FILE", help_heading = "Records")]
    #[arg(conflicts_with_all = [TRAFFIC_FLAGS, "partitions", "change"])]
    records: Option<PathBuf>,

    /// Write each record to the partition that its line names
    #[arg(long, requires = "records", help_heading = "Records")]
    #[arg(conflicts_with_all = ["topic", "topic_id", "partition"])]
    keep_names: bool,

    /// Give the records new offsets, from 0 up
    #[arg(long, requires = "records", help_heading = "Records")]
    renumber: bool,

    #[command(flatten)]
    flags: ScenarioArgs,

    #[command(flatten)]
    output: OutputArgs,
}

fn fault_names() -> PossibleValuesParser {
    PossibleValuesParser::new(
        FAULTS.map(|(_, name, summary)| PossibleValue::new(name).help(summary)),
    )
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let (out, scenarios) = args.paths.split_last().expect("clap requires one path");
    let jobs = match scenarios {
        [] if args.records.is_none() && !args.flags.stand_alone() => {
            return Err(Error::new("write needs a scenario and then a directory to make")
                .with_help("For instance: klogscan write slow-topic demo"));
        }
        [] => vec![args.job(None)?],
        [_, _, ..] if args.records.is_some() => {
            return Err(Error::new("--records takes its settings from at most one scenario"));
        }
        _ => scenarios.iter().map(|path| args.job(Some(path))).collect::<Result<_>>()?,
    };
    let (batches, time_ms) = writer::estimate(&jobs);
    announce(batches, time_ms);
    report_size_limit_as_error();

    let report = writer::write(jobs, out)?;
    let findings = report.findings();
    let conclusion = Conclusion::new(findings);
    args.output.finish(&report, &conclusion, FailOn::Never, |doc| {
        write::view::written(doc, &report, conclusion.findings(), out, clock_ms());
    })
}

impl Args {
    fn job(&self, file: Option<&Path>) -> Result<Job<'static>> {
        let mut root = self.flags.tree(file)?;
        let switch = |on: bool| on.then(|| "true".to_owned());
        let flags = [
            ("--topic", "topic", &self.topic),
            ("--topic-id", "topic_id", &self.topic_id),
            ("--partition", "partition", &self.partition),
            ("--partitions", "partitions", &self.partitions),
            ("--log-dir", "log_dir", &switch(self.log_dir)),
            ("--running", "running", &switch(self.running)),
            ("--cluster-id", "cluster_id", &self.cluster_id),
            ("--node-id", "node_id", &self.node_id),
        ];
        overlay(flags, |field, value| root.set(field, value));
        self.fault.iter().for_each(|name| root.push("faults", Node::scalar("--fault", name)));
        if self.records.is_some() && !root.has("duration_ms") {
            root.set("duration_ms", Node::scalar("--records", 0));
        }
        self.flags.add_settings(&mut root)?;

        let (scenario, layout) = input::read(&root)?;
        let options = records::Options { keep_names: self.keep_names, renumber: self.renumber };
        let reader = self.records.as_ref().map(|path| records::Reader::open(path, options));
        let batches = reader.transpose()?.map(|reader| Box::new(reader) as Batches<'static>);
        Ok(Job { scenario, layout, batches })
    }
}

/// Passing `ulimit -f` then fails the write, which is cleaned up, and does not kill the process.
fn report_size_limit_as_error() {
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler, so no code runs in a signal's context.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}
