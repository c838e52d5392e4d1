//! Files and directories that take disk but are no part of a served log.

use crate::base::text::count;
use crate::base::units::{duration, size};
use crate::findings::{Code, Finding, Fix, Severity};
use crate::format::names::{DirState, Stage};
use crate::model::{Broker, Leftover};
use crate::state::PartitionView;

pub const CODE: Code = Code {
    name: "leftover-files",
    summary: "Files or directories take disk, but are no part of a served log",
    meaning: "*.deleted files and *-delete directories wait out file.delete.delay.ms. *.cleaned \
              files are a compaction in progress, dropped at a start. *.swap files are a finished \
              one, and may be the only copy of their records: a start puts them in place. A \
              *-future directory is a replica on its way from another volume. A *-stray directory \
              has been set aside, and no setting ever removes it.",
    action: "Leave .swap files and -future directories alone. The others go by themselves, except \
             strays: remove one by hand once you are sure that its records exist elsewhere or are \
             not wanted.",
};

/// Reports a directory that is not served, or else the leftovers in one that is.
pub fn find(broker: &Broker, log: &PartitionView<'_>) -> Option<Finding> {
    let partition = log.partition;
    let age = |mtime_ms: Option<i64>| {
        let age_ms =
            mtime_ms.map(|mtime| log.now_ms.saturating_sub(mtime)).filter(|age_ms| *age_ms >= 0);
        age_ms.map_or(String::new(), |age_ms| format!(", last written {} ago", duration(age_ms)))
    };
    let whole = |what: &str| {
        format!(
            "{what} takes {}{}.",
            size(partition.usage.disk_bytes()),
            age(partition.newest_mtime_ms())
        )
    };
    let (severity, message, bytes) = match partition.state {
        DirState::Live => {
            let describe = |leftover: &Leftover| {
                let (what, fate) = meaning(leftover.stage);
                let bytes = size(leftover.usage.disk_bytes());
                format!(
                    "{} ({bytes}{}): {fate}.",
                    count(leftover.files, what),
                    age(leftover.newest_mtime_ms)
                )
            };
            let sentences: Vec<String> = partition.leftovers.iter().map(describe).collect();
            let bytes = partition
                .leftovers
                .iter()
                .map(|leftover| leftover.usage.disk_bytes())
                .reduce(u64::saturating_add)?;
            (Severity::Info, sentences.join(" "), bytes)
        }
        DirState::Delete => (
            Severity::Info,
            whole("This removed replica") + " A running broker deletes it.",
            partition.usage.disk_bytes(),
        ),
        DirState::Stray => (
            Severity::Warning,
            whole("This stray replica") + " Nothing will delete it.",
            partition.usage.disk_bytes(),
        ),
        DirState::Future => (
            Severity::Info,
            whole("This replica, moving in from another volume,") + &trail(broker, log),
            partition.usage.disk_bytes(),
        ),
    };
    let fix = (partition.state == DirState::Stray).then(|| {
        Fix::advice(format!(
            "Removing the directory frees {} and loses its records, unless another replica has \
             them. klogscan dump shows what they are.",
            size(bytes)
        ))
    });
    Some(log.finding(&CODE, severity, message).holding(bytes).with_fix(fix))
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

/// How far a future replica is behind the one that it will replace.
fn trail(broker: &Broker, log: &PartitionView<'_>) -> String {
    let future = log.partition;
    let mut partitions = broker.partitions().map(|(_, partition)| partition);
    let current = partitions.find(|other| {
        other.state == DirState::Live
            && (&other.topic, other.partition) == (&future.topic, future.partition)
    });
    match current.and_then(|current| {
        Some(current.log_end_offset()?.saturating_sub(future.log_end_offset()?))
    }) {
        Some(behind) => {
            format!(" It trails the current one by {}.", count(behind.max(0), "offset"))
        }
        None => String::new(),
    }
}
