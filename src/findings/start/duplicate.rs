//! Partitions that one node has twice.

use std::collections::HashMap;
use std::path::Path;

use super::{DUPLICATE_PARTITION, Obstacle, Outcome, StartEvidence, Starting};
use crate::findings::{Action, Code, Evidence, Fix, Severity};
use crate::format::names::{DirState, METADATA_TOPIC};
use crate::model::{LogDir, Partition};

struct Duplicate {
    name: String,
    first: String,
    second: String,
    is_metadata_log: bool,
}

/// Reports each second directory of a partition, the metadata log included.
pub fn find<'a>(start: &Starting<'_, 'a>) -> Vec<Obstacle<'a>> {
    let mut seen: HashMap<_, &Partition> = HashMap::new();
    let of_topic = |(dir, partition): (&LogDir, &'a Partition)| {
        let is_served = matches!(partition.state, DirState::Live | DirState::Future);
        let topic = partition.topic.as_ref().filter(|_| is_served && dir.is_brokers);
        let topic = topic.filter(|_| !partition.is_metadata_log())?;
        let first = seen.insert((topic, partition.partition?, partition.state as u8), partition)?;
        let (name, second) = (partition.name.clone(), partition.path.clone());
        Some(Duplicate { name, first: first.path.clone(), second, is_metadata_log: false })
    };
    let mut found: Vec<Duplicate> = start.broker().partitions().filter_map(of_topic).collect();

    let name = format!("{METADATA_TOPIC}-0");
    let holders = start.broker().dirs.iter().filter(|dir| dir.has_metadata_log && start.is_kraft());
    let mut holders: Vec<&LogDir> = holders.collect();
    holders.sort_by_key(|dir| !start.configured.iter().any(|it| it.holds_metadata && it.is(dir)));
    let path = |dir: &LogDir| Path::new(&dir.path).join(&name).display().to_string();
    found.extend(holders.iter().skip(1).map(|dir| Duplicate {
        name: name.clone(),
        first: path(holders[0]),
        second: path(dir),
        is_metadata_log: true,
    }));
    let obstacle = |it: &Duplicate| {
        Obstacle::of(it, |finding| finding.in_partition(&it.name).in_file(&it.second))
    };
    found.iter().map(obstacle).collect()
}

impl Evidence for Duplicate {
    fn code(&self) -> &'static Code {
        &DUPLICATE_PARTITION
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        format!("The node has the partition twice: in {} and in {}.", self.first, self.second)
    }

    fn fixes(&self) -> Vec<Fix> {
        let summary = match self.is_metadata_log {
            true => {
                "Keep the newer copy in metadata.log.dir, which by default is the first of \
                 log.dirs. Move the other copy out of the log directories."
            }
            false => {
                "Compare the two copies. Move the outdated one out of the log directories, and \
                 keep it until the node is in sync."
            }
        };
        vec![Fix::new(summary, Action::klogscan(["diff", &self.first, &self.second]))]
    }
}

impl StartEvidence for Duplicate {
    fn outcome(&self) -> Outcome {
        Outcome::Refuses
    }

    fn cause(&self) -> String {
        format!("it has {} twice", self.name)
    }
}
