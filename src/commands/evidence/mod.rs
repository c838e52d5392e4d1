//! The part of a scan or a check that comes from logs, settings and pasted output.

mod next_step;
mod view;

use serde::Serialize;

use crate::findings::{Finding, Fix, Unchecked, broker_log, pastes};
use crate::model::attachment::{Attachment, Content, DiskUse};
use crate::state::Inputs;
use crate::state::broker_logs::NodeLog;

/// The files beside the data, and what they show. It serializes as fields of the document.
#[derive(Debug, Serialize)]
pub struct Report<'a> {
    /// Every file that was given or found, whether or not it was used.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    evidence: Vec<Entry<'a>>,
    /// The command whose output would settle what partial evidence leaves open.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_step: Option<Fix>,
    #[serde(skip)]
    pub logs: Vec<NodeLog<'a>>,
    #[serde(skip)]
    inputs: &'a Inputs,
}

/// One file, or one part of a paste.
#[derive(Debug, Serialize)]
struct Entry<'a> {
    path: &'a str,
    kind: &'static str,
    broker: Option<i32>,
    used: bool,
    /// Why it was not used.
    why: Option<&'a str>,
    #[serde(flatten)]
    log: Option<LogEntry<'a>>,
}

#[derive(Debug, Serialize)]
struct LogEntry<'a> {
    release: Option<&'a str>,
    lines: u64,
    first_ms: Option<i64>,
    last_ms: Option<i64>,
    /// `None` if the zone is unknown. The times are then as written.
    utc_offset_ms: Option<i64>,
    unrecognized_errors: u64,
}

impl<'a> Entry<'a> {
    fn of(attachment: &'a Attachment) -> Self {
        let (kind, why) = match &attachment.content {
            Content::BrokerLog(_) => ("broker_log", None),
            Content::Settings { .. } => ("settings", None),
            Content::Volumes(_) => ("df", None),
            Content::DiskUse(_) => ("du", None),
            Content::Commits(_) => ("consumer_groups", None),
            Content::DumpText => ("dump_text", None),
            Content::OpenFiles(_) => ("open_files", None),
            Content::ApplicationLogs(_) | Content::EmptyLogDir(_) => ("listing", None),
            Content::Unused { why } | Content::Unreadable { why } | Content::CutOff { why } => {
                ("other", Some(why.as_str()))
            }
        };
        let log = attachment.log().map(|log| LogEntry {
            release: log.version.as_deref(),
            lines: log.lines,
            first_ms: log.period_ms.map(|(first, _)| first),
            last_ms: log.period_ms.map(|(_, last)| last),
            utc_offset_ms: log.utc_offset_ms,
            unrecognized_errors: log
                .unrecognized
                .iter()
                .map(|it| it.seen.count)
                .fold(0, u64::saturating_add),
        });
        Self {
            path: &attachment.path,
            kind,
            broker: attachment.node_id,
            used: why.is_none(),
            why,
            log,
        }
    }
}

impl<'a> Report<'a> {
    /// The attachments of a case.
    pub fn new(inputs: &'a Inputs) -> Self {
        let (evidence, logs) =
            (inputs.attachments().map(Entry::of).collect(), NodeLog::all(inputs));
        let next_step = next_step::of(inputs, &logs);
        Self { evidence, next_step, logs, inputs }
    }

    /// The fields of `report` and then these, as one document.
    pub fn beside<'r, T: Serialize>(&'r self, report: &'r T) -> impl Serialize {
        #[derive(Serialize)]
        struct Both<A, B> {
            #[serde(flatten)]
            report: A,
            #[serde(flatten)]
            evidence: B,
        }
        Both { report, evidence: self }
    }

    /// Adds what the attachments show to the findings about the data.
    pub fn add_findings(&self, findings: &mut Vec<Finding>) {
        findings.extend(pastes::find(self.inputs));
        broker_log::add(self.inputs, &self.logs, findings);
    }

    /// What partial evidence cannot show. With `needs_data`, a log alone rules out a pass.
    pub fn unchecked(&self, needs_data: bool) -> Vec<Unchecked> {
        let shows_messages = self.logs.iter().any(|node| node.period_ms().is_some());
        let entry = if needs_data || !shows_messages { Unchecked::gap } else { Unchecked::assumed };
        let of_data =
            (!self.inputs.has_data()).then(|| entry("the data", "no log directory was given"));
        let of_paste = |attachment: &Attachment| match attachment.content {
            Content::DumpText => Some(Unchecked::gap(
                "the rest of the partition",
                "the text of kafka-dump-log may lack segments, and its last is taken as the active one",
            )),
            Content::DiskUse(DiskUse { assumed_unit_bytes: Some(unit), .. }) => {
                let unit = if unit == 1 { "bytes" } else { "KiB" };
                let why =
                    format!("the paste lacks the command, so its numbers are taken as {unit}");
                Some(Unchecked::assumed("the unit of du", why))
            }
            _ => None,
        };
        of_data.into_iter().chain(self.inputs.attachments().filter_map(of_paste)).collect()
    }
}
