//! A change that deletes records, or that Kafka refuses.

use crate::base::amount::Amount;
use crate::base::text::count;
use crate::findings::{Code, Evidence, Severity};
use crate::rules::alter::RefusedChange;

/// A change deletes records that exist today.
pub const CHANGE_DELETES_DATA: Code = Code {
    name: "change-deletes-data",
    summary: "A change deletes records that exist today",
    meaning: "A lower retention limit applies to the records that are already written, on the \
              brokers and in remote storage. The next retention check deletes every segment beyond \
              the limit, and raising the limit again restores nothing. Removing an override, \
              adding delete or compact to the cleanup policy, or removing a topic can do the same.",
    action: "Make sure that no consumer still needs those records. Lower a limit in steps to \
             spread the deletion over time.",
};

/// Kafka refuses a change to an existing topic.
pub const CHANGE_REFUSED: Code = Code {
    name: "change-refused",
    summary: "Kafka refuses to make this change to an existing topic",
    meaning: "Kafka cannot remove partitions from a topic. It turns tiered storage off only \
              together with remote.log.delete.on.disable=true. An operator that applies such a \
              change reports an error. Terraform may instead delete the topic and create it again, \
              which loses all its records.",
    action: "Keep the old value, or create a new topic and move the clients to it.",
};

/// What a change deletes from one topic.
#[derive(Clone, Debug)]
pub struct ChangeDeletesData<'a> {
    pub topic: &'a str,
    pub deletion: &'a Deletion,
}

/// How records are deleted, and how many as far as that is known.
#[derive(Clone, Debug)]
pub enum Deletion {
    Compaction,
    TopicRemoved {
        bytes: Option<Amount>,
    },
    /// The offsets, each counted once in either tier, and the bytes on the disks that were read.
    Counted {
        offsets: Amount,
        local_bytes: Amount,
        unread_partitions: u64,
    },
    /// The input does not show all that is deleted. `why` is a sentence.
    Uncounted {
        known_offsets: u64,
        why: String,
    },
    /// A shorter retention, with the bytes of one copy if the rate is known.
    Estimated {
        old_ms: Amount,
        new_ms: Amount,
        bytes: Option<Amount>,
    },
}

impl Evidence for ChangeDeletesData<'_> {
    fn code(&self) -> &'static Code {
        &CHANGE_DELETES_DATA
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let topic = self.topic;
        let kept = |ms: Amount| ms.get().map_or("unlimited".into(), |_| ms.duration());
        let about = |bytes: Option<Amount>| {
            bytes.map_or(String::new(), |it| format!(" (about {})", it.size()))
        };
        match self.deletion {
            Deletion::Compaction => {
                format!("Compaction deletes every value of {topic} that a later record overwrites.")
            }
            Deletion::TopicRemoved { bytes } => format!(
                "The definition of {topic} is removed. If that deletes the topic, all its records \
                 are lost{}.",
                about(*bytes)
            ),
            Deletion::Counted { offsets, local_bytes, unread_partitions } => {
                let (records, bytes) = (count(offsets.long(), "record"), local_bytes.size());
                let deleted = match (*offsets, *local_bytes) {
                    (Amount::ZERO, _) => format!("{bytes} of {topic}"),
                    (_, Amount::ZERO) => format!("{records} of {topic} from remote storage"),
                    _ => format!("{records} of {topic}, which frees {bytes} on these disks"),
                };
                let unread = match unread_partitions {
                    0 => String::new(),
                    _ => format!(
                        " That excludes {} not in the input.",
                        count(unread_partitions, "partition")
                    ),
                };
                format!("The next retention check deletes {deleted}.{unread}")
            }
            Deletion::Uncounted { known_offsets: 0, why } => {
                format!("The change can delete an unknown number of records of {topic}. {why}")
            }
            Deletion::Uncounted { known_offsets, why } => {
                format!(
                    "The change deletes at least {} of {topic}. {why}",
                    count(known_offsets, "record")
                )
            }
            Deletion::Estimated { old_ms, new_ms, .. } if old_ms == new_ms => format!(
                "The lower size limit deletes the oldest records of {topic}. The amount depends on \
                 the write rate."
            ),
            Deletion::Estimated { old_ms, new_ms, bytes } => format!(
                "The retention of {topic} falls from {} to {}. The next retention check deletes \
                 the older records{}.",
                kept(*old_ms),
                kept(*new_ms),
                about(*bytes),
            ),
        }
    }
}

/// A change to an existing topic that Kafka refuses.
#[derive(Clone, Copy, Debug)]
pub struct ChangeRefused<'a> {
    pub topic: &'a str,
    pub refusal: RefusedChange,
}

impl Evidence for ChangeRefused<'_> {
    fn code(&self) -> &'static Code {
        &CHANGE_REFUSED
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let topic = self.topic;
        match self.refusal {
            RefusedChange::FewerPartitions { from, to } => format!(
                "Kafka refuses to reduce {topic} from {from} to {}. A topic's partitions can only \
                 be increased.",
                count(to, "partition")
            ),
            RefusedChange::TieringOff => format!(
                "Kafka refuses to turn off tiered storage for {topic}. Set \
                 remote.log.copy.disable=true to keep the remote data, or \
                 remote.log.delete.on.disable=true to delete it."
            ),
        }
    }
}
