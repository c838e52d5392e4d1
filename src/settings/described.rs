//! The leaders and replicas in the output of `kafka-topics --describe`.
//!
//! Under ZooKeeper no broker's disk has these facts, so the pasted output is their only source.

use std::sync::Arc;

use super::Settings;
use crate::base::pattern;

/// One `Partition:` line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DescribedPartition {
    pub topic: String,
    pub partition: i32,
    pub leader: Option<i32>,
    pub replicas: Vec<i32>,
    pub isr: Vec<i32>,
    /// `None` if the release has no ELR, or has it switched off.
    pub elr: Option<Vec<i32>>,
    pub last_known_elr: Vec<i32>,
    pub adding: Vec<i32>,
    pub removing: Vec<i32>,
}

impl DescribedPartition {
    /// Reads a line of `topic`. `None` if the line lacks a column, as when a terminal wrapped it.
    pub(super) fn parse(topic: &str, line: &str) -> Option<Self> {
        let column = pattern!(r"\b((?:Adding |Removing )?[A-Za-z]+): *(-?\d[\d,]*|none|N/A)?");
        let columns = line.split_once(topic)?.1;
        let columns: Vec<_> =
            column.captures_iter(&columns[columns.find("Partition:")?..]).collect();
        let text = |name: &str| {
            let found = columns.iter().find(|column| &column[1] == name)?;
            Some(found.get(2).map_or("", |value| value.as_str()))
        };
        let ids = |name: &str| -> Option<Vec<i32>> {
            text(name)?.split_terminator(',').map(|id| id.parse().ok()).collect()
        };
        Some(Self {
            topic: topic.to_owned(),
            partition: text("Partition")?.parse().ok().filter(|number| *number >= 0)?,
            leader: match text("Leader")? {
                "none" | "-1" => None,
                id => Some(id.parse().ok()?),
            },
            replicas: ids("Replicas").filter(|ids| !ids.is_empty())?,
            isr: ids("Isr")?,
            elr: ids("Elr"),
            last_known_elr: ids("LastKnownElr").unwrap_or_default(),
            adding: ids("Adding Replicas").unwrap_or_default(),
            removing: ids("Removing Replicas").unwrap_or_default(),
        })
    }
}

impl Settings {
    /// The partitions that pasted output describes. Of two lines for one partition, the later counts.
    pub fn described_partitions(&self) -> &[DescribedPartition] {
        &self.described
    }

    pub(super) fn add_described(&mut self, partition: DescribedPartition) {
        Arc::make_mut(&mut self.described).push(partition);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<DescribedPartition> {
        DescribedPartition::parse("t", line)
    }

    #[test]
    fn reads_the_columns_of_each_release() {
        let old = parse("\tTopic: t\tPartition: 1\tLeader: -1\tReplicas: 1,3\tIsr: 1").unwrap();
        assert_eq!((old.leader, old.isr, old.elr), (None, vec![1], None));
        let new = "Topic: t  Partition: 0  Leader: none  Replicas: 2,3,1  Isr:   Adding Replicas: 3  \
                   Removing Replicas: 1  Elr: 2  LastKnownElr: ";
        let new = parse(new).unwrap();
        assert_eq!((new.replicas, new.isr), (vec![2, 3, 1], vec![]));
        assert_eq!((new.adding, new.removing, new.elr), (vec![3], vec![1], Some(vec![2])));
        let off =
            parse("Topic: t\tPartition: 0\tLeader: 1\tReplicas: 1\tIsr: 1\tElr: N/A").unwrap();
        assert_eq!(off.elr, None);
    }

    #[test]
    fn a_line_that_is_cut_short_is_not_half_read() {
        assert_eq!(parse("Topic: t\tPartition: 1\tLeader: 2\tReplicas: 2,1"), None);
    }
}
