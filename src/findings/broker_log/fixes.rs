//! The fix for each fault that a log shows.
//!
//! A log does not show what else a directory holds, so no fix here removes records.

use crate::findings::action::{Inspection, Probe, Risk};
use crate::findings::{Action, Fix};
use crate::format::names::DirName;
use crate::model::broker_log::{FaultCause, LoggedFault};

/// Stands in a command for a path that the log does not name.
pub const SOME_LOG_DIR: &str = "LOG_DIR";
/// Kafka 4.0's default for `message.timestamp.after.max.ms`.
const ONE_HOUR_MS: &str = "3600000";

/// The fixes for a fault, the best first.
pub fn of(fault: &LoggedFault) -> Vec<Fix> {
    let dir = fault.log_dir.as_deref().unwrap_or(SOME_LOG_DIR);
    let path = fault.path.as_deref();
    let topic = fault.partition.as_deref().and_then(DirName::parse).map(|name| name.topic);
    let partition_dir =
        fault.partition.as_ref().map_or(dir.to_owned(), |name| format!("{dir}/{name}"));
    let probe = |probe, path: &str| Action::from(Inspection::Host { probe, path: path.to_owned() });
    let replicas =
        || topic.as_deref().map_or(Action::klogscan(["check", dir]), Action::describe_replicas);
    let (summary, action): (&str, Action) = match &fault.cause {
        FaultCause::DiskFull | FaultCause::MappedWriteFailed => (
            "Enlarge the volume, or free space, and restart the broker. Do not delete segments by hand. This lists safe ways to free space:",
            Action::klogscan(["plan", dir, "--free", "10GiB"]),
        ),
        FaultCause::TooManyFiles => (
            "Raise the broker's limit to at least 100,000 open files (LimitNOFILE, or ulimit -n), and restart it. This shows the topics with the most segments:",
            Action::klogscan([dir]),
        ),
        FaultCause::TooManyMaps => (
            "Raise vm.max_map_count on the host to more than twice the number of segments, and restart the broker. Compare the two:",
            probe(Probe::MapLimit, dir),
        ),
        FaultCause::PermissionDenied => (
            "Give the log directory to the broker's user, and restart the broker. In Kubernetes, set fsGroup. This names the files and the command:",
            Action::klogscan(["check", "--startup", dir]),
        ),
        FaultCause::DiskFailed => (
            "Repair, remount or replace the volume, and restart the broker. dmesg shows the kernel's errors, and this shows the mount:",
            probe(Probe::Mount, dir),
        ),
        FaultCause::WindowsFileLock => (
            "Run the broker on Linux, in WSL 2 or in a container. Until then, turn off deletion and compaction in server.properties: log.retention.ms=-1 and log.cleaner.enable=false. Check the files before the restart:",
            Action::klogscan(["check", "--startup", dir]),
        ),
        FaultCause::NodeIdMismatch { stored, .. } => {
            let id = stored.map_or("the stored id".to_owned(), |id| id.to_string());
            let summary = format!(
                "If this is the node's own volume, set node.id or broker.id to {id}. Otherwise mount the right volume. Do not edit meta.properties. This shows the stored ids:"
            );
            return vec![Fix::new(summary, probe(Probe::Identity, dir))];
        }
        FaultCause::ClusterIdMismatch { .. } => (
            "Mount this cluster's volume, or restore the cluster's id: the CLUSTER_ID variable, or ZooKeeper's data and zookeeper.connect. Do not delete meta.properties. This shows the stored ids:",
            probe(Probe::Identity, dir),
        ),
        FaultCause::Unformatted => (
            "Mount the volume. If it really is a new disk, format it with kafka-storage format --ignore-formatted and the cluster's id. This shows what is mounted:",
            probe(Probe::Mount, dir),
        ),
        FaultCause::DirVanished => (
            "Find what removed or unmounted the directory, restore it, and restart the broker. Keep log.dirs out of /tmp. This shows what is mounted:",
            probe(Probe::Mount, dir),
        ),
        FaultCause::DirLocked => (
            "Stop the other broker process, or give this one its own log.dirs. Do not delete .lock. This shows the holder:",
            probe(Probe::LockHolder, dir),
        ),
        FaultCause::ForeignDirectory => {
            let summary = "Move the directory out of the log directory, and start the broker.";
            let above =
                dir.rsplit_once('/').map(|(above, _)| above).filter(|above| !above.is_empty());
            let moved = |(path, above): (&str, &str)| Action::MoveDirectories {
                paths: vec![path.into()],
                log_dir: above.into(),
            };
            let first = path
                .zip(above)
                .map_or(Fix::advice(summary), |paths| Fix::new(summary, moved(paths)));
            return vec![
                first,
                Fix::advice(
                    "Move the data into a subdirectory of the volume, and name that in log.dirs.",
                ),
            ];
        }
        FaultCause::DuplicatePartition { other_path } => (
            "Keep the copy that has all the records, move the other out of log.dirs, and start the broker. This compares the copies:",
            Action::klogscan(["diff", other_path, path.unwrap_or(dir)]),
        ),
        FaultCause::SegmentMissing if dir.starts_with("/tmp/") => (
            "Move log.dirs out of /tmp, where the system deletes old files, and restart the broker. This shows what is left:",
            Action::klogscan(["check", dir]),
        ),
        FaultCause::SegmentMissing => (
            "Stop the script or job that deletes files in log.dirs, and restart the broker. This shows what is left:",
            Action::klogscan(["check", dir]),
        ),
        // A KRaft broker sets a log aside if its partition.metadata is missing.
        FaultCause::CheckpointCorrupt => match path.filter(|path| path.ends_with("-checkpoint")) {
            Some(path) => (
                "Set the file aside, and start the broker. Kafka writes a new one.",
                Action::SetAside { path: path.to_owned() },
            ),
            None => (
                "Restore the file, and start the broker. This gives the command:",
                Action::klogscan(["check", "--startup", dir]),
            ),
        },
        FaultCause::CleanerFailed { .. } => (
            "Repair the partition, and restart the broker. This finds the damage:",
            Action::klogscan(["check", path.unwrap_or(&partition_dir), "--depth", "records"]),
        ),
        FaultCause::FutureTimestamp { .. } => {
            let summary = "Correct the producer's clock or unit. This shows the record, and how to delete it:";
            let refuse = |topic| Action::set(topic, "message.timestamp.after.max.ms", ONE_HOUR_MS);
            let refuse = topic.as_deref().map(|topic| {
                Fix::new("Refuse records that are more than 1h ahead.", refuse(topic))
            });
            return [Fix::new(summary, Action::klogscan([partition_dir]))]
                .into_iter()
                .chain(refuse)
                .collect();
        }
        FaultCause::TruncatedInRecovery { .. } => (
            "If another replica was in sync, this one fetches the records again. Otherwise they are lost. This shows the replicas:",
            replicas(),
        ),
        FaultCause::TruncatedCommitted { .. } => {
            let summary =
                "Produce the records again. To prevent a repeat, keep unclean elections off.";
            let off = |topic| {
                Fix::new(summary, Action::set(topic, "unclean.leader.election.enable", false))
            };
            return vec![
                topic.as_deref().map_or(Fix::advice(summary).with_risk(Risk::ChangesBehavior), off),
            ];
        }
        FaultCause::UploadFailed => (
            "Restore the broker's access to the remote store. This shows how much is waiting:",
            Action::klogscan([partition_dir]),
        ),
    };
    vec![Fix::new(summary, action)]
}
