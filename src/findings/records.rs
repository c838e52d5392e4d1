//! The kinds of finding that need the records themselves. `compaction` and `diff` raise them.

use super::Code;

/// The kinds of finding described here.
pub const CODES: &[&Code] = &[&VALUES_ON_DISK, &NOT_ERASED, &DIVERGE];

/// A tombstone has not yet taken effect on disk.
pub const VALUES_ON_DISK: Code = Code {
    name: "erased-values-on-disk",
    summary: "Keys have been erased with tombstones, but their old values are still on disk",
    meaning: "A tombstone removes nothing by itself. Its segment must roll, which takes another \
              write, and the cleaner must then choose the log. Until then, any consumer that \
              reads from the start gets the old value. Without max.compaction.lag.ms or a delete \
              policy there is no limit to that wait. This is normal, so it is a warning only for \
              a key that was asked about with --key.",
    action: "To meet a deadline, set max.compaction.lag.ms below it, and make sure that every partition \
             gets a write at least that often. Then prove the erasure on each replica with \
             `klogscan compaction --key`.",
};

/// A key that was asked about has no tombstone.
pub const NOT_ERASED: Code = Code {
    name: "key-not-erased",
    summary: "The last record of a key that was asked about is a value",
    meaning: "Compaction keeps the last value of each key forever. The cleaner compares keys byte \
              for byte, so a tombstone that was written with another version of the key's schema, \
              or to another partition, does not erase the value.",
    action: "To erase the key, write a tombstone with the same key bytes to the same partition.",
};

/// Two replicas have different records at one offset.
pub const DIVERGE: Code = Code {
    name: "replicas-diverge",
    summary: "Replicas of a partition hold different data",
    meaning: "At one offset the replicas have different records or leader epochs, or one lacks a \
              record that neither retention nor the cleaner can have removed. What consumers read \
              then depends on which broker leads. The usual causes are an unclean leader \
              election, a missed truncation, and a tombstone or marker that was cleaned away \
              while a replica was offline. A follower that is stopped may also just have an \
              uncommitted tail, which it drops when it next fetches.",
    action: "Copy every replica first. Decide which is right, and make its broker the leader. \
             Then stop each other broker in turn, move its copy of the partition out of the log \
             directory, and start it, so that it fetches the partition again.",
};
