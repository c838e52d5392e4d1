//! The report on a case without data, and the list of the files that were used.

use super::{Entry, Report};
use crate::base::text::{count, grouped, list};
use crate::base::units::size;
use crate::doc::{Doc, Table};
use crate::findings::broker_log::LOG_ERROR;
use crate::findings::pastes::describe_open_files;
use crate::findings::{Evidence, Finding};
use crate::model::Volume;
use crate::model::attachment::{Content, ListedCommit, Mounted};
use crate::model::broker_log::Step;
use crate::model::offsets::Commit;
use crate::state::broker_logs::NodeLog;

/// The most nodes whose state the opening shows.
const MAX_NODES: usize = 3;
const MAX_ROWS: usize = 10;

impl Report<'_> {
    /// Draws the whole report. `draw_data` adds the report on the data, if the case has any.
    pub fn draw(&self, doc: &mut Doc, found: &[Finding], draw_data: impl FnOnce(&mut Doc)) {
        if self.inputs.has_data() {
            draw_data(doc);
        } else {
            self.opening(doc, found);
            self.inputs.attachments().for_each(|attachment| table(doc, &attachment.content));
            doc.findings(found);
        }
        self.files(doc);
        if let Some(step) = &self.next_step {
            doc.next_step(step);
        }
    }

    fn opening(&self, doc: &mut Doc, found: &[Finding]) {
        let lines = self
            .evidence
            .iter()
            .filter_map(|it| Some(it.log.as_ref()?.lines))
            .fold(0, u64::saturating_add);
        if !doc.lead_with(found) {
            let summaries = self.inputs.attachments().filter_map(|it| summary(&it.content));
            match lines {
                0 => summaries.take(MAX_NODES).for_each(|summary| doc.all_clear(summary)),
                _ => doc.all_clear(format!("No errors in {} of log.", count(lines, "line"))),
            }
        }
        let shown = doc.limit(MAX_NODES);
        for (index, node) in self.logs.iter().take(shown).enumerate() {
            doc.line(if index == 0 { "Broker" } else { "" }, state(node));
        }
        doc.more(self.logs.len(), shown, "node");
        if found.iter().any(|finding| finding.code == &LOG_ERROR) {
            let errors =
                self.evidence.iter().filter_map(|it| Some(it.log.as_ref()?.unrecognized_errors));
            let errors = count(errors.fold(0, u64::saturating_add), "error");
            doc.line("Errors", format!("{errors} not recognized, listed below."));
        }
    }

    /// Lists what was used. A single file that was given needs no list.
    fn files(&self, doc: &mut Doc) {
        let is_one_file = self.evidence.iter().all(|entry| entry.path == self.evidence[0].path);
        let is_given = self.inputs.captures.len() == 1 && self.next_step.is_some();
        if self.evidence.is_empty() || (is_one_file && is_given && !doc.shows_all()) {
            return;
        }
        let used: Vec<&Entry<'_>> = self.evidence.iter().filter(|entry| entry.used).collect();
        doc.section("Evidence");
        if !doc.shows_all() {
            let mut names: Vec<&str> =
                used.iter().map(|it| it.path.rsplit('/').next().unwrap_or(it.path)).collect();
            names.sort_unstable();
            names.dedup();
            let unused = self.evidence.len() - used.len();
            let used = (!names.is_empty()).then(|| format!("Used {}. ", list(names, 4)));
            let unused = (unused > 0).then(|| format!("Did not use {}. ", count(unused, "file")));
            let summary: String = used.into_iter().chain(unused).collect();
            return doc.line("Evidence", summary + "--all lists the files.");
        }
        let row = |entry: &Entry<'_>| {
            let kind =
                entry.why.map_or(entry.kind.replace('_', " "), |why| format!("not used: {why}"));
            vec![
                entry.path.to_owned(),
                entry.broker.map(|id| id.to_string()).unwrap_or_default(),
                kind,
            ]
        };
        doc.add_table(Table::new(&["file", ">node", "~read as"], self.evidence.iter().map(row)));
    }
}

