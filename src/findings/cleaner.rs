//! Compacted logs that the cleaner has stopped working on.

use std::cmp::Reverse;

use crate::base::text::{count, list};
use crate::base::units::{duration, size, time};
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::format::damage::Damage;
use crate::format::names::OFFSETS_TOPIC;
use crate::settings::Certainty;
use crate::state::cleaner::{CleanerView, stall};
use crate::state::{BrokerView, PartitionView};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&STALLED];

/// The cleaner has stopped.
pub const STALLED: Code = Code {
    name: "cleaner-stalled",
    summary: "A compacted log has been due for cleaning for hours, and is not being cleaned",
    meaning: "By its checkpoint and its settings, the cleaner should have chosen this log more \
              than three hours before the broker's last write. After an error the cleaner marks a \
              partition as uncleanable, in memory only, and skips it until a restart. If every \
              compacted log stopped at once, the cleaner's thread has died or is disabled. The \
              log then grows without limit, and a large __consumer_offsets makes every change of \
              coordinator slow.",
    action: "Read log-cleaner.log from the time given, and the metrics DeadThreadCount and \
             uncleanable-partitions-count. Remove the cause, such as a damaged batch, and restart \
             the broker.",
};

/// A log that has been due for hours while its broker ran.
struct Stall<'a> {
    cleaner: &'a CleanerView<'a>,
    since_ms: i64,
    /// The first damaged offset in the range that the cleaner must read.
    damaged_at: Option<i64>,
    /// How many logs of the same broker have stalled, this one included.
    stalled_logs: usize,
    /// The newest write that the cleaner has reached in any log of the broker.
    cleaned_until_ms: Option<i64>,
}

/// A finding for each of `logs` that is known to be compacted and has stalled.
pub fn find_in<'a>(
    node: &'a BrokerView<'a>,
    logs: impl Iterator<Item = &'a PartitionView<'a>>,
) -> Vec<Finding> {
    let compacted = logs.filter(|log| log.config().compact);
    let cleaners: Vec<_> = compacted.filter_map(|log| CleanerView::new(node, log, None)).collect();
    find(&cleaners, |index| {
        let segments = cleaners[index].log.partition.segments.iter();
        segments.flat_map(|it| &it.log.damage).filter_map(Damage::first_offset).collect()
    })
}

/// A finding for each stalled log among those of one broker. `damaged` gives the offsets at which
/// the log with this index is known to be damaged.
pub fn find(cleaners: &[CleanerView<'_>], damaged: impl Fn(usize) -> Vec<i64>) -> Vec<Finding> {
    let since = |(index, cleaner)| Some((index, cleaner, stall::stalled_since_ms(cleaner)?));
    let stalled: Vec<_> = cleaners.iter().enumerate().filter_map(since).collect();
    let cleaned_until_ms = cleaners.iter().filter_map(stall::cleaned_until_ms).max();
    let finding = |&(index, cleaner, since_ms): &(usize, &CleanerView<'_>, i64)| {
        let selection = &cleaner.selection;
        let damaged_at =
            damaged(index).into_iter().find(|offset| *offset < selection.first_uncleanable_offset);
        let stalled_logs = stalled.len();
        Finding::of(&Stall { cleaner, since_ms, damaged_at, stalled_logs, cleaned_until_ms })
            .in_partition(&cleaner.log.partition.name)
            .at_offset(selection.first_dirty_offset)
            .holding(selection.cleanable_bytes)
    };
    stalled.iter().map(finding).collect()
}

impl Stall<'_> {
    /// Under `--set`, or settings that could not be read, the broker may be right to wait.
    fn is_doubtful(&self) -> bool {
        self.cleaner.node.settings.has_overrides()
            || self.cleaner.log.settings.certainty(stall::KEYS) == Certainty::Unknown
    }

    fn scope(&self) -> Option<String> {
        if self.cleaned_until_ms > Some(self.since_ms) {
            return Some(
                "The cleaner has since worked on other logs, so it skips this one.".into(),
            );
        }
        let logs = count(self.stalled_logs, "log");
        (self.stalled_logs > 1).then(|| {
            format!("{logs} have stalled and none was cleaned since, so the cleaner has stopped.")
        })
    }

    fn largest_groups(&self) -> Option<String> {
        let log = self.cleaner.log;
        let number = log.partition.partition.filter(|_| log.topic() == OFFSETS_TOPIC)?;
        let groups = &self.cleaner.node.broker.offsets.as_ref()?.groups;
        let mut groups: Vec<_> = groups.iter().filter(|it| it.log_partition == number).collect();
        groups.sort_by_key(|group| Reverse(group.bytes));
        let named = groups.iter().take(3).map(|it| format!("{} ({})", it.name, size(it.bytes)));
        (!groups.is_empty())
            .then(|| format!("The groups that write the most are {}.", list(named, 3)))
    }
}

impl Evidence for Stall<'_> {
    fn code(&self) -> &'static Code {
        &STALLED
    }

    fn severity(&self) -> Severity {
        if self.is_doubtful() { Severity::Info } else { Severity::Warning }
    }

    fn message(&self) -> String {
        let selection = &self.cleaner.selection;
        let sentences = [
            Some(format!(
                "Compaction has stalled at offset {}. The log has been due for cleaning since about \
                 {} ({} ago), and has {} to clean.",
                selection.first_dirty_offset,
                time(self.since_ms),
                duration(self.cleaner.log.now_ms.saturating_sub(self.since_ms)),
                size(selection.cleanable_bytes),
            )),
            self.damaged_at.map(|at| format!("The damage at offset {at} is the likely cause.")),
            self.scope(),
            stall::cleaned_until_ms(self.cleaner)
                .map(|ms| format!("The last cleaned record was written at {}.", time(ms))),
            self.largest_groups(),
            self.is_doubtful()
                .then(|| "This holds only if the broker has had these settings all along.".into()),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(
            "Find the error in log-cleaner.log from that time, remove its cause, and restart the \
             broker. The cleaner tries again only after a restart.",
        )]
    }
}
