//! `klogscan plan`.

mod calculator;
mod flags;
mod interactive;

use std::path::{Path, PathBuf};

use self::flags::Flags;
use super::input::InputArgs;
use super::output::{FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::{Error, Result};
use crate::base::text::list;
use crate::base::units::{parse_size, time};
use crate::commands::plan::{FreeReport, Given, Report, Topic, Workload, view as render};
use crate::doc::html::Masthead;
use crate::findings::Conclusion;
use crate::findings::{Finding, scan};
use crate::ingest::{Groups, Options};
use crate::model::Depth;
use crate::settings::Settings;
use crate::state::groups::Commits;
use crate::state::{BrokerView, Inputs};

const EXAMPLES: &str = "\
Examples:
  klogscan plan --set retention.ms=12h --rate 2MiB/s --partitions 9 --replicas 3 --brokers 3
  klogscan plan --rate 5MiB/s --deadline 30d --keep-at-least 5d --disk 4TiB
  klogscan plan --config topics/ --deadline 30d --fail-on error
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

    /// Rank the ways to free this much space on the volume of PATH
    #[arg(long, value_name = "SIZE", value_parser = parse_size, requires = "paths")]
    #[arg(conflicts_with_all = ["from", "set", "explain", "html"])]
    free: Option<u64>,

    /// Open a calculator in the terminal, which prints its command on leaving
    #[arg(long, short, conflicts_with_all = ["paths", "from", "rates", "json", "markdown", "html"])]
    interactive: bool,

    #[command(flatten)]
    flags: Flags,

    #[command(flatten)]
    settings: SettingsArgs,

    #[command(flatten)]
    input: InputArgs,

    /// How closely to read PATH [default: batches if that is quick, else edges]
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
    let definitions = args.definitions(&settings)?;
    let read = || {
        let options = Options {
            depth: args.depth,
            timelines: true,
            groups: Groups::Always,
            ..Options::default()
        };
        let case = args.input.load(&disk, &args.paths, options, settings.clone())?;
        args.input.require_match(&case).map(|()| case)
    };
    let case = (!args.paths.is_empty()).then(read).transpose()?;
    let mut report = match (&case, definitions, args.free) {
        (Some(case), _, Some(bytes)) => return args.free_space(case, bytes),
        (Some(case), Some(definitions), _) => args.review_on_disks(case, &definitions, &given)?,
        (Some(case), None, _) => args.measure(case, &given)?,
        (None, Some(definitions), _) => args.review(&definitions, &given)?,
        (None, None, _) => args.on_paper(&settings, &given)?,
    };
    let conclusion = match &case {
        Some(case) => Conclusion::of(case, &case.nodes(), report.findings),
        None => Conclusion::new(report.findings),
    }
    .failing_on_errors();
    report.findings = conclusion.findings().to_vec();
    if args.explain {
        report.explain();
    }
    if let Some(path) = &args.html {
        let subject = super::html::subject(&args.paths, "settings on paper");
        let stamp = report.now_ms.map_or(String::new(), |now| format!("As of {}", time(now)));
        let masthead = Masthead { command: "plan", subject, stamp };
        super::html::write(path, &masthead, &conclusion, |doc| render::page::plan(doc, &report))?;
    }
    args.output.finish(&report, &conclusion, FailOn::Never, |doc| {
        render::plan(doc, &report, args.output.all)
    })
}

impl Args {
    /// The settings with `--from` added, and with `--to`.
    fn definitions(&self, settings: &Settings) -> Result<Option<[Settings; 2]>> {
        let with = |path: &Path| {
            let mut settings = settings.clone();
            // The first topic comes to an empty folder, and the last one leaves one.
            let is_empty = path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
            if is_empty { Ok(settings) } else { settings.read(path).map(|()| settings) }
        };
        let Some((old, new)) = self.from.as_deref().zip(self.to.as_deref()) else {
            return Ok(None);
        };
        let (old, new) = rayon::join(|| with(old), || with(new));
        Ok(Some([old?, new?]))
    }

