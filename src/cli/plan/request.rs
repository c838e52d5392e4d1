//! Turns the inputs of `plan` into workloads: from settings or from disks, as they are or changed.

use std::path::Path;

use super::Args;
use crate::base::error::{Error, Result};
use crate::base::text::list;
use crate::commands::plan::{Baseline, Given, Report, Topic, Workload, unmatched_topics};
use crate::findings::{self, Finding, Unchecked, groups, scan};
use crate::settings::Settings;
use crate::state::groups::Commits;
use crate::state::{BrokerView, Inputs, Now};

impl Args {
    /// The settings with `--from` added, and with `--to`.
    pub(super) fn definitions(&self, settings: &Settings) -> Result<Option<[Settings; 2]>> {
        let with = |path: &Path| {
            let mut settings = settings.clone();
            // The folder is empty before the first topic is added, and after the last is removed.
            let is_empty = path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
            if is_empty { Ok(settings) } else { settings.read(path).map(|()| settings) }
        };
        let Some((old, new)) = self.from.as_deref().zip(self.to.as_deref()) else {
            return Ok(None);
        };
        let (old, new) = rayon::join(|| with(old), || with(new));
        Ok(Some([old?, new?]))
    }

    /// The topics that `settings` name and that match `--topic`.
    fn named<'a>(&self, settings: &'a Settings) -> Result<Vec<Option<&'a str>>> {
        let globs = self.input.topics()?;
        let names = settings.topics().map(|(name, _)| name);
        Ok(names
            .filter(|name| globs.as_ref().is_none_or(|it| it.is_match(name)))
            .map(Some)
            .collect())
    }

    /// The topics to plan without a disk. If the settings name none, `--topic` or `--rates` may.
    pub(super) fn workload(&self, settings: &Settings, given: &Given) -> Result<Workload> {
        let mut names = self.named(settings)?;
        let globs = || self.input.topic.iter().map(globset::Glob::glob);
        if names.is_empty() {
            let plain = globs().all(|glob| !glob.contains(['*', '?', '[', '{']));
            if !self.input.topic.is_empty() && (settings.topics().next().is_some() || !plain) {
                return Err(self.no_match());
            }
            names = match self.input.topic.is_empty() {
                true => given.rates.names().map(Some).collect(),
                false => globs().map(Some).collect(),
            };
            names.sort_unstable();
            names.dedup();
        }
        self.defined(if names.is_empty() { &[None] } else { &names }, settings, given)
    }

    /// A gap if `--topic` may leave out topics that count against the same limits of a broker.
    pub(super) fn left_out(
        &self,
        settings: &Settings,
        nodes: &[BrokerView<'_>],
    ) -> Result<Option<Unchecked>> {
        let Some(globs) = self.input.topics()? else { return Ok(None) };
        let goals = self.flags.goals();
        let has_limit = goals.disk_bytes.or(goals.max_files).or(goals.max_maps).is_some()
            || settings.broker_pools().iter().any(|pool| pool.disk_bytes.is_some());
        let names_others = |it: &Settings| it.topics().any(|(name, _)| !globs.is_match(name));
        // Without the whole metadata log, nothing shows that a broker has no other topic.
        let may_have_others = |node: &BrokerView<'_>| {
            names_others(&node.settings)
                || node.metadata.is_none_or(|it| !it.is_complete() || it.omitted_topics > 0)
        };
        let has_others = names_others(settings) || nodes.iter().any(may_have_others);
        let what = "the other topics, which share the brokers' limits";
        let why = "--topic leaves them out; to change one topic among all, use --from and --to";
        Ok((has_limit && has_others).then(|| Unchecked::gap(what, why)))
    }

    fn no_match(&self) -> Error {
        let globs = list(self.input.topic.iter().map(globset::Glob::glob), 5);
        Error::new(format_args!("no topic in the settings matches {globs}"))
            .with_help("`klogscan config --config FILE` lists the topics that a file defines.")
    }

    fn defined(
        &self,
        names: &[Option<&str>],
        settings: &Settings,
        given: &Given,
    ) -> Result<Workload> {
        let mut workload = Workload::defined(names, settings, given)?;
        if let Some(Now::At(now_ms)) = self.input.now {
            workload.now_ms = Some(now_ms);
        }
        Ok(workload)
    }

    /// Plans `new`, against `baseline` if there is one.
    fn report(
        &self,
        baseline: Option<Baseline<'_>>,
        new: Workload,
        given: &Given,
    ) -> Result<Report> {
        let workloads: Vec<_> = baseline.iter().map(|it| &it.workload).chain([&new]).collect();
        let unmatched = unmatched_topics(&workloads, given, self.input.topics()?.as_ref());
        let mut report = match baseline {
            Some(baseline) => Report::of_change(baseline, new, &self.flags.goals()),
            None => Report::of(new, &self.flags.goals()),
        };
        report.findings.extend(unmatched);
        Ok(report)
    }

    pub(super) fn plan_settings(&self, settings: &Settings, given: &Given) -> Result<Report> {
        let new = self.workload(settings, given)?;
        let is_change = new.topics.iter().any(Topic::is_overridden);
        let old =
            is_change.then(|| self.workload(&settings.without_overrides(), given)).transpose()?;
        let baseline =
            old.map(|workload| Baseline { workload, logs: Vec::new(), is_review: false });
        let mut report = self.report(baseline, new, given)?;
        report.findings.extend(findings::settings::of(settings, None));
        Ok(report)
    }

    pub(super) fn plan_disks(&self, inputs: &Inputs, given: &Given) -> Result<Report> {
        let nodes = inputs.nodes();
        let mut new = Workload::measured(&nodes, given)?;
        if new.topics.is_empty() {
            return Err(Error::new("the input has no topic to plan").with_help(
                "Give a log directory or a partition directory. To plan from a file of settings, \
                 use --config FILE.",
            ));
        }
        let today = inputs
            .settings
            .has_overrides()
            .then(|| inputs.nodes_under(&inputs.settings.without_overrides()));
        let baseline = today.as_ref().map(|today| {
            let workload = Workload::measured(today, given)?;
            new.keep_writes_of(&workload);
            let logs = today.iter().flat_map(BrokerView::logs).collect();
            Ok::<_, Error>(Baseline { workload, logs, is_review: false })
        });
        let mut report = self.report(baseline.transpose()?, new, given)?;
        report.findings.extend(other_findings(inputs, &nodes));
        Ok(report)
    }

    pub(super) fn review_settings(
        &self,
        [old, new]: &[Settings; 2],
        given: &Given,
    ) -> Result<Report> {
        let (mut old_names, mut new_names) = (self.named(old)?, self.named(new)?);
        if old.topics().chain(new.topics()).next().is_none() {
            (old_names, new_names) = (vec![None], vec![None]);
        } else if old_names.is_empty() && new_names.is_empty() {
            return Err(self.no_match());
        }
        let workload = self.defined(&old_names, old, given)?;
        let baseline = Baseline { workload, logs: Vec::new(), is_review: true };
        let mut report =
            self.report(Some(baseline), self.defined(&new_names, new, given)?, given)?;
        report.add_findings(findings::settings::of(old, None), findings::settings::of(new, None));
        Ok(report)
    }

    pub(super) fn review_disks(
        &self,
        inputs: &Inputs,
        [old, new]: &[Settings; 2],
        given: &Given,
    ) -> Result<Report> {
        let globs = self.input.topics()?;
        let wanted = |name: &str| globs.as_ref().is_none_or(|globs| globs.is_match(name));
        let (before, mut after) = (inputs.nodes_under(old), inputs.nodes_under(new));
        let [workload, new] = Workload::reviewed(&before, &mut after, given, wanted)?;
        let logs = before.iter().flat_map(BrokerView::logs).collect();
        let mut report =
            self.report(Some(Baseline { workload, logs, is_review: true }), new, given)?;
        report.add_findings(other_findings(inputs, &before), other_findings(inputs, &after));
        Ok(report)
    }
}

/// The problems of the inputs, and the groups that lose unread records under the settings of `nodes`.
fn other_findings(inputs: &Inputs, nodes: &[BrokerView<'_>]) -> Vec<Finding> {
    let logs: Vec<_> = nodes.iter().flat_map(BrokerView::logs).collect();
    let commits = Commits::of(&inputs.nodes());
    [scan::of_case(inputs, nodes), groups::find(&commits, &commits.lags(&logs))].concat()
}
