//! A log directory that its broker no longer uses.

use crate::base::text::count;
use crate::base::units::{size, time};
use crate::findings::action::Risk;
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::state::BrokerView;
use crate::state::abandoned::{AbandonedDir, abandoned_dirs};

pub const CODE: Code = Code {
    name: "abandoned-log-dir",
    summary: "The broker has left a log directory behind, and started an empty one",
    meaning: "Two directories side by side have the same node id, and every file of one was written \
              after the last write to the other. Some container images name log.dirs after the \
              container's hostname, so each new container starts with an empty log. The broker \
              does not serve the records in the old directory, and no retention deletes them.",
    action: "Set log.dirs (KAFKA_LOG_DIRS) to the path that is in use now. Remove an old directory \
             only if its records are not wanted, or if other replicas have them.",
};

/// Reports each abandoned directory.
pub fn find(nodes: &[BrokerView<'_>]) -> Vec<Finding> {
    let all = abandoned_dirs(nodes);
    let finding = |own: &AbandonedDir<'_>| {
        let dirs_of_node = all.iter().filter(|it| it.node_id == own.node_id).count();
        let finding = Finding::of(&Abandoned { own, dirs_of_node });
        finding.in_file(&own.dir.path).holding(disk_bytes(own))
    };
    all.iter().map(finding).collect()
}

struct Abandoned<'d, 'a> {
    own: &'d AbandonedDir<'a>,
    dirs_of_node: usize,
}

fn disk_bytes(AbandonedDir { dir, .. }: &AbandonedDir<'_>) -> u64 {
    dir.partitions.iter().map(|it| it.usage.disk_bytes()).fold(0, u64::saturating_add)
}

impl Evidence for Abandoned<'_, '_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let AbandonedDir { node_id, dir, last_written_ms, successor } = *self.own;
        format!(
            "Broker {node_id} has abandoned {}, which no retention will shrink. {} ({}) was last \
             written {}. The broker now uses {}.",
            count(self.dirs_of_node, "log directory"),
            dir.path,
            size(disk_bytes(self.own)),
            time(last_written_ms),
            successor.path
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let pin = "Set log.dirs to the directory in use, so that a new container keeps the log.";
        let remove = "If the old records are not wanted, remove the abandoned directory.";
        vec![Fix::advice(pin), Fix::advice(remove).with_risk(Risk::LosesData)]
    }
}
