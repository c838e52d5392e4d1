//! How every command ends: its findings, what it did not examine, and the verdict that follows.

use std::collections::HashSet;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::action::Advisor;
use super::files::{damage, directory, missing};
use super::{Finding, Severity, Unchecked, Verdict};
use crate::format::damage::Cause;
use crate::model::Partition;
use crate::settings::Settings;
use crate::state::{BrokerView, Inputs};

/// The findings of a command and the parts that it did not examine.
///
/// The command line prints a report only together with its conclusion, and takes the exit status
/// from it. [`Conclusion::of`] adds every unreadable or missing part of the inputs, so no command
/// can omit one.
#[derive(Clone, Debug)]
pub struct Conclusion {
    findings: Vec<Finding>,
    unchecked: Vec<Unchecked>,
    failing: Severity,
}

impl Conclusion {
    /// Ends a command that read no log directory.
    pub fn new(mut findings: Vec<Finding>) -> Self {
        Finding::sort(&mut findings);
        let gaps: Vec<Unchecked> = findings.iter().filter_map(Finding::unchecked).collect();
        Self { findings, unchecked: Vec::new(), failing: Severity::Warning }.with_unchecked(gaps)
    }

    /// Ends a command that read only config files. The fixes are worded for `settings`.
    pub fn of_settings(settings: &Settings, mut findings: Vec<Finding>) -> Self {
        Advisor::new(&[]).with_settings(settings).settle_all(&mut findings);
        Self::new(findings)
    }

    /// Ends a command that read `inputs`. `nodes` are the brokers of those inputs.
    pub fn of(inputs: &Inputs, nodes: &[BrokerView<'_>], mut findings: Vec<Finding>) -> Self {
        let place = |finding: &Finding| (finding.code.name, finding.file.clone(), finding.position);
        let gaps = findings.iter().filter(|finding| finding.gap.is_some());
        let mut reported: HashSet<_> = gaps.map(place).collect();
        let unread = unread_parts(inputs, nodes);
        findings.extend(unread.into_iter().filter(|finding| reported.insert(place(finding))));
        Advisor::new(nodes).with_settings(&inputs.settings).settle_all(&mut findings);
        Self::new(findings).with_unchecked(nodes.iter().flat_map(missing::gaps))
    }

    /// Adds parts that were not examined and that have no finding of their own.
    pub fn with_unchecked(mut self, more: impl IntoIterator<Item = Unchecked>) -> Self {
        self.unchecked.extend(more);
        let mut seen = HashSet::new();
        self.unchecked.retain(|entry| seen.insert(entry.clone()));
        self.unchecked.sort_by_key(|entry| !entry.is_gap());
        self
    }

    /// Lets only errors fail the verdict, as a gate does. Otherwise a warning fails it too.
    pub fn failing_on_errors(self) -> Self {
        Self { failing: Severity::Error, ..self }
    }

    /// The findings, the most severe first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// What was not examined. The entries that rule out a pass come first.
    pub fn unchecked(&self) -> &[Unchecked] {
        &self.unchecked
    }

    /// The findings that fail the verdict. A finding that only reports a gap is not among them.
    pub fn failures(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.severity >= self.failing && it.gap.is_none())
    }

    /// Fail if a problem was found, else unknown if there is a gap, else pass.
    pub fn verdict(&self) -> Verdict {
        let failures = self.failures().map(|_| Verdict::Fail);
        failures.chain(self.unchecked.iter().map(Unchecked::verdict)).collect()
    }

    /// The highest severity, which `--fail-on` tests. A gap counts as a warning at least.
    pub fn severity(&self) -> Option<Severity> {
        let gap = self.unchecked.iter().any(Unchecked::is_gap).then_some(Severity::Warning);
        self.findings.iter().map(|finding| finding.severity).chain(gap).max()
    }
}

impl Serialize for Conclusion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Conclusion", 3)?;
        fields.serialize_field("verdict", &self.verdict())?;
        fields.serialize_field("unchecked", &self.unchecked)?;
        fields.serialize_field("findings", &self.findings)?;
        fields.end()
    }
}

/// A finding for each archive, directory and file of the inputs that could not be read.
fn unread_parts(inputs: &Inputs, nodes: &[BrokerView<'_>]) -> Vec<Finding> {
    let of_captures = inputs.captures.iter().flat_map(|capture| &capture.problems);
    let mut found: Vec<Finding> = of_captures.map(directory::of_problem).collect();
    for node in nodes {
        let first = found.len();
        let of_dirs = node.broker.dirs.iter().flat_map(|dir| &dir.problems);
        found.extend(of_dirs.map(directory::of_problem));
        found.extend(node.broker.partitions().flat_map(|(_, partition)| unread_files(partition)));
        found.extend(directory::unknown_settings(node));
        let broker = node.broker.node_id.filter(|_| nodes.len() > 1);
        found[first..].iter_mut().for_each(|finding| finding.broker = broker);
    }
    found.retain(|finding| finding.gap.is_some());
    found
}

fn unread_files(partition: &Partition) -> impl Iterator<Item = Finding> {
    let segments = partition.chosen_segments().flat_map(|(_, segment)| {
        let refused =
            segment.log.damage.iter().filter(|it| matches!(it.cause, Cause::ReadFailed { .. }));
        refused.map(|it| damage::of_damage(it).in_file(partition.file(&segment.log_name())))
    });
    let others = partition.problems.iter().map(directory::of_problem);
    others.chain(segments).map(|finding| finding.in_partition(&partition.name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FileProblem;

    #[test]
    fn a_gap_rules_out_a_pass_and_an_assumption_does_not() {
        let verdict = |entry| Conclusion::new(Vec::new()).with_unchecked([entry]).verdict();
        assert_eq!(verdict(Unchecked::assumed("settings", "none were given")), Verdict::Pass);
        assert_eq!(verdict(Unchecked::gap("ages", "the listing has no dates")), Verdict::Unknown);
    }

    #[test]
    fn an_unreadable_file_is_an_error_and_makes_the_verdict_unknown() {
        let problem = FileProblem::unreadable("data/t-0".as_ref(), None, "permission denied");
        let conclusion = Conclusion::new(vec![directory::of_problem(&problem)]);
        assert_eq!(conclusion.severity(), Some(Severity::Error));
        assert_eq!(conclusion.verdict(), Verdict::Unknown);
        assert_eq!(conclusion.unchecked()[0].what, "data/t-0");
    }
}
