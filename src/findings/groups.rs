//! Findings about consumer groups that have lost records, or are about to.

use std::collections::{BTreeMap, HashMap};

use crate::base::text::{count, grouped};
use crate::base::units::{DAY, duration, time};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity, Unchecked};
use crate::format::names::OFFSETS_TOPIC;
use crate::model::offsets::OffsetsLog;
use crate::state::groups::{Commits, Lag, Lags, Status, Threat};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&LOST_RECORDS, &AT_RISK, &PAST_END, &EXPIRING, &OFFSETS_UNREADABLE];

/// The most findings with one code. The last of them says how many more commits it applies to.
const MAX_ALIKE: usize = 1000;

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
    meaning: "Retention does not wait for consumers. The segment with this group's next record is \
              due for deletion, or will be within a day. In the second case the group must also \
              be in the last quarter of the time or size limit, or further behind than the time \
              limit. For a tiered topic, the limits are those on both tiers together.",
    action: "Get the group running or give it more consumers. Raise the topic's retention for as \
             long as it needs to catch up, if the disk has room.",
};

/// A commit lies above the log end offset.
pub const PAST_END: Code = Code {
    name: "consumer-past-log-end",
    summary: "A consumer group has committed an offset past the end of the leader's log",
    meaning: "The group has read records that the leader does not have. An unclean leader \
              election, a truncation or a recreated topic causes this. If the group fetches now, \
              auto.offset.reset decides where it resumes. If producers first write past the \
              commit, the group skips the new records below the commit, with no error. In a copy \
              of a running broker, a commit up to an hour newer than the partition's files is not \
              reported.",
    action: "Stop the group. Run `klogscan check` on all brokers to find the offset at which the \
             logs diverged, and move the group there with `kafka-consumer-groups --reset-offsets \
             --to-offset`.",
};

/// `offsets.retention.minutes` is about to delete a commit.
pub const EXPIRING: Code = Code {
    name: "consumer-offsets-expiring",
    summary: "The commit of an idle consumer group expires within a day, and records are unread",
    meaning: "The coordinator deletes the commits of a group that has had no members for \
              offsets.retention.minutes, 7 days by default. When the group next starts, \
              auto.offset.reset decides where: `latest`, the default, skips the unread records.",
    action: "If the group is still needed, start it before the commit expires. Otherwise no \
             action is needed.",
};

/// Part of `__consumer_offsets` could not be read.
pub const OFFSETS_UNREADABLE: Code = Code {
    name: "group-offsets-unreadable",
    summary: "Part of __consumer_offsets could not be read",
    meaning: "A file is damaged or cannot be read, or a commit is in a format that klogscan \
              does not know. A newer commit may lie there, so a group can be further on than it \
              is shown, or be missing.",
    action: "Run `klogscan check` on that partition. For the running cluster's view, give the \
             output of `kafka-consumer-groups --describe --all-groups` to --offsets.",
};

/// The findings of the commits in `lags`, and of the `__consumer_offsets` that they come from.
pub fn find(commits: &Commits<'_>, lags: &Lags<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut alike: HashMap<&str, (usize, usize)> = HashMap::new();
    for lag in lags.iter() {
        for kind in Trouble::all_of(&lag) {
            let trouble = GroupTrouble { lag: &lag, kind };
            let (seen, last) = alike.entry(trouble.code().name).or_default();
            *seen += 1;
            if *seen <= MAX_ALIKE {
                *last = findings.len();
                let finding = Finding::of(&trouble).with_records(trouble.records());
                findings.push(
                    finding.in_partition(lag.partition_name()).at_offset(lag.committed_offset),
                );
            }
        }
    }
    for (seen, last) in alike.into_values().filter(|(seen, _)| *seen > MAX_ALIKE) {
        let more = count(seen - MAX_ALIKE, "more commit");
        findings[last].message +=
            &format!(" The same holds for {more}: see klogscan groups --all.");
    }
    let damaged = commits.offsets_logs().iter().filter(|log| log.faults > 0);
    findings.extend(damaged.map(|log| {
        Finding::of(&UnreadOffsets(log)).in_partition(format!("{OFFSETS_TOPIC}-{}", log.partition))
    }));
    findings
}

