//! The one command whose output would settle what partial evidence leaves open.

use crate::findings::{Action, Fix};
use crate::model::Origin;
use crate::state::Inputs;
use crate::state::broker_logs::NodeLog;

/// Stands in a command for a path that the input does not show.
const LOG_DIR: &str = "LOG_DIR";

/// The next step, or `None` if the input has Kafka's files themselves.
pub fn of(inputs: &Inputs, logs: &[NodeLog<'_>]) -> Option<Fix> {
    let captures = || inputs.captures.iter().filter(|capture| !capture.brokers.is_empty());
    if captures().any(|capture| capture.origin != Origin::Listing && capture.listing.is_none()) {
        return None;
    }
    let files = || logs.iter().flat_map(|node| &node.files);
    let lacks_cause = files().any(|file| file.log.unrecognized.iter().any(|it| it.is_effect));
    if lacks_cause && files().all(|file| file.log.faults.is_empty()) {
        let summary =
            "The cause is earlier in the log. Give klogscan all of the broker's log files:";
        return Some(Fix::new(summary, Action::klogscan(["KAFKA_HOME/logs"])));
    }
    let listed = captures().flat_map(|capture| &capture.brokers).flat_map(|broker| &broker.dirs);
    let faults = files().flat_map(|file| &file.log.faults);
    let mut dirs = (listed.map(|dir| &dir.path).filter(|path| path.starts_with('/')))
        .chain(faults.filter_map(|fault| fault.log_dir.as_ref()))
        .chain(files().filter_map(|file| file.log.log_dir.as_ref()))
        .chain(inputs.settings.node_configs().iter().flat_map(|node| &node.log_dirs));
    let dir = dirs.next().map_or(LOG_DIR, String::as_str);
    let partitions = captures().flat_map(|it| &it.brokers).flat_map(|it| it.partitions());
    let paths: Vec<&str> = partitions.map(|(_, it)| &*it.path).take(2).collect();
    Some(match logs.is_empty() {
        false => Fix::new(
            "To see the state of the data, run this on the broker:",
            Action::klogscan(["check", "--startup", dir]),
        ),
        true => Fix::new(
            "To settle the rest, run this on the broker:",
            Action::klogscan(if let [only] = paths[..] { [only] } else { [dir] }),
        ),
    })
}
