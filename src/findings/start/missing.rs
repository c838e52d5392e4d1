//! Replicas whose directory is gone.

use std::path::Path;

use super::{Obstacle, Outcome, PARTITION_MISSING, StartEvidence, Starting};
use crate::findings::cluster::brokers;
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::model::{Checkpoints, LogDir};
use crate::state::cluster::{Redundancy, Replicated, Role};

struct PartitionMissing<'a> {
    topic: &'a str,
    name: String,
    /// The lines of the checkpoint files, if they list the partition.
    listed: Option<Checkpoints>,
    copies: Redundancy,
    /// The empty log will be the leader's.
    will_lead: bool,
}

/// Reports the partitions that the checkpoints list, and those that were on a replaced volume.
pub fn find<'a>(start: &Starting<'_, 'a>) -> Vec<Obstacle<'a>> {
    let Starting { cluster, node, restart, .. } = *start;
    let obstacle = |topic, number, dir: Option<&LogDir>, listed| {
        let leader = cluster.partition(topic, number).and_then(|it| restart.leader_of(it));
        let evidence = PartitionMissing {
            topic,
            name: format!("{topic}-{number}"),
            listed,
            copies: cluster.redundancy_of_missing(node.id(), topic, number),
            will_lead: leader.is_some() && leader == node.id(),
        };
        let file = dir.map(|dir| Path::new(&dir.path).join(&evidence.name).display().to_string());
        Obstacle::of(&evidence, |it| Finding {
            file,
            ..it.in_partition(&evidence.name).with_records(evidence.records())
        })
    };
    let mut found = Vec::new();
    for dir in &start.broker().dirs {
        for it in &dir.missing_partitions {
            let is_expected = match cluster.metadata.lookup(&it.topic, it.partition).zip(node.id())
            {
                Some(((lookup, _), id)) => Role::of(lookup.assignment(), id) != Role::Orphan,
                // A broker updates only the recovery points when it deletes a partition.
                None => it.checkpoints.recovery_point.is_some() && !dir.locked,
            };
            if is_expected {
                found.push(obstacle(&it.topic, it.partition, Some(dir), Some(it.checkpoints)));
            }
        }
    }
    let Some(id) = node.id() else { return found };
    let is_complete =
        !start.configured.is_empty() && start.configured.iter().all(|it| it.is_given());
    let lost_volumes = match is_complete || !cluster.may_lack_volume(id) {
        true => cluster.missing_volumes(node),
        false => Vec::new(),
    };
    let wiped = start.broker().dirs.iter().filter(|dir| dir.whole && dir.partitions.is_empty());
    let wiped = wiped.filter(|dir| !dir.has_checkpoints).filter_map(LogDir::directory_id);
    let gone: Vec<_> = wiped.chain(lost_volumes).collect();
    let was_on_one = |it: &&Replicated<'_>| {
        let volume = it.assignment.and_then(|it| it.directory_of(id));
        it.missing_on.contains(&id) && volume.is_some_and(|it| gone.contains(&it))
    };
    let unlisted = cluster.partitions.iter().filter(was_on_one);
    found.extend(unlisted.map(|it| obstacle(it.topic, it.partition, None, None)));
    found
}

impl PartitionMissing<'_> {
    fn end_offset(&self) -> Option<i64> {
        self.listed.and_then(|it| it.high_watermark.max(it.recovery_point))
    }

    /// The most records that are lost. The checkpoints give a log start only inside a segment.
    fn records(&self) -> Option<u64> {
        let start = self.listed?.log_start.unwrap_or(0);
        let records = self.end_offset()?.saturating_sub(start).max(0) as u64;
        matches!(self.copies, Redundancy::OnlyCopy | Redundancy::Unknown).then_some(records)
    }

    fn is_refetched(&self) -> bool {
        match self.copies {
            Redundancy::InSync(_) => true,
            Redundancy::OnDisk(_) => !self.will_lead,
            Redundancy::OnlyCopy | Redundancy::Unknown => false,
        }
    }
}

impl Evidence for PartitionMissing<'_> {
    fn code(&self) -> &'static Code {
        &PARTITION_MISSING
    }

    fn severity(&self) -> Severity {
        if self.outcome() == Outcome::Starts { Severity::Warning } else { Severity::Error }
    }

    fn message(&self) -> String {
        let fact = match self.end_offset() {
            Some(end) => format!("The directory is gone. Its log ended at offset {end}."),
            None => "The directory was on a volume that is lost.".to_owned(),
        };
        let copies = match &self.copies {
            Redundancy::InSync(ids) => format!("It fetches the records from {}.", brokers(ids)),
            Redundancy::OnDisk(ids) if self.will_lead => {
                format!("That log becomes the leader, and empties the copy on {}.", brokers(ids))
            }
            Redundancy::OnDisk(ids) => format!("The records are still on {}.", brokers(ids)),
            Redundancy::OnlyCopy => "No other replica is known to have every record.".to_owned(),
            Redundancy::Unknown => "The input shows no other complete copy.".to_owned(),
        };
        format!("{fact} The broker starts with an empty log in its place. {copies}")
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![match &self.copies {
            Redundancy::InSync(_) => Fix::advice("Start the broker, and let it catch up."),
            Redundancy::OnDisk(ids) => Fix::advice(format!(
                "Start this broker only after the partition has a leader on {}. That may take an \
                 unclean election.",
                brokers(&ids[..1])
            )),
            Redundancy::OnlyCopy => Fix::advice(
                "Restore the directory, its link or its volume before the start. After the start, \
                 new records reuse the lost offsets.",
            ),
            Redundancy::Unknown => Fix::new(
                "Restore the directory or its link. Otherwise confirm before the start that \
                 another broker leads the partition.",
                Action::describe_replicas(self.topic),
            ),
        }]
    }
}

impl StartEvidence for PartitionMissing<'_> {
    fn outcome(&self) -> Outcome {
        if self.is_refetched() { Outcome::Starts } else { Outcome::LosesRecords }
    }

    fn cause(&self) -> String {
        format!("the directory of {} is gone", self.name)
    }
}
