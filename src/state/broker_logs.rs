//! All the log files of each node, and the runs of its process across them.

use super::Inputs;
use crate::base::units::time;
use crate::model::attachment::Attachment;
use crate::model::broker_log::{BrokerLog, Milestone, Occurrences, Progress, Quote, Step};

/// One log file, and its place among the files of its node.
#[derive(Clone, Copy, Debug)]
pub struct LogFile<'a> {
    pub index: usize,
    pub path: &'a str,
    pub log: &'a BrokerLog,
}

impl LogFile<'_> {
    /// A time of this file in words. It claims no zone that the file does not show.
    pub fn time(&self, at_ms: i64) -> String {
        match self.log.utc_offset_ms {
            Some(_) => time(at_ms),
            None => time(at_ms).replace("UTC", "(log time)"),
        }
    }

    /// The lines from `line` on. `None` for a bundle, which keeps no lines.
    pub fn quote(&self, line: u64, lines: &[String]) -> Option<Quote> {
        (!lines.is_empty()).then(|| Quote {
            file: self.path.to_owned(),
            line,
            lines: lines.to_vec(),
        })
    }
}

/// The log files of one node, oldest first.
#[derive(Debug)]
pub struct NodeLog<'a> {
    pub node_id: Option<i32>,
    pub files: Vec<LogFile<'a>>,
    pub runs: Vec<Run<'a>>,
}

/// One life of the process, or the part of it that the files show.
#[derive(Clone, Debug, Default)]
pub struct Run<'a> {
    pub milestones: Vec<(LogFile<'a>, &'a Milestone)>,
}

impl<'a> Run<'a> {
    /// The first milestone of this kind.
    pub fn find(&self, step: &Step) -> Option<(LogFile<'a>, &'a Milestone)> {
        self.milestones.iter().copied().find(|(_, milestone)| milestone.step == *step)
    }

    /// Whether the run got to `step`.
    pub fn has(&self, step: &Step) -> bool {
        self.find(step).is_some()
    }

    /// The time of the first milestone of this kind.
    pub fn time_of(&self, step: &Step) -> Option<i64> {
        self.find(step)?.1.at_ms
    }

    /// The last progress of loading the logs.
    pub fn progress(&self) -> Option<(LogFile<'a>, &'a Milestone, &'a Progress)> {
        self.milestones.iter().rev().find_map(|(file, milestone)| match &milestone.step {
            Step::Recovering(progress) => Some((*file, *milestone, progress)),
            _ => None,
        })
    }

    /// Whether the broker became ready, and did not exit because of an error.
    pub fn is_healthy(&self) -> bool {
        self.has(&Step::Ready) && !self.has(&Step::Exited)
    }
}

impl<'a> NodeLog<'a> {
    /// The logs of a case, by node. Files without a node id go by their folder and container.
    pub fn all(inputs: &'a Inputs) -> Vec<Self> {
        let key = |attachment: &'a Attachment, log: &'a BrokerLog| {
            (
                attachment.node_id,
                attachment.node_id.is_none().then(|| (attachment.folder(), &log.stream)),
            )
        };
        let mut logs: Vec<_> =
            inputs.attachments().filter_map(|it| Some((it, it.log()?))).collect();
        logs.sort_by_key(|(attachment, log)| (key(attachment, log), log.period_ms));
        let node = |logs: &[(&'a Attachment, &'a BrokerLog)]| {
            let file = |(index, (attachment, log)): (usize, &(&'a Attachment, &'a BrokerLog))| {
                LogFile { index, path: &attachment.path, log }
            };
            let files: Vec<LogFile<'a>> = logs.iter().enumerate().map(file).collect();
            Self { node_id: logs[0].0.node_id, runs: runs(&files), files }
        };
        logs.chunk_by(|a, b| key(a.0, a.1) == key(b.0, b.1)).map(node).collect()
    }

    /// The runs that started after the last occurrence of a message.
    pub fn runs_after(
        &self,
        file: LogFile<'_>,
        seen: &Occurrences,
    ) -> impl Iterator<Item = &Run<'a>> {
        let (index, line, last_ms) = (file.index, seen.last_line, seen.last_ms);
        self.runs.iter().filter(move |run| {
            run.find(&Step::ProcessStarted).is_some_and(|(own, start)| {
                match start.at_ms.zip(last_ms) {
                    Some((started_ms, last_ms)) if own.index != index => started_ms > last_ms,
                    _ => (own.index, start.line) > (index, line),
                }
            })
        })
    }

    /// The times of the first and the last line of all files.
    pub fn period_ms(&self) -> Option<(i64, i64)> {
        self.files
            .iter()
            .filter_map(|file| file.log.period_ms)
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}

fn runs<'a>(files: &[LogFile<'a>]) -> Vec<Run<'a>> {
    let mut runs: Vec<Run<'a>> = Vec::new();
    for (file, milestone) in
        files.iter().flat_map(|file| file.log.milestones.iter().map(move |it| (*file, it)))
    {
        match runs.last_mut() {
            None if milestone.step == Step::LastLine => {}
            Some(run) if milestone.step != Step::ProcessStarted => {
                run.milestones.push((file, milestone))
            }
            _ => runs.push(Run { milestones: vec![(file, milestone)] }),
        }
    }
    runs
}