/// What a paste shows, if it shows no problem.
fn summary(content: &Content) -> Option<String> {
    Some(match content {
        Content::Settings { .. } => {
            "The settings show no problem. klogscan config lists them.".into()
        }
        Content::Volumes(mounts) => {
            format!("None of {} is nearly full.", count(mounts.len(), "volume"))
        }
        Content::DiskUse(sizes) => {
            let (path, bytes) = sizes.paths.iter().max_by_key(|(_, bytes)| *bytes)?;
            format!("The output of du names no partition. {path} takes {}.", size(*bytes))
        }
        Content::Commits(commits) => match commits.iter().max_by_key(|it| it.lag()) {
            Some(it @ ListedCommit { commit, log_end_offset: Some(_) }) => format!(
                "The largest lag is {}, of group {} in {}-{}. Lag does not show whether records were lost.",
                grouped(it.lag()?),
                commit.group,
                commit.topic,
                commit.partition
            ),
            _ => "The output shows no lag of any group.".into(),
        },
        Content::OpenFiles(files) => describe_open_files(files),
        Content::ApplicationLogs(logs) => logs.message(),
        _ => return None,
    })
}

/// The rows of a paste, the worst first.
fn table(doc: &mut Doc, content: &Content) {
    let (titles, mut rows): (&[&str], Vec<(i128, Vec<String>)>) = match content {
        Content::Volumes(mounts) => {
            let row = |it: &Mounted| {
                let Volume { total_bytes: total, free_bytes: free, .. } = it.volume;
                let amount = |n| if it.counts_inodes { count(n, "inode") } else { size(n) };
                (
                    -i128::from(free) * 1000 / i128::from(total.max(1)),
                    vec![it.path.clone(), amount(total), amount(free)],
                )
            };
            (&["volume", ">size", ">free"], mounts.iter().map(row).collect())
        }
        Content::Commits(commits) => {
            let row = |it: &ListedCommit| {
                let Commit { group, topic, partition, offset, .. } = &it.commit;
                let lag = it.lag().map_or("unknown".into(), grouped);
                let cells = vec![
                    group.to_string(),
                    format!("{topic}-{partition}"),
                    offset.to_string(),
                    lag,
                ];
                (i128::from(it.lag().unwrap_or(0)).abs(), cells)
            };
            (&["group", "partition", ">committed", ">lag"], commits.iter().map(row).collect())
        }
        Content::OpenFiles(files) => {
            let row = |(topic, open): (&String, &u64)| {
                (i128::from(*open), vec![topic.clone(), grouped(*open)])
            };
            (&["topic", ">open files"], files.by_topic.iter().map(row).collect())
        }
        _ => return,
    };
    rows.sort_by_key(|(weight, _)| -weight);
    doc.section("Pasted output");
    doc.add_table(
        Table::new(titles, rows.into_iter().map(|(_, cells)| cells)).first(MAX_ROWS, "row"),
    );
}

/// Who wrote a log, what period it covers, and how it ends.
fn state(node: &NodeLog<'_>) -> String {
    let Some(last_file) = node.files.last() else { return String::new() };
    let version = node.files.iter().rev().find_map(|file| file.log.version.as_ref());
    let name = node
        .node_id
        .map(|id| format!("Node {id}"))
        .or(Some(last_file.log.stream.clone()).filter(|it| !it.is_empty()));
    let who: Vec<String> =
        name.into_iter().chain(version.map(|it| format!("Kafka {it}"))).collect();
    let mut sentences: Vec<String> =
        (!who.is_empty()).then(|| who.join(", ") + ".").into_iter().collect();
    let starts = node.runs.iter().filter(|run| run.has(&Step::ProcessStarted)).count();
    sentences.extend((starts > 1).then(|| format!("It started {} times.", grouped(starts))));
    let ending = node.runs.last().map_or("", |run| match () {
        () if run.has(&Step::Exited) => ", when the process exited",
        () if run.has(&Step::Signalled) => ", after a request to stop",
        () if run.has(&Step::Ready) => ", with the process running",
        () => ", before the start has finished",
    });
    sentences.push(match node.period_ms() {
        Some((_, last_ms)) => format!("The log ends at {}{ending}.", last_file.time(last_ms)),
        None => "The log has no times.".to_owned(),
    });
    sentences.join(" ")
}
