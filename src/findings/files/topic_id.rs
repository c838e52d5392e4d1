//! A `partition.metadata` that names another topic id than it should.

use std::collections::BTreeMap;

use crate::findings::action::Risk;
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::format::names::{DirState, FileKind};
use crate::model::{Broker, Partition};

pub const CODE: Code = Code {
    name: "topic-id-mismatch",
    summary: "A partition's topic id is wrong or missing",
    meaning: "partition.metadata ties a directory to one incarnation of its topic. If the id is \
              not the one in the cluster's metadata, or the file is missing, a KRaft broker sets \
              the directory aside as a stray and starts an empty one. Before Kafka 3.7 it deletes a \
              directory with a wrong id, and keeps one without the file. Under ZooKeeper the \
              broker rejects the partition's state.",
    action: "If the records belong to the current topic, write the right id into \
             partition.metadata while the broker is stopped. On a KRaft broker, removing the file \
             is not a safe repair.",
};

/// Compares each id with the metadata log's, or else with the commonest among the topic's partitions.
pub fn find(broker: &Broker) -> Vec<Finding> {
    let mut topics: BTreeMap<&str, Vec<&Partition>> = BTreeMap::new();
    for (_, partition) in
        broker.partitions().filter(|(_, partition)| partition.state == DirState::Live)
    {
        if let Some(topic) = &partition.topic {
            topics.entry(topic).or_default().push(partition);
        }
    }
    let metadata = broker.metadata.as_ref().filter(|metadata| metadata.unreadable.is_none());
    let mut findings = Vec::new();
    for (topic, partitions) in topics {
        let assigned =
            metadata.and_then(|metadata| metadata.topics.get(topic)).map(|topic| topic.id.as_str());
        let Some(expected) = assigned.or_else(|| commonest(&partitions)) else { continue };
        for partition in partitions {
            let kind = FileKind::PartitionMetadata;
            let is_reported = partition.problems.iter().any(|problem| problem.kind == Some(kind));
            let found = partition.topic_id.as_deref();
            // The file is written with the first record.
            let is_excused = found.is_none() && (is_reported || partition.log_bytes() == 0);
            if found == Some(expected) || is_excused {
                continue;
            }
            let evidence = WrongTopicId { found, expected, by_metadata_log: assigned.is_some() };
            let finding = Finding::of(&evidence).in_partition(&partition.name);
            findings
                .push(finding.in_file(partition.file(kind.name())).holding(partition.log_bytes()));
        }
    }
    findings
}

fn commonest<'a>(partitions: &[&'a Partition]) -> Option<&'a str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for id in partitions.iter().filter_map(|partition| partition.topic_id.as_deref()) {
        *counts.entry(id).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(id, _)| id)
}

/// A directory's topic id, and the one that it should have.
struct WrongTopicId<'a> {
    found: Option<&'a str>,
    expected: &'a str,
    /// If not, `expected` is the id of the topic's other partitions.
    by_metadata_log: bool,
}

impl Evidence for WrongTopicId<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        if self.found.is_some() { Severity::Error } else { Severity::Warning }
    }

    fn message(&self) -> String {
        let source = if self.by_metadata_log {
            "The metadata log has"
        } else {
            "The topic's other partitions have"
        };
        match self.found {
            Some(id) => {
                format!("The directory has the wrong topic id, {id}. {source} {}.", self.expected)
            }
            None => format!("The directory has no topic id. {source} {}.", self.expected),
        }
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(CODE.action).with_risk(Risk::ChangesBehavior)]
    }
}
