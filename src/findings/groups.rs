//! Findings about groups that have lost records, or are about to.

use crate::base::text::count;
use crate::base::units::{duration, time};
use crate::findings::{Action, Code, Finding, Fix, Severity};
use crate::format::names::OFFSETS_TOPIC;
use crate::model::offsets::OffsetsLog;
use crate::state::groups::lag::{Lag, Threat};

/// A commit lies below the log start offset.
pub const LOST_RECORDS: Code = Code {
    name: "consumer-lost-records",
    summary: "Records were deleted before a consumer group read them",
    meaning: "The group's committed offset is below the partition's log start offset. Retention \
              or a request to delete records has removed what lies between. When the group next \
              fetches, auto.offset.reset decides: `earliest` goes on at the log start, `latest` \
              (the default) also skips all that is still there, and `none` fails. The count is of \
              offsets, which transaction markers take up too.",
    action: "Move the group to the log start before it runs again, and replay the lost range from \
             its source if that can be done. If the group is no longer used, delete it.",
};

/// Retention is close behind a group.
pub const AT_RISK: Code = Code {
    name: "consumer-at-risk",
    summary: "Retention is about to delete records that a consumer group has not read",
    meaning: "Retention takes no account of consumers. The segment that holds this group's next \
              record is due for deletion. Or it will be within a day, and the group is in the \
              last quarter of the time or size limit, or further behind than the time limit. A \
              group that lags with more room than that raises no finding.",
    action: "Get the group running or give it more consumers. Raise the topic's retention for as \
             long as it needs to catch up, if the disk has room.",
};

/// Part of `__consumer_offsets` could not be read.
pub const OFFSETS_UNREADABLE: Code = Code {
    name: "group-offsets-unreadable",
    summary: "Part of __consumer_offsets could not be read",
    meaning: "A file is damaged or closed to this user, or a commit is in a format that klogscan \
              does not know. A newer commit may lie there, so a group can be further on than it \
              is shown, or be missing.",
    action: "Run `klogscan check` on that partition. For the running cluster's view, give the \
             output of `kafka-consumer-groups --describe --all-groups` to --offsets.",
};

impl Lag {
    /// The findings of this group in this partition.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let place = |finding: Finding| {
            let name = format!("{}-{}", self.topic, self.partition);
            finding.in_partition(name).at_offset(self.committed_offset)
        };
        [lost(self), at_risk(self)].into_iter().flatten().map(place)
    }
}

fn lost(lag: &Lag) -> Option<Finding> {
    let (lost, start) = (lag.lost_records.filter(|lost| *lost > 0)?, lag.log_start_offset?);
    let message = format!(
        "Group {} has lost {} unread: it committed offset {}, and the log now starts at {start}.{}",
        lag.group,
        count(lost, "record"),
        lag.committed_offset,
        idle(lag),
    );
    let reset = Action::ResetToEarliest {
        group: lag.group.clone(),
        topic: lag.topic.clone(),
        partition: lag.partition,
    };
    let summary = "While the group is stopped, move it to the log start. Otherwise \
                   auto.offset.reset=latest, the default, also skips what is still there.";
    let finding = Finding::new(&LOST_RECORDS, Severity::Warning, message);
    Some(finding.with_fix(Fix::new(summary, reset)))
}

fn at_risk(lag: &Lag) -> Option<Finding> {
    let records = lag.at_risk_records.map_or("records".to_owned(), |n| count(n, "unread record"));
    let left = |at_ms: i64| duration(at_ms.saturating_sub(lag.now_ms));
    let (key, loss) = match lag.threat? {
        Threat::Due(key) => (key, format!("loses {records} to {key} at the next check")),
        Threat::Time(at_ms) => (
            "retention.ms",
            format!("loses {records} to retention.ms in {}, from {}", left(at_ms), time(at_ms)),
        ),
        Threat::Size(at_ms) => (
            "retention.bytes",
            format!(
                "starts losing unread records to retention.bytes in about {} at this write rate",
                left(at_ms)
            ),
        ),
    };
    let assumed = if lag.retention_assumed { " The retention settings are assumed." } else { "" };
    let message = format!(
        "Unless it moves on from offset {}, group {} {loss}.{}{assumed}",
        lag.committed_offset,
        lag.group,
        idle(lag),
    );
    let advice = format!("Get the group running, or keep {key} higher until it has caught up.");
    Some(Finding::new(&AT_RISK, Severity::Warning, message).with_fix(Fix::advice(advice)))
}

/// A sentence on a group without members, which may simply be abandoned.
fn idle(lag: &Lag) -> String {
    let last = lag.committed_at_ms.filter(|_| lag.members == Some(0));
    last.map_or(String::new(), |ms| format!(" It has no members, and last committed {}.", time(ms)))
}

/// The finding of a partition of `__consumer_offsets` that was not read in full.
pub fn of_offsets_log(log: &OffsetsLog) -> Option<Finding> {
    let places = count(log.faults, "place");
    let message = format!("{places} could not be read, so its groups' commits may be out of date.");
    let finding = Finding::new(&OFFSETS_UNREADABLE, Severity::Warning, message);
    (log.faults > 0).then(|| finding.in_partition(format!("{OFFSETS_TOPIC}-{}", log.partition)))
}
