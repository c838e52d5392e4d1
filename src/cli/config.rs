//! `klogscan config`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::input::InputArgs;
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::{Error, Result};
use crate::base::text::{closest, list};
use crate::commands::config;
use crate::findings::{self, Conclusion, Finding, traps};
use crate::format::names::DirState;
use crate::ingest::Options;
use crate::model::Depth;
use crate::settings::{Report, Settings, is_internal};
use crate::state::BrokerView;

const EXAMPLES: &str = "Examples:
  klogscan config /var/lib/kafka/data/orders-0
  klogscan config /var/lib/kafka/data --config server.properties --topic 'orders*'
  klogscan config --config kafka.yaml --config topics/ --fail-on warning
  kafka-configs.sh --describe --all --topic orders ... | klogscan config --config -";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A partition, log directory, archive or bundle, for its metadata log, or a config file
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    settings: SettingsArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let settings = args.settings.load()?;
    let (report, conclusion) = if args.paths.is_empty() {
        of_files(&args, &settings)?
    } else {
        of_disks(&args, settings)?
    };
    args.output.finish(&report, &conclusion, FailOn::Never, |doc| {
        config::view::draw(doc, &report, conclusion.findings())
    })
}

fn of_files(args: &Args, settings: &Settings) -> Result<(Report, Conclusion)> {
    let mut names: BTreeSet<&str> = settings.topics().map(|(name, _)| name).collect();
    // A broker's file names no topic, yet governs any that is asked for.
    let any_topic = names.is_empty();
    let asked = args.input.topic.iter().map(|glob| glob.glob());
    names.extend(
        asked.filter(|name| {
            is_internal(name) || (any_topic && !name.contains(['*', '?', '[', '{']))
        }),
    );
    let report = Report::new(settings, None, &chosen(args, &names)?);
    let findings = [findings::settings::of(settings, None), traps_of(&report)].concat();
    Ok((report, Conclusion::of_settings(settings, findings)))
}

fn of_disks(args: &Args, settings: Settings) -> Result<(Report, Conclusion)> {
    let options =
        Options { depth: Some(Depth::Edges), accepts_no_data: true, ..Options::default() };
    let case = args.input.load(&args.input.read.disk(), &args.paths, options, settings)?;
    if !case.has_data() {
        return of_files(args, case.settings_alone()?);
    }
    let nodes = case.nodes();
    let wanted = chosen(args, &nodes.iter().flat_map(topics_of).collect())?;
    let (mut merged, mut findings) = (None::<Report>, Vec::new());
    for node in &nodes {
        let names: Vec<&str> =
            topics_of(node).into_iter().filter(|name| wanted.binary_search(name).is_ok()).collect();
        if names.is_empty() && !wanted.is_empty() {
            continue;
        }
        let report = Report::new(&node.settings, node.broker.node_id, &names);
        findings.extend(traps_of(&report));
        match &mut merged {
            Some(merged) => merged.merge(report),
            None => merged = Some(report),
        }
        findings.extend(findings::settings::of(&node.settings, node.broker.node_id));
    }
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert(finding.message.clone()));
    let report = merged.unwrap_or_else(|| Report::new(&case.settings, None, &[]));
    Ok((report, Conclusion::of(&case, &nodes, findings)))
}

fn traps_of(report: &Report) -> Vec<Finding> {
    report
        .topics
        .iter()
        .flat_map(|topic| traps::of_config(topic.name.as_deref(), &topic.config))
        .collect()
}

/// The topics of the partitions given. A whole log directory stands for the whole cluster.
fn topics_of<'a>(node: &'a BrokerView<'_>) -> BTreeSet<&'a str> {
    let live = node.broker.partitions().filter(|(_, partition)| partition.state == DirState::Live);
    let mut names: BTreeSet<&str> =
        live.filter_map(|(_, partition)| partition.topic.as_deref()).collect();
    if node.broker.dirs.iter().any(|dir| dir.whole) {
        names.extend(node.settings.topics().map(|(name, _)| name));
    }
    names
}

/// The names that `--topic` chooses, in order.
fn chosen<'a>(args: &Args, names: &BTreeSet<&'a str>) -> Result<Vec<&'a str>> {
    let globs = args.input.topics()?;
    let wanted = |name: &&str| globs.as_ref().is_none_or(|globs| globs.is_match(name));
    let chosen: Vec<&str> = names.iter().copied().filter(wanted).collect();
    let asked = || args.input.topic.iter().map(|glob| glob.glob());
    if !chosen.is_empty() || globs.is_none() {
        return Ok(chosen);
    }
    let help = match asked().find_map(|name| closest(name, names.iter().copied())) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => "Without --topic, klogscan lists the topics that it knows of.".to_owned(),
    };
    Err(Error::new(format_args!("no topic here matches {}", list(asked(), 5))).with_help(help))
}