/// Why some groups may be missing from `commits`, if they may.
pub fn unread_offsets(commits: &Commits<'_>) -> Option<String> {
    match (commits.offsets_logs().len(), commits.offsets_partitions()) {
        (read, Some(all)) if read >= all => None,
        (0, _) => Some(format!("{OFFSETS_TOPIC} is not in the input")),
        (read, Some(all)) => {
            Some(format!("the input has {read} of the {all} partitions of {OFFSETS_TOPIC}"))
        }
        (_, None) => Some(format!("other brokers may hold more partitions of {OFFSETS_TOPIC}")),
    }
}

/// The partitions in which a group's next record is in a remote tier whose contents are unknown.
pub fn unknown_remote(lags: &Lags<'_>) -> impl Iterator<Item = Unchecked> + use<> {
    let unknown = lags.iter().filter_map(|lag| Some((lag.remote_unknown?, lag)));
    let unknown: BTreeMap<_, _> = unknown.map(|(why, lag)| (lag.partition_name(), why)).collect();
    unknown.into_iter().map(|(name, why)| {
        Unchecked::gap("unread records in the remote tier", why.to_string()).in_partition(name)
    })
}

#[derive(Clone, Copy)]
enum Trouble {
    Lost { records: i64, log_start: i64 },
    AtRisk(Threat),
    PastEnd { log_end: i64 },
    Expiring { at_ms: i64 },
}

impl Trouble {
    fn all_of(lag: &Lag) -> impl Iterator<Item = Self> {
        let lost = lag.lost_records.filter(|lost| *lost > 0).zip(lag.log_start_offset);
        let soon = |at_ms: &i64| (0..DAY).contains(&at_ms.saturating_sub(lag.now_ms));
        let expiry = lag
            .commit_expires_at_ms
            .filter(|_| matches!(lag.status, Status::Lagging | Status::AtRisk));
        [
            lost.map(|(records, log_start)| Self::Lost { records, log_start }),
            lag.threat.map(Self::AtRisk),
            lag.log_end_offset
                .filter(|_| lag.log_was_truncated)
                .map(|log_end| Self::PastEnd { log_end }),
            expiry.filter(soon).map(|at_ms| Self::Expiring { at_ms }),
        ]
        .into_iter()
        .flatten()
    }
}

/// What is wrong with one group in one partition.
struct GroupTrouble<'a> {
    lag: &'a Lag,
    kind: Trouble,
}

impl GroupTrouble<'_> {
    fn records(&self) -> Option<u64> {
        let records = match self.kind {
            Trouble::Lost { records, .. } => records,
            Trouble::AtRisk(_) => self.lag.at_risk_records?,
            Trouble::PastEnd { log_end } => self.lag.committed_offset.saturating_sub(log_end),
            Trouble::Expiring { .. } => self.lag.lag?,
        };
        u64::try_from(records).ok()
    }

    fn threat(&self, threat: Threat) -> String {
        let (lag, group) = (self.lag, &self.lag.group);
        let records =
            lag.at_risk_records.map_or("unread records".into(), |n| count(n, "unread record"));
        let left = |at_ms: i64| duration(at_ms.saturating_sub(lag.now_ms));
        match threat {
            Threat::Due(key) => {
                format!("Group {group} will lose {records} at the next retention check, by {key}.")
            }
            Threat::Time(at_ms) => format!(
                "Group {group} will lose {records} in {}. retention.ms deletes them from {}.",
                left(at_ms),
                time(at_ms)
            ),
            Threat::Size(at_ms) => format!(
                "Group {group} will start to lose unread records in about {}. retention.bytes \
                 deletes them then, at the recent write rate.",
                left(at_ms)
            ),
        }
    }
}

