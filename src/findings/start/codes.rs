//! The reasons for a failed start. A node's files and its server.log show the same reasons.

use crate::findings::Code;

/// The stored node id is not the configured one.
pub const NODE_ID_MISMATCH: Code = Code {
    name: "node-id-mismatch",
    summary: "The node id in meta.properties is not the configured one",
    meaning: "Each log directory stores the id of its node. Kafka exits if node.id or broker.id \
              has another value. The usual causes are a changed setting, and a volume that is \
              mounted on the wrong node.",
    action: "Configure the stored id, or mount the volume on its own node. Do not wipe the data. \
             Do not edit meta.properties: a node with a new id gives up all of its partitions.",
};

/// The stored cluster id is not the cluster's.
pub const CLUSTER_ID_MISMATCH: Code = Code {
    name: "cluster-id-mismatch",
    summary: "The cluster id in meta.properties is not the cluster's",
    meaning: "Each log directory stores the id of its cluster. Kafka exits if another volume, the \
              controllers, ZooKeeper or the container's CLUSTER_ID has another id. Often the \
              controllers or ZooKeeper have lost their data, and have started a new cluster.",
    action: "Configure the stored id, or point the node at its own cluster. Do not remove \
             meta.properties: the other cluster does not know this node's topics.",
};

/// The broker's user cannot use a file.
pub const PERMISSION_DENIED: Code = Code {
    name: "permission-denied",
    summary: "The broker's user cannot write a file or directory",
    meaning: "The broker opens every segment for writing. Kafka treats a denied access as a disk \
              failure, and takes the log directory offline. The usual cause is a broker, a copy \
              or a restore that ran as root.",
    action: "Give the files back to the broker's user with chown -R, and let that user write them.",
};

/// One node has a partition twice.
pub const DUPLICATE_PARTITION: Code = Code {
    name: "duplicate-partition",
    summary: "One partition is in two log directories of a node",
    meaning: "Kafka exits if two log directories have the same partition, or if a second one has \
              __cluster_metadata-0. The usual causes are an unfinished copy, and a failed volume \
              that came back after its partitions were created again.",
    action: "Compare the two directories with klogscan diff. Move the outdated one out of the \
             log directories, and keep it until the node is in sync.",
};

/// A replica's directory is gone.
pub const PARTITION_MISSING: Code = Code {
    name: "partition-missing",
    summary: "The directory of a partition is gone",
    meaning: "The checkpoint files or the cluster's metadata put a replica on this broker, but no \
              log directory has it. The broker starts with an empty log in its place. As a \
              follower it fetches the records again. As the leader it serves the empty log, and \
              the other replicas delete their records to match.",
    action: "Restore the directory or its link before the start. Otherwise make sure that another \
             replica is the leader before this broker starts.",
};

/// A log directory is gone or empty.
pub const VOLUME_MISSING: Code = Code {
    name: "volume-missing",
    summary: "A log directory is missing or empty",
    meaning: "The node's settings or its registration name a log directory that is not in the \
              input. A KRaft node exits if a log directory has no meta.properties. A ZooKeeper \
              broker starts with an empty directory. If the input is a copy, the volume may just \
              not have been copied.",
    action: "Mount the volume, or add it to the input. If the volume is lost, make sure that its \
             partitions have leaders on other brokers. Then format a new one with kafka-storage \
             format --ignore-formatted.",
};

/// A KRaft node has no metadata log.
pub const METADATA_LOG_MISSING: Code = Code {
    name: "metadata-log-missing",
    summary: "A KRaft node has no __cluster_metadata-0",
    meaning: "A broker fetches a missing metadata log from the controllers, and so does one \
              controller of a healthy quorum. The only controller of a cluster starts with no \
              topics instead, and every broker then gives up all of its partitions.",
    action: "If metadata.log.dir is on another volume, add that volume to the input. If this is \
             the only controller, restore __cluster_metadata-0 from a broker or a backup first.",
};
