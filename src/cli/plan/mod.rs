//! `klogscan plan`.

mod calculator;
mod flags;
mod interactive;
mod request;

use std::path::PathBuf;

use self::flags::Flags;
use super::input::InputArgs;
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::Result;
use crate::base::units::{parse_size, time};
use crate::commands::plan::{FreeReport, view};
use crate::doc::html::Masthead;
use crate::findings::Conclusion;
use crate::findings::action::Advisor;
use crate::ingest::{Groups, Options};
use crate::model::Depth;
use crate::state::Inputs;

const EXAMPLES: &str = "\
Examples:
  klogscan plan --set retention.ms=12h --rate 2MiB/s --partitions 9 --replicas 3 --brokers 3
  klogscan plan --rate 5MiB/s --deadline 30d --keep-at-least 5d --disk 4TiB
  klogscan plan /var/lib/kafka/data --growth 5%/month --headroom 30% --html plan.html
  klogscan plan --config topics/ --policy policy.yaml --fail-on error
  klogscan plan /var/lib/kafka/data --topic orders --set segment.ms=1h
  klogscan plan --from main/topics --to pr/topics --rates rates.txt --disk 2TiB --markdown
  klogscan plan /var/lib/kafka/data --free 400GiB
  klogscan plan --interactive";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Logs to measure rates from: directories, archives, bundles or listings
    #[arg(value_name = "PATH", conflicts_with_all = ["partitions", "replicas", "skew"])]
    paths: Vec<PathBuf>,

    /// Review a change: the folder or file of topic definitions as they are
    #[arg(long, value_name = "OLD", requires = "to")]
    from: Option<PathBuf>,

    /// Review a change: the definitions as they will be
    #[arg(long, value_name = "NEW", requires = "from")]
    to: Option<PathBuf>,

    /// List the ways to free this much space on the volume of PATH
    #[arg(long, value_name = "SIZE", value_parser = parse_size, requires = "paths")]
    #[arg(conflicts_with_all = ["from", "set", "explain", "html"])]
    free: Option<u64>,

    /// Open a calculator in the terminal, which prints its command when it closes
    #[arg(long, short, conflicts_with_all = ["paths", "from", "rates", "policy", "json", "markdown", "html"])]
    interactive: bool,

    #[command(flatten)]
    flags: Flags,

    #[command(flatten)]
    settings: SettingsArgs,

    #[command(flatten)]
    input: InputArgs,

    /// How much of PATH to read [default: batches if that is quick, else edges]
    #[arg(long)]
    depth: Option<Depth>,

    #[command(flatten)]
    output: OutputArgs,

    /// Show the arithmetic behind each figure
    #[arg(long)]
    explain: bool,

    /// Also write the plan as one page, to a new file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    if args.interactive {
        return interactive::run(&args);
    }
    let disk = args.input.read.disk();
    let (settings, given) = (args.settings.load()?, args.flags.given()?);
    let read = || {
        let options = Options {
            depth: args.depth,
            timelines: true,
            groups: Groups::Always,
            accepts_no_data: args.free.is_none(),
            ..Options::default()
        };
        let inputs = args.input.load(&disk, &args.paths, options, settings.clone())?;
        args.input.require_match(&inputs).map(|()| inputs)
    };
    let inputs = (!args.paths.is_empty()).then(read).transpose()?;
    // A PATH can be a config file.
    let settings = match &inputs {
        Some(inputs) if inputs.has_data() => inputs.settings.clone(),
        Some(inputs) => inputs.settings_alone()?.clone(),
        None => settings,
    };
    let inputs = inputs.filter(Inputs::has_data);
    let definitions = args.definitions(&settings)?;
    let mut report = match (&inputs, &definitions, args.free) {
        (Some(inputs), _, Some(bytes)) => return free_space(&args, inputs, bytes),
        (Some(inputs), Some(definitions), _) => args.review_disks(inputs, definitions, &given)?,
        (Some(inputs), None, _) => args.plan_disks(inputs, &given)?,
        (None, Some(definitions), _) => args.review_settings(definitions, &given)?,
        (None, None, _) => args.plan_settings(&settings, &given)?,
    };
    // A fix to a pull request is an edit to its new definitions.
    let settings = definitions.as_ref().map_or(&settings, |[_, new]| new);
    let nodes = inputs.as_ref().map(|it| it.nodes_under(settings)).unwrap_or_default();
    if let Some(others) = args.left_out(settings, &nodes)? {
        report.leave_out(others);
    }
    let deployed = definitions.as_ref().map(|[old, _]| old);
    let advisor = Advisor::new(&nodes).with_settings(settings).with_deployed(deployed);
    let conclusion = report.conclude(&advisor, |findings| match &inputs {
        Some(inputs) => Conclusion::of(inputs, &nodes, findings),
        None => Conclusion::new(findings),
    });
    if args.explain {
        report.explain();
    }
    if let Some(path) = &args.html {
        let files = args.paths.iter().chain(&args.to).chain(&args.settings.config);
        let subject = super::html::subject(files, "the given settings");
        let stamp = report.now_ms.map_or(String::new(), |now| format!("As of {}", time(now)));
        let masthead = Masthead { command: "plan", subject, stamp };
        super::html::write(path, &masthead, &conclusion, |doc| {
            view::page(doc, &report, &conclusion)
        })?;
    }
    args.output
        .finish(&report, &conclusion, FailOn::Never, |doc| view::plan(doc, &report, &conclusion))
}

fn free_space(args: &Args, inputs: &Inputs, bytes: u64) -> Result<Outcome> {
    let (report, conclusion) = FreeReport::of(inputs, bytes, &args.flags.goals())?;
    args.output
        .finish(&report, &conclusion, FailOn::Never, |doc| view::free(doc, &report, &conclusion))
}
