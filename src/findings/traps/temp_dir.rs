//! A log directory that the operating system may empty.

use crate::base::pattern;
use crate::findings::{Code, Evidence, Fix, Severity};
use crate::settings::NodeConfig;

pub(super) const LOG_DIR_IN_TMP: Code = Code {
    name: "log-dir-in-tmp",
    summary: "A log directory is in a temporary folder",
    meaning: "A reboot, or the system's cleaner for /tmp, removes files that have not changed for \
              some days. The records in them are lost, and the broker stops with \
              NoSuchFileException when retention next renames such a segment. Without log.dirs, \
              Kafka uses /tmp/kafka-logs. In a container, that folder is lost when the container \
              is recreated, unless it is a volume.",
    action: "Stop the broker, move the directory to a permanent volume, set log.dirs to the new \
             path, and start the broker.",
};

const DEFAULT_DIR: &str = "/tmp/kafka-logs";

pub(super) struct InTempDir<'a> {
    node: &'a NodeConfig,
    /// The key and the path. `None` if Kafka's default applies.
    setting: Option<(&'static str, &'a str)>,
}

/// `all` are the nodes of every file, since one node's settings can be in several files.
pub(super) fn detect<'a>(node: &'a NodeConfig, all: &[NodeConfig]) -> Option<InTempDir<'a>> {
    let is_temporary = pattern!(r"^((/private)?(/var)?/tmp|/dev/shm)(/|$)");
    let dirs = node.log_dirs.iter().map(|dir| ("log.dirs", dir.as_str()));
    let mut dirs =
        dirs.chain(node.metadata_log_dir.as_deref().map(|dir| ("metadata.log.dir", dir)));
    let setting = dirs.find(|(_, dir)| is_temporary.is_match(dir));
    let is_same_node =
        |other: &&NodeConfig| other.node_id.zip(node.node_id).is_none_or(|(a, b)| a == b);
    let is_unset = node.uses_default_log_dir
        && all.iter().filter(is_same_node).all(|it| it.log_dirs.is_empty());
    ((setting.is_some() || is_unset) && !node.tmp_is_volume).then_some(InTempDir { node, setting })
}

impl Evidence for InTempDir<'_> {
    fn code(&self) -> &'static Code {
        &LOG_DIR_IN_TMP
    }

    /// A container can also get `log.dirs` from a mounted file.
    fn severity(&self) -> Severity {
        if self.setting.is_none() && self.node.in_container {
            Severity::Info
        } else {
            Severity::Warning
        }
    }

    fn message(&self) -> String {
        let place = match self.setting {
            Some((key, dir)) => format!("{key} is in a temporary folder: {dir}."),
            None => format!("log.dirs is not set, so Kafka keeps its data in {DEFAULT_DIR}."),
        };
        match self.node.in_container {
            true => {
                place + " Without a volume at that path, recreating the container deletes the data."
            }
            false => {
                place
                    + " A reboot or the system's cleaner deletes segments there, and the broker then fails."
            }
        }
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(LOG_DIR_IN_TMP.action)]
    }
}
