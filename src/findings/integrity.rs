//! The kinds of finding that only a check or a salvage raises.

use crate::findings::Code;

pub const INDEX_MISMATCH: Code = Code {
    name: "index-mismatch",
    summary: "An entry of an .index or .txnindex disagrees with the log",
    meaning: "The broker believes its indexes unless it recovers the segment. A false .index \
              entry makes reads skip records or fail, and the last one decides where the log ends \
              after a clean shutdown. A false or missing .txnindex entry shows aborted records to \
              read_committed consumers, or hides committed ones. No checksum covers a batch's \
              offset either, so the fault may be there.",
    action: "While the broker is stopped, remove the segment's .index: the next start rebuilds \
             all three indexes from the log. Do that only if the segment's batches are intact, \
             since that start also cuts it at any damage.",
};

pub const SNAPSHOT_CORRUPT: Code = Code {
    name: "snapshot-corrupt",
    summary: "A producer snapshot is corrupt, or disagrees with the batches",
    meaning: "A .snapshot holds each producer's last batch and open transaction. The broker drops \
              one that is cut short or fails its checksum, and replays the log from the one \
              before. One that is well formed but belongs to another log or offset is believed: \
              producers get sequence errors, and transactions can hang.",
    action: "A corrupt one needs nothing. Remove a false one while the broker is stopped.",
};

pub const EPOCH_MISMATCH: Code = Code {
    name: "epoch-mismatch",
    summary: "Leader epochs go backwards, or disagree with leader-epoch-checkpoint",
    meaning: "Each batch carries the epoch of the leader that wrote it, outside its checksum, and \
              leader-epoch-checkpoint lists where each epoch begins. Followers and consumers use \
              that list to decide where to truncate after a change of leader, so a wrong one can \
              make replicas diverge.",
    action: "Compare with another replica, using klogscan diff. If this one differs, refetch it.",
};

pub const OFFSETS_MISSING: Code = Code {
    name: "offsets-missing",
    summary: "Offsets are missing from a log that is not compacted",
    meaning: "Only compaction leaves gaps between batches. Otherwise a segment was removed or cut \
              short by hand, a batch's offset has changed, or the log was salvaged. The broker \
              does not notice, and consumers skip the gap. A log that ends before its own \
              checkpoints after a clean shutdown has lost its newest records.",
    action: "If another replica has the records, refetch the partition. Nothing, if the topic was \
             once compacted.",
};

pub const START_REFUSED: Code = Code {
    name: "start-refused",
    summary: "The broker will not get through its next start",
    meaning: "A file fails the load of a log. Most such failures end the process. One that Kafka \
              takes for a disk error puts the whole log directory offline, which ends the process \
              too if it is the only one or holds the metadata log.",
    action: "Follow the step that klogscan check gives for that file, and check again before you \
             start.",
};

pub const START_LOSES_RECORDS: Code = Code {
    name: "start-loses-records",
    summary: "The next start removes intact records",
    meaning: "Recovery cuts a log at its first bad batch and deletes every later segment, intact \
              or not. After a clean shutdown a false index entry or length can move the log's end \
              back instead. A KRaft broker also sets aside a log whose topic id it does not know. \
              If no other replica has those records, they are gone.",
    action: "Do not start the broker yet. If another replica is in sync, refetch the partition \
             from it. Otherwise klogscan salvage copies every intact batch to a partition that \
             loads without a cut.",
};

pub const TRANSACTION_IN_DOUBT: Code = Code {
    name: "transaction-in-doubt",
    summary: "A transaction was open where a salvage lost batches",
    meaning: "If its marker was among them, the transaction ends with its producer's next marker, \
              which may say the opposite, or else stays open and holds read_committed consumers \
              back. A lost abort marker is written again where the .txnindex proves it. Nothing \
              on disk proves a commit.",
    action: "Run klogscan producers on the copy. It gives the command that aborts a transaction \
             which hangs.",
};

/// All of the above.
pub const CODES: &[&Code] = &[
    &INDEX_MISMATCH,
    &SNAPSHOT_CORRUPT,
    &EPOCH_MISMATCH,
    &OFFSETS_MISSING,
    &START_REFUSED,
    &START_LOSES_RECORDS,
    &TRANSACTION_IN_DOUBT,
];
