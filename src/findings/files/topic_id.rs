//! A `partition.metadata` that names another topic id than it should.

use std::collections::BTreeMap;

use crate::findings::{Code, Finding, Fix, Severity};
use crate::format::names::{DirState, FileKind};
use crate::model::{Broker, Partition};

pub const CODE: Code = Code {
    name: "topic-id-mismatch",
    summary: "A partition's topic id is wrong or missing",
    meaning: "partition.metadata ties a directory to one incarnation of its topic. If the id is \
              not the one in the cluster's metadata, or the file is missing, a KRaft broker sets \
              the directory aside as a stray and starts an empty one; under ZooKeeper the broker \
              rejects the partition's state.",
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
        let source =
            if assigned.is_some() { "the metadata log" } else { "the topic's other partitions" };
        for partition in
            partitions.iter().filter(|partition| partition.topic_id.as_deref() != Some(expected))
        {
            let kind = FileKind::PartitionMetadata;
            let reported = partition.problems.iter().any(|problem| problem.kind == Some(kind));
            let (severity, has) = match &partition.topic_id {
                Some(id) => (Severity::Error, format!("Its topic id is {id}")),
                // The file is written with the first record.
                None if reported || partition.log_bytes() == 0 => continue,
                None => (Severity::Warning, "It has no topic id".to_owned()),
            };
            let finding =
                Finding::new(&CODE, severity, format!("{has}, against {expected} in {source}."));
            let finding =
                finding.in_partition(&partition.name).in_file(partition.file(kind.name()));
            findings
                .push(finding.holding(partition.log_bytes()).with_fix(Fix::advice(CODE.action)));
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
