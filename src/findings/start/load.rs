//! What goes wrong when a node loads its logs.

use super::{Outcome, StartEvidence, Starting};
use crate::base::text::count;
use crate::findings::cluster::gives_up;
use crate::findings::integrity::{START_LOSES_RECORDS, START_REFUSED};
use crate::findings::{Code, Evidence, Fix, Severity};
use crate::format::names::DirState;
use crate::rules::recovery::broker::Stray;
use crate::rules::recovery::{Cut, Effect, Failure};
use crate::settings::Release;

/// A file that Kafka cannot load.
pub struct LoadFailure<'f> {
    /// The file's path from the log directory.
    pub name: String,
    pub failure: &'f Failure,
    /// The file lies beside the partitions that were asked for, and is not part of them.
    pub is_beside: bool,
    pub fixes: Vec<Fix>,
}

/// The step of a start that takes intact records out of a log.
#[derive(Clone, Copy, Debug)]
pub enum LossStep {
    Stray(Stray, Release),
    /// A cut, and how many later segments are deleted.
    Cut(Cut, usize),
    EndsBeforeStart,
    FalseEnd,
}

/// A log that loses intact records when it is loaded.
pub struct LoadLoss<'p> {
    pub partition: &'p str,
    pub step: LossStep,
    pub intact_records: u64,
    pub end_offset: i64,
    pub fixes: Vec<Fix>,
}

/// A broker that gives up its partitions, because the metadata does not have their topics.
pub struct GivesUpPartitions {
    partitions: usize,
    /// The offsets in those partitions.
    pub records: u64,
    release: Release,
}

impl Evidence for LoadFailure<'_> {
    fn code(&self) -> &'static Code {
        &START_REFUSED
    }

    fn severity(&self) -> Severity {
        if self.is_beside { Severity::Warning } else { Severity::Error }
    }

    fn message(&self) -> String {
        format!("Kafka cannot load {}: {}.", self.name, self.failure.why)
    }

    fn fixes(&self) -> Vec<Fix> {
        self.fixes.clone()
    }
}

impl StartEvidence for LoadFailure<'_> {
    fn outcome(&self) -> Outcome {
        match self.failure.effect {
            Effect::Exit => Outcome::Refuses,
            Effect::DirOffline => Outcome::DirectoryOffline,
            Effect::Unknown => Outcome::Unknown,
        }
    }

    fn cause(&self) -> String {
        format!("it cannot load {}", self.name)
    }
}

impl Evidence for LoadLoss<'_> {
    fn code(&self) -> &'static Code {
        &START_LOSES_RECORDS
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let how = match self.step {
            LossStep::Stray(why, release) => format!(
                "The log has {}. The broker {}, and begins an empty log.",
                if why == Stray::NoTopicId { "no topic id" } else { "the wrong topic id" },
                gives_up(release, "the directory"),
            ),
            LossStep::Cut(cut, dropped) => format!(
                "Recovery cuts segment {} at position {}{}{}.",
                cut.file.offset,
                cut.position,
                if cut.backwards { ", where the offsets go backwards" } else { "" },
                match dropped {
                    0 => String::new(),
                    _ => format!(", and deletes the {} after it", count(dropped, "segment")),
                }
            ),
            LossStep::EndsBeforeStart => {
                "The log ends before its start offset, so the broker deletes every segment.".into()
            }
            LossStep::FalseEnd => {
                "The active segment's index or batch lengths lead the broker to a false end.".into()
            }
        };
        format!(
            "The next start loses {}. {how} The log then ends at offset {}.",
            count(self.intact_records, "intact record"),
            self.end_offset
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        self.fixes.clone()
    }
}

impl StartEvidence for LoadLoss<'_> {
    fn outcome(&self) -> Outcome {
        Outcome::LosesRecords
    }

    fn cause(&self) -> String {
        let partition = self.partition;
        match self.step {
            LossStep::Stray(..) => format!("{partition} lacks its topic id"),
            LossStep::Cut(..) => format!("recovery cuts {partition}"),
            LossStep::EndsBeforeStart => format!("{partition} ends before its start offset"),
            LossStep::FalseEnd => format!("{partition} has a false log end"),
        }
    }
}

impl GivesUpPartitions {
    /// Counts a node's replicas of the topics that `is_lost`.
    pub fn of(start: &Starting<'_, '_>, is_lost: impl Fn(&str) -> bool) -> Self {
        let mut loss = Self { partitions: 0, records: 0, release: start.node.release };
        for (_, it) in start.broker().partitions().filter(|(_, it)| it.state == DirState::Live) {
            if !it.is_metadata_log() && it.topic.as_deref().is_some_and(&is_lost) {
                let ends = it.log_end_offset().zip(it.log_start_offset());
                let offsets = ends.map_or(0, |(end, start)| end.saturating_sub(start).max(0));
                loss.partitions += 1;
                loss.records = loss.records.saturating_add(offsets as u64);
            }
        }
        loss
    }
}

impl Evidence for GivesUpPartitions {
    fn code(&self) -> &'static Code {
        &START_LOSES_RECORDS
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        format!(
            "Without the metadata log, the next start {}. Clients lose {}.",
            gives_up(self.release, &count(self.partitions, "partition")),
            count(self.records, "record")
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice("Restore __cluster_metadata-0 before the start.")]
    }
}

impl StartEvidence for GivesUpPartitions {
    fn outcome(&self) -> Outcome {
        Outcome::LosesRecords
    }

    fn cause(&self) -> String {
        "its metadata log is missing".to_owned()
    }
}