    /// The topics that `settings` name and `--topic` lets through.
    fn named<'a>(&self, settings: &'a Settings) -> Result<Vec<Option<&'a str>>> {
        let globs = self.input.topics()?;
        let names = settings.topics().map(|(name, _)| name);
        Ok(names
            .filter(|name| globs.as_ref().is_none_or(|globs| globs.is_match(name)))
            .map(Some)
            .collect())
    }

    /// The topics to plan without a disk. If the settings name none, `--topic` or `--rates` may.
    fn workload(&self, settings: &Settings, given: &Given) -> Result<Workload> {
        let mut names = self.named(settings)?;
        let globs = || self.input.topic.iter().map(globset::Glob::glob);
        if names.is_empty() {
            let plain = globs().all(|glob| !glob.contains(['*', '?', '[', '{']));
            if !self.input.topic.is_empty() && (settings.topics().next().is_some() || !plain) {
                return Err(Error::new(format_args!(
                    "no topic in the settings matches {}",
                    list(globs(), 5)
                ))
                .with_help(
                    "`klogscan config --config FILE` lists the topics that a file defines.",
                ));
            }
            names = match self.input.topic.is_empty() {
                true => given.rates.names().map(Some).collect(),
                false => globs().map(Some).collect(),
            };
            names.sort_unstable();
            names.dedup();
        }
        Workload::defined(if names.is_empty() { &[None] } else { &names }, settings, given)
    }

    fn on_paper(&self, settings: &Settings, given: &Given) -> Result<Report> {
        let (workload, goals) = (self.workload(settings, given)?, self.flags.goals());
        let mut report = if workload.topics.iter().any(Topic::is_overridden) {
            Report::of_what_if(
                &self.workload(&settings.without_overrides(), given)?,
                &workload,
                &goals,
            )
        } else {
            Report::of(&workload, &goals)
        };
        report.findings.extend(settings.findings(None));
        Ok(report)
    }

    fn measure(&self, case: &Inputs, given: &Given) -> Result<Report> {
        let (nodes, goals) = (case.nodes(), self.flags.goals());
        let after = Workload::measured(&nodes, given)?;
        require_topics(&after)?;
        let mut report = if case.settings.has_overrides() {
            let today: Vec<_> = nodes
                .iter()
                .map(|node| BrokerView { settings: node.settings.without_overrides(), ..*node })
                .collect();
            Report::of_what_if(&Workload::measured(&today, given)?, &after, &goals)
        } else {
            Report::of(&after, &goals)
        };
        report.findings.extend(scan::of_case(case, &nodes));
        report.findings.extend(consumer_findings(case, &nodes));
        Ok(report)
    }

    fn review(&self, [old, new]: &[Settings; 2], given: &Given) -> Result<Report> {
        let (mut old_names, mut new_names) = (self.named(old)?, self.named(new)?);
        if old.topics().chain(new.topics()).next().is_none() {
            (old_names, new_names) = (vec![None], vec![None]);
        }
        let workloads = [
            Workload::defined(&old_names, old, given)?,
            Workload::defined(&new_names, new, given)?,
        ];
        Ok(Report::of_review(workloads, [old, new].map(|s| s.findings(None)), &self.flags.goals()))
    }

    fn review_on_disks(
        &self,
        case: &Inputs,
        [old, new]: &[Settings; 2],
        given: &Given,
    ) -> Result<Report> {
        let globs = self.input.topics()?;
        let wanted = |name: &str| globs.as_ref().is_none_or(|globs| globs.is_match(name));
        let (before, mut after) = (case.nodes_under(old), case.nodes_under(new));
        let workloads = Workload::reviewed(&before, &mut after, given, wanted)?;
        let others = [&before, &after]
            .map(|nodes| [scan::of_case(case, nodes), consumer_findings(case, nodes)].concat());
        Ok(Report::of_review(workloads, others, &self.flags.goals()))
    }

    fn free_space(&self, case: &Inputs, bytes: u64) -> Result<Outcome> {
        let mut report = FreeReport::of(case, bytes, &self.flags.goals())?;
        let conclusion = Conclusion::of(case, &case.nodes(), report.findings).failing_on_errors();
        report.findings = conclusion.findings().to_vec();
        self.output.finish(&report, &conclusion, FailOn::Never, |doc| {
            render::free(doc, &report, self.output.all)
        })
    }
}

fn require_topics(workload: &Workload) -> Result<()> {
    if workload.topics.is_empty() {
        return Err(Error::new("there is no topic here to plan").with_help(
            "Give a log directory or a partition directory. To plan from a file of settings, use \
             --config FILE.",
        ));
    }
    Ok(())
}

/// The groups that lose unread records under the settings of `nodes`.
fn consumer_findings(case: &Inputs, nodes: &[BrokerView<'_>]) -> Vec<Finding> {
    let logs: Vec<_> = nodes.iter().flat_map(BrokerView::logs).collect();
    let commits = Commits::of(&case.nodes());
    crate::findings::groups::find(&commits, &commits.lags(&logs))
}
