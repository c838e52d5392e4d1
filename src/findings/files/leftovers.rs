//! Files and directories that take disk but are no part of a served log.

use crate::base::text::count;
use crate::base::units::{duration, size};
use crate::findings::action::Risk;
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::format::names::{DirState, Stage};
use crate::model::{Broker, Leftover, Partition};
use crate::state::PartitionView;

pub const CODE: Code = Code {
    name: "leftover-files",
    summary: "Files or directories take disk, but are no part of a served log",
    meaning: "*.deleted files and *-delete directories wait out file.delete.delay.ms. *.cleaned \
              files are a compaction in progress, dropped at a start. *.swap files are a finished \
              one, and may be the only copy of their records: a start puts them in place. A \
              *-future directory is a replica on its way from another volume. A *-stray directory \
              has been set aside, and no setting ever removes it.",
    action: "Leave .swap files and -future directories alone. The broker deletes the others, \
             except strays. Remove a stray by hand once you are sure that its records exist \
             elsewhere or are not wanted.",
};

/// A directory that the broker does not serve, or the leftover files in one that it serves.
struct Leftovers<'a> {
    log: &'a PartitionView<'a>,
    bytes: u64,
    /// How many offsets a `-future` directory is behind the replica that it will replace.
    behind: Option<i64>,
}

/// Reports a directory that is not served, or else the leftovers in one that is.
pub fn find(broker: &Broker, log: &PartitionView<'_>) -> Option<Finding> {
    let partition = log.partition;
    let files = partition.leftovers.iter().map(|leftover| leftover.usage.disk_bytes());
    let bytes = match partition.state {
        DirState::Live => files.reduce(u64::saturating_add)?,
        _ => partition.usage.disk_bytes(),
    };
    let behind = (partition.state == DirState::Future).then(|| offsets_behind(broker, partition));
    let finding = Finding::of(&Leftovers { log, bytes, behind: behind.flatten() });
    Some(finding.in_partition(&partition.name).holding(bytes))
}

fn offsets_behind(broker: &Broker, future: &Partition) -> Option<i64> {
    let (_, current) = broker.partitions().find(|(_, other)| {
        other.state == DirState::Live
            && (&other.topic, other.partition) == (&future.topic, future.partition)
    })?;
    Some(current.log_end_offset()?.saturating_sub(future.log_end_offset()?).max(0))
}

impl Leftovers<'_> {
    /// `12 MiB, last written 3d ago`.
    fn size_and_age(&self, bytes: u64, mtime_ms: Option<i64>) -> String {
        match mtime_ms.map(|mtime| self.log.now_ms.saturating_sub(mtime)) {
            Some(age_ms @ 0..) => format!("{}, last written {} ago", size(bytes), duration(age_ms)),
            _ => size(bytes),
        }
    }

    fn describe(&self, leftover: &Leftover) -> String {
        let (what, fate) = meaning(leftover.stage);
        let amount = self.size_and_age(leftover.usage.disk_bytes(), leftover.newest_mtime_ms);
        format!("{} ({amount}): {fate}.", count(leftover.files, what))
    }
}

impl Evidence for Leftovers<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        if self.log.partition.state == DirState::Stray { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        let partition = self.log.partition;
        let amount = self.size_and_age(self.bytes, partition.newest_mtime_ms());
        match (partition.state, self.behind) {
            (DirState::Live, _) => {
                partition.leftovers.iter().map(|it| self.describe(it)).collect::<Vec<_>>().join(" ")
            }
            (DirState::Delete, _) => {
                format!("This removed replica takes {amount}. A running broker deletes it.")
            }
            (DirState::Stray, _) => {
                format!("This stray replica takes {amount}. Nothing will delete it.")
            }
            (DirState::Future, None) => {
                format!("This replica is moving in from another volume, and takes {amount}.")
            }
            (DirState::Future, Some(behind)) => format!(
                "This replica is moving in from another volume, and takes {amount}. It is {} behind.",
                count(behind, "offset")
            ),
        }
    }

    /// A stray can be the only copy of a partition, so no command here removes one.
    fn fixes(&self) -> Vec<Fix> {
        if self.log.partition.state != DirState::Stray {
            return Vec::new();
        }
        let check = "Keep the directory until you know that another replica has its records.";
        let remove =
            format!("If its records are not wanted, remove it to free {}.", size(self.bytes));
        vec![
            Fix::new(check, Action::describe_replicas(self.log.topic())),
            Fix::advice(remove).with_risk(Risk::LosesData),
        ]
    }
}

fn meaning(stage: Stage) -> (&'static str, &'static str) {
    match stage {
        Stage::Deleted => (".deleted file", "removed after the delete delay, or at the next start"),
        Stage::Cleaned => (".cleaned file", "an unfinished compaction, dropped at the next start"),
        Stage::Swap => (
            ".swap file",
            "a finished compaction that may be the only copy, put in place at the next start",
        ),
        Stage::Temporary => ("temporary file", "a write that was not finished"),
        Stage::Live => ("orphaned index", "removed at the next start"),
    }
}