impl Evidence for GroupTrouble<'_> {
    fn code(&self) -> &'static Code {
        match self.kind {
            Trouble::Lost { .. } => &LOST_RECORDS,
            Trouble::AtRisk(_) => &AT_RISK,
            Trouble::PastEnd { .. } => &PAST_END,
            Trouble::Expiring { .. } => &EXPIRING,
        }
    }

    fn severity(&self) -> Severity {
        if matches!(self.kind, Trouble::Expiring { .. }) {
            Severity::Info
        } else {
            Severity::Warning
        }
    }

    fn degree(&self) -> u64 {
        self.records().unwrap_or(0)
    }

    fn message(&self) -> String {
        let (lag, group, offset) = (self.lag, &self.lag.group, self.lag.committed_offset);
        let mut message = match self.kind {
            Trouble::Lost { records, log_start } => format!(
                "Group {group} has lost {}. The group committed offset {offset}, and the log now \
                 starts at {log_start}.",
                count(records, "unread record")
            ),
            Trouble::AtRisk(threat) => {
                let assumed = if lag.retention_assumed { " The retention is assumed." } else { "" };
                format!("{} The group is at offset {offset}.{assumed}", self.threat(threat))
            }
            Trouble::PastEnd { log_end } => format!(
                "Group {group} has committed {} past the log end. The commit is {offset}, and the \
                 log{} ends at {log_end}. The group can skip new records with no error.",
                count(offset.saturating_sub(log_end), "offset"),
                lag.log_broker.map_or(String::new(), |id| format!(" on broker {id}")),
            ),
            Trouble::Expiring { at_ms } => format!(
                "The commit of group {group} expires at {}, with a lag of {}.",
                time(at_ms),
                grouped(lag.lag.unwrap_or(0))
            ),
        };
        // A group without members may simply be abandoned.
        if let Some(ms) = lag.committed_at_ms.filter(|_| lag.members == Some(0)) {
            message += &format!(" The group has no members, and last committed at {}.", time(ms));
        }
        message
    }

    fn fixes(&self) -> Vec<Fix> {
        let lag = self.lag;
        vec![match self.kind {
            Trouble::Lost { .. } => Fix::new(
                "While the group is stopped, move it to the log start. Otherwise \
                 auto.offset.reset=latest, the default, also skips the records that are left.",
                Action::ResetToEarliest {
                    group: lag.group.to_string(),
                    topic: lag.topic.to_string(),
                    partition: lag.partition,
                },
            ),
            Trouble::AtRisk(threat) => {
                let key = match threat {
                    Threat::Due(key) => key,
                    Threat::Time(_) => "retention.ms",
                    Threat::Size(_) => "retention.bytes",
                };
                Fix::advice(format!(
                    "Get the group running, or raise {key} until it has caught up."
                ))
            }
            Trouble::PastEnd { .. } => Fix::advice(
                "Stop the group, and move it to the offset at which the replicas diverged. \
                 klogscan check on all brokers gives that offset.",
            ),
            Trouble::Expiring { .. } => Fix::advice("If the group is still needed, start it."),
        }]
    }
}

/// A partition of `__consumer_offsets` that was not read in full.
struct UnreadOffsets<'a>(&'a OffsetsLog);

impl Evidence for UnreadOffsets<'_> {
    fn code(&self) -> &'static Code {
        &OFFSETS_UNREADABLE
    }

    fn severity(&self) -> Severity {
        if self.0.unreadable { Severity::Error } else { Severity::Warning }
    }

    fn message(&self) -> String {
        let places = count(self.0.faults, "place");
        format!("Commits may be missing or out of date, because {places} could not be read.")
    }

    fn gap(&self) -> Option<Unchecked> {
        Some(Unchecked::gap("the commits", "part of the partition is damaged or unreadable"))
    }
}
