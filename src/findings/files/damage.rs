//! Damage in the batches of a segment.

use crate::base::text::count;
use crate::findings::{Code, Evidence, Finding, Fix, Severity, Unchecked};
use crate::format::damage::{Cause, Damage};
use crate::ingest::replay::{Faults, is_last_write};
use crate::model::Partition;
use crate::state::PartitionView;

pub const CRC_MISMATCH: Code = Code {
    name: "crc-mismatch",
    summary: "A batch does not match its checksum",
    meaning: "Its bytes changed after it was written. After a clean shutdown the broker does not \
              notice, and consumers fail at that offset. A recovery cuts the log there and \
              deletes every later segment.",
    action: "Run klogscan check for what the next start will do. If another replica is in sync, \
             refetch the partition from it; otherwise klogscan salvage keeps every intact batch.",
};

pub const TORN_TAIL: Code = Code {
    name: "torn-tail",
    summary: "A segment ends inside a batch",
    meaning: "A crash or a full disk stopped the last write halfway, or a copy was taken during \
              it. At the end of the active segment this is ordinary after a crash, and recovery \
              cuts it off. In a closed segment the file has been truncated, and the records up to \
              the next segment are lost.",
    action: "After a crash, just start the broker. For a closed segment, run klogscan check, and \
             refetch or salvage the partition.",
};

pub const UNREADABLE_BYTES: Code = Code {
    name: "unreadable-bytes",
    summary: "Part of a segment is not valid batches",
    meaning: "The bytes are zeros, garbage, a batch with a wrong length or with records that \
              cannot be decoded, or the disk refused to read them. klogscan goes on at the next \
              good batch; the broker cannot.",
    action: "Look at the disk's health. Run klogscan check, and refetch the partition from \
             another replica or salvage it.",
};

pub const OFFSETS_OUT_OF_ORDER: Code = Code {
    name: "offsets-out-of-order",
    summary: "Offsets go backwards, or do not fit their segment",
    meaning: "No checksum covers a batch's offset. Replicas that recovered to different ends, a \
              flipped bit or a misnamed file can leave batches that overlap. Consumers may skip \
              or repeat records, and a recovery may empty the segment and delete the later ones.",
    action: "Run klogscan check for what a start would lose, and klogscan diff against another \
             replica.",
};

pub const DECOMPRESSION_CAP: Code = Code {
    name: "decompression-cap",
    summary: "A batch was not opened, because it passes the decompression cap",
    meaning: "Its checksum is good, but it decompresses to more than klogscan will hold in \
              memory: 128 MiB unless raised. Its records are not counted or shown.",
    action: "Raise the cap with --max-decompressed, if the machine has the memory.",
};

/// One damaged place in a segment.
struct DamagedBytes<'a> {
    damage: &'a Damage,
    /// How many later places in the file are damaged and not listed.
    unlisted: u64,
    /// It is the end of the active segment of a running broker.
    is_being_written: bool,
}

/// A segment whose last offset is not below the next segment's base offset.
struct OverlappingSegments {
    last_offset: i64,
    next_base_offset: i64,
}

/// One place of damage, as a finding that names neither partition nor file.
pub fn of_damage(damage: &Damage) -> Finding {
    DamagedBytes { damage, unlisted: 0, is_being_written: false }.finding()
}

/// The damage that a replay of `partition` has met.
pub fn of_replay(partition: &Partition, faults: &Faults) -> Vec<Finding> {
    let finding = |(segment, damage): &(usize, Damage)| {
        let mut finding = of_damage(damage).in_partition(&partition.name);
        if is_last_write(partition, *segment, damage) {
            finding.severity = Severity::Info;
        }
        finding.in_file(partition.file(&partition.segments[*segment].log_name()))
    };
    faults.places().iter().map(finding).collect()
}

/// Reports the damage in each segment, and segments that overlap the next.
pub fn find(log: &PartitionView<'_>) -> Vec<Finding> {
    let partition = log.partition;
    let mut findings = Vec::new();
    for (index, segment) in partition.chosen_segments() {
        let damaged = segment.log.damage.iter().enumerate().map(|(place, damage)| {
            let is_last = place + 1 == segment.log.damage.len();
            let is_tail = is_last && damage.cause == Cause::TornTail && log.is_active(index);
            let unlisted = if is_last { segment.log.more_damage } else { 0 };
            DamagedBytes { damage, unlisted, is_being_written: is_tail && log.dir.locked }.finding()
        });
        let next = partition.segments.get(index + 1).filter(|next| next.file_name.is_none());
        let overlap = segment.log.last_offset.zip(next).and_then(|(last_offset, next)| {
            let overlap = OverlappingSegments { last_offset, next_base_offset: next.base_offset };
            (last_offset >= next.base_offset).then(|| Finding::of(&overlap).at_offset(last_offset))
        });
        findings.extend(damaged.chain(overlap).map(|finding| {
            finding.in_partition(&partition.name).in_file(partition.file(&segment.log_name()))
        }));
    }
    findings
}

impl DamagedBytes<'_> {
    fn finding(&self) -> Finding {
        let finding = Finding::of(self).at_position(self.damage.position);
        finding.at_offset(self.damage.first_offset()).holding(self.damage.length)
    }
}

impl Evidence for DamagedBytes<'_> {
    fn code(&self) -> &'static Code {
        match self.damage.cause {
            Cause::CrcMismatch { .. } => &CRC_MISMATCH,
            Cause::TornTail => &TORN_TAIL,
            Cause::OutOfOrder { .. } | Cause::OffsetOutOfRange => &OFFSETS_OUT_OF_ORDER,
            Cause::TooLarge { .. } => &DECOMPRESSION_CAP,
            _ => &UNREADABLE_BYTES,
        }
    }

    fn severity(&self) -> Severity {
        match self.damage.cause {
            _ if self.is_being_written => Severity::Info,
            Cause::TooLarge { .. } => Severity::Warning,
            _ => Severity::Error,
        }
    }

    fn message(&self) -> String {
        let mut message = self.damage.to_string();
        if self.is_being_written {
            message += " The broker is running, and was probably writing the batch.";
        }
        if self.unlisted > 0 {
            message += &format!(" The file has {} of damage.", count(self.unlisted, "more place"));
        }
        message
    }

    fn fixes(&self) -> Vec<Fix> {
        let advice = "Run klogscan as the broker's user. If that fails too, check the disk.";
        let is_refused = matches!(self.damage.cause, Cause::ReadFailed { .. });
        is_refused.then(|| Fix::advice(advice)).into_iter().collect()
    }

    fn gap(&self) -> Option<Unchecked> {
        match &self.damage.cause {
            Cause::ReadFailed { why } => Some(Unchecked::gap("a segment", why)),
            Cause::TooLarge { .. } => Some(Unchecked::gap(
                "the records of a batch",
                "the batch exceeds --max-decompressed",
            )),
            _ => None,
        }
    }
}

impl Evidence for OverlappingSegments {
    fn code(&self) -> &'static Code {
        &OFFSETS_OUT_OF_ORDER
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        format!(
            "The segment ends at offset {}, but the next segment starts at {}.",
            self.last_offset, self.next_base_offset
        )
    }
}
